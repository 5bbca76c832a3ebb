//! Tests whether a cell has converged to a linearly stable uniform state, or has died out. It can then
//! stop early, since its field is its final state.

use super::abundance::Abundance;
use super::bounded::Modes;
use crate::domain::{Differences, Field, Integrator, Numerics, Probe, narrowed};
use crate::measure::range;
use crate::profile::Profile;
use crate::spec::{Cell, Spec};
use crate::stability::State;

/// A field has converged when its maximum distance from a state, relative to each species' span, is
/// below this.
const ARRIVED: f64 = 1e-4;
/// With a small time step, float32 stalls before `ARRIVED`. The tolerance then grows up to this.
const STALLED: f64 = 2e-3;
/// The tolerance is also at most this fraction of the distance to any other uniform state.
const SHARE_OF_GAP: f64 = 0.01;

/// The uniform steady states to which one cell may converge. Their stability is tested separately.
pub(crate) struct UniformStates {
    numerics: Numerics,
    dt: f64,
    /// Whether neither a wall nor a place brings anything into an empty domain.
    is_closed: bool,
    differences: Differences,
    /// The modes of the domain, unless they are those of the grid's own boundary.
    modes: Option<Modes>,
    pub states: Vec<State>,
    pub levels: Vec<f64>,
    /// A profile has an exact test for convergence to its ground state, which needs no earlier
    /// check.
    profile: Option<&'static Profile>,
    parameters: Vec<f64>,
}

impl UniformStates {
    pub fn new(spec: &Spec, cell: &Cell) -> Self {
        let Cell { parameters, scales, numerics, .. } = cell;
        // Under noise or forcing, a field may leave a state that it has reached.
        let model = &spec.model;
        let can_rest = model.is_homogeneous() && model.is_autonomous();
        let is_uniform = can_rest && !model.has_open_walls();
        // Walls that treat the species differently can destabilise a state that is stable in the bulk.
        let has_theory = !model.walls.are_general || model.fixed_sides().is_some();
        let mut states = scales.states.clone();
        states
            .retain(|state| can_rest && has_theory && scales.fits_walls(model, state, parameters));
        Self {
            numerics: *numerics,
            modes: (model.walls.are_general && !states.is_empty()).then(|| cell.modes(spec, 0.0)),
            dt: parameters.dt,
            is_closed: is_uniform,
            differences: Differences::of(numerics.integrator, &spec.model),
            states,
            levels: scales.spans.clone(),
            profile: spec.profile.filter(|_| is_uniform),
            parameters: parameters.values.clone(),
        }
    }

