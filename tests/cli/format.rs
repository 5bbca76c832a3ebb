//! Run directories of each released format keep opening. Those in `tests/fixtures` are never
//! written again: a new format gets a new fixture.

use crate::folder::{Folder, assert_says, copy, files, in_repository, number};

/// The columns of the format 2 fixtures that no release has had, and the reason that went with them.
const UNRELEASED: [&str; 3] = ["outcome", "outcome_refined", "reason"];

fn is_kept(folder: &Folder, column: &str) -> bool {
    folder.manifest("run")["format_version"] == 1 || !UNRELEASED.contains(&column)
}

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

/// The fixture's spec, run again, gives its columns, its `parameters` and its fields.
fn assert_means_the_same(name: &str, parameters: &[&str]) {
    let folder = fixture(name);
    for (old, new) in folder.rows("run").iter().zip(folder.sweep("again", "run/run.json")) {
        assert!(
            old.as_object()
                .unwrap()
                .keys()
                .all(|name| new.get(name).is_some() || !is_kept(&folder, name))
        );
        for name in ["cell", "start", "replicate"].iter().chain(parameters) {
            assert!(!old[name].is_null() && old[name] == new[name], "{name}");
        }
        assert!((number(&old["u_std"]) - number(&new["u_std"])).abs() < 1e-4);
    }
}

#[test]
fn the_spec_of_format_1_still_means_the_same_cells_and_columns() {
    assert_means_the_same("format-1", &["F", "k"]);
}

/// The rows that are done stay, and the rest end as in an unbroken run.
fn assert_resumes(name: &str) {
    let folder = fixture(name);
    let before = folder.rows("run");
    let after = folder.sweep("run", "run/run.json --backend cpu");
    assert!(!before.is_empty() && before.len() < after.len());
    for old in &before {
        let new = after.iter().find(|new| new["cell"] == old["cell"]).unwrap();
        let mut columns = old.as_object().unwrap().iter();
        assert!(columns.all(|(name, value)| new[name] == *value || !is_kept(&folder, name)));
    }
    for (resumed, unbroken) in
        after.iter().zip(folder.sweep("unbroken", "run/run.json --backend cpu"))
    {
        assert!((number(&resumed["u_mean"]) - number(&unbroken["u_mean"])).abs() < 1e-4);
    }
}

#[test]
fn an_unfinished_run_of_format_1_resumes() {
    assert_resumes("format-1-unfinished");
}

#[test]
fn shards_of_format_1_merge_into_todays_format() {
    let folder = fixture("format-1-shards");
    folder.run("merge run/0 run/1 --out merged --no-figures");
    assert_eq!(folder.manifest("merged")["format_version"], 3);
    let (rows, fields) = (folder.rows("merged"), folder.fields("merged"));
    assert_eq!(rows.len(), 3);
    for shard in ["run/0", "run/1"] {
        for old in folder.rows(shard) {
            let cell = number(&old["cell"]) as usize;
            assert!(
                old.as_object().unwrap().iter().all(|(name, value)| rows[cell][name] == *value)
            );
            assert_eq!(fields[cell], folder.fields(shard)[cell]);
        }
    }
}

#[test]
fn a_finished_run_of_format_2_opens_whole() {
    let folder = fixture("format-2");
    let rows = folder.rows("run");
    assert_eq!((rows.len(), &folder.manifest("run")["format_version"]), (4, &2.into()));
    assert_says(&folder.run("sweep run/run.json --out run --no-figures"), "4 cells");
    assert_says(&folder.run("plot run --format svg"), "entropy.svg");
    assert_says(&folder.run("plot run --format svg --cell 1"), "movie.gif");
    let warm = &folder.sweep("warm", "--time 0 --start run:1")[0];
    for name in ["a", "b", "u_mean", "v_mean", "w_mean"] {
        assert_eq!(number(&warm[name]), number(&rows[1][name]), "{name}");
    }
}

#[test]
fn the_spec_of_format_2_still_means_the_same_cells_and_columns() {
    assert_means_the_same("format-2", &["a", "b", "Dv", "dt", "u_wall"]);
}

