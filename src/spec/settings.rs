//! Every setting of a sweep, declared once.
//!
//! A declaration gives the key of a spec, the flag of the same name and its help. Python passes its
//! keywords on as keys, and the explorer makes its commands from the keys of the stored spec.

use serde_json::{Map, Value};

use super::reading::Setting;
use super::setting::{Assignments, ModelSource, NonNegative, OrAuto, Positive, Text, Tracked};
use super::shard::Shard;
use super::values::Values;
use crate::domain::{Boundaries, Integrator, Mesh, Precision, Stencil};
use crate::error::{Error, Result, bad_input};
use crate::model::Table;
use crate::profile::{Preset, Protocol};

/// How a setting is given on the command line.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    /// It takes one value, which the help calls by this name.
    One(&'static str),
    /// It may be repeated.
    Many(&'static str),
    Switch,
    /// `--no-KEY` turns it off.
    Negated,
}

/// The commands that have a flag, as bits.
pub(crate) type Commands = u8;
pub(crate) const SWEEP: Commands = 1;
pub(crate) const RUN: Commands = 2;
pub(crate) const PEARSON: Commands = 4;
/// `stability` and `continue`, which simulate nothing.
pub(crate) const THEORY: Commands = 8;
/// `devices` and `bench`.
pub(crate) const HARDWARE: Commands = 16;
pub(crate) const SCREEN: Commands = 32;
pub(crate) const FIT: Commands = 64;
/// `stability` and `screen`, to which a start gives only the totals of the conserved sums.
pub(crate) const STATES: Commands = 128;
const SIMULATIONS: Commands = SWEEP | RUN | PEARSON | FIT;
const POINTS: Commands = SWEEP | RUN | THEORY | SCREEN | FIT;

pub(crate) struct Declaration {
    pub key: &'static str,
    pub help: &'static str,
    pub heading: &'static str,
    pub flag: Flag,
    pub commands: Commands,
}

/// The flags that stand for `--set`, as a profile's parameters name them.
pub(crate) const SHORT_FORMS: [Declaration; 4] = {
    const fn short(key: &'static str, help: &'static str, commands: Commands) -> Declaration {
        Declaration { key, help, heading: "Parameters", flag: Flag::One("VALUES"), commands }
    }
    [
        short(
            "feed",
            "Gray-Scott's feed rate F: a value, a list 0.02,0.03, or an inclusive range 0.01:0.07:0.002. For --spatial-map, its two ends [default there: 0.018:0.058]",
            POINTS,
        ),
        short(
            "kill",
            "Gray-Scott's kill rate k, likewise [default for --spatial-map: 0.048:0.065]",
            POINTS,
        ),
        short("du", "Short for --set Du=VALUES", POINTS | PEARSON),
        short("dv", "Short for --set Dv=VALUES", POINTS | PEARSON),
    ]
};

macro_rules! settings {
    ($($heading:literal {$(
        #[doc = $help:literal]
        $key:ident: $kind:ty $(= $default:expr)?, $flag:expr, $commands:expr;
    )*})*) => {
        /// A sweep as the user wrote it. A setting that was not given is `None`.
        #[derive(Clone, Debug, Default)]
        pub(crate) struct Request {
            $($(#[doc = $help] pub $key: Option<$kind>,)*)*
            /// Whether this is the spec of a run, which takes nothing from an earlier one.
            pub is_stored: bool,
            /// The settings that are axes of the sweep. The field of each holds its greatest value.
            pub swept: Assignments,
        }

        pub(crate) const SETTINGS: &[Declaration] = {
            use Flag::*;
            &[$($(Declaration {
                key: stringify!($key),
                help: $help,
                heading: $heading,
                flag: $flag,
                commands: $commands,
            },)*)*]
        };

        impl Request {
            /// The defaults that hold for every model.
            pub(super) fn usual() -> Self {
                Self { $($($($key: Some($default),)?)*)* ..Self::default() }
            }

            pub(super) fn read(&mut self, key: &str, value: &Value) -> Result<()> {
                $($(if key == stringify!($key) {
                    self.$key = Some(Setting::read(value).map_err(|why| invalid(key, why))?);
                })*)*
                Ok(())
            }

            /// Every key, with null for a setting that is not given.
            pub(super) fn write(&self) -> Map<String, Value> {
                let values = [$($(self.$key.as_ref().map_or(Value::Null, Setting::write),)*)*];
                SETTINGS.iter().map(|setting| setting.key.to_owned()).zip(values).collect()
            }

            pub(super) fn or_each(self, below: Self) -> Self {
                Self { $($($key: self.$key.or(below.$key),)*)* is_stored: self.is_stored, swept: self.swept }
            }
        }
    };
}

settings! {
    "Model" {
        /// A name from `feedkill models`, or a TOML file [default: gray-scott]
        model: ModelSource, One("NAME|FILE"), POINTS | HARDWARE;
        /// In place of a file, one for each species: 'u=Du*lap(u) + a - u + u^2*v'
        equation: Table, Many("SPECIES=RATE"), POINTS | HARDWARE;
        /// The species that is measured and drawn [default: the one that diffuses slowest]
        watch: String, One("SPECIES"), POINTS | HARDWARE;
    }
    "Parameters" {
        /// A parameter's value, list 1,2,5, range 2:6:0.25, log:LOW:HIGH:COUNT, or expression such as ratio*Dv
        set: Assignments, Many("NAME=VALUES"), POINTS | HARDWARE;
        /// A named (F, k), with a start and a time that show its pattern; `feedkill run --help` lists them
        preset: &'static Preset, One("NAME"), POINTS;
        /// In place of a grid: a CSV, a Parquet table or a JSON list whose columns are parameters, dt and notes
        points: Value, One("FILE"), SWEEP;
        /// In place of a grid: N Sobol points over every parameter that is given as LOW:HIGH or log:LOW:HIGH. With --points, N of those at random
        sample: u32, One("N"), SWEEP | SCREEN;
        /// The parameters that --refine halves, or the one that --path walks [default: the first two that are swept]
        plane: Vec<String>, One("NAMES"), SWEEP;
        /// Halve the grid's spacing up to N times, only where neighbours differ
        refine: u32 = 0, One("N"), SWEEP | PEARSON;
        /// Walk the points forth and back, each stop starting from the last one's field
        path: bool = false, Switch, SWEEP;
        /// Let F rise up the domain and k across it, so that one picture shows every regime
        spatial_map: bool = false, Switch, RUN;
        /// Do only this share of the work, with I from 0; join the shares with `feedkill merge`
        shard: Shard, One("I/N"), SWEEP | SCREEN;
    }
    "Domain" {
        /// The domain's length along x, or a list or range of them; dx = dy = dz = L / nx
        length: OrAuto<Positive>, One("VALUES"), SIMULATIONS;
        /// periodic, neumann or dirichlet, or one for each axis, as in neumann,periodic
        boundary: Boundaries, One("KINDS"), SIMULATIONS;
        /// A species' fixed value or influx at every wall, or at one of left, right, bottom, top, front, back and rim: 'u=1', 'u@left=sin(2*t)' or 'u@rim=flux(-b*u)' [default at dirichlet walls: the start's background]
        wall: Table, Many("SPECIES[@SIDE]=VALUE"), SIMULATIONS;
        /// disc, an expression of x, y and z that is positive inside, or a PNG or JPEG picture that is bright inside
        shape: Text, One("SHAPE"), SIMULATIONS;
        /// The factor by which every length has grown, as an expression of t that begins at 1: 'exp(g*t)'
        growth: Text, One("FACTOR"), SIMULATIONS;
    }
    "Numerics (the model or the protocol gives each default, or else each cell chooses)" {
        /// Gray-Scott's diffusivities and numerics: pearson, munafo or sims [default: pearson]
        protocol: &'static Protocol, One("NAME"), POINTS | PEARSON;
        /// The mesh: 256, or nx by ny as 128x64; 512x1 is a 1D problem, and 64x64x64 a 3D one
        size: OrAuto<Mesh>, One("MESH"), SIMULATIONS;
        /// With --growth, the mesh at t = 0. --size is then the finest mesh, and otherwise the first
        first_size: Mesh, One("MESH"), SIMULATIONS;
        /// Euler's Laplacian in a plane: 5 or 9 points. A solid has 7
        stencil: Stencil, One("5|9"), SIMULATIONS;
        /// adaptive, euler, or the spectral etdrk4, which runs on the CPU [default: euler with a number for --dt or with --protocol, and otherwise nearly always adaptive]
        scheme: OrAuto<Integrator>, One("NAME"), SIMULATIONS;
        /// The error of an adaptive step as a fraction of its change, and so about that of a period or a speed [default: 0.004, or 0.0001 with t or for linear equations]
        tolerance: Positive, One("E"), SIMULATIONS;
        /// The bits of a number [default: 32, and 64 in a cell that needs it]
        precision: OrAuto<Precision>, One("32|64"), SIMULATIONS;
        /// The fixed time step of euler or etdrk4: a value, list or range, or auto to let each cell choose its steps
        dt: Values, One("VALUES"), SIMULATIONS;
        /// Simulated time, or a list or range of times
        time: OrAuto<NonNegative>, One("VALUES"), SIMULATIONS;
        /// Step every cell to the end of its --time, even once it is uniform or steady
        early_stop: bool, Negated, SIMULATIONS;
    }
    "Start" {
        /// One or more of search (noise, and then large disturbances if that leaves the field uniform), noise, init, fourier (or fourier-8, for that many waves), gaussians (or gaussians-20), a .npy file of shape (species, ny, nx) or (species, nz, ny, nx), a .npz file of the species, a PNG or JPEG picture, DIR:CELL of an earlier run, or for Gray-Scott square, drops, rectangles, rectangles-blue, blue-noise and scatter
        start: Vec<String>, One("NAMES"), SIMULATIONS;
        /// A species' start, as an expression of x, y, z, Lx, Ly, Lz, rand, randn and the parameters
        init: Table, Many("SPECIES=EXPRESSION"), SIMULATIONS | STATES;
        /// The mean of a conserved sum, as a number or an expression of parameters: 'a+b=T'
        total: Table, Many("SUM=VALUE"), POINTS;
        /// Keep the protocol's size of a named start, however far the diffusion length is from the protocol's
        fixed_start_size: bool = false, Switch, 0;
        /// Relative noise on the start, or a list or range [default: 0.01 for search, noise, square, blue-noise and scatter, otherwise 0]
        noise: NonNegative, One("VALUES"), SIMULATIONS;
        /// The seed of the start's randomness [default: 0]
        seed: u64 = 0, One("N"), SIMULATIONS;
        /// Give every point of the parameters a seed of its own, so that no two cells share a start
        distinct_starts: bool = false, Switch, SIMULATIONS;
        /// Run each point from this many random starts [default: 1]
        replicates: u32, One("N"), SIMULATIONS;
        /// Run this replicate alone, counting from 0
        replicate: u32, One("I"), SIMULATIONS;
    }
    "Measuring" {
        /// Also estimate the largest Lyapunov exponent
        lyapunov: bool = false, Switch, SIMULATIONS;
        /// Repeat each cell at half dx and quarter dt, and report how its label, wavelength, amplitude and mean change
        verify: bool = false, Switch, SIMULATIONS;
        /// Keep a frame this often in trajectories.zarr, or with auto 200 of each automatic time; turns early stopping off
        save_every: OrAuto<Positive>, One("T"), SIMULATIONS;
        /// Save no frame before this time, which is a multiple of --save-every and part of --time
        burn_in: NonNegative = NonNegative(0.0), One("T"), SIMULATIONS;
        /// Record these against time in series.parquet: features of a single frame, such as wavelength, or expressions, whose means are taken. NAME= before one names its column; turns early stopping off
        track: Tracked, Many("NAMES"), SIMULATIONS;
        /// How often [default: 200 times in a run]
        track_every: Positive, One("T"), SIMULATIONS;
    }
}

/// The error for a value of this setting.
pub(super) fn invalid(key: &str, problem: impl std::fmt::Display) -> Error {
    bad_input!("--{}: {problem}", key.replace('_', "-"))
}
