//! The engines against theory, the literature and each other.

use std::f64::consts::TAU;

use crate::folder::{Folder, SMALL, assert_says, backends, number};

#[test]
fn a_small_mode_on_the_blue_state_grows_as_the_discrete_scheme_predicts() {
    let folder = Folder::new();
    let blue = &folder.json("stability --feed 0.055 --kill 0.0618")["states"][2];
    let [[a, b], [c, d]] =
        [0, 1].map(|row| [0, 1].map(|column| number(&blue["jacobian"][row][column])));
    let (dx, angle) = (2.5 / 256.0, TAU * 5.0 / 64.0);
    let q_squared = (2.0 - 2.0 * angle.cos()) / (dx * dx);
    let (a, d) = (a - 2e-5 * q_squared, d - 1e-5 * q_squared);
    let eigenvalue = (a + d) / 2.0 + (((a - d) / 2.0).powi(2) + b * c).sqrt();
    assert!(eigenvalue > 0.003);
    folder.save_start("mode.npy", [64, 4], |x, _| {
        let wave = 2e-4 * (angle * x as f64).cos();
        [number(&blue["u"]) + wave, number(&blue["v"]) + wave * (eigenvalue - a) / b]
    });
    for backend in backends() {
        let flags = "--feed 0.055 --kill 0.0618 --start mode.npy --length 0.625 --time 400";
        for row in folder.sweep(backend, &format!("{flags} --dt 1,0.25 --backend {backend}")) {
            let (dt, amplitude) = (number(&row["dt"]), number(&row["u_std"]) * 2f64.sqrt());
            let (measured, predicted) =
                ((amplitude / 2e-4).ln() / 400.0, (eigenvalue * dt).ln_1p() / dt);
            assert!((measured / predicted - 1.0).abs() < 0.01, "{measured} against {predicted}");
        }
    }
}

#[test]
fn stability_reports_the_fold_as_a_fold() {
    let folder = Folder::new();
    assert_eq!(folder.json("stability --feed 0.04 --kill 0.06")["region"], "fold");
    assert_says(&folder.run("stability --feed 0.04 --kill 0.06"), "0.500000000  0.200000000");
    let row = &folder.sweep("run", &format!("--feed 0.055 --kill 0.0618 --time 1 {SMALL}"))[0];
    assert_eq!(row["linear_region"], "turing");
    assert!((number(&row["eig_im"]) - 0.035_271_787).abs() < 1e-9);
}

#[test]
fn the_lyapunov_exponent_of_chaos_and_of_a_lattice() {
    let folder = Folder::new();
    folder.write("points.csv", "F,k\n0.02,0.059\n0.04,0.065\n0.03,0.08\n");
    let rows = folder.sweep("run", "--points points.csv --lyapunov");
    let [chaos, lattice, red] = [0, 1, 2].map(|cell| number(&rows[cell]["lyapunov"]));
    assert!((1.5e-3..2.2e-3).contains(&chaos), "{chaos}");
    assert!((1e-6..2e-4).contains(&number(&rows[0]["lyapunov_error"])));
    assert!(lattice.abs() < 1e-4, "{lattice}");
    assert!((red - 0.97f64.ln()).abs() < 1e-12, "{red}");
}

#[test]
fn the_engines_agree_closely_at_first_and_in_their_statistics_on_chaos() {
    let folder = Folder::new();
    let run = |backend: &&str| {
        let flags = format!(
            "--feed 0.018 --kill 0.05 --size 52 --length 0.6 --start rectangles --backend {backend}"
        );
        folder.sweep(&format!("short-{backend}"), &format!("{flags} --time 200"));
        let long = folder.sweep(backend, &format!("{flags} --time 12000 --lyapunov")).remove(0);
        assert_eq!(folder.manifest(backend)["backend"], *backend);
        (folder.fields(&format!("short-{backend}")).remove(0), long)
    };
    let runs: Vec<_> = backends().iter().map(run).collect();
    let ((cpu_field, cpu), (field, other)) = (&runs[0], &runs[runs.len() - 1]);
    assert!(cpu_field.iter().zip(field).all(|(a, b)| (a - b).abs() < 1e-4));
    for (column, tolerance) in [("u_time_mean", 0.05), ("activity", 0.2)] {
        assert!(
            (number(&cpu[column]) / number(&other[column]) - 1.0).abs() < tolerance,
            "{cpu}\n{other}"
        );
    }
    let error = number(&cpu["lyapunov_error"]).hypot(number(&other["lyapunov_error"]));
    assert!(number(&other["lyapunov"]) > 4.0 * error, "{other}");
    assert!((number(&cpu["lyapunov"]) - number(&other["lyapunov"])).abs() < 4.0 * error);
}

#[test]
fn verifying_shows_pearsons_beta_to_be_an_artefact_of_the_time_step() {
    let folder = Folder::new();
    folder.write("points.csv", "F,k\n0.02,0.045\n0.045,0.0625\n");
    let report = folder.run(
        "sweep --points points.csv --protocol pearson --time 40000 --verify --no-figures --out run",
    );
    let rows = folder.rows("run");
    let labels =
        |cell: usize| ["regime", "regime_refined"].map(|column| rows[cell][column].clone());
    assert_eq!([labels(0), labels(1)], [["beta", "B"], ["kappa", "kappa"]]);
    assert_eq!([&rows[0]["verified"], &rows[1]["verified"]], [false, true]);
    assert_says(&report, "cell 0 (F = 0.02, k = 0.045): beta, but B when refined");
    assert!(number(&rows[0]["amplitude_change"]) < -0.99);
    assert!(number(&rows[1]["wavelength_change"]).abs() < 0.03);
}

