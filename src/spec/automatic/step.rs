//! Chooses a cell's time step.

use std::f64::consts::PI;

use super::{Chooser, Flaw};
use crate::domain::{Grid, Integrator};
use crate::model::Transport;
use crate::spec::Spec;
use crate::spec::limits::{MAX_MAGNITUDE, MIN_MAGNITUDE};
use crate::stability::{dt_limit, transports};

/// An Euler step is at most this fraction of the stability limit of diffusion and advection.
const TRANSPORT_SHARE: f64 = 0.8;
/// The least number of Euler steps per time scale `1 / stiffness` of the reaction. It is large
/// because a pattern's peaks are stiffer than any uniform state, and because Euler adds
/// `ω^2 dt / 2` to the growth rate of an oscillation of angular frequency ω.
const EULER_STEPS: f64 = 40.0;
/// The least number of ETDRK4 steps per time scale `1 / stiffness`. Stability needs only 0.36.
const SPECTRAL_STEPS: f64 = 1.2;
/// The factors on the assumed stiffness after an attempt that diverged, and after an attempt whose
/// time step was too long.
const AFTER_DIVERGING: f64 = 4.0;
const AFTER_LONG_STEP: f64 = 2.0;
/// Each divides a power of ten, so that round times are whole numbers of steps.
const ROUND_NUMBERS: [f64; 7] = [8.0, 5.0, 4.0, 2.5, 2.0, 1.25, 1.0];

/// Returns the largest number `r * 10^n`, with `r` in `ROUND_NUMBERS`, that is at most `value`.
pub(super) fn round_down(value: f64) -> f64 {
    let value = value.clamp(MIN_MAGNITUDE, MAX_MAGNITUDE);
    let power = value.log10().floor();
    let candidates =
        ROUND_NUMBERS.map(|digits| format!("{digits}e{power}").parse().unwrap_or(value));
    candidates.into_iter().find(|&round| round <= value).unwrap_or(value)
}

/// Returns `longest` rounded down to a round number, and then shortened further if necessary so
/// that `span` is a whole number of steps.
pub(super) fn dividing(span: f64, longest: f64) -> f64 {
    let dt = round_down(longest);
    let steps = (span / dt * (1.0 - 1e-12)).ceil();
    let is_whole = (steps * dt - span).abs() <= 1e-9 * span;
    if is_whole { dt } else { span / steps }
}

impl Chooser<'_> {
    pub(super) fn longest_step(&self, grid: &Grid, integrator: Integrator) -> f64 {
        let caution = AFTER_DIVERGING.powi(self.retries.count(Flaw::Diverged))
            * AFTER_LONG_STEP.powi(self.retries.count(Flaw::LongStep));
        let stiffness = caution * self.scales.stiffness;
        let rate = match integrator {
            Integrator::Euler | Integrator::Adaptive => {
                let transport =
                    1.0 / (TRANSPORT_SHARE * self.spec.transport_limit(grid, self.values));
                // Where transport limits the step, a higher stiffness alone would hardly shorten
                // it, so the last term makes a retry do so.
                (transport + stiffness).max(EULER_STEPS * stiffness).max(caution.sqrt() * transport)
            }
            Integrator::Etdrk4 => {
                let speeds: f64 =
                    self.transport().advection.iter().map(|speeds| speeds.amax()).sum();
                let others = (speeds * PI / grid.dx() / 2.0).max(self.scales.time.recip());
                (SPECTRAL_STEPS * stiffness).max(caution * others)
            }
        };
        rate.recip()
    }
}

impl Spec {
    /// Returns the diffusion and advection coefficients, at sample points if they vary in space.
    pub(crate) fn transports(&self, parameters: &[f64]) -> Vec<Transport> {
        transports(&self.model, &self.grid, parameters)
    }

    /// Returns the time step at which forward Euler is known to become unstable.
    pub(crate) fn euler_limit(&self, grid: &Grid, parameters: &[f64]) -> f64 {
        match self.profile {
            Some(profile) if !self.model.transport_varies() => {
                profile.theory.dt_limit(grid, parameters)
            }
            _ => self.transport_limit(grid, parameters),
        }
    }

    /// Returns the time step at which forward Euler becomes unstable for diffusion and advection.
    pub(crate) fn transport_limit(&self, grid: &Grid, parameters: &[f64]) -> f64 {
        let transports = self.transports(parameters).into_iter();
        transports.map(|transport| dt_limit(grid, &transport)).fold(f64::INFINITY, f64::min)
    }
}
