//! Linear stability of the uniform steady states of any model.

mod analysis;
mod curves;
mod cycle;
mod discrete;
mod dispersion;
mod eigenvalues;
mod linearisation;
mod modes;
mod scales;
mod states;
#[cfg(test)]
mod tests;

pub(crate) use analysis::{Analysis, NamedState};
pub(crate) use curves::{Bifurcation, Curve, Threshold, curves, thresholds};
pub(crate) use discrete::{dt_limit, transport_spectrum, transports};
pub(crate) use dispersion::Peak;
pub(crate) use eigenvalues::eigenvalues;
pub(crate) use linearisation::{Stability, State};
pub(crate) use scales::{Scales, change_of_rates, sensitivity};
pub(crate) use states::{
    Candidate, MOST_ITERATIONS, RESIDUAL_TOLERANCE, SAME_STATE_TOLERANCE, Stepping, base_state,
    states_near, states_with, uniform_states,
};
