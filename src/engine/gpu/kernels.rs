//! The stepping kernels by name, and the shape that each takes on an adapter and a mesh.

use std::collections::HashSet;

use super::model::ShaderModel;
use crate::domain::{Mesh, Stencil};

/// The kernel that every adapter can run. It also takes the steps that do not fill a streaming pass.
pub(super) const PLAIN: &str = "tile";

/// What an adapter offers one workgroup.
#[derive(Clone, Copy, Debug)]
pub(super) struct Abilities {
    /// The least and the most lanes that the driver may give a subgroup, if it has subgroups.
    pub lanes: Option<[u32; 2]>,
    pub threads: u32,
    pub shared_bytes: u32,
}

impl Abilities {
    /// The lanes of a shuffling kernel whose name gives none.
    fn usual_lanes(&self) -> Option<u32> {
        self.lanes.map(|[least, most]| 32.clamp(least, most))
    }

    /// The sizes that its subgroups may have, the likeliest first. Metal promises only 4 lanes, but
    /// none of its GPUs has so few.
    fn plausible_lanes(&self) -> impl Iterator<Item = u32> {
        let [least, most] = self.lanes.unwrap_or_default();
        [32, 64, 16, 8, 4]
            .into_iter()
            .filter(move |lanes| (least.max(most.min(8))..=most).contains(lanes))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kernel {
    Tile(Tile),
    Stream(Stream),
}

impl Kernel {
    /// The names of the kernels worth timing, the likeliest first. Their depths divide the 20 steps
    /// between two samples, or the 1,000 between two checks.
    pub fn candidates(abilities: &Abilities, model: &ShaderModel) -> Vec<String> {
        let mut names = Vec::new();
        for lanes in abilities.plausible_lanes() {
            let pipelines: &[_] = match lanes {
                32 => &["5x4", "4x5", "5x2", "2x5"],
                // Five such teams would leave each too few registers for four stages.
                64 => &["5x4", "5x2", "2x5"],
                // A strip is as wide as its lanes allow, so few can afford only a shallow halo.
                _ => &["2x2", "2x5"],
            };
            let usual = abilities.usual_lanes() == Some(lanes);
            let width = if usual { String::new() } else { format!("x{lanes}") };
            names.extend(pipelines.iter().map(|pipeline| format!("stream:{pipeline}{width}")));
        }
        let others =
            ["relay:5x4", "relay:5x2", "relay:2x5x64", PLAIN, "tile:10", "tile:20", "tile:100"];
        names.extend(others.map(String::from));
        let mut seen = HashSet::new();
        names.retain(|name| match Self::named(abilities, model, name) {
            // On a low mesh, filling the pipeline would be most of the work.
            Ok(kernel @ Self::Stream(_)) => model.scheme.grid.mesh.ny as u32 >= 2 * kernel.depth(),
            Ok(tile) => seen.insert(tile),
            Err(_) => false,
        });
        names
    }

    /// The kernel that goes by `name`, or why there is none.
    pub fn named(
        abilities: &Abilities,
        model: &ShaderModel,
        name: &str,
    ) -> Result<Self, &'static str> {
        const UNKNOWN: &str = "the names are tile, tile:HALO, stream:SHAPE and relay:SHAPE, where \
                               SHAPE is STAGESxTEAMS (1 to 6 by 2 to 16) or STAGESxTEAMSxLANES";
        const TOO_LARGE: &str = "it does not fit in a workgroup";
        let (family, numbers) = name.split_once(':').unwrap_or((name, "5"));
        let numbers: Vec<u32> = numbers.split('x').map(|text| text.parse().unwrap_or(0)).collect();
        let (stages, teams, lanes) = match numbers[..] {
            [halo @ 1..=Tile::MAX_STEPS] if family == "tile" => {
                return Tile::new(abilities, model, halo).map(Self::Tile).ok_or(TOO_LARGE);
            }
            [stages @ 1..=6, teams @ 2..=16] => (stages, teams, None),
            [stages @ 1..=6, teams @ 2..=16, lanes @ (4 | 8 | 16 | 32 | 64 | 128)] => {
                (stages, teams, Some(lanes))
            }
            _ => return Err(UNKNOWN),
        };
        let (trade, usual) = match (family, model.scheme.grid.stencil) {
            ("stream" | "relay", _) if model.is_double() => return Err("it serves only float32"),
            ("stream", _) if model.trades_centres => {
                return Err("it cannot advect along x with the 9-point stencil");
            }
            ("stream", _) => {
                (Trade::Shuffle, abilities.usual_lanes().ok_or("the adapter has no subgroups")?)
            }
            ("relay", Stencil::Five) => (Trade::Relay, 32),
            ("relay", Stencil::Nine) => return Err("it serves only the 5-point stencil"),
            _ => return Err(UNKNOWN),
        };
        let pipeline =
            Stream { trade, lanes: lanes.unwrap_or(usual), stages, teams, points: 0, strips: 0 };
        pipeline.fitted(abilities, model).map(Self::Stream).ok_or(TOO_LARGE)
    }

    /// The steps in one dispatch. A tile may take fewer.
    pub fn depth(&self) -> u32 {
        match self {
            Self::Tile(tile) => tile.depth(),
            Self::Stream(stream) => stream.stages * stream.teams,
        }
    }

    /// The least and the most bands into which it can cut a cell. A tile has no choice.
    pub fn bands(&self, mesh: Mesh) -> [u32; 2] {
        let ny = mesh.ny as u32;
        match self {
            Self::Tile(Tile([_, y])) => [y.tiles; 2],
            Self::Stream(_) => [ny.div_ceil(Stream::MAX_BAND), ny],
        }
    }

    /// The workgroups that lie side by side in a band.
    pub fn strips(&self) -> u32 {
        match self {
            Self::Tile(Tile([x, _])) => x.tiles,
            Self::Stream(stream) => stream.strips,
        }
    }
}

/// The shape of `shaders/tile.wgsl`, along x and along y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Tile(pub [Span; 2]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Span {
    pub threads: u32,
    /// The points that a thread holds.
    pub patch: u32,
    /// 0 if one tile spans the mesh.
    pub halo: u32,
    tiles: u32,
}

