//! The pattern of a field of any model. No shift or factor of the species changes it, and no unit
//! of time or length.

mod pattern;
mod solid;
#[cfg(test)]
mod solid_tests;
#[cfg(test)]
mod tests;
mod tree;

use super::{Domain, Dynamics, PERIODIC, brief, dynamics, numerics};
use crate::measure::{FLAT_RANGE, Features, MESH_NOISE, Motion, STANDING};
pub(crate) use pattern::Pattern;
pub(crate) use solid::Phase;

type Label = super::Label<Pattern>;

/// Fewer samples than this cannot show whether a pattern lasts.
pub(crate) const FEWEST_SAMPLES: usize = 8;
/// A pattern whose contrast has changed by this many powers of e, while it was watched, is on its
/// way. The outline of a foam, a front or a few pulses swings more than that of a lattice.
const GROWING: f64 = 0.15;
const GROWING_LOOSELY: f64 = 0.5;
/// Turbulence comes in bursts.
const BURSTING: f64 = 1.0;
/// The limit for one that is still fainter than its start was, and may be only the start's noise.
const EMERGING: f64 = 0.02;
/// A swing that lasts keeps the field this many flat ranges in motion, over the time that it is watched.
const SWINGING: f64 = 10.0;
/// A flat field that has gone to and fro this many times its net change does not merely drift.
const TO_AND_FRO: f64 = 10.0;
/// A field that swings as one, with this share of its variance, is uniform.
const IN_PHASE: f64 = 0.93;
/// A pattern under that swing counts from this share of the variance.
const FAINTEST: f64 = 1e-3;
/// With this share and no spiral, it may be on its way there.
const NEARLY_IN_PHASE: f64 = 0.3;
/// A front moves if it has come this many edge widths while it was watched.
const ADVANCING: f64 = 0.5;
const LONGER: &str = "use a longer --time";

/// From one frame, with no claim about its dynamics.
pub(crate) fn of_picture(features: &Features, domain: Domain) -> Label {
    numerics::check_any_room(by_tree(features), features, domain)
}

fn by_tree(features: &Features) -> Label {
    let shape = &features.shape;
    match shape.mesh_noise {
        None => Label::new(Pattern::Uniform, 1.0, "flat".into()),
        Some(noise) if noise > MESH_NOISE => {
            Label::unclassified(format!("noise of single points (mesh_noise {noise:.2})"))
        }
        Some(_) if shape.outline.is_none() => {
            Label::unclassified("measured by an earlier release; run `feedkill classify` on it")
        }
        Some(_) if shape.is_solid() => solid::SOLID.label(features),
        Some(_) if shape.is_line() => tree::LINE.label(features),
        Some(_) => tree::PLANE.label(features),
    }
}

/// From a field that has been watched. `unit` is the one in which it was measured.
pub(crate) fn label(features: &Features, unit: f64, domain: Domain) -> Label {
    let motion = &features.motion;
    if features.u_mean.is_none() {
        return Label::default();
    }
    let is_brief = motion.samples.is_some_and(|samples| samples < FEWEST_SAMPLES as f64);
    let is_flat = features.shape.mesh_noise.is_none();
    let is_watched = if is_flat { motion.observed_time } else { motion.u_time_mean }.is_some();
    let label = if is_brief || !is_watched {
        let reason = format!("too short a run to tell; {LONGER}");
        by_tree(features).abstain(reason).with_dynamics(Dynamics::Unsettled)
    } else if is_flat || is_in_phase(features) {
        return uniform(features, FLAT_RANGE * unit);
    } else {
        patterned(features, domain)
    };
    numerics::check_any_mesh(label, features, domain)
}

/// Whether a longer run may have another label.
pub(crate) fn is_unsettled(label: &Label) -> bool {
    let may_pass =
        matches!(label.name, Some(Pattern::Uniform | Pattern::Mixed | Pattern::Unclassified));
    may_pass && label.dynamics == Some(Dynamics::Unsettled)
}

/// A faint pattern that lasts under the swing is still a pattern.
fn is_in_phase(features: &Features) -> bool {
    let motion = &features.motion;
    let lags = 1.0 - motion.synchrony.unwrap_or(0.0);
    let is_bare = motion.persistence.is_some_and(|lasting| lasting < lags.max(FAINTEST));
    tree::bulk_swing(features).is_some_and(|bulk| bulk > IN_PHASE) && is_bare
}

