//! `space_time.zarr`: the measured species of each 1D cell during its sampling window, for
//! space-time plots.

use std::sync::Arc;

use super::chunks::OpenShards;
use super::fields::FieldWriter;
use super::group::Group;
use crate::domain::{Field, Mesh, Precision, Tally};
use crate::error::Result;
use crate::measure::{History, range};
use crate::spec::Spec;
use crate::store::{FieldReader, Row, Run, SPACE_TIME};

/// The number of stored times. Each stands for two samples of a full sampling window.
const ROWS: usize = Tally::CAPACITY / 2;
/// Values are quantised to at least this many levels over their range, so that they compress well.
const LEVELS: f64 = 256.0;

/// Returns the Zarr group of the space-time plots, which only a 1D run has.
pub(crate) fn group(spec: &Spec) -> Option<Group> {
    let mesh = Mesh::plane(Tally::sites(spec.grid.mesh).points(), ROWS);
    let arrays = vec![spec.model.array_names().remove(spec.measured())];
    let group = Group { name: SPACE_TIME.into(), arrays, mesh, precision: Precision::Single };
    (spec.grid.mesh.dimensions() == 1).then_some(group)
}

/// Returns an estimate of the bytes that one cell's space-time array takes. Its values are
/// rounded to 512 levels at most, so two bytes are allowed for each.
pub(crate) fn space_time_bytes(spec: &Spec) -> usize {
    group(spec).map_or(0, |group| 2 * group.mesh.points())
}

pub(crate) fn writer(
    run: &Run,
    shards: &Arc<OpenShards>,
    cells: usize,
) -> Result<Option<FieldWriter>> {
    let Some(group) = group(&run.spec) else { return Ok(None) };
    let shares = |len: usize| (0..len).map(|index| (index as f64 + 0.5) / len as f64).collect();
    let axes = vec![("time", shares(ROWS)), ("x", shares(group.mesh.nx))];
    FieldWriter::new(run, &group, shards, cells, &[], axes).map(Some)
}

/// Returns the space-time array to store for a cell, or `None` unless it is 1D and was sampled.
pub(crate) fn space_time_of(mesh: Mesh, history: &History) -> Option<Field> {
    let History::Sampled { tally, samples, .. } = history else { return None };
    let rows = Some(tally.rows(*samples)).filter(|_| mesh.dimensions() == 1)?;
    let mesh = Mesh::plane(rows.len() / samples, *samples);
    let mut field = Field { mesh, values: rows.iter().copied().map(f64::from).collect() }
        .resampled(Mesh { ny: ROWS, ..mesh });
    let [low, high] = range(rows);
    let step = ((high - low) / LEVELS).log2().floor().exp2();
    if step.is_normal() {
        field.values.iter_mut().for_each(|value| *value = (*value / step).round() * step);
    }
    Some(field)
}

pub(crate) struct SpaceTimes(FieldReader);

impl SpaceTimes {
    /// Returns `None` unless the run has space-time arrays.
    pub fn open(run: &Run) -> Option<Self> {
        FieldReader::open(run, &group(&run.spec)?).ok().map(Self)
    }

    /// Reads a cell's space-time array. Returns `None` if it stopped before its sampling window.
    pub fn of(&self, row: &Row) -> Result<Option<Field>> {
        let was_watched = row.features.motion.samples.is_some();
        Ok(was_watched.then(|| self.0.field(&[row.cell])).transpose()?.filter(Field::is_finite))
    }
}
