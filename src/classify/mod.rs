//! Features in, label out. Nothing here sees a field, F or k.

mod regime;
#[cfg(test)]
mod tests;
mod tree;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::measure::{FLAT_RANGE, Features, MESH_NOISE};
pub(crate) use regime::{Dynamics, Family, Regime};

/// Less time than this cannot show whether a pattern lasts. The slowest waves take about as long.
const LEAST_TIME: f64 = 900.0;
/// A domain narrower than this many edge widths, or three spots, forces its shape on the pattern.
const LEAST_DOMAIN: f64 = 12.0;
/// An edge that spans fewer mesh spacings than this is a step: the mesh has pinned it.
const LEAST_EDGE_POINTS: f64 = 2.0;
/// Spreading or fading rates: of a pattern that has not settled, of one too far from that to name,
/// and of one that cannot be mistaken for the swings of turbulence or the growth of worms.
const CREEPING: f64 = 1e-5;
const SPREADING: f64 = 6e-5;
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
/// In edge widths a unit of time. Lattices creep at a tenth of this, and gliders go five times it.
const LEAST_DRIFT: f64 = 1e-4;
/// A change that repeats this well is an oscillation.
const PERIODIC: f64 = 0.6;
/// A pattern that changes one way with more activity than this does not merely creep.
const GROWING: f64 = 3e-5;
/// A flat field with less activity than this has come to rest.
const AT_REST: f64 = 1e-6;
/// The u of a flat field: the blue state has at most 1/2, and red has recovered at the second.
const BLUE_U: f64 = 0.55;
const RED_U: f64 = 0.9;
const ARRIVED_U: f64 = 0.999;

/// All of it is `None` for a cell that diverged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Label {
    pub regime: Option<Regime>,
    pub runner_up: Option<Regime>,
    pub confidence: Option<f64>,
    pub family: Option<Family>,
    pub dynamics: Option<Dynamics>,
    pub reason: Option<String>,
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
        }
    }

    /// Withdraws the regime, which stays as the runner-up.
    fn abstain(self, reason: String) -> Self {
        let regime = Some(Regime::Unclassified);
        Self { regime, runner_up: self.regime, confidence: Some(0.0), reason: Some(reason), ..self }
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
            return formatter.write_str("diverged");
        };
        write!(formatter, "{regime} ({}), {dynamics}, confidence {confidence:.2}", regime.words())?;
        self.runner_up.iter().try_for_each(|other| write!(formatter, ", runner-up {other}"))?;
        write!(formatter, "\nreason: {reason}")
    }
}

pub(crate) fn label(features: &Features) -> Label {
    let (Some(low), Some(high)) = (features.u_min, features.u_max) else { return Label::default() };
    match features.shape.mesh_noise {
        Some(noise) if noise > MESH_NOISE => checkered(features, noise),
        _ if high - low < FLAT_RANGE => uniform(features),
        _ => patterned(features),
    }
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
    let cause = format!(
        "a checkerboard of single points (mesh_noise {noise:.2}); lower dt or refine the mesh"
    );
    let label = Label::new(
        [Regime::Blue, Regime::Red],
        0.5,
        Dynamics::Unsettled,
        format!("blue under {cause}"),
    );
    let watched = features.motion.observed_time.is_some_and(|time| time >= LEAST_TIME);
    if watched && features.u_mean.is_some_and(|level| level < BLUE_U) {
        label
    } else {
        label.abstain(cause)
    }
}

fn patterned(features: &Features) -> Label {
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
    let label =
        Label::new([regime, ranked[1].0], confidence.min(1.0), dynamics(features, regime), reason);

    let shape = &features.shape;
    let (domain, edge) =
        (shape.domain_edges.unwrap_or_default(), shape.edge_points.unwrap_or_default());
    let label = match unsettled(features, regime) {
        Some(reason) => Label { dynamics: Some(Dynamics::Unsettled), ..label.abstain(reason) },
        // Phase turbulence has no edges to measure the mesh or the domain by.
        None if regime == Regime::Beta => label,
        None if edge < LEAST_EDGE_POINTS => {
            label.abstain(format!("the mesh is too coarse (edge_points {edge:.1})"))
        }
        None if domain < LEAST_DOMAIN => {
            label.abstain(format!("the domain is too small (domain_edges {domain:.1})"))
        }
        None => label,
    };
    if shape.blue_width.is_some() {
        return label;
    }
    let family = if shape.blue_fraction.is_some_and(|blue| blue > 0.5) {
        Family::Holes
    } else {
        Family::Spots
    };
    Label {
        runner_up: None,
        family: Some(family),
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

fn dynamics(features: &Features, regime: Regime) -> Dynamics {
    let motion = &features.motion;
    let above = |value: Option<f64>, threshold| value.is_some_and(|value| value > threshold);
    let drift = motion.drift_speed.zip(features.shape.edge_width).map(|(speed, edge)| speed / edge);
    let restless = above(motion.activity, tree::RESTLESS.threshold)
        && above(motion.retracing, tree::TO_AND_FRO.threshold);
    let growing =
        above(motion.activity, GROWING) || above(motion.spread_rate.map(f64::abs), CREEPING);
    let is_planar = features.shape.blue_width.is_some();
    match regime {
        _ if above(drift, LEAST_DRIFT) => Dynamics::Moving,
        Regime::Alpha | Regime::Beta | Regime::Epsilon if is_planar => Dynamics::Chaotic,
        Regime::Xi => Dynamics::Oscillating,
        _ if restless && above(motion.periodicity, PERIODIC) => Dynamics::Oscillating,
        _ if restless && above(motion.fluctuation, 0.05) => Dynamics::Chaotic,
        _ if restless || growing => Dynamics::Unsettled,
        // Its parts glide each their own way, so no one translation fits them.
        Regime::Pi if above(motion.turnover, 0.2) => Dynamics::Moving,
        _ => Dynamics::Steady,
    }
}

/// A number in about two significant digits.
fn brief(value: f64) -> String {
    match value.abs() {
        0.0 | 10.0.. => format!("{value:.0}"),
        0.01.. => format!("{value:.2}"),
        _ => format!("{value:.1e}"),
    }
}
