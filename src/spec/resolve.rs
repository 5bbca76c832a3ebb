//! From a request to a spec: building the model, laying out the axes and filling in the defaults.

use std::ops::Range;
use std::sync::Arc;

use super::check::check_cells;
use super::implied::Lookup;
use super::limits::{MAX_SAMPLES, MAX_TERMS};
use super::points::{self, PointList};
use super::reading::{Setting, text};
use super::request::map_names;
use super::sets::sobol;
use super::setting::{AUTOMATIC, Assignments, ModelSource, OrAuto, given};
use super::settings::{Request, invalid};
use super::values::{Span, Values, not_a_range};
use super::written_points::Headings;
use super::{Automatic, Axis, Listed, Spec, Start, Study, automatic};
use crate::domain::{Grid, Integrator, Mesh, Precision, Stencil};
use crate::error::{Result, advice, bad_input};
use crate::expression::Inputs;
use crate::model::{Changes, Model, ModelFile};
use crate::profile::MAP_AXES;
use crate::profiles::profile_of;

/// In float32, the growth of a fainter noise than this would be rounded away.
const FAINT_NOISE: f64 = 1e-4;

impl Request {
    /// Resolves a request that takes nothing from an earlier run.
    pub fn resolve(&self) -> Result<Spec> {
        self.resolve_with(None)
    }

    /// Resolves the request. A warm start supplies the settings that are not given.
    pub fn resolve_with(&self, earlier: Option<Lookup>) -> Result<Spec> {
        let spec = self.draft(earlier)?;
        spec.check()?;
        Ok(spec)
    }

    /// Like [`Self::resolve_with`], but does not check that the result is a valid sweep.
    pub fn draft(&self, earlier: Option<Lookup>) -> Result<Spec> {
        let asked = self.clone().with_preset().with_spatial_map();
        let inherited = match earlier.filter(|_| !self.is_stored) {
            Some(earlier) => asked.inheritance(earlier)?,
            None => Self::default(),
        };
        let with_inherited = asked.clone().or(inherited.clone());
        let file = with_inherited.model_file()?;
        let mut fallback = inherited.or(with_inherited.defaults(&file)?);

        let headings = Headings::new(&file, &asked);
        let most = asked.sample.filter(|_| asked.points.is_some());
        let table =
            asked.points.as_ref().map(|points| points::read(points, headings, most)).transpose()?;
        let map = profile_of(&file).map(map_names);
        // Default values of the map's parameters would add a grid to the listed points.
        for name in map.iter().flatten().filter(|_| table.is_some()) {
            fallback.parameters().remove(name);
        }
        let has_steps = table.iter().flat_map(PointList::parameters).any(|name| name == "dt");
        if has_steps || asked.dt.is_some() {
            asked.refuse_fixed_step()?;
            fallback
                .scheme
                .take_if(|scheme| scheme.given().is_none_or(|it| it == Integrator::Adaptive));
        }
        fallback.scheme.take_if(|_| asked.tolerance.is_some());
        let noises = asked
            .swept
            .get("noise")
            .map_or(asked.noise.map(|it| vec![it.0]).unwrap_or_default(), Values::listed);
        if noises.iter().any(|&it| 0.0 < it && it < FAINT_NOISE) {
            fallback.precision = given(Precision::Double);
        }
        let shortened = with_inherited.shortened_length(&file, &fallback);
        fallback.length = shortened.or(fallback.length);
        let mut request =
            asked.clone().or(fallback).or(Self::usual()).with_domain(&asked, &file)?;
        // A sample of listed points has been taken, and is now the list.
        request.sample.take_if(|_| table.is_some());
        let study = request.study(map)?;
        let mesh = request.mesh(&file.species())?;
        let model = request.build_model(file, study, table.as_ref(), mesh)?;
        if !self.is_stored {
            check_terms(&model)?;
            asked.check_used(&model)?;
        }
        let mut spec = request.spec(model, study, table.as_ref(), mesh)?;
        spec.is_shortened = shortened.is_some();
        if self.stencil == Some(Stencil::Nine) && spec.grid.mesh.is_solid() {
            return Err(bad_input!(
                "--stencil 9 is for planes; leave it out, and 3D takes 7 points"
            ));
        }
        if self.stencil == Some(Stencil::Seven) && !spec.grid.mesh.is_solid() {
            return Err(invalid("stencil", "7 is for solids; in a plane, choose from: 5, 9"));
        }
        for axis in &mut spec.axes {
            let is_asked = asked.sets(&axis.name) || axis.name == "dt" && asked.dt.is_some();
            // If this default were written to the stored spec, it would override the points' own
            // values.
            if !is_asked
                && table.iter().flat_map(PointList::parameters).any(|name| name == axis.name)
            {
                axis.given = None;
            }
        }
        Ok(spec)
    }

