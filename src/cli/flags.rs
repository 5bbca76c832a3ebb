//! The flags that several commands share.

use serde::Serialize;

use crate::error::Result;
use crate::spec::{Request, Spec};
use crate::store::{Run, columns_of};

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
    /// One or more of square, drops, rectangles, rectangles-blue, blue-noise, scatter, a .npy file of shape (2, ny, nx), a .npz file of u and v, or DIR:CELL of an earlier run
    #[arg(long, value_name = "NAMES")]
    pub start: Option<String>,
    /// Size the built-in starts by the diffusion length where the protocol's are far out of scale [default: true]
    #[arg(long, value_name = "true|false")]
    scale_start: Option<String>,
    /// Relative noise on the start [default: 0.01 for square, blue-noise and scatter, otherwise 0]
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
    /// Also estimate the largest Lyapunov exponent
    #[arg(long, help_heading = "Measuring")]
    lyapunov: bool,
    /// Repeat each cell at half dx and quarter dt, and report the labels that change
    #[arg(long, help_heading = "Measuring")]
    verify: bool,
    /// Keep a frame this often in trajectories.zarr; turns early stopping off
    #[arg(long, value_name = "T", allow_hyphen_values = true, help_heading = "Measuring")]
    save_every: Option<String>,
}

#[derive(clap::Args, Serialize)]
pub(super) struct RefineFlags {
    /// Halve the (F, k) spacing up to N times, only where neighbours differ
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    refine: Option<String>,
}

/// The sweep that was asked for. A warm start supplies what was not.
pub(super) fn resolve(asked: &Request) -> Result<Spec> {
    asked.resolve_with(Some(|dir, cell| {
        let run = Run::open(dir)?;
        let parameters = run.row(cell)?.parameters();
        Ok((run.spec, parameters))
    }))
}

/// The keys of the flags in `flags` that were given.
pub(super) fn request(flags: &impl Serialize) -> Result<Request> {
    Request::from_entries(
        columns_of(flags).into_iter().filter(|(_, value)| !value.is_null() && *value != false),
    )
}
