"""The keywords of ``sweep`` and ``plot``, grouped by what they decide. Each is a flag."""

import difflib
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import polars as pl
from numpy.typing import ArrayLike

from ._contents import Contents

StrPath: TypeAlias = str | os.PathLike[str]
Axis: TypeAlias = ArrayLike | Iterable[float | str]
Model: TypeAlias = StrPath | Mapping[str, object]
# For each species, a number or an expression.
BySpecies: TypeAlias = Mapping[str, float | str]
Auto: TypeAlias = Literal["auto"]
Boundary: TypeAlias = Literal["periodic", "neumann", "dirichlet"]
Points: TypeAlias = (
    ArrayLike
    | pl.LazyFrame
    | Mapping[str, ArrayLike]
    | Iterable[Sequence[float] | Mapping[str, object]]
)
# The species by name, as in a dict of arrays or an xarray Dataset.
NamedFields: TypeAlias = Mapping[Any, ArrayLike]
Start: TypeAlias = StrPath | ArrayLike | NamedFields | Contents | tuple[Contents, int]
Ends: TypeAlias = tuple[float, float] | str


class SpecKeywords(TypedDict, total=False):
    model: Model | None
    equation: BySpecies | None
    set: Mapping[str, Axis] | None
    watch: str | None
    feed: Axis | None
    kill: Axis | None
    points: StrPath | Points | None
    sample: int | None
    plane: str | Sequence[str] | None
    preset: str | None
    path: bool
    shard: str | None
    refine: int | None
    protocol: Literal["pearson", "munafo", "sims"] | None
    size: int | tuple[int, int] | tuple[int, int, int] | str | None
    length: float | Auto | None
    du: Axis | None
    dv: Axis | None
    dt: Axis | None
    time: float | Auto | None
    scheme: Literal["euler", "etdrk4"] | Auto | None
    precision: Literal[32, 64] | Auto | None
    stencil: Literal[5, 9] | None
    boundary: Boundary | None
    wall: BySpecies | None
    init: BySpecies | None
    start: Start | Sequence[Start] | None
    scale_start: bool | None
    noise: float | None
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
    colormap: str | None
    style: Literal["flat", "relief"] | None
    font_size: float | None
    legend: Literal["full", "compact", False] | Auto | None
    no_caption: bool
    no_legend: bool
    no_letters: bool
    no_curves: bool


class FigureKeywords(StyleKeywords, total=False):
    no_figures: bool


class SimulationKeywords(SpecKeywords, RunningKeywords):
    pass


class Keywords(SimulationKeywords, FigureKeywords):
    pass


def check_known(given: Iterable[str], known: Collection[str]) -> None:
    """The command cannot do it for a keyword that is ``False``, which becomes no flag."""
    for name in given:
        if name not in known:
            nearest = difflib.get_close_matches(name, known, n=1)
            advice = f'did you mean "{nearest[0]}"?' if nearest else f"give {', '.join(known)}"
            raise ValueError(f'unknown keyword "{name}"; {advice}')
