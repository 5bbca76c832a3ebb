//! The model as the page runs it: generated JavaScript and GLSL.

use std::sync::Arc;

use super::assets;
use crate::domain::Boundary;
use crate::error::Result;
use crate::expression::Formulas;
use crate::gray_scott::{self, SPATIAL_MAP};
use crate::model::{Changes, Model};
use crate::spec::{Spec, Study};

pub(super) struct Program {
    pub model: Arc<Model>,
    /// For Gray-Scott as Pearson has it: the ends of F and of k in its spatial map.
    pub spatial_ends: Option<[[f64; 2]; 2]>,
    /// Each step's name, its shader and its constants.
    steps: Vec<(&'static str, String, Formulas)>,
}

/// Whether the page's closed forms, presets and spatial map apply.
fn is_plain(spec: &Spec) -> bool {
    let has_own_parameters = spec.dt_axis() == gray_scott::PARAMETERS.len()
        && spec.free_axes().count() == spec.dt_axis();
    spec.is_spatial_map()
        || gray_scott::is_plain(&spec.model)
            && has_own_parameters
            && spec.grid.boundary != Boundary::Dirichlet
}

impl Program {
    pub fn of(spec: &Spec) -> Result<Self> {
        let step = |name, model: &Model| {
            let (rates, constants) = model.graph.glsl(&model.rates);
            (name, format!("{}\n{rates}", assets::STEP), constants)
        };
        if !is_plain(spec) {
            let steps = vec![step("step", &spec.model)];
            return Ok(Self { model: spec.model.clone(), spatial_ends: None, steps });
        }
        let ends = match spec.study {
            Study::SpatialMap { feed, kill } => [feed, kill],
            _ => SPATIAL_MAP,
        };
        let formulas =
            gray_scott::spatial_rates(ends).map(|(name, text)| (name.into(), Some(text)));
        let spatial = Changes { parameters: formulas.into(), ..Changes::default() };
        let model = match spec.is_spatial_map() {
            true => Arc::new(Model::new(gray_scott::file(), &Changes::default())?),
            false => spec.model.clone(),
        };
        let steps = vec![
            step("step", &model),
            step("spatial_step", &Model::new(gray_scott::file(), &spatial)?),
        ];
        Ok(Self { model, spatial_ends: Some(ends), steps })
    }

    pub fn shaders(&self) -> impl Iterator<Item = (&str, &str)> {
        let steps = self.steps.iter().map(|(name, source, _)| (*name, &source[..]));
        assets::SHADERS.iter().copied().chain(steps)
    }

    /// The `FORMULAS` of `generated.d.ts`.
    pub fn javascript(&self) -> String {
        let Model { reactions, transport, derivations, starts, walls, .. } = &*self.model;
        let [reactions, transport, derivations] =
            [reactions, transport, derivations].map(Formulas::javascript);
        let optional =
            |given: &Option<Formulas>| given.as_ref().map_or("null".into(), Formulas::javascript);
        let starts: Vec<_> = starts.iter().map(optional).collect();
        let walls: Vec<_> = walls.iter().map(optional).collect();
        let constants = self
            .steps
            .iter()
            .map(|(name, _, constants)| format!("{name}: {}", constants.javascript()));
        format!(
            "const FORMULAS = {{\nreactions: {reactions},\ntransport: {transport},\nderivations: {derivations},\n\
             starts: [{}],\nwalls: [{}],\nconstants: {{{}}},\n}};",
            starts.join(", "),
            walls.join(", "),
            constants.collect::<Vec<_>>().join(", ")
        )
    }
}
