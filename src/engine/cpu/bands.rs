//! Domain decomposition with temporal blocking. A cell's rows are split into one band per thread.
//! In three dimensions, read "slice at one z" for "row", and z for y.
//!
//! Each band has a halo of ghost rows copied from beyond its edges. With a halo h rows deep, it can
//! take h steps without synchronising. The boundary condition in y only decides which rows are
//! copied.
//!
//! A step writes each new row over the old row above it, so n rows become n - 2 and the working
//! set is one copy of the cell. Successive steps follow one another down the rows as a wavefront,
//! two rows apart, and so find their input in the L1 cache. For a stencil that reaches two rows away,
//! all these numbers of rows are doubled.

use rayon::prelude::*;

use super::Stepper;
use super::autotuner::{Autotuner, Blocking};
use crate::discretise::{Stage, Step};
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

/// In a plane, bands begin at multiples of this many rows. Sums over such groups of rows then do not
/// depend on the number of threads.
pub(super) const GROUP_LINES: usize = 8;

/// A row of a plane or a slice of a solid, as a kernel lays it out.
pub(super) type Line<T> = Box<[T]>;

/// A time step, and the layout of the rows that it works on.
pub(super) trait RowKernel: Send + Sync {
    type Element: Copy + Send + Sync;

    /// The values of [`Blocking::block`] that this kernel supports.
    fn blocks(&self) -> &'static [usize];

    /// How many rows away the stencil reaches.
    fn reach(&self) -> usize {
        1
    }

    /// Whether a step needs the coefficients or the time of a [`Stage`].
    fn takes_stages(&self) -> bool {
        false
    }

    /// The number of passes over the mesh in one stage.
    fn passes(&self) -> usize {
        1
    }

    /// Takes `count` steps of a mesh that has only the first of these `rows`, and so needs no halo.
    /// The second is spare. Returns false if this kernel has no such shortcut.
    fn sweep_alone(
        &self,
        _rows: &mut [Line<Self::Element>],
        _count: usize,
        _stages: &[Stage],
    ) -> bool {
        false
    }

    /// [`Self::sweep`] for a whole periodic mesh, whose lines are the first of these `rows`. The last
    /// `2 * reach * depth` are spare. Returns false if this kernel has no such shortcut.
    fn sweep_ring(
        &self,
        _rows: &mut [Line<Self::Element>],
        _blocking: Blocking,
        _stages: &[Stage],
        _done: usize,
    ) -> bool {
        false
    }

    fn blank(&self) -> Line<Self::Element>;

    /// Takes the constants of the next cell.
    fn load(&mut self, parameters: &Parameters);

    /// Fills the line with this `index` along the outer axis.
    fn pack(&self, field: &Field, index: usize, line: &mut [Self::Element]);

    /// Writes one species into `values`, in row-major order.
    fn unpack(&self, line: &[Self::Element], species: usize, values: &mut [f64]);

    /// Takes `blocking.depth` steps in one wavefront, and leaves the result in the first
    /// `rows.len() - 2 * reach * depth` rows. `top` is the y of the first row, which may lie outside
    /// the domain. If the steps are the passes of Runge-Kutta `stages`, `done` of those come before them.
    fn sweep(
        &self,
        rows: &mut [Line<Self::Element>],
        blocking: Blocking,
        top: isize,
        stages: &[Stage],
        done: usize,
    );
}

type Lines<K> = [Line<<K as RowKernel>::Element>];

pub(super) struct Bands<K: RowKernel> {
    grid: Grid,
    kernel: K,
    /// Each band's rows, with its halo before and after.
    bands: Vec<Vec<Line<K::Element>>>,
    /// The number of rows in a band. The last band may have fewer.
    height: usize,
    /// The rows of each halo.
    halo: usize,
    autotuner: Autotuner,
    dt: f64,
    /// The steps of forward Euler since t = 0.
    steps: u64,
}

impl<K: RowKernel> Bands<K> {
    pub fn new(kernel: K, grid: &Grid, threads: usize) -> Self {
        let (mesh, len) = (grid.mesh, grid.mesh.outer_len());
        let count = threads.min(mesh.points() / (MIN_BAND_POINTS * kernel.reach())).max(1);
        let group = if mesh.is_solid() { 1 } else { GROUP_LINES };
        let height = len.div_ceil(count).next_multiple_of(group).min(len);
        let most_steps = (height / MIN_BAND_TO_HALO / kernel.reach())
            .clamp(1, if count > 1 { MAX_SHARED_HALO } else { MAX_DEPTH });
        let halo = most_steps * kernel.reach();
        let mut depths = DEPTHS.map(|depth| depth.min(most_steps)).to_vec();
        depths.dedup();
        let blockings = (kernel.blocks().iter())
            .flat_map(|&block| depths.iter().map(move |&depth| Blocking { block, depth }));
        let band = |first: usize| {
            let rows = height.min(len - first) + 2 * halo;
            (0..rows).map(|_| kernel.blank()).collect()
        };
        let bands = (0..len).step_by(height).map(band).collect();
        Self {
            grid: *grid,
            kernel,
            bands,
            height,
            halo,
            autotuner: Autotuner::new(blockings),
            dt: 0.0,
            steps: 0,
        }
    }

    pub fn kernel(&self) -> &K {
        &self.kernel
    }

    /// The line with this `index` along the outer axis.
    pub fn line(&self, index: usize) -> &[K::Element] {
        &self.bands[index / self.height][self.halo + index % self.height]
    }

