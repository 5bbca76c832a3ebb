//! The flags that several commands share.

use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use serde_json::{Value, json};
use strum::VariantNames;

use crate::error::Result;
use crate::spec::Request;

// Values stay text here: flags and spec files are checked by the same code, in `spec`.
#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Model")]
pub(super) struct ModelFlags {
    /// A name from `feedkill models`, or a TOML file [default: gray-scott]
    #[arg(long, value_name = "NAME|FILE")]
    model: Option<String>,
    /// In place of a file, one for each species: 'u=Du*lap(u) + a - u + u^2*v'
    #[arg(long, value_name = "SPECIES=RATE")]
    equation: Vec<String>,
    /// A parameter's value, list 1,2,5, range 2:6:0.25, log:LOW:HIGH:COUNT, or expression such as ratio*Dv
    #[arg(long, value_name = "NAME=VALUES")]
    set: Vec<String>,
    /// The species that is measured and drawn [default: the one that diffuses slowest]
    #[arg(long, value_name = "SPECIES")]
    watch: Option<String>,
}

impl ModelFlags {
    pub fn is_given(&self) -> bool {
        self.model.is_some() || !self.equation.is_empty() || !self.set.is_empty()
    }
}

// A model and its parameters, with no simulation.
#[derive(clap::Args, Serialize)]
pub(super) struct PointFlags {
    /// Gray-Scott's feed rate F
    #[arg(long, value_name = "F", allow_hyphen_values = true)]
    feed: Option<String>,
    /// Gray-Scott's kill rate k
    #[arg(long, value_name = "K", allow_hyphen_values = true)]
    kill: Option<String>,
    /// A named (F, k) instead
    #[arg(long, value_name = "NAME", conflicts_with_all = ["feed", "kill"])]
    preset: Option<String>,
    /// pearson, munafo or sims: the source of Gray-Scott's Du and Dv
    #[arg(long, value_name = "NAME")]
    protocol: Option<String>,
    /// Short for --set Du=VALUE
    #[arg(long, allow_hyphen_values = true)]
    du: Option<String>,
    /// Short for --set Dv=VALUE
    #[arg(long, allow_hyphen_values = true)]
    dv: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    model: ModelFlags,
}

#[derive(clap::Args, Serialize)]
#[command(
    next_help_heading = "Simulation (the model or the protocol gives each default, or else each cell chooses)"
)]
pub(super) struct SimulationFlags {
    /// For Gray-Scott: pearson, munafo or sims [default: pearson]
    #[arg(long, value_name = "NAME")]
    protocol: Option<String>,
    /// The mesh: 256, or nx by ny as 128x64; 512x1 is a 1D problem, and 64x64x64 a 3D one
    #[arg(long, value_name = "MESH")]
    size: Option<String>,
    /// The domain's length along x; dx = dy = dz = L / nx
    #[arg(long, value_name = "L", allow_hyphen_values = true)]
    length: Option<String>,
    /// Short for --set Du=VALUES
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    du: Option<String>,
    /// Short for --set Dv=VALUES
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    dv: Option<String>,
    /// The time step: a value, list or range, or auto for a stable one in each cell
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    dt: Option<String>,
    /// Simulated time
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    time: Option<String>,
    /// euler, or the spectral etdrk4, which runs on the CPU [default: euler for Gray-Scott or with --dt]
    #[arg(long, value_name = "NAME")]
    scheme: Option<String>,
    /// The bits of a number [default: 32, and 64 in a cell whose step is too small for that]
    #[arg(long, value_name = "32|64")]
    precision: Option<String>,
    /// Euler's Laplacian in a plane: 5 or 9 points. A solid has 7
    #[arg(long, value_name = "5|9")]
    stencil: Option<String>,
    /// periodic, neumann or dirichlet
    #[arg(long, value_name = "KIND")]
    boundary: Option<String>,
    /// A species' value at dirichlet walls [default: the start's background]
    #[arg(long, value_name = "SPECIES=VALUE")]
    wall: Vec<String>,
    /// A species' start, as an expression of x, y, z, Lx, Ly, Lz, rand, randn and the parameters
    #[arg(long, value_name = "SPECIES=EXPRESSION")]
    init: Vec<String>,
    /// One or more of noise, init, fourier (or fourier-8, for that many waves), gaussians (or gaussians-20), a .npy file of shape (species, ny, nx) or (species, nz, ny, nx), a .npz file of the species, a PNG or JPEG picture, DIR:CELL of an earlier run, or for Gray-Scott square, drops, rectangles, rectangles-blue, blue-noise and scatter
    #[arg(long, value_name = "NAMES")]
    pub start: Option<String>,
    /// Size the built-in starts by the diffusion length where the protocol's are far out of scale [default: true]
    #[arg(long, value_name = "true|false")]
    scale_start: Option<String>,
    /// Relative noise on the start [default: 0.01 for noise, square, blue-noise and scatter, otherwise 0]
    #[arg(long, value_name = "A", allow_hyphen_values = true)]
    noise: Option<String>,
    /// The seed of the start's randomness [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<String>,
    /// Give every point of the parameters a seed of its own, so that no two cells share a start
    #[arg(long)]
    distinct_starts: bool,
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
    /// Repeat each cell at half dx and quarter dt, and report how its label, wavelength, amplitude
    /// and mean change
    #[arg(long, help_heading = "Measuring")]
    verify: bool,
    /// Keep a frame this often in trajectories.zarr, or with auto 200 of each automatic time; turns early stopping off
    #[arg(long, value_name = "T", allow_hyphen_values = true, help_heading = "Measuring")]
    save_every: Option<String>,
    /// Save no frame before this time, which is a multiple of --save-every and part of --time
    #[arg(long, value_name = "T", allow_hyphen_values = true, help_heading = "Measuring")]
    burn_in: Option<String>,
    /// Record these against time in series.parquet: features of a single frame, such as wavelength, or expressions, whose means are taken. NAME= before one names its column; turns early stopping off
    #[arg(long, value_name = "NAMES", allow_hyphen_values = true, help_heading = "Measuring")]
    track: Vec<String>,
    /// How often [default: 200 times in a run]
    #[arg(long, value_name = "T", allow_hyphen_values = true, help_heading = "Measuring")]
    track_every: Option<String>,
}

#[derive(clap::Args, Serialize)]
pub(super) struct RefineFlags {
    /// Halve the grid's spacing up to N times, only where neighbours differ
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    refine: Option<String>,
}

/// Reads one of the names of an enum of the library's.
pub(super) fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = strum::ParseError> + VariantNames + Clone + Send + Sync + 'static,
{
    let named =
        |&name: &&'static str| PossibleValue::new(name).aliases((name == "grey").then_some("gray"));
    PossibleValuesParser::new(T::VARIANTS.iter().map(named)).try_map(|name| name.parse::<T>())
}

/// The keys of the flags in `flags` that were given.
pub(super) fn request(flags: &impl Serialize) -> Result<Request> {
    let is_given =
        |value: &Value| *value != false && value.as_array().is_none_or(|items| !items.is_empty());
    let entries = json!(flags).as_object().cloned().unwrap_or_default();
    Request::from_entries(entries.into_iter().filter(|(_, value)| is_given(value)))
}
