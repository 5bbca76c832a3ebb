//! What a sweep will need, and whether the machine has it.

use std::path::Path;

use indicatif::HumanBytes;

use crate::discretise::{Outside, Passes};
use crate::domain::{Grid, Integrator, Mesh, Numerics};
use crate::error::{Result, bad_input};
use crate::memory::Allowance;
use crate::spec::{Cell, Spec};
use crate::store::space_time_bytes;
use crate::sweep::cell::twins::TWIN_TIME;
use crate::sweep::hardware::backend::{cell_bytes, host_cells};

/// The bytes of memory for the program itself and for one group of the table's rows.
const BASE_MEMORY: f64 = 100e6;
/// The approximate bytes per mesh point for measuring a field. With walls, the Fourier transforms
/// in 2D are four times the size of the field.
const MEASURING_BYTES: f64 = 120.0;
/// The bytes per mesh point in 3D with walls, where the transform is eight times the field's size.
const WALLED_SOLID_BYTES: f64 = 220.0;
/// The bytes of memory per cell, for its entry in the schedule and its row in the figures.
const MEMORY_PER_CELL: f64 = 1500.0;
/// The bytes of disk per cell, for its row in the journal and in the table.
const DISK_PER_CELL: f64 = 2500.0;
/// The bytes of memory per tracked value while its cell is being stored, when it passes through
/// JSON.
const MEMORY_PER_STORED_VALUE: f64 = 250.0;
/// The bytes per tracked value of any other cell in memory, and the greatest number of such cells.
const MEMORY_PER_HELD_VALUE: f64 = 16.0;
const HELD_CELLS: usize = 256;
/// The bytes of disk per tracked value, in the journal, the table and the table's spare copy.
const DISK_PER_VALUE: f64 = 40.0;
/// The number of cells whose numerics are sampled for an estimate.
pub(crate) const SAMPLED: usize = 64;
/// The numbers of work arrays per species that the adaptive scheme and ETDRK4 keep beside the field.
const ADAPTIVE_ARRAYS: usize = 3;
const SPECTRAL_ARRAYS: usize = 14;
/// Either keeps up to this many for each expression on which an operator acts.
const OPERAND_ARRAYS: usize = 3;
/// The assumed fraction of fields that are patterned, which is about one in five in Pearson's
/// plane. Uniform fields compress to almost nothing.
const PATTERNED_SHARE: f64 = 0.2;

pub(crate) struct Estimate {
    /// The number of cells before any refinement.
    pub cells: usize,
    /// Mesh points times time steps, if no cell stops early.
    pub updates: f64,
    pub memory: f64,
    /// The bytes of disk if `PATTERNED_SHARE` of the fields are patterned, and if all are.
    pub disk: [f64; 2],
}

/// The mesh points times the time steps of every pass over one cell, if it does not stop early.
pub(crate) fn updates(spec: &Spec, cell: &Cell) -> f64 {
    let (Numerics { grid, interval, time, .. }, work) = (cell.numerics, spec.expected_work(cell));
    let verifying = if spec.verify { 4.0 * work * grid.halved().mesh.points() as f64 } else { 0.0 };
    let twins = if spec.lyapunov { TWIN_TIME * interval * work / time.max(interval) } else { 0.0 };
    (work + twins) * grid.mesh.points() as f64 + verifying
}

