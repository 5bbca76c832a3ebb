//! What the user asked for, validated, and its expansion into numbered cells.

mod admission;
mod allotment;
mod automatic;
mod cells;
mod check;
mod decimal_mark;
mod implied;
mod json;
pub(crate) mod limits;
pub(crate) mod npy;
mod numbering;
pub(crate) mod picture;
mod points;
mod request;
mod resolve;
pub(crate) mod setting;
mod shard;
mod sheet;
mod start;
#[cfg(test)]
mod tests;
pub(crate) mod values;
mod warnings;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::domain::{Grid, Integrator, Numerics, Precision};
use crate::error::{Result, WithPath, bad_input};
use crate::expression::Inputs;
use crate::gray_scott::{self, Protocol};
use crate::memory::check_memory;
use crate::model::{Model, Table};
use crate::stability::Scales;
pub(crate) use admission::case_clash;
pub(crate) use automatic::{Automatic, Flaw, Retries};
pub(crate) use cells::{Cell, Point};
pub(crate) use numbering::Numbering;
pub(crate) use points::{Listed, free_name};
pub(crate) use request::Request;
use setting::{Assignments, ModelSource, NonNegative, OrAuto, Positive, Tracked};
pub(crate) use shard::Shard;
pub(crate) use start::{Start, read_field};
use values::Values;

/// Unless told how often, a cell is tracked at this many times after its start.
const TRACKED_TIMES: f64 = 200.0;

/// A whole sweep, with every default filled in.
#[derive(Clone, Debug)]
pub(crate) struct Spec {
    pub model: Arc<Model>,
    /// Gray-Scott has one, and no other model has.
    pub protocol: Option<Protocol>,
    /// The species that is drawn and, but in Gray-Scott, measured.
    pub watched: usize,
    /// Its mesh is that of the stored fields. A cell has a grid of its own where that is automatic.
    pub grid: Grid,
    pub integrator: Integrator,
    /// That of the stored fields. Where it is automatic, it is float64 and a cell may have less.
    pub precision: Precision,
    pub automatic: Automatic,
    /// One for each of the model's parameters, and then one for dt.
    pub axes: Vec<Axis>,
    /// The one or two axes that make the points, which refinement adds to and a path walks. Every
    /// combination of the other axes runs at each point.
    pub plane: Vec<usize>,
    /// Points given one by one, or sampled.
    pub listed: Vec<Listed>,
    pub sample: Option<u32>,
    pub time: f64,
    pub starts: Vec<Start>,
    /// What the sweep lays over the model's own start, and its values at the walls.
    pub init: Option<Table>,
    pub walls: Option<Table>,
    /// Whether built-in starts follow the diffusion length where the protocol's are out of scale.
    pub scale_start: bool,
    /// `None` leaves each start its own.
    pub noise: Option<f64>,
    pub seed: u64,
    /// Whether each cell has a seed of its own, made from that one.
    pub distinct_starts: bool,
    pub replicates: Range<u64>,
    pub early_stop: bool,
    pub lyapunov: bool,
    pub verify: bool,
    pub study: Study,
    pub save_every: Option<f64>,
    /// The time of the first frame.
    pub burn_in: f64,
    /// What is recorded against time, as it was typed, and how often if that was given.
    pub track: Vec<String>,
    pub track_every: Option<f64>,
    pub shard: Option<Shard>,
    /// It belongs to a run, and is no part of what the user asked for.
    pub numbering: Arc<Numbering>,
    /// The settings that its cells must share and that the model's scales gave, for a message.
    pub guessed: Vec<String>,
}

/// How the points are gone through.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Study {
    Plain,
    /// The grid's spacing may be halved this many times.
    Refinement(u32),
    /// Forth and back, each stop starting from the field of the one before.
    Path,
    /// One domain, across which k runs between its two ends, and up which F does.
    SpatialMap {
        feed: [f64; 2],
        kill: [f64; 2],
    },
}

/// The values of one parameter, or of dt.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub name: String,
    /// None if it is derived or automatic, or if every point has its own.
    pub values: Vec<f64>,
    /// What the request set it to.
    pub given: Option<Values>,
}

impl Axis {
    pub fn is_log(&self) -> bool {
        self.given.as_ref().is_some_and(Values::is_log)
    }
}

impl Spec {
    pub fn is_gray_scott(&self) -> bool {
        self.protocol.is_some()
    }

    pub fn is_path(&self) -> bool {
        self.study == Study::Path
    }

    pub fn is_spatial_map(&self) -> bool {
        matches!(self.study, Study::SpatialMap { .. })
    }

    /// How many times the grid's spacing may be halved.
    pub fn refinements(&self) -> u32 {
        if let Study::Refinement(rounds) = self.study { rounds } else { 0 }
    }

    /// The number of dt among the axes.
    pub fn dt_axis(&self) -> usize {
        self.axes.len() - 1
    }

    /// The species whose features are measured. Pearson's letters are defined on u.
    pub fn measured(&self) -> usize {
        if self.is_gray_scott() { 0 } else { self.watched }
    }

