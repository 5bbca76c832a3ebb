//! The GPU's implementation of [`Engine`], which executes one round of orders at a time.

use std::sync::Arc;
use std::time::Instant;

use super::kernels::PLAIN;
use super::memory::DeviceMemory;
use super::plan::{Method, Plan};
use super::programs::Programs;
use super::shader::Job;
use super::tuning::Ladder;
use crate::domain::{Field, Tally};
use crate::engine::{Engine, Order, Reply};
use crate::error::Result;
use crate::model::Parameters;

/// Desktop systems reset a GPU that is busy for about two seconds.
const SUBMISSION_SECONDS: f64 = 0.1;

pub(crate) struct GpuEngine {
    programs: Arc<Programs>,
    memory: DeviceMemory,
    pub(super) ladder: Ladder,
    /// For each slot, whether its time step uses the incremental form.
    incremental: Vec<bool>,
    round: u32,
    /// The point updates per second in the latest round that took any steps.
    rate: Option<f64>,
}

impl GpuEngine {
    /// An engine with `wanted` slots, or as many as the device's limits and memory allow.
    pub(super) fn new(programs: &Arc<Programs>, ladder: Ladder, wanted: usize) -> Result<Self> {
        let memory = programs.gpu.guarded(|| DeviceMemory::new(programs, wanted))?;
        let incremental = vec![false; memory.slots()];
        Ok(Self { programs: programs.clone(), memory, ladder, incremental, round: 0, rate: None })
    }

    /// Puts the same cell into every slot, with one upload of its field.
    pub(super) fn fill(&mut self, parameters: &Parameters, field: &Field) -> Result<()> {
        self.load(0, parameters, field, None)?;
        let (model, slots) = (&self.programs.model, self.slots());
        self.incremental.fill(model.scheme.is_incremental(parameters.dt));
        let (coefficients, profiles) = (model.coefficients(parameters), model.profiles(parameters));
        self.programs.gpu.guarded(|| {
            self.memory.repeat_first_field();
            (1..slots)
                .try_for_each(|slot| self.memory.load_parameters(slot, &coefficients, &profiles))
        })
    }

    fn method(&self, orders: &[Order]) -> Result<Method> {
        let mesh = self.programs.grid.mesh;
        let moving = orders.iter().filter(|order| order.total_steps() > 0).count();
        let rung = self.ladder.at(moving.max(1) * mesh.points());
        Ok(Method {
            mesh,
            kernel: self.programs.kernel(&rung.kernel)?,
            bands: rung.bands,
            plain: self.programs.kernel(PLAIN)?,
            most_updates: (self.rate.unwrap_or(rung.rate) * SUBMISSION_SECONDS) as u64,
        })
    }

    fn run_round(&mut self, orders: &[Order]) -> Result<Vec<Reply>> {
        let (programs, method, started) = (&self.programs, self.method(orders)?, Instant::now());
        self.round = self.round % u32::MAX + 1;
        let plan = Plan::new(orders, &method, &self.incremental, self.round);
        let bindings = self.memory.bind(&plan.jobs, &programs.bindings)?;
        for dispatches in plan.submissions(method.most_updates) {
            let mut encoder = programs.gpu.encoder();
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for dispatch in dispatches {
                let [across, down, cells] = dispatch.groups;
                let offset = (dispatch.first_job * size_of::<Job>()) as u32;
                pass.set_pipeline(&programs.pipeline(dispatch.shader)?);
                pass.set_bind_group(0, &bindings[dispatch.source], &[offset]);
                pass.dispatch_workgroups(across, down, cells);
            }
            drop(pass);
            programs.gpu.queue.submit([encoder.finish()]);
        }
        let replies = self.memory.answer(orders, self.round)?;

        let steps: u64 = orders.iter().map(Order::total_steps).sum();
        if steps > 0 {
            let updates = steps as f64 * method.mesh.points() as f64;
            self.rate = Some(updates / started.elapsed().as_secs_f64());
        }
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
        let model = &self.programs.model;
        self.incremental[slot] = model.scheme.is_incremental(parameters.dt);
        // A new cell needs only the first plane: its first sample resets the rest.
        let first = field.narrow(model.scheme.measured);
        let first = Tally::on_lattice(field.mesh, &first);
        let tally = tally.map_or(&first[..], Tally::values);
        self.programs.gpu.guarded(|| {
            self.memory.load_parameters(
                slot,
                &model.coefficients(parameters),
                &model.profiles(parameters),
            )?;
            self.memory.load_field(slot, field, tally)
        })
    }

    fn run(&mut self, orders: &[Order]) -> Result<Vec<Reply>> {
        self.programs.clone().gpu.guarded(|| self.run_round(orders))
    }
}
