//! The verdicts on a range of sets.
//!
//! A set's verdict is defined by the analysis that `stability` prints. It is reached sooner through the states of
//! `newton` and the criterion of `hurwitz`, unless either has a doubt.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rayon::prelude::*;
use strum::VariantArray;

use super::hurwitz::{Criterion, Finding};
use super::newton::{self, Guess, Kinetics, Values};
use crate::expression::{Inputs, LANES, LaneEvaluator};
use crate::model::{Model, in_echelon_form};
use crate::spec::Sets;
use crate::stability::{Candidate, Stability, State, base_state, uniform_states};
use crate::store::Hit;

/// The number of kinetic sets in the pilot is the root of the number of all, within these limits. With no more than
/// twice the least, every one has the full search.
const PILOT: [u64; 2] = [128, 1024];

/// Every set has the full search if one of the pilot has more states than this, since a pair of them is then easily missed.
const MOST_STATES: usize = 4;
/// Each state of the pilot is to be reached from the first number of guesses, or from the second if some sets have several.
const REDUNDANCY: [usize; 2] = [3, 7];

/// What has been found in some sets.
#[derive(Default)]
pub(super) struct Tally {
    /// By the stability of the base state.
    plain: [u64; Stability::VARIANTS.len()],
    named: BTreeMap<String, u64>,
    pub hits: Vec<Hit>,
}

impl Tally {
    /// The number of sets in each linear region.
    pub fn counts(&self) -> BTreeMap<String, u64> {
        let plain = Stability::VARIANTS.iter().zip(self.plain).filter(|it| it.1 > 0);
        plain.map(|(it, count)| (it.to_string(), count)).chain(self.named.clone()).collect()
    }

    fn count_named(&mut self, region: &str) {
        *self.named.entry(region.into()).or_default() += 1;
    }

    /// `stabilities` are those of the states that count, with the base state's first.
    fn note_hit(&mut self, set: u64, stabilities: impl IntoIterator<Item = Stability>) {
        let found =
            stabilities.into_iter().find(|it| matches!(it, Stability::Turing | Stability::Wave));
        self.hits.extend(found.map(|it| Hit { set, is_wave: it == Stability::Wave }));
    }
}

/// The number of states, and the number of saddles among them. A search that misses one state changes it.
type Census = [usize; 2];

/// The means to find states without the full search.
struct Shortcut {
    guesses: Vec<Guess>,
    /// Those that the pilot had.
    censuses: BTreeSet<Census>,
}

pub(super) struct Screener<'a> {
    sets: &'a Sets,
    model: &'a Model,
    /// The greatest number of conserved sums in any set of the pilot.
    conserved: usize,
    /// Whether the species are concentrations, so that a state with a negative one is of no account.
    is_non_negative: bool,
    criterion: Option<Criterion>,
    shortcut: Option<Shortcut>,
}

/// A uniform state of one kinetic set.
struct Root<'a> {
    model: &'a Model,
    kinetics: &'a Kinetics,
    values: Values,
    is_saddle: bool,
}

impl Root<'_> {
    fn state(&self, parameters: &[f64]) -> State {
        let conserved = self.kinetics.constraints.len();
        State {
            conserved,
            ..State::at(self.model, &Inputs::of(parameters), self.values().to_vec())
        }
    }

    fn is_negative(&self) -> bool {
        self.values.iter().any(|&value| value < 0.0)
    }
}

impl Candidate for Root<'_> {
    fn values(&self) -> &[f64] {
        &self.values[..self.model.species.len()]
    }

    fn is_saddle(&self) -> bool {
        self.is_saddle
    }

    fn fastest_rate(&self) -> f64 {
        self.state(&self.kinetics.parameters).fastest_rate()
    }
}

