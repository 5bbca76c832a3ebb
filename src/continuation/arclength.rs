//! Pseudo-arclength continuation (Allgower and Georg, Introduction to Numerical Continuation
//! Methods, 2003): step-size control and stopping criteria, for both branches and curves.

use super::newton::Metric;
use super::problem::{DomainKind, Problem, StateVector};
use super::profile::{FLAT_HEIGHT, MAX_POINTS};

/// Steps are arclengths in the [`Metric`].
const INITIAL_STEP: f64 = 0.02;
const MAX_STEP: f64 = 0.16;
const MIN_STEP: f64 = 1e-5;
const MAX_STEP_COUNT: usize = 400;
/// A step is rejected unless the cosine of the angle between its two tangents exceeds this.
const MIN_TURN_COSINE: f64 = 0.97;
/// The next step is longer if that cosine exceeds this.
const GENTLE_TURN_COSINE: f64 = 0.993;
/// A shrinking pattern has vanished when its height is below this, in scaled units.
pub(super) const VANISHED_HEIGHT: f64 = 3e-3;
/// A pulse or spot has split when its deviation from the background at the centre is below this
/// fraction of its height.
const SPLIT_CENTRE_FRACTION: f64 = 0.05;
/// The continuation has stalled if ten steps change every parameter by less than this share of its
/// range.
const STALLED_SHARE: f64 = 1e-5;

/// Why a continuation has ended. These texts are stored in `continuation.json`.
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

/// A steady state on a branch or a curve, with what is needed to take the next step.
#[derive(Clone, Debug)]
pub(super) struct PathPoint {
    pub point: StateVector,
    /// The unit tangent. On a curve it is followed by the unit normal to the curve within the
    /// surface of steady states.
    pub directions: Vec<StateVector>,
    /// On a curve, the angular frequency of the critical eigenvalue.
    pub frequency: f64,
    /// On a curve, the derivative of the test function along the normal.
    pub slope: f64,
}

impl PathPoint {
    pub fn tangent(&self) -> &StateVector {
        &self.directions[0]
    }

    pub fn reversed(&self) -> Self {
        let mut reversed = self.clone();
        reversed.directions[0] = self.tangent().times(-1.0);
        reversed
    }

    /// The constraints that keep Newton's updates orthogonal to `directions` in the metric.
    pub fn constraints(&self, problem: &Problem) -> Vec<StateVector> {
        let metric = Metric::at(problem, &self.point);
        self.directions.iter().map(|direction| metric.dual(direction)).collect()
    }

    pub fn resampled(&self, problem: &Problem, size: (usize, f64)) -> Self {
        let walls = problem.discretisation(&self.point).walls;
        let (point, zeros) = (problem.resampled(&self.point, &walls, size), vec![0.0; walls.len()]);
        let metric = Metric::at(problem, &point);
        let direction = |direction| metric.unit(&problem.resampled(direction, &zeros, size));
        Self { directions: self.directions.iter().map(direction).collect(), point, ..*self }
    }
}

/// One continuation step, with both ends on the same mesh.
#[derive(Clone)]
pub(super) struct ArclengthStep {
    pub from: PathPoint,
    pub length: f64,
    pub to: PathPoint,
}

/// The steps taken in one direction from a starting point.
pub(super) struct TracedPath {
    pub steps: Vec<ArclengthStep>,
    pub stop: Stop,
}

impl TracedPath {
    pub fn empty(stop: Stop) -> Self {
        Self { steps: Vec::new(), stop }
    }
}

/// A predictor-corrector step, which finds the point at a given arclength along the tangent of
/// another.
pub(super) type Advance<'a> = &'a (dyn Fn(&PathPoint, f64) -> Option<PathPoint> + Sync);

impl Problem {
    /// Continues backwards and forwards from `start`. A closed loop is followed only forwards.
    pub(super) fn follow_both_ways(&self, start: &PathPoint, advance: Advance) -> [TracedPath; 2] {
        let forwards = self.follow(start, advance);
        match forwards.stop {
            Stop::Closed => [TracedPath::empty(Stop::Closed), forwards],
            _ => [self.follow(&start.reversed(), advance), forwards],
        }
    }

    fn follow(&self, start: &PathPoint, advance: Advance) -> TracedPath {
        let (mut steps, mut from, mut next_length) = (Vec::new(), start.clone(), INITIAL_STEP);
        let stop = loop {
            let metric = Metric::at(self, &from.point);
            let mut length = next_length.min(self.longest_step(&metric, &from));
            let closing = self
                .distance_to_start(&metric, &from, start)
                .filter(|&distance| steps.len() > 4 && distance <= length);
            length = closing.unwrap_or(length);
            let next = advance(&from, length)
                .map(|to| (metric.dot(from.tangent(), &metric.unit(to.tangent())), to));
            let Some((cosine, to)) = next.filter(|(cosine, to)| {
                let distance = metric.length(&to.point.plus(-1.0, &from.point));
                *cosine > MIN_TURN_COSINE && distance * MIN_TURN_COSINE < length
            }) else {
                next_length = length / 2.0;
                if next_length < MIN_STEP {
                    break Stop::NewtonFailed;
                }
                continue;
            };
            let step = ArclengthStep { from, length, to };
            if step.to.point.shares.iter().any(|share| !(0.0..=1.0).contains(share)) {
                steps.extend(clip_to_ranges(step, advance));
                break Stop::LeftRange;
            }
            from = step.to.clone();
            steps.push(step);
            if let Some(stop) =
                closing.map(|_| Stop::Closed).or_else(|| self.reason_to_stop(&steps))
            {
                break stop;
            }
            match self.adapt_mesh(from, advance) {
                Ok(path_point) => from = path_point,
                Err(stop) => break stop,
            }
            next_length =
                if cosine > GENTLE_TURN_COSINE { MAX_STEP.min(1.5 * length) } else { length };
        };
        TracedPath { steps, stop }
    }

