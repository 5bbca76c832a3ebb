//! A vector of u beside one of v.

use pulp::Simd;

use crate::engine::cpu::vector::{Real, Vector};

/// Both species, one vector of each.
///
/// pulp's vectors are aligned only as their lanes are. A pair of AVX vectors fills whole cache
/// lines, and one that straddles them takes twice the loads. A NEON pair would only be padded.
#[derive(Clone, Copy)]
#[cfg_attr(target_arch = "x86_64", repr(align(64)))]
pub(crate) struct Pair<S: Simd, T: Real> {
    pub u: Vector<S, T>,
    pub v: Vector<S, T>,
}

impl<S: Simd, T: Real> Pair<S, T> {
    #[inline(always)]
    pub fn splat(simd: S, [u, v]: [f64; 2]) -> Self {
        Self { u: Vector::splat(simd, T::of(u)), v: Vector::splat(simd, T::of(v)) }
    }

    #[inline(always)]
    pub fn add(self, other: Self) -> Self {
        Self { u: self.u + other.u, v: self.v + other.v }
    }

    #[inline(always)]
    pub fn scale_add(self, factor: Vector<S, T>, other: Self) -> Self {
        Self { u: self.u.mul_add(factor, other.u), v: self.v.mul_add(factor, other.v) }
    }

    /// Takes the lanes in `mask` from `other`.
    #[inline(always)]
    pub fn replace(self, mask: T::Mask<S>, other: Self) -> Self {
        Self { u: self.u.replace(mask, other.u), v: self.v.replace(mask, other.v) }
    }

    /// Gives each lane the value of the lane after it, cyclically.
    #[inline(always)]
    pub fn next_lane(self) -> Self {
        Self { u: self.u.rotate(1), v: self.v.rotate(1) }
    }

    #[inline(always)]
    pub fn previous_lane(self) -> Self {
        let by = Vector::<S, T>::LANES - 1;
        Self { u: self.u.rotate(by), v: self.v.rotate(by) }
    }
}
