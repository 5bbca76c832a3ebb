"""A spectral peer: exponax's ETDRK4 for Gray-Scott, compiled by JAX for the CPU."""

from collections.abc import Mapping
from typing import Any

import exponax
import jax
import numpy as np
from numpy.typing import NDArray

jax.config.update("jax_platforms", "cpu")
#: Steps in one compiled loop.
LEG = 50


class Stepper:
    """In the precision of its spec, and without dealiasing, as feedkill steps."""

    def __init__(self, spec: Mapping[str, Any], side: int) -> None:
        self.is_double = spec["precision"] == 64
        with jax.enable_x64(self.is_double):
            step = exponax.stepper.reaction.GrayScott(
                2,
                spec["length"],
                side,
                spec["dt"][0],
                diffusivity_1=spec["du"][0],
                diffusivity_2=spec["dv"][0],
                feed_rate=spec["feed"][0],
                kill_rate=spec["kill"][0],
                order=4,
                dealiasing_fraction=2.0,
            )
            # This stays in Fourier space between steps, which is exponax's fastest way.
            self.leg = jax.jit(exponax.RepeatedStepper(step, LEG).__call__)

    def advance(self, start: NDArray[Any], steps: int) -> NDArray[Any]:
        """The field after `steps`, a multiple of `LEG`. The first call compiles."""
        with jax.enable_x64(self.is_double):
            field = start.astype(np.float64 if self.is_double else np.float32)
            for _ in range(steps // LEG):
                field = self.leg(field)
            return np.asarray(field)
