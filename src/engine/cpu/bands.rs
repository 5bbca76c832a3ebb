//! A cell's rows, cut into one band per thread. In a solid, each whole slice at one z stands for a
//! row, and z for y.
//!
//! Each band carries a halo of rows copied from beyond its edges, and can take as many steps alone
//! as the halo is deep. The boundary in y is nothing more than the choice of which rows to copy.
//!
//! A step writes each new row over the old row above it, so n rows become n - 2 and the working
//! set is one copy of the cell. Successive steps follow one another down the rows as a wavefront,
//! two rows apart, and so find their input in the L1 cache.

use rayon::prelude::*;

use super::Stepper;
use super::race::{Race, Shape};
use crate::domain::{Field, Grid};
use crate::model::Parameters;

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

/// A row of a plane or a slice of a solid, as a kernel lays it out.
pub(super) type Line<T> = Box<[T]>;

/// A time step, and the layout of the rows that it works on.
pub(super) trait Kernel: Send + Sync {
    type Element: Copy + Send + Sync;

    /// The values of [`Shape::block`] that it has code for.
    fn blocks(&self) -> &'static [usize];

    fn blank(&self) -> Line<Self::Element>;

    /// Takes the constants of the next cell.
    fn load(&mut self, parameters: &Parameters);

    /// Fills the line with this `index` along the outer axis.
    fn pack(&self, field: &Field, index: usize, line: &mut [Self::Element]);

    /// Writes one species into `values`, in row-major order.
    fn unpack(&self, line: &[Self::Element], species: usize, values: &mut [f64]);

    /// Takes `depth` steps in one wavefront. The result is the first `rows.len() - 2 depth` rows.
    /// The first row lies at the y of `top`, which may be beyond the boundary.
    fn sweep(&self, rows: &mut [Line<Self::Element>], shape: Shape, top: isize);
}

pub(super) struct Bands<K: Kernel> {
    grid: Grid,
    kernel: K,
    /// Each band's rows, with its halo before and after.
    bands: Vec<Vec<Line<K::Element>>>,
    /// The rows of a band. The last may have fewer.
    height: usize,
    halo: usize,
    race: Race,
}

impl<K: Kernel> Bands<K> {
    pub fn new(kernel: K, grid: &Grid, threads: usize) -> Self {
        let (mesh, len) = (grid.mesh, grid.mesh.outer_len());
        let count = threads.min(mesh.points() / MIN_BAND_POINTS).max(1);
        let height = len.div_ceil(count);
        let halo = (height / HALO_SHARE).clamp(1, if count > 1 { SHARED_HALO } else { DEEPEST });
        let mut depths = DEPTHS.map(|depth| depth.min(halo)).to_vec();
        depths.dedup();
        let shapes = (kernel.blocks().iter())
            .flat_map(|&block| depths.iter().map(move |&depth| Shape { block, depth }));
        let band = |first: usize| {
            let rows = height.min(len - first) + 2 * halo;
            (0..rows).map(|_| kernel.blank()).collect()
        };
        let bands = (0..len).step_by(height).map(band).collect();
        Self { grid: *grid, kernel, bands, height, halo, race: Race::new(shapes) }
    }
}

impl<K: Kernel> Stepper for Bands<K> {
    fn write(&mut self, parameters: &Parameters, field: &Field) {
        self.kernel.load(parameters);
        for y in 0..field.mesh.outer_len() {
            self.kernel.pack(
                field,
                y,
                &mut self.bands[y / self.height][self.halo + y % self.height],
            );
        }
    }

    fn read(&self, species: usize, z: usize, values: &mut [f64]) {
        if self.grid.mesh.is_solid() {
            let slice = &self.bands[z / self.height][self.halo + z % self.height];
            return self.kernel.unpack(slice, species, values);
        }
        let nx = self.grid.mesh.nx;
        let mut parts: Vec<_> = values.chunks_mut(self.height * nx).collect();
        each(&mut parts, |band, values| {
            for (row, values) in self.bands[band][self.halo..].iter().zip(values.chunks_mut(nx)) {
                self.kernel.unpack(row, species, values);
            }
        });
    }

    fn advance(&mut self, mut left: usize) {
        let Self { ref grid, ref kernel, ref mut bands, height, halo, ref mut race, .. } = *self;
        while left > 0 {
            left -= race.run(|shape| {
                // A lone band meets nobody, so a halo deeper than one wavefront would be waste.
                let steps = left.min(if bands.len() > 1 { halo } else { shape.depth });
                fill_halos(bands, grid, height, halo, steps);
                each(bands, |index, band| {
                    let used = halo - steps..band.len() - (halo - steps);
                    let rows = &mut band[used];
                    for done in (0..steps).step_by(shape.depth) {
                        let (remaining, depth) =
                            (rows.len() - 2 * done, shape.depth.min(steps - done));
                        let top = (index * height + done) as isize - steps as isize;
                        kernel.sweep(&mut rows[..remaining], Shape { depth, ..shape }, top);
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
fn fill_halos<T: Copy + Send + Sync>(
    bands: &mut [Vec<Line<T>>],
    grid: &Grid,
    height: usize,
    halo: usize,
    steps: usize,
) {
    let fill = |band: usize, sides: &mut [&mut [Line<T>]; 2], interiors: &[&[Line<T>]]| {
        let top = (band * height) as isize;
        let starts = [top - steps as isize, top + interiors[band].len() as isize];
        for (side, start) in sides.iter_mut().zip(starts) {
            for (row, y) in side.iter_mut().zip(start..) {
                let y = grid.boundary.fold(y, grid.mesh.outer_len());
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
