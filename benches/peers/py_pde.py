"""A CPU peer that takes equations as text too: py-pde, on one thread."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pde import config  # type: ignore[attr-defined]
from pde.fields import FieldCollection, ScalarField
from pde.grids.cartesian import CartesianGrid
from pde.pdes.pde import PDE
from pde.solvers.euler import EulerSolver
from pde.solvers.runge_kutta import RungeKuttaSolver

from peers.problem import Array

config["backend.numba.multithreading"] = "never"
SOLVERS = {"Euler": EulerSolver, "RK4": RungeKuttaSolver}


def translated(rate: str, definitions: Mapping[str, str]) -> str:
    """One of feedkill's equations as py-pde writes it."""
    for name, meaning in reversed(list(definitions.items())):
        rate = re.sub(rf"\b{name}\b", f"({meaning})", rate)
    return rate.replace("^", "**").replace("lap(", "laplace(")


class Stepper:
    """An explicit method with a fixed step, in float64. The spectral Laplacian needs rocket-fft."""

    def __init__(
        self,
        spec: Mapping[str, Any],
        parameters: Mapping[str, float],
        side: int,
        method: str = "Euler",
        is_spectral: bool = False,
    ) -> None:
        config["backend.numba.use_spectral"] = is_spectral
        model, self.dt = spec["model"], spec["dt"][0]
        rates = {
            species: translated(rate, model.get("let", {}))
            for species, rate in model["equations"].items()
        }
        grid = CartesianGrid([(0, spec["length"])] * 2, side, periodic=True)
        self.state = FieldCollection([ScalarField(grid) for _ in rates])
        # `solve` would compile this again on every call.
        solver = SOLVERS[method](PDE(rates, consts=dict(parameters)), adaptive=False)
        self.stepper = solver.make_stepper(self.state, self.dt)

    def advance(self, start: NDArray[Any], _constants: object, steps: int) -> Array:
        """The field after `steps`. The first call compiles, for up to a minute."""
        self.state.data[...] = start
        self.stepper(self.state, 0.0, steps * self.dt)
        return np.array(self.state.data, dtype=np.float32)
