//! The velocity of a flat front between two stable uniform states.

use super::line::{LineKind, LineSetup, Lines, POINTS_PER_LENGTH, ticks_to_next_look};
use super::medium::Medium;
use crate::domain::Field;
use crate::error::Result;
use crate::stability::State;

const TOLERANCE: f64 = 0.004;
/// The front is followed until three successive velocities agree to this fraction, or it has moved
/// by the second fraction of the line, or for this many of the states' slowest times.
const AGREEMENT: f64 = 2e-3;
const FARTHEST: f64 = 0.3;
const LIFETIMES: f64 = 200.0;
/// A front stands still if it moves less than this many of the finest lengths in one finest time.
const STANDING: f64 = 1e-6;

/// The velocity with which `left` advances into `right`. Returns `None` if the step between them
/// diverges, or if nothing diffuses.
pub(super) fn velocity(
    lines: &mut Lines,
    medium: &Medium,
    [left, right]: [&State; 2],
) -> Result<Option<f64>> {
    let scales = [left, right].into_iter().filter_map(|state| medium.finest_scales(state));
    let Some([length, tick]) = scales.min_by(|a, b| a[0].total_cmp(&b[0])) else { return Ok(None) };
    let (mesh, dx) = (LineKind::Short.mesh(), length / POINTS_PER_LENGTH);
    let mut field = Field::uniform(mesh, &right.values);
    for (values, own) in field.each_species_mut().zip(&left.values) {
        for (point, value) in values.iter_mut().enumerate() {
            let ahead = (point as f64 + 0.5 - mesh.nx as f64 / 2.0) / POINTS_PER_LENGTH;
            *value += (own - *value) * (0.5 - 0.5 * (ahead / 1.5).tanh());
        }
    }
    let setup = LineSetup {
        parameters: medium.inputs.parameters,
        dimensions: 1,
        haste: None,
        dx,
        tick,
        tolerance: TOLERANCE,
    };
    lines.load(LineKind::Short, &setup, &field)?;

    // The front's place is the integral of a smooth step of the species that differs most.
    let gap = |species: &usize| {
        (left.values[*species] - right.values[*species]).abs() / medium.scales.spans[*species]
    };
    let species = (0..left.values.len()).max_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(0);
    let place = |field: &Field| {
        let share = |value: &f64| {
            (value - right.values[species]) / (left.values[species] - right.values[species])
        };
        let step = |share: f64| share * share * (3.0 - 2.0 * share);
        field.species(species).iter().map(|it| step(share(it).clamp(0.0, 1.0))).sum::<f64>()
    };
    let longest = LIFETIMES * left.slowest_time().max(right.slowest_time()).max(tick) / tick;
    let (mut time, mut before, mut velocities) = (0.0, place(&field), Vec::new());
    loop {
        let ticks = ticks_to_next_look(time);
        let now = place(&lines.advance(LineKind::Short, ticks)?);
        let velocity = (now - before) * dx / (f64::from(ticks) * tick);
        (time, before) = (time + f64::from(ticks), now);
        velocities.push(velocity);
        let agrees = |other: &f64| (other - velocity).abs() <= AGREEMENT * velocity.abs();
        let has_converged =
            velocities.last_chunk::<3>().is_some_and(|last| last.iter().all(agrees));
        if !now.is_finite() {
            return Ok(None);
        }
        if has_converged || time > longest || (now / mesh.nx as f64 - 0.5).abs() > FARTHEST {
            return Ok(Some(if velocity.abs() < STANDING * length / tick {
                0.0
            } else {
                velocity
            }));
        }
    }
}
