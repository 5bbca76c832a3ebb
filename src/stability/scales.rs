//! The natural units of one cell, from linear theory.

use std::f64::consts::TAU;

use super::{State, base_state, uniform_states};
use crate::expression::Inputs;
use crate::model::Model;

#[derive(Clone, Debug)]
pub(crate) struct Scales {
    /// A twelfth or so of the quickest swing that the base state could make.
    pub time: f64,
    /// A wavelength of the pattern, or else a few diffusion lengths of the watched species.
    pub length: f64,
    /// The fastest rate of the reaction at the states that a field may visit.
    pub stiffness: f64,
    /// The size of each species.
    pub levels: Vec<f64>,
    pub states: Vec<State>,
    pub base: Option<State>,
}

impl Scales {
    /// Whatever the model gives no scale for is 1. A model that varies in space is taken at the
    /// position of `inputs`.
    pub fn new(model: &Model, inputs: &Inputs, watched: usize) -> Self {
        let states = match model.varies_in_space() {
            true => uniform_states(&model.frozen_at(inputs), inputs.parameters),
            false => uniform_states(model, inputs.parameters),
        };
        let base = base_state(&states, watched).cloned();
        let levels: Vec<_> = (0..model.species.len())
            .map(|species| {
                let sizes = base.iter().chain(&states).map(|state| state.values[species].abs());
                first_usable(sizes)
            })
            .collect();
        let jacobian = model.jacobian(&Inputs { species: &levels, ..*inputs });
        let typical = State { values: levels.clone(), jacobian };
        let rate = first_usable(base.iter().chain([&typical]).map(mean_rate));
        let visited = states.iter().filter(|state| state.values.iter().all(|&value| value >= 0.0));
        let stiffness = visited.chain([&typical]).map(State::fastest_rate).fold(rate, f64::max);

        let transport = model.transport(inputs);
        let hump = base.as_ref().and_then(|base| base.hump(&transport)?.q).map(|q| TAU / q);
        let diffusivities = [transport.diffusion[(watched, watched)], transport.diffusion.amax()];
        let reaches = diffusivities.map(|diffusivity| 2.0 * TAU * (diffusivity / rate).sqrt());
        let length = first_usable(hump.into_iter().chain(reaches));
        Self { time: 0.5 / rate, length, stiffness, levels, states, base }
    }
}

fn first_usable(candidates: impl IntoIterator<Item = f64>) -> f64 {
    candidates.into_iter().find(|size| (1e-18..1e18).contains(size)).unwrap_or(1.0)
}

/// The geometric mean of the eigenvalues' sizes. Near a bifurcation one of them vanishes, while
/// the dynamics keep their pace.
fn mean_rate(state: &State) -> f64 {
    let floor = state.fastest_rate() / 100.0;
    let sizes = state.eigenvalues().into_iter().map(|value| value.re.hypot(value.im).max(floor));
    sizes.product::<f64>().powf(1.0 / state.values.len() as f64)
}
