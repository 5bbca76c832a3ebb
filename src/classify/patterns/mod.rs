//! Classifies the pattern of a field of any model. The result is invariant under u -> a u + b, and
//! under a change of the units of time and length.

mod pattern;
mod solid;
#[cfg(test)]
mod solid_tests;
#[cfg(test)]
mod tests;
mod tree;

use super::dynamics::{self, MIN_PERIODICITY, Units};
use super::{Dynamics, FieldExtent, brief, numerics};
use crate::measure::{FLAT_RANGE, Features, MESH_NOISE, MIN_STANDING_SHARE, Motion};
pub(crate) use pattern::Pattern;
pub(crate) use solid::Phase;

type Label = super::Label<Pattern>;

/// At least this many samples are needed to show that a pattern persists.
pub(crate) const FEWEST_SAMPLES: usize = 8;
/// A pattern is still evolving if the logarithm of its amplitude changed by more than this during
/// the observation.
const MAX_GROWTH: f64 = 0.15;
/// The same limit for patterns whose measured amplitude varies more than a lattice's, such as a
/// foam, a few pulses or an oscillating pattern.
const MAX_GROWTH_IF_NOISY: f64 = 0.5;
/// The same limit for turbulence, which is intermittent.
const MAX_TURBULENT_GROWTH: f64 = 1.0;
/// The same limit for a pattern that is still fainter than its initial condition was, and so may be
/// only the initial noise.
const MAX_FAINT_GROWTH: f64 = 0.02;
/// A uniform field oscillates only if the integral of |du/dt| over the observation exceeds this
/// many times the range below which a field counts as flat.
const MIN_OSCILLATION_PATH: f64 = 10.0;
/// A field oscillates, rather than drifts, if that integral exceeds this many times its net change.
const MIN_OSCILLATION_RETRACING: f64 = 10.0;
/// It is called chaotic only if it has crossed its range this many times. With fewer crossings, its
/// period may be longer than the observation.
const LEAST_SWINGS: f64 = 4.0;
/// A field is uniform if a spatially uniform oscillation holds more than this share of its
/// variance.
const IN_PHASE: f64 = 0.93;
/// It is doubted if more than this share is out of phase, or if its final range exceeds this fraction
/// of the range of the whole run.
const OUT_OF_PHASE: f64 = 0.005;
const VISIBLE_RANGE: f64 = 0.05;
/// A stationary pattern under such an oscillation counts if it holds at least this share of the
/// variance.
const MIN_PERSISTENCE: f64 = 1e-3;
/// Waves without spirals may still synchronise if the uniform oscillation holds more than this
/// share.
const NEARLY_IN_PHASE: f64 = 0.3;
/// A front is moving if it advanced by more than this many edge widths during the observation.
const MIN_FRONT_ADVANCE: f64 = 0.5;
/// It is also moving if, at its present rate, it would cross this share of the domain during the run.
const MIN_CROSSED_SHARE: f64 = 0.01;
/// The most that the logarithm of the interfaces' length may change in a run, for objects with room to
/// spread and for any other pattern.
const MAX_REARRANGEMENT: [f64; 2] = [0.03, 0.12];
/// A pattern from noise has not yet saturated if `spread_rate` times the duration of the run exceeds this.
const UNSATURATED: f64 = 1.0;
/// A lattice is still annealing if its `turnover` exceeds this.
const ANNEALING: f64 = 0.1;
/// Annealing stripes are doubted if `spot_share` exceeds this.
const BREAKING_UP: f64 = 0.1;
/// The exponents n for which a pattern whose interfaces shrink as t^-n is coarsening. Theory gives 1/3 if
/// the field is conserved and 1/2 if not, and a few domains scatter widely about that.
const COARSENING: std::ops::Range<f64> = 0.12..1.5;
/// Its range must also be this fraction of that of the whole run, and its `outline` above the second.
const FULL_HEIGHT: f64 = 0.75;
const SEVERAL_DOMAINS: f64 = 2.5;
const LONGER: &str = "use a longer --time";

/// Classifies a single frame, and leaves the dynamics undetermined.
pub(crate) fn of_single_frame(features: &Features, domain: FieldExtent) -> Label {
    numerics::check_room(by_tree(features), features, domain)
}

