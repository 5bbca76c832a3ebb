//! The linear terms of one cell that are integrated exactly. They are the transport terms that have no
//! odd derivative, and some part of the reaction.

use std::collections::HashMap;

use nalgebra::DMatrix;
use pulp::Simd;

use super::axes::Axes;
use super::strips::{Strips, width};
use super::weights::{WEIGHTS, Weight, weights};
use crate::domain::once;
use crate::engine::cpu::vector::Real;
use crate::model::{ModeSymbols, Transport};

pub(super) struct Linear<T> {
    /// The (row, column) of each entry of the weight matrices that can be non-zero, in row-major
    /// order.
    entries: Vec<(usize, usize)>,
    /// Each weight, with a channel for each entry.
    weights: [Strips<T>; WEIGHTS],
    /// The number of values in one channel of a strip, excluding padding.
    used: usize,
}

impl<T: Real> Linear<T> {
    pub fn new<S>(
        jacobian: &DMatrix<f64>,
        even: &Transport,
        axes: &Axes<S, T>,
        [dx, dt]: [f64; 2],
    ) -> Self {
        let (count, mesh) = (jacobian.nrows(), axes.mesh);
        let rows = mesh.ny * mesh.nz;
        let is_diagonal =
            even.is_diagonal() && *jacobian == DMatrix::from_diagonal(&jacobian.diagonal());
        let pairs = (0..count * count).map(|entry| (entry / count, entry % count));
        let entries: Vec<_> = pairs.filter(|(row, column)| row == column || !is_diagonal).collect();
        let is_directed = [0, 1, 2].map(|axis| even.is_directed_along(axis));

        let mut all: [Strips<T>; WEIGHTS] =
            std::array::from_fn(|_| Strips::new(mesh.nx, rows, entries.len()));
        let mut known = HashMap::new();
        for mode @ [x, y, z] in mesh.places() {
            let symbols =
                ModeSymbols::exact([0, 1, 2].map(|axis| axes.along[axis].angles[mode[axis]] / dx));
            let along = [0, 1, 2]
                .map(|axis| if is_directed[axis] { symbols.second[axis].to_bits() } else { 0 });
            let own = known
                .entry((symbols.laplacian.to_bits(), along))
                .or_insert_with(|| weights(&even.matrix(jacobian, &symbols)[0], dt, &entries));
            for (strips, matrix) in all.iter_mut().zip(own.chunks(entries.len())) {
                matrix
                    .iter()
                    .enumerate()
                    .for_each(|(channel, &it)| strips.set(channel, x, z * mesh.ny + y, it));
            }
        }
        Self { entries, weights: all, used: rows * width::<T>() }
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
}

/// The product `factor * weight * input`, where the weight is a matrix that acts on the species.
#[derive(Clone, Copy)]
pub(super) struct Term<'a, T> {
    pub factor: f64,
    pub weight: Weight,
    pub input: &'a [T],
}
