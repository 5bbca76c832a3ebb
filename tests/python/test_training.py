import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

import feedkill
from feedkill import _frames

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore:.*finer than their mesh", "ignore:.*has nothing random"
)

FIXTURES = Path(__file__).parents[1] / "fixtures"
# To YAML a bare `no` is false, and the values are small enough to be written with an exponent.
MODEL = {
    "equations": {"no": "D*lap(no) - r*no", "c": "lap(c) + no"},
    "parameters": {"D": 0.5, "r": 0.1},
    "init": {"no": "1e-5*rand", "c": "rand"},
}
SET = {"model": MODEL, "size": (8, 6), "length": 8, "dt": 0.05, "time": 2, "save_every": 0.5}
SHAPES = [
    pytest.param((8, 1), "periodic", "x", id="line"),
    pytest.param((8, 6), "neumann", "xy", id="plane"),
    pytest.param((8, 6, 4), "dirichlet", "xyz", id="solid"),
]


def sweep(**keywords):
    return feedkill.sweep(**SET | keywords, backend="cpu", no_figures=True, out="run")


def opened(split, folder="well"):
    (path,) = Path(folder, "data", split).glob("*.hdf5")
    return h5py.File(path)


def frames_of(run, species, cells, axes="xy"):
    frames = run.trajectories[species].sel(cell=cells)
    frames = frames.squeeze("y") if axes == "x" else frames
    return frames.transpose("cell", "time", *axes).values.astype("float32")


@pytest.mark.parametrize(("size", "boundary", "axes"), SHAPES)
def test_the_layout(size, boundary, axes):
    run = sweep(size=size, boundary=boundary, set={"r": "0.1:1:0.1"}, distinct_starts=True)
    splits = run.to_well("well")
    assert [len(splits[name]) for name in ("train", "valid", "test")] == [8, 1, 1]
    assert sorted(cell for cells in splits.values() for cell in cells) == list(range(10))
    parameters = ["D", "r", *(["no_wall", "c_wall"] if boundary == "dirichlet" else [])]
    for split, cells in splits.items():
        with opened(split) as file:
            assert (file.attrs["dataset_name"], file.attrs["grid_type"]) == ("well", "cartesian")
            assert file.attrs["n_spatial_dims"] == len(axes)
            assert file.attrs["n_trajectories"] == len(cells)
            assert file.attrs["D"] == 0.5
            assert json.loads(file.attrs["feedkill_spec"]) == run.spec
            assert file["cell"][:].tolist() == cells
            assert list(file["dimensions"].attrs["spatial_dims"]) == list(axes)
            for axis in ("time", *axes):
                np.testing.assert_allclose(file["dimensions"][axis], run.trajectories[axis])
                assert not file["dimensions"][axis].attrs["sample_varying"]
            assert list(file["scalars"].attrs["field_names"]) == parameters
            # The values at the walls come from the random starts, so they differ between cells.
            assert list(file.attrs["simulation_parameters"]) == ["D"]
            assert "r" not in file.attrs
            for name in parameters:
                np.testing.assert_allclose(file["scalars"][name], run.cells[name][cells], rtol=1e-7)
            names = [list(file[f"t{order}_fields"].attrs["field_names"]) for order in range(3)]
            assert names == [["no", "c"], [], []]
            for species, array in file["t0_fields"].items():
                np.testing.assert_array_equal(
                    array, frames_of(run, species, cells, axes), strict=True
                )
                assert list(array.attrs["dim_varying"]) == [True] * len(axes)
            walls = file["boundary_conditions"].values()
            for wall, axis, side in zip(walls, axes, size, strict=False):
                assert wall.attrs["bc_type"] == ("PERIODIC" if boundary == "periodic" else "WALL")
                assert list(wall.attrs["associated_dims"]) == [axis]
                assert np.flatnonzero(wall["mask"]).tolist() == [0, side - 1]
            assert len(walls) == len(axes)


@pytest.mark.parametrize("block", [1, 2, 256])
def test_the_statistics_are_the_training_splits_however_the_frames_are_read(monkeypatch, block):
    monkeypatch.setattr(_frames, "_BLOCK_FRAMES", block)
    run = sweep(replicates=5)
    train = run.to_well("well")["train"]
    stats = yaml.safe_load(Path("well/stats.yaml").read_text())
    for species in ("no", "c"):
        frames = frames_of(run, species, train)
        with opened("train") as file:
            np.testing.assert_array_equal(file["t0_fields"][species], frames)
        for suffix, values in (("", frames), ("_delta", np.diff(frames, axis=1))):
            values = values.astype("float64")
            found = [stats[name + suffix][species] for name in ("mean", "std", "rms")]
            assert found == pytest.approx(
                [values.mean(), values.std(), np.sqrt(np.mean(values**2))], rel=1e-9, abs=0
            )


def test_the_seed_and_the_shares_decide_the_split():
    run = sweep(replicates=20)
    first, again, other = (run.to_well(f"well{n}", seed=seed) for n, seed in enumerate((1, 1, 2)))
    assert first == again != other
    halves = run.to_well("well", split=(0.75, 0, 0.25), name="heat", precision=64)
    assert {name: len(cells) for name, cells in halves.items()} == {"train": 15, "test": 5}
    with opened("test") as file:
        assert (file.attrs["dataset_name"], file["t0_fields/c"].dtype) == ("heat", "float64")


