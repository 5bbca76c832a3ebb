//! Choosing the hardware, and spreading a sweep's cells over it.

use std::num::NonZero;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, mpsc};

use super::driver::Work;
use crate::engine::cpu::InstructionSet;
use crate::engine::gpu::{Adapter, GpuKernels};
use crate::engine::spatial::SpatialEngine;
use crate::engine::{Engine, Tally};
use crate::error::{Error, Result, bad_input};
use crate::model::{Grid, Mesh, Rates};
use crate::spec::Spec;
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

/// The hardware that the user asked for.
#[derive(Clone, Default)]
pub(crate) struct Wish {
    pub choice: Choice,
    /// `all`, or adapters by their number. Naming any implies [`Choice::Gpu`].
    pub gpus: Vec<String>,
    pub threads: Option<NonZero<usize>>,
}

impl Wish {
    /// More threads than cores gain nothing, and thousands spend minutes looking for work.
    pub fn threads(&self) -> usize {
        let cores = std::thread::available_parallelism().ok();
        self.threads.into_iter().chain(cores).min().map_or(1, NonZero::get)
    }

    /// The adapters to use; none for the CPU.
    pub fn adapters(&self) -> Result<Vec<Adapter>> {
        match (self.choice, self.gpus.is_empty()) {
            (Choice::Cpu, true) => return Ok(Vec::new()),
            (Choice::Cpu, false) => {
                return Err(bad_input!("--gpu does not go with --backend cpu; leave one out"));
            }
            _ => {}
        }
        let all = Adapter::all();
        let best = all.first().cloned();
        if self.choice == Choice::Auto && self.gpus.is_empty() {
            return Ok(best.filter(|best| !best.is_software()).into_iter().collect());
        }
        let advice =
            "install a Vulkan driver (on Debian, mesa-vulkan-drivers), or use --backend cpu";
        let best = best.ok_or_else(|| Error::Gpu(format!("no adapter was found; {advice}")))?;
        let numbered = |name: &String| {
            let adapter = name.trim().parse().ok().and_then(|index: usize| all.get(index));
            adapter.cloned().ok_or_else(|| bad_input!("--gpu: there is no adapter \"{name}\"; give `all`, or numbers that `feedkill devices` lists"))
        };
        match &self.gpus[..] {
            [] => Ok(vec![best]),
            [only] if only == "all" => {
                Ok(all.iter().filter(|adapter| adapter.is_peer_of(&best)).cloned().collect())
            }
            names => names.iter().map(numbered).collect(),
        }
    }
}

/// Hardware made ready for one grid.
pub(crate) struct Backend {
    grid: Grid,
    spatial_ends: Option<[Rates; 2]>,
    gpus: Vec<(Adapter, GpuKernels)>,
    pub pool: rayon::ThreadPool,
}

impl Backend {
    pub fn new(wish: &Wish, spec: &Spec) -> Result<Self> {
        let (grid, threads, insisted) =
            (spec.grid, wish.threads(), wish.choice == Choice::Gpu || !wish.gpus.is_empty());
        if spec.spatial_map && insisted {
            return Err(bad_input!(
                "--spatial-map runs on the CPU only; leave out --backend and --gpu"
            ));
        }
        let adapters = if spec.spatial_map { Vec::new() } else { wish.adapters()? };
        let prepare = |adapter: Adapter| {
            GpuKernels::proven(&adapter.open()?, &grid, spec.dt[0])
                .map(|kernels| (adapter, kernels))
        };
        let gpus = match adapters.into_iter().map(prepare).collect() {
            Err(error) if !insisted => {
                eprintln!("warning: using the CPU: {error}");
                Vec::new()
            }
            other => other?,
        };
        Ok(Self { grid, spatial_ends: spec.spatial_ends(), gpus, pool: thread_pool(threads)? })
    }

    pub fn gpu_count(&self) -> usize {
        self.gpus.len()
    }

