//! Events, which are the bifurcations on a branch, and the test functions that locate them.

use super::arclength::PathPoint;
use super::equations::Equations;
use super::modes::Mode;
use super::problem::{DomainKind, Geometry, Problem, StateVector};
use super::profile::REFINEMENT_FACTOR;

/// An eigenvalue is oscillatory if its imaginary part exceeds this multiple of
/// [`Problem::rate_scale`].
const MIN_FREQUENCY: f64 = 1e-5;
/// The arclength of the forward difference that gives the test function's derivative.
const DIFFERENCE_STEP: f64 = 1e-4;
/// The tolerance, in arclength, to which an event is located.
const EVENT_TOLERANCE: f64 = 1e-7;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    strum::Display,
    strum::EnumString,
    serde::Serialize,
    serde::Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub(crate) enum EventKind {
    Fold,
    Hopf,
    Branch,
    Shape,
}

#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub kind: EventKind,
    pub mode: Mode,
    pub frequency: f64,
    /// For a transverse mode, its wavenumber along the stripe.
    pub wavenumber: Option<f64>,
    /// Whether the pattern is stable on one side of the event. For a transverse mode, this refers
    /// to the stripe.
    pub bounds_stability: bool,
    /// The change in the event's parameter value on a finer mesh and a wider domain.
    pub error: Option<f64>,
    pub(super) path_point: PathPoint,
}

impl Event {
    pub(super) fn new(
        problem: &Problem,
        mode: Mode,
        frequency: f64,
        path_point: PathPoint,
    ) -> Self {
        let frequency =
            if frequency > MIN_FREQUENCY * problem.rate_scale() { frequency } else { 0.0 };
        let kind = match mode {
            Mode::Transverse(_) => EventKind::Shape,
            Mode::Angular(1..) if problem.geometry != Geometry::Line => EventKind::Shape,
            _ if frequency > 0.0 => EventKind::Hopf,
            _ => EventKind::Branch,
        };
        let path_point = PathPoint { frequency, ..path_point };
        Self {
            kind,
            mode,
            frequency,
            wavenumber: None,
            bounds_stability: false,
            error: None,
            path_point,
        }
    }

    pub fn point(&self) -> &StateVector {
        &self.path_point.point
    }

    /// The number of the critical mode, or `None` if that mode has the pattern's own symmetry.
    pub fn mode_number(&self) -> Option<u32> {
        match self.mode {
            Mode::OWN => None,
            // The odd mode on a line is the same at every peak, so its Bloch number is 0.
            Mode::Angular(_) if self.kind != EventKind::Shape => Some(0),
            Mode::Angular(number) | Mode::Row(number) | Mode::Transverse(number) => Some(number),
        }
    }

    /// A short description of the event or its curve.
    pub fn words(&self) -> String {
        match (self.kind, self.mode) {
            (EventKind::Fold, _) => "fold".into(),
            (EventKind::Hopf, Mode::OWN) => "Hopf".into(),
            (_, Mode::OWN) => "branch point".into(),
            (_, Mode::Angular(1)) if self.frequency > 0.0 => "Hopf, swaying".into(),
            (_, Mode::Angular(order)) if self.frequency > 0.0 => {
                format!("Hopf, shape mode {order}")
            }
            (_, Mode::Angular(1)) => "drift".into(),
            (_, Mode::Angular(2)) => "splitting (mode 2)".into(),
            (_, Mode::Angular(order)) => format!("shape mode {order}"),
            (EventKind::Hopf, Mode::Row(waves)) => format!("Hopf, row mode {waves}"),
            (_, Mode::Row(waves)) => format!("row mode {waves}"),
            (_, Mode::Transverse(0)) => "stripe breaks up".into(),
            (_, Mode::Transverse(_)) => "stripe zigzags".into(),
        }
    }
}