fn by_tree(features: &Features) -> Label {
    let shape = &features.shape;
    match shape.mesh_noise {
        None => Label::new(Pattern::Uniform, 1.0, "uniform".into()),
        Some(noise) if noise > MESH_NOISE => {
            Label::unclassified(format!("grid-scale noise (mesh_noise {noise:.2})"))
        }
        Some(_) if shape.outline.is_none() => {
            Label::unclassified("measured by an earlier release; run `feedkill classify` on it")
        }
        Some(_) if shape.is_solid() => solid::SOLID.label(features),
        Some(_) if shape.is_line() => tree::LINE.label(features),
        Some(_) => tree::PLANE.label(features),
    }
}

/// Classifies a field that was observed over time. `unit` is the scale of u in which its features
/// were measured.
pub(crate) fn label(features: &Features, unit: f64, domain: FieldExtent) -> Label {
    let motion = &features.motion;
    if features.u_mean.is_none() {
        return Label::default();
    }
    let is_brief = motion.samples.is_some_and(|samples| samples < FEWEST_SAMPLES as f64);
    let is_flat = features.shape.mesh_noise.is_none();
    let is_watched = if is_flat { motion.observed_time } else { motion.u_time_mean }.is_some();
    let label = if is_brief || !is_watched {
        let reason = format!("too short a run to classify; {LONGER}");
        by_tree(features).abstain(reason).with_dynamics(Dynamics::Unsettled)
    } else if is_flat || is_in_phase(features) {
        return uniform(features, FLAT_RANGE * unit);
    } else {
        patterned(features, domain)
    };
    numerics::check_mesh(label, features, domain)
}

impl Label {
    /// Corrects the label of a field by what only a run knows: its `duration`, and whether walls hold
    /// the field fixed or let it through. A front may be too slow for the sampling window and still cross the domain,
    /// and a single hump between such walls repeats nothing.
    pub fn given_run(mut self, features: &Features, duration: f64, has_open_walls: bool) -> Self {
        let (shape, motion) = (&features.shape, &features.motion);
        let range = features.u_max.zip(features.u_min).map_or(0.0, |(high, low)| high - low);
        let crosses =
            motion.activity.is_some_and(|rate| rate * duration > MIN_CROSSED_SHARE * range);
        if self.name == Some(Pattern::Front) && self.dynamics == Some(Dynamics::Steady) {
            if crosses {
                self.dynamics = Some(Dynamics::Moving);
            } else if tree::is_enclosed(features) && self.caveat.is_none() {
                self = self.given_cover(features);
            }
        }
        if self.dynamics == Some(Dynamics::Steady)
            && change_of_area(&self, features, duration) > Some(MAX_REARRANGEMENT[1])
        {
            self.dynamics = Some(Dynamics::Unsettled);
        }
        if let Some(name) = self.runner_up.filter(|_| self.is_withheld_as_unsettled()).or(self.name)
            && is_coarsening(name, features, duration)
            && self.caveat.is_none()
        {
            let rate = -motion.spread_rate.unwrap_or_default() * duration;
            let label = by_tree(features).with_dynamics(Dynamics::Coarsening);
            let reason = label.reason.map(|it| {
                format!("{it}; coarsening, with its interfaces shrinking as t^-{rate:.2}")
            });
            return Label { reason, ..label };
        }
        // Stripes may take thousands of growth times to break into spots, or spots to merge. In the audit,
        // the labels that had changed at ten times the time were those of such lattices near a border.
        let is_steady_lattice =
            self.name.is_some_and(Pattern::is_lattice) && self.dynamics == Some(Dynamics::Steady);
        if is_steady_lattice && motion.turnover > Some(ANNEALING) {
            self.confidence = self.confidence.map(|confidence| confidence.powi(3));
            if self.name == Some(Pattern::Mixed) {
                self = self
                    .contested(&format!("its spots and stripes are still rearranging; {LONGER}"));
            } else if self.name == Some(Pattern::Stripes) && shape.spot_share > Some(BREAKING_UP) {
                self =
                    self.with_doubt(&format!("its stripes may be breaking into spots; {LONGER}"));
            }
        }
        let is_single = shape.blue_components <= Some(1.0)
            || shape.red_components <= Some(1.0) && shape.blue_components <= Some(2.0);
        let is_alone = match self.name {
            Some(Pattern::Periodic) => is_single,
            Some(Pattern::Spots | Pattern::Holes) => {
                [shape.blue_components, shape.red_components] == [Some(1.0); 2]
            }
            _ => false,
        };
        if has_open_walls && is_alone {
            self.runner_up = self.name.replace(Pattern::Localised);
            self.reason = Some(
                "a single hump, trough or slope between walls that fix it or let it through".into(),
            );
        }
        self
    }

