//! Eigenvalues of small matrices, and their linear systems.

use nalgebra::linalg::balancing::balance_parlett_reinsch;
use nalgebra::{Complex, DMatrix, DVector, Matrix4, Vector4};

use crate::model::MAX_SPECIES;

/// The limit on QR iterations, per row of the matrix.
const MOST_ITERATIONS: usize = 75;

/// Returns the eigenvalues by decreasing real part, and then by decreasing imaginary part. They are
/// all NaN if an entry is not finite.
pub(crate) fn eigenvalues(matrix: &DMatrix<f64>) -> Vec<Complex<f64>> {
    let found = match matrix.as_slice() {
        entries if entries.iter().any(|entry| !entry.is_finite()) => None,
        &[only] => Some(vec![only.into()]),
        &[a, c, b, d] => Some(of_two_by_two([a, b, c, d]).into()),
        _ => by_schur(matrix),
    };
    let mut values = found.unwrap_or_else(|| vec![f64::NAN.into(); matrix.nrows()]);
    values.sort_by(|a, b| b.re.total_cmp(&a.re).then(b.im.total_cmp(&a.im)));
    values
}

/// The eigenvalues of the complex matrix A + iB together with their conjugates, which are those of
/// the real block matrix `[[A, -B], [B, A]]`.
pub(super) fn with_conjugates(real: &DMatrix<f64>, imaginary: &DMatrix<f64>) -> Vec<Complex<f64>> {
    if imaginary.iter().all(|&entry| entry == 0.0) {
        return eigenvalues(real);
    }
    let count = real.nrows();
    eigenvalues(&DMatrix::from_fn(2 * count, 2 * count, |row, column| {
        let entry = (row % count, column % count);
        match (row < count, column < count) {
            (true, false) => -imaginary[entry],
            (false, true) => imaginary[entry],
            _ => real[entry],
        }
    }))
}

/// Solves `A x = right`, where `entry` gives A. Up to four unknowns need no memory on the heap.
pub(super) fn solve_small(
    entry: impl Fn(usize, usize) -> f64,
    right: &[f64],
) -> Option<[f64; MAX_SPECIES]> {
    let (count, mut solution) = (right.len(), [0.0; MAX_SPECIES]);
    if count <= 4 {
        let padded = |row: usize, column: usize| {
            if row.max(column) < count { entry(row, column) } else { f64::from(row == column) }
        };
        let right = Vector4::from_fn(|row, _| *right.get(row).unwrap_or(&0.0));
        solution[..4].copy_from_slice(Matrix4::from_fn(padded).lu().solve(&right)?.as_slice());
    } else {
        let found =
            DMatrix::from_fn(count, count, entry).lu().solve(&DVector::from_column_slice(right))?;
        solution[..count].copy_from_slice(found.as_slice());
    }
    Some(solution)
}

fn of_two_by_two([a, b, c, d]: [f64; 4]) -> [Complex<f64>; 2] {
    let mean = (a + d) / 2.0;
    let discriminant = ((a - d) / 2.0).powi(2) + b * c;
    if discriminant < 0.0 {
        return [1.0, -1.0].map(|sign| Complex::new(mean, sign * (-discriminant).sqrt()));
    }
    // The smaller eigenvalue is taken from the determinant, which avoids cancellation.
    let larger = mean + discriminant.sqrt().copysign(mean);
    let smaller = if larger == 0.0 { 0.0 } else { (a * d - b * c) / larger };
    [larger.into(), smaller.into()]
}

/// Finds the eigenvalues from the real Schur form. The QR iteration can stall on a symmetry such as
/// that of cyclic competition, so each retry applies a shear as a similarity transformation and
/// doubles the tolerance.
fn by_schur(matrix: &DMatrix<f64>) -> Option<Vec<Complex<f64>>> {
    let count = matrix.nrows();
    if matrix.amax() == 0.0 {
        return Some(vec![0.0.into(); count]);
    }
    let mut similar = matrix.clone();
    balance_parlett_reinsch(&mut similar);
    for attempt in 0..2 * count {
        let tolerance = f64::EPSILON * f64::from(1 << attempt);
        if let Some(schur) = similar.clone().try_schur(tolerance, MOST_ITERATIONS * count.max(4)) {
            let blocks = schur.unpack().1;
            return Some(of_blocks(&blocks));
        }
        let [from, to] = [attempt % count, (attempt + 1) % count];
        (0..count).for_each(|column| similar[(to, column)] += 0.375 * similar[(from, column)]);
        (0..count).for_each(|row| similar[(row, from)] -= 0.375 * similar[(row, to)]);
    }
    None
}

/// The eigenvalues of a quasi-triangular matrix, whose diagonal blocks are 1 by 1 or 2 by 2.
fn of_blocks(matrix: &DMatrix<f64>) -> Vec<Complex<f64>> {
    let mut values = Vec::new();
    while values.len() < matrix.nrows() {
        let [first, next] = [values.len(), values.len() + 1];
        if next == matrix.nrows() || matrix[(next, first)] == 0.0 {
            values.push(matrix[(first, first)].into());
        } else {
            let block = [(first, first), (first, next), (next, first), (next, next)];
            values.extend(of_two_by_two(block.map(|entry| matrix[entry])));
        }
    }
    values
}
