//! Checks from a cell's final field whether its mesh, its time step and its final time were
//! adequate.

use super::stopping::{UniformStates, ranges_of};
use super::task::Finished;
use crate::classify::{Caveat, Dynamics, Pattern, patterns};
use crate::domain::{Field, Integrator, Numerics, Precision};
use crate::engine::cpu::InstructionSet;
use crate::engine::{Scheme, advance_alone};
use crate::error::Result;
use crate::measure::{Level, range};
use crate::model::Parameters;
use crate::spec::{Cell, Flaw, SINGLE_SIZES, Spec};
use crate::stability::{Stability, State};
use crate::store::{Row, Status};

/// The mesh is too coarse if more than this fraction of a species' squared gradient lies at
/// wavelengths under 3 dx.
const ROUGH: f64 = 0.02;
/// Above this fraction, the remedy for a coarse mesh is applied twice at once.
const VERY_ROUGH: f64 = 0.1;
/// A uniform field is doubted if the spacing is this many times what a pattern would need.
const TOO_COARSE: f64 = 2.0;
/// A label is withheld if a concentration is negative by this fraction of its range.
const FAR_BELOW_ZERO: f64 = 0.25;
/// A species whose range is below this fraction of its expected span is not tested for roughness.
const RIPPLES: f64 = 0.01;
/// The step-halving test advances the final field for this many sampling intervals, or for the
/// length of the run if that is less, once with dt and once with dt / 2.
const TRIAL_INTERVALS: f64 = 2.0;
/// The two results may have an RMS difference of
/// `OF_CHANGE * change + OF_SPREAD * std + OF_SIZE * span`. Here `change` is the RMS change during
/// the test, `std` is the standard deviation of the final field, and `span` is the expected span of
/// the species.
const OF_CHANGE: f64 = 0.02;
const OF_SPREAD: f64 = 1e-3;
const OF_SIZE: f64 = 1e-4;

/// A label is believed after this many sampling intervals: if it is steady and `CERTAIN`, if it is
/// `CONFIDENT`, and otherwise.
const LEAST_INTERVALS: [f64; 3] = [500.0, 1000.0, 2000.0];
const CERTAIN: f64 = 0.99;
const CONFIDENT: f64 = 0.9;
/// Stripes with more `turnover` than this have only just formed, and may yet break into spots.
const YOUNG_STRIPES: f64 = 0.4;
/// Within this many e-folding times of the fastest mode, a faint pattern is only what is left of the noise.
const FEW_FOLDINGS: f64 = 3.0;
/// Turbulence that the search has started must also last for this many damping times, or for
/// `MOST_INTERVALS` if that is less.
const DAMPING_TIMES: f64 = 10.0;
const MOST_INTERVALS: f64 = 32_000.0;
/// A species that has come back from below this fraction of its span needs float64.
const FAINT: f64 = 1e-12;
/// One that has come back from below these sizes may owe that to underflow, in float32 and in float64.
/// The second is the least that a probe can tell from zero.
const UNDERFLOW: [f64; 2] = [1e-18, 1e-36];
/// Rounding errors have spoilt a field once they have grown to this fraction of a species' span.
const VISIBLE: f64 = 1e-3;

