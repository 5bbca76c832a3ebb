//! The meshes of a growing domain. A cell begins on the sweep's first mesh, and doubles it whenever the
//! true spacing would become too wide. Each mesh has a leg of the run.

use std::sync::Arc;

use super::retries::Leg;
use super::{Chooser, FINER, LARGEST_SIDE, SIDES};
use crate::domain::{Grid, Integrator, Mesh, Numerics, Tally};
use crate::error::Result;
use crate::spec::limits::MAX_SIDE;
use crate::spec::settings::invalid;
use crate::spec::{Retries, Spec, Start};

/// A mesh that is coarse from the start is kept until its true spacing has grown by this factor.
const SLACK: f64 = 1.25;
/// A leg ends at a multiple of this share of the run.
const GRAIN: f64 = 1.0 / 64.0;
/// The fewest points a side of an automatic first mesh.
const LEAST_SIDE: usize = 32;
/// The number of a sweep's cells by which its finest mesh is chosen.
const SAMPLED: usize = 64;

impl Chooser<'_> {
    fn first_grid(&self) -> Grid {
        Grid { mesh: self.spec.first_mesh(), ..self.spec.grid_at(self.values) }
    }

    /// For times that are spread over the run, the factor s and how often the mesh should have doubled by then.
    fn doublings(&self) -> Vec<([f64; 2], i32)> {
        let (spec, first) = (self.spec, self.first_grid());
        let mut widest =
            (self.widest_spacing(Integrator::Adaptive) / FINER).max(SLACK * first.dx());
        let is_fixed = spec.integrator == Integrator::Euler
            && !(spec.automatic.scheme && spec.protocol.is_some());
        if let Some(dt) = self.given_dt.filter(|_| is_fixed) {
            // A given step must still be stable just after the spacing has been halved.
            let share = dt / spec.euler_limit(&first, self.values);
            widest = widest
                .max(2.1 * first.dx() * share.powf(f64::from(spec.model.order().max(1)).recip()));
        }
        let mut most = 0;
        let doubled = |sample @ [_, size]: [f64; 2]| {
            most = ((size * first.dx() / widest).log2().ceil() as i32).max(most);
            (sample, most)
        };
        spec.model.sizes(self.values, spec.time_at(self.values)).into_iter().map(doubled).collect()
    }

    /// The legs of a cell with these `numerics`. The last mesh serves for the whole sampling window.
    pub(in crate::spec) fn growth_legs(&self, numerics: &Numerics) -> Vec<Leg> {
        let (samples, time) = (self.doublings(), numerics.time);
        let most =
            (self.spec.grid.mesh.longest() / self.spec.first_mesh().longest()).ilog2() as i32;
        let latest =
            1.0 - (Tally::CAPACITY as f64 * numerics.interval / time).min(0.5) - GRAIN / 2.0;
        let mut legs = Vec::new();
        for refinements in 0..=samples.last().map_or(-1, |it| it.1.min(most)) {
            let outgrown = samples.iter().find(|it| it.1.min(most) > refinements);
            let end = outgrown
                .map_or(1.0, |([at, _], _)| ((at / time).min(latest) / GRAIN).floor() * GRAIN);
            if end > legs.last().map_or(0.0, |leg: &Leg| leg.end) {
                legs.push(Leg { end, refinements });
            }
        }
        legs
    }

    /// The grid of the leg that is being run.
    pub(super) fn grown_grid(&self) -> Grid {
        let first = self.first_grid();
        Grid { mesh: first.mesh.resized(|len| len << self.retries.refinements()), ..first }
    }

    /// A grid with the least true spacing of the whole run, so that one fixed step serves every leg.
    pub(in crate::spec) fn tightest(&self, grid: &Grid) -> Grid {
        let (time, legs) = (self.spec.time_at(self.values), &self.retries.legs);
        let spacing = |[at, size]: [f64; 2]| {
            let leg = legs.iter().find(|leg| at < leg.end * time).or(legs.last());
            size / f64::from(1 << leg.map_or(0, |it| it.refinements))
        };
        let least =
            self.spec.model.sizes(self.values, time).into_iter().map(spacing).reduce(f64::min);
        least.map_or(*grid, |it| self.first_grid().stretched(it))
    }
}

impl Spec {
    /// The greatest factor by which the domain has grown in a cell with these `values`.
    pub(in crate::spec) fn greatest_size(&self, values: &[f64]) -> f64 {
        self.model.sizes(values, self.time_at(values)).iter().map(|it| it[1]).fold(1.0, f64::max)
    }

