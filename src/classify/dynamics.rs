//! How a pattern behaves in time. It follows from the measurements, whatever the regime.
//!
//! `benches/labels.py` measures how well it agrees with Lyapunov exponents.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::letters::tree::{self, FULL_WINDOW};
use crate::measure::Features;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Dynamics {
    Steady,
    Oscillating,
    Moving,
    Chaotic,
    Unsettled,
}

/// The standard deviation of a typical pattern of Gray-Scott, for which the thresholds hold.
const USUAL_SPREAD: f64 = 0.12;
/// In edge widths a unit of time. Lattices creep at a tenth of this, and gliders go five times it.
const LEAST_DRIFT: f64 = 1e-4;
/// A change that comes back this well, long after, is an oscillation. Spirals and breathing holes
/// keep a beat too, but drift out of step and reach 0.86 at most.
const RECURRENT: f64 = 0.9;
/// A change that never comes back is chaos only if it is this large.
const LEAST_CHAOS: f64 = 0.05;
/// On a line, u travels over 29 times its spread in chaos, and under 17 times as pulses pass by.
const FEW_SWINGS: f64 = 20.0;
/// Pulses keep the mean of u within this many of its standard deviations, even as they bounce.
const CONSERVED: f64 = 0.02;
/// The least time in which chaos on a line shows more than a few swings.
const LONG_WATCH: f64 = 4000.0;
/// A pattern that changes one way with more activity than this does not merely creep.
const GROWING: f64 = 3e-5;
/// The rate of spreading or fading of a pattern that has not settled.
const CREEPING: f64 = 1e-5;
/// Loose pieces that have changed the picture by this much are on their way somewhere.
const GLIDING: f64 = 0.2;

fn above(value: Option<f64>, threshold: f64) -> bool {
    value.is_some_and(|value| value > threshold)
}

/// For a pattern in any units, which is first given Gray-Scott's contrast and time of watching.
pub(super) fn in_any_units(features: &Features) -> Option<Dynamics> {
    let pace = features.motion.observed_time? / FULL_WINDOW;
    let gain = USUAL_SPREAD / features.u_std?;
    let mut usual = features.clone();
    let motion = &mut usual.motion;
    for (value, factor) in [
        (&mut motion.observed_time, pace.recip()),
        (&mut motion.activity, pace * gain),
        (&mut motion.spread_rate, pace),
        (&mut motion.drift_speed, pace),
        (&mut motion.u_time_mean, gain),
        (&mut usual.u_mean, gain),
        (&mut usual.u_std, gain),
    ] {
        *value = value.map(|value| value * factor);
    }
    Some(of_pattern(&usual))
}

pub(super) fn of_pattern(features: &Features) -> Dynamics {
    let (shape, motion) = (&features.shape, &features.motion);
    let drift = motion.drift_speed.zip(shape.edge_width).map(|(speed, edge)| speed / edge);
    if above(drift, LEAST_DRIFT) {
        return Dynamics::Moving;
    }
    if above(motion.activity, tree::RESTLESS.threshold)
        && above(motion.retracing, tree::TO_AND_FRO.threshold)
    {
        return to_and_fro(features);
    }
    if above(motion.activity, GROWING) || above(motion.spread_rate.map(f64::abs), CREEPING) {
        return Dynamics::Unsettled;
    }
    // Red pieces on open blue ground glide each their own way, so no one translation fits them.
    let has_loose_pieces = above(shape.flat_share, tree::OPEN_GROUND.threshold)
        && above(shape.blue_fraction, 0.5)
        && above(shape.red_euler, 0.0);
    if has_loose_pieces && above(motion.turnover, GLIDING) {
        Dynamics::Moving
    } else {
        Dynamics::Steady
    }
}

fn to_and_fro(features: &Features) -> Dynamics {
    let motion = &features.motion;
    // Tables of the first release have only the periodicity.
    if above(motion.recurrence.or(motion.periodicity), RECURRENT) {
        return Dynamics::Oscillating;
    }
    match slow_line(features) {
        Some(dynamics) => dynamics,
        None if above(motion.fluctuation, LEAST_CHAOS) => Dynamics::Chaotic,
        None => Dynamics::Unsettled,
    }
}

/// How far u has travelled while it was watched, in units of its own fluctuation.
pub(super) fn swings(features: &Features) -> Option<f64> {
    let motion = &features.motion;
    Some(motion.activity? * motion.observed_time? / (motion.fluctuation? * features.u_std?))
}

/// For a line that changes too slowly to show a period or chaos. Pulses that are neither born nor
/// lost cannot pass one another, so if they do not drift as one, they bounce to and fro.
fn slow_line(features: &Features) -> Option<Dynamics> {
    let (motion, spread) = (&features.motion, features.u_std?);
    let time = motion.observed_time?;
    if !features.shape.is_line() || swings(features)? > FEW_SWINGS {
        return None;
    }
    let is_conserved = (features.u_mean? - motion.u_time_mean?).abs() < CONSERVED * spread;
    Some(if is_conserved && time >= LONG_WATCH {
        Dynamics::Oscillating
    } else {
        Dynamics::Unsettled
    })
}