/// The flaws of the attempt that began at `start` and gave `row`, worst first.
pub(crate) fn of(
    spec: &Spec,
    cell: &Cell,
    start: impl Fn() -> Result<Field>,
    (row, Finished { field, position, .. }): (&Row, &Finished),
) -> Result<Vec<Flaw>> {
    let Numerics { integrator, precision, .. } = cell.numerics;
    let has_diverged = row.status == Status::Diverged;
    if cell.steps() == 0.0 {
        return Ok(Vec::from_iter(has_diverged.then_some(Flaw::Diverged)));
    }
    let abundances =
        || position.abundances.iter().zip(&cell.scales.spans).filter(|_| spec.protocol.is_none());
    // The product of two faint species underflows, which can revive one of them or divide 0 by 0.
    let is_too_faint = abundances().any(|(it, span)| {
        it.has_revived_from_below(FAINT * span) || has_diverged && it.has_fallen_below(FAINT * span)
    });
    // The scales of the equations have already judged the precision for noise and for a protocol's starts.
    let is_foreseen = spec.protocol.is_some()
        || spec.starts[cell.start].is_noise()
        || integrator != Integrator::Adaptive;
    let has_underflowed = abundances().any(|(it, span)| {
        let least = if precision == Precision::Single {
            UNDERFLOW[0]
        } else {
            UNDERFLOW[1].min(FAINT * span)
        };
        it.has_revived_from_below(least)
    });
    let needs_float64 = precision == Precision::Single
        && (is_too_faint
            || has_underflowed
            || !is_foreseen && outgrows_float32(spec, cell, row, &start()?));
    let mut found = vec![
        (Flaw::Underflow, has_underflowed && !has_diverged),
        (Flaw::SinglePrecision, needs_float64),
        (Flaw::Diverged, has_diverged && !(needs_float64 && spec.automatic.precision)),
    ];
    found.push((Flaw::CoarseMesh, !has_diverged && is_flattened_by_mesh(spec, cell, row)));
    let was_sampled = row.status == Status::Complete || row.features.motion.samples.is_some();
    if spec.protocol.is_some() && !has_diverged {
        found.push((Flaw::LongStep, is_made_by_euler(spec, cell, row)));
    } else if was_sampled && found.iter().all(|(_, is_found)| !is_found) {
        // White noise is rough on any mesh, and differs with the step.
        let is_noisy = spec.model.is_noisy();
        let roughness = if is_noisy { 0.0 } else { roughness(spec, cell, field) };
        let undershoot = undershoot(spec, cell, field, &start)?;
        let has_growing_trace = abundances().any(|(it, &span)| it.is_growing_trace(span));
        found.extend([
            (
                Flaw::Rounding,
                integrator == Integrator::Etdrk4 && amplifies_rounding(spec, cell, &start()?),
            ),
            (Flaw::Negative, undershoot > FAR_BELOW_ZERO),
            (Flaw::CoarseMesh, roughness.max(undershoot) > ROUGH),
            (Flaw::CoarseMesh, roughness > VERY_ROUGH || undershoot > FAR_BELOW_ZERO),
            (
                Flaw::LongStep,
                integrator != Integrator::Adaptive
                    && !is_noisy
                    && fails_step_halving(spec, cell, field)?,
            ),
            (
                Flaw::Unsettled,
                patterns::is_unsettled(&row.pattern)
                    || is_rearranging(spec, cell, row)
                    || has_growing_trace,
            ),
        ]);
    }
    Ok(found.into_iter().filter_map(|(flaw, is_found)| is_found.then_some(flaw)).collect())
}

/// Whether the field is uniform on a mesh that could not have held its pattern. Such a mesh lacks the
/// modes that would grow from noise, and it stalls or kills the fronts of a large disturbance.
fn is_flattened_by_mesh(spec: &Spec, cell: &Cell, row: &Row) -> bool {
    let could_grow = row.linear.growth_max > Some(0.0) && row.linear.q_max > Some(0.0);
    row.pattern.name == Some(Pattern::Uniform)
        && (could_grow || !spec.starts[cell.start].is_noise())
        && spec.coarseness(cell) > TOO_COARSE
}

/// Whether a pattern that has grown from noise or from the search is still on its way to another. In a
/// user's own start, a moving front may be just what is to be observed.
fn is_rearranging(spec: &Spec, cell: &Cell, row: &Row) -> bool {
    let is_front = row.pattern.name == Some(Pattern::Front);
    let is_passing = is_front && row.pattern.dynamics == Some(Dynamics::Moving);
    // Under a conserved sum no state can take over, so fronts may move but will remain.
    let must_remain = is_front && cell.scales.states.iter().any(|state| state.conserved > 0);
    let may_spread = cell.retries.nucleus.is_some();
    let foldings = row.linear.growth_max.unwrap_or_default() * row.t_end;
    let is_filtered_noise = foldings > 0.0
        && foldings < FEW_FOLDINGS
        && row.pattern.name != Some(Pattern::Uniform)
        && patterns::is_faint(&row.features);
    spec.starts[cell.start].is_noise()
        && !must_remain
        && !coarsens_for_ever(spec, cell, row)
        && (is_passing
            || is_filtered_noise
            || patterns::is_rearranging(&row.pattern, &row.features, row.t_end, may_spread))
}

