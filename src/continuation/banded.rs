//! Band matrices, and Gaussian elimination with row exchanges.

use nalgebra::DVector;

/// A square matrix whose entries lie within `reach` of the diagonal.
pub(super) struct Banded {
    size: usize,
    reach: usize,
    /// Row by row. Each starts `reach` before the diagonal, and has room for what exchanges fill in.
    entries: Vec<f64>,
}

pub(super) struct Factors {
    matrix: Banded,
    /// The row that was exchanged with each.
    pivots: Vec<usize>,
    /// For each column, the multiples of its row that were taken from those below.
    multiples: Vec<f64>,
}

impl Banded {
    pub fn zeros(size: usize, reach: usize) -> Self {
        Self { size, reach, entries: vec![0.0; size * (3 * reach + 1)] }
    }

    fn index(&self, row: usize, column: usize) -> usize {
        row * 3 * self.reach + self.reach + column
    }

    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        let index = self.index(row, column);
        self.entries[index] += value;
    }

    pub fn factorise(mut self) -> Factors {
        let (size, reach) = (self.size, self.reach);
        let (mut pivots, mut multiples) = (Vec::with_capacity(size), vec![0.0; size * reach]);
        for column in 0..size {
            let rows = column..size.min(column + reach + 1);
            let height = |row: usize| self.entries[self.index(row, column)].abs();
            let pivot = rows.clone().max_by(|&a, &b| height(a).total_cmp(&height(b)));
            let pivot = pivot.unwrap_or(column);
            pivots.push(pivot);
            let len = (2 * reach + 1).min(size - column);
            let (own, other) = (self.index(column, column), self.index(pivot, column));
            if pivot != column {
                (0..len).for_each(|offset| self.entries.swap(own + offset, other + offset));
            }
            for (row, multiple) in rows.skip(1).zip(&mut multiples[column * reach..]) {
                let first = self.index(row, column);
                let (above, below) = self.entries.split_at_mut(first);
                *multiple = below[0] / above[own];
                for (entry, upper) in below.iter_mut().zip(&above[own..own + len]) {
                    *entry -= *multiple * upper;
                }
            }
        }
        Factors { matrix: self, pivots, multiples }
    }
}

impl Factors {
    /// The solution is not finite if the matrix is singular.
    pub fn solve(&self, mut right: DVector<f64>) -> DVector<f64> {
        let Banded { size, reach, ref entries } = self.matrix;
        let values = right.as_mut_slice();
        for (column, multiples) in self.multiples.chunks(reach).enumerate() {
            values.swap(column, self.pivots[column]);
            let own = values[column];
            for (value, multiple) in values[column + 1..].iter_mut().zip(multiples) {
                *value -= multiple * own;
            }
        }
        for row in (0..size).rev() {
            let upper = &entries[self.matrix.index(row, row)..][..2 * reach + 1];
            let known: f64 = upper[1..].iter().zip(&values[row + 1..]).map(|(a, b)| a * b).sum();
            values[row] = (values[row] - known) / upper[0];
        }
        right
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::DMatrix;

    use super::*;
    use crate::domain::Random;

    #[test]
    fn it_solves_a_system_whose_diagonal_is_zero() {
        let (size, reach, mut random) = (30, 4, Random::new(0, 0));
        let (mut band, mut dense) = (Banded::zeros(size, reach), DMatrix::zeros(size, size));
        for (row, column) in (0..size * size).map(|entry| (entry / size, entry % size)) {
            if (1..=reach).contains(&row.abs_diff(column)) {
                dense[(row, column)] = random.normal();
                band.add(row, column, dense[(row, column)]);
            }
        }
        let exact = DVector::from_fn(size, |_, _| random.normal());
        assert!((band.factorise().solve(dense * &exact) - exact).amax() < 1e-10);
    }
}
