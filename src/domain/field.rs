//! The values of every species on a mesh.

use std::slice::{ChunksExact, ChunksExactMut};

use super::{Mesh, Precision};

/// The values in float32, in which fields are measured and drawn.
pub(crate) fn narrowed(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

/// In float64, which holds a field of either precision exactly.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub mesh: Mesh,
    /// One species after another, each in row-major order.
    pub values: Vec<f64>,
}

impl Field {
    /// Each species at one of `levels`.
    pub fn uniform(mesh: Mesh, levels: &[f64]) -> Self {
        let planes = levels.iter().map(|&level| vec![level; mesh.points()]);
        Self { mesh, values: planes.collect::<Vec<_>>().concat() }
    }

    pub fn species(&self, index: usize) -> &[f64] {
        &self.values[index * self.mesh.points()..][..self.mesh.points()]
    }

    pub fn species_mut(&mut self, index: usize) -> &mut [f64] {
        &mut self.values[index * self.mesh.points()..][..self.mesh.points()]
    }

    pub fn each_species(&self) -> ChunksExact<'_, f64> {
        self.values.chunks_exact(self.mesh.points())
    }

    pub fn each_species_mut(&mut self) -> ChunksExactMut<'_, f64> {
        self.values.chunks_exact_mut(self.mesh.points())
    }

    /// One species in float32.
    pub fn narrow(&self, species: usize) -> Vec<f32> {
        narrowed(self.species(species))
    }

    /// A value that float32 cannot hold counts as infinite.
    pub fn is_finite(&self) -> bool {
        self.values.iter().all(|&value| (value as f32).is_finite())
    }

    pub fn round(&mut self, precision: Precision) {
        self.values.iter_mut().for_each(|value| *value = precision.round(*value));
    }

    /// The same field on any mesh over its domain, interpolated linearly.
    pub fn resampled(&self, mesh: Mesh) -> Self {
        // The two old points beside each new one, and the weight of the second.
        let beside = |new: usize, old: usize| -> Vec<(usize, usize, f64)> {
            let places = (0..new).map(|index| (index as f64 + 0.5) * old as f64 / new as f64 - 0.5);
            let between = |place: f64| {
                let before = place as usize;
                (before, (before + 1).min(old - 1), place.max(0.0).fract())
            };
            places.map(between).collect()
        };
        let columns = beside(mesh.nx, self.mesh.nx);
        let mut values = Vec::new();
        for plane in self.each_species() {
            for (below, above, up) in beside(mesh.ny, self.mesh.ny) {
                let [below, above] = [below, above].map(|y| &plane[y * self.mesh.nx..]);
                let at = |x: usize| below[x] + up * (above[x] - below[x]);
                values.extend(
                    columns.iter().map(|&(west, east, on)| at(west) + on * (at(east) - at(west))),
                );
            }
        }
        Self { mesh, values }
    }

    /// The same field on a mesh whose sides are multiples of this one's.
    pub fn upsampled(&self, mesh: Mesh) -> Self {
        let source = |point: usize| {
            point / mesh.nx * self.mesh.ny / mesh.ny * self.mesh.nx
                + point % mesh.nx * self.mesh.nx / mesh.nx
        };
        let planes = self.each_species();
        let values = planes.flat_map(|plane| (0..mesh.points()).map(|point| plane[source(point)]));
        Self { mesh, values: values.collect() }
    }
}
