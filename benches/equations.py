"""Typed equations on one CPU thread: against Numba, Devito and py-pde."""

from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version

import racing
from binary import Flags, mesh
from peers import rules
from peers.problem import CHECK_STEPS, Problem
from racing import DEVITO, NUMBA, ONE, checked_peers, process_rate, race, stepping_rate
from suite import Suite, command_line, run_sections

PY_PDE = "py-pde, one thread, float64"


@dataclass(frozen=True)
class Model:
    name: str
    rule: rules.Rule
    fold: rules.Fold
    #: A spacing that resolves its patterns, and a step that is stable there.
    dx: float
    dt: float
    #: About its uniform state.
    levels: tuple[float, ...]
    #: The parameters that differ from its defaults.
    changes: dict[str, float] = field(default_factory=dict)


MODELS = [
    Model("schnakenberg", rules.schnakenberg, rules.fold_schnakenberg, 100 / 256, 2.5e-4, (2, 0.5)),
    # At the default K = 0 the check would not see the saturation.
    Model(
        "gierer-meinhardt",
        rules.gierer_meinhardt,
        rules.fold_gierer_meinhardt,
        80 / 256,
        1.25e-4,
        (6, 6),
        {"K": 0.003},
    ),
    Model("rietkerk", rules.rietkerk, rules.fold_rietkerk, 1, 1.25e-3, (2, 5, 12)),
]


def race_peers(suite: Suite, model: Model) -> None:
    report = suite.report
    side, steps = suite.pick((256, 240_000), (128, 2_000))
    start = suite.feedkill.random_start(side, [(level / 2, level * 1.5) for level in model.levels])

    def flags(steps: int) -> Flags:
        stepping = {"dt": model.dt, "time": round(steps * model.dt, 9), **mesh(side, model.dx)}
        cell = {"model": model.name, "set": model.changes, "start": start}
        return cell | stepping | {"scheme": "euler", "precision": 32}

    run = suite.feedkill.sweep(backend="cpu", **flags(CHECK_STEPS))
    spec = run.manifest["spec"]
    parameters = spec["model"]["parameters"] | model.changes
    problem = Problem.set_by(run, start, [model.fold(parameters, model.dt, model.dx)])
    report.paragraph(f"### {model.name}")
    report.paragraph(f"One periodic cell of {side}x{side}, for {steps:,} steps of {model.dt:g}.")
    contenders = checked_peers(suite, model.rule, problem, steps // 12)
    # It imports Numba, which `checked_peers` has to set up first.
    from peers import py_pde

    advance = py_pde.Stepper(spec, parameters, side).advance
    error = problem.check(problem.stepped_by(advance))
    report.paragraph(f"py-pde {version('py-pde')} is within {error:.1e}.")
    contenders[PY_PDE] = partial(stepping_rate, advance, problem, steps // 300)
    contenders[ONE] = partial(process_rate, suite, threads=1, **flags(steps))
    rate = race(suite, model.name, contenders)
    report.target("Times Numba", rate[ONE] / rate[NUMBA], "at least", 1.5)
    report.target("Times Numba, the further aim", rate[ONE] / rate[NUMBA], "at least", 2.5)
    report.target("Times Devito", rate[ONE] / rate[DEVITO], "at least", 1)
    report.paragraph(f"Times py-pde: {rate[ONE] / rate[PY_PDE]:.3g}.")


def peers(suite: Suite) -> None:
    for model in MODELS:
        race_peers(suite, model)


if __name__ == "__main__":
    parser = command_line(__doc__)
    racing.add_options(parser)
    run_sections("equations", parser, [peers])
