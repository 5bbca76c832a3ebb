//! Chooses a cell's time step.

use std::f64::consts::PI;

use nalgebra::DMatrix;

use super::{Chooser, Flaw};
use crate::domain::{Grid, Integrator};
use crate::expression::Uses;
use crate::model::{ModeSymbols, Transport};
use crate::spec::Spec;
use crate::spec::limits::{MAX_MAGNITUDE, MIN_MAGNITUDE};
use crate::stability::{State, change_of_rates, dt_limit, eigenvalues, transports};

/// An Euler step is at most this fraction of the stability limit of diffusion and advection.
const TRANSPORT_SHARE: f64 = 0.8;
/// Noise fills the shortest waves too, whose variance a step of this share raises by a twentieth.
const NOISY_SHARE: f64 = 0.05;
/// Nonlinear transport is examined where it has changed the linearised rates by this many times the
/// fastest rate of the base state, and at this many wavenumbers.
const SATURATED: f64 = 12.0;
const WAVENUMBERS: u32 = 64;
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
                let share = self.share_of_transport_limit();
                let transport = 1.0 / (share * self.spec.transport_limit(grid, self.values));
                // Where transport limits the step, a higher stiffness alone would hardly shorten
                // it, so the last term makes a retry do so.
                (transport + stiffness).max(EULER_STEPS * stiffness).max(caution.sqrt() * transport)
            }
            Integrator::Etdrk4 => {
                let others = self.explicit_rate(grid).max(self.scales.time.recip());
                (SPECTRAL_STEPS * stiffness).max(caution * others)
            }
        };
        rate.recip()
    }

    /// `NOISY_SHARE` applies to the limit that the noisy species would set by themselves.
    fn share_of_transport_limit(&self) -> f64 {
        let (model, diffusion) = (&self.spec.model, self.transport().diffusion.diagonal());
        let is_noisy = |&species: &usize| model.graph.uses(model.rates[species]).any(Uses::NOISE);
        let noisy = (0..diffusion.len()).filter(is_noisy).map(|species| diffusion[species].abs());
        match noisy.reduce(f64::max) {
            Some(own) if model.order() <= 2 => {
                (NOISY_SHARE * diffusion.amax() / own).min(TRANSPORT_SHARE)
            }
            _ => TRANSPORT_SHARE,
        }
    }

    /// The greatest rate of the transport that ETDRK4 takes explicitly: odd derivatives, and the change
    /// of the coefficients within a pattern. The damping that it takes exactly offsets them.
    fn explicit_rate(&self, grid: &Grid) -> f64 {
        let (model, inputs) = (&self.spec.model, self.spec.inputs(self.values));
        if model.is_reaction_diffusion() {
            let speeds: f64 = self.transport().advection.iter().map(|speeds| speeds.amax()).sum();
            return speeds * PI / grid.dx() / 2.0;
        }
        let base = State::at(model, &inputs, self.scales.background().to_vec());
        let displaced = |sign: f64| {
            let at = |size: f64| {
                Vec::from_iter(
                    base.values
                        .iter()
                        .zip(&self.scales.spans)
                        .map(|(own, span)| own + sign * size * span),
                )
            };
            let is_saturated = |size: &f64| {
                change_of_rates(model, &inputs, &base, &at(*size)) > SATURATED * base.fastest_rate()
            };
            let mut sizes = (0..60)
                .map(|step| 0.1 * 1.15_f64.powi(step))
                .filter(|_| base.transport.balance().is_some());
            State::at(model, &inputs, at(sizes.find(is_saturated).unwrap_or(1.0))).transport
        };
        let (exact, none) =
            (base.transport.clone().without_odd_derivatives(), &base.jacobian * 0.0);
        let radius = |matrix: DMatrix<f64>| {
            eigenvalues(&matrix).iter().map(|it| it.re.hypot(it.im)).fold(0.0, f64::max)
        };
        let open = grid.mesh.sides().map(|len| f64::from(len > 1));
        let at = |transport: &Transport, index: u32| {
            let q = PI / grid.dx() * (f64::from(index) / f64::from(WAVENUMBERS)).powi(2);
            let mode = ModeSymbols::exact(open.map(|it| it * q));
            let ([even, odd], [linear, _]) =
                (transport.matrix(&none, &mode), exact.matrix(&none, &mode));
            let damping = (-eigenvalues(&linear)[0].re).max(0.0);
            radius(even - linear) + if odd.is_empty() { 0.0 } else { radius(odd) } - damping
        };
        let each = [-1.0, 1.0].map(displaced);
        each.iter()
            .flat_map(|it| (1..=WAVENUMBERS).map(move |index| at(it, index)))
            .fold(0.0, f64::max)
    }
}

impl Spec {
    /// Returns the transport about the typical levels, at sample points if it varies in space.
    pub(crate) fn transports(&self, parameters: &[f64]) -> Vec<Transport> {
        let levels =
            self.model.transport_depends_on_field().then(|| self.scales(parameters).levels);
        transports(&self.model, &self.grid_at(parameters), parameters, &levels.unwrap_or_default())
    }

    /// Returns the time step at which forward Euler is known to become unstable.
    pub(crate) fn euler_limit(&self, grid: &Grid, parameters: &[f64]) -> f64 {
        match self.profile {
            Some(profile) if !self.model.transport_varies() => {
                profile.theory.dt_limit(grid, parameters)
                    / self.model.wall_stiffness(grid, parameters)
            }
            _ => self.transport_limit(grid, parameters),
        }
    }

    /// Returns the time step at which forward Euler becomes unstable for diffusion and advection.
    pub(crate) fn transport_limit(&self, grid: &Grid, parameters: &[f64]) -> f64 {
        let transports = self.transports(parameters).into_iter();
        let limit =
            transports.map(|transport| dt_limit(grid, &transport)).fold(f64::INFINITY, f64::min);
        limit / self.model.wall_stiffness(grid, parameters)
    }
}
