//! The checks that a new run must pass. A stored run is exempt, so adding a check here never makes
//! an existing run unreadable.

use std::collections::HashMap;

use rayon::prelude::*;

use super::automatic::Chooser;
use super::limits::{MAX_STEPS, MAX_TRACKED_NAMES};
use super::settings::invalid;
use super::{Cell, Retries, Spec, Study};
use crate::domain::{Integrator, Precision, Stencil};
use crate::error::{Result, bad_input};
use crate::model::Transport;
use crate::profile::MAP_AXES;
use crate::stability::{State, transports};

/// If a sweep has more parameter combinations than this, only the least and the greatest value of
/// each axis are checked.
const MOST_CHECKED: usize = 20_000;
/// The number of cells whose automatic time step is checked against the limit on steps.
const SAMPLED: usize = 16;
/// The number of parameter combinations that are examined for conserved sums.
const SAMPLED_SUMS: usize = 2000;
/// The names of the coordinate arrays in a Zarr group, which no species may take.
pub(super) const COORDINATES: [&str; 5] = ["cell", "time", "x", "y", "z"];

impl Spec {
    pub fn admit(&self) -> Result<()> {
        if self.noise.is_some_and(|noise| noise > 1.0) {
            return Err(invalid(
                "noise",
                "above 1 it makes concentrations negative; 0.01 means 1%",
            ));
        }
        if self.track.len() > MAX_TRACKED_NAMES {
            let count = self.track.len();
            return Err(invalid(
                "track",
                format!("{count} names are over the limit of {MAX_TRACKED_NAMES}"),
            ));
        }
        self.admit_species()?;
        self.admit_terms()?;
        let cells = self.combinations();
        self.admit_shapes(cells.iter().map(|(values, _)| &values[..]))?;
        cells
            .par_iter()
            .map(|(values, _)| {
                self.admit_growth(values)?;
                self.admit_constants(values).and_then(|()| self.admit_well_posed(values))
            })
            .collect::<Vec<_>>()
            .into_iter()
            .collect::<Result<()>>()?;
        let spread = cells.iter().step_by(cells.len().div_ceil(SAMPLED_SUMS).max(1));
        self.admit_totals(&Vec::from_iter(spread.map(|(values, _)| &values[..])))?;
        match self.integrator {
            // Where a protocol's own step is unstable, an automatic scheme takes adaptive ones.
            Integrator::Euler if self.automatic.scheme && self.protocol.is_some() => {}
            Integrator::Euler => self.admit_dt(&cells)?,
            Integrator::Etdrk4 => self.admit_spectral(&cells)?,
            Integrator::Adaptive => {}
        }
        let mut given = self.values_of(self.dt_axis()).into_iter();
        if let Some(dt) = given.find(|dt| self.time / dt > MAX_STEPS) {
            return Err(bad_input!(
                "time {} at dt = {dt} is over the limit of {MAX_STEPS:e} steps; lower --time or raise --dt",
                self.time
            ));
        }
        let is_endless = |cell: &Cell| cell.steps().max(self.expected_work(cell)) > MAX_STEPS;
        match self.some_cells(SAMPLED).into_iter().find(is_endless) {
            Some(cell) => Err(bad_input!(
                "{} would be over the limit of {MAX_STEPS:e} steps to reach t = {}; lower --time or use a coarser mesh",
                self.describe_cell(cell.id, &cell.parameters),
                cell.numerics.time
            )),
            None => Ok(()),
        }
    }

    fn admit_spectral(&self, cells: &[(Vec<f64>, Option<f64>)]) -> Result<()> {
        match cells.iter().find_map(|(values, _)| self.spectral_obstacle(values)) {
            Some(obstacle) => {
                Err(invalid("scheme", format!("etdrk4 cannot take {obstacle}; use euler")))
            }
            None => Ok(()),
        }
    }

    /// Refuses a species whose name cannot be the name of a folder in a Zarr group.
    fn admit_species(&self) -> Result<()> {
        let names = self.model.array_names();
        let species = names.iter().map(String::as_str);
        if let Some(name) = species.clone().find(|name| name.starts_with("__")) {
            return Err(bad_input!(
                "Zarr reserves the names that begin with __; rename the species {name}"
            ));
        }
        let clash =
            case_clash(COORDINATES.into_iter().chain(species.clone())).map(|[_, name]| name);
        let ignores_case = cfg!(any(windows, target_os = "macos"));
        match species
            .clone()
            .find(|name| {
                COORDINATES.contains(name) || names.iter().filter(|it| it == name).count() > 1
            })
            .or(clash.filter(|_| ignores_case))
        {
            Some(name) => Err(bad_input!(
                "the species {name} would share its name with another array of fields.zarr; rename it"
            )),
            None => Ok(()),
        }
    }

    /// Refuses float32 if a constant of the equations would overflow or underflow in it.
    fn admit_constants(&self, values: &[f64]) -> Result<()> {
        let is_single = self.precision == Precision::Single;
        let constants =
            if is_single { self.model.constants(&self.inputs(values)) } else { Vec::new() };
        match constants.into_iter().find(|it| it.is_normal() && !(*it as f32).is_normal()) {
            Some(constant) => Err(bad_input!(
                "the equations hold the constant {constant:e}{}, which is beyond float32; use --precision 64",
                self.whereabouts(values)
            )),
            None => Ok(()),
        }
    }

