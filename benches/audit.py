"""Runs seeded random models with no settings, and again by brute force, and compares the labels.

Brute force has 5/4 of the points along each side, a quarter of the tolerance and ten times the
time. Where the label is uniform, it also starts from large random disturbances that owe nothing
to feedkill's own search, in a domain that the model's family suggests. Where the field oscillates
uniformly, it also starts from other noise, and from the pattern that the default run ended on.
"""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from pathlib import Path
from tempfile import mkdtemp
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binary import Feedkill, Flags, Run
from random_models import RandomModel, random_model
from stopwatch import NotMeasuredError
from suite import Suite, command_line, run_sections

CONFIDENT = 0.9
BANDS = [0, 0.5, 0.7, CONFIDENT, 0.99, 1.001]
STARTS_PER_STATE = 4
NOISY_STARTS = 3
Row = dict[str, Any]


@dataclass(frozen=True)
class Verdict:
    number: int
    kind: str
    label: str
    confidence: float
    found_from: str
    seconds: float
    # What brute force gave. It is "unclassified" or "unfinished" if that could not tell.
    truth: str
    flags: Flags

    @property
    def is_decided(self) -> bool:
        return self.truth not in ("unclassified", "unfinished")

    @property
    def agrees(self) -> bool:
        return self.label == self.truth


def outcome(row: Row) -> str:
    if row["pattern"] == "uniform" and row["dynamics"] == "unsettled":
        return "unclassified"
    if row["pattern"] == "uniform" and row["dynamics"] in ("oscillating", "chaotic"):
        return "oscillating"
    return str(row["pattern"] or "diverged")


def lasts(row: Row) -> bool:
    """Whether a run has ended on a pattern, and not on domains that one state is taking over."""
    is_passing = row["dynamics"] in ("unsettled", "coarsening") or (
        row["pattern"],
        row["dynamics"],
    ) == (
        "front",
        "moving",
    )
    return (
        outcome(row) not in ("uniform", "oscillating", "unclassified", "diverged")
        and not is_passing
    )


def disturbed(
    model: RandomModel, state: Row, shape: tuple[int, int], seed: int
) -> NDArray[np.float64]:
    """The state with random rectangles, in each of which some species have random values."""
    random = np.random.default_rng(seed)
    y, x = (np.mgrid[: shape[0], : shape[1]] + 0.5) / np.reshape(shape, (2, 1, 1))
    field = np.array([np.full(shape, float(state[name])) for name in model.reactions])
    for _ in range(random.integers(4, 14)):
        centre, half = random.random(2), np.exp(random.uniform(np.log(0.015), np.log(0.2), 2))
        share = (1 + np.tanh((half[0] - abs(x - centre[0])) * shape[1] / 2)) / 2
        if shape[0] > 1:
            share *= (1 + np.tanh((half[1] - abs(y - centre[1])) * shape[0] / 2)) / 2
        for values, name in zip(field, model.reactions, strict=True):
            if random.random() < 0.6:
                unit = model.units.get(name, 1)
                size = max(unit, abs(state[name])) * np.exp(random.uniform(-2.5, 1))
                size = min(size, model.ceiling * unit)
                values += share * (
                    size * (random.choice([-1, 1]) if model.is_signed else 1) - values
                )
    return field


def continued(feedkill: Feedkill, run: Run, time: float) -> Row:
    """The row of a run from the final field of `run`."""
    flags = {"start": f"{run.path}:0", "time": time, "tolerance": 0.001}
    return feedkill.sweep(backend="cpu", threads=1, **flags).table().row(0, named=True)


def from_many_starts(
    feedkill: Feedkill, model: RandomModel, shape: tuple[int, int], time: float
) -> str | None:
    """The pattern that a large disturbance of some stable state leaves, if any does."""
    states = json.loads(feedkill("stability", json=True, **model.flags()).stdout)["states"]
    stable = [
        state
        for state in states
        if state["stability"] in ("stable", "neutral")
        and (model.is_signed or all(state[name] >= 0 for name in model.reactions))
    ]
    path = Path(mkdtemp(dir=feedkill.scratch)) / "start.npy"
    for seed, state in enumerate(stable * STARTS_PER_STATE):
        np.save(path, disturbed(model, state, shape, seed))
        flags = {
            "start": path,
            "length": model.length,
            "time": max(time, model.time),
            "tolerance": 0.001,
        }
        run = feedkill.sweep(backend="cpu", threads=1, **model.flags(), **flags)
        row = run.table().row(0, named=True)
        # A front may take far longer to hand over the domain than a pattern takes to form.
        if lasts(row) and lasts(row := continued(feedkill, run, 5 * row["t_end"])):
            return outcome(row)
    return None


