//! Fitting one rigid translation to a pattern's change, to a small fraction of a mesh spacing.

use nalgebra::{Matrix3, Vector3};
use rustfft::num_complex::{Complex32, Complex64};

use super::spectrum::{Transform, signed};

/// A pattern has a drift speed if a translation explains this share of its change.
pub(super) const RIGID: f64 = 0.8;
/// Modes weaker than this share of the strongest one's power cannot sway the fit.
const NEGLIGIBLE: f32 = 1e-6;
/// Keeps the fit from sliding along straight stripes, where any shift is as good as none.
const DAMPING: f64 = 1e-4;

pub(super) struct Drift {
    /// From the first frame to the final one, in mesh spacings.
    pub distance: f64,
    /// The share of the squared change that the translation explains.
    pub rigidity: f64,
}

/// One mode of two frames.
struct Mode {
    q: Vector3<f64>,
    from: Complex64,
    to: Complex64,
}

/// The final frame is `samples` intervals after the first, and one after the latest. `mean` is the
/// mean of the samples and the final frame.
pub(super) fn fit(transform: &Transform, frames: [&[f32]; 4], samples: usize) -> Drift {
    let [first, latest, last, mean] = frames.map(|frame| transform.of(frame));
    // One interval is too short for a pattern to have gone round the domain, or on by a wavelength.
    let step = refine(&modes(transform, &latest, &last), nearest_shift(transform, &latest, &last));
    let (whole, averaged) = (modes(transform, &first, &last), modes(transform, &first, &mean));
    let shift = refine(&whole, step * samples as f64);
    // A pattern that only sways also ends as a shifted copy of itself, but leaves no even smear.
    let mismatch = |shift: Vector3<f64>| {
        let ends = whole.iter().map(|mode| mode.to - mode.moved(shift));
        let means = averaged.iter().map(|mode| mode.to - mode.smeared(shift, samples as f64));
        ends.chain(means).map(|error| error.norm_sqr()).sum::<f64>()
    };
    let explained = 1.0 - mismatch(shift) / mismatch(Vector3::zeros());
    Drift { distance: shift.norm(), rigidity: if explained > 0.0 { explained } else { 0.0 } }
}

fn modes(transform: &Transform, from: &[Complex32], to: &[Complex32]) -> Vec<Mode> {
    let floor = NEGLIGIBLE * to.iter().map(Complex32::norm_sqr).fold(0.0, f32::max);
    let widen = |mode: &Complex32| Complex64::new(mode.re.into(), mode.im.into());
    // A real field's modes come in mirrored pairs, so half of them tell all.
    let strong = transform.wavevectors().zip(from.iter().zip(to)).filter(|(q, (from, to))| {
        [q[2], q[1], q[0]] > [0.0; 3] && from.norm_sqr().max(to.norm_sqr()) > floor
    });
    strong.map(|(q, (from, to))| Mode { q: q.into(), from: widen(from), to: widen(to) }).collect()
}

/// The shortest whole shift that makes two frames about as alike as any does.
fn nearest_shift(transform: &Transform, from: &[Complex32], to: &[Complex32]) -> Vector3<f64> {
    let correlation =
        transform.apply(from.iter().zip(to).map(|(from, to)| from * to.conj()).collect());
    let best = correlation.iter().map(|value| value.re).fold(f32::MIN, f32::max);
    let (modes, sides) = (transform.modes, transform.modes.sides());
    let good = (0..correlation.len()).filter(|&index| correlation[index].re >= 0.9 * best);
    let shift = |index| Vector3::from_fn(|axis, _| signed(modes.place(index)[axis], sides[axis]));
    good.map(shift).min_by(|a, b| a.norm().total_cmp(&b.norm())).unwrap_or_default()
}

impl Mode {
    fn moved(&self, shift: Vector3<f64>) -> Complex64 {
        self.from * Complex64::cis(-self.q.dot(&shift))
    }

    /// Its mean over the places that it takes on its way to `shift`, in `steps` equal steps.
    fn smeared(&self, shift: Vector3<f64>, steps: f64) -> Complex64 {
        let half_step = self.q.dot(&shift) / steps / 2.0;
        let blur = ((steps + 1.0) * half_step).sin() / ((steps + 1.0) * half_step.sin());
        self.moved(shift / 2.0) * if blur.is_finite() { blur } else { 1.0 }
    }
}

/// Gauss-Newton steps towards the shift that best takes each mode from `from` to `to`.
fn refine(modes: &[Mode], mut shift: Vector3<f64>) -> Vector3<f64> {
    let moment = |a: usize, b: usize| {
        modes.iter().map(|mode| mode.q[a] * mode.q[b] * mode.from.norm_sqr()).sum::<f64>()
    };
    let curvature = Matrix3::from_fn(moment);
    let Some(inverse) =
        (curvature + Matrix3::identity() * DAMPING * curvature.trace()).try_inverse()
    else {
        return shift;
    };
    for _ in 0..6 {
        let pull = |mode: &Mode| mode.q * (mode.moved(shift) * mode.to.conj()).im;
        shift += inverse * modes.iter().map(pull).sum::<Vector3<f64>>();
    }
    shift
}
