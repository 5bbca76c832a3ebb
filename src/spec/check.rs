//! Refusing a spec whose parts do not fit together, or that is past a limit.

use super::limits::{MAX_CELLS, MAX_FRAMES, MAX_REFINE, MAX_SIDE, MAX_STEPS};
use super::request::invalid;
use super::{Listed, Parameter, Spec};
use crate::error::{Result, bad_input};
use crate::model::{Boundary, Diffusion, Parameters, Protocol, Rates};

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
        let is_uneven = |dt: &f64| ((every / dt).round() * dt / every - 1.0).abs() > 1e-9;
        match self.values_of(Parameter::Dt).into_iter().find(is_uneven) {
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
        check_cells(cells)?;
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
        if self.noise.is_some_and(|noise| noise > 1.0) {
            return Err(invalid(
                "noise",
                "above 1 it makes concentrations negative; 0.01 means 1%",
            ));
        }
        for dt in self.values_of(Parameter::Dt) {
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
        // Stored runs were held only to this part of the limit, and must still open.
        self.check_dt(|rates| rates.feed)
    }

    /// What a new run must meet beyond what a stored one does.
    pub fn check_new(&self) -> Result<()> {
        self.check_dt(Rates::removal)
    }

    /// The cells that are nearest to being unstable: the grid's corner, and each listed point.
    fn stiffest(&self) -> impl Iterator<Item = Parameters> {
        let (du, dv, dt) = (largest(&self.du), largest(&self.dv), largest(&self.dt));
        let corner = Rates { feed: largest(&self.feed), kill: largest(&self.kill) };
        let corner = Parameters { rates: corner, diffusion: Diffusion { du, dv }, dt };
        let own = move |listed: &Listed| Parameters {
            rates: listed.rates,
            diffusion: Diffusion { du: listed.du.unwrap_or(du), dv: listed.dv.unwrap_or(dv) },
            dt: listed.dt.unwrap_or(dt),
        };
        self.listed.iter().map(own).chain(Some(corner).filter(|_| !self.feed.is_empty()))
    }

    /// Refuses a time step at which some cell is unstable, if v is lost at the rate `v_loss`.
    fn check_dt(&self, v_loss: fn(Rates) -> f64) -> Result<()> {
        let limit = |cell: &Parameters, v_loss: fn(Rates) -> f64| {
            let of_u = self.grid.dt_limit(cell.diffusion.du, cell.rates.feed);
            of_u.min(self.grid.dt_limit(cell.diffusion.dv, v_loss(cell.rates)))
        };
        let unstable = self.stiffest().filter(|cell| cell.dt >= limit(cell, v_loss));
        let limits = unstable.map(|cell| (limit(&cell, Rates::removal), cell));
        let Some((limit, worst)) = limits.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return Ok(());
        };
        let Parameters { diffusion: Diffusion { du, dv }, dt, .. } = worst;
        let aside = if self.protocol == Protocol::Sims && du == 1.0 {
            ". The sims protocol already holds Du = 1 and Dv = 0.5, scaled by the 0.3 of its kernel: leave out --du and --dv"
        } else {
            ""
        };
        Err(bad_input!(
            "dt = {dt} is unstable with dx = {}, Du = {du}, Dv = {dv} and these F and k: the largest \
             stable dt is {}. Lower --dt, or widen dx with a smaller --size or a larger --length{aside}",
            self.grid.dx(),
            just_below(limit)
        ))
    }
}

pub(super) fn check_cells(cells: usize) -> Result<()> {
    if cells > MAX_CELLS {
        return Err(bad_input!(
            "{cells} cells are over the limit of {MAX_CELLS}; use coarser axes or split the sweep"
        ));
    }
    Ok(())
}

fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}

/// The largest number of four significant digits that is below `limit`.
fn just_below(limit: f64) -> String {
    let decimals = 3 - limit.log10().floor() as i32;
    let scale = 10f64.powi(decimals);
    format!("{:.*}", decimals.max(0) as usize, ((limit * scale).ceil() - 1.0) / scale)
}
