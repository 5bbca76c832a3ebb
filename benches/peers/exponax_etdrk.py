"""A spectral peer: exponax's ETDRK4, compiled by JAX for the CPU."""

from collections.abc import Callable, Mapping
from typing import Any

import exponax
import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

jax.config.update("jax_platforms", "cpu")
#: Steps in one compiled loop.
LEG = 50
#: Every mode is kept, as feedkill steps.
NO_DEALIASING = 2.0


class Stepper:
    def __init__(self, make_step: Callable[[], exponax.BaseStepper], is_double: bool) -> None:
        self.is_double = is_double
        with jax.enable_x64(is_double):
            # This stays in Fourier space between steps, which is exponax's fastest way.
            self.leg = jax.jit(exponax.RepeatedStepper(make_step(), LEG).__call__)

    def advance(self, start: NDArray[Any], steps: int) -> NDArray[Any]:
        """The field after `steps`, a multiple of `LEG`. The first call compiles."""
        with jax.enable_x64(self.is_double):
            field = start.astype(np.float64 if self.is_double else np.float32)
            for _ in range(steps // LEG):
                field = self.leg(field)
            return np.asarray(field)


def gray_scott(spec: Mapping[str, Any], side: int) -> Stepper:
    """In the precision of `spec`."""

    def make_step() -> exponax.BaseStepper:
        return exponax.stepper.reaction.GrayScott(
            2,
            spec["length"],
            side,
            spec["dt"][0],
            diffusivity_1=spec["du"][0],
            diffusivity_2=spec["dv"][0],
            feed_rate=spec["feed"][0],
            kill_rate=spec["kill"][0],
            order=4,
            dealiasing_fraction=NO_DEALIASING,
        )

    return Stepper(make_step, spec["precision"] == 64)


def schnakenberg(length: float, side: int, dt: float, values: Mapping[str, float]) -> Stepper:
    """In float32."""

    class Reaction(exponax.nonlin_fun.BaseNonlinearFun):
        def __call__(self, modes: jax.Array) -> jax.Array:
            u, v = self.ifft(modes)
            return self.fft(jnp.stack([values["a"] - u + u * u * v, values["b"] - u * u * v]))

    class Step(exponax.BaseStepper):
        def _build_linear_operator(self, derivative_operator: jax.Array) -> jax.Array:
            laplacian = exponax.spectral.build_laplace_operator(derivative_operator)
            return jnp.concatenate([values["Du"] * laplacian, values["Dv"] * laplacian])

        def _build_nonlinear_fun(self, derivative_operator: jax.Array) -> Reaction:
            return Reaction(2, side, dealiasing_fraction=NO_DEALIASING)

    return Stepper(lambda: Step(2, length, side, dt, num_channels=2, order=4), is_double=False)
