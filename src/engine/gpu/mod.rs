//! The GPU engine: each cell, or each slice of a solid one, is a layer of a texture array, and one
//! dispatch advances them all by several time steps.

mod abilities;
mod adapter;
#[cfg(test)]
#[path = "../../../benches/internal/amd.rs"]
mod amd;
mod constants;
mod generated;
mod identity;
mod kernels;
mod memory;
mod model;
mod nvidia;
mod plan;
mod programs;
mod proof;
mod shader;
mod shapes;
mod stepper;
mod stopwatch;
#[cfg(test)]
pub(crate) mod tests;
mod texels;
mod tuning;
mod upload;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Engine, Scheme};
use crate::cache::CacheFile;
use crate::engine::controlled;
use crate::error::{Error, Result};
use crate::model::Parameters;
pub(crate) use adapter::{Adapter, Gpu, Survey};
use kernels::Kernel;
use programs::Programs;
use proof::{Trial, forms};
use shader::Shader;
use stepper::GpuEngine;
use stopwatch::DeviceStopwatch;
use tuning::Candidate;
pub(crate) use tuning::Ladder;

/// Two engines share a GPU, so that it steps the cells of one while the host processes the results
/// of the other.
pub(crate) const ENGINES_PER_GPU: usize = 2;
/// An engine takes no more cells than it can step 1,000 times in a quarter of a second. More would
/// gain no speed, use more memory, and delay the response to an interrupt.
const SECONDS_PER_STEP: f64 = 0.25e-3;

/// The interface through which a sweep uses a GPU.
pub(crate) trait Card: Send + Sync {
    fn adapter(&self) -> &str;

    /// The kernels in use, as `--kernel` takes them.
    fn kernels(&self) -> String;

    /// Creates the engines that will share `cells` cells.
    fn engines(&self, cells: usize) -> Result<Vec<Box<dyn Engine>>>;
}

/// The autotuner's result, in the form that is cached.
#[derive(Serialize, Deserialize)]
pub(crate) struct Tuning {
    pub ladder: Ladder,
    /// The kernels that failed their trial, each with the reason.
    pub rejected: Vec<(String, String)>,
}

/// Verified and tuned kernels for one scheme on one device, from which engines are made.
pub(crate) struct GpuKernels {
    programs: Arc<Programs>,
    pub tuning: Tuning,
}

impl GpuKernels {
    /// The fastest kernels that reproduce the float64 reference on this device and scheme, for
    /// cells like `cells`. If `only` names any kernels, no others are considered.
    pub fn tuned(
        gpu: &Gpu,
        scheme: &Scheme,
        cells: &[Parameters],
        only: &[String],
    ) -> Result<Self> {
        let programs = Arc::new(Programs::new(gpu, scheme));
        let entry = |only: &[String]| cache_entry(&programs, &forms(scheme, cells), only);
        let free_choice = entry(&[]).read::<Tuning>();
        let cached =
            free_choice.filter(|tuning| only.is_empty() || tuning.ladder.kernels() == only);
        // A cache entry covers a class of meshes, and the driver may have changed since it was
        // written, so its kernels are verified again.
        if let Some(tuning) = cached.or_else(|| entry(only).read()) {
            if passes_trial(&programs, cells, &tuning.ladder)? {
                return Ok(Self { programs, tuning });
            }
            entry(only).remove();
        }
        let ours = tune(&programs, cells, only)?;
        // Shards that start at the same time all adopt the choice of the first to finish tuning.
        let theirs = entry(only).write_unless_present(&ours);
        let tuning = match theirs {
            Some(tuning) if passes_trial(&programs, cells, &tuning.ladder)? => tuning,
            _ => ours,
        };
        Ok(Self { programs, tuning })
    }

    /// An engine with `wanted` slots, or as many as the device's limits and memory allow.
    pub fn engine(&self, wanted: usize) -> Result<GpuEngine> {
        GpuEngine::new(&self.programs, self.tuning.ladder.clone(), wanted)
    }
}

