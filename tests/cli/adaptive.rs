//! Cells that choose their own steps and their own final time, as a user meets them.

use serde_json::{Value, json};

use crate::folder::{Folder, assert_says, backends, number, one};

#[track_caller]
fn assert_near(row: &Value, column: &str, expected: f64, share: f64) {
    let found = number(&row[column]);
    assert!((found / expected - 1.0).abs() < share, "{column} is {found}, and not {expected}");
}

/// The flags of each engine in each precision.
fn engines() -> impl Iterator<Item = String> {
    let both = |backend| {
        [32, 64].map(|bits| format!("--scheme adaptive --backend {backend} --precision {bits}"))
    };
    backends().iter().flat_map(both)
}

#[test]
fn a_pattern_appears_just_past_the_turing_threshold_and_not_just_before() {
    // The threshold is b = (1 + a sqrt(Du / Dv))^2 = 4.
    for engine in engines() {
        let flags =
            "--model brusselator --set a=3 --set Du=1 --set Dv=9 --set b=3.96,4.04 --size 128x1";
        let rows = Folder::new().sweep("run", &format!("{flags} {engine}"));
        assert_eq!([&rows[0]["pattern"], &rows[1]["pattern"]], ["uniform", "periodic"], "{engine}");
    }
}

#[test]
fn a_front_has_its_speed_on_each_engine() {
    for engine in engines() {
        let flags = "--model nagumo --set a=0.3 --size 256x1 --length 100 --time 150";
        assert_near(&one(&format!("{flags} {engine}")), "wave_speed", 0.2 * 2.0_f64.sqrt(), 0.01);
    }
}

#[test]
fn a_slow_model_runs_until_its_pattern_has_grown() {
    let equations = "--equation u=0.001*(lap(u)+u^2/v-u) --equation v=50*(20*lap(v)+u^2-v)";
    let row = one(&format!("{equations} --size 32x1 --length 22.7556"));
    assert_near(&row, "u_max", 2.18, 0.03);
    assert_near(&row, "u_min", 0.08, 0.1);
}

#[test]
fn a_far_off_state_does_not_set_the_step() {
    let row = one("--model barkley --set a=1 --set b=0.02");
    assert_eq!(json!([row["pattern"], row["spiral_tips"]]), json!(["waves", 1.0]));
    assert!(number(&row["dt"]) > 1e-3, "{row}");
}

#[test]
fn a_pinned_wave_under_very_fast_diffusion_stops_once_it_is_steady() {
    let exchange = "(b*(0.067+a^2/(1+a^2))-a)/9";
    let row = one(&format!(
        "--equation a=0.1*lap(a)+{exchange} --equation b=100000*lap(b)-{exchange} --init a=0.5367*step(Lx/2-x) \
         --init b=2 --boundary neumann --size 200x1 --length 15 --time 10000"
    ));
    assert_near(&row, "a_min", 0.177, 0.01);
    assert_near(&row, "a_max", 0.984, 0.01);
}

#[test]
fn rounding_does_not_grow_ahead_of_a_front_into_an_unstable_state() {
    let flags = "--equation u=lap(u)+u-u^3 --init u=exp(-x^2/25) --length 200 --size 512x1 --boundary neumann --time 70";
    let row = one(flags);
    assert_near(&row, "u_mean", 0.71, 0.02);
    assert!(number(&row["u_min"]) >= 0.0, "{row}");
    let row = one(&format!("{flags} --scheme etdrk4"));
    assert_eq!([&row["pattern"], &row["flaw"]], ["unclassified", "rounding"]);
}

#[test]
fn pure_advection_returns_the_same_hump() {
    let row =
        one("--equation u=-d_dx(u) --init u=exp(-(x-20)^2) --size 400x1 --length 40 --time 400");
    assert_near(&row, "u_max", 0.9975, 0.005);
    assert!(number(&row["u_min"]) > -1e-3, "{row}");
}

