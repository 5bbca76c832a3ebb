//! A uniform steady state, with the reaction's Jacobian there and its linear stability.

use nalgebra::{Complex, DMatrix};
use strum::Display;

use super::eigenvalues::eigenvalues;
use crate::model::Transport;

/// A growth rate below this fraction of the fastest reaction rate is treated as zero. Such rates
/// arise from rounding, for example when the sum of two species is conserved.
pub(super) const NEUTRAL: f64 = 1e-12;

/// A uniform steady state.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub values: Vec<f64>,
    pub jacobian: DMatrix<f64>,
}

/// The linear stability of a uniform state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Stability {
    Stable,
    /// No mode grows, but a uniform one does not decay.
    Neutral,
    Turing,
    Wave,
    Hopf,
    Unstable,
}

impl Stability {
    pub fn words(self) -> &'static str {
        match self {
            Self::Stable => "stable",
            Self::Neutral => "neutral: a uniform perturbation neither grows nor decays",
            Self::Turing => {
                "Turing-unstable: stable to uniform perturbations, but a stationary pattern grows"
            }
            Self::Wave => "wave-unstable: stable to uniform perturbations, but a wave grows",
            Self::Hopf => "Hopf-unstable: a uniform oscillation grows",
            Self::Unstable => "unstable to uniform perturbations",
        }
    }

    /// Whether no spatially uniform perturbation grows.
    pub fn is_stable_without_transport(self) -> bool {
        !matches!(self, Self::Hopf | Self::Unstable)
    }
}

impl State {
    /// The Jacobian's eigenvalues: larger real part first, then positive imaginary part first.
    pub fn eigenvalues(&self) -> Vec<Complex<f64>> {
        eigenvalues(&self.jacobian)
    }

    /// The larger of the Jacobian's spectral radius and its largest diagonal entry in magnitude.
    /// Neither depends on the units of the species.
    pub fn fastest_rate(&self) -> f64 {
        self.spectral_radius().max(self.jacobian.diagonal().amax())
    }

    pub fn spectral_radius(&self) -> f64 {
        self.eigenvalues().into_iter().map(|value| value.re.hypot(value.im)).fold(0.0, f64::max)
    }

    pub fn stability(&self, transport: &Transport) -> Stability {
        let rounding = NEUTRAL * self.fastest_rate();
        let leading = self.eigenvalues()[0];
        if leading.re > rounding {
            return if leading.im > rounding { Stability::Hopf } else { Stability::Unstable };
        }
        match self.peak(transport) {
            peak if peak.growth > rounding && peak.frequency > rounding => Stability::Wave,
            peak if peak.growth > rounding => Stability::Turing,
            _ if leading.re < -rounding => Stability::Stable,
            _ => Stability::Neutral,
        }
    }
}
