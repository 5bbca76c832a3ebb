//! Patterns that only a large disturbance starts, from bare equations.

use serde_json::{Value, json};

use crate::folder::{Folder, assert_says, backends, number, one};

const EXCITABLE: &str = "--equation u=lap(u)+u*(1-u)*(u-(v+0.05)/0.8)/0.02 --equation v=u-v";
const AUTOCATALYSIS: &str =
    "--equation s=2e-5*lap(s)-s*c^2+F*(1-s) --equation c=1e-5*lap(c)+s*c^2-(F+k)*c";

fn found(row: &Value) -> [&Value; 3] {
    ["pattern", "found_from", "pattern_from_noise"].map(|column| &row[column])
}

#[test]
fn an_excitable_medium_gets_spirals_of_its_own_period() {
    let row = one(EXCITABLE);
    assert_eq!(found(&row), ["waves", "wave", "uniform"]);
    assert!(number(&row["spiral_tips"]) > 0.0);
    // That of data/models/barkley.toml, whose v diffuses a little.
    assert!((number(&row["period"]) / 3.418 - 1.0).abs() < 0.02, "{}", row["period"]);
    let alone = one(&format!("{EXCITABLE} --start noise"));
    assert_eq!(found(&alone), [&json!("uniform"), &Value::Null, &Value::Null]);
}

#[test]
fn a_pulse_circles_a_ring_on_each_engine() {
    for backend in backends() {
        let row = one(&format!("{EXCITABLE} --size 128x1 --time 30 --backend {backend}"));
        assert_eq!([&row["found_from"], &row["dynamics"]], ["wave", "moving"], "{backend}");
    }
}

#[test]
fn spots_are_found_where_they_can_live_and_nowhere_else() {
    // At F = 0.03 a single spot splits below k = 0.0642, is stable up to 0.0707, and does not exist
    // beyond 0.0745 (tests/python/test_continuation.py).
    let rows = Folder::new()
        .sweep("run", &format!("{AUTOCATALYSIS} --set F=0.03 --set k=0.061,0.076,0.068"));
    assert_eq!(found(&rows[0]), ["spots", "bump", "uniform"]);
    assert_eq!(found(&rows[1]), ["uniform", "noise", "uniform"]);
    assert_eq!([&rows[1]["extinct"], &rows[1]["confidence"]], [&json!("c"), &json!(1.0)]);
    assert_eq!(found(&rows[2]), ["localised", "bump", "uniform"]);
}

#[test]
fn what_is_found_does_not_depend_on_the_units() {
    let row = |[time, length, plants, water]: [f64; 4]| {
        let (n, w) = (format!("(n/{plants:e})"), format!("(w/{water:e})"));
        let (slow, fast) = (length * length / time, 100.0 * length * length / time);
        one(&format!(
            "--equation n={slow:e}*lap(n)+{plants:e}/{time:e}*({w}*{n}^2-0.45*{n}) \
             --equation w={fast:e}*lap(w)+{water:e}/{time:e}*(0.7-{w}-{w}*{n}^2) --size 256x1"
        ))
    };
    let (plain, odd) = (row([1.0; 4]), row([3e6, 2e-5, 7e8, 4e-7]));
    assert_eq!(found(&plain)[1..], ["bump", "uniform"]);
    assert_eq!(found(&plain), found(&odd));
    let ratio = number(&odd["n_max"]) / 7e8 / number(&plain["n_max"]);
    assert!((ratio - 1.0).abs() < 0.02, "{ratio}");
}

#[test]
fn a_lattice_is_found_where_no_single_hole_survives() {
    let row = one(
        "--equation u=lap(u)+u^2/(v*(1+0.284*u^2))-u+0.133 --equation v=89.6*lap(v)+2.16*(u^2-v)",
    );
    assert_eq!(found(&row), ["holes", "bump", "uniform"]);
}

