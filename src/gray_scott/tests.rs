use super::curves::*;
use super::rates::{Diffusion, Rates};
use super::states::*;
use super::*;
use crate::domain::Differences;
use crate::domain::Integrator;
use crate::expression::Inputs;
use crate::model::tests::built_in;
use crate::stability::{Peak, State};

const PEARSON: Diffusion = Diffusion { du: 2e-5, dv: 1e-5 };

/// Asserts that `value` rounds to the decimal `expected`.
#[track_caller]
fn assert_digits(value: f64, expected: &str) {
    let decimals = expected.split_once('.').unwrap().1.len();
    assert_eq!(format!("{value:.decimals$}"), expected);
}

fn rates(feed: f64, kill: f64) -> Rates {
    Rates { feed, kill }
}

#[test]
fn curves_match_the_reference_table() {
    let table = include_str!("../../data/bifurcations.csv");
    for line in table.lines().skip(1) {
        let row: Vec<_> = line.split(',').collect();
        let feed = row[0].parse().unwrap();
        let (fold, expected) = (saddle_node(feed).unwrap(), row[1].parse::<f64>().unwrap());
        assert!((fold - expected).abs() <= 5e-12, "fold at F = {feed}");
        match row[2] {
            "" => assert_eq!(hopf(feed), None),
            expected => assert_digits(hopf(feed).unwrap(), expected),
        }
        let threshold = turing(feed, PEARSON).unwrap();
        assert_digits(threshold.kill, row[3]);
        assert_digits(threshold.q, row[4]);
    }
    assert_eq!(table.lines().count(), 9);
}

#[test]
fn the_special_points_lie_on_their_curves() {
    let feed = 3087.0 / 65536.0;
    let threshold = turing(feed, PEARSON).unwrap();
    assert!((threshold.kill - 3969.0 / 65536.0).abs() < 1e-14);
    assert!((hopf(feed).unwrap() - 3969.0 / 65536.0).abs() < 1e-14);
    assert_digits(threshold.q, "51.8811");
    assert!((special_points(PEARSON)[2].1.feed - feed).abs() < 1e-12);
    assert_eq!(special_points(Diffusion { du: 1e-5, dv: 1e-5 }).len(), 2);
    assert!((hopf(3.0 / 256.0).unwrap() - 9.0 / 256.0).abs() < 1e-14);
    assert!((hopf(0.0625 - 1e-7).unwrap() - 0.0625).abs() < 1e-10);
}

#[test]
fn growth_touches_zero_on_the_turing_curve_for_any_ratio() {
    for ratio in [1.8, 2.0, 3.0, 6.0] {
        let diffusion = Diffusion { du: ratio * 1e-5, dv: 1e-5 };
        let threshold = turing(0.07, diffusion).unwrap();
        let peak = peak(&blue_state(rates(0.07, threshold.kill)).unwrap(), diffusion);
        assert!(peak.growth.abs() < 1e-10, "ratio {ratio}");
        assert!((peak.q.unwrap() / threshold.q - 1.0).abs() < 1e-8);
    }
    assert!(turing(0.07, Diffusion { du: 1e-5, dv: 1e-5 }).is_none());
}

#[test]
fn a_point_on_the_fold_has_its_double_root() {
    assert_eq!(region(rates(0.04, 0.06), PEARSON), Region::Fold);
    for state in &steady_states(rates(0.04, 0.06))[1..] {
        assert_digits(state.values[0], "0.500000000000");
        assert_digits(state.values[1], "0.200000000000");
    }
}

#[test]
fn worked_points() {
    let blue = blue_state(rates(0.055, 0.0618)).unwrap();
    assert_eq!(region(rates(0.055, 0.0618), PEARSON), Region::Turing);
    assert_digits(blue.values[0], "0.455736327");
    assert_digits(blue.values[1], "0.256288545");
    assert_digits(blue.eigenvalues()[0].re, "-0.001941909");
    assert_digits(blue.eigenvalues()[0].im, "0.035271787");
    assert_digits(peak(&blue, PEARSON).growth, "0.0039");

    let [larger, smaller] = blue_state(rates(0.014, 0.045)).unwrap().eigenvalues()[..] else {
        panic!()
    };
    assert_eq!(region(rates(0.014, 0.045), PEARSON), Region::BlueUnstable);
    assert_digits(larger.re, "0.02307962");
    assert_digits(smaller.re, "0.00569328");

    for (feed, kill) in [(0.035, 0.065), (0.058, 0.065), (0.028, 0.062), (0.030, 0.057), (0.0, 0.0)]
    {
        assert_eq!(region(rates(feed, kill), PEARSON), Region::RedOnly);
    }
}

#[test]
fn states_are_steady_and_no_wavenumber_outgrows_the_peak() {
    for (feed, kill) in [(0.02, 0.04), (0.02, 0.05), (0.06, 0.062), (0.1, 0.03)] {
        for state in steady_states(rates(feed, kill)) {
            let inputs =
                Inputs { parameters: &[feed, kill], species: &state.values, ..Inputs::default() };
            let [du_dt, dv_dt, ..] = built_in(PROFILE.name).react(&inputs)[..] else { panic!() };
            assert!(du_dt.abs() < 1e-15 && dv_dt.abs() < 1e-15);
            for diffusion in
                [PEARSON, Diffusion { du: 1e-5, dv: 3e-5 }, Diffusion { du: 1e-5, dv: 0.0 }]
            {
                let state = diffusion.about(state.clone());
                let peak = peak(&state, diffusion).growth;
                assert!((0..400).all(|q| state.growth(f64::from(q)) <= peak + 1e-12));
            }
        }
    }
}

#[test]
fn forward_euler_destabilises_blue_at_pearsons_beta_point() {
    let blue = PEARSON.about(blue_state(rates(0.02, 0.045)).unwrap());
    let grid = protocol::PEARSON.grid;
    assert_digits(blue.eigenvalues()[0].re, "-0.00049");
    assert_digits(blue.growth_on(&grid, Integrator::Euler, Differences::Second, 1.0), "0.00036");
    assert!(blue.growth_on(&grid, Integrator::Euler, Differences::Second, 0.25) < 0.0);
    assert_digits(
        blue.growth_on(&grid, Integrator::Etdrk4, Differences::Spectral, 1.0),
        "-0.00049",
    );
}

/// The peak of the dispersion relation in closed form, against which the general search is tested.
fn peak(state: &State, diffusion: Diffusion) -> Peak {
    let (Diffusion { du, dv }, state) = (diffusion, diffusion.about(state.clone()));
    let [of_u, of_v] = [0, 1].map(|species| state.jacobian[(species, species)]);
    let at = |q: f64| state.peak_at(q);
    let other = if du == dv {
        None
    } else if du * dv == 0.0 {
        Some(Peak { q: None, growth: if dv == 0.0 { of_v } else { of_u }, frequency: 0.0 })
    } else {
        // Where the derivative of the larger real eigenvalue with respect to q^2 vanishes.
        let crossed = -state.jacobian[(0, 1)] * state.jacobian[(1, 0)];
        let coupling = (crossed / (du * dv)).sqrt() * (du + dv);
        let q_squared = (of_u - of_v + coupling.copysign(du - dv)) / (du - dv);
        (q_squared > 0.0).then(|| at(q_squared.sqrt()))
    };
    let uniform = at(0.0);
    other.filter(|peak| peak.growth > uniform.growth).unwrap_or(uniform)
}
