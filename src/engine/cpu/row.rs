//! How a row of the mesh is laid out in SIMD vectors.
//!
//! Each lane holds one stretch of the row, and vector j holds the j-th point of every stretch. A
//! point's east and west neighbours are then the next and previous whole vectors, and lanes meet
//! only at the two ends. When the lanes do not divide the row, the first few stretches are one
//! point short, and fill up with a copy of the next stretch's first point. A row narrower than a
//! vector is continued, as its boundary dictates, until it is wide enough.

use pulp::Simd;

use super::vector::Vector;
use crate::model::Grid;

/// Both species, one vector of each.
///
/// pulp's vectors are aligned only as their lanes are. A pair of AVX vectors fills whole cache
/// lines, and one that straddles them takes twice the loads. A NEON pair would only be padded.
#[derive(Clone, Copy)]
#[cfg_attr(target_arch = "x86_64", repr(align(64)))]
pub(super) struct Pair<S: Simd> {
    pub u: Vector<S>,
    pub v: Vector<S>,
}

impl<S: Simd> Pair<S> {
    #[inline(always)]
    pub fn splat(simd: S, u: f32, v: f32) -> Self {
        Self { u: Vector::splat(simd, u), v: Vector::splat(simd, v) }
    }

    #[inline(always)]
    pub fn add(self, other: Self) -> Self {
        Self { u: self.u + other.u, v: self.v + other.v }
    }

    #[inline(always)]
    pub fn scale_add(self, factor: Vector<S>, other: Self) -> Self {
        Self { u: self.u.mul_add(factor, other.u), v: self.v.mul_add(factor, other.v) }
    }

    /// Takes the lanes in `mask` from `other`.
    #[inline(always)]
    pub fn replace(self, mask: S::m32s, other: Self) -> Self {
        Self { u: self.u.replace(mask, other.u), v: self.v.replace(mask, other.v) }
    }

    /// Gives each lane the value of the lane after it, cyclically.
    #[inline(always)]
    pub fn next_lane(self) -> Self {
        Self { u: self.u.rotate(1), v: self.v.rotate(1) }
    }

    #[inline(always)]
    pub fn previous_lane(self) -> Self {
        Self { u: self.u.rotate(S::F32_LANES - 1), v: self.v.rotate(S::F32_LANES - 1) }
    }
}

pub(super) type Row<S> = Box<[Pair<S>]>;

pub(super) struct Layout {
    pub lanes: usize,
    pub vectors: usize,
    /// How many lanes, from lane 0, hold a short stretch.
    pub short_lanes: usize,
    /// The x of every lane of every vector.
    sources: Vec<usize>,
}

impl Layout {
    pub fn new(grid: &Grid, lanes: usize) -> Self {
        let nx = grid.mesh.nx;
        let width = nx * lanes.div_ceil(nx);
        let vectors = width.div_ceil(lanes);
        let short_lanes = vectors * lanes - width;
        let source = |index: usize| {
            let (vector, lane) = (index / lanes, index % lanes);
            let x = lane * vectors - lane.min(short_lanes) + vector;
            grid.boundary.fold(x as isize, nx)
        };
        let sources = (0..vectors * lanes).map(source).collect();
        Self { lanes, vectors, short_lanes, sources }
    }

    pub fn blank<S: Simd>(&self, simd: S) -> Row<S> {
        vec![Pair::splat(simd, 0.0, 0.0); self.vectors].into()
    }

    pub fn pack<S: Simd>(&self, u: &[f32], v: &[f32], row: &mut [Pair<S>]) {
        for (pair, sources) in row.iter_mut().zip(self.sources.chunks_exact(S::F32_LANES)) {
            for (lane, &x) in sources.iter().enumerate() {
                (pair.u.lanes_mut()[lane], pair.v.lanes_mut()[lane]) = (u[x], v[x]);
            }
        }
    }

    /// Writes the species that `pick` chooses into `values`, in the order of x.
    pub fn unpack<S: Simd>(
        &self,
        row: &[Pair<S>],
        pick: impl Fn(&Pair<S>) -> &Vector<S>,
        values: &mut [f32],
    ) {
        for lane in 0..S::F32_LANES {
            let start = lane * self.vectors - lane.min(self.short_lanes);
            for (value, pair) in values.iter_mut().skip(start).zip(row) {
                *value = pick(pair).lanes()[lane];
            }
        }
    }
}
