//! Stored data is checked before it is trusted, and the same command mends it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::folder::{Dice, Folder, assert_says, copy, ended_with, files, in_repository};

const HARMS: [&str; 5] = ["missing", "empty", "cut short", "zeroed", "half zeroed"];

pub fn harm(path: &Path, how: &str) {
    let mut bytes = fs::read(path).unwrap();
    let half = bytes.len() / 2;
    match how {
        "missing" => return fs::remove_file(path).unwrap(),
        "empty" => bytes.clear(),
        "cut short" => bytes.truncate(half),
        "zeroed" => bytes.fill(0),
        "half zeroed" => bytes[half..].fill(0),
        _ => bytes[half] ^= 1,
    }
    fs::write(path, bytes).unwrap();
}

const TINY: &str =
    "--size 16 --length 0.3 --backend cpu --time 40 --save-every 40 --start rectangles";

/// Harms each file of the run in `dir` in a copy of its own, in `ways` seeded ways out of three, and
/// passes the name of the copy and that of the file to `check`.
fn harm_each_file(folder: &Folder, dir: &str, ways: usize, check: impl Fn(&str, &Path)) {
    let mut dice = Dice::new(1);
    for (number, file) in files(&folder.path(dir)).iter().enumerate() {
        let first = dice.below(3);
        for way in (first..first + ways).map(|way| way % 3) {
            let harmed = format!("{dir}-{number}-{way}");
            copy(&folder.path(dir), &folder.path(&harmed));
            let path = folder.path(&harmed).join(file);
            let mut bytes = fs::read(&path).unwrap();
            let bit = dice.below(8 * bytes.len().max(1));
            println!("{harmed}: {} at bit {bit}", file.display());
            match way {
                0 if !bytes.is_empty() => bytes[bit / 8] ^= 1 << (bit % 8),
                _ => bytes.truncate(bit / 8),
            }
            if way == 2 { fs::remove_file(path) } else { fs::write(path, bytes) }.unwrap();
            check(&harmed, file);
        }
    }
}

/// Every file of the arrays but their shards, with its bytes.
fn metadata(folder: &Folder, dir: &str) -> Vec<(PathBuf, Vec<u8>)> {
    let is_wanted = |file: &PathBuf| {
        file.iter().next().unwrap().to_str().unwrap().ends_with(".zarr")
            && (file.ends_with("zarr.json") || file.ends_with("c.0"))
    };
    // The group's own lists its arrays in no fixed order.
    let content = |file: PathBuf| {
        let mut bytes = fs::read(folder.path(dir).join(&file)).unwrap();
        bytes.sort_unstable();
        (file, bytes)
    };
    files(&folder.path(dir)).into_iter().filter(is_wanted).map(content).collect()
}

#[test]
fn whichever_file_of_a_finished_run_is_harmed_it_is_read_rightly_or_refused_and_then_mended() {
    let folder = Folder::new();
    let flags = format!("--feed 0.03 --kill 0.05,0.06 --replicates 2 --track u_mean {TINY}");
    folder.sweep("whole", &flags);
    // The first figure reads the table and the fields, and the second the series.
    let plot =
        |dir: &str| format!("plot {dir} --figure atlas,series --format svg --out {dir}-figures");
    let drawn =
        |dir: &str| ["atlas", "series"].map(|it| folder.text(&format!("{dir}-figures/{it}.svg")));
    folder.run(&plot("whole"));
    harm_each_file(&folder, "whole", 3, |dir, file| {
        let output = folder.command(&plot(dir)).output().unwrap();
        match output.status.success() {
            true => assert!(drawn(dir) == drawn("whole")),
            false => assert_says(&ended_with(2, &output), file.to_str().unwrap()),
        }
        folder.sweep(dir, &flags);
        folder.assert_same(dir, "whole");
        assert!(metadata(&folder, dir) == metadata(&folder, "whole"));
        let again = folder.messages(&format!("sweep --no-figures --out {dir} {flags}"));
        assert!(again.contains("already holds") && !again.contains("warning"), "{again}");
    });
}

