//! The model as the page runs it: generated JavaScript and GLSL.

use std::sync::Arc;

use super::assets;
use crate::domain::Boundary;
use crate::error::Result;
use crate::expression::Formulas;
use crate::model::{Changes, Model, ModelFile, Totals};
use crate::profile::Profile;
use crate::spec::{Spec, Study};

pub(super) struct LiveModel {
    pub model: Arc<Model>,
    /// The ends of the parameters in the spatial map, if the page has one.
    pub spatial_ends: Option<[[f64; 2]; 2]>,
    /// Each step's name, its shader and its constants.
    steps: Vec<(&'static str, String, Formulas)>,
}

/// Whether the profile's closed forms, presets and spatial map apply to this sweep.
fn is_plain(spec: &Spec, profile: &Profile) -> bool {
    let has_own_parameters =
        spec.dt_axis() == profile.parameters.len() && spec.free_axes().count() == spec.dt_axis();
    spec.is_spatial_map()
        || !spec.model.varies_in_space()
            && has_own_parameters
            && spec.grid.boundary != Boundary::Dirichlet
}

impl LiveModel {
    pub fn of(spec: &Spec) -> Result<Self> {
        let step = |name, model: &Model| {
            let (rates, constants) = model.graph.glsl(&model.rates);
            (name, format!("{}\n{rates}", assets::STEP), constants)
        };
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

    pub fn shaders(&self) -> impl Iterator<Item = (&str, &str)> {
        let steps = self.steps.iter().map(|(name, source, _)| (*name, &source[..]));
        assets::SHADERS.iter().copied().chain(steps)
    }

    /// The `FORMULAS` of `generated.d.ts`.
    pub fn javascript(&self) -> String {
        let Model { reactions, transport, derivations, starts, walls, totals, .. } = &*self.model;
        let [reactions, transport, derivations] =
            [reactions, transport, derivations].map(Formulas::javascript);
        let optional =
            |given: &Option<Formulas>| given.as_ref().map_or("null".into(), Formulas::javascript);
        let starts: Vec<_> = starts.iter().map(optional).collect();
        let walls: Vec<_> = walls.iter().map(optional).collect();
        let given = if let Totals::Given(given) = totals { &given[..] } else { &[] };
        let totals: Vec<_> = given.iter().map(Formulas::javascript).collect();
        let constants = self
            .steps
            .iter()
            .map(|(name, _, constants)| format!("{name}: {}", constants.javascript()));
        format!(
            "const FORMULAS = {{\nreactions: {reactions},\ntransport: {transport},\nderivations: {derivations},\n\
             starts: [{}],\nwalls: [{}],\ntotals: [{}],\nconstants: {{{}}},\n}};",
            starts.join(", "),
            walls.join(", "),
            totals.join(", "),
            constants.collect::<Vec<_>>().join(", ")
        )
    }
}
