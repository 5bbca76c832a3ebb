//! Which stepping kernels suit an adapter and a mesh, and in what shape.

use std::fmt;

use super::Gpu;
use crate::error::{Result, bad_input};
use crate::model::Mesh;

/// Forces one kernel: `tile`, or `stream:STAGESxSUBGROUPS`. For tuning and for diagnosis.
const KERNEL_VARIABLE: &str = "FEEDKILL_GPU_KERNEL";
/// The bytes of a (u, v) point.
pub(super) const TEXEL: u32 = 8;

/// The shape of `shaders/tile.wgsl`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tile {
    pub threads: [u32; 2],
    pub halo: u32,
}

impl Tile {
    const PATCH: u32 = 4;

    fn new(limits: &wgpu::Limits) -> Self {
        let large = Self { threads: [16, 16], halo: 6 };
        let edge_bytes = 16 * 16 * 4 * Self::PATCH * TEXEL;
        if limits.max_compute_workgroup_storage_size >= edge_bytes {
            large
        } else {
            Self { threads: [16, 8], halo: 4 }
        }
    }

    pub fn workgroups(&self, mesh: Mesh) -> [u32; 2] {
        let inner = self.threads.map(|threads| threads * Self::PATCH - 2 * self.halo);
        [(mesh.nx as u32).div_ceil(inner[0]), (mesh.ny as u32).div_ceil(inner[1])]
    }
}

/// The shape of `shaders/stream.wgsl`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stream {
    pub lanes: u32,
    pub points: u32,
    pub stages: u32,
    pub subgroups: u32,
    /// The rows that one workgroup finishes.
    pub band: u32,
    strips: u32,
}

impl Stream {
    /// With 8 points a lane, a stage takes 32 registers.
    const MAX_POINTS: u32 = 8;
    const MAX_STAGES: u32 = 6;
    /// Taller bands waste less on their halos, but leave a lone cell too few workgroups.
    const MAX_BAND: u32 = 256;

    /// The least wasteful shape with this pipeline, if any fits.
    fn new(gpu: &Gpu, mesh: Mesh, stages: u32, subgroups: u32) -> Option<Self> {
        let (lanes, limits) = (gpu.adapter.subgroup_lanes()?, gpu.device.limits());
        let (nx, ny) = (mesh.nx as u32, mesh.ny as u32);
        let band = ny.div_ceil(ny.div_ceil(Self::MAX_BAND));
        let shape = |points: u32| {
            let width = lanes * points;
            let inner = if width == nx { nx } else { width.saturating_sub(2 * stages * subgroups) };
            let handover = (subgroups - 1) * 2 * width * TEXEL;
            let fits = handover <= limits.max_compute_workgroup_storage_size
                && lanes * subgroups <= limits.max_compute_workgroup_size_x;
            (fits && inner > 0).then(|| Self {
                lanes,
                points,
                stages,
                subgroups,
                band,
                strips: nx.div_ceil(inner),
            })
        };
        // The extra point stands for a row's shuffles and hand-over.
        (1..=Self::MAX_POINTS)
            .filter_map(shape)
            .min_by_key(|shape| shape.strips * (shape.points + 1))
    }

    /// The steps in one dispatch.
    pub fn depth(&self) -> u32 {
        self.stages * self.subgroups
    }

    pub fn workgroups(&self, mesh: Mesh) -> [u32; 2] {
        [self.strips, (mesh.ny as u32).div_ceil(self.band)]
    }
}

/// The kernels of one engine. The tile kernel takes the steps that do not fill a streaming pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kernels {
    pub(super) tile: Tile,
    pub(super) stream: Option<Stream>,
}

impl Kernels {
    /// The kernels worth trying, fastest first.
    pub fn candidates(gpu: &Gpu, mesh: Mesh) -> Result<Vec<Self>> {
        if let Ok(name) = std::env::var(KERNEL_VARIABLE) {
            return Ok(vec![Self::named(gpu, mesh, &name)?]);
        }
        // Strips are as wide as a subgroup, so narrow subgroups can afford only a shallow halo.
        let wide = gpu.adapter.subgroup_lanes().is_some_and(|lanes| lanes >= 32);
        let (stages, subgroups) = if wide { (5, 4) } else { (2, 2) };
        // On a low mesh, filling the pipeline would be most of the work.
        let stream = Stream::new(gpu, mesh, stages, subgroups)
            .filter(|stream| stream.band >= 2 * stream.depth());
        let portable = Self::portable(gpu);
        let streaming = stream.map(|_| Self { stream, ..portable });
        Ok(streaming.into_iter().chain([portable]).collect())
    }

    fn portable(gpu: &Gpu) -> Self {
        Self { tile: Tile::new(&gpu.device.limits()), stream: None }
    }

    /// The kernels that go by `name`, as [`Kernels`] prints it.
    pub fn named(gpu: &Gpu, mesh: Mesh, name: &str) -> Result<Self> {
        let stream = || {
            let (stages, subgroups) = name.strip_prefix("stream:")?.split_once('x')?;
            let stages = stages.parse().ok().filter(|n| (1..=Stream::MAX_STAGES).contains(n))?;
            let subgroups = subgroups.parse().ok().filter(|n| (2..=16).contains(n))?;
            Stream::new(gpu, mesh, stages, subgroups)
        };
        match (name, stream()) {
            ("tile", stream) | (_, stream @ Some(_)) => Ok(Self { stream, ..Self::portable(gpu) }),
            _ => Err(bad_input!(
                "{KERNEL_VARIABLE}={name} is not a kernel that {} can run on a {mesh} mesh; \
                 use tile or stream:STAGESxSUBGROUPS (1 to 6 by 2 to 16), or unset it",
                gpu.adapter.name()
            )),
        }
    }
}

impl fmt::Display for Kernels {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.stream {
            Some(stream) => write!(formatter, "stream:{}x{}", stream.stages, stream.subgroups),
            None => formatter.write_str("tile"),
        }
    }
}
