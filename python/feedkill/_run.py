"""Reads a run directory."""

import math
import uuid
from contextlib import AbstractContextManager, nullcontext, suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
import xarray as xr
from numpy.typing import NDArray

from ._contents import CELLS, FIELDS
from ._groups import count_cells, open_fields
from ._input import AXES, as_path
from ._keywords import StrPath
from ._parsing import read_manifest, read_table
from ._record import CURE, Damaged, Record, holds
from ._results import Results
from ._warnings import warn

_FORMAT_VERSION = 3
_MANIFEST_KEYS = ("format_version", "complete", "spec")


class Run(Results):
    """A run directory, finished or not. Each part is checked and read when it is first asked for.

    Its arrays are lazy: only the fields that are used are read. A part that is damaged raises a
    ``ValueError`` which names the file.
    """

    def __init__(self, path: StrPath) -> None:
        self._path = as_path("path", path).absolute()
        self._place = str(self._path)
        manifest = self._path / self._part("spec")
        self._manifest = read_manifest(manifest, _FORMAT_VERSION, _MANIFEST_KEYS)

    @property
    def path(self) -> Path:
        """The directory, as an absolute path."""
        return self._path

    def _holds(self, name: str) -> bool:
        return holds(self._path / name)

    def _table(self, name: str) -> pl.DataFrame:
        table = read_table(self._path / name)
        # The digest of a table that is on record already shows that no row has been lost.
        is_unchecked = name == CELLS and name not in Record(self._path).files
        if is_unchecked and table.height < (least := self._minimum_rows(table)):
            warn(f"{self._path / name} has only {table.height} of {least} or more cells; {CURE}")
        return table

    def _minimum_rows(self, cells: pl.DataFrame) -> int:
        """Returns a lower bound on the number of rows that the sweep wrote into this table."""
        spec = self.spec
        if not self.complete or spec["shard"] is not None or spec["spatial_map"]:
            return 0
        axes = [*(spec.get("set") or {}).values(), *map(spec.get, AXES)]
        # A list of points may take the place of any axis.
        grid = [] if spec["points"] else [len(set(it)) for it in axes if isinstance(it, list)]
        bounds = [self._ensemble_size * max(math.prod(grid), spec.get("sample") or 1)]
        if "cell" in cells.columns and not cells.is_empty():
            bounds.append(int(cells["cell"].to_numpy().max()) + 1)
        # The table may have been copied without the fields.
        with suppress(Damaged):
            bounds.append(count_cells(self._path / FIELDS))
        return max(bounds)

    def _group(self, name: str) -> xr.Dataset:
        # The table is read first: while a sweep runs, the arrays grow before it does.
        cells = self.cells
        group = self._path / name
        return open_fields(group, self._array_names, lambda it: self._frames_in(it, cells))

    def _frames_in(self, arrays: xr.Dataset, cells: pl.DataFrame) -> NDArray[np.int64]:
        """Counts the frames that each cell must have. A final field counts as one."""
        if self._manifest["format_version"] == 1:
            # The first release stored no file for a field that was NaN throughout.
            cells = cells.filter(pl.col("status") != "diverged")
        numbers, counts = cells["cell"].to_numpy(), np.zeros(arrays.sizes["cell"], np.int64)
        if (numbers >= len(counts)).any():
            raise Damaged.at(
                self._path / CELLS, "has cells for which the run's arrays have no room"
            )
        if "time" not in arrays.dims:
            counts[numbers] = 1
        elif self.spec["time"] == "auto":
            counts[numbers] = arrays.sizes["time"] * (cells["status"] == "complete").to_numpy()
        else:
            ends = cells["t_end"].to_numpy()
            counts[numbers] = np.searchsorted(arrays["time"].to_numpy(), ends * (1 + 1e-9), "right")
        return counts

    def _arrays(self, name: str) -> xr.Dataset:
        """Where Dask is installed, each field is one of its chunks, as ``open_zarr`` has it."""
        arrays = self._group(name)
        if find_spec("dask"):
            chunks = arrays[self._array_names[0]].encoding["preferred_chunks"]
            arrays = arrays.chunk(chunks, token=uuid.uuid4().hex)
        return self._labelled(arrays)

    def _directory(self) -> AbstractContextManager[Path]:
        return nullcontext(self._path)

    def __repr__(self) -> str:
        state = "complete" if self.complete else "unfinished"
        return f"<feedkill.Run {str(self._path)!r}, {state}>"
