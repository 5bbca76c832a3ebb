"""A GPU peer: a whole batch under `jax.jit`, with the steps in a compiled loop."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from peers.problem import Array, Constants, array_steps

barrier: Any = jax.lax.optimization_barrier


class Stepper:
    def __init__(self, u: Array, v: Array, constants: Constants, unroll: int, device: str) -> None:
        def advance(fields: Any, constants: Constants, steps: int) -> Any:
            def body(_: int, fields: Any) -> Any:
                # A stencil cannot work in place. Going there and back spares the loop a copy.
                there = array_steps(jnp.roll, unroll, constants, *fields)
                return array_steps(jnp.roll, unroll, constants, *barrier(there))

            return jax.lax.fori_loop(0, steps // (2 * unroll), body, fields)

        place = jax.devices(device)[0]
        self.about = f"JAX {jax.__version__} on {place.device_kind}"
        self.state, self.constants = jax.device_put(((u, v), constants), place)
        # The step count is traced, so the check and the timing share one compilation.
        self.compiled = jax.jit(advance, donate_argnums=0)

    def advance(self, steps: int) -> None:
        self.state = self.compiled(self.state, self.constants, steps)
        for field in self.state:
            field.block_until_ready()

    def fields(self, cells: int) -> Array:
        return np.stack([np.asarray(field[:cells]) for field in self.state], axis=1)
