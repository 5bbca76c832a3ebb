//! Chooses the numerical settings that the user left automatic, from a cell's own length and time
//! scales. The choice depends on the cell's parameters and on the flaws of its earlier attempts,
//! and never on the hardware.

mod chooser;
mod cost;
mod growth;
mod retries;
mod space;
mod step;
#[cfg(test)]
mod tests;

use space::FINER;

use super::{Automatic, Spec, Start};
use crate::discretise::spectral_obstacle;
use crate::domain::{Boundary, Integrator, Landscape, Numerics, Precision};
use crate::model::Transport;
pub(super) use chooser::{Chooser, short};
use chooser::{ROUNDING, digits};
pub(crate) use cost::SINGLE_SIZES;
pub(super) use retries::SIDES;
pub(crate) use retries::{Flaw, LARGEST_SIDE, Retries};

/// The automatic final time of a first attempt is `m * INTERVALS` sampling intervals, where `m` is
/// a whole number up to `MOST_MULTIPLES`.
const INTERVALS: f64 = 500.0;
const MOST_MULTIPLES: f64 = 40.0;
/// Within that limit, a run lasts for this many e-folding times of the base state's leading mode.
const FOLDINGS: f64 = 15.0;
/// A given time of more intervals than this shows that the base state's time scale is not the field's.
const MOST_INTERVALS: f64 = 1e9;
/// An adaptive cell counts time in ticks, of which a sampling interval has this many, and a given
/// final time at least ten times as many.
const TICKS: f64 = 100.0;
/// ETDRK4 has no error control and no GPU form, so it is taken only if it is cheaper by this factor.
/// The second factor is for a start that may have jumps, or regions at an unstable state.
const SPECTRAL_HANDICAP: [f64; 2] = [3.0, 30.0];
/// The same factor under noise.
const NOISY_HANDICAP: f64 = 10.0;
/// Finite differences distort a shape that is carried undamped over this many mesh spacings.
const FARTHEST_CARRIED: f64 = 1000.0;

