//! The three passes over a sweep's cells: simulation, verification on a finer mesh, and Lyapunov
//! exponents.

use std::sync::atomic::Ordering;

use serde::{Deserialize, Serialize};

use super::RunningSweep;
use super::batches::Pass;
use super::cell::simulation::Simulation;
use super::cell::stopping::UniformStates;
use super::cell::task::{Checkpoint, Exponent, Finished, Position, Task, Yield};
use super::cell::twins::Twins;
use super::cell::{flaws, twins};
use super::search::progress::SearchProgress;
use crate::classify::Outcome;
use crate::domain::{Field, Precision};
use crate::error::{Error, Result};
use crate::measure::ConvergenceMetrics;
use crate::model::Parameters;
use crate::spec::{Cell, Flaw, Retries};
use crate::store::{self, Inspector, Row, Status, damaged_cells, space_time_of};

/// Cells with an automatic time are finished in groups of this many, since the field of each waits on
/// the disk between its legs.
const GROUP: usize = 4096;

/// The file that says how a cell goes on.
fn retries_file(cell: usize) -> String {
    format!("{cell}.retries")
}

/// The header of that file. If the cell goes on from a field, that follows in float64.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Handover {
    #[serde(flatten)]
    retries: Retries,
    /// The sides of that field's mesh, and how far the cell had come.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reached: Option<([usize; 3], Position)>,
    #[serde(default)]
    search: SearchProgress,
}

