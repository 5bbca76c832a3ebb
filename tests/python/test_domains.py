"""Walls, shapes, growth and swept settings from Python. data/general.toml has the exact cases."""

import json
import subprocess
from pathlib import Path

import h5py
import numpy as np
import polars as pl
import pytest
import yaml
from distributed import Client, LocalCluster
from PIL import Image
from polars.testing import assert_frame_equal

import feedkill
from feedkill._command import executable

QUIET = {"backend": "cpu", "no_figures": True}
HEAT = {"equation": {"u": "lap(u)"}, "init": {"u": 1}, "length": 2, "time": 0.1, **QUIET}
SCHNAKENBERG = {"u": "lap(u) + a - u + u^2*v", "v": "40*lap(v) + 0.9 - u^2*v"}
CIRCLE = "R^2 - (x - 1)^2 - (y - 1)^2"
# The lowest eigenvalue of the unit disc with u = 0 on its rim is the square of J0's first zero.
DISC_RATE = 2.404825557695773**2


def decay_rates(results):
    """The rate at which the tracked mean of each cell falls over its last interval."""
    last = results.series.group_by("cell", maintain_order=True).tail(2)
    times, means = (last[name].to_numpy().reshape(-1, 2) for name in ("t", "u"))
    return -np.diff(np.log(means)).ravel() / np.diff(times).ravel()


def assert_same_results(run, expected, by):
    """An extended run numbers its cells in another order, so they are sorted ``by`` columns."""
    assert run.complete
    ours, theirs = (it.cells.sort(by) for it in (run, expected))
    assert_frame_equal(ours.drop("cell"), theirs.drop("cell"), check_exact=True)
    for species in expected.fields:
        np.testing.assert_array_equal(
            run.fields[species].sel(cell=ours["cell"].to_numpy()),
            expected.fields[species].sel(cell=theirs["cell"].to_numpy()),
        )


@pytest.fixture
def letter():
    """Saves a picture of an L, which no flip maps onto itself, and returns it with y upwards."""
    inside = np.zeros((24, 32), bool)
    inside[2:22, 4:12] = inside[2:8, 4:28] = True
    Image.fromarray(inside[::-1] * np.uint8(255)).save("letter.png")
    return inside


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"shape": "-1 - x"}, "the shape is empty"),
        ({"shape": "R - x", "set": {"R": [1, -1]}}, "the shape is empty at R = -1"),
        ({"shape": "disc", "size": (16, 1)}, "a line has no shape"),
        ({"shape": "missing.png"}, "missing.png"),
        ({"wall": {"u@middle": 0}}, 'there is no side "middle"'),
        ({"wall": {"u@top": 0}, "size": (16, 1)}, "has no side top"),
        ({"wall": {"u@front": 0}}, "has no side front"),
        ({"wall": {"u@rim": 0}}, "no rim without a --shape"),
        (
            {"wall": {"u@left": 0}, "boundary": "periodic"},
            "left cannot be both periodic and a wall",
        ),
        ({"wall": {"u@top": 0}, "boundary": ["neumann", "periodic"]}, "top cannot be both"),
        ({"growth": "1 - 20*t"}, "must be positive"),
        ({"growth": "-1"}, "must be positive"),
        ({"growth": "2 + t"}, "must begin at 1"),
        ({"growth": "1 + t", "time": "auto"}, "give a --time"),
        ({"equation": {"u": "-lap(lap(u))"}, "wall": {"u@left": 0}}, "needs two conditions"),
        ({"shape": "disc", "scheme": "etdrk4"}, "(?i)etdrk4"),
        ({"shape": "disc", "stencil": 9}, "9-point"),
    ],
    ids=str,
)
def test_a_domain_without_meaning_is_refused(keywords, message):
    keywords = HEAT | {"size": 16} | keywords
    with pytest.raises(ValueError, match=message):
        feedkill.sweep(**keywords, out="run")
    command = [executable(), "sweep", *feedkill._flags.flags(keywords), "--out=run"]
    assert subprocess.run(command, capture_output=True).returncode == 2
    assert not Path("run").exists()


