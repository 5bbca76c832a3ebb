"""However the Python process ends, the command stops and keeps its work."""

import os
import signal
from pathlib import Path

import psutil
import pytest

import feedkill

SWEEP = {
    "feed": "0.02:0.05:0.002",
    "kill": 0.06,
    "size": 128,
    "length": 1.25,
    "time": 20_000,
    "no_early_stop": True,
    "backend": "cpu",
    "threads": 1,
    "no_figures": True,
}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return feedkill.sweep(**SWEEP, out=tmp_path_factory.mktemp("undisturbed"))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "killed"])
def test_a_stopped_sweep_resumes(sent, script, eventually, undisturbed, assert_same_run):
    process = script(f"import feedkill; feedkill.sweep(out='run', **{SWEEP})")
    eventually(Path("run/fields.zarr/v").exists)
    eventually(lambda: len(list(Path("run/fields.zarr/v").glob("c.*"))) >= 2)
    children = psutil.Process(process.pid).children()
    assert children

    # A terminal signals the whole group.
    os.killpg(process.pid, sent)
    printed = process.communicate()[1]
    if sent == signal.SIGINT:
        assert printed.rstrip().endswith("KeyboardInterrupt")
        assert all(map(has_ended, children))
    eventually(lambda: all(map(has_ended, children)))

    stopped = feedkill.open("run")
    assert not stopped.complete
    assert 1 <= stopped.cells.height < undisturbed.cells.height
    assert stopped.fields.identical(undisturbed.fields.sel(cell=stopped.fields.cell.values))
    assert list(Path("run/unfinished").glob("*.sweep")), "the running cell was not saved"
    assert_same_run(feedkill.sweep(**SWEEP, out="run"), undisturbed)
