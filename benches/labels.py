"""How far the labels can be trusted: on new noise, and under other numerics."""

from collections import Counter
from typing import Any

import polars as pl

from binary import CHECKOUT, Flags, mesh
from suite import Suite, command_line, run_sections

#: None of these was looked at while the classifier's thresholds were chosen.
SEEDS = (1, 2, 3, 4, 5)
#: Below this, a Lyapunov exponent is the slow creep of a lattice.
LEAST_EXPONENT = 1e-4
#: What a software adapter can finish.
ENGINE_MODEL = {"time": 40_000, **mesh(160)}


def table(suite: Suite, points: pl.DataFrame, **flags: Any) -> pl.DataFrame:
    """A sweep over `points`, whose rows are in the same order."""
    path = suite.feedkill.scratch / "points.csv"
    points.select("F", "k").write_csv(path)
    run = suite.feedkill.sweep(points=path, **flags | suite.pick({}, {"time": 100, **mesh(32)}))
    return pl.read_parquet(run.path / "cells.parquet")


def seeds(suite: Suite) -> None:
    report, figure_3 = suite.report, pl.read_csv(CHECKOUT / "data/pearson_fig3.csv")
    confusion: dict[str, Counter[str]] = {label: Counter() for label in figure_3["label"]}
    scores = []
    report.table(["Seed", "Accepted", "Pearson's own label", "Misses"])
    for seed in SEEDS:
        scored = figure_3.with_columns(table(suite, figure_3, seed=seed)["regime"])
        misses = scored.filter(~pl.col("accept").str.split("|").list.contains(pl.col("regime")))
        scores.append(len(scored) - len(misses))
        own = (scored["label"] == scored["regime"]).sum()
        report.row(seed, scores[-1], own, misses.select("F", "k", "regime").rows())
        for label, regime in scored.select("label", "regime").rows():
            confusion[label][regime] += 1
    report.keep("seeds", {"accepted": scores, "confusion": confusion})
    report.table(
        ["Pearson's", "Ours"],
        (
            [label, ", ".join(f"{regime} {count}" for regime, count in ours.most_common())]
            for label, ours in confusion.items()
        ),
    )
    report.target("Points accepted for the worst seed, of 63", min(scores), "at least", 60)


def away_from_borders() -> pl.DataFrame:
    """The patterned cells of the committed map that have a confident label."""
    cells = pl.read_parquet(CHECKOUT / "data/pearson/cells.parquet")
    return cells.filter(pl.col("family") != "uniform", pl.col("confidence") >= 0.9)


def converged(suite: Suite) -> None:
    """The cells whose label differs in the converged map, and what another seed does to them."""
    before, after = (
        pl.read_parquet(CHECKOUT / f"data/{name}/cells.parquet")
        for name in ("pearson", "converged")
    )
    pairs = before.select("F", "k", "regime", converged=after["regime"])
    changed = pairs.filter(pl.col("regime") != pl.col("converged"))
    changed = changed.with_columns(reseeded=table(suite, changed, seed=1)["regime"])
    suite.report.table(
        ["F", "k", "Pearson's numerics", "Converged", "Another seed"], changed.rows()
    )


def compare(suite: Suite, name: str, before: pl.DataFrame, after: pl.DataFrame) -> None:
    pairs = before.select("F", "k", "regime", after=after["regime"])
    changed = pairs.filter(pl.col("regime").ne_missing(pl.col("after")))
    kinds = Counter(f"{old} to {new}" for old, new in changed.select("regime", "after").rows())
    suite.report.keep(name, {"cells": len(pairs), "changed": changed.rows()})
    suite.report.paragraph(f"{name}: {len(changed)} of {len(pairs)} changed: {dict(kinds)}.")
    suite.report.target("Share unchanged", 1 - len(changed) / max(len(pairs), 1), "at least", 0.9)


def domain(suite: Suite) -> None:
    before = away_from_borders()
    compare(suite, "Domain 1.5 times as wide", before, table(suite, before, **mesh(384)))


def spacing(suite: Suite) -> None:
    # Pearson's dt is unstable on the finer mesh, so a cell costs nearly six times as much.
    before = away_from_borders().gather_every(3)
    compare(suite, "Mesh 1.5 times as fine", before, table(suite, before, size=384, dt=0.4))


def stencil(suite: Suite) -> None:
    before = away_from_borders()
    compare(suite, "9-point stencil", before, table(suite, before, stencil=9))


def shrunk(suite: Suite, name: str, levels: dict[int, Flags]) -> None:
    """Whether the labels that stay confident at each level keep the committed map's family."""
    cells = pl.read_parquet(CHECKOUT / "data/pearson/cells.parquet")
    patterned = cells.filter(pl.col("edge_width").is_not_null())
    before = patterned.gather_every(2, offset=1)
    report, shares = suite.report, []
    report.table([name, "Labelled", "Confident", "With the same family", "Caveats"])
    for side, flags in levels.items():
        after = table(suite, before, **flags).with_columns(before=before["family"])
        confident = after.filter(pl.col("confidence") >= 0.9)
        changed = confident.filter(pl.col("family") != pl.col("before"))
        caveats = dict(Counter(after["caveat"].drop_nulls()))
        kept = len(confident) - len(changed)
        report.row(side, (after["regime"] != "unclassified").sum(), len(confident), kept, caveats)
        report.keep(f"{name} {side}", changed.select("F", "k", "before", "regime").rows())
        shares.append(1 - len(changed) / max(len(confident), 1))
    named = patterned.filter(pl.col("regime") != "unclassified")
    report.target("Confident labels with their family, at worst", min(shares), "at least", 0.95)
    report.target("Labelled at full size", len(named) / len(patterned), "at least", 0.95)


def coarser(suite: Suite) -> None:
    shrunk(suite, "Mesh", {side: {"size": side} for side in (192, 160, 128, 96)})


def smaller(suite: Suite) -> None:
    shrunk(suite, "Domain", {side: mesh(side) for side in (192, 128, 96, 64, 48, 32)})


def dynamics(suite: Suite) -> None:
    """The committed ensemble's `dynamics` against its Lyapunov exponents."""
    cells = pl.read_parquet(CHECKOUT / "data/ensemble/cells.parquet")
    exponent = pl.col("lyapunov")
    cells = cells.filter(pl.col("family") != "uniform").with_columns(
        positive=(exponent > 3 * pl.col("lyapunov_error")) & (exponent > LEAST_EXPONENT)
    )
    counts = cells.group_by("dynamics").agg(pl.len(), pl.col("positive").sum()).sort("dynamics")
    suite.report.table(["Dynamics", "Cells", "With a clearly positive exponent"], counts.rows())
    settled = cells.filter(pl.col("dynamics") != "unsettled")
    agreeing = settled.filter((pl.col("dynamics") == "chaotic") == pl.col("positive"))
    suite.report.target("Share that agree", len(agreeing) / len(settled), "at least", 0.95)


def engines(suite: Suite) -> None:
    cpu = table(suite, away_from_borders().gather_every(3), backend="cpu", **ENGINE_MODEL)
    cpu = cpu.filter(pl.col("confidence") >= suite.pick(0.9, 0))
    compare(suite, "GPU engine", cpu, table(suite, cpu, backend="gpu", **ENGINE_MODEL))


if __name__ == "__main__":
    sections = [seeds, coarser, smaller, dynamics, domain, spacing, stencil, engines, converged]
    run_sections("labels", command_line(__doc__), sections)
