//! Automatic settings, float64 and ETDRK4, as a user meets them.

use serde_json::{Value, json};

use crate::folder::{Folder, assert_says, backends, ended_with, number};

/// Spikes that are far narrower than linear theory knows, on a line.
const SPIKES: &str = "--model rietkerk --set R=1.05 --size 128x1";

fn column(rows: &[Value], name: &str) -> Value {
    rows.iter().map(|row| row[name].clone()).collect()
}

fn messages(folder: &Folder, line: &str) -> String {
    ended_with(0, &folder.command(line).output().unwrap())
}

#[test]
fn each_cell_has_its_own_settings_which_a_dry_run_shows_and_which_repeat_it() {
    let folder = Folder::new();
    let flags = "--model schnakenberg --set Dv=30,100 --size 48 --backend cpu";
    let (rows, listing) =
        (folder.sweep("both", flags), folder.run(&format!("sweep --dry-run {flags}")));
    assert_eq!(column(&rows, "dynamics"), json!(["steady", "steady"]));
    assert_eq!(column(&rows, "length_from"), json!(["wavelength", "wavelength"]));
    assert!(number(&rows[1]["length"]) > 1.1 * number(&rows[0]["length"]));
    assert_says(
        &listing,
        &format!("{:.2}       48x48     adaptive 32", number(&rows[1]["length"])),
    );

    folder.sweep("alone", "--model schnakenberg --set Dv=100 --size 48");
    assert_eq!(folder.fields("alone")[0], folder.fields("both")[1]);
    let given = ["length", "precision", "time"].map(|name| format!("--{name} {}", rows[1][name]));
    folder.sweep(
        "given",
        &format!(
            "--model schnakenberg --set Dv=100 --size 48 --scheme adaptive {}",
            given.join(" ")
        ),
    );
    let gaps = folder.fields("given")[0]
        .iter()
        .zip(&folder.fields("both")[1])
        .map(|(a, b)| (a - b).abs())
        .fold(0.0, f32::max);
    assert!(gaps < 1e-2, "{gaps}");

    // The cells of a sweep lie on shares of their lengths, and a lone cell on its own.
    let last_x =
        |dir: &str| folder.exact_array(&format!("{dir}/fields.zarr/x")).1[47] * 48.0 / 47.5;
    assert!(
        (last_x("both") - 1.0).abs() < 1e-12
            && (last_x("alone") - number(&rows[1]["length"])).abs() < 1e-9
    );
}

#[test]
fn the_answer_does_not_depend_on_the_units() {
    let folder = Folder::new();
    let equations =
        "--equation u=(L^2*lap(u)+S*0.1-u+u^2*v/S)/T --equation v=(20*L^2*lap(v)+0.9-(u/S)^2*v)/T";
    let answers = [[1.0; 3], [1e-6, 1e3, 1e-6], [1e3, 1e-6, 1e3], [7.0, 60.0, 0.3]].map(
        |[length, time, size]| {
            let flags =
                format!("{equations} --set L={length} --set T={time} --set S={size} --size 48");
            let row = &folder.sweep(&format!("run{length}"), &flags)[0];
            assert_eq!(row["pattern"], "spots");
            [
                number(&row["wavelength"]) / length,
                number(&row["u_max"]) / size,
                number(&row["t_end"]) / time,
            ]
        },
    );
    for answer in answers {
        assert!(
            answer.iter().zip(answers[0]).all(|(own, plain)| (own / plain - 1.0).abs() < 1e-3),
            "{answers:?}"
        );
    }
}

#[test]
fn a_length_from_diffusion_alone_is_said_to_be() {
    let folder = Folder::new();
    let line = "sweep --model ginzburg-landau --size 16 --time 1 --no-figures --out run";
    assert_says(&messages(&folder, line), "diffusion lengths");
    assert_eq!(folder.rows("run")[0]["length_from"], "diffusion");
}

