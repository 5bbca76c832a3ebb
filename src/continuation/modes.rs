//! The classes of perturbation (modes) of a pattern, and the linear stability of each.

use std::f64::consts::TAU;

use nalgebra::Complex;

use super::equations::{Equations, Symmetry};
use super::problem::{DomainKind, Geometry};
use super::profile::FLAT_HEIGHT;
use super::spectrum::{NEUTRAL_GROWTH, Spectrum, SpectrumOptions};

const ACCURACY: f64 = 1e-3;
/// This accuracy is enough to tell which of several wavenumbers grows fastest.
const ROUGH_ACCURACY: f64 = 2e-2;
/// Angular modes are tried in order until one is stable and decays faster than the one before it,
/// or until this order.
const MAX_ANGULAR_ORDER: u32 = 24;
/// The transverse wavenumbers that are sampled, as multiples of the profile's own wavenumber. The
/// first represents the long-wave limit.
const TRANSVERSE_WAVENUMBERS: [f64; 9] = [0.005, 0.1, 0.2, 0.35, 0.55, 0.75, 0.95, 1.12, 1.4];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mode {
    /// The order m of [`Symmetry::Angular`]. Order 0 has the pattern's own symmetry, and order 1
    /// includes translation.
    Angular(u32),
    /// A Bloch mode with this many wavelengths around the periodic row.
    Row(u32),
    /// A wave along a stripe: 0 is the even (varicose) mode, and 1 the odd (zigzag) mode.
    Transverse(u32),
}

impl Mode {
    /// The mode that has the pattern's own symmetry.
    pub const OWN: Self = Self::Angular(0);
}

/// The logarithm of a transverse wavenumber over the profile's own, and the leading eigenvalue
/// there.
type Growth = (f64, Complex<f64>);

/// The spectrum of one mode. A transverse mode has a single eigenvalue, which is that of its most
/// unstable wavenumber.
#[derive(Clone, Debug)]
pub(super) struct ModeSpectrum {
    pub mode: Mode,
    pub spectrum: Spectrum,
    /// The most unstable wavenumber of a transverse mode. It is 0 for the long-wave limit.
    pub wavenumber: Option<f64>,
}

impl ModeSpectrum {
    pub fn leading(&self) -> Complex<f64> {
        self.spectrum.values.first().copied().unwrap_or(f64::NEG_INFINITY.into())
    }
}

