//! The text of each shader, specialised to a scheme, and the structs that it shares with the host.

use bytemuck::{Pod, Zeroable};

use super::constants::declare;
use super::kernels::Kernel;
use super::model::ShaderModel;
use super::shapes::{Exchange, March, Tile};
use crate::domain::{Grid, Mesh, Plane, Tally};
use crate::engine::Scheme;
use crate::model::MAX_SPECIES;

const COMMON: &str = include_str!("../../../shaders/common.wgsl");
const STREAM: &str = include_str!("../../../shaders/stream.wgsl");
const SHUFFLE: &str = include_str!("../../../shaders/shuffle.wgsl");
const RELAY: &str = include_str!("../../../shaders/relay.wgsl");
const TILE: &str = include_str!("../../../shaders/tile.wgsl");
const MARCH: &str = include_str!("../../../shaders/march.wgsl");
const STAGES: &str = include_str!("../../../shaders/stages.wgsl");
const OBSERVE: &str = include_str!("../../../shaders/observe.wgsl");
const OBSERVER_THREADS: usize = 256;
/// The partial probes of these threads fit the 16 KiB of workgroup memory that every adapter has.
const PROBE_THREADS: usize = 128;
/// The most workgroups along one axis of a dispatch that every adapter allows.
const MAX_GROUPS: usize = 65_535;

/// `Job` of `common.wgsl`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub layer: u32,
    pub steps: u32,
    pub sample: u32,
    pub token: u32,
    pub band: u32,
    pub first_group: u32,
    pub one: f32,
    pub numbers: [u32; 8],
}

/// `NORMS` of `stages.wgsl`: the numbers that each workgroup of [`Shader::Finish`] reports for a species.
pub(super) const NORMS: usize = 6;

/// `PartProbe` of `observe.wgsl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PartProbe {
    pub low: [f32; MAX_SPECIES],
    pub high: [f32; MAX_SPECIES],
    pub change: f32,
    pub non_finite: u32,
    pub points: u32,
    pub token: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shader {
    Step {
        kernel: Kernel,
        incremental: bool,
    },
    Sample,
    Probe,
    /// What comes before and after the stages of a Runge-Kutta step, and its interpolation.
    Begin,
    Finish,
    Show,
}

impl Shader {
    pub const STAGE: Self = Self::Step { kernel: Kernel::Stage, incremental: true };

    /// A hash of the stepping kernels' source, for the key of the tuning cache.
    pub fn fingerprint(model: &ShaderModel) -> String {
        blake3::hash(
            [
                COMMON,
                &model.point(),
                &model.step(),
                &model.stages(),
                STREAM,
                SHUFFLE,
                RELAY,
                TILE,
                MARCH,
                STAGES,
            ]
            .concat()
            .as_bytes(),
        )
        .to_string()
    }

