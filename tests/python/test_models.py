"""The keywords that give a model, its parameters, its start and its walls."""

import json
import re
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest

import feedkill

EQUATIONS = {"n": "Dn*lap(n) + a - n + n^2*w", "w": "Dw*lap(w) + b - n^2*w"}
PARAMETERS = {"a": 0.1, "b": 0.9, "Dn": 1, "Dw": 20}
MODEL = {"equations": EQUATIONS, "parameters": PARAMETERS}
TOML = """
[equations]
n = "Dn*lap(n) + a - n + n^2*w"
w = "Dw*lap(w) + b - n^2*w"

[parameters]
a = 0.1
b = 0.9
Dn = 1
Dw = 20
"""
DOMAIN = {"size": (12, 8), "length": 12, "time": 1}
RUNNING = {"backend": "cpu", "no_figures": True}
SMALL = DOMAIN | RUNNING
# It misses 0.3 by one unit in the last place.
INEXACT = 0.1 + 0.2


@pytest.fixture(autouse=True)
def files(scratch_folder):
    Path("specs").mkdir()
    Path("specs/model.toml").write_text(TOML)
    Path("specs/typed.json").write_text(json.dumps({"model": "model.toml"}))
    Path("specs/other.json").write_text(json.dumps({"model": "rietkerk"}))


@pytest.fixture(params=[None, "specs/other.json"], ids=["alone", "over-a-spec"])
def spec(request):
    """Keywords reach the command in a file when they are alone, and otherwise as flags."""
    return request.param


def test_keywords_give_what_the_flags_give(command, spec, assert_same_run):
    flags = (
        "--set a=0.1,0.2 --set b=0.8:0.9:0.1 --set Dn=1 --set Dw=max(ratio,2)*Dn"
        " --set ratio=log:1:10:2 --init n=1+rand/10 --init w=min(x,y)/Lx --wall n=a+b --watch w"
        " --boundary dirichlet --dt auto --size 12x8 --length 12 --time 1 --backend cpu"
    )
    equations = [f"--equation={name}={rate}" for name, rate in EQUATIONS.items()]
    command("sweep", *equations, *flags.split(), "--no-figures", "--out=flags")
    run = feedkill.sweep(
        spec,
        equation=EQUATIONS,
        set={
            "a": np.array([0.1, 0.2]),
            "b": "0.8:0.9:0.1",
            "Dn": np.int64(1),
            "Dw": "max(ratio,2)*Dn",
            "ratio": "log:1:10:2",
            "unset": None,
        },
        init={"n": "1+rand/10", "w": "min(x,y)/Lx"},
        wall={"n": "a+b"},
        watch="w",
        boundary="dirichlet",
        dt="auto",
        out="keywords",
        **SMALL,
    )
    assert run.cells.height == 8
    assert set(run.cells.select("ratio", "Dw").rows()) == {(1, 2), (10, 10)}
    assert_same_run(run, feedkill.open("flags"))


@pytest.mark.parametrize("model", [MODEL, "specs/model.toml", Path("specs/model.toml")])
def test_a_model_is_a_dict_or_a_file(command, spec, model, assert_same_run):
    flags = "--model specs/model.toml --size 12x8 --length 12 --time 1 --backend cpu --no-figures"
    command("sweep", *flags.split(), "--out=flags")
    run = feedkill.sweep(spec, model=model, out="run", **SMALL)
    assert run.spec["model"] == MODEL
    assert_same_run(run, feedkill.open("flags"))


def test_a_dict_keeps_its_order_its_text_and_its_numpy_values(spec):
    model = {
        "description": 'A "model",\n\\ of θ',
        "equations": {"w": "lap(w) - θ*w", "n": "lap(n) + c - n"},
        "parameters": {"θ": np.float32(0.3), "c": np.int64(2)},
        "init": {"w": INEXACT, "n": "x"},
        "defaults": {"size": (6, 4), "early_stop": False, "set": {"c": np.linspace(0.1, 0.4, 4)}},
    }
    run = feedkill.sweep(spec, model=model, length=6, time=0, out="run", **RUNNING)
    assert run.spec["model"]["description"] == model["description"]
    assert list(run.spec["model"]["equations"]) == ["w", "n"]
    assert run.cells.select("θ", "c").rows() == [(0.3, c) for c in (0.1, 0.2, 0.3, 0.4)]
    assert (run.fields.w.shape, run.spec["early_stop"]) == ((4, 4, 6), False)


def test_keywords_are_laid_over_a_spec_name_by_name():
    below = {"model": "model.toml", "set": {"a": 0.2, "b": 0.7}, "init": {"n": 2, "w": 3}}
    Path("specs/spec.json").write_text(json.dumps(below))
    above = {"set": {"b": np.linspace(0.1, 0.4, 4)}, "init": {"w": 4}, "time": 0}
    run = feedkill.sweep("specs/spec.json", out="run", **SMALL | above)
    rows = run.cells.select("a", "b", "n_mean", "w_mean").rows()
    assert rows == [(0.2, b, 2, 4) for b in (0.1, 0.2, 0.3, 0.4)]


