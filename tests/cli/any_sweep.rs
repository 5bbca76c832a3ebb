//! Every kind of sweep, over the parameters of other models than Gray-Scott.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::folder::{Folder, assert_says, number};

/// A line that has room for a few wavelengths.
const BRUSSELATOR: &str = "--model brusselator --size 64x1 --length 28 --backend cpu";

fn column(rows: &[Value], name: &str) -> Value {
    rows.iter().map(|row| row[name].clone()).collect()
}

#[test]
fn axes_may_be_logarithmic_negative_or_derived() {
    let folder = Folder::new();
    let axes = "--set Dv=log:0.01:1:3 --set ratio=0.1,3 --set Du=ratio*Dv --set a0=-0.2:0:0.1";
    let rows = folder.sweep("run", &format!("--model fitzhugh-nagumo {axes} --size 8 --time 1"));
    assert_eq!(column(&rows[..6], "Dv"), json!([0.01, 0.01, 0.1, 0.1, 1.0, 1.0]));
    assert_eq!(column(&rows[..6], "Du"), json!([0.001, 0.03, 0.01, 0.3, 0.1, 3.0]));
    assert_eq!([0, 6, 12].map(|cell| number(&rows[cell]["a0"])), [-0.2, -0.1, 0.0]);
    assert!(rows.iter().all(|row| row["regime"].is_null() && row["eps"] == 0.05));
    folder.sweep("again", "run/run.json");
    folder.assert_same("again", "run");
    assert_eq!(
        folder.manifest("run")["spec"]["model"]["equations"]["u"],
        "Du*lap(u) + u - u^3 - v"
    );

    let gray_scott = folder.sweep(
        "ratio",
        "--feed 0.03 --kill 0.06 --set ratio=2,3 --set Du=ratio*Dv --size 32 --time 100",
    );
    assert_eq!(column(&gray_scott, "Du"), json!([2e-5, 3e-5]));
    folder.sweep("listed", "--feed 0.03 --kill 0.06 --du 2e-5,3e-5 --size 32 --time 100");
    assert_eq!(folder.fields("ratio"), folder.fields("listed"));
}

#[test]
fn a_cell_does_not_depend_on_the_sweep_around_it() {
    let folder = Folder::new();
    let many = folder
        .sweep("many", "--model schnakenberg --set Dv=10,30,300 --size 16 --length 12 --time 5");
    folder.sweep("one", "--model schnakenberg --dv 30 --size 16 --length 12 --time 5");
    assert_eq!(folder.fields("many")[1], folder.fields("one")[0]);
    assert_ne!(many[0]["dt"], many[2]["dt"]);
}

#[test]
fn a_sobol_sample_fills_every_stratum_and_grows_by_adding_points() {
    let folder = Folder::new();
    let flags = format!("{BRUSSELATOR} --set a=2:6 --set b=log:1:100 --set Du=1:2 --time 0");
    let rows = folder.sweep("large", &format!("{flags} --sample 16"));
    let stratum =
        |row: &Value| ((number(&row["a"]) - 2.0) as u8, (2.0 * number(&row["b"]).log10()) as u8);
    assert_eq!(rows.iter().map(stratum).collect::<HashSet<_>>().len(), 16);
    assert_eq!(folder.sweep("small", "large/run.json --sample 4"), rows[..4]);
    assert_says(&folder.run("plot large"), "phase_diagram.png");
}

#[test]
fn a_list_of_points_may_set_any_parameter() {
    let folder = Folder::new();
    folder.write(
        "points.csv",
        "\u{feff}my runs\r\nname;rate (1/s);level\r\nslow;0,5;-1\r\nfast;2;3\r\n",
    );
    let rows = folder.sweep(
        "run",
        "--equation u=D*lap(u)+rate*(level-u) --set D=1,2 --points points.csv --size 4 --time 1",
    );
    assert_eq!(column(&rows, "u_steady"), json!([-1.0, -1.0, 3.0, 3.0]));
    assert_eq!(column(&rows, "rate"), json!([0.5, 0.5, 2.0, 2.0]));
    assert_eq!(column(&rows, "name"), json!(["slow", "slow", "fast", "fast"]));
    folder.sweep("again", "run/run.json");
    folder.assert_same("again", "run");
}

#[test]
fn refinement_closes_in_on_the_turing_threshold() {
    let folder = Folder::new();
    let rows =
        folder.sweep("run", &format!("{BRUSSELATOR} --set a=4,4.5 --set b=4:12:4 --refine 3"));
    assert!(rows.len() > 20 && rows.len() < 100, "{}", rows.len());
    for row in &rows {
        let excess = number(&row["b"]) - (1.0 + number(&row["a"]) / 8_f64.sqrt()).powi(2);
        assert_eq!(row["linear_region"], if excess > 0.0 { "turing" } else { "stable" });
        if excess.abs() > 0.2 {
            let found = [row["pattern"] == "uniform", row["status"] == "stopped_early"];
            assert_eq!(found, [excess < 0.0; 2], "{row}");
        }
    }
    folder.run("plot run --format svg");
    assert_says(&folder.text("run/figures/phase_diagram.svg"), "Turing curve");
    assert_says(&folder.run("classify run"), "0 labels changed");
    assert_eq!(folder.rows("run"), rows);

    let plane = "--feed 0.03,0.05 --kill 0.062 --du 1e-5,2e-5 --plane F,Du --size 48 --length 0.5 --time 3000 --refine 1";
    assert!(folder.sweep("gray-scott", plane).iter().any(|row| row["Du"] == 1.5e-5));
}

