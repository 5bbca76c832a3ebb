//! Finding the fastest shape of wavefront while doing real work. All shapes give the same bits.

use std::time::Instant;

/// The times that each shape is tried. Its best lap counts, which a busy moment cannot spoil.
const LAPS: usize = 12;

/// How the time step groups its work. The best depends on the L1 cache and the length of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Shape {
    /// How much work is done side by side: rows that share their loads, or places of one row.
    pub block: usize,
    /// The steps that follow one another down the rows.
    pub depth: usize,
}

pub(super) struct Race {
    /// Each shape, and its fewest seconds a step. Once the race is over, only the winner.
    entrants: Vec<(Shape, f64)>,
    turn: usize,
}

impl Race {
    pub fn new(shapes: impl IntoIterator<Item = Shape>) -> Self {
        Self { entrants: shapes.into_iter().map(|shape| (shape, f64::MAX)).collect(), turn: 0 }
    }

    /// Has `work` take some steps in the shape whose turn it is, and returns how many it took.
    pub fn run(&mut self, work: impl FnOnce(Shape) -> usize) -> usize {
        let count = self.entrants.len();
        if count == 1 {
            return work(self.entrants[0].0);
        }
        let ((shape, best), started) = (&mut self.entrants[self.turn % count], Instant::now());
        let steps = work(*shape);
        *best = best.min(started.elapsed().as_secs_f64() / steps as f64);
        self.turn += 1;
        if self.turn == LAPS * count {
            self.entrants.sort_by(|a, b| a.1.total_cmp(&b.1));
            self.entrants.truncate(1);
        }
        steps
    }
}
