//! The Busse balloon: the values and wavenumbers at which an endless row is stable.

use std::f64::consts::{PI, TAU};

use rayon::prelude::*;

use super::equations::{Equations, Symmetry};
use super::modes::Mode;
use super::problem::{Domain, Point, Problem, Quantity, Range};
use super::spectrum::{NEUTRAL, Search};
use super::walk::Leg;

/// From peak to peak, in half turns. The first stands for the longest waves, which are Eckhaus's.
const PHASES: [f64; 7] = [0.005, 1.0, 0.5, 0.25, 0.75, 0.12, 0.04];
/// Unless a range gives them, wavenumbers are tried within this factor of the branch's own.
const REACH: f64 = 4.0;
const SLICES: f64 = 36.0;
/// An edge is found to a thousandth of a step along the branch.
const HALVINGS: usize = 10;
/// The points of one wavenumber's branch from which that of the next is sought.
const SEEDS: usize = 12;
/// A branch may come apart as the wavenumber changes. So many of its pieces are followed.
const PIECES: usize = 3;
/// A row is on a piece if it is this near to one of its points, as a share of the range and of its norm.
const NEAR: [f64; 2] = [0.03, 0.1];

/// A stretch of the range over which the row of one wavenumber is stable.
pub(crate) struct Stretch {
    pub wavenumber: f64,
    pub ends: [f64; 2],
}

pub(crate) struct Balloon {
    /// The parameter along which the stretches lie.
    pub range: Range,
    pub stretches: Vec<Stretch>,
    /// From one wavenumber to the next.
    ratio: f64,
}

impl Balloon {
    /// Whether `upper` is at the next wavenumber, and overlaps `lower`.
    pub fn are_neighbours(&self, lower: &Stretch, upper: &Stretch) -> bool {
        let is_next = (upper.wavenumber / lower.wavenumber / self.ratio - 1.0).abs() < 1e-9;
        is_next && lower.ends[0].max(upper.ends[0]) < lower.ends[1].min(upper.ends[1])
    }
}

impl Problem {
    /// `None` unless this is a row, and one of the ranges is a parameter. `seeds` lie on its branch.
    pub(super) fn balloon(&self, seeds: &[&Point]) -> Option<Balloon> {
        let is_parameter = |range: &Range| matches!(range.quantity, Quantity::Parameter(_));
        let along = self.ranges.iter().position(is_parameter)?;
        let (&first, Domain::Row(peaks)) = (seeds.first()?, self.domain) else { return None };
        let wavenumber = |shares| TAU * peaks as f64 / self.at(shares).1;
        let own = wavenumber(first.shares);
        let limits = match self.ranges.iter().all(is_parameter) {
            true => [own / REACH, own * REACH],
            false => [0.0, 1.0].map(|end| wavenumber([end; 2].into())),
        };
        let [low, high] = [limits[0].min(limits[1]), limits[0].max(limits[1])];
        let ratio = (high / low).powf(SLICES.recip());

        let range = self.ranges[along].clone();
        let parameters = self.at(first.shares).0;
        let single = Self {
            domain: Domain::Row(1),
            ranges: vec![range.clone()],
            parameters,
            ..self.clone()
        };
        let alike = seeds.iter().filter(|seed| seed.shares[1 - along] == first.shares[1 - along]);
        let moved =
            |seed: &&Point| Point { shares: [seed.shares[along], 0.0].into(), ..(*seed).clone() };
        let seeds: Vec<_> = alike.map(moved).collect();
        let outwards = |first: f64, ratio: f64| {
            let wavenumbers =
                std::iter::successors(Some(first), |wavenumber| Some(wavenumber * ratio));
            single.stretches(
                seeds.clone(),
                wavenumbers.take_while(|it| (0.999 * low..1.001 * high).contains(it)),
            )
        };
        let (mut stretches, higher) =
            rayon::join(|| outwards(own / ratio, ratio.recip()), || outwards(own, ratio));
        stretches.extend(higher);
        stretches.sort_by(|a, b| a.wavenumber.total_cmp(&b.wavenumber));
        Some(Balloon { range, stretches, ratio })
    }