/// By how many powers of e the contrast has grown. The outline goes as its square.
fn growth(motion: &Motion) -> f64 {
    motion.spread_rate.zip(motion.observed_time).map_or(0.0, |(rate, span)| rate * span / 2.0)
}

fn uniform(features: &Features, flat_range: f64) -> Label {
    let motion = &features.motion;
    let path = motion.activity.zip(motion.observed_time).map_or(0.0, |(rate, span)| rate * span);
    let is_swinging = path > SWINGING * flat_range
        && motion.retracing > Some(TO_AND_FRO)
        && motion.swing_growth.is_some_and(|growth| growth.abs() < GROWING_LOOSELY);
    let flat = |reason: String, dynamics| {
        Label::new(Pattern::Uniform, 1.0, reason).with_dynamics(dynamics)
    };
    let level = format!("flat at {}", brief(features.u_mean.unwrap_or_default()));
    match motion.period {
        // It was stopped because it had arrived.
        _ if motion.u_time_mean.is_none() => flat(level, Dynamics::Steady),
        Some(period) if is_swinging && motion.periodicity > Some(PERIODIC) => {
            flat(format!("swings as one (period {})", brief(period)), Dynamics::Oscillating)
        }
        _ if is_swinging => flat("swings as one, with no steady beat".into(), Dynamics::Chaotic),
        _ if path > flat_range => {
            flat(level, Dynamics::Unsettled).with_doubt(&format!("it is still changing; {LONGER}"))
        }
        _ if growth(motion) > GROWING => flat(level, Dynamics::Unsettled)
            .abstain(format!("flat, but a ripple is growing; {LONGER}")),
        _ => flat(level, Dynamics::Steady),
    }
}

fn patterned(features: &Features, domain: Domain) -> Label {
    let label = by_tree(features);
    let Some(pattern) = label.name.filter(|&name| name != Pattern::Unclassified) else {
        return label;
    };
    if let Some(cause) = unsettled(features, pattern) {
        return label.abstain(format!("{cause}; {LONGER}")).with_dynamics(Dynamics::Unsettled);
    }
    let label = Label { dynamics: dynamics_of(features, pattern), ..label };
    numerics::check_any_room(label, features, domain)
}

/// Why it is too early to name this pattern, if it is.
fn unsettled(features: &Features, pattern: Pattern) -> Option<String> {
    let motion = &features.motion;
    let is_stirred = tree::STIRRED.holds(features);
    let bulk = tree::bulk_swing(features).unwrap_or(0.0);
    let has_spirals = motion.spiral_tips > Some(0.0);
    if pattern == Pattern::Waves && bulk > NEARLY_IN_PHASE && !has_spirals {
        return Some(format!("nearly in phase, and may fall into step (synchrony {bulk:.2})"));
    }
    let is_faint = motion.excursion > Some(2.0 * (features.u_max? - features.u_min?));
    let (growth, most) = match pattern {
        Pattern::Front => return None,
        Pattern::Turbulence => (motion.swing_growth?, BURSTING),
        _ if is_stirred || bulk > NEARLY_IN_PHASE => (motion.swing_growth?, GROWING_LOOSELY),
        _ if motion.fluctuation > Some(GROWING) => (growth(motion), GROWING_LOOSELY),
        Pattern::Foam | Pattern::Localised | Pattern::Periodic if !is_faint => {
            (growth(motion), GROWING_LOOSELY)
        }
        _ if is_faint && features.shape.flat_share < Some(0.1) => (growth(motion), EMERGING),
        _ => (growth(motion), GROWING),
    };
    let verb = if growth < 0.0 { "fading" } else { "growing" };
    (growth.abs() > most)
        .then(|| format!("still {verb} (by {:.0}%)", 100.0 * growth.exp_m1().abs()))
}

fn dynamics_of(features: &Features, pattern: Pattern) -> Option<Dynamics> {
    let motion = &features.motion;
    let distance = motion.wave_speed.unwrap_or(0.0) * motion.observed_time?;
    let has_advanced = distance > ADVANCING * features.shape.edge_width?;
    match pattern {
        Pattern::Waves if motion.standing_share > Some(STANDING) => Some(Dynamics::Oscillating),
        Pattern::Waves => Some(Dynamics::Moving),
        Pattern::Turbulence => Some(Dynamics::Chaotic),
        Pattern::Front if has_advanced && motion.retracing < Some(TO_AND_FRO) => {
            Some(Dynamics::Moving)
        }
        _ => dynamics::in_any_units(features),
    }
}
