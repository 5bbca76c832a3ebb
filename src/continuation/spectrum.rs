//! The rightmost eigenvalues of the linearised operator L, which decide stability.
//!
//! They come from the shift-invert Arnoldi method (Saad, Numerical Methods for Large Eigenvalue
//! Problems, 2011). For a real shift s > 0, the map `lambda -> 1 / (lambda - s)` takes the left
//! half-plane into a disc, and unstable eigenvalues outside it. Arnoldi's method converges first to
//! such outer eigenvalues, and the Krylov space is enlarged until they stop changing. All Ritz
//! values are kept, because the few nearest to the shift could miss a Hopf pair.

use nalgebra::{Complex, DMatrix, DVector};

use super::equations::{Equations, Symmetry};
use crate::domain::Random;
use crate::stability::eigenvalues;

/// The dimensions of the Krylov space that are tried, in order.
const KRYLOV_DIMENSIONS: [usize; 7] = [12, 18, 26, 38, 56, 84, 126];
/// An eigenvalue is unstable if its real part exceeds this multiple of
/// [`Problem::rate_scale`](super::problem::Problem::rate_scale).
pub(super) const NEUTRAL_GROWTH: f64 = 1e-7;
/// A Ritz value whose modulus exceeds this multiple of the shift is discarded. It belongs to the
/// scale of the mesh, or has not converged.
const MAX_MODULUS_IN_SHIFTS: f64 = 100.0;

/// Eigenvalues in order of decreasing real part. Unless `is_unsure` is set, the unstable ones and
/// the first stable one have converged.
#[derive(Clone, Debug, Default)]
pub(super) struct Spectrum {
    pub values: Vec<Complex<f64>>,
    pub unstable: usize,
    pub is_unsure: bool,
}

/// Which eigenvalue problem to solve, and how accurately.
#[derive(Clone, Copy)]
pub(super) struct SpectrumOptions {
    pub symmetry: Symmetry,
    /// The wavenumber of the perturbation along a stripe.
    pub transverse_wavenumber: f64,
    /// Whether to deflate the zero eigenvalue that belongs to a translation of the whole pattern.
    pub deflates_translation: bool,
    /// The tolerance on each eigenvalue that must converge, relative to its real part.
    pub accuracy: f64,
}

impl Equations<'_> {
    pub fn spectrum(&self, options: SpectrumOptions) -> Spectrum {
        let rate = self.problem.rate_scale();
        let shift = rate.max(0.4 * self.max_reaction_rate());
        let factors =
            self.matrix(options.symmetry, options.transverse_wavenumber, shift).factorise();
        let parts = if matches!(options.symmetry, Symmetry::Bloch(_)) { 2 } else { 1 };
        let len = parts * self.point.values.len();

        let is_own =
            options.symmetry == Symmetry::Angular(0) && options.transverse_wavenumber == 0.0;
        let conserved = if is_own { self.problem.totals(self.point).len() } else { 0 };

        let mut basis: Vec<_> =
            options.deflates_translation.then(|| self.slopes().normalize()).into_iter().collect();
        let locked = basis.len();
        let mut random = Random::new(0, 0);
        // Two inverse iterations remove the mesh-scale components from the starting vector.
        let noise = DVector::from_fn(len, |_, _| random.between(-1.0, 1.0));
        extend(&mut basis, factors.solve(factors.solve(noise)));
        let mut columns: Vec<Vec<f64>> = Vec::new();
        let mut spectrum = Spectrum::default();
        for size in KRYLOV_DIMENSIONS.map(|size| size.min(len - locked - 1)) {
            while columns.len() < size {
                let image = factors.solve(basis[basis.len() - 1].clone());
                columns.push(extend(&mut basis, image).split_off(locked));
            }
            let projected = DMatrix::from_fn(size, size, |row, column| {
                *columns[column].get(row).unwrap_or(&0.0)
            });
            let mut values: Vec<_> =
                eigenvalues(&projected).into_iter().map(|value| value.inv() + shift).collect();
            values.retain(|value| value.norm_sqr() < (MAX_MODULUS_IN_SHIFTS * shift).powi(2));
            // Each conserved sum has a zero eigenvalue, whose mode would change the total.
            values.sort_by(|a, b| b.norm_sqr().total_cmp(&a.norm_sqr()));
            values.truncate(values.len().saturating_sub(conserved));
            values.sort_by(|a, b| b.re.total_cmp(&a.re).then(b.im.total_cmp(&a.im)));
            let unstable = values.partition_point(|value| value.re > NEUTRAL_GROWTH * rate);
            let agree = |(now, before): (&Complex<f64>, &Complex<f64>)| {
                (now - before).norm_sqr().sqrt() < options.accuracy * now.re.abs() + 1e-10 * shift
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

/// Extends an orthonormal basis with `vector` by modified Gram-Schmidt, and returns the coordinates
/// of `vector` in the extended basis.
fn extend(basis: &mut Vec<DVector<f64>>, mut vector: DVector<f64>) -> Vec<f64> {
    let mut coordinates = vec![0.0; basis.len()];
    // The second pass restores the orthogonality that is lost if the vector is nearly in the span.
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