def judge(feedkill: Feedkill, seed: int, number: int, settings: Flags, patience: float) -> Verdict:
    model = random_model(seed, number)
    common = {"backend": "cpu", "threads": 1, **model.flags()}
    run = feedkill.sweep(**common, **settings)
    row = run.table().row(0, named=True)
    nx, ny = (side * 5 // 4 if side > 1 else 1 for side in (row["nx"], row["ny"]))
    finer = {
        "size": f"{nx}x{ny}",
        "length": row["length"],
        "time": 10 * row["time"],
        "tolerance": 0.001,
    }
    patient = replace(feedkill, deadline=min(feedkill.deadline, monotonic() + patience))
    try:
        # Where a uniform oscillation competes with waves or a lattice, the noise decides.
        for noise in range(NOISY_STARTS):
            truth = outcome(patient.sweep(**common, **finer, seed=noise).table().row(0, named=True))
            if truth != "oscillating":
                break
        if truth == "oscillating" and lasts(row):
            truth = outcome(continued(patient, run, 10 * row["time"]))
        if truth in ("uniform", "oscillating"):
            truth = from_many_starts(patient, model, (ny, nx), 10 * row["t_end"]) or truth
    except NotMeasuredError:
        truth = "unfinished"
    return Verdict(
        number,
        model.kind,
        outcome(row),
        row["confidence"] or 0.0,
        row["found_from"],
        run.process.processor_seconds,
        truth,
        model.flags(),
    )


def audit(suite: Suite) -> None:
    options, report = suite.options, suite.report
    settings = {"size": options.size} if options.size else suite.pick({}, {"size": "256x1"})

    def one(number: int) -> Verdict:
        return judge(suite.feedkill, options.seed, number, settings, options.patience)

    report.table(["Case", "Kind", "Label", "Confidence", "Found from", "Seconds", "Brute force"])
    verdicts = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for it in pool.map(one, options.only or range(suite.pick(options.cases, 2))):
            verdicts.append(it)
            report.row(
                it.number,
                it.kind,
                it.label,
                it.confidence,
                it.found_from,
                it.seconds,
                it.truth + ("" if it.agrees else " (differs)"),
            )
            report.keep("verdicts", [asdict(verdict) for verdict in verdicts])

    report.table(["Confidence", "Cases", "Agree", "Brute force has no label"])
    for low, high in pairwise(BANDS):
        band = [it for it in verdicts if low <= it.confidence < high]
        undecided = sum(not it.is_decided for it in band)
        report.row(f"{low} to {min(high, 1)}", len(band), sum(it.agrees for it in band), undecided)
    patterned = sum(it.is_decided and it.truth not in ("uniform", "oscillating") for it in verdicts)
    report.paragraph(f"Seed {options.seed}: {patterned} of {len(verdicts)} cases are not uniform.")
    confident = [it for it in verdicts if it.confidence >= CONFIDENT]
    decided = [it for it in confident if it.is_decided]
    agreement = sum(it.agrees for it in decided) / max(len(decided), 1)
    report.target(
        "The share of confident labels that agree where brute force has one",
        agreement,
        "at least",
        0.98,
    )
    report.target(
        "The share of labels that are confident", len(confident) / len(verdicts), "at least", 0.85
    )


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--seed", type=int, default=12, help="of the models")
    parser.add_argument("--cases", type=int, default=200, help="how many models")
    parser.add_argument("--only", type=int, action="append", help="run just this case")
    parser.add_argument(
        "--patience", type=float, default=600, help="seconds for one case's brute force"
    )
    parser.add_argument("--size", help="a mesh for every case, such as 256x1 for a quick audit")
    run_sections("audit", parser, [audit])