#[test]
fn recording_and_sharding_do_not_change_a_chaotic_field() {
    let chaos = "--model ginzburg-landau --set alpha=2 --set beta=-2,-1.5 --size 64x1";
    for numerics in ["--scheme etdrk4 --time 350", "--time 350", ""] {
        let (folder, flags) = (Folder::new(), format!("{chaos} {numerics} --backend cpu"));
        let rows = folder.sweep("plain", &flags);
        assert_eq!(rows[0]["dynamics"], "chaotic");
        folder.sweep("tracked", &format!("{flags} --track wavelength"));
        let field = |dir: &str| folder.exact_array(&format!("{dir}/fields.zarr/p"));
        assert!(field("tracked") == field("plain"), "{numerics}");
        for shard in 0..2 {
            folder.sweep(&format!("s{shard}"), &format!("{flags} --shard {shard}/2"));
        }
        folder.run("merge s0 s1 --out merged --no-figures");
        folder.assert_same("merged", "plain");
        assert!(field("merged") == field("plain"), "{numerics}");
    }
}

#[test]
fn gray_scott_is_cured_unless_its_numerics_were_named() {
    let folder = Folder::new();
    folder.write("points.csv", "F,k\n0.07,0.03\n0.02,0.045\n");
    let flags = "--points points.csv --size 64 --time 40000 --start blue-noise";
    let outcomes = |dir: &str, more: &str| -> Vec<_> {
        let rows = folder.sweep(dir, &format!("{flags} {more}"));
        rows.iter().map(|row| json!([row["regime"], row["scheme"], row["flaw"]])).collect()
    };
    assert_eq!(outcomes("cured", ""), vec![json!(["B", "adaptive", null]); 2]);
    let named = outcomes("named", "--dt 1");
    assert!(named.iter().all(|row| row[1] == "euler" && row[2] == "long_step"), "{named:?}");

    let row = one("--feed 0.04 --kill 0.06 --du 4e-5 --size 32 --time 500");
    assert_eq!([&row["scheme"], &row["status"]], ["adaptive", "complete"]);
}

#[test]
fn a_smaller_mesh_shortens_gray_scotts_domain() {
    let row = one("--feed 0.035 --kill 0.065 --size 96 --time 50000");
    assert_eq!(json!([row["length"], row["regime"]]), json!([0.9375, "lambda"]));
}

#[test]
fn a_steady_pattern_ends_before_a_given_time_unless_that_is_forbidden() {
    let flags = "--model schnakenberg --size 32x1 --time 20000";
    let (early, whole) = (one(flags), one(&format!("{flags} --no-early-stop")));
    assert!(number(&early["t_end"]) < 10_000.0 && whole["t_end"] == 20_000.0, "{early}");
    assert_eq!([&early["pattern"], &early["dynamics"]], ["periodic", "steady"]);
    assert_near(&early, "u_max", number(&whole["u_max"]), 1e-3);
}

#[test]
fn the_tolerance_sets_the_error_and_is_refused_where_it_means_nothing() {
    // The solution is u = exp(-t).
    for tolerance in [1e-3, 1e-6, 1e-9] {
        let row =
            one(&format!("--equation u=-u --init u=1 --size 4x1 --time 1 --tolerance {tolerance}"));
        assert_eq!(number(&row["tolerance"]), tolerance);
        assert_near(&row, "u_mean", (-1.0_f64).exp(), tolerance.max(1e-7));
    }
    for (flags, problem) in [
        ("--tolerance 0.5", "from 1e-10 to 0.1"),
        ("--tolerance 0.01 --scheme euler", "takes fixed steps"),
        ("--scheme adaptive --dt 0.01", "chooses its own steps"),
    ] {
        assert_says(
            &Folder::new().refusal(&format!("sweep --model brusselator --out run {flags}")),
            problem,
        );
    }
}

#[test]
fn adaptive_cells_are_verified_and_get_exponents() {
    let flags =
        "--model ginzburg-landau --set alpha=2 --set beta=-2 --size 128x1 --length 100 --time 200";
    assert!(number(&one(&format!("{flags} --lyapunov"))["lyapunov"]) > 0.1);
    let row = one("--model schnakenberg --size 64x1 --verify --lyapunov");
    assert_eq!(json!([row["scheme"], row["verified"]]), json!(["adaptive", true]));
    assert!(
        number(&row["amplitude_change"]).abs() < 0.02 && number(&row["lyapunov"]) < 1e-3,
        "{row}"
    );
}

