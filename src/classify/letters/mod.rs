//! Assigns one of Pearson's regimes to a field of u, in the units of his equations (Science 261,
//! 189, 1993).

mod regime;
#[cfg(test)]
mod tests;
pub(super) mod tree;

use super::dynamics::{self, MIN_PERIODICITY, Units};
use super::{Caveat, Dynamics, FieldExtent, brief, numerics};
use crate::measure::{FLAT_RANGE, Features, MESH_NOISE};
pub(crate) use regime::{Family, Regime};

type Label = super::Label<Regime>;

/// The time between samples, for which the thresholds hold. The fastest oscillation in Pearson's
/// plane has a period of about 100.
pub(crate) const SAMPLE_INTERVAL: f64 = 20.0;
/// A pattern must be observed for this long to show that it persists. The period of the slowest
/// waves is about as long.
const MIN_OBSERVED_TIME: f64 = 900.0;
/// A pattern that spreads or fades faster than this is too far from settled to classify.
const MAX_SPREAD_RATE: f64 = 6e-5;
/// The same limit for turbulence, worms, gliders and foams, whose `spread_rate` is larger even when
/// they have settled.
const INVASION_SPREAD_RATE: f64 = 1.5e-4;
/// Above this `fluctuation`, the area that a pattern covers varies even when it has settled. The
/// lower threshold applies if `retracing` shows that the pattern oscillates.
const TURBULENT_FLUCTUATION: f64 = 0.5;
const OSCILLATING_FLUCTUATION: f64 = 0.3;
/// Turbulence is still invading the domain while `bare_share` exceeds this.
const BARE_SHARE: f64 = 0.1;
/// A front has just crossed the domain if the spatial mean of u is further than this from its time
/// average, and `retracing` is below [`MAX_FRONT_RETRACING`]. Settled patterns reach 0.03 at most.
const MIN_FRONT_SHIFT: f64 = 0.05;
const MAX_FRONT_RETRACING: f64 = 4.0;
/// In a finite domain, turbulence shifts the mean of u by chance by up to this over `domain_edges`.
const FINITE_SIZE_SHIFT: f64 = 2.5;
/// A uniform field is steady if its mean |du/dt| is below this.
const MAX_STEADY_ACTIVITY: f64 = 1e-6;
/// A uniform field is blue below `BLUE_U`, since the blue state has u <= 1/2, and red from `RED_U`
/// on. Above `CONVERGED_RED_U` it has converged to the red state, u = 1.
const BLUE_U: f64 = 0.55;
const RED_U: f64 = 0.9;
const CONVERGED_RED_U: f64 = 0.999;
/// Below this, v has died out. No blue state has so little unless F is under 1e-12.
const EXTINCT_V: f64 = 1e-12;

/// The regimes are defined in Pearson's units, in which a typical pattern has this contrast.
const PEARSON_UNITS: Units = Units { time: tree::FULL_WINDOW, contrast: 0.12 };

impl Label {
    /// Withdraws a blue label if v has died out. Then u is low only because the feed is too slow to
    /// restore it.
    pub fn given_v(self, v_max: Option<f64>) -> Self {
        match v_max {
            Some(v_max) if v_max < EXTINCT_V && self.name == Some(Regime::Blue) => {
                self.abstain(format!("u is low, but v is extinct (v_max {})", brief(v_max)))
            }
            _ => self,
        }
    }

