//! The three passes over a sweep's cells: simulating them, verifying them and their exponents.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use super::Options;
use super::backend::Backend;
use super::driver::{Task, Work, Yield};
use super::progress::Progress;
use super::rounds::Rounds;
use super::simulation::{Finished, Simulation};
use super::starts::Starts;
use super::twins::{self, Exponent, Twins};
use crate::classify::{self, Domain, Label};
use crate::error::{Error, Result};
use crate::measure::{Features, Instrument};
use crate::model::Field;
use crate::spec::{Cell, Spec};
use crate::store::{
    Checkpoint, Direction, FieldReader, Inspector, Linear, Row, RunWriter, Status, Timings,
    damaged_cells,
};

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
    finish: &'a (dyn Fn(Cell, Yield) -> Result<()> + Sync),
}

impl Sweep<'_> {
    pub fn simulate(&self, cells: Vec<usize>, title: &str) -> Result<()> {
        let (spec, writer) = (self.spec, &self.writer);
        let instrument = Instrument::on(&spec.grid);
        let inspector = Inspector::new(&writer.run)?;
        let begin = |cell: Cell, mut checkpoint: Option<Checkpoint>| {
            let has_lost_frames = |state: &mut Checkpoint| {
                !inspector.passes_so_far(cell.id, cell.parameters.dt, state.position.step)
            };
            if checkpoint.take_if(has_lost_frames).is_some() {
                say!("warning: {}; running that again", damaged_cells(&[cell.id]));
            }
            self.simulation(spec, cell, checkpoint)
        };
        let finish = |cell: Cell, yielded| match yielded {
            Yield::Frame(frame, field) => writer.put_frame(cell.id, frame, &field),
            Yield::Finished(finished) => {
                writer.put_field(cell.id, &finished.field)?;
                writer.put_row(&self.describe(&cell, &finished, &instrument))
            }
            _ => Ok(()),
        };
        let checkpoint_len = Simulation::checkpoint_len(spec.grid.mesh);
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
        let wish = self.options.hardware.after(Some(self.backend.hardware()));
        let (backend, instrument) = (&wish.prepare(spec)?, Instrument::on(&spec.grid));
        let begin = |cell, checkpoint| self.simulation(spec, cell, checkpoint);
        let finish = |cell: Cell, yielded| {
            let Yield::Finished(finished) = yielded else { return Ok(()) };
            let regime = self.examine(&finished, &instrument).1.regime;
            self.writer.amend(cell.id, |row| {
                row.regime_refined = regime;
                row.compare_with_refined();
            })
        };
        let checkpoint_len = Simulation::checkpoint_len(spec.grid.mesh);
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
            .filter(|(_, entry)| entry.regime.is_some() && !entry.has_lyapunov)
            .collect();
        let mut cells = Vec::new();
        for (cell, _) in lacking {
            match twins::exact_exponent(
                &spec.grid,
                &spec.cell(&self.rounds.points, cell).parameters,
                &fields.field(&[cell])?,
            ) {
                _ if self.options.stop.load(Ordering::Relaxed) => return Err(Error::Interrupted),
                None => cells.push(cell),
                exact => record(cell, exact)?,
            }
        }
        let begin = |cell: Cell, checkpoint| {
            Ok(Box::new(match checkpoint {
                Some(checkpoint) => Twins::resume(&spec.grid, cell.parameters, checkpoint),
                None => Twins::new(&spec.grid, cell.parameters, fields.field(&[cell.id])?),
            }) as Box<dyn Task>)
        };
        let finish = |cell: Cell, yielded| {
            if let Yield::Exponent(exponent) = yielded { record(cell.id, exponent) } else { Ok(()) }
        };
        let checkpoint_len = Twins::checkpoint_len(spec.grid.mesh);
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
        let (cell, checkpoint) =
            (|id| pass.spec.cell(&self.rounds.points, id), |id| format!("{id}.{}", pass.name));
        let next = || {
            let Some(&id) = cells.get(taken.fetch_add(1, Ordering::Relaxed)) else {
                return Ok(None);
            };
            Ok(Some((
                id,
                (pass.begin)(cell(id), writer.checkpoint(&checkpoint(id), pass.checkpoint_len)?)?,
            )))
        };
        let store = |(id, yielded): (usize, Yield)| match yielded {
            Yield::Checkpoint(state) => writer.put_checkpoint(&checkpoint(id), &state),
            Yield::Frame(..) => (pass.finish)(cell(id), yielded),
            result => (pass.finish)(cell(id), result)
                .and_then(|()| writer.drop_checkpoint(&checkpoint(id))),
        };
        let Options { checkpoint_every, stop, progress, .. } = *self.options;
        let (mesh, progress) = (pass.spec.grid.mesh, Progress::new(title, cells.len(), progress));
        let outcome = pass.backend.run(
            &Work { mesh, next: &next, store: &store, checkpoint_every, stop, progress: &progress },
            cells.len(),
        );
        let (finished, steps) = progress.finish();
        self.timings.lock().expect("no holder panics").updates +=
            steps as f64 * mesh.points() as f64;
        outcome.and(if finished == cells.len() { Ok(()) } else { Err(Error::Interrupted) })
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
            None if spec.grid == self.spec.grid => {
                Simulation::new(spec, cell.parameters, self.start(&cell)?)
            }
            None => {
                Simulation::new(spec, cell.parameters, self.start(&cell)?.upsampled(spec.grid.mesh))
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

    fn examine(&self, finished: &Finished, instrument: &Instrument) -> (Features, Label) {
        if finished.status == Status::Diverged {
            return Default::default();
        }
        let started = Instant::now();
        let mut features = instrument.measure(&finished.field.u, &finished.history);
        features.motion.travel = Some(finished.travel);
        let v_max = finished.field.v.iter().copied().reduce(f32::max).map(f64::from);
        let label = if self.spec.spatial_map {
            Label::spatial_map()
        } else {
            classify::label(&features, Domain::of(&self.spec.grid)).given_v(v_max)
        };
        self.timings.lock().expect("no holder panics").measure_seconds +=
            started.elapsed().as_secs_f64();
        (features, label)
    }

    fn describe(&self, cell: &Cell, finished: &Finished, instrument: &Instrument) -> Row {
        let (spec, parameters, sound) =
            (self.spec, cell.parameters, finished.status != Status::Diverged);
        let (features, label) = self.examine(finished, instrument);
        let (point, v) =
            (cell.id / spec.cells_per_point(), finished.field.v.iter().copied().map(f64::from));
        let direction =
            if 2 * point < self.rounds.points.len() { Direction::Forth } else { Direction::Back };
        Row {
            cell: cell.id,
            feed: parameters.rates.feed,
            kill: parameters.rates.kill,
            du: parameters.diffusion.du,
            dv: parameters.diffusion.dv,
            dt: parameters.dt,
            start: spec.starts[cell.start].to_string(),
            seed: spec.seed,
            replicate: cell.replicate,
            status: finished.status,
            t_end: finished.t_end,
            label,
            linear: Linear::new(&parameters),
            v_mean: sound.then(|| v.clone().sum::<f64>() / v.len() as f64),
            v_max: v.reduce(f64::max).filter(|_| sound),
            features,
            refine_level: (spec.refine > 0).then(|| self.rounds.levels[point]),
            path_stop: spec.path.then_some(point),
            direction: spec.path.then_some(direction),
            ..Row::default()
        }
    }
}
