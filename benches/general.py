"""Fourth-order and chemotaxis equations on one core: against exponax and py-pde, at equal error."""

import math
import sys
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from itertools import product
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import racing
from accuracy import error
from binary import Run
from peers import exponax_etdrk, py_pde
from stopwatch import NotMeasuredError, watch
from suite import Suite, command_line, run_sections

#: A smooth start with a broad spectrum and no symmetry. It is the same function on every mesh.
RIPPLE = "0.1*cos(3*sin(2*pi*(x + 2*y)/Lx) + 4*cos(2*pi*(3*x - y)/Lx) + 5*sin(4*pi*y/Lx + 1))"
SIDES = [48, 64, 72, 80, 96, 108, 120, 128, 144, 160, 180, 192]
REFERENCE_SIDE = 256
#: Numbers of steps, each about a quarter more than the last.
STEPS = [n * 10**power for power in range(3) for n in (20, 25, 32, 40, 50, 64, 80, 100, 125, 160)]
#: py-pde's methods in order of cost, each with its step times the spectral radius. Euler is stable
#: up to 2, and RK4 up to 2.78 at four times the cost.
EXPLICIT = [("Euler", 1.98), ("Euler", 1.0), ("RK4", 2.75), ("RK4", 1.4)]
TARGETS = {"exponax": 2, "py-pde": 20}


@dataclass(frozen=True)
class Case:
    model: str
    length: float
    time: float
    #: The reference's step.
    dt: float
    init: dict[str, str]
    #: The equations for py-pde, with the fewest Laplacians, which are its only spectral operators.
    rates: dict[str, str]
    #: The spectral radius of the Jacobian, from the mesh's largest wavenumber.
    radius: Callable[[float], float]


SWIFT_HOHENBERG = Case(
    "swift-hohenberg",
    length=100,
    time=100,
    dt=0.1,
    init={"u": RIPPLE},
    rates={"u": "(r - 1)*u - u^3 - lap(2*u + lap(u))"},
    radius=lambda q: (q**2 - 1) ** 2 + 2,
)
CAHN_HILLIARD = Case(
    "cahn-hilliard",
    length=100,
    time=100,
    dt=0.05,
    init={"u": RIPPLE},
    rates={"u": "lap(u^3 - u - lap(u))"},
    radius=lambda q: q**4 + 2 * q**2,
)
KELLER_SEGEL = Case(
    "keller-segel",
    length=50,
    time=50,
    dt=0.1,
    init={"u": f"1 + {RIPPLE}", "v": "1"},
    rates={
        "u": "lap(u - chi/2*u*v) - chi/2*(u*lap(v) - v*lap(u)) + u*(1 - u)",
        "v": "lap(v) + u - v",
    },
    radius=lambda q: q**2 + 3.3 * q + 2,
)

#: Gives the first species at the end, and the processor seconds that it took.
Solve = Callable[[], tuple[NDArray[Any], float]]


class Trial(NamedTuple):
    settings: str
    error: float
    seconds: float
    solve: Solve
    #: For exponax, the arguments of `whole_exponax`.
    arguments: tuple[object, ...] = ()

    def again(self) -> float:
        return self.solve()[1]


def timed(advance: Callable[..., NDArray[Any]], *arguments: object) -> tuple[NDArray[Any], float]:
    started = time.process_time()
    return advance(*arguments)[0], time.process_time() - started


