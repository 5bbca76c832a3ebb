"""Reading a run directory."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
import xarray as xr

from ._keywords import StrPath

MANIFEST = "run.json"
_FORMAT_VERSION = 2


class Run:
    """A run directory, finished or not. Each part is read when it is first asked for."""

    def __init__(self, path: StrPath) -> None:
        self._path = Path(path).expanduser().absolute()
        manifest = self._part(MANIFEST, "name a directory that a sweep wrote")
        self._manifest: dict[str, Any] = json.loads(manifest.read_bytes())
        if (version := self._manifest["format_version"]) > _FORMAT_VERSION:
            raise ValueError(
                f"{self._path} has format version {version}, "
                f"and this release reads up to {_FORMAT_VERSION}; upgrade feedkill"
            )

    @property
    def path(self) -> Path:
        """The directory, as an absolute path."""
        return self._path

    @property
    def spec(self) -> dict[str, Any]:
        """The sweep, with every default filled in."""
        # A stored spec names scale_start only if it is true, and a new sweep would take it to be.
        spec: dict[str, Any] = {"scale_start": False} | self._manifest["spec"]
        return spec

    @property
    def complete(self) -> bool:
        """Whether the sweep had finished when it was opened."""
        return bool(self._manifest["complete"])

    @cached_property
    def cells(self) -> pl.DataFrame:
        """One row for each finished simulation."""
        advice = "the sweep has stored no rows yet; open it again later, or resume it"
        return pl.read_parquet(self._part("cells.parquet", advice), glob=False)

    @cached_property
    def summary(self) -> pl.DataFrame:
        """How an ensemble's runs at each parameter point divide among the regimes or patterns."""
        advice = "only a whole sweep with several starts or replicates has one"
        return pl.read_parquet(self._part("summary.parquet", advice), glob=False)

    @cached_property
    def fields(self) -> xr.Dataset:
        """Each species at the end of each row of ``cells``, over (cell, y, x). Lazy.

        In three dimensions, z stands before y.
        """
        return self._arrays("fields.zarr", "this copy of the run has its tables only")

    @cached_property
    def trajectories(self) -> xr.Dataset:
        """Like ``fields``, over (cell, time, y, x)."""
        return self._arrays("trajectories.zarr", "sweep with save_every to keep them")

    def _arrays(self, name: str, advice: str) -> xr.Dataset:
        # The table is read first: while a sweep runs, the arrays grow before it does.
        cells = self.cells
        arrays: xr.Dataset = xr.open_zarr(self._part(name, advice))
        if arrays.sizes["cell"] != cells.height:
            arrays = arrays.sel(cell=cells["cell"].to_numpy())
        # Before `start` stand the cell's number, its parameters, its walls and its numerics.
        parameters = cells.columns[: cells.columns.index("start")]
        names = [*parameters, "start", "replicate", "pattern"]
        if self._manifest["spec"]["protocol"] is not None:
            # Gray-Scott's runs of every release have the same coordinates, so that they combine.
            names = [it for it in names if it not in ("scheme", "precision", "pattern")]
            names.append("regime")
        names = [name for name in names if name in cells.columns and name not in arrays]
        return arrays.assign_coords({name: ("cell", cells[name].to_numpy()) for name in names})

    def _part(self, name: str, advice: str) -> Path:
        path = self._path / name
        if not path.exists():
            raise FileNotFoundError(f"{self._path} holds no {name}; {advice}")
        return path

    def __repr__(self) -> str:
        state = "complete" if self.complete else "unfinished"
        return f"<feedkill.Run {str(self._path)!r}, {state}>"


def open(path: StrPath) -> Run:
    """Opens the run directory that a sweep wrote, from Python or from the command line."""
    return Run(path)
