//! Frames of u in, features out. Nothing here is told F or k.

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

use crate::engine::Plane;
use crate::model::{Boundary, Grid, Mesh};
pub(crate) use features::{Features, Motion, Shape};
pub(crate) use history::{History, SAMPLE_INTERVAL};
use spectrum::Transform;

/// A field whose range is below this is flat: whatever shapes it has are ripples or rounding.
pub(crate) const FLAT_RANGE: f64 = 0.02;

/// A field with more than this share of its variance at the scale of the mesh has no shapes.
pub(crate) const MESH_NOISE: f64 = 0.5;

/// Measures fields on one mesh.
pub(crate) struct Instrument {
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
            _ if self.boundary == Boundary::Neumann || len == 1 => None,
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

impl Instrument {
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
        let (mean, std) = mean_and_std(u.iter().copied().map(f64::from));
        let [low, high] = range(u);
        let patterned = high - low >= FLAT_RANGE;
        let shape = if patterned {
            shape::measure(&self.space, u, &self.continued.rings(u))
        } else {
            Shape::default()
        };
        let mut motion = motion::measure(&self.space, u, history);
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
            u_mean: Some(mean),
            u_std: Some(std),
            u_min: Some(low),
            u_max: Some(high),
            shape,
            motion,
        }
    }

    /// The variance of `u` by wavenumber, as (q, variance in the ring at q).
    pub fn spectrum(&self, u: &[f32]) -> Vec<(f64, f64)> {
        let rings = self.continued.rings(u);
        let step = rings.step / self.space.dx;
        rings.power.iter().enumerate().map(|(ring, &power)| (ring as f64 * step, power)).collect()
    }
}

fn mean_and_std(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let (count, sum) =
        values.clone().fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    let mean = sum / count;
    (mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
}

fn range(values: &[f32]) -> [f64; 2] {
    let widen = |[low, high]: [f32; 2], &value: &f32| [low.min(value), high.max(value)];
    values.iter().fold([f32::MAX, f32::MIN], widen).map(f64::from)
}
