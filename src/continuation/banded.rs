//! Band matrices and their LU factorisation with partial pivoting (Golub and Van Loan, Matrix
//! Computations, section 4.3).

use nalgebra::DVector;

/// A square matrix whose nonzero entries lie within `bandwidth` of the diagonal.
pub(super) struct Banded {
    size: usize,
    bandwidth: usize,
    /// The entries in row-major order. A row holds `bandwidth` entries before the diagonal and
    /// twice as many after it, which leaves room for the fill-in that pivoting causes.
    entries: Vec<f64>,
}

pub(super) struct BandedLu {
    matrix: Banded,
    /// For each step of the elimination, the row that was chosen as the pivot.
    pivots: Vec<usize>,
    /// For each column, the multipliers of the elimination, which are the entries of L below the
    /// diagonal.
    multipliers: Vec<f64>,
}

impl Banded {
    pub fn zeros(size: usize, bandwidth: usize) -> Self {
        Self { size, bandwidth, entries: vec![0.0; size * (3 * bandwidth + 1)] }
    }

    fn index(&self, row: usize, column: usize) -> usize {
        row * 3 * self.bandwidth + self.bandwidth + column
    }

    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        let index = self.index(row, column);
        self.entries[index] += value;
    }

    pub fn factorise(mut self) -> BandedLu {
        let (size, bandwidth) = (self.size, self.bandwidth);
        let (mut pivots, mut multipliers) = (Vec::with_capacity(size), vec![0.0; size * bandwidth]);
        for column in 0..size {
            let rows = column..size.min(column + bandwidth + 1);
            let magnitude = |row: usize| self.entries[self.index(row, column)].abs();
            let pivot = rows.clone().max_by(|&a, &b| magnitude(a).total_cmp(&magnitude(b)));
            let pivot = pivot.unwrap_or(column);
            pivots.push(pivot);
            let len = (2 * bandwidth + 1).min(size - column);
            let (own, other) = (self.index(column, column), self.index(pivot, column));
            if pivot != column {
                (0..len).for_each(|offset| self.entries.swap(own + offset, other + offset));
            }
            for (row, multiplier) in rows.skip(1).zip(&mut multipliers[column * bandwidth..]) {
                let first = self.index(row, column);
                let (above, below) = self.entries.split_at_mut(first);
                *multiplier = below[0] / above[own];
                for (entry, upper) in below.iter_mut().zip(&above[own..own + len]) {
                    *entry -= *multiplier * upper;
                }
            }
        }
        BandedLu { matrix: self, pivots, multipliers }
    }
}

impl BandedLu {
    /// The solution is not finite if the matrix is singular.
    pub fn solve(&self, mut right: DVector<f64>) -> DVector<f64> {
        let Banded { size, bandwidth, ref entries } = self.matrix;
        let values = right.as_mut_slice();
        for (column, multipliers) in self.multipliers.chunks(bandwidth).enumerate() {
            values.swap(column, self.pivots[column]);
            let own = values[column];
            for (value, multiplier) in values[column + 1..].iter_mut().zip(multipliers) {
                *value -= multiplier * own;
            }
        }
        for row in (0..size).rev() {
            let upper = &entries[self.matrix.index(row, row)..][..2 * bandwidth + 1];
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
        let (size, bandwidth, mut random) = (30, 4, Random::new(0, 0));
        let (mut band, mut dense) = (Banded::zeros(size, bandwidth), DMatrix::zeros(size, size));
        for (row, column) in (0..size * size).map(|entry| (entry / size, entry % size)) {
            if (1..=bandwidth).contains(&row.abs_diff(column)) {
                dense[(row, column)] = random.normal();
                band.add(row, column, dense[(row, column)]);
            }
        }
        let exact = DVector::from_fn(size, |_, _| random.normal());
        assert!((band.factorise().solve(dense * &exact) - exact).amax() < 1e-10);
    }
}
