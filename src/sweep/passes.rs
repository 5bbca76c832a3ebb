//! The three passes over a sweep's cells: simulating them, verifying them and their exponents.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Options;
use super::backend::Backend;
use super::driver::Work;
use super::progress::Progress;
use super::rounds::Rounds;
use super::simulation::Simulation;
use super::starts::Starts;
use super::stopping::Rests;
use super::task::{Checkpoint, Exponent, Task, Yield};
use super::twins::{self, Twins};
use crate::classify::Outcome;
use crate::domain::Field;
use crate::error::{Error, Result};
use crate::measure::{Analyser, Gauge};
use crate::spec::{Cell, Spec};
use crate::store::{FieldReader, Inspector, RunWriter, Timings, damaged_cells};

pub(super) struct Sweep<'a> {
    pub spec: &'a Spec,
    pub options: &'a Options<'a>,
    pub starts: Starts<'a>,
    pub backend: Backend,
    pub rounds: Rounds<'a>,
    pub writer: RunWriter,
    /// Where the earlier stops of a path are stored.
    pub earlier: Option<FieldReader>,
    pub timings: Mutex<Timings>,
}

/// One pass: how it makes a cell's task, and what it does with the result.
struct Pass<'a> {
    name: &'static str,
    spec: &'a Spec,
    backend: &'a Backend,
    checkpoint_len: usize,
    begin: &'a (dyn Fn(Cell, Option<Checkpoint>) -> Result<Box<dyn Task>> + Sync),
    finish: &'a (dyn Fn(usize, Yield) -> Result<()> + Sync),
}

