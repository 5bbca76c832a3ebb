//! What the user asked for, validated, and its expansion into numbered cells.

mod admission;
mod allotment;
mod automatic;
mod axis;
mod cells;
mod check;
mod decimal_mark;
mod domain;
mod implied;
mod json;
pub(crate) mod limits;
pub(crate) mod npy;
mod nucleus;
mod numbering;
mod outline;
pub(crate) mod picture;
mod points;
pub(crate) mod reading;
mod request;
mod resolve;
mod sets;
pub(crate) mod setting;
pub(crate) mod settings;
mod shard;
mod sheet;
mod start;
mod swept;
#[cfg(test)]
mod tests;
mod text;
mod theory;
mod totals;
pub(crate) mod values;
mod warnings;
mod written_points;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use crate::domain::{Grid, Integrator, Numerics, Precision};
use crate::error::Result;
use crate::expression::Inputs;
use crate::model::Model;
use crate::profile::{NamedParameter, Profile, Protocol};
use crate::stability::Scales;
pub(crate) use admission::case_clash;
pub(crate) use automatic::{Flaw, LARGEST_SIDE, Retries, SINGLE_SIZES};
pub(crate) use axis::Axis;
pub(crate) use cells::Cell;
pub(crate) use nucleus::{FoundFrom, Layout, Nucleus, Structure};
pub(crate) use numbering::{Numbering, Point};
pub(crate) use points::{Listed, free_name};
pub(crate) use sets::{Sets, Spread, Varied, sobol};
use setting::{Assignments, ModelSource, NonNegative, OrAuto, Positive};
pub(crate) use settings::Request;
pub(crate) use shard::Shard;
pub(crate) use start::{Start, read_field};
pub(crate) use text::read_json;
pub(crate) use theory::ParameterRange;

/// A named start keeps its size while the diffusion length is within this factor of the protocol's.
const IN_SCALE: f64 = 4.0;
/// Unless told how often, a cell is tracked at this many times after its start.
const TRACKED_TIMES: f64 = 200.0;

/// The default of `--tolerance`.
const TOLERANCE: f64 = 0.004;
/// A forced field retraces its path many times, and the errors of all those steps add up. A linear
/// equation of second order makes no pattern, so it is run for the rates of its transient.
const TIGHT_TOLERANCE: f64 = 1e-4;
/// The forcing of a cell whose time is automatic is examined over this many sampling intervals.
const USUAL_INTERVALS: f64 = 2000.0;
const MOST_KNOWN_SCALES: usize = 8192;

/// A whole sweep, with every default filled in.
#[derive(Clone, Debug)]
pub(crate) struct Spec {
    pub model: Arc<Model>,
    pub profile: Option<&'static Profile>,
    /// A sweep has a protocol if its model has a profile.
    pub protocol: Option<&'static Protocol>,
    /// The settings as they were given or defaulted, from which the other fields follow.
    pub settings: Arc<Request>,
    /// The species that is drawn. It is also measured, unless the profile names another.
    pub watched: usize,
    /// The mesh of this grid is the mesh of the stored fields. If the size or the length is
    /// automatic, each cell has a grid of its own.
    pub grid: Grid,
    pub integrator: Integrator,
    /// The precision of the stored fields. If the precision is automatic, this is float64, and
    /// individual cells may run in float32.
    pub precision: Precision,
    pub automatic: Automatic,
    /// Whether the protocol's length was shortened to keep its spacing on a smaller mesh.
    pub is_shortened: bool,
    /// There is one axis for each of the model's parameters, followed by one for dt.
    pub axes: Vec<Axis>,
    /// The one or two axes that make the points, which refinement adds to and a path walks. Every
    /// combination of the other axes runs at each point.
    pub plane: Vec<usize>,
    /// Points given one by one, or sampled.
    pub listed: Vec<Listed>,
    pub sample: Option<u32>,
    pub time: f64,
    pub starts: Vec<Start>,
    /// The amplitude of the initial noise. With `None`, each start uses its default.
    pub noise: Option<f64>,
    pub seed: u64,
    /// Whether each cell has a seed of its own, derived from `seed` and its parameters.
    pub distinct_starts: bool,
    pub replicates: Range<u64>,
    pub early_stop: bool,
    pub lyapunov: bool,
    pub verify: bool,
    pub study: Study,
    pub save_every: Option<f64>,
    /// The time of the first frame.
    pub burn_in: f64,
    /// The quantities to record against time, as the user typed them.
    pub track: Vec<String>,
    pub track_every: Option<f64>,
    pub shard: Option<Shard>,
    /// The cell numbering belongs to a stored run, and is not part of what the user asked for.
    pub numbering: Arc<Numbering>,
    /// The settings that all cells must share and that were estimated from the model's scales. They
    /// are written as flags, for use in a warning.
    pub guessed: Vec<String>,
    /// The scales of recent cells, by the bits of all that they depend on. Finding the
    /// uniform states can take longer than stepping a cell that stays uniform.
    pub known_scales: Arc<Mutex<HashMap<Vec<u64>, Scales>>>,
}

