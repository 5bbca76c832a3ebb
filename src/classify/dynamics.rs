//! Classifies the time dependence of a pattern from its features, independently of its regime.
//!
//! `benches/labels.py` measures how well it agrees with Lyapunov exponents.

use super::label::Dynamics;
use super::letters::tree;
use crate::measure::Features;

/// The units in which a pattern's changes are judged. The thresholds below are all in these units.
#[derive(Clone, Copy)]
pub(super) struct Units {
    /// The length of a full observation.
    pub time: f64,
    /// The standard deviation of u over a typical pattern.
    pub contrast: f64,
}

/// A pattern moves if it drifts by more than this many edge widths per unit time. Lattices that are
/// still relaxing drift at a tenth of this rate, and gliders at five times it.
const MIN_DRIFT_RATE: f64 = 0.5;
/// A pattern fluctuates only if its mean |du/dt| exceeds this.
const MIN_FLUCTUATING_ACTIVITY: f64 = tree::ACTIVE.threshold * tree::FULL_WINDOW / 0.12;
/// A pattern oscillates if its autocorrelation at long lags (`recurrence`) exceeds this. Spirals
/// and breathing holes are nearly periodic too, but they lose phase coherence and reach 0.86 at
/// most.
pub(super) const MIN_RECURRENCE: f64 = 0.9;
/// A pattern that does not recur is chaotic only if its `fluctuation` exceeds this.
const MIN_CHAOTIC_FLUCTUATION: f64 = 0.05;
/// In one dimension, [`swings`] is above 29 for chaos and below 17 for passing pulses.
const MAX_PULSE_SWINGS: f64 = 20.0;
/// Pulses keep the spatial mean of u within this many standard deviations of its time average, even
/// when they bounce off one another.
const MEAN_TOLERANCE: f64 = 0.02;
/// Chaos in one dimension must be observed for this long before [`swings`] tells it from pulses.
const MIN_LINE_TIME: f64 = 0.8;
/// A pattern that changes monotonically is unsettled if its mean |du/dt| exceeds this.
const MAX_STEADY_ACTIVITY: f64 = 1.25;
/// A pattern is unsettled if it spreads or fades faster than this.
const MAX_STEADY_SPREAD_RATE: f64 = 0.05;
/// Separate pieces are taken to be gliding if the field's `turnover` exceeds this.
const MIN_GLIDING_TURNOVER: f64 = 0.2;
/// A uniform field oscillates if the peak of its autocorrelation (`periodicity`) exceeds this.
pub(super) const MIN_PERIODICITY: f64 = 0.6;

fn above(value: Option<f64>, threshold: f64) -> bool {
    value.is_some_and(|value| value > threshold)
}

pub(super) fn of_pattern(features: &Features, units: Units) -> Dynamics {
    let (shape, motion) = (&features.shape, &features.motion);
    let drift = motion.drift_speed.zip(shape.edge_width).map(|(speed, edge)| speed / edge);
    let activity = motion.activity.map(|rate| rate * units.time / units.contrast);
    if above(drift, MIN_DRIFT_RATE / units.time) {
        return Dynamics::Moving;
    }
    if above(activity, MIN_FLUCTUATING_ACTIVITY) && tree::OSCILLATING.holds(features) {
        return of_fluctuating_pattern(features, units);
    }
    if above(activity, MAX_STEADY_ACTIVITY)
        || above(motion.spread_rate.map(f64::abs), MAX_STEADY_SPREAD_RATE / units.time)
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

fn of_fluctuating_pattern(features: &Features, units: Units) -> Dynamics {
    let motion = &features.motion;
    // Tables from the first release have `periodicity` but no `recurrence`.
    if above(motion.recurrence.or(motion.periodicity), MIN_RECURRENCE) {
        return Dynamics::Oscillating;
    }
    match of_slow_line(features, units) {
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
fn of_slow_line(features: &Features, units: Units) -> Option<Dynamics> {
    let (motion, spread) = (&features.motion, features.u_std?);
    let time = motion.observed_time? / units.time;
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