    /// The kernel, the height of a band, and the lines of each band without its halos.
    pub fn interiors(&mut self) -> (&K, usize, Vec<&mut Lines<K>>) {
        let halo = self.halo;
        let interior = self.bands.iter_mut().map(|band| {
            let end = band.len() - halo;
            &mut band[halo..end]
        });
        (&self.kernel, self.height, interior.collect())
    }

    /// Counts the next steps of forward Euler as taken, and returns them as stages.
    pub fn next_euler_steps(&mut self, count: usize) -> Step {
        self.steps += count as u64;
        Step::euler(self.steps - count as u64, count as u64, self.dt)
    }

    pub fn run_stages(&mut self, stages: &[Stage]) {
        self.run(stages.len() * self.kernel.passes(), stages);
    }

    /// Takes `count` steps. If they are the passes of Runge-Kutta stages, `stages` has their coefficients.
    fn run(&mut self, count: usize, stages: &[Stage]) {
        let Self { ref grid, ref kernel, ref mut bands, height, halo, ref mut autotuner, .. } =
            *self;
        if grid.mesh.outer_len() == 1 && kernel.sweep_alone(&mut bands[0][halo..], count, stages) {
            return;
        }
        let (reach, mut taken) = (kernel.reach(), 0);
        while taken < count {
            taken += autotuner.run(|blocking| {
                // A single band needs no synchronisation, so it fills only as much halo as one
                // wavefront uses.
                let steps = (count - taken).min(if bands.len() > 1 {
                    halo / reach
                } else {
                    blocking.depth
                });
                let ghosts = steps * reach;
                if let ([only], false) = (&mut bands[..], grid.outer_boundary().has_walls()) {
                    only.rotate_left(halo);
                    let (rows, blocking) =
                        (&mut only[..height + 2 * ghosts], Blocking { depth: steps, ..blocking });
                    let is_done = kernel.sweep_ring(rows, blocking, stages, taken);
                    only.rotate_right(halo);
                    if is_done {
                        return steps;
                    }
                }
                fill_halos(bands, grid, height, halo, ghosts);
                each(bands, |index, band| {
                    let used = halo - ghosts..band.len() - (halo - ghosts);
                    let rows = &mut band[used];
                    for done in (0..steps).step_by(blocking.depth) {
                        let remaining = rows.len() - 2 * reach * done;
                        let blocking =
                            Blocking { depth: blocking.depth.min(steps - done), ..blocking };
                        let top = (index * height + reach * done) as isize - ghosts as isize;
                        kernel.sweep(&mut rows[..remaining], blocking, top, stages, taken + done);
                    }
                    // Each step shifted the rows up, and rotating the list shifts them back.
                    // Rotating the whole list keeps the rows in memory order, which helps the
                    // prefetcher.
                    band.rotate_right(ghosts);
                });
                steps
            });
        }
    }
}

impl<K: RowKernel> Stepper for Bands<K> {
    fn write(&mut self, parameters: &Parameters, field: &Field) {
        self.kernel.load(parameters);
        (self.dt, self.steps) = (parameters.dt, parameters.first_step);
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
            return self.kernel.unpack(self.line(z), species, values);
        }
        let nx = self.grid.mesh.nx;
        let mut parts: Vec<_> = values.chunks_mut(self.height * nx).collect();
        each(&mut parts, |band, values| {
            for (row, values) in self.bands[band][self.halo..].iter().zip(values.chunks_mut(nx)) {
                self.kernel.unpack(row, species, values);
            }
        });
    }

    fn advance(&mut self, steps: usize) {
        if !self.kernel.takes_stages() {
            return self.run(steps, &[]);
        }
        let step = self.next_euler_steps(steps);
        self.run_stages(&step.stages);
    }
}

/// Fills the `ghosts` rows of each halo that lie next to its band.
fn fill_halos<T: Copy + Send + Sync>(
    bands: &mut [Vec<Line<T>>],
    grid: &Grid,
    height: usize,
    halo: usize,
    ghosts: usize,
) {
    let fill = |band: usize, sides: &mut [&mut [Line<T>]; 2], interiors: &[&[Line<T>]]| {
        let top = (band * height) as isize;
        let starts = [top - ghosts as isize, top + interiors[band].len() as isize];
        for (side, start) in sides.iter_mut().zip(starts) {
            for (row, y) in side.iter_mut().zip(start..) {
                let y = grid.outer_boundary().fold(y, grid.mesh.outer_len());
                let source = interiors[y / height][y % height].chunks(COPY_VECTORS);
                row.chunks_mut(COPY_VECTORS)
                    .zip(source)
                    .for_each(|(to, from)| to.copy_from_slice(from));
            }
        }
    };
    // On a small mesh, allocating the lists would take longer than the steps.
    if let [only] = bands {
        let (mut sides, interior) = split(only, halo, ghosts);
        return fill(0, &mut sides, &[interior]);
    }
    let (mut halos, interiors): (Vec<_>, Vec<_>) =
        bands.iter_mut().map(|band| split(band, halo, ghosts)).unzip();
    each(&mut halos, |band, sides| fill(band, sides, &interiors));
}

/// Splits a band into the `ghosts` halo rows on each side, and its interior rows.
fn split<T>(band: &mut [T], halo: usize, ghosts: usize) -> ([&mut [T]; 2], &[T]) {
    let (above, rest) = band.split_at_mut(halo);
    let (interior, below) = rest.split_at_mut(rest.len() - halo);
    ([&mut above[halo - ghosts..], &mut below[..ghosts]], interior)
}

/// Works on every item, in parallel unless there is only one.
fn each<T: Send>(items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
    match items {
        [only] => work(0, only),
        _ => items.par_iter_mut().enumerate().for_each(|(index, item)| work(index, item)),
    }
}
