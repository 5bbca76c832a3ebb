"""Accumulates the mean and the variance of more values than fit in memory."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass
class Moments:
    count: int = 0
    mean: float = 0.0
    # This is the sum of (value - mean)^2.
    sum_of_squares: float = 0.0

    def add(self, values: NDArray[Any]) -> None:
        """Uses Chan's update, which stays accurate for a small variance about a large mean."""
        if values.size == 0:
            return
        mean, count = float(values.mean(dtype=np.float64)), self.count + values.size
        shift = mean - self.mean
        self.sum_of_squares += values.size * (
            float(values.var(dtype=np.float64)) + shift**2 * self.count / count
        )
        self.mean += shift * values.size / count
        self.count = count

    @property
    def std(self) -> float:
        return math.sqrt(self.sum_of_squares / self.count)

    @property
    def rms(self) -> float:
        return math.hypot(self.mean, self.std)
