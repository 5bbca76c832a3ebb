//! The discretised steady equations `0 = D lap(u) + A u' + f(u)`, and their Jacobian.
//!
//! Derivatives are central differences of eighth order (Fornberg, Math. Comp. 51, 699, 1988). The
//! mesh is cell-centred, with ghost points filled by reflection, so no point lies at the
//! singularity r = 0 of the radial Laplacian.

use nalgebra::{DMatrix, DVector};

use super::banded::Banded;
use super::problem::{Discretisation, DomainKind, Problem, StateVector};
use super::profile::STENCIL_RADIUS;
use crate::expression::Inputs;

/// The weights at distances 0 to 4. Those of the first derivative change sign on the left.
const FIRST_DERIVATIVE: [f64; STENCIL_RADIUS + 1] =
    [0.0, 4.0 / 5.0, -1.0 / 5.0, 4.0 / 105.0, -1.0 / 280.0];
const SECOND_DERIVATIVE: [f64; STENCIL_RADIUS + 1] =
    [-205.0 / 72.0, 8.0 / 5.0, -1.0 / 5.0, 8.0 / 315.0, -1.0 / 560.0];

/// The symmetry of a small perturbation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Symmetry {
    /// The perturbation is proportional to `cos(m theta)` in a disc, or to a spherical harmonic of
    /// degree m in a ball. On a line, m = 0 is even and m = 1 is odd.
    Angular(u32),
    /// A Bloch wave, `v(x + period) = exp(i phase) v(x)`. Its even real part and its odd imaginary
    /// part are separate unknowns, stored side by side at each mesh point.
    Bloch(f64),
}

/// The equations, evaluated at one [`StateVector`].
pub(super) struct Equations<'a> {
    pub problem: &'a Problem,
    pub point: &'a StateVector,
    pub discretisation: Discretisation,
    /// For each mesh point, the reaction terms followed by their Jacobian in row-major order, in
    /// scaled units.
    reactions: Vec<Vec<f64>>,
    /// The diffusion and advection matrices. There is one pair for each mesh point if they vary in
    /// space, and otherwise a single pair.
    transports: Vec<[DMatrix<f64>; 2]>,
}

impl<'a> Equations<'a> {
    pub fn new(problem: &'a Problem, point: &'a StateVector) -> Self {
        let (discretisation, count, units) =
            (problem.discretisation(point), problem.species(), &problem.scales.spans);
        let react = |(index, values): (usize, &[f64])| {
            let species: Vec<_> =
                values.iter().zip(units).map(|(value, unit)| value * unit).collect();
            let mut terms =
                problem.model.react(&Inputs { species: &species, ..discretisation.inputs(index) });
            for row in 0..count {
                terms[row] /= units[row];
                let slopes = terms[(row + 1) * count..].iter_mut().zip(units);
                slopes.for_each(|(slope, unit)| *slope *= unit / units[row]);
            }
            terms
        };
        let reactions = point.values.as_slice().chunks(count).enumerate().map(react).collect();
        let transport = |index: usize| {
            let transport = problem.model.transport(&discretisation.inputs(index));
            [&transport.diffusion, &transport.advection[0]].map(|matrix| {
                matrix.map_with_location(|row, column, entry| entry * units[column] / units[row])
            })
        };
        let places = if problem.model.transport_varies() { discretisation.points } else { 1 };
        let transports = (0..places).map(transport).collect();
        Self { problem, point, discretisation, reactions, transports }
    }

    fn transport(&self, index: usize) -> &[DMatrix<f64>; 2] {
        &self.transports[index % self.transports.len()]
    }

    /// The weights of the neighbour at `offset` in the Laplacian and in the first derivative.
    fn weights(&self, index: usize, offset: isize) -> [f64; 2] {
        let (distance, dx) = (offset.unsigned_abs(), self.discretisation.dx);
        let slope = offset.signum() as f64 * FIRST_DERIVATIVE[distance] / dx;
        let radial_factor =
            f64::from(self.problem.geometry as u8 - 1) / self.discretisation.position(index);
        [SECOND_DERIVATIVE[distance] / (dx * dx) + radial_factor * slope, slope]
    }

    /// The Laplacian and the first derivative of one species at a mesh point.
    fn differences(&self, index: usize, species: usize) -> [f64; 2] {
        let at = |index| {
            self.problem.value_or_ghost(self.point, &self.discretisation.walls, index, species)
        };
        let own = at(index as isize);
        (-(STENCIL_RADIUS as isize)..=STENCIL_RADIUS as isize).fold([0.0; 2], |sums, offset| {
            let (weights, rise) = (self.weights(index, offset), at(index as isize + offset) - own);
            [sums[0] + weights[0] * rise, sums[1] + weights[1] * rise]
        })
    }

