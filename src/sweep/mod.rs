//! Running a sweep: scheduling, early stopping and resuming, written once for every engine.

mod batches;
mod branch_request;
mod cell;
mod hardware;
#[cfg(test)]
#[path = "../../benches/internal/host.rs"]
mod host;
mod merge;
mod options;
mod passes;
mod plan;
mod progress;
mod search;
mod state;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::time::Instant;

use parking_lot::Mutex;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::spec::Spec;
use crate::store::{Inspector, Run, RunWriter, Timings, damaged_cells};
pub(crate) use branch_request::{BranchRequest, NamedSpan};
use cell::starts::Starts;
pub(crate) use cell::starts::{earlier_cell, final_field, first_field, resolve};
pub(crate) use hardware::backend::{Backend, processor_name};
pub(crate) use hardware::choice::{Choice, Preference, Workload};
pub(crate) use hardware::speed::stepping_rate;
pub(crate) use merge::merge;
pub use options::Existing;
pub(crate) use options::{CHECKPOINT_EVERY, Options};
pub(crate) use plan::directory::{Found, adapted, check};
pub(crate) use plan::estimate::Estimate;
use plan::extension::Extension;
pub(crate) use plan::forecast::{Forecast, TIMED_CELLS};
use plan::rounds::Rounds;
pub use progress::Report;
pub(crate) use progress::{Observer, Progress};
pub(crate) use search::Searcher;
use state::RunningSweep;

/// Runs what is left of the sweep `spec` in `dir`. Returns the complete run, and whether there was
/// anything to do.
pub(crate) fn run(spec: &Spec, dir: &Path, options: &Options) -> Result<(Run, bool)> {
    let started = Instant::now();
    let mut found = prepare(spec, dir, options)?;
    let is_sound = |run: &Run| {
        run.damage().inspect(|damage| log::warn!("{damage}; mending {}", dir.display())).is_none()
    };
    if let Some(run) = found.take_if(|run| run.manifest.complete && is_sound(run)) {
        log::info!(
            "{} already holds this sweep, run on {}",
            dir.display(),
            run.manifest.hardware.adapter
        );
        return Ok((run, false));
    }
    let whole = Spec { shard: None, ..spec.clone() };
    let whole = options
        .round_of
        .map(|dir| Run::matching(dir, &whole, &Starts::load(spec)?.digests()))
        .transpose()?
        .flatten();
    let earlier = found.as_ref().or(whole.as_ref());
    let numbering = earlier.map(|run| run.spec.numbering.clone()).unwrap_or_default();
    let spec = &Spec { numbering, ..spec.clone() };
    let starts = Starts::load(spec)?;
    let preference = options.hardware.after(earlier.map(|run| run.manifest.hardware.clone()));
    let backend = preference.prepare(&spec.alike(&spec.some_cells(1)[0].numerics))?;
    let hardware = backend.hardware();
    log::info!("running on {hardware}");
    if let Some(earlier) = preference.earlier.as_ref().filter(|&earlier| *earlier != hardware) {
        log::info!("note: the earlier run was on {earlier}, so rounding may differ from it");
    }
    let mut sweep =
        RunningSweep { preference, ..RunningSweep::new(spec, dir, options, starts, backend)? };
    let journal = sweep.writer.journal();
    let done = journal.cells().filter(|&(cell, _)| journal.finished(cell).is_some()).count();
    drop(journal);
    if done > 0 && options.existing != Existing::Extend {
        log::info!("resuming: {done} cells are done");
    }
    let outcome = sweep.announce_if_long(done).and_then(|()| sweep.run(whole.as_ref()));
    for backend in sweep.backends.get_mut().values() {
        sweep.writer.run.credit(backend.hardware());
    }
    let timings = *sweep.timings.get_mut();
    let closed = sweep.writer.close(
        outcome.is_ok(),
        Timings { wall_seconds: started.elapsed().as_secs_f64(), ..timings },
    );
    outcome.and(closed).map(|run| (run, true)).map_err(|error| Error::Unfinished(Box::new(error)))
}

