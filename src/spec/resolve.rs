//! Reading a request's values, and filling in its defaults.

use std::ops::Range;
use std::path::Path;

use serde_json::{Value, json};

use super::check::check_cells;
use super::request::{Request, invalid, items, text};
use super::{Listed, Parameter, Spec, Start, axis, points, preset};
use crate::error::Result;
use crate::model::{Grid, Mesh, Parameters, Pattern, Protocol};

const WHOLE_NUMBER: &str = "a whole number of 0 or more";
/// The side of the spatial map, in mesh points.
const SPATIAL_MAP_SIDE: usize = 768;

/// Finds the spec of an earlier run, and the parameters of one of its cells.
pub(crate) type Lookup = fn(&Path, usize) -> Result<(Spec, Parameters)>;

impl Request {
    /// The spec of a request that takes nothing from an earlier run.
    pub fn resolve(&self) -> Result<Spec> {
        self.resolve_with(None)
    }

    /// The spec, in which a warm start supplies what is not given.
    pub fn resolve_with(&self, earlier: Option<Lookup>) -> Result<Spec> {
        self.count_first()?;
        let mut given = Parameter::OPTIONAL.to_vec();
        given.retain(|parameter| self.get(parameter.key()).is_some());
        let listed = self.get("points").map(|value| points::from_value(value, &given));
        let listed = listed.transpose()?.unwrap_or_default();
        let mut request = self.with_implied()?;
        let starts = request.convert("start", starts)?.unwrap_or_default();
        if let Some(earlier) = earlier
            && let Some((dir, cell)) = starts.iter().find_map(Start::run_and_cell)
        {
            request.inherit(&listed, || earlier(dir, cell))?;
        }
        let spec = request.read(listed)?;
        spec.check()?;
        Ok(spec)
    }

    /// Adds what a preset or the spatial map implies, where nothing else is given.
    fn with_implied(&self) -> Result<Self> {
        let mut request = self.clone();
        if let Some(preset) = self.convert("preset", |value| preset::named(&text(value)))? {
            if self.get("points").is_none() {
                request.suggest(json!({"feed": preset.feed, "kill": preset.kill}));
            }
            request.suggest(json!({"start": preset.start.to_string(), "seed": preset.seed, "time": preset.time}));
        }
        if self.switch("spatial_map")? {
            request.suggest(json!({
                "feed": [0.018, 0.058], "kill": [0.048, 0.065], "boundary": "neumann", "early_stop": false,
                "start": Pattern::Scatter.to_string(), "time": 20_000, "size": SPATIAL_MAP_SIDE,
            }));
            let dx = self.choose("protocol")?.unwrap_or(Protocol::Pearson).settings().grid.dx();
            let length = request.convert("size", size)?.map(|mesh| mesh.nx as f64 * dx);
            request.suggest(json!({"length": length}));
            for key in ["feed", "kill"] {
                let ends =
                    request.get(key).map(items).unwrap_or_default().join(",").replace(':', ",");
                request.set(key, ends);
            }
        }
        Ok(request)
    }

    /// Takes from a cell of an earlier run whatever is not given. Another protocol brings its own
    /// equations, but the field keeps its size.
    fn inherit(
        &mut self,
        listed: &[Listed],
        earlier: impl FnOnce() -> Result<(Spec, Parameters)>,
    ) -> Result<()> {
        let mut keys = vec!["size", "length"];
        if self.get("protocol").is_none() {
            keys.extend(["protocol", "stencil", "boundary", "du", "dv", "dt"]);
        }
        if self.get("points").is_none() {
            keys.extend(["feed", "kill"]);
        }
        keys.retain(|key| self.get(key).is_none());
        for parameter in Parameter::OPTIONAL {
            if listed.iter().any(|point| point.own(parameter).is_some()) {
                keys.retain(|&key| key != parameter.key());
            }
        }
        if keys.is_empty() {
            return Ok(());
        }
        let (spec, Parameters { rates, diffusion, dt }) = earlier()?;
        let mut values = spec.to_json();
        values["feed"] = rates.feed.into();
        values["kill"] = rates.kill.into();
        values["du"] = diffusion.du.into();
        values["dv"] = diffusion.dv.into();
        values["dt"] = dt.into();
        keys.into_iter().for_each(|key| self.set(key, values[key].clone()));
        Ok(())
    }

