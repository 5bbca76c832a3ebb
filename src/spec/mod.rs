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
mod sheet;
mod start;
#[cfg(test)]
mod tests;
mod warnings;

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::error::{Result, WithPath, bad_input};
use crate::model::{Diffusion, Grid, Parameters, Protocol, Rates};
pub(crate) use points::{Listed, Parameter, free_name};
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
    pub listed: Vec<Listed>,
    /// These three are for the points that have none of their own.
    pub du: Vec<f64>,
    pub dv: Vec<f64>,
    pub dt: Vec<f64>,
    pub time: f64,
    pub starts: Vec<Start>,
    /// Whether built-in starts follow the diffusion length where the protocol's are out of scale.
    pub scale_start: bool,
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

/// A place in the (F, k) plane at which cells run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Point {
    pub rates: Rates,
    /// An index into [`Spec::listed`], if its row gives more than F and k.
    pub listed: Option<usize>,
}

impl From<Rates> for Point {
    fn from(rates: Rates) -> Self {
        Self { rates, listed: None }
    }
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
    /// The distinct points: the grid with k varying fastest, then the listed ones. A path
    /// has every stop as it comes, and the spatial map has its centre.
    pub fn points(&self) -> Vec<Point> {
        if let Some([low, high]) = self.spatial_ends() {
            let middle =
                |low, high| axis::float((axis::decimal(low) + axis::decimal(high)) / Decimal::TWO);
            let centre =
                Rates { feed: middle(low.feed, high.feed), kill: middle(low.kill, high.kill) };
            return vec![centre.into()];
        }
        let grid = self
            .feed
            .iter()
            .flat_map(|&feed| self.kill.iter().map(move |&kill| Rates { feed, kill }.into()));
        let listed = self.listed.iter().enumerate().map(|(index, listed)| Point {
            rates: listed.rates,
            listed: (!listed.is_plain()).then_some(index),
        });
        let all = grid.chain(listed);
        if self.path {
            return all.clone().chain(all.rev().skip(1)).collect();
        }
        let mut seen = HashSet::new();
        let row = |index: usize| self.listed[index].to_json().to_string();
        all.filter(|point| seen.insert((point.rates.key(), point.listed.map(row)))).collect()
    }

    /// The spec's own values of a parameter.
    fn axis(&self, parameter: Parameter) -> &[f64] {
        match parameter {
            Parameter::Feed => &self.feed,
            Parameter::Kill => &self.kill,
            Parameter::Du => &self.du,
            Parameter::Dv => &self.dv,
            Parameter::Dt => &self.dt,
        }
    }

    /// Every value that a parameter has in some cell, in rising order.
    pub fn values_of(&self, parameter: Parameter) -> Vec<f64> {
        let mut values: Vec<_> =
            self.listed.iter().filter_map(|listed| listed.own(parameter)).collect();
        if !self.feed.is_empty() || values.len() < self.listed.len() {
            values.extend(self.axis(parameter));
        }
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }

    /// This sweep at half of dx and a quarter of dt, without trajectories.
    pub fn refined(&self) -> Self {
        let mut spec = Self { grid: self.grid.halved(), save_every: None, ..self.clone() };
        let own = spec.listed.iter_mut().filter_map(|listed| listed.dt.as_mut());
        spec.dt.iter_mut().chain(own).for_each(|dt| *dt /= 4.0);
        spec
    }

    /// Whether `stored` is this sweep as it was run with the protocol's own start, or without the
    /// notes of its points. The first release had neither, and its runs must still resume.
    pub fn goes_on_as(&self, stored: &Self) -> bool {
        let mut spec = Self { scale_start: self.scale_start && stored.scale_start, ..self.clone() };
        if stored.listed.iter().all(Listed::is_plain) {
            spec.listed.iter_mut().for_each(|listed| listed.notes.clear());
        }
        spec == *stored
    }

    /// The rates at the bottom left and the top right of the spatial map.
    pub fn spatial_ends(&self) -> Option<[Rates; 2]> {
        self.spatial_map
            .then(|| [0, 1].map(|end| Rates { feed: self.feed[end], kill: self.kill[end] }))
    }

