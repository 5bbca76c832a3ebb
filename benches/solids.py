"""Three dimensions on one CPU thread: speed against Numba, and memory while stepping."""

import os
import subprocess
import time
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

import numpy as np
import psutil

import racing
from binary import BINARY, Flags, spelt
from peers import rules
from peers.problem import CHECK_STEPS, Problem
from racing import NUMBA, NUMBA_AVX2, ONE, Contenders, process_rate, race, stepping_rate
from suite import Suite, command_line, run_sections

#: A spacing at which Pearson's diffusion is stable with dt = 1 on 7 points.
DX = 0.014
GRAY_SCOTT = {"feed": 0.04, "kill": 0.06}
SCHNAKENBERG = {"a": 1.0, "b": 1.0, "Du": 1.0, "Dv": 20.0}


def cube(side: int, dx: float = DX) -> Flags:
    return {"size": f"{side}x{side}x{side}", "length": round(side * dx, 9)}


def race_numba(suite: Suite, model: str, side: int) -> None:
    if suite.options.avx2:
        os.environ.update(NUMBA_AVX2)
    from peers import numba_solid

    flags: Flags
    if model == "gray-scott":
        dt, levels, rule, flags = 1.0, [0.6, 0.3], rules.gray_scott, GRAY_SCOTT | cube(side)
        a, b = 2e-5 / DX**2, 1e-5 / DX**2
        constants = [a, b, 1 - 6 * a - 0.04, 1 - 6 * b - 0.1, 0.04]
    else:
        dt, levels, rule = 2e-3, [2.0, 0.25], rules.schnakenberg
        flags = {"model": model, "set": SCHNAKENBERG, "scheme": "euler", **cube(side, 1)}
        a, b = dt * SCHNAKENBERG["Du"], dt * SCHNAKENBERG["Dv"]
        constants = [a, 1 - 6 * a - dt, b, 1 - 6 * b, dt, dt, dt]
    start = suite.feedkill.scratch / "solid.npy"
    shares = np.random.default_rng(0).uniform(0.5, 1.5, (2, side, side, side))
    np.save(start, (shares * np.reshape(levels, (2, 1, 1, 1))).astype(np.float32))
    flags |= {"start": start, "dt": dt, "precision": 32}

    run = suite.feedkill.sweep(backend="cpu", time=round(CHECK_STEPS * dt, 9), **flags)
    problem, advance = Problem.set_by(run, start, [constants]), numba_solid.stepper(rule)
    error = problem.check(problem.stepped_by(advance))
    steps = suite.pick(40_000 if side < 100 else 20_000, 200)
    suite.report.paragraph(f"### {model}, {side}^3")
    suite.report.paragraph(
        f"One periodic cell for {steps:,} steps, timed as a whole process. Numba "
        f"{version('numba')} takes {steps // 20:,}, timed on stepping alone, and is within "
        f"{error:.1e} after {CHECK_STEPS}."
    )
    contenders: Contenders = {
        NUMBA: partial(stepping_rate, advance, problem, steps // 20),
        ONE: partial(process_rate, suite, threads=1, time=round(steps * dt, 9), **flags),
    }
    rate = race(suite, f"{model} {side}", contenders)
    suite.report.target("Times Numba", rate[ONE] / rate[NUMBA], "at least", 2)


def speed(suite: Suite) -> None:
    for model in ("gray-scott", "schnakenberg"):
        for side in suite.pick((64, 128), (24,)):
            race_numba(suite, model, side)


def typical_bytes(suite: Suite, side: int, steps: int) -> float:
    """The median resident memory of a run, nearly all of which is spent stepping."""
    out = Path(mkdtemp(dir=suite.feedkill.scratch)) / "run"
    flags = GRAY_SCOTT | cube(side) | {"time": steps, "backend": "cpu", "threads": 1, "out": out}
    words = [word for name, value in flags.items() for word in spelt(f"--{name}", value)]
    command = [str(BINARY), "sweep", "--no-figures", "--no-early-stop", *words]
    samples = []
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            samples.append(child.memory_info().rss)
            time.sleep(0.02)
    return float(median(samples))


def memory(suite: Suite) -> None:
    program = typical_bytes(suite, 8, suite.pick(3_000_000, 500_000))
    suite.report.paragraph(f"With a mesh of 8^3, the process holds {program / 2**20:.1f} MiB.")
    for side, steps in suite.pick([(64, 20_000), (128, 5000), (256, 1500)], [(64, 3000)]):
        copies = (typical_bytes(suite, side, steps) - program) / (2 * 4 * side**3)
        suite.report.target(f"Copies of the field beyond that, at {side}^3", copies, "at most", 4)


if __name__ == "__main__":
    parser = command_line(__doc__)
    racing.add_options(parser)
    run_sections("solids", parser, [speed, memory])
