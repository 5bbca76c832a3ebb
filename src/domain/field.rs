//! The values of every species on a mesh.

use std::slice::{ChunksExact, ChunksExactMut};

use super::Mesh;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub mesh: Mesh,
    /// One species after another, each in row-major order.
    pub values: Vec<f32>,
}

impl Field {
    /// Each species at one of `levels`.
    pub fn uniform(mesh: Mesh, levels: &[f64]) -> Self {
        let planes = levels.iter().map(|&level| vec![level as f32; mesh.points()]);
        Self { mesh, values: planes.collect::<Vec<_>>().concat() }
    }

    pub fn species(&self, index: usize) -> &[f32] {
        &self.values[index * self.mesh.points()..][..self.mesh.points()]
    }

    pub fn species_mut(&mut self, index: usize) -> &mut [f32] {
        &mut self.values[index * self.mesh.points()..][..self.mesh.points()]
    }

    pub fn each_species(&self) -> ChunksExact<'_, f32> {
        self.values.chunks_exact(self.mesh.points())
    }

    pub fn each_species_mut(&mut self) -> ChunksExactMut<'_, f32> {
        self.values.chunks_exact_mut(self.mesh.points())
    }

    pub fn is_finite(&self) -> bool {
        self.values.iter().all(|value| value.is_finite())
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
