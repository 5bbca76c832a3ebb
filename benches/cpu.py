"""The CPU engine on two cores: against Numba, on one large cell, and on Pearson's map."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from statistics import median
from typing import Any

import numpy as np

import pearson_map
import stepping
from binary import mesh
from peers import numba_loop
from peers.problem import CHECK_STEPS, PATTERNED, Problem
from suite import Suite, command_line, run_sections

THREADS = 2
ONE, TWO = "feedkill, one thread", "feedkill, two threads"
#: What the machine allows, where its cores share a clock, a cache or a host.
APART = "feedkill, two processes of one thread"

Contenders = dict[str, Callable[[], float]]


def race(suite: Suite, name: str, contenders: Contenders) -> dict[str, float]:
    """Median rates. The contenders take turns, so that the machine's slow spells hit them all."""
    rounds = [
        {who: rate() for who, rate in contenders.items()}
        for _ in range(suite.pick(suite.options.repeats, 1))
    ]
    samples = {who: [turn[who] for turn in rounds] for who in contenders}
    medians = {who: median(rates) for who, rates in samples.items()}
    first = next(iter(medians.values()))
    suite.report.keep(name, samples)
    suite.report.table(
        ["Code", f"Median rate of {len(rounds)}", "Slowest", "Fastest", "Times the first"],
        (
            [who, medians[who], min(rates), max(rates), medians[who] / first]
            for who, rates in samples.items()
        ),
    )
    return medians


def whole_processes(suite: Suite, **flags: Any) -> Contenders:
    def rate(threads: int) -> float:
        return suite.feedkill.sweep(
            backend="cpu", no_early_stop=True, threads=threads, **flags
        ).rate

    def side_by_side() -> float:
        with ThreadPoolExecutor(THREADS) as pool:
            return sum(pool.map(rate, [1] * THREADS))

    return {ONE: partial(rate, 1), TWO: partial(rate, THREADS), APART: side_by_side}


def numba(suite: Suite) -> None:
    side, steps = suite.pick((256, 200_000), (64, 2_000))
    problem = Problem.pose(suite.feedkill, side)
    advance, cells = partial(numba_loop.advance, problem.start), problem.constants.T
    error = problem.check(np.stack([advance(cell, CHECK_STEPS) for cell in cells]))

    def peer_rate() -> float:
        # Its rate does not depend on the length of the run, so it is spared three quarters.
        share, started = steps // 4, time.perf_counter()
        for cell in cells:
            advance(cell, share)
        return len(cells) * side**2 * share / (time.perf_counter() - started)

    suite.report.paragraph(
        f"{len(cells)} patterned cells of {side}x{side}. feedkill takes {steps:,} steps, timed as "
        f"a whole process. Numba {version('numba')} is timed on stepping alone, once compiled, "
        f"and is within {error:.1e} of feedkill after {CHECK_STEPS} steps."
    )
    peer, ours = "Numba, one thread", whole_processes(suite, time=steps, **PATTERNED, **mesh(side))
    rate = race(suite, "numba", {peer: peer_rate, **ours})
    suite.report.target("One thread, times Numba", rate[ONE] / rate[peer], "at least", 3)
    suite.report.target("Two threads, times one", rate[TWO] / rate[ONE], "at least", 1.9)


def large(suite: Suite) -> None:
    side, steps = suite.pick((1024, 100_000), (256, 200))
    suite.report.paragraph(f"One cell of {side}x{side} for {steps:,} steps, as a whole process.")
    ours = whole_processes(suite, feed=0.04, kill=0.06, time=steps, **mesh(side))
    rate = race(suite, "large", ours)
    # The aim is that both cores are used; the bar is half-way between one core and two.
    suite.report.target("Two threads, times one", rate[TWO] / rate[ONE], "at least", 1.5)


def rates(suite: Suite) -> None:
    stepping.report_cliffs(suite, stepping.measure(suite, "cpu", threads=THREADS))


def pearson(suite: Suite) -> None:
    run = pearson_map.reproduce(suite, most_seconds=300, backend="cpu", threads=THREADS)
    measuring = run.manifest["timings"]["measure_seconds"] / (THREADS * run.process.seconds)
    suite.report.target("Peak MiB", run.process.peak_mib, "under", 1024)
    suite.report.target("Share of both threads' time spent measuring", measuring, "under", 0.1)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="turns for each contender")
    run_sections("cpu", parser, [numba, large, rates, pearson])
