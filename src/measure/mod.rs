//! Frames of one species in, features out. Nothing here is told a parameter or an equation.

mod convergence;
mod coverage;
mod detail;
mod drift;
mod features;
mod history;
mod lighting;
mod likeness;
mod motion;
mod order;
mod outline;
mod phases;
mod shape;
mod solid;
mod space;
mod spectrum;
mod statistics;
#[cfg(test)]
pub(crate) mod tests;
mod waves;

use std::sync::Arc;

use crate::domain::{Boundaries, Boundary, Grid, Mesh, Plane, Region, Tally};
pub(crate) use features::{ConvergenceMetrics, Features, Level, Motion, Shape};
pub(crate) use history::History;
pub(crate) use lighting::{evenly_lit, wavelength_without_trend};
pub(crate) use likeness::{ImageDescriptor, NormalisedImage};
pub(crate) use phases::threshold;
use space::Space;
use spectrum::{FieldTransform, Rings};
use statistics::mean_and_std;
pub(crate) use statistics::{FLAT_RANGE, MESH_NOISE, range};
pub(crate) use waves::MIN_STANDING_SHARE;

/// No species has a smaller unit. One that dies in float32 stalls far below this, as a ragged field.
const LEAST_UNIT: f64 = 1e-24;

/// A field is smooth once the filter keeps this share of its squared gradient. A wave of twelve points
/// keeps 0.87.
const KEPT_SLOPES: f64 = 0.8;
/// It must also have a roughness below this.
const GRAIN: f64 = 0.005;
const MOST_SMOOTHINGS: usize = 16;

/// Which values of a species its spots have.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Peaks {
    High,
    /// As for a substrate, which the spots of an activator use up.
    Low,
}

/// Measures fields on one mesh.
pub(crate) struct Analyser {
    space: Space,
    /// For the field as it continues beyond its boundary.
    continued: FieldTransform,
    /// For the lattice on which a history is tallied.
    periodic: FieldTransform,
}

impl Analyser {
    pub fn new(mesh: Mesh, dx: f64, boundary: Boundaries) -> Self {
        Self {
            space: Space { mesh, dx, boundary, region: None },
            continued: FieldTransform::new(mesh, boundary),
            periodic: FieldTransform::new(Tally::lattice(mesh), Boundary::Periodic.into()),
        }
    }

    pub fn on(grid: &Grid) -> Self {
        Self::new(grid.mesh, grid.dx(), grid.boundary)
    }

    /// Has it measure only the points inside a `region`. Outside, a field must hold values from inside.
    pub fn within(mut self, region: Option<Arc<Region>>) -> Self {
        self.space.region = region;
        self
    }

    fn rings(&self, u: &[f32]) -> Rings {
        self.continued.rings(&self.space.windowed(u))
    }

    /// The features of a final substrate `u` whose unit is 1, which came about as `history` tells.
    pub fn measure(&self, u: &[f32], history: &History) -> Features {
        self.measure_in(1.0, Peaks::Low, u, history)
    }

    /// The same, for any species whose values have this `unit`.
    pub fn measure_in(&self, unit: f64, peaks: Peaks, u: &[f32], history: &History) -> Features {
        let level = Level::of(&self.space.select(u));
        let [low, high] = range(u);
        let shape =
            if high - low >= FLAT_RANGE * unit { self.shape(peaks, u) } else { Shape::default() };
        let mesh = Tally::lattice(self.space.mesh);
        let gap = (self.space.mesh.nx / mesh.nx) as f64;
        let (region, sites) = self
            .space
            .region
            .as_deref()
            .map(Tally::regions)
            .map(|[all, sites]| (all.into(), sites))
            .unzip();
        let lattice = Space { mesh, dx: gap * self.space.dx, region, ..self.space };
        let u = &*Tally::on_lattice(self.space.mesh, u);
        let mut motion = motion::measure(&lattice, sites.as_ref(), unit, u, history);
        if let History::Sampled { tally, samples, interval } = history
            && let Some(edge) = shape.edge_points
        {
            let (first, count) = (tally.plane(Plane::First), *samples as f32 + 1.0);
            let mean: Vec<_> = (first.iter().zip(tally.plane(Plane::Sum)).zip(u))
                .map(|((first, sum), now)| first + (sum + (now - first)) / count)
                .collect();
            let frames = [first, tally.plane(Plane::Latest), u, &mean];
            let drift = drift::fit(&self.periodic, frames, *samples);
            let speed = drift.distance * lattice.dx / (*samples as f64 * interval);
            motion.rigidity = Some(drift.rigidity);
            motion.drift_speed = (drift.rigidity >= drift::MIN_RIGIDITY).then_some(speed);
            waves::add(&mut motion, &lattice, [frames[1], u, &mean], *interval, edge / gap);
        }
        Features { shape, motion, ..level.into() }
    }

    /// Of a field that is not flat.
    pub fn shape(&self, peaks: Peaks, u: &[f32]) -> Shape {
        if peaks == Peaks::Low {
            return shape::measure(&self.space, u, &self.rings(u));
        }
        // Its own range, so that the squares of slopes fit float32 in any units.
        let [low, high] = range(u);
        let depths: Vec<_> =
            u.iter().map(|&u| ((high - f64::from(u)) / (high - low)) as f32).collect();
        Shape { blue_level: None, red_level: None, ..self.shape(Peaks::Low, &depths) }
    }

    /// The share of the squared gradient of `u` that lies at wavelengths below three mesh spacings.
    pub fn roughness(&self, u: &[f32]) -> f64 {
        let mut rings = self.rings(u);
        rings.power.iter_mut().zip(0..).for_each(|(power, ring)| *power *= f64::from(ring).powi(2));
        rings.mesh_noise()
    }

    /// The sum of |grad u|^2 over the mesh.
    pub fn gradient_energy(&self, u: &[f32]) -> f64 {
        self.space.gradient(u).iter().map(space::squared).sum()
    }

    /// Applies the filter [1 2 1] / 4 along each axis until `u` is smooth on its mesh.
    pub fn without_grain(&self, mut u: Vec<f32>) -> Vec<f32> {
        for _ in 0..MOST_SMOOTHINGS {
            let smoother = self.space.smoothed(&u);
            let is_smooth =
                self.gradient_energy(&smoother) > KEPT_SLOPES * self.gradient_energy(&u);
            if is_smooth && self.roughness(&u) < GRAIN {
                break;
            }
            u = smoother;
        }
        u
    }

    /// The variance of `u` by wavenumber, as (q, variance in the ring at q).
    pub fn spectrum(&self, u: &[f32]) -> Vec<(f64, f64)> {
        let rings = self.rings(u);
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

/// The unit of a species of which only its final range is known, and the `excursion` from its least
/// to its greatest value in the whole run. The field is then flat if it is only rounding, or has
/// shrunk to almost nothing, or has shrunk tenfold and is where float32 may have stalled.
pub(crate) fn unit_of([low, high]: [f64; 2], excursion: f64) -> f64 {
    let size = low.abs().max(high.abs());
    let stalled = (2e-3 * size).min(0.1 * excursion);
    ((2e-6 * size).max(3e-4 * excursion).max(stalled) / FLAT_RANGE).max(LEAST_UNIT)
}
