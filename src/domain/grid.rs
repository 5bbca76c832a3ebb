//! A mesh with its physical size, its Laplacian stencil and its boundary condition.

use std::f64::consts::PI;

use strum::{Display, EnumString, VariantNames};

use super::{Boundaries, Boundary, Mesh, Side};
use crate::expression::Inputs;

/// The discrete Laplacian. All are second order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
pub(crate) enum Stencil {
    /// `[0 1 0; 1 -4 1; 0 1 0] / dx^2`
    #[strum(serialize = "5")]
    #[default]
    Five = 5,
    /// The three-dimensional stencil `(sum of the six nearest points - 6 centre) / dx^2`.
    #[strum(serialize = "7")]
    Seven = 7,
    /// `[1 4 1; 4 -20 4; 1 4 1] / (6 dx^2)`, whose leading error is isotropic.
    #[strum(serialize = "9")]
    Nine = 9,
}

impl Stencil {
    /// The stencil that is used on `mesh` when this one is asked for. Three dimensions always use
    /// the 7-point stencil, which reduces to the 5-point one in fewer.
    pub fn on(self, mesh: Mesh) -> Self {
        match self {
            _ if mesh.is_solid() => Self::Seven,
            Self::Seven => Self::Five,
            flat => flat,
        }
    }
}

/// A mesh, its size in space and its Laplacian.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Grid {
    pub mesh: Mesh,
    /// The domain's extent along x.
    pub length: f64,
    pub stencil: Stencil,
    pub boundary: Boundaries,
}

impl Grid {
    /// The spacing in every direction.
    pub fn dx(&self) -> f64 {
        self.length / self.mesh.nx as f64
    }

    /// A key that is shared by grids that step at about the same speed. A side that is a power of
    /// two is kept distinct, because other kernels suit it than suit nearby sizes.
    pub fn kind(&self) -> String {
        let side = |len: usize| match len.next_power_of_two() {
            power if power == len => len.to_string(),
            power => format!("under {power}"),
        };
        let Self { mesh, stencil, boundary, .. } = *self;
        let sides = mesh.sides().map(side)[..=mesh.outer_axis()].join(" by ");
        format!("{sides}, {stencil}-point, {boundary}")
    }

    /// The same domain at half the spacing. An axis with one point keeps one point.
    pub fn halved(&self) -> Self {
        let mesh = self.mesh.resized(|len| 2 * len);
        let shrinks = self.mesh.nx == 1 && self.mesh.ny > 1;
        Self { mesh, length: if shrinks { self.length / 2.0 } else { self.length }, ..*self }
    }

    /// The domain's extent along x, y and z. An axis with one point is one spacing wide.
    pub fn sides(&self) -> [f64; 3] {
        [self.length, self.mesh.ny as f64 * self.dx(), self.mesh.nz as f64 * self.dx()]
    }

    pub fn centre(&self) -> [f64; 3] {
        self.sides().map(|side| side / 2.0)
    }

    /// The inputs for evaluating an expression at the centre of the domain.
    pub fn inputs<'a>(&self, parameters: &'a [f64]) -> Inputs<'a> {
        let (position, sides, spacing) = (self.centre(), self.sides(), self.dx());
        Inputs { position, sides, spacing, ..Inputs::of(parameters) }
    }

    /// The coordinates of the point with this row-major number.
    pub fn position(&self, point: usize) -> [f64; 3] {
        self.mesh.place(point).map(|index| (index as f64 + 0.5) * self.dx())
    }

    /// Whether this axis has Dirichlet conditions at its ends. An axis with one point has none.
    pub fn is_fixed_along(&self, axis: usize) -> bool {
        self.boundary[axis] == Boundary::Dirichlet && self.mesh.sides()[axis] > 1
    }

    /// The boundary of the axis along which engines divide a cell into bands.
    pub fn outer_boundary(&self) -> Boundary {
        self.boundary[self.mesh.outer_axis()]
    }

    /// The sides of the box that are walls. An axis with one point has none.
    pub fn walls(&self) -> impl Iterator<Item = Side> + use<> {
        let Self { mesh, boundary, .. } = *self;
        let is_wall = move |axis: usize| boundary[axis].has_walls() && mesh.sides()[axis] > 1;
        Side::ALL.into_iter().filter(move |side| side.end().is_some_and(|(axis, _)| is_wall(axis)))
    }

    /// The same mesh on a domain whose lengths are all multiplied by `factor`.
    pub fn stretched(&self, factor: f64) -> Self {
        Self { length: factor * self.length, ..*self }
    }

    /// An upper bound on the eigenvalues of minus the discrete Laplacian, which the checkerboard
    /// mode attains.
    pub fn max_q_squared(&self) -> f64 {
        let angles = self.mesh.sides().map(|len| if len > 1 { PI } else { 0.0 });
        self.q_squared(angles)
    }

    /// The eigenvalue q^2 of minus the discrete Laplacian, for the mode whose phase advances by
    /// `angles` from point to point along each axis.
    pub fn q_squared(&self, angles: [f64; 3]) -> f64 {
        let [cos_x, cos_y, cos_z] = angles.map(f64::cos);
        let symbol = match self.stencil {
            Stencil::Five => 4.0 - 2.0 * (cos_x + cos_y),
            Stencil::Seven => 6.0 - 2.0 * (cos_x + cos_y + cos_z),
            Stencil::Nine => (20.0 - 8.0 * (cos_x + cos_y) - 4.0 * cos_x * cos_y) / 6.0,
        };
        symbol / self.dx().powi(2)
    }

    /// For each axis, the phase advances `q dx` of the modes that the boundary condition allows, in
    /// increasing order.
    pub fn mode_angles(&self) -> [Vec<f64>; 3] {
        [0, 1, 2].map(|axis| {
            let len = self.mesh.sides()[axis];
            let (modes, angle) = match self.boundary[axis] {
                Boundary::Periodic => (0..len / 2 + 1, 2.0 * PI / len as f64),
                Boundary::Dirichlet if len > 1 => (1..len + 1, PI / len as f64),
                _ => (0..len, PI / len as f64),
            };
            modes.map(|mode| angle * mode as f64).collect()
        })
    }
}
