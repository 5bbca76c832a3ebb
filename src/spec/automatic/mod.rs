//! Chooses the numerical settings that the user left automatic, from a cell's own length and time
//! scales. The choice depends on the cell's parameters and on the flaws of its earlier attempts,
//! and never on the hardware.

mod chooser;
mod retries;
mod space;
mod step;
#[cfg(test)]
mod tests;

use super::{Automatic, Spec, Start};
use crate::domain::{Boundary, Integrator, Landscape, Numerics, Precision};
use crate::model::Transport;
use crate::stability::Scales;
pub(super) use chooser::{Chooser, short};
use chooser::{ROUNDING, digits};
pub(super) use retries::SIDES;
pub(crate) use retries::{Flaw, Retries};

/// The automatic final time of a first attempt is `m * INTERVALS` sampling intervals, where `m` is
/// a whole number within `MULTIPLES`.
const INTERVALS: f64 = 1000.0;
const MULTIPLES: [f64; 2] = [2.0, 20.0];
/// Within those limits, a run lasts for this many e-folding times of the base state's leading mode.
const FOLDINGS: f64 = 30.0;
/// The factor on the final time after an attempt that has not settled.
const LONGER: f64 = 4.0;
/// The approximate cost of an ETDRK4 step, in Euler steps on the same mesh.
const SPECTRAL_COST: f64 = 80.0;
/// ETDRK4 is far more accurate than Euler, so it is preferred up to this ratio of their costs.
const SPECTRAL_FAVOUR: f64 = 2.0;
/// ETDRK4 processes this many mesh lines at once, so a mesh with fewer lines costs no less.
const SPECTRAL_LINES: usize = 32;
/// The time scale on which a pattern rearranges itself is at least about this many sampling
/// intervals.
const REARRANGING: f64 = 50.0;
/// The least `rate * dt` for which float32 is used. A relaxation at that rate then stalls within a
/// relative distance of 3e-4 from its limit.
const LEAST_CHANGE: f64 = 2e-4;

impl Chooser<'_> {
    /// Returns the numerics and the time step.
    pub fn choose(&self) -> (Numerics, f64) {
        if !self.spec.automatic.scheme {
            return self.under(self.spec.integrator);
        }
        // If a first attempt with ETDRK4 diverged, the switch to Euler's far shorter step already
        // counts as one retry.
        let began_spectral = self.retries.attempts > 0
            && Chooser { retries: &Retries::default(), ..*self }.choose().0.integrator
                == Integrator::Etdrk4;
        let retries = &if began_spectral {
            self.retries.without_retry(Flaw::Diverged)
        } else {
            self.retries.clone()
        };
        let euler = Chooser { retries, ..*self }.under(Integrator::Euler);
        if !self.suits_spectral() {
            return euler;
        }
        let spectral = self.under(Integrator::Etdrk4);
        let is_cheap = cost(&spectral) < SPECTRAL_FAVOUR * cost(&euler);
        if is_cheap || self.is_biased(euler.1, euler.0.time) { spectral } else { euler }
    }

    fn under(&self, integrator: Integrator) -> (Numerics, f64) {
        let (spec, grid) = (self.spec, self.grid(integrator));
        let longest = || self.longest_step(&grid, integrator);
        let (interval, time, dt) = if spec.automatic.time {
            let (interval, dt) = match self.given_dt {
                Some(dt) => ((self.scales.time / dt).round().max(1.0) * dt, dt),
                None => {
                    let interval = short(self.scales.time);
                    (interval, interval / steps_in(interval, longest()))
                }
            };
            (interval, digits(self.intervals() * interval, 12), dt)
        } else {
            // A round sampling interval is then a round number of steps, which suits the GPU
            // kernels.
            let span = spec.save_every.unwrap_or(spec.time);
            let dt = self.given_dt.unwrap_or_else(|| step::dividing(span, longest()));
            (step::round_down(self.scales.time), spec.time, dt)
        };
        let mut numerics = Numerics { grid, integrator, precision: spec.precision, time, interval };
        // The product of two such constants, or of one with a field, may overflow or underflow in
        // float32.
        let is_extreme =
            |constant: &f64| *constant != 0.0 && !(1e-20..1e20).contains(&constant.abs());
        if spec.automatic.precision
            && !loses_slow_rates(self.scales, &numerics, dt)
            && !spec.model.constants(&spec.inputs(self.values)).iter().any(is_extreme)
        {
            numerics.precision = Precision::Single;
        }
        (numerics, dt)
    }

    fn intervals(&self) -> f64 {
        let needed = self.scales.growth.map_or(0.0, |growth| FOLDINGS / growth / self.scales.time);
        let multiple = steps_in(needed, INTERVALS).clamp(MULTIPLES[0], MULTIPLES[1]);
        INTERVALS * multiple * LONGER.powi(self.retries.count(Flaw::Unsettled))
    }

    /// Returns whether ETDRK4 suits this cell. A spectral scheme has Gibbs oscillations at a jump,
    /// and its rounding errors seed an unstable state ahead of a front. It may also drive a nearly
    /// extinct species negative, and then diverges whatever the time step.
    fn suits_spectral(&self) -> bool {
        matches!(
            self.start,
            Start::Noise | Start::Cell(..) | Start::Landscape(Landscape::Fourier(_))
        ) && !self.spec.model.has_steps()
            && self.retries.count(Flaw::Diverged) < 2
            && self.spec.spectral_obstacle(self.values).is_none()
    }

    /// Returns whether forward Euler would bias the growth rate of an oscillation about the base
    /// state by over 10%: `Im(λ)^2 dt / 2 > 0.1 max(|Re(λ)|, 1 / time)` for some eigenvalue λ.
    fn is_biased(&self, dt: f64, time: f64) -> bool {
        let rates = self.scales.base.iter().flat_map(|base| base.eigenvalues());
        rates
            .into_iter()
            .any(|rate| rate.im.powi(2) * dt / 2.0 > 0.1 * rate.re.abs().max(1.0 / time))
    }

    fn transport(&self) -> Transport {
        self.spec.model.transport(&self.spec.inputs(self.values))
    }
}

