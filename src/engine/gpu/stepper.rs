//! The GPU's implementation of [`Engine`], which executes one round of orders at a time.

use std::sync::Arc;
use std::time::Instant;

use super::kernels::PLAIN;
use super::memory::DeviceMemory;
use super::plan::{Plan, RoundLayout};
use super::programs::Programs;
use super::shader::{Job, Shader};
use super::tuning::Ladder;
use crate::discretise::Step;
use crate::domain::{Field, Tally, noise_key};
use crate::engine::{Attempt, Engine, Order, Reply, Samples, StageEngine, StepNorms};
use crate::error::Result;
use crate::model::Parameters;

/// Desktop systems reset a GPU that is busy for about two seconds.
const SUBMISSION_SECONDS: f64 = 0.1;

pub(crate) struct GpuEngine {
    programs: Arc<Programs>,
    memory: DeviceMemory,
    pub(super) ladder: Ladder,
    /// The parameters of each slot, whose `first_step` follows its steps of forward Euler.
    cells: Vec<Parameters>,
    /// For each slot, whether its field has been loaded and no Runge-Kutta step has begun from it.
    fresh: Vec<bool>,
    /// For each slot, the number of points outside its shape.
    outside: Vec<usize>,
    round: u32,
    /// The point updates per second in the latest round that took any steps.
    rate: Option<f64>,
}

impl GpuEngine {
    /// An engine with `wanted` slots, or as many as the device's limits and memory allow.
    pub(super) fn new(programs: &Arc<Programs>, ladder: Ladder, wanted: usize) -> Result<Self> {
        let memory = programs.gpu.guarded(|| DeviceMemory::new(programs, wanted))?;
        let (cells, fresh) =
            (vec![Parameters::default(); memory.slots()], vec![true; memory.slots()]);
        let outside = vec![0; memory.slots()];
        Ok(Self {
            programs: programs.clone(),
            memory,
            ladder,
            cells,
            fresh,
            outside,
            round: 0,
            rate: None,
        })
    }

    /// Puts the same cell into every slot, with one upload of its field.
    pub(super) fn fill(&mut self, parameters: &Parameters, field: &Field) -> Result<()> {
        self.load(0, parameters, field, None)?;
        let (model, slots) = (&self.programs.model, self.slots());
        self.cells.fill(parameters.clone());
        self.fresh.fill(true);
        self.outside = vec![self.outside[0]; slots];
        let (coefficients, profiles) = (model.coefficients(parameters), model.profiles(parameters));
        self.programs.gpu.guarded(|| {
            self.memory.repeat_first_field();
            (1..slots)
                .try_for_each(|slot| self.memory.load_parameters(slot, &coefficients, &profiles))
        })
    }

    fn method(&self, orders: &[Order]) -> Result<RoundLayout> {
        let mesh = self.programs.grid.mesh;
        let moving = orders.iter().filter(|order| order.total_steps() > 0).count();
        let rung = self.ladder.at(moving.max(1) * mesh.points());
        Ok(RoundLayout {
            mesh,
            kernel: self.programs.kernel(&rung.kernel)?,
            bands: rung.bands,
            plain: self.programs.kernel(PLAIN)?,
            most_updates: (self.rate.unwrap_or(rung.rate) * SUBMISSION_SECONDS) as u64,
        })
    }