#[test]
fn verifying_gives_the_numbers_that_the_scheme_predicts_for_a_mode_on_a_line() {
    let folder = Folder::new();
    let flags =
        "--equation u=lap(u)-u/10 --init u=3+cos(2*pi*x/8) --size 32x1 --length 32 --dt 0.2";
    let report = folder.run(&format!("sweep {flags} --time 2 --verify --no-figures --out run"));
    let row = &folder.rows("run")[0];
    let q = TAU / 8.0;
    let decay = |q: f64, dx: f64, dt: f64| {
        (1.0 - dt * ((2.0 - 2.0 * (q * dx).cos()) / (dx * dx) + 0.1)).powf(2.0 / dt)
    };
    // No point lies on a crest, and doubling each point of the start weakens the mode as much again.
    let coarse = 2.0 * decay(q, 1.0, 0.2) * (q / 2.0).cos();
    let fine = 2.0 * decay(q, 0.5, 0.05) * (q / 4.0).cos().powi(2);
    let means = [decay(0.0, 1.0, 0.2), decay(0.0, 0.5, 0.05)];
    for (column, expected) in [
        ("wavelength_refined", 8.0),
        ("wavelength_change", 0.0),
        ("amplitude_refined", fine),
        ("amplitude_change", fine / coarse - 1.0),
        ("mean_refined", 3.0 * means[1]),
        ("mean_change", means[1] / means[0] - 1.0),
    ] {
        assert!((number(&row[column]) - expected).abs() < 1e-5, "{column}: {}", row[column]);
    }
    let percent = 100.0 * (fine / coarse - 1.0);
    assert_says(&report, &format!("the amplitude changes by {percent:.2}% in cell 0"));
}

#[test]
fn verifying_gives_no_change_of_what_is_only_rounding() {
    let flags = "--model nagumo --set a=0.3,0.7 --size 64x1 --length 16 --time 400 --verify";
    let rows = Folder::new().sweep("run", flags);
    let (filled, dead) = (&rows[0], &rows[1]);
    assert!(number(&filled["mean_change"]).abs() < 1e-3 && filled["amplitude_change"].is_null());
    assert!(number(&dead["mean_refined"]) < 1e-3 && dead["mean_change"].is_null());
}

#[test]
fn early_stopping_waits_for_a_stable_state_and_keeps_the_label() {
    let folder = Folder::new();
    folder.write("points.csv", "F,k\n0.03,0.07\n0.05,0.05\n0.055,0.06163\n");
    let flags = format!("--points points.csv --start blue-noise --noise 1e-5 --time 12000 {SMALL}");
    let early = folder.sweep("early", &flags);
    let full = folder.sweep("full", &format!("{flags} --no-early-stop"));
    let status: Vec<_> = early.iter().map(|row| row["status"].clone()).collect();
    assert_eq!(status, ["stopped_early", "stopped_early", "complete"]);
    assert!(number(&early[2]["u_std"]) < 1e-5, "flat, and running only because it is unstable");
    let flags = format!("--feed 0.005 --kill 0.0224 --start blue-noise --time 12000 {SMALL}");
    let cycle = &folder.sweep("cycle", &flags)[0];
    let outcome = ["status", "regime", "dynamics"].map(|column| &cycle[column]);
    assert_eq!(outcome, ["complete", "B", "oscillating"]);
    for (early, full) in early.iter().zip(&full) {
        assert_eq!([&early["regime"], &early["dynamics"]], [&full["regime"], &full["dynamics"]]);
        assert_eq!(full["t_end"], 12000.0);
    }
}

#[test]
fn noise_that_float32_would_round_away_still_grows_into_a_pattern() {
    // The blue state is Turing-unstable here, and its fastest mode grows by a factor of exp(47).
    let flags =
        format!("--feed 0.055 --kill 0.0618 --start blue-noise --noise 1e-5 --time 12000 {SMALL}");
    assert!(number(&Folder::new().sweep("run", &flags)[0]["u_std"]) > 0.1);
}

#[test]
fn a_path_shows_hysteresis_and_a_warm_start_repeats_its_stops() {
    let folder = Folder::new();
    let flags = "--size 64 --length 0.625 --time 6000 --feed 0.04";
    let rows = folder.sweep("path", &format!("{flags} --kill 0.06,0.062,0.075 --path"));
    let column = |name: &str| rows.iter().map(|row| row[name].clone()).collect::<Vec<_>>();
    assert_eq!(column("k"), [0.06, 0.062, 0.075, 0.062, 0.06]);
    assert_eq!(column("direction"), ["forth", "forth", "forth", "back", "back"]);
    let dead: Vec<_> = rows.iter().map(|row| row["regime"] == "R").collect();
    assert_eq!(dead, [false, false, true, true, true]);
    folder.sweep("warm", "--feed 0.04 --kill 0.062 --time 6000 --start path:0");
    assert!(folder.fields("warm")[0] == folder.fields("path")[1]);
}
