//! Turning one round's orders into dispatches, each shared by every cell that needs it.
//!
//! A cell's order becomes a series of passes, each of which reads one texture array and writes the
//! other. All cells take their n-th pass together. Every series is padded to an even length, so
//! between rounds every cell is in the first array, whatever the other cells' orders were.

use std::iter;

use super::kernels::Kernel;
use super::shader::{Job, Shader};
use crate::domain::Mesh;
use crate::engine::Order;

/// Job lists start at multiples of 256 bytes, the coarsest alignment that a binding may need.
const JOB_ALIGNMENT: usize = 256 / size_of::<u32>();

/// How one round is to be stepped.
#[derive(Clone, Copy)]
pub(super) struct RoundLayout {
    pub mesh: Mesh,
    pub kernel: Kernel,
    /// Into how many bands a streaming or marching kernel cuts each cell.
    pub bands: u32,
    /// The kernel for the steps left over after whole passes of a streaming kernel.
    pub plain: Kernel,
    /// The most point updates in one dispatch, unless one band of one cell has more.
    pub most_updates: u64,
}

#[derive(Clone, Copy)]
struct TextureSweep {
    streams: bool,
    steps: u32,
    /// The sample to take after it.
    sample: Option<u32>,
}

impl RoundLayout {
    fn kernel(&self, streams: bool) -> Kernel {
        if streams || !matches!(self.kernel, Kernel::Stream(_)) { self.kernel } else { self.plain }
    }

    fn passes(&self, order: &Order) -> Vec<TextureSweep> {
        let pass = |streams, steps| TextureSweep { streams, steps, sample: None };
        let (depth, tile_depth) = (self.kernel.depth(), self.kernel(false).depth());
        let streamed =
            if matches!(self.kernel, Kernel::Stream(_)) { order.steps / depth } else { 0 };
        let mut passes = Vec::new();
        for leg in 0..order.legs {
            passes.extend(iter::repeat_n(pass(true, depth), streamed as usize));
            let left = (1..=order.steps - streamed * depth).rev().step_by(tile_depth as usize);
            passes.extend(left.map(|left| pass(false, left.min(tile_depth))));
            if let Some(last) = passes.last_mut() {
                last.sample = order.first_sample.map(|first| first + leg);
            }
        }
        // A tile that takes no steps copies the cell.
        passes.resize(passes.len().next_multiple_of(2), pass(false, 0));
        passes
    }
}

#[derive(Clone, Copy)]
pub(super) struct Dispatch {
    pub shader: Shader,
    /// The texture array that it reads.
    pub source: usize,
    pub first_job: usize,
    /// The number of workgroups along x and along y, and the number of cells.
    pub groups: [u32; 3],
    pub updates: u64,
}

#[derive(Default)]
pub(super) struct Plan {
    pub jobs: Vec<Job>,
    pub dispatches: Vec<Dispatch>,
}

impl Plan {
    /// `incremental` says for each slot whether its step uses the incremental form. The probes
    /// write `token` back, to show that they ran.
    pub fn new(orders: &[Order], method: &RoundLayout, incremental: &[bool], token: u32) -> Self {
        let mut plan = Self::default();
        let job = |order: &Order| Job { layer: order.slot as u32, one: 1.0, ..Job::default() };
        let series: Vec<_> = orders.iter().map(|order| (order, method.passes(order))).collect();
        for turn in 0..series.iter().map(|(_, passes)| passes.len()).max().unwrap_or(0) {
            let due = series.iter().filter_map(|(order, passes)| Some((*order, passes.get(turn)?)));
            for (streams, form) in [(true, false), (true, true), (false, false), (false, true)] {
                let alike = (due.clone())
                    .filter(|(order, pass)| {
                        pass.streams == streams && incremental[order.slot] == form
                    })
                    .map(|(order, pass)| Job { steps: pass.steps, ..job(order) });
                plan.step(method, method.kernel(streams), form, turn % 2, alike.collect());
            }
            let sampled =
                due.filter_map(|(order, pass)| Some(Job { sample: pass.sample?, ..job(order) }));
            plan.pointwise(method.mesh, Shader::Sample, (turn + 1) % 2, sampled.collect());
        }
        let at_rest = orders.iter().filter(|order| order.steps == 0);
        let sampled = at_rest.filter_map(|it| Some(Job { sample: it.first_sample?, ..job(it) }));
        plan.pointwise(method.mesh, Shader::Sample, 0, sampled.collect());
        let probed = orders.iter().filter(|order| order.probe);
        let probed = probed.map(|order| Job { token, ..job(order) });
        plan.pointwise(method.mesh, Shader::Probe, 0, probed.collect());
        plan
    }

