"""Pearson's plane from bare equations, under other names and in other units, with no settings."""

import shutil

import polars as pl

from binary import CHECKOUT
from suite import Suite, command_line, run_sections

# Pearson's t, x, u and v are time / 60, length / 400, sugar / 250 and 20 * yeast.
EQUATIONS = {
    "sugar": "0.16/3*lap(sugar) + (F*(250 - sugar) - 400*sugar*yeast^2)/60",
    "yeast": "0.08/3*lap(yeast) + (0.08*sugar*yeast^2 - (F + k)*yeast)/60",
}
NEIGHBOURS = [
    {"mixed", "spots"},
    {"mixed", "stripes"},
    {"mixed", "holes"},
    {"localised", "spots"},
    {"localised", "holes"},
    {"waves", "turbulence"},
]


def crescent(suite: Suite) -> None:
    report = suite.report
    converged = pl.read_parquet(CHECKOUT / "data/converged/cells.parquet")
    converged = converged.select("F", "k", expected="pattern").gather_every(suite.pick(1, 300))
    points = suite.feedkill.scratch / "points.csv"
    converged.select("F", "k").write_csv(points)
    run = suite.feedkill.sweep(equation=EQUATIONS, points=points)
    shutil.copy(run.path / "cells.parquet", suite.options.out / "crescent.parquet")
    cells = run.table().join(converged, on=["F", "k"])
    report.paragraph(
        f"{len(cells)} cells took {run.process.processor_seconds:.0f} processor seconds."
    )
    counts = cells.group_by("expected", "pattern").len().sort("expected", "pattern")
    report.table(["From Pearson's start", "From bare equations", "Cells"], counts.iter_rows())

    pairs = cells.filter(pl.col("expected") != "uniform").select("expected", "pattern").rows()
    count = max(len(pairs), 1)
    patterned = sum(found not in ("uniform", "unclassified", None) for _, found in pairs)
    alike = sum(len(set(pair)) == 1 or set(pair) in NEIGHBOURS for pair in pairs)
    report.target(
        f"The share of {count} patterned cells with a pattern", patterned / count, "at least", 0.9
    )
    report.target("The share with theirs or a neighbouring one", alike / count, "at least", 0.8)


if __name__ == "__main__":
    run_sections("crescent", command_line(__doc__), [crescent])
