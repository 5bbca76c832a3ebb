//! Finds the uniform steady states by Newton's method from many initial guesses.

use std::collections::BTreeSet;

use nalgebra::{DMatrix, DVector};

use super::eigenvalues::solve_small;
use super::linearisation::State;
use crate::domain::Random;
use crate::expression::Inputs;
use crate::model::{MAX_SPECIES, Model, Total, in_echelon_form};

/// The magnitudes of the initial guesses. They span many decades, since a model may use any units.
const MAGNITUDES: [f64; 9] = [1.0, 0.2, 5.0, 1e-2, 1e2, 1e-5, 1e5, 1e-9, 1e9];
/// The initial guesses multiply each species by these factors in turn.
const FACTORS: [f64; 7] = [1.0, 0.0, 0.37, -1.0, 2.9, 0.06, 11.0];
/// The number of initial guesses per species, at each magnitude and around each state found.
const STARTS: usize = 5;
/// The number of further guesses around each state, from which the known states repel the iterates.
/// The second number holds while an even number of states is known, since folds add pairs to a single one.
const DEFLATED_STARTS: [usize; 2] = [4, 16];
pub(crate) const MOST_ITERATIONS: usize = 60;
/// The most guesses with which a missing state is sought around the saddles.
const MOST_SCATTERED: usize = 120;
const LARGEST: f64 = 1e15;
/// A periodic reaction has infinitely many states, so only this many nearest to zero are kept.
const MOST_STATES: usize = 32;
/// Newton's method has converged when the relative residual is below this.
pub(crate) const RESIDUAL_TOLERANCE: f64 = 1e-12;
/// A state is taken for an artefact of rounding if its fastest rate is this many times both its own
/// slowest and another state's fastest.
const SWAMPING: f64 = 1e10;
/// Two states are the same if their relative difference is below this. A double root can be located
/// only to about 1e-8.
pub(crate) const SAME_STATE_TOLERANCE: f64 = 1e-6;

/// Returns every state that the search finds, sorted by the first species. If the states form a
/// continuum, as they do when a conserved sum has no total, only one of them is returned.
pub(crate) fn uniform_states(model: &Model, parameters: &[f64]) -> Vec<State> {
    states_with(model, parameters, model.totals(&Inputs::of(parameters)))
}

