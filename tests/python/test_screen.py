"""Screens of Schnakenberg's model, whose conditions for a Turing pattern have a closed form."""

import itertools
import json
import os
import pickle
import re
import shutil
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

import feedkill

MODEL = {"model": "schnakenberg", "no_figures": True}
RANGES = {"a": "0.01:0.5", "b": "0.1:3", "Dv": "log:2:200"}
SAMPLE = MODEL | {"set": RANGES, "sample": 20_000}
# This one lasts long enough to be caught in the middle, and has hits enough to be saved on the way.
LONG = MODEL | {"set": RANGES, "sample": 3_000_000}
EXCHANGE = "v*(0.067 + u^2/(1 + u^2)) - u"
TINY_CELLS = {"size": 16, "time": 1, "backend": "cpu", "no_figures": True}


def is_turing(a, b, dv):
    u = a + b
    fu, gv, determinant = (b - a) / u, -(u**2), u**2
    return (fu + gv < 0) & (dv * fu + gv > 2 * np.sqrt(dv * determinant))


def assert_same_screen(found, expected):
    assert found.complete
    assert (found.spec, found.sets, found.counts) == (expected.spec, expected.sets, expected.counts)
    assert_frame_equal(found.hits, expected.hits, check_exact=True)
    assert_frame_equal(found.ranking, expected.ranking, check_exact=True)
    assert found.hit_share == expected.hit_share


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def running_screens(pids):
    found = []
    for child in (child for pid in pids for child in psutil.Process(pid).children()):
        with suppress(psutil.NoSuchProcess):
            found += [child] if "screen" in child.cmdline() else []
    return found


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return feedkill.screen(**SAMPLE, out=tmp_path_factory.mktemp("whole"))


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    return feedkill.screen(**LONG, out=tmp_path_factory.mktemp("long"))


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_the_hits_of_a_grid_meet_the_closed_form():
    axes = {"a": np.linspace(0.013, 0.413, 21), "b": np.linspace(0.11, 3.01, 30)}
    axes["Dv"] = np.array([2.0, 7, 13, 29, 61, 197])
    found = feedkill.screen(**MODEL, set=axes, out="screen")
    sets = np.array(list(itertools.product(*axes.values())))
    assert found.sets == sum(found.counts.values()) == len(sets)
    hits = found.hits.sort("a", "b", "Dv")
    np.testing.assert_allclose(hits.select("a", "b", "Dv"), sets[is_turing(*sets.T)], rtol=1e-12)
    assert set(hits["instability"]) == {"turing"}
    assert found.hit_share["share"] == pytest.approx(hits.height / len(sets))


def test_the_counts_are_those_of_stability():
    axes = {"a": [0.05, 0.3], "b": [0.2, 0.6, 1.5], "Dv": [3, 60]}
    found = feedkill.screen(**MODEL, set=axes, out="screen")
    regions = {
        point: feedkill.stability(model="schnakenberg", set=dict(zip(axes, point, strict=True)))
        for point in itertools.product(*axes.values())
    }
    assert found.counts == Counter(it["region"] for it in regions.values())
    assert len(found.counts) >= 3
    turing = {point for point, it in regions.items() if it["region"] == "turing"}
    assert set(found.hits.select(*axes).rows()) == turing
    assert dict(found.shares.select("linear_region", "sets").rows()) == found.counts


def test_the_interval_of_a_sample_holds_the_true_share(whole):
    a, b, dv = np.random.default_rng(0).random((3, 2_000_000))
    truth = is_turing(0.01 + 0.49 * a, 0.1 + 2.9 * b, 2 * 100**dv).mean()
    share, low, high = (whole.hit_share[it] for it in ("share", "low", "high"))
    assert share == whole.hits.height / 20_000
    assert low < truth < high
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(share * (1 - share) / 20_000), rel=0.01)
    assert is_turing(*whole.hits.select("a", "b", "Dv").to_numpy().T).all()
    assert whole.shares["share"].sum() == pytest.approx(1)
    name, _, least, most = whole.ranking.row(0)
    assert (name, least, most) == ("Dv", whole.hits["Dv"].min(), whole.hits["Dv"].max())