    /// The inputs of an expression at the centre of the domain.
    pub fn inputs<'a>(&self, parameters: &'a [f64]) -> Inputs<'a> {
        self.grid.inputs(parameters)
    }

    pub fn scales(&self, parameters: &[f64]) -> Scales {
        if self.is_gray_scott() {
            return gray_scott::scales(parameters);
        }
        Scales::new(&self.model, &self.inputs(parameters), self.watched)
    }

    /// This sweep as if all of its cells could share an engine with one that has these numerics.
    pub fn alike(&self, numerics: &Numerics) -> Self {
        let Numerics { grid, integrator, precision, .. } = *numerics;
        let automatic =
            Automatic { size: false, scheme: false, precision: false, ..self.automatic };
        Self { grid, integrator, precision, automatic, ..self.clone() }
    }

    /// The time between the frames of a cell that runs for `time`.
    pub fn frame_interval(&self, time: f64) -> Option<f64> {
        self.save_every.map(|every| if self.automatic.frames { every * time } else { every })
    }

    /// The time between the tracked values of a cell that runs for `time`.
    pub fn track_interval(&self, time: f64) -> Option<f64> {
        (!self.track.is_empty()).then(|| self.track_every.unwrap_or(time / TRACKED_TIMES))
    }

    /// Whether `stored` differs from this sweep, but only as the first release would have run it: from
    /// the protocol's own start, by Euler, in float32 or without its points' notes. It must still resume.
    pub fn goes_on_as(&self, stored: &Self) -> bool {
        let mut spec = Self { scale_start: self.scale_start && stored.scale_start, ..self.clone() };
        spec.automatic.scheme &= stored.automatic.scheme;
        if self.automatic.precision && stored.precision == Precision::Single {
            spec.automatic.precision = false;
            spec.precision = Precision::Single;
        }
        if stored.listed.iter().all(|listed| stored.is_plain(listed)) {
            spec.listed.iter_mut().for_each(|listed| listed.notes.clear());
        }
        let stored = stored.to_json();
        spec.to_json() == stored && self.to_json() != stored
    }

    /// The side of the `square` start of a cell in which v diffuses at `dv`. The others scale with it.
    pub fn square_side(&self, dv: f64) -> f64 {
        let protocol = self.protocol.unwrap_or(Protocol::Pearson);
        let scale = protocol.start_scale(dv).filter(|_| self.scale_start);
        protocol.settings().square_side * scale.unwrap_or(1.0)
    }

    /// A value of Dv with which the protocol's start is far out of scale, if there is one.
    pub fn out_of_scale_dv(&self) -> Option<f64> {
        let protocol = self.protocol?;
        self.values_of(gray_scott::DV).into_iter().find(|&dv| protocol.start_scale(dv).is_some())
    }

    /// The other columns that the listed points came with.
    pub fn note_names(&self) -> impl Iterator<Item = &str> {
        self.listed.iter().take(1).flat_map(|listed| listed.notes.keys()).map(String::as_str)
    }

    /// The spec in the form that a user writes, which resolves to this very spec again.
    pub fn to_json(&self) -> Value {
        self.to_request().to_json(self.is_gray_scott())
    }

    fn to_request(&self) -> Request {
        let dt = self.dt_axis();
        let given = |axis: &Axis| Some((axis.name.clone(), axis.given.clone()?));
        let listed = self.listed.iter().map(|listed| self.listed_to_json(listed));
        let has_list = !self.listed.is_empty() && self.sample.is_none();
        let plane = self.plane.iter().map(|&axis| self.axes[axis].name.clone());
        let automatic = self.automatic;
        let is_alone = self.replicates.start > 0;
        Request {
            model: Some(ModelSource::Inline(Box::new(self.model.file.clone()))),
            set: Some(Assignments(self.axes[..dt].iter().filter_map(given).collect())),
            protocol: self.protocol,
            points: has_list.then(|| listed.collect()),
            sample: self.sample,
            plane: (self.plane != self.usual_plane()).then(|| plane.collect()),
            size: OrAuto::unless(automatic.size, self.grid.mesh),
            length: OrAuto::unless(automatic.length, Positive(self.grid.length)),
            stencil: Some(self.grid.stencil),
            boundary: Some(self.grid.boundary),
            wall: self.walls.clone(),
            dt: self.axes[dt].given.clone(),
            time: OrAuto::unless(automatic.time, NonNegative(self.time)),
            scheme: OrAuto::unless(automatic.scheme, self.integrator),
            precision: OrAuto::unless(automatic.precision, self.precision),
            start: Some(self.starts.iter().map(Start::to_string).collect()),
            init: self.init.clone(),
            scale_start: self.scale_start.then_some(true),
            noise: self.noise.map(NonNegative),
            seed: Some(self.seed),
            distinct_starts: self.distinct_starts.then_some(true),
            replicates: (!is_alone).then_some(self.replicates.end as u32),
            replicate: is_alone.then_some(self.replicates.start as u32),
            watch: (!self.is_gray_scott() || self.watched > 0)
                .then(|| self.model.species[self.watched].clone()),
            early_stop: Some(self.early_stop),
            lyapunov: Some(self.lyapunov),
            refine: Some(self.refinements()),
            verify: Some(self.verify),
            path: Some(self.is_path()),
            spatial_map: Some(self.is_spatial_map()),
            save_every: self
                .save_every
                .and_then(|every| OrAuto::unless(automatic.frames, Positive(every))),
            burn_in: (self.burn_in > 0.0).then_some(NonNegative(self.burn_in)),
            track: (!self.track.is_empty()).then(|| Tracked(self.track.clone())),
            track_every: self.track_every.map(Positive),
            shard: self.shard,
            ..Request::default()
        }
    }

    /// Decodes the spec of a run. It is not asked to meet what [`Self::admit`] asks of a new one.
    pub fn from_json(json: &Value) -> Result<Self> {
        Request::from_json(json)?.stored().resolve()
    }
}

fn read_text(path: &Path) -> Result<String> {
    /// The memory that a byte of a list of points takes once it has been read.
    const GROWTH: f64 = 100.0;
    let len = std::fs::metadata(path).reading_input(path)?.len();
    if len > limits::MAX_TEXT_BYTES {
        return Err(bad_input!("{} is over the limit of 1 GiB; split the sweep", path.display()));
    }
    check_memory(GROWTH * len as f64, &format!("reading {}", path.display()), "split the sweep")?;
    let bytes = std::fs::read(path).reading_input(path)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
