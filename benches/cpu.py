"""The CPU engine on two cores: against Numba and Devito, on a large cell, and on Pearson's map."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import pearson_map
import racing
import stepping
from binary import mesh
from peers import rules
from peers.problem import PATTERNED, Problem
from racing import DEVITO, NUMBA, ONE, Contenders, checked_peers, process_rate, race
from suite import Suite, command_line, run_sections

THREADS = 2
TWO = "feedkill, two threads"
#: What the machine allows, where its cores share a clock, a cache or a host.
APART = "feedkill, two processes of one thread"


def whole_processes(suite: Suite, **flags: Any) -> Contenders:
    rate = partial(process_rate, suite, **flags)

    def side_by_side() -> float:
        with ThreadPoolExecutor(THREADS) as pool:
            return sum(pool.map(rate, [1] * THREADS))

    return {ONE: partial(rate, 1), TWO: partial(rate, THREADS), APART: side_by_side}


def peers(suite: Suite) -> None:
    side, steps = suite.pick((256, 200_000), (128, 2_000))
    problem = Problem.pose(suite.feedkill, side)
    suite.report.paragraph(f"{len(problem.expected)} patterned cells of {side}x{side}.")
    contenders = {
        **checked_peers(suite, rules.gray_scott, problem, steps // 4),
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
    racing.add_options(parser)
    run_sections("cpu", parser, [peers, large, rates, pearson])
