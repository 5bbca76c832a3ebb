//! The flags and the code that `pearson`, `sweep` and `run` share to execute a resolved spec.

use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::dry_run::dry_run;
use super::flags::one_of;
use super::messages::{Display, ProgressPrinter};
use super::plot::{StyleFlags, or_warn};
use super::report;
use super::signals::Watch;
use crate::explorer::{self, Additions};
use crate::figure::{self, View};
use crate::spec::Spec;
use crate::store::{EXPLORER, FIGURES, Hardware, Run};
use crate::sweep::{self, Choice, Existing, Options, Preference};

/// The name of a marker in the run directory that is true while figures are being drawn. If the
/// process is killed meanwhile, the next invocation finds the marker and draws them again.
const DRAWING: &str = "drawing";

#[derive(clap::Args)]
#[command(next_help_heading = "Hardware")]
pub(super) struct HardwareFlags {
    /// Where to step the cells. auto takes the CPU or a real GPU, whichever is measured to be faster for this job; gpu takes even a software adapter
    #[arg(long, value_parser = one_of::<Choice>(), default_value = "auto")]
    backend: Choice,
    /// The GPUs to use: `all`, or their numbers in `feedkill devices`, such as 0,1
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    gpu: Vec<String>,
    /// Use only these GPU kernels, or this instruction set, as `feedkill devices` and run.json name them
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    kernel: Vec<String>,
    /// The most CPU threads to use [default: one per core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

impl HardwareFlags {
    pub fn preference(&self) -> Preference {
        let threads = self.threads.and_then(|threads| NonZero::new(threads.into()));
        let (gpus, kernels) = (self.gpu.clone(), self.kernel.clone());
        Preference { choice: self.backend, gpus, kernels, threads, earlier: None }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub(super) struct RunFlags {
    /// Print the number of cells and estimates of time, memory and disk, and any automatic settings, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Grow the run in --out to this larger sweep, and simulate only what is new: points, replicates, starts, time, --refine, --verify or --lyapunov
    #[arg(long)]
    pub extend: bool,
    /// Replace the run in --out, unless it is this sweep and unfinished. No other file is removed
    #[arg(long, conflicts_with = "extend")]
    overwrite: bool,
    /// Write the table and the fields only
    #[arg(long)]
    pub no_figures: bool,
    /// Save each running cell this often, so that a kill loses no more
    #[arg(long, value_name = "WHOLE_SECONDS", default_value_t = sweep::CHECKPOINT_EVERY.as_secs(), value_parser = clap::value_parser!(u64).range(1..))]
    checkpoint_every: u64,
    /// How progress is shown on stderr
    #[arg(long, value_enum, default_value_t)]
    progress: Display,
    #[command(flatten)]
    hardware: HardwareFlags,
    #[command(flatten)]
    pub style: StyleFlags,
}

/// The information that a sweep inherits from an earlier run.
#[derive(Default)]
pub(super) struct Ancestry<'a> {
    /// The run named by `--round-of`. This shard computes part of that run's next round of cells.
    pub round_of: Option<&'a Path>,
    /// The hardware recorded in the spec file, if that file is an earlier run's `run.json`.
    pub hardware: Option<Hardware>,
}

/// A complete run, and the figures that were drawn for it just now.
pub(super) struct FinishedRun {
    pub run: Run,
    pub figures: Vec<PathBuf>,
    has_grown: bool,
}

impl RunFlags {
    /// Runs the sweep and draws its figures. A dry run only prints estimates, and returns `None`.
    pub fn carry_out(
        &self,
        spec: &Spec,
        dir: &Path,
        ancestry: Ancestry,
        out: &mut dyn Write,
    ) -> anyhow::Result<Option<FinishedRun>> {
        let (stop, style) = (Arc::new(AtomicBool::new(false)), self.style.style()?);
        let Ancestry { round_of, hardware } = ancestry;
        let hardware = self.hardware.preference().after(hardware);
        // Parallel work outside the sweep's own thread pool must also respect --threads.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(hardware.threads()).build_global();
        let checkpoint_every = Duration::from_secs(self.checkpoint_every);
        let observer = &ProgressPrinter::new(self.progress);
        let existing = match (self.extend, self.overwrite) {
            (true, _) => Existing::Extend,
            (_, true) => Existing::Overwrite,
            _ => Existing::Resume,
        };
        let options =
            Options { existing, hardware, checkpoint_every, observer, round_of, stop: &stop };
        let spec = &sweep::adapted(spec, dir, &options)?;
        if self.dry_run {
            return dry_run(spec, dir, &options, out).map(|()| None);
        }
        let signals = Watch::start(&stop)?;
        let (run, is_new) = sweep::run(spec, dir, &options)?;
        signals.end();
        let (has_grown, mut figures) = (self.extend && is_new, Vec::new());
        let is_undrawn = run.recall(DRAWING).unwrap_or(false) || !dir.join(FIGURES).exists();
        let is_wanted = !self.no_figures && spec.shard.is_none();
        if is_wanted && (is_new || is_undrawn || self.style.is_given()) {
            run.remember(DRAWING, &true)?;
            run.clear_unfinished_figures();
            figures = or_warn(figure::draw_run(&run, &style, &View::default()))?;
            // An explorer page written before run format 3 has no record of its title and curves.
            // If the run has been extended, such a page is out of date and is rewritten with the
            // defaults.
            let page = Additions::of_last_page(&run).or(has_grown.then(Additions::default));
            if let Some(additions) = page.filter(|_| dir.join(EXPLORER).exists())
                && (is_new || !self.style.is_given())
            {
                explorer::write(&run, &additions)?;
            }
            run.remember(DRAWING, &false)?;
        }
        Ok(Some(FinishedRun { run, figures, has_grown }))
    }
}

impl FinishedRun {
    pub fn report(&self, out: &mut dyn Write) -> anyhow::Result<()> {
        report::cells(&self.run, out)?;
        self.list_files(out)
    }

    /// Lists the run's files, and warns of any figures that are out of date after `--extend`.
    pub fn list_files(&self, out: &mut dyn Write) -> anyhow::Result<()> {
        let drawn = if self.has_grown { self.run.figures() } else { Vec::new() };
        let stale = drawn.iter().filter(|path| !self.figures.contains(path));
        let names: Vec<_> = stale.map(|path| path.display().to_string()).collect();
        if !names.is_empty() {
            log::warn!(
                "these show the run before it grew; draw them again with `feedkill plot`: {}",
                names.join(", ")
            );
        }
        Ok(report::files(&self.run, &self.figures, out)?)
    }
}

/// Returns `dir` if it is given. A dry run may omit it, and then gets a path that holds no run.
pub(super) fn or_unused(dir: Option<&Path>) -> PathBuf {
    dir.map_or_else(|| format!("dry-run-{}", std::process::id()).into(), Path::to_owned)
}