    /// Relabels a steady `front` as `localised` if the enclosed phase covers little of the domain. Near
    /// that threshold, either label loses confidence.
    fn given_cover(self, features: &Features) -> Self {
        let by_size = tree::ENCLOSED_AT_REST.label(features);
        let (Some(own), Some(share)) = (self.confidence, by_size.confidence) else { return self };
        if by_size.name == Some(Pattern::Front) {
            return Self { confidence: Some(own * share), ..self };
        }
        let other = if self.runner_up == by_size.name { 1.0 - own } else { 0.0 };
        Self { confidence: Some(own * share + other), dynamics: self.dynamics, ..by_size }
    }

    fn is_withheld_as_unsettled(&self) -> bool {
        self.name == Some(Pattern::Unclassified) && self.dynamics == Some(Dynamics::Unsettled)
    }
}

/// Whether a pattern of many domains keeps its full height, and loses interface as a power of the time.
fn is_coarsening(pattern: Pattern, features: &Features, duration: f64) -> bool {
    let (shape, motion) = (&features.shape, &features.motion);
    let height = features.u_max.zip(features.u_min).map(|(high, low)| high - low);
    !matches!(
        pattern,
        Pattern::Uniform | Pattern::Unclassified | Pattern::Waves | Pattern::Turbulence
    ) && motion.samples >= Some(FEWEST_SAMPLES as f64)
        && motion.spread_rate.is_some_and(|rate| COARSENING.contains(&(-rate * duration)))
        && motion.retracing < Some(MIN_OSCILLATION_RETRACING)
        && height > motion.excursion.map(|it| FULL_HEIGHT * it)
        && shape.outline > Some(SEVERAL_DOMAINS)
}

/// Whether a pattern that does not fluctuate is coarsening, growing, or spreading if it `may_spread`, so that the length of its
/// interfaces would change visibly in another run of this `duration`.
pub(crate) fn is_rearranging(
    label: &Label,
    features: &Features,
    duration: f64,
    may_spread: bool,
) -> bool {
    let is_quiet = !tree::FLUCTUATING.holds(features)
        && !matches!(label.dynamics, Some(Dynamics::Oscillating | Dynamics::Chaotic));
    let most = MAX_REARRANGEMENT[usize::from(label.name != Some(Pattern::Localised))];
    // Near onset, a mode grows too slowly for the observation to show that it has not yet saturated.
    let most_gain = if may_spread { most } else { UNSATURATED };
    let changes = (features.motion.spread_rate)
        .is_some_and(|rate| !(-most..=most_gain).contains(&(rate * duration)));
    let swells = change_of_area(label, features, duration) > Some(MAX_REARRANGEMENT[0]);
    is_quiet && (changes || may_spread && swells) && label.name != Some(Pattern::Uniform)
}

/// The fraction by which separate objects would swell or shrink in this `duration`. A band can do so
/// without changing its interfaces.
fn change_of_area(label: &Label, features: &Features, duration: f64) -> Option<f64> {
    let motion = &features.motion;
    let area = features.shape.blue_fraction.map(|share| share.min(1.0 - share))?;
    let rate = 2.0 * (features.u_mean? - motion.u_time_mean?) / motion.observed_time?;
    let change = rate.abs() * duration / (area * (features.u_max? - features.u_min?));
    (label.name == Some(Pattern::Localised)).then_some(change)
}

/// Whether a longer run might give a different label.
pub(crate) fn is_unsettled(label: &Label) -> bool {
    let may_be_transient =
        matches!(label.name, Some(Pattern::Uniform | Pattern::Mixed | Pattern::Unclassified));
    may_be_transient && label.dynamics == Some(Dynamics::Unsettled)
}

