"""How long branches and their traced curves take on one core, with their figures."""

import os
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

from binary import Flags
from suite import Suite, command_line, run_sections

SPOT = {"feed": 0.03, "kill": 0.066, "geometry": "disc", "vary": "k=0.06:0.08"}
PULSE = {"feed": 0.04, "kill": 0.064, "vary": "k=0.055:0.075"}
ROW = {"model": "rietkerk", "length": 100, "peaks": 3, "vary": "R=0.4:1.4"}
WALLS = {
    "model": "brusselator",
    "set": {"a": 2, "b": 5.45, "Du": 0.008, "Dv": 0.004},
    "boundary": "dirichlet",
    "start": "uniform",
    "vary": "length=0.3:1.7",
}


def seconds(suite: Suite, flags: Flags) -> float:
    def once() -> float:
        out = Path(mkdtemp(dir=suite.feedkill.scratch))
        return suite.feedkill("continue", out=out, **flags).seconds

    return median(once() for _ in range(suite.pick(3, 1)))


def branches(suite: Suite) -> None:
    for name, flags in {"Spot": SPOT, "Pulse": PULSE, "Row": ROW, "Walls": WALLS}.items():
        suite.report.target(f"{name}, in seconds", seconds(suite, flags), "at most", 5)


def curves(suite: Suite) -> None:
    for name, flags in {
        "Spot": SPOT | {"trace": "F=0.02:0.07"},
        "Pulse": PULSE | {"trace": "F=0.02:0.07"},
        "Row, with its balloon": ROW | {"trace": "wavenumber=0.04:0.4"},
    }.items():
        suite.report.target(f"{name}, in seconds", seconds(suite, flags), "at most", 60)


if __name__ == "__main__":
    os.environ["RAYON_NUM_THREADS"] = "1"
    run_sections("continuation", command_line(__doc__), [branches, curves])
