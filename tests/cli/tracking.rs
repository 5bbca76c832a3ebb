//! Observables in time.

use std::fs;

use crate::drawn::Figure;
use crate::folder::{Folder, SMALL, assert_says, backends, number};

const SPOTS: &str = "--feed 0.03 --kill 0.062,0.08 --size 96 --length 0.9375 --time 3000";

#[test]
fn spots_are_counted_as_they_divide_and_no_frame_is_stored() {
    let folder = Folder::new();
    let rows = folder
        .sweep("run", &format!("{SPOTS} --track spots=blue_components,wavelength --track v_max"));
    let series = folder.table("run/series.parquet");
    assert_eq!(
        Vec::from_iter(series[0].as_object().unwrap().keys()),
        ["cell", "t", "spots", "wavelength", "v_max"]
    );
    let (living, dying) = series.split_at(201);
    assert_eq!([&living[0]["t"], &living[1]["t"], &dying[200]["t"]], [0.0, 15.0, 3000.0]);
    assert!(living[0]["spots"] == 1.0 && number(&living[200]["spots"]) > 8.0);
    assert!(dying[200]["spots"].is_null());
    for (tracked, column) in
        [("spots", "blue_components"), ("wavelength", "wavelength"), ("v_max", "v_max")]
    {
        assert_eq!(living[200][tracked], rows[0][column]);
    }
    assert!(!folder.path("run/trajectories.zarr").exists());
    folder.sweep("plain", &format!("{SPOTS} --no-early-stop"));
    assert!(folder.fields("run") == folder.fields("plain"));

    folder.run("plot run --figure series --format png,svg --dpi 100");
    let figure = Figure::open(&folder, "run/figures/series");
    assert!(["spots", "(c)", "k = 0.062"].iter().all(|text| figure.places(text).len() == 1));
    assert_says(&folder.run("plot run --cell 1 --figure series"), "cell_1_series.png");
}

#[test]
fn the_mean_of_an_expression_is_that_of_the_frames() {
    for backend in backends() {
        let folder = Folder::new();
        let flags = "--model brusselator --size 12x8 --length 12 --time 2.1 --dt 0.01 --save-every 0.3 \
                     --track max(u,a)*v^2+x --track-every 0.6";
        folder.sweep("run", &format!("{flags} --backend {backend}"));
        let series = folder.table("run/series.parquet");
        assert_eq!(Vec::from_iter(series.iter().map(|line| &line["t"])), [0.0, 0.6, 1.2, 1.8, 2.1]);
        let [u, v] =
            ["u", "v"].map(|name| folder.exact_array(&format!("run/trajectories.zarr/{name}")).1);
        for (line, frame) in series.iter().zip([0, 2, 4, 6, 7]) {
            let value = |at: usize| u[at].max(4.5) * v[at].powi(2) + (at % 12) as f64 + 0.5;
            let mean = (96 * frame..96 * (frame + 1)).map(value).sum::<f64>() / 96.0;
            assert!((number(&line["max(u,a)*v^2+x"]) - mean).abs() < 1e-10);
        }
    }
}

#[test]
fn shards_merge_their_series_and_a_lost_one_is_mended() {
    let folder = Folder::new();
    let flags = format!("--feed 0.02:0.04:0.01 --kill 0.06 {SMALL} --time 400 --track u_std");
    folder.sweep("whole", &flags);
    for shard in 0..2 {
        folder.sweep(&format!("shard{shard}"), &format!("{flags} --shard {shard}/2"));
    }
    folder.run("merge shard0 shard1 --out merged --no-figures");
    assert_eq!(folder.table("merged/series.parquet"), folder.table("whole/series.parquet"));
    fs::remove_file(folder.path("merged/series.parquet")).unwrap();
    folder.sweep("merged", &flags);
    assert_eq!(folder.table("merged/series.parquet"), folder.table("whole/series.parquet"));
}

#[test]
fn a_cell_that_diverges_has_nulls_from_then_on() {
    let folder = Folder::new();
    let flags =
        "--equation u=u^2 --init u=1 --size 8 --length 1 --time 2 --dt 0.01 --track u,sharpness";
    assert_eq!(folder.sweep("run", flags)[0]["status"], "diverged");
    let series = folder.table("run/series.parquet");
    assert!(series[0]["u"] == 1.0 && series[series.len() - 1]["u"].is_null());
}

#[test]
fn what_cannot_be_tracked_is_refused_before_anything_runs() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("--track wavelenght", "did you mean \"wavelength\""),
        ("--track period", "no feature of a single frame"),
        ("--track u*w", "\"w\" is unknown"),
        ("--track lap(u)", "cannot hold lap"),
        ("--track t=u", "\"t\" is taken"),
        ("--track u,u", "\"u\" is taken"),
        ("--track-every 10", "needs --track"),
        ("--track u --track-every 1e-3", "over 20000"),
    ] {
        assert_says(&folder.refusal(&format!("sweep {SPOTS} --out run {flags}")), cause);
    }
    assert!(!folder.path("run").exists());
}
