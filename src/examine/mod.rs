//! Labelling frames from elsewhere: their pattern, and their regime if they are in the units of Pearson's.

mod colours;
mod cropping;
mod frames;

use serde_json::{Map, Value, json};

use crate::classify::letters::SAMPLE_INTERVAL;
use crate::classify::{FieldExtent, Label, Pattern, Phase, Regime, letters, patterns};
use crate::domain::{Boundary, Field, Tally, narrowed};
use crate::error::{Result, bad_input};
use crate::lookalikes::Sought;
use crate::measure::{
    Analyser, FLAT_RANGE, Features, History, NormalisedImage, Peaks, Shape, range, unit_of,
};
use crate::store::feature_name;
pub(crate) use frames::Frames;
use frames::Source;

/// The model keeps u between 0 and 1, and v not far above. Frames outside this are of something else.
const PLAUSIBLE: std::ops::RangeInclusive<f64> = -0.5..=1.5;
/// v comes near 0 and stays under 0.7. Where u comes near 0, it also comes near 1.
const LOW_OF_V: f64 = 0.1;
const HIGH_OF_V: f64 = 0.75;
/// The letters are defined on u, for which 1 / (1 + this times v) stands in.
const DEPLETION: f32 = 6.0;

const UNREADABLE: &str = "its colours follow no known colour map, and do not run from dark to bright; save it in grey or in viridis, or give the numbers as .npy";

/// The features that no letter reads, and that are given as the pattern's samples show them.
const OF_PATTERN: [&str; 9] = [
    "outline",
    "plateau",
    "vacancy",
    "samples",
    "synchrony",
    "swing_growth",
    "standing_share",
    "wave_speed",
    "spiral_tips",
];

/// A species of Pearson's equations.
#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Species {
    U,
    V,
}

/// What is known of some frames, beside their values.
#[derive(Default, PartialEq)]
pub(crate) struct Examination {
    pub frame_dt: Option<f64>,
    pub length: Option<f64>,
    pub boundary: Option<Boundary>,
    pub species: Option<Species>,
    /// Whether the spots are the minima.
    pub invert: bool,
}

/// Labels, each with the features that it was read from.
pub(crate) struct Finding {
    pub pattern: (Label<Pattern>, Features),
    pub regime: Option<(Label<Regime>, Features)>,
    /// Of the values as they were given.
    phase: Option<Phase>,
}

impl Examination {
    /// A message calls the frames by `name`.
    pub fn of(&self, mut frames: Frames, name: &str) -> Result<Finding> {
        if frames.count() > 1 && self.frame_dt.is_none() {
            return Err(bad_input!(
                "{name} holds {} frames; give the time between them with --frame-dt, or for one solid --axes zyx",
                frames.count()
            ));
        }
        let regime = match frames.extremes().into_iter().find(|end| !PLAUSIBLE.contains(end)) {
            _ if frames.picture.is_some() || frames.mesh.is_solid() || self.invert => None,
            None => Some(self.regime(&frames)),
            Some(_) if self.species.is_none() => None,
            Some(value) => {
                return Err(bad_input!(
                    "{name} holds {}, but u lies between 0 and 1; save u itself, unscaled, or leave out --species",
                    value as f32
                ));
            }
        };
        let peaks =
            if self.invert || self.species == Some(Species::U) { Peaks::Low } else { Peaks::High };
        if peaks == Peaks::Low {
            frames.invert();
        }
        let (mut label, features) = self.pattern(&frames);
        match &frames.source {
            Source::Unreadable => label = Label::unclassified(UNREADABLE),
            Source::Map(method) if !self.invert => {
                label.reason = label.reason.map(|it| format!("{it}; read {method}"))
            }
            _ => {}
        }
        let phase = label.name.and_then(|name| Phase::of(name, &features, peaks));
        Ok(Finding { pattern: (label, features), regime, phase })
    }

    fn domain(&self, frames: &Frames) -> (FieldExtent, Analyser) {
        let usual = if frames.region.is_some() { Boundary::Neumann } else { Boundary::Periodic };
        let (mesh, boundary) = (frames.mesh, self.boundary.unwrap_or(usual));
        let length = self.length.unwrap_or(mesh.nx as f64);
        (
            FieldExtent { mesh, length, is_wanted: false },
            Analyser::new(mesh, length / mesh.nx as f64, boundary.into())
                .within(frames.region.clone()),
        )
    }

    fn regime(&self, frames: &Frames) -> (Label<Regime>, Features) {
        let ((domain, analyser), [low, high]) = (self.domain(frames), frames.extremes());
        let mut u = narrowed(&frames.values);
        if self.species == Some(Species::V) {
            u.iter_mut().for_each(|v| *v = (1.0 + DEPLETION * v.abs()).recip());
        }
        let history =
            History::of_frames(&u, frames.mesh, self.frame_dt.unwrap_or(1.0), SAMPLE_INTERVAL);
        let features = analyser.measure(&u[u.len() - frames.mesh.points()..], &history);
        let label = letters::label(&features, domain);
        let label = match self.species {
            Some(Species::V) => label.with_doubt("u is only estimated from v"),
            None if low < LOW_OF_V && high < HIGH_OF_V => label.abstain(format!(
                "the array looks like v (from {low:.2} to {high:.2}); give u, or say which it is with --species"
            )),
            _ => label,
        };
        (label, features)
    }

