//! An event followed through the plane of both ranges.

use nalgebra::{DVector, Vector2};
use rayon::prelude::*;

use super::events::{Event, EventKind};
use super::modes::Mode;
use super::newton::Metric;
use super::problem::{Point, Problem};
use super::walk::{Station, Stop, VANISHED, Walk};

/// Two curves are one if they cross the branch within this share of its range.
const SAME: f64 = 2e-3;
/// A Hopf curve that cannot go on has met a fold if its frequency is under this share of its first.
const SLOW: f64 = 0.05;

pub(crate) struct Curve {
    /// The one from which it was traced.
    pub event: Event,
    /// From one end to the other: the values of both ranges, and the frequency.
    pub points: Vec<([f64; 2], f64)>,
    pub stops: [Stop; 2],
    shares: Vec<Vector2<f64>>,
}

impl Curve {
    /// Whether `event` lies on it.
    fn passes(&self, event: &Event) -> bool {
        let place = event.point().shares;
        let crosses = |[a, b]: &[Vector2<f64>; 2]| {
            let way = (place[1] - a[1]) / (b[1] - a[1]);
            (0.0..=1.0).contains(&way) && (a[0] + way * (b[0] - a[0]) - place[0]).abs() < SAME
        };
        self.event.words() == event.words() && self.shares.array_windows().any(crosses)
    }
}

impl Problem {
    /// One curve for each event, or for all that lie on it.
    pub(super) fn curves(&self, events: &[&Event]) -> Vec<Curve> {
        // Where a pattern is born of a uniform state, linear theory gives the curve.
        let is_born = |event: &Event| {
            event.kind == EventKind::Branch && self.amplitude(event.point()) < 10.0 * VANISHED
        };
        let traced: Vec<_> = events
            .par_iter()
            .filter(|event| !is_born(event))
            .map(|event| self.curve(event))
            .collect();
        let mut curves: Vec<Curve> = Vec::new();
        for curve in traced {
            match curves.iter_mut().find(|known| known.passes(&curve.event)) {
                Some(known) => known.event.bounds_stability |= curve.event.bounds_stability,
                None => curves.push(curve),
            }
        }
        curves
    }

    fn curve(&self, event: &Event) -> Curve {
        let Station { point, frequency, .. } = &event.station;
        let second =
            Point { values: DVector::zeros(point.values.len()), shares: Vector2::y(), ..*point };
        let held = [second, Metric::at(self, point).dual(event.station.tangent())];
        let advance = |from: &Station, length: f64| {
            let (point, frequency) =
                self.settled(from.point.plus(length, from.tangent()), from, event.mode)?;
            self.on_curve(point, frequency, &from.held(self), event.mode)
        };
        let walks = match self.on_curve(point.clone(), *frequency, &held, event.mode) {
            Some(start) => self.walk_both_ways(&start, &advance),
            None => [(); 2].map(|()| Walk { legs: Vec::new(), stop: Stop::NewtonFailed }),
        };
        let [before, after] = walks.each_ref().map(|walk| walk.legs.iter().map(|leg| &leg.to));
        let stations: Vec<_> = before.rev().chain([&event.station]).chain(after).collect();
        let stop = |walk: &Walk| match walk.legs.last() {
            Some(leg) if walk.stop == Stop::NewtonFailed && leg.to.frequency < SLOW * frequency => {
                Stop::NoFrequency
            }
            _ => walk.stop,
        };
        let row = |station: &&Station| {
            ([0, 1].map(|range| self.value(&station.point, range)), station.frequency)
        };
        Curve {
            event: event.clone(),
            points: stations.iter().map(row).collect(),
            stops: walks.each_ref().map(stop),
            shares: stations.iter().map(|station| station.point.shares).collect(),
        }
    }

    /// Among the steady states, the tangent is the direction in which the test function stays zero.
    fn on_curve(
        &self,
        point: Point,
        frequency: f64,
        held: &[Point],
        mode: Mode,
    ) -> Option<Station> {
        let (metric, plane) = (Metric::at(self, &point), self.tangents(&point, held)?);
        let aside = metric.unit(&plane[1]);
        let ahead = metric.unit(&plane[0].plus(-metric.dot(&plane[0], &aside), &aside));
        let mut station = Station {
            point,
            directions: vec![ahead.clone(), aside.clone()],
            frequency,
            slope: 0.0,
        };
        let slopes = Vector2::from_vec(self.test_slopes(&station, mode)?);
        station.slope = slopes.norm() * slopes[1].signum();
        let [sin, cos] = (slopes / station.slope).into();
        station.directions =
            vec![ahead.times(cos).plus(-sin, &aside), ahead.times(sin).plus(cos, &aside)];
        station.slope.is_normal().then_some(station)
    }
}
