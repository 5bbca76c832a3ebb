//! Hardware made ready for one grid, and the spreading of a sweep's cells over it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, mpsc};

use super::driver::Work;
use crate::engine::cpu::InstructionSet;
use crate::engine::gpu::{Card, ENGINES_PER_GPU};
use crate::engine::spatial::SpatialEngine;
use crate::engine::{Engine, Tally};
use crate::error::{Error, Result};
use crate::model::{Grid, Mesh, Rates};
use crate::spec::Spec;
use crate::store::Hardware;

pub(crate) struct Backend {
    pub(super) grid: Grid,
    spatial_ends: Option<[Rates; 2]>,
    pub(super) instruction_set: InstructionSet,
    /// If there are none, the CPU steps the cells.
    pub(super) gpus: Vec<Box<dyn Card>>,
    pub pool: rayon::ThreadPool,
}

impl Backend {
    pub fn on_cpu(spec: &Spec, instruction_set: InstructionSet, threads: usize) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool
            .map_err(|error| Error::Failure(format!("cannot start {threads} threads: {error}")))?;
        let (grid, spatial_ends) = (spec.grid, spec.spatial_ends());
        Ok(Self { grid, spatial_ends, instruction_set, gpus: Vec::new(), pool })
    }

    pub fn gpu_count(&self) -> usize {
        self.gpus.len()
    }

    pub fn hardware(&self) -> Hardware {
        if self.gpus.is_empty() {
            let kernel =
                if self.spatial_ends.is_some() { "spatial map" } else { self.instruction_set.name };
            return Hardware {
                backend: "cpu".into(),
                adapter: processor_name(),
                kernel: kernel.into(),
            };
        }
        let (names, kernels): (Vec<_>, Vec<_>) =
            self.gpus.iter().map(|gpu| (gpu.adapter(), gpu.kernels())).unzip();
        Hardware {
            backend: "gpu".into(),
            adapter: names.join(Hardware::JOINT),
            kernel: kernels.join(Hardware::JOINT),
        }
    }

    /// The engines among which `cells` cells are shared. Those of the CPU belong on the pool.
    pub fn engines(&self, cells: usize) -> Result<Vec<Box<dyn Engine>>> {
        if self.gpus.is_empty() {
            let (threads, count) =
                (self.pool.current_num_threads(), self.pool.current_num_threads().min(cells));
            let engine = |index| match self.spatial_ends {
                Some(ends) => Box::new(SpatialEngine::new(&self.grid, ends)),
                None => self.instruction_set.engine(&self.grid, (threads + index) / count),
            };
            return Ok((0..count).map(engine).collect());
        }
        let share = cells.div_ceil(self.gpus.len());
        let each: Result<Vec<_>> =
            self.gpus.iter().take(cells).map(|gpu| gpu.engines(share)).collect();
        Ok(each?.into_iter().flatten().collect())
    }

    /// Runs `cells` cells of `work`. The first failure stops the rest, and is returned.
    pub(super) fn run(&self, work: &Work, cells: usize) -> Result<()> {
        let engines = self.engines(cells)?;
        if self.gpus.is_empty() {
            self.run_on_pool(work, engines)
        } else {
            self.run_beside_pool(work, engines)
        }
    }

    /// Each thread steps, measures and stores its own cells.
    fn run_on_pool(&self, work: &Work, engines: Vec<Box<dyn Engine>>) -> Result<()> {
        let (watch, engines) = (Watch::new(work), Mutex::new(engines));
        self.pool.broadcast(|_| {
            let engine = engines.lock().expect("no holder panics").pop();
            if let Some(mut engine) = engine {
                watch.note(work.drive(&mut *engine, work.store));
            }
        });
        watch.outcome()
    }

    /// Each engine has a thread to drive it. The pool measures and stores while they step on.
    fn run_beside_pool(&self, work: &Work, engines: Vec<Box<dyn Engine>>) -> Result<()> {
        let (sender, receiver) = mpsc::sync_channel(backlog(self.grid.mesh));
        let (watch, receiver) = (Watch::new(work), Mutex::new(receiver));
        let receive = || receiver.lock().ok()?.recv().ok();
        std::thread::scope(|scope| {
            for (sender, mut engine) in std::iter::repeat_n(sender, engines.len()).zip(engines) {
                let watch = &watch;
                scope.spawn(move || {
                    let send = |yielded| {
                        sender.send(yielded).map_err(|error| Error::Failure(error.to_string()))
                    };
                    watch.note(work.drive(&mut *engine, &send));
                });
            }
            self.pool.broadcast(|_| {
                std::iter::from_fn(receive).for_each(|yielded| watch.note((work.store)(yielded)))
            });
        });
        watch.outcome()
    }
}

/// Keeps the first failure of any thread, and has it stop the rest.
struct Watch<'a> {
    stop: &'a AtomicBool,
    failure: OnceLock<Error>,
}

impl<'a> Watch<'a> {
    fn new(work: &Work<'a>) -> Self {
        Self { stop: work.stop, failure: OnceLock::new() }
    }

    fn note(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.stop.store(true, Ordering::Relaxed);
            self.failure.get_or_init(|| error);
        }
    }

    fn outcome(self) -> Result<()> {
        self.failure.into_inner().map_or(Ok(()), Err)
    }
}

/// The bytes of a cell in an engine, or on its way from one.
pub(super) fn cell_bytes(mesh: Mesh) -> usize {
    size_of::<f32>() * (4 * mesh.points() + Tally::len(mesh))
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