    /// Returns the parameter combinations to check, each with its dt if that is given.
    fn combinations(&self) -> Vec<(Vec<f64>, Option<f64>)> {
        let mut spec = Self { study: Study::Plain, ..self.clone() };
        if self.cell_count() / self.ensemble_size() > MOST_CHECKED {
            for axis in spec.axes.iter_mut().filter(|axis| axis.values.len() > 2) {
                axis.values.sort_by(f64::total_cmp);
                axis.values.drain(1..axis.values.len() - 1);
            }
        }
        let points = spec.points();
        let indices = (0..points.len() * spec.cells_per_point())
            .into_par_iter()
            .step_by(spec.ensemble_size());
        indices.map(|index| spec.values_in(&points, index)).collect()
    }

    /// Refuses equations under which ever shorter waves grow ever faster.
    pub fn admit_well_posed(&self, values: &[f64]) -> Result<()> {
        let (model, inputs) = (&self.model, self.inputs(values));
        let damps =
            |it: &Transport| it.is_diagonal() && it.diffusion.iter().all(|&entry| entry >= 0.0);
        if model.is_reaction_diffusion() && self.transports(values).iter().all(damps) {
            return Ok(());
        }
        let background = State::at(model, &inputs, self.scales(values).background().to_vec());
        let mut each =
            transports(model, &self.grid_at(values), values, &background.values).into_iter();
        if !each.any(|transport| State { transport, ..background.clone() }.is_ill_posed()) {
            return Ok(());
        }
        Err(bad_input!(
            "the equations are ill-posed{}: the shorter a wave, the faster it grows, without limit. Check the sign of the highest derivative, which damps short waves as +lap(u), -lap(lap(u)) or +lap(lap(lap(u)))",
            self.whereabouts(values)
        ))
    }

    /// Refuses the settings that the terms of the equations rule out.
    fn admit_terms(&self) -> Result<()> {
        let model = &self.model;
        if self.grid.stencil == Stencil::Nine && !model.has_euler_kernels(self.grid.boundary) {
            return Err(invalid(
                "stencil",
                "the 9-point one serves only reaction-diffusion equations of up to four species, in a fixed box with one kind of boundary; give --stencil 5",
            ));
        }
        if model.is_noisy() && self.integrator == Integrator::Adaptive {
            return Err(invalid(
                "scheme",
                "noise() needs fixed steps; leave out --scheme and --tolerance",
            ));
        }
        if model.is_noisy() && self.verify {
            return Err(invalid(
                "verify",
                "a finer mesh would have other noise; compare --replicates, and a smaller --dt",
            ));
        }
        Ok(())
    }

    /// Refuses a time step at which some cell is unstable.
    fn admit_dt(&self, cells: &[(Vec<f64>, Option<f64>)]) -> Result<()> {
        let grid_of = |values: &[f64], given_dt| {
            if !self.automatic.size && !self.automatic.length && self.model.growth.is_none() {
                return self.grid_at(values);
            }
            let (scales, retries) = (&self.scales(values), &Retries::default());
            let chooser =
                Chooser { spec: self, values, scales, start: &self.starts[0], retries, given_dt };
            chooser.tightest(&chooser.choose().0.grid)
        };
        let unstable = cells.par_iter().filter_map(|(values, given)| {
            let (dt, grid) = ((*given)?, grid_of(values, *given));
            Some((self.euler_limit(&grid, values), dt, values, grid))
                .filter(|&(limit, ..)| dt >= limit)
        });
        let Some((limit, dt, values, grid)) =
            unstable.min_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1)))
        else {
            return Ok(());
        };
        let pitfall = self.protocol.and_then(|protocol| protocol.pitfall);
        let pitfall = pitfall.filter(|(value, _)| values[MAP_AXES.len()..].contains(value));
        let aside = pitfall.map(|(_, advice)| format!(". {advice}")).unwrap_or_default();
        Err(bad_input!(
            "dt = {dt} is unstable with dx = {}{}: the largest stable dt is {}. Lower --dt or make it auto, or widen dx with a smaller --size or a larger --length{aside}",
            grid.dx(),
            self.whereabouts(values),
            just_below(limit)
        ))
    }

    pub(super) fn whereabouts(&self, values: &[f64]) -> String {
        let named: Vec<_> = self
            .axes
            .iter()
            .zip(values)
            .map(|(axis, value)| format!("{} = {value}", axis.name))
            .collect();
        if named.is_empty() { String::new() } else { format!(" at {}", named.join(", ")) }
    }
}

/// Returns the first two of `names` that differ only in case.
pub(crate) fn case_clash<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<[&'a str; 2]> {
    let mut seen = HashMap::new();
    names.into_iter().find_map(|name| Some([seen.insert(name.to_lowercase(), name)?, name]))
}

/// Formats the largest number of four significant digits that is below `limit`.
fn just_below(limit: f64) -> String {
    let decimals = 3 - limit.log10().floor() as i32;
    let scale = 10f64.powi(decimals);
    format!("{:.*}", decimals.max(0) as usize, ((limit * scale).ceil() - 1.0) / scale)
}
