//! Chooses the workgroup shape of each kernel that does the least redundant work on a given adapter
//! and mesh.

use super::abilities::Abilities;
use super::model::ShaderModel;

/// The shape of `shaders/tile.wgsl`, along x and along y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Tile(pub [TileSide; 2]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct TileSide {
    pub threads: u32,
    /// The number of points per thread along this axis.
    pub patch: u32,
    /// The halo is 0 if one tile spans the whole mesh.
    pub halo: u32,
    pub tiles: u32,
}

impl TileSide {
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
    /// The most steps in one dispatch when there is no halo to limit them.
    pub const MAX_STEPS: u32 = 250;

    /// The least wasteful shape, if any fits.
    pub fn new(abilities: &Abilities, model: &ShaderModel, halo: u32) -> Option<Self> {
        // The widest patch whose points, with their sides, fit in a thread's registers.
        let patch = match model.point_bytes() {
            ..=8 => 4,
            16 => 3,
            _ => 2,
        };
        Self::options(model, abilities.threads.min(Self::MAX_THREADS), halo, patch)
            .filter(|tile| tile.shared_bytes(model) <= abilities.shared_bytes)
            .min_by_key(Self::cost)
    }

    /// The ways in which at most `threads` threads can cover a slice.
    fn options(
        model: &ShaderModel,
        threads: u32,
        halo: u32,
        patch: u32,
    ) -> impl Iterator<Item = Self> {
        let mesh = model.scheme.grid.mesh;
        let along_x = (0..=threads.ilog2())
            .flat_map(move |power| TileSide::options(mesh.nx as u32, 1 << power, halo, patch));
        along_x.flat_map(move |x| {
            let rows = (0..=(threads / x.threads).ilog2()).map(|power| 1 << power);
            rows.flat_map(move |rows| TileSide::options(mesh.ny as u32, rows, halo, patch))
                .map(move |y| Self([x, y]))
        })
    }

    fn shared_bytes(&self, model: &ShaderModel) -> u32 {
        let Self([x, y]) = self;
        x.threads
            * y.threads
            * 2
            * (x.patch + y.patch * (1 + u32::from(model.needs_x_neighbours)))
            * model.point_bytes()
    }

    /// Estimates the work of one step of a cell. Threads are scheduled in groups of 32, and
    /// exchanging an edge point costs about as much as updating a point.
    fn cost(&self) -> u64 {
        let Self([x, y]) = self;
        let threads = (x.threads * y.threads).next_multiple_of(32);
        let tile = threads * (x.patch * y.patch + x.patch + y.patch);
        u64::from(x.tiles) * u64::from(y.tiles) * u64::from(tile)
    }

    pub fn depth(&self) -> u32 {
        let halos = self.0.iter().map(|span| span.halo);
        halos.filter(|&halo| halo > 0).min().unwrap_or(Self::MAX_STEPS)
    }
}

/// The shape of `shaders/stream.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Stream {
    pub exchange: Exchange,
    pub lanes: u32,
    pub points: u32,
    pub stages: u32,
    pub teams: u32,
    pub strips: u32,
}

/// How the lanes of a team get their neighbours' points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Exchange {
    Shuffle,
    Relay,
}

impl Stream {
    /// The most floats of one row that a lane holds. Each stage keeps two rows in registers.
    const MAX_FLOATS: u32 = 16;
    const MAX_POINTS: u32 = 8;
    /// A taller band would save under 8% of the work.
    pub const MAX_BAND: u32 = 512;

    /// Completes this pipeline with the number of points per lane that wastes least, if any fits.
    pub fn fitted(self, abilities: &Abilities, model: &ShaderModel) -> Option<Self> {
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
            // The extra point accounts for the cost of exchanging a row between lanes and between
            // teams.
            .min_by_key(|shape| shape.strips * (shape.points + 1))
    }

    fn shared_bytes(&self, model: &ShaderModel) -> u32 {
        let handover = (self.teams + 1) * self.points;
        let posted =
            if self.exchange == Exchange::Relay { 2 * self.stages * self.teams } else { 0 };
        2 * (handover + posted) * self.lanes * model.point_bytes()
    }
}

/// The shape of `shaders/march.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct March {
    /// Along x and along y.
    pub spans: [TileSide; 2],
    pub stages: u32,
}

impl March {
    pub const MAX_STAGES: u32 = 8;
    /// A taller band would save under 6% of the work.
    pub const MAX_BAND: u32 = 256;

    /// The least wasteful shape, if any fits. More stages need a wider tile to pay for their halo.
    pub fn new(abilities: &Abilities, model: &ShaderModel, stages: u32) -> Option<Self> {
        let in_memory = abilities.shared_bytes / (stages * model.point_bytes());
        let threads = abilities.threads.min(Tile::MAX_THREADS * stages).min(in_memory);
        let shapes = Tile::options(model, threads, stages, 1);
        // Of two that do the same work, the one with longer rows reads memory better.
        let cost = |tile: &Tile| (tile.cost(), u32::MAX - tile.0[0].threads);
        shapes.min_by_key(cost).map(|Tile(spans)| Self { spans, stages })
    }
}
