"""A GPU peer: a whole batch under `torch.compile`."""

from functools import partial

import numpy as np
import torch

from peers.problem import Array, Constants, array_steps


class Stepper:
    def __init__(self, u: Array, v: Array, constants: Constants, unroll: int, device: str) -> None:
        self.about = f"torch {torch.__version__} on {device}"
        self.state = torch.tensor(u, device=device), torch.tensor(v, device=device)
        self.constants = Constants(*(torch.tensor(value, device=device) for value in constants))
        self.unroll = unroll
        # CUDA graphs would copy the fields in on every call, to save launches that cost far less.
        self.compiled = torch.compile(
            partial(array_steps, torch.roll, unroll),
            fullgraph=True,
            dynamic=False,
            mode="max-autotune-no-cudagraphs",
        )

    def advance(self, steps: int) -> None:
        with torch.no_grad():
            for _ in range(steps // self.unroll):
                self.state = self.compiled(self.constants, *self.state)
        # Reading a value waits for the device.
        self.state[0][0, 0, 0].item()

    def fields(self, cells: int) -> Array:
        return np.stack([field[:cells].cpu().numpy() for field in self.state], axis=1)