impl Span {
    /// The ways in which at most `threads` threads can cover `len` points.
    fn options(len: u32, threads: u32, halo: u32, patch: u32) -> impl Iterator<Item = Self> {
        let whole = (1..=patch)
            .filter(move |&patch| len.is_multiple_of(patch) && len / patch <= threads)
            .map(move |patch| Self { threads: len / patch, patch, halo: 0, tiles: 1 });
        let threads = threads.min((len + 2 * halo).div_ceil(patch));
        let inner = (threads * patch).saturating_sub(2 * halo);
        whole.chain((inner > 0).then(|| Self { threads, patch, halo, tiles: len.div_ceil(inner) }))
    }
}

impl Tile {
    const MAX_THREADS: u32 = 256;
    /// The steps of a dispatch that no halo limits.
    const MAX_STEPS: u32 = 250;

    /// The least wasteful shape, if any fits.
    fn new(abilities: &Abilities, model: &ShaderModel, halo: u32) -> Option<Self> {
        let mesh = model.scheme.grid.mesh;
        // The widest patch whose points, with their sides, fit in a thread's registers.
        let patch = match model.point_bytes() {
            ..=8 => 4,
            16 => 3,
            _ => 2,
        };
        let threads = abilities.threads.min(Self::MAX_THREADS);
        let along_x = (0..=threads.ilog2())
            .flat_map(|power| Span::options(mesh.nx as u32, 1 << power, halo, patch));
        let shapes = along_x.flat_map(|x| {
            let rows = (0..=(threads / x.threads).ilog2()).map(|power| 1 << power);
            rows.flat_map(move |rows| Span::options(mesh.ny as u32, rows, halo, patch))
                .map(move |y| Self([x, y]))
        });
        shapes
            .filter(|tile| tile.shared_bytes(model) <= abilities.shared_bytes)
            .min_by_key(Self::cost)
    }

    fn shared_bytes(&self, model: &ShaderModel) -> u32 {
        let Self([x, y]) = self;
        x.threads
            * y.threads
            * 2
            * (x.patch + y.patch * (1 + u32::from(model.trades_centres)))
            * model.point_bytes()
    }

    /// The work of one step of a cell. Threads come in 32s, and pay for their edges as for points.
    fn cost(&self) -> u64 {
        let Self([x, y]) = self;
        let threads = (x.threads * y.threads).next_multiple_of(32);
        let tile = threads * (x.patch * y.patch + x.patch + y.patch);
        u64::from(x.tiles) * u64::from(y.tiles) * u64::from(tile)
    }

    fn depth(&self) -> u32 {
        let halos = self.0.iter().map(|span| span.halo);
        halos.filter(|&halo| halo > 0).min().unwrap_or(Self::MAX_STEPS)
    }
}

/// The shape of `shaders/stream.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Stream {
    pub trade: Trade,
    pub lanes: u32,
    pub points: u32,
    pub stages: u32,
    pub teams: u32,
    strips: u32,
}

/// How the lanes of a team get their neighbours' points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Trade {
    Shuffle,
    Relay,
}

impl Stream {
    /// The floats that a lane holds of a row. A stage takes twice as many registers.
    const MAX_FLOATS: u32 = 16;
    const MAX_POINTS: u32 = 8;
    /// A taller band would save under 8% of the work.
    const MAX_BAND: u32 = 512;

    /// This pipeline with the least wasteful number of points a lane, if any fits.
    fn fitted(self, abilities: &Abilities, model: &ShaderModel) -> Option<Self> {
        let Self { lanes, stages, teams, .. } = self;
        let nx = model.scheme.grid.mesh.nx as u32;
        let shape = |points: u32| {
            let width = lanes * points;
            let inner = if width == nx { nx } else { width.saturating_sub(2 * stages * teams) };
            (inner > 0).then(|| Self { points, strips: nx.div_ceil(inner), ..self })
        };
        let floats = if model.is_long() { Self::MAX_FLOATS / 2 } else { Self::MAX_FLOATS };
        (1..=Self::MAX_POINTS.min(floats / model.channels() as u32))
            .filter_map(shape)
            .filter(|shape| {
                shape.shared_bytes(model) <= abilities.shared_bytes
                    && lanes * teams <= abilities.threads
            })
            // The extra point stands for a row's trades and hand-over.
            .min_by_key(|shape| shape.strips * (shape.points + 1))
    }

    fn shared_bytes(&self, model: &ShaderModel) -> u32 {
        let handover = (self.teams + 1) * self.points;
        let posted = if self.trade == Trade::Relay { 2 * self.stages * self.teams } else { 0 };
        2 * (handover + posted) * self.lanes * model.point_bytes()
    }
}
