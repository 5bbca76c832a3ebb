//! Refusing a spec whose parts do not fit together, or that is past a limit. The rest of the code
//! relies on all of this, so even a stored spec must meet it.

use super::limits::{
    MAX_CELLS, MAX_FRAMES, MAX_MAGNITUDE, MAX_REFINE, MAX_SIDE, MAX_TRACKED, MIN_MAGNITUDE,
    TOLERANCES,
};
use super::reading::{Setting, text};
use super::settings::invalid;
use super::values::{Values, non_negative, not_a_range};
use super::{Spec, Start, Study};
use crate::domain::{Boundary, Integrator};
use crate::error::{Error, Result, bad_input};
use crate::profile::MAP_AXES;
use crate::profiles::PROFILES;

impl Spec {
    pub(super) fn check(&self) -> Result<()> {
        self.check_signs()?;
        self.check_axes()?;
        self.check_size()?;
        self.check_growth()?;
        self.check_frames()?;
        self.check_burn_in()?;
        self.check_tracking()?;
        self.check_tolerance()?;
        self.check_starts()?;
        self.check_study()
    }

    /// Returns an error about the values of an axis, which names the flag that gives them.
    pub(super) fn invalid_axis(&self, axis: usize, problem: String) -> Error {
        match self.named_parameters().get(axis) {
            _ if axis == self.dt_axis() => invalid("dt", problem),
            _ if self.is_setting(axis) => invalid(&self.axes[axis].name, problem),
            Some(named) => invalid(named.flag, problem),
            None => invalid("set", format!("for {}, {problem}", self.axes[axis].name)),
        }
    }

    pub fn check_signs(&self) -> Result<()> {
        for axis in (0..self.named_parameters().len()).chain([self.dt_axis()]) {
            let Some(given) = &self.axes[axis].given else { continue };
            let ends =
                if let Values::Span(span) = given { span.ends.into() } else { given.listed() };
            for value in ends
                .into_iter()
                .filter(|&it| it != 0.0 && !(MIN_MAGNITUDE..=MAX_MAGNITUDE).contains(&it))
            {
                let written = if value.abs() < 1e-9 || value.abs() > 1e9 {
                    format!("{value:e}")
                } else {
                    value.to_string()
                };
                non_negative(&written).map_err(|why| self.invalid_axis(axis, why))?;
            }
        }
        if self.values_of(self.dt_axis()).first() == Some(&0.0) {
            return Err(invalid("dt", "0 is not allowed; give a positive value"));
        }
        Ok(())
    }

    fn check_axes(&self) -> Result<()> {
        for axis in self.free_axes().filter(|_| self.sample.is_none()) {
            if let Some(span @ Values::Span(_)) = &self.axes[axis].given {
                return Err(self.invalid_axis(axis, not_a_range(&text(&span.write()))));
            }
        }
        // Only the two parameters of a profile's map can be without a value here.
        let [first, second, ..] = self.named_parameters() else { return Ok(()) };
        let (first, second) = (first.flag, second.flag);
        let lacks =
            |axis: usize| self.model.parameters[axis].is_free && self.axes[axis].values.is_empty();
        let is_listed =
            |axis: usize| self.listed.first().is_some_and(|listed| listed.own[axis].is_some());
        let is_half_a_grid = self.plane == MAP_AXES && lacks(0) != lacks(1);
        match MAP_AXES.map(|axis| lacks(axis) && (is_half_a_grid || !is_listed(axis))) {
            [false, false] => Ok(()),
            [false, true] => Err(bad_input!("--{first} needs --{second} as well")),
            [true, false] => Err(bad_input!("--{second} needs --{first} as well")),
            [true, true] => Err(bad_input!(
                "there is nothing to sweep; give --{first} and --{second}, --points FILE, or a --model"
            )),
        }
    }

    fn check_size(&self) -> Result<()> {
        let [slow, fast] = self.grid_axes();
        let points = slow.len().saturating_mul(fast.len()).saturating_add(self.listed.len());
        let walks = 1 + usize::from(self.is_path());
        check_cells(points.saturating_mul(self.cells_per_point()).saturating_mul(walks))?;
        let mesh = self.grid.mesh;
        if self.verify && mesh.longest() > MAX_SIDE / 2 {
            return Err(invalid(
                "verify",
                format!("twice {mesh} is over the limit of {MAX_SIDE} points a side"),
            ));
        }
        if mesh.longest() > MAX_SIDE {
            return Err(invalid(
                "size",
                format!("{mesh} is over the limit of {MAX_SIDE} points a side"),
            ));
        }
        Ok(())
    }

