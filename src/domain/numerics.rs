//! How a cell is integrated: its grid, its scheme, its precision and its times.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::{Grid, Mesh};

/// Everything that determines a cell's result, apart from its parameters, its time step and its
/// initial condition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Numerics {
    pub grid: Grid,
    pub integrator: Integrator,
    pub precision: Precision,
    /// The simulated time.
    pub time: f64,
    /// The time between two samples of its field.
    pub interval: f64,
}

impl Numerics {
    /// The settings that all cells in one engine must share.
    pub fn engine(&self) -> (Mesh, Integrator, Precision) {
        (self.grid.mesh, self.integrator, self.precision)
    }
}

/// The time integrator, which `--scheme` selects.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    VariantNames,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Integrator {
    /// Forward Euler with finite differences.
    #[default]
    Euler,
    /// The fourth-order exponential time differencing scheme of Cox and Matthews (J. Comput. Phys.
    /// 176, 430, 2002), with spectral derivatives.
    Etdrk4,
    /// Runge-Kutta methods under error control, with fourth-order finite differences.
    Adaptive,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    VariantNames,
    Serialize,
    Deserialize,
)]
#[serde(into = "u8", try_from = "u8")]
pub(crate) enum Precision {
    #[default]
    #[strum(serialize = "32")]
    Single = 32,
    #[strum(serialize = "64")]
    Double = 64,
}

impl From<Precision> for u8 {
    fn from(precision: Precision) -> Self {
        precision as Self
    }
}

impl TryFrom<u8> for Precision {
    type Error = strum::ParseError;

    fn try_from(bits: u8) -> Result<Self, Self::Error> {
        bits.to_string().parse()
    }
}

impl Precision {
    pub fn bytes(self) -> usize {
        self as usize / 8
    }

    /// The number of 32-bit words in one value.
    pub fn words(self) -> usize {
        self as usize / 32
    }

    /// The machine epsilon, which is the gap between 1 and the next larger number.
    pub fn epsilon(self) -> f64 {
        match self {
            Self::Single => f32::EPSILON.into(),
            Self::Double => f64::EPSILON,
        }
    }

    pub fn round(self, value: f64) -> f64 {
        match self {
            Self::Single => f64::from(value as f32),
            Self::Double => value,
        }
    }

    /// The bits of `values` in this precision.
    pub fn encode(self, values: &[f64]) -> Vec<u32> {
        match self {
            Self::Single => values.iter().map(|&value| (value as f32).to_bits()).collect(),
            Self::Double => bytemuck::cast_slice(values).into(),
        }
    }

    pub fn decode(self, words: &[u32]) -> Vec<f64> {
        match self {
            Self::Single => words.iter().map(|&word| f32::from_bits(word).into()).collect(),
            Self::Double => bytemuck::pod_collect_to_vec(words),
        }
    }
}
