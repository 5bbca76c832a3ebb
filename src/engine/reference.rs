//! A scalar float64 stepper, written to be read beside the equations. The engines answer to it.

use crate::model::{Field, Grid, Parameters, Stencil};

/// Both species in float64.
pub(crate) struct Reference {
    grid: Grid,
    pub u: Vec<f64>,
    pub v: Vec<f64>,
}

impl Reference {
    pub fn new(grid: &Grid, field: &Field) -> Self {
        let widen = |values: &[f32]| values.iter().copied().map(f64::from).collect();
        Self { grid: *grid, u: widen(&field.u), v: widen(&field.v) }
    }

    pub fn advance(mut self, parameters: &Parameters, steps: u32) -> Self {
        let Parameters { rates, diffusion, dt } = *parameters;
        for _ in 0..steps {
            let (laplacian_u, laplacian_v) = (self.laplacian(&self.u), self.laplacian(&self.v));
            for (point, (u, v)) in self.u.iter_mut().zip(&mut self.v).enumerate() {
                let (reaction_u, reaction_v) = rates.reaction(*u, *v);
                *u += dt * (diffusion.du * laplacian_u[point] + reaction_u);
                *v += dt * (diffusion.dv * laplacian_v[point] + reaction_v);
            }
        }
        self
    }

    /// The largest difference from `field` in either species; infinite if a value is not a number.
    pub fn distance(&self, field: &Field) -> f64 {
        let pairs = self.u.iter().zip(&field.u).chain(self.v.iter().zip(&field.v));
        pairs
            .map(|(&exact, &value)| (exact - f64::from(value)).abs())
            .map(|error| if error.is_nan() { f64::INFINITY } else { error })
            .fold(0.0, f64::max)
    }

    fn laplacian(&self, values: &[f64]) -> Vec<f64> {
        let Grid { mesh, boundary, stencil, .. } = self.grid;
        let neighbours = |len: usize| -> Vec<[usize; 3]> {
            let around = |index| [-1, 0, 1].map(|offset| boundary.fold(index + offset, len));
            (0..len as isize).map(around).collect()
        };
        let at = |y: usize, x: usize| values[y * mesh.nx + x];
        let (columns, dx_squared) = (neighbours(mesh.nx), self.grid.dx().powi(2));
        let mut result = Vec::with_capacity(values.len());
        for [south, y, north] in neighbours(mesh.ny) {
            result.extend(columns.iter().map(|&[west, x, east]| {
                let edges = at(south, x) + at(north, x) + at(y, west) + at(y, east);
                let corners = at(south, west) + at(south, east) + at(north, west) + at(north, east);
                match stencil {
                    Stencil::Five => (edges - 4.0 * at(y, x)) / dx_squared,
                    Stencil::Nine => (4.0 * edges + corners - 20.0 * at(y, x)) / (6.0 * dx_squared),
                }
            }));
        }
        result
    }
}
