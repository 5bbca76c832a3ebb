//! The classifier, on simulated fields.

use npyz::Order;
use serde_json::Value;

use crate::folder::{Folder, SMALL, assert_says, in_repository, number};

#[test]
fn pearsons_63_points_at_full_size() {
    let folder = Folder::new();
    let report = folder.run("pearson --quick --seed 1993 --dpi 60");
    let rows = folder.rows("out/pearson");
    let (mut accepted, mut own) = (0, 0);
    for point in csv::Reader::from_path(in_repository("data/pearson_fig3.csv")).unwrap().records() {
        let point = point.unwrap();
        let [feed, kill] = [0, 1].map(|column| point[column].parse::<f64>().unwrap());
        let row = rows.iter().find(|row| row["F"] == feed && row["k"] == kill).unwrap();
        accepted += usize::from(point[3].split('|').any(|label| row["regime"] == label));
        own += usize::from(row["regime"] == point[2]);
        assert!((0.0..=1.0).contains(&number(&row["confidence"])));
        assert!(row["reason"].as_str().unwrap().contains(char::is_numeric), "{row}");
        assert_eq!(row["status"] == "stopped_early", number(&row["t_end"]) < 200_000.0);
    }
    assert!(rows.iter().all(|row| row["scheme"] == "euler"));
    let beta = rows.iter().find(|row| row["F"] == 0.02 && row["k"] == 0.045).unwrap();
    assert_eq!([&beta["regime"], &beta["flaw"]], ["beta", "long_step"]);
    assert!(rows.len() == 63 && accepted >= 60, "{report}");
    assert_says(&report, &format!("{accepted}/63 accepted, {own}/63 with Pearson's own label"));
    for name in ["phase_diagram.png", "atlas.png", "pearson_comparison.png", "explorer.html"] {
        let path = report.lines().find(|line| line.ends_with(name)).unwrap();
        assert!(folder.path(path.trim()).is_file());
    }

    for row in rows.iter().filter(|row| row["confidence"].as_f64() >= Some(0.9)) {
        let allowed: &[&str] = match row["family"].as_str().unwrap() {
            "waves" => &["waves", "turbulence"],
            "mixed" => &["mixed", "spots"],
            family => &[family, "localised"],
        };
        assert!(allowed.contains(&row["pattern"].as_str().unwrap()), "{row}");
    }
    // The labels follow from the stored features alone.
    std::fs::remove_dir_all(folder.path("out/pearson/fields.zarr")).unwrap();
    assert_eq!(folder.json("classify out/pearson")["changed"], 0);
    assert_eq!(folder.rows("out/pearson"), rows);
}

#[test]
fn munafos_five_classes() {
    for (regime, flags) in [
        ("nu", "--feed 0.054 --kill 0.067 --start rectangles"),
        ("xi", "--feed 0.014 --kill 0.047 --start rectangles"),
        ("pi", "--feed 0.062 --kill 0.06093 --start rectangles"),
        ("rho", "--feed 0.09 --kill 0.059 --start rectangles-blue"),
        ("sigma", "--feed 0.09 --kill 0.057 --start rectangles"),
    ] {
        let rows = Folder::new().sweep("run", &format!("{flags} --time 30000 --replicates 4"));
        let alive: Vec<_> = rows.iter().filter(|row| row["family"] != "uniform").collect();
        let found = alive.iter().filter(|row| row["regime"] == regime).count();
        assert!(2 * found > alive.len(), "{regime}: {alive:#?}");
    }
}

#[test]
fn every_preset_shows_a_pattern() {
    let help = Folder::new().run("run --help");
    let names: Vec<_> = help.split("Presets:").nth(1).unwrap().split(',').collect();
    assert_eq!(names.len(), 16);
    for name in names {
        let row = &Folder::new().sweep("run", &format!("--preset {name}"))[0];
        assert!(row["family"] != "uniform" && row["regime"] != "unclassified", "{name}: {row}");
    }
    for protocol in ["sims", "munafo"] {
        let row = &Folder::new().sweep("run", &format!("--preset spots --protocol {protocol}"))[0];
        assert_eq!(row["pattern"], "spots", "{protocol}");
    }
}

#[test]
fn a_faint_pattern_is_a_pattern() {
    let row = &Folder::new().sweep("run", "--feed 0.037 --kill 0.06 --time 30000")[0];
    assert!(number(&row["v_max"]) < 0.5);
    assert_eq!(row["family"], "stripes");
}

