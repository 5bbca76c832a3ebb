import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from polars.testing import assert_frame_equal

from feedkill._command import executable

# Only so that a broken test fails instead of hanging.
PATIENCE_SECONDS = 60


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("FEEDKILL_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small():
    """A sweep that takes a moment, with the mesh spacing of Pearson's."""
    return {"size": 32, "length": 0.3125, "time": 200, "backend": "cpu", "no_figures": True}


@pytest.fixture(params=["cpu", "gpu"])
def hardware(request):
    """The keywords for each engine. Naming the GPU's kernel saves tuning it for every model."""
    if request.param == "cpu":
        return {"backend": "cpu"}
    if "FEEDKILL_SKIP_GPU_TESTS" in os.environ:
        pytest.skip("FEEDKILL_SKIP_GPU_TESTS is set")
    return {"backend": "gpu", "kernel": "tile"}


@pytest.fixture(scope="session")
def command():
    """Runs the command with no wrapper, and returns its stdout."""

    def run(*arguments):
        done = subprocess.run([executable(), *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def flip():
    """Flips one bit of a file, by default in its middle."""

    def change(path, place=None):
        data = bytearray(Path(path).read_bytes())
        data[len(data) // 2 if place is None else place] ^= 1
        Path(path).write_bytes(data)

    return change


@pytest.fixture
def script():
    """Starts Python code in a process group of its own, as a shell starts a job."""
    started = []

    def start(code):
        # A test runner that was put in the background hands down an ignored SIGINT.
        prelude = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        process = subprocess.Popen(
            [sys.executable, "-c", prelude + code],
            stderr=subprocess.PIPE,
            text=True,
            process_group=0,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stderr.close()


@pytest.fixture
def eventually():
    """Waits for a condition, and returns its value."""

    def wait(condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (value := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.01)
        return value

    return wait


@pytest.fixture
def assert_same_run():
    def check(run, expected):
        assert run.complete
        assert run.spec == expected.spec
        assert_frame_equal(run.cells, expected.cells, check_exact=True)
        assert set(run.fields) == set(expected.fields) == set(run.spec["model"]["equations"])
        for species in expected.fields:
            assert np.isfinite(expected.fields[species].values).all()
            np.testing.assert_array_equal(run.fields[species], expected.fields[species])

    return check
