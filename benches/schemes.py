"""The schemes and precisions on one core: against exponax, and against one another."""

import time
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

import racing
from binary import Flags, mesh
from peers import exponax_etdrk
from peers.problem import checked_difference
from racing import ONE, process_rate, race
from suite import Suite, command_line, run_sections

EXPONAX = "exponax, one core"
SINGLE, DOUBLE = "float32", "float64"
CELL = {"feed": 0.04, "kill": 0.06}


def exponax_rate(peer: exponax_etdrk.Stepper, start: NDArray[Any], steps: int) -> float:
    started = time.perf_counter()
    peer.advance(start, steps)
    return float(start[0].size * steps / (time.perf_counter() - started))


def race_exponax(suite: Suite, side: int, precision: int) -> None:
    feedkill, report = suite.feedkill, suite.report
    steps = suite.pick(2_000 * (256 // side) ** 2, exponax_etdrk.LEG)
    start = feedkill.sweep(backend="cpu", time=2_000, **CELL, **mesh(side)).field(0)
    np.save(path := feedkill.scratch / "grown.npy", start)
    flags = CELL | mesh(side) | {"start": path, "scheme": "etdrk4", "precision": precision, "dt": 1}

    run = feedkill.sweep(time=exponax_etdrk.LEG, **flags)
    peer = exponax_etdrk.gray_scott(run.manifest["spec"], side)
    error = checked_difference(peer.advance(start, exponax_etdrk.LEG), run.field(0))
    report.paragraph(f"### {side}x{side}, float{precision}")
    report.paragraph(
        f"Gray-Scott for {steps:,} steps. feedkill is timed as a whole process, and exponax "
        f"{version('exponax')} (JAX {version('jax')}) on stepping alone, once compiled. After "
        f"{exponax_etdrk.LEG} steps they are within {error:.1e}."
    )
    contenders: racing.Contenders = {
        EXPONAX: partial(exponax_rate, peer, start, steps),
        ONE: partial(process_rate, suite, threads=1, time=steps, **flags),
    }
    rate = race(suite, f"exponax {side} {precision}", contenders)
    report.target("Times exponax", rate[ONE] / rate[EXPONAX], "at least", 1.5)


def exponax(suite: Suite) -> None:
    for side in suite.pick([128, 256], [64]):
        for precision in (32, 64):
            race_exponax(suite, side, precision)


def float64(suite: Suite) -> None:
    side, steps = suite.pick((256, 200_000), (64, 2_000))
    models: dict[str, Flags] = {
        "gray-scott": {"dt": 1, **CELL, **mesh(side)},
        "schnakenberg": {"dt": 2.5e-4, **mesh(side, 100 / 256)},
        "rietkerk": {"dt": 1.25e-3, **mesh(side, 1)},
    }
    for model, flags in models.items():
        suite.report.paragraph(f"### {model}")
        suite.report.paragraph(f"Euler on {side}x{side} for {steps:,} steps, as a whole process.")
        timed = partial(process_rate, suite, 1, model=model, time=steps * flags["dt"], **flags)
        contenders: racing.Contenders = {
            SINGLE: partial(timed, precision=32),
            DOUBLE: partial(timed, precision=64),
        }
        rate = race(suite, model, contenders)
        suite.report.target("Share of float32's rate", rate[DOUBLE] / rate[SINGLE], "at least", 0.4)


if __name__ == "__main__":
    racing.hold_to_one_core()
    parser = command_line(__doc__)
    racing.add_options(parser)
    run_sections("schemes", parser, [exponax, float64])
