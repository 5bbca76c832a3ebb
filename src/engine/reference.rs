//! A scalar float64 stepper for forward Euler, written to be read beside the equations. The engines answer to it.

use super::Scheme;
use crate::domain::{Field, Grid, Stencil};
use crate::expression::{Inputs, Operator, Symbol};
use crate::model::Parameters;

/// Each species in float64.
pub(crate) struct Reference {
    pub species: Vec<Vec<f64>>,
}

impl Reference {
    /// What becomes of `start` in so many steps.
    pub fn after(scheme: &Scheme, parameters: &Parameters, start: &Field, steps: u32) -> Self {
        let grid = &scheme.grid_of(parameters);
        let rates = scheme.model.graph.formulas(&scheme.model.rates);
        let mut species: Vec<Vec<f64>> = start.each_species().map(Vec::from).collect();
        for _ in 0..steps {
            let planes = species.iter().zip(parameters.walls);
            let before: Vec<_> =
                planes.map(|(values, wall)| Padded::new(grid, values, wall)).collect();
            for point in 0..grid.mesh.points() {
                let position = grid.position(point);
                let inputs =
                    Inputs { position, sides: grid.sides(), ..Inputs::of(&parameters.values) };
                let rates = rates.with(|symbol| match symbol {
                    Symbol::Species(index) => before[index].at(point, [0, 0]),
                    Symbol::Operator(operator, index) => before[index].apply(operator, point),
                    other => inputs.value(other),
                });
                for (values, rate) in species.iter_mut().zip(rates) {
                    values[point] += parameters.dt * rate;
                }
            }
        }
        Self { species }
    }

    /// How far each value of `field` is off, in the unit that `levels` gives its species. A value
    /// that is not a number is infinitely far.
    pub fn errors(&self, field: &Field, levels: &[f64]) -> Vec<f64> {
        let mut errors = Vec::new();
        for ((exact, values), level) in self.species.iter().zip(field.each_species()).zip(levels) {
            let own =
                exact.iter().zip(values).map(|(exact, &value)| ((exact - value) / level).abs());
            errors.extend(own.map(|error| if error.is_nan() { f64::INFINITY } else { error }));
        }
        errors
    }

    /// The largest difference from `field` in any species.
    #[cfg(test)]
    pub fn distance(&self, field: &Field) -> f64 {
        self.errors(field, &[1.0; 4]).into_iter().fold(0.0, f64::max)
    }
}

/// One species, with a border of the values that lie beyond its boundary.
struct Padded<'a> {
    grid: &'a Grid,
    values: Vec<f64>,
}

impl<'a> Padded<'a> {
    fn new(grid: &'a Grid, inner: &[f64], wall: f64) -> Self {
        let (nx, ny) = (grid.mesh.nx, grid.mesh.ny);
        let mut values = Vec::with_capacity((nx + 2) * (ny + 2));
        for y in -1..=ny as isize {
            let row = &inner[grid.boundary.fold(y, ny) * nx..];
            for x in -1..=nx as isize {
                let mut value = row[grid.boundary.fold(x, nx)];
                for (axis, index, len) in [(0, x, nx), (1, y, ny)] {
                    if grid.is_fixed_along(axis) && !(0..len as isize).contains(&index) {
                        value = 2.0 * wall - value;
                    }
                }
                values.push(value);
            }
        }
        Self { grid, values }
    }

    fn at(&self, point: usize, [east, north]: [isize; 2]) -> f64 {
        let nx = self.grid.mesh.nx;
        let x = (point % nx + 1).wrapping_add_signed(east);
        let y = (point / nx + 1).wrapping_add_signed(north);
        self.values[y * (nx + 2) + x]
    }

    fn apply(&self, operator: Operator, point: usize) -> f64 {
        let at = |east, north| self.at(point, [east, north]);
        let dx = self.grid.dx();
        let edges = at(0, -1) + at(0, 1) + at(-1, 0) + at(1, 0);
        match (operator, self.grid.stencil) {
            (Operator::Laplacian, Stencil::Five) => (edges - 4.0 * at(0, 0)) / (dx * dx),
            (Operator::Laplacian, Stencil::Nine) => {
                let corners = at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1);
                (4.0 * edges + corners - 20.0 * at(0, 0)) / (6.0 * dx * dx)
            }
            (Operator::Derivative(0), _) => (at(1, 0) - at(-1, 0)) / (2.0 * dx),
            (Operator::Derivative(1), _) => (at(0, 1) - at(0, -1)) / (2.0 * dx),
            (Operator::Derivative(_), _) => 0.0,
            (Operator::Neighbours, _) => edges,
        }
    }
}
