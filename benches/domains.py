"""What walls, shapes and growth cost, beside a plain box."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import racing
from binary import Feedkill
from suite import Suite, command_line, run_sections

PROBLEM = {"model": "brusselator", "size": 256, "length": 160, "start": "noise", "threads": 1}
SCHEMES = {"Euler": {"dt": 0.003, "time": 600}, "adaptive": {"scheme": "adaptive", "time": 1500}}
DOMAINS = {
    "closed box": {"boundary": "neumann"},
    "a Robin side": {"wall": {"u@left": "flux(4.5 - u)"}, "boundary": "neumann"},
    "closed disc": {"shape": "disc"},
    "fixed disc": {"shape": "disc", "boundary": "dirichlet"},
}


def rate(feedkill: Feedkill, **flags: object) -> float:
    """Updates of the whole box's points for each processor second of the whole command."""
    run = feedkill.sweep(backend="cpu", no_early_stop=True, **PROBLEM, **flags)
    return float(run.manifest["timings"]["updates"]) / run.process.processor_seconds


def rates(suite: Suite) -> None:
    for name, scheme in SCHEMES.items():
        flags = scheme | {"time": suite.pick(scheme["time"], 2)}
        contenders = {
            it: partial(rate, suite.feedkill, **flags, **own) for it, own in DOMAINS.items()
        }
        if suite.options.earlier and name == "Euler":
            earlier = replace(suite.feedkill, binary=suite.options.earlier.resolve())
            contenders["closed box, earlier build"] = partial(
                rate, earlier, **flags, boundary="neumann"
            )
        suite.report.paragraph(f"With {name} steps:")
        found = racing.race(suite, name, contenders)
        least = min(found["closed disc"], found["fixed disc"]) / found["closed box"]
        suite.report.target("A disc's share of the box's rate", least, "at least", 0.5)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="turns for each contender")
    parser.add_argument(
        "--earlier", type=Path, help="another build, whose closed box is timed too under Euler"
    )
    run_sections("domains", parser, [rates])