    /// Refuses a given dt beside settings of the adaptive scheme. A spec that names a protocol may
    /// restate its dt.
    fn refuse_fixed_step(&self) -> Result<()> {
        let is_adaptive = self.scheme == given(Integrator::Adaptive) || self.tolerance.is_some();
        let is_automatic = self.dt.as_ref().is_some_and(|dt| dt.formula().is_some());
        let is_restated =
            self.protocol.is_some_and(|protocol| self.dt == Some(Values::one(protocol.dt)));
        if is_adaptive && !is_automatic && !is_restated {
            return Err(invalid(
                "dt",
                "the adaptive scheme chooses its own steps; give --dt or --tolerance, and not both",
            ));
        }
        Ok(())
    }

    /// `map` has the names of the parameters of the profile's map.
    fn study(&self, map: Option<[&str; 2]>) -> Result<Study> {
        let ends = |name| {
            let values = self.set.as_ref()?.get(name)?.listed();
            <[f64; 2]>::try_from(values).ok().filter(|[low, high]| low < high)
        };
        match (self.refine.unwrap_or(0), self.path == Some(true), self.spatial_map == Some(true)) {
            (0, false, false) => Ok(Study::Plain),
            (0, true, false) => Ok(Study::Path),
            (rounds, false, false) => Ok(Study::Refinement(rounds)),
            (0, false, true)
                if let (Some([Some(up), Some(across)]), None) =
                    (map.map(|it| it.map(ends)), &self.points) =>
            {
                Ok(Study::SpatialMap([up, across]))
            }
            (0, false, true) => Err(bad_input!(
                "--spatial-map takes the two ends of each axis, in rising order, such as --feed 0.018:0.058 --kill 0.048:0.065"
            )),
            (_, _, true) => Err(bad_input!(
                "--spatial-map is an illustration; run it without --refine and --path"
            )),
            (..) => Err(bad_input!(
                "--refine and --path do not go together; give the path more stops instead"
            )),
        }
    }

    fn build_model(
        &self,
        file: ModelFile,
        study: Study,
        table: Option<&PointList>,
        mesh: Option<Mesh>,
    ) -> Result<Model> {
        let (own, mesh) =
            (file.parameter_names(std::iter::empty()), mesh.unwrap_or(Mesh::square(2)));
        if let Some((key, _)) =
            self.swept.0.iter().find(|(key, _)| own.contains(key) || self.sets(key))
        {
            return Err(invalid(
                key,
                format!("to sweep it, rename the model's own parameter {key}"),
            ));
        }
        let mut set: Vec<_> = self
            .set
            .iter()
            .flat_map(|set| &set.0)
            .map(|(name, values)| (name.clone(), values.formula().map(String::from)))
            .collect();
        if let (Study::SpatialMap(ends), Some(profile)) = (study, profile_of(&file)) {
            set.retain(|(name, _)| !map_names(profile).contains(&&name[..]));
            set.extend(profile.varying_in_space(ends));
        }
        let columns =
            table.into_iter().flat_map(PointList::parameters).filter(|&name| name != "dt");
        let changes = Changes {
            parameters: set
                .into_iter()
                .chain(
                    columns
                        .chain(self.swept.0.iter().map(|it| &it.0[..]))
                        .map(|name| (name.to_owned(), None)),
                )
                .collect(),
            init: self.init.clone().unwrap_or_default(),
            walls: self.wall.clone().unwrap_or_default(),
            boundary: self.boundary.unwrap_or_default().on(mesh),
            mesh: Some(mesh),
            shape: self.shape.as_ref().map(|it| it.outline()).transpose()?,
            growth: self.growth.clone().map(|it| it.0),
            totals: self.total.clone().unwrap_or_default(),
        };
        Model::new(file, &changes).map_err(|error| match &self.model {
            Some(ModelSource::Named(name)) if ModelSource::is_path(name) => {
                bad_input!("{name}: {error}")
            }
            _ => error,
        })
    }

