"""Dask workers that are ended in mid-sweep, as a batch scheduler ends them."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import dask
import psutil
import pytest
from distributed import Client, KilledWorker, LocalCluster

import feedkill
from feedkill import _cluster

pytestmark = pytest.mark.filterwarnings("ignore:no workers are left")

# One cell, which runs long enough to be caught in the middle.
SWEEP = {
    "feed": 0.02,
    "kill": 0.055,
    "size": 128,
    "length": 1.25,
    "time": 300_000,
    "backend": "cpu",
    "no_figures": True,
}
ENDLESS = SWEEP | {"time": 1_000_000_000, "no_early_stop": True}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return feedkill.sweep(**SWEEP, out=tmp_path_factory.mktemp("undisturbed"))


@pytest.fixture
def client(request):
    """One worker in this process, so that it starts at once. The parameter is allowed-failures."""
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": getattr(request, "param", 0)}),
        LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            processes=False,
            protocol="tcp",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
        # After a failure, the worker would wait for its command.
        for command in commands():
            command.send_signal(signal.SIGUSR1)


@pytest.fixture
def start(client):
    """Begins a sweep on the cluster, and returns its future."""
    pool = ThreadPoolExecutor()
    yield lambda **keywords: pool.submit(feedkill.sweep, out="run", client=client, **keywords)
    # Waiting would turn a failed test into one that hangs.
    pool.shutdown(wait=False)


def commands():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if "--progress=json" in child.cmdline():
                found.append(child)
    return found


@pytest.fixture
def next_command(eventually):
    """The next command that has stepped its cell for a while."""
    seen = set()

    def find(running):
        if running.done():
            pytest.fail(f"the sweep ended early, with {running.result()}")
        for command in set(commands()) - seen:
            with suppress(psutil.NoSuchProcess):
                if command.cpu_times().user >= 0.05:
                    seen.add(command)
                    return command
        return None

    return lambda running: eventually(lambda: find(running))


@pytest.fixture
def result(eventually):
    return lambda running: eventually(running.done) and running.result()


@pytest.fixture
def crash(next_command, result):
    """Checks that a sweep still runs, and that a command which crashes is not run again."""

    def end(running):
        next_command(running).send_signal(signal.SIGUSR1)
        with pytest.raises(RuntimeError, match=f"^feedkill ended with status -{signal.SIGUSR1:d}"):
            result(running)

    return end


def lose_worker(client, command, sent):
    """The scheduler finds the worker dead, and its command gets a signal."""
    command.suspend()
    scheduler = client.cluster.scheduler
    (address,) = scheduler.workers
    client.sync(scheduler.remove_worker, address, stimulus_id="wall-time", close=False)
    command.send_signal(sent)
    with suppress(psutil.NoSuchProcess):
        command.resume()
    scale(client, 0)


def scale(client, workers):
    client.cluster.scale(workers)
    client.sync(client.cluster._correct_state)


@pytest.mark.parametrize("client", [3], indirect=True)
def test_an_empty_cluster_is_reported_once_and_a_new_worker_resumes(
    client, start, next_command, result, eventually, recwarn, undisturbed, assert_same_run
):
    def reports():
        return [caught for caught in recwarn if "no workers are left" in str(caught.message)]

    running = start(**SWEEP, progress=False)
    command = next_command(running)
    assert not reports()
    lose_worker(client, command, signal.SIGTERM)
    eventually(reports)
    scale(client, 1)
    assert_same_run(result(running), undisturbed)
    assert [report.category for report in reports()] == [RuntimeWarning]


def test_a_shard_that_makes_progress_outlives_its_workers(client, start, next_command, crash):
    running = start(**ENDLESS)
    for _ in range(5):
        lose_worker(client, next_command(running), signal.SIGTERM)
        scale(client, 1)
    crash(running)


def test_a_command_that_is_signalled_before_its_worker_is_run_again(start, next_command, crash):
    running = start(**ENDLESS)
    for sent in (signal.SIGTERM, signal.SIGKILL, signal.SIGTERM, signal.SIGTERM):
        next_command(running).send_signal(sent)
    crash(running)


def test_a_shard_that_never_saves_anything_is_given_up(client, start, next_command, result):
    running = start(**ENDLESS)
    for _ in range(3):
        lose_worker(client, next_command(running), signal.SIGKILL)
        scale(client, 1)
    with pytest.raises(RuntimeError, match="shard 0/1 was lost 3 times with no work") as raised:
        result(running)
    assert isinstance(raised.value.__cause__, KilledWorker)


def test_workers_that_end_between_rounds_are_waited_for(
    client, start, result, eventually, recwarn, small, monkeypatch
):
    def call(arguments, real=_cluster.call):
        if arguments[0] == "merge" and not Path("run/run.json").exists():
            scale(client, 0)
        return real(arguments)

    monkeypatch.setattr(_cluster, "call", call)
    plane = {"feed": [0.002, 0.08], "kill": [0.03, 0.07], "refine": 1, "time": 3000}
    running = start(**small | plane)
    eventually(lambda: running.done() or any("no workers" in str(w.message) for w in recwarn))
    scale(client, 1)
    assert result(running).cells["refine_level"].max() == 1
