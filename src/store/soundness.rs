//! Checking that the fields which a row or a checkpoint vouches for are really there, and whole.

use super::{FieldReader, Row, Run, SpaceTimes, Status};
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

    /// Whether the final field and every frame of this finished cell are whole.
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

    /// Whether the frames that a running cell has saved in its first `steps` steps are whole.
    pub fn passes_so_far(&self, cell: &Cell, steps: u64) -> bool {
        let every = self.run.spec.frame_interval(cell.numerics.time);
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

        let cells = || -> Result<Vec<usize>> {
            let (inspector, mut rows, mut cells) =
                (Inspector::new(self)?, self.each_whole_row()?, Vec::new());
            loop {
                let batch = rows.by_ref().take(1024).collect::<Result<Vec<_>>>()?;
                if batch.is_empty() {
                    return Ok(cells);
                }
                cells.par_extend(
                    batch.par_iter().filter(|row| !inspector.passes(row)).map(|row| row.cell),
                );
            }
        };
        match cells() {
            Ok(cells) if cells.is_empty() => None,
            Ok(cells) => Some(damaged_cells(&cells)),
            Err(error) => Some(error.to_string()),
        }
    }
}

/// Names the first few of `cells`.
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
