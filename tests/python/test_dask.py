"""Sweeps on a real cluster of two worker processes, on the loopback interface."""

import fcntl
import json
import os
import re
import signal
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import feedkill
from feedkill import _cluster

CLUSTER = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
# Long enough to be caught in the middle.
SLOW = {
    "feed": [0.02, 0.03, 0.04, 0.05],
    "kill": [0.056, 0.061, 0.066],
    "refine": 1,
    "size": 96,
    "length": 0.9375,
    "time": 40_000,
    "no_early_stop": True,
    "backend": "cpu",
    "no_figures": True,
}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, processes=True, **CLUSTER) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return feedkill.sweep(**SLOW, out=tmp_path_factory.mktemp("local"))


def commands(client):
    """The running sweeps that are the workers' children."""
    found = []
    for pid in client.run(os.getpid).values():
        for child in psutil.Process(pid).children():
            with suppress(psutil.NoSuchProcess):
                if "sweep" in child.cmdline():
                    found.append(child)
    return found


def stored_fields():
    return list(Path("run/parts").glob("*/*/fields.zarr/v/c.*"))


def test_a_plain_sweep_equals_the_local_one(client, small, assert_same_run, capsys):
    np.save("start.npy", np.random.default_rng(0).uniform(0.1, 0.5, (2, 32, 32)))
    sweep = small | {
        "points": [(0.02, 0.05), (0.03, 0.06), (0.04, 0.06)],
        "start": ["square", "start.npy"],
        "save_every": 100,
        "verify": True,
        "lyapunov": True,
    }
    run = feedkill.sweep(**sweep, out="run", client=client)
    assert re.search("round 1: 100%.*2/2 shards", capsys.readouterr().err)
    expected = feedkill.sweep(**sweep, out="local")
    assert_same_run(run, expected)
    assert run.summary.equals(expected.summary)
    assert run.trajectories.identical(expected.trajectories)
    assert sorted(os.listdir("run")) == sorted(os.listdir("local"))


@pytest.mark.parametrize("source", ["file", "dict", "dict over a spec"])
def test_a_typed_model_equals_the_local_one(client, command, assert_same_run, source):
    Path("model.toml").write_text(command("models", "may-leonard"))
    Path("spec.json").write_text(json.dumps({"model": "fisher", "replicates": 2}))
    assert os.getcwd() not in client.run(os.getcwd).values()
    tables = tomllib.loads(Path("model.toml").read_text())
    sweep = {
        "spec": "spec.json" if "spec" in source else None,
        "model": "model.toml" if source == "file" else tables,
        "set": {"a": (0.1 * step for step in (6, 7, 8)), "Dw": "Du/3"},
        "init": {"u": "rand", "v": "x/Lx", "w": 0.25},
        "boundary": "dirichlet",
        "wall": {"u": 0.5, "v": 0, "w": "a"},
        "size": (12, 8),
        "length": 12,
        "time": 2,
        "save_every": 1,
        "backend": "cpu",
        "no_figures": True,
    }
    run = feedkill.sweep(**sweep, out="run", client=client)
    expected = feedkill.sweep(**sweep | {"set": {"a": "0.6:0.8:0.1", "Dw": "Du/3"}}, out="local")
    assert_same_run(run, expected)
    assert run.trajectories.identical(expected.trajectories)


def test_a_path_with_more_shards_than_cells(client, small, assert_same_run):
    sweep = small | {"feed": 0.04, "kill": [0.058, 0.06, 0.062], "path": True}
    run = feedkill.sweep(**sweep, out="run", client=client, shards=3)
    assert run.cells["path_stop"].to_list() == [0, 1, 2, 3, 4]
    assert_same_run(run, feedkill.sweep(**sweep, out="local"))


def test_an_array_start_and_figures(client, small):
    start = np.random.default_rng(0).uniform(0.1, 0.5, (2, 32, 32)).astype("float32")
    sweep = small | {"feed": [0.02, 0.03], "kill": [0.05, 0.06], "time": 0, "no_figures": False}
    run = feedkill.sweep(**sweep, start=start, format="svg", out="run", client=client)
    np.testing.assert_array_equal(run.fields.u, [start[0]] * 4)
    assert (run.path / "figures/phase_diagram.svg").exists()


def test_bad_input_is_refused_before_any_task(client, small):
    with pytest.raises(ValueError, match="is negative"):
        feedkill.sweep(feed=-1, kill=0.06, out="run", client=client, **small)
    for keywords, message in [({"shards": 0}, "1 or more"), ({"shard": "0/2"}, "does not go with")]:
        with pytest.raises(ValueError, match=message):
            feedkill.sweep(feed=0.03, kill=0.06, out="run", client=client, **small, **keywords)
    assert not Path("run").exists()


