//! The uniform states of many sets at once, by Newton's method from a few initial guesses.
//!
//! The search of `stability` tries hundreds of guesses. It is run on a pilot sample of the sets, and a
//! few guesses are chosen that reach each of the pilot's states several times over.

use std::array::from_fn;
use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::domain::{once, vectorised};
use crate::expression::{LANES, LaneEvaluator, Lanes};
use crate::model::{MAX_SPECIES, Model, Total};
use crate::stability::{MOST_ITERATIONS, RESIDUAL_TOLERANCE, SAME_STATE_TOLERANCE, Stepping};

const MOST_GUESSES: usize = 40;
/// The number of the pilot's own states that are tried as guesses.
const TRIED_STATES: usize = 48;
/// An iterate beyond this has diverged.
const LARGEST: f64 = 1e100;

pub(super) type Values = [f64; MAX_SPECIES];

/// The equations whose roots are the states of one set.
pub(super) struct Kinetics {
    pub parameters: Vec<f64>,
    /// Each total, and the species whose equation it replaces.
    pub constraints: Vec<(usize, Total)>,
}

#[derive(Clone, Copy)]
pub(super) struct Guess {
    values: Values,
    stepping: Stepping,
}

/// One run of Newton's method, on the set with this index.
struct Trial<'a> {
    set: usize,
    parameters: &'a [f64],
    iterate: Guess,
}

pub(super) fn are_same(first: &Values, second: &Values) -> bool {
    let is_near =
        |(a, b): (&f64, &f64)| (a - b).abs() <= SAME_STATE_TOLERANCE * a.abs().max(b.abs());
    first.iter().zip(second).all(is_near)
}

/// The distinct states that the `guesses` lead to, for each of the `sets`.
pub(super) fn roots(model: &Model, sets: &[Kinetics], guesses: &[Guess]) -> Vec<Vec<Values>> {
    let count = model.species.len();
    let mut found = vec![Vec::new(); sets.len()];
    let mut trials = Vec::from_iter(sets.iter().enumerate().flat_map(|(set, it)| {
        guesses.iter().map(move |&iterate| Trial { set, parameters: &it.parameters, iterate })
    }));
    let (mut evaluator, mut system) = (LaneEvaluator::new(&model.reactions), System::new(count));
    let mut is_over = Vec::new();
    for _ in 0..MOST_ITERATIONS {
        for group in trials.chunks_mut(LANES) {
            evaluator.evaluate(group, |it| [it.parameters, &it.iterate.values]);
            system.load(&evaluator, group, sets);
            let converged = vectorised(once(
                #[inline(always)]
                || system.solve(),
            ));
            for (lane, Trial { set, iterate: Guess { values, stepping }, .. }) in
                group.iter_mut().enumerate()
            {
                let (before, mut is_still) = (*values, true);
                for (species, value) in values[..count].iter_mut().enumerate() {
                    let change = system.rows[species][count][lane];
                    is_still &= change.abs() <= 1e-3 * SAME_STATE_TOLERANCE * value.abs();
                    *value = stepping.after(*value, change);
                }
                let is_known = found[*set].iter().any(|root| are_same(root, &before));
                let is_root = converged[lane] && is_still;
                found[*set].extend((is_root && !is_known).then_some(before));
                is_over.push(is_known || is_root || !values.iter().all(|it| it.abs() < LARGEST));
            }
        }
        let mut each = is_over.drain(..);
        trials.retain(|_| each.next() == Some(false));
    }
    found
}

/// The linear systems of one step of Newton's method, side by side.
struct System {
    /// Each row of the Jacobian, followed by the residual of its equation.
    rows: Vec<Vec<Lanes>>,
    values: Vec<Lanes>,
}

impl System {
    fn new(count: usize) -> Self {
        Self { rows: vec![vec![[0.0; LANES]; count + 1]; count], values: vec![[0.0; LANES]; count] }
    }

    fn load(&mut self, reactions: &LaneEvaluator, trials: &[Trial], sets: &[Kinetics]) {
        let count = self.rows.len();
        for (species, row) in self.rows.iter_mut().enumerate() {
            (0..count)
                .for_each(|column| row[column] = *reactions.output((species + 1) * count + column));
            row[count] = *reactions.output(species);
        }
        for (lane, Trial { set, iterate: Guess { values, .. }, .. }) in trials.iter().enumerate() {
            self.values.iter_mut().zip(values).for_each(|(lanes, &value)| lanes[lane] = value);
            for (species, Total { weights, value }) in &sets[*set].constraints {
                let excess = weights.iter().zip(values).map(|(a, b)| a * b).sum::<f64>() - value;
                let entries = self.rows[*species].iter_mut().zip(weights.iter().chain([&excess]));
                entries.for_each(|(lanes, &entry)| lanes[lane] = entry);
            }
        }
    }

