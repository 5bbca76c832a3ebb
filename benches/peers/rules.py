"""Each model's Euler step at one point, worked by hand into few operations.

Numba compiles a rule into its loop, and Devito applies it to symbols. Every number comes in as a
float32 constant, since a literal would make Numba work in float64.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from peers.problem import TRACE

#: Takes the species, the sums of their four neighbours, and constants. Gives the next species.
Rule = Callable[[Sequence[Any], Sequence[Any], Sequence[Any]], tuple[Any, ...]]
#: Takes a model's parameters, dt and dx. Gives the constants of its rule.
Fold = Callable[[Mapping[str, float], float, float], list[float]]

SINGLE_TRACE = np.float32(TRACE)


def linear_part(diffusion: float, decay: float, dt: float, dx: float) -> tuple[float, float]:
    """The weights of a point's neighbours and of the point itself."""
    spread = diffusion * dt / dx**2
    return spread, 1 - 4 * spread - decay * dt


def gray_scott(here: Any, around: Any, constants: Any) -> tuple[Any, ...]:
    u, v = here
    u_spread, v_spread, u_keep, v_keep, feed = constants
    return (
        u_spread * around[0] + ((u_keep - v * v) * u + feed),
        v_spread * around[1] + ((v_keep + u * v) * v + SINGLE_TRACE),
    )


def schnakenberg(here: Any, around: Any, constants: Any) -> tuple[Any, ...]:
    u, v = here
    u_spread, u_keep, v_spread, v_keep, a, b, dt = constants
    meeting = dt * u * v
    return (
        u_spread * around[0] + ((u_keep + meeting) * u + a),
        v_spread * around[1] + (v_keep * v + b - meeting * u),
    )


def fold_schnakenberg(given: Mapping[str, float], dt: float, dx: float) -> list[float]:
    u, v = linear_part(given["Du"], 1, dt, dx), linear_part(given["Dv"], 0, dt, dx)
    return [*u, *v, given["a"] * dt, given["b"] * dt, dt]


def gierer_meinhardt(here: Any, around: Any, constants: Any) -> tuple[Any, ...]:
    u, v = here
    u_spread, u_keep, v_spread, v_keep, a, saturation, dt = constants
    made = dt * u * u
    return (
        u_spread * around[0] + (u_keep * u + a) + made / (v + saturation * made * v),
        v_spread * around[1] + (v_keep * v + made),
    )


def fold_gierer_meinhardt(given: Mapping[str, float], dt: float, dx: float) -> list[float]:
    u = linear_part(given["Du"], given["b"], dt, dx)
    v = linear_part(given["Dv"], given["c"], dt, dx)
    return [*u, *v, given["a"] * dt, given["K"] / dt, dt]


def rietkerk(here: Any, around: Any, constants: Any) -> tuple[Any, ...]:
    plants, soil, surface = here
    p_spread, p_keep, w_spread, w_keep, o_spread, o_keep = constants[:6]
    rain, drinking, soaking, half, growth = constants[6:]
    uptake = drinking * soil * plants / (soil + half)
    infiltration = surface * (soaking * plants + soaking) / (plants + half)
    return (
        p_spread * around[0] + (p_keep * plants + growth * uptake),
        w_spread * around[1] + (w_keep * soil + infiltration - uptake),
        o_spread * around[2] + (o_keep * surface + rain - infiltration),
    )


def fold_rietkerk(given: Mapping[str, float], dt: float, dx: float) -> list[float]:
    plants = linear_part(given["DP"], 0.25, dt, dx)
    soil = linear_part(given["DW"], 0.2, dt, dx)
    surface = linear_part(given["DO"], 0, dt, dx)
    return [*plants, *soil, *surface, given["R"] * dt, 0.05 * dt, 0.2 * dt, 5, 10]
