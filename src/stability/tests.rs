use serde_json::json;

use super::*;
use crate::domain::{Boundary, Grid, Mesh, Random, Stencil};
use crate::expression::Inputs;
use crate::gray_scott::rates::{Diffusion, Rates};
use crate::gray_scott::{self, PROFILE};
use crate::model::Model;
use crate::model::tests::{built_in, defaults, typed};

/// Finds the bifurcations along a range of one parameter, each with that parameter's value.
fn along(
    model: &Model,
    changes: &[(&str, f64)],
    name: &str,
    [low, high]: [f64; 2],
) -> Vec<(f64, Threshold)> {
    let index = |name: &str| model.parameters.iter().position(|one| one.name == name).unwrap();
    let at = |share: f64| low + (high - low) * share;
    let chart = |[share, _]: [f64; 2]| {
        let mut values = defaults(model);
        changes.iter().for_each(|&(name, value)| values[index(name)] = value);
        values[index(name)] = at(share);
        values
    };
    thresholds(model, &chart, None).into_iter().map(|found| (at(found.place[0]), found)).collect()
}

#[test]
fn turing_thresholds_have_their_known_digits() {
    for (name, changes, parameter, ends, expected) in [
        ("brusselator", &[][..], "b", [4.0, 10.0], ["6.713231", "0.891905"]),
        ("schnakenberg", &[("a", 0.1), ("b", 0.9)], "Dv", [1.0, 100.0], ["8.567627", "0.58450"]),
        ("schnakenberg", &[], "Dv", [1.0, 100.0], ["23.953074", "0.64085"]),
        ("gierer-meinhardt", &[], "Dv", [1.0, 100.0], ["47.175306", "0.59966"]),
        ("klausmeier", &[], "a", [1.0, 4.0], ["2.882998", "0.43009"]),
        ("rietkerk", &[], "R", [1.1, 2.0], ["1.259829", "0.142958"]),
    ] {
        let found = along(&built_in(name), changes, parameter, ends);
        let [(value, threshold)] = found[..] else { panic!("{name}: {found:?}") };
        assert_eq!(threshold.kind, Bifurcation::Turing, "{name}");
        for (value, expected) in [value, threshold.q.unwrap()].into_iter().zip(expected) {
            let decimals = expected.split_once('.').unwrap().1.len();
            assert_eq!(format!("{value:.decimals$}"), expected, "{name}");
        }
    }
}

#[test]
fn folds_and_hopf_points_lie_where_their_formulas_say() {
    let only = |name, parameter, ends, kind| {
        let mut found = along(&built_in(name), &[], parameter, ends);
        found.retain(|(_, threshold)| threshold.kind == kind);
        assert_eq!(found.len(), 1, "{name}: {found:?}");
        found[0]
    };
    let (b, hopf) = only("brusselator", "b", [4.0, 30.0], Bifurcation::Hopf);
    assert!((b - 21.25).abs() < 1e-9 && (hopf.frequency - 4.5).abs() < 1e-9);
    assert!((only("klausmeier", "a", [0.31, 2.0], Bifurcation::Fold).0 - 0.9).abs() < 1e-9);
    assert!((only("may-leonard", "b", [1.05, 1.9], Bifurcation::Hopf).0 - 1.2).abs() < 1e-9);
}

#[test]
fn a_fold_is_found_once_whatever_the_range() {
    let normal_form =
        |reaction| typed(json!({"equations": {"u": reaction}, "parameters": {"a": 1}})).unwrap();
    let mut random = Random::new(5, 0);
    for (model, fold) in [
        (built_in("klausmeier"), 0.9),
        (normal_form("a - u^2"), 0.0),
        (normal_form("a - (u - 2)^2"), 0.0),
        (normal_form("a*u - u^3"), 0.0),
    ] {
        let others = [(); 4].map(|()| [random.between(0.1, 0.8), random.between(0.1, 1.5)]);
        for [below, above] in [[0.4, 0.4], [0.4, 1.2]].into_iter().chain(others) {
            let found = along(&model, &[], "a", [fold - below, fold + above]);
            let [(value, threshold)] = found[..] else { panic!("{:?}: {found:?}", model.file) };
            assert!(
                threshold.kind == Bifurcation::Fold && (value - fold).abs() < 1e-9,
                "{found:?}"
            );
        }
    }
}

#[test]
fn a_fold_through_round_values_is_one_curve() {
    let chart = |[x, y]: [f64; 2]| vec![0.2 + 3.8 * x, 0.1 + 0.9 * y, 0.0, 1.0, 500.0];
    let mut found = curves(&built_in("klausmeier"), &chart);
    found.retain(|curve| curve.kind == Bifurcation::Fold);
    assert_eq!(found.len(), 1);
    for values in found[0].places.iter().copied().map(chart) {
        assert!((values[0] - 2.0 * values[1]).abs() < 1e-6, "{values:?}");
    }
}