/// The same for other `totals` than the model's own.
pub(crate) fn states_with(model: &Model, parameters: &[f64], totals: Vec<Total>) -> Vec<State> {
    let count = model.species.len();
    let amounts =
        totals.iter().flat_map(|it| it.weights.iter().map(|weight| (it.value / weight).abs()));
    let amounts: Vec<_> =
        amounts.filter(|it| it.is_normal()).flat_map(|it| [it, 0.3 * it, 0.03 * it]).collect();
    let mut search = Search::new(model, parameters, totals);
    search.try_magnitudes(amounts);
    search.try_magnitudes(MAGNITUDES);
    let could_be_base =
        |state: &State| !state.is_saddle() && state.values.iter().any(|&it| it != 0.0);
    if !search.states.iter().any(could_be_base) {
        search.try_magnitudes(far_magnitudes(model, parameters));
    }
    search.try_positive_guesses();
    let mut next = 0;
    while next < search.states.len().min(MOST_STATES) {
        let own = search.states[next].values.clone();
        (2..2 + STARTS * count).for_each(|index| search.try_from(initial_guess(&own, index)));
        search.is_deflated = true;
        for index in 0..DEFLATED_STARTS[1] {
            if index < DEFLATED_STARTS[0] || search.states.len().is_multiple_of(2) {
                search.try_from(initial_guess(&own, 2 + index));
            }
        }
        search.is_deflated = false;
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

/// The states that Newton's method reaches from those of some `nearby` values of the parameters.
pub(crate) fn states_near(model: &Model, parameters: &[f64], nearby: &[&[State]]) -> Vec<State> {
    let mut search = Search::new(model, parameters, model.totals(&Inputs::of(parameters)));
    let guesses = || nearby.iter().copied().flatten().map(|state| state.values.clone());
    guesses().for_each(|guess| search.try_from(guess));
    // Near a fold, the guesses for both of its states may lead to the same one.
    if nearby.iter().all(|states| states.len() != search.states.len()) {
        search.is_deflated = true;
        guesses().for_each(|guess| search.try_from(guess));
    }
    search.finish()
}

/// Chooses the state from which patterns are expected to grow. In order of priority, it is not remote, has an even
/// number of unstable eigenvalues (so it is not a saddle), the fewest negative values, the most non-zero
/// species, and the largest value of the species `watched`.
pub(crate) fn base_state<S: Candidate>(states: &[S], watched: usize) -> Option<&S> {
    let merits = |state: &S| {
        (
            !is_remote(state, states),
            !state.is_saddle(),
            state.values().iter().filter(|&&value| value >= 0.0).count(),
            state.values().iter().filter(|&&value| value != 0.0).count(),
        )
    };
    states.iter().max_by(|a, b| {
        merits(a).cmp(&merits(b)).then(a.values()[watched].total_cmp(&b.values()[watched]))
    })
}

/// What [`base_state`] needs to know of a uniform state.
pub(crate) trait Candidate {
    fn values(&self) -> &[f64];
    /// Whether an odd number of the Jacobian's eigenvalues have a positive real part.
    fn is_saddle(&self) -> bool;
    fn fastest_rate(&self) -> f64;
}

impl Candidate for State {
    fn values(&self) -> &[f64] {
        &self.values
    }

    fn is_saddle(&self) -> bool {
        self.free_eigenvalues().iter().filter(|value| value.re > 0.0).count() % 2 == 1
    }

    fn fastest_rate(&self) -> f64 {
        self.fastest_rate()
    }
}

/// Whether `state` lies so far from the other `states` that a pattern among them never visits it:
/// there are at least two others, and it is ten times as large and a hundred times as fast as each.
/// Such a state often comes from a reaction's leading terms nearly cancelling.
pub(super) fn is_remote<S: Candidate>(state: &S, states: &[S]) -> bool {
    let others = || states.iter().filter(|other| other.values() != state.values());
    let is_far = |species: usize| {
        let largest = others().map(|other| other.values()[species].abs()).fold(0.0, f64::max);
        largest > 0.0 && state.values()[species].abs() > 10.0 * largest
    };
    states.len() > 2
        && (0..state.values().len()).all(is_far)
        && others().all(|other| state.fastest_rate() > 100.0 * other.fastest_rate())
}

/// Scales `values` to give initial guess number `index`. The first four guesses scale all species
/// by the same factor, and later ones by different factors.
fn initial_guess(values: &[f64], index: usize) -> Vec<f64> {
    let turn = index / 4;
    let factor = |species: usize| FACTORS[(index + species * (turn + species * (turn / 2))) % 7];
    values.iter().enumerate().map(|(species, value)| value * factor(species)).collect()
}

/// The powers of ten beyond [`MAGNITUDES`] at which a state may lie. In SI units it is near one of the
/// equations' constants, its inverse, or the ratio of two.
fn far_magnitudes(model: &Model, parameters: &[f64]) -> Vec<f64> {
    let constants =
        model.constants(&Inputs::of(parameters)).into_iter().filter(|it| it.is_normal());
    let decades: BTreeSet<_> =
        constants.map(|it| it.abs().log10().round() as i32).chain([0]).collect();
    let ratios = decades.iter().flat_map(|above| decades.iter().map(move |below| above - below));
    let far: BTreeSet<_> = ratios.filter(|decade| (10..=100).contains(&decade.abs())).collect();
    far.into_iter().map(|decade| 10_f64.powi(decade)).collect()
}

struct Search<'a> {
    model: &'a Model,
    parameters: &'a [f64],
    /// Each total, and the species whose equation it replaces.
    constraints: Vec<(usize, Total)>,
    states: Vec<State>,
    stepping: Stepping,
    is_deflated: bool,
}

/// How a step of Newton's method is applied to each species.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stepping {
    Full,
    /// A species falls by a factor of 4 at most, so that it stays positive.
    Positive,
    /// A species changes by a factor of 2 at most, so that it cannot leap far up the flat part of a Hill function either.
    Short,
}

impl Stepping {
    /// The next iterate, where a full step would subtract `change` from `value`.
    #[inline(always)]
    pub fn after(self, value: f64, change: f64) -> f64 {
        match (self, value - change) {
            (Self::Positive, next) if next < value / 4.0 => value / 4.0,
            (Self::Short, next) => next.max(value / 2.0).min(value * 2.0),
            // Newton's method would approach a zero value without ever reaching it exactly.
            (_, next) if next.abs() < 1e-9 * value.abs() => 0.0,
            (_, next) => next,
        }
    }
}

/// One iteration of Newton's method.
struct NewtonStep {
    /// The relative residual, which is the maximum over i of |f_i| / sum_j |u_j df_i/du_j|.
    residual: f64,
    change: Option<[f64; MAX_SPECIES]>,
}

impl<'a> Search<'a> {
    fn new(model: &'a Model, parameters: &'a [f64], totals: Vec<Total>) -> Self {
        let constraints = in_echelon_form(totals);
        let (states, stepping) = (Vec::new(), Stepping::Full);
        Self { model, parameters, constraints, states, stepping, is_deflated: false }
    }

