//! The period of the limit cycle that the reaction alone reaches from an unstable state.
//!
//! The cycle may be very stiff, so it is followed with the linearly implicit method ROS2 (Verwer,
//! Spee, Blom and Hundsdorfer, SIAM J. Sci. Comput. 20, 1456, 1999). With `M = I - γ h J`,
//!
//! ```text
//! M k1 = f(u),   M k2 = f(u + h k1) - 2 k1,   u <- u + h (3 k1 + k2) / 2
//! ```
//!
//! and `h (k1 + k2) / 2` estimates the error.

use std::f64::consts::FRAC_1_SQRT_2;

use nalgebra::SVector;

use super::eigenvalues::solve_small;
use super::linearisation::State;
use crate::expression::Inputs;
use crate::model::{MAX_SPECIES, Model};

type Values = SVector<f64, MAX_SPECIES>;

const GAMMA: f64 = 1.0 - FRAC_1_SQRT_2;
/// The error of a step, as a fraction of each species' value plus a small part of its span.
const TOLERANCE: f64 = 3e-3;
const MOST_STEPS: usize = 5000;
/// The cycle is reached when two successive periods agree to this fraction.
const AGREEMENT: f64 = 0.01;

/// The time between upward crossings of the species `watched` through its value in `state`. Returns
/// `None` if those stop, or if the times between them do not converge.
pub(super) fn period(
    model: &Model,
    inputs: &Inputs,
    state: &State,
    spans: &[f64],
    watched: usize,
) -> Option<f64> {
    let count = spans.len();
    let padded =
        |values: &[f64]| Values::from_fn(|row, _| if row < count { values[row] } else { 0.0 });
    let react = |u: &Values| model.react(&Inputs { species: &u.as_slice()[..count], ..*inputs });
    // A push along the reaction itself keeps every conserved sum.
    let (mut u, mut h) = (padded(&state.values), 0.1 / state.fastest_rate());
    let mut pushed = u;
    pushed[watched] += 0.1 * spans[watched];
    u += padded(&react(&pushed)) * 10.0 * h;
    let (mut time, mut crossings) = (0.0, Vec::new());
    for _ in 0..MOST_STEPS {
        let terms = react(&u);
        let entry = |row: usize, column: usize| {
            f64::from(row == column) - GAMMA * h * terms[(row + 1) * count + column]
        };
        let solve =
            |right: Values| solve_small(entry, &right.as_slice()[..count]).map(Values::from);
        let first = solve(padded(&terms))?;
        let second = solve(padded(&react(&(u + first * h))) - first * 2.0)?;
        let share = |it: usize| {
            (h * (first[it] + second[it]) / 2.0).abs() / (u[it].abs() + 1e-3 * spans[it])
        };
        let error = (0..count).map(share).sum::<f64>() / TOLERANCE;
        if error <= 1.0 {
            let next = u + (first * 3.0 + second) * h / 2.0;
            let [before, after] = [u, next].map(|it| it[watched] - state.values[watched]);
            if before < 0.0 && after >= 0.0 {
                crossings.push(time + h * before / (before - after));
                if let [.., a, b, c] = crossings[..]
                    && ((c - b) / (b - a) - 1.0).abs() < AGREEMENT
                    && crossings.len() > 3
                {
                    return Some(c - b);
                }
            }
            (u, time) = (next, time + h);
        }
        h *= if error.is_nan() { 0.2 } else { (0.8 / error.sqrt()).clamp(0.2, 3.0) };
        if h * state.fastest_rate() > 1e12 {
            break;
        }
    }
    None
}
