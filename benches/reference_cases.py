"""Runs the cases of data/general.toml, and compares each with its exact or independent values."""

import json
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from binary import CHECKOUT, Feedkill, Flags, Run
from stopwatch import NotMeasuredError
from suite import Suite, command_line, run_sections

Case = dict[str, Any]
TABLES = tomllib.loads((CHECKOUT / "data/general.toml").read_text())
MODELS: dict[str, dict[str, str]] = TABLES["models"]
CASES: dict[str, Case] = TABLES["cases"]


@dataclass(frozen=True)
class Check:
    quantity: str
    found: object
    expected: object
    tolerance: float | None

    @property
    def holds(self) -> bool:
        if self.tolerance is None:
            return self.found == self.expected
        return bool(abs(np.float64(self.found) - np.float64(self.expected)) <= self.tolerance)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Result:
    """The names that the expressions of a case's checks may use."""

    run: Run

    @cached_property
    def names(self) -> dict[str, Any]:
        row = self.run.table().row(0, named=True)
        species = list(self.run.manifest["spec"]["model"]["equations"])
        if row["nx"] == self.run.field(0).shape[-1]:
            row |= dict(zip(species, self.run.field(0), strict=True))
        dx = row["length"] / row["nx"]
        helpers = {"np": np, "dx": dx, "x": (np.arange(row["nx"]) + 0.5) * dx}
        methods = (self.series, self.decay, self.frames, self.doublings)
        return row | helpers | {it.__name__: it for it in (peaks, rises, *methods)}

    def series(self, column: int = 0) -> NDArray[np.float64]:
        """The times, and the values of the tracked quantity with this number."""
        table = pl.read_parquet(self.run.path / "series.parquet")
        tracked = self.run.manifest["spec"]["track"]
        return table.select("t", tracked[column]).to_numpy().T

    def decay(self, column: int = 0) -> float:
        """The rate at which a tracked quantity dies, over the last third of the run."""
        times, values = self.series(column)
        late = times >= 2 / 3 * times[-1]
        return -float(np.polyfit(times[late], np.log(np.abs(values[late])), 1)[0])

    def frames(self) -> NDArray[Any]:
        """The saved frames of the first species on a line, with shape (time, x)."""
        frames = self.run.fields(0, "trajectories")[0]
        return frames.reshape(len(frames), -1)

    def doublings(self) -> NDArray[Any]:
        """The first times at which that species crosses its mean 2, 4, 8 and 16 times."""
        frames, every = self.frames(), self.run.manifest["spec"]["save_every"]
        crossings = np.diff(frames > frames.mean(axis=1, keepdims=True)).sum(axis=1)
        return np.array([every * np.argmax(crossings >= 2**power) for power in range(1, 5)])


def peaks(values: NDArray[np.float64], above: float) -> int:
    """The number of local maxima above a level, on a ring."""
    line = values.ravel()
    return int(np.sum((line > np.roll(line, 1)) & (line >= np.roll(line, -1)) & (line > above)))