impl RunningSweep<'_> {
    /// Runs `cells`, and retries any whose automatic settings prove to have a flaw.
    pub fn simulate(&self, cells: Vec<usize>, title: &str) -> Result<()> {
        let (spec, writer) = (self.spec, &self.writer);
        let inspector = Inspector::new(&writer.run)?;
        let begin = |cell: &Cell, mut checkpoint: Option<Checkpoint>| {
            let has_lost_frames =
                |state: &mut Checkpoint| !inspector.passes_so_far(cell, state.position.step);
            if checkpoint.take_if(has_lost_frames).is_some() {
                log::warn!("{}; running that again", damaged_cells(&[cell.id]));
            }
            // Another release may have chosen other numerics for the cell.
            let is_fixed = !spec.has_automatic_dt()
                && !spec.automatic.time
                && cell.numerics.interval <= cell.scales.time;
            let is_alike = |dt: Option<f64>| dt.map_or(is_fixed, |dt| dt == cell.parameters.dt);
            Ok(Box::new(match checkpoint.filter(|state| is_alike(state.position.dt)) {
                Some(checkpoint) => Simulation::resume(spec, cell, checkpoint, Some(&writer.run)),
                None if let Some(next_leg) = self.handed_over(cell)? => next_leg,
                None if let Some(longer) = self.carried_on(cell)? => longer,
                None => Simulation::new(spec, cell, self.start(cell)?, Some(&writer.run)),
            }) as Box<dyn Task>)
        };
        let finish = |cell: &Cell, yielded| match yielded {
            Yield::Frame(frame, field) => {
                writer.put_frame((cell.id, &cell.parameters, cell.numerics), frame, &field)
            }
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
        for group in cells.chunks(if spec.automatic.time { GROUP } else { usize::MAX }) {
            let (mut cells, mut title) = (group.to_vec(), title);
            loop {
                cells.retain(|&cell| writer.journal().finished(cell).is_none());
                if cells.is_empty() {
                    break;
                }
                self.carry_out(&pass, cells.clone(), std::mem::replace(&mut title, "retry"))?;
            }
        }
        Ok(())
    }

    /// Stores a cell's result, or else why it is to be run again.
    fn conclude(&self, cell: &Cell, finished: &Finished) -> Result<()> {
        let (spec, writer) = (self.spec, &self.writer);
        let stored = if cell.retries.nucleus.is_some() { self.handover(cell.id)? } else { None };
        let mut search = stored.map(|stored| stored.position.search).unwrap_or_default();
        if let Some(retries) =
            cell.retries.next_leg().filter(|_| finished.status == Status::Complete)
        {
            return self.hand_over(cell, retries, search, finished);
        }
        let mut row = self.describe(cell, finished);
        let flaws = flaws::of(spec, cell, || self.start(cell), (&row, finished))?;
        if let Some(retries) = cell.retries.after(
            spec,
            &cell.numerics,
            &flaws,
            flaws::least_intervals(spec, cell, &row),
        ) {
            return self.hand_over(cell, retries, search, finished);
        }
        let blows_up = row.status == Status::Diverged && cell.retries.count(Flaw::Diverged) > 1;
        row.attempts.flaw = if blows_up { Some(Flaw::BlowUp) } else { flaws.first().copied() };
        if spec.is_searched(cell.id)
            && let Some(nucleus) =
                self.searcher.next_start(cell, &mut search, &mut row, &finished.field)?
        {
            return self.hand_over(cell, cell.retries.restarted(nucleus), search, finished);
        }
        row.numerics.time = cell.final_time;
        row.relabel(spec);
        if let Some(every) = spec.frame_interval(cell.final_time)
            && row.status == Status::Diverged
            && cell.retries.serial() > 0
        {
            // An earlier attempt may have saved later frames, which must be overwritten.
            let missing = Field::uniform(spec.grid.mesh, &vec![f64::NAN; spec.model.species.len()]);
            let mut frames = spec.frames_by(row.t_end, every)..spec.frames();
            frames.try_for_each(|frame| writer.put_frame(row.origin(), frame, &missing))?;
        }
        if let Some(field) = space_time_of(finished.field.mesh, &finished.history) {
            writer.put_space_time(cell.id, &field)?;
        }
        writer.put_field(row.origin(), &finished.field)?;
        writer.put_row(&row)?;
        writer.drop_checkpoint(&retries_file(cell.id))
    }

    /// Stores how `cell` goes on, with its field unless it starts again.
    fn hand_over(
        &self,
        cell: &Cell,
        retries: Retries,
        search: SearchProgress,
        finished: &Finished,
    ) -> Result<()> {
        let Finished { field, position, .. } = finished;
        let reached = (retries.leg() > 0).then(|| (field.mesh.sides(), position.clone()));
        let values = reached.iter().flat_map(|_| Precision::Double.encode(&field.values)).collect();
        let handover =
            store::Checkpoint { position: Handover { retries, reached, search }, values };
        self.writer.put_checkpoint(&retries_file(cell.id), &handover)
    }

    fn handover(&self, id: usize) -> Result<Option<store::Checkpoint<Handover>>> {
        if self.spec.may_restart(id) {
            self.writer.checkpoint(&retries_file(id), None)
        } else {
            Ok(None)
        }
    }

    /// The simulation of a leg that goes on from the field of the one before.
    fn handed_over(&self, cell: &Cell) -> Result<Option<Simulation>> {
        let stored = if cell.retries.leg() > 0 { self.handover(cell.id)? } else { None };
        Ok(stored.and_then(|store::Checkpoint { position, values }| {
            let (sides, position) = position.reached?;
            let field = Field { mesh: sides.into(), values: Precision::Double.decode(&values) };
            Some(Simulation::go_on(&self.writer.run, cell, field, position))
        }))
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
                row.refined_metrics = ConvergenceMetrics::of(&refined.features);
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
            mesh if mesh == spec.grid.mesh => fields.field(&[cell.id]).map(Field::extended),
            mesh => self.writer.run.fields_on(mesh)?.field(&[cell.id]).map(Field::extended),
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
        let retries = self.handover(id)?.map(|stored| stored.position.retries).unwrap_or_default();
        Ok(self.starts.walled(self.spec.cell_after(&self.rounds.points, id, retries)))
    }

    /// A finished cell, with the settings of its last attempt.
    fn as_it_ran(&self, id: usize) -> Result<Cell> {
        let journal = self.writer.journal();
        let row = journal.row(journal.entry(id).expect("it has finished"))?;
        drop(journal);
        let retries = Retries::from(self.searcher.start_of(&row)?);
        let Row { parameters, numerics, .. } = row;
        let mut cell = self.spec.cell_after(&self.rounds.points, id, retries);
        // The row of an adaptive cell has its mean step, in place of its tick.
        let dt =
            if parameters.tolerance.is_some() { self.spec.tick(&numerics) } else { parameters.dt };
        (cell.numerics, cell.final_time) = (numerics, numerics.time);
        cell.parameters = Parameters { dt, ..parameters };
        Ok(cell)
    }

    fn start(&self, cell: &Cell) -> Result<Field> {
        self.spec.refuse_empty(&cell.numerics.grid, &cell.parameters.values)?;
        match (&self.earlier, self.spec.point_of(cell.id).checked_sub(1)) {
            (Some(fields), Some(stop)) => {
                let before = self.spec.cell_at(stop, self.spec.variant_of(cell.id));
                Ok(self.starts.continued(cell, fields.field(&[before])?))
            }
            _ => Ok(self.starts.field(cell)),
        }
    }
}
