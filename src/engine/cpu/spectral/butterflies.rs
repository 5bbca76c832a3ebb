//! The stages of a mixed-radix Cooley-Tukey FFT of any length, applied down the rows of a strip.
//! The forward transform uses decimation in frequency, and the inverse decimation in time.

use std::f64::consts::TAU;
use std::ops::{Add, Sub};

use pulp::Simd;

use super::strips::width;
use crate::engine::cpu::vector::{Real, Vector};

/// A vector of complex numbers. The real parts come from the first half of a row, and the imaginary
/// parts from the same lanes of the second half.
#[derive(Clone, Copy)]
pub(super) struct Complex<S: Simd, T: Real> {
    re: Vector<S, T>,
    im: Vector<S, T>,
}

impl<S: Simd, T: Real> Complex<S, T> {
    const HALF: usize = width::<T>() / 2;
    /// The number of complex vectors in a row.
    pub const PARTS: usize = Self::HALF / Vector::<S, T>::LANES;

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        let zero = Vector::splat(simd, T::of(0.0));
        Self { re: zero, im: zero }
    }

    #[inline(always)]
    pub fn load(simd: S, strip: &[T], row: usize, lane: usize) -> Self {
        let row = &strip[row * width::<T>()..][..width::<T>()];
        Self {
            re: Vector::load(simd, &row[lane..]),
            im: Vector::load(simd, &row[Self::HALF + lane..]),
        }
    }

    #[inline(always)]
    pub fn store(self, strip: &mut [T], row: usize, lane: usize) {
        let row = &mut strip[row * width::<T>()..][..width::<T>()];
        self.re.store(&mut row[lane..]);
        self.im.store(&mut row[Self::HALF + lane..]);
    }

    #[inline(always)]
    pub fn times(self, simd: S, [re, im]: &[T; 2]) -> Self {
        let [re, im] = [Vector::splat(simd, *re), Vector::splat(simd, *im)];
        Self {
            re: self.im.negated_mul_add(im, self.re * re),
            im: self.re.mul_add(im, self.im * re),
        }
    }

    #[inline(always)]
    pub fn plus_times(self, simd: S, other: Self, [re, im]: &[T; 2]) -> Self {
        let (sum, im) = (self.plus_scaled(simd, other, *re), Vector::splat(simd, *im));
        Self { re: other.im.negated_mul_add(im, sum.re), im: other.re.mul_add(im, sum.im) }
    }

    #[inline(always)]
    pub fn scaled(self, simd: S, factor: T) -> Self {
        let factor = Vector::splat(simd, factor);
        Self { re: self.re * factor, im: self.im * factor }
    }

    #[inline(always)]
    fn plus_scaled(self, simd: S, other: Self, factor: T) -> Self {
        let factor = Vector::splat(simd, factor);
        Self { re: other.re.mul_add(factor, self.re), im: other.im.mul_add(factor, self.im) }
    }

    /// `self + i other` and `self - i other`
    #[inline(always)]
    pub fn plus_minus_i(self, other: Self) -> [Self; 2] {
        [
            Self { re: self.re - other.im, im: self.im + other.re },
            Self { re: self.re + other.im, im: self.im - other.re },
        ]
    }
}

impl<S: Simd, T: Real> Add for Complex<S, T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<S: Simd, T: Real> Sub for Complex<S, T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

/// Evaluates `$work` with three slices of `$radix` complex vectors. Each usual length is a constant,
/// so that the loops over it are unrolled and the slices stay in registers.
macro_rules! with_registers {
    ($simd:expr, $radix:expr, |$a:pat_param, $b:pat_param, $c:pat_param| $work:expr) => {
        with_registers!($simd, $radix, [2, 3, 4, 5, 8], |$a, $b, $c| $work)
    };
    ($simd:expr, $radix:expr, [$($usual:literal),*], |$a:pat_param, $b:pat_param, $c:pat_param| $work:expr) => {
        $simd.vectorize(crate::domain::once(
            #[inline(always)]
            move || match ($radix, Complex::<S, T>::zero($simd)) {
                $(($usual, zero) => {
                    let [$a, $b, $c] = &mut [[zero; $usual]; 3];
                    $work
                })*
                (radix, zero) => {
                    let [$a, $b, $c] = &mut [(); 3].map(|()| vec![zero; radix]);
                    $work
                }
            },
        ))
    };
}
pub(super) use with_registers;

/// One FFT stage, which splits each transform of length `radix * span` into `radix` transforms of
/// length `span`.
pub(super) struct Stage<T> {
    len: usize,
    pub radix: usize,
    span: usize,
    /// The roots of unity of order `radix`.
    roots: Vec<[T; 2]>,
    /// The twiddle factors, `radix` for each row of a span.
    twiddles: Vec<[T; 2]>,
}

