//! What a sweep does about a run that is already in its directory.

use std::path::Path;

use super::extension::Extension;
use crate::domain::Integrator;
use crate::error::{Result, bad_input};
use crate::spec::limits::MAX_TRACKED;
use crate::spec::{Spec, Start, case_clash};
use crate::store::{Run, Schema};
use crate::sweep::cell::starts::Starts;
use crate::sweep::{Choice, Estimate, Existing, Options};

/// What is in a directory, and what is to become of it.
pub(crate) enum Found {
    Nothing,
    Same(Run),
    Smaller(Run),
    Unwanted(Run),
}

impl Found {
    /// The run that the sweep goes on from.
    pub fn kept(self) -> Option<Run> {
        match self {
            Self::Same(run) | Self::Smaller(run) => Some(run),
            Self::Nothing | Self::Unwanted(_) => None,
        }
    }
}

/// Returns the spec adjusted to the hardware and to any run in `dir`, and logs its warnings.
pub(crate) fn adapted(spec: &Spec, dir: &Path, options: &Options) -> Result<Spec> {
    let is_kept = options.existing != Existing::Overwrite;
    let begun = Run::open(dir).ok().filter(|_| is_kept).map(|run| run.spec);
    let mut spec = spec.clone();
    if let Some(begun) = &begun {
        keep_numerics(&mut spec, begun, options.hardware.backend()? == Choice::Gpu);
    }
    // An extended run keeps its tracking interval, unless its series would then be too long.
    let has_grown =
        |begun: &&Spec| options.existing == Existing::Extend || !begun.numbering.is_plain();
    if let Some(begun) = begun.as_ref().filter(has_grown) {
        let is_longer =
            !begun.automatic.time && spec.time > begun.time && spec.swept_axis("time").is_none();
        let kept = if is_longer { begun.track_interval(begun.time) } else { begun.track_every };
        let is_allowed =
            |every: &f64| spec.time / every <= MAX_TRACKED as f64 && !spec.track.is_empty();
        spec.track_every = spec.track_every.or(kept.filter(is_allowed));
    }
    spec.warnings().iter().for_each(|warning| log::warn!("{warning}"));
    if let Some([first, second]) =
        case_clash(Schema::of(&spec)?.columns.iter().map(|it| &it.name[..]))
    {
        log::warn!(
            "the columns {first} and {second} differ only in case, and DuckDB, Spark and SQLite take one for the other; rename one if the table is to be read with those"
        );
    }
    Ok(spec)
}

/// Gives `spec` the numerics of the run that has `begun`, where it names none of its own. That run
/// may have fixed forward Euler under a protocol or for a GPU, the protocol's whole length, and noise
/// as its start.
fn keep_numerics(spec: &mut Spec, begun: &Spec, asks_for_gpu: bool) {
    let is_euler = !begun.automatic.scheme && begun.integrator == Integrator::Euler;
    if is_euler && spec.settings.tolerance.is_none() && (asks_for_gpu || spec.protocol.is_some()) {
        spec.automatic.scheme = false;
    }
    if spec.settings.start.is_none()
        && spec.starts == [Start::Search]
        && begun.starts == [Start::Noise]
    {
        log::warn!(
            "this run began from noise alone, and goes on so; --overwrite searches its uniform cells for patterns"
        );
        spec.starts = vec![Start::Noise];
    }
    if spec.is_shortened && spec.protocol.is_some_and(|it| it.grid.length == begun.grid.length) {
        spec.grid.length = begun.grid.length;
    }
}

/// Refuses a sweep that could not begin in `dir`, and changes nothing there.
pub(crate) fn check(spec: &Spec, dir: &Path, options: &Options) -> Result<Found> {
    match (spec.shard, options.round_of) {
        (Some(_), None) if spec.refinements() > 0 => {
            return Err(bad_input!(
                "--shard does not go with --refine, whose rounds need every label; leave one out, or shard one round at a time with --round-of"
            ));
        }
        (None, Some(_)) => return Err(bad_input!("--round-of needs --shard as well")),
        _ => {}
    }
    if spec.integrator == Integrator::Etdrk4 && options.hardware.backend()? == Choice::Gpu {
        return Err(bad_input!(
            "--scheme etdrk4 runs only on the CPU; use --backend cpu, or --scheme adaptive"
        ));
    }
    Schema::of(spec)?;
    let found = find(spec, dir, options.existing)?;
    let threads = options.hardware.threads();
    match &found {
        Found::Same(run) if run.manifest.complete => {}
        Found::Same(_) => Estimate::check_memory(spec, threads)?,
        Found::Nothing | Found::Smaller(_) | Found::Unwanted(_) => {
            spec.admit()?;
            Estimate::check_memory(spec, threads)?;
            Estimate::new(spec, threads, 0).check_disk(dir)?;
        }
    }
    Ok(found)
}

fn find(spec: &Spec, dir: &Path, existing: Existing) -> Result<Found> {
    let digests = &Starts::load(spec)?.digests();
    if existing == Existing::Resume {
        return Ok(Run::matching(dir, spec, digests)?.map_or(Found::Nothing, Found::Same));
    }
    let Some(run) = Run::found_in(dir)? else { return Ok(Found::Nothing) };
    let is_same = run.differences(spec, digests).is_none();
    if is_same && (existing == Existing::Extend || !run.manifest.complete) {
        return Ok(Found::Same(run));
    }
    let whole = |path: &Path| path.canonicalize().unwrap_or_default();
    let is_within = |start: &&Start| match start {
        Start::Cell(own, _) => whole(own) == whole(dir),
        Start::Picture(path) => run.would_replace(path),
        _ => false,
    };
    if let Some(start) = spec.starts.iter().find(is_within) {
        return Err(bad_input!(
            "the start {start} lies in the run that would be changed; choose another --out"
        ));
    }
    if existing == Existing::Overwrite {
        return Ok(Found::Unwanted(run));
    }
    Extension::check(&run, spec, digests)?;
    Ok(Found::Smaller(run))
}
