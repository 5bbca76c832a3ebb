//! What a sweep will need, and whether the machine has it.

use std::path::Path;

use indicatif::HumanBytes;

use super::backend::{cell_bytes, host_cells};
use super::memory::check_memory;
use super::twins::TWIN_TIME;
use crate::error::{Result, bad_input};
use crate::spec::Spec;

/// The program itself, and one group of the table's rows.
const BASE_MEMORY: f64 = 100e6;
/// Measuring a field takes about this many bytes a point, and four times the transforms behind walls.
const MEASURING_BYTES: f64 = 120.0;
/// A cell's place in the schedule, and its row in the figures.
const MEMORY_PER_CELL: f64 = 1500.0;
/// A row in the journal and in the table.
const DISK_PER_CELL: f64 = 2500.0;
/// The cells whose time steps stand for all.
const SAMPLED: usize = 64;
/// Uniform fields compress to almost nothing, and about one in five of Pearson's plane is not.
const PATTERNED_SHARE: f64 = 0.2;

pub(crate) struct Estimate {
    /// Before any refinement.
    pub cells: usize,
    /// Mesh points times time steps, if no cell stops early.
    pub updates: f64,
    pub memory: f64,
    /// If few fields are patterned, and if all are.
    pub disk: [f64; 2],
}

impl Estimate {
    pub fn new(spec: &Spec, threads: usize, gpus: usize) -> Self {
        let all = spec.cell_count();
        let cells =
            spec.shard.map_or(all, |shard| (all + shard.count - 1 - shard.index) / shard.count);
        let (points, fine) = (spec.grid.mesh.points() as f64, spec.grid.halved().mesh);
        let verifying = if spec.verify { 4.0 * fine.points() as f64 * spec.time } else { 0.0 };
        let sample = spec.some_cells(SAMPLED);
        let interval = spec.scales(&sample[0].parameters.values).time;
        let twins = if spec.lyapunov { points * TWIN_TIME * interval } else { 0.0 };
        let mut dts = spec.values_of(spec.dt_axis());
        if dts.is_empty() {
            dts.extend(sample.iter().map(|cell| cell.parameters.dt));
        }
        let species = spec.model.species.len();
        let steps_per_time = dts.iter().map(|dt| dt.recip()).sum::<f64>() / dts.len() as f64;

        let largest = if spec.verify { fine } else { spec.grid.mesh };
        let working = threads.min(cells) as f64
            * (cell_bytes(largest, species) as f64 + MEASURING_BYTES * largest.points() as f64);
        let queued =
            (host_cells(largest, species, gpus).min(cells) * cell_bytes(largest, species)) as f64;
        let fields = (cells * (1 + spec.frames())) as f64;
        let disk = |share: f64| {
            cells as f64 * DISK_PER_CELL
                + fields * share * (size_of::<f32>() * species) as f64 * points
        };
        Self {
            cells,
            updates: cells as f64 * steps_per_time * (points * spec.time + verifying + twins),
            memory: BASE_MEMORY + working + queued + cells as f64 * MEMORY_PER_CELL,
            disk: [disk(PATTERNED_SHARE), disk(1.0)],
        }
    }

    pub fn check_memory(&self) -> Result<()> {
        check_memory(self.memory, "this sweep", "use a smaller --size, fewer --threads or --shard")
    }

    /// Refuses a sweep that cannot fit on the disk of `dir`, and warns of one that may not.
    pub fn check_disk(&self, dir: &Path) -> Result<()> {
        let absolute = std::path::absolute(dir).unwrap_or_default();
        let Some(free) = absolute.ancestors().find_map(|dir| fs4::available_space(dir).ok()) else {
            return Ok(());
        };
        let [least, most] = self.disk.map(|bytes| HumanBytes(bytes as u64));
        if least.0 > free {
            return Err(bad_input!(
                "this sweep needs {least} to {most} of disk, and {} has {} free; choose another --out, or store fewer cells or frames",
                dir.display(),
                HumanBytes(free)
            ));
        }
        if most.0 > free {
            log::warn!(
                "this sweep may need up to {most} of disk, and {} is free",
                HumanBytes(free)
            );
        }
        Ok(())
    }
}
