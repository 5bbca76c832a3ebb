//! Features in, label out. Nothing here sees a field, a parameter or an equation.

pub(crate) mod appearance;
mod dynamics;
mod numerics;
mod outcome;
mod regime;
#[cfg(test)]
mod tests;
mod tree;

use serde::Serialize;
use strum::VariantArray;

use crate::measure::{FLAT_RANGE, Features, MESH_NOISE};
pub(crate) use appearance::Appearance;
pub(crate) use numerics::{Caveat, Domain};
pub(crate) use outcome::{Counts, Outcome};
pub(crate) use regime::{Dynamics, Family, Regime};

/// Less time than this cannot show whether a pattern lasts. The slowest waves take about as long.
const LEAST_TIME: f64 = 900.0;
/// The rate of spreading or fading of a pattern that is too far from settled to name.
const SPREADING: f64 = 6e-5;
/// One that cannot be mistaken for the swings of turbulence or the growth of worms.
const INVADING: f64 = 1.5e-4;
/// Above this fluctuation a pattern's amount swings by itself; above the second, if it retraces.
const SWINGING: [f64; 2] = [0.5, 0.3];
/// Turbulence has not yet taken the domain while this share of it is bare.
const BARE_SHARE: f64 = 0.1;
/// A front has just swept the domain if the mean of u has moved this far from its mean over time,
/// while points retraced their change less than the second. Settled patterns move 0.03 at most.
const SWEPT: [f64; 2] = [0.05, 4.0];
/// A smaller domain averages fewer patches, so turbulence swings its mean by this over its edges.
const CHANCE_SWING: f64 = 2.5;
/// A flat field that repeats this well oscillates.
const PERIODIC: f64 = 0.6;
/// A flat field with less activity than this has come to rest.
const AT_REST: f64 = 1e-6;
/// The u of a flat field: the blue state has at most 1/2, and red has recovered at the second.
const BLUE_U: f64 = 0.55;
const RED_U: f64 = 0.9;
const ARRIVED_U: f64 = 0.999;
/// Below this, v has died out. No blue state has so little unless F is under 1e-12.
const EXTINCT_V: f64 = 1e-12;
/// The most confidence in a label that comes with a doubt.
const DOUBTFUL: f64 = 0.8;

/// All of it is `None` for a cell that diverged.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Label {
    pub regime: Option<Regime>,
    pub runner_up: Option<Regime>,
    pub confidence: Option<f64>,
    pub family: Option<Family>,
    pub dynamics: Option<Dynamics>,
    pub reason: Option<String>,
    pub caveat: Option<Caveat>,
    /// In place of the regime, in a model that has no letters.
    #[serde(skip)]
    pub appearance: Option<Appearance>,
}

impl Label {
    fn new(
        [regime, runner_up]: [Regime; 2],
        confidence: f64,
        dynamics: Dynamics,
        reason: String,
    ) -> Self {
        Self {
            regime: Some(regime),
            runner_up: Some(runner_up),
            confidence: Some(confidence),
            family: Some(regime.family()),
            dynamics: Some(dynamics),
            reason: Some(reason),
            ..Self::default()
        }
    }

    pub fn outcome(&self) -> Outcome {
        let named = self.regime.map(Outcome::Regime).or(self.appearance.map(Outcome::Appearance));
        named.unwrap_or(Outcome::Diverged)
    }

    /// Withdraws the regime, which stays as the runner-up.
    pub fn abstain(self, reason: String) -> Self {
        let regime = Some(Regime::Unclassified);
        let runner_up = if self.regime == regime { self.runner_up } else { self.regime };
        Self { regime, runner_up, confidence: Some(0.0), reason: Some(reason), ..self }
    }

    /// Keeps the regime, with less confidence.
    pub fn with_doubt(self, doubt: &str) -> Self {
        Self {
            confidence: self.confidence.map(|confidence| confidence.min(DOUBTFUL)),
            reason: self.reason.map(|reason| format!("{reason}; but {doubt}")),
            ..self
        }
    }

    /// Withdraws a blue label from a field whose v is gone: its u is low only because nothing feeds it.
    pub fn given_v(self, v_max: Option<f64>) -> Self {
        match v_max {
            Some(v_max) if v_max < EXTINCT_V && self.regime == Some(Regime::Blue) => {
                self.abstain(format!("u is low, but v is extinct (v_max {})", brief(v_max)))
            }
            _ => self,
        }
    }

    pub fn spatial_map() -> Self {
        let reason = "the rates vary across the domain".into();
        Self {
            runner_up: None,
            ..Self::new([Regime::Unclassified; 2], 0.0, Dynamics::Unsettled, reason)
        }
    }
}

impl std::fmt::Display for Label {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            regime: Some(regime),
            confidence: Some(confidence),
            dynamics: Some(dynamics),
            reason: Some(reason),
            ..
        } = self
        else {
            formatter.write_str(self.outcome().words())?;
            return self
                .reason
                .iter()
                .try_for_each(|reason| write!(formatter, "\nreason: {reason}"));
        };
        write!(formatter, "{regime} ({}), {dynamics}, confidence {confidence:.2}", regime.words())?;
        self.runner_up.iter().try_for_each(|other| write!(formatter, ", runner-up {other}"))?;
        write!(formatter, "\nreason: {reason}")
    }
}

pub(crate) fn label(features: &Features, domain: Domain) -> Label {
    let (Some(low), Some(high)) = (features.u_min, features.u_max) else { return Label::default() };
    let label = match features.shape.mesh_noise {
        Some(noise) if noise > MESH_NOISE => checkered(features, noise),
        _ if high - low < FLAT_RANGE => {
            numerics::check_extinction(uniform(features), features, domain)
        }
        _ => patterned(features, domain),
    };
    numerics::check_values(label, [low, high], domain)
}

