"""A spectral peer: exponax's ETDRK schemes, compiled by JAX for the CPU."""

from collections.abc import Callable, Mapping
from functools import partial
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
#: exponax's own steppers, with the default parameters of feedkill's models of these names.
FOURTH_ORDER: dict[str, Callable[..., exponax.BaseStepper]] = {
    "swift-hohenberg": partial(
        exponax.stepper.reaction.SwiftHohenberg,
        reactivity=0.3,
        polynomial_coefficients=(0, 0, 0, -1),
    ),
    "cahn-hilliard": partial(exponax.stepper.reaction.CahnHilliard, diffusivity=1, gamma=1),
}
#: Within a leg the spectrum is never made that of a real field, so its rounding errors grow at the
#: linear rate without saturating. Over this time they stay small for those models.
LEG_TIME = 40


class Stepper:
    def __init__(
        self, make_step: Callable[[], exponax.BaseStepper], is_double: bool, leg_steps: int = LEG
    ) -> None:
        self.is_double, self.leg_steps = is_double, leg_steps
        with jax.enable_x64(is_double):
            # This stays in Fourier space between steps, which is exponax's fastest way.
            self.leg = jax.jit(exponax.RepeatedStepper(make_step(), leg_steps).__call__)

    def advance(self, start: NDArray[Any], steps: int) -> NDArray[Any]:
        """The field after `steps`, a multiple of `leg_steps`. The first call compiles."""
        with jax.enable_x64(self.is_double):
            field = start.astype(np.float64 if self.is_double else np.float32)
            for _ in range(steps // self.leg_steps):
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


def fourth_order(
    model: str, length: float, side: int, time: float, steps: int, order: int
) -> Stepper:
    """In float32, with the longest legs that divide `steps`."""
    dt = time / steps
    leg = max(n for n in range(1, steps + 1) if steps % n == 0 and (n == 1 or n * dt <= LEG_TIME))
    step = partial(FOURTH_ORDER[model], order=order, dealiasing_fraction=NO_DEALIASING)
    return Stepper(partial(step, 2, length, side, dt), is_double=False, leg_steps=leg)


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
