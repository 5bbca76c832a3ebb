//! Smooth random fields, from which training sets start. A seed gives the same one on any mesh of
//! the same shape.

use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};
use std::fmt;

use super::{Grid, Random};

/// The usual and the greatest number of each kind.
const MODES: [u32; 2] = [5, 32];
const BUMPS: [u32; 2] = [10, 1000];
/// A bump's standard deviation, as a share of the longest side, and its height.
const WIDTHS: [f64; 2] = [0.02, 0.06];
const HEIGHTS: [f64; 2] = [0.5, 1.0];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Landscape {
    /// Every mode with up to so many waves along the longest side, each with a normal amplitude.
    Fourier(u32),
    /// So many bumps.
    Gaussians(u32),
}

impl Landscape {
    /// `None` if the name is of another kind of start.
    pub fn parse(name: &str) -> Option<Result<Self, String>> {
        let (kind, count) = name.split_once('-').unwrap_or((name, ""));
        let (make, [usual, most]): (fn(u32) -> Self, _) = match &kind.to_lowercase()[..] {
            "fourier" => (Self::Fourier, MODES),
            "gaussian" | "gaussians" => (Self::Gaussians, BUMPS),
            _ => return None,
        };
        let count = if count.is_empty() { Some(usual) } else { count.parse().ok() };
        let landscape = count.filter(|count| (1..=most).contains(count)).map(make);
        Some(landscape.ok_or(format!("{name} needs a number from 1 to {most}, as {kind}-{usual}")))
    }

    /// Its values run from 0 to 1.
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
            Self::Fourier(modes) => ("fourier", modes, MODES[0]),
            Self::Gaussians(count) => ("gaussians", count, BUMPS[0]),
        };
        if count == usual { formatter.write_str(name) } else { write!(formatter, "{name}-{count}") }
    }
}

/// The mesh points of one axis, as shares of its side.
fn shares(len: usize) -> impl Iterator<Item = f64> {
    (0..len).map(move |index| (index as f64 + 0.5) / len as f64)
}

/// The modes along one axis that suit its boundary, each after its waves along the longest side.
fn modes_along(grid: &Grid, axis: usize, most: u32) -> Vec<(f64, Vec<f64>)> {
    let len = grid.mesh.sides()[axis];
    let stretch = grid.mesh.longest() as f64 / len as f64;
    let mode = |number: u32| {
        let (waves, phase) = match grid.boundary.has_walls() {
            true => (f64::from(number) / 2.0, 0.0),
            false => (f64::from(number.div_ceil(2)), f64::from(number % 2) * PI / 2.0),
        };
        let size = if number == 0 { FRAC_1_SQRT_2 } else { 1.0 };
        let values = shares(len).map(|share| size * (TAU * waves * share - phase).cos());
        (waves * stretch, values.collect())
    };
    (0..len as u32).map(mode).take_while(|(waves, _)| *waves <= f64::from(most)).collect()
}

/// It is summed along one axis after another.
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
    let images: &[f64] = if grid.boundary.has_walls() { &[0.0] } else { &[-1.0, 0.0, 1.0] };
    let mut solid = vec![0.0; mesh.points()];
    for _ in 0..count {
        let width = random.between(WIDTHS[0], WIDTHS[1]) * mesh.longest() as f64;
        let height = random.between(HEIGHTS[0], HEIGHTS[1]);
        let [along_x, along_y, along_z] = mesh.sides().map(|len| {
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

/// Adds the outer product, in which `inner` varies fastest.
fn add_product(sum: &mut [f64], outer: &[f64], inner: &[f64]) {
    for (part, factor) in sum.chunks_exact_mut(inner.len()).zip(outer) {
        part.iter_mut().zip(inner).for_each(|(sum, value)| *sum += factor * value);
    }
}
