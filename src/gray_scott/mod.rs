//! All that is particular to the Gray-Scott model:
//!
//! ```text
//! du/dt = Du lap(u) - u v^2 + F (1 - u)
//! dv/dt = Dv lap(v) + u v^2 - (F + k) v
//! ```
//!
//! Its regimes are named in `classify`, and each engine has a faster step for it alone.

mod curves;
pub(crate) mod figure_3;
mod preset;
mod protocol;
mod start;
mod states;
#[cfg(test)]
mod tests;

use std::f64::consts::TAU;
use std::sync::LazyLock;

pub(crate) use curves::{hopf, saddle_node, special_points, turing};
pub(crate) use preset::{PRESETS, Preset, named as preset};
pub(crate) use protocol::Protocol;
pub(crate) use start::Arrangement;
pub(crate) use states::{Region, analysis, blue_state, peak, region, steady_states};

use crate::domain::Grid;
use crate::model::{Model, ModelFile, Parameters};
use crate::stability::{Scales, State};

pub(crate) const NAME: &str = "gray-scott";
/// Its parameters in order, each with its short flag and its words.
pub(crate) const PARAMETERS: [(&str, &str, &str); 4] = [
    ("F", "feed", "feed rate F"),
    ("k", "kill", "kill rate k"),
    ("Du", "du", "diffusion Du"),
    ("Dv", "dv", "diffusion Dv"),
];
pub(crate) const FEED: usize = 0;
pub(crate) const KILL: usize = 1;
pub(crate) const DU: usize = 2;
pub(crate) const DV: usize = 3;
/// The time between samples. The fastest oscillation in Pearson's plane takes about 100.
pub(crate) const SAMPLE_INTERVAL: f64 = 20.0;
/// The values of u that the colours of a field span.
pub(crate) const U_RANGE: [f64; 2] = [0.15, 1.0];

/// The ends of F and of k in the usual spatial map, which holds the crescent.
pub(crate) const SPATIAL_MAP: [[f64; 2]; 2] = [[0.018, 0.058], [0.048, 0.065]];

/// F and k as they rise up and across a spatial map that has these ends.
pub(crate) fn spatial_rates([feed, kill]: [[f64; 2]; 2]) -> [(&'static str, String); 2] {
    [("F", feed, "y/Ly"), ("k", kill, "x/Lx")]
        .map(|(name, [low, high], share)| (name, format!("{low} + ({high} - {low})*{share}")))
}

pub(crate) fn file() -> ModelFile {
    ModelFile::built_in(NAME).expect("it is built in")
}

/// Whether this is the built-in model or a copy of it, whatever values its parameters have.
pub(crate) fn describes(other: &ModelFile) -> bool {
    static OWN: LazyLock<ModelFile> = LazyLock::new(file);
    let own = &*OWN;
    other.name == own.name
        && other.equations.iter().eq(&own.equations)
        && other.parameters.keys().take(PARAMETERS.len()).eq(own.parameters.keys())
}

/// Whether the engines' own step for Gray-Scott can serve this model, between suitable walls.
pub(crate) fn is_plain(model: &Model) -> bool {
    describes(&model.file) && !model.varies_in_space()
}

/// Its time and its concentrations have the same scales all over Pearson's plane.
pub(crate) fn scales(values: &[f64]) -> Scales {
    let states = steady_states(Rates { feed: values[FEED], kill: values[KILL] });
    Scales {
        time: SAMPLE_INTERVAL,
        length: TAU * (values[DV] * SAMPLE_INTERVAL).sqrt(),
        has_wavelength: false,
        front: None,
        growth: None,
        stiffness: states.iter().map(State::fastest_rate).fold(1.0 / SAMPLE_INTERVAL, f64::max),
        levels: vec![1.0; 2],
        spans: vec![1.0; 2],
        base: states.last().cloned(),
        states,
    }
}

/// Whether u and v, in these ranges, are so near the red state that v can only decay.
pub(crate) fn is_red(ranges: &[[f32; 2]], rates: Rates) -> bool {
    const NEAR: f64 = 1e-3;
    let is_within = |species: usize, level: f64, distance: f64| {
        ranges[species].iter().all(|&value| (f64::from(value) - level).abs() < distance)
    };
    is_within(0, 1.0, NEAR) && is_within(1, 0.0, NEAR.min(rates.removal() / 2.0))
}

/// The time step from which forward Euler is unstable even on the red state.
pub(crate) fn dt_limit(grid: &Grid, values: &[f64]) -> f64 {
    let of_u = grid.stiffest() * values[DU] + values[FEED];
    let of_v = grid.stiffest() * values[DV] + values[FEED] + values[KILL];
    2.0 / of_u.max(of_v)
}

/// The reaction's two rates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rates {
    pub feed: f64,
    pub kill: f64,
}

impl Rates {
    pub fn of(parameters: &Parameters) -> Self {
        Self { feed: parameters.values[FEED], kill: parameters.values[KILL] }
    }

    /// The rate at which V is removed, F + k.
    pub fn removal(self) -> f64 {
        self.feed + self.kill
    }

    /// How far k lies beyond the fold, along which the patterned crescent runs.
    pub fn beyond_fold(self) -> f64 {
        self.kill + self.feed - self.feed.sqrt() / 2.0
    }
}

/// The diffusion coefficients of U and V.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Diffusion {
    pub du: f64,
    pub dv: f64,
}

impl Diffusion {
    pub fn of(parameters: &Parameters) -> Self {
        Self { du: parameters.values[DU], dv: parameters.values[DV] }
    }
}

/// Pearson's diffusion and time step at the given rates.
#[cfg(test)]
pub(crate) fn pearson(feed: f64, kill: f64) -> Parameters {
    Parameters::new(vec![feed, kill, 2e-5, 1e-5], 1.0)
}
