//! What a request takes from elsewhere: a preset, the spatial map, a warm start, or the model.

use std::path::Path;

use super::request::map_names;
use super::setting::{ModelSource, NonNegative, OrAuto, Positive, given};
use super::settings::{Request, invalid};
use super::values::{ListItem, Values};
use super::{Spec, Start, start};
use crate::domain::{Boundary, Mesh, Precision};
use crate::error::{Result, bad_input};
use crate::model::{ModelFile, Outline, Parameters, Table};
use crate::profile::MAP_AXES;
use crate::profiles::{PROFILES, profile_of};

/// Finds the spec of an earlier run, on the grid of one of its cells, and that cell's parameters.
pub(crate) type Lookup = fn(&Path, usize) -> Result<(Spec, Parameters)>;

impl Request {
    pub(super) fn with_preset(mut self) -> Self {
        let Some(preset) = self.preset else { return self };
        let owner = PROFILES.iter().filter(|it| it.presets.iter().any(|it| it.name == preset.name));
        let place = owner.flat_map(|profile| map_names(profile)).zip(preset.place);
        if self.points.is_none() {
            place.for_each(|(name, value)| self.parameters().suggest(name, Values::one(value)));
        }
        self.or(Self {
            start: Some(vec![preset.start.into()]),
            seed: Some(preset.seed),
            time: given(NonNegative(preset.time)),
            ..Self::default()
        })
    }

    pub(super) fn with_spatial_map(mut self) -> Self {
        let file =
            self.spatial_map.filter(|&is_asked| is_asked).and_then(|_| self.model_file().ok());
        let Some(profile) = file.as_ref().and_then(profile_of) else { return self };
        let usual = &profile.spatial_map;
        for (name, ends) in map_names(profile).into_iter().zip(usual.ends) {
            let values = match self.parameters().remove(name) {
                Some(Values::Span(span)) => Values::List(span.ends.map(ListItem::One).into()),
                Some(other) => other,
                None => Values::List(ends.map(ListItem::One).into()),
            };
            self.parameters().suggest(name, values);
        }
        let mesh = self.size.and_then(OrAuto::given).unwrap_or(Mesh::square(usual.side));
        let dx = self.protocol.unwrap_or(&profile.protocols[0]).grid.dx();
        self.or(Self {
            size: given(mesh),
            length: given(Positive(mesh.nx as f64 * dx)),
            boundary: Some(Boundary::Neumann.into()),
            early_stop: Some(false),
            start: Some(vec![usual.start.into()]),
            time: given(NonNegative(usual.time)),
            ..Self::default()
        })
    }

