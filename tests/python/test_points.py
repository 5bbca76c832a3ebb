"""Every column of a table of points reaches the command, and from there the run's table."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import feedkill
from feedkill._points import as_csv

TABLE = {
    "name": ["#1, first", 'the "second"', None],
    "F": [0.03, 0.03, 0.02],
    "k": [0.06, 0.06, 0.05],
    "Du": [2e-5, 1.5e-5, 2e-5],
    "regime": ["mine", None, "yours"],
}
ROWS = [dict(zip(TABLE, row, strict=True)) for row in zip(*TABLE.values(), strict=True)]


def written(points):
    header, *rows = csv.reader(io.StringIO(as_csv(points)))
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


@pytest.mark.parametrize(
    "points",
    [pd.DataFrame(TABLE), pd.DataFrame(TABLE).set_index(["name", "F"]), pl.DataFrame(TABLE), ROWS],
    ids=["pandas", "index", "polars", "dicts"],
)
def test_columns_are_parameters_or_are_carried(small, points):
    cells = feedkill.sweep(points=points, out="run", **small).cells
    given = cells.select("name", "F", "k", "Du", regime="point_regime")
    assert given.to_dict(as_series=False) == TABLE


def test_the_spec_of_such_a_run_repeats_it(small, assert_same_run):
    run = feedkill.sweep(points=ROWS, out="run", **small)
    again = feedkill.sweep(**run.spec, backend="cpu", no_figures=True, out="again")
    assert_same_run(again, run)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Series([0.1 + 0.2, np.nan]), "0.30000000000000004"),
        (pd.Series([2**60 + 1, pd.NA], dtype="Int64"), str(2**60 + 1)),
        (pd.Series([0.03, pd.NA], dtype="Float32"), "0.03"),
        (pd.Series(["NA", pd.NA], dtype="string"), "NA"),
        (pd.Series(["two\nlines", None], dtype="category"), "two\nlines"),
        (pd.to_datetime(pd.Series(["2020-01-02", None])), "2020-01-02 00:00:00"),
        (pl.Series([2**60 + 1, None]), str(2**60 + 1)),
        (pl.Series([0.03, np.nan], dtype=pl.Float32), "0.03"),
        (pl.Series([True, None]), "True"),
    ],
)
def test_a_value_is_written_whole_and_a_missing_one_as_an_empty_cell(column, expected):
    frame = pd.DataFrame if isinstance(column, pd.Series) else pl.DataFrame
    points = frame({"F": [0.1 + 0.2, 0.02], "k": [0.06, 0.05], "extra": column})
    assert written(points) == {"F": ["0.3", "0.02"], "k": ["0.06", "0.05"], "extra": [expected, ""]}


def test_an_index_adds_no_column_that_is_unnamed_or_is_there_already():
    frame = pd.DataFrame(TABLE, index=[7, 8, 9])
    for points in (frame, frame.set_index("F", drop=False)):
        header = next(csv.reader(io.StringIO(as_csv(points))))
        assert sorted(header) == sorted(TABLE)


def test_a_missing_rate_is_refused(small):
    points = pl.DataFrame({"F": [0.03, None], "k": [0.06, 0.05]})
    with pytest.raises(ValueError, match="F: the value is missing"):
        feedkill.sweep(points=points, out="run", **small)
    assert not Path("run").exists()
