//! `fields.zarr` and `trajectories.zarr`, with one chunk per field and species. A field's place is
//! `[cell]` in the first and `[cell, frame]` in the second. A cell that ran on another mesh than
//! theirs is resampled for them, and its final field is also kept as it is, under `meshes/`.

use std::sync::Arc;

use super::chunks::{Chunks, OpenShards, span_for};
use super::group::{Coordinates, Group};
use super::zarr;
use crate::domain::{Field, Mesh, Precision};
use crate::error::{Result, bad_input};
use crate::store::{Run, SPACE_TIME, TRAJECTORIES};

pub(crate) struct FieldWriter {
    shards: Arc<OpenShards>,
    species: Vec<Chunks>,
    mesh: Mesh,
    precision: Precision,
}

impl FieldWriter {
    /// Declares arrays of `cells` chunks over `axes`, at each of `times` if there are any. Fields
    /// already stored are kept, and missing ones read as NaN.
    pub fn new(
        run: &Run,
        group: &Group,
        shards: &Arc<OpenShards>,
        cells: usize,
        times: &[f64],
        axes: Vec<Coordinates>,
    ) -> Result<Self> {
        let (root, spec) = (run.dir.join(&group.name), &run.spec);
        // The shard shape depends only on the spec, so that it stays the same as refinement adds
        // cells. An extension changes the spec, and so must keep the shape of the existing shards.
        let most_cells = spec.cell_count().max(spec.dense_cells());
        let has_grown = !spec.numbering.is_plain();
        let stored = |name: &String| zarr::file_span(&run.ledger, &root, name, group.mesh).ok();
        let kept = has_grown.then(|| group.arrays.iter().find_map(stored)).flatten();
        let span =
            run.is_sharded().then(|| kept.unwrap_or_else(|| span_for(most_cells, times.len())));
        let frames = (!times.is_empty()).then(|| ("time", times.to_vec()));
        let axes = frames.into_iter().chain(axes);
        zarr::declare(&run.ledger, &root, group, cells, axes, span.as_deref())?;
        let chunks = |name| Chunks::new(root.join(name), &run.ledger, span.clone(), group.mesh);
        let species = group.arrays.iter().map(chunks);
        Ok(Self {
            shards: shards.clone(),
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
            chunks.write(place, &self.precision.encode(values), &self.shards)
        })
    }
}

pub(crate) struct FieldReader {
    species: Vec<Chunks>,
    mesh: Mesh,
    precision: Precision,
    /// Whether missing data is legitimate. For example, a cell has no frames after it has diverged.
    may_lack: bool,
}

impl FieldReader {
    pub(crate) fn open(run: &Run, group: &Group) -> Result<Self> {
        let root = run.dir.join(&group.name);
        if !root.exists() {
            return Err(bad_input!(
                "{} is missing; copy it beside the table, or run the sweep's command again",
                root.display()
            ));
        }
        let chunks = |name: &String| {
            let span =
                run.is_sharded().then(|| zarr::file_span(&run.ledger, &root, name, group.mesh));
            Ok(Chunks::new(root.join(name), &run.ledger, span.transpose()?, group.mesh))
        };
        let species = group.arrays.iter().map(chunks).collect::<Result<_>>()?;
        let may_lack = !run.is_sharded() || [TRAJECTORIES, SPACE_TIME].contains(&&group.name[..]);
        Ok(Self { species, mesh: group.mesh, precision: group.precision, may_lack })
    }

    /// Reads one species of a field. Data that is legitimately missing reads as NaN.
    pub fn species(&self, species: usize, place: &[usize]) -> Result<Vec<f64>> {
        match self.stored(species, place)? {
            Some(words) => Ok(self.precision.decode(&words)),
            None if self.may_lack => Ok(vec![f64::NAN; self.mesh.points()]),
            None => Err(bad_input!(
                "the field of cell {} is missing from {}; run the sweep's command again to mend it",
                place[0],
                self.species[species].folder.display()
            )),
        }
    }

    pub fn field(&self, place: &[usize]) -> Result<Field> {
        let planes = (0..self.species.len()).map(|species| self.species(species, place));
        Ok(Field { mesh: self.mesh, values: planes.collect::<Result<Vec<_>>>()?.concat() })
    }

    /// Returns whether every species was stored. A damaged chunk is an error.
    pub(crate) fn is_stored(&self, place: &[usize]) -> Result<bool> {
        let mut all = 0..self.species.len();
        all.try_fold(true, |so_far, species| Ok(self.stored(species, place)?.is_some() && so_far))
    }

    fn stored(&self, species: usize, place: &[usize]) -> Result<Option<Vec<u32>>> {
        self.species[species].read(place, self.mesh.points() * self.precision.words())
    }
}
