//! The numbering of the cells of a sweep that has been extended.
//!
//! A cell's *index* is its position in the order that the spec alone gives: by point, and within a
//! point by *variant*. A cell's *number* equals its index unless the sweep was extended, because
//! existing cells then keep their numbers.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub(crate) struct Numbering {
    /// The index of each cell, by its number. For a cell past the end, the index equals the number.
    order: Vec<usize>,
    /// The points that refinement had added, with their levels. They follow the spec's own.
    refined: Vec<([f64; 2], u32)>,
    #[serde(skip)]
    numbers: Vec<usize>,
}

#[derive(Deserialize)]
struct Stored {
    order: Vec<usize>,
    refined: Vec<([f64; 2], u32)>,
}

impl TryFrom<Stored> for Numbering {
    type Error = &'static str;

    fn try_from(Stored { order, refined }: Stored) -> Result<Self, Self::Error> {
        let numbering = Self::new(order, refined);
        let mut sorted = numbering.numbers.iter().map(|&number| numbering.order[number]).zip(0..);
        if sorted.any(|(index, expected)| index != expected) {
            return Err("the order of its cells repeats an index, or leaves one out");
        }
        Ok(numbering)
    }
}

impl Numbering {
    /// `order` must be a permutation of `0..order.len()`.
    pub fn new(order: Vec<usize>, refined: Vec<([f64; 2], u32)>) -> Self {
        let mut numbers: Vec<_> = (0..order.len()).collect();
        numbers.sort_unstable_by_key(|&number| order[number]);
        Self { order, refined, numbers }
    }

    pub fn is_plain(&self) -> bool {
        self.order.is_empty()
    }

    pub fn order(&self) -> &[usize] {
        &self.order
    }

    pub fn index_of(&self, cell: usize) -> usize {
        self.order.get(cell).copied().unwrap_or(cell)
    }

    pub fn cell_at(&self, index: usize) -> usize {
        self.numbers.get(index).copied().unwrap_or(index)
    }

    pub fn refined(&self) -> impl ExactSizeIterator<Item = (Point, u32)> {
        self.refined.iter().map(|&(at, level)| (at.into(), level))
    }
}

/// A place in the plane at which cells run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Point {
    /// The values of [`Spec::plane`], and zeros where that has fewer than two axes.
    pub at: [f64; 2],
    /// An index into [`Spec::listed`], if the point's row gives more than its coordinates.
    pub listed: Option<usize>,
}

impl Point {
    /// Returns the bit patterns of the coordinates, as an exact key for sets and maps.
    pub fn key(&self) -> [u64; 2] {
        self.at.map(f64::to_bits)
    }
}

impl From<[f64; 2]> for Point {
    fn from(at: [f64; 2]) -> Self {
        Self { at, listed: None }
    }
}
