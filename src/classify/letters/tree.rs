//! The decision tree that assigns one of Pearson's regimes to a non-uniform field.

use super::regime::Regime::{self, *};
use crate::classify::tree::Tree::{self, Ask, Is};
use crate::classify::tree::{Split, question};
use crate::measure::Features;

/// The time for which a sweep observes each cell. The thresholds were calibrated for it.
pub(crate) const FULL_WINDOW: f64 = 5000.0;

/// Extrapolates the fluctuation f to an observation of length [`FULL_WINDOW`]. A shorter one
/// mistakes slow turbulence for a linear trend, and f^2 / (1 - f^2) is taken to be proportional to
/// its length.
pub(super) fn full_fluctuation(features: &Features) -> Option<f64> {
    let share = features.motion.fluctuation?.powi(2);
    let scaled = share * (FULL_WINDOW / features.motion.observed_time?).max(1.0);
    Some((scaled / (scaled + 1.0 - share)).sqrt())
}

const TURBULENT: Split = Split {
    feature: "full-window fluctuation",
    read: full_fluctuation,
    threshold: 0.63,
    softness: 0.035,
    answers: ["turbulent", "not turbulent"],
};
const OVER_RED: Split =
    question!(motion.u_time_mean > 0.45, 0.02, "red background", "blue background");
const CHAOTIC_SPOTS: Split = question!(shape.spot_share > 0.3, 0.06, "spots", "fronts");
const ONE_WAVELENGTH: Split =
    question!(shape.sharpness > 0.58, 0.03, "one dominant wavelength", "broad spectrum");
/// Spirals emit long, parallel fronts periodically. Either feature alone is too noisy, so the two
/// are added.
const SPIRALS: Split = Split {
    feature: "periodicity + stripe_order",
    read: |features| Some(features.motion.periodicity? + features.shape.stripe_order?),
    threshold: 0.66,
    softness: 0.05,
    answers: ["regular wave trains", "broken waves"],
};
const FREE_ENDS: Split = question!(shape.tips > 0.5, 0.05, "with spiral tips", "no spiral tips");

pub(in crate::classify) const OPEN_GROUND: Split =
    question!(shape.flat_share > 0.32, 0.04, "large uniform areas", "fills the domain");
const MOSTLY_BLUE: Split =
    question!(shape.blue_fraction > 0.5, 0.04, "blue background", "red background");
const ONLY_HOLES: Split = question!(shape.hole_share > 0.95, 0.014, "only holes", "red lines");
const FEW_LINES: Split = question!(shape.hole_share > 0.25, 0.05, "with holes", "few holes");
const SEPARATE_RED_PIECES: Split =
    question!(shape.red_euler > 0.5, 0.15, "separate red pieces", "closed red loops");
const LONE_SPOTS: Split = question!(shape.spot_share > 0.5, 0.1, "spots", "blue lines");
const MULTIPLYING: Split =
    question!(motion.spread_rate > 8e-6, 2e-6, "spots replicate", "spots do not replicate");
const CROWDED: Split = question!(shape.blue_fraction > 0.13, 0.02, "many spots", "few spots");
const BLUE_PIECES: Split =
    question!(shape.euler_rate > -0.008, 0.003, "separate worms", "closed blue loops");

const MOSTLY_HOLES: Split = question!(shape.hole_share > 0.6, 0.06, "holes", "not mainly holes");
const SOME_SPOTS: Split = question!(shape.spot_share > 0.22, 0.05, "spots", "stripes");
const ALL_SPOTS: Split =
    question!(shape.spot_share > 0.95, 0.014, "only spots", "spots and stripes");
const FLUCTUATING: Split = question!(motion.fluctuation > 0.06, 0.015, "fluctuates", "stationary");
const STRONGLY_FLUCTUATING: Split =
    question!(motion.fluctuation > 0.25, 0.05, "fluctuates strongly", "nearly stationary");