/// Returns the cost of a run per unit length, area or volume of the domain. The unit of cost is one
/// Euler step of one mesh point in float32.
fn cost(&(numerics, dt): &(Numerics, f64)) -> f64 {
    let mesh = numerics.grid.mesh;
    let step = match numerics.integrator {
        Integrator::Euler => mesh.points() as f64,
        Integrator::Etdrk4 => {
            SPECTRAL_COST
                * (mesh.nx.max(SPECTRAL_LINES) * (mesh.ny * mesh.nz).max(SPECTRAL_LINES / 2)) as f64
        }
    };
    step * numerics.precision.words() as f64 * numerics.time
        / dt
        / numerics.grid.length.powi(mesh.dimensions() as i32)
}

/// Returns whether float32 would round away the slowest change that matters within the run.
pub(crate) fn loses_slow_rates(scales: &Scales, numerics: &Numerics, dt: f64) -> bool {
    let rearranging = 1.0 / (REARRANGING * numerics.interval);
    let slowest = scales.growth.unwrap_or(rearranging).min(rearranging).max(10.0 / numerics.time);
    // The squares of such values come near the limits of float32.
    let is_extreme = scales.spans.iter().any(|span| !(1e-12..1e12).contains(span));
    slowest * dt < LEAST_CHANGE * (1.0 - ROUNDING) || is_extreme || scales.spans != scales.levels
}

/// Returns the least number of steps, each at most `longest`, that make up `span`.
fn steps_in(span: f64, longest: f64) -> f64 {
    (span / longest * (1.0 - ROUNDING)).ceil().max(1.0)
}

impl Spec {
    /// Names the feature that rules out ETDRK4 at these parameter values, if there is one.
    pub(super) fn spectral_obstacle(&self, values: &[f64]) -> Option<&'static str> {
        let transport = self.model.transport(&self.inputs(values));
        let sides = self.grid.mesh.sides();
        let advects = (0..3).any(|axis| sides[axis] > 1 && transport.advects_along(axis));
        match self.grid.boundary {
            Boundary::Dirichlet => Some("dirichlet walls"),
            _ if self.model.transport_varies() => {
                Some("diffusion or advection that varies in space")
            }
            Boundary::Neumann if advects => Some("advection between walls"),
            _ => None,
        }
    }

    /// Whether a cell that has a flaw may be run again with other numerics.
    pub fn may_retry(&self) -> bool {
        let Automatic { size, length, time, .. } = self.automatic;
        size || length || time || self.has_automatic_dt()
    }

    pub fn has_automatic_dt(&self) -> bool {
        self.axes[self.dt_axis()].given.as_ref().is_some_and(|given| given.formula().is_some())
    }
}

impl Spec {
    /// Returns the sampling interval of a cell with these parameters whose final time is given.
    pub fn sample_interval(&self, parameters: &[f64]) -> f64 {
        step::round_down(self.scales(parameters).time)
    }
}