    /// Refuses axes that are too long together, without taking the time to list their values.
    fn count_first(&self) -> Result<()> {
        let lengths = ["feed", "kill", "du", "dv", "dt"]
            .map(|key| self.get(key).map_or(1, axis::least_count));
        check_cells(lengths.into_iter().fold(1, usize::saturating_mul))
    }

    fn read(&self, listed: Vec<Listed>) -> Result<Spec> {
        let protocol = self.choose("protocol")?.unwrap_or(Protocol::Pearson);
        let defaults = protocol.settings();
        let axis = |key, default: &[f64]| {
            Result::Ok(self.convert(key, axis::values)?.unwrap_or(default.to_vec()))
        };
        let number = |key, check: fn(&str) -> _| self.convert(key, |value| check(&text(value)));
        let starts = self.convert("start", starts)?.unwrap_or(vec![Start::Pattern(defaults.start)]);
        let save_every = number("save_every", axis::positive)?;
        let mut spec = Spec {
            protocol,
            grid: Grid {
                mesh: self.mesh(&starts)?.unwrap_or(defaults.grid.mesh),
                length: number("length", axis::positive)?.unwrap_or(defaults.grid.length),
                stencil: self.choose("stencil")?.unwrap_or(defaults.grid.stencil),
                boundary: self.choose("boundary")?.unwrap_or(defaults.grid.boundary),
            },
            feed: axis("feed", &[])?,
            kill: axis("kill", &[])?,
            listed,
            du: axis("du", &[defaults.diffusion.du])?,
            dv: axis("dv", &[defaults.diffusion.dv])?,
            dt: axis("dt", &[defaults.dt])?,
            time: number("time", axis::non_negative)?.unwrap_or(defaults.time),
            starts,
            scale_start: self.parse("scale_start", "true or false")?.unwrap_or(true),
            noise: number("noise", axis::non_negative)?,
            seed: self.parse("seed", WHOLE_NUMBER)?.unwrap_or(0),
            replicates: self.replicates()?,
            // A trajectory should have all of its frames.
            early_stop: self.parse("early_stop", "true or false")?.unwrap_or(save_every.is_none()),
            lyapunov: self.switch("lyapunov")?,
            refine: self.parse("refine", WHOLE_NUMBER)?.unwrap_or(0),
            verify: self.switch("verify")?,
            path: self.switch("path")?,
            spatial_map: self.switch("spatial_map")?,
            save_every,
            shard: self.parse("shard", "I/N with I from 0 to N - 1, such as 0/4")?,
        };
        spec.scale_start &= spec.out_of_scale_dv().is_some()
            && spec.starts.iter().filter_map(Start::pattern).any(Pattern::has_length);
        Ok(spec)
    }

    fn switch(&self, key: &str) -> Result<bool> {
        Ok(self.parse(key, "true or false")?.unwrap_or(false))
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
    for name in super::start::names(value) {
        let start = Start::parse(&name)?;
        if !starts.contains(&start) {
            starts.push(start);
        }
    }
    if starts.is_empty() {
        Err("the list is empty; name at least one start".into())
    } else {
        Ok(starts)
    }
}

pub(crate) fn size(value: &Value) -> std::result::Result<Mesh, String> {
    let text = items(value).join("x");
    let sides: Option<Vec<usize>> =
        text.split(['x', 'X']).map(|side| side.trim().parse().ok()).collect();
    match sides.as_deref() {
        Some(&[side]) if side > 0 => Ok(Mesh::square(side)),
        Some(&[nx, ny]) if nx > 0 && ny > 0 => Ok(Mesh { nx, ny }),
        _ => Err(format!("{value} is not a mesh; write 256, or nx by ny as 128x64")),
    }
}
