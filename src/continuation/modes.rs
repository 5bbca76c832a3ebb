//! The kinds of disturbance that a pattern must withstand, and how each fares.

use std::f64::consts::TAU;

use nalgebra::Complex;

use super::equations::{Equations, Symmetry};
use super::problem::{Domain, Geometry};
use super::profile::FLAT;
use super::spectrum::{NEUTRAL, Search, Spectrum};

const ACCURACY: f64 = 1e-3;
/// Enough to tell which of several wavenumbers grows fastest.
const ROUGH_ACCURACY: f64 = 2e-2;
/// Angular modes are tried until one is stable, and more so than the one before, or up to this.
const HIGHEST_ORDER: u32 = 24;
/// The wavenumbers along a stripe that are tried, as multiples of that of its own profile. The
/// first stands for the longest waves.
const WAVENUMBERS: [f64; 9] = [0.005, 0.1, 0.2, 0.35, 0.55, 0.75, 0.95, 1.12, 1.4];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mode {
    /// As in [`Symmetry::Angular`]. 0 has the symmetry of the pattern, and 1 moves it.
    Angular(u32),
    /// So many waves around a row.
    Row(u32),
    /// Waves along a stripe: 0 pinches it, and 1 makes it zigzag.
    Transverse(u32),
}

impl Mode {
    pub const OWN: Self = Self::Angular(0);
}

/// The logarithm of a wavenumber along a stripe, and the leading eigenvalue there.
type Growth = (f64, Complex<f64>);

/// How one mode fares. A transverse one has a single value, which is that of its worst wavenumber.
#[derive(Clone, Debug)]
pub(super) struct Reading {
    pub mode: Mode,
    pub spectrum: Spectrum,
    /// 0 for the longest waves.
    pub wavenumber: Option<f64>,
}

impl Reading {
    pub fn leading(&self) -> Complex<f64> {
        self.spectrum.values.first().copied().unwrap_or(f64::NEG_INFINITY.into())
    }
}

impl Equations<'_> {
    /// Whether the pattern could stand anywhere, and so has a neutral mode that shifts it.
    fn can_shift(&self) -> bool {
        !matches!(self.problem.domain, Domain::Walls(_))
            && self.problem.amplitude(self.point) > FLAT
    }

    pub fn read(&self, mode: Mode) -> Reading {
        let symmetry = match mode {
            Mode::Angular(order) => Symmetry::Angular(order),
            Mode::Row(waves) => {
                Symmetry::Bloch(TAU * f64::from(waves) / self.problem.peaks() as f64)
            }
            Mode::Transverse(order) => return self.transverse(order),
        };
        let drops_shift = mode == Mode::Angular(1) && self.can_shift();
        let spectrum =
            self.spectrum(Search { symmetry, across: 0.0, drops_shift, accuracy: ACCURACY });
        Reading { mode, spectrum, wavenumber: None }
    }

    /// Every mode of the geometry's own space.
    pub fn read_all(&self) -> Vec<Reading> {
        let mut readings = vec![self.read(Mode::OWN)];
        if self.problem.geometry == Geometry::Line {
            let waves = (1..=self.problem.peaks() as u32 / 2).map(Mode::Row);
            let modes = self.can_shift().then_some(Mode::Angular(1)).into_iter().chain(waves);
            readings.extend(modes.map(|mode| self.read(mode)));
            return readings;
        }
        for order in 1..=HIGHEST_ORDER {
            let (before, reading) =
                (readings[readings.len() - 1].leading().re, self.read(Mode::Angular(order)));
            let is_last = order > 2 && reading.leading().re < before.min(0.0);
            readings.push(reading);
            if is_last {
                break;
            }
        }
        readings
    }

    /// Those of a line's pattern when it is drawn out into stripes.
    pub fn transverse_modes(&self) -> impl Iterator<Item = Mode> + use<> {
        let count = match self.problem.geometry {
            Geometry::Line => 1 + u32::from(self.can_shift()),
            _ => 0,
        };
        (0..count).map(Mode::Transverse)
    }

    fn transverse(&self, order: u32) -> Reading {
        let own = self.own_wavenumber();
        let growth = |log: f64, accuracy| {
            let symmetry = Symmetry::Angular(order);
            let search = Search { symmetry, across: own * log.exp(), drops_shift: false, accuracy };
            let leading = self
                .spectrum(search)
                .values
                .first()
                .copied()
                .unwrap_or((-self.problem.rate()).into());
            // A zigzag grows as the square of its wavenumber.
            (log, Complex::new(leading.re * (-2.0 * f64::from(order) * log).exp(), leading.im))
        };
        let tried = WAVENUMBERS.map(|share| growth(share.ln(), ROUGH_ACCURACY));
        let is_peak = |[before, top, after]: &&[Growth; 3]| top.1.re >= before.1.re.max(after.1.re);
        let peaks = tried.array_windows().filter(is_peak);
        let tops = peaks.map(|&around| self.summit(around, |log| growth(log, ACCURACY)));
        let higher =
            |best: Growth, other: Growth| if other.1.re > best.1.re { other } else { best };
        let (log, value) = tops.chain(tried).fold(tried[0], higher);
        let unstable = usize::from(value.re > NEUTRAL * self.problem.rate());
        Reading {
            mode: Mode::Transverse(order),
            spectrum: Spectrum { values: vec![value], unstable, is_unsure: false },
            wavenumber: Some(if log == tried[0].0 { 0.0 } else { own * log.exp() }),
        }
    }

    /// The top of a peak of `growth`, from three samples of which the middle one is the highest.
    fn summit(&self, mut around: [Growth; 3], growth: impl Fn(f64) -> Growth) -> Growth {
        for _ in 0..5 {
            let [before, top, after] = around;
            // Far from zero, the sign is all that matters.
            let bend = 2.0 * top.1.re - before.1.re - after.1.re;
            let is_far = top.1.re.abs() > bend + 0.05 * self.problem.rate();
            let next = vertex(around.map(|(log, value)| [log, value.re])).filter(|_| !is_far);
            let Some(new) = next.map(&growth) else { break };
            around = match (new.0 > top.0, new.1.re > top.1.re) {
                (true, true) => [top, new, after],
                (true, false) => [before, top, new],
                (false, true) => [before, new, top],
                (false, false) => [new, top, after],
            };
        }
        around[1]
    }

    /// That of the watched species' slopes.
    fn own_wavenumber(&self) -> f64 {
        let values: Vec<_> = self.problem.values_of(self.point, self.problem.watched).collect();
        let slopes: f64 = values.array_windows().map(|[a, b]| (b - a).powi(2)).sum();
        let bends: f64 = values.array_windows().map(|[a, b, c]| (a - 2.0 * b + c).powi(2)).sum();
        match self.problem.height(self.point, self.problem.watched) {
            ..FLAT => TAU / self.problem.scales.length,
            _ => (bends / slopes).sqrt() / self.setting.dx,
        }
    }
}

/// The top of the parabola through three points, unless the middle one is already there.
fn vertex([[a, at_a], [b, at_b], [c, at_c]]: [[f64; 2]; 3]) -> Option<f64> {
    let (left, right) = ((b - a) * (at_b - at_c), (b - c) * (at_b - at_a));
    let step = ((b - c) * right - (b - a) * left) / (2.0 * (left - right));
    (step.abs() > 1e-6).then_some(b + step)
}
