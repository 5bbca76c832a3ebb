//! Finding the uniform steady states, by Newton's method from many starts.

use nalgebra::{Matrix4, Vector4};

use super::{NEUTRAL, State};
use crate::expression::Inputs;
use crate::model::Model;

/// The sizes at which the search begins, since a model may be written in any units.
const MAGNITUDES: [f64; 9] = [1.0, 0.2, 5.0, 1e-2, 1e2, 1e-5, 1e5, 1e-9, 1e9];
/// What each species' start is multiplied by, in turn.
const FACTORS: [f64; 7] = [1.0, 0.0, 0.37, -1.0, 2.9, 0.06, 11.0];
/// The starts at each magnitude, and around each state that has been found, per species.
const STARTS: usize = 5;
const MOST_ITERATIONS: usize = 60;
const LARGEST: f64 = 1e15;
/// More than this are a periodic function's endless row. Those nearest to zero are kept.
const MOST_STATES: usize = 32;
/// A reaction is at rest when it is this small beside its terms.
const AT_REST: f64 = 1e-12;
/// States that differ by less than this share are one. A double root is known to about 1e-8.
const ALIKE: f64 = 1e-6;

/// Every state that the search finds, in the order of the first species. Where states form a
/// continuum, as they do when a sum is conserved, one stands for all.
pub(crate) fn uniform_states(model: &Model, parameters: &[f64]) -> Vec<State> {
    let count = model.species.len();
    let mut search = Search { model, parameters, states: Vec::new() };
    for (round, magnitude) in MAGNITUDES.into_iter().enumerate() {
        for index in 0..STARTS * count {
            search
                .try_from(varied(&vec![magnitude; count], index + round * usize::from(index > 1)));
        }
    }
    let mut next = 0;
    while next < search.states.len().min(MOST_STATES) {
        let own = search.states[next].values.clone();
        (2..2 + STARTS * count).for_each(|index| search.try_from(varied(&own, index)));
        for other in 0..next {
            for share in [0.5, 0.03, 0.97] {
                let ends = own.iter().zip(&search.states[other].values);
                search.try_from(ends.map(|(own, other)| own + share * (other - own)).collect());
            }
        }
        next += 1;
    }
    search.finish()
}

/// The states that Newton's method reaches from `nearby` ones.
pub(crate) fn states_near<'a>(
    model: &Model,
    parameters: &[f64],
    nearby: impl Iterator<Item = &'a State>,
) -> Vec<State> {
    let mut search = Search { model, parameters, states: Vec::new() };
    nearby.for_each(|state| search.try_from(state.values.clone()));
    search.finish()
}

/// The state that patterns are thought to grow from: no saddle, not negative, with as many species
/// present as can be, and with the most of `watched`. Each wish counts for more than the next.
pub(crate) fn base_state(states: &[State], watched: usize) -> Option<&State> {
    let merits = |state: &State| {
        let growing = state.eigenvalues().iter().filter(|value| value.re > 0.0).count();
        let is_negative = state.values.iter().any(|&value| value < 0.0);
        (growing % 2 == 0, !is_negative, state.values.iter().filter(|&&value| value != 0.0).count())
    };
    states.iter().max_by(|a, b| {
        merits(a).cmp(&merits(b)).then(a.values[watched].total_cmp(&b.values[watched]))
    })
}

/// The first few scale all species alike, and the rest each in its own way.
fn varied(values: &[f64], index: usize) -> Vec<f64> {
    let turn = index / 4;
    let factor = |species: usize| FACTORS[(index + species * (turn + species * (turn / 2))) % 7];
    values.iter().enumerate().map(|(species, value)| value * factor(species)).collect()
}

struct Search<'a> {
    model: &'a Model,
    parameters: &'a [f64],
    states: Vec<State>,
}

/// Newton's method at one point.
struct Step {
    /// The largest reaction, as a share of its terms.
    unrest: f64,
    change: Option<Vector4<f64>>,
}

