//! The colours of regimes and of fields.

use std::sync::LazyLock;

use strum::VariantArray;

use crate::classify::{Outcome, Pattern, Regime};

pub(crate) type Colour = [u8; 3];

const fn rgb(hex: u32) -> Colour {
    [(hex >> 16) as u8, (hex >> 8) as u8, hex as u8]
}

pub(crate) const BLACK: Colour = rgb(0x1a1a1a);
pub(crate) const GREY: Colour = rgb(0x666666);
pub(crate) const WHITE: Colour = rgb(0xffffff);
/// The colour of a cell that has no value or has not been run.
pub(crate) const BLANK: Colour = rgb(0xeeeeee);
/// Lines of different meaning, from Okabe and Ito's set for colour-blind readers.
pub(crate) const LINES: [Colour; 4] = [rgb(0x0072b2), rgb(0xd55e00), rgb(0x009e73), rgb(0xcc79a7)];
/// For lines that have to be told apart by colour alone.
pub(crate) const DISTINCT: [Colour; 8] = [
    [0x00, 0x72, 0xb2],
    [0x00, 0x9e, 0x73],
    [0xd5, 0x5e, 0x00],
    [0x7b, 0x32, 0x94],
    [0xb8, 0x86, 0x0b],
    [0x56, 0xb4, 0xe9],
    [0xcc, 0x79, 0xa7],
    [0x4d, 0x4d, 0x4d],
];

/// The colours for the values of a text column: Okabe and Ito's seven colours, and two more.
pub(crate) const CATEGORIES: [Colour; 9] = [
    rgb(0x56b4e9),
    rgb(0xe69f00),
    rgb(0x009e73),
    rgb(0xcc79a7),
    rgb(0xf0e442),
    rgb(0x0072b2),
    rgb(0xd55e00),
    rgb(0x5b3a8c),
    rgb(0x8c6d31),
];

/// The regimes of a family share a hue and differ in lightness, which colour-blind readers can also
/// see. Any two colours are at least 11 apart in CAM02-UCS under simulated protanopia and
/// deuteranopia, and 8 under tritanopia. Each pattern has the colour of a similar regime.
pub(crate) fn outcome_colour(outcome: Outcome) -> Colour {
    use Regime::*;
    rgb(match outcome {
        Outcome::Regime(Red) => 0xf9dfdc,
        Outcome::Regime(Blue) => 0xd5e4f7,
        Outcome::Regime(Xi) => 0x46215f,
        Outcome::Regime(Alpha) => 0x8f599e,
        Outcome::Regime(Beta) => 0xd3b0dc,
        Outcome::Regime(Epsilon) => 0xc04e11,
        Outcome::Regime(Zeta) => 0xf69724,
        Outcome::Regime(Lambda) => 0xfcd049,
        Outcome::Regime(Nu) => 0xfffeb9,
        Outcome::Regime(Gamma) => 0x034234,
        Outcome::Regime(Theta) => 0x1c7666,
        Outcome::Regime(Kappa) => 0x4aa292,
        Outcome::Regime(Mu) => 0x9ed6a5,
        Outcome::Regime(Delta) => 0x1745b7,
        Outcome::Regime(Iota) => 0x60a3ff,
        Outcome::Regime(Eta) => 0x99944d,
        Outcome::Regime(Pi) => 0x554b10,
        Outcome::Regime(Rho) => 0xe86789,
        Outcome::Regime(Sigma) => 0x8b1644,
        Outcome::Regime(Unclassified) => 0xb6b7b8,
        Outcome::Pattern(Pattern::Uniform) => 0xd5e4f7,
        Outcome::Pattern(Pattern::Spots | Pattern::Periodic | Pattern::Spheres) => 0xf69724,
        Outcome::Pattern(Pattern::Holes | Pattern::Network) => 0x1745b7,
        Outcome::Pattern(Pattern::Stripes | Pattern::Lamellae) => 0x4aa292,
        Outcome::Pattern(Pattern::Tubes) => 0xc04e11,
        Outcome::Pattern(Pattern::Mixed) => 0x99944d,
        Outcome::Pattern(Pattern::Foam) => 0xe86789,
        Outcome::Pattern(Pattern::Localised) => 0xfffeb9,
        Outcome::Pattern(Pattern::Front) => 0x034234,
        Outcome::Pattern(Pattern::Waves) => 0x46215f,
        Outcome::Pattern(Pattern::Turbulence) => 0x8f599e,
        Outcome::Pattern(Pattern::Unclassified) => 0xb6b7b8,
        Outcome::Oscillation => 0xd3b0dc,
        Outcome::Diverged => 0x000000,
    })
}

/// The colour at the position `share` along a map that runs through these evenly spaced `stops`.
pub(crate) fn blend(stops: &[u32], share: f64) -> Colour {
    let place = share * (stops.len() - 1) as f64;
    let index = (place as usize).min(stops.len() - 2);
    let [from, to] = [stops[index], stops[index + 1]].map(|stop| rgb(stop).map(f64::from));
    [0, 1, 2].map(|it| (from[it] + (to[it] - from[it]) * (place - index as f64)).round() as u8)
}

pub(crate) fn hex([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Black or white, whichever reads better on `ground`.
pub(crate) fn ink_on([red, green, blue]: Colour) -> Colour {
    if 0.3 * f64::from(red) + 0.59 * f64::from(green) + 0.11 * f64::from(blue) < 125.0 {
        WHITE
    } else {
        BLACK
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::EnumString,
    strum::VariantNames,
    VariantArray,
    strum::Display,
)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum ColourMap {
    /// Pearson's: the red state is red and the blue state blue
    #[default]
    RedBlue,
    Viridis,
    Magma,
    Inferno,
    Plasma,
    Cividis,
    Fire,
    Ocean,
    Purple,
    #[strum(to_string = "grey", serialize = "gray")]
    Grey,
}

impl ColourMap {
    /// Its 256 colours.
    pub fn table(self) -> &'static [Colour; 256] {
        static TABLES: LazyLock<Vec<[Colour; 256]>> = LazyLock::new(|| {
            let table =
                |map: &ColourMap| std::array::from_fn(|index| map.evaluate(index as f64 / 255.0));
            ColourMap::VARIANTS.iter().map(table).collect()
        });
        &TABLES[self as usize]
    }

    fn evaluate(self, share: f64) -> Colour {
        let named = |gradient: colorous::Gradient| gradient.eval_continuous(share).into_array();
        let through = |stops: &[u32]| blend(stops, share);
        match self {
            Self::RedBlue => named(colorous::RED_YELLOW_BLUE),
            Self::Viridis => named(colorous::VIRIDIS),
            Self::Magma => named(colorous::MAGMA),
            Self::Inferno => named(colorous::INFERNO),
            Self::Plasma => named(colorous::PLASMA),
            Self::Cividis => named(colorous::CIVIDIS),
            Self::Fire => through(&[0x050000, 0x7a0a00, 0xe04a00, 0xffc233, 0xfffbe6]),
            Self::Ocean => through(&[0x020b24, 0x07386b, 0x0e7fa3, 0x5fd0d0, 0xf0fffb]),
            Self::Purple => through(&[0x0b0217, 0x3d1266, 0x8a32b0, 0xe28ae0, 0xfff0fb]),
            Self::Grey => through(&[0x000000, 0xffffff]),
        }
    }

    /// The colour at position `share`, which is clamped to the range from 0 to 1.
    pub fn at(self, share: f64) -> Colour {
        self.table()[usize::from((share * 255.0 + 0.5) as u8)]
    }
}
