//! The linear terms of one cell in spectral space. Diffusion is integrated exactly, and advection
//! is added to the nonlinear term.

use std::collections::HashMap;

use nalgebra::Matrix4;
use pulp::Simd;

use super::axes::Axes;
use super::strips::{Strips, width};
use super::weights::{WEIGHTS, Weight, weights};
use crate::domain::once;
use crate::engine::cpu::vector::Real;
use crate::model::Transport;

pub(super) struct Linear<T> {
    /// The (row, column) of each entry of the weight matrices that can be non-zero, in row-major
    /// order.
    entries: Vec<(usize, usize)>,
    /// Each weight, with a channel for each entry.
    weights: [Strips<T>; WEIGHTS],
    /// The number of values in one channel of a strip, excluding padding.
    used: usize,
    /// For each advection term: its axis, its (row, column) in the advection matrix, and its
    /// coefficient divided by dx.
    advection_terms: Vec<(usize, (usize, usize), f64)>,
}

impl<T: Real> Linear<T> {
    pub fn new<S>(transport: &Transport, axes: &Axes<S, T>, dx: f64, dt: f64) -> Self {
        let (count, mesh) = (transport.diffusion.nrows(), axes.mesh);
        let rows = mesh.ny * mesh.nz;
        let diffusion =
            Matrix4::from_fn(|row, column| *transport.diffusion.get((row, column)).unwrap_or(&0.0));
        let pairs = || (0..count * count).map(|entry| (entry / count, entry % count));
        let is_diagonal =
            pairs().all(|(row, column)| row == column || diffusion[(row, column)] == 0.0);
        let entries: Vec<_> =
            pairs().filter(|(row, column)| row == column || !is_diagonal).collect();

        let mut all = std::array::from_fn(|_| Strips::new(mesh.nx, rows, entries.len()));
        let mut known = HashMap::new();
        for mode in mesh.places() {
            let angles = [0, 1, 2].map(|axis| axes.along[axis].angles[mode[axis]]);
            let q_squared = angles.iter().map(|angle| angle.powi(2)).sum::<f64>() / dx.powi(2);
            let own = known
                .entry(q_squared.to_bits())
                .or_insert_with(|| weights(diffusion * -q_squared, dt));
            for (strips, matrix) in std::iter::zip(&mut all, own) {
                for (channel, &entry) in entries.iter().enumerate() {
                    Strips::set(
                        strips,
                        channel,
                        mode[0],
                        mode[2] * mesh.ny + mode[1],
                        matrix[entry],
                    );
                }
            }
        }
        let axes = (0..3).filter(|&axis| mesh.sides()[axis] > 1);
        let advection_terms = axes.flat_map(|axis| {
            pairs().map(move |pair| (axis, pair, transport.advection[axis][pair] / dx))
        });
        let advection_terms = advection_terms.filter(|term| term.2 != 0.0).collect();
        Self { entries, weights: all, used: rows * width::<T>(), advection_terms }
    }

    /// Adds `term` to `sum` within one strip. With `is_first`, it overwrites `sum` instead.
    pub fn apply(
        &self,
        simd: impl Simd,
        strip: usize,
        term: Term<T>,
        sum: &mut [T],
        is_first: bool,
    ) {
        let (weights, used) = (&self.weights[term.weight as usize], self.used);
        let (stride, factor) = (weights.stride, T::of(term.factor));
        simd.vectorize(once(
            #[inline(always)]
            move || {
                for (entry, &(row, column)) in self.entries.iter().enumerate() {
                    let weights = &weights.strip(strip)[entry * stride..][..used];
                    let inputs = &term.input[column * stride..][..used];
                    let places = sum[row * stride..][..used].iter_mut().zip(weights).zip(inputs);
                    if is_first && (entry == 0 || self.entries[entry - 1].0 != row) {
                        for ((sum, &weight), &input) in places {
                            *sum = factor * weight * input;
                        }
                    } else {
                        for ((sum, &weight), &input) in places {
                            *sum = *sum + factor * weight * input;
                        }
                    }
                }
            },
        ));
    }

    pub fn advects(&self) -> bool {
        !self.advection_terms.is_empty()
    }

    /// Computes the advection terms from a field's `modes`. In the Hartley basis, differentiation
    /// maps the mode -q to the mode q.
    pub fn advect<S>(&self, axes: &Axes<S, T>, modes: &Strips<T>, rates: &mut Strips<T>) {
        rates.all_mut().fill(T::of(0.0));
        let index = |species, [x, y, z]: [usize; 3]| modes.index(species, x, z * axes.mesh.ny + y);
        for &(axis, (species, carried), speed) in &self.advection_terms {
            let along = &axes.along[axis];
            axes.mesh.places().for_each(|mode| {
                let mut opposite = mode;
                opposite[axis] = along.opposites[mode[axis]];
                if opposite != mode {
                    let source = modes.all()[index(carried, opposite)];
                    let rate = &mut rates.all_mut()[index(species, mode)];
                    *rate = *rate + T::of(-speed * along.angles[mode[axis]]) * source;
                }
            });
        }
    }
}

/// The product `factor * weight * input`, where the weight is a matrix that acts on the species.
#[derive(Clone, Copy)]
pub(super) struct Term<'a, T> {
    pub factor: f64,
    pub weight: Weight,
    pub input: &'a [T],
}
