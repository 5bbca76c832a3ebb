//! Fits a rigid translation to the change of a pattern, by least squares in Fourier space. The fit
//! is accurate to a small fraction of a mesh spacing.

use nalgebra::{Matrix3, Vector3};
use rustfft::num_complex::{Complex32, Complex64};

use super::spectrum::{FieldTransform, signed};

/// A pattern has a drift speed if a translation explains at least this fraction of its squared
/// change.
pub(super) const MIN_RIGIDITY: f64 = 0.8;
/// A mode is left out of the fit if its power is below this fraction of that of the strongest mode.
const NEGLIGIBLE_POWER: f32 = 1e-6;
/// The damping of the normal equations, relative to their trace. Without it they are singular for
/// straight stripes, which any shift along them leaves unchanged.
const DAMPING: f64 = 1e-4;

pub(super) struct Drift {
    /// The displacement from the first frame to the final one, in mesh spacings.
    pub distance: f64,
    /// The share of the squared change that the translation explains.
    pub rigidity: f64,
}

/// A wavevector, and its Fourier coefficient in an earlier and a later frame.
struct FourierMode {
    q: Vector3<f64>,
    from: Complex64,
    to: Complex64,
}

/// The `frames` are the first sample, the latest sample, the final frame, and the time mean of the
/// samples and the final frame. The final frame is `samples` intervals after the first sample, and
/// one interval after the latest.
pub(super) fn fit(transform: &FieldTransform, frames: [&[f32]; 4], samples: usize) -> Drift {
    let [first, latest, last, mean] = frames.map(|frame| transform.of(frame));
    // The last interval gives the initial guess, because in so short a time the pattern cannot have
    // moved by a whole period, which would make the shift ambiguous.
    let step = refine(&modes(transform, &latest, &last), nearest_shift(transform, &latest, &last));
    let (whole, averaged) = (modes(transform, &first, &last), modes(transform, &first, &mean));
    let shift = refine(&whole, step * samples as f64);
    // A pattern that oscillates in position also ends as a shifted copy of itself. Only a steady
    // drift gives a uniformly smeared time mean, so the mean is fitted too.
    let mismatch = |shift: Vector3<f64>| {
        let ends = whole.iter().map(|mode| mode.to - mode.moved(shift));
        let means = averaged.iter().map(|mode| mode.to - mode.smeared(shift, samples as f64));
        ends.chain(means).map(|error| error.norm_sqr()).sum::<f64>()
    };
    let unmoved: f64 = whole.iter().chain(&averaged).map(|it| (it.to - it.from).norm_sqr()).sum();
    let explained = 1.0 - mismatch(shift) / unmoved;
    Drift { distance: shift.norm(), rigidity: if explained > 0.0 { explained } else { 0.0 } }
}

fn modes(transform: &FieldTransform, from: &[Complex32], to: &[Complex32]) -> Vec<FourierMode> {
    let floor = NEGLIGIBLE_POWER * to.iter().map(Complex32::norm_sqr).fold(0.0, f32::max);
    let widen = |mode: &Complex32| Complex64::new(mode.re.into(), mode.im.into());
    // The coefficients of a real field come in conjugate pairs, so half of them suffice.
    let strong = transform.wavevectors().zip(from.iter().zip(to)).filter(|(q, (from, to))| {
        [q[2], q[1], q[0]] > [0.0; 3] && from.norm_sqr().max(to.norm_sqr()) > floor
    });
    strong
        .map(|(q, (from, to))| FourierMode { q: q.into(), from: widen(from), to: widen(to) })
        .collect()
}

/// The shortest shift, in whole mesh spacings, whose cross-correlation is at least 90% of the
/// maximum.
fn nearest_shift(transform: &FieldTransform, from: &[Complex32], to: &[Complex32]) -> Vector3<f64> {
    let correlation =
        transform.apply(from.iter().zip(to).map(|(from, to)| from * to.conj()).collect());
    let best = correlation.iter().map(|value| value.re).fold(f32::MIN, f32::max);
    let (modes, sides) = (transform.modes, transform.modes.sides());
    let good = (0..correlation.len()).filter(|&index| correlation[index].re >= 0.9 * best);
    let shift = |index| Vector3::from_fn(|axis, _| signed(modes.place(index)[axis], sides[axis]));
    good.map(shift).min_by(|a, b| a.norm().total_cmp(&b.norm())).unwrap_or_default()
}

impl FourierMode {
    fn moved(&self, shift: Vector3<f64>) -> Complex64 {
        self.from * Complex64::cis(-self.q.dot(&shift))
    }

    /// The mean of the coefficient over `steps + 1` equally spaced shifts from 0 to `shift`. The
    /// sum is a Dirichlet kernel.
    fn smeared(&self, shift: Vector3<f64>, steps: f64) -> Complex64 {
        let half_step = self.q.dot(&shift) / steps / 2.0;
        let blur = ((steps + 1.0) * half_step).sin() / ((steps + 1.0) * half_step.sin());
        self.moved(shift / 2.0) * if blur.is_finite() { blur } else { 1.0 }
    }
}

/// Improves `shift` by Gauss-Newton steps on the sum of `|to - from exp(-i q . shift)|^2` over the
/// modes.
fn refine(modes: &[FourierMode], mut shift: Vector3<f64>) -> Vector3<f64> {
    let moment = |a: usize, b: usize| {
        modes.iter().map(|mode| mode.q[a] * mode.q[b] * mode.from.norm_sqr()).sum::<f64>()
    };
    let normal_matrix = Matrix3::from_fn(moment);
    let Some(inverse) =
        (normal_matrix + Matrix3::identity() * DAMPING * normal_matrix.trace()).try_inverse()
    else {
        return shift;
    };
    for _ in 0..6 {
        let descent = |mode: &FourierMode| mode.q * (mode.moved(shift) * mode.to.conj()).im;
        let correction = inverse * modes.iter().map(descent).sum::<Vector3<f64>>();
        shift += correction;
        if correction.norm() < 1e-4 * shift.norm() {
            break;
        }
    }
    shift
}