#[test]
fn a_bistable_cell_ends_on_the_state_that_wins() {
    let rows = Folder::new()
        .sweep("run", "--equation u=lap(u)+u*(1-u)*(u-a) --set a=0.2,0.48,0.5,0.52,0.7 --size 16");
    for row in &rows {
        let (a, velocity) = (number(&row["a"]), number(&row["front_velocity"]));
        let exact = 2.0_f64.sqrt() * (0.5 - a);
        assert!((velocity - exact).abs() <= 0.01 * exact.abs(), "{velocity} at a = {a}");
        assert_eq!([&row["pattern"], &row["confidence"]], [&json!("uniform"), &json!(1.0)]);
        assert_eq!(row["found_from"], if a > 0.5 { "front" } else { "noise" });
        assert!((number(&row["u_mean"]) - f64::from(a <= 0.5)).abs() < 1e-3, "at a = {a}");
    }
    let rows = Folder::new().sweep("run", "--equation u=lap(u)+u-u^3+h --set h=-0.2,0.2 --size 16");
    let signs = |column: &str| Vec::from_iter(rows.iter().map(|row| number(&row[column]).signum()));
    assert_eq!([signs("u_mean"), signs("front_velocity")], [[-1.0, 1.0]; 2]);
}

#[test]
fn no_front_brings_negative_concentrations() {
    let row = one("--equation u=lap(u)+u*(1-u)*(u+3) --size 16");
    assert!((number(&row["u_mean"]) - 1.0).abs() < 1e-3);
}

#[test]
fn a_found_cell_is_the_same_alone_and_when_it_is_recorded_or_verified() {
    let folder = Folder::new();
    let flags = format!("{AUTOCATALYSIS} --size 128x1 --set F=0.04");
    let swept = folder.sweep("swept", &format!("{flags} --set k=0.062,0.063,0.08 --verify"));
    assert_eq!([&swept[1]["found_from"], &swept[1]["verified"]], [&json!("bump"), &json!(true)]);
    for (dir, more) in [("alone", ""), ("recorded", "--save-every auto")] {
        folder.sweep(dir, &format!("{flags} --set k=0.063 {more}"));
        let [all, own] = ["swept", dir].map(|dir| folder.array(&format!("{dir}/fields.zarr/c")).1);
        assert_eq!(all[128..256], own, "{dir}");
    }
}

#[test]
fn a_wave_that_dies_at_a_wall_leaves_a_doubt() {
    let folder = Folder::new();
    let messages = folder.messages(&format!(
        "sweep {EXCITABLE} --size 128x1 --boundary neumann --out run --no-figures"
    ));
    assert_says(&messages, "a disturbance survived a trial");
    let row = folder.rows("run").remove(0);
    assert_eq!(
        [&row["pattern"], &row["caveat"], &row["found_from"]],
        ["uniform", "died_out", "noise"]
    );
    assert!(number(&row["confidence"]) < 0.9);
}

#[test]
fn a_run_from_noise_alone_is_not_taken_for_a_search() {
    let folder = Folder::new();
    let line = format!("sweep {EXCITABLE} --size 64x1 --out run --no-figures");
    folder.run(&format!("{line} --start noise"));
    assert_says(&folder.messages(&line), "this run began from noise alone");
    assert_says(&folder.refusal(&format!("{line} --start search")), "start");
}

#[test]
fn the_map_says_how_its_patterns_arise() {
    let folder = Folder::new();
    folder.run(&format!("sweep {AUTOCATALYSIS} --size 128x1 --set F=0.04,0.06 --set k=0.05,0.063 --out run --no-figures"));
    folder.run("plot run --format svg");
    let figure = folder.text("run/figures/phase_diagram.svg");
    assert_says(&figure, "only from a large disturbance");
    assert_says(&figure, "two stable uniform states");
}

#[test]
fn pulses_are_found_in_media_that_are_negative_singular_or_slow() {
    for equations in [
        // FitzHugh-Nagumo, whose rest state is negative.
        "v=lap(v)+v-v^3/3-w --equation w=0.08*(v+0.7-0.8*w)",
        // The Oregonator, which has a pole just below zero.
        "u=lap(u)+(u-u^2-3*v*(u-0.002)/(u+0.002))/0.02 --equation v=0.6*lap(v)+u-v",
        // The same with a pulse that is too long for the spacing at which adaptive steps avoid the pole.
        "u=lap(u)+(u-u^2-3*v*(u-0.002)/(u+0.002))/0.01 --equation v=0.6*lap(v)+u-v",
        // Morris and Lecar's membrane near its limit of propagation, where a wide bump fails.
        "u=lap(u)+0.0117-0.5*(u+0.5)-2*v*(u+0.7)-0.515*(1+tanh((u+0.01)/0.15))*(u-1) \
         --equation v=0.123*cosh((u-0.1)/0.29)*(0.5*(1+tanh((u-0.1)/0.145))-v)",
        // A pulse that is hundreds of times as long as its front is wide.
        "u=lap(u)+u*(1-u)*(u-0.05)-v --equation v=0.002*(0.5*u-v)",
    ] {
        let row = one(&format!("--equation {equations} --size 1024x1"));
        assert_eq!([&row["found_from"], &row["dynamics"]], ["wave", "moving"], "{equations}");
        assert_eq!(row["extinct"], Value::Null);
    }
}

