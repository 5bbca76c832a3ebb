"""Reading directories whose files have been damaged, edited or lost, or are still being written."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import feedkill
from feedkill import _record

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FIXTURES = Path(__file__).parents[1] / "fixtures"
SWEEP = {"feed": [0.02, 0.03], "kill": 0.06, "size": 16, "length": 0.16, "time": 20}
SWEEP |= {"replicates": 2, "save_every": 10, "track": "u_mean", "backend": "cpu"}
SWEEP |= {"no_figures": True}
TABLES = ["cells", "summary", "series"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return feedkill.sweep(**SWEEP, out=tmp_path_factory.mktemp("original"))


@pytest.fixture
def run(original):
    return shutil.copytree(original.path, Path("run"))


@pytest.fixture(params=["recorded", "format-2", "format-1"])
def any_run(request, original):
    source = original.path if request.param == "recorded" else FIXTURES / request.param
    return shutil.copytree(source, Path("run"))


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr(_record, "_RETRY_SECONDS", ())


def refused(path):
    return pytest.raises(ValueError, match=f"{re.escape(str(path))} .*; restore it, or run the")


def write_entry(shard, entry, data):
    with shard.open("r+b") as file:
        file.seek(16 * entry)
        file.write(data)


@pytest.mark.usefixtures("no_waiting")
class TestTablesAndManifests:
    @pytest.mark.parametrize("table", TABLES)
    def test_the_copy_stands_in_and_then_the_table_is_refused(self, run, original, flip, table):
        path = run / f"{table}.parquet"
        for harm, fault in ((flip, "has been edited or damaged"), (Path.unlink, "is missing")):
            harm(path)
            with pytest.warns(RuntimeWarning, match=f"{path} {fault}.*reads its own copy"):
                assert_frame_equal(getattr(feedkill.open(run), table), getattr(original, table))
        flip(run / f".feedkill/{table}.parquet.copy")
        with refused(path):
            getattr(feedkill.open(run), table)

    def test_an_edited_manifest_is_noticed(self, run, flip):
        path = run / "run.json"
        path.write_text(path.read_text().replace('"length": 0.16', '"length": 0.32'))
        with pytest.warns(RuntimeWarning, match=r"run\.json has been edited"):
            assert feedkill.open(run).spec["length"] == 0.16
        flip(run / ".feedkill/run.json.copy")
        with pytest.raises(ValueError, match=f"{path} has been edited.*another directory"):
            feedkill.open(run)

    def test_a_later_format_is_refused_before_its_files_are_judged(self, run):
        manifest = json.loads((run / "run.json").read_text())
        assert manifest["format_version"] == 3
        (run / "run.json").write_text(json.dumps(manifest | {"format_version": 4}))
        with pytest.raises(ValueError, match="upgrade feedkill"):
            feedkill.open(run)

    def test_a_line_that_fails_its_checksum_is_skipped(self, run):
        log = run / ".feedkill/results.jsonl"
        line = _record.record_line("cells.parquet", {})
        feedkill.open(run).cells.with_columns(note=1).write_parquet(run / "cells.parquet")
        log.write_bytes(log.read_bytes() + b" " + line)
        with pytest.warns(RuntimeWarning, match="its own copy"):
            assert "note" not in feedkill.open(run).cells
        log.write_bytes(log.read_bytes() + line)
        assert "note" in feedkill.open(run).cells

    def test_an_emptied_directory_holds_no_run(self, run):
        for path in run.glob("[!.]*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        with pytest.raises(FileNotFoundError, match="name a directory that a sweep wrote"):
            feedkill.open(run)

    @pytest.mark.parametrize("has_fields", [True, False])
    def test_a_table_with_no_record_is_read_as_it_is_but_must_have_its_rows(self, run, has_fields):
        shutil.rmtree(run / ".feedkill")
        if not has_fields:
            shutil.rmtree(run / "fields.zarr")
        cells = feedkill.open(run).cells.with_columns(note=1)
        cells.write_parquet(run / "cells.parquet")
        assert_frame_equal(feedkill.open(run).cells, cells)
        cells.head(3).write_parquet(run / "cells.parquet")
        with pytest.warns(RuntimeWarning, match="has only 3 of 4 or more cells"):
            assert feedkill.open(run).cells.height == 3

    @pytest.mark.parametrize("name", ["cells.parquet", "run.json"])
    def test_a_file_with_no_record_that_cannot_be_parsed_is_named(self, name):
        path = shutil.copytree(FIXTURES / "format-2", Path("run")) / name
        path.write_bytes(path.read_bytes()[:-20])
        with refused(path):
            _ = feedkill.open("run").cells

    def test_a_panic_of_polars_is_an_error_that_names_the_table(self, monkeypatch):
        # Which flipped bit makes polars panic differs from one release of it to the next.
        def panic(_):
            raise pl.exceptions.PanicException("index out of bounds")

        monkeypatch.setattr(pl, "read_parquet", panic)
        with refused("cells.parquet"):
            _ = feedkill.open(FIXTURES / "format-2").cells

    @pytest.mark.parametrize("part", [*TABLES, "trajectories"])
    def test_a_lost_part_is_not_taken_for_one_that_was_never_asked_for(self, run, part):
        shutil.rmtree(run / ".feedkill")
        next(run.glob(f"{part}.*")).rename("elsewhere")
        with pytest.raises(FileNotFoundError, match=f"holds no {part}.*; restore it"):
            getattr(feedkill.open(run), part)


@pytest.mark.usefixtures("no_waiting")
class TestArrays:
    @pytest.mark.parametrize("part", ["fields", "trajectories"])
    def test_any_missing_file_is_named(self, any_run, part):
        opened = feedkill.open(any_run)
        for path in [it for it in (any_run / f"{part}.zarr").rglob("*") if it.is_file()]:
            path.rename("elsewhere")
            with refused(path):
                getattr(opened, part)
            Path("elsewhere").rename(path)
        assert np.isfinite(getattr(opened, part).to_dataarray()).all()

    @pytest.mark.parametrize("name", ["zarr.json", "u/zarr.json", "x/zarr.json", "x/c.0"])
    def test_a_changed_file_is_named(self, run, flip, name):
        flip(run / "fields.zarr" / name)
        with refused(run / "fields.zarr" / name):
            _ = feedkill.open(run).fields

    @pytest.mark.parametrize("name", ["zarr.json", "x/c.0", "v/c.0.0.0"])
    def test_a_file_that_is_cut_short_is_named(self, any_run, name):
        path = any_run / "fields.zarr" / name
        path.write_bytes(path.read_bytes()[:-10])
        with refused(path):
            feedkill.open(any_run).fields.load()

    @pytest.mark.parametrize("is_recorded", [True, False])
    @pytest.mark.parametrize("entry", ["empty", "another's"])
    def test_a_wrong_entry_in_a_shards_index_is_noticed(self, run, is_recorded, entry):
        if not is_recorded:
            shutil.rmtree(run / ".feedkill")
        shard = run / "fields.zarr/u/c.0.0.0"
        write_entry(shard, 1, b"\xff" * 16 if entry == "empty" else shard.read_bytes()[:16])
        with refused(shard):
            _ = feedkill.open(run).fields

    def test_two_entries_that_have_changed_places_are_noticed(self, run):
        shard = run / "fields.zarr/u/c.0.0.0"
        index = shard.read_bytes()[:32]
        write_entry(shard, 0, index[16:] + index[:16])
        with refused(shard):
            _ = feedkill.open(run).fields

    def test_a_damaged_field_is_named_when_it_is_read_and_the_others_can_be_read(self, run, flip):
        shard = run / "trajectories.zarr/v/c.0.0.0.0"
        offsets = np.fromfile(shard, "<u8", count=2 * 4 * 3)[::2].reshape(4, 3)
        flip(shard, int(offsets[2, 1]) + 20)
        frames = feedkill.open(run).trajectories.v
        assert np.isfinite(frames[[0, 1, 3]]).all()
        with pytest.raises(ValueError, match=f"{shard} holds a damaged field of cell 2"):
            frames.load()

    def test_a_read_checks_the_entries_of_its_own_fields_only(self, run, original):
        frames, shard = feedkill.open(run).trajectories.v, run / "trajectories.zarr/v/c.0.0.0.0"
        # This is the entry of frame 1 of cell 2.
        write_entry(shard, 2 * 3 + 1, b"\xff" * 16)
        for key in (np.s_[[3, 0, 3]], np.s_[2, ::-2], np.s_[:0]):
            np.testing.assert_array_equal(frames[key], original.trajectories.v[key])
        with pytest.raises(ValueError, match=f"{shard} lacks a field of cell 2"):
            frames[2, 1].load()

    def test_a_file_that_goes_after_the_fields_are_opened_is_not_read_as_nan(self, any_run):
        fields = feedkill.open(any_run).fields
        (any_run / "fields.zarr/u/c.0.0.0").unlink()
        with refused(any_run / "fields.zarr/u/c.0.0.0"):
            fields.load()

    def test_the_cure_works(self, run, original, flip):
        (run / "fields.zarr/x/c.0").unlink()
        (run / "trajectories.zarr/u/c.0.0.0.0").unlink()
        flip(run / "cells.parquet")
        flip(run / ".feedkill/cells.parquet.copy", 10)
        with pytest.warns(RuntimeWarning):
            mended = feedkill.sweep(**SWEEP, out=run)
        assert mended.fields.identical(original.fields)
        assert mended.trajectories.identical(original.trajectories)


@pytest.mark.usefixtures("no_waiting")
class TestContinuations:
    def test_its_files_are_checked(self, flip):
        pulse = {"feed": 0.04, "kill": 0.064, "vary": "k=0.063:0.065", "no_figures": True}
        branch = feedkill.continuation(**pulse, out="pulse").branch
        for name in ("continuation.json", "branch.parquet"):
            flip(Path("pulse", name))
        with pytest.warns(RuntimeWarning, match=r"continuation\.json has been edited"):
            found = feedkill.Continuation("pulse")
        with pytest.warns(RuntimeWarning, match=r"branch\.parquet has been edited"):
            assert_frame_equal(found.branch, branch)
        flip("pulse/profiles.zarr/u/c.0.0")
        with refused("profiles.zarr/u/c.0.0"):
            _ = found.profiles

    @pytest.mark.parametrize("name", ["zarr.json", "x/c.0", "point/zarr.json", "u/c.0.0"])
    def test_with_no_record_a_missing_piece_of_the_profiles_is_named(self, name):
        folder = shutil.copytree(FIXTURES / "format-2-continuation", Path("pulse"))
        (folder / "profiles.zarr" / name).unlink()
        with refused(folder / "profiles.zarr" / name):
            _ = feedkill.Continuation(folder).profiles

    def test_a_later_format_is_refused(self):
        Path("continuation.json").write_text('{"format_version": 99}')
        with pytest.raises(ValueError, match="upgrade feedkill"):
            feedkill.Continuation(".")


@pytest.mark.parametrize("path", sorted(FIXTURES.rglob("run.json")), ids=lambda it: it.parent.name)
def test_no_released_run_is_taken_for_damaged(path):
    run = feedkill.open(path.parent)
    assert np.isfinite(run.fields.to_dataarray()).all()
    assert run.fields.sizes["cell"] == run.cells.height


def test_a_table_that_is_replaced_while_it_is_read_is_read_again(run, monkeypatch):
    def record(root, real=_record.Record):
        monkeypatch.undo()
        feedkill.sweep(**SWEEP | {"replicates": 3}, extend=True, out=root)
        return real(root)

    opened = feedkill.open(run)
    monkeypatch.setattr(_record, "Record", record)
    assert opened.cells.height == 6


def test_a_run_can_be_read_all_the_while_it_grows(run):
    def grow():
        for replicates in range(3, 9):
            more = SWEEP | {"replicates": replicates}
            feedkill.sweep(**more, extend=True, progress=False, out=run)

    with ThreadPoolExecutor() as pool:
        growing = pool.submit(grow)
        while not growing.done():
            opened = feedkill.open(run)
            assert np.isfinite(opened.trajectories.u).all()
            assert opened.fields.sizes["cell"] == opened.cells.height >= 4
        growing.result()


def test_fields_that_were_opened_before_the_run_was_overwritten_are_not_misread(run):
    fields = feedkill.open(run).fields
    feedkill.sweep(**SWEEP | {"feed": [0.04, 0.05]}, overwrite=True, out=run)
    with pytest.raises(ValueError, match="another run; if the run has been overwritten, open it"):
        fields.u.load()
    assert np.isfinite(feedkill.open(run).fields.u).all()


@pytest.mark.usefixtures("no_waiting")
def test_another_runs_shard_of_the_same_size_and_index_is_refused():
    # A uniform field compresses to the same size, whatever its value.
    plain = {"size": 16, "time": 1, "noise": 0, "backend": "cpu", "no_figures": True}
    for name, value in (("first", 0.25), ("second", 0.75)):
        model = {"equations": {"u": "lap(u) + a - u"}, "parameters": {"a": value}}
        start = np.full((1, 16, 16), value)
        feedkill.sweep(model=model, start=start, length=16, dt=0.1, **plain, out=name)
    ours, theirs = (Path(it, "fields.zarr/u/c.0.0.0") for it in ("first", "second"))
    assert ours.stat().st_size == theirs.stat().st_size
    shutil.copy(theirs, ours)
    with pytest.raises(ValueError, match=f"{ours} holds the fields of other cells"):
        _ = feedkill.open("first").fields