def rises(times: NDArray[np.float64], values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The times at which a series rises through its mean."""
    offsets = values - values.mean()
    before = np.flatnonzero((offsets[:-1] < 0) & (offsets[1:] >= 0))
    shares = offsets[before] / (offsets[before] - offsets[before + 1])
    return np.asarray(times[before] + shares * (times[before + 1] - times[before]))


def flags_of(case: Case) -> Flags:
    flags = {key: value for key, value in case.items() if key not in ("checks", "slow", "theory")}
    if flags.get("model") in MODELS:
        flags["equation"] = MODELS[flags.pop("model")]
    return {key: tuple(it) if isinstance(it, list) else it for key, it in flags.items()}


def checks_of(feedkill: Feedkill, case: Case, **settings: object) -> Iterator[Check]:
    """A case that is `theory` goes to `feedkill stability`, and its checks see its JSON."""
    if case.get("theory"):
        names = json.loads(feedkill("stability", json=True, **flags_of(case)).stdout)
        base = [state for state in names.get("states", []) if state["name"] == "base"]
        names |= {"base": base[0]} if base else {}
    else:
        names = Result(feedkill.sweep(**flags_of(case), **settings)).names
    for quantity, expected, *tolerance in case["checks"]:
        found = eval(quantity, dict(names))
        yield Check(quantity, found, expected, tolerance[0] if tolerance else None)


def cases(suite: Suite) -> None:
    options, report, failures = suite.options, suite.report, 0
    settings = {"scheme": options.scheme} if options.scheme else {}
    report.table(["Case", "Quantity", "Found", "Expected", "Tolerance", "Holds"])
    for name in options.only or suite.pick(list(CASES), list(CASES)[:2]):
        try:
            for it in checks_of(suite.feedkill, CASES[name], backend=options.backend, **settings):
                found = f"{it.found:.7g}" if isinstance(it.found, float) else it.found
                verdict = "yes" if it.holds else "NO"
                report.row(name, it.quantity, found, str(it.expected), it.tolerance or "", verdict)
                failures += not it.holds
        except NotMeasuredError as error:
            report.row(name, error, "", "", "", "NO")
            failures += 1
    report.target("The checks that fail", failures, "at most", 0)


#: For each phase of the crystal: its start, and the mesh of one period of it.
LATTICES = {
    "stripes": ("cos(2*pi*x/Lx)", "32x1"),
    "hexagons": ("cos(4*pi*x/Lx) + 2*cos(2*pi*x/Lx)*cos(2*pi*y/Ly)", "45x26"),
}


def free_energies(
    feedkill: Feedkill, phase: str, means: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The mean of `((1 + lap) u)^2 / 2 - u^2 / 8 + u^4 / 4` at the best wavelength."""
    (start, size), least = LATTICES[phase], np.full(len(means), np.inf)
    for wavenumber in (0.98, 0.99, 1, 1.01):
        length = (2 if phase == "stripes" else 4) * np.pi / wavenumber
        run = feedkill.sweep(
            model="phase-field-crystal",
            init={"u": f"mean - 0.25*({start})"},
            set={"mean": ",".join(map(str, means))},
            size=size,
            length=length,
            time=200,
            backend="cpu",
        )
        for cell in range(len(means)):
            u = run.field(cell)[0]
            qy, qx = (2 * np.pi * np.fft.fftfreq(n, length / u.shape[1]) for n in u.shape)
            bent = np.fft.ifft2((1 - qx**2 - qy[:, None] ** 2) * np.fft.fft2(u)).real
            least[cell] = min(least[cell], np.mean(bent**2 / 2 - u**2 / 8 + u**4 / 4))
    return least


def crystal_phases(suite: Suite) -> None:
    """The phases of the crystal are the arcs of the convex hull of their free energies."""
    means, fine = np.linspace(0, 0.33, 12).round(6), np.linspace(0, 0.4, 4001)
    energies = [3 * fine**2 / 8 + fine**4 / 4]
    for phase, (low, high) in {"stripes": (0, 0.19), "hexagons": (0.08, 0.31)}.items():
        own = means[(low <= means) & (means <= high)]
        curve = np.polynomial.Polynomial.fit(own, free_energies(suite.feedkill, phase, own), 5)
        energies.append(np.where((low <= fine) & (fine <= high), curve(fine), np.inf))
    table = np.array(energies)
    touched = [np.argmin(table - slope * fine) for slope in np.linspace(0, 0.31, 20000)]
    phases, places = np.unravel_index(touched, table.shape)
    found = [fine[places[[at, at + 1]]] for at in np.flatnonzero(np.diff(phases))]
    suite.report.paragraph(f"Phases coexist at these means: {np.ravel(found)}")
    error = np.abs(np.ravel(found) - [0.093, 0.129, 0.294, 0.342]).max()
    suite.report.target("The greatest error of those means", error, "at most", 0.001)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--only", action="append", help="run just this case")
    parser.add_argument("--backend", default="cpu", help="for every case")
    parser.add_argument("--scheme", help="for every case, in place of the automatic one")
    run_sections("reference_cases", parser, [cases, crystal_phases])
