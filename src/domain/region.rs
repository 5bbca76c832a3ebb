//! The points of a mesh that lie inside a shape.
//!
//! The values of a field outside the shape have three forms. An engine holds 0 there. The code that
//! runs and measures a cell sees the value of the nearest point inside, so that extremes and
//! interpolation need no special case. Stored fields have NaN.

use std::collections::VecDeque;
use std::sync::OnceLock;

use super::{Boundaries, Field, Grid, Mesh};

/// The six steps to a nearest neighbour, each as an axis and a direction.
pub(super) const STEPS: [(usize, isize); 6] = [(0, -1), (0, 1), (1, -1), (1, 1), (2, -1), (2, 1)];

#[derive(Debug)]
pub(crate) struct Region {
    pub mesh: Mesh,
    pub boundary: Boundaries,
    /// Whether the centre of each point's cell is inside.
    pub inside: Vec<bool>,
    /// The number of points inside.
    pub count: usize,
    /// For each point, the nearest one inside, and the steps to the nearest one outside.
    nearest: OnceLock<Vec<u32>>,
    depths: OnceLock<Vec<u32>>,
}

impl Region {
    pub fn new(mesh: Mesh, boundary: Boundaries, inside: Vec<bool>) -> Self {
        let count = inside.iter().filter(|&&it| it).count();
        Self { mesh, boundary, inside, count, nearest: OnceLock::new(), depths: OnceLock::new() }
    }

    /// The points at which the first species of a stored field is a number, unless those are all or none.
    pub fn of_stored(field: &Field, boundary: Boundaries) -> Option<Self> {
        let inside: Vec<_> = field.species(0).iter().map(|value| !value.is_nan()).collect();
        (inside.contains(&true) && inside.contains(&false))
            .then(|| Self::new(field.mesh, boundary, inside))
    }

    /// The neighbour of a point in the box, unless a wall of the box lies between.
    #[inline]
    pub fn beside(&self, point: usize, (axis, by): (usize, isize)) -> Option<usize> {
        let len = Some(self.mesh.sides()[axis]).filter(|&len| len > 1)?;
        let stride = [1, self.mesh.nx, self.mesh.nx * self.mesh.ny][axis];
        let steps = match (point / stride % len).wrapping_add_signed(by) < len {
            true => by,
            false if self.boundary[axis].has_walls() => return None,
            false => by - by * len as isize,
        };
        Some(point.wrapping_add_signed(steps * stride as isize))
    }

    /// For each point, the nearest point for which `inside` is `wanted`, and the steps to it along the axes.
    fn nearest_where(&self, wanted: bool) -> Vec<[u32; 2]> {
        let is_source = |point: usize| self.inside[point] == wanted;
        let start = |point| [point as u32, if is_source(point) { 0 } else { u32::MAX }];
        let mut found: Vec<_> = (0..self.inside.len()).map(start).collect();
        let mut waiting = VecDeque::from_iter((0..found.len()).filter(|&point| is_source(point)));
        while let Some(point) = waiting.pop_front() {
            let [source, steps] = found[point];
            for next in STEPS.into_iter().filter_map(|step| self.beside(point, step)) {
                if found[next][1] == u32::MAX {
                    found[next] = [source, steps + 1];
                    waiting.push_back(next);
                }
            }
        }
        found
    }

    /// For each point, the steps along the axes to the nearest point outside.
    pub fn depths(&self) -> &[u32] {
        self.depths
            .get_or_init(|| self.nearest_where(false).into_iter().map(|[_, steps]| steps).collect())
    }

    /// Sets the values outside to `value`, in each of the planes that `values` holds.
    pub fn blank<T: Copy>(&self, values: &mut [T], value: T) {
        for plane in values.chunks_exact_mut(self.inside.len()) {
            plane.iter_mut().zip(&self.inside).filter(|it| !it.1).for_each(|it| *it.0 = value);
        }
    }

    /// Gives each point outside the value of the nearest one inside, in each plane of `values`.
    pub fn extend<T: Copy>(&self, values: &mut [T]) {
        let nearest = self.nearest.get_or_init(|| {
            self.nearest_where(true).into_iter().map(|[source, _]| source).collect()
        });
        for plane in values.chunks_exact_mut(self.inside.len()) {
            (0..plane.len()).for_each(|point| plane[point] = plane[nearest[point] as usize]);
        }
    }

    /// The values of one plane at the points inside.
    pub fn select<T: Copy>(&self, values: &[T]) -> Vec<T> {
        values.iter().zip(&self.inside).filter(|it| *it.1).map(|it| *it.0).collect()
    }

    /// The same shape on a `mesh` that has some of these points: every nth, from the first on.
    pub fn thinned(&self, mesh: Mesh, gaps: [usize; 3]) -> Self {
        let source = |place: [usize; 3]| self.mesh.point([0, 1, 2].map(|it| place[it] * gaps[it]));
        Self::new(mesh, self.boundary, mesh.places().map(|it| self.inside[source(it)]).collect())
    }

    /// Shifts a field cyclically, so that what lies at the centre of the box lies well inside the
    /// shape. A disturbance at the centre would be lost in the hole of an annulus.
    pub fn recentre(&self, field: &mut Field) {
        let (mesh, depths) = (self.mesh, self.depths());
        let (sides, centre) = (mesh.sides(), mesh.sides().map(|len| len / 2));
        let deepest = (0..depths.len()).max_by_key(|&point| depths[point]).unwrap_or(0);
        if depths[mesh.point(centre)] > depths[deepest] / 2 {
            return;
        }
        let to = mesh.place(deepest);
        let source = |place: [usize; 3]| {
            mesh.point(
                [0, 1, 2].map(|it| (place[it] + centre[it] + sides[it] - to[it]) % sides[it]),
            )
        };
        for values in field.each_species_mut() {
            let shifted: Vec<_> = mesh.places().map(|place| values[source(place)]).collect();
            values.copy_from_slice(&shifted);
        }
    }

    /// The numbers of the points of `mesh` that are inside `region`, which are all if there is none.
    pub fn points(region: Option<&Self>, mesh: Mesh) -> Vec<usize> {
        (0..mesh.points()).filter(|&point| region.is_none_or(|it| it.inside[point])).collect()
    }

    /// The points of `grid` at whose centres `level` is positive.
    pub fn where_positive(grid: &Grid, mut level: impl FnMut([f64; 3]) -> f64) -> Self {
        let inside = (0..grid.mesh.points()).map(|point| level(grid.position(point)) > 0.0);
        Self::new(grid.mesh, grid.boundary, inside.collect())
    }
}

impl Field {
    /// A stored field, with the NaN outside its shape replaced by the nearest values inside.
    pub fn extended(mut self) -> Self {
        if let Some(region) = Region::of_stored(&self, super::Boundary::Neumann.into()) {
            region.extend(&mut self.values);
        }
        self
    }
}
