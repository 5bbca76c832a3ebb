//! The steps at which a cell is probed, sampled and saved. The schedule depends only on the cell,
//! so its results do too.

use crate::domain::{Mesh, Tally};
use crate::engine::Order;
use crate::spec::limits::MAX_TRACKED;
use crate::spec::{Cell, Spec};

/// The time between early-stop checks, in sampling intervals.
const CHECK_INTERVAL: f64 = 50.0;
/// The times of extra probes, in sampling intervals. They detect an initial disturbance that
/// spreads and then dies out before the first check.
const EARLY_PROBES: [f64; 3] = [5.0, 10.0, 20.0];
/// Adaptive steps end on every check, and on the samples that are this many before the end. The
/// shrinking steps damp the error that long ones leave in the fast modes, which would otherwise
/// enter the speed that is measured from the last two frames.
const LAST_LANDINGS: [u64; 10] = [1, 2, 3, 4, 5, 6, 7, 8, 10, 14];
/// The most updates in one order, so that a large cell still reports and stops promptly.
const MAX_UPDATES: u64 = 2_000_000_000;

/// All counts are in time steps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub end: u64,
    check_every: u64,
    early_probes: [u64; EARLY_PROBES.len()],
    pub sample_every: u64,
    /// The samples that the engine takes. The final field is one more.
    pub samples: u64,
    longest_order: u64,
    save_every: Option<u64>,
    /// The number of frames that fall within the burn-in.
    skipped_frames: u64,
    track_every: Option<u64>,
}

pub(crate) fn longest_order(mesh: Mesh) -> u64 {
    (MAX_UPDATES / mesh.points() as u64).clamp(1, 10_000)
}

impl Schedule {
    /// Samples are taken every `interval` at the end of the run. They cover 250 intervals, or the
    /// second half of the run if that is shorter.
    pub fn new(time: f64, dt: f64, interval: f64, mesh: Mesh) -> Self {
        let steps = |span: f64| (span / dt).round() as u64;
        let end = steps(time);
        let sample_every = steps(interval).min(end / 2).max(1);
        Self {
            end,
            check_every: steps(CHECK_INTERVAL * interval).clamp(1, u64::MAX / 2),
            early_probes: EARLY_PROBES.map(|intervals| steps(intervals * interval)),
            sample_every,
            samples: (end / 2 / sample_every).min(Tally::CAPACITY as u64),
            longest_order: longest_order(mesh),
            save_every: None,
            skipped_frames: 0,
            track_every: None,
        }
    }

    /// Adds the frames and the tracking that `spec` asks for in this cell.
    pub fn recording(self, spec: &Spec, cell: &Cell) -> Self {
        let steps = |span: f64| ((span / cell.parameters.dt).round() as u64).max(1);
        let least_gap = steps(cell.final_time).div_ceil(MAX_TRACKED as u64);
        let track_every = spec.track_interval(cell.final_time);
        Self {
            save_every: spec.frame_interval(cell.final_time).map(steps),
            skipped_frames: spec.skipped_frames() as u64,
            track_every: track_every.map(|every| steps(every).max(least_gap)),
            ..self
        }
    }

    /// The frame that is to be saved at `step`, if any is.
    pub fn frame_at(&self, step: u64) -> Option<usize> {
        let every = self.save_every.filter(|&every| step.is_multiple_of(every))?;
        Some((step / every).checked_sub(self.skipped_frames)? as usize)
    }

    pub fn tracks_at(&self, step: u64) -> bool {
        self.track_every.is_some_and(|every| step.is_multiple_of(every))
    }

    /// Returns the steps at which the cell is tracked, up to and including `last`.
    pub fn tracked_steps(&self, last: u64) -> impl Iterator<Item = u64> + use<> {
        self.track_every.into_iter().flat_map(move |every| (0..=last).step_by(every as usize))
    }

    /// The step at which a cell ends if its sampling window begins just after `step`. Returns
    /// `None` unless that halves the time that is left.
    pub fn end_after_window(&self, step: u64) -> Option<u64> {
        let end = (step + 1 + self.samples * self.sample_every).next_multiple_of(self.check_every);
        (2 * (end - step) < self.end - step).then_some(end)
    }

