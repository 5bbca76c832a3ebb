//! A branch of steady states, with the stability of each and the events between them.

use nalgebra::{Complex, DVector, Vector2};
use rayon::prelude::*;

use super::arclength::{ArclengthStep, PathPoint, Stop, TracedPath, illinois_root};
use super::equations::Equations;
use super::events::{Event, EventKind};
use super::modes::{Mode, ModeSpectrum};
use super::newton::Metric;
use super::problem::{Problem, StateVector};
use super::spectrum::NEUTRAL_GROWTH;

/// Stability is evaluated at this arclength on each side of a fold, so that the fold's own zero
/// eigenvalue hides no other event.
const FOLD_OFFSET: f64 = 1e-4;

/// The share of the range by which a finer mesh may move a crossing on an unstable part of the branch.
const CREDIBLE_SHIFT: f64 = 1e-4;

/// A steady state and its stability.
pub(crate) struct Solution {
    pub point: StateVector,
    /// The rightmost eigenvalue of all angular and row modes, apart from the zero of translation.
    pub leading: Complex<f64>,
    /// The number of unstable eigenvalues. Each angular or row mode counts once, whatever its
    /// multiplicity.
    pub unstable: usize,
    /// For a pattern on a line, whether it is also stable when extended into stripes in a plane.
    pub is_stable_stripe: Option<bool>,
    pub event: Option<Event>,
    pub is_start: bool,
    mode_spectra: Vec<ModeSpectrum>,
}

impl Solution {
    pub fn is_stable(&self) -> bool {
        self.unstable == 0
    }

    /// Whether an eigenvalue that decides stability has failed to converge.
    pub fn is_unsure(&self) -> bool {
        self.mode_spectra.iter().any(|entry| entry.spectrum.is_unsure)
    }
}

pub(crate) struct Branch {
    /// The solutions in order along the branch. Each event has a solution of its own.
    pub solutions: Vec<Solution>,
    pub stops: [Stop; 2],
}

impl Branch {
    pub fn start(&self) -> &StateVector {
        &self
            .solutions
            .iter()
            .find(|solution| solution.is_start)
            .unwrap_or(&self.solutions[0])
            .point
    }

    pub fn events(&self) -> impl Iterator<Item = (usize, &Event)> {
        let numbered = self.solutions.iter().enumerate();
        numbered.filter_map(|(index, solution)| Some((index, solution.event.as_ref()?)))
    }
}

/// A solution with its arclength from the beginning of a step.
type Placed = (f64, Solution);

impl Problem {
    fn with_tangent(&self, point: StateVector, constraints: &[StateVector]) -> Option<PathPoint> {
        let tangent = Metric::at(self, &point).unit(&self.tangents(&point, constraints)?[0]);
        Some(PathPoint { point, directions: vec![tangent], frequency: 0.0, slope: 0.0 })
    }

    pub(super) fn along_branch(&self, from: &PathPoint, length: f64) -> Option<PathPoint> {
        let constraints = from.constraints(self);
        self.with_tangent(
            self.corrected(from.point.plus(length, from.tangent()), &constraints)?,
            &constraints,
        )
    }

    /// Continues the branch both ways from `start`. The first path sets out towards lower values of
    /// the parameter, and the second towards higher ones.
    pub(super) fn follow_branch(&self, start: &StateVector) -> [TracedPath; 2] {
        let rising = StateVector {
            values: DVector::zeros(start.values.len()),
            shares: Vector2::x(),
            ..*start
        };
        match self.with_tangent(start.clone(), &[rising]) {
            Some(path_point) => {
                self.follow_both_ways(&path_point, &|from, length| self.along_branch(from, length))
            }
            None => [Stop::NewtonFailed; 2].map(TracedPath::empty),
        }
    }

    pub(super) fn branch(&self, start: &StateVector) -> Branch {
        let paths = self.follow_branch(start);
        let first = Solution { is_start: true, ..self.assess(start.clone()) };
        let [mut solutions, onwards] =
            paths.each_ref().map(|path| self.solutions_along(&first, path));
        solutions.reverse();
        solutions.push(first);
        solutions.extend(onwards);
        Branch { solutions, stops: paths.map(|path| path.stop) }
    }

    fn assess(&self, point: StateVector) -> Solution {
        let equations = Equations::new(self, &point);
        let mut mode_spectra = equations.all_spectra();
        let leading =
            mode_spectra.iter().map(ModeSpectrum::leading).max_by(|a, b| a.re.total_cmp(&b.re));
        let unstable = mode_spectra.iter().map(|entry| entry.spectrum.unstable).sum();
        let has_stripes = equations.transverse_modes().count() > 0;
        if unstable == 0 {
            mode_spectra
                .extend(equations.transverse_modes().map(|mode| equations.spectrum_of(mode)));
        }
        let is_stable_stripe =
            has_stripes.then(|| mode_spectra.iter().all(|it| it.spectrum.unstable == 0));
        let leading = leading.unwrap_or_default();
        Solution {
            point,
            leading,
            unstable,
            is_stable_stripe,
            event: None,
            is_start: false,
            mode_spectra,
        }
    }

