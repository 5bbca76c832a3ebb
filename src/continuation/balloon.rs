//! The Busse balloon: the region of parameter and wavenumber in which an infinite periodic row is
//! stable (Busse, Rep. Prog. Phys. 41, 1929, 1978).

use std::f64::consts::{PI, TAU};

use rayon::prelude::*;

use super::arclength::ArclengthStep;
use super::equations::{Equations, Symmetry};
use super::modes::Mode;
use super::problem::{DomainKind, Problem, Quantity, Range, StateVector};
use super::spectrum::{NEUTRAL_GROWTH, SpectrumOptions};

/// The Bloch phases between neighbouring peaks that are tested, in units of pi. The first
/// represents the long-wave limit, in which the Eckhaus instability appears.
const BLOCH_PHASES: [f64; 7] = [0.005, 1.0, 0.5, 0.25, 0.75, 0.12, 0.04];
/// Unless a range gives them, wavenumbers are tried within this factor of that of the branch.
const WAVENUMBER_FACTOR: f64 = 4.0;
/// The range of wavenumbers is divided into this many steps of equal ratio.
const WAVENUMBER_STEPS: f64 = 36.0;
/// This many bisections locate a stability boundary to a thousandth of a continuation step.
const BISECTIONS: usize = 10;
/// At most this many points of the branch at one wavenumber serve as guesses at the next.
const MAX_SEEDS: usize = 12;
/// A branch may break into separate pieces as the wavenumber changes. At most this many are
/// followed.
const MAX_PIECES: usize = 3;
/// Two solutions lie on the same piece if their parameters differ by less than this share of the
/// range, and their norms by at most `SAME_PIECE_NORM` of the first norm.
const SAME_PIECE_SHARE: f64 = 0.03;
const SAME_PIECE_NORM: f64 = 0.1;

/// An interval of the parameter in which the row of one wavenumber is stable.
pub(crate) struct Stretch {
    pub wavenumber: f64,
    pub ends: [f64; 2],
}

