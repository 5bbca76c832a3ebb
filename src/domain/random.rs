//! Seeded random numbers.

use std::f64::consts::TAU;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::Field;

/// The random number generator for initial conditions. It depends only on the seed and the
/// replicate, so the cells of one replicate differ only in their parameters.
pub(crate) struct Random(ChaCha8Rng);

impl Random {
    pub fn new(seed: u64, replicate: u64) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        key[8..16].copy_from_slice(&replicate.to_le_bytes());
        Self(ChaCha8Rng::from_seed(key))
    }

    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * f64::from(self.0.next_u32()) / 2f64.powi(32)
    }

    /// A standard normal number, by the Box-Muller transform.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * self.between(1.0, 0.0).ln()).sqrt();
        radius * self.between(0.0, TAU).cos()
    }

    /// Multiplies every value by 1 plus uniform noise of the given relative amplitude.
    pub fn add_noise(&mut self, field: &mut Field, amplitude: f64) {
        if amplitude > 0.0 {
            for value in &mut field.values {
                *value *= 1.0 + self.between(-amplitude, amplitude);
            }
        }
    }
}

/// The key from which every point draws its noise in one step. It is an output of SplitMix64 (Steele,
/// Lea and Flood, OOPSLA 2014).
pub(crate) fn noise_key(seed: u64, step: u64) -> [u32; 2] {
    let mut bits = seed.wrapping_add(step.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^= bits >> 31;
    [bits as u32, (bits >> 32) as u32]
}

/// Number `draw` of a point's uniform random numbers in (0, 1), for the step that has this `key`. It is
/// a hash, so that no state passes between points or steps, and float32 holds it exactly. The
/// multipliers are those of Wellons's `lowbias32`.
#[inline(always)]
pub(crate) fn uniform_number(key: [u32; 2], point: u32, draw: u32) -> f32 {
    #[inline(always)]
    fn mixed(word: u32) -> u32 {
        let first = (word ^ word >> 16).wrapping_mul(0x7feb_352d);
        let second = (first ^ first >> 15).wrapping_mul(0x846c_a68b);
        second ^ second >> 16
    }
    let offset = key[1].wrapping_add(draw.wrapping_mul(0x9e37_79b9));
    (mixed(mixed(point ^ key[0]).wrapping_add(offset)) >> 8 | 1).cast_signed() as f32 / 16_777_216.0
}
