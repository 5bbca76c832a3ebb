//! Parameter sweeps, which write their results to a run directory.

use std::fmt;
use std::num::NonZero;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use super::{Error, Result, Run, Settings};
use crate::sweep::{
    self, CHECKPOINT_EVERY, Choice, Existing, Observer, Options, Preference, Report,
};

static NEVER: AtomicBool = AtomicBool::new(false);

/// A sweep runs every simulation (or cell) that its [`Settings`] describe, labels each result, and
/// writes a run directory without figures.
///
/// ```
/// use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
///
/// use feedkill::{ErrorKind, Model, Settings, Sweep};
///
/// # let dir = tempfile::tempdir().unwrap();
/// let settings = Settings::new(&Model::built_in("brusselator")?)
///     .set("b", "5,8")?
///     .set("a", 4.5)?
///     .with("size", 32)?
///     .with("length", 0.3125)?
///     .with("time", 1000)?;
/// let (stop, finished) = (AtomicBool::new(true), AtomicUsize::new(0));
/// let sweep = Sweep::new(&settings)
///     .observer(|report| finished.store(report.finished, Relaxed))
///     .stop_flag(&stop);
/// assert_eq!(sweep.run(&dir).unwrap_err().kind(), ErrorKind::Interrupted);
///
/// stop.store(false, Relaxed);
/// let run = sweep.run(&dir)?;
/// assert!(run.is_complete());
/// assert_eq!(finished.load(Relaxed), 2);
/// # Ok::<(), feedkill::Error>(())
/// ```
pub struct Sweep<'a> {
    settings: &'a Settings,
    hardware: Preference,
    existing: Existing,
    observer: Callback<'a>,
    stop: &'a AtomicBool,
}

struct Callback<'a>(Box<dyn Fn(&Report) + Send + Sync + 'a>);

impl Observer for Callback<'_> {
    fn report(&self, report: &Report) {
        self.0(report);
    }
}

impl<'a> Sweep<'a> {
    /// Creates a sweep that runs on all CPU cores or on a GPU, whichever is measured to be faster.
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            hardware: Preference::default(),
            existing: Existing::default(),
            observer: Callback(Box::new(|_| ())),
            stop: &NEVER,
        }
    }

    /// Sets a callback for progress reports. The sweep's own threads call it at most ten times a
    /// second, and also at the end of each pass over the cells.
    #[must_use]
    pub fn observer(self, observer: impl Fn(&Report) + Send + Sync + 'a) -> Self {
        Self { observer: Callback(Box::new(observer)), ..self }
    }

    /// Sets a flag that interrupts the sweep. Once it is true, the sweep saves its running cells
    /// and returns an error of the kind [`Interrupted`](crate::ErrorKind::Interrupted).
    #[must_use]
    pub fn stop_flag(self, stop: &'a AtomicBool) -> Self {
        Self { stop, ..self }
    }

    /// Restricts the sweep to the CPU, with at most `threads` threads for time stepping.
    #[must_use]
    pub fn on_cpu(self, threads: NonZero<usize>) -> Self {
        let hardware = Preference { choice: Choice::Cpu, threads: Some(threads), ..self.hardware };
        Self { hardware, ..self }
    }

    /// Chooses whether a run that is already in the directory is resumed, extended or overwritten.
    #[must_use]
    pub fn existing(self, existing: Existing) -> Self {
        Self { existing, ..self }
    }

    /// Runs the sweep in `dir`. By default, it resumes from any results that are already there.
    pub fn run(&self, dir: impl AsRef<Path>) -> Result<Run> {
        let options = &Options {
            existing: self.existing,
            hardware: self.hardware.clone(),
            checkpoint_every: CHECKPOINT_EVERY,
            observer: &self.observer,
            round_of: None,
            stop: self.stop,
        };
        let spec = sweep::adapted(&self.settings.spec()?, dir.as_ref(), options).map_err(Error)?;
        sweep::run(&spec, dir.as_ref(), options).map(|(run, _)| Run(run)).map_err(Error)
    }
}

impl fmt::Debug for Sweep<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Sweep").field("settings", self.settings).finish_non_exhaustive()
    }
}
