"""The tables and arrays of a run, whether they are in a directory or in memory."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import xarray as xr

from ._groups import array_names, species_of
from ._record import CURE
from ._selection import selectable

MANIFEST = "run.json"
CELLS = "cells.parquet"
FIELDS = "fields.zarr"
MESHES = "meshes"
TRAJECTORIES = "trajectories.zarr"
# For each attribute, this gives its file and the advice to show if the run lacks that file.
_PARTS = {
    "spec": (MANIFEST, "name a directory that a sweep wrote"),
    "cells": (CELLS, "the sweep has stored no rows yet; open it again later, or resume it"),
    "summary": ("summary.parquet", "only a whole sweep with several starts or replicates has one"),
    "series": ("series.parquet", "give track, and let the sweep finish"),
    "fields": (FIELDS, f"this copy of the run has its tables only; {CURE}"),
    "trajectories": (TRAJECTORIES, "give save_every to keep them"),
}


class Contents(ABC):
    """The files that a sweep wrote, wherever they are kept. Each is read when it is asked for."""

    #: Messages refer to the run by this name.
    _place: str
    _manifest: dict[str, Any]

    @abstractmethod
    def _holds(self, name: str) -> bool: ...

    @abstractmethod
    def _table(self, name: str) -> pl.DataFrame: ...

    @abstractmethod
    def _group(self, name: str) -> xr.Dataset:
        """Opens the species of a Zarr group for all of its cells, lazily and without Dask."""

    @abstractmethod
    def _arrays(self, name: str) -> xr.Dataset:
        """Opens a Zarr group as the user gets it."""

    @property
    def spec(self) -> dict[str, Any]:
        """The sweep, with every default filled in."""
        spec = dict(self._manifest["spec"])
        # Old runs have `scale_start`, which is no longer a key. In formats 1 and 2, Gray-Scott's
        # built-in starts had a fixed size unless it was true.
        was_scaled = spec.pop("scale_start", False)
        if self._manifest["format_version"] < 3 and spec["protocol"] and not was_scaled:
            spec["fixed_start_size"] = True
        return spec

    @property
    def complete(self) -> bool:
        """Whether the sweep had finished when it was opened."""
        return bool(self._manifest["complete"])

    @cached_property
    def cells(self) -> pl.DataFrame:
        """One row for each finished simulation."""
        return self._table(self._part("cells"))

    @cached_property
    def summary(self) -> pl.DataFrame:
        """How an ensemble's runs at each parameter point divide among the regimes or patterns."""
        return self._table(self._part("summary"))

    @cached_property
    def series(self) -> pl.DataFrame:
        """What ``track`` recorded: ``cell``, ``t``, and a column for each name."""
        return self._table(self._part("series"))

    @cached_property
    def fields(self) -> xr.Dataset:
        """Each species at the end of each row of ``cells``, over (cell, y, x).

        ``sel`` chooses cells by their parameters, as in ``fields.u.sel(F=0.04, k=0.06)``.

        In three dimensions, z stands before y. Values outside a shape are NaN. If the cells differ
        in length, x and y are shares of each cell's ``length``. On a growing domain they are the
        coordinates of t = 0.
        """
        return selectable(self._arrays(self._part("fields")))

    @cached_property
    def trajectories(self) -> xr.Dataset:
        """Like ``fields``, over (cell, time, y, x)."""
        return selectable(self._arrays(self._part("trajectories")))

    @property
    def _species(self) -> list[str]:
        # Format 1 is always Gray-Scott, and names no model.
        return species_of(self.spec["model"]["equations"] if self.spec.get("model") else "uv")

    @property
    def _array_names(self) -> list[str]:
        return array_names(self._species)

    @property
    def _parameters(self) -> list[str]:
        """These are the columns of the parameters, the swept settings and the Dirichlet values."""
        columns, has_values = self.cells.columns, "dirichlet" in self.spec["boundary"]
        walls = [f"{species}_wall" for species in self._species] if has_values else []
        return columns[1 : columns.index("dt")] + walls

    def _may_differ(self, setting: str) -> bool:
        """Tells whether each cell has its own value of a setting, which is automatic or swept."""
        return not isinstance(self.spec[setting], int | float)

    def _held_parts(self) -> list[str]:
        return [part for part, (name, _) in _PARTS.items() if self._holds(name)]

    def _part(self, part: str) -> str:
        name, advice = _PARTS[part]
        if not self._holds(name):
            advice = CURE if self._should_hold(part) else advice
            raise FileNotFoundError(f"{self._place} holds no {name}; {advice}")
        return name

    def _should_hold(self, part: str) -> bool:
        """Tells from the spec whether the sweep wrote this optional part."""
        match part:
            case "cells":
                return self.complete
            case "summary":
                return self.complete and self.spec["shard"] is None and self._ensemble_size > 1
            case "series":
                return self.complete and bool(self.spec.get("track"))
            case "trajectories":
                return self.spec["save_every"] is not None
        return False

    @property
    def _ensemble_size(self) -> int:
        """This many cells share each point in parameter space."""
        replicates: int = self.spec["replicates"] if self.spec["replicate"] is None else 1
        return replicates * len(self.spec["start"])

    def _labelled(self, arrays: xr.Dataset) -> xr.Dataset:
        """Selects the cells that are in the table, and adds their settings as coordinates."""
        cells, numbers = self.cells, self.cells["cell"].to_numpy()
        if not np.array_equal(arrays["cell"], numbers):
            arrays = arrays.sel(cell=numbers)
        # The columns before `start` are the cell's number, parameters, wall values and numerics.
        parameters = cells.columns[: cells.columns.index("start")]
        names = [*parameters, "start", "replicate", "pattern"]
        if self.spec["protocol"] is not None:
            # Pearson's letters exist only for Gray-Scott.
            names.append("regime")
        if self.spec["path"]:
            names += ["path_stop", "direction"]
        if "time" in arrays.dims:
            # A frame of a growing domain must not be taken to have the last frame's length.
            names = [name for name in names if name != "final_length"]
        names = [name for name in names if name in cells.columns and name not in arrays]
        return arrays.assign_coords({name: ("cell", cells[name].to_numpy()) for name in names})
