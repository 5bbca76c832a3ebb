"""A CPU peer: C that Devito generates and compiles, on one thread."""

from typing import Any

import devito
import numpy as np

from peers.problem import Array, Problem
from peers.rules import Rule

devito.configuration["log-level"] = "ERROR"


class Stepper:
    """It is spared the boundary: the mesh is stepped inside a frame of zeros that never changes."""

    def __init__(self, rule: Rule, problem: Problem, platform: str | None) -> None:
        grid = devito.Grid(shape=problem.start.shape[1:], dtype=np.float32)
        self.species = [
            devito.TimeFunction(name=f"species{index}", grid=grid, space_order=2)
            for index in range(len(problem.start))
        ]
        self.names = [f"constant{index}" for index in range(len(problem.constants))]
        (x, y), t = grid.dimensions, grid.stepping_dim

        def neighbours(field: Any) -> Any:
            return field[t, x - 1, y] + field[t, x + 1, y] + field[t, x, y - 1] + field[t, x, y + 1]

        around = [neighbours(field) for field in self.species]
        later = rule(self.species, around, [devito.Constant(name=name) for name in self.names])
        equations = [
            devito.Eq(field.forward, value)
            for field, value in zip(self.species, later, strict=True)
        ]
        self.operator = devito.Operator(equations, platform=platform, language="C")

    def advance(self, start: Array, constants: Array, steps: int) -> Array:
        """One cell's field after `steps`. The first call compiles."""
        for field, values in zip(self.species, start, strict=True):
            field.data[0] = values
        self.operator.apply(time_M=steps - 1, **dict(zip(self.names, constants, strict=True)))
        return np.stack([np.asarray(field.data)[steps % 2] for field in self.species])
