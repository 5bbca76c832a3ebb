//! The model as the page runs it: generated JavaScript and GLSL.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::discretise::{Outside, Passes};
use crate::domain::{Boundary, Grid};
use crate::error::Result;
use crate::expression::Formulas;
use crate::model::{Changes, Model, ModelFile, Outline, Totals};
use crate::profile::Profile;
use crate::spec::{Spec, Study};

pub(super) struct LiveModel {
    pub model: Arc<Model>,
    /// The ends of the parameters in the spatial map, if the page has one.
    pub spatial_ends: Option<[[f64; 2]; 2]>,
    steps: Vec<LiveStep>,
}

/// One way of stepping the live field.
struct LiveStep {
    name: &'static str,
    /// The `Step` of `run.js`.
    description: Value,
    constants: Formulas,
    /// The value of each auxiliary field at the walls, in terms of those of the species.
    at_walls: Formulas,
}

impl LiveStep {
    fn new(name: &'static str, model: &Model, grid: &Grid) -> Self {
        let (passes, species, mut constants) =
            (Passes::new(model, grid, Outside::AnyNumber), model.species.len(), Vec::new());
        let mut pass = |number: usize| {
            let (fields, outputs): (Vec<_>, Vec<_>) = match number + 1 == passes.count() {
                true => passes.rates.iter().copied().enumerate().unzip(),
                false => passes
                    .written_by(number)
                    .map(|it| (species + it, passes.auxiliaries[it].definition))
                    .unzip(),
            };
            let (statements, results) = passes.graph.glsl(&outputs, &mut constants);
            json!({"fields": fields, "statements": statements, "results": results})
        };
        let each = Value::from_iter((0..passes.count()).map(&mut pass));
        Self {
            name,
            description: json!({"passes": each, "is_odd": passes.is_odd, "constants": constants.len()}),
            constants: passes.graph.formulas(&constants),
            at_walls: passes
                .graph
                .formulas(&Vec::from_iter(passes.auxiliaries.iter().map(|it| it.at_wall))),
        }
    }
}

/// Whether the profile's closed forms, presets and spatial map apply to this sweep.
fn is_plain(spec: &Spec, profile: &Profile) -> bool {
    let has_own_parameters =
        spec.dt_axis() == profile.parameters.len() && spec.free_axes().count() == spec.dt_axis();
    spec.is_spatial_map()
        || !spec.model.varies_in_space()
            && has_own_parameters
            && !spec.grid.boundary.any(Boundary::Dirichlet)
            && !spec.model.walls.are_general
            && spec.model.growth.is_none()
}

impl LiveModel {
    pub fn of(spec: &Spec) -> Result<Self> {
        let step = |name, model: &Model| LiveStep::new(name, model, &spec.grid);
        let Some(profile) = spec.profile.filter(|profile| is_plain(spec, profile)) else {
            let steps = vec![step("step", &spec.model)];
            return Ok(Self { model: spec.model.clone(), spatial_ends: None, steps });
        };
        let ends = match spec.study {
            Study::SpatialMap(ends) => ends,
            _ => profile.spatial_map.ends,
        };
        let (file, formulas) = (ModelFile::built_in(profile.name)?, profile.varying_in_space(ends));
        let spatial = Changes { parameters: formulas.into(), ..Changes::default() };
        let model = match spec.is_spatial_map() {
            true => Arc::new(Model::new(file.clone(), &Changes::default())?),
            false => spec.model.clone(),
        };
        let steps = vec![step("step", &model), step("spatial_step", &Model::new(file, &spatial)?)];
        Ok(Self { model, spatial_ends: Some(ends), steps })
    }

    pub fn steps(&self) -> Value {
        self.steps.iter().map(|it| (it.name, it.description.clone())).collect()
    }

    /// The `FORMULAS` of `generated.d.ts`.
    pub fn javascript(&self) -> String {
        let Model { reactions, transport, derivations, starts, walls, totals, .. } = &*self.model;
        let [reactions, transport, derivations] =
            [reactions, transport, derivations].map(Formulas::javascript);
        let optional =
            |given: &Option<Formulas>| given.as_ref().map_or("null".into(), Formulas::javascript);
        let starts: Vec<_> = starts.iter().map(optional).collect();
        let walls: Vec<_> = walls.values.iter().map(optional).collect();
        let given = if let Totals::Given(given) = totals { &given[..] } else { &[] };
        let totals: Vec<_> = given.iter().map(Formulas::javascript).collect();
        let model = &self.model;
        let growth = optional(&model.growth.map(|it| model.graph.formulas(&[it])));
        let shape = match model.shape.as_ref().map(|it| &it.outline) {
            Some(Outline::Expression(level)) => level.javascript(),
            _ => "null".into(),
        };
        let by_step = |part: fn(&LiveStep) -> &Formulas| {
            Vec::from_iter(
                self.steps.iter().map(|it| format!("{}: {}", it.name, part(it).javascript())),
            )
            .join(", ")
        };
        format!(
            "const FORMULAS = {{\nreactions: {reactions},\ntransport: {transport},\nderivations: {derivations},\n\
             starts: [{}],\nwalls: [{}],\ntotals: [{}],\nshape: {shape},\ngrowth: {growth},\nconstants: {{{}}},\natWalls: {{{}}},\n}};",
            starts.join(", "),
            walls.join(", "),
            totals.join(", "),
            by_step(|it| &it.constants),
            by_step(|it| &it.at_walls)
        )
    }
}
