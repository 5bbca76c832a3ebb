//! The uniform states along the range of a branch, against which its patterns are drawn.

use std::f64::consts::{PI, TAU};

use super::problem::{DomainKind, Geometry, Problem, StateVector};
use crate::expression::Inputs;
use crate::stability::{Stability, State, uniform_states};

const SAMPLES: u32 = 300;
/// A bifurcation between two samples is found by this many bisections.
const BISECTIONS: usize = 14;
/// At most this many are refined, since a neutral state may change its verdict at every sample.
const MOST_BIFURCATIONS: usize = 40;
/// The number of a bounded line's modes that are tried.
const MODES: u32 = 200;

/// A stretch of a uniform branch, along which its stability stays the same.
pub(crate) struct UniformStretch {
    /// The value of the parameter, and the norm as a pattern's is taken.
    pub points: Vec<[f64; 2]>,
    /// It is not known in a disc or a ball, or if the species have no modes in common.
    pub is_stable: Option<bool>,
}

/// The uniform states at one share of the range, each with its stability.
struct Sample {
    share: f64,
    states: Vec<(State, Option<bool>)>,
}

impl Sample {
    fn is_like(&self, other: &Self) -> bool {
        self.states.iter().map(|it| it.1).eq(other.states.iter().map(|it| it.1))
    }
}

impl Problem {
    /// Samples the range evenly, and ever more closely towards each bifurcation.
    fn samples(&self, start: &StateVector) -> Vec<Sample> {
        let at = |share: f64| {
            let (parameters, length) = self.at([share, start.shares[1]].into());
            let judged = |state: State| {
                let is_stable = self.is_stable(&state, length);
                (state, is_stable)
            };
            Sample {
                share,
                states: self.admitted_states(&parameters).into_iter().map(judged).collect(),
            }
        };
        let shares = (0..=SAMPLES).map(|it| f64::from(it) / f64::from(SAMPLES));
        let mut samples = Vec::from_iter(shares.filter(|_| self.model.is_homogeneous()).map(at));
        for _ in 0..BISECTIONS {
            let unlike =
                samples.array_windows().filter(|[a, b]| !a.is_like(b)).take(MOST_BIFURCATIONS);
            let between = Vec::from_iter(unlike.map(|[a, b]| at(a.share.midpoint(b.share))));
            samples.extend(between);
            samples.sort_by(|a, b| a.share.total_cmp(&b.share));
        }
        samples
    }

    /// The uniform states that meet the walls' conditions, with the second range held where it is at the `start`.
    pub fn uniform_branches(&self, start: &StateVector) -> Vec<UniformStretch> {
        let (mut finished, mut open) = (Vec::new(), Vec::<UniformStretch>::new());
        for Sample { share, states } in self.samples(start) {
            // At a fold the number of states changes, and all their stretches begin anew.
            if states.len() != open.len() {
                finished.append(&mut open);
            }
            for (index, (state, is_stable)) in states.into_iter().enumerate() {
                let norm = if self.domain == DomainKind::Open {
                    0.0
                } else {
                    state.values[self.watched].abs()
                };
                let point = [self.ranges[0].span.at(share), norm];
                let next = UniformStretch { points: vec![point], is_stable };
                let Some(own) = open.get_mut(index) else {
                    open.push(next);
                    continue;
                };
                own.points.push(point);
                finished.extend(
                    (own.is_stable != next.is_stable).then(|| std::mem::replace(own, next)),
                );
            }
        }
        finished.into_iter().chain(open).collect()
    }

    /// In an unbounded domain, the only state that counts is the one that is nearest to the pattern's background.
    fn admitted_states(&self, parameters: &[f64]) -> Vec<State> {
        let (mut states, spans) = (uniform_states(&self.model, parameters), &self.scales.spans);
        let margins = Vec::from_iter(spans.iter().map(|it| 1e-6 * it));
        states.retain(|it| {
            let (species, wall_values) = (&it.values[..], &it.values[..]);
            self.model
                .walls_admit(&Inputs { species, wall_values, ..Inputs::of(parameters) }, &margins)
        });
        if self.domain == DomainKind::Open {
            let gap = |state: &State| {
                let each = state.values.iter().zip(self.scales.background()).zip(spans);
                each.map(|((own, background), span)| ((own - background) / span).abs()).sum::<f64>()
            };
            return Vec::from_iter(states.into_iter().min_by(|a, b| gap(a).total_cmp(&gap(b))));
        }
        states
    }

    fn is_stable(&self, state: &State, length: f64) -> Option<bool> {
        let on_modes = |turn: f64, first: f64| {
            state
                .on_modes(&Vec::from_iter(
                    (0..MODES).map(|it| turn * (first + f64::from(it)) / length),
                ))
                .0
        };
        let stability = match self.domain {
            DomainKind::Open => state.stability(),
            DomainKind::Row(_) => on_modes(TAU, 0.0),
            DomainKind::Walls(_) if self.geometry == Geometry::Line => {
                // Each fixed wall adds a quarter of a wave.
                let [left, right, ..] = self.model.fixed_sides()?.map(f64::from);
                on_modes(PI, left.midpoint(right))
            }
            DomainKind::Walls(_) => return None,
        };
        Some(matches!(stability, Stability::Stable | Stability::Neutral))
    }
}