impl Problem {
    /// Returns the value of a smooth test function that is zero at an event of this mode, and the
    /// frequency of the critical eigenvalue. The argument `frequency` is that of a nearby event, or
    /// 0 for a stationary one.
    pub(super) fn test_function(
        &self,
        point: &StateVector,
        mode: Mode,
        frequency: f64,
    ) -> Option<(f64, f64)> {
        let values = Equations::new(self, point).spectrum_of(mode).spectrum.values;
        if let Mode::Transverse(_) = mode {
            return values.first().map(|value| (value.re, value.im.abs()));
        }
        let distance = |value: &nalgebra::Complex<f64>| value.re.hypot(value.im - frequency);
        if frequency > 0.0 {
            let nearest = values.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
            return (nearest.im > MIN_FREQUENCY * self.rate_scale())
                .then_some((nearest.re, nearest.im));
        }
        // The signed product of the two smallest moduli stays smooth where two real eigenvalues
        // merge into a complex pair, as at the Bogdanov-Takens point that ends a Hopf curve.
        let mut sizes: Vec<_> = values.iter().map(distance).collect();
        sizes.sort_by(f64::total_cmp);
        let growing = values.iter().filter(|value| value.re > 0.0).count();
        Some(((-1.0_f64).powi(growing as i32) * sizes.first()? * sizes.get(1)?, 0.0))
    }

    /// Finds the steady state near `guess` at which the test function is zero, and the frequency
    /// there. It uses the secant method along the last direction of `near`.
    pub(super) fn locate_event(
        &self,
        guess: StateVector,
        near: &PathPoint,
        mode: Mode,
    ) -> Option<(StateVector, f64)> {
        let (constraints, normal) = (near.constraints(self), near.directions.last()?);
        let mut point = self.corrected(guess, &constraints)?;
        let ((mut value, mut frequency), mut slope) =
            (self.test_function(&point, mode, near.frequency)?, near.slope);
        let tolerance =
            if mode == Mode::Transverse(1) { 100.0 * EVENT_TOLERANCE } else { EVENT_TOLERANCE };
        for _ in 0..8 {
            let shift = -value / slope;
            if shift.abs() < tolerance {
                return Some((point.plus(shift, normal), frequency));
            }
            point = self.corrected(point.plus(shift, normal), &constraints)?;
            let before = value;
            (value, frequency) = self.test_function(&point, mode, frequency)?;
            slope = (value - before) / shift;
        }
        None
    }

    /// The derivative of the test function along each of the `directions` of a point.
    pub(super) fn test_slopes(&self, path_point: &PathPoint, mode: Mode) -> Option<Vec<f64>> {
        let at = |point: &StateVector| {
            self.test_function(point, mode, path_point.frequency).map(|(value, _)| value)
        };
        let here = at(&path_point.point)?;
        let slope = |direction| {
            let mut displaced = path_point.point.plus(DIFFERENCE_STEP, direction);
            // The displaced point misses the steady states by the square of the step. Only the
            // long-wave zigzag mode is sensitive enough to need a correction.
            if mode == Mode::Transverse(1) {
                displaced = self.corrected(displaced, &path_point.constraints(self))?;
            }
            Some((at(&displaced)? - here) / DIFFERENCE_STEP)
        };
        path_point.directions.iter().map(slope).collect()
    }

    /// Estimates the discretisation error of an event, as the change in its parameter value when
    /// the mesh is refined and an unbounded domain is widened.
    pub(super) fn error_of(&self, event: &Event) -> Option<f64> {
        let point = event.point();
        let wider = if self.domain == DomainKind::Open { REFINEMENT_FACTOR } else { 1.0 };
        let size = (
            (self.points(point) as f64 * REFINEMENT_FACTOR * wider) as usize,
            point.radius * wider,
        );
        let mut path_point = event.path_point.resampled(self, size);
        path_point.slope = self.test_slopes(&path_point, event.mode)?[0];
        let (moved, _) = self.locate_event(path_point.point.clone(), &path_point, event.mode)?;
        let [before, after] = [point, &moved].map(|point| self.ranges[0].span.at(point.shares[0]));
        Some((after - before).abs())
    }
}
