//! The linear terms of one cell that are integrated exactly. They are the transport terms that have no
//! odd derivative, and some part of the reaction.

use std::collections::HashMap;

use nalgebra::DMatrix;
use pulp::Simd;

use super::axes::Axes;
use super::strips::{Strips, width};
use super::weights::{WEIGHTS, Weight, weights};
use crate::domain::once;
use crate::engine::cpu::vector::{Real, Vector};
use crate::model::{MAX_SPECIES, ModeSymbols, Transport};

pub(super) struct Linear<T> {
    species: usize,
    /// The number of entries in a row of a weight: 1 if L is diagonal, and otherwise one for each species.
    coupled: usize,
    /// A channel for each entry of each weight, row by row. Rows that are mirror images are stored
    /// once, so that the weights take less of the cache.
    weights: Strips<T>,
    /// For each row of a strip of modes, its row in `weights`.
    rows: Vec<usize>,
}

impl<T: Real> Linear<T> {
    pub fn new<S>(
        jacobian: &DMatrix<f64>,
        even: &Transport,
        axes: &Axes<S, T>,
        [dx, dt]: [f64; 2],
    ) -> Self {
        let (count, mesh) = (jacobian.nrows(), axes.mesh);
        let is_diagonal =
            even.is_diagonal() && *jacobian == DMatrix::from_diagonal(&jacobian.diagonal());
        let pairs = (0..count * count).map(|entry| (entry / count, entry % count));
        let entries: Vec<_> = pairs.filter(|(row, column)| row == column || !is_diagonal).collect();
        let is_directed = [0, 1, 2].map(|axis| even.is_directed_along(axis));

        // A mode has the weights of its mirror images, and of any other that its symbols cannot tell apart.
        let mirrored = axes.along.each_ref().map(|it| {
            let is_alike = |row: usize| it.angles[it.opposites[row]] == -it.angles[row];
            Vec::from_iter((0..it.angles.len()).map(|row| match is_alike(row) {
                true => row.min(it.opposites[row]),
                false => row,
            }))
        });
        let (mut known, mut distinct, mut firsts) = (HashMap::new(), Vec::new(), Vec::new());
        for mode @ [x, y, z] in mesh.places() {
            let image = mesh.point([mirrored[0][x], mirrored[1][y], mirrored[2][z]]);
            let first = firsts.get(image).copied().unwrap_or_else(|| {
                let angles = [0, 1, 2].map(|axis| axes.along[axis].angles[mode[axis]] / dx);
                let symbols = ModeSymbols::exact(angles);
                let along = [0, 1, 2]
                    .map(|axis| if is_directed[axis] { symbols.second[axis].to_bits() } else { 0 });
                *known.entry((symbols.laplacian.to_bits(), along)).or_insert_with(|| {
                    let first = distinct.len();
                    distinct.extend(weights(&even.matrix(jacobian, &symbols)[0], dt, &entries));
                    first
                })
            });
            firsts.push(first);
        }
        let (mut stored, mut rows) = (Vec::new(), Vec::new());
        for (row, firsts) in firsts.chunks(mesh.nx).enumerate() {
            let image = mirrored[2][row / mesh.ny] * mesh.ny + mirrored[1][row % mesh.ny];
            rows.push(rows.get(image).copied().unwrap_or_else(|| {
                stored.push(firsts);
                stored.len() - 1
            }));
        }
        let mut all = Strips::new(mesh.nx, stored.len(), WEIGHTS * entries.len());
        for channel in 0..WEIGHTS * entries.len() {
            for (row, firsts) in stored.iter().enumerate() {
                for (strip, firsts) in firsts.chunks(width::<T>()).enumerate() {
                    let start = all.index(channel, strip * width::<T>(), row);
                    for (weight, first) in all.all_mut()[start..].iter_mut().zip(firsts) {
                        *weight = T::of(distinct[first + channel]);
                    }
                }
            }
        }
        let coupled = if is_diagonal { 1 } else { count };
        Self { species: count, coupled, weights: all, rows }
    }

    /// Takes a stage, from 0 to 3, of the formulas in `weights.rs` within one strip. It replaces the modes
    /// of N in `work` with those of a, b, c or the next u. The `sums` for the next u, for b and for c last
    /// from stage to stage, and before stage 0 the first holds u.
    pub fn take_stage<S: Simd>(
        &self,
        simd: S,
        (stage, strip): (usize, usize),
        work: &mut [T],
        mut sums: [&mut [T]; 3],
    ) {
        simd.vectorize(once(
            #[inline(always)]
            move || {
                for first in (0..self.species).step_by(self.coupled) {
                    let block = Block { linear: self, simd, strip, first };
                    // Each constant size is unrolled into registers.
                    match self.coupled {
                        1 => block.take_stage(1, stage, work, &mut sums),
                        2 => block.take_stage(2, stage, work, &mut sums),
                        size => block.take_stage(size, stage, work, &mut sums),
                    }
                }
            },
        ));
    }
}

/// The species of one strip that L couples to one another, from the `first`.
struct Block<'a, S, T> {
    linear: &'a Linear<T>,
    simd: S,
    strip: usize,
    first: usize,
}

impl<S: Simd, T: Real> Block<'_, S, T> {
    #[inline(always)]
    fn take_stage(&self, size: usize, stage: usize, work: &mut [T], sums: &mut [&mut [T]; 3]) {
        let (Linear { species, weights, rows, .. }, simd) = (self.linear, self.simd);
        let (weight_stride, weights, [next, midpoint, endpoint]) =
            (weights.stride, weights.strip(self.strip), sums);
        let (stride, parts) = (work.len() / species, width::<T>() / Vector::<S, T>::LANES);
        let zero = Vector::splat(simd, T::of(0.0));
        let [mut u, mut n] = [[zero; MAX_SPECIES]; 2];
        for vector in 0..rows.len() * parts {
            let [place, own] = [vector, rows[vector / parts] * parts + vector % parts]
                .map(|it| it * Vector::<S, T>::LANES);
            for row in 0..size {
                let at = (self.first + row) * stride + place;
                (u[row], n[row]) =
                    (Vector::load(simd, &next[at..]), Vector::load(simd, &work[at..]));
            }
            for row in 0..size {
                let at = (self.first + row) * stride + place;
                // This is `sum + weight * input`, in which the weight is a matrix.
                macro_rules! plus {
                    ($sum:expr, $weight:ident, $input:ident) => {{
                        let entry = (Weight::$weight as usize * species + self.first + row) * size;
                        let mut sum = $sum;
                        for column in 0..size {
                            let weight = &weights[(entry + column) * weight_stride + own..];
                            sum = Vector::load(simd, weight).mul_add($input[column], sum);
                        }
                        sum
                    }};
                }
                let field = match stage {
                    0 => {
                        let (half, whole) = (plus!(zero, E2, u), plus!(zero, E, u));
                        half.store(&mut midpoint[at..]);
                        plus!(whole, F1, n).store(&mut next[at..]);
                        plus!(whole, E2QMinusQ, n).store(&mut endpoint[at..]);
                        plus!(half, Q, n)
                    }
                    1 | 2 => {
                        plus!(u[row], TwoF2, n).store(&mut next[at..]);
                        let gain = plus!(zero, Q, n);
                        match stage {
                            1 => Vector::load(simd, &midpoint[at..]) + gain,
                            _ => Vector::load(simd, &endpoint[at..]) + (gain + gain),
                        }
                    }
                    _ => plus!(u[row], F3, n),
                };
                field.store(&mut work[at..]);
            }
        }
    }
}
