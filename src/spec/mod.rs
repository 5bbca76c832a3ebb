//! What the user asked for, validated, and its expansion into numbered cells.

pub(crate) mod axis;
mod check;
pub(crate) mod limits;
pub(crate) mod npy;
mod points;
mod preset;
mod request;
mod resolve;
mod shard;
mod start;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::error::{Result, WithPath, bad_input};
use crate::model::{Diffusion, Grid, Parameters, Protocol, Rates};
pub(crate) use preset::{PRESETS, named as preset};
pub(crate) use request::{Request, advice};
pub(crate) use resolve::size;
pub(crate) use shard::Shard;
pub(crate) use start::{Start, read_field};

/// A whole sweep, with every default filled in.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Spec {
    pub protocol: Protocol,
    pub grid: Grid,
    /// The axes of the (F, k) grid; both are empty if there is none.
    pub feed: Vec<f64>,
    pub kill: Vec<f64>,
    /// Points given one by one.
    pub listed: Vec<Rates>,
    pub du: Vec<f64>,
    pub dv: Vec<f64>,
    pub dt: Vec<f64>,
    pub time: f64,
    pub starts: Vec<Start>,
    /// `None` leaves each start its own.
    pub noise: Option<f64>,
    pub seed: u64,
    pub replicates: Range<u64>,
    pub early_stop: bool,
    pub lyapunov: bool,
    /// How many times the grid's spacing may be halved.
    pub refine: u32,
    pub verify: bool,
    /// Walk the points forth and back, each stop starting from the field of the one before.
    pub path: bool,
    /// One domain in which F and k run between the two values of their axes.
    pub spatial_map: bool,
    pub save_every: Option<f64>,
    pub shard: Option<Shard>,
}

/// One simulation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    pub id: usize,
    pub parameters: Parameters,
    /// An index into [`Spec::starts`].
    pub start: usize,
    pub replicate: u64,
}

impl Spec {
    /// The distinct (F, k) points: the grid with k varying fastest, then the listed ones. A path
    /// has every stop as it comes, and the spatial map has its centre.
    pub fn points(&self) -> Vec<Rates> {
        if let Some([low, high]) = self.spatial_ends() {
            let middle =
                |low, high| axis::float((axis::decimal(low) + axis::decimal(high)) / Decimal::TWO);
            return vec![Rates {
                feed: middle(low.feed, high.feed),
                kill: middle(low.kill, high.kill),
            }];
        }
        let grid = self
            .feed
            .iter()
            .flat_map(|&feed| self.kill.iter().map(move |&kill| Rates { feed, kill }));
        let all = grid.chain(self.listed.iter().copied());
        if self.path {
            return all.clone().chain(all.rev().skip(1)).collect();
        }
        let mut seen = HashSet::new();
        all.filter(|rates| seen.insert(rates.key())).collect()
    }

    /// The rates at the bottom left and the top right of the spatial map.
    pub fn spatial_ends(&self) -> Option<[Rates; 2]> {
        self.spatial_map
            .then(|| [0, 1].map(|end| Rates { feed: self.feed[end], kill: self.kill[end] }))
    }

    pub fn replicate_count(&self) -> usize {
        (self.replicates.end - self.replicates.start) as usize
    }

    /// How many consecutive cells share all of their parameters, and differ only in their start.
    pub fn ensemble_size(&self) -> usize {
        self.replicate_count() * self.starts.len()
    }

    /// How many frames each cell saves, of which the first is its start.
    pub fn frames(&self) -> usize {
        let last = |every: f64, dt: f64| ((self.time / dt).round() / (every / dt).round()) as usize;
        self.save_every
            .map_or(0, |every| self.dt.iter().map(|&dt| last(every, dt) + 1).max().unwrap_or(0))
    }

    /// The lengths of the other axes, from the one that varies fastest.
    fn other_axes(&self) -> [usize; 5] {
        [self.replicate_count(), self.starts.len(), self.dt.len(), self.dv.len(), self.du.len()]
    }

    /// How many cells there are at each (F, k).
    pub fn cells_per_point(&self) -> usize {
        self.other_axes().into_iter().fold(1, usize::saturating_mul)
    }

    /// Cell number `id` of a sweep over `points`.
    pub fn cell(&self, points: &[Rates], id: usize) -> Cell {
        let mut rest = id;
        let [replicate, start, dt, dv, du] = self.other_axes().map(|len| {
            let index = rest % len;
            rest /= len;
            index
        });
        let diffusion = Diffusion { du: self.du[du], dv: self.dv[dv] };
        Cell {
            id,
            parameters: Parameters { rates: points[rest], diffusion, dt: self.dt[dt] },
            start,
            replicate: self.replicates.start + replicate as u64,
        }
    }

    /// The spec in the form that a user writes, which resolves to this very spec again.
    pub fn to_json(&self) -> Value {
        let axis = |values: &[f64]| (!values.is_empty()).then(|| json!(values));
        let listed: Vec<_> = self.listed.iter().map(|rates| [rates.feed, rates.kill]).collect();
        let alone = self.replicates.start > 0;
        json!({
            "protocol": self.protocol.to_string(),
            "feed": axis(&self.feed),
            "kill": axis(&self.kill),
            "points": (!listed.is_empty()).then_some(listed),
            "size": self.grid.mesh.to_string(),
            "length": self.grid.length,
            "stencil": self.grid.stencil as u8,
            "boundary": self.grid.boundary.to_string(),
            "du": self.du,
            "dv": self.dv,
            "dt": self.dt,
            "time": self.time,
            "start": self.starts.iter().map(Start::to_string).collect::<Vec<_>>(),
            "noise": self.noise,
            "seed": self.seed,
            "replicates": (!alone).then_some(self.replicates.end),
            "replicate": alone.then_some(self.replicates.start),
            "early_stop": self.early_stop,
            "lyapunov": self.lyapunov,
            "refine": self.refine,
            "verify": self.verify,
            "path": self.path,
            "spatial_map": self.spatial_map,
            "save_every": self.save_every,
            "shard": self.shard.map(|shard| shard.to_string()),
        })
    }

    pub fn from_json(json: &Value) -> Result<Self> {
        let entries = json.as_object().ok_or_else(|| bad_input!("a spec must be a JSON object"))?;
        Request::from_entries(entries.clone())?.resolve()
    }
}

fn read_text(path: &Path) -> Result<String> {
    if std::fs::metadata(path).reading_input(path)?.len() > limits::MAX_TEXT_BYTES {
        return Err(bad_input!("{} is over the limit of 1 GiB; split the sweep", path.display()));
    }
    let bytes = std::fs::read(path).reading_input(path)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
