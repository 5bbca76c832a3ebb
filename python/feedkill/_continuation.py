"""Follows steady patterns through their folds by numerical continuation."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias, Unpack

import polars as pl
import xarray as xr
from numpy.typing import ArrayLike

from ._arrays import start_file
from ._command import call
from ._flags import flags, texts
from ._groups import array_names, load_group, species_of
from ._input import as_path, converting, refusal
from ._keywords import Boundary, BySpecies, ModelKeywords, NamedFields, StrPath
from ._parsing import read_manifest, read_table
from ._record import CURE, Damaged, holds
from ._stored_starts import check_intact

#: A range is ``{"k": (0.06, 0.08)}``, or the command's form ``"k=0.06:0.08"``.
Range: TypeAlias = Mapping[str, tuple[float, float] | str] | str

_FORMAT_VERSION = 1
_MANIFEST_KEYS = ("format_version", "subject", "equations", "ranges", "stops")


class Continuation:
    """The directory that a continuation wrote. Each part is checked when it is first read."""

    def __init__(self, path: StrPath) -> None:
        self._path = as_path("path", path).absolute()
        manifest = self._part("continuation.json", "name a directory that a continuation wrote")
        self._manifest = read_manifest(manifest, _FORMAT_VERSION, _MANIFEST_KEYS)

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

    def _part(self, name: str, advice: str = CURE) -> Path:
        if not holds(self._path / name):
            raise FileNotFoundError(f"{self._path} holds no {name}; {advice}")
        return self._path / name

    def __repr__(self) -> str:
        return f"<feedkill.Continuation {str(self._path)!r}, {self._manifest['subject']}>"


class ContinuationKeywords(ModelKeywords, total=False):
    feed: float | None
    kill: float | None
    geometry: Literal["line", "disc", "ball"] | None
    init: BySpecies | None
    length: float | None
    peaks: int | None
    boundary: Boundary | None
    wall: BySpecies | None
    no_figures: bool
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
    return Continuation(path)


def _range(keyword: str, given: Range | None) -> str | None:
    if given is None or isinstance(given, str):
        return given
    with converting(keyword, given):
        match list(given.items()) if isinstance(given, Mapping) else None:
            case [(name, ends)] if len(items := texts(ends)) == 2 or isinstance(ends, str):
                return f"{name}={':'.join(items)}"
    raise refusal(keyword, given)
