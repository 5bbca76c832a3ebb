"""A run directory opens in the usual libraries, with no code of ours."""

import json

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
import xarray as xr
import zarr

NX, NY, DX = 64, 32, 2.5 / 256
SEED_Y, SEED_X = 6, 50


@pytest.fixture(scope="module")
def start():
    """Red, with one seed that no flip or transposition leaves in its place."""
    field = np.stack([np.ones((NY, NX)), np.zeros((NY, NX))]).astype("float32")
    field[:, SEED_Y - 2 : SEED_Y + 3, SEED_X - 2 : SEED_X + 3] = [[[0.5]], [[0.25]]]
    return field


@pytest.fixture(scope="module")
def run(command, start, tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    np.save(folder / "start.npy", start)
    flags = f"--feed 0.010:0.030:0.002 --kill 0.05,0.06 --length {NX * DX} --time 20 --save-every 5"
    command(
        "sweep", *flags.split(), "--no-figures", "--start", folder / "start.npy", "--out", folder
    )
    return folder


def test_pandas_finds_rows_by_their_decimal(run):
    cells = pd.read_parquet(run / "cells.parquet")
    assert len(cells) == 22
    assert cells.loc[cells["F"] == 0.018, "k"].tolist() == [0.05, 0.06]


def test_polars_finds_rows_by_their_decimal(run):
    cells = pl.read_parquet(run / "cells.parquet")
    assert cells["F"].unique().sort().to_list() == [n / 1000 for n in range(10, 31, 2)]
    assert cells.filter(pl.col("F") == 0.018)["k"].to_list() == [0.05, 0.06]


def test_duckdb_finds_rows_by_their_decimal(run):
    cells = duckdb.read_parquet(str(run / "cells.parquet"))
    assert cells.filter("F = 0.018").select("k").fetchall() == [(0.05,), (0.06,)]


def test_the_spec_is_in_the_parquet_metadata(run):
    spec = json.loads(pq.read_metadata(run / "cells.parquet").metadata[b"feedkill.spec"])
    assert spec == json.loads((run / "run.json").read_text())["spec"]
    assert (spec["size"], spec["kill"]) == ("64x32", [0.05, 0.06])


@pytest.mark.filterwarnings("error")
def test_xarray_reads_fields_as_y_then_x(run):
    fields = xr.open_zarr(run / "fields.zarr")
    for species in (fields.u, fields.v):
        assert (species.dims, species.shape) == (("cell", "y", "x"), (22, NY, NX))
        assert species.dtype == np.float32
    np.testing.assert_allclose(fields.x, (np.arange(NX) + 0.5) * DX)
    np.testing.assert_allclose(fields.y, (np.arange(NY) + 0.5) * DX)
    assert np.unravel_index(fields.v[0].values.argmax(), (NY, NX)) == (SEED_Y, SEED_X)


def test_the_cell_column_indexes_the_fields(run):
    cells, fields = pd.read_parquet(run / "cells.parquet"), xr.open_zarr(run / "fields.zarr")
    means = fields.u.values.mean(axis=(1, 2), dtype="float64")
    np.testing.assert_allclose(means[cells["cell"]], cells["u_mean"], rtol=1e-7)


@pytest.mark.filterwarnings("error")
def test_xarray_reads_trajectories_from_the_start_to_the_final_field(run, start):
    frames = xr.open_zarr(run / "trajectories.zarr")
    assert (frames.u.dims, frames.u.shape) == (("cell", "time", "y", "x"), (22, 5, NY, NX))
    assert frames.time.values.tolist() == [0, 5, 10, 15, 20]
    np.testing.assert_array_equal(frames.to_dataarray().sel(variable=["u", "v"])[:, 7, 0], start)
    np.testing.assert_array_equal(frames.v.sel(time=20), xr.open_zarr(run / "fields.zarr").v)


# More cells than one file of an array holds, each of which decays at its own rate.
RATES = np.arange(1, 151) / 100
DECAY = [
    *("--equation=A=lap(A) - r*A", "--equation=B=lap(B) + r*A", "--equation=C=-C"),
    *("--init=A=1", "--init=B=0", "--init=C=x + 10*y", "--set=r=0.01:1.5:0.01"),
    *("--size=5x3", "--length=5", "--dt=0.125", "--time=1", "--save-every=0.5"),
    *("--backend=cpu", "--no-figures"),
]


def decayed(steps):
    return np.power.outer(1 - RATES / 8, steps)


@pytest.mark.filterwarnings("error")
def test_xarray_and_zarr_read_every_species_across_shards(command):
    command("sweep", *DECAY, "--out=run")
    fields, frames = xr.open_zarr("run/fields.zarr"), xr.open_zarr("run/trajectories.zarr")
    assert set(fields) == set(frames) == {"A", "B", "C"}
    np.testing.assert_allclose(frames.A[:, :, 2, 4], decayed([0, 4, 8]), rtol=1e-5)
    np.testing.assert_allclose(fields.B[:, 0, 0], 1 - decayed(8), rtol=1e-5)
    np.testing.assert_array_equal(frames.C[-1, 0], 10 * frames.y + frames.x)
    for name, arrays in [("fields", fields), ("trajectories", frames)]:
        array = zarr.open_array(f"run/{name}.zarr/A", mode="r")
        assert 1 < array.shards[0] < len(RATES)
        np.testing.assert_array_equal(array[60:70], arrays.A[60:70])


@pytest.mark.filterwarnings("error")
def test_the_cells_of_other_shards_read_as_nan(command):
    command("sweep", *DECAY, "--shard=1/3", "--out=run")
    is_own = np.isin(range(len(RATES)), pl.read_parquet("run/cells.parquet")["cell"])
    assert is_own.sum() == 50
    for name, steps in [("fields", 8), ("trajectories", [0, 4, 8])]:
        found = xr.open_zarr(f"run/{name}.zarr").A.values
        assert np.isnan(found[~is_own]).all()
        np.testing.assert_allclose(found[is_own][..., 0, 0], decayed(steps)[is_own], rtol=1e-5)
