//! Smooth random fields, used as initial conditions for training sets. A seed gives the same field
//! on every mesh of the same aspect ratio.

use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};
use std::fmt;

use super::{Grid, Random};

/// The default and the largest number in a name such as `fourier-8` or `gaussians-20`.
struct CountRange {
    usual: u32,
    most: u32,
}

const MODES: CountRange = CountRange { usual: 5, most: 32 };
const BUMPS: CountRange = CountRange { usual: 10, most: 1000 };
/// The limits of a bump's standard deviation, as a fraction of the longest side.
const MIN_WIDTH: f64 = 0.02;
const MAX_WIDTH: f64 = 0.06;
const MIN_HEIGHT: f64 = 0.5;
const MAX_HEIGHT: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Landscape {
    /// A Fourier series with normally distributed coefficients, cut off at this many wavelengths
    /// per longest side.
    Fourier(u32),
    /// A sum of this many Gaussian bumps.
    Gaussians(u32),
}

impl Landscape {
    /// Returns `None` if the name belongs to another kind of start.
    pub fn parse(name: &str) -> Option<Result<Self, String>> {
        let (kind, count) = name.split_once('-').unwrap_or((name, ""));
        let (make, counts): (fn(u32) -> Self, CountRange) = match &kind.to_lowercase()[..] {
            "fourier" => (Self::Fourier, MODES),
            "gaussian" | "gaussians" => (Self::Gaussians, BUMPS),
            _ => return None,
        };
        let CountRange { usual, most } = counts;
        let count = if count.is_empty() { Some(usual) } else { count.parse().ok() };
        let landscape = count.filter(|count| (1..=most).contains(count)).map(make);
        let problem = format!("{name} needs a number from 1 to {most}, as in {kind}-{usual}");
        Some(landscape.ok_or(problem))
    }

    /// Draws a random field, rescaled so that its values run from 0 to 1.
    pub fn draw(self, grid: &Grid, random: &mut Random) -> Vec<f64> {
        let values = match self {
            Self::Fourier(modes) => series(grid, modes, random),
            Self::Gaussians(count) => bumps(grid, count, random),
        };
        let [low, high] =
            [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
        values.iter().map(|value| (value - low) / (high - low).max(f64::MIN_POSITIVE)).collect()
    }
}

impl fmt::Display for Landscape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, count, usual) = match *self {
            Self::Fourier(modes) => ("fourier", modes, MODES.usual),
            Self::Gaussians(count) => ("gaussians", count, BUMPS.usual),
        };
        if count == usual { formatter.write_str(name) } else { write!(formatter, "{name}-{count}") }
    }
}

/// The positions of the mesh points along one axis, as fractions of its length.
fn shares(len: usize) -> impl Iterator<Item = f64> {
    (0..len).map(move |index| (index as f64 + 0.5) / len as f64)
}

/// The modes along one axis: cosines between walls, and cosines and sines if it is periodic. Each
/// is returned as its number of wavelengths per longest side, and its values.
fn modes_along(grid: &Grid, axis: usize, most: u32) -> Vec<(f64, Vec<f64>)> {
    let len = grid.mesh.sides()[axis];
    let stretch = grid.mesh.longest() as f64 / len as f64;
    let mode = |number: u32| {
        let (waves, phase) = match grid.boundary[axis].has_walls() {
            true => (f64::from(number) / 2.0, 0.0),
            false => (f64::from(number.div_ceil(2)), f64::from(number % 2) * PI / 2.0),
        };
        let size = if number == 0 { FRAC_1_SQRT_2 } else { 1.0 };
        let values = shares(len).map(|share| size * (TAU * waves * share - phase).cos());
        (waves * stretch, values.collect())
    };
    (0..len as u32).map(mode).take_while(|(waves, _)| *waves <= f64::from(most)).collect()
}

/// A random Fourier series. Its modes are separable, so it is summed along one axis at a time.
fn series(grid: &Grid, most: u32, random: &mut Random) -> Vec<f64> {
    let [along_x, along_y, along_z] = [0, 1, 2].map(|axis| modes_along(grid, axis, most));
    let mesh = grid.mesh;
    let mut solid = vec![0.0; mesh.points()];
    for (z_waves, z_mode) in &along_z {
        let mut plane = vec![0.0; mesh.nx * mesh.ny];
        for (y_waves, y_mode) in &along_y {
            let mut row = vec![0.0; mesh.nx];
            for (x_waves, x_mode) in &along_x {
                if x_waves.powi(2) + y_waves.powi(2) + z_waves.powi(2) <= f64::from(most * most) {
                    add_product(&mut row, &[random.normal()], x_mode);
                }
            }
            add_product(&mut plane, y_mode, &row);
        }
        add_product(&mut solid, z_mode, &plane);
    }
    solid
}

fn bumps(grid: &Grid, count: u32, random: &mut Random) -> Vec<f64> {
    let mesh = grid.mesh;
    let mut solid = vec![0.0; mesh.points()];
    for _ in 0..count {
        let width = random.between(MIN_WIDTH, MAX_WIDTH) * mesh.longest() as f64;
        let height = random.between(MIN_HEIGHT, MAX_HEIGHT);
        let [along_x, along_y, along_z] = [0, 1, 2].map(|axis| {
            let len = mesh.sides()[axis];
            let images: &[f64] =
                if grid.boundary[axis].has_walls() { &[0.0] } else { &[-1.0, 0.0, 1.0] };
            let centre = random.between(0.0, 1.0);
            let bell = |gap: f64| (-0.5 * (gap * len as f64 / width).powi(2)).exp();
            let value = |share: f64| images.iter().map(|image| bell(share - centre + image)).sum();
            if len == 1 { vec![1.0] } else { shares(len).map(value).collect() }
        });
        let mut plane = vec![0.0; mesh.nx * mesh.ny];
        add_product(&mut plane, &along_y, &along_x);
        plane.iter_mut().for_each(|value| *value *= height);
        add_product(&mut solid, &along_z, &plane);
    }
    solid
}

/// Adds the outer product of `outer` and `inner` to `sum`, with the index of `inner` varying
/// fastest.
fn add_product(sum: &mut [f64], outer: &[f64], inner: &[f64]) {
    for (part, factor) in sum.chunks_exact_mut(inner.len()).zip(outer) {
        part.iter_mut().zip(inner).for_each(|(sum, value)| *sum += factor * value);
    }
}