    /// The equations to solve, followed by the rows of their Jacobian.
    fn equations(&self, values: &[f64]) -> Vec<f64> {
        let mut results = self.model.react(&self.inputs(values));
        for (species, Total { weights, value }) in &self.constraints {
            results[*species] = weights.iter().zip(values).map(|(a, b)| a * b).sum::<f64>() - value;
            results[(species + 1) * values.len()..][..values.len()].copy_from_slice(weights);
        }
        results
    }

    fn try_magnitudes(&mut self, magnitudes: impl IntoIterator<Item = f64>) {
        let count = self.model.species.len();
        for (round, magnitude) in magnitudes.into_iter().enumerate() {
            for index in 0..STARTS * count {
                let variant = index + round * usize::from(index > 1);
                self.try_from(initial_guess(&vec![magnitude; count], variant));
            }
        }
    }

    /// Beside a steep Hill function, full steps leap to and fro across a state, so these guesses take damped ones. Concentrations
    /// that stay bounded have one more state than saddles, so with fewer the search goes on around each saddle.
    fn try_positive_guesses(&mut self) {
        let (count, mut random) = (self.model.species.len(), Random::new(0, 0));
        let mut scattered = |centre: &[f64]| {
            Vec::from_iter(centre.iter().map(|it| it * 10_f64.powf(random.between(-1.2, 1.2))))
        };
        self.stepping = Stepping::Positive;
        MAGNITUDES.into_iter().for_each(|magnitude| self.try_from(vec![magnitude; count]));
        (0..3 * count).for_each(|_| self.try_from(scattered(&vec![1.0; count])));
        for attempt in 0..MOST_SCATTERED {
            self.stepping = [Stepping::Short, Stepping::Positive][attempt % 2];
            let (saddles, others): (Vec<_>, Vec<_>) =
                self.states.iter().filter(|it| !it.is_negative()).partition(|it| it.is_saddle());
            let inner = Vec::from_iter(saddles.iter().filter(|it| !it.values.contains(&0.0)));
            if inner.is_empty() || others.len() > inner.len() {
                break;
            }
            self.try_from(scattered(&inner[attempt / 2 % inner.len()].values));
        }
        self.stepping = Stepping::Full;
    }

    fn inputs<'b>(&'b self, species: &'b [f64]) -> Inputs<'b> {
        Inputs { species, ..Inputs::of(self.parameters) }
    }

    fn is_known(&self, values: &[f64], tolerance: f64) -> bool {
        let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * a.abs().max(b.abs());
        self.states.iter().any(|state| state.values.iter().zip(values).all(is_near))
    }

    fn try_from(&mut self, start: Vec<f64>) {
        let is_new = |root: &Vec<f64>| {
            !self.is_known(root, SAME_STATE_TOLERANCE) && !self.is_beside_pole(root)
        };
        let Some(values) = self.root(start).filter(is_new) else { return };
        let state = State {
            conserved: self.constraints.len(),
            ..State::at(self.model, &self.inputs(&[]), values)
        };
        // Far out, a reaction such as exp(-u) underflows to a false continuum.
        let has_underflowed = state.jacobian.amax() == 0.0
            && state.conserved == 0
            && state.values.iter().any(|value| value.abs() > 1.0);
        let is_repeat = state.is_degenerate() && self.states.iter().any(State::is_degenerate);
        // Around a multiple root, the equations hold to rounding all the way between two of its approximations.
        let is_joined = |known: &State| {
            let ends = known.values.iter().zip(&state.values);
            self.step(&Vec::from_iter(ends.map(|(a, b)| a + 0.37 * (b - a)))).residual
                < RESIDUAL_TOLERANCE
        };
        match self.states.iter().position(is_joined) {
            Some(index) if state.values.iter().all(|&it| it == 0.0) => self.states[index] = state,
            None if !has_underflowed && !is_repeat => self.states.push(state),
            _ => {}
        }
    }

    /// The relative residual f / (u df/du) is also small next to a pole of f. At a root, a relative
    /// change of [`SAME_STATE_TOLERANCE`] in some species makes |f| much larger, and at a pole it
    /// does not.
    fn is_beside_pole(&self, values: &[f64]) -> bool {
        let reaction = |values: &[f64]| self.equations(values);
        let changed = |species: usize| {
            let mut values = values.to_vec();
            values[species] *= 1.0 + SAME_STATE_TOLERANCE;
            reaction(&values)
        };
        let (here, nearby) = (reaction(values), Vec::from_iter((0..values.len()).map(changed)));
        (0..values.len()).any(|row| nearby.iter().all(|it| it[row].abs() < 2.0 * here[row].abs()))
    }

