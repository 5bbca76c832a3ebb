//! One process's share of a sweep.

use std::fmt;
use std::str::FromStr;

use super::{Point, Spec};
use crate::model::Rates;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    /// This shard's part of `cells`, which belong to a sweep over `points`.
    ///
    /// A cell's cost goes by its time step, its start and how far it lies from the fold, along
    /// which the patterned crescent runs. Cells are put in that order and dealt out like cards.
    pub fn share(self, spec: &Spec, points: &[Point], mut cells: Vec<usize>) -> Vec<usize> {
        let replicates = spec.replicate_count();
        cells.sort_by_cached_key(|&id| {
            let Rates { feed, kill } = points[id / spec.cells_per_point()].rates;
            let beyond_fold = (kill + feed - feed.sqrt() / 2.0) * 1e9;
            (id % spec.cells_per_point() / replicates, beyond_fold as i64)
        });
        cells.into_iter().skip(self.index).step_by(self.count).collect()
    }
}

impl FromStr for Shard {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (index, count) = text.split_once('/').ok_or(())?;
        let [index, count] =
            [index, count].map(|number| number.trim().parse::<u32>().map_err(drop));
        let shard = Self { index: index? as usize, count: count? as usize };
        if shard.index < shard.count { Ok(shard) } else { Err(()) }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}
