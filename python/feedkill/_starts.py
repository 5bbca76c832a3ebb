"""Starts as names that the command understands from any working directory."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import as_floats, start_file
from ._input import converting
from ._results import MANIFEST
from ._run import Run
from ._simulation import Simulation

_ENDINGS = (".npy", ".npz", ".png", ".jpg", ".jpeg")
_DIGITS = 16
_STORED = re.compile(rf"start-[0-9a-f]{{{_DIGITS}}}(\.np[yz])?")


@contextmanager
def named(start: Any, out: Path, *, is_shard: bool) -> Iterator[list[str] | None]:
    """What is in memory is stored in ``out``, where the same call finds it again to resume."""
    if start is None:
        yield None
        return
    with ExitStack() as files:

        def store(digest: str, suffix: str, write: Callable[[Path], object]) -> Path:
            if is_shard:
                raise ValueError(
                    "start: shards can be merged only if they name the same file; "
                    "save the array with numpy.save, and give every shard its path"
                )
            # Named after its content, it can never replace the start of another sweep.
            return files.enter_context(_stored(out / f"start-{digest[:_DIGITS]}{suffix}", write))

        with converting("start", start):
            names = [_name(item, store) for item in _each(start)]
        yield names


def earlier_cell(start: object) -> tuple[Run | Simulation, int] | None:
    """The cell to carry on from, if the start is a result or a pair of a result and a cell."""
    match start:
        case Run() | Simulation():
            if (count := start.cells.height) != 1:
                raise ValueError(
                    f"start: {start._place} has {count} cells; choose one, as start=(result, 0)"
                )
            return start, start.cells["cell"].item()
        case (Run() | Simulation() as results, int() | np.integer() as cell):
            if int(cell) not in results.cells["cell"].to_numpy():
                raise ValueError(
                    f"start: {results._place} has no finished cell {cell}; "
                    "choose one from the `cell` column of its table"
                )
            return results, int(cell)
    return None


def remove_unused(out: Path) -> None:
    """Removes the starts that were stored for a run which another has replaced."""
    for path in out.iterdir():
        if _STORED.fullmatch(path.name) and not _is_used(path):
            _remove(path)


def _each(start: Any) -> list[Any]:
    if isinstance(start, str) and not os.path.isfile(start):
        return [name.strip() for name in start.split(",")]
    # A list of two-dimensional arrays is the species of one start. Those of a solid are stacked.
    is_list = isinstance(start, list | tuple) and not earlier_cell(start)
    return list(start) if is_list and all(map(_is_whole_start, start)) else [start]


def _is_whole_start(item: Any) -> bool:
    if isinstance(item, str | os.PathLike | Mapping) or earlier_cell(item):
        return True
    return as_floats(item).ndim in (3, 4)


def _name(start: Any, store: Callable[[str, str, Callable[[Path], object]], Path]) -> str:
    if isinstance(start, str | os.PathLike):
        name = os.fspath(start)
        is_path = name.lower().endswith(_ENDINGS) or ":" in name
        return str(Path(name).absolute()) if is_path else name
    if earlier := earlier_cell(start):
        results, cell = earlier
        if results.cells.filter(cell=cell)["status"].item() == "diverged":
            raise ValueError(f"start: cell {cell} of {results._place} diverged, and has no field")
        if isinstance(results, Simulation):
            return f"{store(results._digest(), '', results._write_as_start)}:{cell}"
        return f"{results.path}:{cell}"
    file = start_file(start)
    return str(store(file.digest, file.suffix, lambda path: path.write_bytes(file.data)))


@contextmanager
def _stored(path: Path, write: Callable[[Path], object]) -> Iterator[Path]:
    if path.exists():
        yield path
        return
    out = path.parent
    is_new_folder = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}{path.suffix}")
    write(partial)
    partial.replace(path)
    try:
        yield path
    finally:
        # A sweep that was refused, or was a dry run, leaves nothing behind.
        if not _is_used(path):
            _remove(path)
            if is_new_folder:
                with suppress(OSError):
                    out.rmdir()


def _is_used(start: Path) -> bool:
    manifest = start.with_name(MANIFEST)
    return manifest.exists() and start.name in manifest.read_text(encoding="utf-8")


def _remove(start: Path) -> None:
    if start.is_dir():
        shutil.rmtree(start)
    else:
        start.unlink()
