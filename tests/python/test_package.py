import ast
import graphlib
import os
import shutil
import site
import subprocess
import sys
from importlib import resources
from pathlib import Path

import pytest

import feedkill
from feedkill._command import executable


def python(code, *flags, **options):
    arguments = [sys.executable, *flags, "-c", code]
    return subprocess.run(arguments, capture_output=True, text=True, **options)


@pytest.fixture
def from_source():
    """Runs code that sees a copy of the module and every installed package but feedkill."""
    shutil.copytree(Path(feedkill.__file__).parent, "source/python/feedkill")
    Path("packages").mkdir()
    installed = {
        path.name: path for folder in site.getsitepackages() for path in Path(folder).glob("*")
    }
    for name, path in installed.items():
        if not name.startswith("feedkill"):
            Path("packages", name).symlink_to(path)
    places = os.pathsep.join(os.path.abspath(name) for name in ("source/python", "packages"))
    return lambda code, **env: python(code, "-S", env={"PYTHONPATH": places, "PATH": ""} | env)


def test_the_module_and_the_command_are_one_release(command):
    assert command("--version").split() == ["feedkill", feedkill.__version__]


def test_the_package_is_marked_as_typed():
    assert resources.files("feedkill").joinpath("py.typed").is_file()


def test_no_file_imports_itself_by_way_of_others():
    def imported(path):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                yield from [node.module] if node.module else (it.name for it in node.names)

    files = Path(feedkill.__file__).parent.glob("*.py")
    # This raises CycleError, which names the files.
    graphlib.TopologicalSorter({path.stem: set(imported(path)) for path in files}).prepare()


def test_the_public_names():
    public = {name for name in dir(feedkill) if not name.startswith("_")}
    expected = {"classify", "continuation", "match", "open", "simulate", "stability", "sweep"}
    expected |= {"fit", "screen", "Continuation", "Fit", "Run", "Screen", "Simulation"}
    assert public == set(feedkill.__all__) == expected


def test_the_command_is_found_with_no_path():
    code = "import feedkill; print(feedkill.stability(0.04, 0.06)['region'])"
    done = python(code, env={"PATH": ""})
    assert done.stdout == "fold\n", done.stderr


def test_feedkill_bin_overrides_the_installed_command(monkeypatch):
    monkeypatch.setenv("FEEDKILL_BIN", "elsewhere/feedkill")
    with pytest.raises(FileNotFoundError, match="elsewhere/feedkill"):
        feedkill.stability(0.04, 0.06)


def test_a_source_folder_imports_and_finds_the_command_on_the_path(from_source):
    Path("source/Cargo.toml").write_text('[package]\nname = "feedkill"\nversion = "9.8.7"\n')
    Path("bin").mkdir()
    Path("bin/feedkill").symlink_to(executable())
    code = "import feedkill; print(feedkill.__version__, feedkill.stability(0.04, 0.06)['region'])"
    done = from_source(code, PATH=os.path.abspath("bin"))
    assert done.stdout == "9.8.7 fold\n", done.stderr


def test_a_bare_copy_of_the_module_imports_and_says_how_to_name_the_command(from_source):
    done = from_source("import feedkill; print(feedkill.__version__); feedkill.stability(0, 0)")
    assert done.stdout == "0+unknown\n", done.stderr
    last_line = done.stderr.splitlines()[-1]
    assert last_line.startswith("RuntimeError: ")
    assert "FEEDKILL_BIN" in last_line


def test_dask_is_optional(small):
    done = python(
        "import sys; sys.modules['dask'] = sys.modules['distributed'] = None\n"
        "import feedkill\n"
        f"run = feedkill.sweep(feed=0.03, kill=0.06, out='run', **{small})\n"
        "print(run.fields.u.values.shape)"
    )
    assert done.stdout == "(1, 32, 32)\n", done.stderr


def test_h5py_is_optional_and_its_absence_is_explained(small):
    done = python(
        "import sys; sys.modules['h5py'] = None\n"
        "import feedkill\n"
        f"feedkill.simulate(feed=0.03, kill=0.06, save_every=100, **{small}).to_well('well')"
    )
    assert done.stderr.splitlines()[-1].startswith("ModuleNotFoundError: to_well needs h5py")