    /// Refuses a factor that is not positive throughout a cell's run, or that does not begin at 1.
    pub(in crate::spec) fn admit_growth(&self, values: &[f64]) -> Result<()> {
        let sizes = self.model.sizes(values, self.time_at(values));
        let problem = match (
            sizes.iter().find(|it| !(it[1] > 0.0 && it[1].is_finite())),
            sizes.first(),
        ) {
            (Some([time, size]), _) => format!(
                "the factor is {} at t = {}{}, and must be positive and finite; change it, or give a shorter --time",
                *size as f32,
                *time as f32,
                self.whereabouts(values)
            ),
            (_, Some([_, first])) if (first - 1.0).abs() > 1e-6 => format!(
                "the factor is {} at t = 0, and must begin at 1; divide it by that, and give the first length as --length",
                *first as f32
            ),
            _ if let Some(time) = self.model.singular_growth(values, self.time_at(values)) => {
                format!(
                    "at t = {}{} the factor jumps, touches 0 or changes infinitely fast, and it must be positive with a finite rate; write a jump as a steep tanh",
                    time as f32,
                    self.whereabouts(values)
                )
            }
            _ if self.model.growth.is_some() && self.grid.mesh.nx == 1 && self.grid.mesh.ny > 1 => {
                format!(
                    "--length is along x, so a line that grows must be too; give --size {}x1",
                    self.first_mesh().ny
                )
            }
            _ => return Ok(()),
        };
        Err(invalid("growth", problem))
    }

    /// Makes the mesh that has been given or chosen the first, and that of the sweep the finest that a cell needs.
    pub(in crate::spec) fn fix_growing_meshes(&mut self, is_size_chosen: bool) -> Result<()> {
        let Some(_) = self.model.growth.filter(|_| self.settings.first_size.is_none()) else {
            return Ok(());
        };
        let (points, retries) = (self.points(), &Retries::default());
        let count = points.len().saturating_mul(self.cells_per_point());
        let indices =
            (0..count).step_by(count.div_ceil(SAMPLED).max(1)).chain(count.checked_sub(1));
        let cells = Vec::from_iter(indices.map(|index| self.values_in(&points, index)));
        cells.iter().try_for_each(|(values, _)| self.admit_growth(values))?;
        // The most doublings that any cell needs by its end, or from the start for a spacing that suits it.
        let most = |spec: &Self, need: fn(&Chooser) -> i32| {
            let of_cell = |(values, given_dt): &(Vec<f64>, Option<f64>)| {
                let (scales, start) = (&spec.scales(values), &Start::Noise);
                need(&Chooser { spec, values, scales, start, retries, given_dt: *given_dt })
            };
            cells.iter().map(of_cell).fold(0, i32::max).min(32) as u32
        };
        if is_size_chosen {
            let size = cells.iter().map(|it| self.greatest_size(&it.0)).fold(1.0, f64::max);
            self.grid.mesh =
                Mesh::square((SIDES[0] >> (size.log2() as u32).min(8)).max(LEAST_SIDE));
            let lack = most(self, |it| {
                (it.first_grid().dx() / it.widest_spacing(Integrator::Adaptive)).log2().ceil()
                    as i32
            });
            self.grid.mesh = self.grid.mesh.resized(|len| (len << lack).min(LARGEST_SIDE));
        }
        let (first, doublings) =
            (self.grid.mesh, most(self, |it| it.doublings().last().map_or(0, |last| last.1)));
        self.grid.mesh = first.resized(|len| len << doublings);
        Arc::make_mut(&mut self.settings).first_size = Some(first);
        if self.grid.mesh.longest() > MAX_SIDE && doublings > 0 {
            return Err(invalid(
                "growth",
                format!(
                    "the grown domain would need a mesh of {}, which is over the limit of {MAX_SIDE} points a side; give a shorter --time or a smaller --length",
                    self.grid.mesh
                ),
            ));
        }
        Ok(())
    }

    /// Refuses the settings that growth rules out, and a first mesh from which doubling does not lead to the last.
    pub(in crate::spec) fn check_growth(&self) -> Result<()> {
        let (first, last) = (self.first_mesh(), self.grid.mesh);
        match self.model.growth {
            None if self.settings.first_size.is_some() => {
                Err(invalid("first_size", "it needs --growth"))
            }
            Some(_)
                if !(0..=MAX_SIDE.ilog2())
                    .any(|times| first.resized(|len| len.saturating_mul(1 << times)) == last) =>
            {
                Err(invalid(
                    "first_size",
                    format!(
                        "doubling {first} does not lead to {last}; give a --size that it leads to"
                    ),
                ))
            }
            _ => Ok(()),
        }
    }
}
