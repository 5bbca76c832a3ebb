"""The keywords of ``sweep``, grouped by what they decide. Each is a flag of ``feedkill sweep``."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike

StrPath: TypeAlias = str | os.PathLike[str]
Axis: TypeAlias = ArrayLike | Iterable[float | str]
Model: TypeAlias = StrPath | Mapping[str, object]
# For each species, a number or an expression.
BySpecies: TypeAlias = Mapping[str, float | str]
Auto: TypeAlias = Literal["auto"]
Boundary: TypeAlias = Literal["periodic", "neumann", "dirichlet"]
Points: TypeAlias = (
    ArrayLike | Mapping[str, ArrayLike] | Iterable[Sequence[float] | Mapping[str, object]]
)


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
    start: StrPath | ArrayLike | Sequence[StrPath | ArrayLike] | None
    scale_start: bool | None
    noise: float | None
    seed: int | None
    replicates: int | None
    replicate: int | None
    no_early_stop: bool
    lyapunov: bool
    verify: bool
    save_every: float | Auto | None


class RunningKeywords(TypedDict, total=False):
    backend: Literal["auto", "gpu", "cpu"] | None
    gpu: int | Sequence[int] | str | None
    kernel: str | Sequence[str] | None
    threads: int | None
    checkpoint_every: int | None


class FigureKeywords(TypedDict, total=False):
    no_figures: bool
    format: str | Sequence[str] | None
    width: float | str | None
    height: float | str | None
    dpi: int | None
    title: str | None
    colormap: str | None
    style: Literal["flat", "relief"] | None


class Keywords(SpecKeywords, RunningKeywords, FigureKeywords):
    pass