#[test]
fn two_antagonists_with_conserved_totals_share_a_long_domain() {
    // The PAR proteins of Goehring and others (Science 334, 1137, 2011).
    let (first, second) = ("(0.00858*a-0.0054*A-0.19*B^2*A)", "(0.0474*b-0.0073*B-2*A^2*B)");
    let row = one(&format!(
        "--equation A=0.28*lap(A)+{first} --equation a=30*lap(a)-0.174*{first} \
         --equation B=0.15*lap(B)+{second} --equation b=30*lap(b)-0.174*{second} \
         --total a+0.174*A=1.56 --total b+0.174*B=1 --size 256x1"
    ));
    assert_eq!(found(&row)[1..], ["front", "uniform"]);
    assert!(number(&row["A_max"]).min(number(&row["B_max"])) > 1.0, "{row}");
}

#[test]
fn a_patch_that_is_still_spreading_is_given_time_to_fill_the_domain() {
    let row = one("--equation u=lap(u)+u^2*v-u --equation v=7.53*lap(v)-u^2*v+0.592*(2.22-v)");
    assert_eq!(found(&row), ["spots", "bump", "uniform"]);
}

#[test]
fn a_soliton_is_found_where_dispersion_is_the_only_transport() {
    // In the Lugiato-Lefever equation with a large detuning, the peak of |E|^2 is about twice the detuning.
    let row = one(
        "--equation p=-p+10*q-(p^2+q^2)*q-lap(q)+3 --equation q=-q-10*p+(p^2+q^2)*p+lap(p) --size 512x1",
    );
    assert_eq!(found(&row), ["localised", "bump", "uniform"]);
    let peak = number(&row["p_max"]).powi(2) + number(&row["q_max"]).powi(2);
    assert!((peak / 20.0 - 1.0).abs() < 0.1, "{peak}");
}

#[test]
fn waves_that_a_disturbance_scatters_are_given_time_to_decay() {
    // No soliton exists at a detuning above pi^2 S^2 / 8, which is 7.7 for S = 2.5.
    let row = one(
        "--equation p=-p+10*q-(p^2+q^2)*q-lap(q)+2.5 --equation q=-q-10*p+(p^2+q^2)*p+lap(p) --size 512x1",
    );
    assert_eq!(row["pattern"], "uniform", "{row}");
}

#[test]
fn a_metastable_mixture_separates_and_a_stable_one_does_not() {
    // The spinodal is at |m| = 0.577, and the binodal at 1.
    let rows = Folder::new()
        .sweep("run", "--equation u=lap(u^3-u-lap(u)) --total u=m --set m=-0.65,-1.1 --size 256x1");
    assert_eq!([&rows[0]["found_from"], &rows[1]["pattern"]], ["bump", "uniform"]);
    assert!((number(&rows[0]["u_max"]) - 1.0).abs() < 0.03, "{}", rows[0]);
}

#[test]
fn a_patch_is_found_that_is_far_higher_than_any_scale_of_the_bare_state() {
    let row =
        one("--equation b=-0.015*b+0.2*b^2-b^3+0.5*(0.04-b)*lap(b)-b*lap(lap(b))/8 --size 128x1");
    assert_eq!(found(&row)[1..], ["bump", "uniform"]);
    assert!(number(&row["b_max"]) > 0.25, "{row}");
}

#[test]
fn a_resting_potential_below_zero_changes_nothing() {
    let row = |u: &str, scale: f64| {
        one(&format!(
            "--equation V=lap(V)+{scale}*(-8*{u}*({u}-0.15)*({u}-1)-{u}*w) \
             --equation w=(0.002+0.2*w/({u}+0.3))*(-w-8*{u}*({u}-1.15)) --size 512x1"
        ))
    };
    let (plain, millivolts) = (row("V", 1.0), row("((V+80)/100)", 100.0));
    assert_eq!([&plain["found_from"], &millivolts["found_from"]], ["wave"; 2]);
    let ratio = number(&millivolts["wave_speed"]) / number(&plain["wave_speed"]);
    assert!((ratio - 1.0).abs() < 0.05, "{ratio}");
}

