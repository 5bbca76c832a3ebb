//! What a sweep writes.

use std::collections::HashSet;

use npyz::Order;

use crate::folder::{Folder, SMALL, assert_says, backends, ended_with, in_repository, number};

#[test]
fn a_range_includes_its_end_and_lands_on_its_decimals() {
    let rows = Folder::new()
        .sweep("run", &format!("--feed 0.010:0.030:0.002 --kill 0.06 --time 1 {SMALL}"));
    assert_eq!(rows.len(), 11);
    assert_eq!([&rows[4]["F"], &rows[10]["F"]], [0.018, 0.03]);
}

#[test]
fn replicates_differ_repeat_and_run_alone() {
    let (folder, flags) =
        (Folder::new(), format!("--feed 0.04 --kill 0.06 --time 50 --seed 3 {SMALL}"));
    folder.sweep("first", &format!("{flags} --replicates 10"));
    folder.sweep("second", &format!("{flags} --replicates 10 --threads 1"));
    folder.assert_same("first", "second");
    let fields = folder.fields("first");
    assert_eq!(fields.iter().map(|field| format!("{field:?}")).collect::<HashSet<_>>().len(), 10);
    assert_eq!(folder.sweep("alone", &format!("{flags} --replicate 7"))[0]["replicate"], 7);
    assert!(folder.fields("alone")[0] == fields[7]);
}

#[test]
fn every_axis_at_once_and_the_spec_in_run_json_runs_again() {
    let folder = Folder::new();
    let axes = "--feed 0.03,0.04 --kill 0.06 --du 1e-5,2e-5 --dv 5e-6,1e-5 --dt 1,0.5 --start square,drops";
    let rows = folder.sweep("first", &format!("{axes} --replicates 2 --time 30 {SMALL}"));
    let key = |row: &serde_json::Value| {
        ["F", "Du", "Dv", "dt", "start", "replicate"].map(|axis| row[axis].to_string())
    };
    assert_eq!(rows.iter().map(key).collect::<HashSet<_>>().len(), 64);
    folder.write("spec.json", folder.manifest("first")["spec"].to_string());
    for (dir, spec) in [("second", "spec.json"), ("third", "first/run.json")] {
        folder.sweep(dir, spec);
        folder.assert_same("first", dir);
    }
}

#[test]
fn an_ensemble_is_summarised_by_point() {
    let folder = Folder::new();
    let flags =
        format!("--feed 0.06 --kill 0.055,0.08 --noise 0 --replicates 2 --time 3000 {SMALL}");
    folder.save_start("red.npy", [32, 32], |_, _| [1.0, 0.0]);
    folder.sweep("run", &format!("{flags} --start red.npy,blue-noise"));
    let summary = folder.table("run/summary.parquet");
    let values = |point: usize| {
        ["runs", "share_R", "share_B", "entropy"].map(|name| number(&summary[point][name]))
    };
    assert_eq!([values(0), values(1)], [[4.0, 0.5, 0.5, 1.0], [4.0, 1.0, 0.0, 0.0]]);
    assert_eq!(summary[1]["regime"], "R");
}

#[test]
fn a_stored_start_is_used_as_it_is_and_keeps_its_axes() {
    let folder = Folder::new();
    let level =
        |species: u64, y: u64, x: u64| (1 + species) as f32 / 4.0 + (64 * y + x) as f32 / 8192.0;
    let stored = (0..4096).map(|index| level(index % 2, index / 2 % 32, index / 64));
    folder.save("start.npy", &[2, 32, 64], Order::Fortran, stored);
    for backend in backends() {
        let flags = "--feed 0.04 --kill 0.06 --start start.npy --time 10 --save-every 5";
        folder.sweep(backend, &format!("{flags} --backend {backend}"));
        let (shape, frames) = folder.array(&format!("{backend}/trajectories.zarr/u"));
        assert_eq!(shape, [1, 3, 32, 64]);
        assert!((0..2048).all(|index| frames[index as usize] == level(0, index / 64, index % 64)));
        assert!(frames[4096..] == folder.fields(backend)[0]);
    }
}

#[test]
fn a_cell_that_overflows_is_diverged_and_its_neighbours_are_untouched() {
    let folder = Folder::new();
    folder.save_start("huge.npy", [32, 32], |_, _| [9.0, 9.0]);
    for backend in backends() {
        let flags =
            format!("--feed 0.04 --kill 0.06 --time 100 --dt 1 --backend {backend} {SMALL}");
        let rows = folder.sweep(backend, &format!("{flags} --start drops,huge.npy,square"));
        assert_eq!(rows[1]["status"], "diverged");
        assert!(rows[1]["regime"].is_null() && rows[1]["u_mean"].is_null());
        let alone = format!("{backend}-alone");
        folder.sweep(&alone, &format!("{flags} --start square"));
        assert!(folder.fields(backend)[2] == folder.fields(&alone)[0]);
    }
}

#[test]
fn more_cells_than_a_texture_array_has_layers() {
    let folder = Folder::new();
    for backend in backends() {
        let flags =
            format!("--size 4 --length 0.1 --time 3 --start blue-noise --backend {backend}");
        let rows = folder
            .sweep(backend, &format!("{flags} --feed 0.01:0.079:0.001 --kill 0.01:0.069:0.001"));
        assert_eq!(rows.len(), 4200);
        let alone = format!("{backend}-alone");
        folder.sweep(&alone, &format!("{flags} --feed 0.079 --kill 0.069"));
        assert!(folder.fields(backend)[4199] == folder.fields(&alone)[0]);
    }
}

#[test]
fn refinement_finds_patterns_between_a_blue_cell_and_a_red_one() {
    let flags = "--feed 0.04 --kill 0.052,0.068 --size 96 --length 0.9375 --time 20000 --refine 3";
    let rows = Folder::new().sweep("run", flags);
    assert_eq!([&rows[0]["regime"], &rows[1]["regime"]], ["B", "R"]);
    assert!(rows.len() < 9 && rows.iter().any(|row| row["family"] == "stripes"), "{rows:#?}");
    assert_eq!([&rows[2]["k"], &rows[2]["refine_level"]].map(number), [0.06, 1.0]);
}

#[test]
fn the_example_specs_are_sound_and_a_dry_run_writes_nothing() {
    let folder = Folder::new();
    let specs =
        std::fs::read_dir(in_repository("data/specs")).unwrap().map(|entry| entry.unwrap().path());
    let dry_run = |spec| {
        let output = folder.command("sweep --dry-run --out run").arg(spec).output().unwrap();
        ended_with(0, &output);
        let report = String::from_utf8(output.stdout).unwrap();
        ["cells:", "time:", "memory:", "disk:"].iter().for_each(|line| assert_says(&report, line));
    };
    assert!(specs.map(dry_run).count() >= 4);
    assert_says(&folder.run("pearson --dry-run"), "cells:  1336\n");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 0);
}

#[test]
fn bench_times_every_engine_and_both_stencils() {
    for backend in backends() {
        let report = Folder::new()
            .json(&format!("bench --size 32,40 --cells 2 --seconds 0.001 --backend {backend}"));
        let results = report["results"].as_array().unwrap();
        assert!(
            results.iter().all(|result| result["engine"] == *backend
                && number(&result["updates_per_second"]) > 0.0)
        );
        assert!(results.iter().any(|result| result["stencil"] == 9));
        assert!(results.iter().any(|result| result["size"] == "40x40"));
    }
}