    /// Returns the state nearest to a field whose species have these `ranges`, and the distance
    /// `max |u - u*| / span` over all points and species.
    pub fn nearest(&self, ranges: &[[f32; 2]]) -> Option<(&State, f64)> {
        let distances = self.states.iter().map(|state| (state, self.distance(ranges, state)));
        // Of two states that coincide on a fold, the later is the base state.
        distances.rev().min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn distance(&self, ranges: &[[f32; 2]], state: &State) -> f64 {
        let farthest = |((&[low, high], value), level): ((&[f32; 2], &f64), &f64)| {
            (value - f64::from(low)).max(f64::from(high) - value) / level
        };
        ranges.iter().zip(&state.values).zip(&self.levels).map(farthest).fold(0.0, f64::max)
    }

    /// Returns the largest linear growth rate about `state` among the modes of the grid.
    pub fn growth(&self, state: &State) -> f64 {
        match &self.modes {
            Some(Modes::Only(wavenumbers)) => state.on_modes(wavenumbers).1.growth,
            Some(_) => state.peak().growth,
            None => state.growth_on(
                &self.numerics.grid,
                self.numerics.integrator,
                self.differences,
                self.dt,
            ),
        }
    }

    /// Returns the largest growth rate of any state at which a part of `start` lies, but not all of
    /// it, or 0. A point lies at a state if it is `within` this fraction of each species' span.
    pub fn invasion_rate(&self, start: &Field, within: f64) -> f64 {
        let is_invaded = |state: &&State| {
            let is_at_state = |point: &usize| {
                let mut species = start.each_species().zip(&state.values).zip(&self.levels);
                species.all(|((values, own), span)| (values[*point] - own).abs() < within * span)
            };
            let points = start.mesh.points();
            (points.div_ceil(20)..points).contains(&(0..points).filter(is_at_state).count())
        };
        self.states.iter().filter(is_invaded).map(|state| self.growth(state)).fold(0.0, f64::max)
    }

    /// Returns whether a cell has converged to a uniform state. Its distance must be within the
    /// tolerance, and no greater than the distance `before` at the last check. Every mode of the
    /// grid must also decay, or else the flat field is about to leave the state.
    pub fn has_arrived(&self, probe: &Probe, before: Option<f64>) -> bool {
        if self.profile.is_some_and(|it| it.theory.has_died_out(&self.parameters, &probe.ranges)) {
            return true;
        }
        self.nearest(&probe.ranges).zip(before).is_some_and(|((state, now), before)| {
            now < STALLED
                && now <= before
                && now < self.tolerance(state)
                // The uniform mode of a conserved sum is neutral.
                && self.growth(state) * self.dt < if state.conserved > 0 { 1e-12 } else { -1e-14 }
        })
    }

    /// Whether every species has died out, where the reaction is singular at zero, as `u v / (u + v)` is.
    /// Going on would only let underflow change the rates.
    pub fn is_empty_domain(&self, abundances: &[Abundance]) -> bool {
        self.states.iter().all(|state| state.values.iter().any(|&value| value != 0.0))
            && self.is_closed
            && abundances.iter().zip(&self.levels).all(|(it, &span)| it.has_died_out(span))
    }

    fn tolerance(&self, state: &State) -> f64 {
        if let Some(profile) = self.profile {
            return if state.values[profile.activator] == 0.0 { 0.0 } else { ARRIVED };
        }
        // Near a uniform state, an adaptive step is longer than a sampling interval.
        let is_adaptive = self.numerics.integrator == Integrator::Adaptive;
        let step = if is_adaptive { self.numerics.interval } else { self.dt };
        let stall = 2.0 * self.numerics.precision.epsilon() / (step * state.peak().growth.abs());
        let own: Vec<_> = state.values.iter().map(|&value| [value as f32; 2]).collect();
        let others = self.states.iter().filter(|other| other.values != state.values);
        let gaps = others.map(|other| SHARE_OF_GAP * self.distance(&own, other));
        gaps.fold(stall.clamp(ARRIVED, STALLED), f64::min)
    }
}

/// The least and the greatest value of each species, as a probe gives them.
pub(crate) fn ranges_of(field: &Field) -> Vec<[f32; 2]> {
    field.each_species().map(|values| range(&narrowed(values)).map(|end| end as f32)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Returns whether a flat field stops early at the distance `now` from uniform state number
    /// `which`, at the parameters `point`.
    fn stops(point: serde_json::Value, which: usize, now: f64, before: Option<f64>) -> bool {
        let spec = Spec::from_json(&point).unwrap();
        let cell = spec.some_cells(1).remove(0);
        let scales = &cell.scales;
        let values = scales.states[which].values.iter().zip(&scales.levels);
        let ranges = values.map(|(value, level)| [(value + now * level) as f32; 2]).collect();
        UniformStates::new(&spec, &cell)
            .has_arrived(&Probe { finite: true, ranges, change: 0.0 }, before)
    }

    #[test]
    fn red_needs_both_species_to_have_arrived() {
        let is_red = |u, v, feed, kill| {
            crate::profiles::PROFILES[0].theory.has_died_out(&[feed, kill], &[[u, 1.0], [0.0, v]])
        };
        assert!(is_red(0.9995, 5e-4, 0.02, 0.06));
        assert!(!is_red(0.998, 0.0, 0.02, 0.06));
        assert!(!is_red(1.0, 2e-3, 0.02, 0.06));
        assert!(!is_red(1.0, 5e-4, 4e-4, 4e-4));
    }

    #[test]
    fn blue_needs_to_be_near_approaching_and_stable() {
        let stops = |now, before, feed: f64, kill: f64| {
            stops(json!({"feed": feed, "kill": kill}), 2, now, before)
        };
        assert!(stops(5e-5, Some(6e-5), 0.05, 0.05));
        assert!(!stops(2e-4, Some(3e-4), 0.05, 0.05));
        assert!(!stops(5e-5, Some(4e-5), 0.05, 0.05));
        assert!(!stops(5e-5, None, 0.05, 0.05));
        assert!(!stops(0.0, Some(1.0), 0.055, 0.0618), "Turing-unstable");
        assert!(!stops(0.0, Some(1.0), 0.02, 0.045), "unstable only under forward Euler");
    }

    #[test]
    fn any_model_stops_on_its_stable_states_alone() {
        let nagumo = |which| stops(json!({"model": "nagumo"}), which, 1e-5, Some(1.0));
        assert_eq!([0, 1, 2].map(nagumo), [true, false, true]);
        let brusselator =
            |b: f64| stops(json!({"model": "brusselator", "set": {"b": b}}), 0, 1e-5, Some(1.0));
        assert_eq!([6.6, 6.8].map(brusselator), [true, false]);
        let conserved = json!({"equation": {"u": "lap(u) + v - u", "v": "lap(v) + u - v"}});
        assert!(!stops(conserved.clone(), 0, 0.0, Some(1.0)));
        assert!(stops(
            json!({"equation": conserved["equation"], "total": {"u+v": 2}}),
            0,
            0.0,
            Some(1.0)
        ));
    }
}