/// Whether the domains of a separated mixture are coarsening. More time would end only in the one
/// domain that the box allows.
fn coarsens_for_ever(spec: &Spec, cell: &Cell, row: &Row) -> bool {
    row.pattern.dynamics == Some(Dynamics::Coarsening)
        && !spec.model.is_reaction_diffusion()
        && cell.scales.states.iter().any(|state| state.conserved > 0)
}

/// The sampling intervals after which the label of `row` is believed, if it still holds then.
pub(crate) fn least_intervals(spec: &Spec, cell: &Cell, row: &Row) -> f64 {
    let confidence = row.pattern.confidence.unwrap_or_default();
    match row.pattern.dynamics {
        _ if row.status != Status::Complete || coarsens_for_ever(spec, cell, row) => 0.0,
        // A structure that the search has laid down may be slow to spread, or have a slow instability.
        _ if cell.retries.nucleus.is_some() && row.pattern.name == Some(Pattern::Localised) => {
            2.0 * LEAST_INTERVALS[2]
        }
        // In a weakly damped medium, such a start first scatters into irregular waves that may all decay.
        _ if cell.retries.has_structure() && row.pattern.name == Some(Pattern::Turbulence) => {
            let intervals = DAMPING_TIMES * damping_time(cell) / cell.numerics.interval;
            intervals
                .clamp(LEAST_INTERVALS[if confidence >= CONFIDENT { 1 } else { 2 }], MOST_INTERVALS)
        }
        Some(Dynamics::Steady)
            if row.pattern.name == Some(Pattern::Stripes)
                && row.features.motion.turnover > Some(YOUNG_STRIPES) =>
        {
            LEAST_INTERVALS[2]
        }
        Some(Dynamics::Steady) if confidence >= CERTAIN => LEAST_INTERVALS[0],
        // Differences of phase fade by diffusion alone, which twice the time would hardly show.
        Some(Dynamics::Oscillating) if row.pattern.name == Some(Pattern::Uniform) => {
            LEAST_INTERVALS[1]
        }
        Some(Dynamics::Unsettled | Dynamics::Coarsening) => LEAST_INTERVALS[2],
        _ => LEAST_INTERVALS[if confidence >= CONFIDENT { 1 } else { 2 }],
    }
}

/// The time `n / |trace J|` in which the reaction damps the n species on average, at the state into which
/// the search has laid its structure.
fn damping_time(cell: &Cell) -> f64 {
    let background = cell.retries.nucleus.as_ref().map(|it| &it.background);
    let state = cell.scales.states.iter().find(|it| Some(&it.values) == background);
    let time = state.map(|it| it.values.len() as f64 / it.jacobian.trace().abs());
    time.filter(|it| it.is_finite()).unwrap_or_default()
}

/// Whether forward Euler has made a checkerboard, or has kept the field from a uniform state that is
/// stable in the equations themselves, and whose value the measured species has passed through.
fn is_made_by_euler(spec: &Spec, cell: &Cell, row: &Row) -> bool {
    let (uniform, motion) = (UniformStates::new(spec, cell), &row.features.motion);
    let [low, excursion] = [motion.excursion_low, motion.excursion].map(Option::unwrap_or_default);
    let is_destabilised = |state: &State| {
        (low..=low + excursion).contains(&state.values[spec.measured()])
            && state.stability() == Stability::Stable
            && uniform.growth(state) > 0.0
    };
    cell.numerics.integrator == Integrator::Euler
        && (row.regime.caveat == Some(Caveat::Checkerboard)
            || uniform.states.iter().any(is_destabilised))
}

/// Whether part of `start` lies at an unstable state, where a spectral scheme's rounding errors
/// would have had time to grow. Those errors are as large there as anywhere in the domain.
fn amplifies_rounding(spec: &Spec, cell: &Cell, start: &Field) -> bool {
    let rounding = 100.0 * cell.numerics.precision.epsilon();
    let rate = UniformStates::new(spec, cell).invasion_rate(start, rounding);
    rate * cell.numerics.time > (VISIBLE / rounding).ln()
}

