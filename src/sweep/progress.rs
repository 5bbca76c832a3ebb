//! Counting a pass's work, and telling an observer of it.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

const REPORT_EVERY: Duration = Duration::from_millis(100);

/// How far one pass of a sweep has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Report<'a> {
    /// Such as `sweep`, `refine` or `verify`.
    pub stage: &'a str,
    /// How many of its cells have ended.
    pub finished: usize,
    /// How many cells it has.
    pub cells: usize,
    /// Of its work, from 0 to 1.
    pub share: f64,
    /// An estimate of the time that it still needs.
    pub left: Duration,
}

pub(crate) trait Observer: Sync {
    /// Called ten times a second at most, and when the last cell finishes.
    fn report(&self, _report: &Report) {}

    /// The pass has ended, whether or not it is done.
    fn end(&self) {}
}

pub(crate) struct Progress<'a> {
    observer: &'a dyn Observer,
    stage: &'a str,
    cells: usize,
    started: Instant,
    state: Mutex<WorkDone>,
}

struct WorkDone {
    finished: usize,
    /// The work done, in cells. A cell that stops early counts in full.
    done: f64,
    steps: u64,
    reported: Instant,
}

impl<'a> Progress<'a> {
    pub fn new(stage: &'a str, cells: usize, observer: &'a dyn Observer) -> Self {
        let started = Instant::now();
        let state = Mutex::new(WorkDone { finished: 0, done: 0.0, steps: 0, reported: started });
        Self { observer, stage, cells, started, state }
    }

    /// Records that a cell has taken `steps` more steps, which are the fraction `share` of its
    /// total.
    pub fn note(&self, share: f64, steps: u64, finished: bool) {
        self.add(share, steps, finished.into());
    }

    /// Records that `count` more cells, or sets of a screen, have been done from start to end.
    pub fn note_finished(&self, count: usize) {
        self.add(count as f64, 0, count);
    }

    fn add(&self, share: f64, steps: u64, finished: usize) {
        let mut state = self.state.lock();
        state.done += share;
        state.finished += finished;
        state.steps += steps;
        let is_last = finished > 0 && state.finished == self.cells;
        if !is_last && state.reported.elapsed() < REPORT_EVERY {
            return;
        }
        state.reported = Instant::now();
        // Cells run in a scattered order, so those done so far are a fair sample of the rest.
        let share = if is_last { 1.0 } else { (state.done / self.cells as f64).clamp(1e-9, 1.0) };
        let left = self.started.elapsed().mul_f64((1.0 - share) / share);
        self.observer.report(&Report {
            stage: self.stage,
            finished: state.finished,
            cells: self.cells,
            share,
            left,
        });
    }

    /// The cells that have finished and the steps that have been taken.
    pub fn counts(&self) -> (usize, u64) {
        let state = self.state.lock();
        (state.finished, state.steps)
    }
}