@pytest.mark.parametrize("start", ["fourier", "fourier-2", "gaussians", "gaussians-3"])
def test_distinct_random_starts_and_a_burn_in(start):
    keywords = {
        "model": "brusselator",
        "set": {"b": "5:7:1"},
        "size": 16,
        "length": 16,
        "dt": 0.002,
    }
    keywords |= {"start": start, "distinct_starts": True, "time": 1, "save_every": 0.25}
    whole, late = feedkill.simulate(**keywords), feedkill.simulate(**keywords, burn_in=0.5)
    assert whole.cells["seed"].n_unique() == 3
    (cell,) = late.to_well("well")["test"]
    with opened("test") as file:
        assert file["dimensions/time"][:].tolist() == [0.5, 0.75, 1]
        np.testing.assert_array_equal(file["t0_fields/u"], frames_of(whole, "u", [cell])[:, 2:])


@pytest.mark.parametrize(
    "keywords",
    [{}, {"burn_in": 1}, {"distinct_starts": True, "init": {"no": "x", "c": "y"}}],
    ids=["one-seed", "burn-in", "nothing-random"],
)
def test_a_start_that_is_shared_across_splits_is_warned_of(keywords):
    run = sweep(set={"r": [1, 2, 3]}, **keywords)
    with pytest.warns(RuntimeWarning, match="3 of 3 cells share their start.*distinct_starts"):
        run.to_well("well")
    assert run.to_well("whole", split=(1, 0, 0)) == {"train": [0, 1, 2]}


def test_cells_that_diverged_are_left_out():
    growth = {"equations": {"u": "lap(u) + r*u^2"}, "init": {"u": "1 + rand"}}
    with pytest.warns(RuntimeWarning, match="diverged"):
        run = sweep(model=growth, set={"r": [-1, -0.5, 5]})
    with pytest.warns(RuntimeWarning, match="1 of 3 cells diverged, and are left out"):
        assert run.to_well("well", split=(1, 0, 0)) == {"train": [0, 1]}


def test_cells_with_their_own_length_and_time_get_their_own_coordinates():
    keywords = {"model": "brusselator", "set": {"b": [7, 9]}, "size": 16}
    sim = feedkill.simulate(**keywords, save_every="auto")
    assert sim.cells["length"].n_unique() > 1
    sim.to_well("well", split=(1, 0, 0))
    with opened("train") as file:
        x, time = file["dimensions/x"], file["dimensions/time"]
        assert x.attrs["sample_varying"]
        np.testing.assert_allclose(x[:, 0] + x[:, -1], sim.cells["length"], rtol=1e-6)
        np.testing.assert_allclose(time[..., -1], sim.cells["time"], rtol=1e-6)


def test_frames_that_were_resampled_are_warned_of():
    sim = feedkill.simulate(model="schnakenberg", set={"Dv": 400}, time=0.2, save_every=0.1)
    with pytest.warns(RuntimeWarning, match="resampled to 128 a side"):
        sim.to_well("well", split=(1, 0, 0))


def test_released_formats_are_exported():
    old = feedkill.open(FIXTURES / "format-1")
    old.to_well("well", split=(1, 0, 0))
    with opened("train") as file:
        assert list(file["scalars"].attrs["field_names"]) == ["F", "k", "Du", "Dv"]
        np.testing.assert_array_equal(file["t0_fields/v"], frames_of(old, "v", [0, 1, 2, 3]))
    unfinished = feedkill.open(FIXTURES / "format-2-unfinished")
    with pytest.warns(RuntimeWarning, match="is unfinished"):
        cells = unfinished.to_well("part", split=(1, 0, 0))["train"]
    assert cells == unfinished.cells["cell"].to_list()


def test_only_an_export_is_overwritten_and_only_when_asked():
    run = sweep(replicates=3)
    run.to_well("well")
    Path("well/notes.txt").write_text("mine")
    with pytest.raises(ValueError, match="overwrite=True"):
        run.to_well("well")
    run.to_well("well", split=(1, 0, 0), overwrite=True)
    assert [path.name for path in Path("well/data").iterdir()] == ["train"]
    assert Path("well/notes.txt").read_text() == "mine"
    with pytest.raises(ValueError, match="name a new folder"):
        run.to_well("run", overwrite=True)


def test_missing_frames_are_refused_and_leave_nothing():
    run = sweep(replicates=3)
    for shard in Path("run/trajectories.zarr/c").glob("c.*"):
        shard.unlink()
    with pytest.raises(ValueError, match=r"c\.0\.0\.0\.0 is missing"):
        run.to_well("well")
    assert [path.name for path in Path().iterdir()] == ["run"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"split": (0.8, 0.2)}, "give three"),
        ({"split": (80, 10, 10)}, "add up to 1"),
        ({"split": (1.2, -0.1, -0.1)}, "add up to 1"),
        ({"split": 0.8}, "give three"),
        ({}, "3 splits need as many cells, and there are 1"),
        ({"seed": -1}, "seed"),
        ({"precision": 16}, "give 32 or 64"),
    ],
)
def test_bad_input_is_explained_and_leaves_nothing(keywords, message):
    with pytest.raises(ValueError, match=message):
        feedkill.simulate(**SET).to_well("well", **keywords)
    assert list(Path().iterdir()) == []


def test_a_run_without_trajectories_says_how_to_get_them():
    with pytest.raises(FileNotFoundError, match="save_every"):
        sweep(save_every=None).to_well("well")
