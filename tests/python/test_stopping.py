"""However the Python process ends, the command stops and keeps its work."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import xarray as xr

import feedkill
from feedkill import _child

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


def test_a_typed_model_resumes_and_until_then_its_missing_cells_are_nan(
    script, eventually, assert_same_run
):
    # The second cell has 500 times the steps of the first.
    points = [{"b": 8, "dt": 0.005}, {"b": 9, "dt": 0.00001}]
    sweep = {"model": "brusselator", "points": points, "size": 32, "length": 32, "time": 5}
    sweep |= {"save_every": 2.5, "backend": "cpu", "threads": 1, "no_figures": True}
    process = script(f"import feedkill; feedkill.sweep(out='run', **{sweep})")
    journal = Path("run/unfinished/rows.jsonl")
    eventually(lambda: journal.exists() and journal.stat().st_size)
    os.killpg(process.pid, signal.SIGINT)
    process.communicate()

    fields, frames = xr.open_zarr("run/fields.zarr"), xr.open_zarr("run/trajectories.zarr")
    for last in (fields.v.values, frames.v.values[:, -1]):
        assert np.isfinite(last[0]).all()
        assert np.isnan(last[1]).all()
    assert feedkill.open("run").fields.b.values.tolist() == [8]

    resumed, whole = (feedkill.sweep(**sweep, out=out) for out in ("run", "whole"))
    assert_same_run(resumed, whole)
    assert resumed.trajectories.identical(whole.trajectories)


@pytest.fixture
def windows(monkeypatch):
    """Windows as far as it can be played: SIGUSR1 is Ctrl-Break, and reaches only a new group."""

    def popen(*arguments, creationflags, **options):
        assert creationflags == subprocess.CREATE_NEW_PROCESS_GROUP
        return subprocess.Popen(*arguments, process_group=0, **options)

    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    monkeypatch.setattr(signal, "CTRL_BREAK_EVENT", signal.SIGUSR1, raising=False)
    monkeypatch.setattr(_child, "sys", SimpleNamespace(platform="win32", executable=sys.executable))
    monkeypatch.setattr(_child, "Popen", popen)


def interrupted_child(prepare=lambda process: None):
    """Interrupts a child that takes a moment to save when it gets Ctrl-Break."""
    code = (
        "import signal, sys, time\n"
        "signal.signal(signal.SIGUSR1, lambda *_: (time.sleep(0.1), sys.exit(7)))\n"
        "print('ready', file=sys.stderr, flush=True)\n"
        "time.sleep(60)"
    )
    command = [sys.executable, "-c", code]
    with (
        suppress(KeyboardInterrupt),
        _child.started(command, os.environ, subprocess.DEVNULL) as process,
    ):
        process.stderr.readline()
        prepare(process)
        raise KeyboardInterrupt
    return process


def test_on_windows_an_interrupt_sends_ctrl_break_and_waits(windows):
    assert interrupted_child().returncode == 7


def test_on_windows_with_no_console_the_child_still_ends(windows):
    def lose_console(process):
        def send_signal(sent, real=process.send_signal):
            if sent == signal.CTRL_BREAK_EVENT:
                raise OSError("The handle is invalid")
            real(sent)

        process.send_signal = send_signal

    assert interrupted_child(lose_console).returncode == -signal.SIGTERM
