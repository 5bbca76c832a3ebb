//! Checking a request and filling in its protocol's defaults.

use std::ops::Range;

use serde_json::Value;

use super::limits::{MAX_CELLS, MAX_SIDE, MAX_STEPS};
use super::request::{Request, invalid, items, text};
use super::{Spec, Start, axis, points};
use crate::error::{Result, bad_input};
use crate::model::{Grid, Mesh, Protocol};

const WHOLE_NUMBER: &str = "a whole number of 0 or more";

impl Request {
    pub fn resolve(&self) -> Result<Spec> {
        let protocol = self.choose("protocol")?.unwrap_or(Protocol::Pearson);
        let defaults = protocol.settings();
        let axis = |key, default: &[f64]| Ok(self.convert(key, axis::values)?.unwrap_or(default.to_vec()));
        let number = |key, check: fn(&str) -> _| self.convert(key, |value| check(&text(value)));
        let starts = self.convert("start", starts)?.unwrap_or(vec![Start::Pattern(defaults.start)]);
        let spec = Spec {
            protocol,
            grid: Grid {
                mesh: self.mesh(&starts)?.unwrap_or(defaults.grid.mesh),
                length: number("length", axis::positive)?.unwrap_or(defaults.grid.length),
                stencil: self.choose("stencil")?.unwrap_or(defaults.grid.stencil),
                boundary: self.choose("boundary")?.unwrap_or(defaults.grid.boundary),
            },
            feed: axis("feed", &[])?,
            kill: axis("kill", &[])?,
            listed: self.get("points").map(points::from_value).transpose()?.unwrap_or_default(),
            du: axis("du", &[defaults.diffusion.du])?,
            dv: axis("dv", &[defaults.diffusion.dv])?,
            dt: axis("dt", &[defaults.dt])?,
            time: number("time", axis::non_negative)?.unwrap_or(defaults.time),
            starts,
            noise: number("noise", axis::non_negative)?,
            seed: self.parse("seed", WHOLE_NUMBER)?.unwrap_or(0),
            replicates: self.replicates()?,
            early_stop: self.parse("early_stop", "true or false")?.unwrap_or(true),
        };
        spec.check_size()?;
        spec.check_stepping()?;
        Ok(spec)
    }

    /// The mesh that was asked for, or else that of a stored start.
    fn mesh(&self, starts: &[Start]) -> Result<Option<Mesh>> {
        let mut mesh = self.convert("size", size)?;
        for start in starts {
            if mesh.is_none() {
                mesh = start.mesh()?;
            }
        }
        Ok(mesh)
    }

    fn replicates(&self) -> Result<Range<u64>> {
        let count = self.parse::<u32>("replicates", WHOLE_NUMBER)?.map(u64::from);
        match (self.parse::<u32>("replicate", WHOLE_NUMBER)?.map(u64::from), count) {
            (Some(index), _) => Ok(index..index + 1),
            (None, Some(0)) => Err(invalid("replicates", "0 would run nothing; give 1 or more")),
            (None, count) => Ok(0..count.unwrap_or(1)),
        }
    }
}

fn starts(value: &Value) -> std::result::Result<Vec<Start>, String> {
    let mut starts = Vec::new();
    for name in items(value) {
        let start = Start::parse(&name)?;
        if !starts.contains(&start) {
            starts.push(start);
        }
    }
    if starts.is_empty() { Err("the list is empty; name at least one start".into()) } else { Ok(starts) }
}

fn size(value: &Value) -> std::result::Result<Mesh, String> {
    let text = items(value).join("x");
    let sides: Option<Vec<usize>> = text.split(['x', 'X']).map(|side| side.trim().parse().ok()).collect();
    match sides.as_deref() {
        Some(&[side]) if side > 0 => Ok(Mesh::square(side)),
        Some(&[nx, ny]) if nx > 0 && ny > 0 => Ok(Mesh { nx, ny }),
        _ => Err(format!("{value} is not a mesh; write 256, or nx by ny as 128x64")),
    }
}

impl Spec {
    fn check_size(&self) -> Result<()> {
        match (self.feed.is_empty(), self.kill.is_empty()) {
            (false, true) => return Err(bad_input!("--feed needs --kill as well, such as --kill 0.06")),
            (true, false) => return Err(bad_input!("--kill needs --feed as well, such as --feed 0.03")),
            (true, true) if self.listed.is_empty() => {
                return Err(bad_input!("there is nothing to sweep; give --feed and --kill, or --points FILE"));
            }
            _ => {}
        }
        let points = self.feed.len().saturating_mul(self.kill.len()).saturating_add(self.listed.len());
        let cells = points.saturating_mul(self.cells_per_point());
        if cells > MAX_CELLS {
            return Err(bad_input!("{cells} cells are over the limit of {MAX_CELLS}; use coarser axes or split the sweep"));
        }
        let mesh = self.grid.mesh;
        if mesh.nx.max(mesh.ny) > MAX_SIDE {
            return Err(invalid("size", format!("{mesh} is over the limit of {MAX_SIDE} points a side")));
        }
        Ok(())
    }

    fn check_stepping(&self) -> Result<()> {
        let largest = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
        if self.noise.is_some_and(|noise| noise > 1.0) {
            return Err(invalid("noise", "above 1 it makes concentrations negative; 0.01 means 1%"));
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