#[test]
fn states_and_eigenvalues_of_three_species() {
    let rietkerk = built_in("rietkerk");
    let states = uniform_states(&rietkerk, &defaults(&rietkerk));
    let [plants, water, _] = base_state(&states, 0).unwrap().values[..] else { panic!() };
    assert!((plants - 2.0).abs() < 1e-12 && (water - 5.0).abs() < 1e-12 && states.len() == 2);

    let model = built_in("may-leonard");
    let states = uniform_states(&model, &defaults(&model));
    let base = base_state(&states, 0).unwrap();
    assert!(states.len() == 8 && base.values.iter().all(|value| (value - 1.0 / 3.7).abs() < 1e-14));
    let eigenvalues: Vec<_> =
        base.eigenvalues().iter().map(|value| format!("{value:.6}")).collect();
    assert_eq!(eigenvalues, ["0.094595+0.257467i", "0.094595-0.257467i", "-1.000000+0.000000i"]);
}

#[test]
fn states_are_found_in_any_units() {
    for unit in [1e-9, 1e-6, 1e-3, 1.0, 1e4, 1e8] {
        let equations = json!({"u": "-u*(u/s - 0.3)*(u/s - 1) - 0.01*v*s*s", "v": "u/s/s - v"});
        let model = typed(json!({"equations": equations, "parameters": {"s": unit}})).unwrap();
        let found: Vec<_> = uniform_states(&model, &[unit])
            .iter()
            .map(|state| format!("{:.6}", state.values[0] / unit))
            .collect();
        assert_eq!(found, ["0.000000", "0.314590", "0.985410"], "in units of {unit}");
    }
}

#[test]
fn a_conserved_sum_has_one_neutral_state_and_a_source_has_none() {
    let model =
        typed(json!({"equations": {"u": "lap(u) + v - 2*u", "v": "lap(v) + 2*u - v"}})).unwrap();
    let analysis = Analysis::new(&model, &[], 0);
    assert_eq!((analysis.states.len(), &analysis.region[..]), (1, "neutral"));
    for equation in ["1", "1 + u^2", "exp(-u)", "1/u", "0/0 - u"] {
        let model = typed(json!({"equations": {"u": equation}})).unwrap();
        assert!(uniform_states(&model, &[]).is_empty(), "{equation}");
    }
}

#[test]
fn gray_scotts_closed_forms_agree_with_the_general_method() {
    let model = built_in(PROFILE.name);
    let mut random = Random::new(3, 0);
    for _ in 0..500 {
        let rates = Rates { feed: random.between(0.001, 0.25), kill: random.between(0.001, 0.07) };
        let diffusion = Diffusion { du: random.between(1e-5, 6e-5), dv: 1e-5 };
        let exact = PROFILE.theory.analysis(&[rates.feed, rates.kill, diffusion.du, diffusion.dv]);
        let general =
            Analysis::new(&model, &[rates.feed, rates.kill, diffusion.du, diffusion.dv], 1);
        assert_eq!(general.states.len(), exact.states.len(), "{rates:?}");
        for (general, exact) in general.states.iter().rev().zip(&exact.states) {
            assert!((&general.state.jacobian - &exact.state.jacobian).amax() < 1e-10, "{rates:?}");
            assert!((general.peak.growth - exact.peak.growth).abs() < 1e-10, "{rates:?}");
            assert!((general.peak.q.unwrap() - exact.peak.q.unwrap()).abs() < 1e-3, "{rates:?}");
        }
    }

    let diffusion = Diffusion { du: 2e-5, dv: 1e-5 };
    let rates = |[across, up]: [f64; 2]| [0.005 + 0.1 * up, 0.025 + 0.04 * across];
    let found = curves(&model, &|place| [rates(place), [diffusion.du, diffusion.dv]].concat());
    for kind in [Bifurcation::Fold, Bifurcation::Hopf, Bifurcation::Turing] {
        let places: Vec<_> = found
            .iter()
            .filter(|curve| curve.kind == kind)
            .flat_map(|curve| &curve.places)
            .collect();
        assert!(places.len() > 20, "{kind} has {} points", places.len());
        for [feed, kill] in places.into_iter().map(|&place| rates(place)) {
            let exact = match kind {
                Bifurcation::Fold => gray_scott::curves::saddle_node(feed),
                Bifurcation::Hopf => gray_scott::curves::hopf(feed),
                _ => gray_scott::curves::turing(feed, diffusion).map(|threshold| threshold.kill),
            };
            assert!((exact.unwrap() - kill).abs() < 1e-8, "{kind} at F = {feed}");
        }
    }
}

