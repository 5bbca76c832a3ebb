//! The weights of an ETDRK4 step for one mode (Cox and Matthews, J. Comput. Phys. 176, 430, 2002).
//! They are matrices, since diffusion may turn one species into another.

use nalgebra::Matrix4;

/// Enough for float64, on a matrix whose entries sum to at most a half.
const TAYLOR_TERMS: u32 = 14;
const MOST_HALVINGS: f64 = 200.0;

/// What each weight multiplies.
#[derive(Clone, Copy)]
pub(super) enum Weight {
    /// The field, over half a step and over a whole one.
    HalfDecay,
    Decay,
    /// A reaction, over half a step.
    HalfGain,
    /// The reaction at the start, in the first guess at the end.
    Detour,
    /// The reaction at the start, each of the two at the midpoint, and that at the end.
    Start,
    Middle,
    End,
}

pub(super) const WEIGHTS: usize = Weight::End as usize + 1;

/// Every [`Weight`], for a mode whose linear terms are `rates`.
pub(super) fn weights(rates: Matrix4<f64>, dt: f64) -> [Matrix4<f64>; WEIGHTS] {
    let half = phi_functions(rates * (dt / 2.0));
    let half_gain = half[1] * (dt / 2.0);
    let [decay, first, second, third] = doubled(half);
    [
        half[0],
        decay,
        half_gain,
        half[0] * half_gain - half_gain,
        (first - second * 3.0 + third * 4.0) * dt,
        (second * 2.0 - third * 4.0) * dt,
        (third * 4.0 - second) * dt,
    ]
}

/// The sums of z^n / (n + k)! for k from 0 to 3. Their closed forms would cancel near zero, so the
/// series is summed for a fraction of z, which is then doubled.
fn phi_functions(z: Matrix4<f64>) -> [Matrix4<f64>; 4] {
    let halvings = (2.0 * z.abs().sum()).log2().ceil().clamp(0.0, MOST_HALVINGS) as i32;
    let (z, one) = (z * 0.5_f64.powi(halvings), Matrix4::identity());
    let third = (4..4 + TAYLOR_TERMS).rev().fold(one, |sum, n| one + z * sum / f64::from(n)) / 6.0;
    let second = one / 2.0 + z * third;
    let first = one + z * second;
    (0..halvings).fold([one + z * first, first, second, third], |phis, _| doubled(phis))
}

fn doubled([exp, first, second, third]: [Matrix4<f64>; 4]) -> [Matrix4<f64>; 4] {
    [
        exp * exp,
        (exp * first + first) / 2.0,
        (exp * second + first + second) / 4.0,
        (exp * third + first / 2.0 + second + third) / 8.0,
    ]
}
