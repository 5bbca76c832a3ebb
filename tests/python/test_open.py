import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import feedkill

FIXTURES = Path(__file__).parents[1] / "fixtures"
GRID = {"feed": [0.02, 0.03, 0.04], "kill": [0.055, 0.06]}


def test_fields_carry_physical_coordinates(small):
    run = feedkill.sweep(**GRID, out="run", **small | {"size": (32, 16)})
    assert dict(run.fields.sizes) == {"cell": 6, "y": 16, "x": 32}
    assert float(run.fields.x[0] + run.fields.x[-1]) == small["length"]
    for row in run.cells.iter_rows(named=True):
        field = run.fields.sel(cell=row["cell"])
        assert [field[name].values for name in ("F", "k", "regime")] == [
            row[name] for name in ("F", "k", "regime")
        ]


def test_fields_are_read_only_when_their_values_are_asked_for(small):
    run = feedkill.sweep(**GRID, out="run", **small)
    fields = run.fields
    shutil.copy("run/fields.zarr/v/c.0.0.0", "run/fields.zarr/u/c.0.0.0")
    assert fields.v[5].mean().compute() == pytest.approx(run.cells["v_mean"][5], rel=1e-5)
    with pytest.raises(ValueError, match="holds the fields of other cells"):
        fields.u[5].to_numpy()


def test_a_shard_has_the_fields_of_its_own_rows(small):
    whole = feedkill.sweep(**GRID, out="whole", **small)
    shard = feedkill.sweep(**GRID, shard="1/2", out="shard", **small)
    assert shard.fields.cell.values.tolist() == shard.cells["cell"].to_list()
    assert shard.cells.height == 3
    assert shard.fields.identical(whole.fields.sel(cell=shard.fields.cell.values))


def test_trajectories_and_summary(small):
    run = feedkill.sweep(**GRID, replicates=2, save_every=100, out="run [1]", **small)
    assert run.summary["runs"].to_list() == [2] * 6
    assert run.trajectories.sel(time=200, drop=True).identical(run.fields.drop_vars("time"))


def test_the_table_opens_without_the_fields(small):
    feedkill.sweep(**GRID, out="run", **small)
    shutil.rmtree("run/fields.zarr")
    run = feedkill.open("run")
    assert run.cells.height == 6
    for part, advice in [
        ("fields", "tables only"),
        ("trajectories", "save_every"),
        ("summary", "replicates"),
    ]:
        with pytest.raises(FileNotFoundError, match=advice):
            getattr(run, part)


def test_a_run_survives_a_change_of_directory(small, monkeypatch):
    feedkill.sweep(**GRID, out="run", **small)
    run = feedkill.open("run")
    monkeypatch.chdir("run/fields.zarr")
    assert run.cells.height == 6


def test_a_directory_that_is_no_run_is_refused():
    with pytest.raises(FileNotFoundError, match=r"holds no run\.json"):
        feedkill.open(".")


def test_a_newer_format_is_refused():
    Path("run.json").write_text(json.dumps({"format_version": 4}))
    with pytest.raises(ValueError, match="upgrade feedkill"):
        feedkill.open(".")


def test_a_run_of_format_1_opens():
    run = feedkill.open(FIXTURES / "format-1")
    assert run.complete
    assert run.summary["runs"].to_list() == [2, 2]
    names = {"cell", "F", "k", "Du", "Dv", "dt", "start", "replicate", "regime"}
    assert set(run.fields.coords) == names | {"x", "y"}
    assert run.fields.k.values.tolist() == [0.06, 0.06, 0.07, 0.07]
    np.testing.assert_allclose(run.fields.u.mean(["y", "x"]), run.cells["u_mean"], rtol=1e-6)
    assert run.trajectories.sel(time=200, drop=True).identical(run.fields)


def test_the_spec_of_a_run_of_format_1_repeats_it():
    old = feedkill.open(FIXTURES / "format-1")
    new = feedkill.sweep(**old.spec, backend="cpu", no_figures=True, out="run")
    # The table has gained columns since, and some of them are coordinates.
    added = set(new.fields.coords) - set(old.fields.coords)
    xr.testing.assert_allclose(new.fields.drop_vars(added), old.fields, atol=1e-5)


def test_an_unfinished_run_of_format_1_opens():
    run = feedkill.open(FIXTURES / "format-1-unfinished")
    assert not run.complete
    assert run.fields.F.values.tolist() == [0.04]
    assert np.isfinite(run.fields.u).all()


def test_gray_scott_has_the_coordinates_of_any_model_and_its_regime(small):
    run = feedkill.sweep(feed=0.03, kill=0.06, out="run", **small)
    for name in ("F", "dt", "scheme", "precision", "start", "pattern", "regime"):
        assert run.fields[name].item() == run.cells[name].item()


def test_a_note_named_outcome_does_not_replace_the_regime(small):
    run = feedkill.sweep(points=[{"F": 0.03, "k": 0.06, "outcome": "mine"}], out="run", **small)
    assert run.fields.regime.item() == run.cells["regime"].item()
