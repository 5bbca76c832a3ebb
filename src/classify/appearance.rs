//! The little that is said of a field of any model: whether it is flat, and whether it has settled.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::numerics::{self, Domain};
use super::{Label, PERIODIC, brief};
use crate::measure::{FLAT_RANGE, Features, unit_of};

/// A pattern whose contrast has changed by this many powers of e, while it was watched, is on its way.
const GROWING: f64 = 0.5;
/// Under this many flat ranges, or 5% of its size, a pattern may be the start's noise on its way.
const FAINT: f64 = 25.0;
/// Such a one has settled only if it has moved by less than this share of its range.
const STILL: f64 = 0.01;
/// A swing that lasts keeps the field this many flat ranges in motion, over the time that it is watched.
const SWINGING: f64 = 10.0;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Appearance {
    Uniform,
    Oscillating,
    Patterned,
    Unsettled,
}

impl Appearance {
    pub fn letter(self) -> &'static str {
        ["U", "O", "P", "?"][self as usize]
    }

    pub fn words(self) -> &'static str {
        ["uniform", "uniform and oscillating", "patterned", "not settled"][self as usize]
    }
}

pub(crate) fn label(features: &Features, domain: Domain) -> Label {
    let (Some(low), Some(high)) = (features.u_min, features.u_max) else { return Label::default() };
    let motion = &features.motion;
    let flat_range = FLAT_RANGE * unit_of([low, high], motion.travel.unwrap_or(0.0));
    let is_flat = features.shape.mesh_noise.is_none();
    let span = motion.observed_time.unwrap_or(0.0);
    let path = motion.activity.unwrap_or(0.0) * span;
    // The outline goes as the square of the contrast.
    let growth = motion.spread_rate.unwrap_or(0.0) * span / 2.0;
    let repeats = motion.periodicity.is_some_and(|height| height > PERIODIC);
    // A flat cell without time statistics was stopped because it had arrived.
    let was_sampled = motion.retracing.is_some();
    let (appearance, reason) = match is_flat {
        _ if span == 0.0 => (Appearance::Unsettled, "it has not been stepped".into()),
        true if path < flat_range || !was_sampled => {
            (Appearance::Uniform, format!("flat at {}", brief(low.midpoint(high))))
        }
        true if repeats && path > SWINGING * flat_range => (
            Appearance::Oscillating,
            format!("flat, and swinging (period {})", brief(motion.period.unwrap_or(0.0))),
        ),
        true => (Appearance::Unsettled, "flat, but still changing; use a longer --time".into()),
        false if growth.abs() > GROWING || !was_sampled && path > flat_range => {
            let verb = if growth < 0.0 { "fading" } else { "growing" };
            (Appearance::Unsettled, format!("not flat, but still {verb}; use a longer --time"))
        }
        false if high - low < FAINT * flat_range && path > STILL * (high - low) => {
            (Appearance::Unsettled, "faint, and still changing; use a longer --time".into())
        }
        false => (
            Appearance::Patterned,
            format!("varies in space from {} to {}", brief(low), brief(high)),
        ),
    };
    let label = Label { appearance: Some(appearance), reason: Some(reason), ..Label::default() };
    if appearance == Appearance::Patterned {
        numerics::check_any_mesh(label, features, domain)
    } else {
        label
    }
}
