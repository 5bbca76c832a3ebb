import gc
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from polars.testing import assert_frame_equal

import feedkill

POINT = {"feed": 0.03, "kill": 0.06, "size": 32, "length": 0.3125, "backend": "cpu"}
TURING = {"model": "schnakenberg", "set": {"Dv": 30}, "size": 16, "length": 16, "dt": 0.005}
NOISY = {
    "equations": {"w": "lap(w) - a*w", "c": "lap(c) + w"},
    "parameters": {"a": 0.5},
    "init": {"w": "rand", "c": "1"},
    "defaults": {"noise": 0.1},
}


pytestmark = pytest.mark.filterwarnings("ignore:.*finer than their mesh")


@pytest.fixture
def temporary(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def assert_same_fields(first, second):
    assert list(first.fields) == list(second.fields)
    for species in first.fields:
        assert np.isfinite(first.fields[species]).all()
        np.testing.assert_array_equal(first.fields[species], second.fields[species])


def test_it_gives_what_a_sweep_gives():
    keywords = POINT | {"feed": [0.02, 0.03], "replicates": 2, "time": 100, "save_every": 50}
    sim, run = feedkill.simulate(**keywords), feedkill.sweep(**keywords, no_figures=True, out="run")
    assert sim.complete
    assert sim.spec == run.spec
    assert_frame_equal(sim.cells, run.cells)
    assert_frame_equal(sim.summary, run.summary)
    xr.testing.assert_identical(sim.fields, run.fields)
    xr.testing.assert_identical(sim.trajectories, run.trajectories)
    assert_same_fields(feedkill.simulate(**run.spec), run)
    assert_same_fields(feedkill.simulate("run/run.json"), run)


def test_it_holds_none_of_a_directorys_hidden_files():
    names = {name.partition("/")[0] for name in feedkill.simulate(**POINT, time=10)._files}
    assert names == {"run.json", "cells.parquet", "fields.zarr"}


def test_xarray_draws_one_cell_as_an_image():
    sim = feedkill.simulate(**TURING, time=1)
    drawn = sim.fields.u.plot(ax=Figure().subplots())
    assert isinstance(drawn, QuadMesh)
    np.testing.assert_array_equal(drawn.get_array(), sim.fields.u.sel(cell=0))


def test_its_arrays_are_in_the_models_order_and_cannot_be_changed_unnoticed():
    sim = feedkill.simulate(model=NOISY, size=8, length=8, time=1)
    assert list(sim.fields) == ["w", "c"]
    with pytest.raises(ValueError, match="read-only"):
        sim.fields.w.values[0] = 0


@pytest.mark.parametrize(
    ("keywords", "time"),
    [
        (POINT, 150),
        (POINT | {"feed": 0.06, "kill": 0.09}, 1500),
        (POINT | {"boundary": "dirichlet", "wall": {"u": 0.7}, "stencil": 9}, 100),
        (TURING, 2),
        (TURING | {"precision": 64, "boundary": "neumann"}, 2),
        (TURING | {"precision": 32, "size": (8, 8, 8)}, 1),
        (TURING | {"size": (32, 1), "length": 32, "set": {"r": 20, "Dv": "r*Du"}}, 2),
        ({"model": NOISY, "size": 8, "length": 8, "dt": 0.1}, 1),
    ],
    ids=["gray-scott", "dies", "walls", "turing", "float64", "solid", "line", "noisy"],
)
def test_carrying_on_equals_an_unbroken_run(keywords, time):
    first = feedkill.simulate(**keywords, time=time)
    second = feedkill.simulate(start=first, time=time, backend="cpu")
    assert_same_fields(second, feedkill.simulate(**keywords, time=2 * time))
    assert not second.fields.equals(first.fields)


def test_what_is_not_overridden_is_inherited():
    first = feedkill.simulate(**TURING | {"dt": 0.002}, precision=64, boundary="neumann", time=1)
    second = feedkill.simulate(start=first, set={"a": 0.1}, time=1)
    kept = ["b", "Dv", "dt", "nx", "length", "precision"]
    assert_frame_equal(second.cells[kept], first.cells[kept])
    assert (second.cells["a"].item(), second.spec["boundary"]) == (0.1, "neumann")
    assert (
        feedkill.simulate(start=first, precision=32, dt=0.005, time=1).fields.u.dtype == "float32"
    )


def test_a_chain_survives_pickling_and_leaves_no_files(temporary):
    sim, sizes = feedkill.simulate(**POINT, time=20), []
    for _ in range(4):
        assert sim.fields.u.shape == (1, 32, 32)
        saved = pickle.dumps(sim)
        sizes.append(len(saved))
        del sim
        gc.collect()
        sim = feedkill.simulate(start=pickle.loads(saved), time=20, backend="cpu")
    assert_same_fields(sim, feedkill.simulate(**POINT, time=100))
    assert max(sizes) < 1.2 * min(sizes)
    assert str(temporary) not in repr(sim.spec) + sim.cells.write_csv()
    assert [*temporary.iterdir(), *Path().iterdir()] == []


@pytest.mark.parametrize("is_run", [False, True])
def test_one_of_several_cells_is_chosen(is_run):
    keywords = POINT | {"feed": [0.02, 0.03], "time": 50}
    both = feedkill.simulate(**keywords)
    if is_run:
        both = feedkill.sweep(**keywords, no_figures=True, out="run")
    more = feedkill.simulate(start=(both, np.int64(1)), time=50, backend="cpu")
    assert_same_fields(more, feedkill.simulate(**POINT, time=100))
    with pytest.raises(ValueError, match="has 2 cells; choose one"):
        feedkill.simulate(start=both)
    with pytest.raises(ValueError, match="has no finished cell 2"):
        feedkill.simulate(start=(both, 2))


def test_a_sweep_starts_from_a_simulation_and_resumes_from_its_repetition(capsys):
    def sweep():
        start = feedkill.simulate(**POINT, time=50)
        flags = {"time": 50, "backend": "cpu", "no_figures": True}
        return feedkill.sweep(start=[start, "square"], feed=[0.03, 0.04], **flags, out="run")

    np.testing.assert_array_equal(
        sweep().fields.u[0], feedkill.simulate(**POINT, time=100).fields.u[0]
    )
    assert sweep().cells.height == 4
    assert "already holds this sweep" in capsys.readouterr().err
    assert len(list(Path("run").glob("start-*"))) == 1


def test_a_path_may_hold_a_comma():
    start = feedkill.simulate(**POINT, time=50)
    run = feedkill.sweep(start=start, time=0, backend="cpu", no_figures=True, out="a,b")
    assert_same_fields(run, start)


def test_a_picture_is_matched_against_it():
    sim = feedkill.simulate(
        **POINT | {"kill": [0.055, 0.062], "size": 64, "length": 0.625}, time=2000
    )
    assert feedkill.match(sim.fields.v[1].values, sim, top=1)["cell"].to_list() == [1]


def test_divergence_is_a_warning_at_the_callers_line_and_cannot_be_carried_on():
    with pytest.warns(RuntimeWarning, match="1 of 1 cells diverged") as caught:
        sim = feedkill.simulate(**POINT, start=np.full((2, 32, 32), 9.0), dt=1, time=100)
    assert {warning.filename for warning in caught} == {__file__}
    with pytest.raises(ValueError, match="cell 0 of this simulation diverged"):
        feedkill.simulate(start=sim, time=100)


def test_it_prints_no_messages(capfd):
    feedkill.simulate(**POINT, time=10)
    printed = capfd.readouterr()
    assert printed.out == ""
    assert "running on" not in printed.err


@pytest.mark.parametrize(("part", "advice"), [("trajectories", "save_every"), ("series", "track")])
def test_a_part_that_was_not_asked_for_says_how_to_get_it(part, advice):
    with pytest.raises(FileNotFoundError, match=f"^this simulation holds no .*{advice}"):
        getattr(feedkill.simulate(**POINT, time=10), part)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"feed": -0.1}, "^--feed: -0.1 is negative"),
        ({"tiem": 1}, '^unknown key "tiem"; did you mean "time"'),
        ({"out": "run"}, "use feedkill.sweep"),
        ({"title": "Spots"}, r"plot\(\)"),
        ({"start": np.ones((32, 32))}, r"a start has shape \(2, ny, nx\)"),
        ({"progress": "json"}, "progress"),
    ],
)
def test_bad_input_is_explained_and_leaves_nothing(temporary, keywords, message):
    with pytest.raises(ValueError, match=message) as caught:
        feedkill.simulate(**POINT | keywords)
    assert str(temporary) not in str(caught.value)
    assert [*temporary.iterdir(), *Path().iterdir()] == []