pub(in crate::classify) const ACTIVE: Split =
    question!(motion.activity > 1.5e-5, 3e-6, "keeps changing", "stationary");
pub(in crate::classify) const OSCILLATING: Split =
    question!(motion.retracing > 2.5, 0.3, "oscillates locally", "no local oscillation");
const WIDE_BLUE: Split = question!(
    shape.blue_fraction > 0.432,
    0.008,
    "closely spaced stripes",
    "widely spaced stripes"
);
const DEEP_RED: Split =
    question!(shape.red_level > 0.77, 0.012, "wide red gaps", "narrow red gaps");
const OPEN_MAZE: Split =
    question!(shape.euler_rate > -0.075, 0.015, "few blue loops", "blue network");
const FULL_RED: Split =
    question!(shape.red_level > 0.692, 0.008, "high u between stripes", "low u between stripes");
const HALF_BLUE: Split =
    question!(shape.blue_fraction > 0.47, 0.008, "about half blue or more", "less than half blue");

pub(super) const ROOT: Tree<Regime> =
    Ask(&TURBULENT, &TURBULENCE, &Ask(&OPEN_GROUND, &SPARSE, &DENSE));

const TURBULENCE: Tree<Regime> =
    Ask(&OVER_RED, &Ask(&CHAOTIC_SPOTS, &Is(Epsilon), &FRONTS), &Is(Beta));
const FRONTS: Tree<Regime> =
    Ask(&ONE_WAVELENGTH, &Ask(&SPIRALS, &TRAINS, &Is(Gamma)), &Ask(&SPIRALS, &TRAINS, &Is(Alpha)));
const TRAINS: Tree<Regime> = Ask(&FREE_ENDS, &Is(Xi), &Is(Alpha));

const SPARSE: Tree<Regime> = Ask(&MOSTLY_BLUE, &ON_BLUE, &ON_RED);
const ON_BLUE: Tree<Regime> = Ask(
    &ONLY_HOLES,
    &Is(Iota),
    &Ask(&FEW_LINES, &Is(Pi), &Ask(&SEPARATE_RED_PIECES, &Is(Pi), &Is(Sigma))),
);
const ON_RED: Tree<Regime> = Ask(&LONE_SPOTS, &SPOTS_ON_RED, &Ask(&BLUE_PIECES, &Is(Mu), &Is(Rho)));
const SPOTS_ON_RED: Tree<Regime> = Ask(
    &CROWDED,
    &SPOTS,
    &Ask(&STRONGLY_FLUCTUATING, &Is(Epsilon), &Ask(&MULTIPLYING, &Is(Lambda), &Is(Nu))),
);

const DENSE: Tree<Regime> = Ask(
    &MOSTLY_HOLES,
    &Is(Delta),
    &Ask(&SOME_SPOTS, &SPOTS, &Ask(&OSCILLATING, &Ask(&ACTIVE, &Is(Gamma), &STRIPES), &STRIPES)),
);
const SPOTS: Tree<Regime> =
    Ask(&OSCILLATING, &OSCILLATING_SPOTS, &Ask(&ALL_SPOTS, &Is(Lambda), &Is(Eta)));
const OSCILLATING_SPOTS: Tree<Regime> = Ask(
    &ALL_SPOTS,
    &Ask(&FLUCTUATING, &Is(Zeta), &Is(Lambda)),
    &Ask(&STRONGLY_FLUCTUATING, &Is(Zeta), &Is(Eta)),
);
const STRIPES: Tree<Regime> =
    Ask(&WIDE_BLUE, &MAZES, &Ask(&DEEP_RED, &Ask(&BLUE_PIECES, &Is(Mu), &Is(Rho)), &Is(Kappa)));
const MAZES: Tree<Regime> = Ask(
    &OPEN_MAZE,
    &Ask(&FULL_RED, &Is(Kappa), &Ask(&HALF_BLUE, &Is(Theta), &Is(Kappa))),
    &Is(Theta),
);
