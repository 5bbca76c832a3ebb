//! Pseudo-arclength continuation: choosing the steps along a branch or a curve, and where to stop.

use super::newton::Metric;
use super::problem::{Domain, Point, Problem};
use super::profile::{FLAT, MOST_POINTS};

/// In the lengths of [`Metric`].
const FIRST_STEP: f64 = 0.02;
const LONGEST_STEP: f64 = 0.16;
const SHORTEST_STEP: f64 = 1e-5;
const MOST_STEPS: usize = 400;
/// The cosine of the sharpest turn in one step, and of one so gentle that the next may be longer.
const SHARPEST_TURN: f64 = 0.97;
const GENTLE_TURN: f64 = 0.993;
/// A shrinking pattern has vanished below this height, in the units of its species.
pub(super) const VANISHED: f64 = 3e-3;
/// A lone pattern has come apart when its centre keeps less than this share of its height.
const HOLLOW: f64 = 0.05;
/// The ranges have stopped moving when ten steps take them less far than this share.
const STALLED: f64 = 1e-5;

/// Why a walk has ended.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub(crate) enum Stop {
    #[strum(to_string = "it leaves the range")]
    LeftRange,
    #[strum(to_string = "it closes on itself")]
    Closed,
    #[strum(to_string = "the pattern fades into a uniform state")]
    Vanished,
    #[strum(to_string = "the pattern has opened into a pair or a ring")]
    CameApart,
    #[strum(to_string = "it meets the row that has twice as many peaks")]
    Doubled,
    #[strum(to_string = "the pattern changes on while the parameters stand still")]
    Stalled,
    #[strum(to_string = "the pattern has become too wide or too sharp for 4,000 mesh points")]
    TooLarge,
    #[strum(to_string = "Newton's method fails even at the shortest step")]
    NewtonFailed,
    #[strum(to_string = "its frequency falls to zero")]
    NoFrequency,
    #[strum(to_string = "it has taken 400 steps; narrow the range, or start again from there")]
    TooLong,
}

/// A steady state, with the way on from it.
#[derive(Clone, Debug)]
pub(super) struct Station {
    pub point: Point,
    /// Of unit length: the tangent, and for a curve also the normal among the steady states.
    pub directions: Vec<Point>,
    /// For a curve: of its event, and how fast its test function rises along the normal.
    pub frequency: f64,
    pub slope: f64,
}

impl Station {
    pub fn tangent(&self) -> &Point {
        &self.directions[0]
    }

    pub fn reversed(&self) -> Self {
        let mut reversed = self.clone();
        reversed.directions[0] = self.tangent().times(-1.0);
        reversed
    }

    /// The constraints that keep Newton's method from moving along its directions.
    pub fn held(&self, problem: &Problem) -> Vec<Point> {
        let metric = Metric::at(problem, &self.point);
        self.directions.iter().map(|direction| metric.dual(direction)).collect()
    }

    pub fn resampled(&self, problem: &Problem, size: (usize, f64)) -> Self {
        let walls = problem.setting(&self.point).walls;
        let (point, zeros) = (problem.resampled(&self.point, &walls, size), vec![0.0; walls.len()]);
        let metric = Metric::at(problem, &point);
        let direction = |direction| metric.unit(&problem.resampled(direction, &zeros, size));
        Self { directions: self.directions.iter().map(direction).collect(), point, ..*self }
    }
}

/// One step, with both ends on the same mesh.
#[derive(Clone)]
pub(super) struct Leg {
    pub from: Station,
    pub length: f64,
    pub to: Station,
}

pub(super) struct Walk {
    pub legs: Vec<Leg>,
    pub stop: Stop,
}

/// Finds the station at a distance along the tangent of another.
pub(super) type Advance<'a> = &'a (dyn Fn(&Station, f64) -> Option<Station> + Sync);

impl Problem {
    /// Backwards and forwards from `start`. A loop is walked only once.
    pub(super) fn walk_both_ways(&self, start: &Station, advance: Advance) -> [Walk; 2] {
        let forwards = self.walk(start, advance);
        match forwards.stop {
            Stop::Closed => [Walk { legs: Vec::new(), stop: Stop::Closed }, forwards],
            _ => [self.walk(&start.reversed(), advance), forwards],
        }
    }

    fn walk(&self, start: &Station, advance: Advance) -> Walk {
        let (mut legs, mut from, mut step) = (Vec::new(), start.clone(), FIRST_STEP);
        let stop = loop {
            let metric = Metric::at(self, &from.point);
            let mut length = step.min(self.longest_step(&metric, &from));
            let closing =
                self.way_back(&metric, &from, start).filter(|&way| legs.len() > 4 && way <= length);
            length = closing.unwrap_or(length);
            let next = advance(&from, length)
                .map(|to| (metric.dot(from.tangent(), &metric.unit(to.tangent())), to));
            let Some((turn, to)) = next.filter(|(turn, to)| {
                let distance = metric.length(&to.point.plus(-1.0, &from.point));
                *turn > SHARPEST_TURN && distance * SHARPEST_TURN < length
            }) else {
                step = length / 2.0;
                if step < SHORTEST_STEP {
                    break Stop::NewtonFailed;
                }
                continue;
            };
            let leg = Leg { from, length, to };
            if leg.to.point.shares.iter().any(|share| !(0.0..=1.0).contains(share)) {
                legs.extend(cut_at_the_edge(leg, advance));
                break Stop::LeftRange;
            }
            from = leg.to.clone();
            legs.push(leg);
            if let Some(stop) = closing.map(|_| Stop::Closed).or_else(|| self.ending(&legs)) {
                break stop;
            }
            match self.on_a_fit_mesh(from, advance) {
                Ok(station) => from = station,
                Err(stop) => break stop,
            }
            step = if turn > GENTLE_TURN { LONGEST_STEP.min(1.5 * length) } else { length };
        };
        Walk { legs, stop }
    }

