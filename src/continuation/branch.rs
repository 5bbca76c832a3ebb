//! A branch of steady states, with the stability of each and the events between them.

use nalgebra::{Complex, DVector, Vector2};
use rayon::prelude::*;

use super::equations::Equations;
use super::events::{Event, EventKind};
use super::modes::{Mode, Reading};
use super::newton::Metric;
use super::problem::{Point, Problem};
use super::spectrum::NEUTRAL;
use super::walk::{Leg, Station, Stop, Walk, root};

/// Stability is read this far to either side of a fold, so that it hides no other event.
const BESIDE_FOLD: f64 = 1e-4;

/// A steady state and its stability.
pub(crate) struct Solution {
    pub point: Point,
    /// Of any mode, but for the zero that belongs to a shift.
    pub leading: Complex<f64>,
    /// The eigenvalues that grow, with each angular or row mode counted once.
    pub unstable: usize,
    /// For a line, whether it is also stable when drawn out into stripes.
    pub is_stable_stripe: Option<bool>,
    pub event: Option<Event>,
    pub is_start: bool,
    readings: Vec<Reading>,
}

impl Solution {
    pub fn is_stable(&self) -> bool {
        self.unstable == 0
    }

    /// Whether an eigenvalue that matters had not converged.
    pub fn is_unsure(&self) -> bool {
        self.readings.iter().any(|reading| reading.spectrum.is_unsure)
    }
}

pub(crate) struct Branch {
    /// From one end to the other. An event has one of its own.
    pub solutions: Vec<Solution>,
    pub stops: [Stop; 2],
}