    pub fn entry_point(self) -> &'static str {
        match self {
            Self::Step { .. } => "advance",
            Self::Sample => "sample",
            Self::Probe => "probe",
            Self::Begin => "begin",
            Self::Finish => "finish",
            Self::Show => "show",
        }
    }

    /// The number of workgroups that `observe.wgsl` or `stages.wgsl` uses for one cell.
    pub fn parts(self, mesh: Mesh) -> usize {
        let visited = if self == Self::Sample { Tally::lattice(mesh) } else { mesh };
        visited.points().div_ceil(self.part(mesh))
    }

    /// The number of points per workgroup. Samples and stages are frequent, so their workgroups are small
    /// enough for a single cell to saturate the device.
    fn part(self, mesh: Mesh) -> usize {
        let least = match self {
            Self::Probe => 16_384,
            Self::Finish => 4096,
            _ => 1024,
        };
        mesh.points().div_ceil(MAX_GROUPS).max(least)
    }

    /// Assembles the WGSL source. Pipeline overrides cannot size arrays, so the constants are
    /// prepended as text.
    pub fn source(self, model: &ShaderModel) -> String {
        let Grid { mesh, boundary, .. } = model.scheme.grid;
        let flags = [
            ("NINE", model.scheme.has_diagonals()),
            ("WALLS", boundary.has_walls()),
            ("WALLS_X", boundary[0].has_walls()),
            ("WALLS_Y", boundary[1].has_walls()),
            ("WALLS_Z", boundary[2].has_walls()),
            ("CENTRES", model.needs_x_neighbours),
            ("INCREMENTAL", matches!(self, Self::Step { incremental: true, .. })),
        ];
        let (body, constants) = match self {
            Self::Step { kernel: Kernel::Stream(stream), .. } => {
                let shape = [
                    ("LANES", stream.lanes),
                    ("POINTS", stream.points),
                    ("STAGES", stream.stages),
                    ("TEAMS", stream.teams),
                ];
                let exchange = if stream.exchange == Exchange::Relay { RELAY } else { SHUFFLE };
                ([STREAM, exchange].concat(), declare(&shape, "u"))
            }
            Self::Step { kernel: Kernel::Tile(Tile([x, y])), .. } => {
                let shape = [
                    ("THREADS_X", x.threads),
                    ("THREADS_Y", y.threads),
                    ("PATCH_X", x.patch),
                    ("PATCH_Y", y.patch),
                    ("HALO_X", x.halo),
                    ("HALO_Y", y.halo),
                ];
                (TILE.into(), declare(&shape, "u"))
            }
            Self::Step { kernel: Kernel::March(March { spans: [x, y], stages }), .. } => {
                let shape = [
                    ("THREADS_X", x.threads),
                    ("THREADS_Y", y.threads),
                    ("HALO_X", x.halo),
                    ("HALO_Y", y.halo),
                    ("STAGES", stages),
                ];
                (MARCH.into(), declare(&shape, "u"))
            }
            Self::Step { kernel: Kernel::Stage, .. } | Self::Begin | Self::Finish | Self::Show => {
                let shape = [
                    ("THREADS", OBSERVER_THREADS),
                    ("PART", self.part(mesh)),
                    ("PARTS", self.parts(mesh)),
                ];
                ([STAGES, &model.stages()].concat(), declare(&shape, "u"))
            }
            Self::Sample | Self::Probe => (OBSERVE.into(), self.observer_constants(&model.scheme)),
        };
        let extensions = if model.is_double() { "enable wgpu_f64;\n" } else { "" };
        let sides = declare(&[("NX", mesh.nx), ("NY", mesh.ny), ("NZ", mesh.nz)], "u");
        [
            extensions,
            &sides,
            &declare(&flags, ""),
            &constants,
            &model.point(),
            COMMON,
            &model.step(),
            &body,
        ]
        .concat()
    }

    fn observer_constants(self, scheme: &Scheme) -> String {
        let mesh = scheme.grid.mesh;
        let sites = Tally::sites(mesh);
        let numbers = [
            ("MEASURED", scheme.measured),
            ("THREADS", if self == Self::Probe { PROBE_THREADS } else { OBSERVER_THREADS }),
            ("PART", self.part(mesh)),
            ("PARTS", self.parts(mesh)),
            ("TALLY_LEN", Tally::len(mesh)),
            ("GAP", mesh.nx / Tally::lattice(mesh).nx),
            ("SITES_X", sites.nx),
            ("SITES_Y", sites.ny),
            ("SITES_Z", sites.nz),
            ("PROBED", Plane::Probed as usize),
            ("FIRST", Plane::First as usize),
            ("LATEST", Plane::Latest as usize),
            ("PATH", Plane::Path as usize),
            ("SUM", Plane::Sum as usize),
            ("SUM_SQUARES", Plane::SumSquares as usize),
            ("SUM_TIMED", Plane::SumTimed as usize),
            ("PLANES", Tally::PLANES),
        ];
        declare(&numbers, "u")
    }
}
