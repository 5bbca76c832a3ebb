//! Compiles the stepping kernels for AMD cards that need not be present, with Mesa's driver, and
//! reports their registers, spills and share of arithmetic. docs/performance.md has the command.
#![allow(unsafe_code)]

use std::ffi::CStr;

use ash::khr::pipeline_executable_properties as properties;
use ash::vk;
use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags};

use super::kernels::{Abilities, Kernel};
use super::model::ShaderModel;
use super::shader::Shader;
use crate::domain::{Boundary, Grid, Integrator, Stencil};
use crate::engine::Scheme;
use crate::engine::equation_tests::on_lattice;
use crate::engine::operator_tests::random_case;
use crate::engine::tests::{grid, scheme};
use crate::model::BUILT_IN;
use crate::model::tests::{built_in, random_model};

/// The bindings of `shaders/`, in order.
const BINDINGS: [vk::DescriptorType; 10] = [
    vk::DescriptorType::STORAGE_BUFFER_DYNAMIC,
    vk::DescriptorType::STORAGE_BUFFER,
    vk::DescriptorType::SAMPLED_IMAGE,
    vk::DescriptorType::STORAGE_IMAGE,
    vk::DescriptorType::STORAGE_BUFFER,
    vk::DescriptorType::STORAGE_BUFFER,
    vk::DescriptorType::STORAGE_BUFFER,
    vk::DescriptorType::STORAGE_BUFFER,
    vk::DescriptorType::STORAGE_BUFFER,
    vk::DescriptorType::STORAGE_BUFFER,
];

/// Mesa's compiler for the family in `RADV_FORCE_FAMILY`. wgpu cannot open its device.
struct Compiler {
    device: ash::Device,
    inspector: properties::Device,
    layout: vk::PipelineLayout,
    abilities: Abilities,
    _loader: ash::Entry,
}

struct Compiled {
    statistics: Vec<(String, u64)>,
    assembly: String,
}

impl Compiler {
    fn open() -> Self {
        // SAFETY: each call gets live handles, and descriptions that outlive it.
        unsafe {
            let loader = ash::Entry::load().unwrap();
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let about = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = loader.create_instance(&about, None).unwrap();
            let cards = instance.enumerate_physical_devices().unwrap();
            let is_amd =
                |card: &_| instance.get_physical_device_properties(*card).vendor_id == 0x1002;
            let card = cards.into_iter().find(is_amd).expect("Mesa's radv and RADV_FORCE_FAMILY");

            let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
            let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut sizes);
            instance.get_physical_device_properties2(card, &mut all);
            let limits = all.properties.limits;
            let abilities = Abilities {
                lanes: Some([sizes.min_subgroup_size, sizes.max_subgroup_size]),
                threads: limits.max_compute_work_group_invocations,
                shared_bytes: limits.max_compute_shared_memory_size,
            };

            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let extensions = [properties::NAME.as_ptr()];
            let mut feature = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default()
                .pipeline_executable_info(true);
            let wanted = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .push_next(&mut feature);
            let device = instance.create_device(card, &wanted, None).unwrap();

            let binding = |(number, kind)| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(number)
                    .descriptor_type(kind)
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::COMPUTE)
            };
            let bindings: Vec<_> = (0..).zip(BINDINGS).map(binding).collect();
            let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let sets = [device.create_descriptor_set_layout(&set, None).unwrap()];
            let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            let layout = device.create_pipeline_layout(&layout, None).unwrap();
            let inspector = properties::Device::new(&instance, &device);
            Self { device, inspector, layout, abilities, _loader: loader }
        }
    }

    fn compile(&self, source: &str) -> Compiled {
        let code = spir_v(source);
        let capture = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR
            | vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        // SAFETY: as above. The assembly's buffer has the size that the driver asks for.
        unsafe {
            let module = vk::ShaderModuleCreateInfo::default().code(&code);
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .flags(vk::PipelineShaderStageCreateFlags::ALLOW_VARYING_SUBGROUP_SIZE)
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(self.device.create_shader_module(&module, None).unwrap())
                .name(c"advance");
            let wanted = vk::ComputePipelineCreateInfo::default();
            let wanted = [wanted.flags(capture).stage(stage).layout(self.layout)];
            let pipelines =
                self.device.create_compute_pipelines(vk::PipelineCache::null(), &wanted, None);
            let executable =
                vk::PipelineExecutableInfoKHR::default().pipeline(pipelines.unwrap()[0]);

            let text = |name: &CStr| name.to_string_lossy().into_owned();
            let statistics =
                self.inspector.get_pipeline_executable_statistics(&executable).unwrap();
            let statistics = (statistics.iter())
                .map(|entry| (text(entry.name_as_c_str().unwrap()), entry.value.u64))
                .collect();

            let mut forms = self
                .inspector
                .get_pipeline_executable_internal_representations(&executable)
                .unwrap();
            let mut texts: Vec<_> =
                forms.iter().map(|form| vec![0u8; form.data_size + 1]).collect();
            for (form, text) in forms.iter_mut().zip(&mut texts) {
                form.p_data = text.as_mut_ptr().cast();
            }
            let fill = self.inspector.fp().get_pipeline_executable_internal_representations_khr;
            let _ = fill(
                self.device.handle(),
                &executable,
                &mut (forms.len() as u32),
                forms.as_mut_ptr(),
            );
            let assembly = text(CStr::from_bytes_until_nul(texts.last().unwrap()).unwrap());
            Compiled { statistics, assembly }
        }
    }
}