#[test]
fn pulses_are_found_where_the_resting_values_say_nothing_of_their_size() {
    // The speeds are those of separate simulations in NumPy.
    let hodgkin_huxley = "--equation V=0.336*lap(V)-120*m^3*h*(V-115)-36*n^4*(V+12)-0.3*(V-10.6) \
         --equation m=0.1*(25-V)/(exp((25-V)/10)-1)*(1-m)-4*exp(-V/18)*m \
         --equation h=0.07*exp(-V/20)*(1-h)-h/(exp((30-V)/10)+1) \
         --equation n=0.01*(10-V)/(exp((10-V)/10)-1)*(1-n)-0.125*exp(-V/80)*n";
    let fenton_karma = "--equation u=0.001*lap(u)+4*v*step(u-0.13)*(1-u)*(u-0.13)-u*(1-step(u-0.13))/12.5\
         -step(u-0.13)/33.33+w*(1+tanh(10*(u-0.85)))/58 \
         --equation v=(1-step(u-0.13))*(1-v)/(19.6+1230.4*step(u-0.04))-step(u-0.13)*v/3.33 \
         --equation w=(1-step(u-0.13))*(1-w)/41-step(u-0.13)*w/870";
    let hindmarsh_rose = "--equation p=lap(p)+q-p^3+3*p^2-r+1 --equation q=1-5*p^2-q \
         --equation r=0.006*(4*(p+1.6)-r)";
    // On a short ring, Fenton and Karma's pulse enters tissue that has not recovered, and is slower.
    for (equations, speed) in
        [(hodgkin_huxley, Some(1.23)), (fenton_karma, None), (hindmarsh_rose, Some(0.134))]
    {
        let row = one(&format!("{equations} --size 512x1"));
        assert_eq!([&row["found_from"], &row["dynamics"]], ["wave", "moving"], "{row}");
        assert!(
            speed.is_none_or(|it| (number(&row["wave_speed"]) / it - 1.0).abs() < 0.03),
            "{row}"
        );
    }
}

#[test]
fn a_flame_that_is_too_thin_to_follow_leaves_a_doubt() {
    let row = one("--equation T=2e-5*lap(T)+1.5e9*exp(-12000/T)*c-(T-300) \
         --equation c=2e-5*lap(c)-1e6*exp(-12000/T)*c+0.1*(1-c) --size 512x1");
    assert!(row["pattern"] != "uniform" || number(&row["confidence"]) < 0.9, "{row}");
    // The bumps in a desert are as high, but their reaction is only cubic.
    let desert = one("--equation n=lap(n)+w*n^2-0.45*n --equation w=100*lap(w)+0.05-w-w*n^2");
    assert_eq!([&desert["pattern"], &desert["confidence"]], [&json!("uniform"), &json!(1.0)]);
}

#[test]
fn spirals_that_turn_less_than_twice_while_they_are_watched_are_waves() {
    let row = one(
        "--equation u=lap(u)+1.2*u-0.1*v-(u^2+v^2)*u --equation v=lap(v)+0.8*v+0.1*u-(u^2+v^2)*v",
    );
    assert_eq!(row["pattern"], "waves", "{row}");
}

#[test]
fn a_spot_is_found_that_lives_only_while_it_moves() {
    let row =
        one("--equation u=1e-3*lap(u)+2*u-u^3-v-8.5*w-6.92 --equation v=(1.25e-3*lap(v)+u-v)/48 \
         --equation w=0.064*lap(w)+u-w --time 300");
    assert_eq!([&row["pattern"], &row["dynamics"]], ["localised", "moving"]);
}

#[test]
fn stripes_are_found_whether_or_not_noise_leaves_the_medium_oscillating() {
    let rows = Folder::new().sweep(
        "run",
        "--equation u=lap(u)+12.1-u-4*u*v/(1+u^2) --equation v=11.7*lap(v)+2.293*(u-u*v/(1+u^2)) \
         --replicates 6",
    );
    assert!(rows.iter().any(|row| row["pattern_from_noise"] == "uniform"), "{rows:#?}");
    assert!(rows.iter().all(|row| row["pattern"] == "stripes"), "{rows:#?}");
}
