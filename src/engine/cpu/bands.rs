//! Domain decomposition with temporal blocking. A cell's rows are split into one band per thread.
//! In three dimensions, read "slice at one z" for "row", and z for y.
//!
//! Each band has a halo of ghost rows copied from beyond its edges. With a halo h rows deep, it can
//! take h steps without synchronising. The boundary condition in y only decides which rows are
//! copied.
//!
//! A step writes each new row over the old row above it, so n rows become n - 2 and the working
//! set is one copy of the cell. Successive steps follow one another down the rows as a wavefront,
//! two rows apart, and so find their input in the L1 cache.

use rayon::prelude::*;

use super::Stepper;
use super::autotuner::{Autotuner, Blocking};
use crate::domain::{Field, Grid};
use crate::model::Parameters;

/// With fewer points than this in a band, synchronising the threads costs more than it saves.
const MIN_BAND_POINTS: usize = 16_384;
/// Halo rows are computed redundantly, so a band is at least this many times as tall as its halo.
const MIN_BAND_TO_HALO: usize = 8;
/// The most steps that threads take between synchronisations.
const MAX_SHARED_HALO: usize = 24;
/// Rows are copied in pieces of this many vectors. For longer copies glibc uses an instruction that
/// is ten times slower on Zen 3.
const COPY_VECTORS: usize = 16;
/// The wavefront depths, in time steps, that the autotuner tries.
const DEPTHS: [usize; 5] = [2, 3, 4, 5, MAX_DEPTH];
const MAX_DEPTH: usize = 8;

/// A row of a plane or a slice of a solid, as a kernel lays it out.
pub(super) type Line<T> = Box<[T]>;

/// A time step, and the layout of the rows that it works on.
pub(super) trait RowKernel: Send + Sync {
    type Element: Copy + Send + Sync;

    /// The values of [`Blocking::block`] that this kernel supports.
    fn blocks(&self) -> &'static [usize];

    fn blank(&self) -> Line<Self::Element>;

    /// Takes the constants of the next cell.
    fn load(&mut self, parameters: &Parameters);

    /// Fills the line with this `index` along the outer axis.
    fn pack(&self, field: &Field, index: usize, line: &mut [Self::Element]);

    /// Writes one species into `values`, in row-major order.
    fn unpack(&self, line: &[Self::Element], species: usize, values: &mut [f64]);

    /// Takes `blocking.depth` steps in one wavefront, and leaves the result in the first
    /// `rows.len() - 2 * depth` rows. `top` is the y of the first row, which may lie outside the
    /// domain.
    fn sweep(&self, rows: &mut [Line<Self::Element>], blocking: Blocking, top: isize);
}

pub(super) struct Bands<K: RowKernel> {
    grid: Grid,
    kernel: K,
    /// Each band's rows, with its halo before and after.
    bands: Vec<Vec<Line<K::Element>>>,
    /// The number of rows in a band. The last band may have fewer.
    height: usize,
    halo: usize,
    autotuner: Autotuner,
}

impl<K: RowKernel> Bands<K> {
    pub fn new(kernel: K, grid: &Grid, threads: usize) -> Self {
        let (mesh, len) = (grid.mesh, grid.mesh.outer_len());
        let count = threads.min(mesh.points() / MIN_BAND_POINTS).max(1);
        let height = len.div_ceil(count);
        let halo = (height / MIN_BAND_TO_HALO)
            .clamp(1, if count > 1 { MAX_SHARED_HALO } else { MAX_DEPTH });
        let mut depths = DEPTHS.map(|depth| depth.min(halo)).to_vec();
        depths.dedup();
        let blockings = (kernel.blocks().iter())
            .flat_map(|&block| depths.iter().map(move |&depth| Blocking { block, depth }));
        let band = |first: usize| {
            let rows = height.min(len - first) + 2 * halo;
            (0..rows).map(|_| kernel.blank()).collect()
        };
        let bands = (0..len).step_by(height).map(band).collect();
        Self { grid: *grid, kernel, bands, height, halo, autotuner: Autotuner::new(blockings) }
    }
}

impl<K: RowKernel> Stepper for Bands<K> {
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
        let Self { ref grid, ref kernel, ref mut bands, height, halo, ref mut autotuner, .. } =
            *self;
        while left > 0 {
            left -= autotuner.run(|blocking| {
                // A single band needs no synchronisation, so it fills only as much halo as one
                // wavefront uses.
                let steps = left.min(if bands.len() > 1 { halo } else { blocking.depth });
                fill_halos(bands, grid, height, halo, steps);
                each(bands, |index, band| {
                    let used = halo - steps..band.len() - (halo - steps);
                    let rows = &mut band[used];
                    for done in (0..steps).step_by(blocking.depth) {
                        let (remaining, depth) =
                            (rows.len() - 2 * done, blocking.depth.min(steps - done));
                        let top = (index * height + done) as isize - steps as isize;
                        kernel.sweep(&mut rows[..remaining], Blocking { depth, ..blocking }, top);
                    }
                    // Each step shifted the rows up by one, and rotating the list shifts them back.
                    // Rotating the whole list keeps the rows in memory order, which helps the
                    // prefetcher.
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

/// Splits a band into the `steps` halo rows on each side, and its interior rows.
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
