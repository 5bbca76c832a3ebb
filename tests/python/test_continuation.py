"""What a continuation finds, against numbers and methods that owe nothing to it.

Unless a source is named, a number was computed independently of feedkill, as the limit of fine
meshes. Gray-Scott has Du = 2e-5 and Dv = 1e-5.
"""

import numpy as np
import polars as pl
import pytest

import feedkill

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SPOT = {"kill": 0.066, "geometry": "disc", "vary": {"k": (0.06, 0.08)}}
# For each F, the k of the spot's events, and the frequency of its Hopf point.
SPOT_EVENTS = {
    0.03: ({"fold": 0.07450, "hopf": 0.07074, "shape": 0.06424}, 0.0356),
    0.05: ({"fold": 0.07391, "hopf": 0.07386, "shape": 0.06568}, 0.0170),
}


def follow(out="branch", **keywords):
    return feedkill.continuation(out=out, no_figures=True, **keywords)


def start_of(found):
    return found.branch.row(by_predicate=pl.col("event") == "start", named=True)


def stable_range(found, name):
    values = found.branch.filter("stable")[name]
    return [values.min(), values.max()]


def nearest(table, name, value):
    return table.sort((pl.col(name) - value).abs()).row(0, named=True)


@pytest.fixture(scope="module")
def spot(tmp_path_factory):
    return follow(tmp_path_factory.mktemp("spot"), feed=0.03, **SPOT)


def test_a_pulse_exists_between_two_folds():
    pulse = follow(feed=0.04, kill=0.064, vary={"k": (0.055, 0.075)})
    folds = pulse.events.filter(kind="fold")
    for k in (0.060802, 0.068135):
        assert nearest(folds, "k", k)["k"] == pytest.approx(k, abs=1e-6)
    assert stable_range(pulse, "k")[0] == pytest.approx(0.060802, abs=1e-6)


@pytest.mark.parametrize("feed", SPOT_EVENTS)
def test_a_spot_is_stable_from_its_splitting_to_its_hopf_point(feed):
    found = follow(feed=feed, **SPOT | {"kill": 0.068})
    expected, frequency = SPOT_EVENTS[feed]
    events = {kind: nearest(found.events.filter(kind=kind), "k", k) for kind, k in expected.items()}
    assert {kind: row["k"] for kind, row in events.items()} == pytest.approx(expected, abs=2e-5)
    assert events["hopf"]["frequency"] == pytest.approx(frequency, abs=5e-5)
    assert events["shape"]["mode"] == 2
    ends = [events[kind]["k"] for kind in ("shape", "hopf")]
    assert stable_range(found, "k") == ends
    assert sorted(found.events.filter("bounds_stability")["k"]) == ends


# Vanderveken et al. (NPG 30, 585, 2023) stored last points at 0.557232, 0.627791 and 0.694649.
@pytest.mark.parametrize(("peaks", "fold"), [(2, 0.557228), (3, 0.627668), (4, 0.694593)])
def test_rietkerks_rows_end_in_folds(peaks, fold):
    row = follow(model="rietkerk", length=100, peaks=peaks, vary={"R": (0.4, 1.4)})
    driest = nearest(row.branch, "R", 0)
    assert (driest["event"], driest["R"]) == ("fold", pytest.approx(fold, abs=2e-5))


def test_the_brusselator_between_walls_has_a_hopf_point_for_each_mode():
    # BifurcationKit's tutorial prints 0.3% less, because it takes h = 1/n.
    found = follow(
        model="brusselator",
        set={"a": 2, "b": 5.45, "Du": 0.008, "Dv": 0.004},
        boundary="dirichlet",
        start="uniform",
        vary={"length": (0.3, 1.7)},
    )
    events = found.events.sort("length")
    assert events["kind"].to_list() == ["hopf"] * 3
    assert events["length"].to_numpy() / [1, 2, 3] == pytest.approx(0.513020, abs=1e-6)
    assert events["frequency"].to_numpy() == pytest.approx(2.139509, abs=1e-6)
    assert stable_range(found, "length") == pytest.approx([0.3, 0.513020], abs=1e-6)


