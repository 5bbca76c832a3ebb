//! Models that conserve a sum of their species.

use serde_json::Value;

use crate::folder::{Folder, assert_says, number};

/// Wave pinning (Mori, Jilkine and Edelstein-Keshet, Biophys. J. 94, 3684, 2008).
const PINNING: &str = "--equation a=0.1*lap(a)+b*(0.067+a^2/(1+a^2))-a --equation b=10*lap(b)-b*(0.067+a^2/(1+a^2))+a";

fn total(row: &Value, column: &str) -> f64 {
    number(&row[format!("a_{column}")]) + number(&row[format!("b_{column}")])
}

#[test]
fn the_theory_has_the_total_of_the_cells_own_start() {
    let folder = Folder::new();
    let line = "--init a=1+0.01*randn --init b=c --set c=1,2 --size 64x1 --length 20 --time 500";
    let messages = folder.messages(&format!("sweep {PINNING} {line} --out run --no-figures"));
    assert!(!messages.contains("no uniform state is stable"), "{messages}");
    let rows = folder.rows("run");
    assert!(rows.iter().all(|row| (total(row, "steady") - total(row, "mean")).abs() < 1e-5));
    assert!((number(&rows[1]["a_steady"]) - 1.18).abs() < 5e-3);
    assert!(number(&rows[1]["growth_max"]) < 1e-12);
    assert_eq!([&rows[1]["linear_region"], &rows[1]["status"]], ["neutral", "stopped_early"]);
}

#[test]
fn a_total_is_swept_and_kept_by_every_start() {
    for start in ["--start search", "--start fourier", "--init a=step(x-Lx/2)", "--path"] {
        let flags = format!("{PINNING} --total a+b=T --set T=1.5,2.3,3.5 --size 128x1 {start}");
        let rows = Folder::new().sweep("run", &flags);
        for row in &rows {
            assert!((total(row, "mean") / number(&row["T"]) - 1.0).abs() < 1e-4, "{start}");
            assert!((total(row, "steady") / number(&row["T"]) - 1.0).abs() < 1e-10, "{start}");
        }
        if start == "--start search" {
            assert_eq!([0, 1, 2].map(|cell| &rows[cell]["found_from"]), ["noise", "bump", "noise"]);
            // The plateau of a pinned front, from the Maxwell construction.
            assert!((number(&rows[1]["a_max"]) - 1.135).abs() < 0.02);
        }
    }
}

#[test]
fn a_list_of_points_can_give_the_total() {
    let folder = Folder::new();
    folder.write("points.csv", "T\n1.5\n3.5\n");
    let rows =
        folder.sweep("run", &format!("{PINNING} --total a+b=T --points points.csv --size 16x1"));
    assert!(
        (total(&rows[0], "mean") - 1.5).abs() < 1e-5
            && (total(&rows[1], "mean") - 3.5).abs() < 1e-5
    );
}

#[test]
fn a_missing_or_a_wrong_total_is_refused_with_the_sum_to_give() {
    let folder = Folder::new();
    for (flags, expected) in [
        ("", "--total 'a+b=VALUE'"),
        ("--init a=1", "--total 'a+b=VALUE'"),
        ("--total a+2*b=1", "they conserve a+b"),
        ("--total a*b=1", "no sum of species"),
        ("--total a+b=a", "cannot depend on a species"),
        ("--total a+b=1 --total 2*a+2*b=3", "follows from the others"),
        ("--total a+b=1 --boundary dirichlet", "conserve no sum"),
    ] {
        assert_says(&folder.refusal(&format!("sweep {PINNING} {flags} --out run")), expected);
    }
    assert_says(&folder.refusal(&format!("stability {PINNING}")), "--total");
    assert_says(&folder.refusal("stability --model brusselator --total u+v=1"), "conserve no sum");
}

#[test]
fn long_waves_begin_to_grow_where_the_nullcline_is_steep_enough() {
    // With f = v u^2 - u, the states have u v = 1, and waves grow where Dv v > Du u, or u^2 < 4.
    let model = "--equation u=lap(u)+v*u^2-u --equation v=4*lap(v)-v*u^2+u --total u+v=T";
    let found = Folder::new().json(&format!("stability {model} --set T=2.1:4"));
    let turing = &found["bifurcations"][0];
    assert_eq!(turing["kind"], "turing");
    assert!((number(&turing["T"]) - 2.5).abs() < 1e-3, "{turing}");
}

#[test]
fn a_branch_keeps_its_total_and_has_the_front_that_time_stepping_finds() {
    let folder = Folder::new();
    let flags = format!("{PINNING} --total a+b=T --set T=2.2683312 --length 10 --boundary neumann");
    folder.run(&format!(
        "continue {flags} --init a=0.2+step(2.7-x) --vary T=2.2:2.4 --out branch --no-figures"
    ));
    let rows = folder.table("branch/branch.parquet");
    assert!(rows.iter().all(|row| (total(row, "mean") - number(&row["T"])).abs() < 1e-8));
    assert!(rows.iter().all(|row| row["stable"] == true));
    let start = rows.iter().find(|row| row["event"] == "start").unwrap();
    assert!((number(&start["a_max"]) - 1.10937).abs() < 1e-4, "{start}");
    assert!((number(&start["b_mean"]) - 1.80482).abs() < 1e-4, "{start}");
    let unbounded =
        format!("continue {PINNING} --total a+b=T --set T=2.3 --vary T=2.2:2.4 --out open");
    assert_says(&folder.refusal(&unbounded), "give --length");
}
