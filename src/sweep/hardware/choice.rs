//! Choosing the hardware: what the user asked for, what an earlier run used, or what is faster.

use std::num::NonZero;

use super::backend::{Backend, processor_name};
use crate::domain::Integrator;
use crate::engine::Scheme;
use crate::engine::cpu::InstructionSet;
use crate::engine::gpu::{Adapter, GpuKernels, Ladder, Survey};
use crate::error::{Error, Result, bad_input};
use crate::model::Parameters;
use crate::spec::{Cell, Spec};
use crate::store::Hardware;
use crate::sweep::plan::estimate::Estimate;

/// The environment variable that selects the GPU kernel when `--kernel` is not given.
const KERNEL_VARIABLE: &str = "FEEDKILL_GPU_KERNEL";
/// The number of cells that are searched for one that does not diverge, on which to verify a
/// kernel.
const TRIAL_CELLS: usize = 8;
/// The approximate time to open a GPU, and to compile and verify its kernels.
const OPENING_SECONDS: f64 = 1.0;
/// Below this many point updates, any CPU finishes in about the time that listing the GPUs takes.
const TINY_JOB: f64 = 3e7;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Choice {
    /// The CPU or a real GPU, whichever is measured to be faster for this job
    #[default]
    Auto,
    /// The best adapter, even a software one
    Gpu,
    /// SIMD on every core
    Cpu,
}

/// The hardware that the user asked for.
#[derive(Clone, Default)]
pub(crate) struct Preference {
    pub choice: Choice,
    /// `all`, or adapters by their number. Naming any implies [`Choice::Gpu`].
    pub gpus: Vec<String>,
    /// GPU kernels, or one instruction set. Either implies its backend.
    pub kernels: Vec<String>,
    pub threads: Option<NonZero<usize>>,
    /// The hardware of the run that is being continued or repeated. It is used again if this
    /// machine has it and the other fields allow it.
    pub earlier: Option<Hardware>,
}

impl Preference {
    /// Returns the number of threads, capped at the number of cores. More would gain nothing, and
    /// thousands would spend minutes looking for work.
    pub fn threads(&self) -> usize {
        let cores = std::thread::available_parallelism().ok();
        self.threads.into_iter().chain(cores).min().map_or(1, NonZero::get)
    }

    /// This preference, for a run that continues one on `earlier`.
    pub fn after(&self, earlier: Option<Hardware>) -> Self {
        Self { earlier: earlier.or(self.earlier.clone()), ..self.clone() }
    }

    /// The instruction set that `--kernel` names, if it names one.
    pub fn instruction_set(&self) -> Result<Option<InstructionSet>> {
        match &self.kernels[..] {
            [only] => InstructionSet::named(only),
            _ => Ok(None),
        }
    }

    /// Returns the backend that the flags together imply, or an error if they conflict.
    pub fn backend(&self) -> Result<Choice> {
        let names_set = self.instruction_set()?.is_some();
        let for_gpu = [
            (self.choice == Choice::Gpu, "--backend gpu".to_owned()),
            (!self.gpus.is_empty(), "--gpu".to_owned()),
            (
                !self.kernels.is_empty() && !names_set,
                format!("--kernel {}", self.kernels.join(",")),
            ),
        ];
        let for_cpu = [
            (self.choice == Choice::Cpu, "--backend cpu".to_owned()),
            (names_set, format!("--kernel {}", self.kernels.join(","))),
        ];
        match (for_gpu.iter().find(|flag| flag.0), for_cpu.iter().find(|flag| flag.0)) {
            (Some((_, one)), Some((_, other))) => {
                Err(bad_input!("{one} does not go with {other}; leave one out"))
            }
            (Some(_), None) => Ok(Choice::Gpu),
            (None, Some(_)) => Ok(Choice::Cpu),
            (None, None) => Ok(Choice::Auto),
        }
    }

    /// Returns the requested adapters, or else the best adapter. Finding none is an error if a GPU
    /// was asked for.
    pub fn adapters(&self) -> Result<Vec<Adapter>> {
        let Survey { adapters: all, missing } = Survey::take();
        let Some(best) = all.first() else {
            if self.backend()? == Choice::Gpu {
                let usual = "install a Vulkan driver (on Debian, mesa-vulkan-drivers)";
                let advice = missing.as_deref().unwrap_or(usual);
                return Err(Error::Gpu(format!(
                    "no adapter was found; {advice}, or use --backend cpu"
                )));
            }
            missing.inspect(|missing| log::warn!("{missing}"));
            return Ok(Vec::new());
        };
        missing.inspect(|missing| log::warn!("{missing}"));
        let numbered = |name: &String| {
            let adapter = name.trim().parse().ok().and_then(|index: usize| all.get(index));
            adapter.cloned().ok_or_else(|| bad_input!("--gpu: there is no adapter \"{name}\"; give `all`, or numbers that `feedkill devices` lists"))
        };
        match &self.gpus[..] {
            [] => Ok(vec![best.clone()]),
            [only] if only == "all" => {
                Ok(all.iter().filter(|adapter| adapter.is_peer_of(best)).cloned().collect())
            }
            names => names.iter().map(numbered).collect(),
        }
    }