impl<'a> Screener<'a> {
    pub fn new(sets: &'a Sets) -> Self {
        let model = &*sets.spec.model;
        let kinetic = sets.count / sets.sharing;
        let size = kinetic.isqrt().clamp(PILOT[0], PILOT[1]).min(kinetic);
        // Multiples of the golden ratio fall evenly, and in step with no grid.
        let chosen = (0..size)
            .map(|it| ((it as f64 * 0.618_033_988_749_895).fract() * kinetic as f64) as u64);
        let pilot = Vec::from_iter(chosen.map(|it| kinetics(sets, it * sets.sharing, true)));
        let conserved = pilot.iter().map(|it| it.constraints.len()).max().unwrap_or(0);
        let is_alike = pilot.iter().all(|it| it.constraints.len() == conserved);
        let criterion = Criterion::of(model, conserved).filter(|_| is_alike);
        let mut screener =
            Self { sets, model, conserved, is_non_negative: false, criterion, shortcut: None };
        if sets.spec.profile.is_some() {
            return screener;
        }
        let found: Vec<_> = pilot.par_iter().map(|it| screener.searched(it)).collect();
        screener.is_non_negative =
            !found.iter().filter_map(|it| base_state(it, sets.spec.watched)).any(|it| {
                model.crosses_zero(&Inputs {
                    species: &it.values.map(f64::abs),
                    ..Inputs::of(&it.kinetics.parameters)
                })
            });
        let censuses = BTreeSet::from_iter(found.iter().map(|it| screener.census(it)));
        let most = censuses.last().map_or(0, |it| it[0]);
        if kinetic > 2 * PILOT[0] && most <= MOST_STATES {
            let wanted = Vec::from_iter(
                found.iter().map(|all| screener.deciding(all).map(|it| it.values).collect()),
            );
            let guesses = newton::learn(model, &pilot, &wanted, REDUNDANCY[usize::from(most > 1)]);
            screener.shortcut = guesses.map(|guesses| Shortcut { guesses, censuses });
        }
        screener
    }

