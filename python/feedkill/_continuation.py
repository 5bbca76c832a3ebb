"""Follows steady patterns through their folds by numerical continuation."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack, get_args, overload

import polars as pl
import xarray as xr
from numpy.typing import ArrayLike

from ._arrays import start_file
from ._command import File, call, scratch
from ._delivery import Figure, Plotted, Target, deliver
from ._flags import flags, texts
from ._groups import array_names, load_group, species_of
from ._input import as_path, converting, refusal
from ._keywords import (
    AxesKeywords,
    Boundary,
    BySpecies,
    FigureKeywords,
    ModelKeywords,
    NamedFields,
    StrPath,
    StyleKeywords,
)
from ._parsing import read_manifest, read_table
from ._record import CURE, Damaged, holds
from ._stored_starts import check_intact

if TYPE_CHECKING:
    from ._panels import Drawing

#: A range is ``{"k": (0.06, 0.08)}``, or the command's form ``"k=0.06:0.08"``.
Range: TypeAlias = Mapping[str, tuple[float, float] | str] | str
FigureName = Literal["branch", "curves", "balloon"]

_FORMAT_VERSION = 1
_MANIFEST_KEYS = ("format_version", "subject", "equations", "ranges", "stops")


class Continuation:
    """The directory that a continuation wrote. Each part is checked when it is first read."""

    def __init__(self, path: StrPath) -> None:
        self._path = as_path("path", path).absolute()
        manifest = self._part("continuation.json", "name a directory that a continuation wrote")
        self._manifest = read_manifest(manifest, _FORMAT_VERSION, _MANIFEST_KEYS)
        # These flags say what was computed, and are known only to the call that computed it.
        self._arguments: list[str | File] | None = None

    @property
    def path(self) -> Path:
        """The directory, as an absolute path."""
        return self._path

    @property
    def stops(self) -> list[str]:
        """Why the branch ends, at its first row and at its last."""
        return list(self._manifest["stops"])

    @cached_property
    def branch(self) -> pl.DataFrame:
        """A row for each steady state, from one end of the branch to the other."""
        return read_table(self._part("branch.parquet"))

    @cached_property
    def events(self) -> pl.DataFrame:
        """The folds, Hopf points, branch points and instabilities of shape."""
        return read_table(self._part("events.parquet"))

    @cached_property
    def curves(self) -> pl.DataFrame:
        """Each event followed in the second parameter."""
        is_traced = len(self._manifest["ranges"]) > 1
        return read_table(self._part("curves.parquet", CURE if is_traced else "give trace"))

    @cached_property
    def balloon(self) -> pl.DataFrame:
        """The Busse balloon: the wavenumbers at which an infinite periodic row is stable."""
        return read_table(self._part("balloon.parquet", "give trace, for a periodic row"))

    @cached_property
    def profiles(self) -> xr.Dataset:
        """Each species at each row of ``branch``, over (point, x)."""
        names = array_names(species_of(self._manifest["equations"]))
        profiles = load_group(self._part("profiles.zarr"), names)
        name = self._manifest["ranges"][0]
        if self.branch.height != profiles.sizes["point"]:
            fault = f"has {self.branch.height} rows for {profiles.sizes['point']} profiles"
            raise Damaged.at(self._path / "branch.parquet", fault)
        return profiles.assign_coords({name: ("point", self.branch[name].to_numpy())})

    @overload
    def plot(
        self, figure: FigureName = "branch", *, out: None = None, **style: Unpack[StyleKeywords]
    ) -> Figure: ...

    @overload
    def plot(
        self, figure: FigureName = "branch", *, out: StrPath, **style: Unpack[StyleKeywords]
    ) -> Path: ...

    @overload
    def plot(
        self, figure: FigureName = "branch", *, ax: Target, **style: Unpack[AxesKeywords]
    ) -> "Drawing": ...

    def plot(
        self,
        figure: FigureName = "branch",
        *,
        out: StrPath | None = None,
        ax: "Target | None" = None,
        **style: Unpack[AxesKeywords],
    ) -> Plotted:
        """Draws one figure, for a notebook to show, into the file ``out``, or into ``ax``.

        The keywords are those that set the look in ``Run.plot``. Of ``"branch"``, one pair of axes
        gets the bifurcation diagram, and a second the profiles.

        The command draws only as it computes, so this repeats the continuation in a temporary
        folder. One that was opened from its directory can only be drawn into ``ax``, and only if
        it was computed with ``"json"`` among its formats.
        """
        if figure not in get_args(FigureName):
            raise ValueError(f'figure: "{figure}" is unknown; give branch, curves or balloon')
        draw = self._stored if self._arguments is None else self._repeated
        file = None if out is None else as_path("out", out)
        return deliver(lambda *it: (figure, draw(figure, *it)), figure, style, file, ax)

    def _repeated(self, figure: str, format: str, options: dict[str, Any]) -> bytes:
        arguments = self._arguments or []
        if figure == "branch":
            # Tracing takes most of the time, and has no part in this figure.
            arguments = [it for it in arguments if not str(it).startswith("--trace=")]
        with scratch() as folder:
            again = folder / "continuation"
            call(["continue", *arguments, *flags(options | {"format": format, "out": again})])
            if not Continuation(again).branch.equals(self.branch):
                raise ValueError(
                    f"the branch in {self._path} can no longer be reproduced, so its model or "
                    "start has changed; call continuation again"
                )
            if not (file := again / "figures" / f"{figure}.{format}").is_file():
                raise ValueError(
                    f"this continuation has no {figure}.{format}; the curves and the balloon need "
                    "trace, and the formats are png, svg and pdf"
                )
            return file.read_bytes()

    def _stored(self, figure: str, format: str, options: dict[str, Any]) -> bytes:
        file = self._path / "figures" / f"{figure}.json"
        if format != "json" or options != {"legend": "full"} or not file.is_file():
            raise ValueError(
                f"{self._path} does not record how to draw this {figure}; repeat the call of "
                "continuation, and plot what it returns"
            )
        return file.read_bytes()

    def _part(self, name: str, advice: str = CURE) -> Path:
        if not holds(self._path / name):
            raise FileNotFoundError(f"{self._path} holds no {name}; {advice}")
        return self._path / name

    def __repr__(self) -> str:
        return f"<feedkill.Continuation {str(self._path)!r}, {self._manifest['subject']}>"


class ContinuationKeywords(ModelKeywords, FigureKeywords, total=False):
    feed: float | None
    kill: float | None
    geometry: Literal["line", "disc", "ball"] | None
    init: BySpecies | None
    length: float | None
    peaks: int | None
    boundary: Boundary | None
    wall: BySpecies | None
    overwrite: bool


def continuation(
    *,
    vary: Range,
    out: StrPath,
    trace: Range | None = None,
    start: ArrayLike | NamedFields | StrPath | None = None,
    **keywords: Unpack[ContinuationKeywords],
) -> Continuation:
    """Follows a steady pulse, spot or row in one parameter, and its events in a second.

    >>> spot = feedkill.continuation(
    ...     feed=0.03, kill=0.066, geometry="disc", vary={"k": (0.06, 0.08)}, out="out/spot"
    ... )
    >>> spot.events

    The keywords are the flags of ``feedkill continue``. ``start`` may also be an array of the
    species, or an xarray Dataset of them. With none, a single pulse or spot is looked for. On a
    line with a ``length``, ``wall`` takes a condition for each end, as in ``sweep``.
    """
    ranges = {"vary": _range("vary", vary), "trace": _range("trace", trace)}
    path = as_path("out", out)
    if isinstance(start, str | os.PathLike):
        check_intact([Path(start)])
    elif start is not None:
        with converting("start", start):
            start = start_file(start)
    call(["continue", *flags({**keywords, **ranges, "start": start, "out": path})])
    found = Continuation(path)
    passing = {*FigureKeywords.__annotations__, "overwrite"}
    work = {name: value for name, value in keywords.items() if name not in passing}
    found._arguments = flags({**work, **ranges, "start": start})
    return found


def _range(keyword: str, given: Range | None) -> str | None:
    if given is None or isinstance(given, str):
        return given
    with converting(keyword, given):
        match list(given.items()) if isinstance(given, Mapping) else None:
            case [(name, ends)] if len(items := texts(ends)) == 2 or isinstance(ends, str):
                return f"{name}={':'.join(items)}"
    raise refusal(keyword, given)