#[test]
fn a_flawed_cell_is_run_again_and_a_hopeless_one_is_given_up() {
    let folder = Folder::new();
    for (index, (flags, flaw, pattern)) in [
        (SPIKES, "coarse_mesh", "periodic"),
        // Its first step caps the peaks without diverging, and leaves worms among the spots.
        ("--model brusselator --set b=14 --size 64 --scheme etdrk4", "long_step", "spots"),
        ("--equation u=lap(u)+1-u^3 --init u=30 --size 8x1 --scheme euler", "diverged", "uniform"),
        ("--equation u=lap(u)+(1-u)/(1+(1-u)^2) --init u=60 --size 8x1", "unsettled", "uniform"),
    ]
    .into_iter()
    .enumerate()
    {
        let row = &folder.sweep(&format!("run{index}"), flags)[0];
        assert_says(row["retried"].as_str().unwrap_or_default(), flaw);
        assert_eq!(row["pattern"], pattern, "{row}");
    }
    let row = &folder.sweep("hopeless", "--equation u=lap(u)+u^2-u --init u=2 --size 8x1")[0];
    assert_eq!(
        json!([row["status"], row["attempts"], row["flaw"]]),
        json!(["diverged", 4, "blow_up"])
    );
    let line = format!("sweep {SPIKES} --length 600 --no-figures --out coarse");
    assert_says(&messages(&folder, &line), "finer than their mesh");
}

#[test]
fn a_cell_on_a_mesh_of_its_own_is_stored_merged_mended_drawn_and_continued_on_it() {
    let folder = Folder::new();
    let flags = "--model brusselator --set b=5,14 --length 60 --time 3 --backend cpu";
    let rows = folder.sweep("run", flags);
    assert!(rows[0]["nx"] == 128 && rows[1]["nx"] != 128, "{}", column(&rows, "nx"));
    let group = format!("meshes/{0}x{0}.zarr", rows[1]["nx"]);
    let own = |dir: &str| {
        folder
            .exact_array(&format!("{dir}/{group}/u"))
            .1
            .split_off(number(&rows[1]["nx"]).powi(2) as usize)
    };
    let field = own("run");
    assert_eq!(field.iter().copied().fold(0.0, f64::max) as f32, number(&rows[1]["u_max"]) as f32);
    let resampled = &folder.fields("run")[1];
    let mean = resampled.iter().map(|&u| f64::from(u)).sum::<f64>() / (128.0 * 128.0);
    assert!((mean / number(&rows[1]["u_mean"]) - 1.0).abs() < 1e-3);

    (0..2).for_each(|shard| {
        drop(folder.sweep(&format!("s{shard}"), &format!("{flags} --shard {shard}/2")))
    });
    folder.run("merge s0 s1 --out merged --no-figures");
    folder.assert_same("merged", "run");
    assert_eq!(own("merged"), field);
    std::fs::remove_dir_all(folder.path("merged/meshes")).unwrap();
    assert_says(&messages(&folder, &format!("sweep {flags} --no-figures --out merged")), "damaged");
    assert_eq!(own("merged"), field);

    folder.run("plot run --cell 1 --format svg");
    assert_says(
        &folder.text("run/figures/cell_1_final.svg"),
        &format!("Mesh {0}×{0}", rows[1]["nx"]),
    );
    folder.sweep("warm", "--start run:1 --time 0");
    assert_eq!(folder.exact_array("warm/fields.zarr/u").1, field);
}

#[test]
fn a_single_run_keeps_the_frames_of_its_last_attempt() {
    let folder = Folder::new();
    assert_says(&folder.run(&format!("run {SPIKES} --out run")), "numerics: --size 128x1");
    let row = &folder.rows("run")[0];
    let (_, times) = folder.exact_array("run/trajectories.zarr/time");
    assert!(times.len() == 1001 && (times[1000] / number(&row["t_end"]) - 1.0).abs() < 1e-9);
    assert!(number(&row["attempts"]) > 1.0);
    assert_eq!(
        folder.array("run/trajectories.zarr/P").1[128_000..],
        folder.array("run/fields.zarr/P").1
    );
}