    /// Refuses a parameter that is set but never used, which is most likely a typing error.
    fn check_used(&self, model: &Model) -> Result<()> {
        let mentioned = model.file.mentions();
        let is_idle = |name: &String| {
            self.sets(name) || model.file.parameters.contains_key(name) && !mentioned.contains(name)
        };
        let (used, unused): (Vec<_>, Vec<_>) = model.parameters.iter().partition(|one| one.is_used);
        let Some(idle) = unused.into_iter().find(|one| is_idle(&one.name)) else { return Ok(()) };
        let used: Vec<_> = used.iter().map(|parameter| &parameter.name[..]).collect();
        let cure = match &idle.name[..] {
            key if super::request::is_key(key) && key.len() > 2 || key == "dt" => {
                format!("give it as --{key}")
            }
            _ if model.file.names_in_default("total").contains(&idle.name) => {
                "it sets a total, which this start or boundary replaces, so leave one of them out"
                    .into()
            }
            name if self.total.is_none()
                && let Some(sum) = model
                    .conserved_sums(&Inputs::of(&vec![1.0; model.parameters.len()]))
                    .first() =>
            {
                format!(
                    "if it is the mean of the conserved sum {0}, give --total '{0}={name}', and otherwise remove it",
                    model.spell_sum(sum)
                )
            }
            _ if used.is_empty() => "remove it".into(),
            name => advice(name, &used),
        };
        Err(bad_input!("the parameter {} is set but never used; {cure}", idle.name))
    }

    fn spec(
        &self,
        model: Model,
        study: Study,
        table: Option<&PointList>,
        mesh: Option<Mesh>,
    ) -> Result<Spec> {
        let mut axes = self.axes(&model)?;
        let listed = match (table, self.sample) {
            (Some(table), _) => table.points(&axes)?,
            (None, Some(count)) => sample(&axes, count)?,
            (None, None) => Vec::new(),
        };
        let is_open = table.is_some() && profile_of(&model.file).is_none();
        for (index, axis) in axes.iter_mut().enumerate().filter(|_| is_open) {
            axis.note_spread(listed.iter().filter_map(|it| it.own[index]).collect());
        }
        let starts = self.starts(&model)?;
        let usual_mesh =
            self.protocol.map_or(Mesh::square(automatic::SIDES[0]), |protocol| protocol.grid.mesh);
        let save_every = self.save_every.and_then(OrAuto::given).map(|every| every.0);
        let track = self.track.clone().map(|track| track.0).unwrap_or_default();
        let mut spec = Spec {
            profile: profile_of(&model.file),
            protocol: self.protocol,
            // The list itself is kept in `listed`.
            settings: Arc::new(Self { points: None, ..self.clone() }),
            watched: 0,
            grid: Grid {
                mesh: mesh.unwrap_or(usual_mesh),
                length: self.length.and_then(OrAuto::given).map_or(1.0, |length| length.0),
                stencil: self.stencil.unwrap_or_default().on(mesh.unwrap_or(usual_mesh)),
                boundary: self.boundary.unwrap_or_default().on(mesh.unwrap_or(usual_mesh)),
            },
            integrator: self.scheme.and_then(OrAuto::given).unwrap_or_default(),
            precision: self.precision.and_then(OrAuto::given).unwrap_or(Precision::Double),
            automatic: Automatic::default(),
            is_shortened: false,
            model: Arc::new(model),
            axes,
            plane: Vec::new(),
            listed,
            sample: self.sample,
            time: self.time.and_then(OrAuto::given).map_or(0.0, |time| time.0),
            starts,
            noise: self.noise.map(|noise| noise.0),
            seed: self.seed.unwrap_or(0),
            distinct_starts: self.distinct_starts == Some(true),
            replicates: self.replicate_range()?,
            // Early stopping is off by default if it would cut a trajectory or a time series short.
            early_stop: self.early_stop.unwrap_or(self.save_every.is_none() && track.is_empty()),
            lyapunov: self.lyapunov == Some(true),
            verify: self.verify == Some(true),
            study,
            save_every,
            burn_in: self.burn_in.map_or(0.0, |time| time.0),
            track,
            track_every: self.track_every.map(|every| every.0),
            shard: self.shard,
            numbering: Arc::default(),
            guessed: Vec::new(),
            known_scales: Arc::default(),
        };
        spec.check_shape()?;
        self.choose_plane(&mut spec)?;
        self.choose_watched(&mut spec)?;
        // The start's totals set the scales, and may themselves depend on the length that those give.
        spec.imply_totals_of_init();
        self.resolve_automatic(&mut spec, mesh)?;
        spec.imply_totals_of_init();
        Ok(spec)
    }

