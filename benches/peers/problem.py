"""What a peer is asked to step, and the check that it gets feedkill's answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from binary import PEARSON_DX, Feedkill, Run, mesh
from stopwatch import NotMeasuredError

Array = NDArray[np.float32]
#: A CPU peer: takes a start, one cell's constants and a number of steps, and gives the field.
Advance = Callable[[Array, Array, int], Array]

#: None of these four cells goes uniform.
PATTERNED = {"feed": [0.034, 0.04], "kill": [0.06, 0.062]}
CHECK_STEPS = 136
TOLERANCE = 1e-4
#: Added to v at every step, as feedkill does, so that v never decays into slow denormal numbers.
TRACE = 1e-18


class Constants(NamedTuple):
    """With dt = 1, u' = u_spread (N + S + E + W) + (u_keep - v v) u + feed, and v' likewise.

    Each is one number, or one per cell of a batch.
    """

    u_spread: Any
    v_spread: Any
    u_keep: Any
    v_keep: Any
    feed: Any


@dataclass(frozen=True)
class Problem:
    #: (species, y, x), the same for every cell.
    start: Array
    #: (constant, cell), in the order of the model's rule. Gray-Scott's are `Constants`.
    constants: Array
    #: (cell, species, y, x): feedkill's fields after `CHECK_STEPS`.
    expected: Array

    @classmethod
    def set_by(cls, run: Run, start: Path, cells: Sequence[Sequence[float]]) -> "Problem":
        """From a run of `CHECK_STEPS`, and the constants of each of its cells."""
        return cls(np.load(start), np.array(cells, dtype=np.float32).T, run.fields())

    @classmethod
    def pose(cls, feedkill: Feedkill, side: int) -> "Problem":
        """Gray-Scott's patterned cells."""
        start = feedkill.random_start(side)
        run = feedkill.sweep(
            backend="cpu", start=start, time=CHECK_STEPS, **PATTERNED, **mesh(side)
        )
        spec = run.manifest["spec"]
        a, b = (spec[name][0] / PEARSON_DX**2 for name in ("du", "dv"))
        cells = [
            Constants(a, b, 1 - 4 * a - feed, 1 - 4 * b - feed - kill, feed)
            for feed in spec["feed"]
            for kill in spec["kill"]
        ]
        return cls.set_by(run, start, cells)

    def stepped_by(self, advance: Advance) -> Array:
        return np.stack([advance(self.start, cell, CHECK_STEPS) for cell in self.constants.T])

    def check(self, fields: Array, margin: int = 0) -> float:
        """How far a peer's first cells are from feedkill's, `margin` from the edge."""
        inside = np.s_[..., margin : -margin or None, margin : -margin or None]
        return checked_difference(fields[: len(self.expected)][inside], self.expected[inside])


def checked_difference(fields: Array, expected: Array) -> float:
    """The largest difference, as a share of its species' largest value where that is above 1."""
    scale = np.abs(expected).max(axis=(-2, -1), keepdims=True, initial=1)
    error = float((np.abs(fields - expected) / scale).max())
    if not error <= TOLERANCE:
        raise NotMeasuredError(f"the peer's fields differ from feedkill's by {error:.1e}")
    return error


def array_steps(
    roll: Callable[[Any, int, int], Any], steps: int, constants: Constants, u: Any, v: Any
) -> tuple[Any, Any]:
    """Advances batches of shape (cell, y, x), in any array library that has `roll`."""

    def neighbours(field: Any) -> Any:
        return roll(field, 1, 1) + roll(field, -1, 1) + roll(field, 1, 2) + roll(field, -1, 2)

    u_spread, v_spread, u_keep, v_keep, feed = constants
    for _ in range(steps):
        u, v = (
            u_spread * neighbours(u) + (u_keep - v * v) * u + feed,
            v_spread * neighbours(v) + (v_keep + u * v) * v + TRACE,
        )
    return u, v
