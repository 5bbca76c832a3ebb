//! The decision trees for non-uniform fields in one and two dimensions. Every test is on a
//! dimensionless number.

use super::pattern::Pattern::{self, *};
use crate::classify::dynamics::{MIN_RECURRENCE, swings};
use crate::classify::tree::Tree::{self, Ask, Is};
use crate::classify::tree::{Split, question};
use crate::measure::Features;

/// The share of the total variance that is in a spatially uniform oscillation.
pub(super) fn uniform_oscillation_share(features: &Features) -> Option<f64> {
    Some(features.motion.fluctuation?.powi(2) * features.motion.synchrony.unwrap_or(0.0))
}

/// The `fluctuation` that remains when the uniform oscillation is subtracted.
fn stirring(features: &Features) -> Option<f64> {
    let bulk = uniform_oscillation_share(features)?;
    Some(((features.motion.fluctuation?.powi(2) - bulk) / (1.0 - bulk).max(1e-9)).sqrt())
}

/// The sum of the autocorrelations at short and at long lags. Turbulence can be nearly periodic for
/// a short time, while a few slow spirals are only roughly periodic but stay so. Both terms are
/// needed to tell them apart. A period of over half the observation shows only at the long lags, so a
/// near-exact recurrence there stands for both.
fn regularity(features: &Features) -> Option<f64> {
    let recurrence = features.motion.recurrence?;
    Some(
        features.motion.periodicity.or((recurrence > MIN_RECURRENCE).then_some(recurrence))?
            + recurrence,
    )
}

/// The share of the domain that changes, or else that is not empty.
fn widespread(features: &Features) -> Option<f64> {
    Some(features.motion.active_share?.max(1.0 - features.shape.flat_share?))
}

/// The area fraction of the minority phase.
fn cover(features: &Features) -> Option<f64> {
    features.shape.blue_fraction.map(|share| share.min(1.0 - share))
}

/// The number of loops less the number of components of the minority phase, which is minus its
/// Euler characteristic.
fn loops(features: &Features) -> Option<f64> {
    let shape = &features.shape;
    Some(-if shape.blue_fraction? < 0.5 { shape.blue_euler? } else { shape.red_euler? })
}

pub(super) const FLUCTUATING: Split =
    question!(stirring > 0.63, 0.035, "fluctuates strongly", "persistent structure");
pub(super) const RIGID: Split =
    question!(motion.rigidity > 0.8, 0.03, "translates rigidly", "changes shape");
const WHOLLY_RIGID: Split = question!(motion.rigidity > 0.96, 0.005, "keeps its shape", "wobbles");
pub(super) const REGULAR: Split =
    question!(regularity > 1.0, 0.07, "periodic in time", "not periodic in time");
pub(super) const ONE_WAVELENGTH: Split =
    question!(shape.sharpness > 0.58, 0.03, "one dominant wavelength", "broad spectrum");
const WIDESPREAD: Split =
    question!(widespread > 0.35, 0.02, "changes widely", "changes in few places");
const SOME_SPOTS: Split =
    question!(shape.spot_share > 0.33, 0.05, "made of spots", "made of fronts");
const MANY_OSCILLATIONS: Split =
    question!(swings > 20.0, 2.0, "many oscillations", "few oscillations");

pub(super) const PLATEAUS: Split = question!(shape.plateau > 3.5, 0.25, "plateaus", "no plateaus");
pub(super) const WIDE_PLATEAUS: Split =
    question!(shape.plateau > 7.0, 0.6, "wide plateaus", "narrow plateaus");
const LONG_OUTLINE: Split =
    question!(shape.outline > 4.5, 0.2, "long interface", "short interface");
const SEVERAL_BORDERS: Split =
    question!(shape.outline > 1.5, 0.05, "several interfaces", "one interface");
const SEVERAL_PULSES: Split =
    question!(shape.outline > 5.0, 0.2, "several pulses", "one or two pulses");
const VACANT: Split = question!(shape.vacancy > 0.4, 0.05, "large empty areas", "fills the domain");
const OPEN_GROUND: Split =
    question!(shape.flat_share > 0.25, 0.03, "large uniform areas", "little uniform area");
const THICK: Split = question!(cover > 0.33, 0.02, "thick walls", "thin walls");
const MUCH_COVER: Split =
    question!(cover > 0.15, 0.01, "two large domains", "small domains at rest");
const NETWORK: Split = question!(loops > 1.5, 0.15, "closed cells", "separate pieces");

