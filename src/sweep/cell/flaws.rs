//! Checks from a cell's final field whether its mesh, its time step and its final time were
//! adequate.

use crate::classify::patterns;
use crate::domain::Field;
use crate::engine::cpu::InstructionSet;
use crate::engine::{Scheme, advance_alone};
use crate::error::Result;
use crate::measure::{Analyser, Level, range};
use crate::model::Parameters;
use crate::spec::{Cell, Flaw, Spec};
use crate::store::{Row, Status};

/// The mesh is too coarse if more than this fraction of a species' squared gradient lies at
/// wavelengths under 3 dx.
const ROUGH: f64 = 0.02;
/// Above this fraction, the remedy for a coarse mesh is applied twice at once.
const VERY_ROUGH: f64 = 0.1;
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

/// The flaws of the attempt that gave `row` and `field`, worst first.
pub(crate) fn of(spec: &Spec, cell: &Cell, row: &Row, field: &Field) -> Result<Vec<Flaw>> {
    match row.status {
        Status::Diverged => return Ok(vec![Flaw::Diverged]),
        Status::Complete if cell.steps() > 0.0 && spec.protocol.is_none() => {}
        _ => return Ok(Vec::new()),
    }
    let roughness = roughness(cell, field);
    let found = [
        (Flaw::CoarseMesh, roughness > ROUGH),
        (Flaw::CoarseMesh, roughness > VERY_ROUGH),
        (Flaw::LongStep, fails_step_halving(spec, cell, field)?),
        (Flaw::Unsettled, patterns::is_unsettled(&row.pattern)),
    ];
    Ok(found.into_iter().filter_map(|(flaw, is_found)| is_found.then_some(flaw)).collect())
}

/// Returns the greatest roughness of any species.
fn roughness(cell: &Cell, field: &Field) -> f64 {
    let analyser = Analyser::on(&cell.numerics.grid);
    let of_species = |(species, level): (usize, &f64)| {
        let values = field.narrow(species);
        let [low, high] = range(&values);
        if high - low > RIPPLES * level { analyser.roughness(&values) } else { 0.0 }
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
        let parameters = Parameters { dt: dt / f64::from(parts), ..cell.for_engine() };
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
