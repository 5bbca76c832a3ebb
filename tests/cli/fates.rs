//! Extinction, blow-up, stiff cycles and slow fronts, and the theory over wide ranges.

use serde_json::json;

use crate::folder::{Folder, assert_says, number, one};

const PREDATION: &str =
    "--equation u=lap(u)+u*(1-u)-a*u*v/(u+v) --equation v=d*lap(v)+u*v/(u+v)-0.6*v";
const BRATU: &str = "--equation u=lap(u)+A*exp(u) --wall u=0 --boundary dirichlet --length 2";

#[test]
fn underflow_revives_no_species() {
    let flags = format!("{PREDATION} --set a=2.05 --set d=2 --size 16");
    let row = one(&flags);
    assert_eq!([&row["pattern"], &row["dynamics"], &row["extinct"]], ["uniform", "steady", "u,v"]);
    let forced = one(&format!("{flags} --precision 32 --no-early-stop --time 3000"));
    assert_eq!([&forced["pattern"], &forced["flaw"]], ["unclassified", "underflow"]);
}

#[test]
fn a_species_that_grows_from_a_trace_is_waited_for() {
    let row = one(
        "--equation u=lap(u)+u*(1-u-v) --equation v=lap(v)+0.02*v*(2-u-v) --init u=1 --init v=1e-9 --size 16x1 --watch u",
    );
    assert!((number(&row["v_mean"]) - 2.0).abs() < 1e-3, "{}", row["v_mean"]);
    assert_eq!(row["extinct"], "u");
}

#[test]
fn an_oscillation_that_is_out_of_step_is_not_certainly_uniform() {
    let row = one(&format!("{PREDATION} --set a=1.95 --set d=4"));
    let range = number(&row["u_max"]) - number(&row["u_min"]);
    assert!(
        row["pattern"] != "uniform" || range < 0.02 || number(&row["confidence"]) < 0.9,
        "{row}"
    );
}

#[test]
fn a_relaxation_oscillator_has_its_period() {
    let row = one("--equation u=lap(u)+(u-u^3/3-v)/0.001 --equation v=lap(v)+u --size 32x1");
    assert_eq!([&row["pattern"], &row["dynamics"]], ["uniform", "oscillating"]);
    assert!((number(&row["period"]) - 1.680).abs() < 2e-3, "{}", row["period"]);
}

#[test]
fn one_hump_is_localised_and_a_blow_up_is_not_blamed_on_the_step() {
    // There is a steady state only up to A = 0.878.
    let folder = Folder::new();
    let messages = folder.messages(&format!(
        "sweep {BRATU} --set A=0.5,2 --init u=0 --size 64x1 --time 50 --out run --no-figures"
    ));
    let rows = folder.rows("run");
    assert_eq!([&rows[0]["pattern"], &rows[1]["flaw"]], ["localised", "blow_up"]);
    assert_says(&messages, "the equations themselves blow up");
    assert!(!messages.contains("lower --dt"), "{messages}");
}

#[test]
fn a_slow_front_is_moving_and_a_standing_one_is_not() {
    let rows =
        Folder::new().sweep("run", "--model nagumo --set a=0.4995,0.5 --size 512x1 --time 10000");
    assert_eq!([&rows[0]["dynamics"], &rows[1]["dynamics"]], ["moving", "steady"]);
}

#[test]
fn a_reversible_reaction_has_no_state_where_rounding_hides_the_feed() {
    let equations = "--equation u=lap(u)+u^2*v-u-0.0896*u^3 --equation v=24.6*lap(v)-u^2*v+0.302*(3.22-v)+0.0896*u^3";
    let found = Folder::new().json(&format!("stability {equations}"));
    assert!(found["states"].as_array().unwrap().iter().all(|state| number(&state["v"]) < 3.3));
}

#[test]
fn frames_whose_time_may_be_last_are_not_guessed_at() {
    let folder = Folder::new();
    let wave =
        |y: u64, x: u64, t: u64| (0.5 * x as f64 - 0.1 * t as f64).cos() + (0.5 * y as f64).cos();
    let places = (0..40 * 48 * 20).map(|index| (index / (48 * 20), index / 20 % 48, index % 20));
    folder.save("frames.npy", &[40, 48, 20], npyz::Order::C, places.map(|(y, x, t)| wave(y, x, t)));
    assert_says(&folder.refusal("classify frames.npy --frame-dt 1"), "--axes yxt");
    assert_says(&folder.run("classify frames.npy --frame-dt 1 --axes yxt"), "confidence");
}

fn thresholds(flags: &str, name: &str, kind: &str) -> Vec<f64> {
    let found = Folder::new().json(&format!("stability {flags}"));
    let all = found["bifurcations"].as_array().unwrap().iter();
    all.filter(|it| it["kind"] == kind).map(|it| number(&it[name])).collect()
}

#[test]
fn a_wide_range_hides_no_threshold_and_blurs_none() {
    let found = thresholds("--model rietkerk --set R=0:300", "R", "turing");
    assert!(
        found.len() == 2 && (found[0] - 1.0).abs() < 5e-3 && (found[1] - 1.26).abs() < 5e-3,
        "{found:?}"
    );
    let found = thresholds("--model brusselator --set b=1:1e12", "b", "turing");
    assert!((found[0] - 6.713231).abs() < 1e-6, "{found:?}");
}

