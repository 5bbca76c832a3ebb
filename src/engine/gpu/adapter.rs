//! Finding adapters, and opening one so that its failures become errors instead of panics.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use wgpu::DeviceType;

use super::abilities::Abilities;
use super::identity::{Identity, Listing};
use super::nvidia;
use crate::domain::{Integrator, Precision};
use crate::engine::Scheme;
use crate::error::{Error, Result};

/// An allocation fails once this percentage of the driver's memory budget is in use. Beyond it,
/// drivers move textures to host memory and become very slow.
const MEMORY_THRESHOLD: u8 = 95;

/// The features that float64 needs. Values are stored as bit patterns, so it needs 64-bit integers
/// too.
const DOUBLES: wgpu::Features = wgpu::Features::SHADER_F64.union(wgpu::Features::SHADER_INT64);

/// What this process can see of the machine's GPUs.
pub(crate) struct Survey {
    /// The adapters are sorted with the most capable kind first.
    pub adapters: Vec<Adapter>,
    /// If the machine has a card that is not listed, the reason and the remedy.
    pub missing: Option<String>,
}

impl Survey {
    pub fn take() -> Self {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        descriptor.memory_budget_thresholds.for_resource_creation = Some(MEMORY_THRESHOLD);
        let backends = descriptor.backends;
        let found =
            pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
        let (mut distinct, mut listings) = (Vec::new(), Vec::new());
        for inner in found {
            let listing = Listing { info: inner.get_info(), identity: Identity::of(&inner) };
            if !listings.iter().any(|earlier| listing.repeats(earlier)) {
                distinct.push(Adapter { inner, info: listing.info.clone() });
                listings.push(listing);
            }
        }
        let (visible, missing) = nvidia::select_visible(&listings);
        let adapter = |index: usize| distinct[index].clone();
        let mut adapters: Vec<_> = visible.into_iter().map(adapter).collect();
        adapters.sort_by_key(|adapter| adapter.class().0);
        Self { adapters, missing }
    }
}

/// A GPU, or a software implementation of one.
#[derive(Clone)]
pub(crate) struct Adapter {
    inner: wgpu::Adapter,
    pub(super) info: wgpu::AdapterInfo,
}

impl Adapter {
    fn class(&self) -> (u8, &'static str) {
        match self.info.device_type {
            DeviceType::DiscreteGpu => (0, "discrete GPU"),
            DeviceType::IntegratedGpu => (1, "integrated GPU"),
            DeviceType::VirtualGpu => (2, "virtual GPU"),
            DeviceType::Other => (3, "GPU"),
            DeviceType::Cpu => (4, "software"),
        }
    }

    pub fn is_software(&self) -> bool {
        self.info.device_type == DeviceType::Cpu
    }

    pub fn is_discrete(&self) -> bool {
        self.info.device_type == DeviceType::DiscreteGpu
    }

    /// Returns the reason if this adapter cannot run the scheme.
    pub fn objection(&self, scheme: &Scheme) -> Option<String> {
        let has_doubles = self.inner.features().contains(DOUBLES);
        match (scheme.integrator, scheme.precision) {
            (Integrator::Etdrk4, _) => Some("etdrk4 runs only on the CPU".into()),
            (_, Precision::Double) if !has_doubles => {
                Some(format!("{} has no float64", self.name()))
            }
            _ => None,
        }
    }

    /// Whether the two adapters have the same device type and the same graphics API. One card is
    /// listed once for each API.
    pub fn is_peer_of(&self, other: &Self) -> bool {
        (self.info.device_type, self.info.backend) == (other.info.device_type, other.info.backend)
    }

    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// Its kind, API and driver.
    pub fn details(&self) -> String {
        let info = &self.info;
        format!("{}, {}, {} {}", self.class().1, info.backend, info.driver, info.driver_info)
    }

    /// Opens the adapter with all of its limits.
    pub fn open(&self) -> Result<Gpu> {
        self.open_with(self.inner.limits())
    }

    pub fn open_with(&self, limits: wgpu::Limits) -> Result<Gpu> {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: self.inner.features() & (wgpu::Features::SUBGROUP | DOUBLES),
            required_limits: limits,
            // Staging buffers then come in small blocks, which `upload.rs` relies on.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(self.inner.request_device(&descriptor))
            .map_err(|error| Error::Gpu(format!("cannot open {}: {error}", self.name())))?;
        let failure = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (failure.clone(), failure.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.get_or_init(|| error.to_string());
        }));
        device.set_device_lost_callback(move |_, message| {
            on_loss.get_or_init(|| format!("the device was lost ({message})"));
        });
        Ok(Gpu { adapter: self.clone(), device, queue, failure })
    }
}

/// An open adapter.
#[derive(Clone)]
pub(crate) struct Gpu {
    pub adapter: Adapter,
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    /// The first error on the device. No result after it can be trusted.
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Runs `work`, and returns an error if the device fails before or during it. Panics are
    /// caught, because some of wgpu's calls panic on a lost device.
    pub(super) fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let healthy =
            || self.failure.get().map_or(Ok(()), |failure| Err(Error::Gpu(failure.clone())));
        healthy()?;
        let outcome = catch_unwind(AssertUnwindSafe(work));
        healthy()?;
        outcome.unwrap_or_else(|_| Err(Error::Gpu("the driver failed".into())))
    }

    /// Runs `work`, and captures any device error that it causes, so that the device stays usable.
    pub(super) fn attempt<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes =
            [Validation, Internal, OutOfMemory].map(|kind| self.device.push_error_scope(kind));
        let value = work();
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        errors.first().map_or(Ok(value), |error| Err(Error::Gpu(error.to_string())))
    }

    pub(super) fn abilities(&self) -> Abilities {
        let (info, limits) = (&self.adapter.info, self.device.limits());
        let has_subgroups = self.device.features().contains(wgpu::Features::SUBGROUP);
        Abilities {
            lanes: has_subgroups.then_some([info.subgroup_min_size, info.subgroup_max_size]),
            threads: (limits.max_compute_invocations_per_workgroup)
                .min(limits.max_compute_workgroup_size_x)
                .min(limits.max_compute_workgroup_size_y),
            shared_bytes: limits.max_compute_workgroup_storage_size,
        }
    }

    pub(super) fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    pub(super) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }
}
