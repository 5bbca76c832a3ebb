//! Chooses a cell's domain length and mesh.

use super::{Chooser, ROUNDING, SIDES, short};
use crate::domain::{Grid, Integrator, Mesh};
use crate::model::Parameters;
use crate::spec::{Cell, Nucleus, Spec};
use crate::stability::Scales;

/// A first attempt uses one of this many smallest `SIDES` if it can shorten the domain instead.
const USUAL_SIDES: usize = 3;
/// The sides of the meshes for domains that are much shorter than usual.
const SMALL_SIDES: [usize; 3] = [16, 32, 64];
/// The usual length of a domain in wavelengths, and the least length to which it is shortened in
/// order to resolve sharp fronts.
const WAVELENGTHS: f64 = 10.0;
const FEWEST_WAVELENGTHS: f64 = 4.0;
const POINTS_PER_WAVELENGTH: f64 = 12.5;
/// The widest spacing in front widths, under any scheme but forward Euler.
const FRONTS_PER_SPACING: f64 = 1.25;
/// When a given mesh proves too coarse, its domain is shortened so that dx falls by this factor.
pub(super) const FINER: f64 = 1.5;
/// A fixed step is chosen far below the stability limit of the uniform states, to allow for a pattern's
/// peaks. A structure's own stiffness needs less room, by this factor.
const SPARE_STEPS: f64 = 20.0;

impl Nucleus {
    /// Replaces the scales of linear theory, which know nothing of a large disturbance, by its own.
    pub fn rescale(&self, scales: &mut Scales) {
        let Some(structure) = &self.structure else { return };
        for ((span, level), rises) in
            scales.spans.iter_mut().zip(&mut scales.levels).zip(&structure.profile)
        {
            let height = rises.iter().fold(*span, |height, rise| rise.abs().max(height));
            *level = if span == level { height } else { *level };
            *span = height;
        }
        scales.length = structure.length / WAVELENGTHS;
        scales.front = Some(structure.spacing / FRONTS_PER_SPACING);
        scales.has_wavelength = false;
        (scales.time, scales.growth) = (structure.interval, None);
        scales.stiffness = scales.stiffness.max(structure.stiffness / SPARE_STEPS);
    }
}

impl Spec {
    /// The spacing of a cell's mesh, as a multiple of the widest that its protocol or its scales ask for.
    pub fn coarseness(&self, cell: &Cell) -> f64 {
        let Cell { numerics, scales, retries, parameters: Parameters { values, .. }, .. } = cell;
        let widest = match self.profile.zip(self.protocol) {
            Some((profile, protocol)) => {
                let diffusivity = values[profile.sizing_diffusivity];
                protocol.grid.dx() * profile.relative_length(protocol, diffusivity)
            }
            None if scales.front.is_none() && !scales.has_wavelength => f64::INFINITY,
            None => {
                let start = &self.starts[cell.start];
                Chooser { spec: self, values, scales, start, retries, given_dt: None }
                    .widest_spacing(numerics.integrator)
            }
        };
        numerics.grid.dx() / widest
    }
}

impl Chooser<'_> {
    pub(super) fn grid(&self, integrator: Integrator) -> Grid {
        let (spec, wavelength) = (self.spec, self.scales.length);
        let (grid, finer) = (spec.grid_at(self.values), self.retries.refinements());
        let spacing = || self.widest_spacing(integrator);
        let on_sides = |length: f64, most: usize| {
            let coarse =
                SIDES.partition_point(|&side| side as f64 * spacing() < length * (1.0 - ROUNDING));
            let rung = coarse.min(most - 1) + finer as usize;
            Grid { mesh: Mesh::square(SIDES[rung.min(SIDES.len() - 1)]), length, ..grid }
        };
        match (spec.automatic.size, spec.automatic.length) {
            _ if spec.settings.first_size.is_some() => self.grown_grid(),
            (false, false) => grid,
            // The short domains of a swept length would be needlessly stiff on the usual meshes.
            (true, false)
                if finer == 0
                    && spec.has_many_lengths()
                    && spec.model.shape.is_none()
                    && self.start.is_noise()
                    && let Some(side) = SMALL_SIDES
                        .into_iter()
                        .find(|&side| side as f64 * spacing() > 2.0 * grid.length) =>
            {
                Grid { mesh: Mesh::square(side), ..grid }
            }
            (true, false) => on_sides(grid.length, SIDES.len()),
            // The search has chosen the length, within what the largest mesh can hold.
            (true, true) if self.retries.has_structure() => {
                on_sides(short(WAVELENGTHS * wavelength), SIDES.len())
            }
            (true, true) => {
                let affordable = SIDES[USUAL_SIDES - 1] as f64 * spacing();
                let length =
                    affordable.clamp(FEWEST_WAVELENGTHS * wavelength, WAVELENGTHS * wavelength);
                on_sides(short(length), USUAL_SIDES)
            }
            (false, true) => {
                let longest = grid.mesh.longest() as f64;
                let dx = spacing().min(WAVELENGTHS * wavelength / longest) / FINER.powi(finer);
                Grid { length: short(grid.mesh.nx as f64 * dx), ..grid }
            }
        }
    }

    /// Returns the largest dx that resolves the wavelength and the fronts. For finite differences it also keeps
    /// the cell Peclet number `|v| dx / D` at most 2, so that central differences do not oscillate.
    pub(super) fn widest_spacing(&self, integrator: Integrator) -> f64 {
        let front = self.scales.front.unwrap_or(f64::INFINITY);
        let of_wavelength = self.scales.length / POINTS_PER_WAVELENGTH;
        if integrator == Integrator::Etdrk4 {
            return of_wavelength.min(FRONTS_PER_SPACING * front);
        }
        let is_compact =
            integrator == Integrator::Adaptive && self.spec.model.needs_compact_differences();
        let of_wavelength = if is_compact || self.spec.model.order() > 2 {
            of_wavelength / FINER
        } else {
            of_wavelength
        };
        let (transport, fronts) = (
            self.transport(),
            if integrator == Integrator::Euler || is_compact { 0.8 } else { FRONTS_PER_SPACING },
        );
        let smooth = transport.advection.iter().flat_map(|speeds| {
            let own = |species| {
                2.0 * transport.diffusion[(species, species)] / speeds[(species, species)].abs()
            };
            (0..speeds.nrows()).map(own).collect::<Vec<_>>()
        });
        smooth
            .filter(|&dx| dx.is_normal() && dx > 0.0)
            .fold(of_wavelength.min(fronts * front), f64::min)
    }
}
