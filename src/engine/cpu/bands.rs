//! A cell's rows, cut into one band per thread.
//!
//! Each band carries a halo of rows copied from beyond its edges, and can take as many steps alone
//! as the halo is deep. The boundary in y is nothing more than the choice of which rows to copy.

use pulp::Simd;
use rayon::prelude::*;

use super::kernel::Kernel;
use super::row::{Layout, Pair, Row};
use super::vector::Vector;
use crate::model::{Field, Grid};

/// Below this many points in a band, meeting the other threads costs more than it saves.
const MIN_BAND_POINTS: usize = 16_384;
/// A halo's rows are stepped twice, so it is at most this fraction of its band.
const HALO_SHARE: usize = 8;
/// The steps that threads take between meetings.
const SHARED_HALO: usize = 24;

pub(super) struct Bands<S: Simd> {
    grid: Grid,
    pub layout: Layout,
    /// Each band's rows, with its halo before and after.
    bands: Vec<Vec<Row<S>>>,
    /// The rows of a band. The last may have fewer.
    height: usize,
    halo: usize,
    /// The steps in one wavefront.
    depth: usize,
}

impl<S: Simd> Bands<S> {
    pub fn new(simd: S, grid: &Grid, threads: usize) -> Self {
        let (mesh, layout) = (grid.mesh, Layout::new(grid, S::F32_LANES));
        let count = threads.min(mesh.points() / MIN_BAND_POINTS).max(1);
        let height = mesh.ny.div_ceil(count);
        let depth = if layout.is_long() { 8 } else { 4 };
        let halo = (height / HALO_SHARE).clamp(1, if count > 1 { SHARED_HALO } else { depth });
        let band = |first: usize| {
            let rows = height.min(mesh.ny - first) + 2 * halo;
            (0..rows).map(|_| layout.blank(simd)).collect()
        };
        let bands = (0..mesh.ny).step_by(height).map(band).collect();
        Self { grid: *grid, layout, bands, height, halo, depth }
    }

    pub fn write(&mut self, field: &Field) {
        let rows = field.u.chunks(field.mesh.nx).zip(field.v.chunks(field.mesh.nx));
        for (y, (u, v)) in rows.enumerate() {
            self.layout.pack(u, v, &mut self.bands[y / self.height][self.halo + y % self.height]);
        }
    }

    /// Writes the species that `pick` chooses into `values`, in row-major order.
    pub fn read(&self, pick: impl Fn(&Pair<S>) -> &Vector<S> + Sync, values: &mut [f32]) {
        let nx = self.grid.mesh.nx;
        let mut parts: Vec<_> = values.chunks_mut(self.height * nx).collect();
        each(&mut parts, |band, values| {
            for (row, values) in self.bands[band][self.halo..].iter().zip(values.chunks_mut(nx)) {
                self.layout.unpack(row, &pick, values);
            }
        });
    }

    pub fn advance(&mut self, kernel: &Kernel<S>, steps: usize) {
        let Self { halo, depth, .. } = *self;
        for done in (0..steps).step_by(halo) {
            let steps = halo.min(steps - done);
            self.fill_halos();
            each(&mut self.bands, |_, band| {
                let used = halo - steps..band.len() - (halo - steps);
                let rows = &mut band[used];
                for done in (0..steps).step_by(depth) {
                    let remaining = rows.len() - 2 * done;
                    kernel.sweep(&mut rows[..remaining], depth.min(steps - done));
                }
                // Each step moved the rows up by one. Turning the table of rows moves them back.
                rows.rotate_right(steps);
            });
        }
    }

    fn fill_halos(&mut self) {
        let Self { grid, height, halo, .. } = *self;
        let (mut halos, interiors): (Vec<_>, Vec<_>) = (self.bands.iter_mut())
            .map(|band| {
                let (above, rest) = band.split_at_mut(halo);
                let (interior, below) = rest.split_at_mut(rest.len() - halo);
                ([above, below], &*interior)
            })
            .unzip();
        each(&mut halos, |band, sides| {
            let top = (band * height) as isize;
            let starts = [top - halo as isize, top + interiors[band].len() as isize];
            for (side, start) in sides.iter_mut().zip(starts) {
                for (row, y) in side.iter_mut().zip(start..) {
                    let y = grid.boundary.fold(y, grid.mesh.ny);
                    row.copy_from_slice(&interiors[y / height][y % height]);
                }
            }
        });
    }
}

/// Works on every item, in parallel unless there is only one.
fn each<T: Send>(items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
    match items {
        [only] => work(0, only),
        _ => items.par_iter_mut().enumerate().for_each(|(index, item)| work(index, item)),
    }
}