    /// Prepares the kernels for `adapter`: the requested kernels, or else the earlier run's, or
    /// else the autotuner's choice.
    pub fn kernels_for(&self, adapter: &Adapter, spec: &Spec) -> Result<GpuKernels> {
        if let Some(objection) = adapter.objection(&Scheme::of(spec)) {
            return Err(bad_input!("{objection}; use --backend cpu"));
        }
        let gpu = adapter.open()?;
        let mut cells: Vec<_> =
            spec.some_cells(TRIAL_CELLS).into_iter().map(|cell| cell.for_engine()).collect();
        for dt in spec.values_of(spec.dt_axis()) {
            cells.push(Parameters { dt, ..cells[0].clone() });
        }
        if Scheme::of(spec).takes_stages() {
            // Its one kernel is proved and timed with steps of forward Euler.
            let stable =
                |cell: Cell| Parameters { dt: spec.stable_step(&cell), ..cell.for_engine() };
            let cells: Vec<_> = spec.some_cells(TRIAL_CELLS).into_iter().map(stable).collect();
            return GpuKernels::tuned(&gpu, &Scheme::of(spec), &cells, &[]);
        }
        let tuned = |only: &[String]| GpuKernels::tuned(&gpu, &Scheme::of(spec), &cells, only);
        if !self.kernels.is_empty() {
            return tuned(&self.kernels);
        }
        if let Ok(name) = std::env::var(KERNEL_VARIABLE) {
            return tuned(&[name]).map_err(|error| match error {
                Error::Input(cause) => bad_input!("{KERNEL_VARIABLE}: {cause}"),
                other => other,
            });
        }
        let kept = self.earlier_kernels(adapter.name()).and_then(|names| tuned(&names).ok());
        kept.map_or_else(|| tuned(&[]), Ok)
    }

    fn earlier_kernels(&self, device: &str) -> Option<Vec<String>> {
        self.earlier.as_ref()?.kernels_on(device)
    }

    /// The hardware for a sweep whose cells can all share an engine.
    pub fn prepare(&self, spec: &Spec) -> Result<Backend> {
        let (choice, on_this_cpu) = (self.backend()?, self.earlier_kernels(&processor_name()));
        let was_portable =
            on_this_cpu.as_ref().is_some_and(|names| *names == [InstructionSet::PORTABLE]);
        let kept =
            if was_portable { InstructionSet::named(InstructionSet::PORTABLE)? } else { None };
        let set = self.instruction_set()?.or(kept).unwrap_or_else(InstructionSet::best);
        let mut backend = Backend::on_cpu(spec, set, self.threads())?;
        match choice {
            Choice::Gpu => {
                for adapter in self.adapters()? {
                    match adapter.objection(&backend.scheme) {
                        Some(objection) => {
                            log::warn!("{objection}, so it takes none of the cells that need that")
                        }
                        None => backend.gpus.push(Box::new(self.kernels_for(&adapter, spec)?)),
                    }
                }
            }
            Choice::Auto if on_this_cpu.is_none() => match self.better_gpu(spec, &backend) {
                Ok(Some(kernels)) => backend.gpus.push(Box::new(kernels)),
                Ok(None) => {}
                Err(error) => log::warn!("using the CPU: {error}"),
            },
            Choice::Auto | Choice::Cpu => {}
        }
        Ok(backend)
    }

    /// The best adapter's kernels, if the earlier run used it or if it would finish before `cpu`.
    fn better_gpu(&self, spec: &Spec, cpu: &Backend) -> Result<Option<GpuKernels>> {
        if spec.integrator == Integrator::Etdrk4 {
            return Ok(None);
        }
        let job = Workload::of(spec);
        let was_on_gpu = self.earlier.as_ref().is_some_and(|earlier| earlier.backend == "gpu");
        if job.updates < TINY_JOB && !was_on_gpu {
            return Ok(None);
        }
        let able =
            self.adapters()?.pop().filter(|adapter| adapter.objection(&cpu.scheme).is_none());
        let Some(adapter) = able else { return Ok(None) };
        if self.earlier_kernels(adapter.name()).is_some() {
            return self.kernels_for(&adapter, spec).map(Some);
        }
        if adapter.is_software() {
            return Ok(None);
        }
        let cpu_rate = cpu.usual_rate(job.cells, spec)?;
        if job.is_small(cpu_rate) {
            return Ok(None);
        }
        let kernels = self.kernels_for(&adapter, spec)?;
        Ok(job.suits(&kernels.tuning.ladder, cpu_rate).then_some(kernels))
    }
}

/// The size of a job, as far as it decides which hardware is faster.
pub(crate) struct Workload {
    /// The number of cells that can be stepped concurrently.
    pub cells: usize,
    /// The number of mesh points per cell.
    pub points: usize,
    pub updates: f64,
}

impl Workload {
    /// Every shard of a sweep counts as an equal share, so that all shards choose the same
    /// hardware.
    pub(crate) fn of(spec: &Spec) -> Self {
        let whole = Estimate::new(&Spec { shard: None, ..spec.clone() }, 1, 0);
        let shards = spec.shard.map_or(1, |shard| shard.count);
        let cells = if spec.is_path() { spec.cells_per_point() } else { whole.cells };
        Self {
            cells: cells.div_ceil(shards),
            points: spec.grid.mesh.points(),
            updates: whole.updates / shards as f64,
        }
    }

    /// Whether the CPU would be done before a GPU was ready.
    fn is_small(&self, cpu_rate: f64) -> bool {
        self.updates / cpu_rate <= OPENING_SECONDS
    }

    /// Returns whether the GPU, whose measured rates are `ladder`, would finish before the CPU.
    pub fn suits(&self, ladder: &Ladder, cpu_rate: f64) -> bool {
        let gpu_rate = ladder.at(self.cells * self.points).rate;
        OPENING_SECONDS + self.updates / gpu_rate < self.updates / cpu_rate
    }
}
