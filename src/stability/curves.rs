//! Bifurcations of the uniform states, along one parameter or in the plane of two.
//!
//! Each parameter point has four counts: its uniform steady states, those that are stable to
//! uniform perturbations, those that are stable to all perturbations, and those that are both Hopf-
//! and Turing-unstable. A bifurcation is where a
//! count changes. It is bracketed on a lattice, located by bisection, and classified by the
//! marginal mode there.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;
use strum::Display;

use super::linearisation::{Stability, State};
use super::states::{states_near, uniform_states};
use crate::model::Model;

/// The number of lattice intervals along each side of a plane, and along a line.
const PLANE_STEPS: usize = 48;
const LINE_STEPS: usize = 400;
/// On a line, the lattice is also geometric about the value 0, with this many nodes in each of this many
/// decades. A wide range would otherwise hide all that happens at ordinary values in its first interval.
const NODES_PER_DECADE: i32 = 32;
const DECADES: i32 = 14;
/// The number of bisections. A curve is located to a millionth of an interval, and a threshold to
/// the accuracy of the states themselves.
const CURVE_HALVINGS: usize = 20;
const THRESHOLD_HALVINGS: usize = 36;
/// The lattice is shifted by this fraction of an interval along each axis. Bifurcations often lie
/// at round parameter values, and a sample exactly on one would miscount its states.
const OFFSETS: [f64; 2] = [0.01 * std::f64::consts::SQRT_2, 0.01 * std::f64::consts::E];
/// A mode is marginal if its growth rate is below this fraction of the fastest reaction rate.
const MARGINAL: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, Serialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Bifurcation {
    /// Two states meet and vanish, or two branch from a third.
    Fold,
    Hopf,
    Turing,
    Wave,
    /// A Turing mode begins to grow on a state that already oscillates.
    SecondaryTuring,
}

/// A bifurcation at one point of the unit line or square.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Threshold {
    pub kind: Bifurcation,
    pub place: [f64; 2],
    /// The wavenumber of the mode that becomes unstable.
    pub q: Option<f64>,
    pub frequency: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Curve {
    pub kind: Bifurcation,
    pub places: Vec<[f64; 2]>,
}

/// A map from the unit square to the model's parameters.
type Chart<'a> = &'a (dyn Fn([f64; 2]) -> Vec<f64> + Sync);

#[derive(Clone)]
struct StateCensus {
    place: [f64; 2],
    states: Vec<State>,
    counts: [usize; 4],
}

struct Tracer<'a> {
    model: &'a Model,
    chart: Chart<'a>,
    halvings: usize,
}

