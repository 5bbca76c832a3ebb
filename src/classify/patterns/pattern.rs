//! The patterns that any model can make.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Pattern {
    Uniform,
    Spots,
    Holes,
    Stripes,
    Mixed,
    Foam,
    /// A row of peaks on a line.
    Periodic,
    Spheres,
    Tubes,
    Lamellae,
    Network,
    Localised,
    Front,
    Waves,
    Turbulence,
    Unclassified,
}

impl Pattern {
    pub fn letter(self) -> &'static str {
        match self {
            Self::Uniform => "U",
            Self::Spots => "Sp",
            Self::Holes => "H",
            Self::Stripes => "St",
            Self::Mixed => "M",
            Self::Foam => "Fo",
            Self::Periodic => "P",
            Self::Spheres => "S",
            Self::Tubes => "Tu",
            Self::Lamellae => "La",
            Self::Network => "N",
            Self::Localised => "L",
            Self::Front => "Fr",
            Self::Waves => "W",
            Self::Turbulence => "T",
            Self::Unclassified => "?",
        }
    }

    /// Whether the pattern has a wavelength, which a small domain may not accommodate.
    pub fn is_lattice(self) -> bool {
        matches!(self, Self::Spots | Self::Holes | Self::Stripes | Self::Mixed)
            || self.needs_a_solid()
    }

    pub fn needs_a_solid(self) -> bool {
        matches!(self, Self::Spheres | Self::Tubes | Self::Lamellae | Self::Network)
    }
}
