"""The mean and the spread of more values than fit in memory."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass
class Moments:
    count: int = 0
    mean: float = 0.0
    # The sum of the squared distances from the mean.
    scatter: float = 0.0

    def add(self, values: NDArray[Any]) -> None:
        """By Chan's formula, which keeps a small spread about a large mean."""
        if values.size == 0:
            return
        mean, count = float(values.mean(dtype=np.float64)), self.count + values.size
        shift = mean - self.mean
        self.scatter += values.size * (
            float(values.var(dtype=np.float64)) + shift**2 * self.count / count
        )
        self.mean += shift * values.size / count
        self.count = count

    @property
    def std(self) -> float:
        return math.sqrt(self.scatter / self.count)

    @property
    def rms(self) -> float:
        return math.hypot(self.mean, self.std)
