//! The decision trees for a field that is not flat. Every question compares a pure number.

use super::Pattern::{self, *};
use crate::classify::dynamics::swings;
use crate::classify::tree::Node::{self, Ask, Is};
use crate::classify::tree::{Question, question};
use crate::measure::Features;

/// The share of all the variance that is a swing of the whole field as one.
pub(super) fn bulk_swing(features: &Features) -> Option<f64> {
    Some(features.motion.fluctuation?.powi(2) * features.motion.synchrony.unwrap_or(0.0))
}

/// The fluctuation without that swing.
fn stirring(features: &Features) -> Option<f64> {
    let bulk = bulk_swing(features)?;
    Some(((features.motion.fluctuation?.powi(2) - bulk) / (1.0 - bulk).max(1e-9)).sqrt())
}

/// Turbulence keeps a beat for a while, and a few slow spirals keep only a rough one, but for long.
fn regularity(features: &Features) -> Option<f64> {
    Some(features.motion.periodicity? + features.motion.recurrence?)
}

/// The share of the area that the lesser phase has.
fn cover(features: &Features) -> Option<f64> {
    features.shape.blue_fraction.map(|share| share.min(1.0 - share))
}

/// How many more loops than pieces the lesser phase has.
fn loops(features: &Features) -> Option<f64> {
    let shape = &features.shape;
    Some(-if shape.blue_fraction? < 0.5 { shape.blue_euler? } else { shape.red_euler? })
}

pub(super) const STIRRED: Question = question!(stirring > 0.63, 0.035, "restless", "lasting");
pub(super) const RIGID: Question =
    question!(motion.rigidity > 0.8, 0.03, "drifts as one", "changes shape");
pub(super) const REGULAR: Question =
    question!(regularity > 1.0, 0.07, "a steady beat", "no steady beat");
pub(super) const ONE_WAVELENGTH: Question =
    question!(shape.sharpness > 0.58, 0.03, "one wavelength", "many wavelengths");
const SOME_SPOTS: Question =
    question!(shape.spot_share > 0.33, 0.05, "made of spots", "made of fronts");
const BUSY: Question = question!(swings > 20.0, 2.0, "many swings", "few swings");

pub(super) const PLATEAUS: Question =
    question!(shape.plateau > 3.5, 0.25, "plateaus", "no plateaus");
pub(super) const WIDE_PLATEAUS: Question =
    question!(shape.plateau > 7.0, 0.6, "wide plateaus", "narrow plateaus");
const LONG_OUTLINE: Question = question!(shape.outline > 4.5, 0.2, "many borders", "few borders");
const SEVERAL_BORDERS: Question =
    question!(shape.outline > 1.5, 0.05, "several borders", "one border");
const SEVERAL_PULSES: Question =
    question!(shape.outline > 5.0, 0.2, "several pulses", "one or two pulses");
const VACANT: Question =
    question!(shape.vacancy > 0.4, 0.05, "much empty ground", "fills the domain");
const OPEN_GROUND: Question =
    question!(shape.flat_share > 0.25, 0.03, "much flat ground", "little flat ground");
const THICK: Question = question!(cover > 0.33, 0.02, "thick walls", "thin walls");
const NETWORK: Question = question!(loops > 1.5, 0.15, "closed cells", "loose pieces");

const MOSTLY_SPOTS: Question =
    question!(shape.spot_share > 0.75, 0.035, "spots", "not mainly spots");
const MOSTLY_HOLES: Question =
    question!(shape.hole_share > 0.62, 0.035, "holes", "not mainly holes");
const MANY_SPOTS: Question = question!(shape.spot_share > 0.26, 0.035, "many spots", "few spots");
const MANY_HOLES: Question = question!(shape.hole_share > 0.45, 0.035, "many holes", "few holes");

pub(super) const PLANE: Node<Pattern> = Ask(
    &STIRRED,
    &RESTLESS,
    &Ask(
        &PLATEAUS,
        &Ask(&LONG_OUTLINE, &Ask(&WIDE_PLATEAUS, &DOMAINS, &LASTING), &Is(Front)),
        &LASTING,
    ),
);

const DOMAINS: Node<Pattern> = Ask(&ONE_WAVELENGTH, &LASTING, &Is(Front));

const RESTLESS: Node<Pattern> = Ask(&RIGID, &DRIFTING, &Ask(&REGULAR, &Is(Waves), &IRREGULAR));
const DRIFTING: Node<Pattern> = Ask(
    &MOSTLY_SPOTS,
    &Ask(&VACANT, &Is(Localised), &Is(Spots)),
    &Ask(&MOSTLY_HOLES, &Ask(&VACANT, &Is(Localised), &Is(Holes)), &Is(Waves)),
);
const IRREGULAR: Node<Pattern> = Ask(
    &SOME_SPOTS,
    &Is(Spots),
    &Ask(&MOSTLY_HOLES, &Is(Holes), &Ask(&ONE_WAVELENGTH, &Is(Stripes), &Is(Turbulence))),
);

const LASTING: Node<Pattern> = Ask(&OPEN_GROUND, &SPARSE, &DENSE);
const SPARSE: Node<Pattern> = Ask(&NETWORK, &Ask(&THICK, &DENSE, &Is(Foam)), &DENSE);
const DENSE: Node<Pattern> = Ask(
    &VACANT,
    &Is(Localised),
    &Ask(&MOSTLY_SPOTS, &Is(Spots), &Ask(&MOSTLY_HOLES, &Is(Holes), &LINES)),
);
const LINES: Node<Pattern> =
    Ask(&MANY_SPOTS, &Is(Mixed), &Ask(&MANY_HOLES, &Is(Mixed), &Is(Stripes)));

pub(super) const LINE: Node<Pattern> = Ask(
    &SEVERAL_BORDERS,
    &Ask(&STIRRED, &MOVING_PULSES, &Ask(&WIDE_PLATEAUS, &Is(Front), &PULSES)),
    &Ask(&OPEN_GROUND, &Is(Front), &Ask(&STIRRED, &MOVING_PULSES, &PULSES)),
);
const MOVING_PULSES: Node<Pattern> =
    Ask(&RIGID, &TRAVELLING, &Ask(&BUSY, &Ask(&REGULAR, &Is(Waves), &Is(Turbulence)), &TRAVELLING));
const TRAVELLING: Node<Pattern> =
    Ask(&SEVERAL_PULSES, &Is(Waves), &Ask(&OPEN_GROUND, &Is(Localised), &Is(Waves)));
const PULSES: Node<Pattern> = Ask(
    &VACANT,
    &Is(Localised),
    &Ask(&SEVERAL_PULSES, &Is(Periodic), &Ask(&OPEN_GROUND, &Is(Localised), &Is(Periodic))),
);
