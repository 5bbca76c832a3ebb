//! All that linear theory says at one point, for a report or a figure.

use super::{Peak, Stability, State, base_state, uniform_states};
use crate::model::Model;

pub(crate) struct Analysis {
    pub states: Vec<NamedState>,
    /// The number of the base state.
    pub base: Option<usize>,
    /// The value of the `linear_region` column, and the same in words.
    pub region: String,
    pub verdict: String,
    /// At which the dispersion relations are worth showing.
    pub wavenumbers: Vec<f64>,
}

pub(crate) struct NamedState {
    pub name: String,
    pub state: State,
    pub stability: Stability,
    pub peak: Peak,
}

impl Analysis {
    pub fn new(model: &Model, parameters: &[f64], watched: usize) -> Self {
        Self::of_states(uniform_states(model, parameters), watched)
    }

    /// The analysis of states that have been `found` already.
    pub fn of_states(found: Vec<State>, watched: usize) -> Self {
        let base_values = base_state(&found, watched).map(|base| &base.values);
        let base = found.iter().position(|state| Some(&state.values) == base_values);
        let mut others = (1..).map(|number| format!("other{number}"));
        let named = |(index, state): (usize, State)| NamedState {
            name: if Some(index) == base {
                "base".into()
            } else {
                others.next().unwrap_or_default()
            },
            stability: state.stability(),
            peak: state.peak(),
            state,
        };
        let states: Vec<_> = found.into_iter().enumerate().map(named).collect();
        let Some(own) = base.map(|base| &states[base]) else {
            let verdict = "no uniform steady state was found".into();
            return Self {
                states,
                base,
                region: "no_state".into(),
                verdict,
                wavenumbers: vec![0.0, 1.0],
            };
        };
        Self {
            region: own.stability.to_string(),
            verdict: match own.state.conserved > 0 && own.state.is_attracting() {
                true => {
                    "the base state is stable to every perturbation that keeps the totals".into()
                }
                false => format!("the base state is {}", own.stability.words()),
            },
            wavenumbers: own.state.wavenumbers(),
            states,
            base,
        }
    }
}
