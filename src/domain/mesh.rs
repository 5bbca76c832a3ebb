//! The points of a mesh in one, two or three dimensions, and how they are numbered.

use std::{fmt, iter};

/// The number of points along x, y and z. They are numbered with x running fastest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mesh {
    pub nx: usize,
    pub ny: usize,
    pub nz: usize,
}

impl From<[usize; 3]> for Mesh {
    fn from([nx, ny, nz]: [usize; 3]) -> Self {
        Self { nx, ny, nz }
    }
}

impl Mesh {
    pub const fn plane(nx: usize, ny: usize) -> Self {
        Self { nx, ny, nz: 1 }
    }

    pub fn square(side: usize) -> Self {
        Self::plane(side, side)
    }

    pub fn sides(self) -> [usize; 3] {
        [self.nx, self.ny, self.nz]
    }

    /// Applies `change` to every side that has more than one point.
    pub fn resized(self, change: impl Fn(usize) -> usize) -> Self {
        self.sides().map(|len| if len > 1 { change(len) } else { len }).into()
    }

    pub fn longest(self) -> usize {
        self.nx.max(self.ny).max(self.nz)
    }

    pub fn points(self) -> usize {
        self.nx * self.ny * self.nz
    }

    /// The number of directions with more than one point.
    pub fn dimensions(self) -> usize {
        self.sides().into_iter().filter(|&len| len > 1).count()
    }

    /// Whether the mesh is three-dimensional. Such a mesh has more than one point along every axis.
    pub fn is_solid(self) -> bool {
        self.nz > 1
    }

    /// The axis whose index varies slowest. Engines divide a cell into bands along it.
    pub fn outer_axis(self) -> usize {
        if self.is_solid() { 2 } else { 1 }
    }

    pub fn outer_len(self) -> usize {
        self.sides()[self.outer_axis()]
    }

    /// The indices of a point along x, y and z.
    pub fn place(self, point: usize) -> [usize; 3] {
        let row = point / self.nx;
        [point % self.nx, row % self.ny, row / self.ny]
    }

    pub fn point(self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.ny + y) * self.nx + x
    }

    /// The indices of every point, in row-major order.
    pub fn places(self) -> impl Iterator<Item = [usize; 3]> {
        let mut next = [0; 3];
        (0..self.points()).map(move |_| {
            let here @ [x, y, z] = next;
            next = match (x + 1 < self.nx, y + 1 < self.ny) {
                (true, _) => [x + 1, y, z],
                (false, true) => [0, y + 1, z],
                (false, false) => [0, 0, z + 1],
            };
            here
        })
    }

    /// A sequence of ever smaller meshes of about this aspect ratio, whose sides are round numbers
    /// in binary.
    pub fn smaller(self) -> impl Iterator<Item = Self> {
        let shrunk = |len: usize| {
            let round = (len.next_power_of_two() / 8).max(1);
            ((len - 1) / round * round).max(2)
        };
        let next = move |mesh: &Self| Some(mesh.resized(shrunk)).filter(|next| next != mesh);
        iter::successors(next(&self), next)
    }
}

impl fmt::Display for Mesh {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", self.nx, self.ny)?;
        if self.is_solid() { write!(formatter, "x{}", self.nz) } else { Ok(()) }
    }
}
