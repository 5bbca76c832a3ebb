"""The speed and the memory of `feedkill screen` on one core, beside a program for one model."""

import json
import sys
from pathlib import Path
from statistics import median
from tempfile import mkdtemp
from typing import Any

import numpy as np

import racing
from binary import CHECKOUT, spaced
from stopwatch import Process, watch
from suite import Suite, command_line, run_sections

MODEL = CHECKOUT / "data/digit-joints.toml"
KINETIC = dict.fromkeys(("d1", "d2", "m"), (0.1, 10)) | dict.fromkeys(("kp", "km"), (10, 100))
KINETIC |= dict.fromkeys(("K1", "K2"), (0.01, 1))
TRANSPORT = dict.fromkeys(("DG", "DC"), (0.1, 30))
#: Counted in float64 without feedkill, on 2,000 values of q^2 from 1e-4 to 1e4.
HITS = 3692


def screen(suite: Suite, **flags: object) -> tuple[Process, dict[str, Any]]:
    out = Path(mkdtemp(dir=suite.feedkill.scratch))
    process = suite.feedkill("screen", out=out, json=True, threads=1, **flags)
    return process, json.loads(process.stdout)


def grids(diffusivities: int) -> dict[str, list[float]]:
    kinetic = {name: spaced(*ends, 5) for name, ends in KINETIC.items()}
    return kinetic | {"DG": spaced(0.1, 30, 10), "DC": spaced(0.1, 30, diffusivities)}


def grid(suite: Suite) -> None:
    report, ours, peers = suite.report, [], []
    for _ in range(suite.pick(3, 1)):
        ours.append(screen(suite, model=MODEL, set=grids(10)))
        command = [sys.executable, "-m", "peers.numba_screen"]
        peers.append(watch(command, suite.feedkill.seconds_left(), {}))
    own, peer = median(it[0].seconds for it in ours), median(it.seconds for it in peers)
    found, theirs = ours[0][1], [json.loads(it.stdout) for it in peers]
    report.table(
        ["Code", "Seconds", "Hits"],
        [
            ["feedkill, the whole command with its figures", own, found["hits"]],
            ["Numba, the whole program", peer, theirs[0]["hits"]],
            ["Numba, its loop alone", median(it["seconds"] for it in theirs), ""],
        ],
    )
    report.target("The error in the hits", abs(found["hits"] - HITS), "at most", 10)
    report.target("Sets a second", found["sets"] / own, "at least", 1e6)
    report.target("Times Numba's whole program", peer / own, "at least", 1)


def growth(suite: Suite) -> None:
    """Ten times the sets, of a grid and of a sample."""
    ranges = {name: f"{low}:{high}" for name, (low, high) in (KINETIC | TRANSPORT).items()}
    brusselator = {"model": "brusselator", "set": {"a": "0.5:5", "b": "1:15", "Dv": "log:1:100"}}
    sample = suite.pick(200_000, 2000)
    cases = {
        "grid": [{"model": MODEL, "set": grids(count)} for count in suite.pick((10, 100), (2, 20))],
        "sample": [{"model": MODEL, "set": ranges, "sample": n} for n in (sample, 10 * sample)],
        "Brusselator's sample": [brusselator | {"sample": n} for n in (sample, 10 * sample)],
    }
    suite.report.table(["Case", "Sets", "Hits", "Seconds", "Sets a second", "Peak MiB"])
    ratios = []
    for name, pair in cases.items():
        runs = [screen(suite, no_figures=True, **flags) for flags in pair]
        for process, found in runs:
            sets, seconds = found["sets"], process.seconds
            suite.report.row(name, sets, found["hits"], seconds, sets / seconds, process.peak_mib)
        ratios.append(
            [runs[1][0].seconds / runs[0][0].seconds, runs[1][0].peak_mib / runs[0][0].peak_mib]
        )
    seconds, memory = np.max(ratios, axis=0)
    suite.report.target("The greatest ratio of the times", seconds, "at most", 11)
    suite.report.target("The greatest ratio of the memory", memory, "at most", 1.1)


if __name__ == "__main__":
    racing.hold_to_one_core()
    run_sections("screening", command_line(__doc__), [grid, growth])