    pub fn hardware(&self) -> Hardware {
        if self.gpus.is_empty() {
            let kernel = if self.spatial_ends.is_some() {
                "spatial map"
            } else {
                InstructionSet::best().name
            };
            return Hardware {
                backend: "cpu".into(),
                adapter: processor_name(),
                kernel: kernel.into(),
            };
        }
        let (names, kernels): (Vec<_>, Vec<_>) =
            self.gpus.iter().map(|(adapter, kernels)| (adapter.name(), kernels.name())).unzip();
        Hardware { backend: "gpu".into(), adapter: names.join(" + "), kernel: kernels.join(" + ") }
    }

    /// The engines among which `cells` cells are shared. Those of the CPU belong on the pool.
    pub fn engines(&self, cells: usize) -> Result<Vec<Box<dyn Engine>>> {
        if self.gpus.is_empty() {
            let (threads, count) =
                (self.pool.current_num_threads(), self.pool.current_num_threads().min(cells));
            let engine = |index| match self.spatial_ends {
                Some(ends) => Box::new(SpatialEngine::new(&self.grid, ends)),
                None => InstructionSet::best().engine(&self.grid, (threads + index) / count),
            };
            return Ok((0..count).map(engine).collect());
        }
        let count = (ENGINES_PER_GPU * self.gpus.len()).min(cells);
        let engine = |(adapter, kernels): &(Adapter, GpuKernels)| {
            let slots = cells.div_ceil(count).min(gpu_slots(adapter, self.grid.mesh));
            Ok(Box::new(kernels.engine(slots)?) as Box<dyn Engine>)
        };
        self.gpus.iter().cycle().take(count).map(engine).collect()
    }

    /// Runs `cells` cells of `work`. The first failure stops the rest, and is returned.
    pub(super) fn run(&self, work: &Work, cells: usize) -> Result<()> {
        let failure = Mutex::new(None);
        let watch = &|outcome: Result<()>| {
            if let Err(error) = outcome {
                work.stop.store(true, Ordering::Relaxed);
                failure.lock().expect("no holder panics").get_or_insert(error);
            }
        };
        let engines = self.engines(cells)?;
        if self.gpus.is_empty() {
            let engines = Mutex::new(engines);
            self.pool.broadcast(|_| {
                let engine = engines.lock().expect("no holder panics").pop();
                engine
                    .into_iter()
                    .for_each(|mut engine| watch(work.drive(&mut *engine, work.store)));
            });
        } else {
            // Measuring and storing happen on the pool while the next dispatches run.
            let (sender, receiver) = mpsc::sync_channel(backlog(self.grid.mesh));
            let receiver = Mutex::new(receiver);
            let receive = || receiver.lock().ok()?.recv().ok();
            std::thread::scope(|scope| {
                for (sender, mut engine) in std::iter::repeat_n(sender, engines.len()).zip(engines)
                {
                    scope.spawn(move || {
                        let send = |yielded| {
                            sender.send(yielded).map_err(|error| Error::Failure(error.to_string()))
                        };
                        watch(work.drive(&mut *engine, &send));
                    });
                }
                self.pool.broadcast(|_| {
                    std::iter::from_fn(receive).for_each(|yielded| watch((work.store)(yielded)))
                });
            });
        }
        failure.into_inner().expect("no holder panics").map_or(Ok(()), Err)
    }
}

fn thread_pool(threads: usize) -> Result<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| Error::Failure(format!("cannot start {threads} threads: {error}")))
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

/// About how many cells' worth of memory the host holds on their way to and from `gpus` GPUs.
pub(super) fn host_cells(mesh: Mesh, gpus: usize) -> usize {
    gpus * ENGINES_PER_GPU * (backlog(mesh) + 1)
}

pub(crate) fn processor_name() -> String {
    let refresh = sysinfo::RefreshKind::nothing().with_cpu(sysinfo::CpuRefreshKind::nothing());
    let system = sysinfo::System::new_with_specifics(refresh);
    system.cpus().first().map_or(std::env::consts::ARCH, |cpu| cpu.brand().trim()).to_owned()
}
