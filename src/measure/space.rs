//! Neighbours, offsets and gradients on a mesh with its boundary condition.

use rustfft::num_complex::Complex64;

use crate::domain::{Boundary, Mesh};

/// The mesh, its spacing and its boundary.
#[derive(Clone, Copy)]
pub(super) struct Space {
    pub mesh: Mesh,
    pub dx: f64,
    pub boundary: Boundary,
}

/// The offset of `by` points along an axis.
pub(super) fn along(axis: usize, by: isize) -> [isize; 3] {
    std::array::from_fn(|other| if other == axis { by } else { 0 })
}

impl Space {
    /// The number of the point at `place + step`, or `None` if a wall lies between. Each component
    /// of `step` is -1, 0 or 1.
    #[inline(always)]
    pub fn neighbour(&self, place: [usize; 3], step: [isize; 3]) -> Option<usize> {
        let sides = self.mesh.sides();
        let [x, y, z] = [
            place[0].wrapping_add_signed(step[0]),
            place[1].wrapping_add_signed(step[1]),
            place[2].wrapping_add_signed(step[2]),
        ];
        if x < sides[0] && y < sides[1] && z < sides[2] {
            return Some(self.mesh.point([x, y, z]));
        }
        let index = |axis: usize| match place[axis].wrapping_add_signed(step[axis]) {
            inside if inside < sides[axis] => Some(inside),
            _ if self.boundary.has_walls() || sides[axis] == 1 => None,
            _ => Some(if step[axis] < 0 { sides[axis] - 1 } else { 0 }),
        };
        Some(self.mesh.point([index(0)?, index(1)?, index(2)?]))
    }

    /// [`Self::neighbour`] in two dimensions.
    #[inline(always)]
    pub fn beside(&self, x: usize, y: usize, (east, north): (isize, isize)) -> Option<usize> {
        self.neighbour([x, y, 0], [east, north, 0])
    }

    /// The displacement between two positions in a plane, as `x + i y`. A periodic boundary uses
    /// the nearest image.
    pub fn offset(&self, from: [f64; 2], to: [f64; 2]) -> Complex64 {
        let shortest = |offset: f64, len: usize| match self.boundary {
            Boundary::Periodic => offset - len as f64 * (offset / len as f64).round(),
            _ => offset,
        };
        Complex64::new(
            shortest(to[0] - from[0], self.mesh.nx),
            shortest(to[1] - from[1], self.mesh.ny),
        )
    }

    /// The indices (x, y) of every point of a two-dimensional mesh.
    pub fn points(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        self.mesh.places().map(|[x, y, _]| (x, y))
    }

    /// The values at the two neighbours of `place` along an axis. The field is reflected at a wall.
    #[inline]
    pub fn either_side(&self, u: &[f32], place: [usize; 3], axis: usize) -> [f32; 2] {
        let value =
            |by| u[self.neighbour(place, along(axis, by)).unwrap_or(self.mesh.point(place))];
        [value(-1), value(1)]
    }

    /// The gradient of `u` at every point by central differences, with lengths in mesh spacings.
    pub fn gradient(&self, u: &[f32]) -> Vec<[f32; 3]> {
        let (nx, mut gradient) = (self.mesh.nx, Vec::with_capacity(u.len()));
        for (row, place) in u.chunks(nx).zip((Mesh { nx: 1, ..self.mesh }).places()) {
            let beside = |axis, by| {
                self.neighbour(place, along(axis, by)).map_or(row, |first| &u[first..][..nx])
            };
            let [south, north, below, above] =
                [beside(1, -1), beside(1, 1), beside(2, -1), beside(2, 1)];
            gradient.extend((0..nx).map(|x| {
                let [west, east] = match (1..nx - 1).contains(&x) {
                    true => [row[x - 1], row[x + 1]],
                    false => self.either_side(u, [x, place[1], place[2]], 0),
                };
                [(east - west) / 2.0, (north[x] - south[x]) / 2.0, (above[x] - below[x]) / 2.0]
            }));
        }
        gradient
    }
}

/// The square of a gradient's length.
pub(super) fn squared(&[x, y, z]: &[f32; 3]) -> f64 {
    f64::from(x * x + y * y + z * z)
}
