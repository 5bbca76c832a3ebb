"""Choosing cells by their parameters, the table as a grid, and the curves of linear theory."""

import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xarray as xr

import feedkill

pytestmark = pytest.mark.filterwarnings("ignore:.*finer than their mesh")

ROOT = Path(__file__).parents[2]
FEED, KILL = [0.02, 0.03, 0.04], [0.05, 0.06]
TINY = {"size": 16, "length": 0.16, "time": 20, "backend": "cpu", "no_figures": True}
MAP = TINY | {"feed": FEED, "kill": KILL, "save_every": 10}
OTHER = {"model": "brusselator", "size": (16, 1), "length": 8, "time": 1, "backend": "cpu"}


@pytest.fixture(scope="module", params=["sweep", "simulate"])
def run(request, tmp_path_factory):
    if request.param == "simulate":
        return feedkill.simulate(**MAP)
    return feedkill.sweep(**MAP, out=tmp_path_factory.mktemp("run"))


def points(arrays):
    return list(zip(arrays.F.values.tolist(), arrays.k.values.tolist(), strict=True))


def test_parameters_choose_the_cell_of_the_table(run):
    for cell, feed, kill in run.cells.select("cell", "F", "k").rows():
        xr.testing.assert_identical(run.fields.u.sel(F=feed, k=kill), run.fields.u.sel(cell=cell))
        xr.testing.assert_identical(run.fields.sel(k=kill).sel(F=feed), run.fields.sel(cell=cell))
    frame = run.trajectories.v.sel({"F": 0.1 - 0.06, "k": 0.06, "Du": 2e-5, "time": 20})
    np.testing.assert_array_equal(frame, run.fields.v.loc[{"F": 0.04, "k": 0.06}])
    assert "F" not in run.fields.sel(F=0.04, k=0.06, drop=True).coords
    assert run.fields.u.sel(cell=0, Du=2e-5).dims == ("y", "x")


def test_one_parameter_slices_and_lists(run):
    u = run.fields.u
    assert points(u.sel(F=0.03)) == [(0.03, 0.05), (0.03, 0.06)]
    assert points(u.sel(F=slice(0.03, None), k=0.06)) == [(0.03, 0.06), (0.04, 0.06)]
    assert points(u.sel(F=slice(0, 0.02), k=slice(0.055, 1))) == [(0.02, 0.06)]
    assert points(u.sel(F=[0.04, 0.02], k=0.05)) == [(0.04, 0.05), (0.02, 0.05)]
    assert u.sel(F=slice(1, 2)).sizes["cell"] == 0
    along = {"F": xr.DataArray([0.04, 0.02], dims="p"), "k": xr.DataArray(KILL, dims="p")}
    assert u.sel(along).dims == ("p", "y", "x")
    assert points(u.sel(along)) == [(0.04, 0.05), (0.02, 0.06)]


def test_inexact_values(run):
    for method, expected in {"nearest": (0.03, 0.06), "pad": (0.03, 0.05)}.items():
        frame = run.trajectories.u.sel(F=0.033, k=0.058, time=11, method=method)
        assert (frame.F, frame.k, frame.time, frame.dims) == (*expected, 10, ("y", "x"))
    with pytest.raises(KeyError, match=r"no cell has F = 0\.033 and k = 0\.06; try method="):
        run.fields.sel(F=0.033, k=0.06)
    with pytest.raises(KeyError, match="no cell has"):
        run.fields.sel(F=0.033, method="nearest", tolerance=0.001)
    with pytest.raises(KeyError, match="nonesuch"):
        run.fields.sel(nonesuch=1)


def test_derived_arrays_can_be_selected_from(run):
    fields = run.fields
    for derive in (
        lambda it: (it.u - it.u.mean(("x", "y"))) * it.v,
        lambda it: np.sqrt(it["u"]).compute(),
        lambda it: it.where(it.u > 0.6).max("x"),
        lambda it: it.to_dataarray().to_dataset("variable"),
        lambda it: pickle.loads(pickle.dumps(it)).drop_vars("dt").isel(x=0),
    ):
        xr.testing.assert_allclose(derive(fields).sel(F=0.02, k=0.05), derive(fields.sel(cell=0)))


def test_the_rest_of_xarray_still_works(run):
    u = run.fields.u
    expected = u.sel(F=0.04, k=0.06).values
    np.testing.assert_array_equal(u.sel(k=0.06).swap_dims(cell="F").sel(F=0.04), expected)
    stacked = u.set_index(cell=["F", "k"])
    np.testing.assert_array_equal(stacked.sel(F=0.04, k=0.06), expected)
    np.testing.assert_array_equal(stacked.unstack().sel(F=0.04, k=0.06), expected)
    assert xr.concat([u[:2], u[2:]], "cell").equals(u)
    assert u.groupby("F").mean().sizes["F"] == 3
    assert repr(u).startswith("<xarray.DataArray 'u'")
    assert feedkill.simulate(start=run.fields.sel(F=0.04, k=0.06), feed=0.04, kill=0.06, time=0)


