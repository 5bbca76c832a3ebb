"""What `--refine` saves, and what it misses, against the dense grid of the same final spacing."""

from argparse import ArgumentParser
from decimal import Decimal

import numpy as np
import polars as pl

from binary import mesh
from suite import Suite

ROUNDS = 3


def add_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("refine")
    group.add_argument("--feed", default="0.002:0.08:0.013", help="the coarse LOW:HIGH:STEP of F")
    group.add_argument("--kill", default="0.03:0.07:0.005", help="the coarse LOW:HIGH:STEP of k")
    group.add_argument("--size", type=int, default=256, help="the mesh's side, at Pearson's dx")
    group.add_argument("--time", type=float, default=40_000, help="simulated time")


def finest(coarse: str) -> str:
    low, high, step = map(Decimal, coarse.split(":"))
    return f"{low}:{low + (high - low) // step * step}:{step / 2**ROUNDS:f}"


def agreement(refined: pl.DataFrame, dense: pl.DataFrame) -> float:
    """The share of dense points that have the label of the nearest refined point."""

    def nodes(table: pl.DataFrame) -> pl.DataFrame:
        return table.select(dense[axis].unique().sort().search_sorted(table[axis]) for axis in "Fk")

    # Distances count steps of the dense grid. Of equally near points the first wins: the finest.
    refined = refined.sort("refine_level", "cell", descending=[True, False])
    known, asked = (nodes(table).to_numpy().astype(np.int64) for table in (refined, dense))
    nearest = [int(((known - node) ** 2).sum(axis=1).argmin()) for node in asked]
    alike = dense["regime"].eq_missing(refined["regime"].gather(nearest))
    return float(alike.to_numpy().mean())


def refine(suite: Suite) -> None:
    options, report = suite.options, suite.report
    feed, kill, side, time = suite.pick(
        (options.feed, options.kill, options.size, options.time),
        ("0.02:0.06:0.02", "0.04:0.07:0.015", 32, 2_000),
    )
    model = {"time": time, **mesh(side)}
    report.paragraph(
        f"{ROUNDS} rounds from F = {feed} by k = {kill}, on {side}x{side} to t = {time:g}."
    )
    runs = {
        "refined": suite.feedkill.sweep(feed=feed, kill=kill, refine=ROUNDS, **model),
        "dense": suite.feedkill.sweep(feed=finest(feed), kill=finest(kill), **model),
    }
    tables = {name: pl.read_parquet(run.path / "cells.parquet") for name, run in runs.items()}
    report.table(["Grid", "Cells", "Updates", "Seconds"])
    for name, run in runs.items():
        report.row(name, len(tables[name]), run.manifest["timings"]["updates"], run.process.seconds)
    share, agreeing = len(tables["refined"]) / len(tables["dense"]), agreement(**tables)
    raw = {name: run.raw() for name, run in runs.items()}
    report.keep("refine", {**raw, "share_run": share, "agreement": agreeing})
    report.target("Share of the dense grid's cells run", share, "under", 0.5)
    report.target("Share of dense points labelled alike", agreeing, "at least", 0.97)