    fn check_frames(&self) -> Result<()> {
        let Some(every) = self.save_every.filter(|_| !self.automatic.frames) else { return Ok(()) };
        if self.swept_axis("time").is_some() {
            return Err(invalid(
                "save_every",
                "the frames already show every time; give one --time",
            ));
        }
        if self.time / every > MAX_FRAMES as f64 {
            let problem = format!(
                "{every} gives over {MAX_FRAMES} frames a cell, which is the limit; save less often"
            );
            return Err(invalid("save_every", problem));
        }
        let is_uneven = |dt: &f64| ((every / dt).round() * dt / every - 1.0).abs() > 1e-9;
        match self.values_of(self.dt_axis()).into_iter().find(is_uneven) {
            Some(dt) => Err(invalid(
                "save_every",
                format!(
                    "{every} is not a whole number of steps of dt = {dt}; give a multiple of it"
                ),
            )),
            None => Ok(()),
        }
    }

    fn check_burn_in(&self) -> Result<()> {
        let burn_in = self.burn_in;
        let problem = match self.save_every.filter(|_| !self.automatic.frames) {
            _ if burn_in == 0.0 => return Ok(()),
            None => "it needs a --save-every in time units".into(),
            Some(_) if burn_in > self.time => {
                format!("{burn_in} is past the end; give a --time that includes it")
            }
            Some(every) if (self.time_of_frame(0, every) / burn_in - 1.0).abs() > 1e-9 => {
                format!("{burn_in} is no multiple of --save-every {every}; give one")
            }
            Some(_) => return Ok(()),
        };
        Err(invalid("burn_in", problem))
    }

    fn check_tracking(&self) -> Result<()> {
        let problem = match self.track_every {
            Some(_) if self.track.is_empty() => "it needs --track as well".into(),
            Some(every) if self.time / every > MAX_TRACKED as f64 => format!(
                "{every} gives over {MAX_TRACKED} values a cell, which is the limit; track less often"
            ),
            _ => return Ok(()),
        };
        Err(invalid("track_every", problem))
    }

    fn check_tolerance(&self) -> Result<()> {
        let is_fixed = !self.automatic.scheme && self.integrator != Integrator::Adaptive;
        let problem = match self.settings.tolerance.map(|it| it.0) {
            Some(_) if is_fixed => {
                format!("{} takes fixed steps; use --scheme adaptive", self.integrator)
            }
            Some(tolerance) if !TOLERANCES.contains(&tolerance) => {
                format!("give a value from {:e} to {}", TOLERANCES.start(), TOLERANCES.end())
            }
            _ => return Ok(()),
        };
        Err(invalid("tolerance", problem))
    }

    fn check_starts(&self) -> Result<()> {
        let has_init = self.starts.contains(&Start::Init);
        let problem = match self.starts.iter().find_map(Start::named) {
            _ if self.starts.is_empty() => "the list is empty; name at least one start".into(),
            Some(start) if self.profile.is_none_or(|it| !it.starts.contains(start)) => {
                let owner =
                    PROFILES.iter().find(|it| it.starts.contains(start)).map_or("", |it| it.name);
                format!("{} belongs to the {owner} model; use noise, --init, or a file", start.name)
            }
            _ if has_init && self.model.starts.iter().all(Option::is_none) => {
                "the model has no [init]; give --init".into()
            }
            _ if !has_init && self.settings.init.is_some() => {
                "it leaves --init unused; leave one out, or add init to the list".into()
            }
            _ => return Ok(()),
        };
        Err(invalid("start", problem))
    }

    fn check_study(&self) -> Result<()> {
        let [slow, fast] = self.grid_axes().map(<[f64]>::len);
        let problem = match self.study {
            Study::Refinement(rounds) if rounds > MAX_REFINE => {
                return Err(invalid(
                    "refine",
                    format!("{rounds} is over the limit of {MAX_REFINE} rounds"),
                ));
            }
            Study::Refinement(_) if slow * fast < 2 => {
                "--refine needs a grid to halve; give one or two parameters a range"
            }
            Study::Path if slow.min(fast) > 1 || self.points().len() < 2 => {
                "--path needs a line of two or more stops; give a range to one parameter, name the one to walk with --plane, or list the stops with --points"
            }
            Study::SpatialMap(_)
                if !self.grid.boundary.are_all(Boundary::Neumann)
                    || self.grid.mesh.dimensions() != 2 =>
            {
                "--spatial-map needs a 2D mesh with closed walls; leave out --boundary, and give a --size such as 512"
            }
            Study::SpatialMap(_) if self.verify || self.lyapunov || self.early_stop => {
                "--spatial-map is an illustration; run it without --verify, --lyapunov and early_stop"
            }
            _ => return Ok(()),
        };
        Err(bad_input!("{problem}"))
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