#[test]
fn an_unfinished_run_of_format_2_resumes() {
    assert_resumes("format-2-unfinished");
    assert_resumes("format-2-solid-unfinished");
}

#[test]
fn runs_of_format_2_with_meshes_series_and_solids_are_drawn_grown_and_replaced() {
    for (name, more, array) in [
        ("format-2-meshes", "--set b=5,6,14", "meshes/192x192.zarr/u"),
        ("format-2-track", "--feed 0.03,0.04,0.05", "fields.zarr/v"),
        ("format-2-solid", "--set b=3,7,8", "fields.zarr/u"),
    ] {
        let folder = fixture(name);
        assert_says(&folder.messages("sweep run/run.json --out run --no-figures"), "already holds");
        assert_says(&folder.run("plot run --format svg --cell 1"), "final.svg");
        assert_says(&folder.run("explore run"), "explorer.html");
        let stored = || {
            let series = name.ends_with("track").then(|| folder.table("run/series.parquet"));
            let values = folder.exact_array(&format!("run/{array}")).1;
            (
                folder.rows("run"),
                series.unwrap_or_default(),
                Vec::from_iter(values.into_iter().map(f64::to_bits)),
            )
        };
        let before = stored();
        folder.sweep("run", &format!("run/run.json --extend --backend cpu {more}"));
        let after = stored();
        assert_eq!((after.0.len(), &folder.manifest("run")["format_version"]), (3, &3.into()));
        for (old, new) in before.0.iter().zip(&after.0) {
            assert!(
                old.as_object().unwrap().iter().all(|(column, value)| new[column] == *value),
                "{name}"
            );
        }
        assert!(after.1.starts_with(&before.1), "{name}");
        assert!(after.2.starts_with(&before.2) && !folder.path("run/kept").exists(), "{name}");
    }
}

#[test]
fn every_file_of_an_earlier_format_is_known_for_the_runs_own() {
    let flags = "--feed 0.03 --kill 0.06 --size 8 --length 0.08 --time 1 --overwrite";
    for name in
        ["1", "1-unfinished", "2", "2-unfinished", "2-meshes", "2-track", "2-solid-unfinished"]
    {
        let folder = fixture(&format!("format-{name}"));
        folder.sweep("run", flags);
        folder.sweep("fresh", flags);
        let mut left = files(&folder.path("run"));
        // The earliest manifests lack keys that are written today, and so pass for edited.
        left.retain(|file| !name.starts_with('1') || !file.ends_with("kept/run.json"));
        assert_eq!(left, files(&folder.path("fresh")), "{name}");
    }
}

#[test]
fn a_continuation_of_format_2_is_drawn_over_a_map_and_repeated() {
    let folder = fixture("format-2-continuation");
    folder.sweep("map", "--feed 0.029,0.031 --kill 0.07,0.072 --size 8 --length 0.08 --time 1");
    folder.run("plot map --curves run --figure phase_diagram --format svg");
    assert_says(&folder.text("map/figures/phase_diagram.svg"), "spot: Hopf");
    let before = folder.table("run/events.parquet");
    folder.run(
        "continue --out run --feed 0.03 --kill 0.066 --geometry disc --vary k=0.0655:0.073 \
         --trace F=0.029:0.031 --no-figures",
    );
    assert!(
        (number(&folder.table("run/events.parquet")[0]["k"]) - number(&before[0]["k"])).abs()
            < 1e-8
    );
    assert!(!folder.path("run/kept").exists());
}

#[test]
fn thousands_of_cells_with_trajectories_are_a_few_hundred_files() {
    let folder = Folder::new();
    let flags = "--feed 0.04 --kill 0.06 --replicates 2000 --size 8 --length 0.08 --time 2";
    assert_eq!(folder.sweep("run", &format!("{flags} --save-every 1")).len(), 2000);
    let count = files(&folder.path("run")).len();
    assert!(count < 300, "{count}");
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let folder = fixture("format-1");
    let newer =
        folder.text("run/run.json").replace("\"format_version\": 1", "\"format_version\": 99");
    folder.write("run/run.json", newer);
    assert_says(&folder.refusal("plot run"), "upgrade feedkill");
}
