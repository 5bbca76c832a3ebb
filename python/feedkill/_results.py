"""What a run directory and a simulation in memory have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Unpack, overload

import numpy as np
import polars as pl
import xarray as xr

from . import _display, _figure
from ._figure import Figure
from ._input import as_path
from ._keywords import PlotKeywords, StrPath
from ._record import CURE

MANIFEST = "run.json"
CELLS = "cells.parquet"
FIELDS = "fields.zarr"
MESHES = "meshes"
TRAJECTORIES = "trajectories.zarr"
# Each part, by the name of its attribute, and what to do if the run has no such part.
_PARTS = {
    "spec": (MANIFEST, "name a directory that a sweep wrote"),
    "cells": (CELLS, "the sweep has stored no rows yet; open it again later, or resume it"),
    "summary": ("summary.parquet", "only a whole sweep with several starts or replicates has one"),
    "series": ("series.parquet", "give track, and let the sweep finish"),
    "fields": (FIELDS, f"this copy of the run has its tables only; {CURE}"),
    "trajectories": (TRAJECTORIES, "give save_every to keep them"),
}


class Results(ABC):
    """The files that a sweep wrote, wherever they are kept. Each is read when it is asked for."""

    def __init__(self, manifest: dict[str, Any]) -> None:
        self._manifest = manifest

    @property
    @abstractmethod
    def _place(self) -> str:
        """What messages call it."""

    @abstractmethod
    def _holds(self, name: str) -> bool: ...

    @abstractmethod
    def _table(self, name: str) -> pl.DataFrame: ...

    @abstractmethod
    def _group(self, name: str) -> xr.Dataset:
        """The species of a Zarr group, for all of its cells. They are read lazily, without Dask."""

    @abstractmethod
    def _directory(self) -> AbstractContextManager[Path]:
        """A run directory for the command to read, which lasts as long as the block."""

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

        In three dimensions, z stands before y.
        """
        return self._arrays("fields")

    @cached_property
    def trajectories(self) -> xr.Dataset:
        """Like ``fields``, over (cell, time, y, x)."""
        return self._arrays("trajectories")

    @overload
    def plot(
        self, figure: str | None = None, *, out: None = None, **keywords: Unpack[PlotKeywords]
    ) -> Figure: ...

    @overload
    def plot(
        self, figure: str | None = None, *, out: StrPath, **keywords: Unpack[PlotKeywords]
    ) -> Path: ...

    def plot(
        self,
        figure: str | None = None,
        *,
        out: StrPath | None = None,
        **keywords: Unpack[PlotKeywords],
    ) -> Figure | Path:
        """Draws one figure, for a notebook to show or into the file ``out``.

        >>> run.plot()
        >>> run.plot("atlas", width="86mm", no_caption=True, out="atlas.pdf")
        >>> run.plot(column="wavelength", where={"dt": 0.5})

        Args:
            figure: ``"phase_diagram"``, ``"atlas"``, ``"gallery"``, ``"series"``, or with ``cell``
                ``"final"``, ``"spectrum"``, ``"movie"`` and so on. An unknown name lists them all.
                The default is the map of a ``column``, the final field of one cell, or else the
                phase diagram.
            out: A ``.png``, ``.svg`` or ``.pdf`` file, or ``.gif`` for the movie. Its path is
                returned in place of the figure. A file of that name is moved into ``kept``, unless
                ``plot`` saved it and it has not been changed.

        The other keywords are the flags of ``feedkill plot --help``, with ``_`` for ``-``:

            What is drawn: column, cell, x, y, panel_title.
            where: A dict of the values to keep, such as ``{"dt": 0.5}``.
            range, xlim, ylim: The two ends of the colour bar, or of an axis.
            curves: A ``Continuation`` or its directory, or a list of those.
            The look: format, width, height, dpi, font_size, title, colormap, style, legend,
                no_caption, no_legend, no_letters, no_curves.
        """
        if figure is None and keywords.get("column") is None:
            figure = self._usual_figure(keywords.get("cell"))
        with self._directory() as directory:
            if out is None:
                return _figure.draw(directory, figure, keywords)
            return _figure.save(directory, figure, keywords, as_path("out", out))

    def to_well(
        self,
        path: StrPath,
        *,
        split: Sequence[float] = (0.8, 0.1, 0.1),
        seed: int = 0,
        name: str | None = None,
        precision: Literal[32, 64] = 32,
        overwrite: bool = False,
    ) -> dict[str, list[int]]:
        """Writes the trajectories in the HDF5 layout of The Well, and returns each split's cells.

        >>> run.to_well("out/well")
        >>> the_well.data.WellDataset(path="out/well", well_split_name="train")

        It needs h5py. Cells that diverged are left out, with a warning.

        Args:
            path: A new or empty folder, for ``data/train``, ``data/valid``, ``data/test`` and
                ``stats.yaml``.
            split: The shares of the cells for those three. The last two may be 0.
            seed: Decides which cells they are.
            name: That of the data set. The default is the folder's.
            precision: The bits of a number in the files.
            overwrite: Replace an earlier export in ``path``. A file of it that has been changed is
                moved into ``kept``.
        """
        # h5py is an optional extra.
        from ._well import export

        folder = as_path("path", path).absolute()
        return export(self, folder, split, seed, name, precision, overwrite)

    def _repr_html_(self) -> str:
        held = [part for part, (name, _) in _PARTS.items() if self._holds(name)]
        cells = self.cells if "cells" in held else None
        return _display.html(self, cells, held)

    def _usual_figure(self, cell: int | None) -> str:
        if self.spec["spatial_map"]:
            return "spatial_map"
        is_whole = self.complete and self.spec["shard"] is None
        is_single = cell is not None or (is_whole and self.cells.height == 1)
        return "final" if is_single else "phase_diagram"

    @property
    def _species(self) -> list[str]:
        # Format 1 is always Gray-Scott, and names no model.
        return list(self.spec["model"]["equations"]) if "model" in self.spec else ["u", "v"]

    @property
    def _parameters(self) -> list[str]:
        """The columns of the model's parameters, and of the values at its walls."""
        columns, has_values = self.cells.columns, self.spec["boundary"] == "dirichlet"
        walls = [f"{species}_wall" for species in self._species] if has_values else []
        return columns[1 : columns.index("dt")] + walls

    def _part(self, part: str) -> str:
        name, advice = _PARTS[part]
        if not self._holds(name):
            advice = CURE if self._should_hold(part) else advice
            raise FileNotFoundError(f"{self._place} holds no {name}; {advice}")
        return name

    def _should_hold(self, part: str) -> bool:
        """Whether the spec shows that the sweep wrote this part, which other runs may lack."""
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
        """How many cells share each point of the parameters."""
        replicates: int = self.spec["replicates"] if self.spec["replicate"] is None else 1
        return replicates * len(self.spec["start"])

    def _open(self, name: str) -> xr.Dataset:
        """The group as the user gets it."""
        return self._group(name)

    def _arrays(self, part: str) -> xr.Dataset:
        cells = self.cells
        arrays, numbers = self._open(self._part(part)), cells["cell"].to_numpy()
        if not np.array_equal(arrays["cell"], numbers):
            arrays = arrays.sel(cell=numbers)
        # Before `start` stand the cell's number, its parameters, its walls and its numerics.
        parameters = cells.columns[: cells.columns.index("start")]
        names = [*parameters, "start", "replicate", "pattern"]
        if self._manifest["spec"]["protocol"] is not None:
            # Gray-Scott's runs of every release have the same coordinates, so that they combine.
            names = [it for it in names if it not in ("scheme", "precision", "pattern")]
            names.append("regime")
        names = [name for name in names if name in cells.columns and name not in arrays]
        return arrays.assign_coords({name: ("cell", cells[name].to_numpy()) for name in names})
