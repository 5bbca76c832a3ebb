"""The package removes or replaces only what it wrote, and only while that is unchanged."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import feedkill
from feedkill._command import call

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

POINT = {"feed": 0.03, "kill": 0.06, "length": 0.16, "time": 10, "backend": "cpu"}
ARRAY = np.random.default_rng(0).uniform(0.1, 0.5, (2, 16, 16))


@pytest.fixture(scope="module")
def sim():
    return feedkill.simulate(**POINT, size=16, replicates=3, save_every=5)


@pytest.fixture(params=["array", "fields", "simulation"])
def start(request, sim):
    return {"array": ARRAY, "fields": sim.fields.sel(cell=0), "simulation": (sim, 0)}[request.param]


def sweep(out="run", **keywords):
    return feedkill.sweep(**POINT | keywords, no_figures=True, out=out)


def stored_file():
    (path,) = Path("run").glob("start-*")
    return path / "cells.parquet" if path.is_dir() else path


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def linked_copy(source, copy):
    shutil.copytree(source, copy, copy_function=os.link)


def test_overwriting_spares_the_users_files_among_the_stored_starts(sim):
    run = sweep(start=[ARRAY, ARRAY / 2, (sim, 0)])
    edited, unchanged, folder = (Path(it.removesuffix(":0")) for it in run.spec["start"])
    mine = [edited, folder / "notes.txt", folder / "run.json", run.path / f"start-{'0' * 16}.npy"]
    for path in mine:
        path.write_text("mine")
    sweep(size=16, overwrite=True)
    assert [path.read_text() for path in mine] == ["mine"] * 4
    assert not unchanged.exists()
    assert sorted(os.listdir(folder)) == ["notes.txt", "run.json"]


def test_a_damaged_start_is_kept_and_stored_again(start, flip):
    sweep(start=start)
    path = stored_file()
    sound = path.read_bytes()
    flip(path)
    damaged, kept = path.read_bytes(), "run/kept" / path.relative_to("run")
    with pytest.warns(RuntimeWarning, match=f"{path} has been edited or damaged.*is now .*{kept}"):
        sweep(start=start)
    assert (path.read_bytes(), kept.read_bytes()) == (sound, damaged)


def test_a_damaged_start_that_is_reached_by_its_path_is_refused(start, flip):
    run = sweep(start=start)
    flip(stored_file())
    for use in (
        lambda: feedkill.simulate("run/run.json"),
        lambda: feedkill.simulate(**run.spec),
        lambda: feedkill.sweep(time=20, extend=True, out="run"),
        lambda: feedkill.continuation(start=run.spec["start"][0], vary="k=0.05:0.07", out="pulse"),
    ):
        with pytest.raises(ValueError, match=f"{stored_file()} has been edited.*stores it again"):
            use()


def test_an_array_that_was_stored_with_no_record_is_checked_by_its_name(flip):
    sweep(start=ARRAY)
    Path("run/.feedkill/python.jsonl").unlink()
    assert feedkill.simulate("run/run.json").complete
    flip(stored_file())
    with pytest.raises(ValueError, match=f"{stored_file()} has been edited"):
        feedkill.simulate("run/run.json")


def test_a_linked_copy_of_a_run_is_not_changed(start):
    sweep(start=start)
    linked_copy("run", "copy")
    before = contents("run")
    sweep("copy", start=ARRAY / 2, overwrite=True)
    assert contents("run") == before
    assert len(list(Path("copy").glob("start-*"))) == 1


def test_edited_files_of_an_export_are_kept(sim):
    sim.to_well("well")
    edited = ["stats.yaml", "data/train/feedkill_train.hdf5", "data/test/feedkill_test.hdf5"]
    for name in edited:
        Path("well", name).write_text("mine")
    with pytest.warns(RuntimeWarning, match="has been edited or damaged") as caught:
        sim.to_well("well", split=(1, 0, 0), overwrite=True)
    assert len(caught) == 3
    assert contents("well/kept") == {Path("well/kept", name): b"mine" for name in edited}
    assert list(contents("well/data")) == [Path("well/data/train/feedkill_train.hdf5")]


def test_a_linked_copy_of_an_export_is_not_changed(sim):
    sim.to_well("well")
    linked_copy("well", "copy")
    before = contents("well")
    sim.to_well("copy", split=(1, 0, 0), overwrite=True)
    assert contents("well") == before
    assert Path("copy/stats.yaml").read_bytes() != before[Path("well/stats.yaml")]


def test_a_saved_figure_replaces_only_an_unchanged_one(sim):
    def save(title, folder="paper"):
        return sim.plot(cell=0, title=title, out=f"{folder}/field.svg")

    path = save("First")
    linked_copy("paper", "copy")
    before = contents("paper")
    assert "Second" in save("Second", "copy").read_text()
    assert contents("paper") == before
    for edit, kept in (("mine", "field.svg"), ("mine again", "field-2.svg")):
        path.write_text(edit)
        with pytest.warns(RuntimeWarning, match=f"is now paper/kept/{kept}"):
            assert "Third" in save("Third").read_text()
        assert Path("paper/kept", kept).read_text() == edit


def test_the_command_and_the_package_replace_each_others_figures():
    run = feedkill.sweep(**POINT | {"feed": [0.02, 0.03]}, size=16, format="svg", out="run")
    path = Path("run/figures/phase_diagram.svg")
    assert path.exists()
    assert "Mine" in run.plot("phase_diagram", title="Mine", out=path).read_text()
    call(["plot", "run", "--figure", "phase_diagram", "--format", "svg", "--title", "Again"])
    assert "Again" in path.read_text()
    assert not list(Path("run").rglob("kept"))
