//! The terms with spatial derivatives, linearised about a uniform state.

use nalgebra::DMatrix;

use crate::expression::{Operator, Powers};

/// The number of [`usual_powers`].
pub(super) const USUAL_TERMS: usize = 4;

/// The products of operators that every [`Transport`] has a matrix for.
pub(super) fn usual_powers() -> Vec<Powers> {
    let slopes = (0..3).map(Operator::Derivative);
    [Operator::Laplacian].into_iter().chain(slopes).map(Powers::of).collect()
}

/// The matrix with which each product of operators acts on the species.
#[derive(Clone, Debug)]
pub(crate) struct Transport {
    pub diffusion: DMatrix<f64>,
    /// Along x, y and z.
    pub advection: [DMatrix<f64>; 3],
    /// Those of higher order, and second derivatives along single axes.
    pub others: Vec<(Powers, DMatrix<f64>)>,
}

/// The eigenvalues of the operators for one Fourier mode, whether exact or on a mesh.
#[derive(Clone, Copy, Default)]
pub(crate) struct ModeSymbols {
    /// That of `-lap`, which is q^2.
    pub laplacian: f64,
    /// For each axis, those of `-i d/dx` and of `-d^2/dx^2`, which are q_x and q_x^2.
    pub first: [f64; 3],
    pub second: [f64; 3],
}

impl ModeSymbols {
    pub fn exact(q: [f64; 3]) -> Self {
        let second = q.map(|it| it * it);
        Self { laplacian: second.iter().sum(), first: q, second }
    }

    /// The eigenvalue of a product of operators, over i if its order is odd.
    pub fn of(&self, powers: Powers) -> f64 {
        let along = |axis: usize| {
            let (pairs, single) = (powers.along[axis] as i32 / 2, powers.along[axis] as i32 % 2);
            self.second[axis].powi(pairs) * self.first[axis].powi(single)
        };
        let size =
            self.laplacian.powi(powers.laplacians as i32) * (0..3).map(along).product::<f64>();
        if powers.order() % 4 < 2 { size } else { -size }
    }
}

impl Transport {
    /// Every term whose matrix is not zero.
    pub fn terms(&self) -> impl Iterator<Item = (Powers, &DMatrix<f64>)> {
        let slopes =
            (0..3).map(|axis| (Powers::of(Operator::Derivative(axis)), &self.advection[axis]));
        let others = self.others.iter().map(|(powers, matrix)| (*powers, matrix));
        let all = [(Powers::of(Operator::Laplacian), &self.diffusion)]
            .into_iter()
            .chain(slopes)
            .chain(others);
        all.filter(|(_, matrix)| matrix.iter().any(|&entry| entry != 0.0))
    }

    /// The real and the imaginary part of the matrix L(q) for one mode, given the reaction's `jacobian`.
    pub fn matrix(&self, jacobian: &DMatrix<f64>, mode: &ModeSymbols) -> [DMatrix<f64>; 2] {
        let mut parts = [jacobian.clone(), DMatrix::zeros(0, 0)];
        for (powers, matrix) in self.terms() {
            let (part, factor) = (&mut parts[powers.order() as usize % 2], mode.of(powers));
            if part.is_empty() {
                *part = matrix * factor;
            } else {
                part.zip_apply(matrix, |sum, entry| *sum += factor * entry);
            }
        }
        parts
    }

    /// The terms that map each cosine to a multiple of itself.
    pub fn without_odd_derivatives(mut self) -> Self {
        self.advection.iter_mut().for_each(|speeds| speeds.fill(0.0));
        self.others.retain(|(powers, _)| powers.along.iter().all(|power| power % 2 == 0));
        self
    }

    /// Whether no species is moved by the gradient of another.
    pub fn is_diagonal(&self) -> bool {
        self.terms().all(|(_, it)| *it == DMatrix::from_diagonal(&it.diagonal()))
    }

    /// Whether some term has a derivative of odd order along this axis.
    pub fn advects_along(&self, axis: usize) -> bool {
        self.terms().any(|(powers, _)| powers.along[axis] % 2 == 1)
    }

    /// Whether some term singles out this axis.
    pub fn is_directed_along(&self, axis: usize) -> bool {
        self.terms().any(|(powers, _)| powers.along[axis] > 0)
    }

    /// How far a species spreads in the time `1 / rate`. That is `sqrt(D_ii / rate)`, or in general
    /// `(|M_ii| / rate)^(1/n)` for its own term of the highest even order n. Where M_ii is 0, as under pure
    /// dispersion, the greatest `sqrt(|M_ij M_ji|)` takes its place.
    pub fn spread(&self, species: usize, rate: f64) -> f64 {
        let size = |matrix: &DMatrix<f64>| match matrix[(species, species)] {
            0.0 => {
                matrix.row(species).transpose().component_mul(&matrix.column(species)).amax().sqrt()
            }
            own => own.abs(),
        };
        let own = self.terms().map(|(powers, matrix)| (powers.order(), size(matrix)));
        match own.filter(|&(order, size)| order % 2 == 0 && size > 0.0).max_by_key(|it| it.0) {
            Some((2, size)) => (size / rate).sqrt(),
            Some((order, size)) => (size / rate).powf(f64::from(order).recip()),
            None => 0.0,
        }
    }

    /// The least rate at which two terms of different even orders are equally large, and the
    /// wavenumber at which they are. Without a reaction, these set the scales.
    pub fn balance(&self) -> Option<[f64; 2]> {
        if self.others.is_empty() {
            return None;
        }
        let even = self.terms().filter(|(powers, _)| powers.order() % 2 == 0);
        let sizes: Vec<_> =
            even.map(|(powers, it)| (powers.order() as i32, it.diagonal().amax())).collect();
        let pairs = sizes.iter().flat_map(|low| sizes.iter().map(move |high| (low, high)));
        let balances = pairs.filter(|(low, high)| low.0 < high.0).map(|(low, high)| {
            let q = (low.1 / high.1).powf(f64::from(high.0 - low.0).recip());
            [low.1 * q.powi(low.0), q]
        });
        balances.filter(|[rate, _]| rate.is_normal()).min_by(|a, b| a[0].total_cmp(&b[0]))
    }
}
