//! A real transform along one axis that diagonalises the Laplacian, applied to many lines at once.
//! It is the Hartley transform on a periodic axis, and the cosine transform (DCT-II) between walls.
//!
//! A *strip* holds the lines side by side, with one point of each in a row. The first half of a row
//! is treated as real parts and the second half as imaginary parts, so one complex FFT transforms
//! two real lines and no data moves between SIMD lanes. A final pass separates the two lines. The
//! cosine transform uses the reordering of Makhoul (IEEE Trans. ASSP 28, 27, 1980). Everything is
//! done in place, so the modes are in digit-reversed order.

use std::f64::consts::{PI, TAU};

use nalgebra::Matrix2;
use pulp::Simd;
use rustfft::num_complex::Complex64;

use super::butterflies::{Complex, Stage};
use crate::domain::{Boundary, once};
use crate::engine::cpu::vector::{Real, Vector};

/// The rows of the modes k and n - k, and the complex 2 by 2 matrices that combine them in the
/// forward and the inverse transform.
struct Mixing<T> {
    rows: [usize; 2],
    matrices: [[[T; 2]; 4]; 2],
}

pub(super) struct Transform<S, T> {
    simd: S,
    stages: Vec<Stage<T>>,
    mixings: Vec<Mixing<T>>,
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
        let weight = |mode: usize| match boundary {
            Boundary::Periodic => Complex64::new(0.5, 0.5),
            _ => Complex64::from_polar(0.5, -PI * mode as f64 / (2 * len) as f64),
        };
        let mixing = |mode: usize| {
            let rows = [row_of(mode), row_of(len - mode)];
            let [own, other] = [weight(mode), weight(len - mode)];
            let forward = match rows[0] == rows[1] {
                true => Matrix2::from_diagonal_element((2.0 * own.re).into()),
                false => Matrix2::new(own, own.conj(), other.conj(), other),
            };
            let [a, c, b, d] =
                <[Complex64; 4]>::try_from(forward.as_slice()).expect("it is 2 by 2");
            // With the two modes swapped, the forward FFT serves as its own inverse.
            let inverse = [-c, a, d, -b].map(|entry| entry / (a * d - b * c) / len as f64);
            let rounded =
                |entries: [Complex64; 4]| entries.map(|entry| [entry.re, entry.im].map(T::of));
            Mixing { rows, matrices: [[a, b, c, d], inverse].map(rounded) }
        };
        let mixings = (0..=len / 2).map(mixing).collect();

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
        Self { simd, stages, mixings, points, angles, opposites }
    }

    pub fn to_modes(&self, strip: &mut [T]) {
        self.stages.iter().for_each(|stage| stage.run::<S, true>(self.simd, strip));
        self.mix(strip, 0);
    }

    pub fn to_points(&self, strip: &mut [T]) {
        self.mix(strip, 1);
        self.stages.iter().rev().for_each(|stage| stage.run::<S, false>(self.simd, strip));
    }

    fn mix(&self, strip: &mut [T], direction: usize) {
        let simd = self.simd;
        simd.vectorize(once(
            #[inline(always)]
            move || {
                for Mixing { rows, matrices } in &self.mixings {
                    let [a, b, c, d] = &matrices[direction];
                    for part in 0..Complex::<S, T>::PARTS {
                        let lane = part * Vector::<S, T>::LANES;
                        let own = Complex::load(simd, strip, rows[0], lane);
                        let other = Complex::load(simd, strip, rows[1], lane);
                        own.times(simd, a).plus_times(simd, other, b).store(strip, rows[0], lane);
                        own.times(simd, c).plus_times(simd, other, d).store(strip, rows[1], lane);
                    }
                }
            },
        ));
    }
}