def test_the_hits_go_into_a_sweep(whole):
    run = feedkill.sweep(points=whole, sample=4, out="sample", **TINY_CELLS)
    columns = ["set", "a", "b", "Dv"]
    assert run.cells["linear_region"].to_list() == ["turing"] * 4
    assert set(run.cells.select(columns).rows()) <= set(whole.hits.select(columns).rows())
    chosen = whole.hits.filter(pl.col("Dv") < 20).head(3)
    sim = feedkill.simulate(model="schnakenberg", points=chosen, **TINY_CELLS)
    np.testing.assert_allclose(sim.cells.select(columns), chosen.select(columns), rtol=1e-12)


@pytest.mark.parametrize(
    "keywords",
    [
        SAMPLE,
        MODEL | {"set": {"a": np.geomspace(0.01, 1, 7), "b": "log:0.1:3:9", "Dv": "100/b"}},
        {"feed": "0.01:0.1:0.002", "kill": "0.04:0.07", "sample": 50, "du": 1e-4},
        {
            "equation": {"u": f"0.01*lap(u) + {EXCHANGE}", "v": f"D*lap(v) - ({EXCHANGE})"},
            "total": {"u+v": "T"},
            "set": {"T": "1.5:3:0.1", "D": [1, 10]},
        },
    ],
    ids=["sample", "grid", "gray-scott", "conserved"],
)
def test_an_opened_screen_is_the_same_and_is_left_as_it_is(keywords):
    made = feedkill.screen(**keywords, out="screen")
    before = files_in("screen")
    opened = feedkill.open("screen")
    assert isinstance(opened, feedkill.Screen)
    assert_same_screen(pickle.loads(pickle.dumps(opened)), made)
    assert f"{made.hits.height:,} hits in {made.sets:,} sets" in opened._repr_html_()
    assert opened.plot().data == made.plot().data
    assert files_in("screen") == before