    /// The states that can decide a verdict. Negative concentrations do not, if another state can be the base.
    fn deciding<'r>(
        &self,
        roots: &'r [Root<'r>],
    ) -> impl Iterator<Item = &'r Root<'r>> + Clone + use<'r> {
        let has_base =
            self.is_non_negative && roots.iter().any(|it| !it.is_negative() && !it.is_saddle);
        roots.iter().filter(move |it| !(has_base && it.is_negative()))
    }

    fn census(&self, roots: &[Root]) -> Census {
        let all = self.deciding(roots);
        [all.clone().count(), all.filter(|it| it.is_saddle).count()]
    }

    /// The states that the full search finds.
    fn searched<'k>(&self, kinetics: &'k Kinetics) -> Vec<Root<'k>>
    where
        'a: 'k,
    {
        let root = |state: State| Root {
            model: self.model,
            kinetics,
            values: std::array::from_fn(|species| {
                state.values.get(species).copied().unwrap_or(0.0)
            }),
            is_saddle: state.is_saddle(),
        };
        uniform_states(self.model, &kinetics.parameters).into_iter().map(root).collect()
    }

    pub fn screen(&self, range: Range<u64>) -> Tally {
        let (sets, mut tally) = (self.sets, Tally::default());
        if let Some(profile) = sets.spec.profile {
            for set in range {
                let analysis = profile.theory.analysis(&sets.all_values(set));
                tally.count_named(&analysis.region);
                tally.note_hit(set, analysis.states.iter().map(|it| it.stability));
            }
            return tally;
        }
        let firsts = (range.start / sets.sharing..range.end.div_ceil(sets.sharing))
            .map(|it| it * sets.sharing);
        let all = Vec::from_iter(firsts.clone().map(|set| kinetics(sets, set, self.conserved > 0)));
        let states = self.states(&all);

        // The criterion is evaluated for every state that counts, in every set.
        let (mut parameters, mut entries) = (Vec::new(), Vec::new());
        let owned = |first: u64| first.max(range.start)..(first + sets.sharing).min(range.end);
        for ((first, kinetics), roots) in firsts.clone().zip(&all).zip(&states) {
            for set in owned(first) {
                let place = parameters.len();
                parameters.extend_from_slice(&kinetics.parameters);
                sets.change_transport(&mut parameters[place..], set);
                entries.extend(roots.iter().map(|root| (place, root)));
            }
        }
        let width = sets.first.len();
        let findings =
            self.findings(&entries, |(place, root)| [&parameters[*place..][..width], &root.values]);
        let (mut findings, mut parameters) = (&findings[..], parameters.chunks(width));
        for (first, roots) in firsts.zip(&states) {
            // The stability of a base state with a real eigenvalue that grows is the same in all these sets.
            let is_monotone = std::cell::OnceCell::new();
            for (set, parameters) in owned(first).zip(parameters.by_ref()) {
                let own = findings.split_off(..roots.len()).unwrap_or_default();
                let mut stabilities = roots.iter().zip(own).enumerate().map(
                    |(index, (root, finding))| match finding {
                        Finding::Stable if root.kinetics.constraints.is_empty() => {
                            Some(Stability::Stable)
                        }
                        Finding::Stable => Some(Stability::Neutral),
                        Finding::Turing => Some(Stability::Turing),
                        Finding::Wave => Some(Stability::Wave),
                        Finding::Hopf => Some(Stability::Hopf),
                        Finding::Unstable { .. }
                            if index > 0
                                || *is_monotone
                                    .get_or_init(|| !root.state(parameters).is_oscillating()) =>
                        {
                            Some(Stability::Unstable)
                        }
                        _ => Some(root.state(parameters))
                            .filter(|it| !it.is_ill_posed())
                            .map(|it| it.stability()),
                    },
                );
                match stabilities.next() {
                    None => tally.count_named("no_state"),
                    Some(None) => tally.count_named("ill_posed"),
                    Some(Some(base)) => {
                        tally.plain[base as usize] += 1;
                        tally.note_hit(set, [base].into_iter().chain(stabilities.flatten()));
                    }
                }
            }
        }
        tally
    }

    /// For each set, its base state followed by the others in which an instability would make a hit.
    fn states<'k>(&self, all: &'k [Kinetics]) -> Vec<Vec<Root<'k>>>
    where
        'a: 'k,
    {
        let quick = self.shortcut.as_ref().map(|it| newton::roots(self.model, all, &it.guesses));
        let quick = quick.unwrap_or_else(|| vec![Vec::new(); all.len()]);
        let entries = Vec::from_iter(
            all.iter().zip(&quick).flat_map(|(set, own)| own.iter().map(move |it| (set, it))),
        );
        let mut findings =
            self.findings(&entries, |(set, values)| [&set.parameters, *values]).into_iter();
        let of_set = |(kinetics, found): (&'k Kinetics, &Vec<Values>)| {
            let (mut roots, mut is_sure) = (Vec::new(), true);
            for (&values, finding) in found.iter().zip(findings.by_ref()) {
                let is_saddle = finding == Finding::Unstable { is_saddle: true };
                let mut root = Root { model: self.model, kinetics, values, is_saddle };
                if finding == Finding::Unsure {
                    let state = root.state(&kinetics.parameters);
                    is_sure &= self.is_non_negative && root.is_negative() || !state.is_degenerate();
                    root.is_saddle = state.is_saddle();
                }
                roots.push(root);
            }
            let is_usual =
                self.shortcut.as_ref().is_some_and(|it| it.censuses.contains(&self.census(&roots)));
            if !(is_sure && is_usual) || roots.is_empty() {
                roots = self.searched(kinetics);
            }
            let base = base_state(&roots, self.sets.spec.watched).map(|it| it.values);
            roots.retain(|it| {
                Some(it.values) == base
                    || !(it.is_saddle || self.is_non_negative && it.is_negative())
            });
            roots.sort_by_key(|it| Some(it.values) != base);
            roots
        };
        all.iter().zip(&quick).map(of_set).collect()
    }

    /// What the criterion says at each of the `points`, whose parameters and species `inputs` gives.
    fn findings<'p, P>(
        &self,
        points: &'p [P],
        inputs: impl Fn(&'p P) -> [&'p [f64]; 2],
    ) -> Vec<Finding> {
        let Some(criterion) = &self.criterion else { return vec![Finding::Unsure; points.len()] };
        let (mut evaluator, len) =
            (LaneEvaluator::new(&criterion.formulas), criterion.formulas.len());
        let (mut outputs, mut findings) =
            (vec![0.0; len * LANES], Vec::with_capacity(points.len()));
        for group in points.chunks(LANES) {
            evaluator.evaluate(group, &inputs);
            for index in 0..len {
                let column = outputs.chunks_exact_mut(len).zip(evaluator.output(index));
                column.for_each(|(own, &value)| own[index] = value);
            }
            findings.extend(
                outputs.chunks_exact(len).take(group.len()).map(|own| criterion.judge(own)),
            );
        }
        findings
    }
}

fn kinetics(sets: &Sets, set: u64, may_conserve: bool) -> Kinetics {
    let parameters = sets.values(set);
    let totals =
        if may_conserve { sets.spec.model.totals(&Inputs::of(&parameters)) } else { Vec::new() };
    Kinetics { parameters, constraints: in_echelon_form(totals) }
}
