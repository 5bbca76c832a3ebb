"""Pictures as people really save them, given to `classify` and `match`."""

import json

import matplotlib as mpl
import matplotlib.style
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imsave
from PIL import Image

import feedkill

Y, X = np.mgrid[:256, :256] / 4
SPOTS = np.cos(X) + 2 * np.cos(X / 2) * np.cos(0.866 * Y)
SHARES = (SPOTS - SPOTS.min()) / np.ptp(SPOTS)
RADIUS = np.hypot(X - 32, Y - 32) / np.hypot(32, 32)
MAPS = ["jet", "turbo", "viridis", "hot", "gray", "coolwarm", "RdBu_r", "seismic", "Spectral_r"]


@pytest.fixture
def classify(command):
    return lambda *arguments: json.loads(command("classify", *arguments, "--json"))


def save_grey(name, shares):
    Image.fromarray(np.uint8(255 * np.clip(shares, 0, 1))).save(name)


@pytest.mark.parametrize("name", MAPS)
@pytest.mark.parametrize(("sign", "pattern"), [(1, "spots"), (-1, "holes")])
def test_a_colour_map_is_read_back_and_a_frame_is_left_out(classify, name, sign, pattern):
    imsave("plain.png", sign * SPOTS, cmap=name)
    figure = Figure()
    axes = figure.subplots()
    figure.colorbar(axes.imshow(sign * SPOTS, cmap=name))
    axes.set(title="u at t = 100", xlabel="x")
    figure.savefig("plot.png")
    figure.savefig("plot.jpg", bbox_inches="tight", dpi=150)
    found = [classify(file)["pattern"] for file in ("plain.png", "plot.png", "plot.jpg")]
    assert found == [pattern] * 3


def test_the_direction_of_a_diverging_map_is_stated(classify):
    imsave("map.png", SPOTS, cmap="RdBu")
    assert "red as the high values" in classify("map.png")["pattern_reason"]
    assert classify("map.png", "--invert")["pattern"] == "spots"


@pytest.mark.parametrize("name", ["hsv", "twilight", "nipy_spectral", "tab20"])
@pytest.mark.parametrize("power", [1, 3])
def test_colours_that_cannot_be_read_get_no_label(classify, name, power):
    imsave("map.png", SHARES**power, cmap=mpl.colormaps[name])
    found = classify("map.png")
    assert (found["pattern"], found["pattern_confidence"]) == ("unclassified", 0)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("counts.png", np.uint16(1023 * SHARES)),
        ("counts.tif", np.uint16(2000 + 300 * SHARES)),
        ("bytes.tiff", np.uint8(255 * SHARES)),
        ("reals.tif", np.float32(1e4 * SPOTS)),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_what_a_microscope_writes_is_read(classify, name, values):
    Image.fromarray(values).save(name)
    assert classify(name)["pattern"] == "spots"


@pytest.mark.parametrize(
    "light", [1 - 0.6 * RADIUS**2, 0.35 + 0.65 * X / 64, np.exp(-(((X - 10) / 60) ** 2) - Y / 150)]
)
@pytest.mark.parametrize(("shares", "pattern"), [(SHARES, "spots"), (1 - SHARES, "holes")])
def test_uneven_light_leaves_the_label(classify, light, shares, pattern):
    save_grey("lit.jpg", light * (0.3 + 0.7 * shares))
    assert classify("lit.jpg")["pattern"] == pattern


def test_a_plot_on_a_dark_ground_is_read(classify):
    with mpl.style.context("dark_background"):
        figure = Figure()
        figure.colorbar(figure.subplots().imshow(SPOTS))
        figure.savefig("dark.jpg")
    assert "viridis" in classify("dark.jpg")["pattern_reason"]


def test_a_plain_gradient_is_no_pattern(classify):
    save_grey("ramp.png", 0.3 + X / 200)
    assert classify("ramp.png")["pattern"] in ("unclassified", "front")


def test_one_spot_on_white_ground_is_no_plot(classify):
    save_grey("spot.png", 0.5 + 0.5 * np.tanh((RADIUS - 0.4) * 40))
    assert classify("spot.png")["pattern"] != "uniform"


def test_polarity_and_lighting_leave_a_match_where_it_was():
    values = {"K": "0:0.25:0.025", "a": 0.01, "c": 1.2}
    run = feedkill.sweep(model="gierer-meinhardt", set=values, out="run", no_figures=True)
    u = run.fields.isel(cell=2).to_dataarray()[0].to_numpy()
    shares = np.kron((u - u.min()) / np.ptp(u), np.ones((2, 2)))
    y, x = np.mgrid[-1 : 1 : len(shares) * 1j, -1 : 1 : len(shares) * 1j]
    pictures = {"dark": 1 - shares, "vignette": (0.4 + 0.6 * shares) * (1 - 0.15 * (x**2 + y**2))}
    for name, values in pictures.items():
        save_grey(f"{name}.png", values)
        best = feedkill.match(f"{name}.png", run).row(0, named=True)
        assert abs(best["K"] - 0.05) < 0.03, name
