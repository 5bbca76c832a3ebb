"""The time to a labelled map, beside other codes or another build, in the same run."""

import os
import statistics
import time
import tomllib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from binary import CHECKOUT, Feedkill, Flags, Run
from peers import exponax_etdrk, py_pde
from suite import Suite, command_line, run_sections

CONFIDENT = 0.9
#: The peers have no rule for stopping. By this time Schnakenberg's spots have settled.
PEER_TIME = 500


def typical(feedkill: Feedkill, flags: Flags) -> Run:
    """A run that takes under a minute is made three times, and the median one is returned."""
    runs = [feedkill.sweep(backend="cpu", **flags)]
    if runs[0].process.processor_seconds < 60:
        runs += [feedkill.sweep(backend="cpu", **flags) for _ in range(2)]
    return sorted(runs, key=lambda run: run.process.processor_seconds)[len(runs) // 2]


def measure(suite: Suite, cases: dict[str, Flags]) -> None:
    if suite.options.earlier:
        compare(suite, replace(suite.feedkill, binary=suite.options.earlier.resolve()), cases)
        return
    runs = {name: typical(suite.feedkill, flags).process for name, flags in cases.items()}
    rows = [[name, run.processor_seconds, run.peak_mib] for name, run in runs.items()]
    total = sum(run.processor_seconds for run in runs.values())
    suite.report.table(["Case", "Processor seconds", "Peak MiB"], [*rows, ["All", total, ""]])


def compare(suite: Suite, earlier: Feedkill, cases: dict[str, Flags]) -> None:
    report, totals, changes, confident = suite.report, [0.0, 0.0], [], 0
    report.table(["Case", "Processor seconds before", "Now", "Ratio", "Peak MiB now"])
    for name, flags in cases.items():
        old, new = (typical(feedkill, flags) for feedkill in (earlier, suite.feedkill))
        before, now = old.process.processor_seconds, new.process.processor_seconds
        totals = [totals[0] + before, totals[1] + now]
        report.row(name, before, now, before / now, new.process.peak_mib)
        both = old.table().join(new.table(), on="cell", suffix="_now")
        both = both.filter(pl.col("confidence") >= CONFIDENT)
        confident += len(both)
        others = both.filter(pl.col("pattern").ne_missing(pl.col("pattern_now")))
        changes += [row | {"case": name} for row in others.iter_rows(named=True)]
    report.row("All", *totals, totals[0] / totals[1], "")
    for row in changes:
        report.paragraph(
            "Cell {cell} of {case} was {pattern} at t = {t_end:.4g}, and is now {pattern_now} "
            "at t = {t_end_now:.4g}.".format(**row)
        )
    report.target("Times as fast", totals[0] / totals[1], "at least", 10)
    kept = 1 - len(changes) / confident
    report.target(f"The share of {confident} confident labels that is kept", kept, "at least", 0.95)


def brusselator(suite: Suite) -> None:
    axes = suite.pick({"a": "2:6:0.5", "b": "4:16:1"}, {"a": 4, "b": 8})
    measure(suite, {"the map": {"model": "brusselator", "set": axes}})


def schnakenberg(suite: Suite) -> None:
    equations = {"u": "lap(u) + a - u + u^2*v", "v": "20*lap(v) + b - u^2*v"}
    axes = suite.pick({"a": "0.02:0.3:0.04", "b": "0.6:2:0.2"}, {"a": 0.1, "b": 1})
    measure(suite, {"the map": {"equation": equations, "set": axes}})


def unseen(suite: Suite) -> None:
    def flags(case: dict[str, Any]) -> Flags:
        lists = {
            key.removesuffix("s"): tuple(value)
            for key, value in case.items()
            if isinstance(value, list)
        }
        return lists | {
            key: value
            for key, value in case.items()
            if key != "pattern" and not isinstance(value, list)
        }

    cases = list(tomllib.loads((CHECKOUT / "data/unseen.toml").read_text()).items())
    measure(suite, {name: flags(case) for name, case in suite.pick(cases, cases[:2])})


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def peers(suite: Suite) -> None:
    """Each peer takes the mesh and the step that feedkill chooses for the peer's scheme.

    They are timed on stepping alone, once compiled, and feedkill as a whole process.
    """
    cell, report = {"model": "schnakenberg", "backend": "cpu", "threads": 1}, suite.report
    row = suite.feedkill.sweep(scheme="etdrk4", **cell).table().row(0, named=True)
    side, domain = row["nx"], {"size": row["nx"], "length": row["length"]}
    euler = suite.feedkill.sweep(scheme="euler", time=1, **cell, **domain).table()["dt"][0]
    unstepped = suite.feedkill.sweep(dt=euler, time=0, **cell, **domain)
    spec, start = unstepped.manifest["spec"], unstepped.field(0)
    values = spec["model"]["parameters"]
    spectral = exponax_etdrk.schnakenberg(row["length"], side, row["dt"], values)
    explicit = py_pde.Stepper(spec, values, side)
    spectral.advance(start, exponax_etdrk.LEG)
    explicit.advance(start, None, 1)
    end = suite.pick(PEER_TIME, 50 * row["dt"])

    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    contenders: dict[str, Callable[[], float]] = {
        "exponax": lambda: seconds_of(lambda: spectral.advance(start, round(end / row["dt"]))),
        "py-pde": lambda: seconds_of(lambda: explicit.advance(start, None, round(end / euler))),
        "feedkill": lambda: suite.feedkill.sweep(**cell).process.seconds,
        "feedkill to the peers' time": lambda: (
            suite.feedkill.sweep(time=end, no_early_stop=True, **cell).process.seconds
        ),
    }
    turns = [{name: run() for name, run in contenders.items()} for _ in range(suite.pick(3, 1))]
    seconds = {name: statistics.median(turn[name] for turn in turns) for name in contenders}
    report.paragraph(
        f"Schnakenberg's default cell, on {side}x{side}. The peers run to t = {end:.4g}."
    )
    report.table(["Code", "Seconds on one core"], seconds.items())
    for peer, bar in [("exponax", 20), ("py-pde", 150)]:
        report.target(f"Times {peer}", seconds[peer] / seconds["feedkill"], "at least", bar)
        ratio = seconds[peer] / seconds["feedkill to the peers' time"]
        report.paragraph(f"To the same time, feedkill is {ratio:.3g} times as fast as {peer}.")


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--earlier", type=Path, help="another build, to compare times and labels")
    run_sections("maps", parser, [brusselator, schnakenberg, unseen, peers])
