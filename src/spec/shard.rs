//! One process's share of a sweep.

use std::fmt;
use std::str::FromStr;

use super::{Point, Spec};
use crate::gray_scott::{FEED, KILL, Rates};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    /// This shard's part of `cells`, which belong to a sweep over `points`.
    ///
    /// A cell's cost goes by its time step, its start and its place: in Gray-Scott, by how far it
    /// lies from the fold. Cells are put in that order and dealt out like cards.
    pub fn share(self, spec: &Spec, points: &[Point], mut cells: Vec<usize>) -> Vec<usize> {
        let replicates = spec.replicate_count();
        let has_fold = spec.is_gray_scott() && spec.plane == [FEED, KILL];
        cells.sort_by_cached_key(|&id| {
            let [feed, kill] = points[spec.point_of(id)].at;
            let beyond_fold = if has_fold { Rates { feed, kill }.beyond_fold() } else { 0.0 };
            (spec.variant_of(id) / replicates, (beyond_fold * 1e9) as i64)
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
