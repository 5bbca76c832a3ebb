//! Checks that a run has all its files, and every field that its rows and checkpoints imply.

use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::arrays::zarr::METADATA;
use super::ownership::ledger::Standing;
use super::{FieldReader, Row, Run, SpaceTimes, Status, TABLE};
use crate::error::Result;
use crate::spec::Cell;

/// Reads a run's stored fields back. Any that is missing, cut short or fails its checksum is damage.
pub(crate) struct Inspector<'a> {
    run: &'a Run,
    fields: FieldReader,
    trajectories: Option<FieldReader>,
    space_times: Option<SpaceTimes>,
    frames: usize,
}

impl<'a> Inspector<'a> {
    pub fn new(run: &'a Run) -> Result<Self> {
        let trajectories = run.spec.save_every.map(|_| run.trajectories()).transpose()?;
        Ok(Self {
            run,
            fields: run.fields()?,
            trajectories,
            space_times: SpaceTimes::open(run),
            frames: run.spec.frames(),
        })
    }

    /// Returns whether the final field and every frame of this finished cell are intact.
    pub fn passes(&self, row: &Row) -> bool {
        // The first release stored no file for a field that was NaN throughout.
        let may_lack =
            row.status == Status::Diverged && self.run.manifest.complete && !self.run.is_sharded();
        let (mesh, every) =
            (row.numerics.grid.mesh, self.run.spec.frame_interval(row.numerics.time));
        let has_own = mesh == self.run.spec.grid.mesh
            || self.run.fields_on(mesh).is_ok_and(|own| is_whole(&own, &[row.cell], false));
        let needs_history = mesh.dimensions() == 1 && row.features.motion.samples.is_some();
        let has_history = |all: &SpaceTimes| all.of(row).is_ok_and(|field| field.is_some());
        has_own
            && row.series.is_empty() == self.run.spec.track.is_empty()
            && (!needs_history || self.space_times.as_ref().is_some_and(has_history))
            && is_whole(&self.fields, &[row.cell], may_lack)
            && self.frames(row.cell, every, row.t_end, may_lack)
    }

    /// Returns whether the frames that a running cell has saved in its first `steps` steps are
    /// intact.
    pub fn passes_so_far(&self, cell: &Cell, steps: u64) -> bool {
        let every = self.run.spec.frame_interval(cell.final_time);
        self.frames(cell.id, every, steps as f64 * cell.parameters.dt, false)
    }

    fn frames(&self, cell: usize, every: Option<f64>, time: f64, may_lack: bool) -> bool {
        let Some((frames, every)) = self.trajectories.as_ref().zip(every) else {
            return true;
        };
        let mut saved = 0..self.run.spec.frames_by(time, every).min(self.frames);
        saved.all(|frame| is_whole(frames, &[cell, frame], may_lack))
    }
}

fn is_whole(reader: &FieldReader, place: &[usize], may_lack: bool) -> bool {
    reader.is_stored(place).is_ok_and(|is_stored| is_stored || may_lack)
}

impl Run {
    /// What is damaged in this complete run, in words, if anything is.
    pub fn damage(&self) -> Option<String> {
        use rayon::prelude::*;

        let cells = || -> Result<(Vec<usize>, usize)> {
            let (inspector, mut rows, mut cells, mut count) =
                (Inspector::new(self)?, self.each_whole_row()?, Vec::new(), 0);
            loop {
                let batch = rows.by_ref().take(256).collect::<Result<Vec<_>>>()?;
                if batch.is_empty() {
                    return Ok((cells, count));
                }
                count += batch.len();
                cells.par_extend(
                    batch.par_iter().filter(|row| !inspector.passes(row)).map(|row| row.cell),
                );
            }
        };
        match cells() {
            Ok((cells, count)) if cells.is_empty() => {
                self.lack_of_rows(count).or_else(|| self.damaged_file())
            }
            Ok((cells, _)) => Some(damaged_cells(&cells)),
            Err(error) => Some(error.to_string()),
        }
    }

    /// Returns a message if this run is complete but `count` rows are fewer than its cells.
    pub(super) fn lack_of_rows(&self, count: usize) -> Option<String> {
        let (cells, table) = (self.spec.cell_count(), self.dir.join(TABLE));
        (self.manifest.complete && self.spec.shard.is_none() && count < cells)
            .then(|| format!("{} has only {count} of the run's {cells} cells", table.display()))
    }

    /// Names a file of this complete run that is missing or changed.
    fn damaged_file(&self) -> Option<String> {
        let unsound = self.needed_files().into_iter().find(|path| !is_well_formed(path));
        let fault = unsound.map(|path| {
            let standing = if path.exists() { Standing::Changed } else { Standing::Missing };
            (path, standing)
        });
        match fault.or_else(|| self.ledger.faults().into_iter().next()) {
            Some((path, Standing::Missing)) => Some(format!("{} is missing", path.display())),
            Some((path, _)) => Some(format!("{} has been edited or damaged", path.display())),
            None => {
                self.ledger.has_damaged_record().then(|| "its record of files is damaged".into())
            }
        }
    }

    /// The tables, the metadata and the coordinates, which a run needs even if it has no record.
    fn needed_files(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self.tables().into_iter().map(|name| self.dir.join(name)).collect();
        for group in self.groups().into_iter().filter(|group| self.dir.join(&group.name).exists()) {
            let root = self.dir.join(&group.name);
            let coordinates = group.dimensions().into_iter().map(|name| root.join(name));
            paths.push(root.join(METADATA));
            paths.extend(group.arrays.iter().map(|name| root.join(name).join(METADATA)));
            paths
                .extend(coordinates.flat_map(|folder| [folder.join(METADATA), folder.join("c.0")]));
        }
        paths
    }
}

/// Returns whether a table, a metadata file or a coordinate array looks complete from its own
/// bytes. No stronger check is possible for a file that is not on record.
fn is_well_formed(path: &Path) -> bool {
    let check = |mut file: File| match path.extension().and_then(|ending| ending.to_str()) {
        Some("json") => {
            Ok(serde_json::from_reader::<_, serde_json::Value>(BufReader::new(file)).is_ok())
        }
        Some("parquet") => file
            .seek(SeekFrom::End(-4))
            .and_then(|_| io::read_to_string(file))
            .map(|end| end == "PAR1"),
        _ => zstd::decode_all(file).map(|values| !values.is_empty()),
    };
    File::open(path).and_then(check).unwrap_or(false)
}

/// Returns a message that the fields of `cells` are damaged, which names the first ten of them.
pub(crate) fn damaged_cells(cells: &[usize]) -> String {
    let named: Vec<_> = cells.iter().take(10).map(usize::to_string).collect();
    let more = if cells.len() > named.len() {
        format!(" and {} more", cells.len() - named.len())
    } else {
        String::new()
    };
    let noun = if cells.len() == 1 { "cell" } else { "cells" };
    format!("a stored field or frame of {noun} {}{more} is missing or damaged", named.join(", "))
}
