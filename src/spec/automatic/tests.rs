use serde_json::{Value, json};

use super::*;
use crate::spec::{Cell, Request};

fn spec(json: Value) -> Spec {
    Request::from_json(&json).unwrap().resolve().unwrap()
}

fn cell(json: Value) -> Cell {
    spec(json).some_cells(1).remove(0)
}

/// Returns the cell of these equations with lengths, times and the first species each rescaled.
fn in_units(equations: [&str; 2], [length, time, size]: [f64; 3]) -> Cell {
    let [u, v] = equations.map(|rate| {
        rate.replace("lap(u)", "lap(U)")
            .replace('u', "(u/S)")
            .replace("lap(U)", "L^2*lap(u)/S")
            .replace("lap(v)", "L^2*lap(v)")
    });
    let equations = json!({"u": format!("S*({u})/T"), "v": format!("({v})/T")});
    cell(json!({"equation": equations, "set": {"L": length, "T": time, "S": size}}))
}

#[test]
fn the_settings_follow_the_units() {
    for equations in [
        ["lap(u) + 0.01 - u + u^2*v", "100*lap(v) + 2 - u^2*v"],
        ["lap(u) + u - (u^2 + v^2)*(u - v)", "lap(v) + v - (u^2 + v^2)*(u + v)"],
        ["lap(u) + u - u^3 - v", "20*lap(v) + 2*u - 1.5*v"],
        ["lap(u) + u*(1 - u)*(u - (v + 0.05)/0.8)/0.02", "u - v"],
    ] {
        let plain = in_units(equations, [1.0; 3]);
        for units @ [length, time, size] in
            [[1e-6, 1e3, 1e-6], [1e3, 1e-6, 1e3], [7.0, 1.0 / 60.0, 0.3]]
        {
            let scaled = in_units(equations, units);
            assert_eq!(
                scaled.numerics.engine(),
                plain.numerics.engine(),
                "{equations:?} in {units:?}"
            );
            let ratios = [
                scaled.numerics.grid.length / plain.numerics.grid.length / length,
                scaled.numerics.time / plain.numerics.time / time,
                scaled.parameters.dt / plain.parameters.dt / time,
                scaled.scales.levels[0] / plain.scales.levels[0] / size,
            ];
            assert!(
                ratios.iter().all(|ratio| (ratio - 1.0).abs() < 2e-5),
                "{equations:?} in {units:?}: {ratios:?}"
            );
        }
    }
}

#[test]
fn a_domain_holds_ten_of_the_fastest_wavelength() {
    // At its threshold the Brusselator's wavenumber is (a^2 / (Du Dv))^(1/4).
    let threshold = (1.0 + 4.5 / 8_f64.sqrt()).powi(2);
    let length =
        cell(json!({"model": "brusselator", "set": {"b": threshold}})).numerics.grid.length;
    assert!((length * 0.891905 / std::f64::consts::TAU - 10.0).abs() < 1e-3, "{length}");
}

#[test]
fn float64_is_taken_only_where_the_step_is_too_small_for_float32() {
    let precisions = |json| -> Vec<u8> {
        spec(json).some_cells(9).iter().map(|cell| cell.numerics.precision.into()).collect()
    };
    assert_eq!(
        precisions(json!({"feed": 0.04, "kill": 0.06, "dt": [1, 0.25, 0.01]})),
        [32, 32, 64]
    );
    assert_eq!(precisions(json!({"feed": 0.04, "kill": 0.06, "dt": 0.01, "time": 10})), [32]);
    assert_eq!(precisions(json!({"model": "schnakenberg", "dt": 5e-4})), [64]);
    assert_eq!(precisions(json!({"model": "schnakenberg", "dt": 5e-4, "precision": 32})), [32]);
}

#[test]
fn cells_are_adaptive_unless_a_setting_or_the_cost_says_otherwise() {
    let integrator = |extra: Value| {
        let mut json = json!({"model": "schnakenberg"});
        json.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        cell(json).numerics.integrator
    };
    for (extra, expected) in [
        (json!({}), Integrator::Adaptive),
        (json!({"boundary": "dirichlet"}), Integrator::Adaptive),
        (json!({"init": {"u": "step(x - 5)"}}), Integrator::Adaptive),
        (json!({"set": {"Dv": "100 + x/Lx"}}), Integrator::Adaptive),
        (json!({"dt": 1e-3}), Integrator::Euler),
        (json!({"stencil": 9}), Integrator::Euler),
        (json!({"set": {"Dv": 1e7}, "size": 64, "length": 30}), Integrator::Etdrk4),
    ] {
        assert_eq!(integrator(extra.clone()), expected, "{extra}");
    }
}

#[test]
fn retries_end_and_change_only_what_is_automatic() {
    let automatic = spec(json!({"model": "brusselator", "scheme": "euler"}));
    let given =
        spec(json!({"model": "brusselator", "size": 64, "length": 30, "dt": 1e-3, "time": 9}));
    for flaw in [Flaw::Diverged, Flaw::LongStep, Flaw::CoarseMesh, Flaw::Unsettled] {
        let attempt = |retries| automatic.cell_after(&automatic.points(), 0, retries);
        let next =
            |cell: &Cell| cell.retries.after(&automatic, &cell.numerics, &[flaw], 0.0).map(attempt);
        let cells: Vec<_> =
            std::iter::successors(Some(attempt(Retries::default())), next).take(9).collect();
        assert!((3..=7).contains(&cells.len()), "{flaw}");
        for pair in cells.windows(2) {
            let [before, after] = [&pair[0], &pair[1]];
            let goes_on = after.retries.leg() == before.retries.leg() + 1;
            assert!(
                match flaw {
                    Flaw::CoarseMesh =>
                        goes_on && after.numerics.grid.dx() < before.numerics.grid.dx(),
                    Flaw::Unsettled => goes_on && after.numerics.time > 1.99 * before.numerics.time,
                    _ => !goes_on && after.parameters.dt < before.parameters.dt,
                },
                "{flaw}: {before:?} and {after:?}"
            );
        }
        assert_eq!(Retries::default().after(&given, &cells[0].numerics, &[flaw], 1e4), None);
    }
}
