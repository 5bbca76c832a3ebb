//! A run that has grown is the larger sweep, with the numbers that its older cells had.

use serde_json::Value;

use crate::folder::{
    Folder, SMALL, assert_says, backends, copy, ended_with, in_repository, number,
};

const LINE: &str = "--feed 0.03,0.04 --kill 0.06";
const BRUSSELATOR: &str = "--model brusselator --size 24 --length 24";

fn updates(folder: &Folder, dir: &str) -> f64 {
    number(&folder.manifest(dir)["timings"]["updates"])
}

/// All that is stored of each cell but its number, in an order that does not depend on that.
pub fn contents(folder: &Folder, dir: &str) -> Vec<String> {
    let stored = |name: &&str| folder.path(&format!("{dir}/{name}")).exists();
    let names =
        ["fields.zarr/u", "fields.zarr/v", "trajectories.zarr/u"].into_iter().filter(stored);
    let arrays: Vec<_> = names.map(|name| folder.exact_array(&format!("{dir}/{name}"))).collect();
    let series = stored(&"series.parquet").then(|| folder.table(&format!("{dir}/series.parquet")));
    let without_cell = |row: &Value| {
        let mut row = row.clone();
        row["cell"].take();
        row.to_string()
    };
    let content = |row: &Value| {
        let cell = number(&row["cell"]) as usize;
        let digests = arrays.iter().map(|(shape, values)| {
            let own = values.chunks(values.len() / shape[0] as usize).nth(cell).unwrap();
            blake3::hash(bytemuck::cast_slice(own)).to_string()
        });
        let own = series.iter().flatten().filter(|line| line["cell"] == row["cell"]);
        [without_cell(row)].into_iter().chain(digests).chain(own.map(without_cell)).collect()
    };
    let mut all: Vec<String> = folder.rows(dir).iter().map(content).collect();
    if stored(&"summary.parquet") {
        all.extend(folder.table(&format!("{dir}/summary.parquet")).iter().map(Value::to_string));
    }
    all.sort();
    all
}

/// Grows `run` through the stages, and returns its work over that of the last one from scratch.
#[track_caller]
fn grown(folder: &Folder, common: &str, stages: &[&str]) -> f64 {
    let mut before: Vec<Value> = Vec::new();
    for stage in stages {
        let rows = folder.sweep("run", &format!("{common} {stage} --extend"));
        for (old, new) in before.iter().zip(&rows) {
            for name in
                ["cell", "F", "k", "Du", "a", "b", "start", "replicate", "seed", "path_stop"]
            {
                assert_eq!(old[name], new[name], "{name}, after {stage}");
            }
        }
        before = rows;
    }
    folder.sweep("scratch", &format!("{common} {}", stages[stages.len() - 1]));
    let [ours, theirs] = ["run", "scratch"].map(|dir| contents(folder, dir));
    assert_eq!(ours.len(), theirs.len());
    ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    updates(folder, "run") / updates(folder, "scratch")
}

#[test]
fn points_replicates_and_starts_are_added_and_nothing_is_simulated_twice() {
    let (folder, common) = (Folder::new(), format!("{SMALL} --time 1000 --distinct-starts"));
    let stages = [
        "--feed 0.04 --kill 0.06",
        "--feed 0.03,0.04 --kill 0.055,0.06",
        "--feed 0.03,0.04 --kill 0.055,0.06 --replicates 2 --start drops,square",
        "--feed 0.02:0.04:0.01 --kill 0.055,0.06 --replicates 3 --start drops,square --du 1.8e-5,2e-5",
    ];
    assert_eq!(grown(&folder, &common, &stages), 1.0);
    for figure in ["phase_diagram", "atlas", "probability"] {
        assert_says(&folder.run(&format!("plot run --figure {figure} --format svg")), figure);
    }
    folder.run("plot scratch --figure phase_diagram --format svg");
    let [ours, theirs] =
        ["run", "scratch"].map(|dir| folder.text(&format!("{dir}/figures/phase_diagram.svg")));
    assert!(ours == theirs);
}