class Search:
    """Finds the settings with which each code is within `--error` of the reference."""

    def __init__(self, suite: Suite, case: Case) -> None:
        self.suite, self.case, self.bar = suite, case, suite.options.error
        self.trials: list[Trial] = []
        side, steps = suite.pick(REFERENCE_SIDE, 96), round(case.time / case.dt)
        self.reference = self.run(side, precision=64, dt=case.dt).field(0)[0]
        self.doubt = self.feedkill(side * 3 // 4, steps // 2, precision=64).error
        if not self.doubt < self.bar / 3:
            raise NotMeasuredError(f"a coarser reference differs by {self.doubt:.1e}")
        # All three codes collocate Fourier modes, so they need about the same mesh.
        first = bisect_left(
            SIDES, True, key=lambda n: self.feedkill(n, steps // 2).error <= self.bar
        )
        self.sides = SIDES[first : first + suite.pick(3, 1)]

    def run(self, side: int, **numerics: Any) -> Run:
        case = self.case
        problem = {"model": case.model, "init": case.init, "length": case.length, "time": case.time}
        flags = problem | {"size": side, "scheme": "etdrk4"} | numerics
        return self.suite.feedkill.sweep(backend="cpu", threads=1, no_early_stop=True, **flags)

    def tried(self, settings: str, solve: Solve) -> Trial:
        u, seconds = solve()
        gap = error(u, self.reference) if np.isfinite(u).all() else math.inf
        self.trials.append(Trial(settings, gap, seconds, solve))
        return self.trials[-1]

    def feedkill(self, side: int, steps: int, precision: int = 32) -> Trial:
        def solve() -> tuple[NDArray[Any], float]:
            run = self.run(side, precision=precision, dt=self.case.time / steps)
            return run.field(0)[0], run.process.processor_seconds

        return self.tried(f"feedkill, {side}², {steps} steps of ETDRK4, float{precision}", solve)

    def exponax(self, side: int, order: int, steps: int) -> Trial:
        case, start = self.case, self.run(side, time=0, precision=64).field(0)
        peer = exponax_etdrk.fourth_order(case.model, case.length, side, case.time, steps, order)
        peer.advance(start, peer.leg_steps)
        solve = partial(timed, peer.advance, start, steps)
        trial = self.tried(f"exponax, {side}², {steps} steps of ETDRK{order}, float32", solve)
        return trial._replace(arguments=(case.model, case.length, side, case.time, steps, order))

    def py_pde(self, side: int, method: str, reach: float) -> Trial:
        case, unstepped = self.case, self.run(side, time=0, precision=64)
        radius = case.radius(math.sqrt(2) * math.pi * side / case.length)
        steps, start = math.ceil(case.time * radius / reach), unstepped.field(0)
        spec = {"model": {"equations": case.rates}, "dt": [case.time / steps]}
        values = unstepped.manifest["spec"]["model"]["parameters"]
        peer = py_pde.Stepper(spec | {"length": case.length}, values, side, method, True)
        peer.advance(start, None, 1)
        solve = partial(timed, peer.advance, start, None, steps)
        return self.tried(f"py-pde, {side}², {steps} steps of {method}, float64", solve)

    def fewest_steps(self, methods: Sequence[Callable[[int], Trial]]) -> Iterator[Trial]:
        """Each method's cheapest trial, if it has one with at most twice the steps of the best."""
        # With more steps than chose the mesh, rounding in float32 could rule a method out.
        most = round(self.case.time / self.case.dt) // 2
        for method in methods:
            trial, ladder = cache(method), [steps for steps in STEPS if steps <= most]
            if trial(ladder[-1]).error <= self.bar:
                steps = ladder[bisect_left(ladder, True, key=partial(self.is_enough, trial))]
                most = min(most, 2 * steps)
                yield trial(steps)

    def is_enough(self, trial: Callable[[int], Trial], steps: int) -> bool:
        return bool(trial(steps).error <= self.bar)

    def finalists(self, code: str) -> list[Trial]:
        """The three cheapest. py-pde's cost rises so fast with the mesh that its first will do."""
        if code == "py-pde":
            trials = (self.py_pde(side, *how) for side, how in product(self.sides, EXPLICIT))
            found = next(([trial] for trial in trials if trial.error <= self.bar), [])
        else:
            methods = {
                "feedkill": [partial(self.feedkill, side) for side in self.sides],
                "exponax": [partial(self.exponax, n, p) for p in (4, 3, 2) for n in self.sides],
            }
            found = sorted(self.fewest_steps(methods[code]), key=lambda trial: trial.seconds)[:3]
        if not found:
            raise NotMeasuredError(f"{code} did not come within {self.bar:g}")
        return found


def whole_exponax(suite: Suite, *arguments: object) -> float:
    """The processor seconds of a new process that takes the same steps."""
    side, steps = arguments[2], arguments[4]
    program = (
        "import numpy; from peers.exponax_etdrk import fourth_order; "
        f"fourth_order{arguments}.advance(0.1 * numpy.random.rand(1, {side}, {side}), {steps})"
    )
    return watch(
        [sys.executable, "-c", program], suite.feedkill.seconds_left(), {}
    ).processor_seconds


def race(suite: Suite, case: Case, peers: Sequence[str]) -> None:
    case = suite.pick(case, replace(case, length=case.length / 2, time=5, dt=0.05))
    peers = [peer for peer in peers if peer not in suite.options.without]
    name, report, search = f"{case.model} to t = {case.time:g}", suite.report, Search(suite, case)
    report.paragraph(
        f"{name}, on a periodic square of {case.length:g}. The error is the largest difference in "
        f"u as a share of its range, and a coarser reference has {search.doubt:.1e}. These are "
        "processor seconds: of feedkill's whole command, and of stepping alone, once compiled, in "
        f"the peers (exponax {version('exponax')}, py-pde {version('py-pde')})."
    )
    try:
        finalists = {code: search.finalists(code) for code in ("feedkill", *peers)}
    finally:
        report.keep(f"{name}, search", [trial[:3] for trial in search.trials])
    # A run of several seconds averages over the machine's slow spells, and is timed only once.
    brief = [trial for trials in finalists.values() for trial in trials if trial.seconds < 3.5]
    turns = racing.take_turns(suite, name, {trial.settings: trial.again for trial in brief})
    report.table(["Code and settings", "Error", "Median seconds", "Least", "Most"])
    best = dict.fromkeys(finalists, math.inf)
    for code, trials in finalists.items():
        for trial in trials:
            seconds = turns.get(trial.settings, [trial.seconds])
            report.row(trial.settings, trial.error, median(seconds), min(seconds), max(seconds))
            best[code] = min(best[code], median(seconds))
    idle = [search.run(search.sides[0], time=0, precision=32, dt=case.dt) for _ in range(5)]
    idle_seconds = median(run.process.processor_seconds for run in idle)
    report.paragraph(f"With `--time 0` feedkill takes {idle_seconds:.3f} s.")
    if "py-pde" in peers:
        report.target(
            "Times py-pde's stepping",
            best["py-pde"] / best["feedkill"],
            "at least",
            TARGETS["py-pde"],
        )
    if "exponax" in peers:
        whole = whole_exponax(suite, *finalists["exponax"][0].arguments)
        report.paragraph(
            f"As a whole program, which imports, compiles and steps, exponax takes {whole:.2f} s."
        )
        ratios = {
            "as whole programs": whole / best["feedkill"],
            "in stepping alone": best["exponax"] / max(best["feedkill"] - idle_seconds, 1e-3),
        }
        for how, ratio in ratios.items():
            report.target(f"Times exponax, {how}", ratio, "at least", TARGETS["exponax"])


def swift_hohenberg(suite: Suite) -> None:
    race(suite, SWIFT_HOHENBERG, ["exponax", "py-pde"])


def cahn_hilliard(suite: Suite) -> None:
    race(suite, CAHN_HILLIARD, ["exponax", "py-pde"])


def keller_segel(suite: Suite) -> None:
    race(suite, KELLER_SEGEL, ["py-pde"])


def long_runs(suite: Suite) -> None:
    """Here feedkill's time to start counts for less, and py-pde would take many minutes."""
    for case in (SWIFT_HOHENBERG, CAHN_HILLIARD):
        race(suite, replace(case, time=500), ["exponax"])


if __name__ == "__main__":
    racing.hold_to_one_core()
    parser = command_line(__doc__)
    parser.add_argument("--repeats", type=int, default=7, help="turns for each contender")
    parser.add_argument("--error", type=float, default=1e-3, help="as a share of u's range")
    parser.add_argument("--without", action="append", default=[], choices=TARGETS, help="a peer")
    run_sections("general", parser, [swift_hohenberg, cahn_hilliard, keller_segel, long_runs])
