"""Starts from xarray, and values of a type that a keyword does not accept."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xarray as xr

import feedkill
from feedkill import _figure, _keywords

pytestmark = pytest.mark.filterwarnings("ignore:.*finer than their mesh")

POINT = {"feed": 0.03, "kill": 0.06, "backend": "cpu"}
MESH = {"size": (16, 12), "length": 0.16}
# The species are not in alphabetical order, and numpy.savez has an argument named `file`.
MODEL = {
    "equations": {"w": "lap(w) - w", "file": "lap(file) + w"},
    "init": {"w": "rand", "file": "rand"},
}


@pytest.fixture(scope="module")
def sim():
    return feedkill.simulate(**POINT, **MESH, time=20, save_every=10)


def test_a_simulations_fields_carry_it_on(sim):
    more = feedkill.simulate(**POINT, start=sim.fields, time=20)
    xr.testing.assert_equal(
        more.fields.reset_coords(drop=True),
        feedkill.simulate(**POINT, **MESH, time=40).fields.reset_coords(drop=True),
    )
    assert feedkill.simulate(**POINT, start=sim.fields, length=0.2, time=0).spec["length"] == 0.2


@pytest.mark.parametrize(
    "shaped",
    [
        lambda fields: fields[["v", "u"]].transpose("x", "cell", "y"),
        lambda fields: fields[["v", "u"]].to_dataarray("species").transpose("y", ..., "species"),
        lambda fields: fields.to_dataarray().drop_vars("variable").transpose("x", ...),
        lambda fields: {"v": fields.v.values[0], "u": fields.u},
        lambda fields: [fields],
    ],
    ids=["dataset", "labelled", "unlabelled", "dict", "list"],
)
def test_species_and_axes_are_found_by_name(sim, shaped):
    again = feedkill.simulate(**POINT, start=shaped(sim.fields), length=0.16, time=0)
    np.testing.assert_array_equal(again.fields.to_dataarray(), sim.fields.to_dataarray())


@pytest.mark.parametrize("size", [(8, 1), (8, 6, 4)], ids=["line", "solid"])
def test_fields_of_any_model_and_dimension_are_a_start(size):
    first = feedkill.simulate(model=MODEL, size=size, length=8, time=0.1)
    again = feedkill.simulate(model=MODEL, start=first.fields.squeeze(), time=0)
    np.testing.assert_array_equal(again.fields.to_dataarray(), first.fields.to_dataarray())
    assert again.spec["length"] == 8


def test_a_lone_species_is_a_start_and_shares_of_a_length_are_converted():
    x = (np.arange(8) + 0.5) / 8
    start = xr.DataArray(x**2, coords={"x": x, "length": 20.0}, dims="x")
    sim = feedkill.simulate(equation={"c": "lap(c)"}, start=start, time=0)
    assert sim.spec["length"] == 20
    np.testing.assert_array_equal(sim.fields.c[0, 0], x**2)


def test_a_sweep_from_fields_resumes(sim, capsys):
    for _ in range(2):
        feedkill.sweep(**POINT, start=sim.fields, time=0, no_figures=True, out="run")
    assert "already holds this sweep" in capsys.readouterr().err


def test_fields_that_are_no_single_start_are_explained(sim):
    with pytest.raises(ValueError, match=r'3 fields along "time".*isel\(time=0\)'):
        feedkill.simulate(**POINT, start=sim.trajectories)
    with pytest.raises(ValueError, match=r'holds the arrays \["u", "w"\]'):
        feedkill.simulate(**POINT, start=sim.fields.rename(v="w"))
    with pytest.raises(ValueError, match="equal steps; give length"):
        feedkill.simulate(**POINT, start=sim.fields.isel(x=[0, 1, 5, 6]))


@pytest.mark.parametrize("value", [object(), [object()], b"1"], ids=["object", "list", "bytes"])
def test_every_keyword_names_itself_and_what_it_accepts(sim, value):
    sweep = [*_keywords.Keywords.__annotations__, "spec", "out", "overwrite", "extend", "client"]
    calls = [
        (feedkill.sweep, {"out": "run"}, sweep),
        (sim.plot, {}, [*_figure.PlotKeywords.__annotations__, "figure", "out"]),
        (sim.to_well, {"path": "well"}, ["path", "name", "overwrite"]),
        (feedkill.stability, {}, ["feed", "model", "equation", "set"]),
        (feedkill.continuation, {"vary": "k=0:1", "out": "run"}, ["vary", "start", "out", "wall"]),
        (feedkill.classify, {"frames": np.eye(8)}, ["frames", "length"]),
        (feedkill.match, {"picture": np.eye(8), "run": sim}, ["picture", "run", "out"]),
        (feedkill.open, {}, ["path"]),
        (feedkill.Continuation, {}, ["path"]),
    ]
    for function, others, keywords in calls:
        for keyword in keywords:
            with pytest.raises(ValueError, match=f"^{keyword}: .*give "):
                function(**others | {keyword: value})
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    "keywords",
    [
        {"feed": {0.02: "low", 0.03: "high"}},
        {"start": np.ones((2, 8, 8), complex)},
        {"start": [[1, 2], [3]]},
        {"start": pl.LazyFrame({"u": [1.0]})},
        {"overwrite": "no"},
    ],
    ids=["dict", "complex", "ragged", "lazy", "text"],
)
def test_a_value_is_not_misread(keywords):
    with pytest.raises(ValueError, match=f"^{next(iter(keywords))}: this .* cannot be used"):
        feedkill.sweep(**POINT | keywords, out="run")


@pytest.mark.parametrize("keyword", ["set", "init", "wall", "equation", "track", "model", "start"])
def test_keys_that_read_alike_are_refused(keyword):
    with pytest.raises(ValueError, match=f'^{keyword}: more than one key reads as "u"'):
        feedkill.simulate(**{keyword: {"u": 1, Path("u"): 2}})
