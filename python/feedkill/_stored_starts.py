"""Saves starts that were in memory into the run's directory, so that the run can be resumed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from ._arrays import start_file
from ._contents import MANIFEST
from ._ledger import Ledger
from ._record import Damaged, holds, read_checked

_DIGITS = 16
_NAME = re.compile(rf"start-[0-9a-f]{{{_DIGITS}}}(\.np[yz])?")
_CURE = "give the array or the simulation itself as start, which stores it again"


@contextmanager
def stored(out: Path, digest: str, files: Mapping[str, bytes]) -> Iterator[Path]:
    """Stores a start, or mends it, and gives its path.

    The keys of ``files`` are what follows the start's name: one suffix, or ``/`` and a path each.
    """
    # Named after its content, it can never replace the start of another sweep.
    stem = _stem(digest)
    name = stem + next(iter(files)).partition("/")[0]
    is_new_folder, is_new, ledger = not out.exists(), not (out / name).exists(), Ledger(out)
    try:
        for ending, data in files.items():
            if not ledger.owns(stem + ending):
                ledger.write(stem + ending, data)
        yield out / name
    finally:
        # A sweep that was refused, or was a dry run, leaves nothing behind.
        if is_new and not _is_used(out, name):
            _remove(Ledger(out), name)
            if is_new_folder:
                with suppress(OSError):
                    out.rmdir()


def check_intact(starts: Iterable[Path]) -> None:
    """Refuses a stored start that is named by its path, and is not as it was stored."""
    for start in starts:
        start = start.parent / start.name.partition(":")[0]
        if not _NAME.fullmatch(start.name):
            continue
        ledger = Ledger(start.parent)
        files = _files_of(ledger, start.name)
        damaged = [start.parent / file for file in files if not ledger.owns(file)]
        if not files and start.suffix == ".npy" and not _matches_its_name(start):
            damaged = [start]
        if damaged:
            raise Damaged.at(damaged[0], cure=_CURE)


def remove_unused(out: Path) -> None:
    """Removes the starts that were stored for a run which another has replaced."""
    ledger = Ledger(out)
    for name in {file.partition("/")[0] for file in ledger.names()}:
        if _NAME.fullmatch(name) and not _is_used(out, name):
            _remove(ledger, name)


def _stem(digest: str) -> str:
    return f"start-{digest[:_DIGITS]}"


def _matches_its_name(array: Path) -> bool:
    """Compares an array's hash with its name. Runs of older formats have no record to check."""
    with suppress(OSError, EOFError, TypeError, ValueError):
        return array.stem == _stem(start_file(np.load(array)).digest)
    return False


def _is_used(out: Path, name: str) -> bool:
    try:
        return holds(out, MANIFEST) and name.encode() in read_checked(out, MANIFEST)
    except Damaged:
        return True


def _files_of(ledger: Ledger, name: str) -> list[str]:
    return [file for file in ledger.names() if file.partition("/")[0] == name]


def _remove(ledger: Ledger, name: str) -> None:
    for file in _files_of(ledger, name):
        ledger.remove(file)