def test_figures():
    found = feedkill.screen(**SAMPLE | {"no_figures": False}, format="svg", out="screen")
    assert [path.name for path in found.figures] == ["pairs.svg", "shares.svg"]
    assert found.plot().name == "pairs"
    assert found.plot("shares", width="86mm")._repr_png_().startswith(b"\x89PNG")
    assert found.plot(out="pairs.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(ValueError, match="give shares or pairs"):
        found.plot("atlas")


def test_a_screen_without_hits():
    found = feedkill.screen(**MODEL, set={"b": "2:3:0.5", "Dv": [1, 2]}, out="screen")
    assert (found.counts, found.hits.height, found.hit_share["share"]) == ({"stable": 6}, 0, 0)
    assert found.ranking.columns == ["name", "importance", "low", "high"]
    assert "0 hits in 6 sets" in found._repr_html_()


def test_progress_counts_sets(capsys):
    feedkill.screen(**SAMPLE, out="shown")
    assert re.search("screen: 100%.*20000/20000 sets", capsys.readouterr().err)
    feedkill.screen(**SAMPLE, out="hidden", progress=False)
    assert capsys.readouterr() == ("", "")


def test_merged_shards_equal_the_whole(whole, command):
    shards = [feedkill.screen(**SAMPLE, shard=f"{it}/3", out=f"shard-{it}") for it in range(3)]
    assert all(0 < shard.sets < whole.sets for shard in shards)
    assert feedkill.open("shard-1").hit_share == shards[1].hit_share
    command("merge", *(shard.path for shard in shards), "--out", "merged", "--no-figures")
    assert_same_screen(feedkill.open("merged"), whole)
    assert_same_screen(feedkill.screen(**SAMPLE, out="merged"), whole)


def test_dask_equals_the_whole(whole, client, capsys):
    found = feedkill.screen(**SAMPLE | {"no_figures": False}, out="screen", client=client, shards=3)
    assert re.search("screen: 100%.*3/3 shards", capsys.readouterr().err)
    assert_same_screen(found, whole)
    assert len(found.figures) == 2
    assert not Path("screen/parts").exists()
    assert_same_screen(feedkill.screen(**SAMPLE, out="screen", client=client), whole)


def test_dask_outlives_an_interrupt_and_a_killed_worker(long, client, script, eventually):
    workers = client.run(os.getpid).values()
    process = script(
        "import distributed, feedkill\n"
        f"client = distributed.Client({client.scheduler.address!r})\n"
        f"feedkill.screen(out='screen', client=client, **{LONG})"
    )
    eventually(lambda: list(Path("screen/parts").glob("*/*/screen.json")))
    os.killpg(process.pid, signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate()[1]
    eventually(lambda: not running_screens(workers))
    with pytest.raises(ValueError, match="holds a different screen"):
        feedkill.screen(**SAMPLE, out="screen", client=client)

    with ThreadPoolExecutor() as pool:
        running = pool.submit(feedkill.screen, **LONG, out="screen", client=client)
        eventually(lambda: running_screens(workers))[0].parent().kill()
        assert_same_screen(running.result(), long)


@pytest.mark.parametrize("how", ["interrupt", "kill"])
def test_a_stopped_screen_resumes(long, client, script, eventually, capsys, how):
    process = script(f"import feedkill; feedkill.screen(out='screen', threads=1, **{LONG})")
    manifest = Path("screen/screen.json")
    eventually(lambda: manifest.exists() and json.loads(manifest.read_text())["sets"])
    if how == "interrupt":
        os.killpg(process.pid, signal.SIGINT)
    else:
        running_screens([process.pid])[0].kill()
    assert {"interrupt": "KeyboardInterrupt", "kill": "status -9"}[how] in process.communicate()[1]

    stopped = feedkill.open("screen")
    assert 0 < stopped.sets < long.sets
    assert "unfinished" in repr(stopped)
    assert "unfinished" in stopped._repr_html_()
    with pytest.raises(ValueError, match="is unfinished"):
        _ = stopped.hits
    with pytest.raises(ValueError, match="leave client out"):
        feedkill.screen(**LONG, out="screen", client=client)
    assert_same_screen(feedkill.screen(**LONG, out="screen"), long)
    assert f"resuming: {stopped.sets} sets are done" in capsys.readouterr().err


@pytest.fixture(params=["here", "on Dask"])
def where(request):
    return {} if request.param == "here" else {"client": request.getfixturevalue("client")}


def test_other_work_in_the_same_out_is_refused(whole, where):
    shutil.copytree(whole.path, "screen")
    feedkill.sweep(model="schnakenberg", out="run", **TINY_CELLS)
    before = files_in("screen") | files_in("run")
    with pytest.raises(ValueError, match="holds a different screen"):
        feedkill.screen(**SAMPLE | {"sample": 100}, out="screen", **where)
    with pytest.raises(ValueError, match="already holds something else"):
        feedkill.screen(**SAMPLE, out="run", **where)
    with pytest.raises(ValueError, match="holds a screen"):
        feedkill.sweep(model="schnakenberg", out="screen", **TINY_CELLS, **where)
    assert files_in("screen") | files_in("run") == before
    assert feedkill.screen(**SAMPLE | {"sample": 100}, out="screen", overwrite=True).sets == 100


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"set": {"a": "0.5:0.1"}, "sample": 10}, "for a, give two different ends, in rising"),
        ({"set": {"a": "0.1:0.5"}, "sample": 2e9}, "over the limit of 1e9"),
        ({"set": dict.fromkeys(RANGES, "0.001:2:0.001")}, "over the limit of 1e9"),
        ({"set": {"a": "0.1:0.5"}}, "give --sample"),
        ({"set": RANGES, "samples": 10}, "--sample"),
    ],
)
def test_bad_input_is_explained(where, keywords, message):
    with pytest.raises(ValueError, match=message):
        feedkill.screen(**MODEL, **keywords, out="screen", **where)
    assert not Path("screen").exists()


def test_a_damaged_table_is_noticed(whole, flip):
    shutil.copytree(whole.path, "screen")
    flip("screen/hits.parquet")
    with pytest.warns(RuntimeWarning, match="reads its own copy"):
        assert feedkill.open("screen").hits.equals(whole.hits)
