//! `--overwrite` replaces a run, and nothing else.

use std::fs;

use crate::folder::{Folder, SMALL, assert_says};

fn sweep(flags: &str) -> String {
    format!("sweep --out run --kill 0.06 {SMALL} --time 100 {flags}")
}

#[test]
fn the_runs_own_files_go_and_the_users_stay() {
    let folder = Folder::new();
    folder
        .run(&sweep("--feed 0.03,0.04 --replicates 2 --save-every 50 --track u_mean --format svg"));
    folder.write("run/notes.txt", "mine");
    folder.write("run/figures/atlas_edited.svg", "mine");
    assert_says(&folder.refusal(&sweep("--feed 0.05")), "--overwrite");

    folder.run(&sweep("--feed 0.05 --overwrite --no-figures"));
    folder.run(&sweep("--feed 0.05 --no-figures").replace("--out run", "--out fresh"));
    folder.assert_same("run", "fresh");
    assert!(!folder.path("run/series.parquet").exists());
    assert_eq!(fs::read_dir(folder.path("run/figures")).unwrap().count(), 1);
    assert_eq!(folder.text("run/figures/atlas_edited.svg"), "mine");
    assert_eq!(folder.text("run/notes.txt"), "mine");
}

#[test]
fn a_sweep_that_is_refused_or_only_tried_leaves_the_run() {
    let folder = Folder::new();
    folder.run(&sweep("--feed 0.03"));
    let before = folder.fields("run");
    folder.run(&sweep("--feed 0.05 --overwrite --dry-run"));
    for (flags, cause) in [
        ("--track spotz", "spotz"),
        ("--start run:0", "lies in the run"),
        ("--start run/figures/final.png", "lies in the run"),
        ("--start missing.npy", "missing.npy"),
        ("--gpu 99", "99"),
        ("--extend", "--extend"),
    ] {
        assert_says(&folder.refusal(&sweep(&format!("--feed 0.05 --overwrite {flags}"))), cause);
    }
    assert_eq!(folder.fields("run"), before);
}

#[test]
fn a_folder_that_is_no_run_is_never_emptied() {
    for (name, content) in [("cells.parquet", "theirs"), ("run.json", "{\"tool\": \"another\"}")] {
        let folder = Folder::new();
        fs::create_dir_all(folder.path("run/figures")).unwrap();
        folder.write("run/figures/thesis.png", "theirs");
        folder.write(&format!("run/{name}"), content);
        assert_says(&folder.refusal(&sweep("--feed 0.05 --overwrite")), name);
        assert_eq!(folder.text(&format!("run/{name}")), content);
        assert_eq!(folder.text("run/figures/thesis.png"), "theirs");
    }
}

#[test]
fn a_continuation_replaces_only_a_continuation() {
    let folder = Folder::new();
    let line = "continue --equation u=lap(u)-a*u+u^3 --set a=1 --out run --no-figures --vary";
    folder.run(&format!("{line} a=0.9:1.1"));
    assert_says(&folder.refusal(&format!("{line} a=0.8:1.1")), "--overwrite");
    folder.run(&format!("{line} a=0.8:1.1 --overwrite"));
    assert_eq!(folder.table("run/branch.parquet")[0]["a"], 0.8);
    fs::remove_file(folder.path("run/continuation.json")).unwrap();
    fs::remove_dir_all(folder.path("run/.feedkill")).unwrap();
    assert_says(&folder.refusal(&format!("{line} a=0.9:1.1 --overwrite")), "something else");
}

#[test]
fn every_figure_that_is_drawn_is_known_as_one() {
    let folder = Folder::new();
    folder.run(&sweep(
        "--feed 0.03,0.04 --path --replicates 2 --save-every 50 --track u --format svg",
    ));
    folder.run("plot run --cell 1 --column u_mean --format svg");
    folder.run(&sweep("--feed 0.05 --overwrite --no-figures"));
    assert!(!folder.path("run/figures").exists());
}
