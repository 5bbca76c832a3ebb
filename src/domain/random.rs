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
