"""Turns starts (initial conditions) into names that are valid in any working directory."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import as_floats, start_file
from ._command import File
from ._flags import PICTURE_ENDINGS
from ._input import converting
from ._run import Run
from ._simulation import Simulation
from ._stored_starts import store

_ENDINGS = (".npy", ".npz", *PICTURE_ENDINGS)


def names(start: Any, out: Path | None) -> list[str]:
    """Returns the starts' names. Those in memory are saved in ``out``, which a shard lacks."""
    with converting("start", start):
        return [_name(item, out) for item in _each(start)]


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


def _name(start: Any, out: Path | None) -> str:
    if isinstance(start, str | os.PathLike):
        name = os.fspath(start)
        is_path = name.lower().endswith(_ENDINGS) or ":" in name
        return str(Path(name).absolute()) if is_path else name
    if earlier := earlier_cell(start):
        results, cell = earlier
        if results.cells.filter(cell=cell)["status"].item() == "diverged":
            raise ValueError(f"start: cell {cell} of {results._place} diverged, and has no field")
        folder = results.path if isinstance(results, Run) else _store(out, results._start_files())
        return f"{folder}:{cell}"
    return _store(out, [start_file(start)])


def _store(out: Path | None, files: list[File]) -> str:
    if out is None:
        raise ValueError(
            "start: shards can be merged only if they name the same file; "
            "save the array with numpy.save, and give every shard its path"
        )
    return str(store(out, files))
