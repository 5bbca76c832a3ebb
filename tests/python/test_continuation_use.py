"""A continuation's starts, ends, files and refusals, and its curves over a map."""

import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image
from polars.testing import assert_frame_equal

import feedkill
from feedkill._command import executable

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

PULSE = {"feed": 0.04, "kill": 0.064, "vary": {"k": (0.062, 0.07)}}
# From test_continuation.py.
PULSE_FOLD, SPOT_FOLD = 0.068135, 0.07450
QUIET = {"backend": "cpu", "no_figures": True}


def follow(out="branch", **keywords):
    return feedkill.continuation(out=out, no_figures=True, **keywords)


def folds(found, name="k"):
    return found.events.filter(kind="fold")[name].to_list()


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    out = tmp_path_factory.mktemp("traced")
    return feedkill.continuation(out=out, trace={"F": (0.03, 0.05)}, **PULSE)


def stable_field(found, distances):
    """A stable profile laid out around a centre. Nearly any plain bump would die when stepped."""
    points = found.branch.filter("stable")["point"]
    profile = found.profiles.sel(point=points[len(points) // 2])
    return np.stack([np.interp(distances, profile.x, profile[name]) for name in "uv"])


@pytest.fixture
def pulse_run(traced):
    start = stable_field(traced, np.abs(np.linspace(-0.75, 0.75, 256))[None])
    steps = {"length": 1.5, "dt": 0.5, "time": 3000}
    run = feedkill.sweep(out="run", feed=0.04, kill=[0.08, 0.064], start=start, **steps, **QUIET)
    assert (run.cells["v_max"] > 0.2).to_list() == [False, True]
    return run


@pytest.mark.parametrize(
    ("geometry", "feed", "kill"),
    [("line", 0.04, 0.064), ("disc", 0.03, 0.066), ("disc", 0.05, 0.07)],
)
def test_the_search_finds_the_stable_one_of_two_spots(geometry, feed, kill):
    # No fold lies in this range, so the branch of the small, unstable one would never lead to it.
    found = follow(geometry=geometry, feed=feed, kill=kill, vary={"k": (kill - 1e-3, kill + 1e-3)})
    assert found.branch["stable"].all()


def test_a_start_from_a_cell_takes_its_parameters(pulse_run):
    found = follow(start="run:1", vary=PULSE["vary"])
    assert found.branch.filter(event="start")["k"].item() == pytest.approx(0.064)
    assert folds(found) == pytest.approx([PULSE_FOLD], abs=1e-6)


def test_a_start_from_an_array_may_lie_across_the_boundary(pulse_run):
    start = np.roll([pulse_run.fields[name][1] for name in "uv"], 125, axis=-1)
    found = follow(start=start, length=1.5, **PULSE)
    assert folds(found) == pytest.approx([PULSE_FOLD], abs=1e-6)


def test_a_start_from_expressions():
    init = {"u": "1 - 0.7*exp(-((x - Lx/2)/0.06)^2)", "v": "0.33*exp(-((x - Lx/2)/0.035)^2)"}
    assert folds(follow(init=init, **PULSE)) == pytest.approx([PULSE_FOLD], abs=1e-6)


def test_a_cell_in_a_plane_starts_a_round_spot():
    point, x = {"feed": 0.03, "kill": 0.066}, np.linspace(0, 0.6, 64)
    spot = follow("spot", geometry="disc", vary="k=0.065:0.08", **point)
    start = stable_field(spot, np.hypot(x - 0.25, x[:, None] - 0.37))
    run = feedkill.sweep(out="run", start=start, length=0.6, time=2000, **point, **QUIET)
    assert run.cells["v_max"].item() > 0.3
    assert folds(follow(start="run:0", vary="k=0.065:0.08")) == pytest.approx([SPOT_FOLD], abs=2e-5)


def test_a_flat_cell_is_no_start_for_a_spot():
    run = feedkill.sweep(
        out="run", feed=0.03, kill=0.09, size=32, length=0.3125, time=2000, **QUIET
    )
    assert run.cells["pattern"].item() == "uniform"
    with pytest.raises(ValueError, match=r"flat|uniform"):
        follow(start="run:0", vary="k=0.065:0.1")


def test_a_start_from_a_turing_point_grows_as_a_square_root():
    a, du, dv, q = 4.5, 2, 16, 2 * np.pi / 7.5
    onset = 1 + a**2 * du / dv + du * q**2 + a**2 / (dv * q**2)
    found = follow(model="brusselator", start="turing", length=15, peaks=2, vary="b=6.5:6.8")
    assert sorted(found.stops) == ["it leaves the range", "the pattern fades into a uniform state"]
    # By Fourier collocation its stripes break up all the way to b = 6.82.
    assert found.events.is_empty()
    branch = found.branch
    assert branch["b"].min() == pytest.approx(onset, abs=2e-5)
    above = branch.filter(pl.col("b").is_between(onset + 1e-4, onset + 1e-2))
    slopes = (above["u_max"] - above["u_min"]) ** 2 / (above["b"] - onset)
    assert len(slopes) > 5
    assert slopes.to_numpy() == pytest.approx(slopes.mean(), rel=0.05)


@pytest.mark.parametrize("shape", [(2, 1, 200), (2, 48, 48)])
def test_a_start_that_is_not_near_a_steady_state_is_refused(shape, tmp_path):
    start = np.random.default_rng(0).random(shape)
    with pytest.raises(ValueError, match=r"not near a steady state.*Run it until it settles"):
        follow(start=start, length=1, feed=0.04, kill=0.09, vary="k=0.085:0.095")
    assert not (tmp_path / "branch").exists()


def test_a_branch_that_leaves_the_range_keeps_what_it_found_and_says_why(command):
    flags = "--feed 0.04 --kill 0.064 --vary k=0.063:0.066 --no-figures --out branch"
    report = command("continue", *flags.split())
    for k in (0.063, 0.066):
        assert f"ends at k = {k}: it leaves the range" in report
    found = feedkill.Continuation("branch")
    assert found.stops == ["it leaves the range"] * 2
    assert found.branch["k"].gather([0, -1]).to_list() == pytest.approx([0.063, 0.066])
    assert found.branch["k"].is_sorted()
    assert found.branch["stable"].all()
    assert folds(found) == []


def test_a_branch_that_newton_cannot_follow_keeps_what_it_found_and_says_where(command):
    # Its state is u = sqrt(a), and there is none below a = 0.
    flags = "--set a=1 --start uniform --length 1 --vary a=-1:2 --no-figures --out branch"
    report = command("continue", "--equation", "u=lap(u) + sqrt(a) - u", *flags.split())
    found = feedkill.Continuation("branch")
    assert "Newton's method fails" in found.stops[0]
    assert f": {found.stops[0]}" in report
    assert found.branch["a"].gather([0, -1]).to_list() == pytest.approx([0, 2], abs=1e-3)
    np.testing.assert_allclose(found.branch["u_mean"] ** 2, found.branch["a"], atol=1e-7)


def test_the_tables_and_profiles_agree(traced):
    branch, events, profiles = traced.branch, traced.events, traced.profiles
    assert profiles.u.dims == ("point", "x")
    np.testing.assert_array_equal(profiles.k, branch["k"])
    np.testing.assert_allclose(profiles.v[:, 0], branch["v_centre"], rtol=1e-6)
    at_events = branch[events["point"]].select("k", kind="event")
    assert_frame_equal(at_events, events.select("k", "kind"))
    between = branch.filter(pl.col("event").is_null())
    assert set(between["stable"]) == {True, False}
    assert between["stable"].to_list() == (between["eig_re"] < 0).to_list()
    assert "pulse" in repr(traced)
    for name in ("branch", "curves"):
        with Image.open(traced.path / f"figures/{name}.png") as figure:
            assert np.asarray(figure).std() > 10


def test_a_part_that_was_not_asked_for_says_how_to_get_it(traced):
    with pytest.raises(FileNotFoundError, match="periodic row"):
        _ = traced.balloon
    with pytest.raises(FileNotFoundError, match="give trace"):
        _ = follow(**PULSE).curves
    with pytest.raises(FileNotFoundError, match="that a continuation wrote"):
        feedkill.Continuation(".")


def test_only_the_same_question_may_write_to_a_directory_again():
    first = follow(**PULSE).branch
    again = follow(set={"F": 0.04, "k": 0.064}, vary="k=0.062:0.07")
    assert_frame_equal(again.branch, first, check_exact=True)
    with pytest.raises(ValueError, match="already holds something else"):
        follow(**PULSE | {"feed": 0.041})


@pytest.mark.parametrize("ends", [[0.062, 0.07], np.array([0.062, 0.07]), "0.062:0.07"], ids=type)
def test_a_range_has_several_forms(ends, traced):
    assert folds(follow(**PULSE | {"vary": {"k": ends}})) == pytest.approx(folds(traced))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"vary": {"kk": (0.06, 0.07)}}, '"kk" is unknown'),
        ({"vary": {"k": (0.06, 0.07), "F": (0.03, 0.05)}}, "vary: .*give one name"),
        ({"vary": {"k": 0.06}}, "vary: .*give one name with its two ends"),
        ({"vary": ("k", 0.06, 0.07)}, "vary: .*give one name with its two ends"),
        ({"trace": {}}, "trace: .*give one name"),
        ({"vary": "k=0.06:0.07:0.001"}, "a name and two ends"),
        ({"vary": "k=0.07:0.08"}, "k = 0.064, outside the range"),
        ({"trace": "k=0.06:0.07"}, "already changes with"),
        ({"feed": [0.03, 0.04]}, "single values"),
        ({"geometry": "disc", "peaks": 2}, "periodic row"),
        ({"kill": 0.2, "vary": "k=0.15:0.25"}, "no single pulse was found"),
        ({"start": "turing", "length": 0.001}, "no Turing point"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(keywords, message):
    with pytest.raises(ValueError, match=message):
        follow(**PULSE | keywords)


MAP = {"feed": [0.03, 0.04, 0.05], "kill": [0.06, 0.065, 0.07]}


def test_plot_draws_the_curves_over_the_map(traced, command, small):
    feedkill.sweep(out="run", **MAP, **small)
    command("plot", "run", "--format", "svg", "--out", "plain")
    command("plot", "run", "--format", "svg", "--out", "over", "--curves", traced.path)
    for name in ("phase_diagram", "atlas"):
        assert "pulse: fold" in Path(f"over/{name}.svg").read_text()
        assert "pulse" not in Path(f"plain/{name}.svg").read_text()


@pytest.mark.parametrize("verb", ["plot", "explore"])
@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        (MAP | {"feed": 0.04}, "plane of k and F, which this run does not sweep"),
        (MAP | {"dv": 8e-6}, "Dv = 0.00001, and no cell of this run has"),
        ({"model": "fisher"}, "other equations"),
    ],
)
def test_curves_of_another_map_are_refused(verb, keywords, message, traced, small):
    feedkill.sweep(out="run", **keywords, **small | {"time": 0})
    assert message in refusal(verb, "run", "--curves", traced.path)


def test_a_directory_without_curves_is_refused(small):
    feedkill.sweep(out="run", **MAP, **small)
    follow(**PULSE)
    assert "with --trace" in refusal("plot", "run", "--curves", "branch")
    assert "continuation.json" in refusal("plot", "run", "--curves", "run")


def refusal(*arguments):
    done = subprocess.run([executable(), *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 2
    return done.stderr


def test_a_subcritical_branch_is_unstable_all_the_way_to_its_onset():
    found = follow(
        equation={"u": "(mu - 1)*u - 2*lap(u) - lap(lap(u)) + 2*u^3 - u^5"},
        set={"mu": -0.2},
        length=6.2832,
        peaks=1,
        start="turing",
        vary={"mu": (-1, 0.5)},
    )
    faint = found.branch.filter(pl.col("norm") < 0.1)
    assert faint["norm"].min() < 1e-6
    assert not faint["stable"].any()
    assert found.events["kind"].to_list() == ["fold"]
