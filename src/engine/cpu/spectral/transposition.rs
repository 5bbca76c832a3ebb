//! Transposes the square blocks in which the strips along two axes cross.

use pulp::Simd;

use super::strips::width;
use crate::domain::once;
use crate::engine::cpu::vector::{Block, Real};

/// Transposes the square block at the start of `from` by log2(width) perfect shuffles. Each rotates
/// the bits of an element's index by one place, and compiles to vector shuffles.
pub(super) fn transpose<S: Simd, T: Real>(simd: S, from: &[T], to: &mut [T]) {
    #[cfg(target_arch = "x86_64")]
    if S::F32_LANES == 16
        && let Some(simd) = pulp::x86::V4::try_new()
    {
        return in_registers(simd, from, to);
    }
    #[inline(always)]
    fn shuffle<T: Real>(from: &[T], to: &mut [T]) {
        let len = width::<T>().pow(2);
        let (first, second) = from[..len].split_at(len / 2);
        for ((pair, &a), &b) in to[..len].as_chunks_mut().0.iter_mut().zip(first).zip(second) {
            *pair = [a, b];
        }
    }
    simd.vectorize(once(
        #[inline(always)]
        move || {
            let mut spare = [bytemuck::Zeroable::zeroed(); 64];
            let spare: &mut [T] = bytemuck::cast_slice_mut::<Block, T>(&mut spare);
            if width::<T>().ilog2() % 2 == 1 {
                shuffle(from, to);
                shuffle(to, spare);
            } else {
                shuffle(from, spare);
            }
            shuffle(spare, to);
            shuffle(to, spare);
            shuffle(spare, to);
        },
    ));
}

/// AVX-512 has registers enough to shuffle each quarter of the block without storing it in between.
#[cfg(target_arch = "x86_64")]
fn in_registers<T: Real>(simd: pulp::x86::V4, from: &[T], to: &mut [T]) {
    use std::arch::x86_64::{__m512, __m512i};

    use bytemuck::{cast, cast_slice, cast_slice_mut};

    let len = width::<T>().pow(2);
    let (from, to): (&[[f32; 16]], &mut [[f32; 16]]) =
        (cast_slice(&from[..len]), cast_slice_mut(&mut to[..len]));
    simd.vectorize(once(
        #[inline(always)]
        move || {
            let (words, lanes) = (size_of::<T>() / 4, width::<T>() / 2);
            // These pick the words that interleave the lower halves of two vectors, and the upper halves.
            let mut picks = [[0_u32; 16]; 2];
            for word in 0..32 {
                let lane = word / words;
                picks[word / 16][word % 16] =
                    (lane % 2 * 16 + lane / 2 * words + word % words) as u32;
            }
            let picks: [__m512i; 2] = cast(picks);
            for quarter in 0..4 {
                let mut rows: [__m512; 16] = cast([[0.0_f32; 16]; 16]);
                for row in 0..lanes {
                    rows[row] = cast(from[2 * (quarter / 2 * lanes + row) + quarter % 2]);
                }
                for _ in 0..lanes.ilog2() {
                    let old = rows;
                    for row in 0..lanes {
                        let (first, second) = (old[row / 2], old[(row + lanes) / 2]);
                        rows[row] =
                            simd.avx512f._mm512_permutex2var_ps(first, picks[row % 2], second);
                    }
                }
                for row in 0..lanes {
                    to[2 * (quarter % 2 * lanes + row) + quarter / 2] = cast(rows[row]);
                }
            }
        },
    ));
}