def test_an_error_on_a_worker_reaches_the_caller(client, small):
    with pytest.raises(ValueError, match="--gpu does not go with --backend cpu"):
        feedkill.sweep(feed=0.03, kill=0.06, gpu=0, out="run", client=client, **small)


def test_the_kernel_reaches_every_shard(client, small):
    sweep = small | {"feed": [0.02, 0.03], "kill": 0.06, "client": client}
    feedkill.sweep(**sweep, kernel="portable", out="run")
    manifest = json.loads(Path("run/run.json").read_text())
    assert (manifest["kernel"], manifest["other_hardware"]) == ("portable", [])
    with pytest.raises(ValueError, match="--kernel nonesuch"):
        feedkill.sweep(**sweep, kernel="nonesuch", out="other")


def test_a_cluster_without_workers_needs_a_count(small):
    with (
        LocalCluster(n_workers=0, **CLUSTER) as cluster,
        Client(cluster, set_as_default=False) as client,
        pytest.raises(ValueError, match="no workers yet"),
    ):
        feedkill.sweep(feed=0.03, kill=0.06, out="run", client=client, **small)


def test_a_task_waits_for_a_locked_shard(client, small, eventually, assert_same_run):
    sweep = small | {"feed": [0.02, 0.03], "kill": 0.06}
    locked = Path("run/parts/round-0123abcd-of-2/0")
    locked.mkdir(parents=True)
    with ThreadPoolExecutor() as pool, (locked / ".lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        running = pool.submit(feedkill.sweep, **sweep, out="run", client=client)
        eventually(stored_fields)
        # The task tries for the lock twice a second, so by then it has been refused.
        with pytest.raises(TimeoutError):
            running.result(timeout=1)
        assert os.listdir(locked) == [".lock"]
    assert_same_run(running.result(), feedkill.sweep(**sweep, out="local"))


def test_only_the_commands_own_files_are_removed_with_a_round(client, small, monkeypatch):
    mine = ["notes.txt", "0/fields.zarr/u/notes.txt", "1/cells.parquet"]

    def call(arguments, real=_cluster.call):
        printed = real(arguments)
        if arguments[0] == "merge":
            for name in mine:
                (Path(arguments[1]).parent / name).write_text("mine")
        return printed

    monkeypatch.setattr(_cluster, "call", call)
    Path("run/parts/round-table-of-contents").mkdir(parents=True)
    sweep = small | {"feed": [0.02, 0.03], "kill": 0.06, "out": "run", "client": client}
    with pytest.warns(RuntimeWarning, match="are now in .*merged-round"):
        feedkill.sweep(**sweep)
    feedkill.sweep(**sweep)
    (folder,) = Path("run/parts").glob("merged-*")
    files = (path for path in folder.rglob("*") if path.is_file())
    left = {path.relative_to(folder).as_posix(): path.read_text() for path in files}
    assert left == dict.fromkeys(mine, "mine")
    assert Path("run/parts/round-table-of-contents").is_dir()


def test_an_interrupt_stops_the_workers_and_the_same_call_resumes(
    client, local, script, eventually, assert_same_run
):
    process = script(
        "import distributed, feedkill\n"
        f"client = distributed.Client({client.scheduler.address!r})\n"
        f"feedkill.sweep(out='run', client=client, **{SLOW | {'threads': 1}})"
    )
    eventually(stored_fields)
    os.killpg(process.pid, signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate()[1]
    eventually(lambda: not commands(client))
    parts = [feedkill.open(path.parent) for path in Path("run/parts").glob("*/*/run.json")]
    assert not all(part.complete for part in parts)

    with pytest.raises(ValueError, match="holds a different sweep"):
        feedkill.sweep(**SLOW, seed=1, out="run", client=client)
    run = feedkill.sweep(**SLOW, out="run", client=client, shards=5)
    assert_same_run(run, local)


def test_killing_a_worker_does_not_change_a_refined_sweep(
    client, local, eventually, assert_same_run
):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(feedkill.sweep, **SLOW, out="run", client=client)
        eventually(lambda: Path("run/run.json").exists())
        eventually(lambda: not feedkill.open("run").complete and len(commands(client)) == 2)
        first, second = commands(client)
        assert first.ppid() != second.ppid()
        assert "--threads=2" in first.cmdline()
        first.parent().kill()
        run = running.result()
    assert run.cells["refine_level"].max() == 1
    assert_same_run(run, local)
