//! A cell's rows, cut into one band per thread.
//!
//! Each band carries a halo of rows copied from beyond its edges, and can take as many steps alone
//! as the halo is deep. The boundary in y is nothing more than the choice of which rows to copy.

use pulp::Simd;
use rayon::prelude::*;

use super::kernel::Kernel;
use super::race::{Race, Shape};
use super::row::{Layout, Pair, Row};
use super::vector::Vector;
use crate::model::{Field, Grid};

/// Below this many points in a band, meeting the other threads costs more than it saves.
const MIN_BAND_POINTS: usize = 16_384;
/// A halo's rows are stepped twice, so it is at most this fraction of its band.
const HALO_SHARE: usize = 8;
/// The steps that threads take between meetings.
const SHARED_HALO: usize = 24;
/// Rows are copied in pieces of this length. For longer ones glibc uses an instruction that is ten
/// times slower on Zen 3.
const COPY_VECTORS: usize = 16;
/// The steps in one wavefront that are worth trying.
const DEPTHS: [usize; 5] = [2, 3, 4, 5, DEEPEST];
const DEEPEST: usize = 8;

pub(super) struct Bands<S: Simd> {
    grid: Grid,
    pub layout: Layout,
    /// Each band's rows, with its halo before and after.
    bands: Vec<Vec<Row<S>>>,
    /// The rows of a band. The last may have fewer.
    height: usize,
    halo: usize,
    race: Race,
}

impl<S: Simd> Bands<S> {
    pub fn new(simd: S, grid: &Grid, threads: usize) -> Self {
        let (mesh, layout) = (grid.mesh, Layout::new(grid, S::F32_LANES));
        let count = threads.min(mesh.points() / MIN_BAND_POINTS).max(1);
        let height = mesh.ny.div_ceil(count);
        let halo = (height / HALO_SHARE).clamp(1, if count > 1 { SHARED_HALO } else { DEEPEST });
        let mut depths = DEPTHS.map(|depth| depth.min(halo)).to_vec();
        depths.dedup();
        let shapes = (Kernel::<S>::blocks(grid.stencil).iter())
            .flat_map(|&block| depths.iter().map(move |&depth| Shape { block, depth }));
        let band = |first: usize| {
            let rows = height.min(mesh.ny - first) + 2 * halo;
            (0..rows).map(|_| layout.blank(simd)).collect()
        };
        let bands = (0..mesh.ny).step_by(height).map(band).collect();
        Self { grid: *grid, layout, bands, height, halo, race: Race::new(shapes) }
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

    pub fn advance(&mut self, kernel: &Kernel<S>, mut left: usize) {
        let Self { ref grid, ref mut bands, height, halo, ref mut race, .. } = *self;
        while left > 0 {
            left -= race.run(|shape| {
                // A lone band meets nobody, so a halo deeper than one wavefront would be waste.
                let steps = left.min(if bands.len() > 1 { halo } else { shape.depth });
                fill_halos(bands, grid, height, halo, steps);
                each(bands, |_, band| {
                    let used = halo - steps..band.len() - (halo - steps);
                    let rows = &mut band[used];
                    for done in (0..steps).step_by(shape.depth) {
                        let (remaining, depth) =
                            (rows.len() - 2 * done, shape.depth.min(steps - done));
                        kernel.sweep(&mut rows[..remaining], Shape { depth, ..shape });
                    }
                    // Each step moved the rows up by one. Turning the table of rows moves them back.
                    // Turning all of it keeps them in the order of memory, for the prefetcher.
                    band.rotate_right(steps);
                });
                steps
            });
        }
    }
}

/// Fills the `steps` rows of each halo that lie next to its band.
fn fill_halos<S: Simd>(
    bands: &mut [Vec<Row<S>>],
    grid: &Grid,
    height: usize,
    halo: usize,
    steps: usize,
) {
    let fill = |band: usize, sides: &mut [&mut [Row<S>]; 2], interiors: &[&[Row<S>]]| {
        let top = (band * height) as isize;
        let starts = [top - steps as isize, top + interiors[band].len() as isize];
        for (side, start) in sides.iter_mut().zip(starts) {
            for (row, y) in side.iter_mut().zip(start..) {
                let y = grid.boundary.fold(y, grid.mesh.ny);
                let source = interiors[y / height][y % height].chunks(COPY_VECTORS);
                row.chunks_mut(COPY_VECTORS)
                    .zip(source)
                    .for_each(|(to, from)| to.copy_from_slice(from));
            }
        }
    };
    // On a small mesh, allocating the lists would take longer than the steps.
    if let [only] = bands {
        let (mut sides, interior) = split(only, halo, steps);
        return fill(0, &mut sides, &[interior]);
    }
    let (mut halos, interiors): (Vec<_>, Vec<_>) =
        bands.iter_mut().map(|band| split(band, halo, steps)).unzip();
    each(&mut halos, |band, sides| fill(band, sides, &interiors));
}

/// The `steps` rows before and after a band's own, and those.
fn split<T>(band: &mut [T], halo: usize, steps: usize) -> ([&mut [T]; 2], &[T]) {
    let (above, rest) = band.split_at_mut(halo);
    let (interior, below) = rest.split_at_mut(rest.len() - halo);
    ([&mut above[halo - steps..], &mut below[..steps]], interior)
}

/// Works on every item, in parallel unless there is only one.
fn each<T: Send>(items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
    match items {
        [only] => work(0, only),
        _ => items.par_iter_mut().enumerate().for_each(|(index, item)| work(index, item)),
    }
}