impl Search<'_> {
    fn inputs<'a>(&'a self, species: &'a [f64]) -> Inputs<'a> {
        Inputs { species, ..Inputs::of(self.parameters) }
    }

    fn is_known(&self, values: &[f64], tolerance: f64) -> bool {
        let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * a.abs().max(b.abs());
        self.states.iter().any(|state| state.values.iter().zip(values).all(is_near))
    }

    fn try_from(&mut self, start: Vec<f64>) {
        let is_new = |root: &Vec<f64>| !self.is_known(root, ALIKE) && !self.is_beside_pole(root);
        let Some(values) = self.root(start).filter(is_new) else { return };
        let state = State { jacobian: self.model.jacobian(&self.inputs(&values)), values };
        let is_degenerate = |state: &State| {
            let rounding = NEUTRAL * state.fastest_rate();
            state.eigenvalues().iter().any(|value| value.re.hypot(value.im) <= rounding)
        };
        // Far out, a reaction such as exp(-u) underflows to a false continuum.
        let is_dead =
            state.jacobian.amax() == 0.0 && state.values.iter().any(|value| value.abs() > 1.0);
        let is_repeat = is_degenerate(&state) && self.states.iter().any(is_degenerate);
        if !is_dead && !is_repeat {
            self.states.push(state);
        }
    }

    /// The residual f/(u df/du) is small right beside a pole too. At a root, changing some species by
    /// the share [`ALIKE`] makes |f| far larger, and at a pole it does not.
    fn is_beside_pole(&self, values: &[f64]) -> bool {
        let reaction = |values: &[f64]| self.model.react(&self.inputs(values));
        let changed = |species: usize| {
            let mut values = values.to_vec();
            values[species] *= 1.0 + ALIKE;
            reaction(&values)
        };
        let (here, nearby) = (reaction(values), Vec::from_iter((0..values.len()).map(changed)));
        (0..values.len()).any(|row| nearby.iter().all(|it| it[row].abs() < 2.0 * here[row].abs()))
    }

    fn root(&self, start: Vec<f64>) -> Option<Vec<f64>> {
        let mut values = start.clone();
        let mut best = (f64::INFINITY, start.clone());
        for _ in 0..MOST_ITERATIONS {
            let step = self.step(&values);
            if step.unrest < best.0 {
                best = (step.unrest, values.clone());
            } else if best.0 < AT_REST {
                break;
            }
            let Some(change) = step.change.filter(|_| step.unrest > 0.0) else { break };
            for (value, change) in values.iter_mut().zip(&change) {
                // A species that is on its way to zero would never quite arrive.
                let next = *value - change;
                *value = if next.abs() < 1e-9 * value.abs() { 0.0 } else { next };
            }
            if values.iter().any(|value| value.abs() > LARGEST) || self.is_known(&values, ALIKE) {
                return None;
            }
        }
        let (unrest, values) = if best.0 < AT_REST { best } else { (best.0, values) };
        let size = values.iter().fold(0.0, |size: f64, value| size.max(value.abs()));
        let is_trace = |value: f64, start: f64| value.abs() < 1e-13 * size.max(start.abs());
        let without_traces = values.iter().zip(start);
        let without_traces: Vec<_> = without_traces
            .map(|(&value, start)| if is_trace(value, start) { 0.0 } else { value })
            .collect();
        if self.step(&without_traces).unrest < AT_REST {
            return Some(without_traces);
        }
        (unrest < AT_REST).then_some(values)
    }

    fn step(&self, values: &[f64]) -> Step {
        let count = values.len();
        let results = self.model.react(&self.inputs(values));
        let mut reaction = Vector4::zeros();
        let mut jacobian = Matrix4::identity();
        let mut unrest: f64 = 0.0;
        for (species, row) in results[count..].chunks(count).enumerate() {
            reaction[species] = results[species];
            (0..count).for_each(|column| jacobian[(species, column)] = row[column]);
            let terms: f64 =
                row.iter().zip(values).map(|(slope, value)| (slope * value).abs()).sum();
            if reaction[species] != 0.0 {
                let share = reaction[species].abs() / terms;
                unrest =
                    unrest.max(if terms.is_finite() && share >= 0.0 { share } else { f64::MAX });
            }
        }
        let change = jacobian.lu().solve(&reaction).or_else(|| {
            // The shortest step that does as well as any.
            let normal = jacobian.transpose() * jacobian;
            let damping = Matrix4::identity() * 1e-13 * normal.amax();
            (normal + damping).lu().solve(&(jacobian.transpose() * reaction))
        });
        Step { unrest, change: change.filter(|change| change.iter().all(|part| part.is_finite())) }
    }

    fn finish(mut self) -> Vec<State> {
        let size = |state: &State| state.values.iter().map(|value| value.abs()).sum::<f64>();
        self.states.sort_by(|a, b| size(a).total_cmp(&size(b)));
        self.states.truncate(MOST_STATES);
        self.states.sort_by(|a, b| a.values.partial_cmp(&b.values).expect("states are finite"));
        self.states
    }
}