@pytest.mark.parametrize("shape", [np.ones((4, 4)), ["disc"], Path("mask.npy")], ids=type)
def test_a_shape_of_the_wrong_type_is_refused(shape):
    with pytest.raises(ValueError, match=r"^shape: .*give"):
        feedkill.sweep(**HEAT, shape=shape, out="run")


def test_each_axis_has_its_own_boundary():
    sim = feedkill.simulate(
        **HEAT | {"init": {"u": "sin(pi*x/2)*(1 + sin(2*pi*y))"}, "time": 0.02},
        size=(64, 32),
        boundary=("dirichlet", "periodic"),
        wall={"u": 0},
    )
    u = sim.fields.u[0]
    across = 1 + np.sin(2 * np.pi * u.y) * np.exp(-4 * np.pi**2 * 0.02)
    exact = across * np.sin(np.pi * u.x / 2) * np.exp(-(np.pi**2) / 4 * 0.02)
    np.testing.assert_allclose(u, exact, atol=3e-3)
    assert sim.spec["boundary"] == "dirichlet,periodic"
    assert u.u_wall == 0


def test_the_walls_of_a_model_give_way_to_a_keyword():
    walls = {"u@left": 1, "u@right": "flux(-b*u)"}
    model = {"equations": {"u": "lap(u)"}, "parameters": {"b": 2}, "walls": walls}
    line = {"model": model, "init": {"u": 1}, "size": (32, 1), "length": 1, "time": 10, **QUIET}
    robin = feedkill.simulate(**line, set={"b": [1, 3]}).fields.u.squeeze("y")
    np.testing.assert_allclose(robin, 1 - robin.b / (1 + robin.b) * robin.x, atol=1e-3)
    higher = feedkill.simulate(**line, wall={"u@left": 3})
    np.testing.assert_allclose(higher.fields.u[0, 0], 3 - 2 * robin.x, atol=1e-3)
    assert "u@right = flux(-b*u)" in higher._repr_html_()


@pytest.mark.parametrize("path", [str, Path])
def test_a_picture_is_a_shape_and_is_kept_in_the_spec(letter, path):
    mixing = HEAT | {"init": {"u": "x"}, "time": 30, "size": (32, 24)}
    run = feedkill.sweep(**mixing, shape=path("letter.png"), out="run")
    u = run.fields.u[0].to_numpy()
    np.testing.assert_array_equal(~np.isnan(u), letter)
    # A closed shape evens out at the mean that it began with.
    centroid = (np.nonzero(letter)[1].mean() + 0.5) * 2 / 32
    np.testing.assert_allclose(u[letter], centroid, rtol=1e-3)
    assert run.cells["u_mean"].item() == pytest.approx(centroid, rel=1e-6)
    assert "shape of a picture" in run._repr_html_()

    Path("letter.png").unlink()
    assert_same_results(feedkill.sweep(**run.spec, **QUIET, out="again"), run, "cell")


def test_a_picture_may_override_a_spec_in_another_folder(letter):
    Path("specs").mkdir()
    spec = {key: it for key, it in HEAT.items() if key not in QUIET} | {"size": "32x24"}
    Path("specs/heat.json").write_text(json.dumps(spec | {"shape": "disc"}))
    sim = feedkill.simulate("specs/heat.json", shape="letter.png", **QUIET)
    np.testing.assert_array_equal(sim.fields.u[0].notnull(), letter)


def test_a_radius_is_swept():
    radii = np.array([0.6, 0.8, 0.95])
    cooling = HEAT | {"time": 0.4, "size": 48, "wall": {"u@rim": 0}, "track": "u"}
    sim = feedkill.simulate(**cooling, shape=CIRCLE, set={"R": radii})
    u = sim.fields.u
    inside = (u.y - 1) ** 2 + (u.x - 1) ** 2 < u.R**2
    np.testing.assert_array_equal(u.notnull(), inside.transpose(*u.dims))
    np.testing.assert_allclose(decay_rates(sim), DISC_RATE / radii**2, rtol=0.01)
    np.testing.assert_allclose(sim.cells["u_mean"], u.mean(["x", "y"]), rtol=1e-5)