    fn submit(&mut self, plan: &Plan) -> Result<()> {
        let (programs, rate) = (&self.programs, self.rate.unwrap_or(self.ladder.filling().rate));
        let bindings = self.memory.bind(&plan.jobs, &programs.bindings)?;
        for dispatches in plan.submissions((rate * SUBMISSION_SECONDS) as u64) {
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
        Ok(())
    }

    fn run_round(&mut self, orders: &[Order]) -> Result<Vec<Reply>> {
        let (method, started) = (self.method(orders)?, Instant::now());
        let steps: u64 = orders.iter().map(Order::total_steps).sum();
        let scheme = &self.programs.model.scheme;
        if steps > 0 && self.programs.model.stage_counts.is_some() {
            return self.run_as_stages(orders);
        }
        self.round = self.round % u32::MAX + 1;
        let incremental: Vec<_> =
            self.cells.iter().map(|it| scheme.is_incremental(it.dt)).collect();
        self.submit(&Plan::new(orders, &method, &incremental, self.round))?;
        if steps == 0 && !orders.iter().any(|it| it.probe || it.fetch_field || it.fetch_tally) {
            return Ok(vec![Reply::default(); orders.len()]);
        }
        let replies = self.memory.answer(orders, self.round)?;
        if steps > 0 {
            let updates = steps as f64 * method.mesh.points() as f64;
            self.rate = Some(updates / started.elapsed().as_secs_f64());
        }
        Ok(replies)
    }

    /// Takes each leg's steps of forward Euler as the stages of one step, and then its sample.
    fn run_as_stages(&mut self, orders: &[Order]) -> Result<Vec<Reply>> {
        for leg in 0..orders.iter().map(|order| order.legs).max().unwrap_or(0) {
            let due = || orders.iter().filter(|order| leg < order.legs);
            let attempt = |order: &Order| {
                let cell = &mut self.cells[order.slot];
                let step = Step::euler(cell.first_step, order.steps.into(), cell.dt);
                cell.first_step += u64::from(order.steps);
                Attempt { slot: order.slot, is_retry: false, step }
            };
            let attempts = Vec::from_iter(due().map(attempt));
            self.attempt(&attempts)?;
            self.show(&Vec::from_iter(due().map(|order| (order.slot, 1.0))))?;
            let sample = |it: &Order| {
                Some(Order {
                    first_sample: Some(it.first_sample? + leg),
                    ..Order::advance(it.slot, 0)
                })
            };
            self.run_round(&Vec::from_iter(due().filter_map(sample)))?;
        }
        let look = |&order: &Order| Order { steps: 0, first_sample: None, ..order };
        self.run_round(&Vec::from_iter(orders.iter().map(look)))
    }

    /// A job of `stages.wgsl`, which says what `steps` and the `numbers` mean to each shader.
    fn stage_job(&self, slot: usize, steps: usize, numbers: &[f64]) -> Job {
        let mut job = Job { layer: slot as u32, steps: steps as u32, ..Job::default() };
        let words = self.programs.model.scheme.precision.encode(numbers);
        job.numbers[..words.len()].copy_from_slice(&words);
        job
    }
}

impl StageEngine for GpuEngine {
    fn attempt(&mut self, attempts: &[Attempt]) -> Result<Vec<Vec<StepNorms>>> {
        let (mut plan, mesh) = (Plan::default(), self.programs.grid.mesh);
        let begin = |it: &Attempt| {
            let origin = if self.fresh[it.slot] { 2 } else { u32::from(it.is_retry) };
            Job { sample: origin, ..self.stage_job(it.slot, 0, &[]) }
        };
        plan.pointwise(mesh, Shader::Begin, 0, attempts.iter().map(begin).collect());
        for index in 0..attempts.iter().map(|it| it.step.stages.len()).max().unwrap_or(0) {
            for pass in 0..self.programs.model.stage_counts.map_or(0, |[passes, _]| passes as u32) {
                let job = |it: &Attempt| {
                    let (stage, cell) = (it.step.stages.get(index)?, &self.cells[it.slot]);
                    let [sample, token] =
                        noise_key(cell.seed, (stage.time / cell.dt).round() as u64);
                    let job = self.stage_job(it.slot, index, &[stage.keep, stage.gain, stage.time]);
                    Some(Job { sample, token, band: pass, ..job })
                };
                plan.pointwise(mesh, Shader::STAGE, 0, attempts.iter().filter_map(job).collect());
            }
        }
        let finish = |Attempt { slot, step, .. }: &Attempt| {
            let [of_velocity, of_distance] = step.curvature;
            self.stage_job(
                *slot,
                step.stages.len(),
                &[of_velocity, of_distance, step.end_time, step.weight],
            )
        };
        plan.pointwise(mesh, Shader::Finish, 0, attempts.iter().map(finish).collect());
        attempts.iter().for_each(|it| self.fresh[it.slot] = false);
        self.programs.clone().gpu.guarded(|| {
            self.submit(&plan)?;
            self.memory.step_norms(attempts.iter().map(|it| (it.slot, self.outside[it.slot])))
        })
    }

    fn show(&mut self, fractions: &[(usize, f64)]) -> Result<()> {
        let job = |&(slot, x): &(usize, f64)| {
            self.stage_job(slot, usize::from(x >= 1.0), &[x, -x * (1.0 - x)])
        };
        let jobs = fractions.iter().filter(|&&(slot, _)| !self.fresh[slot]).map(job).collect();
        let mut plan = Plan::default();
        // The shader writes the texture that it does not read, and orders look at the first.
        plan.pointwise(self.programs.grid.mesh, Shader::Show, 1, jobs);
        self.programs.clone().gpu.guarded(|| self.submit(&plan))
    }

    fn sample(&mut self, samples: &[Samples]) -> Result<()> {
        for nth in 0..samples.iter().map(|it| it.fractions.len()).max().unwrap_or(0) {
            let due = || samples.iter().filter(|it| nth < it.fractions.len());
            self.show(&Vec::from_iter(due().map(|it| (it.slot, it.fractions[nth]))))?;
            let order = |it: &Samples| Order {
                first_sample: Some(it.first + nth as u32),
                ..Order::advance(it.slot, 0)
            };
            self.run(&Vec::from_iter(due().map(order)))?;
        }
        Ok(())
    }
}

impl Engine for GpuEngine {
    fn slots(&self) -> usize {
        self.cells.len()
    }

    fn load(
        &mut self,
        slot: usize,
        parameters: &Parameters,
        field: &Field,
        tally: Option<&Tally>,
    ) -> Result<()> {
        let model = &self.programs.model;
        (self.cells[slot], self.fresh[slot]) = (parameters.clone(), true);
        let inside = model.scheme.geometry(parameters).map(|it| it.rim.region.count);
        self.outside[slot] = inside.map_or(0, |count| field.mesh.points() - count);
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