    /// The frames are first brought between 0 and 1. The later half is watched, as in a short run.
    pub fn pattern(&self, frames: &Frames) -> (Label<Pattern>, Features) {
        let ((domain, analyser), [low, high]) = (self.domain(frames), frames.extremes());
        let span = (high - low).max(frames.resolution).max(f64::MIN_POSITIVE);
        let shares: Vec<_> =
            frames.values.iter().map(|value| ((value - low) / span) as f32).collect();
        let last = &shares[shares.len() - frames.mesh.points()..];
        let unit = unit_of([0.0; 2], 1.0).max(frames.resolution / span / FLAT_RANGE);

        let intervals = frames.count() - 1;
        let samples =
            (intervals / 2).clamp(2 * patterns::FEWEST_SAMPLES, Tally::CAPACITY).min(intervals);
        let is_still = samples < patterns::FEWEST_SAMPLES;
        let history = match self.frame_dt.filter(|_| !is_still) {
            Some(frame_dt) => History::of_last(&shares, frames.mesh, frame_dt, 1, samples),
            None => History::None,
        };
        let [least, most] = range(last);
        let mut features = match frames.picture {
            Some(_) if most - least >= FLAT_RANGE * unit => {
                let shape = NormalisedImage::new(last, frames.mesh, domain.length).shape;
                Features { shape, ..Features::default() }
            }
            _ => analyser.measure_in(unit, Peaks::High, last, &history),
        };
        let label = match is_still {
            true => patterns::of_single_frame(&features, domain),
            false => patterns::label(&features, unit, domain),
        };
        features.restore_values(low, span);
        (label, features)
    }
}

impl Frames {
    /// The last frame, to be sought among stored fields. With `invert`, its dark parts are the high values. An error
    /// calls it `name`.
    pub fn sought(&self, name: &str, invert: bool) -> Result<Sought> {
        if self.source == Source::Unreadable {
            return Err(bad_input!("{name} cannot be read: {UNREADABLE}"));
        }
        let (_, features) = Examination::default().pattern(self);
        let field = Field { mesh: self.mesh, values: self.last().to_vec() };
        features.shape.spot_share.and_then(|_| Sought::new(field, invert)).ok_or_else(|| {
            bad_input!(
                "{name} is flat, only noise, or a line; give a picture of a pattern in a plane"
            )
        })
    }
}

fn entries(features: &Features) -> Map<String, Value> {
    json!(features).as_object().cloned().unwrap_or_default()
}

impl Finding {
    /// The keys are the columns of a table with regimes if there is one, and otherwise of any other.
    pub fn to_json(&self) -> Value {
        let (pattern, own_features) = &self.pattern;
        let (label, features) = match &self.regime {
            Some((regime, features)) => (regime.of_outcomes(), entries(features)),
            None => {
                let plain =
                    |(name, value): (String, Value)| Some((feature_name(&name, "u", None)?, value));
                (
                    pattern.of_outcomes(),
                    entries(own_features).into_iter().filter_map(plain).collect::<Map<_, _>>(),
                )
            }
        };
        let regime = self.regime.as_ref();
        // The letters' thresholds hold only in the units of Pearson's equations.
        let is_named = label.name.is_some_and(|name| name.is_classified());
        let mut json = json!({
            "regime": regime.and_then(|(label, _)| label.name),
            "runner_up": label.runner_up.map(|name| name.name()),
            "confidence": label.confidence,
            "family": regime.and_then(|(label, features)| label.family(features)),
            "dynamics": pattern.dynamics.filter(|_| !is_named).or(label.dynamics),
            "reason": label.reason,
            "caveat": label.caveat,
            "pattern": pattern.name,
            "pattern_confidence": pattern.confidence,
            "pattern_reason": pattern.reason,
        });
        let is_solid = own_features.shape.is_solid();
        if is_solid {
            json["phase"] = self.phase.map(<&str>::from).into();
        }
        let applies =
            |(name, _): &(String, Value)| is_solid || !Shape::OF_SOLIDS.contains(&&name[..]);
        features.into_iter().filter(applies).for_each(|(name, value)| json[name] = value);
        let own = entries(own_features).into_iter();
        own.filter(|(name, _)| OF_PATTERN.contains(&&name[..]))
            .for_each(|(name, value)| json[name] = value);
        json
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some((regime, _)) = &self.regime {
            writeln!(formatter, "{}", regime.of_outcomes())?;
        }
        write!(formatter, "pattern: {}", self.pattern.0.of_outcomes())?;
        self.phase.iter().try_for_each(|phase| write!(formatter, "\nphase: {phase}"))
    }
}
