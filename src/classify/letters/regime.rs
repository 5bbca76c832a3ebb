//! Pearson's regimes, and their families.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// Pearson's two uniform states and twelve letters, then Munafo's five.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Regime {
    #[serde(rename = "R")]
    #[strum(serialize = "R")]
    Red,
    #[serde(rename = "B")]
    #[strum(serialize = "B")]
    Blue,
    Alpha,
    Beta,
    Gamma,
    Delta,
    Epsilon,
    Zeta,
    Eta,
    Theta,
    Iota,
    Kappa,
    Lambda,
    Mu,
    Nu,
    Xi,
    Pi,
    Rho,
    Sigma,
    Unclassified,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Family {
    Uniform,
    Spots,
    Holes,
    Stripes,
    Mixed,
    Waves,
    Foam,
}

impl Regime {
    /// Returns the regime's letter, its family and a short description.
    fn facts(self) -> (&'static str, Family, &'static str) {
        use Family::*;
        match self {
            Self::Red => ("R", Uniform, "uniform red"),
            Self::Blue => ("B", Uniform, "uniform blue"),
            Self::Alpha => ("α", Waves, "wave fragments"),
            Self::Beta => ("β", Waves, "phase turbulence"),
            Self::Gamma => ("γ", Stripes, "restless stripes"),
            Self::Delta => ("δ", Holes, "lattice of holes"),
            Self::Epsilon => ("ε", Spots, "chaotic spots"),
            Self::Zeta => ("ζ", Spots, "restless spot lattice"),
            Self::Eta => ("η", Mixed, "spots and stripes"),
            Self::Theta => ("θ", Stripes, "stripes in a network"),
            Self::Iota => ("ι", Holes, "clusters of holes"),
            Self::Kappa => ("κ", Stripes, "maze"),
            Self::Lambda => ("λ", Spots, "lattice of spots"),
            Self::Mu => ("μ", Stripes, "worms"),
            Self::Nu => ("ν", Spots, "isolated spots"),
            Self::Xi => ("ξ", Waves, "spirals"),
            Self::Pi => ("π", Mixed, "lines, loops, gliders"),
            Self::Rho => ("ρ", Foam, "foam of red cells"),
            Self::Sigma => ("σ", Foam, "foam of blue cells"),
            Self::Unclassified => ("?", Mixed, "no regime named"),
        }
    }

    pub fn letter(self) -> &'static str {
        self.facts().0
    }

    pub fn family(self) -> Family {
        self.facts().1
    }

    pub fn words(self) -> &'static str {
        self.facts().2
    }
}
