"""Arranges, draws, exports and displays a run. ``Run`` and ``Simulation`` share these methods."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack, overload

import polars as pl
import xarray as xr

from . import _display, _figure, _grid, _theory
from ._contents import Contents
from ._delivery import Figure, Plotted, Target
from ._figure import AxesPlotKeywords, PlotKeywords
from ._input import as_path
from ._keywords import StrPath

if TYPE_CHECKING:
    from ._panels import Drawing


class Results(Contents):
    """Adds the grid, linear theory, drawing and exporting to the contents of a run."""

    @abstractmethod
    def _directory(self) -> AbstractContextManager[Path]:
        """Provides a run directory for the command to read, for the duration of a block."""

    def grid(self) -> xr.Dataset:
        """The table as an xarray data set, with a dimension for each swept parameter or setting.

        >>> run.grid().wavelength.plot(x="k", y="F")

        ``start``, ``replicate`` and a path's ``direction`` are dimensions too, if they vary. Where
        a cell is missing, numbers are NaN and texts are ``None``. Points that ``refine`` has added,
        or that were listed beside a grid, are left out.

        Raises:
            ValueError: If the points are scattered, as those of a sample are.
        """
        return _grid.grid(self.spec, self.cells, self._place)

    @cached_property
    def curves(self) -> pl.DataFrame:
        """The curves of linear theory in the run's plane, with a row for each of their points.

        A row has the number of its ``curve``, its ``kind``, and a column for each swept parameter.
        The plane is the spec's ``plane``, or else that of the first two. Each value of any further
        parameter has curves of its own.
        """
        return _theory.curves(self.spec, self.cells, self._place)

    @overload
    def plot(
        self, figure: str | None = None, *, out: None = None, **keywords: Unpack[PlotKeywords]
    ) -> Figure: ...

    @overload
    def plot(
        self, figure: str | None = None, *, out: StrPath, **keywords: Unpack[PlotKeywords]
    ) -> Path: ...

    @overload
    def plot(
        self, figure: str | None = None, *, ax: Target, **keywords: Unpack[AxesPlotKeywords]
    ) -> "Drawing": ...

    def plot(
        self,
        figure: str | None = None,
        *,
        out: StrPath | None = None,
        ax: "Target | None" = None,
        **keywords: Unpack[AxesPlotKeywords],
    ) -> Plotted:
        """Draws one figure, for a notebook to show, into the file ``out``, or into the axes ``ax``.

        >>> run.plot()
        >>> run.plot("atlas", width="86mm", no_caption=True, out="atlas.pdf")
        >>> run.plot(column="wavelength", where={"dt": 0.5})
        >>> run.plot(ax=ax, xlabel="$k$", legend=False)

        Args:
            figure: ``"phase_diagram"``, ``"atlas"``, ``"gallery"``, ``"series"``, or with ``cell``
                ``"final"``, ``"spectrum"``, ``"movie"`` and so on. An unknown name lists them all.
                The default is the map of a ``column``, the final field of one cell, or else the
                phase diagram.
            out: A ``.png``, ``.svg`` or ``.pdf`` file, or ``.gif`` for the movie. Its path is
                returned in place of the figure. A file of that name is moved into ``kept``, unless
                ``plot`` saved it and it has not been changed.
            ax: Matplotlib's axes, or one for each panel, to draw into in data coordinates. Then
                ``xlabel``, ``ylabel`` and ``title`` go to matplotlib as they are, and
                ``legend=False`` and ``colorbar=False`` leave those out.

        The other keywords are the flags of ``feedkill plot --help``, with ``_`` for ``-``:

            What is drawn: column, cell, x, y, panel_title.
            where: A dict of the values to keep, such as ``{"dt": 0.5}``.
            range, xlim, ylim: The two ends of the colour bar, or of an axis.
            curves: A ``Continuation`` or its directory, or a list of those.
            label: A dict of what to call each name, such as ``{"D": "diffusivity"}``.
            The look: format, width, height, dpi, font_size, title, xlabel, ylabel, smooth,
                colormap, style, legend, no_caption, no_legend, no_letters, no_curves.
        """
        if figure is None and keywords.get("column") is None:
            figure = self._default_figure(keywords.get("cell"))
        file = None if out is None else as_path("out", out)
        with self._directory() as directory:
            return _figure.plot(directory, figure, keywords, file, ax)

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
            split: The fractions of the cells for those three. The last two may be 0.
            seed: The seed of the random division of the cells.
            name: The name of the data set. The default is the folder's name.
            precision: Whether the files hold float32 or float64.
            overwrite: Replace an earlier export in ``path``. A file of it that has been changed is
                moved into ``kept``.
        """
        # h5py is an optional extra.
        from ._well import export

        folder = as_path("path", path).absolute()
        return export(self, folder, split, seed, name, precision, overwrite)

    def _repr_html_(self) -> str:
        return _display.html(self)

    def _default_figure(self, cell: int | None) -> str:
        if self.spec["spatial_map"]:
            return "spatial_map"
        is_whole = self.complete and self.spec["shard"] is None
        is_single = cell is not None or (is_whole and self.cells.height == 1)
        return "final" if is_single else "phase_diagram"