    /// The residual of the steady equations, which is du/dt.
    pub fn rates(&self) -> DVector<f64> {
        let count = self.problem.species();
        let mut rates = DVector::zeros(self.point.values.len());
        for (index, own) in rates.as_mut_slice().chunks_mut(count).enumerate() {
            own.copy_from_slice(&self.reactions[index][..count]);
            let [diffusion, advection] = self.transport(index);
            for column in 0..count {
                let [laplacian, slope] = self.differences(index, column);
                for (row, rate) in own.iter_mut().enumerate() {
                    *rate +=
                        diffusion[(row, column)] * laplacian + advection[(row, column)] * slope;
                }
            }
        }
        rates
    }

    /// The derivative du/dx, which is the eigenfunction of the translation mode.
    pub fn slopes(&self) -> DVector<f64> {
        let count = self.problem.species();
        let slope = |entry: usize, _| self.differences(entry / count, entry % count)[1];
        DVector::from_fn(self.point.values.len(), slope)
    }

    /// An estimate of the largest local growth rate or frequency of the reaction: the maximum over
    /// the mesh of `J_ii` and `sqrt(|J_ij J_ji|)`, where J is the reaction's Jacobian.
    pub fn max_reaction_rate(&self) -> f64 {
        let count = self.problem.species();
        let of_pair = |jacobian: &[f64], row: usize, column: usize| match row == column {
            true => jacobian[row * count + row],
            false => (jacobian[row * count + column] * jacobian[column * count + row]).abs().sqrt(),
        };
        let jacobians = self.reactions.iter().map(|terms| &terms[count..]);
        let rates = jacobians.flat_map(|jacobian| {
            (0..count * count).map(move |entry| of_pair(jacobian, entry / count, entry % count))
        });
        rates.fold(0.0, f64::max)
    }

    /// The matrix `L - shift I`, where L is the linearised operator for a perturbation that has
    /// this symmetry and is proportional to `cos(transverse_wavenumber y)`.
    pub fn matrix(&self, symmetry: Symmetry, transverse_wavenumber: f64, shift: f64) -> Banded {
        let (count, points) = (self.problem.species(), self.discretisation.points);
        let (parts, order) = match symmetry {
            Symmetry::Angular(order) => (1, f64::from(order)),
            Symmetry::Bloch(_) => (2, 0.0),
        };
        let entry =
            |index: usize, part: usize, species: usize| (index * parts + part) * count + species;
        let mut matrix =
            Banded::zeros(points * parts * count, (STENCIL_RADIUS + 1) * parts * count - 1);
        let [near, far] = self.mirrors(symmetry);
        let angular_eigenvalue = order * (order + f64::from(self.problem.geometry as u8) - 2.0);
        for (index, part) in (0..points * parts).map(|row| (row / parts, row % parts)) {
            let [diffusion, advection] = self.transport(index);
            let damping = transverse_wavenumber * transverse_wavenumber
                + angular_eigenvalue / self.discretisation.position(index).powi(2);
            for (row, column) in (0..count * count).map(|pair| (pair / count, pair % count)) {
                let (own, diffusivity) = (entry(index, part, row), diffusion[(row, column)]);
                let reaction = self.reactions[index][(row + 1) * count + column];
                let shift = if row == column { shift } else { 0.0 };
                matrix.add(
                    own,
                    entry(index, part, column),
                    reaction - diffusivity * damping - shift,
                );
                if diffusivity == 0.0 && advection[(row, column)] == 0.0 {
                    continue;
                }
                for offset in -(STENCIL_RADIUS as isize)..=STENCIL_RADIUS as isize {
                    let [laplacian, slope] = self.weights(index, offset);
                    let weight = diffusivity * laplacian + advection[(row, column)] * slope;
                    let (other, mirror) = match index as isize + offset {
                        before @ ..0 => ((-1 - before) as usize, near[part]),
                        after if after as usize >= points => {
                            (2 * points - 1 - after as usize, far[part])
                        }
                        inside => (inside as usize, [[1.0, 0.0], [0.0, 1.0]][part]),
                    };
                    for (part, factor) in mirror.into_iter().enumerate().take(parts) {
                        matrix.add(own, entry(other, part, column), weight * factor);
                    }
                }
            }
        }
        matrix
    }

    /// For each end of the mesh, the matrix that gives the real and imaginary parts of a
    /// perturbation at a ghost point from those at its mirror image.
    fn mirrors(&self, symmetry: Symmetry) -> [[[f64; 2]; 2]; 2] {
        let problem = self.problem;
        let flipped_if = |is_odd: bool| [[if is_odd { -1.0 } else { 1.0 }, 0.0], [0.0; 2]];
        match symmetry {
            Symmetry::Bloch(phase) => {
                let (sin, cos) = phase.sin_cos();
                [[[1.0, 0.0], [0.0, -1.0]], [[cos, sin], [sin, -cos]]]
            }
            Symmetry::Angular(order) => {
                // With an odd reflection at the outer end, the translation mode du/dx satisfies the
                // boundary condition wherever the mesh ends.
                let is_translation = order == 1 && !matches!(problem.domain, DomainKind::Walls(_));
                let is_fixed = problem.has_fixed_walls();
                [
                    order % 2 == 1 || is_fixed && problem.is_between_walls(),
                    is_translation || is_fixed,
                ]
                .map(flipped_if)
            }
        }
    }
}