impl<'a> RunningSweep<'a> {
    /// `backend` is the backend for the sweep's first cell.
    fn new(
        spec: &'a Spec,
        dir: &Path,
        options: &'a Options,
        starts: Starts<'a>,
        backend: Backend,
    ) -> Result<Self> {
        let engine =
            (backend.scheme.grid.mesh, backend.scheme.integrator, backend.scheme.precision);
        Ok(Self {
            spec,
            options,
            preference: options.hardware.clone(),
            writer: RunWriter::open(dir, spec, starts.digests(), backend.hardware())?,
            backends: Mutex::new([(engine, backend.into())].into()),
            starts,
            searcher: Searcher::new(spec),
            rounds: Rounds::new(spec),
            earlier: None,
            timings: Mutex::default(),
        })
    }

    /// Runs all passes. `whole` is the run that [`Options::round_of`] names, if it exists yet.
    fn run(&mut self, whole: Option<&Run>) -> Result<()> {
        let one_round = self.options.round_of.is_some();
        let mut round = match whole.map(Run::journal).transpose()? {
            Some(Some(journal)) => self.rounds.first_unfinished(|cell| journal.finished(cell))?,
            Some(None) => None,
            None => self.rounds.next(|_| None)?,
        };
        self.writer.reserve(self.rounds.cells())?;
        self.earlier =
            self.spec.is_path().then(|| whole.unwrap_or(&self.writer.run).fields()).transpose()?;
        while let Some(mut cells) = round {
            let (known, title) = (self.rounds.cells(), self.title(cells[0]));
            if let Some(shard) = self.spec.shard {
                cells = shard.share(self.spec, &self.rounds.points, cells);
            }
            self.forget_damaged(&cells)?;
            self.simulate(cells, &title)?;
            round = if one_round {
                None
            } else {
                self.rounds.next(|cell| self.writer.journal().entry(cell))?
            };
            if self.rounds.cells() > known {
                self.writer.reserve(self.rounds.cells())?;
            }
        }
        if self.spec.lyapunov {
            self.find_exponents()?;
        }
        if self.spec.verify {
            self.verify()?;
        }
        Ok(())
    }

    /// Forgets the rows of any of `cells` whose fields are damaged, so that those cells run again.
    fn forget_damaged(&self, cells: &[usize]) -> Result<()> {
        let rows = cells.par_iter().filter_map(|&cell| {
            let journal = self.writer.journal();
            journal.entry(cell).map(|entry| journal.row(entry))
        });
        let inspector = Inspector::new(&self.writer.run)?;
        let damaged = rows.filter_map(|row| {
            row.map(|row| (!inspector.passes(&row)).then_some(row.cell)).transpose()
        });
        let damaged = damaged.collect::<Result<Vec<_>>>()?;
        if !damaged.is_empty() {
            log::warn!("{}; running that again", damaged_cells(&damaged));
        }
        damaged.into_iter().for_each(|cell| self.writer.journal().forget(cell));
        Ok(())
    }

    /// What to call the round that begins with this cell.
    fn title(&self, first: usize) -> String {
        match self.spec.point_of(first) {
            stop if self.spec.is_path() => {
                format!("stop {}/{}", stop + 1, self.rounds.points.len())
            }
            0 => "sweep".into(),
            _ => "refine".into(),
        }
    }
}

/// Makes `dir` ready for `spec`, removing or extending an earlier run as the options say. Returns
/// the run of `spec` that is then there, finished or not, if there is one.
fn prepare(spec: &Spec, dir: &Path, options: &Options) -> Result<Option<Run>> {
    match check(spec, dir, options)? {
        Found::Nothing => Ok(None),
        Found::Same(run) => Ok(Some(run)),
        Found::Unwanted(run) => {
            // Unavailable hardware could still refuse the new sweep, so that is checked before the
            // old run is removed.
            options.hardware.prepare(&spec.alike(&spec.some_cells(1)[0].numerics))?;
            run.remove().map(|()| None)
        }
        Found::Smaller(run) => {
            let is_whole = run.manifest.complete && run.damage().is_none();
            let finishing = Options { existing: Existing::Resume, ..options.clone() };
            let run = if is_whole { run } else { self::run(&run.spec, dir, &finishing)?.0 };
            Extension::new(&run, spec, &Starts::load(spec)?.digests())?.begin()?;
            Run::open(dir).map(Some)
        }
    }
}