fn uniform(features: &Features) -> Label {
    let motion = &features.motion;
    let (now, activity) =
        (features.u_mean.unwrap_or_default(), motion.activity.unwrap_or_default());
    let watched = motion.observed_time.is_some_and(|time| time >= LEAST_TIME);
    // A cell without time statistics was stopped because it had arrived.
    let dynamics =
        if now > ARRIVED_U || watched && (activity < AT_REST || motion.u_time_mean.is_none()) {
            Dynamics::Steady
        } else if now < RED_U && motion.periodicity.is_some_and(|height| height > PERIODIC) {
            Dynamics::Oscillating
        } else {
            Dynamics::Unsettled
        };
    let level = motion.u_time_mean.filter(|_| dynamics == Dynamics::Oscillating).unwrap_or(now);
    let regimes = if level > BLUE_U.midpoint(RED_U) {
        [Regime::Red, Regime::Blue]
    } else {
        [Regime::Blue, Regime::Red]
    };
    let confidence = if dynamics == Dynamics::Unsettled { 0.6 } else { 1.0 };
    let reason =
        format!("flat (u_std {}) at u = {level:.3}", brief(features.u_std.unwrap_or_default()));
    let label = Label::new(regimes, confidence, dynamics, reason);
    if (BLUE_U..RED_U).contains(&level) {
        label.abstain(format!("flat at u = {level:.3}, between blue and red"))
    } else {
        label
    }
}

/// Where v is large, forward Euler can flip alternate points at every step without diverging.
fn checkered(features: &Features, noise: f64) -> Label {
    let cause = format!("a checkerboard of single points (mesh_noise {noise:.2}); halve --dt");
    let label = Label::new(
        [Regime::Blue, Regime::Red],
        0.5,
        Dynamics::Unsettled,
        format!("blue under {cause}"),
    );
    let watched = features.motion.observed_time.is_some_and(|time| time >= LEAST_TIME);
    let label = Label { caveat: Some(Caveat::Checkerboard), ..label };
    if watched && features.u_mean.is_some_and(|level| level < BLUE_U) {
        label
    } else {
        label.abstain(cause)
    }
}

fn patterned(features: &Features, domain: Domain) -> Label {
    let leaves = tree::leaves(features);
    let weight = |regime| {
        leaves.iter().filter(|leaf| leaf.regime == regime).map(|leaf| leaf.weight).sum::<f64>()
    };
    let mut ranked: Vec<_> =
        Regime::VARIANTS.iter().map(|&regime| (regime, weight(regime))).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (regime, confidence) = ranked[0];
    let likeliest = leaves
        .iter()
        .filter(|leaf| leaf.regime == regime)
        .max_by(|a, b| a.weight.total_cmp(&b.weight));
    let reason = likeliest.map(|leaf| leaf.reason(features)).unwrap_or_default();
    let label = Label::new(
        [regime, ranked[1].0],
        confidence.min(1.0),
        dynamics::of_pattern(features),
        reason,
    );

    let is_line = features.shape.is_line();
    let label = match unsettled(features, regime) {
        Some(reason) => Label { dynamics: Some(Dynamics::Unsettled), ..label.abstain(reason) },
        // Phase turbulence has no edges to measure the domain by.
        None if is_line || regime == Regime::Beta => label,
        None => numerics::check_room(label, features, domain),
    };
    let label = if is_line { on_a_line(label, features) } else { label };
    numerics::check_mesh(label, features, domain)
}

fn on_a_line(label: Label, features: &Features) -> Label {
    let is_mostly_blue = features.shape.blue_fraction.is_some_and(|blue| blue > 0.5);
    Label {
        runner_up: None,
        family: Some(if is_mostly_blue { Family::Holes } else { Family::Spots }),
        ..label.abstain("one-dimensional, so the letters do not apply".into())
    }
}

/// Why it is too early to name this pattern, if it is.
fn unsettled(features: &Features, regime: Regime) -> Option<String> {
    let motion = &features.motion;
    let Some(time) = motion.observed_time else {
        return Some("one frame cannot show how a pattern changes".into());
    };
    if time < LEAST_TIME {
        return Some(format!("too short to tell (observed_time {})", brief(time)));
    }
    let spread = motion.spread_rate.unwrap_or_default();
    let to_and_fro = motion.retracing.is_some_and(|ratio| ratio > tree::TO_AND_FRO.threshold);
    let restless = tree::full_fluctuation(features)
        .is_some_and(|fluctuation| fluctuation > SWINGING[usize::from(to_and_fro)]);
    let changing = match regime {
        _ if restless => {
            spread > INVADING && motion.bare_share.is_some_and(|bare| bare > BARE_SHARE)
        }
        Regime::Mu | Regime::Pi | Regime::Rho | Regime::Sigma => spread.abs() > INVADING,
        _ => spread.abs() > SPREADING,
    };
    let verb = if spread > 0.0 { "spreading" } else { "fading" };
    if changing {
        return Some(format!("still {verb} (spread_rate {})", brief(spread)));
    }
    let shift = (features.u_mean? - motion.u_time_mean?).abs();
    let chance = features.shape.domain_edges.map_or(0.0, |edges| CHANCE_SWING / edges);
    (shift > SWEPT[0].max(chance) && motion.retracing? < SWEPT[1])
        .then(|| format!("a front has just crossed (u_mean is {shift:.2} from u_time_mean)"))
}

/// A number in about two significant digits.
fn brief(value: f64) -> String {
    match value.abs() {
        0.0 | 10.0.. => format!("{value:.0}"),
        0.01.. => format!("{value:.2}"),
        _ => format!("{value:.1e}"),
    }
}
