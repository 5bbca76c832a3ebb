//! What a request takes from elsewhere: a preset, the spatial map, a warm start, or the model.

use std::path::Path;

use super::request::{Request, invalid};
use super::setting::{ModelSource, NonNegative, OrAuto, Positive, given};
use super::values::{Run, Values};
use super::{Spec, Start, start};
use crate::domain::{Boundary, Mesh, Precision};
use crate::error::{Result, bad_input};
use crate::gray_scott::{self, Arrangement, Protocol};
use crate::model::{ModelFile, Parameters};

/// The side of the spatial map, in mesh points.
const SPATIAL_MAP_SIDE: usize = 768;

/// Finds the spec of an earlier run, on the grid of one of its cells, and that cell's parameters.
pub(crate) type Lookup = fn(&Path, usize) -> Result<(Spec, Parameters)>;

impl Request {
    pub(super) fn with_preset(mut self) -> Self {
        let Some(preset) = self.preset else { return self };
        if self.points.is_none() {
            self.parameters().suggest("F", Values::one(preset.feed));
            self.parameters().suggest("k", Values::one(preset.kill));
        }
        self.or(Self {
            start: Some(vec![preset.start.to_string()]),
            seed: Some(preset.seed),
            time: given(NonNegative(preset.time)),
            ..Self::default()
        })
    }

    pub(super) fn with_spatial_map(mut self) -> Self {
        if self.spatial_map != Some(true) {
            return self;
        }
        for (name, ends) in ["F", "k"].into_iter().zip(gray_scott::SPATIAL_MAP) {
            let values = match self.parameters().remove(name) {
                Some(Values::Span(span)) => Values::List(span.ends.map(Run::One).into()),
                Some(other) => other,
                None => Values::List(ends.map(Run::One).into()),
            };
            self.parameters().suggest(name, values);
        }
        let mesh = self.size.and_then(OrAuto::given).unwrap_or(Mesh::square(SPATIAL_MAP_SIDE));
        let dx = self.protocol.unwrap_or(Protocol::Pearson).settings().grid.dx();
        self.or(Self {
            size: given(mesh),
            length: given(Positive(mesh.nx as f64 * dx)),
            boundary: Some(Boundary::Neumann),
            early_stop: Some(false),
            start: Some(vec![Arrangement::Scatter.to_string()]),
            time: given(NonNegative(20_000.0)),
            ..Self::default()
        })
    }

    /// What a warm start supplies. Under another model the field keeps only its size, and under
    /// another protocol also its rates.
    pub(super) fn inheritance(&self, earlier: Lookup) -> Result<Self> {
        let mut starts = self.start.iter().flatten().filter_map(|name| Start::parse(name).ok());
        let Some(Start::Cell(dir, cell)) = starts.find(|start| matches!(start, Start::Cell(..)))
        else {
            return Ok(Self::default());
        };
        let (spec, parameters) = earlier(&dir, cell)?;
        let mut size = Self {
            size: given(spec.grid.mesh),
            length: given(Positive(spec.grid.length)),
            ..Self::default()
        };
        let names_model = self.model.is_some() || self.equation.is_some() || self.preset.is_some();
        if names_model && self.model_file()?.equations != spec.model.file.equations {
            return Ok(size);
        }
        if self.protocol.is_some() {
            for (name, &value) in
                ["F", "k"].into_iter().zip(&parameters.values).filter(|_| spec.is_gray_scott())
            {
                size.parameters().suggest(name, Values::one(value));
            }
            return Ok(size);
        }
        let mut inherited = Self {
            model: Some(ModelSource::Inline(Box::new(spec.model.file.clone())))
                .filter(|_| !names_model),
            protocol: spec.protocol,
            stencil: Some(spec.grid.stencil),
            boundary: Some(spec.grid.boundary),
            scheme: given(spec.integrator).filter(|_| !spec.automatic.scheme),
            precision: given(spec.precision)
                .filter(|_| !spec.automatic.precision && spec.precision == Precision::Double),
            watch: Some(spec.model.species[spec.watched].clone()),
            dt: Some(match &spec.axes[spec.dt_axis()].given {
                Some(automatic @ Values::Formula(_)) => automatic.clone(),
                _ => Values::one(parameters.dt),
            }),
            ..size
        };
        if self.boundary.unwrap_or(spec.grid.boundary) == spec.grid.boundary
            && spec.grid.boundary == Boundary::Dirichlet
        {
            let walls = spec.model.species.iter().cloned().zip(parameters.walls.map(Into::into));
            inherited.wall = Some(walls.collect());
        }
        for ((axis, parameter), &value) in
            spec.axes.iter().zip(&spec.model.parameters).zip(&parameters.values)
        {
            match &axis.given {
                Some(formula @ Values::Formula(_)) => {
                    inherited.parameters().suggest(&axis.name, formula.clone())
                }
                _ if parameter.is_free || spec.is_spatial_map() => {
                    inherited.parameters().suggest(&axis.name, Values::one(value))
                }
                _ => {}
            }
        }
        Ok(inherited)
    }

    /// What the model's `defaults` table supplies, and then Gray-Scott's protocol.
    pub(super) fn defaults(&self, file: &ModelFile) -> Result<Self> {
        let mut own = Self::from_entries(file.defaults.clone())
            .map_err(|error| bad_input!("in the model's defaults: {error}"))?;
        if own.model.is_some()
            || own.equation.is_some()
            || own.points.is_some()
            || own.preset.is_some()
        {
            return Err(bad_input!("a model's defaults cannot give a model, a preset or points"));
        }
        // A start in a file brings its own mesh.
        own.size.take_if(|_| self.start.iter().flatten().any(|name| start::is_path(name)));
        own.start.take_if(|_| self.init.is_some());
        own.wall.take_if(|_| self.boundary.is_some_and(|boundary| boundary != Boundary::Dirichlet));
        if !gray_scott::describes(file) {
            let its_own = [
                ("protocol", self.protocol.or(own.protocol).is_some()),
                ("preset", self.preset.is_some()),
                ("spatial_map", self.spatial_map.or(own.spatial_map) == Some(true)),
            ];
            return match its_own.into_iter().find(|(_, is_given)| *is_given) {
                Some((key, _)) => {
                    Err(invalid(key, "it belongs to the gray-scott model; leave it out"))
                }
                None => Ok(own),
            };
        }
        let named = self.protocol.or(own.protocol);
        let settings = named.unwrap_or(Protocol::Pearson).settings();
        let mut protocol = Self {
            protocol: named.or(Some(Protocol::Pearson)),
            length: given(Positive(settings.grid.length)),
            stencil: Some(settings.grid.stencil),
            boundary: Some(settings.grid.boundary),
            dt: Some(Values::one(settings.dt)),
            time: given(NonNegative(settings.time)),
            ..Self::default()
        };
        // A copy of the model's file keeps its own diffusion, unless another protocol is named.
        for (name, usual) in [("Du", settings.diffusion.du), ("Dv", settings.diffusion.dv)] {
            let in_file = file.parameters[name].as_f64();
            let value =
                if protocol.protocol == Some(Protocol::Pearson) { in_file } else { Some(usual) };
            value
                .into_iter()
                .for_each(|value| protocol.parameters().suggest(name, Values::one(value)));
        }
        Ok(own.or(protocol))
    }
}
