//! Running statistics that an engine accumulates for each cell, so that frames need not be read
//! back. `shaders/observe.wgsl` does the same on the GPU, with the same memory layout. Here u
//! stands for the measured species.

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::vectorised::vectorised;
use super::{Mesh, Region};

/// Loops work on this many points at a time, so that they vectorise.
const LANES: usize = 16;
/// The number of points in one parallel task.
const TASK_POINTS: usize = 1 << 16;
/// A three-dimensional mesh is tallied at every second point if all its sides are even and at least
/// this long.
const MIN_THINNED_SIDE: usize = 48;

/// A summary of a whole field, from which a sweep decides whether to stop the cell early.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Probe {
    /// Whether every value is finite. If not, the other fields are meaningless.
    pub finite: bool,
    /// The least and the greatest value of each species.
    pub ranges: Vec<[f32; 2]>,
    /// The mean of |u - u at the previous probe|. The first probe compares with the initial field.
    pub change: f64,
}

/// The arrays that a [`Tally`] keeps, in storage order. Each has one value per point of its
/// lattice. With d = u minus the first sample, and n the number of a sample, the sums give each
/// point's linear trend and its variance about that trend.
#[derive(Clone, Copy)]
pub(crate) enum Plane {
    /// u at the latest probe.
    Probed,
    /// u at sample 0.
    First,
    /// u at the latest sample.
    Latest,
    /// The sum of |change| from sample to sample.
    Path,
    /// The sum of d.
    Sum,
    /// The sum of d^2.
    SumSquares,
    /// The sum of n d.
    SumTimed,
}

/// Running statistics in time of u on a lattice of points, and the full time series of u at a few
/// of them, which are called sites.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tally {
    mesh: Mesh,
    /// The arrays of [`Plane`], followed by the values at the sites for each sample in turn.
    values: Vec<f32>,
}

impl Tally {
    /// The most samples that an engine has room for.
    pub const CAPACITY: usize = 250;
    pub const PLANES: usize = Plane::SumTimed as usize + 1;

    /// Starts the tally of a cell whose field is `u`.
    pub fn new(mesh: Mesh, u: &[f32]) -> Self {
        let mut tally = Self { mesh, values: vec![0.0; Self::len(mesh)] };
        tally.restart(u);
        tally
    }

    /// The same, in the memory of this tally.
    pub fn restart(&mut self, u: &[f32]) {
        let (probed, rest) = self.values.split_at_mut(Self::lattice(self.mesh).points());
        probed.copy_from_slice(&Self::on_lattice(self.mesh, u));
        rest.fill(0.0);
    }

    pub fn from_values(mesh: Mesh, values: Vec<f32>) -> Self {
        Self { mesh, values }
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The number of values in an engine's tally for this mesh.
    pub fn len(mesh: Mesh) -> usize {
        Self::PLANES * Self::lattice(mesh).points() + Self::CAPACITY * Self::sites(mesh).points()
    }

    /// The mesh of the points that are tallied. A large three-dimensional mesh is thinned, because
    /// its tally would take more memory than its field.
    pub fn lattice(mesh: Mesh) -> Mesh {
        let is_large = mesh.sides().iter().all(|&len| len >= MIN_THINNED_SIDE && len % 2 == 0);
        if is_large { mesh.resized(|len| len / 2) } else { mesh }
    }

    /// Restricts a species to the lattice. Values that are already on the lattice are returned
    /// unchanged.
    pub fn on_lattice(mesh: Mesh, u: &[f32]) -> Cow<'_, [f32]> {
        match Self::lattice(mesh) {
            lattice if lattice.points() == u.len() => u.into(),
            lattice => lattice.places().map(|place| u[mesh.point(place.map(|i| 2 * i))]).collect(),
        }
    }

    /// The mesh of the sites, of which there are at most 256. In two and three dimensions they are
    /// at least eight points apart.
    pub fn sites(mesh: Mesh) -> Mesh {
        mesh.resized(|len| match mesh.dimensions() {
            3 => (len / 8).clamp(1, 6),
            2 => (len / 8).clamp(1, 16),
            _ => len / len.div_ceil(256),
        })
    }

    /// The part of a `region` that lies on the lattice, and the part that lies on the sites.
    pub fn regions(region: &Region) -> [Region; 2] {
        let (lattice, sites) = (Self::lattice(region.mesh), Self::sites(region.mesh));
        let gaps = |all: Mesh, some: Mesh| [0, 1, 2].map(|it| all.sides()[it] / some.sides()[it]);
        let on_lattice = region.thinned(lattice, gaps(region.mesh, lattice));
        let on_sites = on_lattice.thinned(sites, gaps(lattice, sites));
        [on_lattice, on_sites]
    }

