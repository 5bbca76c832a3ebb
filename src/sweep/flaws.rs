//! Whether a cell's numerics held up, judged from its final field.

use std::f64::consts::TAU;

use crate::classify::patterns;
use crate::domain::{Field, Integrator};
use crate::expression::Inputs;
use crate::measure::{Analyser, range};
use crate::spec::{Cell, Flaw, Spec};
use crate::stability::State;
use crate::store::{Row, Status};

/// The most of a species' squared gradient that may lie at wavelengths under three mesh spacings.
const ROUGH: f64 = 0.02;
/// A species that is rougher than this takes two finer meshes at once.
const VERY_ROUGH: f64 = 0.1;
/// One that varies by less than this share of its size has only ripples.
const RIPPLES: f64 = 0.01;
/// The most that the reaction's fastest rate may be, times the step. Euler is stable up to 2, and
/// ETDRK4 up to 2.8.
const EULER_STIFFNESS: f64 = 0.5;
const SPECTRAL_STIFFNESS: f64 = 2.5;
/// The points at which that rate is taken, beside the extremes of each species.
const PROBES: usize = 251;

/// The flaws of the attempt that gave `row` and `field`, worst first.
pub(super) fn of(spec: &Spec, cell: &Cell, row: &Row, field: &Field) -> Vec<Flaw> {
    match row.status {
        Status::Diverged => return vec![Flaw::Diverged],
        Status::StoppedEarly => return Vec::new(),
        Status::Complete if cell.steps() == 0.0 || spec.is_gray_scott() => return Vec::new(),
        Status::Complete => {}
    }
    let roughness = roughness(cell, field);
    let limit = match cell.numerics.integrator {
        Integrator::Euler => EULER_STIFFNESS,
        Integrator::Etdrk4 => SPECTRAL_STIFFNESS,
    };
    let found = [
        (Flaw::CoarseMesh, roughness > ROUGH),
        (Flaw::CoarseMesh, roughness > VERY_ROUGH),
        (Flaw::LongStep, stiffness(spec, cell, field) * cell.parameters.dt > limit),
        (Flaw::Unsettled, patterns::is_unsettled(&row.pattern)),
    ];
    found.into_iter().filter_map(|(flaw, is_found)| is_found.then_some(flaw)).collect()
}

/// That of the roughest species.
fn roughness(cell: &Cell, field: &Field) -> f64 {
    let analyser = Analyser::on(&cell.numerics.grid);
    let of_species = |(species, level): (usize, &f64)| {
        let values = field.narrow(species);
        let [low, high] = range(&values);
        if high - low > RIPPLES * level { analyser.roughness(&values) } else { 0.0 }
    };
    cell.scales.spans.iter().enumerate().map(of_species).fold(0.0, f64::max)
}

/// The fastest rate of the reaction in `field`. A step of ETDRK4 spreads what it gains at a peak
/// over all that the species diffuses through, and feels the rate that much less.
fn stiffness(spec: &Spec, cell: &Cell, field: &Field) -> f64 {
    let (grid, points) = (&cell.numerics.grid, 0..field.mesh.points());
    let extremes = field.each_species().flat_map(|values| {
        let order = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
        [points.clone().min_by(order), points.clone().max_by(order)]
    });
    let diffusivities =
        spec.model.transport(&grid.inputs(&cell.parameters.values)).diffusion.diagonal();
    let peak = 2.0 * TAU / cell.scales.length;
    let rate = |point: usize| {
        let values: Vec<_> = field.each_species().map(|values| values[point]).collect();
        let inputs = Inputs {
            species: &values,
            position: grid.position(point),
            ..grid.inputs(&cell.parameters.values)
        };
        let mut jacobian = spec.model.jacobian(&inputs);
        if cell.numerics.integrator == Integrator::Etdrk4 {
            for (mut row, diffusivity) in jacobian.row_iter_mut().zip(&diffusivities) {
                row /= 1.0 + diffusivity * peak * peak * cell.parameters.dt;
            }
        }
        State { values, jacobian }.spectral_radius()
    };
    let spread = points.clone().step_by(points.len().div_ceil(PROBES));
    extremes.flatten().chain(spread).map(rate).fold(0.0, f64::max)
}