/// How the sweep visits the points of its plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Study {
    Plain,
    /// The grid's spacing may be halved this many times.
    Refinement(u32),
    /// The points are visited forth and back, each starting from the final field of the one before.
    Path,
    /// One domain, over which each parameter of the profile's map runs between these two ends.
    SpatialMap([[f64; 2]; 2]),
}

impl Spec {
    /// Returns the parameters that have flags of their own, such as `--feed`. They come first among
    /// the model's parameters.
    pub fn named_parameters(&self) -> &'static [NamedParameter] {
        self.profile.map_or(&[], |profile| profile.parameters)
    }

    /// The species whose maxima are the spots.
    pub fn activator(&self) -> usize {
        self.profile.map_or(self.watched, |profile| profile.activator)
    }

    /// Whether this cell is searched for patterns. A later stop of a path begins from the stop before.
    pub fn is_searched(&self, cell: usize) -> bool {
        self.starts[self.start_of(cell)] == Start::Search
            && !(self.is_path() && self.point_of(cell) > 0)
    }

    pub fn is_path(&self) -> bool {
        self.study == Study::Path
    }

    pub fn is_spatial_map(&self) -> bool {
        matches!(self.study, Study::SpatialMap(_))
    }

    /// How many times the grid's spacing may be halved.
    pub fn refinements(&self) -> u32 {
        if let Study::Refinement(rounds) = self.study { rounds } else { 0 }
    }

    /// Returns the index of dt among the axes.
    pub fn dt_axis(&self) -> usize {
        self.axes.len() - 1
    }

    /// The species whose features are measured.
    pub fn measured(&self) -> usize {
        self.profile.map_or(self.watched, |profile| profile.measured)
    }

    /// The inputs of an expression at the centre of the domain.
    pub fn inputs<'a>(&self, parameters: &'a [f64]) -> Inputs<'a> {
        self.grid_at(parameters).inputs(parameters)
    }

    pub fn scales(&self, parameters: &[f64]) -> Scales {
        if let Some(profile) = self.profile {
            return profile.theory.scales(parameters);
        }
        let (inputs, time) = (self.inputs(parameters), self.time_at(parameters));
        let numbers = parameters.iter().chain(&inputs.sides).chain([&inputs.spacing, &time]);
        let key = numbers.map(|it| it.to_bits()).chain([self.watched as u64]).collect();
        if let Some(scales) = self.known_scales.lock().get(&key) {
            return scales.clone();
        }
        let mut scales = Scales::new(&self.model, &inputs, self.watched);
        if self.model.depends_on_time() {
            let duration = if self.automatic.time { USUAL_INTERVALS * scales.time } else { time };
            scales.resolve(self.model.forcing_time(&inputs, duration));
        }
        let mut known = self.known_scales.lock();
        if known.len() >= MOST_KNOWN_SCALES {
            known.clear();
        }
        known.insert(key, scales.clone());
        scales
    }

    /// Returns this spec with the grid, the integrator and the precision fixed to those of
    /// `numerics`, so that it describes a single kind of engine.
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

    /// The tolerance of any cell that takes adaptive steps.
    pub fn tolerance(&self) -> f64 {
        let model = &self.model;
        let is_tight = model.depends_on_time() || model.is_linear() && model.order() <= 2;
        let usual = if is_tight { TIGHT_TOLERANCE } else { TOLERANCE };
        self.settings.tolerance.map_or(usual, |it| it.0)
    }

    fn has_fixed_start_size(&self) -> bool {
        self.settings.fixed_start_size == Some(true)
    }

    /// Returns the ratio of the diffusion length at `diffusivity` to the protocol's diffusion
    /// length, if the two differ by more than a factor of `IN_SCALE`.
    fn length_out_of_scale(&self, diffusivity: f64) -> Option<f64> {
        let scale = self.profile?.relative_length(self.protocol?, diffusivity);
        (diffusivity > 0.0 && scale.max(scale.recip()) > IN_SCALE).then_some(scale)
    }

    /// Returns the factor by which the named starts are rescaled at this value of the sizing
    /// diffusivity, or `None` if they keep their size.
    pub fn start_scale(&self, diffusivity: f64) -> Option<f64> {
        self.length_out_of_scale(diffusivity).filter(|_| !self.has_fixed_start_size())
    }

    /// The length by which the shapes of the named starts are sized, at this sizing diffusivity.
    pub fn start_size(&self, diffusivity: f64) -> f64 {
        self.protocol.map_or(0.0, |it| it.start_size) * self.start_scale(diffusivity).unwrap_or(1.0)
    }

    /// The values of the diffusivity that sets the size of a profile's patterns.
    pub fn sizing_diffusivities(&self) -> Vec<f64> {
        self.profile.map_or(Vec::new(), |profile| self.values_of(profile.sizing_diffusivity))
    }

    /// Returns a value of the sizing diffusivity at which a named start is far too large or too
    /// small for the pattern, if there is one.
    pub fn out_of_scale_start(&self) -> Option<f64> {
        self.starts.iter().filter_map(Start::named).find(|start| start.has_length)?;
        self.sizing_diffusivities().into_iter().find(|&it| self.length_out_of_scale(it).is_some())
    }

    /// Returns the names of the columns of the listed points that set no parameter.
    pub fn note_names(&self) -> impl Iterator<Item = &str> {
        self.listed.iter().take(1).flat_map(|listed| listed.notes.keys()).map(String::as_str)
    }

    /// The spec in the form that a user writes, which resolves to this very spec again.
    pub fn to_json(&self) -> Value {
        self.to_request().to_json(self.named_parameters())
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
            set: Some(Assignments(
                (0..dt)
                    .filter(|&it| !self.is_setting(it))
                    .filter_map(|it| given(&self.axes[it]))
                    .collect(),
            )),
            equation: None,
            preset: None,
            points: has_list.then(|| listed.collect()),
            plane: (self.plane != self.usual_plane()).then(|| plane.collect()),
            size: OrAuto::unless(automatic.size, self.grid.mesh),
            length: OrAuto::unless(automatic.length, Positive(self.grid.length)),
            stencil: Some(self.grid.stencil),
            boundary: Some(self.grid.boundary),
            dt: self.axes[dt].given.clone(),
            time: OrAuto::unless(automatic.time, NonNegative(self.time)),
            scheme: OrAuto::unless(automatic.scheme, self.integrator),
            precision: OrAuto::unless(automatic.precision, self.precision),
            start: Some(self.starts.iter().map(Start::to_string).collect()),
            fixed_start_size: Some(
                self.has_fixed_start_size() && self.out_of_scale_start().is_some(),
            ),
            replicates: (!is_alone).then_some(self.replicates.end as u32),
            replicate: is_alone.then_some(self.replicates.start as u32),
            watch: self
                .profile
                .is_none_or(|profile| profile.measured != self.watched)
                .then(|| self.model.species[self.watched].clone()),
            early_stop: Some(self.early_stop),
            save_every: self
                .save_every
                .and_then(|every| OrAuto::unless(automatic.frames, Positive(every))),
            track: self.settings.track.clone().filter(|track| !track.0.is_empty()),
            track_every: self.track_every.map(Positive),
            shard: self.shard,
            ..(*self.settings).clone()
        }
    }

    /// Decodes the spec of a stored run, which is exempt from the checks of [`Self::admit`].
    pub fn from_json(json: &Value) -> Result<Self> {
        Request { is_stored: true, ..Request::from_json(json)? }.resolve()
    }
}

/// Records which settings, apart from dt, each cell chooses for itself.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Automatic {
    pub size: bool,
    pub length: bool,
    pub time: bool,
    pub scheme: bool,
    pub precision: bool,
    /// Whether [`Spec::save_every`] is a fraction of each cell's final time.
    pub frames: bool,
}