impl Chooser<'_> {
    /// Returns the numerics and the time step.
    pub fn choose(&self) -> (Numerics, f64) {
        let (spec, retries) = (self.spec, self.retries);
        let is_stable = || {
            self.given_dt
                .is_none_or(|dt| dt < spec.euler_limit(&spec.grid_at(self.values), self.values))
        };
        let keeps_protocol =
            spec.protocol.is_some() && retries.attempts == 0 && spec.model.growth.is_none();
        if !spec.automatic.scheme || keeps_protocol && is_stable() {
            return self.under(spec.integrator);
        }
        // A listed point may have a step of its own, which means forward Euler as `--dt` does.
        if self.given_dt.is_some() && spec.protocol.is_none() || retries.needs_euler() {
            return self.under(Integrator::Euler);
        }
        if spec.model.is_noisy() {
            let euler = self.under(Integrator::Euler);
            if spec.spectral_obstacle(self.values).is_some() {
                return euler;
            }
            let spectral = self.under(Integrator::Etdrk4);
            let is_better = match spec.model.order() {
                3.. => spec.model.has_constant_leading_term(),
                _ => NOISY_HANDICAP * self.cost(&spectral) < self.cost(&euler),
            };
            return if is_better { spectral } else { euler };
        }
        let adaptive = self.under(Integrator::Adaptive);
        if spec.protocol.is_some() {
            return adaptive;
        }
        // After a divergence, a spectral cell becomes adaptive. An adaptive one takes forward Euler,
        // whose stencil keeps a concentration from becoming negative.
        let spectral = self.spectral_rival(&adaptive);
        match (spectral, retries.count(Flaw::Diverged) - i32::from(spectral.is_some())) {
            (Some(spectral), -1) if retries.count(Flaw::Rounding) == 0 => spectral,
            // Explicit steps cost so much more at high order that shorter spectral ones come first.
            (Some(_), 0 | 1) if spec.model.order() > 2 => self.under(Integrator::Etdrk4),
            _ if spec.model.order() > 2 => adaptive,
            (_, ..=0) => adaptive,
            _ => {
                let retries = &retries.without_retry(Flaw::Diverged);
                Chooser { retries, ..*self }.under(Integrator::Euler)
            }
        }
    }

    fn under(&self, integrator: Integrator) -> (Numerics, f64) {
        let (spec, grid) = (self.spec, self.grid(integrator));
        let given_dt = self.given_dt.filter(|_| integrator != Integrator::Adaptive);
        let whole = spec.time_at(self.values);
        let longest = |interval: f64| match integrator {
            Integrator::Adaptive => spec.longest_tick(interval, whole),
            _ => self.longest_step(&self.tightest(&grid), integrator),
        };
        let (interval, time, dt) = if spec.automatic.time {
            let (interval, dt) = match given_dt {
                Some(dt) => ((self.interval() / dt).round().max(1.0) * dt, dt),
                None => {
                    let interval = short(self.interval());
                    (interval, interval / steps_in(interval, longest(interval)))
                }
            };
            let intervals = self.retries.leg_end().unwrap_or(self.first_intervals());
            (interval, digits(intervals * interval, 12), dt)
        } else {
            // A round sampling interval is then a round number of steps, which suits the GPU
            // kernels.
            let span = spec.save_every.unwrap_or(whole);
            let usual = whole / (2.0 * INTERVALS);
            let is_singular =
                integrator == Integrator::Adaptive && self.scales.time * MOST_INTERVALS < whole;
            let interval = step::round_down(if is_singular {
                usual
            } else {
                self.interval().min(usual).max(self.scales.time)
            });
            (
                interval,
                whole * self.retries.leg_end().unwrap_or(1.0),
                given_dt.unwrap_or_else(|| step::dividing(span, longest(interval))),
            )
        };
        let mut numerics = Numerics { grid, integrator, precision: spec.precision, time, interval };
        // The product of two such constants, or of one with a field, may overflow or underflow in
        // float32.
        let is_extreme =
            |constant: &f64| *constant != 0.0 && !(1e-20..1e20).contains(&constant.abs());
        if spec.automatic.precision
            && self.retries.count(Flaw::SinglePrecision) == 0
            && !spec.model.depends_on_time()
            && !self.loses_slow_rates(&numerics, dt)
            && !spec.model.constants(&spec.inputs(self.values)).iter().any(is_extreme)
        {
            numerics.precision = Precision::Single;
        }
        (numerics, dt)
    }

    /// The time in which the base state's leading mode grows or decays by `FOLDINGS` powers of e.
    fn folding_time(&self) -> f64 {
        self.scales.growth.map_or(0.0, |growth| FOLDINGS / growth)
    }

    /// The sampling interval. It is stretched if the reaction has a time scale so slow that the
    /// longest first attempt would end before a pattern had grown.
    fn interval(&self) -> f64 {
        let needed = self.folding_time() / (MOST_MULTIPLES * INTERVALS);
        needed.min(self.scales.slowest_time).max(self.scales.time)
    }

    fn first_intervals(&self) -> f64 {
        INTERVALS * steps_in(self.folding_time() / self.interval(), INTERVALS).min(MOST_MULTIPLES)
    }

    /// The time at which the cell's last leg ends.
    pub(in crate::spec) fn final_time(&self, numerics: &Numerics) -> f64 {
        if !self.spec.automatic.time {
            return self.spec.time_at(self.values);
        }
        let last = self.retries.legs.last();
        last.map_or(numerics.time, |leg| digits(leg.end * numerics.interval, 12))
    }

    /// Returns the numerics of ETDRK4 if it suits this cell better than the `adaptive` ones.
    fn spectral_rival(&self, adaptive: &(Numerics, f64)) -> Option<(Numerics, f64)> {
        if self.spec.model.has_steps() || self.spec.spectral_obstacle(self.values).is_some() {
            return None;
        }
        let retries = &self.retries.without_any(Flaw::Diverged);
        let spectral = Chooser { retries, ..*self }.under(Integrator::Etdrk4);
        let is_smooth = self.is_from_noise()
            || matches!(self.start, Start::Cell(..) | Start::Landscape(Landscape::Fourier(_)));
        // Beyond second order, jumps are smoothed at once, and explicit steps shrink as dx^4 or faster.
        match self.spec.model.order() {
            3.. if self.spec.model.has_constant_leading_term() => return Some(spectral),
            _ if self.spec.model.transport_depends_on_field()
                || self.spec.model.depends_on_time() =>
            {
                return None;
            }
            _ => {}
        }
        let handicap = SPECTRAL_HANDICAP[usize::from(!is_smooth)];
        let is_cheap = handicap * self.cost(&spectral) < self.cost(adaptive);
        (is_cheap || self.carries_far(&adaptive.0)).then_some(spectral)
    }

    /// Whether some species is advected over many mesh spacings before its reaction or its
    /// diffusion has smoothed a shape of a few spacings.
    fn carries_far(&self, numerics: &Numerics) -> bool {
        let (transport, dx) = (self.transport(), numerics.grid.dx());
        (0..transport.diffusion.nrows()).any(|species| {
            let own = (species, species);
            let speed = transport.advection.iter().map(|it| it[own].abs()).fold(0.0, f64::max);
            let reaction = self.scales.base.as_ref().map_or(0.0, |base| base.jacobian[own].abs());
            let damping = reaction + 0.1 * transport.diffusion[own] / (dx * dx);
            speed * numerics.time.min(damping.recip()) > FARTHEST_CARRIED * dx
        })
    }

    fn is_from_noise(&self) -> bool {
        self.start.is_noise() && !self.retries.has_structure()
    }

    fn transport(&self) -> &Transport {
        &self.scales.typical.transport
    }
}