    fn on_a_fit_mesh(&self, mut station: Station, advance: Advance) -> Result<Station, Stop> {
        while let Some(size) = self.better_size(&station.point) {
            if size.0 > MOST_POINTS {
                return Err(Stop::TooLarge);
            }
            station = advance(&station.resampled(self, size), 0.0).ok_or(Stop::NewtonFailed)?;
        }
        Ok(station)
    }

    /// A pattern may lose half of its height in a step, so that it never passes through the uniform state.
    fn longest_step(&self, metric: &Metric, station: &Station) -> f64 {
        let pattern = self.departure(&station.point);
        let fading = -metric.dot(&pattern, &self.departure(station.tangent()));
        let is_fading = fading > 0.0 && self.amplitude(&station.point) > FLAT;
        if is_fading { 0.5 * metric.dot(&pattern, &pattern) / fading } else { f64::INFINITY }
    }

    /// How far ahead the start lies, if the walk is heading straight for it.
    fn way_back(&self, metric: &Metric, from: &Station, start: &Station) -> Option<f64> {
        if (start.point.shares - from.point.shares).amax() > LONGEST_STEP / 2.0 {
            return None;
        }
        let start = start.resampled(self, (self.points(&from.point), from.point.radius));
        let way = start.point.plus(-1.0, &from.point);
        let ahead = metric.dot(from.tangent(), &way);
        let is_aligned = metric.dot(from.tangent(), start.tangent()) > SHARPEST_TURN;
        (is_aligned && ahead > SHARPEST_TURN * metric.length(&way)).then_some(ahead)
    }

    fn ending(&self, legs: &[Leg]) -> Option<Stop> {
        let Leg { from, to, .. } = legs.last()?;
        let [before, now] = [from, to].map(|station| self.amplitude(&station.point));
        let pattern = self.departure(&to.point);
        let centre = pattern.values[self.watched].abs() / self.height(&to.point, self.watched);
        let is_stalled = legs.last_chunk::<10>().is_some_and(|last| {
            last.iter().all(|leg| (leg.from.point.shares - to.point.shares).amax() < STALLED)
                && last.iter().map(|leg| leg.length).sum::<f64>() > 2.0 * LONGEST_STEP
        });
        match self.domain {
            _ if before > FLAT && now < before.min(VANISHED) => Some(Stop::Vanished),
            Domain::Open if centre < HOLLOW => Some(Stop::CameApart),
            Domain::Row(_)
                if now > FLAT
                    && self.lopsidedness(&from.point).dot(&self.lopsidedness(&to.point)) < 0.0 =>
            {
                Some(Stop::Doubled)
            }
            _ if is_stalled => Some(Stop::Stalled),
            _ => (legs.len() >= MOST_STEPS).then_some(Stop::TooLong),
        }
    }

    /// How a profile differs from itself turned end to end. It passes zero where a row doubles.
    fn lopsidedness(&self, point: &Point) -> Point {
        let turned = point.values.as_slice().chunks(self.species()).rev().flatten().copied();
        let turned = nalgebra::DVector::from_iterator(point.values.len(), turned);
        Point { values: &point.values - turned, shares: [0.0; 2].into(), radius: point.radius }
    }
}

/// The part of a leg that lies within the ranges, if any does.
fn cut_at_the_edge(leg: Leg, advance: Advance) -> Option<Leg> {
    let excess = |station: &Station| {
        // A range that is not walked may rest on its edge.
        let shares = station.point.shares.iter().take(station.directions.len());
        shares.map(|share| (share - 0.5).abs() - 0.5).fold(f64::MIN, f64::max)
    };
    let ends = [(0.0, excess(&leg.from)), (leg.length, excess(&leg.to))];
    if ends[0].1 > -1e-12 {
        return None;
    }
    let at = |length| advance(&leg.from, length).map(|station| (excess(&station), station));
    let (length, mut to) = root(ends, at)?;
    let snapped =
        |share: f64| if (share - share.round()).abs() < 1e-7 { share.round() } else { share };
    to.point.shares = to.point.shares.map(snapped);
    Some(Leg { length, to, ..leg })
}

/// Where a function passes zero between two (place, value), with what else it gives there. This is
/// the Illinois method. If the function fails on the way, the best place so far is taken.
pub(super) fn root<T>(
    [mut kept, mut latest]: [(f64, f64); 2],
    at: impl Fn(f64) -> Option<(f64, T)>,
) -> Option<(f64, T)> {
    let mut found = None;
    for _ in 0..30 {
        let place = (kept.0 * latest.1 - latest.0 * kept.1) / (latest.1 - kept.1);
        let Some((value, rest)) = at(place) else { break };
        found = Some((place, rest));
        if value == 0.0 || (place - latest.0).abs() < 1e-9 {
            break;
        }
        kept = if value * latest.1 < 0.0 { latest } else { (kept.0, kept.1 / 2.0) };
        latest = (place, value);
    }
    found
}