/// With the options that wgpu gives a driver that checks its own accesses, as this one does.
fn spir_v(source: &str) -> Vec<u32> {
    let module = naga::front::wgsl::parse_str(source).unwrap();
    let mut validator = naga::valid::Validator::new(ValidationFlags::all(), Capabilities::all());
    let mut options = spv::Options {
        lang_version: (1, 3),
        force_loop_bounding: false,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        ..Default::default()
    };
    options.bounds_check_policies.index = naga::proc::BoundsCheckPolicy::Restrict;
    spv::write_vec(&module, &validator.validate(&module).unwrap(), &options, None).unwrap()
}

impl Compiled {
    fn statistic(&self, name: &str) -> u64 {
        self.statistics.iter().find(|(key, _)| key == name).expect(name).1
    }

    /// The instructions that add or multiply floats.
    fn arithmetic(&self) -> usize {
        let operations =
            ["add", "sub", "mul", "mad", "mac", "fma", "fmac"].map(|name| format!("v_{name}_f32"));
        let counts =
            |line: &&str| operations.iter().any(|name| line.trim_start().starts_with(name));
        self.assembly.lines().filter(counts).count()
    }
}

#[test]
#[ignore = "a benchmark"]
fn amd_kernels_do_not_spill() {
    let compiler = Compiler::open();
    let own: [(Grid, bool); 5] = [
        (grid(256, 256, Stencil::Five, Boundary::Periodic), false),
        (grid(256, 256, Stencil::Nine, Boundary::Neumann), true),
        (grid(1024, 1024, Stencil::Five, Boundary::Periodic), false),
        (grid(200, 200, Stencil::Nine, Boundary::Neumann), true),
        (grid(512, 1, Stencil::Five, Boundary::Periodic), false),
    ];
    let mut cases: Vec<(Scheme, bool)> = own.map(|(grid, form)| (scheme(&grid), form)).into();
    let typed = BUILT_IN.iter().skip(1).map(|(name, _)| built_in(name));
    for model in typed.chain((0..8).map(|seed| random_model(seed, 1 + seed as usize / 2))) {
        cases.push((on_lattice(model.clone(), [256; 2], Stencil::Five, Boundary::Periodic), true));
        let walled = on_lattice(model, [200; 2], Stencil::Nine, Boundary::Dirichlet);
        cases.push((Scheme { integrator: Integrator::Adaptive, ..walled.clone() }, true));
        cases.push((walled, true));
    }
    cases.extend((0..15).map(|seed| (random_case(seed, [256, 256, 1]).scheme, true)));
    println!(
        "| Model | Species | Mesh | Stencil | Kernel | Registers | Spilled | Instructions | Arithmetic |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    let mut spills = 0;
    for (scheme, incremental) in cases {
        let (grid, shaders) = (scheme.grid, ShaderModel::new(&scheme));
        let (model, species) = (scheme.model.name(), scheme.species());
        let named =
            |name: String| (Kernel::named(&compiler.abilities, &shaders, &name).unwrap(), name);
        let kernels = match scheme.takes_stages() {
            true => vec![(Kernel::Stage, "stages".into())],
            false => Vec::from_iter(
                Kernel::candidates(&compiler.abilities, &shaders).into_iter().map(named),
            ),
        };
        for (kernel, name) in kernels {
            let compiled = compiler.compile(&Shader::Step { kernel, incremental }.source(&shaders));
            let counts = ["Spilled SGPRs", "Spilled VGPRs", "Scratch size"];
            let spilled: u64 = counts.iter().map(|name| compiled.statistic(name)).sum();
            let (registers, instructions) =
                (compiled.statistic("VGPRs"), compiled.statistic("Instructions"));
            let share = 100.0 * compiled.arithmetic() as f64 / instructions as f64;
            let (mesh, stencil) = (grid.mesh, grid.stencil as u8);
            println!(
                "| {model} | {species} | {mesh} | {stencil} | {name} | {registers} | {spilled} | {instructions} | {share:.0}% |"
            );
            spills += spilled;
        }
    }
    assert_eq!(spills, 0);
}
