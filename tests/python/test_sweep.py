import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import feedkill
from feedkill._figure import PlotKeywords
from feedkill._keywords import Keywords

POINT = {"feed": 0.03, "kill": 0.06}


def random_start(seed=0):
    return np.random.default_rng(seed).uniform(0.1, 0.5, (2, 32, 32))


def test_keywords_give_what_the_flags_give(command, assert_same_run):
    flags = (
        "--feed 0.02,0.03 --kill 0.05:0.06:0.005 --size 32x16 --length 0.3125 --time 100 --seed 3"
        " --stencil 9 --boundary neumann --start square,drops --replicates 2 --no-early-stop"
    )
    command("sweep", *flags.split(), "--backend=cpu", "--no-figures", "--out=flags")
    run = feedkill.sweep(
        feed=[0.02, 0.03],
        kill="0.05:0.06:0.005",
        size=(32, 16),
        length=0.3125,
        time=100,
        seed=np.int64(3),
        stencil=9,
        boundary="neumann",
        start=["square", "drops"],
        replicates=2,
        no_early_stop=True,
        lyapunov=False,
        noise=None,
        backend="cpu",
        no_figures=True,
        out="keywords",
    )
    assert run.cells.height == 24
    assert_same_run(run, feedkill.open("flags"))


@pytest.mark.parametrize(
    ("name", "group", "others"),
    [
        ("sweep", Keywords, {"out", "progress", "dry-run", "overwrite", "extend"}),
        ("plot", PlotKeywords, {"out", "figure"}),
    ],
)
def test_every_flag_has_a_keyword(command, name, group, others):
    flags = set(re.findall(r"^ +(?:-\w, )?--([a-z-]+)", command(name, "--help"), re.MULTILINE))
    keywords = {name.replace("_", "-") for name in group.__annotations__}
    assert flags - {"round-of", "help"} == keywords | others


@pytest.mark.parametrize(
    "feed",
    [
        np.linspace(0.01, 0.03, 11),
        np.arange(0.01, 0.031, 0.002),
        np.linspace(0.01, 0.03, 11).astype("float32"),
        pl.Series(np.linspace(0.01, 0.03, 11), dtype=pl.Float32),
        pd.Series(np.linspace(0.01, 0.03, 11)),
        (0.01 + 0.002 * step for step in range(11)),
        [0.01, "0.012:0.03:0.002"],
    ],
    ids=["linspace", "arange", "float32", "polars", "pandas", "generator", "mixed"],
)
def test_axes_land_on_their_decimals(small, feed):
    run = feedkill.sweep(feed=feed, kill=np.array(0.06), out="run", **small)
    assert run.cells["F"].to_list() == [n / 1000 for n in range(10, 31, 2)]


def test_a_value_that_is_no_short_decimal_is_kept_exactly(small):
    run = feedkill.sweep(feed=1 / 30, kill=0.06, out="run", **small)
    assert run.cells["F"].to_list() == [1 / 30]


def test_zero_is_a_value_and_not_a_switch(small):
    Path("spec.json").write_text(json.dumps(POINT | {"seed": 5, "noise": 0.1}))
    run = feedkill.sweep("spec.json", seed=0, noise=0.0, out="run", **small)
    assert (run.spec["seed"], run.spec["noise"]) == (0, 0)


def test_a_dry_run_takes_an_axis_too_long_for_a_command_line(small, capsys):
    feed = np.random.default_rng(0).uniform(0.01, 0.08, 20_000)
    result = feedkill.sweep(feed=feed, kill=0.06, dry_run=True, out="run", **small)
    assert result is None
    assert re.search(r"cells: +20000\n", capsys.readouterr().out)
    assert not Path("run").exists()


