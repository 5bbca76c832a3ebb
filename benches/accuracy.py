"""What accuracy costs under each scheme, and how near the automatic settings come."""

import csv
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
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
#: Here each rung is a side and a tolerance.
ADAPTIVE = [(48, 4e-3), (64, 4e-3), (96, 1e-3), (128, 3e-4), (192, 6e-5), (256, 2e-5)]
REFERENCE = (256, 0.002)
#: py-pde would take many minutes over the rest.
PY_PDE_RUNGS = 4


class Trial(NamedTuple):
    side: int
    #: The step, or the tolerance of adaptive steps.
    dt: float
    seconds: float
    error: float


def solve(suite: Suite, scheme: str, precision: int, side: int, dt: float, time: int = TIME) -> Run:
    numerics = {"scheme": scheme, "precision": precision, "size": side, "time": time}
    numerics["tolerance" if scheme == "adaptive" else "dt"] = dt
    return suite.feedkill.sweep(backend="cpu", threads=1, **PROBLEM, **numerics)


def resampled(field: NDArray[Any], side: int) -> NDArray[Any]:
    """The Fourier series of a periodic square `field`, at the points of a mesh with this `side`."""
    own = field.shape[-1]
    places = (np.arange(side) + 0.5) / side - 0.5 / own
    waves = np.exp(2j * np.pi * np.outer(places, np.fft.fftfreq(own, 1 / own)))
    return np.asarray((waves @ np.fft.fft2(field) @ waves.T).real / own**2)


def error(u: NDArray[Any], reference: NDArray[Any]) -> float:
    """The largest difference from the reference's Fourier series, as a share of its range."""
    return float(np.abs(u - resampled(reference, len(u))).max() / np.ptp(reference))


def own_trials(
    suite: Suite, scheme: str, precision: int, reference: NDArray[Any]
) -> Iterator[Trial]:
    rungs = {"adaptive": ADAPTIVE, "euler": EULER, "etdrk4": ETDRK4}[scheme]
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
        colour = {"Adaptive": "C2", "Euler": "C0", "ETDRK4": "C3"}.get(name.split(",")[0], "C7")
        seconds, errors = [rung.seconds for rung in rungs], [rung.error for rung in rungs]
        axes.loglog(seconds, errors, "o-" if "64" in name else "x:", color=colour, label=name)
        for rung in rungs if "64" in name else []:
            place = rung.seconds, rung.error
            axes.annotate(f"{rung.side}", place, (5, 3), textcoords="offset points", size=7)
    axes.set(xlabel="Seconds on one core", ylabel="Largest error, as a share of the range")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left", fontsize=8)
    figure.savefig(path, dpi=150)


def error_against_time(suite: Suite) -> None:
    reference = solve(suite, "etdrk4", 64, *suite.pick(REFERENCE, ETDRK4[3])).field(0)[0]
    trials = {
        f"{name}, float{precision}": list(own_trials(suite, name.lower(), precision, reference))
        for name in ("Adaptive", "Euler", "ETDRK4")
        for precision in (64, 32)
    }
    trials["py-pde's Euler, float64"] = list(py_pde_trials(suite, reference))
    suite.report.keep("trials", trials)
    suite.report.table(
        ["Code", "Side", "dt or tolerance", "Seconds", "Error"],
        ([name, *rung] for name, rungs in trials.items() for rung in rungs),
    )
    draw(trials, suite.options.out / "accuracy.png")


def only_row(run: Run) -> dict[str, Any]:
    return run.table().row(0, named=True)


def automatic(suite: Suite) -> None:
    """Each point of data/patterns.csv that starts from noise, and again with finer numerics."""
    with (CHECKOUT / "data/patterns.csv").open() as file:
        points = [point for point in csv.DictReader(file) if point["start"] == "noise"]
    report, seconds, changes = suite.report, [], []
    report.table(["Model", "Parameters", "Numerics", "Seconds", "Wavelength", "Amplitude"])
    for point in suite.pick(points, points[:2]):
        values = dict(pair.split("=") for pair in point["set"].split())
        cell = {"model": point["model"], "set": values, "backend": "cpu"}
        run = suite.feedkill.sweep(threads=1, **cell)
        row, shown = only_row(run), ["flat", "flat"]
        seconds.append(run.process.seconds)
        if row["wavelength"] is not None:
            changes.append(changes_when_refined(suite, cell, run))
            shown = [f"{change:+.2%}" for change in changes[-1]]
        numerics = "{scheme}, float{precision}, {nx}x{ny}, t = {t_end:.4g}".format(**row)
        report.row(point["model"], point["set"], numerics, seconds[-1], *shown)
    wavelength, amplitude = np.abs(changes).max(axis=0)
    report.target("Seconds for the slowest", max(seconds), "under", 60)
    report.target("The largest change of a wavelength", wavelength, "at most", 0.03)
    report.target("The largest change of an amplitude", amplitude, "at most", 0.02)


def changes_when_refined(suite: Suite, cell: Flags, run: Run) -> list[float]:
    """The changes of wavelength and amplitude with twice the mesh and 1/100 of the tolerance.

    The finer run carries the same noise, since another draw would add its own scatter. It does not
    stop early, and ends at the same time.
    """
    row, watched = only_row(run), run.manifest["spec"]["watch"]
    same = cell | {"length": row["length"], "scheme": "adaptive"}
    first_side = only_row(suite.feedkill.sweep(time=0, **cell))["nx"]
    start = suite.feedkill.sweep(size=first_side, time=0, **same).field(0)
    np.save(path := suite.feedkill.scratch / "start.npy", resampled(start, 2 * row["nx"]))
    numerics = {"tolerance": (row["tolerance"] or 4e-3) / 100, "time": row["time"]}
    finer = only_row(suite.feedkill.sweep(start=path, no_early_stop=True, **same, **numerics))
    amplitudes = [each[f"{watched}_max"] - each[f"{watched}_min"] for each in (finer, row)]
    return [finer["wavelength"] / row["wavelength"] - 1, amplitudes[0] / amplitudes[1] - 1]


if __name__ == "__main__":
    run_sections("accuracy", command_line(__doc__), [error_against_time, automatic])
