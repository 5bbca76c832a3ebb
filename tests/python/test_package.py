import subprocess
import sys
from importlib import resources

import pytest

import feedkill


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)


def test_the_module_and_the_command_are_one_release(command):
    assert command("--version").split() == ["feedkill", feedkill.__version__]


def test_the_package_is_marked_as_typed():
    assert resources.files("feedkill").joinpath("py.typed").is_file()


def test_the_public_names():
    public = {name for name in dir(feedkill) if not name.startswith("_")}
    assert public == set(feedkill.__all__) == {"Run", "classify", "open", "stability", "sweep"}


def test_the_command_is_found_with_no_path():
    code = "import feedkill; print(feedkill.stability(0.04, 0.06)['region'])"
    done = python(code, env={"PATH": ""})
    assert done.stdout == "fold\n", done.stderr


def test_feedkill_bin_overrides_the_installed_command(monkeypatch):
    monkeypatch.setenv("FEEDKILL_BIN", "elsewhere/feedkill")
    with pytest.raises(FileNotFoundError, match="elsewhere/feedkill"):
        feedkill.stability(0.04, 0.06)


def test_dask_is_optional(small):
    done = python(
        "import sys; sys.modules['dask'] = sys.modules['distributed'] = None\n"
        "import feedkill\n"
        f"run = feedkill.sweep(feed=0.03, kill=0.06, out='run', **{small})\n"
        "print(run.fields.u.values.shape)"
    )
    assert done.stdout == "(1, 32, 32)\n", done.stderr