impl Tracer<'_> {
    /// Finds and counts the states at `place`. If there are `nearby` samples, their states are the
    /// only initial guesses that Newton's method needs.
    fn sample(&self, place: [f64; 2], nearby: &[&StateCensus]) -> StateCensus {
        let parameters = (self.chart)(place);
        let states = match nearby {
            [] => uniform_states(self.model, &parameters),
            _ => states_near(
                self.model,
                &parameters,
                &Vec::from_iter(nearby.iter().map(|it| &it.states[..])),
            ),
        };
        let verdicts: Vec<_> = states.iter().map(|state| state.stability()).collect();
        let both = verdicts.iter().filter(|&&it| it == Stability::TuringHopf).count();
        let uniformly_stable: Vec<_> =
            verdicts.into_iter().filter(|verdict| verdict.is_stable_without_transport()).collect();
        let patterned =
            |verdict: &&Stability| matches!(verdict, Stability::Turing | Stability::Wave);
        let stable = uniformly_stable.len() - uniformly_stable.iter().filter(patterned).count();
        StateCensus { place, counts: [states.len(), uniformly_stable.len(), stable, both], states }
    }

    /// Bisects for the point between two samples at which `counts[count]` reaches `level`. Returns
    /// `None` if that point is not a bifurcation.
    fn crossing(&self, ends: [&StateCensus; 2], count: usize, level: usize) -> Option<Threshold> {
        let mut ends = ends.map(StateCensus::clone);
        ends.sort_by_key(|end| end.counts[count]);
        for _ in 0..self.halvings {
            let middle = [0, 1].map(|axis| ends[0].place[axis].midpoint(ends[1].place[axis]));
            let sample = self.sample(middle, &ends.each_ref());
            let side = usize::from(sample.counts[count] >= level);
            ends[side] = sample;
        }
        let [fewer, more] = ends;
        // If an earlier count changes here too, the bifurcation is reported for that count.
        if fewer.counts[..count] != more.counts[..count] {
            return None;
        }
        if count == 0 {
            // The number of states also changes when one escapes to infinity or crosses another,
            // and neither is a fold.
            let fold =
                Threshold { kind: Bifurcation::Fold, place: more.place, q: None, frequency: 0.0 };
            return (more.counts[0] >= fewer.counts[0] + 2 || has_double_root(&more))
                .then_some(fold);
        }
        let if_marginal = |state: &State| {
            let rate = state.fastest_rate();
            let mode = if count == 1 {
                state.peak_at(0.0)
            } else {
                // Under a conserved sum the longest waves grow first, and there is no peak before that.
                let longest = (state.conserved > 0).then(|| state.peak_at(0.0));
                let peak = state.dispersion_peak().filter(|it| it.growth.abs() < MARGINAL * rate);
                peak.or(longest)?
            };
            let kind = match (count, mode.frequency > MARGINAL * MARGINAL * rate) {
                (1, true) => Bifurcation::Hopf,
                (1, false) => return None,
                (3, true) => return None,
                (3, false) => Bifurcation::SecondaryTuring,
                (_, true) => Bifurcation::Wave,
                (_, false) => Bifurcation::Turing,
            };
            let threshold =
                Threshold { kind, place: more.place, q: mode.q, frequency: mode.frequency };
            (mode.growth.abs() < MARGINAL * rate).then_some(threshold)
        };
        more.states.iter().find_map(if_marginal)
    }
}

/// Whether two of the states nearly coincide.
fn has_double_root(sample: &StateCensus) -> bool {
    let are_near = |[a, b]: &[State; 2]| {
        a.values.iter().zip(&b.values).all(|(a, b)| (a - b).abs() <= MARGINAL * a.abs())
    };
    sample.states.array_windows().any(are_near)
}

/// Every pair (index of a count, level) such that the count reaches the level between two samples.
fn levels_crossed(a: &StateCensus, b: &StateCensus) -> Vec<(usize, usize)> {
    let levels = |count: usize| {
        let [low, high] =
            [usize::min, usize::max].map(|pick| pick(a.counts[count], b.counts[count]));
        // A fold creates two states, so only every second level of the first count is used.
        let together = if count == 0 { 2 } else { 1 };
        (low + 1..=high).rev().step_by(together).map(move |level| (count, level))
    };
    (0..4).flat_map(levels).collect()
}

/// The coordinate of lattice node `index` on an axis with `steps` intervals.
fn node_place(index: usize, steps: usize, axis: usize) -> f64 {
    let offset = if (1..steps).contains(&index) { OFFSETS[axis] } else { 0.0 };
    (index as f64 + offset) / steps as f64
}

/// The bifurcations along the first axis of `chart`, in order. On a linear axis, `zero` is the place
/// of the value 0.
pub(crate) fn thresholds(model: &Model, chart: Chart, zero: Option<f64>) -> Vec<Threshold> {
    let tracer = Tracer { model, chart, halvings: THRESHOLD_HALVINGS };
    let mut places: Vec<_> =
        (0..=LINE_STEPS).map(|index| node_place(index, LINE_STEPS, 0)).collect();
    let distances = (1..=DECADES * NODES_PER_DECADE)
        .map(|node| 2.0 * OFFSETS[0] * 10_f64.powf(-f64::from(node) / f64::from(NODES_PER_DECADE)));
    let near_zero = distances
        .flat_map(|distance| zero.into_iter().flat_map(move |it| [it - distance, it + distance]));
    places.extend(near_zero.filter(|place| (0.0..1.0).contains(place)));
    places.sort_by(f64::total_cmp);
    let samples: Vec<_> =
        places.into_par_iter().map(|place| tracer.sample([place, 0.0], &[])).collect();
    let mut found = Vec::new();
    for [a, b] in samples.array_windows() {
        let crossings = levels_crossed(a, b).into_iter();
        found.extend(crossings.filter_map(|(count, level)| tracer.crossing([a, b], count, level)));
    }
    found.sort_by(|a, b| a.place[0].total_cmp(&b.place[0]));
    let resolution = |place: f64| zero.map_or(1e-9, |zero| (1e-7 * (place - zero).abs()).min(1e-9));
    found.dedup_by(|a, b| {
        a.kind == b.kind && (a.place[0] - b.place[0]).abs() <= resolution(a.place[0])
    });
    found
}

