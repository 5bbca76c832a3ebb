//! How spatial derivatives are approximated.

use std::f64::consts::PI;

use super::{Grid, Integrator};
use crate::model::{ModeSymbols, Model};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Differences {
    /// Central differences of second and of fourth order. A flux is always of second order.
    Second,
    Fourth,
    Spectral,
}

impl Differences {
    pub fn of(integrator: Integrator, model: &Model) -> Self {
        match integrator {
            Integrator::Etdrk4 => Self::Spectral,
            Integrator::Adaptive if !model.needs_compact_differences() => Self::Fourth,
            _ => Self::Second,
        }
    }

    /// How many points away along an axis they reach.
    pub fn reach(self) -> usize {
        if self == Self::Fourth { 2 } else { 1 }
    }

    /// Their eigenvalues for the mode whose phase advances by `angles` from point to point.
    pub fn symbols(self, grid: &Grid, angles: [f64; 3]) -> ModeSymbols {
        let along = |angle: f64| match self {
            Self::Second => [angle.sin(), 2.0 - 2.0 * angle.cos()],
            Self::Fourth => [
                (8.0 * angle.sin() - (2.0 * angle).sin()) / 6.0,
                (1.0 - angle.cos()) * (7.0 - angle.cos()) / 3.0,
            ],
            Self::Spectral => [angle, angle * angle],
        };
        let (each, dx) = (angles.map(along), grid.dx());
        let second = each.map(|it| it[1] / (dx * dx));
        let laplacian =
            if self == Self::Second { grid.q_squared(angles) } else { second.iter().sum() };
        ModeSymbols { laplacian, first: each.map(|it| it[0] / dx), second }
    }

    /// The greatest values that the first and the second of those take along an axis, times dx and dx^2.
    pub fn greatest_symbols(self) -> [f64; 2] {
        match self {
            Self::Second => [1.0, 4.0],
            Self::Fourth => [1.373, 16.0 / 3.0],
            Self::Spectral => [PI, PI * PI],
        }
    }
}