impl Sweep<'_> {
    pub fn simulate(&self, cells: Vec<usize>, title: &str) -> Result<()> {
        let (spec, writer) = (self.spec, &self.writer);
        let analyser = Analyser::on(&spec.grid);
        let inspector = Inspector::new(&writer.run)?;
        let begin = |cell: Cell, mut checkpoint: Option<Checkpoint>| {
            let has_lost_frames = |state: &mut Checkpoint| {
                !inspector.passes_so_far(cell.id, cell.parameters.dt, state.position.step)
            };
            if checkpoint.take_if(has_lost_frames).is_some() {
                log::warn!("{}; running that again", damaged_cells(&[cell.id]));
            }
            self.simulation(spec, cell, checkpoint)
        };
        let finish = |id: usize, yielded| match yielded {
            Yield::Frame(frame, field) => writer.put_frame(id, frame, &field),
            Yield::Finished(finished) => {
                writer.put_field(id, &finished.field)?;
                writer.put_row(&self.describe(self.cell(id), &finished, &analyser))
            }
            _ => Ok(()),
        };
        let checkpoint_len = Simulation::checkpoint_len(spec);
        self.carry_out(
            &Pass {
                name: "sweep",
                spec,
                backend: &self.backend,
                checkpoint_len,
                begin: &begin,
                finish: &finish,
            },
            cells,
            title,
        )
    }

    /// Repeats the cells that have not been, at half of dx and a quarter of dt.
    pub fn verify(&self) -> Result<()> {
        let cells: Vec<_> = self
            .writer
            .journal()
            .cells()
            .filter(|(_, entry)| !entry.is_verified)
            .map(|(cell, _)| cell)
            .collect();
        let spec = &self.spec.refined();
        let preference = self.options.hardware.after(Some(self.backend.hardware()));
        let (backend, analyser) = (&preference.prepare(spec)?, Analyser::on(&spec.grid));
        let begin = |mut cell: Cell, checkpoint| {
            cell.parameters.dt /= 4.0;
            self.simulation(spec, cell, checkpoint)
        };
        let finish = |id: usize, yielded| {
            let Yield::Finished(finished) = yielded else { return Ok(()) };
            let (features, label) = self.examine(&finished, &analyser);
            self.writer.amend(id, |row| {
                row.refined = Some(label.outcome()).filter(|&outcome| outcome != Outcome::Diverged);
                row.refined_gauge = Gauge::of(&features);
                row.compare_with_refined();
            })
        };
        let checkpoint_len = Simulation::checkpoint_len(spec);
        self.carry_out(
            &Pass { name: "verify", spec, backend, checkpoint_len, begin: &begin, finish: &finish },
            cells,
            "verify",
        )
    }

    /// Gives every cell that has not diverged its Lyapunov exponent.
    pub fn find_exponents(&self) -> Result<()> {
        let (spec, fields) = (self.spec, self.writer.run.fields()?);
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
        for (cell, _) in lacking {
            let parameters = self.cell(cell).parameters;
            let rests = Rests::new(spec, &parameters, &spec.scales(&parameters.values));
            match twins::exact_exponent(&rests, &fields.field(&[cell])?) {
                _ if self.options.stop.load(Ordering::Relaxed) => return Err(Error::Interrupted),
                None => cells.push(cell),
                exact => record(cell, exact)?,
            }
        }
        let begin = |cell: Cell, checkpoint| {
            Ok(Box::new(match checkpoint {
                Some(checkpoint) => Twins::resume(spec, cell.parameters, checkpoint),
                None => Twins::new(spec, cell.parameters, fields.field(&[cell.id])?),
            }) as Box<dyn Task>)
        };
        let finish = |id: usize, yielded| {
            if let Yield::Exponent(exponent) = yielded { record(id, exponent) } else { Ok(()) }
        };
        let checkpoint_len = Twins::checkpoint_len(spec);
        self.carry_out(
            &Pass {
                name: "lyapunov",
                spec,
                backend: &self.backend,
                checkpoint_len,
                begin: &begin,
                finish: &finish,
            },
            cells,
            "lyapunov",
        )
    }

    fn carry_out(&self, pass: &Pass, mut cells: Vec<usize>, title: &str) -> Result<()> {
        if cells.is_empty() {
            return Ok(());
        }
        // Costly cells cluster in the plane. Scattering them evens out the load and the ETA.
        cells.sort_by_key(|&id| (id as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let (taken, writer) = (AtomicUsize::new(0), &self.writer);
        let checkpoint = |id| format!("{id}.{}", pass.name);
        let next = || {
            let Some(&id) = cells.get(taken.fetch_add(1, Ordering::Relaxed)) else {
                return Ok(None);
            };
            Ok(Some((
                id,
                (pass.begin)(
                    self.cell(id),
                    writer.checkpoint(&checkpoint(id), pass.checkpoint_len)?,
                )?,
            )))
        };
        let store = |(id, yielded): (usize, Yield)| match yielded {
            Yield::Checkpoint(state) => writer.put_checkpoint(&checkpoint(id), &state),
            Yield::Frame(..) => (pass.finish)(id, yielded),
            result => {
                (pass.finish)(id, result).and_then(|()| writer.drop_checkpoint(&checkpoint(id)))
            }
        };
        let Options { checkpoint_every, stop, observer, .. } = *self.options;
        let (mesh, progress) = (pass.spec.grid.mesh, Progress::new(title, cells.len(), observer));
        let outcome = pass.backend.run(
            &Work {
                mesh,
                species: pass.spec.model.species.len(),
                next: &next,
                store: &store,
                checkpoint_every,
                stop,
                progress: &progress,
            },
            cells.len(),
        );
        let (finished, steps) = progress.finish();
        self.timings.lock().expect("no holder panics").updates +=
            steps as f64 * mesh.points() as f64;
        outcome.and(if finished == cells.len() { Ok(()) } else { Err(Error::Interrupted) })
    }

    fn cell(&self, id: usize) -> Cell {
        self.starts.walled(self.spec.cell(&self.rounds.points, id))
    }

    /// The task of simulating `cell` under `spec`, whose mesh may be finer than the sweep's.
    fn simulation(
        &self,
        spec: &Spec,
        cell: Cell,
        checkpoint: Option<Checkpoint>,
    ) -> Result<Box<dyn Task>> {
        Ok(Box::new(match checkpoint {
            Some(checkpoint) => Simulation::resume(spec, cell.parameters, checkpoint),
            None => {
                let start = self.start(&cell)?;
                let start = if spec.grid == self.spec.grid {
                    start
                } else {
                    start.upsampled(spec.grid.mesh)
                };
                Simulation::new(spec, cell.parameters, start)
            }
        }))
    }

    fn start(&self, cell: &Cell) -> Result<Field> {
        match (&self.earlier, cell.id.checked_sub(self.spec.cells_per_point())) {
            (Some(fields), Some(before)) => {
                Ok(self.starts.continued(cell, fields.field(&[before])?))
            }
            _ => Ok(self.starts.field(cell)),
        }
    }
}
