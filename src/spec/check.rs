//! Refusing a spec whose parts do not fit together, or that is past a limit.

use super::Spec;
use super::limits::{MAX_CELLS, MAX_FRAMES, MAX_REFINE, MAX_SIDE, MAX_STEPS};
use super::request::invalid;
use crate::error::{Result, bad_input};
use crate::model::Boundary;

impl Spec {
    pub(super) fn check(&self) -> Result<()> {
        self.check_size()?;
        self.check_stepping()?;
        self.check_frames()?;
        self.check_layout()
    }

    fn check_frames(&self) -> Result<()> {
        let Some(every) = self.save_every else { return Ok(()) };
        if self.time / every > MAX_FRAMES as f64 {
            return Err(invalid(
                "save_every",
                format!(
                    "{every} gives over {MAX_FRAMES} frames a cell, which is the limit; save less often"
                ),
            ));
        }
        match self.dt.iter().find(|&&dt| ((every / dt).round() * dt / every - 1.0).abs() > 1e-9) {
            Some(dt) => Err(invalid(
                "save_every",
                format!(
                    "{every} is not a whole number of steps of dt = {dt}; give a multiple of it"
                ),
            )),
            None => Ok(()),
        }
    }

    /// Refinement, a path and the spatial map each read the (F, k) axes in their own way.
    fn check_layout(&self) -> Result<()> {
        let (feeds, kills) = (self.feed.len(), self.kill.len());
        let problem = if self.refine > MAX_REFINE {
            return Err(invalid(
                "refine",
                format!("{} is over the limit of {MAX_REFINE} rounds", self.refine),
            ));
        } else if self.refine > 0 && self.path {
            "--refine and --path do not go together; give the path more stops instead"
        } else if self.refine > 0 && feeds * kills < 2 {
            "--refine needs a grid to halve; give --feed or --kill a range"
        } else if self.path && (feeds.min(kills) > 1 || self.points().len() < 2) {
            "--path needs a line of two or more stops; give a range to one of --feed and --kill, or list the stops with --points"
        } else if !self.spatial_map {
            return Ok(());
        } else if feeds > 2
            || kills > 2
            || !self.listed.is_empty()
            || self.feed.first() >= self.feed.last()
            || self.kill.first() >= self.kill.last()
        {
            "--spatial-map takes the two ends of each axis, in rising order, such as --feed 0.018:0.058 --kill 0.048:0.065"
        } else if self.grid.boundary != Boundary::Neumann || self.grid.mesh.dimensions() < 2 {
            "--spatial-map needs a 2D mesh with closed walls; leave out --boundary, and give a --size such as 512"
        } else if self.refine > 0 || self.path || self.verify || self.lyapunov || self.early_stop {
            "--spatial-map is an illustration; run it without --refine, --path, --verify, --lyapunov and early_stop"
        } else {
            return Ok(());
        };
        Err(bad_input!("{problem}"))
    }

    fn check_size(&self) -> Result<()> {
        match (self.feed.is_empty(), self.kill.is_empty()) {
            (false, true) => {
                return Err(bad_input!("--feed needs --kill as well, such as --kill 0.06"));
            }
            (true, false) => {
                return Err(bad_input!("--kill needs --feed as well, such as --feed 0.03"));
            }
            (true, true) if self.listed.is_empty() => {
                return Err(bad_input!(
                    "there is nothing to sweep; give --feed and --kill, or --points FILE"
                ));
            }
            _ => {}
        }
        let points =
            self.feed.len().saturating_mul(self.kill.len()).saturating_add(self.listed.len());
        let cells = points
            .saturating_mul(self.cells_per_point())
            .saturating_mul(1 + usize::from(self.path));
        if cells > MAX_CELLS {
            return Err(bad_input!(
                "{cells} cells are over the limit of {MAX_CELLS}; use coarser axes or split the sweep"
            ));
        }
        let mesh = self.grid.mesh;
        if self.verify && mesh.nx.max(mesh.ny) > MAX_SIDE / 2 {
            return Err(invalid(
                "verify",
                format!("twice {mesh} is over the limit of {MAX_SIDE} points a side"),
            ));
        }
        if mesh.nx.max(mesh.ny) > MAX_SIDE {
            return Err(invalid(
                "size",
                format!("{mesh} is over the limit of {MAX_SIDE} points a side"),
            ));
        }
        Ok(())
    }

    fn check_stepping(&self) -> Result<()> {
        let largest = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
        if self.noise.is_some_and(|noise| noise > 1.0) {
            return Err(invalid(
                "noise",
                "above 1 it makes concentrations negative; 0.01 means 1%",
            ));
        }
        for &dt in &self.dt {
            if dt == 0.0 {
                return Err(invalid("dt", "0 is not allowed; give a positive value"));
            }
            if self.time / dt > MAX_STEPS {
                return Err(bad_input!(
                    "time {} at dt = {dt} is over the limit of {MAX_STEPS:e} steps; lower --time or raise --dt",
                    self.time
                ));
            }
        }
        let feed = self.listed.iter().map(|rates| rates.feed).fold(largest(&self.feed), f64::max);
        let (dt, diffusivity) = (largest(&self.dt), largest(&self.du).max(largest(&self.dv)));
        let limit = self.grid.dt_limit(diffusivity, feed);
        if dt >= limit {
            return Err(bad_input!(
                "dt = {dt} is unstable with dx = {}, diffusion {diffusivity} and F = {feed}: the largest \
                 stable dt is {}. Lower --dt, or widen dx with a smaller --size or a larger --length",
                self.grid.dx(),
                just_below(limit)
            ));
        }
        Ok(())
    }
}

/// The largest number of four significant digits that is below `limit`.
fn just_below(limit: f64) -> String {
    let decimals = 3 - limit.log10().floor() as i32;
    let scale = 10f64.powi(decimals);
    format!("{:.*}", decimals.max(0) as usize, ((limit * scale).ceil() - 1.0) / scale)
}
