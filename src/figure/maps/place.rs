//! One place on a map, with the rows that are drawn there.

use crate::classify::{Counts, Outcome};
use crate::figure::canvas::scale::Scale;
use crate::store::Row;

pub(crate) struct Place<'a> {
    pub at: [f64; 2],
    /// The lower left and the upper right corner, or `None` for a point off the grid.
    pub corners: Option<[[f64; 2]; 2]>,
    /// In a map of scattered points, the area that is nearer to this point than to any other, as
    /// the corners of horizontal strips.
    pub territory: Vec<[[f64; 2]; 2]>,
    pub level: u32,
    pub rows: Vec<&'a Row>,
}

impl Place<'_> {
    pub fn counts(&self) -> Counts {
        Counts::of(self.rows.iter().map(|row| row.outcome()))
    }

    pub fn shows_within(&self, scales: &[Scale; 2]) -> bool {
        let [from, to] = self.corners.unwrap_or([self.at; 2]);
        (0..2).all(|side| to[side] >= scales[side].range[0] && from[side] <= scales[side].range[1])
    }

    /// The outcome that a phase diagram shows here.
    pub fn drawn_outcome(&self) -> Outcome {
        Counts::of(self.rows.iter().map(|row| row.drawn_outcome())).commonest()
    }
}