    /// Returns the settings that a warm start inherits from its earlier run. If another model is
    /// named, only the mesh and the length are inherited. If a protocol is named, the two
    /// parameters of the profile's map are inherited as well.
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
        if names_model && !spec.model.file.has_equations_of(&self.model_file()?) {
            return Ok(size);
        }
        if self.protocol.is_some() {
            for (name, &value) in
                spec.profile.into_iter().flat_map(map_names).zip(&parameters.values)
            {
                size.parameters().suggest(name, Values::one(value));
            }
            return Ok(size);
        }
        let has_expression = spec
            .model
            .shape
            .as_ref()
            .is_some_and(|it| matches!(it.outline, Outline::Expression(_)));
        if has_expression && spec.model.growth.is_some() && self.shape.is_none() {
            return Err(invalid(
                "start",
                format!(
                    "that cell has grown to a length of {}, and the expression of its shape is that of t = 0; give the grown shape with --shape",
                    spec.grid.length as f32
                ),
            ));
        }
        let mut inherited = Self {
            model: Some(ModelSource::Inline(Box::new(spec.model.file.clone())))
                .filter(|_| !names_model),
            protocol: spec.protocol,
            stencil: Some(spec.grid.stencil),
            boundary: Some(spec.grid.boundary),
            shape: spec.settings.shape.clone(),
            scheme: OrAuto::unless(spec.automatic.scheme, spec.integrator)
                .filter(|_| !spec.automatic.scheme || spec.protocol.is_some()),
            tolerance: spec
                .settings
                .tolerance
                .filter(|_| self.dt.is_none() && self.scheme.is_none()),
            precision: given(spec.precision)
                .filter(|_| !spec.automatic.precision && spec.precision == Precision::Double),
            watch: Some(spec.model.species[spec.watched].clone()),
            dt: Some(match &spec.axes[spec.dt_axis()].given {
                Some(automatic @ Values::Formula(_)) => automatic.clone(),
                _ if parameters.tolerance.is_some() => {
                    Values::one(spec.axes[spec.dt_axis()].values[0])
                }
                _ => Values::one(parameters.dt),
            }),
            ..size
        };
        if self.boundary.is_none_or(|it| it == spec.grid.boundary) {
            inherited.wall = spec.settings.wall.clone();
        }
        if self.boundary.is_none_or(|it| it == spec.grid.boundary)
            && spec.grid.boundary.are_all(Boundary::Dirichlet)
        {
            let walls = spec.model.species.iter().cloned().zip(parameters.walls.map(Into::into));
            let mut walls: Table = walls.collect();
            walls.extend(
                inherited.wall.into_iter().flatten().filter(|_| spec.model.walls.are_general),
            );
            inherited.wall = Some(walls);
        }
        for ((axis, parameter), &value) in
            spec.axes.iter().zip(&spec.model.parameters).zip(&parameters.values)
        {
            match &axis.given {
                _ if spec.settings.swept.get(&axis.name).is_some() => {}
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

    /// The length that keeps the protocol's spacing on the smaller mesh of this request, unless a
    /// length or a protocol has been named. `fallback` holds the defaults.
    pub(super) fn shortened_length(
        &self,
        file: &ModelFile,
        fallback: &Self,
    ) -> Option<OrAuto<Positive>> {
        let is_named = ["length", "protocol"].iter().any(|key| file.defaults.contains_key(*key));
        let (mesh, usual) = (self.size?.given()?, fallback.protocol?.grid);
        // A solid has half as many neighbours again, and the protocol's dt needs a wider spacing.
        let length = mesh.nx as f64 * usual.dx() * if mesh.is_solid() { 1.25 } else { 1.0 };
        let is_open = self.length.is_none() && self.protocol.is_none() && !is_named;
        given(Positive(length)).filter(|_| is_open && length < usual.length && mesh.nx > 1)
    }

    /// Returns the settings of the model's `defaults` table, with the protocol of the model's
    /// profile filling in the rest.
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
        // A start that the user gives brings its own totals.
        own.total.take_if(|_| {
            self.init.is_some() || self.start.iter().flatten().any(|name| start::is_path(name))
        });
        own.start.take_if(|_| self.init.is_some());
        if !file.walls.is_empty() {
            own = own.or(Self::from_entries([("wall".into(), file.walls.clone().into())])?);
        }
        own.drop_walls_under(self);
        let Some(profile) = profile_of(file) else {
            let its_own = [
                ("protocol", self.protocol.or(own.protocol).is_some()),
                ("preset", self.preset.is_some()),
                ("spatial_map", self.spatial_map.or(own.spatial_map) == Some(true)),
            ];
            return match its_own.into_iter().find(|(_, is_given)| *is_given) {
                Some((key, _)) => Err(invalid(
                    key,
                    format!("it belongs to the {} model; leave it out", PROFILES[0].name),
                )),
                None => Ok(own),
            };
        };
        let settings = self.protocol.or(own.protocol).unwrap_or(&profile.protocols[0]);
        let mut protocol = Self {
            protocol: Some(settings),
            length: given(Positive(settings.grid.length)),
            stencil: Some(settings.grid.stencil),
            boundary: Some(settings.grid.boundary),
            dt: Some(Values::one(settings.dt)),
            // Numerics that nobody has named give way where they make an artefact.
            scheme: self.protocol.or(own.protocol).is_none().then_some(OrAuto::Auto),
            time: given(NonNegative(settings.time)),
            ..Self::default()
        };
        // A copy of the model's file keeps its own diffusion, unless another protocol is named.
        for (named, &usual) in profile.parameters[MAP_AXES.len()..].iter().zip(settings.values) {
            let is_first = settings.name == profile.protocols[0].name;
            if let Some(value) =
                if is_first { file.parameters[named.name].as_f64() } else { Some(usual) }
            {
                protocol.parameters().suggest(named.name, Values::one(value));
            }
        }
        Ok(own.or(protocol))
    }
}
