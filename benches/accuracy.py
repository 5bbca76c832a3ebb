"""What accuracy costs under each scheme, and how near the automatic settings come."""

import csv
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from numpy.typing import NDArray

from binary import CHECKOUT, Flags, Run
from peers import py_pde
from suite import Suite, command_line, run_sections

#: A smooth start grows into spots. It is the same function on every mesh.
PROBLEM: Flags = {
    "model": "schnakenberg",
    "set": {"a": 0.1, "b": 0.9, "Dv": 20},
    "init": {"u": "1 + 0.2*cos(2*pi*(3*x + y)/Lx) + 0.2*sin(2*pi*x/Lx)*cos(6*pi*y/Lx)"},
    "length": 40,
}
TIME = 40
#: Each rung is a side and a step. Euler's steps are 82% of the limit that diffusion sets.
EULER = [(side, 0.016 * (32 / side) ** 2) for side in (32, 64, 128, 256, 512)]
ETDRK4 = [(32, 0.4), (48, 0.25), (64, 0.125), (96, 0.04), (128, 0.0125), (160, 0.004)]
REFERENCE = (256, 0.002)
#: py-pde would take many minutes over the rest.
PY_PDE_RUNGS = 4


class Trial(NamedTuple):
    side: int
    dt: float
    seconds: float
    error: float


def solve(suite: Suite, scheme: str, precision: int, side: int, dt: float, time: int = TIME) -> Run:
    numerics = {"scheme": scheme, "precision": precision, "size": side, "dt": dt, "time": time}
    return suite.feedkill.sweep(backend="cpu", threads=1, **PROBLEM, **numerics)


def error(u: NDArray[Any], reference: NDArray[Any]) -> float:
    """The largest difference from the reference's Fourier series, as a share of its range."""
    fine, coarse = len(reference), len(u)
    places = (np.arange(coarse) + 0.5) / coarse - 0.5 / fine
    waves = np.exp(2j * np.pi * np.outer(places, np.fft.fftfreq(fine, 1 / fine)))
    exact = (waves @ np.fft.fft2(reference) @ waves.T).real / fine**2
    return float(np.abs(u - exact).max() / np.ptp(reference))


def own_trials(
    suite: Suite, scheme: str, precision: int, reference: NDArray[Any]
) -> Iterator[Trial]:
    rungs = EULER if scheme == "euler" else ETDRK4
    for side, dt in suite.pick(rungs, rungs[:2]):
        run = solve(suite, scheme, precision, side, dt)
        yield Trial(side, dt, run.process.seconds, error(run.field(0)[0], reference))


def py_pde_trials(suite: Suite, reference: NDArray[Any]) -> Iterator[Trial]:
    for side, dt in EULER[: suite.pick(PY_PDE_RUNGS, 1)]:
        unstepped = solve(suite, "euler", 64, side, dt, time=0)
        spec, start = unstepped.manifest["spec"], unstepped.field(0)
        peer = py_pde.Stepper(spec, spec["model"]["parameters"] | PROBLEM["set"], side)
        peer.advance(start, None, 1)
        started = time.perf_counter()
        u = peer.advance(start, None, round(TIME / dt))[0]
        yield Trial(side, dt, time.perf_counter() - started, error(u, reference))


def draw(trials: dict[str, list[Trial]], path: Path) -> None:
    figure = Figure(figsize=(6.4, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, rungs in trials.items():
        colour = "C7" if "py-pde" in name else "C0" if "Euler" in name else "C3"
        seconds, errors = [rung.seconds for rung in rungs], [rung.error for rung in rungs]
        axes.loglog(seconds, errors, "o-" if "64" in name else "x:", color=colour, label=name)
        for rung in rungs if "64" in name else []:
            place = rung.seconds, rung.error
            axes.annotate(f"{rung.side}", place, (5, 3), textcoords="offset points", size=7)
    axes.set(xlabel="Seconds on one core", ylabel="Largest error, as a share of the range")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    figure.savefig(path, dpi=150)


def error_against_time(suite: Suite) -> None:
    reference = solve(suite, "etdrk4", 64, *suite.pick(REFERENCE, ETDRK4[3])).field(0)[0]
    trials = {
        f"{name}, float{precision}": list(own_trials(suite, name.lower(), precision, reference))
        for name in ("Euler", "ETDRK4")
        for precision in (64, 32)
    }
    trials["py-pde's Euler, float64"] = list(py_pde_trials(suite, reference))
    suite.report.keep("trials", trials)
    suite.report.table(
        ["Code", "Side", "dt", "Seconds", "Error"],
        ([name, *rung] for name, rungs in trials.items() for rung in rungs),
    )
    draw(trials, suite.options.out / "accuracy.png")


def only_row(run: Run) -> dict[str, Any]:
    return pl.read_parquet(run.path / "cells.parquet").row(0, named=True)


def automatic(suite: Suite) -> None:
    """Each point of data/patterns.csv that starts from noise, and again on twice the mesh."""
    with (CHECKOUT / "data/patterns.csv").open() as file:
        points = [point for point in csv.DictReader(file) if point["start"] == "noise"]
    report, seconds, changes = suite.report, [], []
    report.table(["Model", "Parameters", "Numerics", "Seconds", "Wavelength", "On twice the mesh"])
    for point in suite.pick(points, points[:2]):
        values = dict(pair.split("=") for pair in point["set"].split())
        cell = {"model": point["model"], "set": values, "backend": "cpu"}
        run = suite.feedkill.sweep(threads=1, **cell)
        row = only_row(run)
        seconds.append(run.process.seconds)
        change = "flat"
        if row["wavelength"] is not None:
            changes.append(wavelength_change(suite, cell, row))
            change = f"{changes[-1]:+.2%}"
        numerics = "{scheme}, float{precision}, {nx}x{ny}, {attempts} attempts".format(**row)
        report.row(point["model"], point["set"], numerics, seconds[-1], row["wavelength"], change)
    report.target("Seconds for the slowest", max(seconds), "under", 60)
    report.target("The largest change", max(map(abs, changes)), "at most", 0.03)


def wavelength_change(suite: Suite, cell: Flags, row: dict[str, Any]) -> float:
    """The finer run carries the same noise, since another draw would add its own scatter."""
    same = {name: row[name] for name in ("length", "scheme", "precision")}
    start = suite.feedkill.sweep(size=row["nx"], time=0, **cell, **same).field(0)
    np.save(path := suite.feedkill.scratch / "start.npy", start.repeat(2, -1).repeat(2, -2))
    dt = row["dt"] / (4 if row["scheme"] == "euler" else 2)
    same["precision"] = 64 if row["scheme"] == "euler" else row["precision"]
    finer = suite.feedkill.sweep(start=path, dt=dt, time=row["time"], **cell, **same)
    return float(only_row(finer)["wavelength"] / row["wavelength"] - 1)


if __name__ == "__main__":
    run_sections("accuracy", command_line(__doc__), [error_against_time, automatic])