#[test]
fn more_time_goes_on_from_the_stored_fields_on_each_engine() {
    for backend in backends() {
        let common = format!("--feed 0.03,0.04 --kill 0.06,0.08 {SMALL} --backend {backend}");
        let times = ["--time 3000", "--time 6000", "--time 14000"];
        assert_eq!(grown(&Folder::new(), &common, &times), 1.0);
        let recorded =
            format!("{common} --save-every 500 --burn-in 500 --track u_mean --track-every 300");
        assert_eq!(grown(&Folder::new(), &recorded, &times[..2]), 1.0);
    }
}

#[test]
fn a_cell_starts_again_where_going_on_would_give_another_result() {
    // Its watch begins before the first run's end.
    assert!(
        grown(&Folder::new(), &format!("{LINE} {SMALL}"), &["--time 2000", "--time 3000"]) > 1.0
    );
    let adaptive = format!("{BRUSSELATOR} --set b=4,9 --scheme adaptive");
    assert!(grown(&Folder::new(), &adaptive, &["--time 20", "--time 70"]) > 1.0);
}

#[test]
fn time_steps_are_added_to_a_run_that_named_none() {
    let stages = ["", "--dt 1,0.5"];
    assert_eq!(grown(&Folder::new(), &format!("{LINE} {SMALL} --time 400"), &stages), 1.0);
}

#[test]
fn an_automatic_step_gives_the_same_fields_after_any_first_time() {
    let folder = Folder::new();
    let flags = |time: f64| format!("{BRUSSELATOR} --set b=4,9 --time {time}");
    folder.sweep("scratch", &flags(57.0));
    for (dir, first) in [("round", 13.0), ("odd", 13.0007)] {
        folder.sweep(dir, &flags(first));
        folder.sweep(dir, &(flags(57.0) + " --extend"));
        assert!(folder.fields(dir) == folder.fields("scratch"));
    }
}

#[test]
fn a_line_of_any_model_becomes_a_plane() {
    let common = format!("{BRUSSELATOR} --time 20 --dt 0.005 --precision 64");
    let stages = ["--set b=8,9", "--set a=4,4.5 --set b=7:9:1 --verify"];
    assert_eq!(grown(&Folder::new(), &common, &stages), 1.0);
    let stages = ["--sample 3", "--sample 8"].map(|it| format!("--set a=3:5 --set b=7:9 {it}"));
    assert_eq!(grown(&Folder::new(), &common, &[&stages[0], &stages[1]]), 1.0);
}

#[test]
fn refinement_verification_and_exponents_are_added() {
    let (folder, common) = (Folder::new(), format!("--kill 0.05,0.07 {SMALL} --time 1000"));
    let stages = [
        "--feed 0.02,0.04",
        "--feed 0.02,0.04 --refine 1",
        "--feed 0.02,0.04,0.06 --refine 2 --verify",
    ];
    assert_eq!(grown(&folder, &common, &stages), 1.0);
    assert!(folder.rows("run").iter().any(|row| row["refine_level"] == 2));
    let denser =
        format!("sweep {common} --feed 0.02:0.06:0.01 --refine 2 --verify --extend --out run");
    assert_says(&folder.refusal(&denser), "keeps its plane and its spacing");

    let common = "--feed 0.04 --kill 0.06 --size 16 --length 0.16 --time 1000";
    assert_eq!(grown(&Folder::new(), common, &["", "--lyapunov"]), 1.0);
}

#[test]
fn a_path_takes_replicates_and_a_list_keeps_its_notes() {
    let common = format!("{LINE} {SMALL} --time 400 --path --noise 0.01");
    let folder = Folder::new();
    assert_eq!(grown(&folder, &common, &["", "--replicates 2"]), 1.0);
    assert_says(&folder.refusal("sweep --extend --time 900 --out run"), "on a path");

    let folder = Folder::new();
    folder.write("few.csv", "name,F,k\nb,0.04,0.06\nd,0.03,0.06\n");
    folder.write("more.csv", "name,F,k\na,0.02,0.05\nd,0.03,0.06\nc,0.05,0.06\nb,0.04,0.06\n");
    grown(&folder, &format!("{SMALL} --time 100"), &["--points few.csv", "--points more.csv"]);
    assert_eq!(
        Vec::from_iter(folder.rows("run").iter().map(|row| &row["name"])),
        ["b", "d", "a", "c"]
    );
}

