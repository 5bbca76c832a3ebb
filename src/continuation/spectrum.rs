//! The eigenvalues that decide whether a steady state is stable.
//!
//! Shifting and inverting maps the left half-plane into a disc, and whatever grows or swings to its
//! rim or beyond. Arnoldi's method finds those first, and its space grows until they stop changing.
//! All of its values are kept: the few nearest to the shift would miss a Hopf pair.

use nalgebra::{Complex, DMatrix, DVector};

use super::equations::{Equations, Symmetry};
use crate::domain::Random;
use crate::stability::eigenvalues;

/// The sizes of the space, in turn.
const SIZES: [usize; 7] = [12, 18, 26, 38, 56, 84, 126];
/// A growth rate under this share of the reaction's pace counts as none.
pub(super) const NEUTRAL: f64 = 1e-7;
/// What lies this many shifts away belongs to the mesh, or has not converged.
const FAR: f64 = 100.0;

/// Eigenvalues, with the larger real part first. Those that grow have converged, and the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Spectrum {
    pub values: Vec<Complex<f64>>,
    pub unstable: usize,
    pub is_unsure: bool,
}

/// How a spectrum is to be found.
#[derive(Clone, Copy)]
pub(super) struct Search {
    pub symmetry: Symmetry,
    /// The wavenumber along a stripe.
    pub across: f64,
    /// Whether the zero that belongs to a shift of the whole pattern is left out.
    pub drops_shift: bool,
    /// The share of its real part to which the last value that matters is wanted.
    pub accuracy: f64,
}

impl Equations<'_> {
    pub fn spectrum(&self, search: Search) -> Spectrum {
        let rate = self.problem.rate();
        let shift = rate.max(0.4 * self.liveliest());
        let factors = self.matrix(search.symmetry, search.across, shift).factorise();
        let parts = if matches!(search.symmetry, Symmetry::Bloch(_)) { 2 } else { 1 };
        let len = parts * self.point.values.len();

        let mut basis: Vec<_> =
            search.drops_shift.then(|| self.slopes().normalize()).into_iter().collect();
        let locked = basis.len();
        let mut random = Random::new(0, 0);
        // Twice through the inverse, the first vector has lost what is as fine as the mesh.
        let noise = DVector::from_fn(len, |_, _| random.between(-1.0, 1.0));
        extend(&mut basis, factors.solve(factors.solve(noise)));
        let mut columns: Vec<Vec<f64>> = Vec::new();
        let mut spectrum = Spectrum::default();
        for size in SIZES.map(|size| size.min(len - locked - 1)) {
            while columns.len() < size {
                let image = factors.solve(basis[basis.len() - 1].clone());
                columns.push(extend(&mut basis, image).split_off(locked));
            }
            let projected = DMatrix::from_fn(size, size, |row, column| {
                *columns[column].get(row).unwrap_or(&0.0)
            });
            let mut values: Vec<_> =
                eigenvalues(&projected).into_iter().map(|value| value.inv() + shift).collect();
            values.retain(|value| value.norm_sqr() < (FAR * shift).powi(2));
            values.sort_by(|a, b| b.re.total_cmp(&a.re).then(b.im.total_cmp(&a.im)));
            let unstable = values.partition_point(|value| value.re > NEUTRAL * rate);
            let agree = |(now, before): (&Complex<f64>, &Complex<f64>)| {
                (now - before).norm_sqr().sqrt() < search.accuracy * now.re.abs() + 1e-10 * shift
            };
            let is_sure = spectrum.values.len() > unstable
                && values.iter().zip(&spectrum.values).take(unstable + 1).all(agree);
            spectrum = Spectrum { values, unstable, is_unsure: !is_sure };
            if is_sure {
                break;
            }
        }
        spectrum
    }
}

/// Adds what is new in `vector` to an orthonormal basis, and returns its coordinates in that.
fn extend(basis: &mut Vec<DVector<f64>>, mut vector: DVector<f64>) -> Vec<f64> {
    let mut coordinates = vec![0.0; basis.len()];
    // Once is not enough, when little is new.
    for _ in 0..2 {
        for (known, coordinate) in basis.iter().zip(&mut coordinates) {
            let part = known.dot(&vector);
            vector.axpy(-part, known, 1.0);
            *coordinate += part;
        }
    }
    coordinates.push(vector.normalize_mut());
    basis.push(vector);
    coordinates
}
