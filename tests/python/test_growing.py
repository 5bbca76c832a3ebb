"""Replacing a run, and extending it."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from polars.testing import assert_frame_equal

import feedkill

POINT = {"feed": 0.03, "kill": 0.06}


def random_start(seed):
    return np.random.default_rng(seed).uniform(0.1, 0.5, (2, 32, 32))


def stored_starts():
    return {path.name for path in Path("run").glob("start-*")}


def test_overwriting_replaces_a_run_and_its_stored_starts(small, assert_same_run):
    first = [random_start(0), feedkill.simulate(**POINT, **small), random_start(1)]
    feedkill.sweep(**POINT, start=first, save_every=100, out="run", **small)
    Path("run/start-mine.npy").touch()
    second = POINT | small | {"start": [random_start(1), random_start(2)]}
    run = feedkill.sweep(**second, overwrite=True, out="run")
    assert stored_starts() == {Path(start).name for start in run.spec["start"]} | {"start-mine.npy"}
    assert not Path("run/trajectories.zarr").exists()
    assert_same_run(run, feedkill.sweep("run/run.json", no_figures=True, out="again"))


def test_overwriting_spares_a_folder_that_is_no_run(small):
    Path("thesis").mkdir()
    Path("thesis/draft.tex").write_text("mine")
    run = feedkill.sweep(**POINT, start=random_start(0), overwrite=True, out="thesis", **small)
    assert run.complete
    assert Path("thesis/draft.tex").read_text() == "mine"


@pytest.mark.parametrize("keywords", [{"dry_run": True}, {"dt": 50}], ids=["dry", "refused"])
def test_an_overwrite_that_does_not_run_removes_nothing(small, keywords):
    feedkill.sweep(**POINT, start=random_start(0), out="run", **small)
    before = set(Path("run").rglob("*"))
    with nullcontext() if "dry_run" in keywords else pytest.raises(ValueError, match="dt"):
        feedkill.sweep(
            **POINT, start=random_start(1), overwrite=True, out="run", **small | keywords
        )
    assert set(Path("run").rglob("*")) == before


def test_an_extended_run_has_each_rows_own_arrays(small):
    keywords = small | {"kill": [0.055, 0.06], "save_every": 100, "track": "u_mean"}
    first = feedkill.sweep(feed=[0.02, 0.04], out="run", **keywords).cells
    run = feedkill.sweep(feed=[0.02, 0.03, 0.04], extend=True, out="run", **keywords)
    whole = feedkill.sweep(feed=[0.02, 0.03, 0.04], out="whole", **keywords)
    assert_frame_equal(run.cells.filter(run.cells["F"] != 0.03), first)
    assert run.fields.cell.values.tolist() == run.cells["cell"].to_list()
    for part in ("fields", "trajectories"):
        ordered = (getattr(it, part).sortby(["F", "k"]).drop_vars("cell") for it in (run, whole))
        xr.testing.assert_identical(*ordered)
    series = (it.cells.select("cell", "F", "k").join(it.series, on="cell") for it in (run, whole))
    assert_frame_equal(*(it.drop("cell").sort("F", "k", "t") for it in series))


def test_keywords_alone_extend_the_runs_own_spec(small):
    keywords = POINT | small | {"start": random_start(0), "noise": 0.01}
    feedkill.sweep(**keywords, out="run")
    more = {"time": 400, "replicates": 2}
    run = feedkill.sweep(**more, extend=True, no_figures=True, out="run")
    whole = feedkill.sweep(**keywords | more, out="whole")
    np.testing.assert_array_equal(run.fields.u, whole.fields.u)
    with pytest.raises(ValueError, match="length"):
        feedkill.sweep(length=1, extend=True, out="run")


@pytest.mark.parametrize("switch", ["overwrite", "extend"])
def test_neither_goes_with_a_cluster(small, switch):
    with pytest.raises(ValueError, match=f"^{switch} does not go with client"):
        feedkill.sweep(**POINT, client=object(), out="run", **small | {switch: True})
