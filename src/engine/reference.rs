//! A scalar float64 stepper for forward Euler on any stencil, written to be read beside the equations. The engines answer to it.

use super::Scheme;
use crate::discretise::{Outside, Passes};
use crate::domain::{Field, Grid, Mesh, Stencil, noise_key, uniform_number};
use crate::expression::{Flux, Formulas, Operator, Symbol};
use crate::model::Parameters;

/// Each species in float64.
pub(crate) struct Reference {
    pub species: Vec<Vec<f64>>,
}

impl Reference {
    /// What becomes of `start` in so many steps.
    pub fn after(scheme: &Scheme, parameters: &Parameters, start: &Field, steps: u32) -> Self {
        let grid = &scheme.grid_of(parameters);
        // This form makes no use of the zeros outside a shape, so it checks the engines' shortcut too.
        let passes = Passes::new(&scheme.model, &scheme.grid, Outside::AnyNumber);
        let symbols = scheme.symbols(parameters);
        let walls = scheme.wall_values(parameters, true);
        let mut species: Vec<Vec<f64>> = start.each_species().map(Vec::from).collect();
        for step in parameters.first_step..parameters.first_step + u64::from(steps) {
            let (key, time) = (noise_key(parameters.seed, step), step as f64 * parameters.dt);
            let padded = |field: usize, values: &[f64]| {
                Padded::new(grid, scheme.reach(), values, walls[field], passes.is_odd[field])
            };
            let mut fields: Vec<_> =
                species.iter().enumerate().map(|(index, it)| padded(index, it)).collect();
            let evaluate = |formulas: &Formulas, fields: &[Padded], point: usize| {
                formulas.with(|symbol| match symbol {
                    Symbol::Species(index) => fields[index].at(point, [0; 3]),
                    Symbol::Operator(operator, index) => fields[index].apply(operator, point),
                    Symbol::Flux(flux, [factor, of]) => {
                        fields[of].flux(flux, &fields[factor], point)
                    }
                    Symbol::Random(_, draw) => {
                        uniform_number(key, point as u32, draw as u32).into()
                    }
                    Symbol::Beside { field, axis, by } => fields[field].beside(point, axis, by),
                    Symbol::Time => time,
                    other => symbols(point, other),
                })
            };
            for auxiliary in &passes.auxiliaries {
                let formula = passes.graph.formulas(&[auxiliary.definition]);
                let values =
                    (0..grid.mesh.points()).map(|point| evaluate(&formula, &fields, point)[0]);
                fields.push(padded(fields.len(), &Vec::from_iter(values)));
            }
            let rates = passes.graph.formulas(&passes.rates);
            for point in 0..grid.mesh.points() {
                for (values, rate) in species.iter_mut().zip(evaluate(&rates, &fields, point)) {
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
        self.errors(field, &[1.0; crate::model::MAX_SPECIES]).into_iter().fold(0.0, f64::max)
    }
}

/// One field, with a border of the values that lie beyond its boundary.
struct Padded<'a> {
    grid: &'a Grid,
    /// The width of the border.
    reach: usize,
    /// With the border.
    mesh: Mesh,
    values: Vec<f64>,
}

impl<'a> Padded<'a> {
    fn new(grid: &'a Grid, reach: usize, inner: &[f64], wall: f64, is_odd: [bool; 3]) -> Self {
        let (sides, mesh) = (grid.mesh.sides(), grid.mesh.resized(|len| len + 2 * reach));
        let value = |place: [usize; 3]| {
            let indices = place.map(|index| index as isize - reach as isize);
            let source = [0, 1, 2].map(|axis| grid.boundary[axis].fold(indices[axis], sides[axis]));
            let is_beyond =
                |&axis: &usize| grid.boundary[axis].is_mirrored(indices[axis], sides[axis]);
            let walls = (0..3).filter(|&axis| is_odd[axis]).filter(is_beyond);
            walls.fold(inner[grid.mesh.point(source)], |value, _| 2.0 * wall - value)
        };
        Self { grid, reach, mesh, values: mesh.places().map(value).collect() }
    }

    fn at(&self, point: usize, step: [isize; 3]) -> f64 {
        let (place, sides) = (self.grid.mesh.place(point), self.mesh.sides());
        let index = |axis: usize| match sides[axis] {
            1 => 0,
            _ => (place[axis] + self.reach).wrapping_add_signed(step[axis]),
        };
        self.values[self.mesh.point([0, 1, 2].map(index))]
    }

    fn beside(&self, point: usize, axis: usize, by: isize) -> f64 {
        self.at(point, [0, 1, 2].map(|it| if it == axis { by } else { 0 }))
    }

    /// `div(c grad(self))`, as the difference of the fluxes through the faces of a point's cell.
    fn flux(&self, flux: Flux, c: &Self, point: usize) -> f64 {
        let above = |axis: usize, lower: isize| {
            let rise = self.beside(point, axis, lower + 1) - self.beside(point, axis, lower);
            let [below, above] = [lower, lower + 1].map(|by| c.beside(point, axis, by) * rise);
            match (below + above) / 2.0 {
                mean if !flux.is_limited => mean,
                mean if mean > 0.0 => mean.min((2.0 * above).max(0.0)),
                mean => mean.max((2.0 * below).min(0.0)),
            }
        };
        let axes = (0..3).filter(|&axis| flux.axis.is_none_or(|only| only == axis));
        axes.map(|axis| above(axis, 0) - above(axis, -1)).sum::<f64>() / self.grid.dx().powi(2)
    }

    /// The fourth-order central differences of the adaptive scheme.
    fn apply_wide(&self, operator: Operator, point: usize) -> f64 {
        let along = |axis: usize, weights: [f64; 5]| {
            let at = |by| self.beside(point, axis, by);
            (-2..=2).zip(weights).map(|(by, weight)| weight * (at(by) - at(0))).sum::<f64>() / 12.0
        };
        match operator {
            Operator::Derivative(axis) => along(axis, [1.0, -8.0, 0.0, 8.0, -1.0]) / self.grid.dx(),
            _ => {
                let second = |axis| along(axis, [-1.0, 16.0, -30.0, 16.0, -1.0]);
                let axes = (0..3).filter(|&axis| {
                    operator == Operator::Laplacian || operator == Operator::Second(axis)
                });
                axes.map(second).sum::<f64>() / self.grid.dx().powi(2)
            }
        }
    }

    fn apply(&self, operator: Operator, point: usize) -> f64 {
        if self.reach == 2 {
            return self.apply_wide(operator, point);
        }
        let at = |east, north| self.at(point, [east, north, 0]);
        let (ahead, behind) = (self.at(point, [0, 0, 1]), self.at(point, [0, 0, -1]));
        let dx = self.grid.dx();
        let edges = at(0, -1) + at(0, 1) + at(-1, 0) + at(1, 0);
        match (operator, self.grid.stencil) {
            (Operator::Laplacian, Stencil::Five) => (edges - 4.0 * at(0, 0)) / (dx * dx),
            (Operator::Laplacian, Stencil::Seven) => {
                (edges + ahead + behind - 6.0 * at(0, 0)) / (dx * dx)
            }
            (Operator::Laplacian, Stencil::Nine) => {
                let corners = at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1);
                (4.0 * edges + corners - 20.0 * at(0, 0)) / (6.0 * dx * dx)
            }
            (Operator::Derivative(0), _) => (at(1, 0) - at(-1, 0)) / (2.0 * dx),
            (Operator::Derivative(1), _) => (at(0, 1) - at(0, -1)) / (2.0 * dx),
            (Operator::Derivative(_), _) => (ahead - behind) / (2.0 * dx),
            (Operator::Second(axis), _) => {
                (self.beside(point, axis, -1) + self.beside(point, axis, 1) - 2.0 * at(0, 0))
                    / (dx * dx)
            }
            (Operator::Neighbours, _) => unreachable!("the equations themselves merge no terms"),
        }
    }
}