@pytest.mark.parametrize(
    "points",
    [
        [(0.03, 0.06), (0.02, 0.05)],
        np.array([[0.03, 0.06], [0.02, 0.05]], dtype="float32"),
        zip([0.03, 0.02], [0.06, 0.05], strict=True),
        pd.DataFrame({"k": [0.06, 0.05], "F": [0.03, 0.02]}),
        pl.DataFrame({"note": ["a, b", None], "kill": [0.06, 0.05], "feed": [0.03, 0.02]}),
        "points.csv",
        Path("points.csv"),
    ],
    ids=["pairs", "array", "zip", "pandas", "polars", "name", "path"],
)
def test_points(small, points):
    Path("points.csv").write_text("F,k\n0.03,0.06\n0.02,0.05\n")
    run = feedkill.sweep(points=points, out="run", **small)
    assert run.cells.select("F", "k").rows() == [(0.03, 0.06), (0.02, 0.05)]


def test_keywords_override_a_spec_whose_paths_are_relative_to_it(small):
    Path("specs").mkdir()
    np.save("specs/start.npy", random_start())
    Path("specs/spec.json").write_text(json.dumps(POINT | {"start": "start.npy", "time": 7}))
    run = feedkill.sweep("specs/spec.json", points=[(0.02, 0.05)], out="run", **small)
    start = str(Path("specs/start.npy").absolute())
    assert run.cells.select("F", "t_end", "start").rows() == [(0.02, 200, start)]


def test_a_switch_of_a_spec_is_turned_off_through_keywords_only(small):
    earlier = feedkill.sweep(**POINT, verify=True, out="earlier", **small)
    with pytest.raises(ValueError, match="cannot override a spec file"):
        feedkill.sweep("earlier/run.json", verify=False, out="run")
    wanted = earlier.spec | {"verify": False}
    assert feedkill.sweep(**wanted, no_figures=True, out="run").spec == wanted


def test_a_start_is_scaled_unless_the_spec_fixes_its_size():
    lattice = POINT | {"du": 0.16, "dv": 0.08, "size": 32, "length": 32, "time": 0}

    def is_seeded(out, **keywords):
        run = feedkill.sweep(**keywords, backend="cpu", no_figures=True, out=out)
        return bool(run.fields.v.max() > 0.2)

    assert is_seeded("default", **lattice)
    assert is_seeded("default-again", **feedkill.open("default").spec)
    # Python declares no such keyword, so this also shows that it passes on any key of a spec.
    assert not is_seeded("fixed", **lattice, fixed_start_size=True)
    assert not is_seeded("fixed-again", **feedkill.open("fixed").spec)


@pytest.mark.parametrize("value", [1, True, [1, 2], {"u": 1}])
def test_the_command_is_what_refuses_an_unknown_keyword(value):
    with pytest.raises(ValueError, match='unknown key "nonesuch"'):
        feedkill.sweep(**POINT, nonesuch=value, out="run")
    with pytest.raises(ValueError, match="unexpected argument '--nonesuch"):
        feedkill.stability(**POINT, nonesuch=value)


def test_an_npz_start_is_found_from_the_working_directory(small):
    u, v = random_start().astype("float32")
    np.savez("start.npz", u=u, v=v)
    run = feedkill.sweep(**POINT, start="start.npz", out="run", **small | {"time": 0})
    np.testing.assert_array_equal([run.fields.u[0], run.fields.v[0]], [u, v])


def test_an_array_with_no_length_is_warned_about(small):
    del small["length"], small["size"]
    with pytest.warns(RuntimeWarning, match="dx"):
        feedkill.sweep(**POINT, start=random_start(), out="run", **small)


@pytest.mark.parametrize("shaped", [np.asarray, np.asfortranarray, tuple, np.ndarray.tolist])
def test_an_array_is_used_as_it_is(small, shaped):
    start = random_start()
    run = feedkill.sweep(**POINT, start=shaped(start), out="run", **small | {"time": 0})
    np.testing.assert_array_equal([run.fields.u[0], run.fields.v[0]], start.astype("float32"))


def test_starts_of_every_kind_go_in_one_list(small):
    earlier = feedkill.sweep(**POINT, out="earlier", **small)
    np.save("saved.npy", random_start(1))
    starts = ["square", random_start(0), Path("saved.npy"), "earlier:0"]
    u = feedkill.sweep(**POINT, start=starts, out="run", **small | {"time": 0}).fields.u
    expected = [random_start(0)[0], random_start(1)[0], earlier.fields.u[0]]
    np.testing.assert_array_equal(u[1:], np.array(expected, dtype="float32"))