    fn axes(&self, model: &Model) -> Result<Vec<Axis>> {
        let none = Assignments::default();
        let set = self.set.as_ref().unwrap_or(&none);
        // This refuses a grid with too many cells before any time is spent on listing its values.
        let all = set.0.iter().chain(&self.swept.0).map(|entry| &entry.1).chain(&self.dt);
        check_cells(all.map(Values::least_count).fold(1, usize::saturating_mul))?;

        // If no model is named, the user must give the parameters of the map, so their defaults are
        // ignored.
        let is_implicit = self.model.is_none() && self.equation.is_none();
        let mut axes = Vec::new();
        for (index, parameter) in model.parameters.iter().enumerate() {
            let given = set.get(&parameter.name).or(self.swept.get(&parameter.name)).cloned();
            let default = parameter.default.filter(|_| !is_implicit || !MAP_AXES.contains(&index));
            let values = match &given {
                _ if !parameter.is_free => Vec::new(),
                Some(given) => given.listed(),
                None => default.into_iter().collect(),
            };
            axes.push(Axis { name: parameter.name.clone(), values, given, spans_decades: false });
        }
        let dt = match self.dt.clone() {
            Some(Values::Formula(formula)) if formula != AUTOMATIC => {
                return Err(invalid(
                    "dt",
                    format!("\"{formula}\" is not a number; write one like 0.5, or {AUTOMATIC}"),
                ));
            }
            Some(span @ Values::Span(_)) => {
                return Err(invalid("dt", not_a_range(&text(&span.write()))));
            }
            given => given.unwrap_or(Values::Formula(AUTOMATIC.into())),
        };
        axes.push(Axis {
            name: "dt".into(),
            values: dt.listed(),
            given: Some(dt),
            spans_decades: false,
        });
        Ok(axes)
    }

    fn choose_plane(&self, spec: &mut Spec) -> Result<()> {
        spec.plane = spec.usual_plane();
        for &axis in spec.plane.iter().filter(|_| !spec.listed.is_empty()) {
            // A default value must not add a grid to the listed points.
            if spec.axes[axis].given.is_none()
                || spec.profile.is_none()
                || !MAP_AXES.contains(&axis)
            {
                spec.axes[axis].values.clear();
            }
        }
        let Some(names) = &self.plane else { return Ok(()) };
        let known: Vec<_> = spec.free_axes().map(|axis| &spec.axes[axis].name[..]).collect();
        let mut plane = Vec::new();
        for name in names {
            let found = spec.free_axes().find(|&axis| spec.axes[axis].name == *name);
            plane.push(found.ok_or_else(|| {
                invalid("plane", format!("\"{name}\" is unknown; {}", advice(name, &known)))
            })?);
        }
        plane.dedup();
        if !(1..=2).contains(&plane.len()) || !spec.listed.is_empty() {
            return Err(invalid(
                "plane",
                "name one or two axes of a grid; a list of points has none",
            ));
        }
        spec.plane = plane;
        Ok(())
    }

    fn choose_watched(&self, spec: &mut Spec) -> Result<()> {
        let values = spec.usual_values();
        let count = spec.model.species.len();
        let transport =
            spec.model.transport(&Inputs { species: &vec![1.0; count], ..spec.inputs(&values) });
        let spread = |species: usize| transport.spread(species, 1.0);
        spec.watched = match &self.watch {
            Some(name) => spec.model.species_named(name).map_err(|why| invalid("watch", why))?,
            None if let Some(profile) = spec.profile => profile.measured,
            // Where one species follows another, its own diffusion says little about its pattern.
            None if spec.model.transport_depends_on_field() => 0,
            None => (0..count).min_by(|&a, &b| spread(a).total_cmp(&spread(b))).unwrap_or(0),
        };
        Ok(())
    }

