//! Nothing that the user gives is changed in silence, and columns say only what was measured.

use std::fs::{self, File};
use std::io::Write;

use npyz::Order;
use serde_json::Value;

use crate::folder::{Folder, SMALL, assert_says, ended_with, number};

/// The messages of a sweep into `run`.
fn messages(folder: &Folder, flags: &str) -> String {
    ended_with(
        0,
        &folder.command(&format!("sweep --no-figures --out run {flags}")).output().unwrap(),
    )
}

#[test]
fn in_lattice_units_the_start_follows_the_diffusion_length() {
    let folder = Folder::new();
    let flags = "--feed 0.06 --kill 0.062 --du 0.16 --dv 0.08 --size 200 --length 200 --time 60000";
    assert_says(&messages(&folder, flags), "follows the diffusion length");
    assert_eq!(folder.rows("run")[0]["regime"], "theta");
    assert_eq!(folder.sweep("again", "run/run.json"), folder.rows("run"));

    // A run of an earlier format that has the protocol's own start keeps it.
    let mut earlier = folder.manifest("run");
    earlier["spec"].as_object_mut().unwrap().remove("fixed_start_size");
    folder.write("earlier.json", earlier.to_string());
    let kept = folder.sweep("kept", "earlier.json");
    assert_eq!(kept[0]["regime"], "R");
    assert_eq!(folder.sweep("rerun", "kept/run.json"), kept);

    let line = "--feed 0.01 --kill 0.047 --du 1 --dv 0.01 --size 1000x1 --length 100 --dt 0.004 --time 2000";
    assert!(number(&folder.sweep("line", line)[0]["v_max"]) > 0.5);
}

#[test]
fn a_start_that_falls_between_the_mesh_points_is_warned_of() {
    let said = messages(&Folder::new(), "--feed 0.06 --kill 0.062 --size 64 --length 64 --time 5");
    assert_says(&said, "may miss the mesh, so R would mean nothing; use --length 0.625");
}

#[test]
fn a_warm_start_brings_its_own_cells_parameters_and_its_spacing() {
    let folder = Folder::new();
    let flags = format!("--feed 0.03,0.04 --kill 0.06 --du 3e-5,4e-5 --dt 0.5 --time 5 {SMALL}");
    let parameters = |row: &Value| ["F", "k", "Du", "Dv", "dt"].map(|name| row[name].clone());
    let rows = folder.sweep("a", &flags);
    assert_eq!(parameters(&folder.sweep("b", "--start a:3 --time 5")[0]), parameters(&rows[3]));
    let changed = &folder.sweep("c", "--start a:1 --time 5 --kill 0.05")[0];
    assert_eq!(["F", "k", "Du"].map(|name| number(&changed[name])), [0.03, 0.05, 4e-5]);
    folder.sweep("d", "--start a:1 --time 5 --protocol munafo");
    assert_eq!(folder.manifest("d")["spec"]["length"], 0.3125);

    // No spec names the points that refinement adds.
    let refined =
        folder.sweep("e", &format!("--feed 0.05 --kill 0.05,0.07 --refine 1 --time 3000 {SMALL}"));
    assert_eq!(refined[2]["refine_level"], 1);
    assert_eq!(parameters(&folder.sweep("f", "--start e:2 --time 5")[0]), parameters(&refined[2]));
}

#[test]
fn identical_replicates_rounded_times_and_a_stretched_array_are_warned_of() {
    let folder = Folder::new();
    folder.save_start("field.npy", [8, 8], |_, _| [0.5, 0.25]);
    let said =
        messages(&folder, "--feed 0.03 --kill 0.06 --start field.npy --replicates 3 --time 0.4");
    for warning in [
        "give --noise",
        "0 steps are taken, to t = 0",
        "dx is 0.3125, which is too coarse. --length 0.078125",
    ] {
        assert_says(&said, warning);
    }
    assert_eq!(folder.table("run/summary.parquet")[0]["entropy"], Value::Null);
}

