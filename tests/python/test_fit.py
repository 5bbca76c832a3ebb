"""Fits of pictures that Schnakenberg's model has made at known parameters."""

import os
import pickle
import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import feedkill

CELLS = {"model": "schnakenberg", "size": 48, "length": 60, "time": 100, "backend": "cpu"}
FIT = CELLS | {"set": {"Dv": "log:10:200"}, "picture_width": 60, "budget": 24, "no_figures": True}
TRUTH = 70


@pytest.fixture(scope="module")
def picture():
    return feedkill.simulate(**CELLS, set={"Dv": TRUTH}, seed=0).fields.u[0]


@pytest.fixture(scope="module")
def found(picture, tmp_path_factory):
    return feedkill.fit(picture, **FIT | {"no_figures": False}, out=tmp_path_factory.mktemp("fit"))


def assert_recovered(fit):
    assert fit.resembles
    assert list(fit.parameters) == ["Dv"]
    estimate = fit.parameters["Dv"]
    assert estimate["constrained"]
    assert estimate["low"] <= estimate["high"] < 3 * estimate["low"]
    # One picture in ten lies outside its 90% interval, but not by much.
    assert 0.9 * estimate["low"] < TRUTH < 1.1 * estimate["high"]
    assert estimate["best"] == pytest.approx(TRUTH, rel=0.35)


def test_a_fit_recovers_a_parameter(found):
    assert_recovered(found)
    assert (found.species, found.inverted, found.run.cells.height) == ("u", False, 24)
    assert found.run.cells.filter(cell=found.best_cell)["Dv"][0] == found.parameters["Dv"]["best"]
    assert feedkill.open(found.path).cells.equals(found.run.cells)


def test_a_dark_tiff_with_a_pair_of_ends(picture):
    shades = (picture.max() - picture) / (picture.max() - picture.min())
    Image.fromarray((65535 * shades.values[::-1]).astype(np.uint16)).save("dark.tif")
    fit = feedkill.fit("dark.tif", **FIT | {"set": {"Dv": (20, 200)}}, species="u", out="fit")
    assert_recovered(fit)
    assert fit.inverted
    assert fit.figures == []
    Path("dark.tif").unlink()
    assert fit.plot().name == "fit"


def test_figures_and_the_display(found):
    before = {path: path.read_bytes() for path in found.path.rglob("*") if path.is_file()}
    assert found.figures == [found.path / "figures/fit.png"]
    assert found.plot(dpi=300).data == found.figures[0].read_bytes()
    assert "Skin" in found.plot(title="Skin", out="fit.svg").read_text()
    assert before == {path: path.read_bytes() for path in found.path.rglob("*") if path.is_file()}
    assert "90% interval" in found._repr_html_()
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)
    assert "Dv = " in repr(found)


def test_a_model_that_makes_nothing_like_the_picture_says_so(picture):
    with pytest.warns(RuntimeWarning, match="makes nothing like"):
        fit = feedkill.fit(picture, **FIT | {"set": {"Dv": (1, 5)}, "start": "noise"}, out="fit")
    assert not fit.resembles
    assert not fit.parameters["Dv"]["constrained"]
    assert (fit.best_cell, fit.distance) == (None, None)
    assert "nothing like the picture" in repr(fit)
    assert "nothing like the picture" in fit._repr_html_()


def test_an_interrupted_fit_resumes(picture, script, eventually, assert_same_run):
    np.save("picture.npy", picture)
    slow = FIT | {"time": 1500, "no_early_stop": True, "threads": 1}
    process = script(f"import feedkill; feedkill.fit('picture.npy', out='fit', **{slow})")
    eventually(lambda: list(Path("fit/fields.zarr").glob("u/c.*")))
    os.killpg(process.pid, signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate()[1]
    assert not Path("fit/fit.json").exists()
    resumed, whole = (feedkill.fit("picture.npy", **slow, out=it) for it in ("fit", "whole"))
    assert resumed.parameters == whole.parameters
    assert_same_run(resumed.run, whole.run)


@pytest.mark.filterwarnings("ignore:the start .* has nothing random")
def test_a_start_in_memory(picture):
    start = (
        np.array([2.01, 0.495])[:, None, None] + np.random.default_rng(0).random((2, 48, 48)) / 50
    )
    fit = feedkill.fit(picture, **FIT, start=start, out="fit")
    assert_recovered(fit)
    assert fit.plot().name == "fit"


def test_another_fit_in_the_same_out_is_refused(picture):
    feedkill.fit(picture, **FIT, out="fit")
    other = FIT | {"set": {"Dv": (30, 150)}}
    with pytest.raises(ValueError, match="overwrite"):
        feedkill.fit(picture, **other, out="fit")
    assert feedkill.fit(picture, **other, out="fit", overwrite=True).run.cells["Dv"].min() >= 30


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"picture": np.ones((48, 48))}, "picture.npy is flat"),
        ({"picture": "missing.png"}, "missing.png"),
        ({"picture": {"u": 1}}, "picture: this dict cannot be used"),
        ({"set": {"Dv": (200, 10)}}, "in rising order"),
        ({"set": {"Dv": [10, 20, 30]}}, "give its two ends"),
        ({"set": {"Dv": 40}}, "give the ranges"),
        ({"budget": 3}, "from 20 to"),
    ],
)
def test_bad_input_is_explained(picture, changes, message):
    with pytest.raises(ValueError, match=message):
        feedkill.fit(**FIT | {"picture": picture} | changes, out="fit")
    assert not Path("fit").exists()
