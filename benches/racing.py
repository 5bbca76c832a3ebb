"""Racing feedkill, timed as a whole process, against CPU peers that are timed on stepping alone."""

import os
import time
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from statistics import median
from typing import Any

from peers.problem import CHECK_STEPS, Advance, Problem
from peers.rules import Rule
from suite import Suite

NUMBA, DEVITO, ONE = "Numba, one thread", "Devito, one thread", "feedkill, one thread"
#: How far from its frame Devito's missing boundary shows, after the steps of the check.
FRAME_REACH = 48
#: With `--avx2`, what holds Numba to it. Numba reads them when it is imported.
NUMBA_AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}

Contenders = dict[str, Callable[[], float]]


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--repeats", type=int, default=5, help="turns for each contender")
    parser.add_argument("--avx2", action="store_true", help="hold all contenders to AVX2")


def hold_to_one_core() -> None:
    """JAX has no setting that holds all of its work to one thread."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def take_turns(suite: Suite, name: str, contenders: Contenders) -> dict[str, list[float]]:
    """The contenders take turns, so that the machine's slow spells hit them all."""
    rounds = [
        {who: measure() for who, measure in contenders.items()}
        for _ in range(suite.pick(suite.options.repeats, 1))
    ]
    samples = {who: [turn[who] for turn in rounds] for who in contenders}
    suite.report.keep(name, samples)
    return samples


def race(suite: Suite, name: str, contenders: Contenders) -> dict[str, float]:
    """Median rates."""
    samples = take_turns(suite, name, contenders)
    medians = {who: median(rates) for who, rates in samples.items()}
    first, turns = next(iter(medians.values())), len(next(iter(samples.values())))
    suite.report.table(
        ["Code", f"Median rate of {turns}", "Slowest", "Fastest", "Times the first"],
        (
            [who, medians[who], min(rates), max(rates), medians[who] / first]
            for who, rates in samples.items()
        ),
    )
    return medians


def process_rate(suite: Suite, threads: int, **flags: Any) -> float:
    if suite.options.avx2:
        flags["kernel"] = "AVX2"
    return suite.feedkill.sweep(backend="cpu", no_early_stop=True, threads=threads, **flags).rate


def stepping_rate(advance: Advance, problem: Problem, steps: int) -> float:
    cells, started = problem.constants.T, time.perf_counter()
    for cell in cells:
        advance(problem.start, cell, steps)
    return float(len(cells) * problem.start[0].size * steps / (time.perf_counter() - started))


def checked_peers(suite: Suite, rule: Rule, problem: Problem, steps: int) -> Contenders:
    """Numba and Devito, compiled and shown to get feedkill's answer, to be timed on `steps`.

    A peer's rate does not depend on the length of the run, so it may take fewer than feedkill.
    """
    if suite.options.avx2:
        os.environ.update(NUMBA_AVX2)
    from peers import devito_operator, numba_loop

    numba = numba_loop.Stepper(rule, problem)
    devito = devito_operator.Stepper(rule, problem, "hsw" if suite.options.avx2 else None)
    numba_error = problem.check(problem.stepped_by(numba.advance))
    devito_error = problem.check(problem.stepped_by(devito.advance), margin=FRAME_REACH)
    suite.report.paragraph(
        f"feedkill is timed as a whole process. The peers take {steps:,} steps, timed on "
        f"stepping alone, once compiled. After {CHECK_STEPS} steps, Numba {version('numba')} is "
        f"within {numba_error:.1e} of feedkill. Devito {version('devito')} is spared the "
        f"boundary, and is within {devito_error:.1e} away from it."
    )
    return {
        NUMBA: partial(stepping_rate, numba.advance, problem, steps),
        DEVITO: partial(stepping_rate, devito.advance, problem, steps),
    }
