"""The types of the keywords, for type checkers. Each keyword is a flag of the command.

A setting that is missing here still works: it is passed on, and the command checks it.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, runtime_checkable

import polars as pl
from numpy.typing import ArrayLike

from ._contents import Contents

StrPath: TypeAlias = str | os.PathLike[str]
Axis: TypeAlias = ArrayLike | Iterable[float | str]
Model: TypeAlias = StrPath | Mapping[str, object]
# This gives each species a number or an expression.
BySpecies: TypeAlias = Mapping[str, float | str]
Auto: TypeAlias = Literal["auto"]
Boundary: TypeAlias = Literal["periodic", "neumann", "dirichlet"]
# This is one kind for all axes, or a kind for each of x, y and z.
Boundaries: TypeAlias = Boundary | Sequence[Boundary]
Size: TypeAlias = int | tuple[int, int] | tuple[int, int, int] | str
Points: TypeAlias = (
    ArrayLike
    | pl.LazyFrame
    | Mapping[str, ArrayLike]
    | Iterable[Sequence[float] | Mapping[str, object]]
)
# This gives each species by name, as a dict of arrays or an xarray Dataset does.
NamedFields: TypeAlias = Mapping[Any, ArrayLike]
Start: TypeAlias = StrPath | ArrayLike | NamedFields | Contents | tuple[Contents, int]
Ends: TypeAlias = tuple[float, float] | str


@runtime_checkable
class Hits(Protocol):
    """A ``Screen`` is one. It names the file of its hits, which may be too many to pass as rows."""

    def _hits_file(self) -> Path: ...

    def _model_keywords(self) -> dict[str, Any]: ...


class ModelKeywords(TypedDict, total=False):
    model: Model | None
    equation: BySpecies | None
    set: Mapping[str, Axis] | None
    watch: str | None
    total: BySpecies | None
    preset: str | None
    protocol: Literal["pearson", "munafo", "sims"] | None
    du: Axis | None
    dv: Axis | None


class CellKeywords(ModelKeywords, total=False):
    feed: Axis | None
    kill: Axis | None
    size: Size | None
    first_size: Size | None
    length: Axis | Auto | None
    dt: Axis | None
    time: Axis | Auto | None
    scheme: Literal["adaptive", "euler", "etdrk4"] | Auto | None
    tolerance: float | None
    precision: Literal[32, 64] | Auto | None
    stencil: Literal[5, 9] | None
    boundary: Boundaries | None
    wall: BySpecies | None
    shape: StrPath | None
    growth: str | None
    init: BySpecies | None
    start: Start | Sequence[Start] | None
    noise: Axis | None
    seed: int | None
    replicates: int | None
    replicate: int | None
    distinct_starts: bool
    no_early_stop: bool
    lyapunov: bool
    verify: bool
    save_every: float | Auto | None
    burn_in: float | None
    track: str | Sequence[str] | Mapping[str, str] | None
    track_every: float | None


class SpecKeywords(CellKeywords, total=False):
    points: StrPath | Points | Hits | None
    sample: int | None
    plane: str | Sequence[str] | None
    path: bool
    shard: str | None
    refine: int | None


class RunningKeywords(TypedDict, total=False):
    backend: Literal["auto", "gpu", "cpu"] | None
    gpu: int | Sequence[int] | str | None
    kernel: str | Sequence[str] | None
    threads: int | None
    checkpoint_every: int | None


class StyleKeywords(TypedDict, total=False):
    format: str | Sequence[str] | None
    width: float | str | None
    height: float | str | None
    dpi: int | None
    title: str | None
    xlabel: str | None
    ylabel: str | None
    label: Mapping[str, str] | None
    smooth: bool
    colormap: str | None
    style: Literal["flat", "relief"] | None
    font_size: float | None
    legend: Literal["full", "compact", False] | Auto | None
    no_caption: bool
    no_legend: bool
    no_letters: bool
    no_curves: bool


class AxesKeywords(StyleKeywords, total=False):
    colorbar: bool


class FigureKeywords(StyleKeywords, total=False):
    no_figures: bool


class SimulationKeywords(SpecKeywords, RunningKeywords):
    pass


class Keywords(SimulationKeywords, FigureKeywords):
    pass


class ScreenKeywords(ModelKeywords, FigureKeywords, total=False):
    feed: Axis | None
    kill: Axis | None
    sample: int | None
    shard: str | None
    threads: int | None


class FitKeywords(CellKeywords, RunningKeywords, FigureKeywords, total=False):
    budget: int | None
    picture_width: float | None
    species: str | None
    invert: bool