impl Card for GpuKernels {
    fn adapter(&self) -> &str {
        self.programs.gpu.adapter.name()
    }

    fn kernels(&self) -> String {
        self.tuning.ladder.kernels().join(",")
    }

    fn engines(&self, cells: usize) -> Result<Vec<Box<dyn Engine>>> {
        let (full, points) = (self.tuning.ladder.filling(), self.programs.grid.mesh.points());
        let filling = full.points.div_ceil(points).max(1);
        // A device runs one dispatch at a time, so each engine needs enough cells to saturate it.
        let count = (cells / filling).clamp(1, ENGINES_PER_GPU);
        let most = filling.max((full.rate * SECONDS_PER_STEP) as usize / points);
        let mut engines: Vec<Box<dyn Engine>> = Vec::new();
        for index in 0..count {
            match self.engine(cells.div_ceil(count).min(most)) {
                // The first engine may have taken all the available memory.
                Err(Error::Input(_)) if index > 0 => {}
                engine => engines.push(controlled(engine?, &self.programs.model.scheme)),
            }
        }
        Ok(engines)
    }
}

fn cache_entry(programs: &Programs, forms: &[bool], only: &[String]) -> CacheFile {
    let Programs { gpu, grid, model, .. } = programs;
    CacheFile::new(json!({
        "adapter": gpu.adapter.name(),
        "driver": gpu.adapter.details(),
        "shaders": Shader::fingerprint(model),
        "mesh": grid.kind(),
        "incremental": forms,
        "only": only,
    }))
}

/// Whether the ladder's kernels all pass verification on this device. If there are several, they
/// must also give bitwise identical results.
fn passes_trial(programs: &Arc<Programs>, cells: &[Parameters], ladder: &Ladder) -> Result<bool> {
    let names = ladder.kernels();
    let kernels: Result<Vec<_>> = names.iter().map(|name| programs.kernel(name)).collect();
    let Ok(kernels) = kernels else { return Ok(false) };
    let mut trial = Trial::new(programs, cells, &kernels)?;
    Ok(names
        .iter()
        .all(|name| trial.judge(name).is_ok_and(|is_plain| is_plain || names.len() == 1)))
}

fn tune(programs: &Arc<Programs>, cells: &[Parameters], only: &[String]) -> Result<Tuning> {
    let (adapter, mesh) = (programs.gpu.adapter.name(), programs.grid.mesh);
    let names = match only {
        [] => Kernel::candidates(&programs.gpu.abilities(), &programs.model),
        named => named.to_vec(),
    };
    let kernels = names.iter().map(|name| programs.kernel(name)).collect::<Result<Vec<_>>>()?;
    log::info!("tuning {adapter} for {mesh} meshes");
    let mut trial = Trial::new(programs, cells, &kernels)?;
    let (mut candidates, mut rejected) = (Vec::new(), Vec::new());
    for (name, kernel) in names.into_iter().zip(kernels) {
        match trial.judge(&name) {
            Ok(has_plain_bits) => {
                candidates.push(Candidate { name, bands: kernel.bands(mesh), has_plain_bits });
            }
            Err(reason) if only.is_empty() => rejected.push((name, reason)),
            Err(reason) => {
                return Err(Error::Gpu(format!(
                    "{adapter} cannot use the kernel {name}: {reason}; let the tuner choose, or use --backend cpu"
                )));
            }
        }
    }
    let timed = trial.into_timed_cell(&cells[0]);
    if !rejected.is_empty() {
        log::info!(
            "{} kernels were rejected; `feedkill devices --size {mesh}` says why",
            rejected.len()
        );
    }
    let mut stopwatch = DeviceStopwatch::start(programs, timed);
    let ladder = tuning::search(&candidates, mesh.points(), &mut stopwatch)?;
    let ladder = ladder.ok_or_else(|| Error::Gpu(format!("no kernel runs on {adapter}")))?;
    Ok(Tuning { ladder, rejected })
}