/// Whether float32 is too short for this cell's values. Either a species varies by so small a share of
/// its size that a stage's change is rounded away, or its square leaves the range of float32.
fn outgrows_float32(spec: &Spec, cell: &Cell, row: &Row, start: &Field) -> bool {
    let size = |values: &[f64]| values.iter().fold(0.0, |size, value| value.abs().max(size));
    let is_extreme = |size: f64| size > 0.0 && !SINGLE_SIZES.contains(&size);
    let (excursion, measured) =
        (row.features.motion.excursion.unwrap_or_default(), start.species(spec.measured()));
    start.each_species().map(size).any(is_extreme)
        || row.status == Status::Complete
            && excursion > 0.0
            && spec.loses_changes_of(cell, excursion / size(measured))
}

/// How far the error of the mesh has carried any concentration below zero, as a fraction of its range
/// or its span. It is 0 if the start, the walls or cross-diffusion may have done so themselves.
fn undershoot(
    spec: &Spec,
    cell: &Cell,
    field: &Field,
    start: impl Fn() -> Result<Field>,
) -> Result<f64> {
    let depth =
        |([low, high], span): ([f32; 2], &f64)| -f64::from(low) / f64::from(high - low).max(*span);
    if field.values.iter().all(|&value| value >= 0.0) {
        return Ok(0.0);
    }
    // A structure of the search has stretched the cell's spans to its height, which may have gone.
    let own = cell.retries.has_structure().then(|| spec.scales(&cell.parameters.values));
    let spans = &own.as_ref().unwrap_or(&cell.scales).spans;
    let deepest = |field| ranges_of(field).into_iter().zip(spans).map(depth).fold(0.0, f64::max);
    let (found, inputs) = (deepest(field), spec.inputs(&cell.parameters.values));
    let is_spurious = found > ROUGH
        && cell.scales.spans.len() > 1
        && spec.model.is_reaction_diffusion()
        && spec.model.is_homogeneous()
        && !(spec.model.walls.are_general && spec.model.has_open_walls())
        && cell.parameters.walls.iter().all(|&wall| wall >= 0.0)
        && spec.model.transport(&inputs).is_diagonal()
        && cell.scales.are_concentrations(&spec.model, &inputs)
        && deepest(&start()?) < ROUGH / 10.0;
    Ok(if is_spurious { found } else { 0.0 })
}

/// Returns the greatest roughness of any species.
fn roughness(spec: &Spec, cell: &Cell, field: &Field) -> f64 {
    let analyser = cell.analyser(spec, 0.0);
    let of_species = |(species, level): (usize, &f64)| {
        let values = field.narrow(species);
        let [low, high] = range(&values);
        // A switch in the reaction leaves true jumps in a species that does not diffuse.
        let is_smooth =
            !spec.model.has_steps() || cell.scales.typical.transport.spread(species, 1.0) > 0.0;
        if is_smooth && high - low > RIPPLES * level { analyser.roughness(&values) } else { 0.0 }
    };
    cell.scales.spans.iter().enumerate().map(of_species).fold(0.0, f64::max)
}

/// Returns whether the final field evolves differently with dt / 2. A step that is too long for a
/// pattern's peaks can cap them without diverging, and so turn spots into worms. With half the
/// step, the peaks grow again at once.
fn fails_step_halving(spec: &Spec, cell: &Cell, field: &Field) -> Result<bool> {
    let (dt, species) = (cell.parameters.dt, spec.measured());
    let steps = (TRIAL_INTERVALS * cell.numerics.interval / dt).ceil().min(cell.steps()) as u32;
    let mut engine = InstructionSet::best().engine(&Scheme::of(&spec.alike(&cell.numerics)), 1);
    let mut after = |parts: u32| {
        let first_step = cell.steps() as u64 * u64::from(parts);
        let parameters = Parameters { dt: dt / f64::from(parts), first_step, ..cell.for_engine() };
        advance_alone(&mut *engine, &parameters, field, steps.saturating_mul(parts))
    };
    let (whole, halved) = (after(1)?, after(2)?);
    let distance = |other: &Field| {
        let gaps = halved.species(species).iter().zip(other.species(species));
        (gaps.map(|(a, b)| (a - b).powi(2)).sum::<f64>() / field.mesh.points() as f64).sqrt()
    };
    let spread = Level::of(&field.narrow(species)).std.unwrap_or_default();
    let allowed =
        OF_CHANGE * distance(field) + OF_SPREAD * spread + OF_SIZE * cell.scales.spans[species];
    Ok(distance(&whole) > allowed)
}
