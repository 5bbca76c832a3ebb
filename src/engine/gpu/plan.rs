//! Turning one round's orders into dispatches, each shared by every cell that needs it.
//!
//! Stepping reads one texture array and writes the other. It always comes in pairs of dispatches,
//! so between legs every cell is in the first array, whatever its neighbours were told to do.

use super::Kernels;
use super::programs::{Job, Program};
use crate::engine::Order;

/// Job lists start at multiples of 256 bytes, the coarsest alignment that a binding may need.
const JOB_ALIGNMENT: usize = 256 / size_of::<Job>();

#[derive(Clone, Copy)]
pub(super) struct Dispatch {
    pub program: Program,
    /// The texture array that it reads.
    pub source: usize,
    pub first_job: usize,
    pub jobs: usize,
    /// The time steps that it takes, over all of its cells.
    pub cell_steps: u64,
}

#[derive(Default)]
pub(super) struct Plan {
    pub jobs: Vec<Job>,
    pub dispatches: Vec<Dispatch>,
}

impl Plan {
    /// `incremental` gives the form of each slot's time step. Probes will echo `token`.
    pub fn new(orders: &[Order], kernels: Kernels, incremental: &[bool], token: u32) -> Self {
        let mut plan = Self::default();
        let job = |order: &Order| Job { layer: order.slot as u32, ..Job::default() };
        for leg in 0..orders.iter().map(|order| order.legs).max().unwrap_or(0) {
            let moving = orders.iter().filter(|order| leg < order.legs);
            for form in [false, true] {
                let alike = moving.clone().filter(|order| incremental[order.slot] == form);
                let work = alike.map(|order| Job { steps: order.steps, ..job(order) });
                plan.step(work.collect(), kernels, form);
            }
            let sampled = moving
                .filter_map(|order| Some(Job { sample: order.first_sample? + leg, ..job(order) }));
            plan.push(Program::Sample, 0, sampled.collect());
        }
        let probed = orders.iter().filter(|order| order.probe);
        plan.push(Program::Probe, 0, probed.map(|order| Job { token, ..job(order) }).collect());
        plan
    }

    /// Takes each job's `steps`.
    fn step(&mut self, mut work: Vec<Job>, kernels: Kernels, incremental: bool) {
        if let Some(depth) = kernels.stream.map(|stream| stream.depth()) {
            let program = Program::Stream { incremental };
            self.pairs(program, &mut work, |left| (left >= 2 * depth).then_some([depth; 2]));
        }
        self.pairs(Program::Tile { incremental }, &mut work, |left| {
            let steps = left.min(2 * kernels.tile.halo);
            (steps > 0).then_some([steps.div_ceil(2), steps / 2])
        });
    }

    /// Adds pairs of dispatches for as long as `share` allots some cell a part of its steps.
    fn pairs(
        &mut self,
        program: Program,
        work: &mut [Job],
        share: impl Fn(u32) -> Option<[u32; 2]>,
    ) {
        loop {
            let (mut there, mut back) = (Vec::new(), Vec::new());
            for job in work.iter_mut() {
                if let Some([first, second]) = share(job.steps) {
                    there.push(Job { steps: first, ..*job });
                    back.push(Job { steps: second, ..*job });
                    job.steps -= first + second;
                }
            }
            if there.is_empty() {
                return;
            }
            self.push(program, 0, there);
            self.push(program, 1, back);
        }
    }

    fn push(&mut self, program: Program, source: usize, jobs: Vec<Job>) {
        if jobs.is_empty() {
            return;
        }
        let first_job = match self.dispatches.last() {
            Some(last) if self.jobs[last.first_job..] == jobs => last.first_job,
            _ => {
                let first = self.jobs.len().next_multiple_of(JOB_ALIGNMENT);
                self.jobs.resize(first, Job::default());
                self.jobs.extend(&jobs);
                first
            }
        };
        let cell_steps = jobs.iter().map(|job| u64::from(job.steps)).sum();
        self.dispatches.push(Dispatch { program, source, first_job, jobs: jobs.len(), cell_steps });
    }
}