#[test]
fn barkleys_spiral_has_its_period_on_each_engine() {
    for engine in engines() {
        let row = one(&format!("--model barkley --size 96 --length 20 --time 50 {engine}"));
        assert_near(&row, "period", 3.418, 0.01);
    }
}

#[test]
fn a_steady_pattern_goes_on_while_another_species_grows_from_a_trace() {
    let equations = "--equation u=lap(u)+u-u^3-2*v*u --equation v=lap(v)+0.01*v*(1-v)";
    let start = "--init u=tanh((x-20)/sqrt(2)) --init v=1e-10*exp(-x^2) --boundary neumann";
    let row = one(&format!("{equations} {start} --size 128x1 --length 40 --time 10000"));
    assert_near(&row, "v_mean", 1.0, 1e-3);
}

#[test]
fn a_pulled_front_has_its_speed_on_each_engine() {
    // Bramson's correction gives the speed 2 - 3 / (2 t).
    let flags = "--equation u=lap(u)+u*(1-u) --init u=step(10-x) --boundary neumann --length 400";
    for engine in engines() {
        assert_near(
            &one(&format!("{flags} --size 1024x1 --time 150 {engine}")),
            "wave_speed",
            1.99,
            0.01,
        );
    }
}

#[test]
fn steps_cross_a_jump_in_the_rates() {
    let flags = "--equation u=lap(u)+u*(1-u)*step(w-50) --equation w=1 --init u=0.01 --init w=0";
    for engine in engines() {
        let row = one(&format!("{flags} --size 16x1 --length 100 --time 54.59512 {engine}"));
        assert_near(&row, "w_mean", 54.59512, 1e-4);
        assert_near(&row, "u_mean", 0.5, 0.005);
    }
}

#[test]
fn a_start_that_float32_cannot_follow_takes_float64() {
    // A slight loss keeps u from being a conserved sum, which takes float64 at once.
    let heat = "--equation u=lap(u)-1e-4*u --boundary neumann --length 1 --time 0.1 --size 512x1 --scheme adaptive";
    let deviation = (-0.1 * std::f64::consts::PI.powi(2)).exp() / 2.0_f64.sqrt();
    for (offset, amplitude) in [(300.0, 1.0), (1e25, 1e25), (0.0, 1e-20)] {
        let row = one(&format!("{heat} --init u={offset:e}+{amplitude:e}*cos(pi*x)"));
        assert_eq!(json!([row["precision"], row["retried"]]), json!([64, "single_precision"]));
        assert_near(&row, "u_std", amplitude * deviation, 0.005);
    }
}

#[test]
fn short_waves_do_not_grow_in_the_wave_equation() {
    let flags = "--equation u=v --equation v=lap(u) --init u=sin(2*pi*x) --init v=0 --size 128x1 --length 1";
    let row = one(&format!("{flags} --time 100 --scheme adaptive"));
    assert_near(&row, "u_max", 1.0, 0.005);
    assert!(number(&row["v_max"]) < 0.05, "{row}");
}

#[test]
fn a_singular_state_that_is_never_reached_does_not_matter() {
    let row = one("--equation u=1e-3*lap(u)-sqrt(u) --init u=1 --size 16x1 --length 1 --time 1");
    assert_near(&row, "u_mean", 0.25, 0.004);
}

#[test]
fn a_cycle_that_is_longer_than_the_observation_is_not_called_chaotic() {
    let equations = "--equation u=lap(u)+(u-u^3/3-v)/0.001 --equation v=u --init u=2 --init v=0";
    let row = one(&format!("{equations} --size 16x1 --length 100"));
    assert!(row["pattern"] == "uniform" && row["dynamics"] != "chaotic", "{row}");
}

#[test]
fn a_listed_point_with_a_step_of_its_own_takes_it() {
    let folder = Folder::new();
    folder.write("points.csv", "b,dt\n8,0.005\n9,\n");
    let rows = folder
        .sweep("run", "--model brusselator --points points.csv --size 32x1 --length 32 --time 5");
    assert_eq!(
        json!([rows[0]["scheme"], rows[0]["dt"], rows[1]["scheme"]]),
        json!(["euler", 0.005, "adaptive"])
    );
}