@pytest.mark.parametrize(
    ("track", "names"),
    [
        ("u_mean,blue_components", ["u_mean", "blue_components"]),
        (["u_mean", "most=max(u, v)"], ["u_mean", "most"]),
        ({"u_mean": "u", "most": "max(u, v)"}, ["u_mean", "most"]),
    ],
    ids=["text", "list", "dict"],
)
@pytest.mark.parametrize("has_spec_file", [False, True])
def test_tracking(track, names, has_spec_file):
    Path("spec.json").write_text("{}")
    spec = "spec.json" if has_spec_file else None
    sim = feedkill.simulate(spec, **POINT, time=100, save_every=50, track=track, track_every=50)
    assert sim.series.columns == ["cell", "t", *names]
    assert sim.series["t"].to_list() == [0, 50, 100]
    frames = sim.trajectories.sel(cell=0)
    np.testing.assert_allclose(sim.series["u_mean"], frames.u.mean(["y", "x"]), rtol=1e-5)
    if "most" in names:
        most = np.maximum(frames.u, frames.v).mean(["y", "x"])
        np.testing.assert_allclose(sim.series["most"], most, rtol=1e-5)


def test_a_lone_cell_keeps_the_mesh_that_it_chose():
    sim = feedkill.simulate(model="schnakenberg", length=300, time=0.1)
    side = sim.cells["nx"].item()
    assert side > 128
    assert sim.fields.u.shape == (1, side, side)
    assert sim.fields.x[-1] == pytest.approx(300 - 150 / side)
