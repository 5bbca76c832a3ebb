"""A screen written in Numba for the model of digit joints alone. It prints its hits and its time.

It shares each steady state among the diffusivities, finds it by bisection on one species, tests it
by the criterion of Routh and Hurwitz, and looks for a negative determinant at 100 values of q^2.
"""

import json
import time

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[np.float64]


@njit(fastmath=True)
def jacobian(d1: float, d2: float, m: float, kp: float, km: float, k1: float, k2: float) -> Array:
    """At the steady state, nothing binds on balance, and S = G solves d1 G (1 + (G/K1)^8) = 1."""
    low, high = 0.0, 1 / d1
    for _ in range(50):
        g = (low + high) / 2
        low, high = (low, g) if d1 * g * (1 + (g / k1) ** 8) > 1 else (g, high)
    first, second = (g / k1) ** 8, (g / k2) ** 2
    n = m / (1 + second) / d2
    return np.array(
        [
            [-d1 - kp * n, -kp * g, km, -8 * first / g / (1 + first) ** 2],
            [-kp * n, -d2 - kp * g, km, -2 * m * second / g / (1 + second) ** 2],
            [kp * n, kp * g, -km, 0.0],
            [1.0, 0.0, 0.0, -1.0],
        ]
    )


@njit(fastmath=True)
def is_stable(j: Array) -> bool:
    """The characteristic polynomial is from Faddeev and LeVerrier's recursion."""
    power, a = np.eye(4), np.zeros(5)
    for k in range(1, 5):
        power = (j.reshape(4, 4, 1) * power.reshape(1, 4, 4)).sum(axis=1)
        a[k] = -np.trace(power) / k
        power += a[k] * np.eye(4)
    return bool(a[1:].min() > 0 and a[1] * a[2] * a[3] > a[3] ** 2 + a[1] ** 2 * a[4])


@njit(fastmath=True)
def count_hits(kinetic: Array, diffusivities: Array, squares: Array) -> int:
    hits = 0
    for p in kinetic:
        j = jacobian(p[0], p[1], p[2], p[3], p[4], p[5], p[6])
        if not is_stable(j):
            continue
        # S does not diffuse, and follows G, which leaves a matrix of three rows.
        (a, b, c), (d, e, f), (g, h, i) = j[0, :3], j[1, :3], j[2, :3]
        a, d = a + j[0, 3], d + j[1, 3]
        for dg in diffusivities:
            for dc in diffusivities:
                unstable = 0
                for s in squares:
                    x, y, z = a - dg * s, e - s, i - dc * s
                    unstable += x * (y * z - f * h) - b * (d * z - f * g) + c * (d * h - y * g) > 0
                hits += unstable > 0
    return hits


if __name__ == "__main__":
    ends = [(0.1, 10)] * 3 + [(10, 100)] * 2 + [(0.01, 1)] * 2
    grids = np.meshgrid(*(np.linspace(*it, 5) for it in ends))
    sets = np.stack([grid.ravel() for grid in grids], axis=1)
    others = (np.linspace(0.1, 30, 10), np.geomspace(0.01, 100, 100))
    count_hits(sets[:1], *others)
    started = time.process_time()
    found = count_hits(sets, *others)
    print(json.dumps({"hits": found, "seconds": time.process_time() - started}))
