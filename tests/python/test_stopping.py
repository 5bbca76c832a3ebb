"""However the Python process ends, the command stops and keeps its work."""

import os
import signal
from pathlib import Path

import psutil
import pytest

import feedkill

# Two cells die at once, and the other runs for about a second or more.
SWEEP = {
    "feed": [0.002, 0.004, 0.02],
    "kill": 0.055,
    "size": 128,
    "length": 1.25,
    "time": 600_000,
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
    eventually(lambda: any(Path("run/fields.zarr/v").glob("c.*")))
    children = psutil.Process(process.pid).children()
    assert children
    # Between two cells there would be none to save.
    command = next(child for child in children if child.name() == "feedkill")
    between = command.cpu_times().user
    eventually(lambda: command.cpu_times().user > between + 0.1)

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
