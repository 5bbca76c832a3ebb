//! One process's share of a sweep.

use std::fmt;
use std::str::FromStr;

use super::{Point, Spec};
use crate::profile::MAP_AXES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    /// This shard's part of `cells`, which belong to a sweep over `points`.
    ///
    /// A cell's cost goes by its time step, its start and its place, which a profile may
    /// rank. Cells are put in that order and dealt out like cards.
    pub fn share(self, spec: &Spec, points: &[Point], mut cells: Vec<usize>) -> Vec<usize> {
        let replicates = spec.replicate_count();
        let profile = spec.profile.filter(|_| spec.plane == MAP_AXES);
        cells.sort_by_cached_key(|&id| {
            let rank = profile.map_or(0.0, |it| it.theory.cost_rank(points[spec.point_of(id)].at));
            (spec.variant_of(id) / replicates, (rank * 1e9) as i64)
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
