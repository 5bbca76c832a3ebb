"""Every column of a table of points reaches the command, and from there the run's table."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import feedkill
from feedkill._points import as_rows

TABLE = {
    "name": ["#1, first", 'the "second"', None],
    "F": [0.03, 0.03, 0.02],
    "k": [0.06, 0.06, 0.05],
    "Du": [2e-5, 1.5e-5, 2e-5],
    "regime": ["mine", None, "yours"],
}
ROWS = [dict(zip(TABLE, row, strict=True)) for row in zip(*TABLE.values(), strict=True)]


@pytest.mark.parametrize(
    "points",
    [
        pd.DataFrame(TABLE),
        pd.DataFrame(TABLE).set_index(["name", "F"]),
        pl.DataFrame(TABLE),
        pl.LazyFrame(TABLE),
        ROWS,
    ],
    ids=["pandas", "index", "polars", "lazy", "dicts"],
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
        (pd.Series([0.1 + 0.2, np.nan]), 0.1 + 0.2),
        (pd.Series([2**60 + 1, pd.NA], dtype="Int64"), 2**60 + 1),
        (pd.Series([0.03, pd.NA], dtype="Float32"), 0.03),
        (pd.Series(["1,5", pd.NA], dtype="string"), "1,5"),
        (pd.Series([" two\nlines ", None], dtype="category"), " two\nlines "),
        (pd.Series([True, pd.NA], dtype="boolean"), True),
        (pd.to_datetime(pd.Series(["2020-01-02", None])), "2020-01-02 00:00:00"),
        (pl.Series([2**60 + 1, None]), 2**60 + 1),
        (pl.Series([0.03, np.nan], dtype=pl.Float32), 0.03),
        (pl.Series(["7", None]), "7"),
    ],
)
def test_a_value_arrives_whole_and_a_missing_one_as_null(small, column, expected):
    frame = pd.DataFrame if isinstance(column, pd.Series) else pl.DataFrame
    points = frame({"F": [0.1 - 0.07, 0.02], "k": [0.06, 0.05], "extra": column})
    cells = feedkill.sweep(points=points, out="run", **small).cells
    assert cells.select("F", "extra").rows() == [(0.03, expected), (0.02, None)]
    assert type(cells["extra"][0]) is type(expected)


def test_an_index_adds_no_column_that_is_unnamed_or_is_there_already():
    frame = pd.DataFrame(TABLE, index=[7, 8, 9])
    for points in (frame, frame.set_index("F", drop=False)):
        assert as_rows(points) == ROWS


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (pl.DataFrame({"F": [0.03, None], "k": [0.06, 0.05]}), "F: the value is missing"),
        (pd.DataFrame([[0.03, 0.06, 0.05]], columns=list("Fkk")), 'column is named "k"'),
        ({"F": 0.03, "k": 0.06, 1: "a", "1": "b"}, 'column is named "1"'),
        ([{"F": 0.03, "k": 0.06, 1: "a"}, {"F": 0.02, "k": 0.06, "1": "b"}], 'column is named "1"'),
    ],
)
def test_a_table_that_gives_no_clear_point_is_refused(small, points, message):
    with pytest.raises(ValueError, match=message):
        feedkill.sweep(points=points, out="run", **small)
    assert not Path("run").exists()
