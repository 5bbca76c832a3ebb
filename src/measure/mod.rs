//! Frames of one species in, features out. Nothing here is told a parameter or an equation.

mod convergence;
mod detail;
mod drift;
mod features;
mod history;
mod motion;
mod order;
mod outline;
mod phases;
mod shape;
mod spectrum;
#[cfg(test)]
pub(crate) mod tests;

use crate::domain::{Boundary, Grid, Mesh, Plane};
pub(crate) use features::{Features, Gauge, Level, Motion, Shape};
pub(crate) use history::History;
use spectrum::Transform;

/// A field whose range is below this many units is flat: whatever shapes it has are ripples or rounding.
pub(crate) const FLAT_RANGE: f64 = 0.02;

/// A field with more than this share of its variance at the scale of the mesh has no shapes.
pub(crate) const MESH_NOISE: f64 = 0.5;

/// No species has a smaller unit. One that dies in float32 stalls far below this, as a ragged field.
const LEAST_UNIT: f64 = 1e-24;

/// Measures fields on one mesh.
pub(crate) struct Analyser {
    space: Space,
    /// For the field as it continues beyond its boundary.
    continued: Transform,
    periodic: Transform,
}

/// The mesh, its spacing and its boundary.
#[derive(Clone, Copy)]
struct Space {
    mesh: Mesh,
    dx: f64,
    boundary: Boundary,
}

impl Space {
    /// The point one step of (-1, 0 or 1) each way from (x, y), unless a wall is between.
    fn beside(&self, x: usize, y: usize, (east, north): (isize, isize)) -> Option<usize> {
        let step = |index: usize, by: isize, len: usize| match index.wrapping_add_signed(by) {
            inside if inside < len => Some(inside),
            _ if self.boundary.has_walls() || len == 1 => None,
            _ => Some(if by < 0 { len - 1 } else { 0 }),
        };
        Some(step(y, north, self.mesh.ny)? * self.mesh.nx + step(x, east, self.mesh.nx)?)
    }

    fn points(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let Mesh { nx, ny } = self.mesh;
        (0..ny).flat_map(move |y| (0..nx).map(move |x| (x, y)))
    }

    /// The gradient of `u` at every point, per mesh spacing.
    fn gradient(&self, u: &[f32]) -> Vec<[f32; 2]> {
        let at = |(x, y)| {
            let value = |step| u[self.beside(x, y, step).unwrap_or(y * self.mesh.nx + x)];
            [(value((1, 0)) - value((-1, 0))) / 2.0, (value((0, 1)) - value((0, -1))) / 2.0]
        };
        self.points().map(at).collect()
    }
}

impl Analyser {
    pub fn new(mesh: Mesh, dx: f64, boundary: Boundary) -> Self {
        Self {
            space: Space { mesh, dx, boundary },
            continued: Transform::new(mesh, boundary),
            periodic: Transform::new(mesh, Boundary::Periodic),
        }
    }

    pub fn on(grid: &Grid) -> Self {
        Self::new(grid.mesh, grid.dx(), grid.boundary)
    }

    /// The features of the final field `u`, which came about as `history` tells.
    pub fn measure(&self, u: &[f32], history: &History) -> Features {
        self.measure_in(1.0, u, history)
    }

    /// The same, for a species whose values have this `unit`. Gray-Scott's have the unit 1.
    pub fn measure_in(&self, unit: f64, u: &[f32], history: &History) -> Features {
        let level = Level::of(u);
        let [low, high] = range(u);
        let patterned = high - low >= FLAT_RANGE * unit;
        let shape = if patterned {
            shape::measure(&self.space, u, &self.continued.rings(u))
        } else {
            Shape::default()
        };
        let mut motion = motion::measure(&self.space, unit, u, history);
        if let History::Sampled { tally, samples, interval } = history
            && shape.edge_width.is_some()
        {
            let (first, count) = (tally.plane(Plane::First), *samples as f32 + 1.0);
            let mean: Vec<_> = (first.iter().zip(tally.plane(Plane::Sum)).zip(u))
                .map(|((first, sum), now)| first + (sum + (now - first)) / count)
                .collect();
            let frames = [first, tally.plane(Plane::Latest), u, &mean];
            let drift = drift::fit(&self.periodic, frames, *samples);
            let speed = drift.distance * self.space.dx / (*samples as f64 * interval);
            motion.rigidity = Some(drift.rigidity);
            motion.drift_speed = (drift.rigidity >= drift::RIGID).then_some(speed);
        }
        Features {
            u_mean: level.mean,
            u_std: level.std,
            u_min: level.min,
            u_max: level.max,
            shape,
            motion,
        }
    }

    /// The share of the squared gradient of `u` that lies at wavelengths below three mesh spacings.
    pub fn roughness(&self, u: &[f32]) -> f64 {
        let mut rings = self.continued.rings(u);
        rings.power.iter_mut().zip(0..).for_each(|(power, ring)| *power *= f64::from(ring).powi(2));
        rings.mesh_noise()
    }

    /// The variance of `u` by wavenumber, as (q, variance in the ring at q).
    pub fn spectrum(&self, u: &[f32]) -> Vec<(f64, f64)> {
        let rings = self.continued.rings(u);
        let step = rings.step / self.space.dx;
        rings.power.iter().enumerate().map(|(ring, &power)| (ring as f64 * step, power)).collect()
    }
}

impl Level {
    pub fn of(values: &[f32]) -> Self {
        let (mean, std) = mean_and_std(values.iter().copied().map(f64::from));
        let [min, max] = range(values).map(Some);
        Self { mean: Some(mean), std: Some(std), min, max }
    }
}

/// The unit of a species of which only its field is known, and how far that has `travelled`. The
/// field is then flat if its range is under 0.2% of its size, or 0.01% of the way that it has come.
pub(crate) fn unit_of([low, high]: [f64; 2], travelled: f64) -> f64 {
    (0.1 * low.abs().max(high.abs()).max(0.05 * travelled)).max(LEAST_UNIT)
}

fn mean_and_std(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let (count, sum) =
        values.clone().fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    let mean = sum / count;
    (mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
}

pub(crate) fn range(values: &[f32]) -> [f64; 2] {
    let widen = |[low, high]: [f32; 2], &value: &f32| [low.min(value), high.max(value)];
    values.iter().fold([f32::MAX, f32::MIN], widen).map(f64::from)
}
