//! One row of `cells.parquet`. The names and order of the fields are those of the columns.

use serde::{Deserialize, Serialize};

use crate::classify::{Label, Regime};
use crate::measure::Features;
use crate::model::{Diffusion, Parameters, Rates};
use crate::stability::{self, Region};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    #[default]
    Complete,
    StoppedEarly,
    Diverged,
}

/// Which way a path was being walked. The turning point counts as forth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Direction {
    Forth,
    Back,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    pub cell: usize,
    #[serde(rename = "F")]
    pub feed: f64,
    #[serde(rename = "k")]
    pub kill: f64,
    #[serde(rename = "Du")]
    pub du: f64,
    #[serde(rename = "Dv")]
    pub dv: f64,
    pub dt: f64,
    pub start: String,
    pub seed: u64,
    pub replicate: u64,
    pub status: Status,
    pub t_end: f64,
    #[serde(flatten)]
    pub label: Label,
    #[serde(flatten)]
    pub linear: Linear,
    pub v_mean: Option<f64>,
    pub v_max: Option<f64>,
    #[serde(flatten)]
    pub features: Features,
    pub lyapunov: Option<f64>,
    pub lyapunov_error: Option<f64>,
    pub regime_refined: Option<Regime>,
    pub verified: Option<bool>,
    pub refine_level: Option<u32>,
    pub path_stop: Option<usize>,
    pub direction: Option<Direction>,
}

impl Row {
    pub fn rates(&self) -> Rates {
        Rates { feed: self.feed, kill: self.kill }
    }

    pub fn parameters(&self) -> Parameters {
        Parameters { rates: self.rates(), diffusion: self.diffusion(), dt: self.dt }
    }

    /// Sets `verified`, which is null unless both the run and its refinement have a label.
    pub fn compare_with_refined(&mut self) {
        let named =
            |regime: Option<Regime>| regime.filter(|&regime| regime != Regime::Unclassified);
        self.verified =
            named(self.label.regime).zip(named(self.regime_refined)).map(|(a, b)| a == b);
    }

    pub fn diffusion(&self) -> Diffusion {
        Diffusion { du: self.du, dv: self.dv }
    }
}

/// What linear theory says about a cell. All but the region describe the blue state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Linear {
    pub linear_region: Region,
    pub u_blue: Option<f64>,
    pub v_blue: Option<f64>,
    pub eig_re: Option<f64>,
    pub eig_im: Option<f64>,
    pub q_max: Option<f64>,
    pub growth_max: Option<f64>,
}

impl Linear {
    pub fn new(&Parameters { rates, diffusion, .. }: &Parameters) -> Self {
        let blue = stability::blue_state(rates);
        let leading = blue.map(|blue| blue.eigenvalues()[0]);
        let peak = blue.map(|blue| blue.peak(diffusion));
        Self {
            linear_region: stability::region(rates, diffusion),
            u_blue: blue.map(|blue| blue.u),
            v_blue: blue.map(|blue| blue.v),
            eig_re: leading.map(|value| value.re),
            eig_im: leading.map(|value| value.im),
            q_max: peak.and_then(|peak| peak.q),
            growth_max: peak.map(|peak| peak.growth),
        }
    }
}