    /// Replaces the residuals by Newton's step, by Gauss-Jordan elimination with partial pivoting. Returns whether each
    /// residual was small: `|f_i| <= tolerance sum_j |u_j df_i/du_j|`.
    #[inline(always)]
    fn solve(&mut self) -> [bool; LANES] {
        let (count, mut converged) = (self.rows.len(), [true; LANES]);
        for row in &self.rows {
            let mut terms = [0.0; LANES];
            for (slope, value) in row.iter().zip(&self.values) {
                terms = from_fn(|at| terms[at] + (slope[at] * value[at]).abs());
            }
            converged = from_fn(|at| {
                converged[at] & (row[count][at].abs() <= RESIDUAL_TOLERANCE * terms[at])
            });
        }
        for column in 0..count {
            let (above, [pivot, below @ ..]) = self.rows.split_at_mut(column) else { break };
            for row in below.iter_mut() {
                let [own, other] = [pivot[column], row[column]];
                for (upper, lower) in pivot[column..].iter_mut().zip(&mut row[column..]) {
                    let (a, b) = (*upper, *lower);
                    *upper =
                        from_fn(|at| if other[at].abs() > own[at].abs() { b[at] } else { a[at] });
                    *lower =
                        from_fn(|at| if other[at].abs() > own[at].abs() { a[at] } else { b[at] });
                }
            }
            let inverse: Lanes = from_fn(|at| pivot[column][at].recip());
            for entry in &mut pivot[column + 1..] {
                *entry = from_fn(|at| entry[at] * inverse[at]);
            }
            for row in above.iter_mut().chain(below) {
                let factor = row[column];
                for (entry, own) in row[column + 1..].iter_mut().zip(&pivot[column + 1..]) {
                    *entry = from_fn(|at| entry[at] - factor[at] * own[at]);
                }
            }
        }
        converged
    }
}

/// Chooses guesses by the greedy method for set cover, so that they reach, `redundancy` times over, the `wanted` states of the
/// `pilot`. Returns `None` if any of those states cannot be reached.
pub(super) fn learn(
    model: &Model,
    pilot: &[Kinetics],
    wanted: &[Vec<Values>],
    redundancy: usize,
) -> Option<Vec<Guess>> {
    let states = Vec::from_iter(
        wanted.iter().enumerate().flat_map(|(set, all)| all.iter().map(move |it| (set, it))),
    );
    let reached = |guess: Guess| {
        let found = roots(model, pilot, &[guess]);
        let is_reached =
            |&index: &usize| found[states[index].0].iter().any(|it| are_same(it, states[index].1));
        (guess, BTreeSet::from_iter((0..states.len()).filter(is_reached)))
    };
    let tried = |starts: Vec<Values>| -> Vec<_> {
        let both = |values: Values| {
            [Stepping::Positive, Stepping::Full].map(|stepping| reached(Guess { values, stepping }))
        };
        starts.into_par_iter().flat_map_iter(both).collect()
    };
    let spread = states.iter().step_by(states.len().div_ceil(TRIED_STATES).max(1)).map(|it| *it.1);
    // A guess far above or far below every state tends to lead to the greatest or the least.
    let scaled = |factor: f64| {
        let pick = if factor > 1.0 { f64::max } else { f64::min };
        from_fn(|species| {
            factor * states.iter().map(|it| it.1[species]).reduce(pick).unwrap_or(0.0)
        })
    };
    let mut choices = tried(spread.chain([0.1, 1.0, 1.5, 10.0].map(scaled)).collect());
    let reaches = |index: usize| choices.iter().filter(|it| it.1.contains(&index)).count();
    let rare = (0..states.len()).filter(|&index| reaches(index) < redundancy).take(TRIED_STATES);
    choices.extend(tried(rare.map(|index| *states[index].1).collect()));

    let (mut needs, mut chosen) = (vec![redundancy; states.len()], Vec::new());
    while chosen.len() < MOST_GUESSES {
        let gain =
            |index: usize| choices[index].1.iter().map(|&state| needs[state].pow(3)).sum::<usize>();
        let Some(best) =
            (0..choices.len()).rev().max_by_key(|&it| gain(it)).filter(|&it| gain(it) > 0)
        else {
            break;
        };
        let (guess, covered) = choices.remove(best);
        covered.into_iter().for_each(|state| needs[state] = needs[state].saturating_sub(1));
        chosen.push(guess);
    }
    needs.iter().all(|&need| need < redundancy).then_some(chosen)
}