#[cfg(unix)]
#[test]
fn whichever_file_of_an_unfinished_run_is_harmed_it_ends_as_an_unbroken_one() {
    use crate::running::{BRIEF, stop_brief_sweep};
    let folder = Folder::new();
    folder.sweep("whole", BRIEF);
    for signal in ["TERM", "KILL"] {
        stop_brief_sweep(&folder, signal, signal);
        harm_each_file(&folder, signal, 1, |dir, _| {
            folder.sweep(dir, BRIEF);
            folder.assert_same(dir, "whole");
            assert!(metadata(&folder, dir) == metadata(&folder, "whole"));
        });
    }
}

#[test]
fn a_path_is_mended_from_its_damaged_stop() {
    let (folder, flags) = (Folder::new(), format!("--feed 0.03 --kill 0.05,0.06 --path {TINY}"));
    folder.sweep("unbroken", &flags);
    for how in HARMS {
        let dir = how.replace(' ', "-");
        copy(&folder.path("unbroken"), &folder.path(&dir));
        harm(&folder.path(&dir).join("fields.zarr/u/c.0.0.0"), how);
        folder.sweep(&dir, &flags);
        folder.assert_same(&dir, "unbroken");
    }
}

#[test]
fn an_entry_that_points_at_another_cells_field_is_noticed_in_every_format() {
    let folder = Folder::new();
    copy(&in_repository("tests/fixtures/format-2-track"), &folder.path("old"));
    folder.sweep("new", "old/run.json");
    for dir in ["old", "new"] {
        let path = folder.path(dir).join("fields.zarr/u/c.0.0.0");
        let mut bytes = fs::read(&path).unwrap();
        bytes.copy_within(..16, 16);
        fs::write(path, bytes).unwrap();
        assert_says(&folder.refusal(&format!("plot {dir} --cell 1")), "c.0.0.0: its index");
        let rows = folder.sweep(dir, &format!("{dir}/run.json"));
        for (row, field) in rows.iter().zip(folder.fields(dir)) {
            assert_eq!(row["u_min"], f64::from(field.into_iter().fold(f32::MAX, f32::min)));
        }
    }
}

#[test]
fn an_edited_manifest_is_not_taken_for_the_run() {
    let (folder, flags) = (Folder::new(), format!("--feed 0.03 --kill 0.05 {TINY}"));
    folder.sweep("run", &flags);
    let edited = folder.text("run/run.json").replace("\"length\": 0.3", "\"length\": 0.4");
    folder.write("run/run.json", &edited);
    let message = folder.refusal("sweep run/run.json --out run --extend --kill 0.05,0.06");
    assert_says(&message, "run.json has been edited or damaged");
    assert_says(&message, "length (the run has 0.3)");

    folder.write("run/.feedkill/run.json.copy", "{");
    assert_says(&folder.refusal("plot run"), "run.json has been edited or damaged");
}

