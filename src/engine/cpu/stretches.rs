//! How a row of the mesh is laid out in SIMD vectors.
//!
//! A row is cut into one contiguous *stretch* per SIMD lane, and vector j holds the j-th point of
//! every stretch. The east and west neighbours of a vector are then the next and the previous
//! vector, and data moves between lanes only at the two ends. If the number of lanes does not
//! divide the row length, the first few stretches are one point short, and are padded with a copy
//! of the next stretch's first point.

use crate::domain::{Grid, Mesh};

pub(super) struct Stretches {
    pub lanes: usize,
    pub vectors: usize,
    /// The number of rows in one line of a band, which is 1 in two dimensions and ny in three.
    pub rows: usize,
    /// How many lanes, from lane 0, hold a short stretch.
    pub short_lanes: usize,
    /// The x of every lane of every vector.
    sources: Vec<usize>,
}

impl Stretches {
    /// A layout in which a row narrower than one vector is extended according to its boundary
    /// condition.
    pub fn continued(grid: &Grid, lanes: usize) -> Self {
        let nx = grid.mesh.nx;
        Self::new(grid.mesh, nx * lanes.div_ceil(nx), lanes, |x| {
            grid.boundary[0].fold(x as isize, nx)
        })
    }

    /// A layout in which a row narrower than one vector is padded with its last point.
    pub fn padded(mesh: Mesh, lanes: usize) -> Self {
        Self::new(mesh, mesh.nx.max(lanes), lanes, |x| x.min(mesh.nx - 1))
    }

    fn new(mesh: Mesh, width: usize, lanes: usize, fold: impl Fn(usize) -> usize) -> Self {
        let vectors = width.div_ceil(lanes);
        let rows = if mesh.is_solid() { mesh.ny } else { 1 };
        let mut stretches = Self {
            lanes,
            vectors,
            rows,
            short_lanes: vectors * lanes - width,
            sources: Vec::new(),
        };
        let source = |index: usize| fold(stretches.start(index % lanes) + index / lanes);
        stretches.sources = (0..vectors * lanes).map(source).collect();
        stretches
    }

    fn start(&self, lane: usize) -> usize {
        lane * self.vectors - lane.min(self.short_lanes)
    }

    pub fn x_at(&self, vector: usize, lane: usize) -> usize {
        self.sources[vector * self.lanes + lane]
    }

    /// The x of each lane, for one vector after another.
    #[inline(always)]
    pub fn each_vector(&self) -> impl Iterator<Item = &[usize]> {
        self.sources.chunks_exact(self.lanes)
    }

    /// The vector and the lane of a point that lies within two points of an end of a stretch.
    pub fn near_an_end(&self, x: usize) -> (usize, usize) {
        let last = self.vectors - 1;
        let vectors = (0..3).flat_map(|depth: usize| [depth.min(last), last.saturating_sub(depth)]);
        let mut places = vectors.flat_map(|vector| (0..self.lanes).map(move |lane| (vector, lane)));
        places.find(|&(vector, lane)| self.x_at(vector, lane) == x).expect("it is near an end")
    }

    /// Fills a row's `values`, in the order of x, with what is `at` each vector and lane.
    #[inline(always)]
    pub fn unpack(&self, values: &mut [f64], at: impl Fn(usize, usize) -> f64) {
        for lane in 0..self.lanes {
            let Some(stretch) = values.get_mut(self.start(lane)..) else { return };
            for (vector, value) in (0..self.vectors).zip(stretch) {
                *value = at(vector, lane);
            }
        }
    }
}
