//! Running a sweep: scheduling, early stopping and resuming, written once for every engine.

mod backend;
mod driver;
mod progress;
mod schedule;
mod starts;
mod stopping;
mod task;

use std::num::NonZero;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::classify::{self, Label};
use crate::error::{Error, Result};
use crate::measure::{Features, Instrument};
use crate::model::Rates;
use crate::spec::Spec;
use crate::store::{Linear, Row, Run, RunWriter, Status, Timings};
pub(crate) use backend::{Backend, Choice, processor_name};
use driver::Work;
use progress::Progress;
use starts::Starts;
use task::{Delivery, Finished, Task};

/// How a sweep is run. None of it changes what the sweep is.
pub(crate) struct Options<'a> {
    pub backend: Choice,
    pub threads: Option<NonZero<usize>>,
    pub checkpoint_every: Duration,
    /// Set this to end the sweep early with everything kept.
    pub stop: &'a AtomicBool,
}

/// Runs what is left of the sweep `spec` in `dir`, and returns the complete run.
pub(crate) fn run(spec: &Spec, dir: &Path, options: &Options) -> Result<Run> {
    let (started, starts) = (Instant::now(), Starts::load(spec)?);
    if let Some(run) = Run::matching(dir, spec, &starts.digests())?.filter(|run| run.manifest.complete) {
        eprintln!("{} already holds this sweep, run on {}", dir.display(), run.manifest.hardware.adapter);
        return Ok(run);
    }
    let backend = Backend::new(options.backend, options.threads, &spec.grid, spec.dt[0])?;
    let hardware = backend.hardware();
    eprintln!("running on {} ({}, {})", hardware.adapter, hardware.backend, hardware.kernel);
    let writer = RunWriter::open(dir, spec, starts.digests(), hardware)?;
    let mut sweep = Sweep { spec, options, starts, backend, writer, timings: Mutex::default() };
    let outcome = sweep.run_points(&spec.points());
    let timings = *sweep.timings.get_mut().expect("no holder panics");
    let timings = Timings { wall_seconds: started.elapsed().as_secs_f64(), ..timings };
    let closed = sweep.writer.close(outcome.is_ok(), timings);
    outcome.and(closed).map_err(|error| Error::Unfinished(Box::new(error)))
}

struct Sweep<'a> {
    spec: &'a Spec,
    options: &'a Options<'a>,
    starts: Starts<'a>,
    backend: Backend,
    writer: RunWriter,
    timings: Mutex<Timings>,
}

impl Sweep<'_> {
    fn run_points(&mut self, points: &[Rates]) -> Result<()> {
        let (spec, cells) = (self.spec, points.len() * self.spec.cells_per_point());
        self.writer.reserve(cells)?;
        let mut done = vec![false; cells];
        self.writer.run.rows()?.iter().filter(|row| row.cell < cells).for_each(|row| done[row.cell] = true);
        let mut waiting: Vec<_> = (0..cells).filter(|&id| !done[id]).collect();
        if waiting.len() < cells {
            eprintln!("resuming: {} of {cells} cells are done", cells - waiting.len());
        }
        // Costly cells cluster in the plane. Scattering them evens out the load and the ETA.
        waiting.sort_by_key(|&id| (id as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15));

        let taken = AtomicUsize::new(0);
        let next = || {
            let Some(&id) = waiting.get(taken.fetch_add(1, Ordering::Relaxed)) else { return Ok(None) };
            let cell = spec.cell(points, id);
            Ok(Some(match self.writer.checkpoint(id, spec.grid.mesh)? {
                Some(checkpoint) => Task::resume(spec, cell, checkpoint),
                None => Task::new(spec, cell, self.starts.field(&cell)),
            }))
        };
        let instrument = Instrument::new(spec.grid.mesh, spec.grid.dx(), spec.grid.boundary);
        let store = |delivery| match delivery {
            Delivery::Checkpoint(cell, checkpoint) => self.writer.put_checkpoint(cell, &checkpoint),
            Delivery::Finished(finished) => {
                self.writer.put_field(finished.cell.id, &finished.field)?;
                self.writer.put_row(&self.describe(finished, &instrument))
            }
        };
        let progress = Progress::new("sweep", waiting.len());
        let Options { checkpoint_every, stop, .. } = *self.options;
        let work = Work { mesh: spec.grid.mesh, next: &next, checkpoint_every, stop, progress: &progress };
        let outcome = self.backend.run(&work, waiting.len(), &store);
        let (finished, steps) = progress.finish();
        self.timings.get_mut().expect("no holder panics").updates += steps as f64 * spec.grid.mesh.points() as f64;
        outcome.and(if finished == waiting.len() { Ok(()) } else { Err(Error::Interrupted) })
    }

    fn describe(&self, finished: Finished, instrument: &Instrument) -> Row {
        let Finished { cell, status, t_end, field, history } = finished;
        // DUMP
        if let (Ok(dir), crate::measure::History::Sampled { tally, .. }) = (std::env::var("DUMP"), &history) {
            let all = [&field.u[..], tally.values()].concat();
            std::fs::write(format!("{dir}/{}.bin", cell.id), bytemuck::cast_slice::<f32, u8>(&all)).unwrap();
        }
        // END DUMP
        let (started, sound) = (Instant::now(), status != Status::Diverged);
        let features = if sound { instrument.measure(&field.u, history) } else { Features::default() };
        let label = if sound { classify::label(&features) } else { Label::default() };
        self.timings.lock().expect("no holder panics").measure_seconds += started.elapsed().as_secs_f64();
        let (parameters, v) = (cell.parameters, field.v.iter().copied().map(f64::from));
        Row {
            cell: cell.id,
            feed: parameters.rates.feed,
            kill: parameters.rates.kill,
            du: parameters.diffusion.du,
            dv: parameters.diffusion.dv,
            dt: parameters.dt,
            start: self.spec.starts[cell.start].to_string(),
            seed: self.spec.seed,
            replicate: cell.replicate,
            status,
            t_end,
            label,
            linear: Linear::new(&parameters),
            v_mean: sound.then(|| v.clone().sum::<f64>() / v.len() as f64),
            v_max: v.reduce(f64::max).filter(|_| sound),
            features,
        }
    }
}
