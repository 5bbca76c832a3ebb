//! The total of a conserved sum, which is its mean over the domain, and where a model takes it from.

use std::fmt;
use std::sync::Arc;

use crate::expression::Formulas;

/// The constraint `weights . u = value`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Total {
    pub weights: Vec<f64>,
    pub value: f64,
}

/// Gives the mean of each species, as a function of the parameters.
pub(crate) type Means = dyn Fn(&[f64]) -> Vec<f64> + Send + Sync;

/// Where the totals of a model come from.
#[derive(Clone, Default)]
pub(crate) enum Totals {
    #[default]
    Unknown,
    /// For each, the expressions `weights . u - value` and `weights`.
    Given(Vec<Formulas>),
    OfStart(Arc<Means>),
}

impl fmt::Debug for Totals {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Totals").finish_non_exhaustive()
    }
}
