//! Choosing the hardware, and spreading a sweep's cells over it.

use std::num::NonZero;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, mpsc};

use super::driver::Work;
use super::task::Delivery;
use crate::engine::Tally;
use crate::engine::cpu::InstructionSet;
use crate::engine::gpu::{Adapter, GpuKernels};
use crate::error::{Error, Result};
use crate::model::{Grid, Mesh};
use crate::store::Hardware;

/// Two engines share a GPU, so that it steps one's cells while the host serves the other.
const ENGINES_PER_GPU: usize = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Choice {
    /// A real GPU if there is one, otherwise the CPU
    #[default]
    Auto,
    /// The best adapter, even a software one
    Gpu,
    /// SIMD on every core
    Cpu,
}

impl Choice {
    /// The adapter that this choice takes, or `None` for the CPU.
    pub fn adapter(self) -> Result<Option<Adapter>> {
        let best = || Adapter::all().into_iter().next();
        match self {
            Self::Cpu => Ok(None),
            Self::Auto => Ok(best().filter(|adapter| !adapter.is_software())),
            Self::Gpu => best().map(Some).ok_or_else(|| {
                Error::Gpu("no adapter was found; install a Vulkan driver (on Debian, mesa-vulkan-drivers), or use --backend cpu".into())
            }),
        }
    }
}

/// Hardware made ready for one grid.
pub(crate) struct Backend {
    grid: Grid,
    gpu: Option<(Adapter, GpuKernels)>,
    pub threads: usize,
}

impl Backend {
    /// `dt` is that of a typical cell, with which a GPU's kernels are tried.
    pub fn new(choice: Choice, threads: Option<NonZero<usize>>, grid: &Grid, dt: f64) -> Result<Self> {
        let threads = threads.or(std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
        let prepare = |adapter: Adapter| GpuKernels::proven(&adapter.open()?, grid, dt).map(|kernels| (adapter, kernels));
        let gpu = match choice.adapter()?.map(prepare).transpose() {
            Err(error) if choice == Choice::Auto => {
                eprintln!("warning: using the CPU: {error}");
                None
            }
            other => other?,
        };
        Ok(Self { grid: *grid, gpu, threads })
    }

    pub fn hardware(&self) -> Hardware {
        match &self.gpu {
            Some((adapter, kernels)) => Hardware { backend: "gpu".into(), adapter: adapter.name().into(), kernel: kernels.name() },
            None => Hardware { backend: "cpu".into(), adapter: processor_name(), kernel: InstructionSet::best().name.into() },
        }
    }

    /// Runs `cells` cells of `work`. The first failure stops the rest, and is returned.
    pub(super) fn run(&self, work: &Work, cells: usize, store: &(dyn Fn(Delivery) -> Result<()> + Sync)) -> Result<()> {
        let failure = Mutex::new(None);
        let watch = |outcome: Result<()>| {
            if let Err(error) = outcome {
                work.stop.store(true, Ordering::Relaxed);
                failure.lock().expect("no holder panics").get_or_insert(error);
            }
        };
        let pool = self.thread_pool()?;
        if let Some((adapter, kernels)) = &self.gpu {
            let slots = cells.div_ceil(ENGINES_PER_GPU).min(gpu_slots(adapter, self.grid.mesh));
            let engines = (0..ENGINES_PER_GPU.min(cells)).map(|_| kernels.engine(slots)).collect::<Result<Vec<_>>>()?;
            // Measuring and storing happen on the pool while the next dispatches run.
            let (sender, receiver) = mpsc::sync_channel(backlog(self.grid.mesh));
            let receiver = Mutex::new(receiver);
            let receive = || receiver.lock().ok()?.recv().ok();
            std::thread::scope(|scope| {
                for (mut engine, sender) in engines.into_iter().zip(std::iter::repeat_n(sender, ENGINES_PER_GPU)) {
                    scope.spawn(move || {
                        let send = |delivery| sender.send(delivery).map_err(|error| Error::Failure(error.to_string()));
                        watch(work.drive(&mut engine, &send));
                    });
                }
                pool.broadcast(|_| std::iter::from_fn(receive).for_each(|delivery| watch(store(delivery))));
            });
        } else {
            let engines = self.threads.min(cells);
            pool.broadcast(|thread| {
                if thread.index() < engines {
                    let share = (self.threads + thread.index()) / engines;
                    watch(work.drive(&mut *InstructionSet::best().engine(&self.grid, share), store));
                }
            });
        }
        failure.into_inner().expect("no holder panics").map_or(Ok(()), Err)
    }

    pub fn thread_pool(&self) -> Result<rayon::ThreadPool> {
        (rayon::ThreadPoolBuilder::new().num_threads(self.threads).build())
            .map_err(|error| Error::Failure(format!("cannot start {} threads: {error}", self.threads)))
    }
}

/// The bytes of a cell in an engine, or on its way from one.
pub(super) fn cell_bytes(mesh: Mesh) -> usize {
    size_of::<f32>() * (4 * mesh.points() + Tally::len(mesh))
}

/// The slots of one GPU engine. No API reports a device's memory, so this goes by its kind.
fn gpu_slots(adapter: &Adapter, mesh: Mesh) -> usize {
    let bytes: usize = if adapter.is_discrete() { 1536 << 20 } else { 384 << 20 };
    (bytes / cell_bytes(mesh)).max(1)
}

/// How many cells may wait to be stored before a GPU has to wait in turn.
fn backlog(mesh: Mesh) -> usize {
    ((256 << 20) / cell_bytes(mesh)).min(1024)
}

pub(crate) fn processor_name() -> String {
    let refresh = sysinfo::RefreshKind::nothing().with_cpu(sysinfo::CpuRefreshKind::nothing());
    let system = sysinfo::System::new_with_specifics(refresh);
    system.cpus().first().map_or(std::env::consts::ARCH, |cpu| cpu.brand().trim()).to_owned()
}
