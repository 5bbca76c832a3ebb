"""Turns starts (initial conditions) into names that are valid in any working directory."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import as_floats, start_file
from ._input import converting
from ._run import Run
from ._simulation import Simulation
from ._stored_starts import stored

_ENDINGS = (".npy", ".npz", ".png", ".jpg", ".jpeg")


@contextmanager
def named(start: Any, out: Path, *, is_shard: bool) -> Iterator[list[str] | None]:
    """Yields the starts' names. Arrays are saved in ``out``, so that the same call can resume."""
    if start is None:
        yield None
        return
    with ExitStack() as files:

        def store(digest: str, content: Mapping[str, bytes]) -> Path:
            if is_shard:
                raise ValueError(
                    "start: shards can be merged only if they name the same file; "
                    "save the array with numpy.save, and give every shard its path"
                )
            return files.enter_context(stored(out, digest, content))

        with converting("start", start):
            names = [_name(item, store) for item in _each(start)]
        yield names


def earlier_cell(start: object) -> tuple[Run | Simulation, int] | None:
    """Returns the result and the cell to continue from, if the start names an earlier result."""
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


def _name(start: Any, store: Callable[[str, Mapping[str, bytes]], Path]) -> str:
    if isinstance(start, str | os.PathLike):
        name = os.fspath(start)
        is_path = name.lower().endswith(_ENDINGS) or ":" in name
        return str(Path(name).absolute()) if is_path else name
    if earlier := earlier_cell(start):
        results, cell = earlier
        if results.cells.filter(cell=cell)["status"].item() == "diverged":
            raise ValueError(f"start: cell {cell} of {results._place} diverged, and has no field")
        if isinstance(results, Simulation):
            files = {f"/{name}": data for name, data in results._start_files().items()}
            return f"{store(results._digest(), files)}:{cell}"
        return f"{results.path}:{cell}"
    file = start_file(start)
    return str(store(file.digest, {file.suffix: file.data}))
