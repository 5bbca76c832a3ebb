//! A real transform along one axis that diagonalises the Laplacian, applied to many lines at once.
//! It is the Hartley transform on a periodic axis, and the cosine transform (DCT-II) between walls.
//!
//! A *strip* holds the lines side by side, with one point of each in a row. The first half of a row
//! is treated as real parts and the second half as imaginary parts, so one complex FFT transforms
//! two real lines and no data moves between SIMD lanes. The last stage also separates the two lines, by mixing each mode k with n - k. The
//! cosine transform uses the reordering of Makhoul (IEEE Trans. ASSP 28, 27, 1980). Everything is
//! done in place, so the modes are in digit-reversed order.

use std::f64::consts::{PI, TAU};

use pulp::Simd;
use rustfft::num_complex::Complex64;

use super::butterflies::{Complex, Stage, with_registers};
use crate::domain::Boundary;
use crate::engine::cpu::vector::{Real, Vector};

/// Two butterflies of the last stage whose modes are opposite. With r the radix and m = n / r, the
/// first has the modes k + j m for j < r, and the second has the modes m - k + j m.
struct Pair<T> {
    /// The first row of each. They are equal if k is 0 or m / 2.
    rows: [usize; 2],
    /// Between walls, for each j, the complex 2 by 2 matrices that mix a mode with its opposite in the
    /// forward and the inverse transform. The Hartley transform has (1 ± i) / 2 for every mode.
    matrices: Vec<[[[T; 2]; 4]; 2]>,
}

pub(super) struct Transform<S, T> {
    simd: S,
    stages: Vec<Stage<T>>,
    /// The butterflies of the last stage, in pairs.
    pairs: Vec<Pair<T>>,
    /// The point of the axis that each row holds.
    pub points: Vec<usize>,
    /// The wavenumber of each row's mode, times dx.
    pub angles: Vec<f64>,
    /// On a periodic axis, the row of the opposite mode.
    pub opposites: Vec<usize>,
}

impl<S: Simd, T: Real> Transform<S, T> {
    pub fn new(simd: S, len: usize, boundary: Boundary) -> Self {
        let stages = Stage::all(len);
        let row_of = |mode: usize| Stage::row_of(&stages, mode % len);
        let weight = |mode: usize| Complex64::from_polar(0.5, -PI * mode as f64 / (2 * len) as f64);
        let matrices = |mode: usize| {
            let [own, other] = [weight(mode), weight(len - mode)];
            let [a, b, c, d] = match (2 * mode).is_multiple_of(len) {
                true => [2.0 * own.re, 0.0, 0.0, 2.0 * own.re].map(Complex64::from),
                false => [own, own.conj(), other.conj(), other],
            };
            // With the two modes swapped, the forward FFT serves as its own inverse.
            let inverse = [-c, a, d, -b].map(|entry| entry / (a * d - b * c) / len as f64);
            [[a, b, c, d], inverse].map(|entries| entries.map(|it| [it.re, it.im].map(T::of)))
        };
        let count = len / stages.last().map_or(1, |last| last.radix);
        let pair = |k: usize| Pair {
            rows: [row_of(k), row_of((count - k) % count)],
            matrices: (k..len)
                .step_by(count)
                .filter(|_| boundary.has_walls())
                .map(matrices)
                .collect(),
        };
        let pairs = (0..=count / 2).map(pair).collect();

        let (mut angles, mut opposites) = (vec![0.0; len], vec![0; len]);
        for mode in 0..len {
            opposites[row_of(mode)] = row_of(len - mode);
            angles[row_of(mode)] = match boundary {
                Boundary::Periodic if 2 * mode > len => TAU * (mode as f64 / len as f64 - 1.0),
                Boundary::Periodic => TAU * mode as f64 / len as f64,
                _ => PI * mode as f64 / len as f64,
            };
        }
        let points = match boundary {
            Boundary::Periodic => (0..len).collect(),
            _ => (0..len).step_by(2).chain((1..len).step_by(2).rev()).collect(),
        };
        Self { simd, stages, pairs, points, angles, opposites }
    }

    pub fn to_modes(&self, strip: &mut [T]) {
        let Some((last, others)) = self.stages.split_last() else { return };
        others.iter().for_each(|stage| stage.run::<S, true>(self.simd, strip));
        self.run_last::<true>(last, strip);
    }

    pub fn to_points(&self, strip: &mut [T]) {
        let Some((last, others)) = self.stages.split_last() else { return };
        self.run_last::<false>(last, strip);
        others.iter().rev().for_each(|stage| stage.run::<S, false>(self.simd, strip));
    }

    fn run_last<const TO_MODES: bool>(&self, last: &Stage<T>, strip: &mut [T]) {
        let simd = self.simd;
        let scale = T::of(if TO_MODES { 0.5 } else { 0.5 / self.points.len() as f64 });
        with_registers!(simd, last.radix, |own, other, spare| {
            let radix = own.len();
            for Pair { rows: [first, second], matrices } in &self.pairs {
                for part in 0..Complex::<S, T>::PARTS {
                    let lane = part * Vector::<S, T>::LANES;
                    for leg in 0..radix {
                        own[leg] = Complex::load(simd, strip, first + leg, lane);
                        other[leg] = Complex::load(simd, strip, second + leg, lane);
                    }
                    if TO_MODES {
                        last.butterfly_in_place(simd, own, spare);
                        last.butterfly_in_place(simd, other, spare);
                    }
                    if *first == 0 {
                        // The opposite of the mode j m is (r - j) m, and not (r - 1 - j) m.
                        for leg in 0..radix {
                            other[leg] = own[(leg + 1) % radix];
                        }
                    }
                    for leg in 0..radix {
                        let (x, y) = (own[leg], other[radix - 1 - leg]);
                        [own[leg], other[radix - 1 - leg]] = match matrices.get(leg) {
                            None => (x + y)
                                .scaled(simd, scale)
                                .plus_minus_i((x - y).scaled(simd, scale)),
                            Some(both) => {
                                let [a, b, c, d] = &both[usize::from(!TO_MODES)];
                                [
                                    x.times(simd, a).plus_times(simd, y, b),
                                    x.times(simd, c).plus_times(simd, y, d),
                                ]
                            }
                        };
                    }
                    if !TO_MODES {
                        last.butterfly_in_place(simd, own, spare);
                        last.butterfly_in_place(simd, other, spare);
                    }
                    // If the two butterflies are one, its own results must be stored last.
                    for leg in 0..radix {
                        other[leg].store(strip, second + leg, lane);
                        own[leg].store(strip, first + leg, lane);
                    }
                }
            }
        });
    }
}
