//! The natural units of one cell, from linear theory.

use std::f64::consts::TAU;

use nalgebra::DMatrix;

use super::{State, base_state, uniform_states};
use crate::expression::Inputs;
use crate::model::Model;

/// A species has an offset if its value is this many times the change of it that the rates feel.
const OFFSET: f64 = 50.0;

#[derive(Clone, Debug)]
pub(crate) struct Scales {
    /// A twelfth or so of the quickest swing that the base state could make.
    pub time: f64,
    /// The wavelength of the fastest mode, or else a few diffusion lengths.
    pub length: f64,
    pub has_wavelength: bool,
    /// How far the sharpest activator diffuses while it grows by a factor of e, if there is one.
    pub front: Option<f64>,
    /// How fast the fastest mode of the base state grows or decays, if that sets the pace.
    pub growth: Option<f64>,
    /// The fastest rate of the reaction at the states that a field may visit.
    pub stiffness: f64,
    /// A typical value of each species, which is never 0.
    pub levels: Vec<f64>,
    /// How far each can vary. That is its level, unless it has an offset, as a temperature may.
    pub spans: Vec<f64>,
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
        let size = |species: usize| {
            usable(base.iter().chain(&states).map(|state| state.values[species].abs()))
        };
        let sizes: Vec<_> = (0..model.species.len()).map(size).collect();
        let mut levels: Vec<_> = match &base {
            Some(base) => felt_sizes(model, inputs, base, sizes),
            None => sizes,
        }
        .into_iter()
        .map(|size| size.unwrap_or(1.0))
        .collect();
        let mut spans = levels.clone();
        if let Some(base) = &base {
            let felt = felt_sizes(model, inputs, base, vec![None; levels.len()]);
            for (species, (&value, size)) in base.values.iter().zip(felt).enumerate() {
                if let Some(size) = size.filter(|size| OFFSET * size < value.abs()) {
                    levels[species] = value;
                    spans[species] = 2.0 * size;
                }
            }
        }
        let jacobian = model.jacobian(&Inputs { species: &levels, ..*inputs });
        let typical = State { values: levels.clone(), jacobian };
        let rate = usable(base.iter().chain([&typical]).map(mean_rate)).unwrap_or(1.0);
        let visited = states.iter().filter(|state| state.values.iter().all(|&value| value >= 0.0));
        let visited: Vec<_> = visited.chain([&typical]).collect();
        let stiffness = visited.iter().map(|state| state.fastest_rate()).fold(rate, f64::max);

        let transport = model.transport(inputs);
        let hump = base.as_ref().and_then(|base| base.hump(&transport)?.q).map(|q| TAU / q);
        let diffusivity = |species: usize| transport.diffusion[(species, species)];
        let width = |state: &State, species| {
            (diffusivity(species) / state.jacobian[(species, species)]).sqrt()
        };
        let fronts = visited.iter().copied().chain(&base).flat_map(|state| {
            (0..levels.len()).map(move |species| (width(state, species), species))
        });
        let front = fronts.filter(|front| front.0.is_normal()).min_by(|a, b| a.0.total_cmp(&b.0));
        let diffusivities =
            [diffusivity(front.map_or(watched, |front| front.1)), transport.diffusion.amax()];
        let reaches = diffusivities.map(|diffusivity| 2.0 * TAU * (diffusivity / rate).sqrt());
        Self {
            time: 0.5 / rate,
            length: usable(hump.into_iter().chain(reaches)).unwrap_or(1.0),
            has_wavelength: usable(hump).is_some(),
            front: front.map(|front| front.0),
            growth: base.as_ref().map(|base| base.peak(&transport).growth.abs()),
            stiffness,
            levels,
            spans,
            states,
            base,
        }
    }

    /// The background, and a large disturbance of it in one species.
    pub fn ground_and_ink(&self, species: usize) -> [Vec<f64>; 2] {
        let mut ink = self.background().to_vec();
        ink[species] += self.spans[species];
        [self.background().to_vec(), ink]
    }

    /// The values from which a start sets out.
    pub fn background(&self) -> &[f64] {
        self.base.as_ref().map_or(&self.levels, |base| &base.values)
    }
}

fn usable(candidates: impl IntoIterator<Item = f64>) -> Option<f64> {
    candidates.into_iter().find(|size| (1e-18..1e18).contains(size))
}

/// Fills in the `sizes` that are lacking. Such a species is as large as a change of it must be to
/// change the rates of the `base` state, or else as the others make it.
fn felt_sizes(
    model: &Model,
    inputs: &Inputs,
    base: &State,
    mut sizes: Vec<Option<f64>>,
) -> Vec<Option<f64>> {
    let rate = base.fastest_rate();
    // A product of two opposite entries is the same in any units of the species.
    let loops = |jacobian: &DMatrix<f64>| jacobian.component_mul(&jacobian.transpose());
    let changes_rates = |species: usize, size: f64| {
        let mut values = base.values.clone();
        values[species] += size;
        let jacobian = model.jacobian(&Inputs { species: &values, ..*inputs });
        let own_rates = (jacobian.diagonal() - base.jacobian.diagonal()).amax();
        own_rates.max((loops(&jacobian) - loops(&base.jacobian)).amax().sqrt()) > rate / 2.0
    };
    for (species, size) in sizes.iter_mut().enumerate().filter(|(_, size)| size.is_none()) {
        let mut decades = (-18..18).map(|power| 10_f64.powi(power));
        let above = decades.find(|&size| changes_rates(species, size));
        *size = usable(above.filter(|_| rate > 0.0).map(|above| {
            let halves = (1..40).map(|halving| 10_f64.powf(0.5_f64.powi(halving)));
            halves.fold(
                above,
                |size, by| if changes_rates(species, size / by) { size / by } else { size },
            )
        }));
    }
    for species in 0..sizes.len() {
        let made = |(source, size): (usize, &Option<f64>)| {
            Some(base.jacobian[(species, source)].abs() * (*size)? / rate)
        };
        sizes[species] = sizes[species].or(usable(sizes.iter().enumerate().filter_map(made)));
    }
    sizes
}

/// The geometric mean of the eigenvalues' sizes. Near a bifurcation one of them vanishes, while
/// the dynamics keep their pace.
fn mean_rate(state: &State) -> f64 {
    let floor = state.fastest_rate() / 100.0;
    let sizes = state.eigenvalues().into_iter().map(|value| value.re.hypot(value.im).max(floor));
    sizes.product::<f64>().powf(1.0 / state.values.len() as f64)
}
