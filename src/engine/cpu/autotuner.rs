//! Chooses the fastest cache blocking by timing real steps. Every blocking gives bitwise identical
//! results.

use std::time::Instant;

/// Each candidate is timed this many times. Its shortest time counts, so that brief interference
/// from other processes does not affect the choice.
const TRIALS: usize = 12;

/// How the time step groups its work. The best choice depends on the L1 cache and the row length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Blocking {
    /// The number of rows that share their loads, or of places in one row that are interleaved.
    pub block: usize,
    /// The number of time steps in one wavefront.
    pub depth: usize,
}

pub(super) struct Autotuner {
    /// Each blocking with its shortest time per step, in seconds. After tuning, only the fastest
    /// remains.
    candidates: Vec<(Blocking, f64)>,
    turn: usize,
}

impl Autotuner {
    pub fn new(blockings: impl IntoIterator<Item = Blocking>) -> Self {
        Self {
            candidates: blockings.into_iter().map(|blocking| (blocking, f64::MAX)).collect(),
            turn: 0,
        }
    }

    /// Calls `work` with the next blocking to try. `work` returns the number of steps that it took,
    /// and so does this function.
    pub fn run(&mut self, work: impl FnOnce(Blocking) -> usize) -> usize {
        let count = self.candidates.len();
        if count == 1 {
            return work(self.candidates[0].0);
        }
        let ((blocking, best), started) = (&mut self.candidates[self.turn % count], Instant::now());
        let steps = work(*blocking);
        *best = best.min(started.elapsed().as_secs_f64() / steps as f64);
        self.turn += 1;
        if self.turn == TRIALS * count {
            self.candidates.sort_by(|a, b| a.1.total_cmp(&b.1));
            self.candidates.truncate(1);
        }
        steps
    }
}
