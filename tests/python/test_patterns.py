"""Every point of data/patterns.csv, in its own units and in two others."""

import csv
import re
import tomllib
from pathlib import Path

import pytest

import feedkill

with (Path(__file__).parents[2] / "data/patterns.csv").open() as file:
    POINTS = list(csv.DictReader(file))
SPARSE_PLANTS = {"P": "50*step(0.01 - rand)", "W": "3.75", "O": "18.75"}


def in_units(model, length, time, size):
    """The same model, with its lengths, its times and its species so many times as large."""
    species = "|".join(model["equations"])

    def rescaled(text):
        return re.sub(
            rf"lap\(({species})\)|\b({species})\b",
            lambda found: f"({length**2 if found[1] else 1}*{found[0]}/{size})",
            text,
        )

    return {
        "equations": {s: f"{size / time}*({rescaled(it)})" for s, it in model["equations"].items()},
        "let": {name: rescaled(it) for name, it in model.get("let", {}).items()},
        "parameters": model["parameters"],
    }


@pytest.mark.parametrize("units", [(1, 1, 1), (1e-6, 1e3, 1e-6), (1e3, 1e-6, 1e3)], ids=str)
@pytest.mark.parametrize("point", POINTS, ids=lambda point: f"{point['model']} {point['set']}")
def test_a_reference_point_has_its_pattern_in_any_units(command, point, units):
    length, time, size = units
    plants = {name: f"{size}*{value}" for name, value in SPARSE_PLANTS.items()}
    start = {} if point["start"] == "noise" else {"init": plants, "scheme": "etdrk4"}
    run = feedkill.sweep(
        model=in_units(tomllib.loads(command("models", point["model"])), *units),
        set={name: float(value) for name, value in re.findall(r"(\w+)=(\S+)", point["set"])},
        length=float(point["length"]) * length,
        time=float(point["time"]) * time,
        backend="cpu",
        no_figures=True,
        out="run",
        **start,
    )
    row = run.cells.row(0, named=True)
    assert row["pattern"] == point["pattern"], row["reason"]
    assert row["confidence"] > 0.7
    assert (row["dynamics"] == "oscillating") == ("oscillates" in point["source"])