@pytest.mark.parametrize("start", [lambda sim: sim, lambda sim: sim.fields], ids=["run", "fields"])
def test_a_field_with_a_shape_is_a_start(start):
    disc = HEAT | {"shape": "disc", "wall": {"u": "flux(-u)"}, "size": 16, "dt": 0.001}
    disc |= {"precision": 64, "init": {"u": "x"}}
    half, whole = (feedkill.simulate(**disc | {"time": time}) for time in (0.1, 0.2))
    given = {"time": 0.1, **QUIET} if start(half) is half else disc | {"init": None, "length": None}
    rest = feedkill.simulate(**given, start=start(half))
    np.testing.assert_allclose(rest.fields.u, whole.fields.u, rtol=1e-12)


def test_the_length_is_an_axis_with_the_modes_that_fit():
    lengths = np.arange(2.0, 22.0, 2.0)
    sim = feedkill.simulate(
        equation=SCHNAKENBERG,
        set={"a": 0.1},
        boundary="neumann",
        size=(64, 1),
        length=lengths,
        start="noise",
        time=200,
        **QUIET,
    )
    # The state is (1, 0.9), and the modes are cos(n pi x / L).
    q = np.outer(np.pi / lengths, np.arange(20))
    matrices = np.array([[0.8, 1], [-1.8, -1]]) - q[..., None, None] ** 2 * np.diag([1, 40])
    rates = np.linalg.eigvals(matrices).real.max(axis=-1)
    is_turing = rates.max(axis=1) > 0
    assert 0 < is_turing.sum() < len(lengths)

    cells = sim.cells
    np.testing.assert_array_equal(cells["length"], lengths)
    np.testing.assert_allclose(cells["growth_max"], rates.max(axis=1), atol=1e-6)
    np.testing.assert_allclose(cells["q_max"], rates.argmax(axis=1) * np.pi / lengths, atol=1e-6)
    np.testing.assert_array_equal(cells["linear_region"], np.where(is_turing, "turing", "stable"))
    np.testing.assert_array_equal(cells["pattern"] != "uniform", is_turing)
    assert cells["caveat"].is_null().all()

    u = sim.fields.u.squeeze("y")
    np.testing.assert_array_equal(u.length, lengths)
    np.testing.assert_allclose(u.x, (np.arange(64) + 0.5) / 64)
    modes = np.count_nonzero(np.diff((u > u.mean("x")).to_numpy()), axis=1)
    assert (rates[is_turing, modes[is_turing]] > 0).all()
    assert "length: 10 values from 2 to 20" in sim._repr_html_()


def test_the_time_and_the_noise_are_axes():
    decay = {"equation": {"u": "-u"}, "init": {"u": 1}, "size": 64, "length": 1, "tolerance": 1e-4}
    sim = feedkill.simulate(**decay, time="1:3:1", noise=[0, 0.1], **QUIET)
    u = sim.fields.u
    assert sorted(sim.cells.select("time", "noise").rows()) == [
        (time, noise) for time in (1, 2, 3) for noise in (0, 0.1)
    ]
    np.testing.assert_array_equal(sim.cells["t_end"], u.time)
    np.testing.assert_allclose(u.mean(["x", "y"]), np.exp(-u.time), rtol=4e-3)
    # The noise is uniform between 1 - A and 1 + A.
    spread = u.std(["x", "y"]) / u.mean(["x", "y"])
    np.testing.assert_allclose(spread, u.noise / np.sqrt(3), rtol=0.03, atol=1e-6)
    assert "time = 1, 2, 3" in sim._repr_html_()


@pytest.mark.parametrize("start", [lambda sim: (sim, 1), lambda sim: sim.fields.isel(cell=1)])
@pytest.mark.parametrize(("growth", "length"), [(None, 3), ("1 + 10*t", 6)])
def test_a_start_brings_the_length_at_which_it_ended(start, growth, length):
    sim = feedkill.simulate(**HEAT | {"length": [2, 3]}, size=(16, 1), growth=growth)
    more = feedkill.simulate(**HEAT | {"init": None, "length": None}, start=start(sim))
    assert more.cells["length"].item() == pytest.approx(length)


