//! Steady states of a model with conserved sums, whose totals are further equations.
//!
//! Each conserved sum makes the Jacobian J singular, and one equation redundant. With p the entry of
//! one of its species at the first mesh point, `J' = J - κ e_p e_p^T` is regular and still banded.
//! For a residual r that conserves the sum, `x = -J'^-1 r` solves `J x = -r`, and `z = J'^-1 e_p`
//! solves `J z = 0`. Newton's update is `x + α z`, with the α that gives the total.

use nalgebra::{DMatrix, DVector};

use super::banded::BandedLu;
use super::equations::{Equations, Symmetry};
use super::problem::{Problem, StateVector};
use crate::domain::{Field, Mesh};
use crate::model::{Total, in_echelon_form};

/// The factorised Jacobian of the steady equations and of the totals.
pub(super) struct Jacobian {
    factors: BandedLu,
    /// For each total, its gradient, and the direction z in which the steady states are not isolated.
    gradients: Vec<DVector<f64>>,
    null_vectors: Vec<DVector<f64>>,
}

impl Problem {
    /// The share of the domain's volume that each of its `points` mesh points stands for.
    fn volumes(&self, points: usize) -> DVector<f64> {
        let shells = DVector::from_fn(points, |index, _| {
            (index as f64 + 0.5).powi(self.geometry as i32 - 1)
        });
        &shells / shells.sum()
    }

    pub(super) fn totals(&self, point: &StateVector) -> Vec<Total> {
        self.model.totals(&self.discretisation(point).inputs(0))
    }

    /// Scales a guess so that it has the totals.
    pub(super) fn with_totals(&self, mut point: StateVector) -> StateVector {
        let (count, points, units) = (self.species(), self.points(&point), &self.scales.spans);
        let each = (0..count)
            .flat_map(|species| self.values_of(&point, species).map(move |it| it * units[species]));
        let mut field = Field { mesh: Mesh::plane(points, 1), values: each.collect() };
        let (volumes, totals) = (self.volumes(points), self.totals(&point));
        if !totals.is_empty() {
            field.fit_totals(&totals, &vec![true; count], |index| volumes[index]);
            point.values = DVector::from_fn(points * count, |entry, _| {
                field.species(entry % count)[entry / count] / units[entry % count]
            });
        }
        point
    }
}

impl Equations<'_> {
    /// For each total, the species whose equation it replaces, its gradient, and its value.
    fn total_equations(&self) -> Vec<(usize, DVector<f64>, f64)> {
        let (problem, count) = (self.problem, self.problem.species());
        let equation = |(species, Total { weights, value }): (usize, Total)| {
            let (volumes, units) =
                (problem.volumes(self.discretisation.points), &problem.scales.spans);
            let weight = |entry: usize, _| {
                volumes[entry / count] * weights[entry % count] * units[entry % count]
            };
            (species, DVector::from_fn(self.point.values.len(), weight), value)
        };
        in_echelon_form(problem.totals(self.point)).into_iter().map(equation).collect()
    }

    /// The rates, followed by the excess of each conserved sum over its total.
    pub fn residual(&self) -> DVector<f64> {
        let excesses = self
            .total_equations()
            .into_iter()
            .map(|(_, gradient, value)| gradient.dot(&self.point.values) - value);
        let mut residual = self.rates();
        residual.extend(excesses);
        residual
    }

    pub fn jacobian(&self) -> Jacobian {
        let (mut matrix, totals) =
            (self.matrix(Symmetry::Angular(0), 0.0, 0.0), self.total_equations());
        let pinning = self.problem.rate_scale() * self.discretisation.points as f64;
        totals.iter().for_each(|&(species, ..)| matrix.add(species, species, -pinning));
        let factors = matrix.factorise();
        let unit = |species: usize| {
            DVector::from_fn(self.point.values.len(), |entry, _| f64::from(entry == species))
        };
        let null_vectors =
            totals.iter().map(|&(species, ..)| factors.solve(unit(species))).collect();
        Jacobian {
            factors,
            null_vectors,
            gradients: totals.into_iter().map(|(_, gradient, _)| gradient).collect(),
        }
    }
}

impl Jacobian {
    /// The change of the profile that changes [`Equations::residual`] by `change`, to first order.
    /// The totals' part of it may be left out for zero.
    pub fn solve(&self, change: DVector<f64>) -> DVector<f64> {
        let Some(len) = self.gradients.first().map(DVector::len) else {
            return self.factors.solve(change);
        };
        let (mut solution, count) =
            (self.factors.solve(change.rows(0, len).into()), self.gradients.len());
        let lacks = DVector::from_fn(count, |sum, _| {
            change.get(len + sum).unwrap_or(&0.0) - self.gradients[sum].dot(&solution)
        });
        let effects = DMatrix::from_fn(count, count, |sum, other| {
            self.gradients[sum].dot(&self.null_vectors[other])
        });
        let factors = effects.lu().solve(&lacks).unwrap_or(DVector::from_element(count, f64::NAN));
        self.null_vectors
            .iter()
            .zip(&factors)
            .for_each(|(vector, &factor)| solution.axpy(factor, vector, 1.0));
        solution
    }
}