    /// Goes from one wavenumber to the next for as long as there is a row.
    fn stretches(
        &self,
        mut seeds: Vec<Point>,
        wavenumbers: impl Iterator<Item = f64>,
    ) -> Vec<Stretch> {
        let mut stretches = Vec::new();
        for wavenumber in wavenumbers {
            let problem = Self { length: TAU / wavenumber, ..self.clone() };
            let stretched = |seed: &Point| {
                problem
                    .resolved(problem.damped(seed.clone())?)
                    .filter(|row| problem.resembles(seed, row))
            };
            seeds.sort_by(|a, b| problem.amplitude(b).total_cmp(&problem.amplitude(a)));
            let tried = seeds.iter().step_by(seeds.len().div_ceil(SEEDS));
            let mut starts: Vec<_> = tried.filter_map(stretched).collect();
            let (mut walked, mut found) = (Vec::new(), Vec::new());
            for _ in 0..PIECES {
                let Some(start) = starts.first().cloned() else { break };
                let [back, forth] = problem.walks_from(&start).map(|walk| walk.legs);
                found.extend(problem.stable_stretches(&start, [&back, &forth]));
                walked.extend(back.into_iter().chain(forth).map(|leg| leg.to.point).chain([start]));
                starts.retain(|start| !walked.iter().any(|point| problem.are_near(start, point)));
            }
            if walked.is_empty() {
                break;
            }
            stretches.extend(joined(found).into_iter().map(|ends| Stretch { wavenumber, ends }));
            seeds = walked;
        }
        stretches
    }

    fn are_near(&self, a: &Point, b: &Point) -> bool {
        (a.shares[0] - b.shares[0]).abs() < NEAR[0]
            && (self.norm(a) - self.norm(b)).abs() <= NEAR[1] * self.norm(a)
    }

    fn stable_stretches(&self, start: &Point, walks: [&[Leg]; 2]) -> Vec<[f64; 2]> {
        let at_start = self.is_stable_row(start);
        let [mut edges, onwards] = walks.map(|legs| {
            let mut verdicts = vec![at_start];
            verdicts.par_extend(legs.par_iter().map(|leg| self.is_stable_row(&leg.to.point)));
            let changes =
                legs.iter().zip(verdicts.array_windows()).filter(|(_, [from, to])| from != to);
            let mut edges: Vec<_> = changes.map(|(leg, &[from, _])| self.edge(leg, from)).collect();
            if verdicts[legs.len()] {
                edges.push(self.value(legs.last().map_or(start, |leg| &leg.to.point), 0));
            }
            edges
        });
        edges.reverse();
        edges.extend(onwards);
        edges.as_chunks().0.iter().map(|&[a, b]: &[f64; 2]| [a.min(b), a.max(b)]).collect()
    }

    fn edge(&self, leg: &Leg, starts_stable: bool) -> f64 {
        let (mut ends, mut point) = ([0.0, leg.length], leg.to.point.clone());
        for _ in 0..HALVINGS {
            let middle = ends[0].midpoint(ends[1]);
            let Some(station) = self.along_branch(&leg.from, middle) else { break };
            point = station.point;
            ends[usize::from(self.is_stable_row(&point) != starts_stable)] = middle;
        }
        self.value(&point, 0)
    }

    fn is_stable_row(&self, point: &Point) -> bool {
        let equations = Equations::new(self, point);
        let holds_at = |phase: &f64| {
            let symmetry = Symmetry::Bloch(PI * phase);
            let search = Search { symmetry, across: 0.0, drops_shift: false, accuracy: 0.05 };
            // A long wave grows only as the square of its wavenumber.
            let neutral = NEUTRAL * self.rate() * (2.0 * phase).powi(2).clamp(0.01, 1.0);
            equations.spectrum(search).values.first().is_none_or(|leading| leading.re <= neutral)
        };
        let holds = |order| equations.read(Mode::Angular(order)).spectrum.unstable == 0;
        holds(0) && PHASES.iter().all(holds_at) && holds(1)
    }
}

/// In order, with those that overlap made one.
fn joined(mut stretches: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    stretches.sort_by(|a, b| a[0].total_cmp(&b[0]));
    stretches.dedup_by(|next, kept| {
        let overlaps = next[0] <= kept[1];
        if overlaps {
            kept[1] = kept[1].max(next[1]);
        }
        overlaps
    });
    stretches
}