/// Whether the field oscillates uniformly, with no stationary pattern under the oscillation.
fn is_in_phase(features: &Features) -> bool {
    let motion = &features.motion;
    let out_of_phase = 1.0 - motion.synchrony.unwrap_or(0.0);
    let has_no_pattern =
        motion.persistence.is_some_and(|lasting| lasting < out_of_phase.max(MIN_PERSISTENCE));
    tree::uniform_oscillation_share(features).is_some_and(|bulk| bulk > IN_PHASE) && has_no_pattern
}

/// The change in the logarithm of the pattern's amplitude during the observation. `spread_rate` is
/// the growth rate of the sum of |grad u|^2, which is quadratic in the amplitude.
fn growth(motion: &Motion) -> f64 {
    motion.spread_rate.zip(motion.observed_time).map_or(0.0, |(rate, span)| rate * span / 2.0)
}

fn uniform(features: &Features, flat_range: f64) -> Label {
    let motion = &features.motion;
    let path = motion.activity.zip(motion.observed_time).map_or(0.0, |(rate, span)| rate * span);
    // With n whole periods in each half of the observation, one half may hold n + 1 spikes.
    let periods =
        motion.observed_time.zip(motion.period).map(|(span, it)| (span / it / 2.0).floor());
    let most_growth =
        MAX_GROWTH_IF_NOISY + periods.map_or(0.0, |n| n.max(1.0).recip().ln_1p() / 2.0);
    let oscillates = path > MIN_OSCILLATION_PATH * flat_range
        && motion.retracing > Some(MIN_OSCILLATION_RETRACING)
        && motion.swing_growth.is_some_and(|growth| growth.abs() < most_growth);
    let flat = |reason: String, dynamics| {
        Label::new(Pattern::Uniform, 1.0, reason).with_dynamics(dynamics)
    };
    let level = format!("uniform at {}", brief(features.u_mean.unwrap_or_default()));
    match motion.period {
        // The cell has no time statistics because it was stopped early at a steady state.
        _ if motion.u_time_mean.is_none() => flat(level, Dynamics::Steady),
        Some(period) if oscillates && motion.periodicity > Some(MIN_PERIODICITY) => {
            let reason = format!("oscillates uniformly (period {})", brief(period));
            given_phase_differences(flat(reason, Dynamics::Oscillating), features)
        }
        _ if oscillates && path > LEAST_SWINGS * motion.excursion.unwrap_or_default() => {
            let label =
                flat("oscillates uniformly, but not periodically".into(), Dynamics::Chaotic);
            given_phase_differences(label, features)
        }
        _ if path > flat_range => {
            flat(level, Dynamics::Unsettled).with_doubt(&format!("it is still changing; {LONGER}"))
        }
        _ if growth(motion) > MAX_GROWTH => flat(level, Dynamics::Unsettled)
            .abstain(format!("nearly uniform, but a perturbation is growing; {LONGER}")),
        _ => flat(level, Dynamics::Steady),
    }
}

/// Doubts a uniform oscillation whose points still visibly differ.
fn given_phase_differences(label: Label, features: &Features) -> Label {
    let motion = &features.motion;
    let range = features.u_max.zip(features.u_min).map_or(0.0, |(high, low)| high - low);
    let out_of_phase = 1.0 - motion.synchrony.unwrap_or(1.0);
    if out_of_phase < OUT_OF_PHASE
        && range < VISIBLE_RANGE * motion.excursion.unwrap_or(f64::INFINITY)
    {
        return label;
    }
    label.with_doubt(&format!(
        "its points differ by up to {}, and may not fall into step; {LONGER}",
        brief(range)
    ))
}

fn patterned(features: &Features, domain: FieldExtent) -> Label {
    let label = by_tree(features);
    let Some(pattern) = label.name.filter(|&name| name != Pattern::Unclassified) else {
        return label;
    };
    if let Some(cause) = unsettled(features, pattern) {
        return label.abstain(format!("{cause}; {LONGER}")).with_dynamics(Dynamics::Unsettled);
    }
    let mut label = Label { dynamics: dynamics_of(features, pattern), ..label };
    if matches!(pattern, Pattern::Turbulence | Pattern::Stripes)
        && tree::FLUCTUATING.holds(features)
        && features.motion.periodicity.is_none()
    {
        label = label.with_doubt("it changes too slowly to show whether it repeats, as waves do; save frames with --save-every, and give the later ones to `feedkill classify` as a .npy array");
    }
    numerics::check_room(given_small_plane(label, features, domain), features, domain)
}

