//! The shaders, specialised to a grid and compiled when first needed.

use std::sync::OnceLock;

use bytemuck::{Pod, Zeroable};

use super::{Gpu, Kernels};
use crate::engine::{Plane, Tally};
use crate::error::Result;
use crate::model::{Boundary, Grid, Stencil};

/// The most cells in one dispatch. Their jobs fit the 16 KiB uniform binding that any adapter has.
pub(super) const MAX_JOBS: usize = 1024;
/// The points that one workgroup of `observe.wgsl` takes.
const PART: usize = 16_384;
const OBSERVER_THREADS: usize = 256;

/// `Job` of `common.wgsl`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub layer: u32,
    pub steps: u32,
    pub sample: u32,
    pub token: u32,
}

/// `Summary` of `observe.wgsl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Summary {
    pub low: [f32; 2],
    pub high: [f32; 2],
    pub change: f32,
    pub non_finite: u32,
    pub points: u32,
    pub token: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Program {
    Stream { incremental: bool },
    Tile { incremental: bool },
    Sample,
    Probe,
}

pub(super) struct Programs {
    pub gpu: Gpu,
    pub grid: Grid,
    pub kernels: Kernels,
    pub bindings: wgpu::BindGroupLayout,
    compiled: [OnceLock<wgpu::ComputePipeline>; 6],
}

impl Programs {
    pub fn new(gpu: &Gpu, grid: &Grid, kernels: Kernels) -> Self {
        use wgpu::{BindingType, BufferBindingType::*};
        let buffer = |ty| BindingType::Buffer {
            ty,
            has_dynamic_offset: ty == Uniform,
            min_binding_size: None,
        };
        let view_dimension = wgpu::TextureViewDimension::D2Array;
        let types = [
            buffer(Uniform),
            buffer(Storage { read_only: true }),
            BindingType::Texture {
                sample_type: wgpu::TextureSampleType::Float { filterable: false },
                view_dimension,
                multisampled: false,
            },
            BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::WriteOnly,
                format: wgpu::TextureFormat::Rg32Float,
                view_dimension,
            },
            buffer(Storage { read_only: false }),
            buffer(Storage { read_only: false }),
        ];
        let entries: Vec<_> = (0..)
            .zip(types)
            .map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty,
                count: None,
            })
            .collect();
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
        let bindings = gpu.device.create_bind_group_layout(&descriptor);
        Self { gpu: gpu.clone(), grid: *grid, kernels, bindings, compiled: Default::default() }
    }

    /// The workgroups that `observe.wgsl` gives a cell.
    pub fn parts(&self) -> usize {
        self.grid.mesh.points().div_ceil(PART)
    }

    /// The workgroups of one cell, along x and y.
    pub fn workgroups(&self, program: Program) -> [u32; 2] {
        match (program, self.kernels.stream) {
            (Program::Stream { .. }, Some(stream)) => stream.workgroups(self.grid.mesh),
            (Program::Tile { .. }, _) => self.kernels.tile.workgroups(self.grid.mesh),
            _ => [self.parts() as u32, 1],
        }
    }

    pub fn pipeline(&self, program: Program) -> Result<&wgpu::ComputePipeline> {
        let (index, entry_point) = match program {
            Program::Stream { incremental } => (usize::from(incremental), "advance"),
            Program::Tile { incremental } => (2 + usize::from(incremental), "advance"),
            Program::Sample => (4, "sample"),
            Program::Probe => (5, "probe"),
        };
        if let Some(pipeline) = self.compiled[index].get() {
            return Ok(pipeline);
        }
        let compile = || self.compile(&self.source(program), entry_point);
        let pipeline = self.gpu.attempt(wgpu::ErrorFilter::Validation, compile)?;
        Ok(self.compiled[index].get_or_init(|| pipeline))
    }

    /// The shader's text. Overrides cannot size arrays, so its constants are lines put before it.
    pub fn source(&self, program: Program) -> String {
        let Grid { mesh, stencil, boundary, .. } = self.grid;
        let (tile, sites) = (self.kernels.tile, Tally::sites(mesh));
        let mut numbers = vec![("NX", mesh.nx), ("NY", mesh.ny), ("MAX_JOBS", MAX_JOBS)];
        let mut flags =
            vec![("NINE", stencil == Stencil::Nine), ("NEUMANN", boundary == Boundary::Neumann)];
        let widen = |(name, value): (&'static str, u32)| (name, value as usize);
        let body = match (program, self.kernels.stream) {
            (Program::Stream { incremental }, Some(stream)) => {
                flags.push(("INCREMENTAL", incremental));
                let shape = [
                    ("LANES", stream.lanes),
                    ("POINTS", stream.points),
                    ("STAGES", stream.stages),
                    ("SUBGROUPS", stream.subgroups),
                    ("BAND", stream.band),
                ];
                numbers.extend(shape.map(widen));
                include_str!("../../../shaders/stream.wgsl")
            }
            (Program::Tile { incremental }, _) => {
                flags.push(("INCREMENTAL", incremental));
                let shape = [
                    ("THREADS_X", tile.threads[0]),
                    ("THREADS_Y", tile.threads[1]),
                    ("HALO", tile.halo),
                ];
                numbers.extend(shape.map(widen));
                include_str!("../../../shaders/tile.wgsl")
            }
            _ => {
                numbers.extend([
                    ("THREADS", OBSERVER_THREADS),
                    ("PART", PART),
                    ("PARTS", self.parts()),
                    ("TALLY_LEN", Tally::len(mesh)),
                    ("SITES_X", sites.nx),
                    ("SITES_Y", sites.ny),
                    ("PROBED", Plane::Probed as usize),
                    ("FIRST", Plane::First as usize),
                    ("LATEST", Plane::Latest as usize),
                    ("PATH", Plane::Path as usize),
                    ("SUM", Plane::Sum as usize),
                    ("SUM_SQUARES", Plane::SumSquares as usize),
                    ("SUM_TIMED", Plane::SumTimed as usize),
                    ("PLANES", Tally::PLANES),
                ]);
                include_str!("../../../shaders/observe.wgsl")
            }
        };
        let numbers = numbers.iter().map(|(name, value)| format!("const {name} = {value}u;\n"));
        let flags = flags.iter().map(|(name, value)| format!("const {name} = {value};\n"));
        numbers.chain(flags).collect::<String>()
            + include_str!("../../../shaders/common.wgsl")
            + body
    }

    fn compile(&self, source: &str, entry_point: &str) -> wgpu::ComputePipeline {
        let device = &self.gpu.device;
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(source.into()),
        };
        // The counter that wgpu would add to every loop stops compilers from unrolling it.
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: false,
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        // SAFETY: every loop in our shaders counts towards a fixed bound. Bounds checks stay on.
        #[allow(unsafe_code)]
        let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&self.bindings)],
            immediate_size: 0,
        });
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry_point),
            layout: Some(&layout),
            module: &module,
            entry_point: Some(entry_point),
            compilation_options: wgpu::PipelineCompilationOptions {
                // What a shader reads before writing it reaches only points that it discards.
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        })
    }
}
