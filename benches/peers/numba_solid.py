"""A CPU peer in three dimensions: a Numba loop over padded arrays, on one thread."""

import numpy as np

from peers.numba_loop import jit
from peers.problem import Advance, Array
from peers.rules import Rule


@jit
def wrap(field: Array) -> None:
    for z in range(1, field.shape[0] - 1):
        for y in range(1, field.shape[1] - 1):
            field[z, y, 0], field[z, y, -1] = field[z, y, -2], field[z, y, 1]
        for x in range(field.shape[2]):
            field[z, 0, x], field[z, -1, x] = field[z, -2, x], field[z, 1, x]
    for y in range(field.shape[1]):
        for x in range(field.shape[2]):
            field[0, y, x], field[-1, y, x] = field[-2, y, x], field[1, y, x]


@jit
def neighbourhood(field: Array) -> tuple[Array, Array, Array, Array, Array, Array, Array]:
    """Flat views in which one index gives a point and its six neighbours."""
    flat, row, plane = field.ravel(), field.shape[2], field.shape[1] * field.shape[2]
    return (
        flat[plane:],
        flat[plane - 1 :],
        flat[plane + 1 :],
        flat[plane - row :],
        flat[plane + row :],
        flat,
        flat[2 * plane :],
    )


def stepper(plain_rule: Rule) -> Advance:
    """For two species. The first call compiles."""
    rule = jit(plain_rule)

    @jit
    def step(now: Array, later: Array, constants: tuple[np.float32, ...]) -> None:
        u, u_west, u_east, u_south, u_north, u_below, u_above = neighbourhood(now[0])
        v, v_west, v_east, v_south, v_north, v_below, v_above = neighbourhood(now[1])
        next_u, next_v = neighbourhood(later[0])[0], neighbourhood(later[1])[0]
        for i in range(u_above.size):
            around_u = u_west[i] + u_east[i] + u_south[i] + u_north[i] + u_below[i] + u_above[i]
            around_v = v_west[i] + v_east[i] + v_south[i] + v_north[i] + v_below[i] + v_above[i]
            next_u[i], next_v[i] = rule((u[i], v[i]), (around_u, around_v), constants)

    @jit
    def run_steps(now: Array, constants: tuple[np.float32, ...], steps: int) -> Array:
        later = np.zeros_like(now)
        for _ in range(steps):
            wrap(now[0])
            wrap(now[1])
            step(now, later, constants)
            now, later = later, now
        return now

    def advance(start: Array, constants: Array, steps: int) -> Array:
        padded = np.pad(start, [(0, 0)] + 3 * [(1, 1)])
        return run_steps(padded, tuple(constants), steps)[:, 1:-1, 1:-1, 1:-1]

    return advance
