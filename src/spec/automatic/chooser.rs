//! What a cell's automatic numerics are chosen from, and how the chosen numbers are rounded.

use super::retries::Retries;
use crate::spec::limits::{MAX_MAGNITUDE, MIN_MAGNITUDE};
use crate::spec::{Spec, Start};
use crate::stability::Scales;

/// The inputs from which the numerics of one cell are chosen.
pub(crate) struct Chooser<'a> {
    pub spec: &'a Spec,
    pub values: &'a [f64],
    pub scales: &'a Scales,
    pub start: &'a Start,
    pub retries: &'a Retries,
    pub given_dt: Option<f64>,
}

/// A relative tolerance on thresholds, so that the rounding error from a change of units does not
/// change a choice.
pub(super) const ROUNDING: f64 = 1e-4;

/// Rounds to six significant digits, so that the user can type the value again.
pub(crate) fn short(value: f64) -> f64 {
    digits(value, 6)
}

pub(super) fn digits(value: f64, count: usize) -> f64 {
    format!("{value:.*e}", count - 1).parse().unwrap_or(value).clamp(MIN_MAGNITUDE, MAX_MAGNITUDE)
}
