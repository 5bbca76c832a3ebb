//! Stored data is checked before it is trusted, and the same command mends it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::folder::{Folder, assert_says, copy, ended_with};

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

/// Every file under `dir`, relative to it.
fn files(dir: &Path) -> Vec<PathBuf> {
    let below = |entry: fs::DirEntry| match PathBuf::from(entry.file_name()) {
        name if entry.path().is_dir() => {
            files(&entry.path()).iter().map(|file| name.join(file)).collect()
        }
        name => vec![name],
    };
    fs::read_dir(dir).unwrap().map(Result::unwrap).flat_map(below).collect()
}

const TINY: &str =
    "--size 16 --length 0.3 --backend cpu --time 40 --save-every 40 --start rectangles";

#[test]
fn any_harm_to_any_one_file_of_an_unfinished_path_is_mended() {
    let (folder, flags) = (Folder::new(), format!("--feed 0.03 --kill 0.05,0.06 --path {TINY}"));
    let rows = folder.sweep("unbroken", &flags);
    // As it was before its last stop had a row.
    copy(&folder.path("unbroken"), &folder.path("stopped"));
    folder.write(
        "stopped/run.json",
        folder.text("stopped/run.json").replace("\"complete\": true", "\"complete\": false"),
    );
    fs::create_dir(folder.path("stopped/unfinished")).unwrap();
    folder.write("stopped/unfinished/rows.jsonl", format!("\n{}\n{}", rows[0], rows[1]));

    for (number, file) in files(&folder.path("stopped")).iter().enumerate() {
        // Coordinates and metadata are all written anew in one way, so they share the harms out.
        let is_data = file.to_str().unwrap().contains("u/c.0")
            || file.iter().count() == 1
            || file.starts_with("unfinished");
        for how in if is_data { &HARMS[..] } else { &HARMS[number % 5..][..1] } {
            let dir = format!("run-{number}-{}", how.replace(' ', "-"));
            copy(&folder.path("stopped"), &folder.path(&dir));
            harm(&folder.path(&dir).join(file), how);
            if file.ends_with("run.json") {
                assert_says(&folder.refusal(&format!("sweep --out {dir} {flags}")), "run.json");
            } else {
                folder.sweep(&dir, &flags);
                folder.assert_same(&dir, "unbroken");
            }
        }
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
    folder.write(
        "old/run/run.json",
        folder.text("old/run/run.json").replace("\"complete\": true", "\"complete\": false"),
    );
    folder.write("old/run/.tmpAb12Cd", "");
    fs::rename(folder.path("old"), folder.path("new")).unwrap();
    folder.sweep("new/run", "new/spec.json");
    folder.sweep("new/fresh", "new/spec.json");
    folder.assert_same("new/run", "new/fresh");
    assert!(!folder.path("new/run/.tmpAb12Cd").exists());
}
