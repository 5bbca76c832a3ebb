//! Pearson's letter for a field of Gray-Scott's u, in the units of its equations.

mod regime;
#[cfg(test)]
mod tests;
pub(super) mod tree;

use super::{Caveat, Domain, Dynamics, PERIODIC, brief, dynamics, numerics};
use crate::measure::{FLAT_RANGE, Features, MESH_NOISE};
pub(crate) use regime::{Family, Regime};

type Label = super::Label<Regime>;

/// The time between samples, for which the thresholds hold. The fastest oscillation in Pearson's
/// plane takes about 100.
pub(crate) const SAMPLE_INTERVAL: f64 = 20.0;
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
/// A flat field with less activity than this has come to rest.
const AT_REST: f64 = 1e-6;
/// The u of a flat field: the blue state has at most 1/2, and red has recovered at the second.
const BLUE_U: f64 = 0.55;
const RED_U: f64 = 0.9;
const ARRIVED_U: f64 = 0.999;
/// Below this, v has died out. No blue state has so little unless F is under 1e-12.
const EXTINCT_V: f64 = 1e-12;

impl Label {
    /// Withdraws a blue label from a field whose v is gone: its u is low only because nothing feeds it.
    pub fn given_v(self, v_max: Option<f64>) -> Self {
        match v_max {
            Some(v_max) if v_max < EXTINCT_V && self.name == Some(Regime::Blue) => {
                self.abstain(format!("u is low, but v is extinct (v_max {})", brief(v_max)))
            }
            _ => self,
        }
    }

    /// That of the regime, or of the best guess at it.
    pub fn family(&self, features: &Features) -> Option<Family> {
        if features.shape.is_solid() {
            return None;
        }
        let is_line = features.shape.is_line() && self.runner_up.is_none();
        match (self.name?, features.shape.blue_fraction.filter(|_| is_line)) {
            (_, Some(blue)) => Some(if blue > 0.5 { Family::Holes } else { Family::Spots }),
            (name @ Regime::Unclassified, _) => Some(self.runner_up.unwrap_or(name).family()),
            (name, _) => Some(name.family()),
        }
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
    let [regime, other] = if level > BLUE_U.midpoint(RED_U) {
        [Regime::Red, Regime::Blue]
    } else {
        [Regime::Blue, Regime::Red]
    };
    let confidence = if dynamics == Dynamics::Unsettled { 0.6 } else { 1.0 };
    let reason =
        format!("flat (u_std {}) at u = {level:.3}", brief(features.u_std.unwrap_or_default()));
    let label = Label { runner_up: Some(other), ..Label::new(regime, confidence, reason) }
        .with_dynamics(dynamics);
    if (BLUE_U..RED_U).contains(&level) {
        label.abstain(format!("flat at u = {level:.3}, between blue and red"))
    } else {
        label
    }
}

/// Where v is large, forward Euler can flip alternate points at every step without diverging.
fn checkered(features: &Features, noise: f64) -> Label {
    let cause = format!("a checkerboard of single points (mesh_noise {noise:.2}); halve --dt");
    let label = Label::new(Regime::Blue, 0.5, format!("blue under {cause}"))
        .with_dynamics(Dynamics::Unsettled);
    let watched = features.motion.observed_time.is_some_and(|time| time >= LEAST_TIME);
    let label = Label { runner_up: Some(Regime::Red), caveat: Some(Caveat::Checkerboard), ..label };
    if watched && features.u_mean.is_some_and(|level| level < BLUE_U) {
        label
    } else {
        label.abstain(cause)
    }
}

fn patterned(features: &Features, domain: Domain) -> Label {
    let label = tree::ROOT.label(features).with_dynamics(dynamics::of_pattern(features));
    let regime = label.name.unwrap_or(Regime::Unclassified);
    let is_line = features.shape.is_line();
    let label = match unsettled(features, regime) {
        Some(reason) => label.abstain(reason).with_dynamics(Dynamics::Unsettled),
        // Phase turbulence has no edges to measure the domain by.
        None if is_line || regime == Regime::Beta => label,
        None => numerics::check_room(label, features, domain),
    };
    let label = match is_line {
        _ if features.shape.is_solid() => off_the_plane(Label { caveat: None, ..label }, "three"),
        true => off_the_plane(label, "one"),
        false => label,
    };
    numerics::check_mesh(label, features, domain)
}

fn off_the_plane(label: Label, dimensions: &str) -> Label {
    Label {
        runner_up: None,
        ..label.abstain(format!("{dimensions}-dimensional, so the letters do not apply"))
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