    /// The family of the regime, or of the runner-up if the field is unclassified.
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

pub(crate) fn label(features: &Features, domain: FieldExtent) -> Label {
    let (Some(low), Some(high)) = (features.u_min, features.u_max) else { return Label::default() };
    let label = match features.shape.mesh_noise {
        Some(noise) if noise > MESH_NOISE => checkerboard(features, noise),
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
    let watched = motion.observed_time.is_some_and(|time| time >= MIN_OBSERVED_TIME);
    // A cell has no time statistics if it was stopped early at a steady state.
    let dynamics = if now > CONVERGED_RED_U
        || watched && (activity < MAX_STEADY_ACTIVITY || motion.u_time_mean.is_none())
    {
        Dynamics::Steady
    } else if now < RED_U && motion.periodicity.is_some_and(|height| height > MIN_PERIODICITY) {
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
        format!("uniform (u_std {}) at u = {level:.3}", brief(features.u_std.unwrap_or_default()));
    let label = Label { runner_up: Some(other), ..Label::new(regime, confidence, reason) }
        .with_dynamics(dynamics);
    if (BLUE_U..RED_U).contains(&level) {
        label.abstain(format!("uniform at u = {level:.3}, between the blue and red states"))
    } else {
        label
    }
}

/// Labels a grid-scale oscillation. Where v is large, forward Euler can make alternate mesh points
/// oscillate from step to step without diverging.
fn checkerboard(features: &Features, noise: f64) -> Label {
    let cause = format!("a grid-scale checkerboard (mesh_noise {noise:.2}); halve --dt");
    let label = Label::new(Regime::Blue, 0.5, format!("the blue state with {cause}"))
        .with_dynamics(Dynamics::Unsettled);
    let watched = features.motion.observed_time.is_some_and(|time| time >= MIN_OBSERVED_TIME);
    let label = Label { runner_up: Some(Regime::Red), caveat: Some(Caveat::Checkerboard), ..label };
    if watched && features.u_mean.is_some_and(|level| level < BLUE_U) {
        label
    } else {
        label.abstain(cause)
    }
}

fn patterned(features: &Features, domain: FieldExtent) -> Label {
    let label =
        tree::ROOT.label(features).with_dynamics(dynamics::of_pattern(features, PEARSON_UNITS));
    let regime = label.name.unwrap_or(Regime::Unclassified);
    let is_line = features.shape.is_line();
    let label = match unsettled(features, regime) {
        Some(reason) => label.abstain(reason).with_dynamics(Dynamics::Unsettled),
        None if is_line => label,
        None => numerics::check_room(label, features, domain),
    };
    let label = match is_line {
        _ if features.shape.is_solid() => {
            not_two_dimensional(Label { caveat: None, ..label }, "three")
        }
        true => not_two_dimensional(label, "one"),
        false => label,
    };
    numerics::check_mesh(numerics::check_edges(label, features, domain), features, domain)
}

fn not_two_dimensional(label: Label, dimensions: &str) -> Label {
    Label {
        runner_up: None,
        ..label.abstain(format!("{dimensions}-dimensional, so Pearson's regimes do not apply"))
    }
}

/// Returns the reason if it is too early to classify this pattern.
fn unsettled(features: &Features, regime: Regime) -> Option<String> {
    let motion = &features.motion;
    let Some(time) = motion.observed_time else {
        return Some("one frame cannot show how a pattern changes".into());
    };
    if time < MIN_OBSERVED_TIME {
        return Some(format!("too short a run to classify (observed_time {})", brief(time)));
    }
    let spread = motion.spread_rate.unwrap_or_default();
    let oscillates = motion.retracing.is_some_and(|ratio| ratio > tree::OSCILLATING.threshold);
    let threshold = if oscillates { OSCILLATING_FLUCTUATION } else { TURBULENT_FLUCTUATION };
    let is_turbulent =
        tree::full_fluctuation(features).is_some_and(|fluctuation| fluctuation > threshold);
    let changing = match regime {
        _ if is_turbulent => {
            spread > INVASION_SPREAD_RATE && motion.bare_share.is_some_and(|bare| bare > BARE_SHARE)
        }
        Regime::Mu | Regime::Pi | Regime::Rho | Regime::Sigma => {
            spread.abs() > INVASION_SPREAD_RATE
        }
        _ => spread.abs() > MAX_SPREAD_RATE,
    };
    let verb = if spread > 0.0 { "spreading" } else { "fading" };
    if changing {
        return Some(format!("still {verb} (spread_rate {})", brief(spread)));
    }
    let shift = (features.u_mean? - motion.u_time_mean?).abs();
    let chance = features.shape.domain_edges.map_or(0.0, |edges| FINITE_SIZE_SHIFT / edges);
    (shift > MIN_FRONT_SHIFT.max(chance) && motion.retracing? < MAX_FRONT_RETRACING)
        .then(|| format!("a front has just crossed (u_mean is {shift:.2} from u_time_mean)"))
}
