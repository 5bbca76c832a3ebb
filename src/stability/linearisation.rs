//! A uniform steady state, with the equations linearised about it, and its linear stability.

use nalgebra::{Complex, DMatrix};
use strum::Display;

use super::eigenvalues::eigenvalues;
use crate::expression::Inputs;
use crate::model::{Model, Transport};

/// A growth rate below this fraction of the fastest reaction rate is treated as zero. Such rates
/// arise from rounding, for example when the sum of two species is conserved.
pub(super) const NEUTRAL: f64 = 1e-12;

/// A uniform steady state.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub values: Vec<f64>,
    pub jacobian: DMatrix<f64>,
    pub transport: Transport,
    /// How many of the Jacobian's eigenvalues are zero because a sum with a known total is conserved.
    pub conserved: usize,
}

/// The linear stability of a uniform state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Stability {
    Stable,
    /// No mode grows, but a uniform one does not decay.
    Neutral,
    Turing,
    Wave,
    Hopf,
    /// A uniform oscillation grows, and so does a stationary pattern.
    TuringHopf,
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
            Self::TuringHopf => {
                "Turing- and Hopf-unstable: a uniform oscillation and a stationary pattern both grow"
            }
            Self::Unstable => "unstable to uniform perturbations",
        }
    }

    /// Whether no spatially uniform perturbation grows.
    pub fn is_stable_without_transport(self) -> bool {
        !matches!(self, Self::Hopf | Self::TuringHopf | Self::Unstable)
    }
}

impl State {
    /// The linearisation at `values`, which need not be steady.
    pub fn at(model: &Model, inputs: &Inputs, values: Vec<f64>) -> Self {
        let here = Inputs { species: &values, ..*inputs };
        Self {
            jacobian: model.jacobian(&here),
            transport: model.transport(&here),
            values,
            conserved: 0,
        }
    }

    pub fn is_negative(&self) -> bool {
        self.values.iter().any(|&value| value < 0.0)
    }

    /// The eigenvalues of the uniform perturbations that keep every total, in the usual order.
    pub fn free_eigenvalues(&self) -> Vec<Complex<f64>> {
        let mut values = self.eigenvalues();
        for _ in 0..self.conserved {
            let zero = (0..values.len())
                .min_by(|&a, &b| values[a].norm_sqr().total_cmp(&values[b].norm_sqr()));
            values.remove(zero.unwrap_or(0));
        }
        values
    }

    /// Whether an eigenvalue is zero that no conserved sum accounts for, as in a continuum of states.
    pub fn is_degenerate(&self) -> bool {
        let rounding = NEUTRAL * self.fastest_rate();
        self.free_eigenvalues().iter().any(|value| value.re.hypot(value.im) <= rounding)
    }

    /// Whether a uniform oscillation about it grows.
    pub fn is_oscillating(&self) -> bool {
        let (leading, rounding) = (self.eigenvalues()[0], NEUTRAL * self.fastest_rate());
        leading.re > rounding && leading.im > rounding
    }

    /// Whether every small perturbation that keeps the totals decays.
    pub fn is_attracting(&self) -> bool {
        let decays = |value: &Complex<f64>| value.re < -NEUTRAL * self.fastest_rate();
        matches!(self.stability(), Stability::Stable | Stability::Neutral)
            && self.free_eigenvalues().iter().all(decays)
    }

    /// Half the inverse of the geometric mean of the moduli of the eigenvalues. Each is raised to at
    /// least 1% of the fastest rate, because an eigenvalue vanishes at a bifurcation while the
    /// nonlinear dynamics do not slow down.
    pub fn sampling_interval(&self) -> f64 {
        let floor = (self.fastest_rate() / 100.0).max(self.transport_rate());
        let values = self.free_eigenvalues();
        if values.is_empty() && floor > 0.0 {
            return 0.5 / floor;
        }
        let sizes = values.iter().map(|value| value.re.hypot(value.im).max(floor));
        0.5 / sizes.product::<f64>().powf(1.0 / values.len() as f64)
    }

    /// The inverse of the smallest modulus of an eigenvalue that is not zero, or 0 if there is none.
    pub fn slowest_time(&self) -> f64 {
        let sizes = self.eigenvalues().into_iter().map(|value| value.re.hypot(value.im));
        let sizes = sizes.map(|size| size.max(self.transport_rate()));
        sizes.filter(|&size| size > 1e-8 * self.fastest_rate()).map(f64::recip).fold(0.0, f64::max)
    }

    /// The Jacobian's eigenvalues: larger real part first, then positive imaginary part first.
    pub fn eigenvalues(&self) -> Vec<Complex<f64>> {
        eigenvalues(&self.jacobian)
    }

    /// The larger of the Jacobian's spectral radius and its largest diagonal entry in magnitude.
    /// Neither depends on the units of the species. It is at least [`Self::transport_rate`].
    pub fn fastest_rate(&self) -> f64 {
        self.spectral_radius().max(self.jacobian.diagonal().amax()).max(self.transport_rate())
    }

    /// The rate that terms of different orders set without any reaction, or 0. For the growth rate
    /// `a q^2 - b q^4` it is the maximum, `a^2 / (4 b)`.
    fn transport_rate(&self) -> f64 {
        self.transport.balance().map_or(0.0, |[rate, _]| rate / 4.0)
    }

    pub fn spectral_radius(&self) -> f64 {
        self.eigenvalues().into_iter().map(|value| value.re.hypot(value.im)).fold(0.0, f64::max)
    }

    pub fn stability(&self) -> Stability {
        let rounding = NEUTRAL * self.fastest_rate();
        let leading = self.eigenvalues()[0];
        if leading.re > rounding {
            let standing = || self.dispersion_peak().filter(|peak| peak.frequency <= rounding);
            return match leading.im > rounding {
                true if standing().is_some_and(|peak| peak.growth > rounding) => {
                    Stability::TuringHopf
                }
                true => Stability::Hopf,
                false => Stability::Unstable,
            };
        }
        match self.peak() {
            peak if peak.growth > rounding && peak.frequency > rounding => Stability::Wave,
            peak if peak.growth > rounding => Stability::Turing,
            _ if leading.re < -rounding => Stability::Stable,
            _ => Stability::Neutral,
        }
    }
}