def test_the_exact_pulse():
    # It holds where Dv/Du = (F + k)/F, and its residual is zero.
    found = follow(feed=0.04, kill=0.04, dv=4e-5, vary={"k": (0.035, 0.045)})
    start = start_of(found)
    assert start["u_centre"] == pytest.approx(0.68610017, abs=1e-6)
    profile = found.profiles.sel(point=start["point"])
    g, s = 0.08**2 / 0.04, profile.x.values * np.sqrt(0.04 / 2e-5)
    p = 3 * g / (1 + np.sqrt(1 - 9 * g / 2) * np.cosh(s))
    np.testing.assert_allclose(profile.u, 1 - p, rtol=0, atol=1e-6)
    np.testing.assert_allclose(profile.v, p / 2, rtol=0, atol=1e-6)


# The heights are those of the solutions of lap(u) - u + u^3 = 0, found by shooting.
@pytest.mark.parametrize(
    ("geometry", "height"), [("line", np.sqrt(2)), ("disc", 2.2062009), ("ball", 4.3373877)]
)
def test_a_ground_state_has_its_height_and_one_growing_mode(geometry, height):
    equation = {"u": "lap(u) - a*u + u^3"}
    branch = follow(equation=equation, set={"a": 1}, geometry=geometry, vary="a=0.5:2").branch
    # The equation is odd, so a spot of either sign will do.
    heights = branch["u_centre"].abs() / branch["a"].sqrt()
    assert heights.to_numpy() == pytest.approx(height, rel=2e-5)
    assert set(branch["unstable"]) == {1}


# Frank-Kamenetskii's limits of thermal explosion, found by shooting. The disc's is exact.
@pytest.mark.parametrize(
    ("geometry", "fold"), [("line", 0.878458), ("disc", 2), ("ball", 3.321992)]
)
def test_a_heated_body_explodes_past_a_fold(geometry, fold):
    found = follow(
        equation={"u": "lap(u) + heat*exp(u)"},
        set={"heat": 0.6 * fold},
        init={"u": 0},
        wall={"u": 0},
        boundary="dirichlet",
        length=2,
        geometry=geometry,
        vary={"heat": (0.55 * fold, 4)},
    )
    assert found.events["kind"].to_list() == ["fold"]
    assert found.events["heat"].item() == pytest.approx(fold, abs=2e-5)
    assert stable_range(found, "heat") == pytest.approx([0.55 * fold, fold], abs=2e-5)


def test_curves_traced_from_one_feed_pass_through_the_events_of_another():
    curves = follow(feed=0.03, trace={"F": (0.025, 0.05)}, **SPOT).curves
    expected, frequency = SPOT_EVENTS[0.05]
    ends = curves.filter((pl.col("F") - 0.05).abs() < 1e-9)
    for kind, k in expected.items():
        assert nearest(ends.filter(kind=kind), "k", k)["k"] == pytest.approx(k, abs=2e-5), kind
    hopf = nearest(ends.filter(kind="hopf"), "k", expected["hopf"])
    assert hopf["frequency"] == pytest.approx(frequency, abs=5e-5)


def test_other_units_give_the_same_events(spot):
    # Lengths are 1e4 times Gray-Scott's, rates 50 times, a is 1000 u, and b is v/100.
    equation = {
        "a": "1e5*lap(a) + 50*(0.03*(1000 - a) - 1e4*a*b^2)",
        "b": "5e4*lap(b) + 50*(0.1*a*b^2 - (0.03 + k)*b)",
    }
    found = follow(equation=equation, set={"k": 0.066}, geometry="disc", vary=SPOT["vary"])
    events, expected = found.events.sort("k"), spot.events.sort("k")
    assert events["description"].to_list() == expected["description"].to_list()
    np.testing.assert_allclose(events["k"], expected["k"], rtol=0, atol=1e-6)
    np.testing.assert_allclose(events["frequency"] / 50, expected["frequency"], rtol=1e-4)
    heights = [1000 * start_of(spot)["u_centre"], start_of(spot)["v_centre"] / 100]
    assert [start_of(found)[f"{name}_centre"] for name in "ab"] == pytest.approx(heights, rel=1e-5)