#[test]
fn the_turing_threshold_goes_on_where_the_state_oscillates() {
    // The Hopf threshold is 1 + a^2 = 5, and the Turing threshold (1 + a sqrt(Du / Dv))^2 = 5.76.
    let model = "--model brusselator --set a=2 --set Du=0.49 --set Dv=1";
    let found = thresholds(&format!("{model} --set b=4:6"), "b", "secondary_turing");
    assert!(found.len() == 1 && (found[0] - 5.76).abs() < 1e-6, "{found:?}");
    let region =
        |b: f64| Folder::new().json(&format!("stability {model} --set b={b}"))["region"].clone();
    assert_eq!([5.7, 5.8].map(region), [json!("hopf"), json!("turing_hopf")]);
}

#[test]
fn gelfands_ball_has_folds_alone() {
    let folder = Folder::new();
    folder.run(&format!(
        "continue {BRATU} --set A=0.2 --geometry ball --vary A=0.05:4 --out run --no-figures"
    ));
    let events = folder.table("run/events.parquet");
    assert_eq!(events.len(), 3, "{events:?}");
    for (event, expected) in events.iter().zip([3.32199, 1.66416, 2.10854]) {
        assert!((number(&event["A"]) - expected).abs() < 1e-5, "{event}");
    }
}

#[test]
fn a_branch_fades_at_its_bifurcation() {
    let folder = Folder::new();
    let flags =
        "--equation u=D*lap(u)+u*(1-u) --set D=4 --boundary dirichlet --wall u=0 --length 10";
    folder.run(&format!("continue {flags} --vary D=1:15 --out run --no-figures"));
    let last = folder.table("run/branch.parquet").pop().unwrap();
    assert!((number(&last["D"]) - 100.0 / std::f64::consts::PI.powi(2)).abs() < 2e-6, "{last}");
}

#[test]
fn a_branch_of_concentrations_begins_from_a_pattern_that_is_not_negative() {
    let folder = Folder::new();
    folder.run(&format!(
        "continue {PREDATION} --set d=10 --set a=1.84 --vary a=1.7:2.1 --out run --no-figures"
    ));
    let rows = folder.table("run/branch.parquet");
    let start = rows.iter().find(|row| row["event"] == "start").unwrap();
    assert!(number(&start["u_min"]).min(number(&start["v_min"])) >= 0.0, "{start}");
}

#[test]
fn a_runaway_that_the_mesh_has_started_is_cut_short() {
    // An overshoot puts u above 1, where it follows its growing threshold (v + 0.05) / 0.8 for ever.
    let row = one(
        "--equation u=lap(u)+u*(1-u)*(u-(v+0.05)/0.8)/0.02 --equation v=u-v --size 32 --length 200 \
         --init u=step(20-x) --init v=0",
    );
    assert_eq!([&row["retried"], &row["scheme"]], ["diverged", "euler"]);
    assert!(number(&row["u_max"]) <= 1.0 && number(&row["confidence"]) < 0.9, "{row}");
}

#[test]
fn states_with_small_basins_for_newtons_method_are_found() {
    // I = p^2 + q^2 solves I (1 + (d - I)^2) = 9, which has three roots for these detunings d.
    for detuning in 5..=8 {
        let found = Folder::new().json(&format!(
            "stability --equation p=-p+{detuning}*q-(p^2+q^2)*q-lap(q)+3 --equation q=-q-{detuning}*p+(p^2+q^2)*p+lap(p)"
        ));
        assert_eq!(found["states"].as_array().unwrap().len(), 3, "at {detuning}");
    }
}

#[test]
fn a_concentration_beyond_a_pole_gets_no_label() {
    // On such meshes, fourth-order differences can carry u across the pole at -0.002, where it stays.
    let flags = "--equation u=lap(u)+(u-u^2-2.8*v*(u-0.002)/(u+0.002))/0.05 --equation v=0.6*lap(v)+u-v \
                 --init u=0.004+0.8*step(Lx/2-x) --init v=0.004+0.2*step(x-Lx/2) --boundary neumann \
                 --size 128x1 --length 16,17,18,19,22 --time 20";
    let rows = Folder::new().sweep("run", &format!("{flags} --scheme adaptive"));
    let crossed = Vec::from_iter(rows.iter().filter(|row| row["u_min"].as_f64() < Some(0.0)));
    assert!(crossed.iter().any(|row| row["flaw"] == "negative"), "{rows:#?}");
    assert!(crossed.iter().all(|row| row["pattern"].is_null() || row["pattern"] == "unclassified"));
    let cured = Folder::new().sweep("run", flags);
    assert!(cured.iter().all(|row| number(&row["u_min"]) > 0.0), "{cured:#?}");
}

#[test]
fn a_mode_just_above_onset_is_given_time_to_saturate() {
    // The fastest mode grows at 4.5e-5, and the noise has a range of 0.003.
    let row = one("--equation u=lap(u)-2.84*div(u*(1-u)*grad(v)) --equation v=lap(v)+3*u-v \
         --total u=0.138 --size 384x1");
    assert!(number(&row["u_max"]) - number(&row["u_min"]) > 0.1, "{row}");
}