def test_replicates_and_starts():
    sim = feedkill.simulate(**MAP, replicates=2, start=["square", "drops"])
    assert sim.fields.sel(F=0.041, k=0.06, method="nearest").sizes["cell"] == 4
    point = {"F": 0.04, "k": 0.06, "start": "drops", "replicate": 1}
    cell = sim.cells.filter(**point)["cell"].item()
    assert sim.fields.sel(point).cell == sim.grid().cell.sel(point) == cell
    assert dict(sim.grid().sizes) == {"F": 3, "k": 2, "start": 2, "replicate": 2}
    with pytest.raises(ValueError, match="4 cells have"):
        sim.fields.sel(F=xr.DataArray(FEED, dims="p"), k=0.06)


def test_a_path_has_a_direction():
    sim = feedkill.simulate(**TINY, feed=0.03, kill=[0.05, 0.055, 0.06], path=True)
    assert sim.fields.sel(k=0.055, direction="back").path_stop == 3
    np.testing.assert_array_equal(sim.grid().path_stop, [[0, 4], [1, 3], [2, np.nan]])


def test_listed_points_and_a_sample():
    listed = feedkill.simulate(**OTHER, points={"a": [1, 2, 3], "b": [100, 400, 200]})
    assert listed.fields.sel(a=2, b=400).cell == listed.cells.filter(a=2)["cell"].item()
    # Without regard to their ranges, b alone would decide.
    assert listed.fields.sel(a=1, b=170, method="nearest").b == 100
    with pytest.raises(KeyError):
        listed.fields.sel(a=1, b=400)
    sample = feedkill.simulate(**OTHER, set={"a": "1:3", "b": "2:9", "Dv": "5:9"}, sample=4)
    for scattered in (listed, sample):
        with pytest.raises(ValueError, match=r"scattered over a and b.*form no grid"):
            scattered.grid()
    with pytest.raises(ValueError, match="lie in no plane"):
        _ = sample.curves
    square = feedkill.simulate(**OTHER, points={"a": [1, 2, 2, 1], "b": [3, 3, 4, 4]})
    assert dict(square.grid().sizes) == {"a": 2, "b": 2}


def test_a_lone_cell():
    sim = feedkill.simulate(**OTHER, set={"b": 8})
    assert sim.fields.u.sel(b=8).dims == ("y", "x")
    assert (sim.grid().b, sim.grid().u_mean.item()) == (8, sim.cells["u_mean"].item())
    with pytest.raises(ValueError, match="two swept parameters"):
        _ = sim.curves


def test_the_grid_is_the_table(run):
    grid = run.grid()
    assert (grid.F.values.tolist(), grid.k.values.tolist(), grid.Du) == (FEED, KILL, 2e-5)
    assert set(grid.variables) == set(run.cells.columns)
    for row in run.cells.rows(named=True):
        own = grid.sel(F=row["F"], k=row["k"])
        assert all(own[it].item() == row[it] for it in ("cell", "u_mean", "pattern"))


def test_a_swept_setting_is_a_dimension_and_a_formula_is_not():
    given = {"a": "log:1:4:3", "b": "2*a"}
    grid = feedkill.simulate(**OTHER | {"length": [6, 8]}, set=given).grid()
    assert dict(grid.sizes) == {"a": 3, "length": 2}
    np.testing.assert_array_equal(grid.b.sel(length=6), 2 * grid.a)


def test_the_grid_of_a_shard_has_gaps():
    shard = feedkill.sweep(**MAP, shard="0/2", out="shard")
    grid = shard.grid()
    assert grid.u_mean.count() == grid.status.count() == shard.cells.height < grid.u_mean.size


@pytest.mark.parametrize("name", ["pearson", "ensemble"])
def test_the_maps_of_earlier_formats(name):
    run = feedkill.open(ROOT / "data" / name)
    grid = run.grid()
    assert (grid.F.values.tolist(), grid.k.values.tolist()) == (run.spec["feed"], run.spec["kill"])
    assert grid.cell.notnull().all()
    feed, kill = run.curves.filter(kind="fold").select("F", "k").to_numpy().T
    np.testing.assert_allclose(kill, np.sqrt(feed) / 2 - feed, atol=1e-6)


def test_the_curves_meet_the_closed_forms_of_the_brusselator(monkeypatch):
    given = {"a": [1, 3], "b": [1, 12], "Du": [1, 2], "Dv": "8*Du^2"}
    sim = feedkill.simulate(**OTHER, set=given)
    curves = sim.curves
    assert curves.columns == ["curve", "kind", "a", "b", "Du"]
    assert curves.select("curve", "kind", "Du").n_unique() == curves["curve"].n_unique()
    a, b, du = pl.col("a"), pl.col("b"), pl.col("Du")
    for kind, form in {"hopf": 1 + a**2, "turing": (1 + a / (8 * du).sqrt()) ** 2}.items():
        own = curves.filter(kind=kind)
        assert set(own["Du"]) == {1, 2}
        np.testing.assert_allclose(own.select(b), own.select(form), rtol=1e-5)
    monkeypatch.setenv("FEEDKILL_BIN", "nowhere")
    assert sim.curves is curves


def test_a_plane_without_curves():
    curves = feedkill.simulate(**OTHER, set={"a": [2, 3], "b": [0.1, 0.2]}).curves
    assert (curves.height, curves.columns) == (0, ["curve", "kind", "a", "b"])
