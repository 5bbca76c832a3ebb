//! Lists of points that give more than F and k.

use serde_json::{Value, json};

use crate::folder::{Folder, SMALL, assert_says, ended_with};

const SHEET: &str = "name;Du;F;k;regime;dose;id\n\
                     slow;1e-5;0,03;0,06;mine;1;007\n\
                     fast;2,1e-5;0,03;0,06;;2,5;008\n\
                     usual;;0,03;0,06;yours;;009\n";

fn column(rows: &[Value], name: &str) -> Value {
    rows.iter().map(|row| row[name].clone()).collect()
}

#[test]
fn each_row_runs_with_its_own_parameters_and_keeps_its_other_columns() {
    let folder = Folder::new();
    folder.write("points.csv", SHEET);
    let rows = folder.sweep("run", &format!("--points points.csv --time 50 {SMALL}"));
    assert_eq!(column(&rows, "Du"), json!([1e-5, 2.1e-5, 2e-5]));
    assert_eq!(column(&rows, "name"), json!(["slow", "fast", "usual"]));
    assert_eq!(column(&rows, "point_regime"), json!(["mine", null, "yours"]));
    assert_eq!(column(&rows, "dose"), json!([1.0, 2.5, null]));
    assert_eq!(column(&rows, "id"), json!(["007", "008", "009"]));
    folder.sweep("alone", &format!("--feed 0.03 --kill 0.06 --du 2.1e-5 --time 50 {SMALL}"));
    assert_eq!(folder.fields("run")[1], folder.fields("alone")[0]);

    // They outlast a rerun, shards and relabelling.
    folder.sweep("again", "run/run.json");
    folder.assert_same("again", "run");
    for shard in 0..2 {
        folder.sweep(&format!("shard{shard}"), &format!("run/run.json --shard {shard}/2"));
    }
    folder.run("merge shard0 shard1 --out merged");
    folder.assert_same("merged", "run");
    folder.run("classify run");
    assert_eq!(folder.rows("run"), rows);
}

#[test]
fn a_json_list_of_objects_is_a_list_of_points() {
    let folder = Folder::new();
    let list = json!([
        {"name": "coral", "feed": 0.0545, "kill": 0.062, "dt": 0.5},
        {"name": "worms", "feed": "0.058", "kill": 0.065, "stars": 3},
    ]);
    folder.write("presets.json", list.to_string());
    let rows =
        folder.sweep("run", &format!("--points presets.json --time 5 --replicates 2 {SMALL}"));
    assert_eq!(column(&rows, "dt"), json!([0.5, 0.5, 1.0, 1.0]));
    let summary = folder.table("run/summary.parquet");
    assert_eq!(column(&summary, "name"), json!(["coral", "worms"]));
    assert_eq!(column(&summary, "stars"), json!([null, 3]));
}

#[test]
fn a_column_that_sets_nothing_and_a_repeated_row_are_warned_of() {
    let folder = Folder::new();
    folder.write("points.csv", "F,k,Du,time\n0.03,0.06,1e-5,9\n0.03,0.06,1e-5,9\n");
    let line =
        format!("sweep --no-figures --out run --points points.csv --du 2e-5 --time 5 {SMALL}");
    let said = ended_with(0, &folder.command(&line).output().unwrap());
    for warning in ["--du overrides", "column time is carried", "1 of the 2 points repeat"] {
        assert_says(&said, warning);
    }
    let rows = folder.rows("run");
    assert_eq!([column(&rows, "Du"), column(&rows, "point_Du")], [json!([2e-5]), json!([1e-5])]);
}

#[test]
fn the_time_step_is_checked_row_by_row() {
    let folder = Folder::new();
    let flags = format!("--points points.csv --time 5 --verify {SMALL}");
    folder.write("points.csv", "F,k,Du,dt\n0.03,0.06,8e-5,0.25\n0.03,0.06,2e-5,1\n");
    assert_eq!(
        column(&folder.sweep("run", &flags), "regime_refined"),
        json!(["unclassified", "unclassified"])
    );
    folder.write("points.csv", "F,k,Du,dt\n0.03,0.06,8e-5,1\n0.03,0.06,2e-5,0.25\n");
    assert_says(&folder.refusal(&format!("sweep --out other {flags}")), "Du = 0.00008");
}
