//! How a sweep is run, as against what it computes.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::hardware::choice::Preference;
use super::progress::Observer;

/// How often a running cell is saved, unless the user says otherwise.
pub(crate) const CHECKPOINT_EVERY: Duration = Duration::from_secs(120);

/// How a sweep is run. None of it changes what the sweep is.
#[derive(Clone)]
pub(crate) struct Options<'a> {
    pub existing: Existing,
    pub hardware: Preference,
    pub checkpoint_every: Duration,
    pub observer: &'a dyn Observer,
    /// The directory of a run. This shard computes its share of that run's next round.
    pub round_of: Option<&'a Path>,
    /// Set this to end the sweep early with everything kept.
    pub stop: &'a AtomicBool,
}

/// What becomes of a run that is already in a sweep's directory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Existing {
    /// It is finished if it is of the same sweep, and otherwise the sweep is refused.
    #[default]
    Resume,
    /// It grows into the larger sweep, of which only what is new is simulated.
    Extend,
    /// It is replaced, unless it is the same sweep and unfinished. No other file is removed.
    Overwrite,
}