def test_the_same_array_resumes_and_another_is_refused_without_harm(small, capsys):
    feedkill.sweep(**POINT, start=random_start(0), out="run", **small)
    files = set(Path("run").iterdir())
    with pytest.raises(ValueError, match="holds a different sweep"):
        feedkill.sweep(**POINT, start=random_start(1), out="run", **small)
    assert set(Path("run").iterdir()) == files
    feedkill.sweep(**POINT, start=random_start(0), out="run", **small)
    assert "already holds this sweep" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"feed": -0.1}, "^--feed: -0.1 is negative"),
        ({"feed": []}, "the list is empty"),
        ({"feed": np.nan}, "nan is out of range"),
        ({"feed": np.ones((2, 2))}, "^feed: this ndarray cannot be used; give a number"),
        ({"fead": 0.03}, 'did you mean "feed"'),
        ({"dt": 50}, "dt"),
        ({"backend": "tpu"}, "(?s)invalid value 'tpu'.*possible values"),
        ({"points": (0.03, 0.06)}, "give pairs"),
        ({"points": np.ones((2, 3))}, "give pairs"),
        ({"points": "nowhere.csv"}, "nowhere.csv"),
        ({"start": np.ones((32, 32))}, r"a start has shape \(2, ny, nx\)"),
        ({"start": np.full((2, 32, 32), np.nan)}, "NaN or infinite"),
        ({"start": random_start(), "shard": "0/2"}, "numpy.save"),
        ({"shards": 2}, "needs client"),
        ({"progress": "json"}, "progress"),
    ],
)
def test_bad_input_is_explained_and_leaves_nothing(small, keywords, message):
    with pytest.raises(ValueError, match=message):
        feedkill.sweep(out="run", **small | POINT | keywords)
    assert not Path("run").exists()


def test_the_kernel_reaches_the_command(small):
    feedkill.sweep(**POINT, kernel="portable", out="run", **small)
    assert json.loads(Path("run/run.json").read_text())["kernel"] == "portable"
    with pytest.raises(ValueError, match="--kernel nonesuch"):
        feedkill.sweep(**POINT, kernel=["nonesuch"], out="other", **small)


def test_another_failure_is_a_runtime_error(small):
    Path("file").touch()
    with pytest.raises(RuntimeError, match=r"^cannot .*file/run"):
        feedkill.sweep(**POINT, out="file/run", **small)


def test_divergence_is_a_warning(small):
    with pytest.warns(RuntimeWarning, match="1 of 1 cells diverged"):
        run = feedkill.sweep(**POINT, start=np.full((2, 32, 32), 9.0), dt=1, out="run", **small)
    assert run.cells["status"].to_list() == ["diverged"]


def test_each_pass_has_a_bar_that_fills(small, capsys):
    feedkill.sweep(feed=[0.02, 0.03], kill=0.06, verify=True, out="run", **small)
    printed = capsys.readouterr()
    assert printed.out == ""
    for stage in ("sweep", "verify"):
        assert re.search(f"{stage}: 100%.*2/2 cells", printed.err)


@pytest.mark.parametrize("progress", [False, "none"])
def test_progress_can_be_hidden(small, capfd, progress):
    feedkill.sweep(**POINT, progress=progress, out="run", **small)
    assert capfd.readouterr() == ("", "")


def test_figures_are_drawn_as_asked(small):
    wanted = small | {"no_figures": False, "format": ["png", "svg"], "dpi": 50, "title": "A, title"}
    run = feedkill.sweep(feed=[0.02, 0.03], kill=[0.05, 0.06], out="run", **wanted)
    assert (run.path / "figures/phase_diagram.png").read_bytes().startswith(b"\x89PNG")
    assert "A, title" in (run.path / "figures/phase_diagram.svg").read_text()
