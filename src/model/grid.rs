//! Meshes, stencils, walls and the fields that live on them.

use std::f64::consts::PI;
use std::fmt;

use strum::{Display, EnumString, VariantNames};

/// The number of points along x and y.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mesh {
    pub nx: usize,
    pub ny: usize,
}

impl Mesh {
    pub fn square(side: usize) -> Self {
        Self { nx: side, ny: side }
    }

    pub fn points(self) -> usize {
        self.nx * self.ny
    }

    /// The number of directions with more than one point.
    pub fn dimensions(self) -> usize {
        usize::from(self.nx > 1) + usize::from(self.ny > 1)
    }
}

impl fmt::Display for Mesh {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", self.nx, self.ny)
    }
}

/// The discrete Laplacian. Both are second order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
pub(crate) enum Stencil {
    /// `[0 1 0; 1 -4 1; 0 1 0] / dx^2`
    #[strum(serialize = "5")]
    Five = 5,
    /// `[1 4 1; 4 -20 4; 1 4 1] / (6 dx^2)`, whose leading error is isotropic.
    #[strum(serialize = "9")]
    Nine = 9,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Boundary {
    Periodic,
    /// No flux: the field continues as its mirror image.
    Neumann,
}

impl Boundary {
    /// The point of `0..len` that stands at `index`, however far outside that lies.
    pub fn fold(self, index: isize, len: usize) -> usize {
        match self {
            Self::Periodic => index.rem_euclid(len as isize) as usize,
            Self::Neumann => {
                let folded = index.rem_euclid(2 * len as isize) as usize;
                folded.min(2 * len - 1 - folded)
            }
        }
    }
}

/// What all the cells of a sweep share: the mesh, its size in space and its Laplacian.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Grid {
    pub mesh: Mesh,
    /// The domain's extent along x.
    pub length: f64,
    pub stencil: Stencil,
    pub boundary: Boundary,
}

impl Grid {
    /// The spacing in both directions.
    pub fn dx(&self) -> f64 {
        self.length / self.mesh.nx as f64
    }

    /// What grids that step at about one speed have in common. A side that is a power of two suits
    /// other kernels than its neighbours do.
    pub fn kind(&self) -> String {
        let side = |len: usize| match len.next_power_of_two() {
            power if power == len => len.to_string(),
            power => format!("under {power}"),
        };
        let Self { mesh, stencil, boundary, .. } = *self;
        format!("{} by {}, {}-point, {boundary}", side(mesh.nx), side(mesh.ny), stencil as u8)
    }

    /// The same domain at half the spacing. A direction of one point stays as it is.
    pub fn halved(&self) -> Self {
        let twice = |len| if len > 1 { 2 * len } else { len };
        let mesh = Mesh { nx: twice(self.mesh.nx), ny: twice(self.mesh.ny) };
        let shrinks = self.mesh.nx == 1 && self.mesh.ny > 1;
        Self { mesh, length: if shrinks { self.length / 2.0 } else { self.length }, ..*self }
    }

    /// The time step from which forward Euler is unstable even on the red state.
    pub fn dt_limit(&self, diffusivity: f64, feed: f64) -> f64 {
        let stiffest = match (self.mesh.dimensions(), self.stencil) {
            (0, _) => 0.0,
            (1, _) => 4.0,
            (_, Stencil::Five) => 8.0,
            (_, Stencil::Nine) => 16.0 / 3.0,
        };
        2.0 / (stiffest * diffusivity / self.dx().powi(2) + feed)
    }

    /// The eigenvalues of minus the Laplacian: the discrete q^2 of every mode.
    pub fn mode_eigenvalues(&self) -> impl Iterator<Item = f64> + '_ {
        let along_x = self.mode_cosines(self.mesh.nx);
        self.mode_cosines(self.mesh.ny).flat_map(move |cos_y| {
            along_x.clone().map(move |cos_x| {
                let symbol = match self.stencil {
                    Stencil::Five => 4.0 - 2.0 * (cos_x + cos_y),
                    Stencil::Nine => (20.0 - 8.0 * (cos_x + cos_y) - 4.0 * cos_x * cos_y) / 6.0,
                };
                symbol / self.dx().powi(2)
            })
        })
    }

    fn mode_cosines(&self, len: usize) -> impl Iterator<Item = f64> + Clone + use<> {
        let (modes, angle) = match self.boundary {
            Boundary::Periodic => (len / 2 + 1, 2.0 * PI / len as f64),
            Boundary::Neumann => (len, PI / len as f64),
        };
        (0..modes).map(move |mode| (angle * mode as f64).cos())
    }
}

/// Both species on a mesh, each in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    pub mesh: Mesh,
    pub u: Vec<f32>,
    pub v: Vec<f32>,
}

impl Field {
    pub fn uniform(mesh: Mesh, u: f32, v: f32) -> Self {
        Self { mesh, u: vec![u; mesh.points()], v: vec![v; mesh.points()] }
    }

    /// The same field on a mesh whose sides are multiples of this one's.
    pub fn upsampled(&self, mesh: Mesh) -> Self {
        let source = |point: usize| {
            point / mesh.nx * self.mesh.ny / mesh.ny * self.mesh.nx
                + point % mesh.nx * self.mesh.nx / mesh.nx
        };
        let [u, v] = [&self.u, &self.v]
            .map(|values| (0..mesh.points()).map(|point| values[source(point)]).collect());
        Self { mesh, u, v }
    }

    /// Every value of u, then every value of v.
    pub fn values(&self) -> impl Iterator<Item = f32> + Clone + '_ {
        self.u.iter().chain(&self.v).copied()
    }

    /// The inverse of [`Self::values`].
    pub fn from_values(mesh: Mesh, mut u: Vec<f32>) -> Self {
        let v = u.split_off(mesh.points());
        Self { mesh, u, v }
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

    #[test]
    fn the_dt_limit_comes_from_the_stiffest_mode() {
        for stencil in [Stencil::Five, Stencil::Nine] {
            for ny in [1, 16] {
                let grid = Grid {
                    mesh: Mesh { nx: 16, ny },
                    length: 2.0,
                    stencil,
                    boundary: Boundary::Periodic,
                };
                let stiffest = grid.mode_eigenvalues().fold(0.0, f64::max);
                let amplification = grid.dt_limit(0.01, 0.04) * (0.01 * stiffest + 0.04);
                assert!((amplification - 2.0).abs() < 1e-12);
            }
        }
    }
}
