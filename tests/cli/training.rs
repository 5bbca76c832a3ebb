//! What a training set needs: smooth random starts, none shared, and a burn-in.

use std::collections::HashSet;
use std::f64::consts::TAU;

use crate::folder::{Folder, SMALL, assert_says};

#[test]
fn a_fourier_start_has_only_the_modes_asked_for() {
    let folder = Folder::new();
    folder.sweep(
        "run",
        "--model brusselator --size 32 --length 30 --time 0 --start fourier-3 --precision 64",
    );
    let (_, u) = folder.exact_array("run/fields.zarr/u");
    let amplitude = |across: i32, up: i32| {
        let phase =
            |at: usize| TAU * f64::from(across * (at % 32) as i32 + up * (at / 32) as i32) / 32.0;
        let sum = |wave: fn(f64) -> f64| (0..1024).map(|at| u[at] * wave(phase(at))).sum::<f64>();
        sum(f64::cos).hypot(sum(f64::sin)) / 1024.0
    };
    for (across, up) in (0..16).flat_map(|across| (-15..16).map(move |up| (across, up))) {
        assert_eq!(amplitude(across, up) > 1e-10, across * across + up * up <= 9, "{across}, {up}");
    }
    let [low, high] = [f64::min, f64::max].map(|pick| u.iter().copied().fold(f64::NAN, pick));
    assert!((low - 2.25).abs() < 1e-12 && (high - 6.75).abs() < 1e-12);
}

#[test]
fn gaussians_are_bumps_on_the_background_in_any_dimension() {
    let folder = Folder::new();
    for size in ["256x1", "64", "40x40x40"] {
        let flags = format!("--feed 0.03 --kill 0.06 --length 2.5 --time 0 --size {size} --dt 0.1");
        let row = &folder.sweep(size, &format!("{flags} --start gaussians-1"))[0];
        assert_eq!([&row["blue_components"], &row["u_max"], &row["v_max"]], [1.0, 1.0, 0.25]);
    }
    assert_says(&folder.refusal("sweep --model fisher --start fourier-99 --out bad"), "1 to 32");
}

#[test]
fn with_distinct_starts_no_two_cells_share_one_and_each_can_be_run_alone() {
    let folder = Folder::new();
    let common = format!("{SMALL} --time 0 --start fourier,gaussians --replicates 2");
    let starts = |dir: &str| {
        let bits = |field: Vec<f32>| Vec::from_iter(field.into_iter().map(f32::to_bits));
        folder.fields(dir).into_iter().map(bits).collect::<HashSet<_>>().len()
    };
    folder.sweep("shared", &format!("{common} --feed 0.03,0.04 --kill 0.05,0.06"));
    let rows = folder
        .sweep("own", &format!("{common} --feed 0.03,0.04 --kill 0.05,0.06 --distinct-starts"));
    assert_eq!([starts("shared"), starts("own")], [4, 16]);
    folder.sweep("alone", &format!("{common} --feed 0.04 --kill 0.06 --seed {}", rows[15]["seed"]));
    assert!(folder.fields("alone") == folder.fields("own")[12..]);
}

#[test]
fn a_burn_in_leaves_out_the_first_frames_and_changes_no_other() {
    let folder = Folder::new();
    let flags =
        format!("--feed 0.03 --kill 0.06 {SMALL} --time 500 --start fourier --save-every 100");
    folder.sweep("all", &flags);
    folder.sweep("late", &format!("{flags} --burn-in 300"));
    assert_eq!(folder.array("late/trajectories.zarr/time").1, [300.0, 400.0, 500.0]);
    assert!(
        folder.array("late/trajectories.zarr/u").1
            == folder.array("all/trajectories.zarr/u").1[3 * 1024..]
    );
    assert_says(&folder.run("plot late --format svg"), "movie.gif");
    for (more, cause) in [("--burn-in 250", "no multiple"), ("--burn-in 600", "past the end")] {
        assert_says(&folder.refusal(&format!("sweep --out bad {flags} {more}")), cause);
    }
    assert_says(&folder.refusal("sweep --out bad --model fisher --burn-in 1"), "--save-every");
}

#[test]
fn either_start_excites_a_medium_that_noise_leaves_at_rest() {
    let flags = "--model barkley --size 64 --length 30 --time 2 --start noise,fourier,gaussians";
    let rows = Folder::new().sweep("run", flags);
    let is_excited = rows.iter().map(|row| row["u_max"].as_f64() > Some(0.9));
    assert_eq!(Vec::from_iter(is_excited), [false, true, true]);
}
