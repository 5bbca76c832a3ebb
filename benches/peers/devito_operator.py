"""The faster CPU peer: C that Devito generates and compiles, on one thread."""

from typing import Any

import devito
import numpy as np

from peers.problem import TRACE, Array, Constants

devito.configuration["log-level"] = "ERROR"


class Stepper:
    """It is spared the boundary: the mesh is stepped inside a frame of zeros that never changes."""

    def __init__(self, side: int, platform: str | None) -> None:
        grid = devito.Grid(shape=(side, side), dtype=np.float32)
        self.species = [devito.TimeFunction(name=name, grid=grid, space_order=2) for name in "uv"]
        constants = Constants(*(devito.Constant(name=name) for name in Constants._fields))
        (u, v), (x, y), t = self.species, grid.dimensions, grid.stepping_dim

        def neighbours(field: Any) -> Any:
            return field[t, x - 1, y] + field[t, x + 1, y] + field[t, x, y - 1] + field[t, x, y + 1]

        u_spread, v_spread, u_keep, v_keep, feed = constants
        equations = [
            devito.Eq(u.forward, u_spread * neighbours(u) + (u_keep - v * v) * u + feed),
            devito.Eq(v.forward, v_spread * neighbours(v) + (v_keep + u * v) * v + TRACE),
        ]
        self.operator = devito.Operator(equations, platform=platform, language="C")

    def advance(self, start: Array, constants: Array, steps: int) -> Array:
        """One cell's field after `steps`. The first call compiles."""
        for field, values in zip(self.species, start, strict=True):
            field.data[0] = values
        self.operator.apply(
            time_M=steps - 1, **dict(zip(Constants._fields, constants, strict=True))
        )
        return np.stack([np.asarray(field.data)[steps % 2] for field in self.species])
