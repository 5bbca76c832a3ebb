"""The CPU engine on two cores: against Numba and Devito, on a large cell, and on Pearson's map."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from statistics import median
from typing import Any

import pearson_map
import stepping
from binary import mesh
from peers.problem import CHECK_STEPS, PATTERNED, Advance, Problem
from suite import Suite, command_line, run_sections

THREADS = 2
#: How far from its frame Devito's missing boundary shows, after the steps of the check.
FRAME_REACH = 48
NUMBA, DEVITO = "Numba, one thread", "Devito, one thread"
ONE, TWO = "feedkill, one thread", "feedkill, two threads"
#: What the machine allows, where its cores share a clock, a cache or a host.
APART = "feedkill, two processes of one thread"

#: With `--avx2`, what holds Numba to it. Numba reads them when it is imported.
NUMBA_AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}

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
    if suite.options.avx2:
        flags["kernel"] = "AVX2"

    def rate(threads: int) -> float:
        return suite.feedkill.sweep(
            backend="cpu", no_early_stop=True, threads=threads, **flags
        ).rate

    def side_by_side() -> float:
        with ThreadPoolExecutor(THREADS) as pool:
            return sum(pool.map(rate, [1] * THREADS))

    return {ONE: partial(rate, 1), TWO: partial(rate, THREADS), APART: side_by_side}


def stepping_rate(advance: Advance, problem: Problem, steps: int) -> float:
    cells, started = problem.constants.T, time.perf_counter()
    for cell in cells:
        advance(problem.start, cell, steps)
    return float(len(cells) * problem.start[0].size * steps / (time.perf_counter() - started))


def peers(suite: Suite) -> None:
    if suite.options.avx2:
        os.environ.update(NUMBA_AVX2)
    from peers import devito_operator, numba_loop

    side, steps = suite.pick((256, 200_000), (128, 2_000))
    problem = Problem.pose(suite.feedkill, side)
    devito = devito_operator.Stepper(side, "hsw" if suite.options.avx2 else None)
    numba_error = problem.check(problem.stepped_by(numba_loop.advance))
    devito_error = problem.check(problem.stepped_by(devito.advance), margin=FRAME_REACH)
    suite.report.paragraph(
        f"{len(problem.expected)} patterned cells of {side}x{side}. feedkill takes {steps:,} "
        "steps, timed as a whole process. The peers are timed on stepping alone, once compiled. "
        f"After {CHECK_STEPS} steps, Numba {version('numba')} is within {numba_error:.1e} of "
        f"feedkill. Devito {version('devito')} is spared the boundary, and is within "
        f"{devito_error:.1e} away from it."
    )
    # A peer's rate does not depend on the length of the run, so it is spared three quarters.
    contenders = {
        NUMBA: partial(stepping_rate, numba_loop.advance, problem, steps // 4),
        DEVITO: partial(stepping_rate, devito.advance, problem, steps // 4),
        **whole_processes(suite, time=steps, **PATTERNED, **mesh(side)),
    }
    rate = race(suite, "peers", contenders)
    is_wide = "AVX-512" in suite.feedkill("devices").stdout and not suite.options.avx2
    aim = 4 if is_wide else 3
    suite.report.target("One thread, times Numba", rate[ONE] / rate[NUMBA], "at least", aim)
    suite.report.target("One thread, times Devito", rate[ONE] / rate[DEVITO], "at least", 2.2)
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
    parser.add_argument("--avx2", action="store_true", help="hold all contenders to AVX2")
    run_sections("cpu", parser, [peers, large, rates, pearson])
