//! The transforms along all three axes. In a strip for the y and z transforms, there is one row for
//! each (y, z), with y varying fastest.

use pulp::Simd;

use super::strips::width;
use super::transform::Transform;
use crate::domain::{Grid, Mesh};
use crate::engine::cpu::vector::Real;

pub(super) struct Axes<S, T> {
    pub mesh: Mesh,
    pub along: [Transform<S, T>; 3],
    /// The rows at one y, while they are transformed along z.
    column: Vec<T>,
}

impl<S: Simd, T: Real> Axes<S, T> {
    pub fn new(simd: S, grid: &Grid) -> Self {
        let mesh = grid.mesh;
        let along = [0, 1, 2].map(|it| Transform::new(simd, mesh.sides()[it], grid.boundary[it]));
        Self { mesh, along, column: vec![T::of(0.0); mesh.nz * width::<T>()] }
    }

    /// Applies a `transform` along y and z to one channel of a strip.
    pub fn across(&mut self, strip: &mut [T], transform: impl Fn(&Transform<S, T>, &mut [T])) {
        let (Mesh { ny, nz, .. }, width) = (self.mesh, width::<T>());
        strip.chunks_mut(ny * width).take(nz).for_each(|slice| transform(&self.along[1], slice));
        if !self.mesh.is_solid() {
            return;
        }
        for y in 0..ny {
            let row = |z: usize| (z * ny + y) * width..(z * ny + y + 1) * width;
            for (z, values) in self.column.chunks_exact_mut(width).enumerate() {
                values.copy_from_slice(&strip[row(z)]);
            }
            transform(&self.along[2], &mut self.column);
            for (z, values) in self.column.chunks_exact(width).enumerate() {
                strip[row(z)].copy_from_slice(values);
            }
        }
    }

    /// For each mesh point in the slice at `z`, yields its line and row in the strips along x, and
    /// its index within the slice.
    pub fn places(&self, z: usize) -> impl Iterator<Item = (usize, usize, usize)> {
        let [xs, ys, zs] = self.along.each_ref().map(|transform| &transform.points);
        let first = ys.len() * zs.iter().position(|&held| held == z).expect("z is on the mesh");
        let along = move |(line, y)| {
            xs.iter().enumerate().map(move |(row, x)| (first + line, row, y * xs.len() + x))
        };
        ys.iter().copied().enumerate().flat_map(along)
    }
}