@pytest.mark.parametrize(("b", "pattern"), [(6.78, "holes"), (8, "stripes"), (14, "spots")])
def test_a_disc_and_a_square_of_the_same_area_have_the_same_label(b, pattern):
    """The points and their labels are those of data/patterns.csv."""
    point = {"model": "brusselator", "set": {"a": 4.5, "b": b, "Du": 2, "Dv": 16}, **QUIET}
    point |= {"start": "noise", "time": {"holes": 600, "stripes": 200, "spots": 100}[pattern]}
    square = feedkill.simulate(**point, boundary="neumann", length=64, size=96)
    disc = feedkill.simulate(**point, shape="disc", length=128 / np.sqrt(np.pi), size=108)
    both = pl.concat([square.cells, disc.cells], how="diagonal_relaxed")
    assert both["pattern"].to_list() == [pattern] * 2, both["reason"].to_list()
    assert both["wavelength"][1] == pytest.approx(both["wavelength"][0], rel=0.1)
    assert both["peak_fraction"][1] == pytest.approx(both["peak_fraction"][0], abs=0.05)
    assert feedkill.classify(disc.fields.u[0])["pattern"] == pattern


@pytest.mark.parametrize("size", [(16, 1), (16, 16), (8, 8, 8)], ids=str)
def test_growth_dilutes_and_keeps_the_first_coordinates(size):
    growing = HEAT | {"time": 1, "size": size, "growth": "exp(g*t)", "set": {"g": [0.2, 1]}}
    sim = feedkill.simulate(**growing, save_every=0.5)
    u, dimensions = sim.trajectories.u, np.count_nonzero(np.array(size) > 1)
    means = u.mean([it for it in "xyz" if it in u.dims])
    np.testing.assert_allclose(means, np.exp(-dimensions * u.g * u.time), rtol=1e-3)
    np.testing.assert_allclose(sim.fields.final_length, 2 * np.exp([0.2, 1]))
    assert u.x[0] + u.x[-1] == pytest.approx(2)
    assert sim.spec["first_size"].startswith(str(size[0]))
    assert "growth = exp(g*t)" in sim._repr_html_()


TURING = {"equation": SCHNAKENBERG, "start": "noise", "time": 20, **QUIET}
DOMAINS = {
    "shape": TURING | {"shape": "disc", "wall": {"u": "flux(-0.1*u)"}, "size": 24, "length": 16},
    "growth": TURING | {"growth": "1 + t/5", "boundary": "neumann", "size": (16, 1), "length": 8},
    "lengths": TURING | {"shape": "disc", "size": 16, "length": [8, 10]},
}


@pytest.mark.parametrize("domain", DOMAINS.values(), ids=DOMAINS)
def test_a_run_is_extended_and_repeated(domain):
    whole = feedkill.sweep(**domain, set={"a": [0.05, 0.1]}, out="whole")
    feedkill.sweep(**domain, set={"a": 0.1}, out="run")
    run = feedkill.sweep(set={"a": [0.05, 0.1]}, extend=True, **QUIET, out="run")
    assert_same_results(run, whole, ["a", "length"])
    assert_same_results(feedkill.sweep(**run.spec, **QUIET, out="again"), whole, ["a", "length"])


@pytest.mark.parametrize(
    ("domain", "more"),
    [("lengths", {"length": [6, 8, 10]}), ("shape", {"time": 40})],
    ids=["lengths", "time"],
)
def test_a_setting_is_extended(domain, more):
    first = DOMAINS[domain] | {"set": {"a": 0.1}, "dt": 0.0005}
    feedkill.sweep(**first, out="run")
    run = feedkill.sweep(**more, extend=True, **QUIET, out="run")
    whole = feedkill.sweep(**first | more, out="whole")
    for name in ("length", "t_end", "u_mean"):
        np.testing.assert_array_equal(run.cells.sort("length")[name], whole.cells[name])
    np.testing.assert_array_equal(run.fields.u.sortby("length"), whole.fields.u)


def test_a_growing_domain_keeps_its_time():
    feedkill.sweep(**DOMAINS["growth"], set={"a": 0.1}, out="run")
    with pytest.raises(ValueError, match="time"):
        feedkill.sweep(time=40, extend=True, **QUIET, out="run")


class Interrupt(Exception):
    pass


