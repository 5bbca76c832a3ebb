"""Saves starts that were in memory into the run's directory, so that the run can be resumed.

Each is named after its content, so it can never replace the start of another sweep.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from ._arrays import start_file
from ._command import File
from ._contents import MANIFEST
from ._ledger import Ledger, removing_if_empty
from ._record import Damaged, holds, read_checked

_NAME = re.compile(r"start-[0-9a-f]{16}(\.np[yz])?")
_CURE = "give the array or the simulation itself as start, which stores it again"


def store(out: Path, files: list[File]) -> Path:
    """Stores or mends a start, which is one file or the files of one folder. Returns its path."""
    ledger = Ledger(out)
    for name, data in files:
        if not ledger.recognises(name):
            ledger.write(name, data)
    return out / _start_of(files[0].name)


def check_intact(starts: Iterable[Path]) -> None:
    """Refuses a stored start that is named by its path, and is not as it was stored."""
    for start in starts:
        start = start.parent / start.name.partition(":")[0]
        if not _NAME.fullmatch(start.name):
            continue
        ledger = Ledger(start.parent)
        files = [file for file in ledger.files if _start_of(file) == start.name]
        if damaged := [file for file in files if not ledger.recognises(file)]:
            raise Damaged.at(start.parent / damaged[0], cure=_CURE)
        if not files and start.suffix == ".npy" and not _matches_its_name(start):
            raise Damaged.at(start, cure=_CURE)


@contextmanager
def removing_unused(out: Path) -> Iterator[None]:
    """Removes the starts that the block stored, if its sweep was refused or was a dry run."""
    earlier = {path.name for path in out.glob("start-*")}
    with removing_if_empty(out):
        try:
            yield
        finally:
            if any(path.name not in earlier for path in out.glob("start-*")):
                remove_unused(out, spared=earlier)


def remove_unused(out: Path, spared: Collection[str] = ()) -> None:
    """Removes the stored starts that the run in ``out`` does not use."""
    # If the manifest is damaged, any of them may be in use.
    with suppress(Damaged):
        manifest = read_checked(out / MANIFEST) if holds(out / MANIFEST) else b""
        ledger = Ledger(out)
        for file in list(ledger.files):
            start = _start_of(file)
            if _NAME.fullmatch(start) and start not in spared and start.encode() not in manifest:
                ledger.remove(file)


def _start_of(file: str) -> str:
    return file.partition("/")[0]


def _matches_its_name(array: Path) -> bool:
    """Compares an array's hash with its name. Runs of older formats have no record to check."""
    with suppress(OSError, EOFError, TypeError, ValueError):
        return array.name == start_file(np.load(array)).name
    return False
