//! The shaders of one scheme on one device, each compiled when it is first needed.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::adapter::Gpu;
use super::kernels::Kernel;
use super::model::ShaderModel;
use super::shader::Shader;
use crate::domain::Grid;
use crate::engine::Scheme;
use crate::error::{Result, bad_input};

pub(super) struct Programs {
    pub gpu: Gpu,
    pub grid: Grid,
    pub model: ShaderModel,
    pub bindings: wgpu::BindGroupLayout,
    compiled: Mutex<HashMap<Shader, wgpu::ComputePipeline>>,
}

impl Programs {
    pub fn new(gpu: &Gpu, scheme: &Scheme) -> Self {
        let model = ShaderModel::new(scheme);
        use wgpu::BindingType;
        let buffer = |read_only, has_dynamic_offset| BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage { read_only },
            has_dynamic_offset,
            min_binding_size: None,
        };
        let view_dimension = wgpu::TextureViewDimension::D2Array;
        let types = [
            buffer(true, true),
            buffer(true, false),
            BindingType::Texture {
                sample_type: match model.is_double() {
                    true => wgpu::TextureSampleType::Uint,
                    false => wgpu::TextureSampleType::Float { filterable: false },
                },
                view_dimension,
                multisampled: false,
            },
            BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::WriteOnly,
                format: model.format(),
                view_dimension,
            },
            buffer(false, false),
            buffer(false, false),
            buffer(false, false),
            buffer(true, false),
            buffer(false, false),
            buffer(false, false),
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
        Self { gpu: gpu.clone(), grid: scheme.grid, model, bindings, compiled: Mutex::default() }
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let (adapter, mesh) = (self.gpu.adapter.name(), self.grid.mesh);
        Kernel::named(&self.gpu.abilities(), &self.model, name).map_err(|reason| {
            bad_input!(
                "\"{name}\" is not a kernel that {adapter} can run on a {mesh} mesh: {reason}"
            )
        })
    }

    pub fn pipeline(&self, shader: Shader) -> Result<wgpu::ComputePipeline> {
        let compiled = || self.compiled.lock();
        if let Some(pipeline) = compiled().get(&shader) {
            return Ok(pipeline.clone());
        }
        let pipeline = self.gpu.attempt(|| self.compile(shader))?;
        compiled().insert(shader, pipeline.clone());
        Ok(pipeline)
    }

    fn compile(&self, shader: Shader) -> wgpu::ComputePipeline {
        let (device, entry_point) = (&self.gpu.device, shader.entry_point());
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(shader.source(&self.model).into()),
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
                // Uninitialised workgroup memory affects only halo points, which are discarded.
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        })
    }
}