    /// Removes the last solutions of a pattern that vanishes, if they only seem neutral. Its own eigenvalue
    /// falls to zero as it fades, and one that is still positive has not crossed.
    fn drop_faded(&self, solutions: &mut Vec<Solution>) {
        let neutral = 0.0..2.0 * NEUTRAL_GROWTH * self.rate_scale();
        let last_kept = solutions.iter().rposition(|it| !neutral.contains(&it.leading.re));
        solutions.truncate(last_kept.unwrap_or(0) + 1);
    }

    /// The solutions and events along `path`, in order and without `start`.
    fn solutions_along(&self, start: &Solution, path: &TracedPath) -> Vec<Solution> {
        let ends: Vec<_> =
            path.steps.par_iter().map(|step| self.assess(step.to.point.clone())).collect();
        let within = |(index, step): (usize, &ArclengthStep)| {
            let from = index.checked_sub(1).map_or(start, |before| &ends[before]);
            self.events_in(step, [from, &ends[index]])
        };
        let events: Vec<_> = path.steps.par_iter().enumerate().map(within).collect();
        let in_order = |(events, end): (Vec<Solution>, Solution)| events.into_iter().chain([end]);
        let mut solutions: Vec<_> = events.into_iter().zip(ends).flat_map(in_order).collect();
        if path.stop == Stop::Doubled {
            let last_step =
                solutions.iter().rev().skip(1).take_while(|it| it.event.is_some()).count();
            cut_at_the_doubling(&mut solutions, last_step);
        }
        if path.stop == Stop::Vanished {
            self.drop_faded(&mut solutions);
        }
        if let (Stop::Vanished, Some(step), Some(last)) =
            (path.stop, path.steps.last(), solutions.last())
        {
            // The pattern's own eigenvalue is zero there, and the others have not changed.
            let end = self.vanishing_point(&step.to).map(|point| Solution {
                point,
                leading: if last.is_stable() { Complex::default() } else { last.leading },
                event: None,
                mode_spectra: Vec::new(),
                ..*last
            });
            solutions.extend(end);
        }
        solutions
    }

    /// The point at which a faint pattern meets the uniform state. The Jacobian is singular there, so the
    /// last twentieth of the way is taken along the tangent.
    fn vanishing_point(&self, from: &PathPoint) -> Option<StateVector> {
        let distance = |it: &PathPoint| {
            let pattern = self.deviation(&it.point);
            -pattern.dot(&pattern) / pattern.dot(&self.deviation(it.tangent()))
        };
        let near = self.along_branch(from, 0.95 * distance(from))?;
        let end = near.point.plus(distance(&near), near.tangent());
        (0.0..=1.0).contains(&end.shares[0]).then_some(end)
    }

    /// The solutions at the events within one step, in order.
    fn events_in(&self, step: &ArclengthStep, [from, to]: [&Solution; 2]) -> Vec<Solution> {
        let (mut found, mut cuts) = (Vec::new(), Vec::new());
        if let Some((arclength, fold)) = self.fold_in(step) {
            let beside = |arclength: f64| {
                Some((arclength, self.assess(self.along_branch(&step.from, arclength)?.point)))
            };
            let sides = [arclength - FOLD_OFFSET, arclength + FOLD_OFFSET].map(beside);
            let bounds_stability = sides.iter().flatten().any(|(_, side)| side.is_stable());
            cuts = sides.into();
            found.push((arclength, self.at_event(Event { bounds_stability, ..fold })));
        }
        let mut marks = vec![Some((0.0, from))];
        marks.extend(
            cuts.iter().map(|cut| cut.as_ref().map(|(arclength, side)| (*arclength, side))),
        );
        marks.push(Some((step.length, to)));
        // A fold divides the step in two. Only a part whose end could not be solved is passed over.
        for &[first, last] in marks.as_chunks().0 {
            found.extend(
                first.zip(last).into_iter().flat_map(|ends| self.crossings(step, ends.into())),
            );
        }
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        found.into_iter().map(|(_, solution)| solution).collect()
    }

    /// Locates a fold, where the parameter's component of the tangent changes sign.
    fn fold_in(&self, step: &ArclengthStep) -> Option<(f64, Event)> {
        let parameter_slope = |path_point: &PathPoint| path_point.tangent().shares[0];
        let ends = [(0.0, parameter_slope(&step.from)), (step.length, parameter_slope(&step.to))];
        // If the parameter is almost constant along the step, the sign change is only rounding
        // error.
        if ends[0].1 * ends[1].1 >= 0.0 || (ends[0].1 - ends[1].1).abs() < 1e-7 {
            return None;
        }
        let at = |arclength| {
            self.along_branch(&step.from, arclength)
                .map(|path_point| (parameter_slope(&path_point), path_point))
        };
        let (arclength, path_point) = illinois_root(ends, at)?;
        Some((
            arclength,
            Event { kind: EventKind::Fold, ..Event::new(self, Mode::OWN, 0.0, path_point) },
        ))
    }

