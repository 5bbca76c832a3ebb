//! The profile of the Gray-Scott model:
//!
//! ```text
//! du/dt = Du lap(u) - u v^2 + F (1 - u)
//! dv/dt = Dv lap(v) + u v^2 - (F + k) v
//! ```
//!
//! Its regimes are those of J. E. Pearson, Science 261, 189 (1993), and are named in `classify`.

mod closed_forms;
pub(crate) mod curves;
mod figure_3;
mod preset;
mod protocol;
pub(crate) mod rates;
mod start;
mod states;
#[cfg(test)]
mod tests;

use crate::profile::{NamedParameter, Profile, SpatialMap};

pub(crate) static PROFILE: Profile = Profile {
    name: "gray-scott",
    title: "Gray-Scott",
    parameters: &[
        NamedParameter { name: "F", flag: "feed", label: "feed rate F" },
        NamedParameter { name: "k", flag: "kill", label: "kill rate k" },
        NamedParameter { name: "Du", flag: "du", label: "diffusion Du" },
        NamedParameter { name: "Dv", flag: "dv", label: "diffusion Dv" },
    ],
    sizing_diffusivity: 3,
    protocols: &protocol::PROTOCOLS,
    presets: &preset::PRESETS,
    starts: &start::STARTS,
    // These ends hold the crescent of patterns.
    spatial_map: SpatialMap {
        ends: [[0.018, 0.058], [0.048, 0.065]],
        side: 768,
        start: "scatter",
        time: 20_000.0,
    },
    measured: 0,
    activator: 1,
    unit: 1.0,
    colour_range: [0.15, 1.0],
    picture_levels: [&start::RED, &start::SEED],
    base_state: "blue",
    ground_state: "red",
    author: "Pearson",
    published: figure_3::points,
    published_range: [[0.001, 0.073], [0.038, 0.069]],
    theory: &closed_forms::Theory,
};

/// Pearson's diffusion and time step at the given rates.
#[cfg(test)]
pub(crate) fn pearson(feed: f64, kill: f64) -> crate::model::Parameters {
    crate::model::Parameters::new(vec![feed, kill, 2e-5, 1e-5], 1.0)
}