#[test]
fn a_path_shows_the_hysteresis_of_a_cubic() {
    let folder = Folder::new();
    let rows = folder.sweep(
        "run",
        "--equation u=lap(u)+h+u-u^3 --set h=-0.6:0.6:0.3 --path --size 8 --length 8 --time 200",
    );
    let signs: Vec<_> = rows.iter().map(|row| number(&row["u_mean"]).signum()).collect();
    assert_eq!(signs, [-1.0, -1.0, -1.0, -1.0, 1.0, 1.0, 1.0, 1.0, -1.0]);
    assert_eq!(column(&rows[..3], "stable_states"), json!([1, 2, 2]));
    assert_says(&folder.run("plot run"), "hysteresis.png");
}

#[test]
fn a_species_that_has_died_along_a_path_stays_uniform() {
    let flags =
        "--model klausmeier --set a=0.4:2.4:0.4 --path --noise 0.01 --size 16x1 --length 32";
    let rows = Folder::new().sweep("run", &format!("{flags} --time 100 --no-early-stop"));
    assert!(number(&rows[5]["n_max"]) < 1e-30);
    assert!(rows.iter().all(|row| row["pattern"] == "uniform"), "{}", column(&rows, "pattern"));
}

#[test]
fn lyapunov_exponents_tell_rest_from_waves_from_turbulence() {
    let folder = Folder::new();
    let rest =
        &folder.sweep("rest", "--model nagumo --start noise --size 8x1 --length 8 --lyapunov")[0];
    assert!((number(&rest["lyapunov"]) + 0.7).abs() < 0.01 && rest["lyapunov_error"] == 0.0);
    let flags = "--model ginzburg-landau --set alpha=2 --set beta=0.5,-2 --size 128x1 --length 100 --time 1000 --lyapunov";
    let [waves, turbulence] = &folder.sweep("cgl", flags)[..] else { panic!() };
    assert!(number(&waves["lyapunov"]).abs() < 0.01, "{waves}");
    assert!(number(&turbulence["lyapunov"]) > 0.1, "{turbulence}");
}

#[test]
fn a_flat_oscillation_runs_to_the_end_and_is_verified() {
    let flags = "--model schnakenberg --set a=0.1 --set b=0.7 --dv 1 --size 8 --length 4 --time 400 --verify";
    let row = &Folder::new().sweep("run", flags)[0];
    let found =
        ["status", "pattern", "dynamics", "linear_region", "verified"].map(|name| &row[name]);
    assert_eq!(json!(found), json!(["complete", "uniform", "oscillating", "hopf", true]));
}

#[test]
fn shards_of_an_ensemble_merge_into_the_whole() {
    let folder = Folder::new();
    let flags = format!(
        "{BRUSSELATOR} --set b=5,8 --replicates 3 --time 60 --save-every 20 --boundary dirichlet"
    );
    folder.sweep("whole", &flags);
    (0..2).for_each(|shard| {
        drop(folder.sweep(&format!("s{shard}"), &format!("{flags} --shard {shard}/2")))
    });
    assert_says(&folder.run("merge s0 s1 --out merged"), "probability.png");
    folder.assert_same("merged", "whole");
    assert_eq!(column(&folder.table("whole/summary.parquet"), "share_uniform"), json!([1.0, 0.0]));
    assert_says(&folder.refusal(&format!("sweep --out whole {flags} --set a=4")), "differs in set");
}

#[test]
fn stability_finds_thresholds_along_a_range_and_curves_in_a_plane() {
    let folder = Folder::new();
    let found = &folder.json("stability --model brusselator --set b=4:30")["bifurcations"];
    assert_eq!([&found[0]["kind"], &found[1]["kind"]], ["turing", "hopf"]);
    assert!((number(&found[0]["b"]) - 6.713231).abs() < 1e-6);
    let plane =
        folder.json("stability --model brusselator --set a=1:3 --set b=log:1:12 --out theory");
    let hopf =
        plane["curves"].as_array().unwrap().iter().find(|curve| curve["kind"] == "hopf").unwrap();
    for point in hopf["points"].as_array().unwrap() {
        assert!((1.0 + number(&point[0]).powi(2) - number(&point[1])).abs() < 1e-5);
    }
    assert!(folder.path("theory/linear_regions.png").exists());
}