    /// Locates every crossing of the imaginary axis by an eigenvalue of any mode, between two
    /// points of a step.
    fn crossings(&self, step: &ArclengthStep, ends: [(f64, &Solution); 2]) -> Vec<Placed> {
        let mut modes: Vec<Mode> = Vec::new();
        for entry in ends.iter().flat_map(|(_, end)| &end.mode_spectra) {
            if !modes.contains(&entry.mode) {
                modes.push(entry.mode);
            }
        }
        let mut found = Vec::new();
        for mode in modes {
            let spectra = ends.map(|(_, end)| {
                let known = end.mode_spectra.iter().find(|entry| entry.mode == mode).cloned();
                known.unwrap_or_else(|| Equations::new(self, &end.point).spectrum_of(mode)).spectrum
            });
            let mut rank = spectra[0].unstable.min(spectra[1].unstable);
            while rank < spectra[0].unstable.max(spectra[1].unstable) {
                let excess = |value: &Complex<f64>| value.re - NEUTRAL_GROWTH * self.rate_scale();
                let at = |arclength| {
                    let path_point = self.along_branch(&step.from, arclength)?;
                    let entry = Equations::new(self, &path_point.point).spectrum_of(mode);
                    let value = *entry.spectrum.values.get(rank)?;
                    let event = Event::new(self, mode, value.im.abs(), path_point);
                    Some((excess(&value), Event { wavenumber: entry.wavenumber, ..event }))
                };
                let bracket = [0, 1].map(|side| {
                    (
                        ends[side].0,
                        spectra[side].values.get(rank).map_or(-self.rate_scale(), excess),
                    )
                });
                let Some((arclength, event)) = illinois_root(bracket, at) else { break };
                rank += if event.frequency > 0.0 { 2 } else { 1 };
                let solution = self.at_crossing(event).filter(|it| self.is_credible(it));
                found.extend(solution.map(|solution| (arclength, solution)));
            }
        }
        found
    }

    /// Whether a crossing is one of the equations, and not of the rounding in an eigenvalue that is
    /// nearly zero all along. A change of stability is always reported. Any other crossing must be found
    /// again, at the same place, on a finer mesh.
    fn is_credible(&self, solution: &Solution) -> bool {
        let [low, high] = self.ranges[0].span.ends;
        solution.event.as_ref().is_some_and(|event| {
            event.bounds_stability
                || !solution.is_unsure()
                    && event.error.is_some_and(|error| error < CREDIBLE_SHIFT * (high - low))
        })
    }

    /// The solution at a crossing. A transverse crossing is dropped if the pattern is already
    /// unstable on the line, or if it is the even mode at wavenumber 0, which repeats an event of
    /// the line.
    fn at_crossing(&self, event: Event) -> Option<Solution> {
        let mut solution = self.at_event(event);
        let (is_stable, is_stable_stripe) = (solution.is_stable(), solution.is_stable_stripe);
        let event = solution.event.as_mut()?;
        event.bounds_stability = match event.mode {
            Mode::Transverse(0) if event.wavenumber == Some(0.0) => return None,
            Mode::Transverse(_) if !is_stable => return None,
            Mode::Transverse(_) => is_stable_stripe == Some(true),
            _ => is_stable,
        };
        Some(solution)
    }

    /// The solution at an event. The critical eigenvalue counts as stable.
    fn at_event(&self, event: Event) -> Solution {
        let mut solution = self.assess(event.point().clone());
        let margin = 100.0 * NEUTRAL_GROWTH * self.rate_scale();
        let growing = |entry: &ModeSpectrum| {
            let least =
                if entry.mode == event.mode { margin } else { NEUTRAL_GROWTH * self.rate_scale() };
            entry.spectrum.values.iter().filter(|value| value.re > least).count()
        };
        let is_transverse = |entry: &&ModeSpectrum| matches!(entry.mode, Mode::Transverse(_));
        let all: usize = solution.mode_spectra.iter().map(growing).sum();
        let transverse: usize =
            solution.mode_spectra.iter().filter(is_transverse).map(growing).sum();
        solution.unstable = all - transverse;
        let has_transverse_spectra =
            solution.mode_spectra.iter().any(|entry| is_transverse(&entry));
        solution.is_stable_stripe =
            solution.is_stable_stripe.map(|_| all == 0 && has_transverse_spectra);
        Solution { event: Some(Event { error: self.error_of(&event), ..event }), ..solution }
    }
}

/// Where a row meets the row with twice as many peaks, the branch turns back as a translated copy
/// of itself. That turn looks like a fold among the `events` events of the last step. This relabels
/// it as a branch point, and ends the branch there.
fn cut_at_the_doubling(solutions: &mut Vec<Solution>, events: usize) {
    let first = solutions.len() - 1 - events;
    let is_fold =
        |solution: &Solution| solution.event.as_ref().is_some_and(|it| it.kind == EventKind::Fold);
    if let Some(turn) = solutions[first..].iter().position(is_fold) {
        solutions.truncate(first + turn + 1);
        solutions[first + turn].event.iter_mut().for_each(|event| event.kind = EventKind::Branch);
    }
}