    fn adapt_mesh(&self, mut path_point: PathPoint, advance: Advance) -> Result<PathPoint, Stop> {
        while let Some(size) = self.refined_size(&path_point.point) {
            if size.0 > MAX_POINTS {
                return Err(Stop::TooLarge);
            }
            path_point =
                advance(&path_point.resampled(self, size), 0.0).ok_or(Stop::NewtonFailed)?;
        }
        Ok(path_point)
    }

    /// The longest step that removes at most half of the pattern's amplitude. This limit keeps a
    /// branch from stepping through the uniform state.
    fn longest_step(&self, metric: &Metric, path_point: &PathPoint) -> f64 {
        let pattern = self.deviation(&path_point.point);
        let fading = -metric.dot(&pattern, &self.deviation(path_point.tangent()));
        let is_fading = fading > 0.0 && self.amplitude(&path_point.point) > FLAT_HEIGHT;
        if is_fading { 0.5 * metric.dot(&pattern, &pattern) / fading } else { f64::INFINITY }
    }

    /// The distance along the tangent to `start`, if the path is heading straight for it and so is
    /// about to close.
    fn distance_to_start(
        &self,
        metric: &Metric,
        from: &PathPoint,
        start: &PathPoint,
    ) -> Option<f64> {
        if (start.point.shares - from.point.shares).amax() > MAX_STEP / 2.0 {
            return None;
        }
        let start = start.resampled(self, (self.points(&from.point), from.point.radius));
        let offset = start.point.plus(-1.0, &from.point);
        let ahead = metric.dot(from.tangent(), &offset);
        let is_aligned = metric.dot(from.tangent(), start.tangent()) > MIN_TURN_COSINE;
        (is_aligned && ahead > MIN_TURN_COSINE * metric.length(&offset)).then_some(ahead)
    }

    fn reason_to_stop(&self, steps: &[ArclengthStep]) -> Option<Stop> {
        let ArclengthStep { from, to, .. } = steps.last()?;
        let [before, now] = [from, to].map(|path_point| self.amplitude(&path_point.point));
        let pattern = self.deviation(&to.point);
        let centre = pattern.values[self.watched].abs() / self.height(&to.point, self.watched);
        let is_stalled = steps.last_chunk::<10>().is_some_and(|last| {
            last.iter()
                .all(|step| (step.from.point.shares - to.point.shares).amax() < STALLED_SHARE)
                && last.iter().map(|step| step.length).sum::<f64>() > 2.0 * MAX_STEP
        });
        match self.domain {
            _ if before > FLAT_HEIGHT && now < before.min(VANISHED_HEIGHT) => Some(Stop::Vanished),
            DomainKind::Open if centre < SPLIT_CENTRE_FRACTION => Some(Stop::CameApart),
            DomainKind::Row(_)
                if now > FLAT_HEIGHT
                    && self.asymmetry(&from.point).dot(&self.asymmetry(&to.point)) < 0.0 =>
            {
                Some(Stop::Doubled)
            }
            _ if is_stalled => Some(Stop::Stalled),
            _ => (steps.len() >= MAX_STEP_COUNT).then_some(Stop::TooLong),
        }
    }

    /// The difference `u(x) - u(extent - x)`. It changes sign where a row meets the row with twice
    /// as many peaks.
    fn asymmetry(&self, point: &StateVector) -> StateVector {
        let reflected = point.values.as_slice().chunks(self.species()).rev().flatten().copied();
        let reflected = nalgebra::DVector::from_iterator(point.values.len(), reflected);
        StateVector {
            values: &point.values - reflected,
            shares: [0.0; 2].into(),
            radius: point.radius,
        }
    }
}

/// The part of a step that lies within the ranges, if there is any.
fn clip_to_ranges(step: ArclengthStep, advance: Advance) -> Option<ArclengthStep> {
    let excess = |path_point: &PathPoint| {
        // A parameter that is held fixed may lie at an end of its range, so it is left out.
        let shares = path_point.point.shares.iter().take(path_point.directions.len());
        shares.map(|share| (share - 0.5).abs() - 0.5).fold(f64::MIN, f64::max)
    };
    let ends = [(0.0, excess(&step.from)), (step.length, excess(&step.to))];
    if ends[0].1 > -1e-12 {
        return None;
    }
    let at =
        |length| advance(&step.from, length).map(|path_point| (excess(&path_point), path_point));
    let (length, mut to) = illinois_root(ends, at)?;
    let snapped =
        |share: f64| if (share - share.round()).abs() < 1e-7 { share.round() } else { share };
    to.point.shares = to.point.shares.map(snapped);
    Some(ArclengthStep { length, to, ..step })
}

/// Finds a root between two points `(x, f(x))` by the Illinois variant of regula falsi (Dowell and
/// Jarratt, BIT 11, 168, 1971). The function `at` returns `f(x)` and a by-product, which is
/// returned with the root. If `at` fails, the latest successful iterate is returned.
pub(super) fn illinois_root<T>(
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
