"""Pictures in: classifying them, starting from them, and finding them in a run."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib import colormaps
from PIL import Image

import feedkill

Y, X = np.mgrid[:200, :260] * (2 * np.pi / 22)
STRIPES = np.sin(0.8 * X + 0.6 * Y)
SPOTS = sum(np.cos(X * np.cos(turn) + Y * np.sin(turn)) for turn in (0.2, 2.294, 4.389))
QUIET = {"backend": "cpu", "no_figures": True}
MAP = QUIET | {"model": "brusselator", "set": {"b": [6, 6.78, 8, 15]}, "size": 96}


def shares(field):
    return (field - field.min()) / np.ptp(field)


def grey(field):
    return Image.fromarray((255 * shares(field)).astype("uint8"))


@pytest.fixture(scope="module")
def brusselator(tmp_path_factory):
    return feedkill.sweep(**MAP, out=tmp_path_factory.mktemp("match") / "run")


def save_turned(field, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    grey(field).save(path, exif=exif)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("grey.png", lambda field, path: grey(field).save(path)),
        ("poor.JPG", lambda field, path: grey(field).save(path, quality=30)),
        ("print.jpeg", lambda field, path: grey(field).convert("CMYK").save(path)),
        ("turned.jpg", save_turned),
        ("misnamed.png", lambda field, path: grey(field).save(path, "JPEG")),
        ("ink.png", lambda field, path: grey(field).convert("1", dither=0).save(path)),
        ("huge.png", lambda field, path: grey(field).resize((2600, 2000), 0).save(path)),
        ("deep.png", lambda it, path: Image.fromarray((6e4 * shares(it)).astype("u2")).save(path)),
        (
            "coloured.jpg",
            lambda field, path: Image.fromarray(
                colormaps["RdYlBu"](shares(field), bytes=True)[..., :3]
            ).save(path),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_picture_has_its_pattern_and_no_dynamics(name, save):
    for field, pattern in [(SPOTS, "spots"), (-SPOTS, "holes"), (STRIPES, "stripes")]:
        save(field, name)
        label = feedkill.classify(name)
        assert (label["pattern"], label["dynamics"], label["regime"]) == (pattern, None, None)


def test_dark_spots_a_blank_and_noise():
    grey(-SPOTS).save("dark.png")
    assert feedkill.classify("dark.png", invert=True)["pattern"] == "spots"
    Image.new("RGB", (50, 40), "teal").save("blank.png")
    assert feedkill.classify("blank.png")["pattern"] == "uniform"
    grey(np.random.default_rng(0).random((90, 90))).save("noise.png")
    assert feedkill.classify("noise.png")["pattern"] == "unclassified"


@pytest.mark.parametrize(("factor", "shift"), [(0.1, 0.4), (1e-30, 0), (1e20, 0), (1, -1e6)])
def test_no_factor_or_shift_changes_the_label_of_an_array(factor, shift):
    assert feedkill.classify(factor * SPOTS + shift)["pattern"] == "spots"
    wave = np.sin(X[0] - np.arange(80)[:, None] / 2)
    label = feedkill.classify(factor * wave + shift, frame_dt=1e-3, axes="tx", boundary="neumann")
    assert (label["pattern"], label["dynamics"]) == ("waves", "moving")
    assert label["wave_speed"] == pytest.approx(22 / (4 * np.pi) * 1e3, rel=0.03)


def test_what_is_no_picture_or_too_large_is_refused(brusselator):
    grey(SPOTS).save("whole.png")
    Path("cut.png").write_bytes(Path("whole.png").read_bytes()[:900])
    Path("words.jpg").write_text("not a picture")
    Image.new("1", (9000, 8000)).save("vast.png")
    for name, message in [
        ("cut.png", "is no picture"),
        ("words.jpg", "is no picture"),
        ("vast.png", "the limit is 64 million"),
        ("absent.png", "absent.png"),
    ]:
        with pytest.raises(ValueError, match=message):
            feedkill.classify(name)
        with pytest.raises(ValueError, match=message):
            feedkill.match(name, brusselator)
        with pytest.raises(ValueError, match=message):
            feedkill.sweep(feed=0.04, kill=0.06, start=name, out="run")
    assert not Path("run").exists()
    with pytest.raises(ValueError, match="is flat"):
        feedkill.match(np.ones((30, 30)), brusselator)


def test_the_bright_parts_of_a_picture_are_the_start():
    drawing = np.zeros((30, 40), "uint8")
    drawing[:10, :8] = 255
    Image.fromarray(drawing).save("corner.png")
    ink = drawing[::-1] / 255
    unstepped = QUIET | {"start": "corner.png", "time": 0, "length": 0.4}
    run = feedkill.sweep(feed=0.04, kill=0.06, out="run", **unstepped)
    np.testing.assert_allclose(run.fields.v[0], ink / 4, atol=1e-6)
    run = feedkill.sweep(model="brusselator", size=(80, 60), out="other", **unstepped)
    np.testing.assert_allclose(run.fields.u[0, -3, [3, 70]], [9, 4.5], rtol=1e-6)


def test_a_cropped_jpeg_of_another_seed_finds_its_cell(brusselator):
    other = feedkill.sweep(**MAP, seed=5, out="other")
    for cell in (1, 2, 3):
        grey(other.fields.u[cell, 20:100, 10:85].values).resize((190, 200)).save("photo.jpg")
        found = feedkill.match("photo.jpg", brusselator, out="figures")
        assert found.row(0, named=True).items() >= {"cell": cell, "species": "u"}.items()
        assert found["distance"].is_sorted()
        assert found["fits"].to_list() == [True, False, False]
    assert Path("figures/match.png").exists()
    assert feedkill.match(other.fields.v[2], brusselator.path, species="v")["b"][0] == 8
    with pytest.warns(RuntimeWarning, match="no cell looks much like"):
        feedkill.match(np.exp(-np.hypot(X - 30, Y - 25)), brusselator)


def test_a_parameter_is_not_replaced_by_a_key_of_the_match():
    stripes = np.tile(2 + np.sin(np.arange(64) * np.pi / 4), (64, 1))
    model = {"equations": {"u": "distance*lap(u)"}, "parameters": {"distance": 0.01}}
    run = feedkill.simulate(model=model, start=stripes[None], length=64, time=1, backend="cpu")
    with pytest.raises(ValueError, match="a key distance of its own; rename that parameter"):
        feedkill.match(stripes, run)
