//! The few operations that a step needs, on the widest vector of an instruction set.

use std::cell::Cell;
use std::ops::{Add, Mul, Range, Sub};
use std::slice;

use bytemuck::Pod;
use pulp::Simd;

use crate::domain::Precision;

/// `f32` or `f64`, with pulp's operations on vectors of it.
pub(crate) trait Real:
    Pod + Send + Sync + Into<f64> + Add<Output = Self> + Mul<Output = Self>
{
    const PRECISION: Precision;
    type Lanes<S: Simd>: Pod + Send + Sync;
    type Mask<S: Simd>: Copy + Send + Sync;

    fn of(value: f64) -> Self;
    fn narrowed(self) -> f32;
    fn mask<S: Simd>(simd: S, lanes: Range<usize>) -> Self::Mask<S>;
    fn splat<S: Simd>(simd: S, value: Self) -> Self::Lanes<S>;
    fn sum<S: Simd>(simd: S, operands: [Self::Lanes<S>; 2]) -> Self::Lanes<S>;
    fn difference<S: Simd>(simd: S, operands: [Self::Lanes<S>; 2]) -> Self::Lanes<S>;
    fn product<S: Simd>(simd: S, operands: [Self::Lanes<S>; 2]) -> Self::Lanes<S>;
    fn fused<S: Simd>(simd: S, operands: [Self::Lanes<S>; 3]) -> Self::Lanes<S>;
    fn negated_fused<S: Simd>(simd: S, operands: [Self::Lanes<S>; 3]) -> Self::Lanes<S>;
    fn select<S: Simd>(simd: S, mask: Self::Mask<S>, sides: [Self::Lanes<S>; 2]) -> Self::Lanes<S>;
}

/// Each of `operations` is a method of [`Real`], its operands, and pulp's name for it.
macro_rules! real {
    (
        $real:ty, $precision:ident, $lanes:ident, $mask:ident, $between:ident, $splat:ident, $select:ident;
        $($operation:ident[$($operand:ident),*; $count:literal] = $method:ident;)*
    ) => {
        impl Real for $real {
            const PRECISION: Precision = Precision::$precision;
            type Lanes<S: Simd> = S::$lanes;
            type Mask<S: Simd> = S::$mask;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn narrowed(self) -> f32 {
                self as f32
            }

            fn mask<S: Simd>(simd: S, lanes: Range<usize>) -> S::$mask {
                simd.$between(lanes.start as _, lanes.end as _).mask()
            }

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$lanes {
                simd.$splat(value)
            }

            #[inline(always)]
            fn select<S: Simd>(simd: S, mask: S::$mask, [inside, outside]: [S::$lanes; 2]) -> S::$lanes {
                simd.$select(mask, inside, outside)
            }

            $(
                #[inline(always)]
                fn $operation<S: Simd>(simd: S, [$($operand),*]: [S::$lanes; $count]) -> S::$lanes {
                    simd.$method($($operand),*)
                }
            )*
        }
    };
}

real! {
    f32, Single, f32s, m32s, mask_between_m32s, splat_f32s, select_f32s;
    sum[a, b; 2] = add_f32s;
    difference[a, b; 2] = sub_f32s;
    product[a, b; 2] = mul_f32s;
    fused[a, b, c; 3] = mul_add_f32s;
    negated_fused[a, b, c; 3] = negate_mul_add_f32s;
}

real! {
    f64, Double, f64s, m64s, mask_between_m64s, splat_f64s, select_f64s;
    sum[a, b; 2] = add_f64s;
    difference[a, b; 2] = sub_f64s;
    product[a, b; 2] = mul_f64s;
    fused[a, b, c; 3] = mul_add_f64s;
    negated_fused[a, b, c; 3] = negate_mul_add_f64s;
}

#[derive(Clone, Copy)]
pub(crate) struct Vector<S: Simd, T: Real> {
    simd: S,
    pub values: T::Lanes<S>,
}

impl<S: Simd, T: Real> Vector<S, T> {
    pub const LANES: usize = size_of::<T::Lanes<S>>() / size_of::<T>();
    /// Whether the hardware has a fused multiply-add. Emulating one would be many times slower.
    const FUSES: bool = S::F32_LANES >= 8 || cfg!(target_arch = "aarch64");

    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Self { simd, values: T::splat(simd, value) }
    }

    #[inline(always)]
    pub fn new(simd: S, values: T::Lanes<S>) -> Self {
        Self { simd, values }
    }

    /// Loads a vector from the start of a slice.
    #[inline(always)]
    pub fn load(simd: S, values: &[T]) -> Self {
        let values = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[..Self::LANES]));
        Self { simd, values }
    }

    #[inline(always)]
    pub fn store(self, values: &mut [T]) {
        values[..Self::LANES].copy_from_slice(self.lanes());
    }

    #[inline(always)]
    pub fn lanes(&self) -> &[T] {
        bytemuck::cast_slice(slice::from_ref(&self.values))
    }

    #[inline(always)]
    pub fn lanes_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(slice::from_mut(&mut self.values))
    }

    /// `term + self * factor`
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        if !Self::FUSES {
            return self * factor + term;
        }
        Self { values: T::fused(self.simd, [self.values, factor.values, term.values]), ..self }
    }

    /// `term - self * factor`
    #[inline(always)]
    pub fn negated_mul_add(self, factor: Self, term: Self) -> Self {
        if !Self::FUSES {
            return term - self * factor;
        }
        Self {
            values: T::negated_fused(self.simd, [self.values, factor.values, term.values]),
            ..self
        }
    }

    /// Takes the lanes in `mask` from `other`.
    #[inline(always)]
    pub fn replace(self, mask: T::Mask<S>, other: Self) -> Self {
        Self { values: T::select(self.simd, mask, [other.values, self.values]), ..self }
    }

    /// Gives each lane the value of the one `by` places after it, cyclically. With a constant `by`
    /// this compiles to one shuffle, where pulp's own rotation takes six on AVX2.
    #[inline(always)]
    pub fn rotate(self, by: usize) -> Self {
        let mut rotated = self;
        for lane in 0..Self::LANES {
            rotated.lanes_mut()[lane] = self.lanes()[(lane + by) % Self::LANES];
        }
        rotated
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident = $operation:ident),*) => {$(
        impl<S: Simd, T: Real> $name for Vector<S, T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self { values: T::$operation(self.simd, [self.values, other.values]), ..self }
            }
        }
    )*};
}

operators!(Add::add = sum, Sub::sub = difference, Mul::mul = product);

/// One aligned cache line, so that no vector straddles two.
#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct Block([u32; 16]);

/// Allocates zeroed blocks that hold at least `words` 32-bit words.
pub(super) fn blocks(words: usize) -> Vec<Block> {
    vec![Block([0; 16]); words.div_ceil(16)]
}

/// Zeroed working memory that its thread uses again, since aligned memory is slow to allocate.
pub(super) struct Zeros(Vec<Block>);

thread_local!(static SPARE: Cell<Vec<Block>> = const { Cell::new(Vec::new()) });

impl Zeros {
    pub fn new(words: usize) -> Self {
        let mut blocks = SPARE.take();
        blocks.clear();
        blocks.resize(words.div_ceil(16), Block([0; 16]));
        Self(blocks)
    }

    pub fn words(&mut self) -> &mut [u32] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

impl Drop for Zeros {
    fn drop(&mut self) {
        SPARE.set(std::mem::take(&mut self.0));
    }
}
