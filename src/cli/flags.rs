//! The flags that several commands share.

use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde::Serialize;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::error::{Error, Result};
use crate::spec::{Request, Spec};
use crate::store::Run;
use crate::sweep::{self, Choice, Options};

// Values stay text here: flags and spec files are checked by the same code, in `spec`.
#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Model (the protocol gives each default)")]
pub(super) struct ModelFlags {
    /// pearson, munafo or sims [default: pearson]
    #[arg(long, value_name = "NAME")]
    protocol: Option<String>,
    /// The mesh: 256, or nx by ny as 128x64; 512x1 is a 1D problem
    #[arg(long, value_name = "MESH")]
    size: Option<String>,
    /// The domain's length along x; dx = dy = L / nx
    #[arg(long, value_name = "L", allow_hyphen_values = true)]
    length: Option<String>,
    /// Diffusion of U: a value, list or range
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    du: Option<String>,
    /// Diffusion of V: a value, list or range
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    dv: Option<String>,
    /// The time step: a value, list or range
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    dt: Option<String>,
    /// Simulated time
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    time: Option<String>,
    /// The Laplacian: 5 or 9 points
    #[arg(long, value_name = "5|9")]
    stencil: Option<String>,
    /// periodic or neumann
    #[arg(long, value_name = "KIND")]
    boundary: Option<String>,
    /// One or more of square, drops, rectangles, rectangles-blue, blue-noise, or a .npy file of shape (2, ny, nx)
    #[arg(long, value_name = "NAMES")]
    start: Option<String>,
    /// Relative noise on the start [default: 0.01 for square and blue-noise, otherwise 0]
    #[arg(long, value_name = "A", allow_hyphen_values = true)]
    noise: Option<String>,
    /// The seed of the start's randomness [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<String>,
    /// Run each point from this many random starts [default: 1]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    replicates: Option<String>,
    /// Run this replicate alone, counting from 0
    #[arg(long, value_name = "I", allow_negative_numbers = true)]
    replicate: Option<String>,
    /// Step every cell to the end, even once it is uniform
    #[arg(long)]
    no_early_stop: bool,
}

/// The keys of the flags in `flags` that were given.
pub(super) fn request(flags: &impl Serialize) -> Result<Request> {
    let values = serde_json::to_value(flags).map_err(|error| Error::Failure(error.to_string()))?;
    let entries = values.as_object().cloned().into_iter().flatten();
    Request::from_entries(entries.filter(|(_, value)| !value.is_null() && *value != false))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub(super) struct RunFlags {
    /// Where to step the cells
    #[arg(long, value_enum, default_value_t)]
    backend: Choice,
    /// CPU threads [default: one per core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// Save each running cell this often, so that a kill loses no more
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..))]
    checkpoint_every: u64,
    /// Write the table and the fields only
    #[arg(long)]
    pub no_figures: bool,
}

impl RunFlags {
    /// Runs the sweep. The first Ctrl-C or SIGTERM stops it with everything kept; a second kills it.
    pub fn sweep(&self, spec: &Spec, dir: &Path) -> Result<Run> {
        let stop = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, stop.clone())
                .and_then(|_| signal_hook::flag::register(signal, stop.clone()))
                .map_err(|error| Error::Failure(format!("cannot watch for signals: {error}")))?;
        }
        let options = Options {
            backend: self.backend,
            threads: self.threads.and_then(|threads| NonZero::new(threads.into())),
            checkpoint_every: Duration::from_secs(self.checkpoint_every),
            stop: &stop,
        };
        let outcome = sweep::run(spec, dir, &options);
        // With nothing left to save, one signal ends the process again.
        stop.store(true, std::sync::atomic::Ordering::Relaxed);
        outcome
    }
}