    fn starts(&self, model: &Model) -> Result<Vec<Start>> {
        let Some(names) = &self.start else {
            let own = model.starts.iter().any(Option::is_some).then_some(Start::Init);
            let usual = self.protocol.and_then(|protocol| Start::parse(protocol.start).ok());
            let bare = if model.is_autonomous() { Start::Search } else { Start::Noise };
            return Ok(vec![own.or(usual).unwrap_or(bare)]);
        };
        let mut starts = Vec::new();
        for name in names {
            let start = Start::parse(name).map_err(|why| invalid("start", why))?;
            if !starts.contains(&start) {
                starts.push(start);
            }
        }
        Ok(starts)
    }

    /// Returns the mesh that was asked for, or else the mesh of a start in a file.
    fn mesh(&self, species: &[String]) -> Result<Option<Mesh>> {
        let mut mesh = self.size.and_then(OrAuto::given);
        for start in self.start.iter().flatten().filter_map(|name| Start::parse(name).ok()) {
            if mesh.is_none() {
                mesh = start.mesh(species)?;
            }
        }
        Ok(mesh)
    }

    fn replicate_range(&self) -> Result<Range<u64>> {
        match (self.replicate.map(u64::from), self.replicates.map(u64::from)) {
            (Some(index), _) => Ok(index..index + 1),
            (None, Some(0)) => Err(invalid("replicates", "0 would run nothing; give 1 or more")),
            (None, count) => Ok(0..count.unwrap_or(1)),
        }
    }
}

impl Spec {
    /// The parameters that can be swept.
    pub fn free_axes(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.dt_axis()).filter(|&axis| self.model.parameters[axis].is_free)
    }

    /// Returns the default plane: the first two parameters that every listed point gives, or else
    /// the first two that are swept. The parameters of a profile's map count as swept even when
    /// they are fixed, unless that would leave a path or a refinement with nothing to vary.
    pub(super) fn usual_plane(&self) -> Vec<usize> {
        let is_swept = |axis: usize| self.axes[axis].values.len() > 1;
        let keeps_map = self.profile.is_some()
            && (self.study == Study::Plain || MAP_AXES.into_iter().any(is_swept));
        let belongs = |&axis: &usize| match self.listed.is_empty() {
            false => self.listed.iter().all(|listed| listed.own[axis].is_some()),
            true if keeps_map && axis < self.named_parameters().len() => MAP_AXES.contains(&axis),
            true => is_swept(axis),
        };
        let mut plane: Vec<_> = self.free_axes().filter(belongs).collect();
        // A swept parameter takes precedence over a fixed parameter of the profile's map.
        if plane.len() > 2 && self.listed.is_empty() {
            plane.retain(|&axis| is_swept(axis));
        }
        plane.truncate(2);
        plane
    }
}

/// Returns Owen-scrambled Sobol points over the axes that are spans. A smaller sample is a prefix
/// of a larger one.
fn sample(axes: &[Axis], count: u32) -> Result<Vec<Listed>> {
    let span =
        |axis: &Axis| if let Some(Values::Span(span)) = axis.given { Some(span) } else { None };
    let spans: Vec<Option<Span>> = axes.iter().map(span).collect();
    if spans.iter().all(Option::is_none) {
        return Err(invalid(
            "sample",
            "give the ranges to sample, such as --set a=2:6 --set b=log:1:100",
        ));
    }
    if !(1..=MAX_SAMPLES).contains(&count) {
        return Err(invalid("sample", format!("give from 1 to {MAX_SAMPLES} points")));
    }
    let point = |index: u32| {
        let mut shares = (0..).map(|dimension| sobol(index, dimension));
        let own = spans.iter().map(|span| Some((*span)?.round_at(shares.next()?)));
        Listed { own: own.collect(), notes: Default::default() }
    };
    Ok((0..count).map(point).collect())
}

/// Refuses very large equations, because the search for uniform states evaluates them some thousand
/// times for each cell.
fn check_terms(model: &Model) -> Result<()> {
    match model.graph.reachable(&model.rates, |_| false).len() {
        ..=MAX_TERMS => Ok(()),
        terms => Err(bad_input!(
            "the equations have {terms} distinct numbers, names and operations, and the limit is {MAX_TERMS}"
        )),
    }
}