/// The bifurcation curves within the unit square of `chart`, by marching squares.
pub(crate) fn curves(model: &Model, chart: Chart) -> Vec<Curve> {
    const SIDE: usize = PLANE_STEPS + 1;
    let tracer = Tracer { model, chart, halvings: CURVE_HALVINGS };
    let place = |node: usize| {
        [node_place(node % SIDE, PLANE_STEPS, 0), node_place(node / SIDE, PLANE_STEPS, 1)]
    };
    let mut samples: Vec<_> =
        (0..SIDE * SIDE).into_par_iter().map(|node| tracer.sample(place(node), &[])).collect();
    let across = (0..SIDE * SIDE).filter(|node| node % SIDE > 0).map(|node| [node - 1, node]);
    let edges: Vec<_> = across.chain((SIDE..SIDE * SIDE).map(|node| [node - SIDE, node])).collect();
    // A state with a small basin may be missed at one node, and would leave a gap in its fold's curve.
    for &[a, b] in edges.iter().chain(edges.iter().rev()) {
        let [fewer, more] =
            if samples[a].counts[0] < samples[b].counts[0] { [a, b] } else { [b, a] };
        if samples[fewer].counts[0] < samples[more].counts[0] {
            samples[fewer] = tracer.sample(place(fewer), &[&samples[fewer], &samples[more]]);
        }
    }
    let crossings_of = |&edge: &[usize; 2]| {
        let ends = edge.map(|node| &samples[node]);
        let locate = |(count, level)| {
            let found = tracer.crossing(ends, count, level)?;
            Some((edge, (found.kind, level), found.place))
        };
        levels_crossed(ends[0], ends[1]).into_iter().filter_map(locate).collect::<Vec<_>>()
    };
    // The crossings are grouped by lattice square, and a square is identified by its first node.
    let mut squares: BTreeMap<_, Vec<[f64; 2]>> = BTreeMap::new();
    for ([from, to], level, place) in edges.par_iter().flat_map(crossings_of).collect::<Vec<_>>() {
        let beside = if to - from == 1 { from.checked_sub(SIDE) } else { from.checked_sub(1) };
        let is_square = |node: &usize| node % SIDE < PLANE_STEPS && node / SIDE < PLANE_STEPS;
        for square in beside.into_iter().chain([from]).filter(is_square) {
            squares.entry((level, square)).or_default().push(place);
        }
    }
    let mut curves: Vec<Curve> = Vec::new();
    for (((kind, _), _), places) in squares {
        for pair in places.chunks_exact(2) {
            join(&mut curves, Curve { kind, places: pair.to_vec() });
        }
    }
    curves
}

/// Adds a segment to `curves`, and merges it with any curve that shares an end with it.
fn join(curves: &mut Vec<Curve>, mut piece: Curve) {
    for _ in 0..2 {
        piece.places.reverse();
        let end = piece.places.last();
        let touches = |other: &Curve| {
            other.kind == piece.kind && (other.places.first() == end || other.places.last() == end)
        };
        if let Some(index) = curves.iter().position(touches) {
            let mut other = curves.remove(index).places;
            if other.first() != end {
                other.reverse();
            }
            piece.places.extend(&other[1..]);
        }
    }
    curves.push(piece);
}
