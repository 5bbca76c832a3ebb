//! The GPU engine: each cell is a layer of a texture array, and one dispatch advances them all by
//! several time steps.

mod adapter;
mod kernels;
mod memory;
mod plan;
mod programs;
#[cfg(test)]
pub(crate) mod tests;

use std::sync::Arc;
use std::time::Instant;

use super::coefficients::Coefficients;
use super::reference::Reference;
use super::{Engine, Order, Reply, Tally, advance_alone};
use crate::error::{Error, Result, bad_input};
use crate::model::{Diffusion, Field, Grid, Parameters, Rates, StartRandom};
pub(crate) use adapter::{Adapter, Gpu};
pub(crate) use kernels::Kernels;
use memory::Memory;
use plan::Plan;
use programs::{Job, MAX_JOBS, Programs};

/// Desktop systems reset a GPU that is busy for about two seconds.
const SUBMISSION_SECONDS: f64 = 0.1;
/// The updates a second assumed until a round has been timed: those of a weak integrated GPU.
const CAUTIOUS_RATE: f64 = 2e9;
/// How far a kernel may stray from the float64 reference in its trial.
const TRIAL_TOLERANCE: f64 = 1e-4;

/// Compiled kernels for one grid on one device, from which engines are made.
pub(crate) struct GpuKernels(Arc<Programs>);

impl GpuKernels {
    /// The fastest kernels that reproduce the float64 reference on this device, grid and dt.
    pub fn proven(gpu: &Gpu, grid: &Grid, dt: f64) -> Result<Self> {
        let mut outcome = Err(Error::Gpu("no kernel suits this adapter".into()));
        for kernels in Kernels::candidates(gpu, grid.mesh)? {
            outcome = outcome.or_else(|_| {
                let candidate = Self::new(gpu, grid, kernels);
                candidate.trial(dt).map(|()| candidate)
            });
        }
        outcome
    }

    pub fn new(gpu: &Gpu, grid: &Grid, kernels: Kernels) -> Self {
        Self(Arc::new(Programs::new(gpu, grid, kernels)))
    }

    pub fn name(&self) -> String {
        self.0.kernels.to_string()
    }

    /// Takes a noisy field through one pair of passes of each kernel.
    fn trial(&self, dt: f64) -> Result<()> {
        let (grid, kernels) = (&self.0.grid, self.0.kernels);
        let steps = 3 + kernels.stream.map_or(0, |stream| 2 * stream.depth());
        let mut engine = self.engine(1)?;
        let mut start = Field::uniform(grid.mesh, 0.5, 0.25);
        StartRandom::new(0, 0).add_noise(&mut start, 0.5);
        // The user's own values might diverge. These are tame, and keep the form of the step.
        let spread = grid.dx().powi(2) / 5.0;
        let parameters = Parameters {
            rates: Rates { feed: 0.04, kill: 0.06 },
            diffusion: Diffusion { du: spread, dv: spread / 2.0 },
            dt: if dt == 1.0 { 1.0 } else { 0.5 },
        };
        let result = advance_alone(&mut engine, &parameters, &start, steps)?;
        let error = Reference::new(grid, &start).advance(&parameters, steps).distance(&result);
        if error <= TRIAL_TOLERANCE {
            return Ok(());
        }
        Err(Error::Gpu(format!(
            "{} computes a wrong field (off by {error:.1e} after {steps} steps); \
             update its driver or use --backend cpu",
            self.0.gpu.adapter.name()
        )))
    }

    /// An engine with `wanted` slots, or as many as the device's limits and memory allow.
    pub fn engine(&self, wanted: usize) -> Result<GpuEngine> {
        let (gpu, mesh) = (&self.0.gpu, self.0.grid.mesh);
        let limits = gpu.device.limits();
        // Half of a buffer at most, so that one can also hold a round's fields and tallies.
        let buffer_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size / 2);
        let mut slots = (wanted.min(MAX_JOBS))
            .min(limits.max_texture_array_layers as usize)
            .min(limits.max_compute_workgroups_per_dimension as usize)
            .min((buffer_bytes / memory::tally_bytes(mesh)) as usize);
        if mesh.nx.max(mesh.ny) > limits.max_texture_dimension_2d as usize {
            slots = 0;
        }
        while slots > 0 {
            let allocate = || Memory::new(&self.0, slots);
            if let Ok(memory) = gpu.attempt(wgpu::ErrorFilter::OutOfMemory, allocate) {
                let (programs, incremental) = (self.0.clone(), vec![false; slots]);
                return Ok(GpuEngine {
                    programs,
                    memory,
                    incremental,
                    round: 0,
                    rate: CAUTIOUS_RATE,
                });
            }
            slots /= 2;
        }
        Err(bad_input!(
            "a {mesh} mesh does not fit on {}; use a smaller --size, or --backend cpu",
            gpu.adapter.name()
        ))
    }
}

pub(crate) struct GpuEngine {
    programs: Arc<Programs>,
    memory: Memory,
    /// The form of each slot's time step.
    incremental: Vec<bool>,
    round: u32,
    /// Updates a second in the latest round.
    rate: f64,
}

impl GpuEngine {
    fn run_round(&mut self, orders: &[Order]) -> Result<Vec<Reply>> {
        let (programs, started) = (&self.programs, Instant::now());
        self.round = self.round % u32::MAX + 1;
        let plan = Plan::new(orders, programs.kernels, &self.incremental, self.round);
        let bindings = self.memory.bind(&plan.jobs, &programs.bindings);
        let points = programs.grid.mesh.points() as f64;
        let budget = (self.rate * SUBMISSION_SECONDS / points) as u64;

        let mut encoder = programs.gpu.encoder();
        let mut waiting = plan.dispatches.iter().peekable();
        while waiting.peek().is_some() {
            let (mut pass, mut cell_steps) = (encoder.begin_compute_pass(&Default::default()), 0);
            while let Some(dispatch) = waiting.next_if(|_| cell_steps <= budget) {
                let [across, down] = programs.workgroups(dispatch.program);
                let offset = (dispatch.first_job * size_of::<Job>()) as u32;
                pass.set_pipeline(programs.pipeline(dispatch.program)?);
                pass.set_bind_group(0, &bindings[dispatch.source], &[offset]);
                pass.dispatch_workgroups(across, down, dispatch.jobs as u32);
                cell_steps += dispatch.cell_steps;
            }
            drop(pass);
            programs
                .gpu
                .queue
                .submit([std::mem::replace(&mut encoder, programs.gpu.encoder()).finish()]);
        }
        let replies = self.memory.answer(encoder, orders, self.round)?;

        let updates = orders.iter().map(Order::total_steps).sum::<u64>() as f64 * points;
        self.rate = CAUTIOUS_RATE.max(updates / started.elapsed().as_secs_f64());
        Ok(replies)
    }
}

impl Engine for GpuEngine {
    fn slots(&self) -> usize {
        self.incremental.len()
    }

    fn load(
        &mut self,
        slot: usize,
        parameters: &Parameters,
        field: &Field,
        tally: Option<&Tally>,
    ) -> Result<()> {
        let coefficients = Coefficients::new(&self.programs.grid, parameters);
        self.incremental[slot] = coefficients.incremental == 1;
        self.programs.gpu.guarded(|| {
            self.memory.load(slot, &coefficients, field, tally);
            Ok(())
        })
    }

    fn run(&mut self, orders: &[Order]) -> Result<Vec<Reply>> {
        self.programs.clone().gpu.guarded(|| self.run_round(orders))
    }
}
