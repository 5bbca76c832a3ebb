//! The few operations that a step needs, on the widest vector of an instruction set.

use std::ops::{Add, Mul};
use std::slice;

use pulp::Simd;

/// Lets pulp compile a closure for its instruction set. A closure that could run twice is called
/// through a shim that is not inlined, and is then a hundred times slower.
#[inline(always)]
pub(super) fn once<F: FnOnce()>(work: F) -> F {
    work
}

#[derive(Clone, Copy)]
pub(crate) struct Vector<S: Simd> {
    simd: S,
    values: S::f32s,
}

impl<S: Simd> Vector<S> {
    /// Elsewhere a fused multiply-add would be emulated, which is many times slower.
    const FUSES: bool = S::F32_LANES >= 8 || cfg!(target_arch = "aarch64");

    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self { simd, values: simd.splat_f32s(value) }
    }

    #[inline(always)]
    pub fn lanes(&self) -> &[f32] {
        bytemuck::cast_slice(slice::from_ref(&self.values))
    }

    #[inline(always)]
    pub fn lanes_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(slice::from_mut(&mut self.values))
    }

    /// `term + self * factor`
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        if !Self::FUSES {
            return self * factor + term;
        }
        Self { values: self.simd.mul_add_f32s(self.values, factor.values, term.values), ..self }
    }

    /// `term - self * factor`
    #[inline(always)]
    pub fn negated_mul_add(self, factor: Self, term: Self) -> Self {
        let values = if Self::FUSES {
            self.simd.negate_mul_add_f32s(self.values, factor.values, term.values)
        } else {
            self.simd.sub_f32s(term.values, (self * factor).values)
        };
        Self { values, ..self }
    }

    /// Takes the lanes in `mask` from `other`.
    #[inline(always)]
    pub fn replace(self, mask: S::m32s, other: Self) -> Self {
        Self { values: self.simd.select_f32s(mask, other.values, self.values), ..self }
    }

    /// Gives each lane the value of the one `by` places after it, cyclically. With a constant `by`
    /// this compiles to one shuffle, where pulp's own rotation takes six on AVX2.
    #[inline(always)]
    pub fn rotate(self, by: usize) -> Self {
        let mut rotated = self;
        for lane in 0..S::F32_LANES {
            rotated.lanes_mut()[lane] = self.lanes()[(lane + by) % S::F32_LANES];
        }
        rotated
    }
}

impl<S: Simd> Add for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { values: self.simd.add_f32s(self.values, other.values), ..self }
    }
}

impl<S: Simd> Mul for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self { values: self.simd.mul_f32s(self.values, other.values), ..self }
    }
}
