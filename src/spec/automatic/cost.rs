//! Estimates the work of a cell under each scheme, and the precision that it needs.

use super::chooser::{Chooser, ROUNDING};
use crate::discretise::{Family, StabilityLimits};
use crate::domain::{Integrator, Numerics, Precision};
use crate::spec::{Cell, Spec};

/// The approximate costs of an adaptive stage and of an ETDRK4 step, in Euler steps on the same mesh.
const STAGE_COST: f64 = 2.0;
const SPECTRAL_COST: f64 = 90.0;
/// ETDRK4 processes this many mesh lines at once, so a mesh with fewer lines costs no less.
const SPECTRAL_LINES: usize = 32;
/// The steps that accuracy typically allows, in sampling intervals: while a pattern settles, and
/// while it oscillates or travels.
const TYPICAL_STEPS: [f64; 2] = [3.0, 0.5];
/// The time scale on which a pattern rearranges itself is at least about this many sampling
/// intervals.
const REARRANGING: f64 = 50.0;
/// The least `rate * dt` for which float32 is used. A relaxation at that rate then stalls within a
/// relative distance of 3e-4 from its limit.
const LEAST_CHANGE: f64 = 2e-4;
/// A stage of a long adaptive step changes the field as much as an Euler step of this over the
/// spectral radius.
const STAGE_REACH: f64 = 100.0;
/// The squares of values outside this range come near the limits of float32.
pub(crate) const SINGLE_SIZES: std::ops::Range<f64> = 1e-12..1e12;
/// Below this tolerance, an adaptive cell takes float64.
const LEAST_SINGLE_TOLERANCE: f64 = 1e-5;

impl Chooser<'_> {
    fn limits(&self, numerics: &Numerics) -> StabilityLimits {
        StabilityLimits::new(&self.spec.model, self.values, &numerics.grid, numerics.precision)
    }

    /// The expected number of steps or, under the adaptive scheme, of stages.
    fn work(&self, numerics: &Numerics, dt: f64) -> f64 {
        if numerics.integrator != Integrator::Adaptive {
            return (numerics.time / dt).round();
        }
        let leading = self.scales.base.as_ref().map(|base| base.eigenvalues()[0]);
        let moves = !self.is_from_noise() || leading.is_some_and(|it| it.re > 0.0);
        let (limits, accurate) =
            (self.limits(numerics), TYPICAL_STEPS[usize::from(moves)] * numerics.interval);
        // A state with a singular Jacobian, as under a square root, may never be visited.
        let rate = limits.transport_rate + self.scales.stiffness.min(1e6 / numerics.interval);
        let cost = |it| StabilityLimits::cost(it, accurate.min(limits.longest(it, rate)), rate);
        numerics.time * Family::BOTH.map(cost).into_iter().fold(f64::INFINITY, f64::min)
    }

    /// Returns the cost of a run per unit length, area or volume of the domain. The unit of cost is one
    /// Euler step of one mesh point in float32.
    pub(super) fn cost(&self, &(numerics, dt): &(Numerics, f64)) -> f64 {
        let mesh = numerics.grid.mesh;
        let lines = (mesh.ny * mesh.nz).max(SPECTRAL_LINES / 2);
        let step = match numerics.integrator {
            Integrator::Euler => mesh.points() as f64,
            Integrator::Adaptive => STAGE_COST * mesh.points() as f64,
            Integrator::Etdrk4 => SPECTRAL_COST * (mesh.nx.max(SPECTRAL_LINES) * lines) as f64,
        };
        let volume = numerics.grid.length.powi(mesh.dimensions() as i32);
        step * numerics.precision.words() as f64 * self.work(&numerics, dt) / volume
    }

    /// The relative change in one step or stage, at the slowest rate that matters within the run.
    fn least_change(&self, numerics: &Numerics, dt: f64) -> f64 {
        let (scales, is_adaptive) = (self.scales, numerics.integrator == Integrator::Adaptive);
        let dt = match is_adaptive {
            true => {
                let single = Numerics { precision: Precision::Single, ..*numerics };
                STAGE_REACH / (self.limits(&single).transport_rate + scales.stiffness)
            }
            false => dt,
        };
        let rearranging = 1.0 / (REARRANGING * numerics.interval);
        let slowest =
            scales.growth.unwrap_or(rearranging).min(rearranging).max(10.0 / numerics.time);
        slowest * dt
    }

    /// Returns whether float32 would round away the slowest change that matters within the run.
    pub(super) fn loses_slow_rates(&self, numerics: &Numerics, dt: f64) -> bool {
        let (scales, is_adaptive) = (self.scales, numerics.integrator == Integrator::Adaptive);
        self.least_change(numerics, dt) < LEAST_CHANGE * (1.0 - ROUNDING)
            || scales.spans.iter().any(|span| !SINGLE_SIZES.contains(span))
            || scales.spans != scales.levels
            // Nothing restores a conserved sum, so its rounding errors add up.
            || scales.base.as_ref().is_some_and(|base| base.conserved > 0)
            || is_adaptive && self.spec.tolerance() < LEAST_SINGLE_TOLERANCE
    }
}

impl Spec {
    fn chooser<'a>(&'a self, cell: &'a Cell) -> Chooser<'a> {
        let Cell { parameters, scales, retries, .. } = cell;
        let start = &self.starts[cell.start];
        Chooser { spec: self, values: &parameters.values, scales, start, retries, given_dt: None }
    }

    /// The number of steps that `cell` takes or, if they are adaptive, an estimate of its stages.
    pub fn expected_work(&self, cell: &Cell) -> f64 {
        self.chooser(cell).work(&cell.numerics, cell.parameters.dt)
    }

    /// Returns whether float32 would round away the slow changes of `cell`.
    pub fn loses_slow_rates(&self, cell: &Cell) -> bool {
        self.chooser(cell).loses_slow_rates(&cell.numerics, cell.parameters.dt)
    }

    /// The same, for a field that has varied by only this `share` of its size.
    pub fn loses_changes_of(&self, cell: &Cell, share: f64) -> bool {
        share < 0.1
            && share * self.chooser(cell).least_change(&cell.numerics, cell.parameters.dt)
                < LEAST_CHANGE
    }

    /// A step at which forward Euler is stable for `cell` on the fourth-order differences.
    pub fn stable_step(&self, cell: &Cell) -> f64 {
        let rate = self.chooser(cell).limits(&cell.numerics).transport_rate;
        0.5 / (rate + 10.0 * cell.scales.stiffness)
    }
}
