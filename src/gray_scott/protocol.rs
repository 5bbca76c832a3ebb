//! The named numerical set-ups. A regime label holds for one of these, not for (F, k) alone.

use strum::{Display, EnumString, VariantNames};

use super::{Arrangement, Diffusion};
use crate::domain::{Boundary, Grid, Mesh, Stencil};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Protocol {
    /// Pearson (1993). He does not name his stencil; the 5-point one reproduces his map.
    Pearson,
    /// Munafo's xmorphia. The mesh follows from his dx = 1/143; stencil and run time are ours.
    Munafo,
    /// The tutorials' "Du = 1, Dv = 0.5", whose kernel is 0.3 times the 9-point Laplacian.
    Sims,
}

/// The defaults that a protocol gives a sweep.
pub(crate) struct Settings {
    pub grid: Grid,
    pub diffusion: Diffusion,
    pub dt: f64,
    pub time: f64,
    pub start: Arrangement,
    /// The side of the `square` start, as a length.
    pub square_side: f64,
}

/// A start within this factor of its usual size, in diffusion lengths, still does its job.
const IN_SCALE: f64 = 4.0;

impl Protocol {
    /// How many times the protocol's diffusion length that of `dv` is, if it is far from it.
    pub fn start_scale(self, dv: f64) -> Option<f64> {
        let scale = (dv / self.settings().diffusion.dv).sqrt();
        (dv > 0.0 && scale.max(scale.recip()) > IN_SCALE).then_some(scale)
    }

    pub fn settings(self) -> Settings {
        let grid = |side, length, stencil| Grid {
            mesh: Mesh::square(side),
            length,
            stencil,
            boundary: Boundary::Periodic,
        };
        let pearson = Settings {
            grid: grid(256, 2.5, Stencil::Five),
            diffusion: Diffusion { du: 2e-5, dv: 1e-5 },
            dt: 1.0,
            time: 200_000.0,
            start: Arrangement::Square,
            square_side: 20.0 * 2.5 / 256.0,
        };
        match self {
            Self::Pearson => pearson,
            Self::Munafo => Settings {
                grid: grid(458, 3.2, Stencil::Five),
                dt: 0.5,
                start: Arrangement::Rectangles,
                ..pearson
            },
            Self::Sims => Settings {
                grid: grid(256, 256.0, Stencil::Nine),
                diffusion: Diffusion { du: 0.3, dv: 0.15 },
                dt: 1.0,
                time: 50_000.0,
                start: Arrangement::Drops,
                square_side: 20.0,
            },
        }
    }
}
