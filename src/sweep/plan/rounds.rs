//! Which cells can run next. A plain sweep is one round. Refinement has a round for each set of new
//! points, and a path one for each stop. The rounds follow from the spec and the finished cells
//! alone, so every process that looks at a run agrees on them.

use super::refine::Quadtree;
use crate::classify::Counts;
use crate::error::{Result, bad_input};
use crate::spec::limits::MAX_CELLS;
use crate::spec::{Point, Spec};
use crate::store::Entry;

pub(crate) struct Rounds<'a> {
    spec: &'a Spec,
    pub points: Vec<Point>,
    /// How many times the spacing had been halved for each point.
    pub levels: Vec<u32>,
    tree: Option<Quadtree>,
    /// The first point that no round has covered.
    reached: usize,
}

impl<'a> Rounds<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        let own = spec.points().into_iter().map(|point| (point, 0));
        let (points, levels): (Vec<_>, _) = own.chain(spec.numbering.refined()).unzip();
        let tree = (spec.refinements() > 0).then(|| Quadtree::new(spec, &points));
        Self { spec, levels, points, tree, reached: 0 }
    }

    /// How many cells are known so far.
    pub fn cells(&self) -> usize {
        self.points.len() * self.spec.cells_per_point()
    }

    /// The cells of the next round, once every earlier round's cells are `finished`.
    pub fn next(
        &mut self,
        finished: impl Fn(usize) -> Option<Entry>,
    ) -> Result<Option<Vec<usize>>> {
        let spec = self.spec;
        let (per_point, replicates) = (spec.cells_per_point(), spec.replicate_count());
        // Points are compared by the commonest outcome of their replicates. Otherwise chance alone
        // would split every multistable region.
        let commonest = |point: usize, first: usize| {
            let cells = (first..first + replicates).map(|variant| spec.cell_at(point, variant));
            Counts::of(cells.filter_map(|cell| Some(finished(cell)?.outcome))).commonest()
        };
        let differ = |a: usize, b: usize| {
            let mut variants = (0..per_point).step_by(replicates);
            variants.any(|variant| commonest(a, variant) != commonest(b, variant))
        };
        while self.reached == self.points.len() {
            let Some((true, added)) = self.tree.as_mut().map(|tree| tree.split(differ)) else {
                return Ok(None);
            };
            self.points.extend(added.iter().map(|&(point, _)| point));
            self.levels.extend(added.iter().map(|&(_, level)| level));
        }
        if self.cells() > MAX_CELLS {
            return Err(bad_input!(
                "refinement has passed the limit of {MAX_CELLS} cells; use fewer rounds"
            ));
        }
        let end = if self.spec.is_path() { self.reached + 1 } else { self.points.len() };
        let indices = std::mem::replace(&mut self.reached, end) * per_point..end * per_point;
        Ok(Some(indices.map(|index| spec.numbering.cell_at(index)).collect()))
    }

    /// The first round of which some cell is not `finished`.
    pub fn first_unfinished(
        &mut self,
        finished: impl Fn(usize) -> Option<Entry>,
    ) -> Result<Option<Vec<usize>>> {
        while let Some(cells) = self.next(&finished)? {
            if cells.iter().any(|&cell| finished(cell).is_none()) {
                return Ok(Some(cells));
            }
        }
        Ok(None)
    }
}