/// In a plane of a wavelength or two, a spot is too large a part of it to be counted as one, and a part of a spot
/// at a wall looks like a stripe.
fn given_small_plane(label: Label, features: &Features, domain: FieldExtent) -> Label {
    let shape = &features.shape;
    let is_small =
        domain.is_wanted && shape.domain_edges.is_some_and(|it| it < numerics::LEAST_DOMAIN);
    if !is_small || !matches!(label.name, Some(Pattern::Stripes | Pattern::Mixed)) {
        return label;
    }
    let (name, reason) =
        match [shape.blue_components, shape.red_components, shape.blue_euler, shape.red_euler] {
            [Some(1.0), Some(1.0), Some(1.0), Some(..=0.0)] => (Pattern::Spots, "a single spot"),
            [Some(1.0), Some(1.0), Some(..=0.0), Some(1.0)] => (Pattern::Holes, "a single hole"),
            _ => {
                return label
                    .with_doubt("too few wavelengths fit to tell stripes from parts of spots");
            }
        };
    Label {
        name: Some(name),
        runner_up: Some(Pattern::Localised),
        reason: Some(reason.into()),
        ..label
    }
}

/// Whether the field has under half of the range that it had earlier in the run.
pub(crate) fn is_faint(features: &Features) -> bool {
    let range = features.u_max.zip(features.u_min).map(|(high, low)| high - low);
    range.is_some_and(|range| features.motion.excursion > Some(2.0 * range))
}

/// Returns the reason if it is too early to classify this pattern.
fn unsettled(features: &Features, pattern: Pattern) -> Option<String> {
    let motion = &features.motion;
    let is_fluctuating = tree::FLUCTUATING.holds(features);
    let bulk = tree::uniform_oscillation_share(features).unwrap_or(0.0);
    let has_spirals = motion.spiral_tips > Some(0.0);
    if pattern == Pattern::Waves && bulk > NEARLY_IN_PHASE && !has_spirals {
        return Some(format!(
            "nearly in phase, and may still synchronise (the uniform oscillation has {:.0}% of the variance)",
            100.0 * bulk
        ));
    }
    let is_faint = is_faint(features);
    let (growth, most) = match pattern {
        Pattern::Front => return None,
        Pattern::Turbulence => (motion.swing_growth?, MAX_TURBULENT_GROWTH),
        _ if is_fluctuating || bulk > NEARLY_IN_PHASE => {
            (motion.swing_growth?, MAX_GROWTH_IF_NOISY)
        }
        _ if motion.fluctuation > Some(MAX_GROWTH) => (growth(motion), MAX_GROWTH_IF_NOISY),
        Pattern::Foam | Pattern::Localised | Pattern::Periodic if !is_faint => {
            (growth(motion), MAX_GROWTH_IF_NOISY)
        }
        _ if is_faint && features.shape.flat_share < Some(0.1) => {
            (growth(motion), MAX_FAINT_GROWTH)
        }
        _ => (growth(motion), MAX_GROWTH),
    };
    let verb = if growth < 0.0 { "fading" } else { "growing" };
    (growth.abs() > most)
        .then(|| format!("still {verb} (by {:.0}%)", 100.0 * growth.exp_m1().abs()))
}

fn dynamics_of(features: &Features, pattern: Pattern) -> Option<Dynamics> {
    let motion = &features.motion;
    let distance = motion.wave_speed.unwrap_or(0.0) * motion.observed_time?;
    let has_advanced = distance > MIN_FRONT_ADVANCE * features.shape.edge_width?;
    match pattern {
        Pattern::Waves if motion.standing_share > Some(MIN_STANDING_SHARE) => {
            Some(Dynamics::Oscillating)
        }
        Pattern::Waves => Some(Dynamics::Moving),
        Pattern::Turbulence => Some(Dynamics::Chaotic),
        Pattern::Front if has_advanced && motion.retracing < Some(MIN_OSCILLATION_RETRACING) => {
            Some(Dynamics::Moving)
        }
        _ => {
            let units = Units { time: motion.observed_time?, contrast: features.u_std? };
            Some(dynamics::of_pattern(features, units))
        }
    }
}