#[test]
fn a_run_of_format_2_has_what_it_lacks_noticed_and_mended() {
    let folder = Folder::new();
    let fixture = in_repository("tests/fixtures/format-2");
    for (dir, file) in
        ["fields.zarr/x/c.0", "fields.zarr/zarr.json", "summary.parquet"].iter().enumerate()
    {
        copy(&fixture, &folder.path(&dir.to_string()));
        fs::remove_file(folder.path(&format!("{dir}/{file}"))).unwrap();
        let said = folder.messages(&format!("sweep {dir}/run.json --out {dir} --no-figures"));
        assert_says(&said, &format!("{file} is missing"));
        assert!(folder.path(&format!("{dir}/{file}")).exists() && !said.contains("kept"), "{said}");
    }
    for (dir, file) in [
        ("coordinate", "fields.zarr/y/c.0"),
        ("metadata", "trajectories.zarr/zarr.json"),
        ("table", "summary.parquet"),
    ] {
        copy(&fixture, &folder.path(dir));
        harm(&folder.path(dir).join(file), "cut short");
        let line = format!("sweep {dir}/run.json --out {dir} --no-figures");
        assert_says(&folder.messages(&line), &format!("{file} has been edited or damaged"));
        assert_says(&folder.messages(&line), "already holds");
    }
    copy(&fixture, &folder.path("run"));
    fs::remove_file(folder.path("run/fields.zarr/v/c.0.0.0")).unwrap();
    assert_says(&folder.refusal("plot run --cell 1"), "the field of cell 1 is missing");
    fs::remove_dir_all(folder.path("run/fields.zarr")).unwrap();
    assert_says(&folder.messages("plot run --figure phase_diagram"), "fields.zarr is missing");
}

#[test]
fn a_table_that_has_no_digest_never_causes_a_panic() {
    let (folder, mut dice) = (Folder::new(), Dice::new(2));
    copy(&in_repository("tests/fixtures/format-2-track"), &folder.path("run"));
    let whole = fs::read(folder.path("run/cells.parquet")).unwrap();
    for _ in 0..60 {
        let mut bytes = whole.clone();
        bytes[dice.below(whole.len())] ^= 1 << dice.below(8);
        folder.write("run/cells.parquet", bytes);
        let output =
            folder.command("plot run --figure phase_diagram --format svg").output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(0..=2)) && !said.contains("panicked"),
            "{said}"
        );
    }
}

#[test]
fn merge_names_a_damaged_shard_and_its_own_command_mends_it() {
    let (folder, flags) = (Folder::new(), format!("--feed 0.03 --kill 0.05,0.06 {TINY}"));
    folder.sweep("whole", &flags);
    folder.sweep("other", &format!("{flags} --shard 1/2"));
    let shard = format!("{flags} --shard 0/2");
    folder.sweep("shard", &shard);
    let harmed = ["fields.zarr/v/c.0.0.0", "trajectories.zarr/u/c.0.0.0.0", "cells.parquet"];
    for (file, how) in harmed.iter().cycle().zip(HARMS) {
        harm(&folder.path("shard").join(file), how);
        assert_says(
            &folder.refusal("merge shard other --out map --no-figures"),
            "in shard (shard 0/2)",
        );
        let output =
            folder.command(&format!("sweep --no-figures --out shard {shard}")).output().unwrap();
        assert_says(&ended_with(0, &output), "mending");
    }
    folder.run("merge shard other --out map --no-figures");
    folder.assert_same("map", "whole");
    harm(&folder.path("map/fields.zarr/u/c.0.0.0"), "missing");
    assert_says(&folder.messages("merge shard other --out map --no-figures"), "mending");
    folder.assert_same("map", "whole");
}

#[test]
fn a_moved_project_resumes_and_temporary_files_are_cleared() {
    let folder = Folder::new();
    fs::create_dir(folder.path("old")).unwrap();
    folder.save_start("old/start.npy", [8, 8], |x, _| [0.5, 0.03 * x as f64]);
    folder.write(
        "old/spec.json",
        r#"{"feed": "0.03,0.04", "kill": 0.06, "time": 20, "start": "start.npy"}"#,
    );
    folder.sweep("old/run", "old/spec.json");
    harm(&folder.path("old/run/fields.zarr/x/c.0"), "missing");
    folder.write("old/run/.feedkill-Ab12Cd.partial", "");
    fs::rename(folder.path("old"), folder.path("new")).unwrap();
    folder.sweep("new/run", "new/spec.json");
    folder.sweep("new/fresh", "new/spec.json");
    folder.assert_same("new/run", "new/fresh");
    assert!(!folder.path("new/run/.feedkill-Ab12Cd.partial").exists());
}