    fn root(&self, start: Vec<f64>) -> Option<Vec<f64>> {
        let largest = start.iter().fold(LARGEST, |largest, value| largest.max(1e4 * value.abs()));
        let mut values = start.clone();
        let mut best = (f64::INFINITY, start.clone());
        for _ in 0..MOST_ITERATIONS {
            let step = self.step(&values);
            if step.residual < best.0 {
                best = (step.residual, values.clone());
            } else if best.0 < RESIDUAL_TOLERANCE {
                break;
            }
            let Some(change) = step.change.filter(|_| step.residual > 0.0) else { break };
            let factor = if self.is_deflated { self.deflation(&values, &change) } else { 1.0 };
            for (value, change) in values.iter_mut().zip(&change) {
                *value = self.stepping.after(*value, factor * change);
            }
            if values.iter().any(|value| value.abs() > largest)
                || self.is_known(&values, SAME_STATE_TOLERANCE)
            {
                return None;
            }
        }
        let (residual, values) = if best.0 < RESIDUAL_TOLERANCE { best } else { (best.0, values) };
        let size = values.iter().fold(0.0, |size: f64, value| size.max(value.abs()));
        let is_negligible = |value: f64, start: f64| value.abs() < 1e-13 * size.max(start.abs());
        let cleaned = values.iter().zip(start);
        let cleaned: Vec<_> = cleaned
            .map(|(&value, start)| if is_negligible(value, start) { 0.0 } else { value })
            .collect();
        if self.step(&cleaned).residual < RESIDUAL_TOLERANCE {
            return Some(cleaned);
        }
        (residual < RESIDUAL_TOLERANCE).then_some(values)
    }

    /// The factor that turns Newton's step for f = 0 into that for m f = 0, where m is the product of
    /// `1 + 1 / |u - r|^2` over the known states r (Farrell, Birkisson and Funke, SIAM J. Sci. Comput. 37,
    /// A2026, 2015). Each species is measured in units of its value at r, unless that is 0.
    fn deflation(&self, values: &[f64], change: &[f64]) -> f64 {
        let slope_of_log = |known: &State| {
            let (mut square, mut product) = (0.0, 0.0);
            for ((value, change), root) in values.iter().zip(change).zip(&known.values) {
                let unit = if *root == 0.0 { 1.0 } else { root * root };
                square += (value - root).powi(2) / unit;
                product += (value - root) * change / unit;
            }
            2.0 * product / (square * (1.0 + square))
        };
        1.0 / (1.0 - self.states.iter().map(slope_of_log).sum::<f64>())
    }

    fn step(&self, values: &[f64]) -> NewtonStep {
        let count = values.len();
        let results = self.equations(values);
        let (reaction, rows) = results.split_at(count);
        let mut residual: f64 = 0.0;
        for (species, row) in rows.chunks(count).enumerate() {
            let terms: f64 =
                row.iter().zip(values).map(|(slope, value)| (slope * value).abs()).sum();
            if reaction[species] != 0.0 {
                let share = reaction[species].abs() / terms;
                residual =
                    residual.max(if terms.is_finite() && share >= 0.0 { share } else { f64::MAX });
            }
        }
        let change =
            solve_small(|row, column| rows[row * count + column], reaction).or_else(|| {
                // The Jacobian is singular, so take a regularised least-squares (Levenberg) step.
                let transposed = DMatrix::from_column_slice(count, count, rows);
                let normal = &transposed * transposed.transpose();
                let damping = 1e-13 * normal.amax().max(1.0);
                let entry =
                    |row, column| normal[(row, column)] + if row == column { damping } else { 0.0 };
                solve_small(entry, (transposed * DVector::from_column_slice(reaction)).as_slice())
            });
        NewtonStep {
            residual,
            change: change.filter(|change| change.iter().all(|part| part.is_finite())),
        }
    }

    fn finish(mut self) -> Vec<State> {
        // Far out, the two directions of a reversible reaction cancel, and rounding hides all other terms.
        let rates = self.states.iter().map(State::fastest_rate).filter(|&rate| rate > 0.0);
        let ordinary = rates.fold(f64::INFINITY, f64::min);
        self.states.retain(|state| {
            let rate = state.fastest_rate();
            rate < SWAMPING * ordinary
                || state.free_eigenvalues().iter().all(|it| it.re.hypot(it.im) * SWAMPING > rate)
        });
        let size = |state: &State| state.values.iter().map(|value| value.abs()).sum::<f64>();
        self.states.sort_by(|a, b| size(a).total_cmp(&size(b)));
        self.states.truncate(MOST_STATES);
        self.states.sort_by(|a, b| a.values.partial_cmp(&b.values).expect("states are finite"));
        self.states
    }
}
