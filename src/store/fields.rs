//! `fields.zarr` and `trajectories.zarr`, with one chunk per field and species. A field's place is
//! `[cell]` in the first and `[cell, frame]` in the second. A cell that ran on another mesh than
//! theirs is resampled for them, and its final field is also kept as it is, under `meshes/`.

use std::path::{Path, PathBuf};

use super::chunks::{Chunks, shard_for};
use super::{MESHES, Run, zarr};
use crate::domain::{Field, Grid, Mesh, Precision};
use crate::error::{Result, WithPath};
use crate::spec::Spec;

pub(super) struct FieldWriter {
    scratch: PathBuf,
    species: Vec<Chunks>,
    mesh: Mesh,
    precision: Precision,
}

/// A Zarr group whose arrays each hold a chunk of `mesh` for every place.
pub(super) struct Group {
    pub name: String,
    pub arrays: Vec<String>,
    pub mesh: Mesh,
    pub precision: Precision,
}

/// The name of a dimension, and its coordinates.
pub(super) type Coordinates = (&'static str, Vec<f64>);

impl Group {
    pub fn of_species(spec: &Spec, name: &str, mesh: Mesh) -> Self {
        let arrays = spec.model.species.clone();
        Self { name: name.into(), arrays, mesh, precision: spec.precision }
    }

    /// The group that holds the final fields of the cells on this mesh.
    pub fn on_mesh(spec: &Spec, mesh: Mesh) -> Self {
        Self::of_species(spec, &format!("{MESHES}/{mesh}.zarr"), mesh)
    }
}

/// The places of the points along z if it is a solid, y and x.
pub(super) fn coordinates(grid: &Grid) -> Vec<Coordinates> {
    let centres = |len| (0..len).map(|index| (index as f64 + 0.5) * grid.dx()).collect();
    let axis = |axis: usize| (["x", "y", "z"][axis], centres(grid.mesh.sides()[axis]));
    (0..=grid.mesh.outer_axis()).rev().map(axis).collect()
}

impl FieldWriter {
    /// Declares arrays of `cells` chunks over `axes`, at each of `times` if there are any. Fields
    /// already stored are kept, and missing ones read as NaN.
    pub fn new(
        run: &Run,
        group: &Group,
        scratch: &Path,
        cells: usize,
        times: &[f64],
        axes: Vec<Coordinates>,
    ) -> Result<Self> {
        let (root, spec) = (run.dir.join(&group.name), &run.spec);
        // From the spec alone, so that it stays the same as refinement adds cells. An extension
        // changes the spec, and must keep the files that there are.
        let most_cells = spec.cell_count().max(spec.dense_cells());
        let has_grown = !spec.numbering.is_plain();
        let kept = has_grown.then(|| zarr::file_span(&root, &group.arrays[0], group.mesh).ok());
        let usual = || shard_for(most_cells, times.len());
        let shard = run.is_sharded().then(|| kept.flatten().unwrap_or_else(usual));
        let frames = (!times.is_empty()).then(|| ("time", times.to_vec()));
        zarr::declare(
            &root,
            scratch,
            group,
            cells,
            frames.into_iter().chain(axes),
            shard.as_deref(),
        )?;
        let species =
            group.arrays.iter().map(|name| Chunks::new(root.join(name), shard.clone(), group.mesh));
        Ok(Self {
            scratch: scratch.to_owned(),
            species: species.collect(),
            mesh: group.mesh,
            precision: group.precision,
        })
    }

    /// Even a field of NaN is stored, so that a missing one always means damage.
    pub fn write(&self, place: &[usize], field: &Field) -> Result<()> {
        let resampled = (field.mesh != self.mesh).then(|| field.resampled(self.mesh));
        let field = resampled.as_ref().unwrap_or(field);
        let mut planes = self.species.iter().zip(field.each_species());
        planes.try_for_each(|(chunks, values)| {
            chunks
                .write(place, &self.precision.encode(values), &self.scratch)
                .writing(&chunks.folder)
        })
    }
}

pub(crate) struct FieldReader {
    species: Vec<Chunks>,
    mesh: Mesh,
    precision: Precision,
}

impl FieldReader {
    pub(super) fn open(run: &Run, group: &Group) -> Result<Self> {
        let root = run.dir.join(&group.name);
        let chunks = |name: &String| {
            let span = zarr::file_span(&root, name, group.mesh)?;
            Ok(Chunks::new(root.join(name), run.is_sharded().then_some(span), group.mesh))
        };
        let species = group.arrays.iter().map(chunks).collect::<Result<_>>()?;
        Ok(Self { species, mesh: group.mesh, precision: group.precision })
    }

    /// One species of a field, which is NaN if it was not stored.
    pub fn species(&self, species: usize, place: &[usize]) -> Result<Vec<f64>> {
        let stored = self.stored(species, place)?.map(|words| self.precision.decode(&words));
        Ok(stored.unwrap_or_else(|| vec![f64::NAN; self.mesh.points()]))
    }

    pub fn field(&self, place: &[usize]) -> Result<Field> {
        let planes = (0..self.species.len()).map(|species| self.species(species, place));
        Ok(Field { mesh: self.mesh, values: planes.collect::<Result<Vec<_>>>()?.concat() })
    }

    /// Whether every species was stored. One that cannot be read whole is an error.
    pub(super) fn is_stored(&self, place: &[usize]) -> Result<bool> {
        let mut all = 0..self.species.len();
        all.try_fold(true, |so_far, species| Ok(self.stored(species, place)?.is_some() && so_far))
    }

    fn stored(&self, species: usize, place: &[usize]) -> Result<Option<Vec<u32>>> {
        let chunks = &self.species[species];
        chunks.read(place, self.mesh.points() * self.precision.words()).reading(&chunks.folder)
    }
}