    /// All the arrays of [`Plane`], one after another.
    pub fn planes_mut(&mut self) -> &mut [f32] {
        &mut self.values[..Self::PLANES * Self::lattice(self.mesh).points()]
    }

    pub fn plane(&self, plane: Plane) -> &[f32] {
        let points = Self::lattice(self.mesh).points();
        &self.values[plane as usize * points..][..points]
    }

    /// The mean of the first `samples` samples at each point of the lattice.
    pub fn mean(&self, samples: usize) -> Vec<f32> {
        let planes = self.plane(Plane::First).iter().zip(self.plane(Plane::Sum));
        planes.map(|(first, sum)| first + sum / samples as f32).collect()
    }

    /// The values at the sites for the first `samples` samples, with one row per sample.
    pub fn rows(&self, samples: usize) -> &[f32] {
        &self.values[Self::PLANES * Self::lattice(self.mesh).points()..]
            [..samples * Self::sites(self.mesh).points()]
    }

    /// The history of u at each site, over the first `samples` samples.
    pub fn histories(&self, samples: usize) -> impl Iterator<Item = Vec<f32>> + '_ {
        let sites = Self::sites(self.mesh).points();
        let rows = self.rows(samples);
        (0..sites).map(move |site| rows[site..].iter().step_by(sites).copied().collect())
    }

    /// Adds sample number `sample`. Sample 0 resets the statistics.
    pub fn add(&mut self, sample: usize, u: &[f32]) {
        let u = Self::on_lattice(self.mesh, u);
        self.add_interleaved(sample, 0..u.len(), &u, 1);
    }

    /// Cuts each row of the planes into this many equal `stretches`, and takes a point from each in turn.
    /// Doing so again with the length of a stretch restores the order.
    pub fn interleaved(mut self, stretches: usize) -> Self {
        let nx = self.mesh.nx;
        if (2..nx).contains(&stretches) {
            let mut before = vec![0.0; nx];
            for row in self.values[..Self::PLANES * self.mesh.points()].chunks_mut(nx) {
                before.copy_from_slice(row);
                transpose::transpose(&before, row, nx / stretches, stretches);
            }
        }
        self
    }

    /// [`Self::add`] for the `points` of some whole rows of the lattice. `u` has their values in one or
    /// more consecutive samples, from number `sample` on. Both this tally and `u` are [`Self::interleaved`].
    pub fn add_interleaved(
        &mut self,
        sample: usize,
        points: Range<usize>,
        u: &[f32],
        stretches: usize,
    ) {
        self.record_sites(sample, &points, u, stretches);
        let len = Self::lattice(self.mesh).points();
        let mut planes = self.values.chunks_exact_mut(len).skip(Plane::First as usize);
        let [first, latest, path, sum, sum_squares, sum_timed] = std::array::from_fn(|_| {
            &mut planes.next().expect("a tally holds every plane")[points.clone()]
        });
        // Sample 0 then adds zero to every sum.
        if sample == 0 {
            first.copy_from_slice(&u[..points.len()]);
            latest.copy_from_slice(first);
            [&mut *path, sum, sum_squares, sum_timed].into_iter().for_each(|plane| plane.fill(0.0));
        }
        let planes = [latest, path, sum, sum_squares, sum_timed];
        if points.len() <= TASK_POINTS {
            return accumulate(planes, first, u, points.len(), sample);
        }
        let parts = planes.map(|plane| plane.par_chunks_mut(TASK_POINTS));
        let parts = <(_, _, _, _, _)>::from(parts).into_par_iter();
        parts.zip(first.par_chunks(TASK_POINTS)).enumerate().for_each(|(task, (planes, first))| {
            accumulate(planes.into(), first, &u[task * TASK_POINTS..], points.len(), sample)
        });
    }

    /// Copies the values at the sites among `points` into their histories.
    fn record_sites(&mut self, sample: usize, points: &Range<usize>, u: &[f32], stretches: usize) {
        let (lattice, sites) = (Self::lattice(self.mesh), Self::sites(self.mesh));
        let history = Self::PLANES * lattice.points() + sample * sites.points();
        let end = history + u.len() / points.len() * sites.points();
        self.values.resize(self.values.len().max(end), 0.0);
        let [gap_x, gap_y, gap_z] =
            [lattice.nx / sites.nx, lattice.ny / sites.ny, lattice.nz / sites.nz];
        let len = lattice.nx / stretches;
        for (row, [_, y, z]) in (Mesh { nx: 1, ..sites }).places().enumerate() {
            let first = lattice.point([0, y * gap_y, z * gap_z]);
            for site in (0..sites.nx).filter(|_| points.contains(&first)) {
                let x = site * gap_x;
                let point = first - points.start + x % len * stretches + x / len;
                let places = (history + row * sites.nx + site..end).step_by(sites.points());
                for (number, place) in places.enumerate() {
                    self.values[place] = u[point + number * points.len()];
                }
            }
        }
    }

    /// Summarises a field, and stores the `measured` species for comparison at the next probe.
    pub fn probe(&mut self, species: impl Iterator<Item = Vec<f32>>, measured: usize) -> Probe {
        let mut probe = Probe { finite: true, ranges: Vec::new(), change: 0.0 };
        for (index, values) in species.enumerate() {
            let (range, sum) = summarise(&values);
            probe.ranges.push(range);
            probe.finite &= sum.is_finite();
            if index == measured {
                probe.change = self.change_to(&Self::on_lattice(self.mesh, &values));
            }
        }
        probe
    }

    fn change_to(&mut self, u: &[f32]) -> f64 {
        let probed = &mut self.values[..u.len()];
        for (before, now) in probed.iter_mut().zip(u) {
            *before = (now - *before).abs();
        }
        let change = summarise(probed).1 / u.len() as f64;
        probed.copy_from_slice(u);
        change
    }
}

