"""Equations beyond reaction and diffusion, against exact or independent values."""

import sys
import time
from pathlib import Path

import numpy as np
import pytest

import feedkill
from feedkill._command import executable

sys.path.insert(0, str(Path(__file__).parents[2] / "benches"))

from conftest import PATIENCE_SECONDS

from binary import Feedkill
from reference_cases import CASES, checks_of

QUIET = {"backend": "cpu", "no_figures": True, "out": "run"}


def follow(**keywords):
    return feedkill.continuation(out="branch", no_figures=True, **keywords)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case.get("slow")])
def test_a_reference_case(name, tmp_path):
    command = Feedkill(tmp_path, time.monotonic() + PATIENCE_SECONDS, Path(executable()))
    checks = list(checks_of(command, CASES[name], backend="cpu"))
    assert checks
    assert [it for it in checks if not it.holds] == []


def test_each_mode_of_cross_diffusion_has_its_branch_point():
    found = follow(
        equation={"u": "lap((d + 3*v)*u) + u*(5 - 3*u - v)", "v": "d*lap(v) + v*(2 - u - 3*v)"},
        set={"d": 0.035},
        length=1,
        boundary="neumann",
        start="uniform",
        vary={"d": (0.006, 0.04)},
    )
    places = found.events.filter(kind="branch")["d"].sort()
    np.testing.assert_allclose(places, [0.0069917, 0.0113835, 0.0204946, 0.0327884], atol=1e-7)


def test_the_min_proteins_oscillate_in_a_cell_that_is_long_enough():
    settings = {"boundary": "neumann", "length": 2, "start": "uniform"}
    found = follow(model="min-proteins", vary={"length": (1.5, 3)}, **settings)
    hopf = found.events.filter(kind="hopf").row(0, named=True)
    assert [hopf["length"], hopf["frequency"]] == pytest.approx([2.11220, 0.170207], abs=5e-6)


def test_a_wall_that_oscillates_sends_in_the_damped_wave_of_stokes(hardware):
    run = feedkill.sweep(
        equation={"u": "lap(u)"},
        wall={"u": "cos(2*t)"},
        init={"u": "exp(-x)*cos(x) + exp(x - Lx)*cos(Lx - x)"},
        boundary="dirichlet",
        size=(600, 1),
        length=24,
        tolerance=1e-5,
        time=1,
        **QUIET | {"backend": hardware["backend"]},
    )
    x = run.fields["x"].to_numpy()[:300]
    np.testing.assert_allclose(run.fields["u"][0, 0, :300], np.exp(-x) * np.cos(2 - x), atol=5e-4)


def test_species_may_have_the_names_of_coordinates_and_their_left_sides_written_out():
    equations = {"x_t": "lap(x) - x", "dy/dt": "lap(y) + x"}
    settings = {"size": 8, "length": 8, "time": 1, "tolerance": 1e-6} | QUIET
    run = feedkill.sweep(model={"equations": equations}, init={"x": 1, "y": 0}, **settings)
    np.testing.assert_allclose(run.fields["x_"], np.exp(-1), rtol=1e-4)
    again = feedkill.sweep(
        model={"equations": equations}, start=run.fields.isel(cell=0), **settings | {"out": "again"}
    )
    np.testing.assert_allclose(again.fields["y_"], 1 - np.exp(-2), rtol=1e-4)


def test_a_parameter_that_the_automatic_length_cancels_is_named(command):
    equations = {"u": "lap(u)/L^2 + 0.1 - u + u^2*v", "v": "30*lap(v)/L^2 + 0.9 - u^2*v"}
    with pytest.warns(RuntimeWarning, match="L only rescales space.*--length 2,10,40"):
        feedkill.sweep(equation=equations, set={"L": [2, 10]}, time=1, **QUIET)


def test_the_run_prints_the_wall_condition_of_every_species(command):
    flags = "--model brusselator --boundary dirichlet --wall u=0 --size 32x1 --time 1 --no-figures"
    printed = command("sweep", *flags.split(), "--backend", "cpu", "--out", "run")
    assert "walls: u = 0, v = " in printed


@pytest.mark.filterwarnings("ignore")
def test_a_noisy_run_is_the_same_when_it_is_extended_and_whatever_its_neighbours():
    settings = QUIET | {
        "equation": {"u": "lap(u) + a*sin(t)*u - u^3 + 0.1*noise()"},
        "init": {"u": 0},
        "size": 16,
        "length": 16,
        "dt": 0.01,
    }
    whole = feedkill.sweep(set={"a": [0.5, 1]}, time=4, **settings)
    feedkill.sweep(set={"a": 1}, time=2, **settings | {"out": "parts"})
    parts = feedkill.sweep(set={"a": 1}, time=4, extend=True, **settings | {"out": "parts"})
    assert whole.fields["u"][1].std() > 0.01
    np.testing.assert_array_equal(parts.fields["u"][0], whole.fields["u"][1])
