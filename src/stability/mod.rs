//! Linear stability of the uniform steady states of any model.

mod analysis;
mod curves;
mod dispersion;
mod eigenvalues;
mod euler;
mod scales;
mod states;
#[cfg(test)]
mod tests;

use nalgebra::{Complex, DMatrix};
use strum::Display;

use crate::model::Transport;
pub(crate) use analysis::{Analysis, NamedState};
pub(crate) use curves::{Bifurcation, Curve, Threshold, curves, thresholds};
pub(crate) use dispersion::Peak;
pub(crate) use eigenvalues::eigenvalues;
pub(crate) use euler::{dt_limit, is_ill_posed};
pub(crate) use scales::Scales;
pub(crate) use states::{base_state, states_near, uniform_states};

/// A growth rate under this share of the reaction's fastest rate is rounding, as where the sum of
/// two species is conserved.
const NEUTRAL: f64 = 1e-12;

/// A uniform steady state.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub values: Vec<f64>,
    pub jacobian: DMatrix<f64>,
}

/// What becomes of a small disturbance of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Stability {
    Stable,
    /// Nothing grows, but something does not decay.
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
            Self::Neutral => "neutral: a uniform disturbance neither grows nor decays",
            Self::Turing => "Turing-unstable: stable when uniform, but a standing pattern grows",
            Self::Wave => "wave-unstable: stable when uniform, but a wave grows",
            Self::Hopf => "Hopf-unstable: a uniform oscillation grows",
            Self::Unstable => "unstable even when uniform",
        }
    }

    /// Whether it holds against uniform disturbances.
    pub fn holds_uniformly(self) -> bool {
        !matches!(self, Self::Hopf | Self::Unstable)
    }
}

impl State {
    /// The Jacobian's eigenvalues: larger real part first, then positive imaginary part first.
    pub fn eigenvalues(&self) -> Vec<Complex<f64>> {
        eigenvalues(&self.jacobian)
    }

    /// The fastest rate of the reaction near this state, whatever the units of the species.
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
