//! Two-parameter continuation of an event, which gives a bifurcation curve.

use nalgebra::{DVector, Vector2};
use rayon::prelude::*;

use super::arclength::{PathPoint, Stop, TracedPath, VANISHED_HEIGHT};
use super::events::{Event, EventKind};
use super::modes::Mode;
use super::newton::Metric;
use super::problem::{DomainKind, Problem, StateVector};

/// An event lies on a curve if it is within this share of the first range from it.
const SAME_CURVE_SHARE: f64 = 2e-3;
/// If Newton's method fails on a Hopf curve whose frequency has fallen below this fraction of its
/// initial value, the curve is taken to end on a fold curve, at a Bogdanov-Takens point.
const VANISHING_FREQUENCY: f64 = 0.05;

pub(crate) struct EventCurve {
    /// The event from which the curve was continued.
    pub event: Event,
    /// The values of both parameters and the frequency, in order along the curve.
    pub points: Vec<([f64; 2], f64)>,
    pub stops: [Stop; 2],
    shares: Vec<Vector2<f64>>,
}

impl EventCurve {
    /// Whether `event` lies on it.
    fn passes(&self, event: &Event) -> bool {
        let place = event.point().shares;
        let crosses = |[a, b]: &[Vector2<f64>; 2]| {
            let fraction = (place[1] - a[1]) / (b[1] - a[1]);
            (0.0..=1.0).contains(&fraction)
                && (a[0] + fraction * (b[0] - a[0]) - place[0]).abs() < SAME_CURVE_SHARE
        };
        self.event.words() == event.words() && self.shares.array_windows().any(crosses)
    }
}

impl Problem {
    /// Computes a curve through each event. Events that lie on the same curve share it.
    pub(super) fn curves(&self, events: &[&Event]) -> Vec<EventCurve> {
        // A bifurcation from the uniform state is skipped, since linear stability analysis gives
        // its curve.
        let leaves_uniform_state = |event: &Event| {
            event.kind == EventKind::Branch
                && self.amplitude(event.point()) < 10.0 * VANISHED_HEIGHT
        };
        if matches!(self.domain, DomainKind::Walls(_))
            && events.iter().any(|event| leaves_uniform_state(event))
        {
            log::warn!(
                "a branch point of a uniform state is not traced; for its curve, sweep both parameters with these walls, or follow the branch at other values of the second"
            );
        }
        let traced: Vec<_> = events
            .par_iter()
            .filter(|event| !leaves_uniform_state(event))
            .map(|event| self.curve(event))
            .collect();
        let mut curves: Vec<EventCurve> = Vec::new();
        for curve in traced {
            match curves.iter_mut().find(|known| known.passes(&curve.event)) {
                Some(known) => known.event.bounds_stability |= curve.event.bounds_stability,
                None => curves.push(curve),
            }
        }
        curves
    }

    fn curve(&self, event: &Event) -> EventCurve {
        let PathPoint { point, frequency, .. } = &event.path_point;
        let second = StateVector {
            values: DVector::zeros(point.values.len()),
            shares: Vector2::y(),
            ..*point
        };
        let constraints = [second, Metric::at(self, point).dual(event.path_point.tangent())];
        let advance = |from: &PathPoint, length: f64| {
            let (point, frequency) =
                self.locate_event(from.point.plus(length, from.tangent()), from, event.mode)?;
            self.on_curve(point, frequency, &from.constraints(self), event.mode)
        };
        let paths = match self.on_curve(point.clone(), *frequency, &constraints, event.mode) {
            Some(start) => self.follow_both_ways(&start, &advance),
            None => [Stop::NewtonFailed; 2].map(TracedPath::empty),
        };
        let [before, after] = paths.each_ref().map(|path| path.steps.iter().map(|step| &step.to));
        let path_points: Vec<_> = before.rev().chain([&event.path_point]).chain(after).collect();
        let stop = |path: &TracedPath| match path.steps.last() {
            Some(step)
                if path.stop == Stop::NewtonFailed
                    && step.to.frequency < VANISHING_FREQUENCY * frequency =>
            {
                Stop::NoFrequency
            }
            _ => path.stop,
        };
        let row = |path_point: &&PathPoint| {
            ([0, 1].map(|range| self.value(&path_point.point, range)), path_point.frequency)
        };
        EventCurve {
            event: event.clone(),
            points: path_points.iter().map(row).collect(),
            stops: paths.each_ref().map(stop),
            shares: path_points.iter().map(|path_point| path_point.point.shares).collect(),
        }
    }

    /// Completes a point of a curve with its tangent and normal. The steady states form a surface,
    /// and the tangent is the direction in that surface along which the test function stays zero.
    fn on_curve(
        &self,
        point: StateVector,
        frequency: f64,
        constraints: &[StateVector],
        mode: Mode,
    ) -> Option<PathPoint> {
        let (metric, plane) = (Metric::at(self, &point), self.tangents(&point, constraints)?);
        let aside = metric.unit(&plane[1]);
        let ahead = metric.unit(&plane[0].plus(-metric.dot(&plane[0], &aside), &aside));
        let mut path_point = PathPoint {
            point,
            directions: vec![ahead.clone(), aside.clone()],
            frequency,
            slope: 0.0,
        };
        let slopes = Vector2::from_vec(self.test_slopes(&path_point, mode)?);
        path_point.slope = slopes.norm() * slopes[1].signum();
        let [sin, cos] = (slopes / path_point.slope).into();
        path_point.directions =
            vec![ahead.times(cos).plus(-sin, &aside), ahead.times(sin).plus(cos, &aside)];
        path_point.slope.is_normal().then_some(path_point)
    }
}