    /// Adds one pass of `jobs`, split by cells and then by bands to keep each dispatch short.
    fn step(
        &mut self,
        method: &RoundLayout,
        kernel: Kernel,
        incremental: bool,
        source: usize,
        jobs: Vec<Job>,
    ) {
        let Some(steps) = jobs.iter().map(|job| job.steps).max() else { return };
        let (len, [least, most]) = (method.mesh.outer_len() as u32, kernel.bands(method.mesh));
        let band = len.div_ceil(method.bands.clamp(least, most));
        let bands = if matches!(kernel, Kernel::Tile(_)) { least } else { len.div_ceil(band) };
        let line = method.mesh.points() as u64 / u64::from(len);
        let band_updates = line * u64::from(band) * u64::from(steps.max(1));
        let bands_at_once = (method.most_updates / band_updates).clamp(1, u32::MAX.into()) as u32;
        for cells in jobs.chunks((bands_at_once / bands).max(1) as usize) {
            for first_group in (0..bands).step_by(bands_at_once as usize) {
                let down = bands_at_once.min(bands - first_group);
                let jobs: Vec<_> =
                    cells.iter().map(|job| Job { band, first_group, ..*job }).collect();
                let first_job = self.list(&jobs);
                self.dispatches.push(Dispatch {
                    shader: Shader::Step { kernel, incremental },
                    source,
                    first_job,
                    groups: [kernel.strips(), down, cells.len() as u32],
                    updates: band_updates * u64::from(down) * cells.len() as u64,
                });
            }
        }
    }

    /// Adds one dispatch of a shader whose workgroups each take a run of points.
    pub fn pointwise(&mut self, mesh: Mesh, shader: Shader, source: usize, jobs: Vec<Job>) {
        if !jobs.is_empty() {
            let groups = [shader.parts(mesh) as u32, 1, jobs.len() as u32];
            let (first_job, updates) = (self.list(&jobs), (jobs.len() * mesh.points()) as u64);
            self.dispatches.push(Dispatch { shader, source, first_job, groups, updates });
        }
    }

    /// Appends `jobs` to the list and returns their offset. Most dispatches have the same jobs as
    /// the previous one, and reuse its entries.
    fn list(&mut self, jobs: &[Job]) -> usize {
        if let Some(last) = self.dispatches.last()
            && self.jobs[last.first_job..] == *jobs
        {
            return last.first_job;
        }
        let first = self.jobs.len().next_multiple_of(JOB_ALIGNMENT);
        self.jobs.resize(first, Job::default());
        self.jobs.extend(jobs);
        first
    }

    /// Groups the dispatches into submissions of at most `most_updates` point updates. A larger
    /// dispatch is submitted alone.
    pub fn submissions(&self, most_updates: u64) -> impl Iterator<Item = &[Dispatch]> {
        let mut rest = &self.dispatches[..];
        iter::from_fn(move || {
            let totals = rest.iter().scan(0, |total, dispatch| {
                *total += dispatch.updates;
                Some(*total)
            });
            let count = totals.take_while(|&total| total <= most_updates).count();
            rest.split_off(..count.max(1))
        })
    }
}
