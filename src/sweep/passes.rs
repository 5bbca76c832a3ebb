//! The three passes over a sweep's cells: simulation, verification on a finer mesh, and Lyapunov
//! exponents.

use std::sync::atomic::Ordering;

use super::RunningSweep;
use super::batches::Pass;
use super::cell::flaws;
use super::cell::simulation::Simulation;
use super::cell::stopping::UniformStates;
use super::cell::task::{Checkpoint, Exponent, Finished, Task, Yield};
use super::cell::twins;
use super::cell::twins::Twins;
use crate::classify::Outcome;
use crate::domain::Field;
use crate::error::{Error, Result};
use crate::measure::ConvergenceMetrics;
use crate::spec::{Cell, Retries};
use crate::store::{self, Inspector, Row, Status, damaged_cells, space_time_of};

/// The file that holds the flaws of a cell that is to be run again.
fn retries_file(cell: usize) -> String {
    format!("{cell}.retries")
}

impl RunningSweep<'_> {
    /// Runs `cells`, and retries any whose automatic settings prove to have a flaw.
    pub fn simulate(&self, mut cells: Vec<usize>, mut title: &str) -> Result<()> {
        let (spec, writer) = (self.spec, &self.writer);
        let inspector = Inspector::new(&writer.run)?;
        let begin = |cell: &Cell, mut checkpoint: Option<Checkpoint>| {
            let has_lost_frames =
                |state: &mut Checkpoint| !inspector.passes_so_far(cell, state.position.step);
            if checkpoint.take_if(has_lost_frames).is_some() {
                log::warn!("{}; running that again", damaged_cells(&[cell.id]));
            }
            Ok(Box::new(match checkpoint {
                Some(checkpoint) => Simulation::resume(spec, cell, checkpoint, Some(&writer.run)),
                None if let Some(longer) = self.carried_on(cell)? => longer,
                None => Simulation::new(spec, cell, self.start(cell)?, Some(&writer.run)),
            }) as Box<dyn Task>)
        };
        let finish = |cell: &Cell, yielded| match yielded {
            Yield::Frame(frame, field) => writer.put_frame(cell.id, frame, &field),
            Yield::Finished(finished) => self.conclude(cell, &finished),
            _ => Ok(()),
        };
        let pass = Pass {
            name: "sweep",
            cell: &|id| self.next_attempt(id),
            checkpoint_len: Simulation::checkpoint_len,
            begin: &begin,
            finish: &finish,
        };
        loop {
            cells.retain(|&cell| writer.journal().finished(cell).is_none());
            if cells.is_empty() {
                return Ok(());
            }
            self.carry_out(&pass, cells.clone(), std::mem::replace(&mut title, "retry"))?;
        }
    }

    /// Stores a cell's result, or else why it is to be run again.
    fn conclude(&self, cell: &Cell, finished: &Finished) -> Result<()> {
        let (spec, writer) = (self.spec, &self.writer);
        let mut row = self.describe(cell, finished);
        let flaws = flaws::of(spec, cell, &row, &finished.field)?;
        if let Some(position) = cell.retries.after(spec, &cell.numerics, &flaws) {
            let retries = store::Checkpoint { position, values: Vec::new() };
            return writer.put_checkpoint(&retries_file(cell.id), &retries);
        }
        row.attempts.flaw = flaws.first().copied();
        if let Some(every) = spec.frame_interval(cell.numerics.time)
            && row.status == Status::Diverged
            && cell.retries.attempts > 0
        {
            // An earlier attempt may have saved later frames, which must be overwritten.
            let missing = Field::uniform(spec.grid.mesh, &vec![f64::NAN; spec.model.species.len()]);
            let mut frames = spec.frames_by(row.t_end, every)..spec.frames();
            frames.try_for_each(|frame| writer.put_frame(cell.id, frame, &missing))?;
        }
        if let Some(field) = space_time_of(finished.field.mesh, &finished.history) {
            writer.put_space_time(cell.id, &field)?;
        }
        writer.put_field(cell.id, cell.numerics, &finished.field)?;
        writer.put_row(&row)
    }

    /// Repeats each cell that is not yet verified with dx / 2 and dt / 4.
    pub fn verify(&self) -> Result<()> {
        let journal = self.writer.journal();
        let cells =
            journal.cells().filter(|(_, entry)| !entry.is_verified).map(|(cell, _)| cell).collect();
        drop(journal);
        let spec = self.spec;
        let begin = |cell: &Cell, checkpoint| {
            Ok(Box::new(match checkpoint {
                Some(checkpoint) => Simulation::resume(spec, cell, checkpoint, None),
                None => {
                    let start = self.start(&self.as_it_ran(cell.id)?)?;
                    Simulation::new(spec, cell, start.upsampled(cell.numerics.grid.mesh), None)
                }
            }) as Box<dyn Task>)
        };
        let finish = |cell: &Cell, yielded| {
            let Yield::Finished(finished) = yielded else { return Ok(()) };
            let refined = self.describe(cell, &finished);
            self.writer.amend(cell.id, |row| {
                row.regime_refined = refined.regime.name;
                row.pattern_refined = refined.pattern.name;
                row.refined_gauge = ConvergenceMetrics::of(&refined.features);
                row.compare_with_refined();
            })
        };
        let pass = Pass {
            name: "verify",
            cell: &|id| Ok(self.as_it_ran(id)?.refined(spec)),
            checkpoint_len: Simulation::checkpoint_len,
            begin: &begin,
            finish: &finish,
        };
        self.carry_out(&pass, cells, "verify")
    }

    /// Gives every cell that has not diverged its Lyapunov exponent.
    pub fn find_exponents(&self) -> Result<()> {
        let (spec, fields) = (self.spec, self.writer.run.fields()?);
        let field = |cell: &Cell| match cell.numerics.grid.mesh {
            mesh if mesh == spec.grid.mesh => fields.field(&[cell.id]),
            mesh => self.writer.run.fields_on(mesh)?.field(&[cell.id]),
        };
        let record = |cell: usize, exponent: Option<Exponent>| {
            self.writer.amend(cell, |row| {
                (row.lyapunov, row.lyapunov_error) =
                    exponent.map(|found| (found.value, found.error)).unzip()
            })
        };
        let lacking: Vec<_> = self
            .writer
            .journal()
            .cells()
            .filter(|(_, entry)| entry.outcome != Outcome::Diverged && !entry.has_lyapunov)
            .collect();
        let mut cells = Vec::new();
        for (id, _) in lacking {
            let cell = &self.as_it_ran(id)?;
            match twins::exact_exponent(&UniformStates::new(spec, cell), &field(cell)?) {
                _ if self.options.stop.load(Ordering::Relaxed) => return Err(Error::Interrupted),
                None => cells.push(id),
                exact => record(id, exact)?,
            }
        }
        let begin = |cell: &Cell, checkpoint| {
            Ok(Box::new(match checkpoint {
                Some(checkpoint) => Twins::resume(spec, cell, checkpoint),
                None => Twins::new(spec, cell, field(cell)?),
            }) as Box<dyn Task>)
        };
        let finish = |cell: &Cell, yielded| {
            if let Yield::Exponent(exponent) = yielded { record(cell.id, exponent) } else { Ok(()) }
        };
        let pass = Pass {
            name: "lyapunov",
            cell: &|id| self.as_it_ran(id),
            checkpoint_len: Twins::checkpoint_len,
            begin: &begin,
            finish: &finish,
        };
        self.carry_out(&pass, cells, "lyapunov")
    }

    fn next_attempt(&self, id: usize) -> Result<Cell> {
        let retries = match self.spec.may_retry() {
            true => self.writer.checkpoint::<Retries>(&retries_file(id), 0)?,
            false => None,
        };
        let retries = retries.map(|stored| stored.position).unwrap_or_default();
        Ok(self.starts.walled(self.spec.cell_after(&self.rounds.points, id, retries)))
    }

    /// A finished cell, with the settings of its last attempt.
    fn as_it_ran(&self, id: usize) -> Result<Cell> {
        let journal = self.writer.journal();
        let Row { parameters, numerics, .. } =
            journal.row(journal.entry(id).expect("it has finished"))?;
        drop(journal);
        let mut cell = self.spec.cell(&self.rounds.points, id);
        cell.numerics = numerics;
        cell.parameters = parameters;
        Ok(cell)
    }

    fn start(&self, cell: &Cell) -> Result<Field> {
        match (&self.earlier, self.spec.point_of(cell.id).checked_sub(1)) {
            (Some(fields), Some(stop)) => {
                let before = self.spec.cell_at(stop, self.spec.variant_of(cell.id));
                Ok(self.starts.continued(cell, fields.field(&[before])?))
            }
            _ => Ok(self.starts.field(cell)),
        }
    }
}
