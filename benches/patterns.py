"""How far the `pattern` column and `feedkill match` can be trusted."""

import json
import random
import tomllib
from collections import Counter

import numpy as np
import polars as pl
from PIL import Image

from binary import CHECKOUT, Flags, Run, mesh
from suite import Suite, command_line, run_sections

#: The patterns that agree with each family of Pearson's letters.
AGREEING = {
    "uniform": ["uniform"],
    "spots": ["spots", "localised"],
    "holes": ["holes", "localised"],
    "stripes": ["stripes"],
    "mixed": ["mixed", "localised"],
    "waves": ["waves", "turbulence"],
    "foam": ["foam"],
}
CONFIDENT = 0.7
#: The crescent of Pearson's map, on every second row.
CRESCENT = {"feed": "0.01:0.06:0.005", "kill": "0.045:0.066:0.001", "time": 40_000}
STEPS = {"F": 0.005, "k": 0.001}


def cells(run: Run) -> pl.DataFrame:
    return pl.read_parquet(run.path / "cells.parquet")


def unseen(suite: Suite) -> None:
    models = tomllib.loads((CHECKOUT / "data/unseen.toml").read_text())
    names, right = suite.pick(list(models), list(models)[:2]), 0
    suite.report.table(["Model", "Expected", "Found", "Dynamics", "Confidence", "Seconds"])
    for name in names:
        equations = dict(equation.split("=") for equation in models[name]["equations"])
        run = suite.feedkill.sweep(equation=equations, backend="cpu", threads=1)
        found = cells(run).select("pattern", "dynamics", "confidence").row(0)
        right += found[0] == models[name]["pattern"]
        suite.report.row(name, models[name]["pattern"], *found, run.process.seconds)
    suite.report.target("Share that is right", right / len(names), "at least", 0.9)


def letters(suite: Suite) -> None:
    """From the committed map."""
    table = pl.read_parquet(CHECKOUT / "data/pearson/cells.parquet")
    pairs = table.filter(pl.col("confidence") >= CONFIDENT).select("family", "pattern").rows()
    suite.report.table(
        ["Family", "Pattern", "Cells"], ([*pair, n] for pair, n in sorted(Counter(pairs).items()))
    )
    patterned = [pair for pair in pairs if pair[0] != "uniform"]
    for name, some in [("confident cells", pairs), ("those that are patterned", patterned)]:
        share = sum(pattern in AGREEING[family] for family, pattern in some) / len(some)
        suite.report.target(f"Agreement in the {len(some)} {name}", share, "at least", 0.95)


def line(suite: Suite) -> None:
    plane = {"feed": "0.0025:0.08:0.0025", "kill": "0.03:0.07:0.001"}
    table = cells(suite.feedkill.sweep(size="256x1", **plane))
    counts = Counter(table.filter(pl.col("pattern") != "uniform")["pattern"])
    suite.report.table(["Pattern", "Cells"], counts.most_common())
    named = 1 - counts["unclassified"] / counts.total()
    suite.report.target(f"Share named of {counts.total()} patterned lines", named, "at least", 0.9)


def photograph(field: np.ndarray, chance: random.Random) -> Image.Image:
    """A part of it, in grey, at another size."""
    width, height = (int(side * chance.uniform(0.55, 0.9)) for side in field.shape)
    left, top = chance.randrange(len(field) - width), chance.randrange(len(field) - height)
    part, zoom = field[top : top + height, left : left + width], chance.uniform(0.7, 3)
    grey = Image.fromarray((255 * (part - part.min()) / np.ptp(part)).astype(np.uint8))
    return grey.resize((int(width * zoom), int(height * zoom)))


def match(suite: Suite) -> None:
    """The first match is right if it has the picture's pattern, or is the next cell to its own."""
    feedkill, chance = suite.feedkill, random.Random(0)
    small: Flags = suite.pick({}, {"time": 2_000, **mesh(64)})
    known = feedkill.sweep(**CRESCENT | small)
    patterned = cells(known).filter(~pl.col("pattern").is_in(["uniform", "localised"]))
    chosen = patterned.sample(min(suite.pick(40, 2), len(patterned)), seed=0)
    chosen.select("F", "k").write_csv(points := feedkill.scratch / "points.csv")
    other = feedkill.sweep(points=points, seed=7, **{"time": CRESCENT["time"]} | small)
    path, verdicts = feedkill.scratch / "photograph.jpg", Counter[str]()
    for row in cells(other).filter(pl.col("pattern") != "uniform").iter_rows(named=True):
        photograph(other.field(row["cell"])[0], chance).save(path, quality=75)
        answer = feedkill("match", path, known.path, json=True, no_figures=True)
        best = json.loads(answer.stdout)["matches"][0]
        apart = max(round(abs(best[name] - row[name]) / step) for name, step in STEPS.items())
        is_alike = best["pattern"] == row["pattern"]
        verdicts.update(
            all=1,
            own_cell=apart == 0,
            near=apart <= 1,
            alike=is_alike,
            right=is_alike or apart <= 1,
        )
    suite.report.table(["The first match", "Pictures"], verdicts.items())
    suite.report.target("Share that is right", verdicts["right"] / verdicts["all"], "at least", 0.9)


if __name__ == "__main__":
    run_sections("patterns", command_line(__doc__), [unseen, letters, line, match])
