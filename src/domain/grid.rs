//! A mesh with its physical size, its Laplacian stencil and its boundary condition.

use std::f64::consts::PI;

use strum::{Display, EnumString, VariantNames};

use super::Mesh;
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Boundary {
    #[default]
    Periodic,
    /// Zero flux: a ghost point has the value of its mirror image.
    Neumann,
    /// Fixed values: a ghost point has the value `2 wall - mirror image`.
    Dirichlet,
}

impl Boundary {
    pub fn has_walls(self) -> bool {
        self != Self::Periodic
    }

    /// Whether `index` lies in a reflected copy of `0..len`, when the axis is extended beyond its
    /// walls.
    pub fn is_mirrored(self, index: isize, len: usize) -> bool {
        self.has_walls() && index.div_euclid(len as isize) % 2 != 0
    }

    /// Maps any `index` into `0..len`, by periodic wrapping or by reflection at the walls.
    pub fn fold(self, index: isize, len: usize) -> usize {
        match self {
            Self::Periodic => index.rem_euclid(len as isize) as usize,
            Self::Neumann | Self::Dirichlet => {
                let folded = index.rem_euclid(2 * len as isize) as usize;
                folded.min(2 * len - 1 - folded)
            }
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
    pub boundary: Boundary,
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
        self.boundary == Boundary::Dirichlet && self.mesh.sides()[axis] > 1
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
        self.mesh.sides().map(|len| {
            let (modes, angle) = match self.boundary {
                Boundary::Periodic => (0..len / 2 + 1, 2.0 * PI / len as f64),
                Boundary::Dirichlet if len > 1 => (1..len + 1, PI / len as f64),
                _ => (0..len, PI / len as f64),
            };
            modes.map(|mode| angle * mode as f64).collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indices_wrap_or_mirror_at_any_distance() {
        let folded = |boundary: Boundary| (-4..7).map(|i| boundary.fold(i, 3)).collect::<Vec<_>>();
        assert_eq!(folded(Boundary::Periodic), [2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0]);
        assert_eq!(folded(Boundary::Neumann), [2, 2, 1, 0, 0, 1, 2, 2, 1, 0, 0]);
    }
}