#[test]
fn a_wave_instability_is_told_from_a_turing_one() {
    // u and v oscillate, and w damps them except at short wavelengths.
    let equations = json!({"u": "0.01*lap(u) + g*u - 2*v - 9*w", "v": "0.01*lap(v) + 2*u", "w": "100*lap(w) + 9*(u - w)"});
    let model = typed(json!({"equations": equations, "parameters": {"g": 0}})).unwrap();
    let found = along(&model, &[], "g", [0.0, 1.0]);
    let [(growth, wave)] = found[..] else { panic!("{found:?}") };
    assert!(wave.kind == Bifurcation::Wave && (wave.frequency - 2.0).abs() < 0.01, "{wave:?}");
    // To first order, g is the least of 0.02 q^2 + 81 / (9 + 100 q^2).
    assert!((growth - 0.2528).abs() < 1e-3, "{growth}");

    // On a slope, Klausmeier's bands move.
    let sloping = along(&built_in("klausmeier"), &[("V", 182.5)], "a", [2.0, 9.0]);
    assert!(
        matches!(sloping[..], [(2.9.., Threshold { kind: Bifurcation::Wave, .. })]),
        "{sloping:?}"
    );
}

#[test]
fn the_step_limit_is_that_of_the_stiffest_mode() {
    let limit = |tables, ny, stencil| {
        let grid = Grid {
            mesh: Mesh::plane(16, ny),
            length: 8.0,
            stencil,
            boundary: Boundary::Periodic.into(),
        };
        dt_limit(&grid, &typed(json!({"equations": tables})).unwrap().transport(&Inputs::default()))
    };
    for (found, expected) in [
        (limit(json!({"u": "2*lap(u)"}), 16, Stencil::Five), 1.0 / 32.0),
        (limit(json!({"u": "2*lap(u)"}), 1, Stencil::Nine), 1.0 / 16.0),
        (limit(json!({"u": "2*lap(u)"}), 16, Stencil::Nine), 3.0 / 64.0),
        (
            limit(json!({"p": "lap(p) - 2*lap(q)", "q": "lap(q) + 2*lap(p)"}), 16, Stencil::Five),
            1.0 / 80.0,
        ),
        (limit(json!({"u": "lap(u) + 20*d_dx(u)"}), 1, Stencil::Five), 2.0 / 400.0),
    ] {
        assert!((found / expected - 1.0).abs() < 1e-3, "{found} is not {expected}");
    }
}

#[test]
fn a_pole_of_the_reaction_is_no_state() {
    let asked = serde_json::json!({"model": "rietkerk", "set": {"R": 10.17}});
    let states =
        crate::spec::Spec::from_json(&asked).unwrap().some_cells(1).remove(0).scales.states;
    // The uptake W/(W + 5) has its pole at W = -5.
    let is_off_the_pole = |state: &State| (state.values[1] + 5.0).abs() > 1e-3;
    assert!(!states.is_empty() && states.iter().all(is_off_the_pole), "{states:?}");
}

#[test]
fn a_state_is_found_at_a_density_in_si_units() {
    for (rate, capacity) in
        [("0.2*n*(1 - n/N)", 1e12), ("0.2*n*(1 - n/N)", 6e26), ("3*n - 3*n^2/N", 1e40)]
    {
        let file = serde_json::json!({"equations": {"n": rate}, "parameters": {"N": capacity}});
        let states = uniform_states(&crate::model::tests::typed(file).unwrap(), &[capacity]);
        assert_eq!(states.len(), 2, "{rate} at {capacity:e}: {states:?}");
        assert!((states[1].values[0] / capacity - 1.0).abs() < 1e-12);
    }
}

#[test]
fn a_triple_root_is_one_state_and_a_state_behind_a_hill_function_is_found() {
    let states = |equations: &str| {
        let model = crate::model::tests::typed(
            toml::from_str(&format!("[equations]\n{equations}")).unwrap(),
        )
        .unwrap();
        super::uniform_states(&model, &[])
    };
    let triple = states("u = 'u - u^3 - v'\nv = '1.077*(u - v)'");
    assert_eq!(Vec::from_iter(triple.iter().map(|it| &it.values[..])), [[0.0; 2]]);
    let switch = states(
        "u = '0.05 + 40*v^4/(1 + v^4)*u^4/(1 + u^4) - u'\nv = '0.05 + 30/(1 + u^2)/(1 + u^4) - v'",
    );
    assert_eq!(switch.iter().filter(|it| !it.is_negative()).count(), 3);
    // SciPy's `fsolve` finds a node, a saddle, and a focus at a = 1.9694 that long steps leap over.
    let ring = states(
        "a = '0.05 + 36.17*b^3/(1 + b^3)*a^3/(1 + a^3) - a'
         b = '0.05 + 1.52*c^4/(1 + c^4)*a^3/(1 + a^3) - b'
         c = '0.05 + 35.91/(1 + d^4)/(1 + b) - c'
         d = '0.05 + 32.18/(1 + e^2)*c^3/(1 + c^3) - d'
         e = '0.05 + 32.88/(1 + a^4)*d^2/(1 + d^2) - e'",
    );
    assert!(ring.iter().any(|it| (it.values[0] - 1.9694).abs() < 1e-3));
}