pub(crate) struct Balloon {
    /// The parameter along which the stretches lie.
    pub range: Range,
    pub stretches: Vec<Stretch>,
    /// The ratio of consecutive wavenumbers.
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
    /// Returns `None` unless the pattern is a periodic row and one of the ranges varies a parameter
    /// of the model. The `seeds` are points of its branch.
    pub(super) fn balloon(&self, seeds: &[&StateVector]) -> Option<Balloon> {
        let is_parameter = |range: &Range| matches!(range.quantity, Quantity::Parameter(_));
        let along = self.ranges.iter().position(is_parameter)?;
        let (&first, DomainKind::Row(peaks)) = (seeds.first()?, self.domain) else { return None };
        let wavenumber = |shares| TAU * peaks as f64 / self.at(shares).1;
        let own = wavenumber(first.shares);
        let limits = match self.ranges.iter().all(is_parameter) {
            true => [own / WAVENUMBER_FACTOR, own * WAVENUMBER_FACTOR],
            false => [0.0, 1.0].map(|end| wavenumber([end; 2].into())),
        };
        let [low, high] = [limits[0].min(limits[1]), limits[0].max(limits[1])];
        let ratio = (high / low).powf(WAVENUMBER_STEPS.recip());

        let range = self.ranges[along].clone();
        let parameters = self.at(first.shares).0;
        let single = Self {
            domain: DomainKind::Row(1),
            ranges: vec![range.clone()],
            parameters,
            ..self.clone()
        };
        let alike = seeds.iter().filter(|seed| seed.shares[1 - along] == first.shares[1 - along]);
        let moved = |seed: &&StateVector| StateVector {
            shares: [seed.shares[along], 0.0].into(),
            ..(*seed).clone()
        };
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

    /// Finds the stable intervals at each wavenumber in turn, and stops at the first wavenumber at
    /// which no row is found.
    fn stretches(
        &self,
        mut seeds: Vec<StateVector>,
        wavenumbers: impl Iterator<Item = f64>,
    ) -> Vec<Stretch> {
        let mut stretches = Vec::new();
        for wavenumber in wavenumbers {
            let problem = Self { length: TAU / wavenumber, ..self.clone() };
            let stretched = |seed: &StateVector| {
                problem
                    .refine_until_resolved(problem.damped_newton(seed.clone())?)
                    .filter(|row| problem.resembles(seed, row))
            };
            seeds.sort_by(|a, b| problem.amplitude(b).total_cmp(&problem.amplitude(a)));
            let tried = seeds.iter().step_by(seeds.len().div_ceil(MAX_SEEDS));
            let mut starts: Vec<_> = tried.filter_map(stretched).collect();
            let (mut visited, mut found) = (Vec::new(), Vec::new());
            for _ in 0..MAX_PIECES {
                let Some(start) = starts.first().cloned() else { break };
                let [back, forth] = problem.follow_branch(&start).map(|path| path.steps);
                found.extend(problem.stable_stretches(&start, [&back, &forth]));
                visited
                    .extend(back.into_iter().chain(forth).map(|step| step.to.point).chain([start]));
                starts.retain(|start| !visited.iter().any(|point| problem.are_near(start, point)));
            }
            if visited.is_empty() {
                break;
            }
            stretches.extend(merged(found).into_iter().map(|ends| Stretch { wavenumber, ends }));
            seeds = visited;
        }
        stretches
    }

    fn are_near(&self, a: &StateVector, b: &StateVector) -> bool {
        (a.shares[0] - b.shares[0]).abs() < SAME_PIECE_SHARE
            && (self.norm(a) - self.norm(b)).abs() <= SAME_PIECE_NORM * self.norm(a)
    }

    fn stable_stretches(&self, start: &StateVector, paths: [&[ArclengthStep]; 2]) -> Vec<[f64; 2]> {
        let at_start = self.is_stable_row(start);
        let [mut edges, onwards] = paths.map(|steps| {
            let mut verdicts = vec![at_start];
            verdicts.par_extend(steps.par_iter().map(|step| self.is_stable_row(&step.to.point)));
            let changes =
                steps.iter().zip(verdicts.array_windows()).filter(|(_, [from, to])| from != to);
            let mut edges: Vec<_> =
                changes.map(|(step, &[from, _])| self.stability_boundary(step, from)).collect();
            if verdicts[steps.len()] {
                edges.push(self.value(steps.last().map_or(start, |step| &step.to.point), 0));
            }
            edges
        });
        edges.reverse();
        edges.extend(onwards);
        edges.as_chunks().0.iter().map(|&[a, b]: &[f64; 2]| [a.min(b), a.max(b)]).collect()
    }

    /// The parameter value at which stability changes within a step, found by bisection.
    fn stability_boundary(&self, step: &ArclengthStep, starts_stable: bool) -> f64 {
        let (mut ends, mut point) = ([0.0, step.length], step.to.point.clone());
        for _ in 0..BISECTIONS {
            let middle = ends[0].midpoint(ends[1]);
            let Some(path_point) = self.along_branch(&step.from, middle) else { break };
            point = path_point.point;
            ends[usize::from(self.is_stable_row(&point) != starts_stable)] = middle;
        }
        self.value(&point, 0)
    }

    fn is_stable_row(&self, point: &StateVector) -> bool {
        let equations = Equations::new(self, point);
        let is_stable_at = |phase: &f64| {
            let symmetry = Symmetry::Bloch(PI * phase);
            let options = SpectrumOptions {
                symmetry,
                transverse_wavenumber: 0.0,
                deflates_translation: false,
                accuracy: 0.05,
            };
            // A long wave's growth rate vanishes as the square of its phase, so the threshold does
            // too.
            let neutral =
                NEUTRAL_GROWTH * self.rate_scale() * (2.0 * phase).powi(2).clamp(0.01, 1.0);
            equations.spectrum(options).values.first().is_none_or(|leading| leading.re <= neutral)
        };
        let is_stable_mode =
            |order| equations.spectrum_of(Mode::Angular(order)).spectrum.unstable == 0;
        is_stable_mode(0) && BLOCH_PHASES.iter().all(is_stable_at) && is_stable_mode(1)
    }
}

/// Sorts intervals and merges those that overlap.
fn merged(mut stretches: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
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
