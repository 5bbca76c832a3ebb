"""A CPU peer: a Numba loop over padded arrays, on one thread."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from peers.problem import Array, Problem
from peers.rules import Rule

Function = TypeVar("Function")
Step = Callable[[Array, Array, tuple[np.float32, ...]], None]


def jit(function: Function) -> Function:
    compiler: Any = numba.njit(fastmath=True, error_model="numpy")
    return cast(Function, compiler(function))


@jit
def wrap(field: Array) -> None:
    for y in range(1, field.shape[0] - 1):
        field[y, 0], field[y, -1] = field[y, -2], field[y, 1]
    for x in range(field.shape[1]):
        field[0, x], field[-1, x] = field[-2, x], field[1, x]


@jit
def neighbourhood(field: Array) -> tuple[Array, Array, Array, Array, Array]:
    """Flat views in which one index gives a point and its four neighbours."""
    flat, width = field.ravel(), field.shape[1]
    return flat[width + 1 :], flat[1:], flat[2 * width + 1 :], flat[width:], flat[width + 2 :]


def two_species(rule: Rule) -> Step:
    @jit
    def step(now: Array, later: Array, constants: tuple[np.float32, ...]) -> None:
        u, u_north, u_south, u_west, u_east = neighbourhood(now[0])
        v, v_north, v_south, v_west, v_east = neighbourhood(now[1])
        next_u, next_v = neighbourhood(later[0])[0], neighbourhood(later[1])[0]
        # One long loop beats a loop per row. What it writes into the padding, `wrap` overwrites.
        for i in range(u_south.size - 1):
            around_u = u_north[i] + u_south[i] + u_west[i] + u_east[i]
            around_v = v_north[i] + v_south[i] + v_west[i] + v_east[i]
            next_u[i], next_v[i] = rule((u[i], v[i]), (around_u, around_v), constants)

    return step


def three_species(rule: Rule) -> Step:
    @jit
    def step(now: Array, later: Array, constants: tuple[np.float32, ...]) -> None:
        u, u_north, u_south, u_west, u_east = neighbourhood(now[0])
        v, v_north, v_south, v_west, v_east = neighbourhood(now[1])
        w, w_north, w_south, w_west, w_east = neighbourhood(now[2])
        next_u, next_v = neighbourhood(later[0])[0], neighbourhood(later[1])[0]
        next_w = neighbourhood(later[2])[0]
        for i in range(u_south.size - 1):
            around = (
                u_north[i] + u_south[i] + u_west[i] + u_east[i],
                v_north[i] + v_south[i] + v_west[i] + v_east[i],
                w_north[i] + w_south[i] + w_west[i] + w_east[i],
            )
            next_u[i], next_v[i], next_w[i] = rule((u[i], v[i], w[i]), around, constants)

    return step


class Stepper:
    def __init__(self, rule: Rule, problem: Problem) -> None:
        step = {2: two_species, 3: three_species}[len(problem.start)](jit(rule))

        @jit
        def run_steps(now: Array, constants: tuple[np.float32, ...], steps: int) -> Array:
            later = np.zeros_like(now)
            for _ in range(steps):
                for species in range(len(now)):
                    wrap(now[species])
                step(now, later, constants)
                now, later = later, now
            return now

        self.run_steps = run_steps

    def advance(self, start: Array, constants: Array, steps: int) -> Array:
        """One cell's field after `steps`. The first call compiles."""
        padded = np.pad(start, ((0, 0), (1, 1), (1, 1)))
        return self.run_steps(padded, tuple(constants), steps)[:, 1:-1, 1:-1]
