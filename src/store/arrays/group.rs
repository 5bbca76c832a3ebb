//! The name, the arrays and the coordinates of a Zarr group of fields.

use crate::domain::{Grid, Mesh, Precision};
use crate::spec::Spec;
use crate::store::{MESHES, SPACE_TIME, TRAJECTORIES};

/// A Zarr group whose arrays hold one chunk of shape `mesh` for each cell, or for each frame.
pub(crate) struct Group {
    pub name: String,
    pub arrays: Vec<String>,
    pub mesh: Mesh,
    pub precision: Precision,
}

/// The name of a dimension, and its coordinates.
pub(crate) type Coordinates = (&'static str, Vec<f64>);

impl Group {
    pub fn of_species(spec: &Spec, name: &str, mesh: Mesh) -> Self {
        let arrays = spec.model.array_names();
        Self { name: name.into(), arrays, mesh, precision: spec.precision }
    }

    /// The group that holds the final fields of the cells on this mesh.
    pub fn on_mesh(spec: &Spec, mesh: Mesh) -> Self {
        Self::of_species(spec, &format!("{MESHES}/{mesh}.zarr"), mesh)
    }

    /// The names of the dimensions of its arrays.
    pub fn dimensions(&self) -> Vec<&'static str> {
        let (has_time, space) = match &self.name[..] {
            SPACE_TIME => (true, 1),
            name => (name == TRAJECTORIES, self.mesh.outer_axis() + 1),
        };
        let all = ["cell"].into_iter().chain(has_time.then_some("time"));
        all.chain(["z", "y", "x"].into_iter().skip(3 - space)).collect()
    }
}

/// Returns the coordinates `(i + 1/2) dx` of the mesh points along z (in 3D only), y and x.
pub(crate) fn coordinates(grid: &Grid) -> Vec<Coordinates> {
    let centres = |len| (0..len).map(|index| (index as f64 + 0.5) * grid.dx()).collect();
    let axis = |axis: usize| (["x", "y", "z"][axis], centres(grid.mesh.sides()[axis]));
    (0..=grid.mesh.outer_axis()).rev().map(axis).collect()
}
