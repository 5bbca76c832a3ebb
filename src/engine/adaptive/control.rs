//! Error control: whether a step is accepted, and how long the next may be.
//!
//! With D = y1 - y0 and Q = h^2 y'' / 2, the number `k = 2 |Q| / |D|` is the angle through which an
//! oscillation turns in one step. The error of a step, as a fraction of its change, is then about
//! k^2 / 12 at second order and k^4 / 30 at fourth. The tolerance bounds that fraction, so it is
//! also the relative error of a period or of a front's speed. Each species must meet
//!
//! ```text
//! |Q| <= k_max |D| / 2 + FLOOR tolerance std(y1) + rounding
//! ```
//!
//! where |.| is the root mean square over the mesh. The second term lets a pattern that hardly
//! changes take long steps. No term refers to the field's mean, so a
//! faint disturbance of a uniform state grows as accurately as a pattern moves.

use crate::discretise::{Family, Step};
use crate::domain::Precision;

const FLOOR: f64 = 0.25;
/// A new step is this fraction of the longest that is predicted to pass.
const SAFETY: f64 = 0.85;
/// The least and the greatest ratio of a step to the one before.
const RATIOS: [f64; 2] = [0.2, 4.0];

/// What an engine measures of one species after a step.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StepNorms {
    /// The root mean squares of Q and of D.
    curvature: f64,
    change: f64,
    /// The standard deviation and the root mean square of y1.
    deviation: f64,
    pub size: f64,
    /// An estimate of the fastest rate at which this species decays or oscillates anywhere at y1.
    pub rate: f64,
}

impl StepNorms {
    /// `sums` are those of Q^2, D^2, y1 - shift and (y1 - shift)^2 over `points` points. Those that lie
    /// `outside` a shape hold 0, and do not count.
    pub fn new(mut sums: [f64; 4], [points, outside]: [usize; 2], shift: f64, rate: f64) -> Self {
        if outside > 0 {
            sums[2] += outside as f64 * shift;
            sums[3] -= outside as f64 * shift * shift;
        }
        let [curvature, change, offset, square] = sums.map(|sum| sum / (points - outside) as f64);
        let deviation = (square - offset * offset).abs().sqrt();
        let size = deviation.hypot(shift + offset);
        Self { curvature: curvature.sqrt(), change: change.sqrt(), deviation, size, rate }
    }

    /// Bounds the rounding error in Q. At each stage, an error of one unit in the last place of K enters
    /// V times the spectral radius, and those errors add like a random walk.
    fn rounding(&self, step: &Step, precision: Precision) -> f64 {
        let walk = step.curvature[0].abs() * self.rate * (step.stages.len() as f64).sqrt();
        precision.epsilon() * self.size * (1.0 + 0.25 * walk)
    }
}

/// The number k_max for a method of `family`.
pub(super) fn longest_angle(family: Family, tolerance: f64) -> f64 {
    match family {
        Family::Stabilised => (12.0 * tolerance).sqrt(),
        Family::Classical => (30.0 * tolerance).sqrt().sqrt(),
    }
}

/// The factor on the length of `step` at which a method of `family` would just meet the
/// `tolerance`. The step itself is accurate enough if that is at least 1 for its own family.
pub(super) fn allowed_ratio(
    family: Family,
    tolerance: f64,
    step: &Step,
    norms: &[StepNorms],
    precision: Precision,
) -> f64 {
    let angle = longest_angle(family, tolerance);
    // The ratio x solves `|Q| x^2 = 2 linear x + floor`.
    let of_species = |it: &StepNorms| {
        let linear = angle * it.change / 4.0;
        let floor = FLOOR * tolerance * it.deviation + it.rounding(step, precision);
        match it.curvature {
            _ if !(it.curvature + it.change + it.size).is_finite() => 0.0,
            0.0 => f64::INFINITY,
            curvature => (linear + linear.hypot(curvature.sqrt() * floor.sqrt())) / curvature,
        }
    };
    norms.iter().map(of_species).fold(f64::INFINITY, f64::min)
}

/// The length to try after a step of length `h`, for which [`allowed_ratio`] gave `ratio`.
pub(super) fn next_length(h: f64, ratio: f64) -> f64 {
    h * (SAFETY * ratio).clamp(RATIOS[0], RATIOS[1])
}