    /// The side of the `square` start of a cell in which v diffuses at `dv`. The others scale with it.
    pub fn square_side(&self, dv: f64) -> f64 {
        let scale = self.protocol.start_scale(dv).filter(|_| self.scale_start);
        self.protocol.settings().square_side * scale.unwrap_or(1.0)
    }

    /// A value of Dv with which the protocol's start is far out of scale, if there is one.
    fn out_of_scale_dv(&self) -> Option<f64> {
        let mut values = self.values_of(Parameter::Dv).into_iter();
        values.find(|&dv| self.protocol.start_scale(dv).is_some())
    }

    /// The other columns that the listed points came with.
    pub fn note_names(&self) -> impl Iterator<Item = &str> {
        self.listed.iter().take(1).flat_map(|listed| listed.notes.keys()).map(String::as_str)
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
        let most = |every| self.values_of(Parameter::Dt).iter().map(|&dt| last(every, dt)).max();
        self.save_every.and_then(most).map_or(0, |last| last + 1)
    }

    /// The lengths of the other axes, from the one that varies fastest.
    fn other_axes(&self) -> [usize; 5] {
        [self.replicate_count(), self.starts.len(), self.dt.len(), self.dv.len(), self.du.len()]
    }

    /// How many cells there are at each (F, k).
    pub fn cells_per_point(&self) -> usize {
        self.other_axes().into_iter().fold(1, usize::saturating_mul)
    }

    /// The cells of the grid that refinement would reach if it split everywhere.
    pub fn dense_cells(&self) -> usize {
        let side = |axis: &[f64]| (axis.len().saturating_sub(1) << self.refine) + 1;
        side(&self.feed) * side(&self.kill) * self.cells_per_point()
    }

    /// Cell number `id` of a sweep over `points`.
    pub fn cell(&self, points: &[Point], id: usize) -> Cell {
        let mut rest = id;
        let [replicate, start, dt, dv, du] = self.other_axes().map(|len| {
            let index = rest % len;
            rest /= len;
            index
        });
        let Point { rates, listed } = points[rest];
        let value = |parameter, index: usize| {
            let own = listed.and_then(|row| self.listed[row].own(parameter));
            own.unwrap_or(self.axis(parameter)[index])
        };
        let diffusion = Diffusion { du: value(Parameter::Du, du), dv: value(Parameter::Dv, dv) };
        Cell {
            id,
            parameters: Parameters { rates, diffusion, dt: value(Parameter::Dt, dt) },
            start,
            replicate: self.replicates.start + replicate as u64,
        }
    }

    /// The spec in the form that a user writes, which resolves to this very spec again.
    pub fn to_json(&self) -> Value {
        let axis = |values: &[f64]| (!values.is_empty()).then(|| json!(values));
        // A key would override the points' own values.
        let unless_own = |parameter| {
            let is_own = self.listed.iter().any(|listed| listed.own(parameter).is_some());
            (!is_own).then(|| self.axis(parameter))
        };
        let listed: Vec<_> = self.listed.iter().map(Listed::to_json).collect();
        let alone = self.replicates.start > 0;
        let mut json = json!({
            "protocol": self.protocol.to_string(),
            "feed": axis(&self.feed),
            "kill": axis(&self.kill),
            "points": (!listed.is_empty()).then_some(listed),
            "size": self.grid.mesh.to_string(),
            "length": self.grid.length,
            "stencil": self.grid.stencil as u8,
            "boundary": self.grid.boundary.to_string(),
            "du": unless_own(Parameter::Du),
            "dv": unless_own(Parameter::Dv),
            "dt": unless_own(Parameter::Dt),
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
        });
        if self.scale_start {
            json["scale_start"] = true.into();
        }
        json
    }

    pub fn from_json(json: &Value) -> Result<Self> {
        let entries = json.as_object().ok_or_else(|| bad_input!("a spec must be a JSON object"))?;
        Request::from_entries(entries.clone())?.stored().resolve()
    }
}

fn read_text(path: &Path) -> Result<String> {
    if std::fs::metadata(path).reading_input(path)?.len() > limits::MAX_TEXT_BYTES {
        return Err(bad_input!("{} is over the limit of 1 GiB; split the sweep", path.display()));
    }
    let bytes = std::fs::read(path).reading_input(path)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