@pytest.mark.parametrize(
    ("end", "beyond", "fate"),
    [(0, -3e-4, "splits"), (0, 3e-4, "lasts"), (1, -3e-4, "lasts"), (1, 3e-4, "dies")],
)
def test_time_stepping_agrees_at_both_ends_of_the_stable_range(spot, end, beyond, fate):
    edge = stable_range(spot, "k")[end]
    profile = spot.profiles.sel(point=nearest(spot.branch.filter("stable"), "k", edge)["point"])
    side, length = 128, 0.4
    x = (np.arange(side) + 0.5 - side / 2) * length / side
    # An ellipse, so that the splitting mode is there to grow.
    radius = np.hypot(1.02 * x, x[:, None] / 1.02)
    start = np.stack([np.interp(radius, profile.x, profile[name]) for name in "uv"])
    run = feedkill.sweep(
        out="run",
        feed=0.03,
        kill=edge + beyond,
        start=start,
        length=length,
        dt=0.1,
        time=10_000,
        stencil=9,
        backend="cpu",
        no_early_stop=True,
        no_figures=True,
    )
    v = run.fields.v[0].values
    height = float(profile.v[0])
    if fate == "dies":
        assert v.max() < 1e-6
    elif fate == "splits":
        assert (v > height / 2).sum() > 1.5 * (start[1] > height / 2).sum()
        assert v[side // 2, side // 2] < height / 10
    else:
        assert v[side // 2, side // 2] == pytest.approx(height, rel=0.1)
        assert np.abs(v - v.T).max() < np.abs(start[1] - start[1].T).max() / 2


def test_near_a_turing_point_the_balloon_is_eckhauss_band():
    a, du, dv = 4.5, 2, 16
    onset, critical = (1 + a * np.sqrt(du / dv)) ** 2, np.sqrt(a / np.sqrt(du * dv))
    balloon = follow(
        model="brusselator",
        start="turing",
        length=2 * np.pi / critical,
        vary={"b": (6.7, 6.75)},
        trace={"wavenumber": (0.98 * critical, 1.02 * critical)},
    ).balloon
    q = balloon["wavenumber"].to_numpy()
    neutral = 1 + a**2 * du / dv + du * q**2 + a**2 / (dv * q**2)
    detuning = q / critical - 1
    far = np.abs(detuning) > 0.008
    assert min((detuning[far] < 0).sum(), (detuning[far] > 0).sum()) >= 8
    ratio = (balloon["b_low"].to_numpy() - onset)[far] / (neutral - onset)[far]
    # A row is stable three times as far above the onset as it exists, as the detuning goes to zero.
    assert np.polyval(np.polyfit(detuning[far], ratio, 2), 0) == pytest.approx(3, rel=0.02)
    assert balloon["b_high"].to_numpy() == pytest.approx(6.75)


def brusselator_row_growth(b, wavenumber, points=33):
    """The fastest growth in an endless row, by Fourier collocation and Bloch's theorem."""
    a, diffusion, one = 4.5, np.diag([2, 16]), np.eye(points)
    waves = wavenumber * np.fft.fftfreq(points, 1 / points)

    def spreading(shift):
        second = np.fft.ifft(-((waves + shift) ** 2)[:, None] * np.fft.fft(one, axis=0), axis=0)
        return np.kron(diffusion, second)

    def reacting(u, v):
        rows = [[2 * u * v - b - 1, u**2], [b - 2 * u * v, -(u**2)]]
        return np.block([[np.diag(entry) for entry in row] for row in rows])

    crest = np.cos(2 * np.pi * np.arange(points) / points)
    state, laplacian = np.concatenate([a + 3 * crest, b / a - 0.6 * crest]), spreading(0).real
    for _ in range(30):
        u, v = state.reshape(2, -1)
        rates = laplacian @ state + np.concatenate([a - (b + 1) * u + u**2 * v, b * u - u**2 * v])
        state = state - np.linalg.lstsq(laplacian + reacting(u, v), rates, rcond=1e-9)[0]
    assert np.abs(rates).max() < 1e-8
    assert np.ptp(u) > 1
    shifts = wavenumber * np.array([0.002, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5])
    return max(np.linalg.eigvals(spreading(it) + reacting(u, v)).real.max() for it in shifts)


def test_far_from_it_the_balloons_edge_is_where_bloch_waves_begin_to_grow():
    ranges = {"vary": {"b": (6.7, 9)}, "trace": {"wavenumber": (0.6, 1.2)}}
    balloon = follow(model="brusselator", start="turing", length=7, **ranges).balloon
    for wavenumber in (0.7, 0.78, 1, 1.08):
        q, edge, _ = nearest(balloon, "wavenumber", wavenumber).values()
        assert brusselator_row_growth(edge - 0.005, q) > 0 > brusselator_row_growth(edge + 0.005, q)