impl Estimate {
    pub fn new(spec: &Spec, threads: usize, gpus: usize) -> Self {
        let all = spec.cell_count();
        let cells =
            spec.shard.map_or(all, |shard| (all + shard.count - 1 - shard.index) / shard.count);
        let sample = spec.some_cells(SAMPLED);
        let (points, species) = (spec.grid.mesh.points() as f64, spec.model.species.len());
        let mesh = |cell: &Cell| {
            if spec.verify { cell.numerics.grid.halved().mesh } else { cell.numerics.grid.mesh }
        };
        let largest =
            sample.iter().map(mesh).max_by_key(|mesh: &Mesh| mesh.points()).unwrap_or_default();
        let arrays = |cell: &Cell| match cell.numerics.integrator {
            Integrator::Euler if spec.model.is_reaction_diffusion() && species <= 4 => 0,
            Integrator::Euler | Integrator::Adaptive => ADAPTIVE_ARRAYS,
            Integrator::Etdrk4 => SPECTRAL_ARRAYS,
        };
        let passes = Passes::new(&spec.model, &spec.grid, Outside::Zero);
        let further = OPERAND_ARRAYS * passes.auxiliaries.len() + passes.draws;
        let stepping = (sample.iter().map(arrays).max().unwrap_or(0) * species + further)
            * spec.precision.bytes();
        let is_walled_solid = largest.is_solid() && spec.grid.boundary.has_walls();
        let measuring = if is_walled_solid { WALLED_SOLID_BYTES } else { MEASURING_BYTES };
        let working = threads.min(cells) as f64
            * (cell_bytes(largest, species) as f64
                + (measuring + stepping as f64) * largest.points() as f64);
        let queued =
            (host_cells(largest, species, gpus).min(cells) * cell_bytes(largest, species)) as f64;
        let fields = (cells * (1 + spec.frames())) as f64;
        let times =
            |cell: &Cell| Some(cell.numerics.time / spec.track_interval(cell.numerics.time)?);
        let tracked = sample.iter().filter_map(times).fold(0.0, f64::max) * spec.track.len() as f64;
        let series = tracked
            * (threads.min(cells) as f64 * MEMORY_PER_STORED_VALUE
                + cells.min(HELD_CELLS) as f64 * MEMORY_PER_HELD_VALUE);
        let stored_starts = spec.starts.iter().filter(|start| start.is_stored()).count();
        let starts = (stored_starts * species * size_of::<f64>()) as f64 * points;
        // A cell that chooses another mesh has its final field stored on that one too.
        let own_meshes =
            sample.iter().map(|cell| cell.numerics.grid.mesh).filter(|&it| it != spec.grid.mesh);
        let own_points = own_meshes.map(|it| it.points() as f64).sum::<f64>() / sample.len() as f64;
        let values = species as f64 * (fields * points + cells as f64 * own_points);
        let bytes =
            values * spec.precision.bytes() as f64 + (cells * space_time_bytes(spec)) as f64;
        let disk =
            |share: f64| cells as f64 * (DISK_PER_CELL + tracked * DISK_PER_VALUE) + share * bytes;
        Self {
            cells,
            updates: cells as f64 * sample.iter().map(|cell| updates(spec, cell)).sum::<f64>()
                / sample.len() as f64,
            memory: BASE_MEMORY
                + working
                + queued
                + series
                + starts
                + cells as f64 * MEMORY_PER_CELL,
            disk: [disk(PATTERNED_SHARE), disk(1.0)],
        }
    }

    /// Refuses a sweep that does not fit in memory, and names a mesh on which it would.
    pub fn check_memory(spec: &Spec, threads: usize) -> Result<()> {
        let needs = |mesh: Mesh| {
            let grid = Grid { mesh, ..spec.grid };
            Self::new(&Spec { grid, ..spec.clone() }, threads, 0).memory
        };
        let (Some(allowance), needed) = (Allowance::find(), needs(spec.grid.mesh)) else {
            return Ok(());
        };
        allowance.check(needed, "this sweep", || {
            // The 10% margin allows for the available memory changing from moment to moment.
            let fitting = spec.grid.mesh.smaller().find(|&mesh| allowance.holds(1.1 * needs(mesh)));
            let example = fitting.map(|mesh| format!(" ({mesh} would fit)")).unwrap_or_default();
            format!(
                "use a smaller --size{example}, {}fewer --threads or --shard",
                if spec.track.is_empty() { "" } else { "fewer names in --track, " }
            )
        })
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
