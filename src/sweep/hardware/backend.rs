//! The CPU threads and the GPUs that have been prepared for one numerical scheme.

use crate::domain::{Mesh, Tally};
use crate::engine::cpu::InstructionSet;
use crate::engine::gpu::{Card, ENGINES_PER_GPU};
use crate::engine::{Engine, Scheme};
use crate::error::{Error, Result};
use crate::spec::Spec;
use crate::store::Hardware;

pub(crate) struct Backend {
    pub(crate) scheme: Scheme,
    pub(crate) instruction_set: InstructionSet,
    /// If there are none, the CPU steps the cells.
    pub(crate) gpus: Vec<Box<dyn Card>>,
    pub pool: rayon::ThreadPool,
}

impl Backend {
    pub fn on_cpu(spec: &Spec, instruction_set: InstructionSet, threads: usize) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool
            .map_err(|error| Error::Failure(format!("cannot start {threads} threads: {error}")))?;
        Ok(Self { scheme: Scheme::of(spec), instruction_set, gpus: Vec::new(), pool })
    }

    pub fn gpu_count(&self) -> usize {
        self.gpus.len()
    }

    pub fn hardware(&self) -> Hardware {
        if self.gpus.is_empty() {
            return Hardware {
                backend: "cpu".into(),
                adapter: processor_name(),
                kernel: self.instruction_set.name.into(),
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

    /// Returns the engines among which `cells` cells are shared. CPU engines must be run on `pool`.
    pub fn engines(&self, cells: usize) -> Result<Vec<Box<dyn Engine>>> {
        if self.gpus.is_empty() {
            let (threads, count) =
                (self.pool.current_num_threads(), self.pool.current_num_threads().min(cells));
            let engine =
                |index| self.instruction_set.engine(&self.scheme, (threads + index) / count);
            return Ok((0..count).map(engine).collect());
        }
        let share = cells.div_ceil(self.gpus.len());
        let each: Result<Vec<_>> =
            self.gpus.iter().take(cells).map(|gpu| gpu.engines(share)).collect();
        Ok(each?.into_iter().flatten().collect())
    }
}

/// Returns the bytes that one cell takes in an engine, or while it waits to be stored.
pub(crate) fn cell_bytes(mesh: Mesh, species: usize) -> usize {
    size_of::<f64>() * 2 * species * mesh.points() + size_of::<f32>() * Tally::len(mesh)
}

/// Returns how many results may wait to be stored before the GPU is made to wait.
pub(crate) fn backlog(mesh: Mesh, species: usize) -> usize {
    ((256 << 20) / cell_bytes(mesh, species)).min(1024)
}

/// Estimates how many cells the host holds in memory for transfer to and from `gpus` GPUs.
pub(crate) fn host_cells(mesh: Mesh, species: usize, gpus: usize) -> usize {
    gpus * ENGINES_PER_GPU * (backlog(mesh, species) + 1)
}

pub(crate) fn processor_name() -> String {
    let refresh = sysinfo::RefreshKind::nothing().with_cpu(sysinfo::CpuRefreshKind::nothing());
    let system = sysinfo::System::new_with_specifics(refresh);
    system.cpus().first().map_or(std::env::consts::ARCH, |cpu| cpu.brand().trim()).to_owned()
}
