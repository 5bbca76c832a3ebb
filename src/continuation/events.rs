//! Where the stability of a branch changes, and how such a place is found again nearby.

use super::equations::Equations;
use super::modes::Mode;
use super::problem::{Geometry, Point, Problem};
use super::profile::GROWTH;
use super::walk::Station;

/// An eigenvalue swings if its imaginary part is above this share of the reaction's pace.
pub(super) const SWINGING: f64 = 1e-5;
/// In the lengths of a walk: the step of a difference, and the error that a search may leave.
pub(super) const PROBE: f64 = 1e-4;
const SETTLED: f64 = 1e-7;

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
    /// Along a stripe.
    pub wavenumber: Option<f64>,
    /// Whether the pattern, or its stripe, is stable on one side.
    pub bounds_stability: bool,
    /// How far it moves on a finer mesh and a wider domain.
    pub error: Option<f64>,
    pub(super) station: Station,
}

impl Event {
    pub(super) fn new(problem: &Problem, mode: Mode, frequency: f64, station: Station) -> Self {
        let frequency = if frequency > SWINGING * problem.rate() { frequency } else { 0.0 };
        let kind = match mode {
            Mode::Transverse(_) => EventKind::Shape,
            Mode::Angular(1..) if problem.geometry != Geometry::Line => EventKind::Shape,
            _ if frequency > 0.0 => EventKind::Hopf,
            _ => EventKind::Branch,
        };
        let station = Station { frequency, ..station };
        Self {
            kind,
            mode,
            frequency,
            wavenumber: None,
            bounds_stability: false,
            error: None,
            station,
        }
    }

    pub fn point(&self) -> &Point {
        &self.station.point
    }

    /// The number of its mode, unless that has the pattern's own symmetry.
    pub fn mode_number(&self) -> Option<u32> {
        match self.mode {
            Mode::OWN => None,
            // The odd mode of a line has no waves around a row.
            Mode::Angular(_) if self.kind != EventKind::Shape => Some(0),
            Mode::Angular(number) | Mode::Row(number) | Mode::Transverse(number) => Some(number),
        }
    }

    /// What to call it, or its curve.
    pub fn words(&self) -> String {
        match (self.kind, self.mode) {
            (EventKind::Fold, _) => "fold".into(),
            (EventKind::Hopf, Mode::OWN) => "Hopf".into(),
            (_, Mode::OWN) => "branch point".into(),
            (EventKind::Hopf, Mode::Angular(_)) => "Hopf, swaying".into(),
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
    /// A smooth function that is zero at an event of this mode, and the frequency there. `frequency`
    /// is that of the event nearby, or 0 if it does not swing.
    pub(super) fn test(&self, point: &Point, mode: Mode, frequency: f64) -> Option<(f64, f64)> {
        let values = Equations::new(self, point).read(mode).spectrum.values;
        if let Mode::Transverse(_) = mode {
            return values.first().map(|value| (value.re, value.im.abs()));
        }
        let distance = |value: &nalgebra::Complex<f64>| value.re.hypot(value.im - frequency);
        if frequency > 0.0 {
            let nearest = values.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
            return (nearest.im > SWINGING * self.rate()).then_some((nearest.re, nearest.im));
        }
        // The product of two stays smooth where they meet and turn complex, as a Hopf curve ends.
        let mut sizes: Vec<_> = values.iter().map(distance).collect();
        sizes.sort_by(f64::total_cmp);
        let growing = values.iter().filter(|value| value.re > 0.0).count();
        Some(((-1.0_f64).powi(growing as i32) * sizes.first()? * sizes.get(1)?, 0.0))
    }

    /// The steady state near `guess` at which the event happens, with its frequency. It is sought by
    /// the secant method, along the last direction of `near`.
    pub(super) fn settled(&self, guess: Point, near: &Station, mode: Mode) -> Option<(Point, f64)> {
        let (held, normal) = (near.held(self), near.directions.last()?);
        let mut point = self.corrected(guess, &held)?;
        let ((mut value, mut frequency), mut slope) =
            (self.test(&point, mode, near.frequency)?, near.slope);
        for _ in 0..8 {
            let shift = -value / slope;
            if shift.abs() < if mode == Mode::Transverse(1) { 100.0 * SETTLED } else { SETTLED } {
                return Some((point.plus(shift, normal), frequency));
            }
            point = self.corrected(point.plus(shift, normal), &held)?;
            let before = value;
            (value, frequency) = self.test(&point, mode, frequency)?;
            slope = (value - before) / shift;
        }
        None
    }

    /// How fast the test function rises along each direction of a station.
    pub(super) fn test_slopes(&self, station: &Station, mode: Mode) -> Option<Vec<f64>> {
        let at = |point: &Point| self.test(point, mode, station.frequency).map(|(value, _)| value);
        let here = at(&station.point)?;
        let slope = |direction| {
            let mut probed = station.point.plus(PROBE, direction);
            // It is off the steady states by only the square of the probe, which only the longest
            // zigzags would feel.
            if mode == Mode::Transverse(1) {
                probed = self.corrected(probed, &station.held(self))?;
            }
            Some((at(&probed)? - here) / PROBE)
        };
        station.directions.iter().map(slope).collect()
    }

    /// How far an event moves when the mesh is refined and an open domain widened.
    pub(super) fn error_of(&self, event: &Event) -> Option<f64> {
        let point = event.point();
        let wider = if self.domain == super::Domain::Open { GROWTH } else { 1.0 };
        let size = ((self.points(point) as f64 * GROWTH * wider) as usize, point.radius * wider);
        let mut station = event.station.resampled(self, size);
        station.slope = self.test_slopes(&station, event.mode)?[0];
        let (moved, _) = self.settled(station.point.clone(), &station, event.mode)?;
        let [before, after] = [point, &moved].map(|point| self.ranges[0].span.at(point.shares[0]));
        Some((after - before).abs())
    }
}