#[test]
fn the_glider_moves_at_its_speed_whichever_way_it_faces() {
    let blocks = [(51..72, 40..48), (51..72, 26..34), (61..72, 32..40)];
    let glider = |x, y| {
        let cleared = blocks.iter().any(|(xs, ys)| xs.contains(&x) && ys.contains(&y));
        [0.5, if cleared { 0.0 } else { 0.3 }]
    };
    let folder = Folder::new();
    folder.save_start("east.npy", [128, 64], glider);
    folder.save_start("west.npy", [128, 64], |x, y| glider(127 - x, y));
    folder.save_start("north.npy", [64, 128], |x, y| glider(y, x));
    // Each point takes the nearest one of the upright glider, turned back by 37 degrees.
    folder.save_start("aslant.npy", [128, 128], |x, y| {
        let [x, y] = [x, y].map(|index| index as f64 - 63.5);
        glider((0.8 * x + 0.6 * y + 64.0) as u64, (0.8 * y - 0.6 * x + 32.0) as u64)
    });
    for (name, length) in
        [("east", 1.41352), ("west", 1.41352), ("north", 0.70676), ("aslant", 1.41352)]
    {
        let flags =
            format!("--feed 0.062 --kill 0.06093 --stencil 9 --time 60000 --length {length}");
        let row = &folder.sweep(name, &format!("{flags} --start {name}.npy"))[0];
        assert_eq!(row["dynamics"], "moving", "{name}: {row}");
        assert!((number(&row["drift_speed"]) / 1.484e-5 - 1.0).abs() < 0.05, "{name}: {row}");
    }
}

#[test]
fn it_abstains_on_a_short_a_small_and_a_one_dimensional_run() {
    for (flags, cause) in [
        ("--time 600", "too short"),
        (&format!("--time 20000 {SMALL} --start rectangles-blue")[..], "too small"),
        ("--time 20000 --size 256x1", "one-dimensional"),
    ] {
        let row = &Folder::new().sweep("run", &format!("--feed 0.04 --kill 0.06 {flags}"))[0];
        assert_eq!(row["regime"], "unclassified", "{row}");
        assert_says(row["reason"].as_str().unwrap(), cause);
    }
}

#[test]
fn blue_ground_that_is_closing_over_red_is_no_pattern() {
    for row in Folder::new().sweep("run", "--feed 0.04 --kill 0.055,0.056 --time 3000") {
        assert_eq!([&row["regime"], &row["dynamics"]], ["unclassified", "unsettled"], "{row}");
        assert_says(row["reason"].as_str().unwrap(), "a front has just crossed");
    }
}

#[test]
fn frames_from_elsewhere_get_the_label_of_their_run_in_any_layout() {
    for (point, regime) in [
        ("--feed 0.02 --kill 0.055", "epsilon"),
        ("--feed 0.02 --kill 0.059", "epsilon"),
        ("--feed 0.03 --kill 0.055", "delta"),
    ] {
        let folder = Folder::new();
        folder.sweep("grown", &format!("{point} --size 128x112 --length 1.25 --time 40000"));
        let row = &folder
            .sweep("run", &format!("{point} --start grown:0 --time 2000 --save-every 50"))[0];
        let (shape, frames) = folder.array("run/trajectories.zarr/u");
        assert_eq!(shape, [1, 41, 112, 128]);
        let in_fortran_order = |index: usize| {
            f64::from(frames[(index % 41 * 112 + index / 41 % 112) * 128 + index / (41 * 112)])
        };
        folder.save("c.npy", &shape[1..], Order::C, frames.iter().copied());
        folder.save(
            "fortran.npy",
            &shape[1..],
            Order::Fortran,
            (0..frames.len()).map(in_fortran_order),
        );
        folder.save("one.npy", &shape[2..], Order::C, frames[40 * 112 * 128..].iter().copied());

        let classify = |name| -> Value {
            folder.json(&format!("classify {name} --frame-dt 50 --length 1.25"))
        };
        let label = classify("c.npy");
        assert_eq!([&label["regime"], &row["regime"]], [regime; 2], "{label}");
        assert_eq!(label["wavelength"], row["wavelength"]);
        assert_eq!(classify("fortran.npy"), label);
        assert_eq!(classify("one.npy")["regime"], "unclassified");
        assert_says(&folder.refusal("classify c.npy"), "--frame-dt");
    }
}
