"""Divides a run's cells among training, validation and testing."""

import math
from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral

import numpy as np

SPLITS = ("train", "valid", "test")


def divide(cells: Sequence[int], shares: Sequence[float], seed: int) -> dict[str, list[int]]:
    """Divides the cells at random. Each split whose share is not 0 gets at least one cell."""
    if not (isinstance(seed, Integral) and seed >= 0):
        raise ValueError(f"seed: {seed!r} is not a whole number of 0 or more")
    wanted = {name: it for name, it in zip(SPLITS, _checked(shares), strict=True) if it > 0}
    if len(cells) < len(wanted):
        raise ValueError(
            f"split: {len(wanted)} splits need as many cells, and there are {len(cells)}; "
            "sweep more, or give split=(1, 0, 0)"
        )
    counts = dict.fromkeys(wanted, 1)
    for _ in range(len(cells) - len(wanted)):
        counts[max(wanted, key=lambda name: wanted[name] * len(cells) - counts[name])] += 1
    shuffled = np.random.default_rng(seed).permutation(cells)
    parts = np.split(shuffled, np.cumsum(list(counts.values()))[:-1])
    return {name: sorted(map(int, part)) for name, part in zip(wanted, parts, strict=True)}


def _checked(split: Sequence[float]) -> list[float]:
    with suppress(TypeError, ValueError):
        train, valid, test = map(float, split)
        if train > 0 and min(valid, test) >= 0 and math.isclose(train + valid + test, 1):
            return [train, valid, test]
    raise ValueError(
        f"split: {split!r} is not the shares for train, valid and test; give three that add up "
        "to 1, such as (0.8, 0.1, 0.1), of which the last two may be 0"
    )