    /// This schedule with its end, and so its sampling window, moved to `end` if that is given.
    pub fn ending_at(self, end: Option<u64>) -> Self {
        Self { end: end.unwrap_or(self.end), ..self }
    }

    /// The number of checks from `step` to the end.
    pub fn checks_left(&self, step: u64) -> f64 {
        (self.end - step) as f64 / self.check_every as f64
    }

    pub fn first_sample(&self) -> u64 {
        self.end - self.samples * self.sample_every
    }

    /// Returns the order that advances a cell from `step` to its next probe, sample, frame or
    /// tracked time. One order may take several consecutive samples.
    pub fn order(&self, slot: usize, step: u64) -> Order {
        let next_check = (step + 1).next_multiple_of(self.check_every).min(self.end);
        let next_probe =
            self.early_probes.into_iter().filter(|&early| early > step).fold(next_check, u64::min);
        let records = self.save_every.into_iter().chain(self.track_every);
        let next_records = records.map(|every| (step + 1).next_multiple_of(every));
        let last_samples = LAST_LANDINGS.into_iter().filter(|&back| back <= self.samples);
        let landings = last_samples.map(|back| self.end - back * self.sample_every);
        let landing = landings.filter(|&it| it > step).fold(next_check, u64::min);
        let stop =
            next_records.fold(next_probe.min(landing).min(step + self.longest_order), u64::min);
        let first_sample = self.first_sample();
        let sample = (step + 1).saturating_sub(first_sample).div_ceil(self.sample_every);
        let next_sample = first_sample + sample * self.sample_every;

        let mut order = Order::advance(slot, (stop - step) as u32);
        if sample < self.samples && next_sample <= stop {
            order.first_sample = Some(sample as u32);
            order.steps = (next_sample - step) as u32;
            if next_sample - step == self.sample_every {
                order.legs = ((stop - step) / self.sample_every).min(self.samples - sample) as u32;
            }
        }
        order.probe = step + order.total_steps() == next_probe;
        order.steps_to_landing = landing - step - order.total_steps();
        order
    }

    /// Whether the probe at `step` is one at which a cell may end.
    pub fn is_check(&self, step: u64) -> bool {
        step == self.end || step.is_multiple_of(self.check_every)
    }

    /// The steps between the check at `step` and the one before it.
    pub fn steps_since_check(&self, step: u64) -> u64 {
        (step - 1) % self.check_every + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Random;

    #[test]
    fn orders_reach_every_sample_frame_and_check_exactly_once() {
        let mut random = Random::new(11, 0);
        for _ in 0..500 {
            let (dt, time) = (random.between(-3.0, 4.0).exp(), random.between(0.0, 10.5).exp());
            let (mesh, save_steps) = (
                Mesh::square(random.between(0.0, 9.7).exp() as usize),
                random.between(0.0, 12.0).exp() as u64,
            );
            let schedule =
                Schedule { save_every: Some(save_steps), ..Schedule::new(time, dt, 20.0, mesh) };
            let (mut step, mut samples, mut checks, mut frames) =
                (0, Vec::new(), Vec::new(), Vec::new());
            while step < schedule.end {
                let order = schedule.order(0, step);
                assert!(order.total_steps() > 0);
                for leg in 0..order.legs {
                    step += u64::from(order.steps);
                    samples.extend(order.first_sample.map(|first| (u64::from(first + leg), step)));
                }
                checks.extend((order.probe && schedule.is_check(step)).then_some(step));
                frames.extend(schedule.frame_at(step));
            }
            let Schedule { end, samples: count, sample_every, check_every, .. } = schedule;
            assert!(frames.into_iter().eq(1..=(end / save_steps) as usize));
            assert!(
                samples.into_iter().eq((0..count).map(|n| (n, end - (count - n) * sample_every)))
            );
            assert!(
                checks
                    .into_iter()
                    .eq((1..=end.div_ceil(check_every)).map(|n| (n * check_every).min(end)))
            );
        }
    }
}