impl<T: Real> Stage<T> {
    pub fn all(len: usize) -> Vec<Self> {
        let root = |power: usize, order: usize| {
            let (sin, cos) = (-TAU * power as f64 / order as f64).sin_cos();
            [cos, sin].map(T::of)
        };
        let (mut stages, mut run) = (Vec::new(), len);
        // A factor of 16 is taken as 4 times 4, and not as 8 times 2.
        while let Some(radix) = [8, 4]
            .into_iter()
            .chain(2..=run)
            .find(|&radix| run.is_multiple_of(radix) && (radix, run % 32) != (8, 16))
        {
            let span = run / radix;
            let roots = (0..radix).map(|power| root(power, radix)).collect();
            let twiddles =
                (0..run).map(|index| root(index / radix * (index % radix), run)).collect();
            stages.push(Self { len, radix, span, roots, twiddles });
            run = span;
        }
        stages
    }

    /// The row that holds `mode` after all the stages, which is its digit-reversed index.
    pub fn row_of(stages: &[Self], mut mode: usize) -> usize {
        let mut row = 0;
        for stage in stages {
            row += mode % stage.radix * stage.span;
            mode /= stage.radix;
        }
        row
    }

    /// Applies the stage in place. Twiddle factors are applied after each butterfly in the forward
    /// transform, and before it in the inverse.
    pub fn run<S: Simd, const TO_MODES: bool>(&self, simd: S, strip: &mut [T]) {
        with_registers!(simd, self.radix, |inputs, outputs, _| {
            self.butterflies::<S, TO_MODES>(simd, strip, inputs, outputs)
        });
    }

    #[inline(always)]
    fn butterflies<S: Simd, const TO_MODES: bool>(
        &self,
        simd: S,
        strip: &mut [T],
        inputs: &mut [Complex<S, T>],
        outputs: &mut [Complex<S, T>],
    ) {
        let (radix, span) = (inputs.len(), self.span);
        for first in (0..self.len).step_by(radix * span) {
            for (offset, twiddles) in self.twiddles.chunks_exact(radix).enumerate() {
                for part in 0..Complex::<S, T>::PARTS {
                    let lane = part * Vector::<S, T>::LANES;
                    for (leg, input) in inputs.iter_mut().enumerate() {
                        *input = Complex::load(simd, strip, first + offset + leg * span, lane);
                        if !TO_MODES && leg > 0 && offset > 0 {
                            *input = input.times(simd, &twiddles[leg]);
                        }
                    }
                    self.butterfly(simd, inputs, outputs);
                    for (leg, output) in outputs.iter_mut().enumerate() {
                        if TO_MODES && leg > 0 && offset > 0 {
                            *output = output.times(simd, &twiddles[leg]);
                        }
                        output.store(strip, first + offset + leg * span, lane);
                    }
                }
            }
        }
    }

    #[inline(always)]
    pub fn butterfly_in_place<S: Simd>(
        &self,
        simd: S,
        values: &mut [Complex<S, T>],
        spare: &mut [Complex<S, T>],
    ) {
        self.butterfly(simd, values, spare);
        values.copy_from_slice(spare);
    }

    /// The discrete Fourier transform of 2, 4, 8 or any odd number of `inputs`.
    #[inline(always)]
    fn butterfly<S: Simd>(&self, simd: S, inputs: &[Complex<S, T>], outputs: &mut [Complex<S, T>]) {
        let radix = inputs.len();
        match *inputs {
            [a, b] => outputs.copy_from_slice(&[a + b, a - b]),
            [a, b, c, d] => outputs.copy_from_slice(&of_four([a, b, c, d])),
            [a, b, c, d, e, f, g, h] => {
                let (even, odd) = (of_four([a, c, e, g]), of_four([b, d, f, h]));
                let [first, third] =
                    [odd[1].times(simd, &self.roots[1]), odd[3].times(simd, &self.roots[3])];
                let [sixth, second] = even[2].plus_minus_i(odd[2]);
                outputs[..4].copy_from_slice(&[
                    even[0] + odd[0],
                    even[1] + first,
                    second,
                    even[3] + third,
                ]);
                outputs[4..].copy_from_slice(&[
                    even[0] - odd[0],
                    even[1] - first,
                    sixth,
                    even[3] - third,
                ]);
            }
            _ => {
                outputs[0] = inputs[0];
                for mode in 1..radix.div_ceil(2) {
                    outputs[0] = outputs[0] + (inputs[mode] + inputs[radix - mode]);
                    let (mut even, mut odd) = (inputs[0], Complex::zero(simd));
                    for leg in 1..radix.div_ceil(2) {
                        let [cos, sin] = self.roots[mode * leg % radix];
                        even = even.plus_scaled(simd, inputs[leg] + inputs[radix - leg], cos);
                        odd = odd.plus_scaled(simd, inputs[leg] - inputs[radix - leg], sin);
                    }
                    [outputs[mode], outputs[radix - mode]] = even.plus_minus_i(odd);
                }
            }
        }
    }
}

/// The discrete Fourier transform of four numbers.
#[inline(always)]
fn of_four<S: Simd, T: Real>([a, b, c, d]: [Complex<S, T>; 4]) -> [Complex<S, T>; 4] {
    let [third, first] = (a - c).plus_minus_i(b - d);
    [(a + c) + (b + d), first, (a + c) - (b + d), third]
}