#[test]
fn in_float64_two_pulses_converge_as_the_step_shrinks() {
    let folder = Folder::new();
    let flags = "--feed 0.04 --kill 0.062 --size 256x1 --noise 0 --time 20000 --dt 0.04,0.02,0.01,0.002 --backend cpu";
    let gaps = |dir: &str, extra: &str| -> Vec<f64> {
        folder.sweep(dir, &format!("{flags} {extra}"));
        let (_, values) = folder.exact_array(&format!("{dir}/fields.zarr/v"));
        let gap = |v: &[f64]| {
            let half = v[128..].iter().zip(0..);
            let moment: f64 = half.map(|(v, index)| v * v * (f64::from(index) + 0.5)).sum();
            2.0 * moment / v[128..].iter().map(|v| v * v).sum::<f64>() * 2.5 / 256.0
        };
        values.chunks(256).map(gap).collect()
    };
    let (double, single) = (gaps("double", ""), gaps("single", "--precision 32"));
    println!("{double:?} {single:?}");
    assert_eq!(column(&folder.rows("double"), "precision"), json!([64, 64, 64, 64]));
    assert!(double.iter().all(|gap| (gap - 0.2556).abs() < 1e-4), "{double:?}");
    let ratio = (double[0] - double[1]) / (double[1] - double[2]);
    assert!((ratio - 2.0).abs() < 0.02 && (double[3] - double[2]).abs() < 1e-6, "{double:?}");
    assert!((single[3] - double[3]).abs() > 1e-3, "{single:?}");
    assert_says(
        &messages(&folder, &format!("sweep {flags} --precision 32 --dry-run")),
        "use --precision 64",
    );
}

#[test]
fn float64_fields_keep_every_digit_on_either_engine() {
    let folder = Folder::new();
    folder.save_start("start.npy", [12, 10], |x, y| [1.0 + (x + 12 * y) as f64 * 1e-13, 0.1]);
    for backend in backends() {
        let flags =
            "--equation u=-u --equation v=lap(v) --start start.npy --length 12 --dt 0.125 --time 1";
        folder.sweep(backend, &format!("{flags} --precision 64 --backend {backend}"));
        assert_eq!(folder.manifest(backend)["backend"], *backend);
        for (point, u) in
            folder.exact_array(&format!("{backend}/fields.zarr/u")).1.iter().enumerate()
        {
            assert!(
                (u / 0.875_f64.powi(8) - 1.0 - point as f64 * 1e-13).abs() < 2e-15,
                "{backend}"
            );
        }
    }
}

#[test]
fn etdrk4_finds_no_beta_and_goes_with_every_pass() {
    let folder = Folder::new();
    let flags = "--feed 0.02 --kill 0.045 --size 32 --length 0.6 --time 40000 --start blue-noise --scheme etdrk4 --dt 4";
    let row = &folder.sweep("beta", &format!("{flags} --lyapunov --verify"))[0];
    assert_eq!(
        json!([row["regime"], row["status"], row["verified"]]),
        json!(["B", "stopped_early", true])
    );
    assert!((number(&row["lyapunov"]) - number(&row["eig_re"])).abs() < 1e-12);

    let flags = "--model ginzburg-landau --set alpha=2 --set beta=-2 --size 128x1 --length 100 --boundary neumann";
    let row = &folder.sweep("chaos", &format!("{flags} --time 200 --scheme etdrk4 --lyapunov"))[0];
    assert!(number(&row["lyapunov"]) > 0.1, "{row}");
}

#[test]
fn what_a_scheme_cannot_do_is_refused_by_name() {
    let folder = Folder::new();
    for (flags, problem) in [
        ("--model brusselator --scheme etdrk4 --boundary dirichlet", "dirichlet walls"),
        ("--model brusselator --scheme etdrk4 --set Du=1+x/Lx", "varies in space"),
        (
            "--model klausmeier --scheme etdrk4 --set V=9 --boundary neumann",
            "advection between walls",
        ),
        ("--model brusselator --scheme etdrk4 --backend gpu", "only on the CPU"),
        ("--model brusselator --scheme etdrk", "did you mean \"etdrk4\""),
        ("--model brusselator --precision 16", "32, 64"),
        ("--model brusselator --time 5 --save-every auto", "automatic --time"),
        ("--feed 0.04 --kill 0.06 --length auto", "protocol"),
    ] {
        assert_says(&folder.refusal(&format!("sweep --out run {flags}")), problem);
        assert!(!folder.path("run").exists());
    }
}
