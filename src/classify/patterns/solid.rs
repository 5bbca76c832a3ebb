//! The decision tree for three-dimensional fields. It tests dimensionless ratios of Minkowski
//! functionals, which depend on the shape of the objects but not on their size, orientation or
//! number.

use std::f64::consts::PI;

use super::pattern::Pattern::{self, *};
use super::tree::{FLUCTUATING, ONE_WAVELENGTH, PLATEAUS, REGULAR, RIGID, WIDE_PLATEAUS};
use crate::classify::tree::Tree::{self, Ask, Is};
use crate::classify::tree::{Split, question};
use crate::measure::{Features, Peaks};

/// Lamellae or a network belong to both phases if the volume fraction is within this of 1/2.
const BALANCED: f64 = 0.1;

/// Which values of the measured species make up a pattern.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Phase {
    High,
    Low,
    /// The high and the low phase form the same shape, and interlock.
    Both,
}

impl Phase {
    /// Returns `None` unless the pattern is a three-dimensional shape. `peaks` must be the value
    /// with which the features were measured.
    pub fn of(pattern: Pattern, features: &Features, peaks: Peaks) -> Option<Self> {
        let shape = &features.shape;
        let is_of_peaks = match pattern {
            Spheres => shape.spot_share? > shape.hole_share?,
            Lamellae | Network if (shape.blue_fraction? - 0.5).abs() < BALANCED => {
                return Some(Self::Both);
            }
            Lamellae | Network => shape.blue_fraction? < 0.5,
            Tubes | Mixed => shape.minkowski_curvature? > 0.0,
            _ => return None,
        };
        Some(if is_of_peaks == (peaks == Peaks::High) { Self::High } else { Self::Low })
    }
}

/// The ratio V/S of volume to surface area, for the phase on the concave side of the interface.
fn thickness(features: &Features) -> Option<f64> {
    let shape = &features.shape;
    Some(if shape.minkowski_curvature? > 0.0 { shape.blue_width? } else { shape.red_width? } / 2.0)
}

/// The larger of the two phases' shares of volume in nearly spherical pieces.
fn round_share(features: &Features) -> Option<f64> {
    Some(features.shape.spot_share?.max(features.shape.hole_share?))
}

/// The scaled mean curvature 3 |H| V/S, which is 1 for spheres, 3/4 for cylinders and 0 for sheets.
fn convexity(features: &Features) -> Option<f64> {
    let curvature = features.shape.minkowski_curvature?.abs() / features.shape.minkowski_surface?;
    Some(3.0 * curvature * thickness(features)?)
}

/// The scaled Gaussian curvature -9 K (V/S)^2, which is -1 for spheres, 0 for cylinders and sheets,
/// and 3.8 for a gyroid.
fn saddles(features: &Features) -> Option<f64> {
    let curvature = 4.0 * PI * features.shape.minkowski_euler? / features.shape.minkowski_surface?;
    Some(-9.0 * curvature * thickness(features)?.powi(2))
}

const MOSTLY_ROUND: Split = question!(round_share > 0.6, 0.05, "round pieces", "not mainly round");
const PARTLY_ROUND: Split =
    question!(round_share > 0.33, 0.04, "many round pieces", "few round pieces");
const CURVED: Split =
    question!(convexity > 0.42, 0.04, "high mean curvature", "low mean curvature");
const BRANCHED: Split = question!(saddles > 0.3, 0.05, "many junctions", "few junctions");
const PERFORATED: Split = question!(saddles > 1.0, 0.12, "many perforations", "few perforations");
const LAYERED: Split = question!(shape.anisotropy > 0.6, 0.05, "in layers", "not in layers");
const MUCH_SURFACE: Split =
    question!(shape.outline > 2.5, 0.1, "large interface", "small interface");

pub(super) const SOLID: Tree<Pattern> = Ask(
    &FLUCTUATING,
    &TIME_DEPENDENT,
    &Ask(
        &PLATEAUS,
        &Ask(&MUCH_SURFACE, &Ask(&WIDE_PLATEAUS, &DOMAINS, &PERSISTENT), &Is(Front)),
        &PERSISTENT,
    ),
);
const DOMAINS: Tree<Pattern> = Ask(&ONE_WAVELENGTH, &PERSISTENT, &Is(Front));

const TIME_DEPENDENT: Tree<Pattern> = Ask(
    &RIGID,
    &Ask(&MOSTLY_ROUND, &Is(Spheres), &Is(Waves)),
    &Ask(&REGULAR, &Is(Waves), &Ask(&MOSTLY_ROUND, &Is(Spheres), &Is(Turbulence))),
);

const PERSISTENT: Tree<Pattern> = Ask(
    &MOSTLY_ROUND,
    &Is(Spheres),
    &Ask(&PARTLY_ROUND, &Is(Mixed), &Ask(&CURVED, &THREADS, &SHEETS)),
);
const THREADS: Tree<Pattern> = Ask(&BRANCHED, &Is(Network), &Is(Tubes));
const SHEETS: Tree<Pattern> =
    Ask(&LAYERED, &Is(Lamellae), &Ask(&PERFORATED, &Is(Network), &Is(Lamellae)));
