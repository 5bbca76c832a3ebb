use serde_json::{Value, json};

use super::screener::Screener;
use crate::domain::Random;
use crate::expression::Inputs;
use crate::spec::{Request, Sets};
use crate::stability::{Analysis, Stability};

/// Compares the screen of these settings with the analysis of `stability` at `checked` sets spread over all, and
/// at the first of its hits, which may be too rare to be among those. Returns the number of hits that were compared.
fn assert_agrees(settings: Value, checked: u64) -> usize {
    let sets = Sets::new(&Request::from_json(&settings).unwrap()).unwrap();
    let (screener, model, mut hits) = (Screener::new(&sets), &sets.spec.model, 0);
    let spread = (0..checked).map(|it| (it * 7919 + 13) % sets.count);
    for set in spread.chain(screener.screen(0..sets.count).hits.iter().take(20).map(|it| it.set)) {
        let (values, tally) = (sets.all_values(set), screener.screen(set..set + 1));
        let analysis = Analysis::new(model, &values, sets.spec.watched);
        let base = analysis.base.map(|it| &analysis.states[it]);
        if base.is_some_and(|it| it.state.is_ill_posed()) {
            assert_eq!(Vec::from_iter(tally.counts().into_keys()), ["ill_posed"]);
            continue;
        }
        assert_eq!(
            Vec::from_iter(tally.counts().into_keys()),
            [&analysis.region[..]],
            "{settings} at {values:?}"
        );
        let may_be_negative = |values: &[f64], species: &[f64]| {
            model.crosses_zero(&Inputs { species, ..Inputs::of(values) })
        };
        let unstable = Vec::from_iter(
            analysis
                .states
                .iter()
                .filter(|it| matches!(it.stability, Stability::Turing | Stability::Wave)),
        );
        if unstable.iter().all(|it| {
            !it.state.is_negative()
                || may_be_negative(
                    &values,
                    &Vec::from_iter(it.state.values.iter().map(|it| it.abs())),
                )
        }) {
            assert_eq!(tally.hits.len(), unstable.len().min(1), "{settings} at {values:?}");
        }
        hits += tally.hits.len();
    }
    hits
}

#[test]
fn every_verdict_on_the_built_in_models_is_that_of_stability() {
    let cases = [
        json!({"model": "brusselator", "set": {"a": "0.5:5", "b": "1:15", "Dv": "log:1:100"}}),
        json!({"model": "swift-hohenberg", "set": {"r": "-0.5:1.5"}}),
        json!({"model": "keller-segel", "set": {"chi": "0:12"}}),
        json!({"equation": {"u": "lap(u) + a*u - u^3 - v + h", "v": "D*lap(v) + e*(u - g*v)"},
            "set": {"a": "0:2", "h": "-0.5:0.5", "e": "log:0.05:5", "g": "0.2:3", "D": "log:0.5:80"}}),
        json!({"equation": {"a": "0.1*lap(a) + b*(k + a^2/(1 + a^2)) - a", "b": "D*lap(b) - b*(k + a^2/(1 + a^2)) + a"},
            "total": {"a+b": "T"}, "set": {"k": "0:0.12", "T": "1.5:4", "D": "log:0.01:30"}}),
    ];
    for mut case in cases {
        case["sample"] = 4000.into();
        assert!(assert_agrees(case.clone(), 250) > 0, "{case}");
    }
}

/// A network in which each species is made under the control of one or two others, and decays.
fn random_network(seed: u64) -> Value {
    let random = &mut Random::new(seed, 0);
    let count = 2 + seed as usize % 4;
    let (mut equations, mut set) = (json!({}), json!({}));
    for own in 0..count {
        let mut control = |other: usize| {
            let power = 1 + random.bits() % 4;
            match random.bits() % 2 {
                0 => format!("/(1 + u{other}^{power})"),
                _ => format!("*u{other}^{power}/(1 + u{other}^{power})"),
            }
        };
        let factors = control((own + 1) % count) + &control(if own < 2 { 0 } else { own - 1 });
        equations[format!("u{own}")] =
            format!("D{own}*lap(u{own}) + 0.05 + m{own}{factors} - u{own}").into();
        set[format!("m{own}")] = "log:0.5:60".into();
        set[format!("D{own}")] = if own == 3 { "0" } else { "0.02,1,50" }.into();
    }
    json!({"equation": equations, "set": set, "sample": 2000})
}

#[test]
fn every_verdict_on_random_networks_is_that_of_stability() {
    let seeds = std::env::var("FEEDKILL_NETWORKS").map_or(12, |it| it.parse().unwrap());
    assert!((0..seeds).map(|seed| assert_agrees(random_network(seed), 120)).sum::<usize>() > 10);
}