/// Adds samples from number `n` on to the planes that follow [`Plane::First`]. They begin `stride` apart
/// in `u`.
fn accumulate(mut planes: [&mut [f32]; 5], first: &[f32], u: &[f32], stride: usize, n: usize) {
    vectorised(
        #[inline(always)]
        || {
            let (whole, rest) = first.as_chunks::<LANES>();
            for (index, first) in whole.iter().enumerate() {
                accumulate_lanes(&mut planes, index * LANES, first, u, stride, n);
            }
            for (point, &first) in (whole.len() * LANES..).zip(rest) {
                accumulate_lanes(&mut planes, point, &[first], u, stride, n);
            }
        },
    );
}

/// The same for `N` points from `point` on, whose sums stay in registers from sample to sample.
#[inline(always)]
fn accumulate_lanes<const N: usize>(
    planes: &mut [&mut [f32]; 5],
    point: usize,
    first: &[f32; N],
    u: &[f32],
    stride: usize,
    n: usize,
) {
    let mut sums = [[0.0; N]; 5];
    for index in 0..5 {
        sums[index].copy_from_slice(&planes[index][point..][..N]);
    }
    let [latest, path, sum, sum_squares, sum_timed] = &mut sums;
    let (mut start, mut n) = (point, n as f32);
    while let Some(values) = u.get(start..start + N) {
        for lane in 0..N {
            let offset = values[lane] - first[lane];
            path[lane] += (values[lane] - latest[lane]).abs();
            sum[lane] += offset;
            sum_squares[lane] += offset * offset;
            sum_timed[lane] += n * offset;
        }
        latest.copy_from_slice(values);
        (start, n) = (start + stride, n + 1.0);
    }
    for index in 0..5 {
        planes[index][point..][..N].copy_from_slice(&sums[index]);
    }
}

/// The minimum, maximum and sum of `values`.
pub(crate) fn summarise(values: &[f32]) -> ([f32; 2], f64) {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let (mut low, mut high, mut sum) = vectorised(
        #[inline(always)]
        || {
            let (mut low, mut high, mut sum) = ([f32::MAX; LANES], [f32::MIN; LANES], [0.0; LANES]);
            for chunk in chunks {
                for lane in 0..LANES {
                    low[lane] = if chunk[lane] < low[lane] { chunk[lane] } else { low[lane] };
                    high[lane] = if chunk[lane] > high[lane] { chunk[lane] } else { high[lane] };
                    sum[lane] += f64::from(chunk[lane]);
                }
            }
            (low, high, sum)
        },
    );
    for (lane, &value) in rest.iter().enumerate() {
        (low[lane], high[lane]) = (low[lane].min(value), high[lane].max(value));
        sum[lane] += f64::from(value);
    }
    let range =
        [low.into_iter().fold(f32::MAX, f32::min), high.into_iter().fold(f32::MIN, f32::max)];
    (range, sum.iter().sum())
}
