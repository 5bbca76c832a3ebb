//! The decision tree for a solid. Its numbers are ratios of Minkowski functionals, which depend on
//! a shape and not on its size, its orientation or the number of its copies.

use std::f64::consts::PI;

use super::Pattern::{self, *};
use super::tree::{ONE_WAVELENGTH, PLATEAUS, REGULAR, RIGID, STIRRED, WIDE_PLATEAUS};
use crate::classify::tree::Node::{self, Ask, Is};
use crate::classify::tree::{Question, question};
use crate::measure::{Features, Peaks};

/// The two phases of sheets or a network are alike if each is this near to half of the volume.
const BALANCED: f64 = 0.1;

/// Which values of the measured species make up a pattern.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Phase {
    High,
    Low,
    /// Each is the other's mould.
    Both,
}

impl Phase {
    /// `None` unless the pattern is a shape in a solid. `peaks` is as the features were measured.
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

/// The volume of the phase that the surface curves around, over that surface.
fn thickness(features: &Features) -> Option<f64> {
    let shape = &features.shape;
    Some(if shape.minkowski_curvature? > 0.0 { shape.blue_width? } else { shape.red_width? } / 2.0)
}

/// The greater share of either phase that lies in round pieces.
fn round_share(features: &Features) -> Option<f64> {
    Some(features.shape.spot_share?.max(features.shape.hole_share?))
}

/// The mean curvature: 1 for balls, 3/4 for cylinders and 0 for sheets.
fn convexity(features: &Features) -> Option<f64> {
    let curvature = features.shape.minkowski_curvature?.abs() / features.shape.minkowski_surface?;
    Some(3.0 * curvature * thickness(features)?)
}

/// Minus the Gaussian curvature: -1 for balls, 0 for cylinders and sheets, and 3.8 for a gyroid.
fn saddles(features: &Features) -> Option<f64> {
    let curvature = 4.0 * PI * features.shape.minkowski_euler? / features.shape.minkowski_surface?;
    Some(-9.0 * curvature * thickness(features)?.powi(2))
}

const MOSTLY_ROUND: Question =
    question!(round_share > 0.6, 0.05, "round pieces", "not mainly round");
const PARTLY_ROUND: Question =
    question!(round_share > 0.33, 0.04, "many round pieces", "few round pieces");
const CURLED: Question = question!(convexity > 0.42, 0.04, "curled up", "not curled up");
const BRANCHED: Question = question!(saddles > 0.3, 0.05, "many junctions", "few junctions");
const PIERCED: Question = question!(saddles > 1.0, 0.12, "many passages", "few passages");
const LAYERED: Question = question!(shape.anisotropy > 0.6, 0.05, "in layers", "not in layers");
const MUCH_SURFACE: Question = question!(shape.outline > 2.5, 0.1, "many borders", "few borders");

pub(super) const SOLID: Node<Pattern> = Ask(
    &STIRRED,
    &RESTLESS,
    &Ask(
        &PLATEAUS,
        &Ask(&MUCH_SURFACE, &Ask(&WIDE_PLATEAUS, &DOMAINS, &LASTING), &Is(Front)),
        &LASTING,
    ),
);
const DOMAINS: Node<Pattern> = Ask(&ONE_WAVELENGTH, &LASTING, &Is(Front));

const RESTLESS: Node<Pattern> = Ask(
    &RIGID,
    &Ask(&MOSTLY_ROUND, &Is(Spheres), &Is(Waves)),
    &Ask(&REGULAR, &Is(Waves), &Ask(&MOSTLY_ROUND, &Is(Spheres), &Is(Turbulence))),
);

const LASTING: Node<Pattern> = Ask(
    &MOSTLY_ROUND,
    &Is(Spheres),
    &Ask(&PARTLY_ROUND, &Is(Mixed), &Ask(&CURLED, &THREADS, &SHEETS)),
);
const THREADS: Node<Pattern> = Ask(&BRANCHED, &Is(Network), &Is(Tubes));
const SHEETS: Node<Pattern> =
    Ask(&LAYERED, &Is(Lamellae), &Ask(&PIERCED, &Is(Network), &Is(Lamellae)));