#[test]
fn alone_the_flags_are_laid_over_the_runs_own_spec() {
    let folder = Folder::new();
    folder.sweep("run", &format!("{LINE} {SMALL} --time 1000 --seed 3 --track u_mean"));
    folder.sweep("run", "--extend --replicates 2 --time 2000 --kill 0.05,0.06");
    let larger = "--time 2000 --seed 3 --track u_mean --track-every 5 --replicates 2";
    folder.sweep("scratch", &format!("--feed 0.03,0.04 --kill 0.05,0.06 {SMALL} {larger}"));
    assert!(contents(&folder, "run") == contents(&folder, "scratch"));
}

#[test]
fn what_is_no_extension_is_refused_by_name_and_changes_nothing() {
    let folder = Folder::new();
    let own = format!("{LINE} {SMALL} --time 400 --replicates 2 --verify");
    folder.sweep("run", &own);
    let before = (folder.text("run/run.json"), contents(&folder, "run"));
    for (old, new, named) in [
        ("--time 400", "--time 300", "time (the run has 400"),
        ("--time 400", "--time 400 --seed 1", "seed"),
        ("--size 32", "--size 16", "size"),
        ("--verify", "", "verify"),
        ("--verify", "--verify --track u_mean", "track"),
        ("--verify", "--verify --dt 0.5", "dt = 1"),
        ("--verify", "--verify --start drops", "the start square"),
        ("--verify", "--verify --set Du=2*Dv", "Du is defined in another way"),
        ("0.03,0.04", "0.04,0.05", "F = 0.03"),
        ("--replicates 2", "", "--replicates"),
        (LINE, "--model brusselator", "model"),
    ] {
        let line = format!("sweep --extend --out run {}", own.replace(old, new));
        assert_says(&folder.refusal(&line), named);
    }
    assert!(before == (folder.text("run/run.json"), contents(&folder, "run")));
    assert_says(&folder.refusal(&format!("sweep --out run {own} --lyapunov")), "--extend");
}

#[test]
fn a_run_of_format_1_grows_whether_or_not_it_is_finished() {
    for name in ["format-1", "format-1-unfinished"] {
        let folder = Folder::new();
        copy(&in_repository("tests/fixtures").join(name), &folder.path("run"));
        let before = folder.rows("run");
        let after = folder.sweep("run", "--extend --replicates 3");
        assert_eq!(after.iter().filter(|row| row["replicate"] == 2).count() * 3, after.len());
        for old in before {
            assert_eq!(old["u_mean"], after[number(&old["cell"]) as usize]["u_mean"]);
        }
        assert!(folder.array("run/fields.zarr/u").1.iter().all(|value| value.is_finite()));
    }
}

#[test]
fn a_single_run_goes_on_with_its_frames_and_names_the_figures_that_it_outdates() {
    let folder = Folder::new();
    let line = format!("run --feed 0.04 --kill 0.06 {SMALL} --out run");
    folder.run(&format!("{line} --time 200 --format svg"));
    assert_says(&folder.run(&format!("{line} --time 400 --extend --dry-run")), "for what is new");
    let longer = folder.command(&format!("{line} --time 400 --extend")).output().unwrap();
    assert_says(&ended_with(0, &longer), "final.svg");
    assert_eq!(folder.array("run/trajectories.zarr/u").0, [1, 401, 32, 32]);
}

#[test]
fn a_pilot_run_grows_a_thousandfold_and_is_then_tracked_at_the_usual_spacing() {
    let common = format!("{LINE} {SMALL} --track u_mean");
    grown(&Folder::new(), &common, &["--time 10", "--time 10000"]);
    grown(&Folder::new(), &common, &["--time 0", "--time 400"]);
    grown(
        &Folder::new(),
        &common,
        &["--time 1000 --track-every 100", "--time 2000 --track-every 250"],
    );
}

#[test]
fn a_single_run_of_automatic_length_takes_more_time() {
    let folder = Folder::new();
    let line = "run --model brusselator --size 16 --no-figures";
    folder.run(&format!("{line} --out run"));
    let time = number(&folder.rows("run")[0]["time"]);
    let longer = format!("{line} --time {}", 2.0 * time);
    folder.run(&format!("{longer} --out run --extend"));
    folder.run(&format!(
        "{longer} --out scratch --save-every {}",
        folder.manifest("run")["spec"]["save_every"]
    ));
    assert!(contents(&folder, "run") == contents(&folder, "scratch"));
    assert_eq!(folder.array("run/trajectories.zarr/time").0, [401]);
}
