//! The coefficients of an ETDRK4 step for one mode (Cox and Matthews, J. Comput. Phys. 176, 430,
//! 2002), in the notation of Kassam and Trefethen (SIAM J. Sci. Comput. 26, 1214, 2005). For `du/dt
//! = L u + N(u)` and a step h:
//!
//! ```text
//! a    = E2 u + Q N(u)
//! b    = E2 u + Q N(a)
//! c    = E2 a + Q (2 N(b) - N(u)) = E u + (E2 Q - Q) N(u) + 2 Q N(b)
//! next = E u + f1 N(u) + 2 f2 (N(a) + N(b)) + f3 N(c)
//! ```
//!
//! The coefficients are matrices, because cross-diffusion couples the species.

use nalgebra::{DMatrix, SMatrix};

use crate::model::MAX_SPECIES;

type Square<const N: usize> = SMatrix<f64, N, N>;

/// This many terms reach float64 accuracy when the absolute values of the matrix's entries sum to
/// at most 1/2.
const TAYLOR_TERMS: u32 = 14;
const MOST_HALVINGS: f64 = 200.0;

/// The coefficients of the scheme. Each `phi_k` is evaluated at `h L` unless an argument is given.
#[derive(Clone, Copy)]
pub(super) enum Weight {
    /// `exp(h L / 2)`
    E2,
    /// `exp(h L)`
    E,
    /// `(h / 2) phi_1(h L / 2)`
    Q,
    /// `E2 Q - Q`
    E2QMinusQ,
    /// `f1 = h (phi_1 - 3 phi_2 + 4 phi_3)`
    F1,
    /// `2 f2 = h (2 phi_2 - 4 phi_3)`
    TwoF2,
    /// `f3 = h (4 phi_3 - phi_2)`
    F3,
}

pub(super) const WEIGHTS: usize = Weight::F3 as usize + 1;

/// Computes every [`Weight`] for a mode whose matrix L is `rates`.
/// Each has these `entries` of its matrix.
pub(super) fn weights(rates: &DMatrix<f64>, dt: f64, entries: &[(usize, usize)]) -> Vec<f64> {
    fn padded<const N: usize>(
        rates: &DMatrix<f64>,
        dt: f64,
        entries: &[(usize, usize)],
    ) -> Vec<f64> {
        let rates = Square::<N>::from_fn(|row, column| *rates.get((row, column)).unwrap_or(&0.0));
        of_square(rates, dt)
            .iter()
            .flat_map(|matrix| entries.iter().map(|&entry| matrix[entry]))
            .collect()
    }
    match rates.nrows() {
        1 => padded::<1>(rates, dt, entries),
        2 => padded::<2>(rates, dt, entries),
        3 | 4 => padded::<4>(rates, dt, entries),
        _ => padded::<MAX_SPECIES>(rates, dt, entries),
    }
}

fn of_square<const N: usize>(rates: Square<N>, dt: f64) -> [Square<N>; WEIGHTS] {
    let half = phi_functions(rates * (dt / 2.0));
    let q = half[1] * (dt / 2.0);
    let [e, first, second, third] = doubled(half);
    [
        half[0],
        e,
        q,
        half[0] * q - q,
        (first - second * 3.0 + third * 4.0) * dt,
        (second * 2.0 - third * 4.0) * dt,
        (third * 4.0 - second) * dt,
    ]
}

/// Returns `phi_k(z) = sum over n of z^n / (n + k)!` for k from 0 to 3. The closed forms suffer
/// cancellation near z = 0, so this uses scaling and squaring: it sums the Taylor series at `z /
/// 2^m`, and then doubles the argument m times.
fn phi_functions<const N: usize>(z: Square<N>) -> [Square<N>; 4] {
    let halvings = (2.0 * z.abs().sum()).log2().ceil().clamp(0.0, MOST_HALVINGS) as i32;
    let (z, one) = (z * 0.5_f64.powi(halvings), Square::<N>::identity());
    let third = (4..4 + TAYLOR_TERMS).rev().fold(one, |sum, n| one + z * sum / f64::from(n)) / 6.0;
    let second = one / 2.0 + z * third;
    let first = one + z * second;
    (0..halvings).fold([one + z * first, first, second, third], |phis, _| doubled(phis))
}

/// Computes `phi_k(2 z)` from `phi_k(z)`, for k from 0 to 3.
fn doubled<const N: usize>([exp, first, second, third]: [Square<N>; 4]) -> [Square<N>; 4] {
    [
        exp * exp,
        (exp * first + first) / 2.0,
        (exp * second + first + second) / 4.0,
        (exp * third + first / 2.0 + second + third) / 8.0,
    ]
}