const MOSTLY_SPOTS: Split = question!(shape.spot_share > 0.75, 0.035, "spots", "not mainly spots");
const MOSTLY_HOLES: Split = question!(shape.hole_share > 0.62, 0.035, "holes", "not mainly holes");
const MANY_SPOTS: Split = question!(shape.spot_share > 0.26, 0.035, "many spots", "few spots");
const MANY_HOLES: Split = question!(shape.hole_share > 0.45, 0.035, "many holes", "few holes");

pub(super) const PLANE: Tree<Pattern> = Ask(
    &FLUCTUATING,
    &TIME_DEPENDENT,
    &Ask(
        &PLATEAUS,
        &Ask(&LONG_OUTLINE, &Ask(&WIDE_PLATEAUS, &DOMAINS, &PERSISTENT), &Is(Front)),
        &PERSISTENT,
    ),
);

const DOMAINS: Tree<Pattern> = Ask(&ONE_WAVELENGTH, &PERSISTENT, &Is(Front));

/// A small domain that has come to rest inside another is an object on a background, however flat its top.
pub(super) const ENCLOSED_AT_REST: Tree<Pattern> = Ask(&MUCH_COVER, &Is(Front), &Is(Localised));

/// Whether one phase surrounds the other, as it does not where a single interface joins two walls.
pub(super) fn is_enclosed(features: &Features) -> bool {
    let shape = &features.shape;
    match shape.is_line() {
        true => SEVERAL_BORDERS.holds(features),
        false => !shape.is_solid() && [shape.blue_euler, shape.red_euler] != [Some(1.0); 2],
    }
}

const TIME_DEPENDENT: Tree<Pattern> = Ask(
    &RIGID,
    &DRIFTING,
    &Ask(&REGULAR, &Ask(&WIDESPREAD, &Is(Waves), &Is(Localised)), &IRREGULAR),
);
const DRIFTING: Tree<Pattern> = Ask(
    &MOSTLY_SPOTS,
    &Ask(&VACANT, &Is(Localised), &Is(Spots)),
    &Ask(&MOSTLY_HOLES, &Ask(&VACANT, &Is(Localised), &Is(Holes)), &Is(Waves)),
);
const IRREGULAR: Tree<Pattern> = Ask(
    &SOME_SPOTS,
    &Is(Spots),
    &Ask(&MOSTLY_HOLES, &Is(Holes), &Ask(&ONE_WAVELENGTH, &Is(Stripes), &Is(Turbulence))),
);

const PERSISTENT: Tree<Pattern> = Ask(&OPEN_GROUND, &SPARSE, &DENSE);
const SPARSE: Tree<Pattern> = Ask(&NETWORK, &Ask(&THICK, &DENSE, &Is(Foam)), &DENSE);
const DENSE: Tree<Pattern> = Ask(
    &VACANT,
    &Is(Localised),
    &Ask(&MOSTLY_SPOTS, &Is(Spots), &Ask(&MOSTLY_HOLES, &Is(Holes), &LINES)),
);
const LINES: Tree<Pattern> =
    Ask(&MANY_SPOTS, &Is(Mixed), &Ask(&MANY_HOLES, &Is(Mixed), &Is(Stripes)));

pub(super) const LINE: Tree<Pattern> = Ask(
    &SEVERAL_BORDERS,
    &Ask(&FLUCTUATING, &MOVING_PULSES, &Ask(&WIDE_PLATEAUS, &Is(Front), &PULSES)),
    &Ask(&OPEN_GROUND, &Is(Front), &Ask(&FLUCTUATING, &MOVING_PULSES, &PULSES)),
);
const MOVING_PULSES: Tree<Pattern> = Ask(
    &RIGID,
    &Ask(&WHOLLY_RIGID, &TRAVELLING, &WANDERING),
    &Ask(
        &MANY_OSCILLATIONS,
        &Ask(&WIDESPREAD, &Ask(&REGULAR, &Is(Waves), &Is(Turbulence)), &Is(Localised)),
        &TRAVELLING,
    ),
);
/// On a short ring, chaos has so few modes that a translation may fit it by chance.
const WANDERING: Tree<Pattern> =
    Ask(&MANY_OSCILLATIONS, &Ask(&REGULAR, &TRAVELLING, &Is(Turbulence)), &TRAVELLING);
const TRAVELLING: Tree<Pattern> =
    Ask(&SEVERAL_PULSES, &Is(Waves), &Ask(&OPEN_GROUND, &Is(Localised), &Is(Waves)));
const PULSES: Tree<Pattern> = Ask(
    &VACANT,
    &Is(Localised),
    &Ask(&SEVERAL_PULSES, &Is(Periodic), &Ask(&OPEN_GROUND, &Is(Localised), &Is(Periodic))),
);
