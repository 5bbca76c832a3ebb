//! One row of `cells.parquet`.

use serde::{Deserialize, Serialize};

use crate::classify::{Dynamics, Family, Label, Outcome, Pattern, Regime};
use crate::domain::{Grid, Integrator, Numerics};
use crate::measure::{ConvergenceMetrics, Features, Level};
use crate::model::{MAX_SPECIES, Parameters};
use crate::spec::{Flaw, FoundFrom, Spec};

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

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Row {
    pub cell: usize,
    pub parameters: Parameters,
    pub numerics: Numerics,
    pub attempts: Attempts,
    pub start: String,
    pub discovery: Discovery,
    /// The species that died out, separated by commas.
    pub extinct: Option<String>,
    pub seed: u64,
    pub replicate: usize,
    pub status: Status,
    pub t_end: f64,
    /// Only a model with a profile has a regime.
    pub regime: Label<Regime>,
    pub family: Option<Family>,
    pub pattern: Label<Pattern>,
    /// Whether the regime serves as the row's outcome even when it is unclassified.
    pub has_letters: bool,
    pub linear: LinearTheory,
    /// The statistics of each species, except the measured species, whose statistics are in
    /// `features`.
    pub levels: [Level; MAX_SPECIES],
    pub features: Features,
    pub lyapunov: Option<f64>,
    pub lyapunov_error: Option<f64>,
    /// The labels at half of dx and a quarter of dt, unless that run diverged.
    pub regime_refined: Option<Regime>,
    pub pattern_refined: Option<Pattern>,
    pub refined_metrics: ConvergenceMetrics,
    pub verified: Option<bool>,
    pub refine_level: Option<u32>,
    pub path_stop: Option<usize>,
    pub direction: Option<Direction>,
    /// The tracked values, which are stored in `series.parquet`.
    pub series: Vec<Sample>,
}

impl Row {
    /// Returns a row with default values. Its numerics come from the spec, and fill in any that a
    /// stored table leaves out.
    pub(crate) fn blank(spec: &Spec, has_letters: bool) -> Self {
        let Spec { grid, integrator, precision, time, .. } = *spec;
        let numerics = Numerics { grid, integrator, precision, time, interval: f64::NAN };
        Self {
            numerics,
            has_letters,
            parameters: Parameters::new(vec![0.0; spec.dt_axis()], 0.0),
            ..Self::default()
        }
    }

    /// What the writer needs to know of the cell whose field it stores.
    pub fn origin(&self) -> (usize, &Parameters, Numerics) {
        (self.cell, &self.parameters, self.numerics)
    }

    /// The grid at the size to which the domain had grown when the cell ended.
    pub fn final_grid(&self, spec: &Spec) -> Grid {
        self.numerics.grid.stretched(spec.model.size(&self.parameters.values)(self.t_end))
    }

    /// Returns the number of time steps that the cell took.
    pub fn steps(&self) -> u64 {
        (self.t_end / self.parameters.dt).round() as u64
    }

    /// Returns whether the cell ran to its final time, and that time is earlier than `time`.
    pub fn ends_before(&self, time: f64) -> bool {
        let is_earlier = match self.numerics.integrator {
            Integrator::Adaptive => self.t_end < time * (1.0 - 1e-9),
            _ => self.steps() < (time / self.parameters.dt).round() as u64,
        };
        self.status == Status::Complete && is_earlier
    }

    pub fn outcome(&self) -> Outcome {
        self.outcome_of(self.regime.name, self.pattern.name)
    }

    pub fn refined_outcome(&self) -> Outcome {
        self.outcome_of(self.regime_refined, self.pattern_refined)
    }

    /// Returns the regime if there is one, and otherwise the pattern. Where Pearson's letters do
    /// not apply, as in 1D, only the regimes R and B take precedence over the pattern.
    fn outcome_of(&self, regime: Option<Regime>, pattern: Option<Pattern>) -> Outcome {
        let regime = regime.filter(|&regime| self.has_letters || regime != Regime::Unclassified);
        regime.map(Outcome::from).or(pattern.map(Outcome::from)).unwrap_or(Outcome::Diverged)
    }

    /// Returns the label from which the outcome comes: the regime's or the pattern's.
    pub fn label(&self) -> Label<Outcome> {
        match self.outcome() {
            Outcome::Regime(_) => self.regime.of_outcomes(),
            // A table with regimes stores only the regime's dynamics.
            _ => Label {
                dynamics: self.regime.dynamics.or(self.pattern.dynamics),
                ..self.pattern.of_outcomes()
            },
        }
    }

    /// Returns the outcome for figures, which show a uniform oscillation as a category of its own.
    pub fn drawn_outcome(&self) -> Outcome {
        let swings =
            matches!(self.pattern.dynamics, Some(Dynamics::Oscillating | Dynamics::Chaotic));
        match self.outcome() {
            Outcome::Pattern(Pattern::Uniform) if swings => Outcome::Oscillation,
            other => other,
        }
    }

    /// Sets `verified`, which is null unless both the run and its refinement have a verdict.
    pub fn compare_with_refined(&mut self) {
        let [coarse, fine] = [self.outcome(), self.refined_outcome()]
            .map(|outcome| Some(outcome).filter(|it| it.is_classified()));
        self.verified = coarse.zip(fine).map(|(coarse, fine)| coarse == fine);
    }
}

/// How a cell's automatic settings were arrived at.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Attempts {
    pub length_from: Option<String>,
    pub attempts: Option<u32>,
    /// The flaws of the earlier attempts. `flaw` is the worst flaw that the last attempt still has.
    pub retried: Option<String>,
    pub flaw: Option<Flaw>,
}

/// How the field of a cell under `--start search` was found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Discovery {
    pub found_from: Option<FoundFrom>,
    pub pattern_from_noise: Option<Pattern>,
    pub front_velocity: Option<f64>,
    /// The number of the search's start that gave the field, from 0.
    pub nucleus: Option<usize>,
}

/// The linear stability analysis of a cell. `state` and the fields after it describe the base
/// state.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LinearTheory {
    pub region: Option<String>,
    pub states: Option<usize>,
    pub stable_states: Option<usize>,
    pub state: [Option<f64>; MAX_SPECIES],
    pub eig_re: Option<f64>,
    pub eig_im: Option<f64>,
    pub q_max: Option<f64>,
    pub growth_max: Option<f64>,
}

/// A time, and the value of each observable then.
pub(crate) type Sample = (f64, Vec<Option<f64>>);
