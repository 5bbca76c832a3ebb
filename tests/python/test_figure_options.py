"""What the flags of a figure change, read from the figure as data."""

import base64
import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import feedkill

CHECKOUT = Path(__file__).resolve().parents[2]
RATES = {"u": "lap(u) + alpha - u + u^2*v", "v": "D*lap(v) + beta_1 - u^2*v"}
SMALL = {"size": 32, "length": 40, "time": 150, "no_figures": True}


@pytest.fixture
def drawn(command):
    def draw(run, name, *flags):
        command("plot", run, "--format", "json", "--figure", name, "--out", "drawn", *flags)
        return json.loads(Path(f"drawn/{name}.json").read_text())

    return draw


def test_axes_are_named_and_smooth_borders_keep_every_cell(drawn):
    values = {"alpha": "0.05:0.35:0.1", "beta_1": "0.8:2:0.3", "D": 30}
    run = feedkill.sweep(equation=RATES, set=values, **SMALL, out="run")
    plain = drawn("run", "phase_diagram")["panels"][0]
    assert [plain[side]["label"] for side in "xy"] == ["α", "β₁"]  # noqa: RUF001
    named = drawn("run", "phase_diagram", "--smooth", "--xlabel", "supply", "--label", "D=ratio")
    smooth = named["panels"][0]
    assert smooth["x"]["label"] == "supply"
    assert "ratio\xa0=\xa030" in named["caption"]

    image = Image.open(io.BytesIO(base64.b64decode(smooth["items"][0]["png"])))
    rectangles = [it for it in plain["items"] if it["kind"] == "rectangle"][1:]
    assert len(rectangles) == len(run.cells)
    assert len({it["colour"] for it in rectangles}) > 1
    for rectangle in rectangles:
        centre = zip("xy", np.mean(rectangle["points"], axis=0), strict=True)
        x, y = (np.interp(value, smooth[side]["range"], [0, 1]) for side, value in centre)
        pixel = image.getpixel((int(x * image.width), int((1 - y) * image.height)))
        assert f"#{bytes(pixel).hex()}" == rectangle["colour"]


def test_a_sample_of_three_parameters_is_drawn_as_shares(drawn):
    values = {"alpha": "0.02:0.4", "beta_1": "0.8:2", "D": "log:5:60"}
    feedkill.sweep(equation=RATES, set=values, sample=60, **SMALL, out="run")
    figure = drawn("run", "phase_diagram")
    pies = figure["panels"][0]["items"]
    assert len(pies) == 9
    assert max(len(pie["parts"]) for pie in pies) > 1
    assert "also differ in" in figure["caption"]


def test_a_heat_map_leaves_out_pearsons_points_off_the_grid(drawn):
    figure = drawn(CHECKOUT / "data/pearson", "heatmap_u_mean", "--column", "u_mean", "--no-curves")
    assert {it["kind"] for it in figure["panels"][0]["items"]} == {"rectangle"}


def test_the_uniform_state_between_fixed_walls_loses_stability_at_the_first_eigenvalue(command):
    flags = "--set r=15 --length 1 --wall u=0 --init u=0.5*sin(pi*x) --vary r=2:30 --format json"
    command("continue", "--equation", "u=lap(u) + r*u*(1 - u)", *flags.split(), "--out", "branch")
    branch, _ = json.loads(Path("branch/figures/branch.json").read_text())["panels"]
    stable, unstable = branch["items"][:2]
    assert unstable["dashes"]
    assert not stable["dashes"]
    assert stable["points"][-1] == pytest.approx([np.pi**2, 0], abs=1e-4)


def test_a_branch_is_drawn_beside_its_uniform_state(command):
    flags = "--model schnakenberg --start turing --vary b=1:6 --format json --xlabel supply"
    command("continue", *flags.split(), "--out", "branch")
    branch, profiles = json.loads(Path("branch/figures/branch.json").read_text())["panels"]
    assert (branch["x"]["label"], profiles["x"]["label"]) == ("supply", "x")
    unstable, stable = branch["items"][:2]
    assert unstable["dashes"]
    assert not stable["dashes"]
    b, u = np.transpose(unstable["points"])
    np.testing.assert_allclose(u, b + 0.01, rtol=1e-6)
    assert b[-1] == pytest.approx(4.115, abs=0.03)