#[test]
fn an_archive_is_a_start_like_any_other() {
    let folder = Folder::new();
    let u = || (0..12).map(|index| 0.5 + f64::from(index) / 100.0);
    let v = || (0..12).map(|index| f64::from(index) / 50.0);
    folder.save("both.npy", &[2, 3, 4], Order::C, u().chain(v()));
    folder.save("U.npy", &[3, 4], Order::C, u());
    folder.save("v.npy", &[3, 4], Order::C, v());
    let archive = |name: &str, members: &[&str]| {
        let mut zip = zip::ZipWriter::new(File::create(folder.path(name)).unwrap());
        for member in members {
            zip.start_file(*member, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(&fs::read(folder.path(member)).unwrap()).unwrap();
        }
        zip.finish().unwrap();
    };
    archive("apart.npz", &["v.npy", "both.npy", "U.npy"]);
    archive("stacked.npz", &["both.npy"]);
    archive("unclear.npz", &["both.npy", "v.npy"]);
    let flags = |start| format!("--feed 0.03 --kill 0.06 --time 3 --length 0.04 --start {start}");
    folder.sweep("plain", &flags("both.npy"));
    folder.sweep("stacked", &flags("stacked.npz"));
    assert_says(&messages(&folder, &flags("apart.npz")), "and not both");
    for dir in ["stacked", "run"] {
        assert_eq!(folder.fields(dir), folder.fields("plain"));
    }
    assert_says(&folder.refusal(&format!("sweep --out x {}", flags("unclear.npz"))), "u=u, v=v");
}

#[test]
fn refusals_name_the_real_cause() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("--du 2.3e-5 --dv 2.3e-5 --feed 0.03 --kill 0.07 --dt 1", "largest stable dt is 0.9855"),
        ("--protocol sims --du 1 --dv 0.5 --feed 0.03 --kill 0.06", "scaled by the 0.3"),
        ("--start field.mat --feed 0.03 --kill 0.06", ".mat files are not read"),
        ("--points points.xlsx", ".xlsx files are not read"),
        ("--feed 0:0.9:1e-7 --kill 0:0.9:1e-7", "81000018000001 cells"),
    ] {
        assert_says(&folder.refusal(&format!("sweep --out run {flags}")), cause);
    }
}

#[test]
fn a_field_without_v_is_not_blue() {
    let row =
        &Folder::new().sweep("run", "--feed 0 --kill 0.02 --size 64 --length 0.625 --time 5000")[0];
    assert_eq!(row["regime"], "unclassified");
    assert_says(row["reason"].as_str().unwrap(), "v is extinct");
}

#[test]
fn the_wavelength_of_a_line_is_the_spacing_of_its_pulses() {
    let folder = Folder::new();
    let wavelength =
        |name: &str, places: &[u64]| {
            let is_pulse = |x: u64| places.iter().any(|&place| x.abs_diff(place) < 5);
            folder.save_start("line.npy", [512, 1], |x, _| {
                if is_pulse(x) { [0.3, 0.3] } else { [1.0, 0.0] }
            });
            let flags = "--feed 0.04 --kill 0.06 --length 5.12 --time 3 --start line.npy";
            folder.sweep(name, flags)[0]["wavelength"].clone()
        };
    assert!((number(&wavelength("five", &[200, 230, 260, 290, 320])) - 0.3).abs() < 1e-9);
    assert_eq!(wavelength("one", &[200]), Value::Null);
}

#[test]
fn on_a_line_dynamics_agrees_with_the_lyapunov_exponent() {
    let folder = Folder::new();
    folder.write("points.csv", "F,k\n0.02,0.053\n0.024,0.052\n0.02,0.047\n");
    let rows =
        folder.sweep("run", "--points points.csv --size 512x1 --dt 0.25 --time 20000 --lyapunov");
    // Two pulses that bounce, a row that breathes, and pulses that split and die.
    for (row, dynamics) in rows.iter().zip(["oscillating", "oscillating", "chaotic"]) {
        assert_eq!(row["dynamics"], dynamics, "{row}");
        assert_eq!(number(&row["lyapunov"]) > 1e-4, dynamics == "chaotic", "{row}");
    }
}

#[test]
fn a_cell_without_a_label_is_not_verified() {
    let flags = "--feed 0.025 --kill 0.055,0.075 --size 96 --length 0.9375 --time 1000 --verify";
    let rows = Folder::new().sweep("run", flags);
    assert_eq!([&rows[0]["verified"], &rows[1]["verified"]], [&Value::Null, &true.into()]);
}

#[test]
fn a_field_that_dies_during_the_twin_run_gets_the_red_states_exponent() {
    let flags = "--size 32 --length 0.32 --feed 0.02,0.03 --kill 0.07 --time 200 --lyapunov";
    for (row, expected) in Folder::new().sweep("run", flags).iter().zip([-0.0202, -0.0305]) {
        assert!((number(&row["lyapunov"]) - expected).abs() < 1e-4, "{}", row["lyapunov"]);
    }
}
