//! What the search makes of fronts: stripes that they bound, and pulses in which one follows another.

use serde_json::Value;

use crate::folder::{Folder, assert_says, number, one};

/// FitzHugh and Nagumo's medium with this equation for its inhibitor, on a line.
fn cubic(inhibitor: &str) -> Value {
    one(&format!("--equation u=lap(u)+u-u^3-v --equation v={inhibitor} --size 256x1 --watch u"))
}

fn label(row: &Value) -> [&Value; 2] {
    [&row["pattern"], &row["dynamics"]]
}

#[test]
fn a_stripe_of_the_losing_state_is_kept() {
    // The heights are those of separate simulations in NumPy.
    for (inhibitor, height) in
        [("2.44*lap(v)+0.135*(u-1.97*v+0.0273)", 1.63), ("1.3*lap(v)+0.232*(u-2.27*v+0.026)", 1.53)]
    {
        let row = cubic(inhibitor);
        assert_eq!(label(&row), ["localised", "steady"], "{row}");
        assert!((number(&row["u_max"]) - number(&row["u_min"]) - height).abs() < 0.02, "{row}");
    }
}

#[test]
fn a_stripe_is_found_where_fronts_are_too_slow_to_meet_or_too_fast_to_stop() {
    for equations in [
        "u=lap(u)+1.33*u-0.267*v-(u^2+v^2)*u+0.0024 --equation v=2.56*lap(v)+0.367*v+0.267*u-(u^2+v^2)*v",
        "u=lap(u)+0.976*u-0.0782*v-(u^2+v^2)*u+0.0118 --equation v=1.97*lap(v)+0.554*v+0.0782*u-(u^2+v^2)*v",
        "u=lap(u)-0.171*u+u^3-u^5-v+0.00668 --equation v=51*lap(v)+0.291*(0.0232*u-v)",
    ] {
        let row = one(&format!("--equation {equations} --size 256x1"));
        assert_eq!(label(&row), ["localised", "steady"], "{row}");
    }
}

#[test]
fn fronts_that_do_not_repel_each_other_make_no_stripe() {
    // The first pair of states is equally stable, and the second nearly so.
    for inhibitor in ["0.3*lap(v)+2*(u-3*v)", "0.338*lap(v)+0.324*(u-3.51*v-0.0151)"] {
        let row = cubic(inhibitor);
        assert_eq!(label(&row), ["uniform", "steady"], "{row}");
        assert_eq!(row["confidence"], 1.0, "{row}");
    }
    let output =
        Folder::new().run("sweep --equation u=lap(u)+u-u^3 --size 16 --out run --no-figures");
    assert_says(&output, "a front between them stands still");
}

#[test]
fn fronts_that_advance_either_way_follow_each_other_round_a_ring() {
    for inhibitor in
        ["1.73*lap(v)+0.0371*(u-1.93*v-0.00171)", "0.412*lap(v)+0.013*(u-1.65*v+0.0164)"]
    {
        let row = cubic(inhibitor);
        assert_eq!([&row["found_from"], &row["dynamics"]], ["wave", "moving"], "{row}");
    }
}

#[test]
fn a_predator_follows_the_front_of_its_prey_into_empty_ground() {
    let row = one("--equation u=lap(u)+2.76*u*(u-0.181)*(1-u)-u*v/(1+0.304*u) \
         --equation v=0.577*lap(v)+u*v/(1+0.304*u)-0.405*v --size 256x1");
    assert_eq!(label(&row), ["localised", "moving"], "{row}");
    assert_eq!(row["extinct"], Value::Null);
}

#[test]
fn a_pulse_travels_under_a_conserved_sum() {
    let exchange = "(v*(0.0561+u^3/(0.064+u^3))-u*(0.775+1.16*w/(0.5+w)))";
    let row = one(&format!(
        "--equation u=lap(u)+{exchange} --equation v=53.1*lap(v)-{exchange} \
         --equation w=0.0411*(2.13*u-w) --total u+v=1.12 --size 256x1"
    ));
    assert_eq!([&row["found_from"], &row["dynamics"]], ["wave", "moving"], "{row}");
    assert!((number(&row["u_mean"]) + number(&row["v_mean"]) - 1.12).abs() < 1e-4, "{row}");
}

#[test]
fn a_band_that_shrinks_at_a_constant_rate_is_not_steady() {
    let row = one("--equation u=lap(u)+u-u^3+0.002 --init u=tanh(abs(x-100)-8) \
         --length 200 --size 512x1 --time 800");
    assert_eq!(label(&row), ["localised", "unsettled"], "{row}");
}

#[test]
fn a_flat_topped_stripe_at_rest_is_localised() {
    let row = one("--equation u=lap(u)+u-u^3-v --equation v=5.37*lap(v)+0.104*(u-2.66*v+0.0365)");
    assert_eq!(label(&row), ["localised", "steady"], "{row}");
    assert!(number(&row["plateau"]) > 3.5, "{row}");
}

#[test]
fn a_medium_whose_winning_state_was_taken_over_is_not_certainly_uniform() {
    // Just past the Ising-Bloch bifurcation, a pulse exists that no symmetric band turns into.
    let row = one("--equation u=lap(u)+0.934*u-0.0761*v-(u^2+v^2)*u+4.39e-5 \
         --equation v=1.81*lap(v)+0.568*v+0.0761*u-(u^2+v^2)*v --size 512x1");
    assert!(row["pattern"] != "uniform" || number(&row["confidence"]) < 0.9, "{row}");
}