@pytest.mark.parametrize(
    "domain",
    [
        DOMAINS["shape"] | {"time": 400, "dt": 0.0005},
        DOMAINS["growth"] | {"size": 16, "time": 200, "dt": 0.0005, "growth": "1 + t/100"},
    ],
    ids=["shape", "growth"],
)
def test_an_interrupted_run_ends_with_the_same_bits(domain, monkeypatch):
    sweep = domain | {"set": {"a": 0.1}, "no_early_stop": True, "threads": 1}
    whole = feedkill.sweep(**sweep, out="whole")

    def interrupt(_, message):
        if 0 < message.get("share", 0) < 1:
            raise Interrupt

    with monkeypatch.context() as patch, pytest.raises(Interrupt):  # noqa: PT012
        patch.setattr(feedkill._progress.Progress, "listen", interrupt)
        feedkill.sweep(**sweep, out="run")
    assert not feedkill.open("run").complete
    assert_same_results(feedkill.sweep(**sweep, out="run"), whole, "cell")


def test_dask_takes_a_picture_growth_and_lengths(letter):
    sweep = TURING | {"set": {"a": 0.1}, "size": (16, 12), "length": [6, 8, 10], "time": 5}
    sweep |= {"shape": Path("letter.png"), "growth": "1 + t/5"}
    address = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **address) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        run = feedkill.sweep(**sweep, client=client, shards=2, out="run")
    assert_same_results(run, feedkill.sweep(**sweep, out="local"), "cell")


def test_continuation_takes_a_condition_for_each_end():
    line = feedkill.continuation(
        equation={"u": "lap(u) - u"},
        set={"b": 1},
        length=1,
        wall={"u@left": 1, "u@right": "flux(-b*u)"},
        init={"u": "1 - x/2"},
        vary={"b": (0.5, 3)},
        no_figures=True,
        out="line",
    )
    u = line.profiles.u
    exact = (np.cosh(1 - u.x) + u.b * np.sinh(1 - u.x)) / (np.cosh(1) + u.b * np.sinh(1))
    assert np.ptp(u.b.to_numpy()) > 2
    assert abs(u - exact).max() < 1e-3


def test_a_training_set_has_each_cells_shape_and_coordinates():
    keywords = HEAT | {"length": [2, 3], "size": (16, 12), "shape": "1.2 - x", "save_every": 0.05}
    sim = feedkill.simulate(**keywords, boundary=["neumann", "periodic"], wall={"u@left": 2})
    sim.to_well("well", split=(1, 0, 0))
    u = sim.trajectories.u.transpose("cell", "time", "x", "y")
    with h5py.File("well/data/train/feedkill_train.hdf5") as file:
        x = file["dimensions/x"][:]
        np.testing.assert_allclose(x, np.outer([2, 3], (np.arange(16) + 0.5) / 16))
        np.testing.assert_array_equal(file["t0_fields/is-inside"][:, :, 0], x < 1.2)
        np.testing.assert_array_equal(file["t0_fields/u"], u.fillna(0).astype(np.float32))
        np.testing.assert_array_equal(file["scalars/length"], [2, 3])
        assert set(file["boundary_conditions"]) == {"x_wall_general", "y_periodic"}
    stats = yaml.safe_load(Path("well/stats.yaml").read_text())
    assert stats["mean"]["is-inside"] == pytest.approx((x < 1.2).mean())


@pytest.mark.parametrize("size", [31, 32])
@pytest.mark.parametrize(("condition", "top"), [(0, 0.25), ("flux(-2*u)", 0.5)])
def test_the_rim_of_a_disc_goes_all_the_way_round(size, condition, top):
    """The steady state is top - r^2 / 4. Whole rows of cells lie beside the sides of the box."""
    source = {"equation": {"u": "lap(u) + 1"}, "init": {"u": 0}, "length": 2, "time": 60}
    sim = feedkill.simulate(**source, shape="disc", wall={"u@rim": condition}, size=size, **QUIET)
    assert float(sim.fields.u.max()) == pytest.approx(top, rel=0.02)
    assert sim.cells["pattern"][0] == "localised"


