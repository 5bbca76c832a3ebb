//! Arrays over the mesh, cut into strips that fit in a core's cache.

use std::marker::PhantomData;

use pulp::Simd;

use super::transposition::transpose;
use crate::engine::cpu::vector::{Block, Real, blocks};

/// The number of lines in a strip. It is the same for every instruction set, so that the rounding
/// is too.
pub(super) const fn width<T>() -> usize {
    128 / size_of::<T>()
}

/// Mesh lines along one axis, for several channels, indexed `[strip][channel][row][line]`. A row
/// holds one point of each line. The numbers of lines and of rows are padded to multiples of
/// [`width`].
pub(super) struct Strips<T> {
    values: Vec<Block>,
    channels: usize,
    /// The number of values of one channel in one strip.
    pub stride: usize,
    pub count: usize,
    real: PhantomData<T>,
}

impl<T: Real> Strips<T> {
    pub fn new(lines: usize, rows: usize, channels: usize) -> Self {
        let count = lines.div_ceil(width::<T>());
        let stride = rows.next_multiple_of(width::<T>()) * width::<T>();
        let values = blocks(count * channels * stride * T::PRECISION.words());
        Self { values, channels, stride, count, real: PhantomData }
    }

    pub fn all(&self) -> &[T] {
        bytemuck::cast_slice(&self.values)
    }

    pub fn all_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.values)
    }

    pub fn index(&self, channel: usize, line: usize, row: usize) -> usize {
        let width = width::<T>();
        (line / width * self.channels + channel) * self.stride + row * width + line % width
    }

    pub fn set(&mut self, channel: usize, line: usize, row: usize, value: f64) {
        let index = self.index(channel, line, row);
        self.all_mut()[index] = T::of(value);
    }

    /// Every channel of one strip.
    #[inline(always)]
    pub fn strip(&self, strip: usize) -> &[T] {
        let len = self.channels * self.stride;
        &self.all()[strip * len..][..len]
    }

    #[inline(always)]
    pub fn strip_mut(&mut self, strip: usize) -> &mut [T] {
        let len = self.channels * self.stride;
        &mut self.all_mut()[strip * len..][..len]
    }

    /// Transposes data into `crossing`, which becomes strip number `strip` of the lines along the
    /// other axis.
    pub fn gather(&self, simd: impl Simd, channel: usize, strip: usize, crossing: &mut [T]) {
        let squares = crossing.chunks_exact_mut(width::<T>().pow(2));
        for (own, square) in squares.enumerate() {
            let first = self.index(channel, own * width::<T>(), strip * width::<T>());
            transpose(simd, &self.all()[first..], square);
        }
    }

    /// The reverse of [`Self::gather`].
    pub fn scatter(&mut self, simd: impl Simd, channel: usize, strip: usize, crossing: &[T]) {
        for (own, square) in crossing.chunks_exact(width::<T>().pow(2)).enumerate() {
            let first = self.index(channel, own * width::<T>(), strip * width::<T>());
            transpose(simd, square, &mut self.all_mut()[first..]);
        }
    }
}
