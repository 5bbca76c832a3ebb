//! Classifies the time dependence of a pattern from its features, independently of its regime.
//!
//! `benches/labels.py` measures how well it agrees with Lyapunov exponents.

use super::label::Dynamics;
use super::letters::tree::{self, FULL_WINDOW};
use crate::measure::Features;

/// The standard deviation of u in a typical pattern of Pearson's regimes. The thresholds below were
/// calibrated at this amplitude.
const REFERENCE_STD: f64 = 0.12;
/// A pattern moves if it drifts by more than this many edge widths per unit time. Lattices that are
/// still relaxing drift at a tenth of this rate, and gliders at five times it.
const MIN_DRIFT_RATE: f64 = 1e-4;
/// A pattern oscillates if its autocorrelation at long lags (`recurrence`) exceeds this. Spirals
/// and breathing holes are nearly periodic too, but they lose phase coherence and reach 0.86 at
/// most.
const MIN_RECURRENCE: f64 = 0.9;
/// A pattern that does not recur is chaotic only if its `fluctuation` exceeds this.
const MIN_CHAOTIC_FLUCTUATION: f64 = 0.05;
/// In one dimension, [`swings`] is above 29 for chaos and below 17 for passing pulses.
const MAX_PULSE_SWINGS: f64 = 20.0;
/// Pulses keep the spatial mean of u within this many standard deviations of its time average, even
/// when they bounce off one another.
const MEAN_TOLERANCE: f64 = 0.02;
/// Chaos in one dimension must be observed for this long before [`swings`] tells it from pulses.
const MIN_LINE_TIME: f64 = 4000.0;
/// A pattern that changes monotonically is unsettled if its mean |du/dt| exceeds this.
const MAX_STEADY_ACTIVITY: f64 = 3e-5;
/// A pattern is unsettled if it spreads or fades faster than this.
const MAX_STEADY_SPREAD_RATE: f64 = 1e-5;
/// Separate pieces are taken to be gliding if the field's `turnover` exceeds this.
const MIN_GLIDING_TURNOVER: f64 = 0.2;
/// A uniform field oscillates if the peak of its autocorrelation (`periodicity`) exceeds this.
pub(super) const MIN_PERIODICITY: f64 = 0.6;

fn above(value: Option<f64>, threshold: f64) -> bool {
    value.is_some_and(|value| value > threshold)
}

/// Classifies a pattern in any units. Its features are first rescaled to the amplitude
/// [`REFERENCE_STD`] and the observation time [`FULL_WINDOW`], at which the thresholds hold.
pub(super) fn in_any_units(features: &Features) -> Option<Dynamics> {
    let time_scale = features.motion.observed_time? / FULL_WINDOW;
    let gain = REFERENCE_STD / features.u_std?;
    let mut rescaled = features.clone();
    let motion = &mut rescaled.motion;
    for (value, factor) in [
        (&mut motion.observed_time, time_scale.recip()),
        (&mut motion.activity, time_scale * gain),
        (&mut motion.spread_rate, time_scale),
        (&mut motion.drift_speed, time_scale),
        (&mut motion.u_time_mean, gain),
        (&mut rescaled.u_mean, gain),
        (&mut rescaled.u_std, gain),
    ] {
        *value = value.map(|value| value * factor);
    }
    Some(of_pattern(&rescaled))
}

pub(super) fn of_pattern(features: &Features) -> Dynamics {
    let (shape, motion) = (&features.shape, &features.motion);
    let drift = motion.drift_speed.zip(shape.edge_width).map(|(speed, edge)| speed / edge);
    if above(drift, MIN_DRIFT_RATE) {
        return Dynamics::Moving;
    }
    if above(motion.activity, tree::ACTIVE.threshold)
        && above(motion.retracing, tree::OSCILLATING.threshold)
    {
        return of_fluctuating_pattern(features);
    }
    if above(motion.activity, MAX_STEADY_ACTIVITY)
        || above(motion.spread_rate.map(f64::abs), MAX_STEADY_SPREAD_RATE)
    {
        return Dynamics::Unsettled;
    }
    // Red pieces on a blue background glide in different directions, so no single translation fits
    // them, and `drift_speed` misses their motion.
    let has_separate_pieces = above(shape.flat_share, tree::OPEN_GROUND.threshold)
        && above(shape.blue_fraction, 0.5)
        && above(shape.red_euler, 0.0);
    if has_separate_pieces && above(motion.turnover, MIN_GLIDING_TURNOVER) {
        Dynamics::Moving
    } else {
        Dynamics::Steady
    }
}

fn of_fluctuating_pattern(features: &Features) -> Dynamics {
    let motion = &features.motion;
    // Tables from the first release have `periodicity` but no `recurrence`.
    if above(motion.recurrence.or(motion.periodicity), MIN_RECURRENCE) {
        return Dynamics::Oscillating;
    }
    match of_slow_line(features) {
        Some(dynamics) => dynamics,
        None if above(motion.fluctuation, MIN_CHAOTIC_FLUCTUATION) => Dynamics::Chaotic,
        None => Dynamics::Unsettled,
    }
}

/// The mean of the integral of |du/dt| over the observation, divided by the root mean square
/// fluctuation of u. It is proportional to the number of oscillations observed.
pub(super) fn swings(features: &Features) -> Option<f64> {
    let motion = &features.motion;
    Some(motion.activity? * motion.observed_time? / (motion.fluctuation? * features.u_std?))
}

/// Classifies a one-dimensional pattern that changes too slowly to show a period or chaos. Pulses
/// that are neither created nor destroyed cannot pass one another, so unless they drift together
/// they must oscillate.
fn of_slow_line(features: &Features) -> Option<Dynamics> {
    let (motion, spread) = (&features.motion, features.u_std?);
    let time = motion.observed_time?;
    if !features.shape.is_line() || swings(features)? > MAX_PULSE_SWINGS {
        return None;
    }
    let is_conserved = (features.u_mean? - motion.u_time_mean?).abs() < MEAN_TOLERANCE * spread;
    Some(if is_conserved && time >= MIN_LINE_TIME {
        Dynamics::Oscillating
    } else {
        Dynamics::Unsettled
    })
}
