from pathlib import Path

import numpy as np
import pytest

import feedkill


def test_stability_of_a_turing_point():
    answer = feedkill.stability(feed=0.055, kill=0.0618)
    assert answer["region"] == "turing"
    blue = next(state for state in answer["states"] if state["name"] == "blue")
    assert (blue["u"], blue["v"]) == pytest.approx((0.455736327, 0.256288545), abs=1e-9)
    assert blue["eigenvalues"][0] == pytest.approx([-0.001941909, 0.035271787], abs=1e-9)


def test_equal_diffusion_has_no_turing_instability():
    assert feedkill.stability(0.055, 0.0618, du=1e-5, dv=1e-5)["region"] == "blue_stable"


def test_stability_of_a_preset():
    assert feedkill.stability(preset="spots") == feedkill.stability(0.035, 0.065)


def test_stability_refuses_a_negative_rate():
    with pytest.raises(ValueError, match="is negative"):
        feedkill.stability(-0.01, 0.06)


BRUSSELATOR = {"u": "Du*lap(u) + a - (b + 1)*u + u^2*v", "v": "Dv*lap(v) + b*u - u^2*v"}


@pytest.mark.parametrize(
    "source",
    [
        {"model": "brusselator"},
        {"model": Path("saved.toml")},
        {"model": {"equations": BRUSSELATOR}},
        {"equation": BRUSSELATOR},
    ],
    ids=["name", "file", "dict", "equation"],
)
def test_stability_of_a_typed_model(command, source):
    Path("saved.toml").write_text(command("models", "brusselator"))
    point = {"a": np.float32(2), "b": 3, "Du": 1, "Dv": "max(Du, 2)"}
    (state,) = feedkill.stability(**source, set=point, watch="v")["states"]
    assert (state["u"], state["v"]) == pytest.approx((2, 1.5))
    # The Jacobian has the trace b - 1 - a^2 and the determinant a^2.
    assert state["eigenvalues"][0] == pytest.approx([-1, np.sqrt(3)])


def test_stability_passes_watch_on():
    with pytest.raises(ValueError, match='"w" is no species'):
        feedkill.stability(model="brusselator", watch="w")


@pytest.mark.parametrize("b", ["1:30", (1, 30), np.linspace(1, 30, 5)], ids=str)
def test_a_range_gives_the_bifurcations_along_it(b):
    found = feedkill.stability(model="brusselator", set={"b": b})["bifurcations"]
    expected = {"turing": (1 + 4.5 / np.sqrt(8)) ** 2, "hopf": 1 + 4.5**2}
    assert {one["kind"]: one["b"] for one in found} == pytest.approx(expected, rel=1e-5)


def test_two_ranges_give_the_curves_in_their_plane():
    answer = feedkill.stability(model="brusselator", set={"a": "1:4", "b": "1:20"})
    assert answer["plane"] == ["a", "b"]
    a, b = np.transpose(next(one["points"] for one in answer["curves"] if one["kind"] == "hopf"))
    assert np.ptp(a) > 2
    np.testing.assert_allclose(b, 1 + a**2, rtol=1e-3)


def test_saved_frames_get_the_label_of_their_run():
    run = feedkill.sweep(
        feed=0.04,
        kill=0.065,
        size=128,
        length=1.25,
        time=30_000,
        save_every=500,
        backend="cpu",
        no_figures=True,
        out="run",
    )
    frames = run.trajectories.u.sel(cell=0, time=slice(25_000, None))
    label = feedkill.classify(frames, frame_dt=500, length=1.25)
    assert label["regime"] == run.cells["regime"].item() == "lambda"
    assert label["wavelength"] == run.cells["wavelength"].item()

    turned = frames.transpose("y", "x", "time")
    assert feedkill.classify(turned, frame_dt=500, length=1.25, axes="yxt") == label
    of_v = run.trajectories.v.sel(cell=0, time=slice(25_000, None))
    assert feedkill.classify(of_v, frame_dt=500, length=1.25, species="v")["regime"] == "lambda"


def test_one_frame_is_measured_in_the_units_given():
    stripes = np.tile(0.6 + 0.3 * np.sin(2 * np.pi * np.arange(128) / 16), (64, 1))
    assert feedkill.classify(stripes)["wavelength"] == pytest.approx(16, rel=0.01)
    assert feedkill.classify(stripes, length=2)["wavelength"] == pytest.approx(0.25, rel=0.01)


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (np.ones((3, 8, 8)), "give the time between them"),
        (np.ones((2, 2, 2, 8, 8)), "save one species alone"),
        (np.full((8, 8), 255, dtype="uint8"), "u lies between 0 and 1"),
    ],
)
def test_classify_refuses_what_is_not_frames_of_u(frames, message):
    with pytest.raises(ValueError, match=message):
        feedkill.classify(frames, species="u")