def test_a_fast_exchange_at_a_rim_is_stable_at_the_automatic_step():
    ring = "min(9 - sqrt((x - 10)^2 + (y - 10)^2), sqrt((x - 10)^2 + (y - 10)^2) - 3.3)"
    heat = {"equation": {"u": "lap(u)"}, "init": {"u": 0}, "size": 20, "length": 20, "time": 60}
    wall = {"u": "flux(1000*(1 - u))"}
    sim = feedkill.simulate(**heat, shape=ring, wall=wall, scheme="euler", **QUIET)
    assert float(abs(sim.fields.u - 1).max()) < 1e-3


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"growth": "1 + step(t - 0.5)"}, "jumps"),
        ({"growth": "(1 - 3*t)^2"}, "touches 0"),
        ({"growth": "1 + sqrt(t)"}, "infinitely fast"),
        ({"growth": "1 + t", "size": (1, 16)}, "16x1"),
        ({"shape": "disc", "wall": {"u@left": 0}}, "does not reach the side left"),
        ({"wall": {"d_dx(u)@left": 2}}, "d_dn"),
    ],
)
def test_a_domain_that_would_give_a_wrong_field_is_refused(keywords, message):
    heat = {"equation": {"u": "lap(u)"}, "init": {"u": 1}, "size": 16, "length": 1, "time": 1}
    with pytest.raises(ValueError, match=message):
        feedkill.simulate(**heat | keywords)


def test_one_spot_in_a_small_disc_is_no_stripe():
    rates = {"u": "lap(u) + 0.1 - u + u^2*v", "v": "20*lap(v) + 0.9 - u^2*v"}
    start = {"u": "1 + exp(-((x - 7.5)^2 + (y - 7.5)^2)/9)", "v": 0.9}
    sim = feedkill.simulate(equation=rates, init=start, shape="disc", length=15, size=32, **QUIET)
    assert sim.cells["pattern"][0] == "spots", sim.cells["reason"][0]


def test_a_dirichlet_wall_follows_its_uniform_state_along_a_branch():
    """The branch is u = sqrt(r), which Newton's method leaves if it starts from afar."""
    line = feedkill.continuation(
        equation={"u": "lap(u) + r*u - u^3"},
        set={"r": 0.5},
        start="uniform",
        length=1,
        boundary="dirichlet",
        vary={"r": (0.1, 12)},
        no_figures=True,
        out="line",
    )
    u = line.profiles.u
    assert float(u.r.max()) == pytest.approx(12)
    assert abs(u - np.sqrt(u.r)).max() < 1e-6


def test_a_faint_noise_is_not_rounded_away():
    point = {"feed": 0.055, "kill": 0.0618, "start": "blue-noise", "noise": 1e-6, "time": 100_000}
    run = feedkill.sweep(**point, size=48, no_figures=True, out="run")
    assert run.cells["u_std"][0] > 0.01


@pytest.mark.parametrize(("wall", "growth"), [(0, 12 - np.pi**2), (1, -12 - np.pi**2), (0.5, None)])
def test_a_small_domain_has_the_linear_theory_of_the_state_that_its_walls_allow(wall, growth):
    logistic = {"equation": {"u": "lap(u) + 12*u*(1 - u)"}, "init": {"u": 0.1}, "wall": {"u": wall}}
    sim = feedkill.simulate(
        **logistic, boundary="dirichlet", size=(64, 1), length=1, time=1, **QUIET
    )
    assert sim.cells["growth_max"][0] == (growth and pytest.approx(growth, rel=1e-6))
    assert sim.cells["stable_states"][0] == int(wall == 1)


def test_advection_between_close_walls_has_no_theory_of_sines():
    carried = {
        "equation": {"u": "lap(u) - 4*d_dx(u) + 12*u*(1 - u)"},
        "init": {"u": 0.1},
        "wall": {"u": 0},
    }
    sim = feedkill.simulate(
        **carried, boundary="dirichlet", size=(64, 1), length=1, time=1, **QUIET
    )
    assert sim.cells["growth_max"][0] is None


def test_degenerate_diffusion_drains_through_a_wall_at_which_it_vanishes():
    source = {"equation": {"u": "div(u*grad(u)) + 1"}, "init": {"u": 0.3}, "wall": {"u": 0}}
    sim = feedkill.simulate(
        **source, boundary="dirichlet", size=(64, 1), length=1, time=10, **QUIET
    )
    u = sim.fields.u.squeeze()
    np.testing.assert_allclose(u**2, u.x * (1 - u.x), atol=1e-4)
