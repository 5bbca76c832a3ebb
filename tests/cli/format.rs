//! Run directories of each released format keep opening. Those in `tests/fixtures` are never
//! written again: a new format gets a new fixture.

use crate::folder::{Folder, assert_says, copy, in_repository, number};

fn fixture(name: &str) -> Folder {
    let folder = Folder::new();
    copy(&in_repository("tests/fixtures").join(name), &folder.path("run"));
    folder
}

#[test]
fn a_finished_run_of_format_1_opens_whole() {
    let folder = fixture("format-1");
    let rows = folder.rows("run");
    assert_eq!((rows.len(), &folder.manifest("run")["format_version"]), (4, &1.into()));
    assert_says(&folder.run("sweep run/run.json --out run --no-figures"), "4 cells");
    assert_says(&folder.run("plot run --format svg"), "entropy.svg");
    assert_says(&folder.run("plot run --format svg --cell 1"), "movie.gif");
    assert_says(&folder.run("explore run"), "explorer.html");

    // Relabelling writes the table anew, and must carry every other column over.
    folder.run("classify run");
    let labels = ["regime", "runner_up", "confidence", "family", "dynamics", "reason", "verified"];
    for (old, new) in rows.iter().zip(folder.rows("run")) {
        let mut columns = old.as_object().unwrap().iter();
        assert!(columns.all(|(name, value)| labels.contains(&&name[..]) || new[name] == *value));
    }
    let warm = &folder.sweep("warm", "--feed 0.04 --kill 0.06 --time 0 --start run:1")[0];
    assert_eq!([&warm["u_mean"], &warm["v_mean"]], [&rows[1]["u_mean"], &rows[1]["v_mean"]]);
}

#[test]
fn the_spec_of_format_1_still_means_the_same_cells_and_columns() {
    let folder = fixture("format-1");
    for (old, new) in folder.rows("run").iter().zip(folder.sweep("again", "run/run.json")) {
        assert!(old.as_object().unwrap().keys().all(|name| new.get(name).is_some()));
        assert!(["cell", "F", "k", "start", "replicate"].iter().all(|name| old[name] == new[name]));
        assert!((number(&old["u_std"]) - number(&new["u_std"])).abs() < 1e-4);
    }
}

#[test]
fn an_unfinished_run_of_format_1_resumes() {
    let folder = fixture("format-1-unfinished");
    let before = folder.rows("run");
    let after = folder.sweep("run", "run/run.json --backend cpu");
    assert!(!before.is_empty() && before.len() < after.len());
    for old in &before {
        let new = after.iter().find(|new| new["cell"] == old["cell"]).unwrap();
        assert!(old.as_object().unwrap().iter().all(|(name, value)| new[name] == *value));
    }
    for (resumed, unbroken) in
        after.iter().zip(folder.sweep("unbroken", "run/run.json --backend cpu"))
    {
        assert!((number(&resumed["u_mean"]) - number(&unbroken["u_mean"])).abs() < 1e-4);
    }
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let folder = fixture("format-1");
    let newer =
        folder.text("run/run.json").replace("\"format_version\": 1", "\"format_version\": 99");
    folder.write("run/run.json", newer);
    assert_says(&folder.refusal("plot run"), "upgrade feedkill");
}