def test_an_axis_may_be_too_long_for_a_command_line(capsys):
    a = np.random.default_rng(0).uniform(0.01, 0.2, 8000)
    feedkill.sweep(model=MODEL, set={"a": a}, dt=0.01, dry_run=True, out="run", **SMALL)
    assert re.search(r"cells: +8000\n", capsys.readouterr().out)


def test_over_a_spec_such_an_axis_is_refused_with_advice():
    a = np.random.default_rng(0).uniform(0.01, 0.2, 200_000)
    with pytest.raises(ValueError, match="too long for a command line"):
        feedkill.sweep("specs/typed.json", set={"a": a}, out="run", **SMALL)


def test_a_sample_fills_its_box(spec):
    box = {"a": "0.1:0.2", "Dw": "log:1:100"}
    cells = feedkill.sweep(spec, model=MODEL, set=box, sample=8, out="run", **SMALL).cells
    # Sobol points put one in each eighth of each side.
    assert sorted(((cells["a"] - 0.1) * 80).floor()) == list(range(8))
    assert sorted((cells["Dw"].log10() * 4).floor()) == list(range(8))


def test_plane_names_the_parameter_that_a_path_walks(spec):
    grid = {"a": [0.1, 0.2], "b": [0.7, 0.8, 0.9]}
    run = feedkill.sweep(spec, model=MODEL, set=grid, path=True, plane="b", out="run", **SMALL)
    walk = run.cells.filter(pl.col("a") == 0.2).sort("path_stop")
    assert walk["b"].to_list() == [0.7, 0.8, 0.9, 0.8, 0.7]


def test_a_start_is_evaluated_at_the_centres_of_the_mesh():
    init = {"n": "a + x/Lx + sin(pi*y/Ly)^2", "w": 0.25}
    run = feedkill.sweep(model=MODEL, init=init, out="run", **SMALL | {"time": 0})
    expected = oracle.Scope(PARAMETERS, oracle.positions((8, 12), dx=1)).evaluate(init["n"])
    np.testing.assert_allclose(run.fields.n[0], expected, rtol=1e-6)
    np.testing.assert_array_equal(run.fields.w[0], 0.25)


@pytest.mark.parametrize("model", ["rietkerk", "nagumo"])
def test_an_array_start_has_a_plane_for_each_species_and_sets_the_mesh(model):
    species = {"rietkerk": "PWO", "nagumo": "u"}[model]
    start = np.random.default_rng(0).uniform(0.1, 0.5, (len(species), 5, 7)).astype("float32")
    run = feedkill.sweep(model=model, start=start, length=7, time=0, out="run", **RUNNING)
    np.testing.assert_array_equal([run.fields[name][0] for name in species], start)


COLUMNS = {"a": [INEXACT, 0.1], "Dw (m²/s)": [10 * INEXACT, 5], "note": [INEXACT, None]}
LANDED = [(0.3, 0.9, 3, INEXACT), (0.1, 0.9, 5, None)]


@pytest.mark.parametrize(
    "points",
    [COLUMNS, pd.DataFrame(COLUMNS), pl.DataFrame(COLUMNS), pl.DataFrame(COLUMNS).to_dicts()],
    ids=["columns", "pandas", "polars", "rows"],
)
def test_parameters_of_points_land_on_their_decimals_and_notes_do_not(points):
    cells = feedkill.sweep(model=MODEL, points=points, out="run", **SMALL).cells
    assert cells.select("a", "b", "Dw", "note").rows() == LANDED


@pytest.mark.parametrize(
    "source",
    [
        {"model": "schnakenberg"},
        {"model": "specs/model.toml"},
        {"equation": {"u": "lap(u) + a - u"}},
        {"model": "fisher", "set": {"D": "2*a"}},
        {"spec": "specs/typed.json"},
        {"spec": "earlier/run.json"},
        {"start": "earlier:0"},
    ],
    ids=["name", "file", "equation", "set", "spec", "run", "warm-start"],
)
def test_points_land_wherever_their_parameter_comes_from(source):
    feedkill.sweep(model=MODEL, out="earlier", **SMALL)
    points = {"a": np.array([INEXACT, 0.1]), "note": INEXACT}
    cells = feedkill.sweep(**source, points=points, out="run", **SMALL).cells
    assert cells.select("a", "note").rows() == [(0.3, INEXACT), (0.1, INEXACT)]