impl Equations<'_> {
    /// Whether the pattern has a neutral translation mode, which needs a nonuniform profile and no
    /// walls.
    fn can_translate(&self) -> bool {
        !matches!(self.problem.domain, DomainKind::Walls(_))
            && self.problem.amplitude(self.point) > FLAT_HEIGHT
    }

    pub fn spectrum_of(&self, mode: Mode) -> ModeSpectrum {
        let symmetry = match mode {
            Mode::Angular(order) => Symmetry::Angular(order),
            Mode::Row(waves) => {
                Symmetry::Bloch(TAU * f64::from(waves) / self.problem.peaks() as f64)
            }
            Mode::Transverse(order) => return self.transverse(order),
        };
        let deflates_translation = mode == Mode::Angular(1) && self.can_translate();
        let spectrum = self.spectrum(SpectrumOptions {
            symmetry,
            transverse_wavenumber: 0.0,
            deflates_translation,
            accuracy: ACCURACY,
        });
        ModeSpectrum { mode, spectrum, wavenumber: None }
    }

    /// The spectra of the angular and row modes, which are all but the transverse ones.
    pub fn all_spectra(&self) -> Vec<ModeSpectrum> {
        let mut mode_spectra = vec![self.spectrum_of(Mode::OWN)];
        if self.problem.geometry == Geometry::Line {
            let waves = (1..=self.problem.peaks() as u32 / 2).map(Mode::Row);
            let modes = self.can_translate().then_some(Mode::Angular(1)).into_iter().chain(waves);
            mode_spectra.extend(modes.map(|mode| self.spectrum_of(mode)));
            return mode_spectra;
        }
        for order in 1..=MAX_ANGULAR_ORDER {
            let (before, entry) = (
                mode_spectra[mode_spectra.len() - 1].leading().re,
                self.spectrum_of(Mode::Angular(order)),
            );
            let is_last = order > 2 && entry.leading().re < before.min(0.0);
            mode_spectra.push(entry);
            if is_last {
                break;
            }
        }
        mode_spectra
    }

    /// The modes that a pattern on a line gains when it is extended into stripes in a plane.
    pub fn transverse_modes(&self) -> impl Iterator<Item = Mode> + use<> {
        let count = match self.problem.geometry {
            Geometry::Line => 1 + u32::from(self.can_translate()),
            _ => 0,
        };
        (0..count).map(Mode::Transverse)
    }

    /// Maximises the growth rate of a transverse mode over its wavenumber.
    fn transverse(&self, order: u32) -> ModeSpectrum {
        let own = self.profile_wavenumber();
        let growth = |log: f64, accuracy| {
            let symmetry = Symmetry::Angular(order);
            let options = SpectrumOptions {
                symmetry,
                transverse_wavenumber: own * log.exp(),
                deflates_translation: false,
                accuracy,
            };
            let leading = self
                .spectrum(options)
                .values
                .first()
                .copied()
                .unwrap_or((-self.problem.rate_scale()).into());
            // The zigzag growth rate vanishes as q^2 for small q, so it is divided by the square of
            // the relative wavenumber.
            (log, Complex::new(leading.re * (-2.0 * f64::from(order) * log).exp(), leading.im))
        };
        let tried = TRANSVERSE_WAVENUMBERS.map(|share| growth(share.ln(), ROUGH_ACCURACY));
        let is_peak = |[before, top, after]: &&[Growth; 3]| top.1.re >= before.1.re.max(after.1.re);
        let peaks = tried.array_windows().filter(is_peak);
        let tops = peaks.map(|&around| self.refine_maximum(around, |log| growth(log, ACCURACY)));
        let higher =
            |best: Growth, other: Growth| if other.1.re > best.1.re { other } else { best };
        let (log, value) = tops.chain(tried).fold(tried[0], higher);
        let unstable = usize::from(value.re > NEUTRAL_GROWTH * self.problem.rate_scale());
        ModeSpectrum {
            mode: Mode::Transverse(order),
            spectrum: Spectrum { values: vec![value], unstable, is_unsure: false },
            wavenumber: Some(if log == tried[0].0 { 0.0 } else { own * log.exp() }),
        }
    }

    /// Refines a maximum of `growth` by successive parabolic interpolation, from three samples of
    /// which the middle one is the highest.
    fn refine_maximum(&self, mut around: [Growth; 3], growth: impl Fn(f64) -> Growth) -> Growth {
        for _ in 0..5 {
            let [before, top, after] = around;
            // If the growth rate is far from zero, only its sign matters.
            let bend = 2.0 * top.1.re - before.1.re - after.1.re;
            let is_far = top.1.re.abs() > bend + 0.05 * self.problem.rate_scale();
            let next =
                parabola_vertex(around.map(|(log, value)| [log, value.re])).filter(|_| !is_far);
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

    /// The profile's typical wavenumber, `|u''| / |u'|` in the L2 norm of the watched species.
    fn profile_wavenumber(&self) -> f64 {
        let values: Vec<_> = self.problem.values_of(self.point, self.problem.watched).collect();
        let slopes: f64 = values.array_windows().map(|[a, b]| (b - a).powi(2)).sum();
        let bends: f64 = values.array_windows().map(|[a, b, c]| (a - 2.0 * b + c).powi(2)).sum();
        match self.problem.height(self.point, self.problem.watched) {
            ..FLAT_HEIGHT => TAU / self.problem.scales.length,
            _ => (bends / slopes).sqrt() / self.discretisation.dx,
        }
    }
}

/// The abscissa of the vertex of the parabola through three points, or `None` if the middle point
/// is already there.
fn parabola_vertex([[a, at_a], [b, at_b], [c, at_c]]: [[f64; 2]; 3]) -> Option<f64> {
    let (left, right) = ((b - a) * (at_b - at_c), (b - c) * (at_b - at_a));
    let step = ((b - c) * right - (b - a) * left) / (2.0 * (left - right));
    (step.abs() > 1e-6).then_some(b + step)
}
