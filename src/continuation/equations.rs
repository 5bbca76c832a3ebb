//! The steady equations on the mesh, and their linearisation.
//!
//! Derivatives are central differences of eighth order. Points lie half a spacing off each end,
//! and beyond it stands a mirror image, so the origin of a round domain needs no rule of its own.

use nalgebra::{DMatrix, DVector};

use super::banded::Banded;
use super::problem::{Domain, Point, Problem, Setting};
use crate::expression::Inputs;

/// The neighbours on each side that a difference takes.
pub(super) const REACH: usize = 4;
const SLOPE: [f64; REACH + 1] = [0.0, 4.0 / 5.0, -1.0 / 5.0, 4.0 / 105.0, -1.0 / 280.0];
const CURVATURE: [f64; REACH + 1] =
    [-205.0 / 72.0, 8.0 / 5.0, -1.0 / 5.0, 8.0 / 315.0, -1.0 / 560.0];

/// The symmetry of a small disturbance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Symmetry {
    /// It goes as cos(m theta), or as a spherical harmonic of degree m. On a line 0 is even and 1 odd.
    Angular(u32),
    /// It turns by this phase from one peak of a row to the next. Its even real part and its odd
    /// imaginary part are then unknowns side by side.
    Bloch(f64),
}

/// The equations at one point.
pub(super) struct Equations<'a> {
    pub problem: &'a Problem,
    pub point: &'a Point,
    pub setting: Setting,
    /// At each mesh point, the reactions and then their Jacobian row by row, in the point's units.
    reactions: Vec<Vec<f64>>,
    /// Diffusion and advection: once, or at each mesh point if they vary.
    transports: Vec<[DMatrix<f64>; 2]>,
}

impl<'a> Equations<'a> {
    pub fn new(problem: &'a Problem, point: &'a Point) -> Self {
        let (setting, count, units) =
            (problem.setting(point), problem.species(), &problem.scales.spans);
        let react = |(index, values): (usize, &[f64])| {
            let species: Vec<_> =
                values.iter().zip(units).map(|(value, unit)| value * unit).collect();
            let mut terms =
                problem.model.react(&Inputs { species: &species, ..setting.inputs(index) });
            for row in 0..count {
                terms[row] /= units[row];
                let slopes = terms[(row + 1) * count..].iter_mut().zip(units);
                slopes.for_each(|(slope, unit)| *slope *= unit / units[row]);
            }
            terms
        };
        let reactions = point.values.as_slice().chunks(count).enumerate().map(react).collect();
        let transport = |index: usize| {
            let transport = problem.model.transport(&setting.inputs(index));
            [&transport.diffusion, &transport.advection[0]].map(|matrix| {
                matrix.map_with_location(|row, column, entry| entry * units[column] / units[row])
            })
        };
        let places = if problem.model.transport_varies() { setting.points } else { 1 };
        let transports = (0..places).map(transport).collect();
        Self { problem, point, setting, reactions, transports }
    }

    fn transport(&self, index: usize) -> &[DMatrix<f64>; 2] {
        &self.transports[index % self.transports.len()]
    }

    /// The weights of the neighbour at `offset` in the Laplacian and in the slope.
    fn weights(&self, index: usize, offset: isize) -> [f64; 2] {
        let (distance, dx) = (offset.unsigned_abs(), self.setting.dx);
        let slope = offset.signum() as f64 * SLOPE[distance] / dx;
        let spreading = f64::from(self.problem.geometry as u8 - 1) / self.setting.position(index);
        [CURVATURE[distance] / (dx * dx) + spreading * slope, slope]
    }

    /// The Laplacian and the slope of one species.
    fn differences(&self, index: usize, species: usize) -> [f64; 2] {
        let at = |index| self.problem.continued(self.point, &self.setting.walls, index, species);
        let own = at(index as isize);
        (-(REACH as isize)..=REACH as isize).fold([0.0; 2], |sums, offset| {
            let (weights, rise) = (self.weights(index, offset), at(index as isize + offset) - own);
            [sums[0] + weights[0] * rise, sums[1] + weights[1] * rise]
        })
    }

    /// How fast each value changes in time.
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

    /// The change of the profile under a shift.
    pub fn slopes(&self) -> DVector<f64> {
        let count = self.problem.species();
        let slope = |entry: usize, _| self.differences(entry / count, entry % count)[1];
        DVector::from_fn(self.point.values.len(), slope)
    }

    /// The fastest that the reaction grows or swings anywhere.
    pub fn liveliest(&self) -> f64 {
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

    /// The linearised equations less `shift`, for a disturbance that also goes as cos(`across` y).
    pub fn matrix(&self, symmetry: Symmetry, across: f64, shift: f64) -> Banded {
        let (count, points) = (self.problem.species(), self.setting.points);
        let (parts, order) = match symmetry {
            Symmetry::Angular(order) => (1, f64::from(order)),
            Symmetry::Bloch(_) => (2, 0.0),
        };
        let entry =
            |index: usize, part: usize, species: usize| (index * parts + part) * count + species;
        let mut matrix = Banded::zeros(points * parts * count, (REACH + 1) * parts * count - 1);
        let [near, far] = self.mirrors(symmetry);
        let barrier = order * (order + f64::from(self.problem.geometry as u8) - 2.0);
        for (index, part) in (0..points * parts).map(|row| (row / parts, row % parts)) {
            let [diffusion, advection] = self.transport(index);
            let damping = across * across + barrier / self.setting.position(index).powi(2);
            for (row, column) in (0..count * count).map(|pair| (pair / count, pair % count)) {
                let (own, spread) = (entry(index, part, row), diffusion[(row, column)]);
                let reaction = self.reactions[index][(row + 1) * count + column];
                let shift = if row == column { shift } else { 0.0 };
                matrix.add(own, entry(index, part, column), reaction - spread * damping - shift);
                if spread == 0.0 && advection[(row, column)] == 0.0 {
                    continue;
                }
                for offset in -(REACH as isize)..=REACH as isize {
                    let [laplacian, slope] = self.weights(index, offset);
                    let weight = spread * laplacian + advection[(row, column)] * slope;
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

    /// At each end, how the parts of a disturbance beyond it follow from those of its mirror image.
    fn mirrors(&self, symmetry: Symmetry) -> [[[f64; 2]; 2]; 2] {
        let problem = self.problem;
        let flipped_if = |is_odd: bool| [[if is_odd { -1.0 } else { 1.0 }, 0.0], [0.0; 2]];
        match symmetry {
            Symmetry::Bloch(phase) => {
                let (sin, cos) = phase.sin_cos();
                [[[1.0, 0.0], [0.0, -1.0]], [[cos, sin], [sin, -cos]]]
            }
            Symmetry::Angular(order) => {
                // A shift is then an exact solution, wherever the mesh ends.
                let is_shift = order == 1 && !matches!(problem.domain, Domain::Walls(_));
                let is_fixed = problem.has_fixed_walls();
                [order % 2 == 1 || is_fixed && problem.is_between_walls(), is_shift || is_fixed]
                    .map(flipped_if)
            }
        }
    }
}
