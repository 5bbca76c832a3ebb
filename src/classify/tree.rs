//! The decision tree for patterned fields.
//!
//! Each question is answered softly, by a logistic curve about its threshold. A leaf's weight is
//! the product of the answers that lead to it, and a regime's is the sum over its leaves.

use super::Regime::{self, *};
use crate::measure::Features;

pub(super) struct Question {
    feature: &'static str,
    read: fn(&Features) -> Option<f64>,
    pub threshold: f64,
    /// This far past the threshold, the answer is 73% sure; three times as far, 95%.
    softness: f64,
    /// What a value above the threshold means, and one below.
    answers: [&'static str; 2],
}

/// Takes the comparison, its softness, and what a value above and one below mean.
macro_rules! question {
    ($part:ident.$feature:ident > $threshold:literal, $softness:literal, $above:literal, $below:literal) => {
        Question {
            feature: stringify!($feature),
            read: |features| features.$part.$feature,
            threshold: $threshold,
            softness: $softness,
            answers: [$above, $below],
        }
    };
}

/// The time over which a sweep watches a cell, and for which the thresholds hold.
const FULL_WINDOW: f64 = 5000.0;

/// The fluctuation that a full window would show. A shorter one mistakes slow turbulence for a
/// trend: the ratio of the fluctuating variance to the rest grows in step with the time watched.
pub(super) fn full_fluctuation(features: &Features) -> Option<f64> {
    let share = features.motion.fluctuation?.powi(2);
    let scaled = share * (FULL_WINDOW / features.motion.observed_time?).max(1.0);
    Some((scaled / (scaled + 1.0 - share)).sqrt())
}

const TURBULENT: Question = Question {
    feature: "full-window fluctuation",
    read: full_fluctuation,
    threshold: 0.63,
    softness: 0.035,
    answers: ["turbulent", "lasting"],
};
const OVER_RED: Question = question!(motion.u_time_mean > 0.45, 0.02, "over red", "on blue");
const CHAOTIC_SPOTS: Question = question!(shape.spot_share > 0.3, 0.06, "spots", "fronts");
const ONE_WAVELENGTH: Question =
    question!(shape.sharpness > 0.58, 0.03, "one wavelength", "many wavelengths");
/// Spirals send out long, parallel fronts at a steady beat. Either sign alone is too noisy.
const SPIRALS: Question = Question {
    feature: "periodicity + stripe_order",
    read: |features| Some(features.motion.periodicity? + features.shape.stripe_order?),
    threshold: 0.66,
    softness: 0.05,
    answers: ["regular wave trains", "broken waves"],
};
const FREE_ENDS: Question = question!(shape.tips > 0.5, 0.05, "with spiral tips", "no spiral tips");

pub(super) const OPEN_GROUND: Question =
    question!(shape.flat_share > 0.32, 0.04, "much flat ground", "fills the domain");
const MOSTLY_BLUE: Question = question!(shape.blue_fraction > 0.5, 0.04, "on blue", "on red");
const ONLY_HOLES: Question = question!(shape.hole_share > 0.95, 0.014, "only holes", "red lines");
const FEW_LINES: Question = question!(shape.hole_share > 0.25, 0.05, "with holes", "few holes");
const LOOSE_ENDS: Question =
    question!(shape.red_euler > 0.5, 0.15, "loose red pieces", "closed red walls");
const LONE_SPOTS: Question = question!(shape.spot_share > 0.5, 0.1, "spots", "blue lines");
const MULTIPLYING: Question =
    question!(motion.spread_rate > 8e-6, 2e-6, "multiplying", "not multiplying");
const CROWDED: Question = question!(shape.blue_fraction > 0.13, 0.02, "many", "few");
const BLUE_PIECES: Question =
    question!(shape.euler_rate > -0.008, 0.003, "separate worms", "closed blue walls");

const MOSTLY_HOLES: Question = question!(shape.hole_share > 0.6, 0.06, "holes", "not mainly holes");
const SOME_SPOTS: Question = question!(shape.spot_share > 0.22, 0.05, "spots", "stripes");
const ALL_SPOTS: Question =
    question!(shape.spot_share > 0.95, 0.014, "only spots", "spots and stripes");
const STIRRED: Question = question!(motion.fluctuation > 0.06, 0.015, "active patches", "still");
const CHURNED: Question =
    question!(motion.fluctuation > 0.25, 0.05, "active patches", "nearly still");
pub(super) const RESTLESS: Question =
    question!(motion.activity > 1.5e-5, 3e-6, "restless", "still");
pub(super) const TO_AND_FRO: Question =
    question!(motion.retracing > 2.5, 0.3, "to and fro", "changing one way");
const WIDE_BLUE: Question =
    question!(shape.blue_fraction > 0.432, 0.008, "close-packed", "kept apart");
const DEEP_RED: Question =
    question!(shape.red_level > 0.77, 0.012, "wide red gaps", "narrow red gaps");
const OPEN_MAZE: Question =
    question!(shape.euler_rate > -0.075, 0.015, "few blue loops", "blue network");
const FULL_RED: Question =
    question!(shape.red_level > 0.692, 0.008, "deep red lanes", "shallow red stripes");
const HALF_BLUE: Question =
    question!(shape.blue_fraction > 0.47, 0.008, "half blue", "less than half blue");

/// A question with what follows from a value above its threshold, and from one below.
enum Node {
    Ask(&'static Question, &'static Node, &'static Node),
    Is(Regime),
}
use Node::{Ask, Is};

const ROOT: Node = Ask(&TURBULENT, &TURBULENCE, &Ask(&OPEN_GROUND, &SPARSE, &DENSE));

const TURBULENCE: Node = Ask(&OVER_RED, &Ask(&CHAOTIC_SPOTS, &Is(Epsilon), &FRONTS), &Is(Beta));
const FRONTS: Node =
    Ask(&ONE_WAVELENGTH, &Ask(&SPIRALS, &TRAINS, &Is(Gamma)), &Ask(&SPIRALS, &TRAINS, &Is(Alpha)));
const TRAINS: Node = Ask(&FREE_ENDS, &Is(Xi), &Is(Alpha));

const SPARSE: Node = Ask(&MOSTLY_BLUE, &ON_BLUE, &ON_RED);
const ON_BLUE: Node =
    Ask(&ONLY_HOLES, &Is(Iota), &Ask(&FEW_LINES, &Is(Pi), &Ask(&LOOSE_ENDS, &Is(Pi), &Is(Sigma))));
const ON_RED: Node = Ask(&LONE_SPOTS, &SPOTS_ON_RED, &Ask(&BLUE_PIECES, &Is(Mu), &Is(Rho)));
const SPOTS_ON_RED: Node =
    Ask(&CROWDED, &SPOTS, &Ask(&CHURNED, &Is(Epsilon), &Ask(&MULTIPLYING, &Is(Lambda), &Is(Nu))));

const DENSE: Node = Ask(
    &MOSTLY_HOLES,
    &Is(Delta),
    &Ask(&SOME_SPOTS, &SPOTS, &Ask(&TO_AND_FRO, &Ask(&RESTLESS, &Is(Gamma), &STRIPES), &STRIPES)),
);
const SPOTS: Node = Ask(&TO_AND_FRO, &LIVELY_SPOTS, &Ask(&ALL_SPOTS, &Is(Lambda), &Is(Eta)));
const LIVELY_SPOTS: Node =
    Ask(&ALL_SPOTS, &Ask(&STIRRED, &Is(Zeta), &Is(Lambda)), &Ask(&CHURNED, &Is(Zeta), &Is(Eta)));
const STRIPES: Node =
    Ask(&WIDE_BLUE, &MAZES, &Ask(&DEEP_RED, &Ask(&BLUE_PIECES, &Is(Mu), &Is(Rho)), &Is(Kappa)));
const MAZES: Node = Ask(
    &OPEN_MAZE,
    &Ask(&FULL_RED, &Is(Kappa), &Ask(&HALF_BLUE, &Is(Theta), &Is(Kappa))),
    &Is(Theta),
);

/// One way through the tree.
pub(super) struct Leaf {
    pub regime: Regime,
    pub weight: f64,
    /// Each question on the way, and whether the answer was "above".
    answers: Vec<(&'static Question, bool)>,
}

pub(super) fn leaves(features: &Features) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    let mut waiting = vec![(&ROOT, 1.0, Vec::new())];
    while let Some((node, weight, answers)) = waiting.pop() {
        match *node {
            Is(regime) => leaves.push(Leaf { regime, weight, answers }),
            Ask(question, above, below) => {
                // What was not measured did not show: no period means no periodicity.
                let excess = ((question.read)(features).unwrap_or(0.0) - question.threshold)
                    / question.softness;
                for (next, sign) in [(above, 1.0), (below, -1.0)] {
                    let answers = [&answers[..], &[(question, sign > 0.0)]].concat();
                    // The floor keeps the runner-up in order of how many answers it is away.
                    waiting.push((
                        next,
                        weight * (1.0 + (-sign * excess).exp()).recip().max(1e-9),
                        answers,
                    ));
                }
            }
        }
    }
    leaves
}

impl Leaf {
    /// The last answers on the way here, which are the deciding ones, each with its measurement.
    pub fn reason(&self, features: &Features) -> String {
        let phrase = |&(question, above): &(&Question, bool)| {
            let (meaning, value) =
                (question.answers[usize::from(!above)], (question.read)(features).unwrap_or(0.0));
            format!("{meaning} ({} {})", question.feature, super::brief(value))
        };
        let deciding = &self.answers[self.answers.len().saturating_sub(3)..];
        deciding.iter().map(phrase).collect::<Vec<_>>().join("; ")
    }
}
