"""Reads a run's trajectories in physical units, a few frames at a time."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ._contents import Contents

_BLOCK_POINTS = 1 << 20
# Zarr spends some kilobytes on each chunk of a request, however small the chunk is.
_BLOCK_FRAMES = 256


class Frames:
    def __init__(self, results: Contents) -> None:
        self._results = results
        arrays = results._group(results._part("trajectories"))
        #: These are the axes that have more than one point, in the order x, y, z.
        self.axes = [axis for axis in "xyz" if arrays.sizes.get(axis, 1) > 1] or ["x"]
        flat = {axis: 0 for axis in "xy" if axis not in self.axes}
        self._arrays, self._x = arrays.isel(flat), arrays["x"].to_numpy()
        self.sides = [arrays.sizes[axis] for axis in self.axes]
        self.count = arrays.sizes["time"]
        self.has_shape = bool(results.spec.get("shape"))

    def coordinates(self, axis: str, cells: pl.DataFrame) -> NDArray[np.float64]:
        """Returns the coordinates along an axis or ``"time"``, a row per cell if they differ."""
        stored: NDArray[np.float64] = self._arrays[axis].to_numpy()
        setting, end = (
            ("time", stored[-1]) if axis == "time" else ("length", self._x[[0, -1]].sum())
        )
        if not self._results._may_differ(setting):
            return stored
        # They are stored as fractions of each cell's own time and length.
        scales = cells[setting].to_numpy() / end
        return stored * scales[0] if np.ptp(scales) == 0 else np.outer(scales, stored)

    def inside(self, cell: int) -> NDArray[np.bool_]:
        """Tells for each point, over ``axes``, whether it lies inside the cell's shape."""
        first = self._arrays[self._results._array_names[0]].variable[cell, 0].to_numpy()
        is_outside: NDArray[np.bool_] = np.isnan(first)
        return ~is_outside.T

    def blocks(self, species: str, cell: int) -> Iterator[tuple[int, NDArray[Any]]]:
        """Yields the index of each block's first frame, and its values over time and ``axes``.

        The values outside a shape are 0.
        """
        inside = self.inside(cell) if self.has_shape else None
        step = min(max(_BLOCK_POINTS // math.prod(self.sides), 1), _BLOCK_FRAMES)
        for first in range(0, self.count, step):
            block = self._arrays[species].variable[cell, first : first + step].to_numpy()
            block = block.transpose(0, *range(block.ndim - 1, 0, -1))
            if inside is not None and inside.any():
                block = np.where(inside, block, 0)
            if not np.isfinite(block).all():
                raise ValueError(
                    f"cell {cell} of {self._results._place} has frames that are missing or not "
                    "finite; run its sweep again to mend it"
                )
            yield first, block