impl Branch {
    pub fn start(&self) -> &Point {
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

/// A solution at a distance along a leg.
type Placed = (f64, Solution);

impl Problem {
    fn station(&self, point: Point, held: &[Point]) -> Option<Station> {
        let tangent = Metric::at(self, &point).unit(&self.tangents(&point, held)?[0]);
        Some(Station { point, directions: vec![tangent], frequency: 0.0, slope: 0.0 })
    }

    pub(super) fn along_branch(&self, from: &Station, length: f64) -> Option<Station> {
        let held = from.held(self);
        self.station(self.corrected(from.point.plus(length, from.tangent()), &held)?, &held)
    }

    /// Towards lower values of the range, and towards higher ones.
    pub(super) fn walks_from(&self, start: &Point) -> [Walk; 2] {
        let rising =
            Point { values: DVector::zeros(start.values.len()), shares: Vector2::x(), ..*start };
        match self.station(start.clone(), &[rising]) {
            Some(station) => {
                self.walk_both_ways(&station, &|from, length| self.along_branch(from, length))
            }
            None => [(); 2].map(|()| Walk { legs: Vec::new(), stop: Stop::NewtonFailed }),
        }
    }

    pub(super) fn branch(&self, start: &Point) -> Branch {
        let walks = self.walks_from(start);
        let first = Solution { is_start: true, ..self.assess(start.clone()) };
        let [mut solutions, onwards] =
            walks.each_ref().map(|walk| self.solutions_along(&first, walk));
        solutions.reverse();
        solutions.push(first);
        solutions.extend(onwards);
        Branch { solutions, stops: walks.map(|walk| walk.stop) }
    }

    fn assess(&self, point: Point) -> Solution {
        let equations = Equations::new(self, &point);
        let mut readings = equations.read_all();
        let leading = readings.iter().map(Reading::leading).max_by(|a, b| a.re.total_cmp(&b.re));
        let unstable = readings.iter().map(|reading| reading.spectrum.unstable).sum();
        let has_stripes = equations.transverse_modes().count() > 0;
        if unstable == 0 {
            readings.extend(equations.transverse_modes().map(|mode| equations.read(mode)));
        }
        let is_stable_stripe =
            has_stripes.then(|| readings.iter().all(|it| it.spectrum.unstable == 0));
        let leading = leading.unwrap_or_default();
        Solution {
            point,
            leading,
            unstable,
            is_stable_stripe,
            event: None,
            is_start: false,
            readings,
        }
    }

    /// Those after `start`.
    fn solutions_along(&self, start: &Solution, walk: &Walk) -> Vec<Solution> {
        let ends: Vec<_> =
            walk.legs.par_iter().map(|leg| self.assess(leg.to.point.clone())).collect();
        let within = |(index, leg): (usize, &Leg)| {
            let from = index.checked_sub(1).map_or(start, |before| &ends[before]);
            self.events_in(leg, [from, &ends[index]])
        };
        let events: Vec<_> = walk.legs.par_iter().enumerate().map(within).collect();
        let in_order = |(events, end): (Vec<Solution>, Solution)| events.into_iter().chain([end]);
        let mut solutions: Vec<_> = events.into_iter().zip(ends).flat_map(in_order).collect();
        if walk.stop == Stop::Doubled {
            let last_leg =
                solutions.iter().rev().skip(1).take_while(|it| it.event.is_some()).count();
            cut_at_the_doubling(&mut solutions, last_leg);
        }
        solutions
    }

    fn events_in(&self, leg: &Leg, [from, to]: [&Solution; 2]) -> Vec<Solution> {
        let (mut found, mut cuts) = (Vec::new(), Vec::new());
        if let Some((place, fold)) = self.fold_in(leg) {
            let beside =
                |place: f64| Some((place, self.assess(self.along_branch(&leg.from, place)?.point)));
            cuts.extend([place - BESIDE_FOLD, place + BESIDE_FOLD].into_iter().filter_map(beside));
            let bounds_stability = cuts.iter().any(|(_, side)| side.is_stable());
            found.push((place, self.at_event(Event { bounds_stability, ..fold })));
        }
        let mut marks = vec![(0.0, from)];
        marks.extend(cuts.iter().map(|(place, solution)| (*place, solution)));
        marks.push((leg.length, to));
        for &ends in marks.as_chunks().0 {
            found.extend(self.crossings(leg, ends));
        }
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        found.into_iter().map(|(_, solution)| solution).collect()
    }

    fn fold_in(&self, leg: &Leg) -> Option<(f64, Event)> {
        let pace = |station: &Station| station.tangent().shares[0];
        let ends = [(0.0, pace(&leg.from)), (leg.length, pace(&leg.to))];
        // Where the range has all but stopped moving, its direction is only rounding.
        if ends[0].1 * ends[1].1 >= 0.0 || (ends[0].1 - ends[1].1).abs() < 1e-7 {
            return None;
        }
        let at =
            |place| self.along_branch(&leg.from, place).map(|station| (pace(&station), station));
        let (place, station) = root(ends, at)?;
        Some((place, Event { kind: EventKind::Fold, ..Event::new(self, Mode::OWN, 0.0, station) }))
    }

    /// Where an eigenvalue of any mode crosses the imaginary axis between two places of a leg.
    fn crossings(&self, leg: &Leg, ends: [(f64, &Solution); 2]) -> Vec<Placed> {
        let mut modes: Vec<Mode> = Vec::new();
        for reading in ends.iter().flat_map(|(_, end)| &end.readings) {
            if !modes.contains(&reading.mode) {
                modes.push(reading.mode);
            }
        }
        let mut found = Vec::new();
        for mode in modes {
            let spectra = ends.map(|(_, end)| {
                let known = end.readings.iter().find(|reading| reading.mode == mode).cloned();
                known.unwrap_or_else(|| Equations::new(self, &end.point).read(mode)).spectrum
            });
            let mut rank = spectra[0].unstable.min(spectra[1].unstable);
            while rank < spectra[0].unstable.max(spectra[1].unstable) {
                let excess = |value: &Complex<f64>| value.re - NEUTRAL * self.rate();
                let at = |place| {
                    let station = self.along_branch(&leg.from, place)?;
                    let reading = Equations::new(self, &station.point).read(mode);
                    let value = *reading.spectrum.values.get(rank)?;
                    let event = Event::new(self, mode, value.im.abs(), station);
                    Some((excess(&value), Event { wavenumber: reading.wavenumber, ..event }))
                };
                let bracket = [0, 1].map(|side| {
                    (ends[side].0, spectra[side].values.get(rank).map_or(-self.rate(), excess))
                });
                let Some((place, event)) = root(bracket, at) else { break };
                rank += if event.frequency > 0.0 { 2 } else { 1 };
                found.extend(self.at_crossing(event).map(|solution| (place, solution)));
            }
        }
        found
    }

    /// A stripe has events only where its line is stable, and none that merely echoes the line's own.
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

    /// The mode that is on the point of growing counts as stable.
    fn at_event(&self, event: Event) -> Solution {
        let mut solution = self.assess(event.point().clone());
        let margin = 100.0 * NEUTRAL * self.rate();
        let growing = |reading: &Reading| {
            let least = if reading.mode == event.mode { margin } else { NEUTRAL * self.rate() };
            reading.spectrum.values.iter().filter(|value| value.re > least).count()
        };
        let is_transverse = |reading: &&Reading| matches!(reading.mode, Mode::Transverse(_));
        let all: usize = solution.readings.iter().map(growing).sum();
        let transverse: usize = solution.readings.iter().filter(is_transverse).map(growing).sum();
        solution.unstable = all - transverse;
        let has_been_read = solution.readings.iter().any(|reading| is_transverse(&reading));
        solution.is_stable_stripe = solution.is_stable_stripe.map(|_| all == 0 && has_been_read);
        Solution { event: Some(Event { error: self.error_of(&event), ..event }), ..solution }
    }
}

/// Where a row meets the one with twice its peaks, the branch turns back as its own shifted copy.
/// That turn, among the `events` of the last leg, is a branch point and the end.
fn cut_at_the_doubling(solutions: &mut Vec<Solution>, events: usize) {
    let first = solutions.len() - 1 - events;
    let is_fold =
        |solution: &Solution| solution.event.as_ref().is_some_and(|it| it.kind == EventKind::Fold);
    if let Some(turn) = solutions[first..].iter().position(is_fold) {
        solutions.truncate(first + turn + 1);
        solutions[first + turn].event.iter_mut().for_each(|event| event.kind = EventKind::Branch);
    }
}
