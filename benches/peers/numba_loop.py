"""The CPU peer: a Numba loop over padded arrays, on one thread."""

from typing import Any, TypeVar, cast

import numba
import numpy as np

from peers.problem import TRACE, Array

Function = TypeVar("Function")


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


@jit
def step(now: Array, later: Array, constants: Array) -> None:
    u_spread, v_spread, u_keep, v_keep, feed = constants
    trace = np.float32(TRACE)
    u, u_north, u_south, u_west, u_east = neighbourhood(now[0])
    v, v_north, v_south, v_west, v_east = neighbourhood(now[1])
    next_u, next_v = neighbourhood(later[0])[0], neighbourhood(later[1])[0]
    # One long loop beats a loop per row. What it writes into the padding, `wrap` overwrites.
    for i in range(u_south.size - 1):
        a, b = u[i], v[i]
        around_u = u_north[i] + u_south[i] + u_west[i] + u_east[i]
        around_v = v_north[i] + v_south[i] + v_west[i] + v_east[i]
        next_u[i] = u_spread * around_u + ((u_keep - b * b) * a + feed)
        next_v[i] = v_spread * around_v + ((v_keep + a * b) * b + trace)


@jit
def run_steps(now: Array, constants: Array, steps: int) -> Array:
    later = np.zeros_like(now)
    for _ in range(steps):
        wrap(now[0])
        wrap(now[1])
        step(now, later, constants)
        now, later = later, now
    return now


def advance(start: Array, constants: Array, steps: int) -> Array:
    """One cell's field after `steps`. The first call compiles."""
    padded = np.pad(start, ((0, 0), (1, 1), (1, 1)))
    return run_steps(padded, constants.copy(), steps)[:, 1:-1, 1:-1]