/// Returns the least number of steps, each at most `longest`, that make up `span`.
fn steps_in(span: f64, longest: f64) -> f64 {
    (span / longest * (1.0 - ROUNDING)).ceil().max(1.0)
}

impl Spec {
    /// Names the feature that rules out ETDRK4 at these parameter values, if there is one.
    pub(super) fn spectral_obstacle(&self, values: &[f64]) -> Option<&'static str> {
        let transport = &self.transports(values)[0];
        let sides = self.grid.mesh.sides();
        let advects = (0..3).any(|axis| {
            sides[axis] > 1 && self.grid.boundary[axis].has_walls() && transport.advects_along(axis)
        });
        match self.grid.boundary {
            _ if self.model.shape.is_some() => Some("a shape"),
            _ if self.model.growth.is_some() => Some("a growing domain"),
            boundary if boundary.any(Boundary::Dirichlet) => Some("dirichlet walls"),
            _ if self.model.walls.are_general => Some("the conditions of --wall"),
            _ if self.model.transport_varies() => {
                Some("diffusion or advection that varies in space")
            }
            _ if advects => Some("advection between walls"),
            _ => spectral_obstacle(&self.model, &self.grid),
        }
    }

    /// Whether a cell that has a flaw may be run again with other numerics.
    pub fn may_retry(&self) -> bool {
        let Automatic { size, length, time, scheme, .. } = self.automatic;
        size || length || time || scheme || self.has_automatic_dt()
    }

    /// Whether this cell may be run again for any reason: with other numerics, or from another start.
    pub fn may_restart(&self, cell: usize) -> bool {
        self.may_retry()
            || self.automatic.precision
            || self.is_searched(cell)
            || self.model.growth.is_some()
    }

    pub fn has_automatic_dt(&self) -> bool {
        self.axes[self.dt_axis()].given.as_ref().is_some_and(|given| given.formula().is_some())
    }
}

impl Spec {
    fn longest_tick(&self, interval: f64, time: f64) -> f64 {
        let is_short = !self.automatic.time && time > 0.0;
        (if is_short { interval.min(time / 10.0) } else { interval }) / TICKS
    }

    /// The unit in which an adaptive cell with these `numerics` counts time.
    pub fn tick(&self, numerics: &Numerics) -> f64 {
        let longest = self.longest_tick(numerics.interval, numerics.time);
        if self.automatic.time {
            longest
        } else {
            step::dividing(self.save_every.unwrap_or(numerics.time), longest)
        }
    }

    /// Returns the sampling interval of a cell with these parameters whose final time is given.
    pub fn sample_interval(&self, parameters: &[f64]) -> f64 {
        step::round_down(self.scales(parameters).time)
    }
}
