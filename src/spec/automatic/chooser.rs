//! What a cell's automatic numerics are chosen from, and how the chosen numbers are rounded.

use super::retries::Retries;
use crate::spec::limits::{MAX_MAGNITUDE, MIN_MAGNITUDE};
use crate::spec::{Spec, Start};
use crate::stability::Scales;

/// One cell whose numerics are being chosen.
pub(crate) struct Chooser<'a> {
    pub spec: &'a Spec,
    pub values: &'a [f64],
    pub scales: &'a Scales,
    pub start: &'a Start,
    pub retries: &'a Retries,
    pub given_dt: Option<f64>,
}

/// A choice does not hang on a smaller difference than this, which a change of units could make.
pub(super) const ROUNDING: f64 = 1e-4;

/// To six digits, so that it can be typed again.
pub(crate) fn short(value: f64) -> f64 {
    digits(value, 6)
}

pub(super) fn digits(value: f64, count: usize) -> f64 {
    format!("{value:.*e}", count - 1).parse().unwrap_or(value).clamp(MIN_MAGNITUDE, MAX_MAGNITUDE)
}