@pytest.mark.parametrize(
    "keywords",
    [
        {"model": "brusselator", "set": {"b": "log:7:9:3", "Dv": "8*Du", "a": "4 + x/Lx"}},
        {"model": "specs/model.toml", "set": {"a": "0.1:0.2"}, "sample": 3},
        {"model": MODEL, "points": [{"a": 0.2, "name": "one"}, {"a": 0.3, "name": "two"}]},
        {"model": MODEL, "set": {"a": [0.1, 0.2], "b": [1, 2]}, "plane": ["b", "a"], "refine": 1},
        {"equation": {"c": "lap(c)"}, "init": {"c": 0}, "wall": {"c": 1}, "boundary": "dirichlet"},
    ],
    ids=["formulas", "sample", "points", "plane", "walls"],
)
def test_the_spec_of_a_run_repeats_it(keywords, assert_same_run, capsys):
    run = feedkill.sweep(**keywords, out="run", **SMALL)
    Path("specs/model.toml").unlink()
    assert_same_run(feedkill.sweep(**run.spec, out="again", **RUNNING), run)
    assert_same_run(feedkill.sweep("run/run.json", out="from-file", **RUNNING), run)
    feedkill.sweep(**run.spec, out="run", **RUNNING)
    assert "already holds this sweep" in capsys.readouterr().err


def test_a_number_resumes_a_run_that_had_it_as_a_flag(capsys):
    walled = {"boundary": "dirichlet", "wall": {"n": 1}, "init": {"n": 0.5, "w": 1}}
    feedkill.sweep("specs/typed.json", **walled, out="run", **SMALL)
    feedkill.sweep(model=MODEL, **walled, out="run", **SMALL)
    assert "already holds this sweep" in capsys.readouterr().err


def test_parameters_and_pattern_are_coordinates():
    grid = {"a": [0.1, 0.2], "Dw": "100*a"}
    walls = {"boundary": "dirichlet", "wall": {"n": 1, "w": 2}}
    run = feedkill.sweep(model=MODEL, set=grid, **walls, save_every=0.5, out="run", **SMALL)
    names = {"cell", *PARAMETERS, "dt", "n_wall", "w_wall", "start", "replicate", "pattern"}
    names |= {"scheme", "tolerance", "precision", "length", "nx", "ny", "sample_interval"}
    assert set(run.fields.coords) == names | {"x", "y", "time"}
    assert set(run.trajectories.coords) == names | {"x", "y", "time"}
    for name in names:
        assert run.fields[name].values.tolist() == run.cells[name].to_list()
    assert run.fields.Dw.values.tolist() == [10, 20]
    assert run.cells["regime"].null_count() == 2


def test_a_column_does_not_replace_an_array_of_its_name():
    model = {"equations": {"start": "lap(start) - rate*start"}, "parameters": {"rate": 7}}
    run = feedkill.sweep(model=model, init={"start": "x"}, save_every=0.5, out="run", **SMALL)
    assert run.trajectories.time.values.tolist() == [0, 0.5, 1]
    assert run.trajectories["start"].dims == ("cell", "time", "y", "x")


def test_shards_merge_into_the_whole(command, assert_same_run):
    sweep = SMALL | {"model": "may-leonard", "set": {"a": [0.6, 0.7, 0.8]}, "replicates": 2}
    for index in range(2):
        assert feedkill.sweep(**sweep, shard=f"{index}/2", out=f"part{index}").cells.height == 3
    command("merge", "part0", "part1", "--no-figures", "--out=merged")
    assert_same_run(feedkill.open("merged"), feedkill.sweep(**sweep, out="whole"))


def test_another_equation_is_another_sweep():
    feedkill.sweep(model="specs/model.toml", out="run", **SMALL)
    Path("specs/model.toml").write_text(TOML.replace("a - n", "a - 2*n"))
    with pytest.raises(ValueError, match="holds a different sweep"):
        feedkill.sweep(model="specs/model.toml", out="run", **SMALL)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"model": "brusselater"}, 'did you mean "brusselator"'),
        ({"model": "nowhere.toml", "points": {"a": [1]}}, "nowhere.toml"),
        ({"model": 3}, "model: this int cannot be used; give a name"),
        ({"model": EQUATIONS}, "(?s)^(--)?model: .*unknown field `n`"),
        ({"model": {"equations": {"u": "lap(u) +"}}}, r"(?s)^[^/]*lap\(u\) \+"),
        ({"equation": EQUATIONS}, "each give a whole model"),
        ({"set": {"c": 1}}, "c is set but never used"),
        ({"set": {"a": []}}, "^--set: for a, "),
        ({"set": {"a": np.nan}}, "^--set: for a, nan"),
        ({"watch": "u"}, "is no species"),
        ({"points": [(0.1, 0.9)]}, "no column sets a parameter"),
        ({"points": {"a": [1, 2], "b": [1, 2, 3]}}, "a has 2, b has 3"),
        ({"start": np.ones((3, 8, 12))}, r"a start has shape \(2, ny, nx\)"),
    ],
)
def test_bad_input_is_explained_and_leaves_nothing(spec, keywords, message):
    with pytest.raises(ValueError, match=message):
        feedkill.sweep(spec, out="run", **SMALL | {"model": MODEL} | keywords)
    assert not Path("run").exists()
