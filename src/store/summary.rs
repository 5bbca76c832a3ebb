//! `summary.parquet`: how an ensemble's runs at each parameter point divide among the regimes.

use serde::Serialize;
use serde_json::{Map, Value};
use strum::VariantArray;

use super::Row;
use crate::classify::Regime;

/// The outcomes of some runs. `None` stands for those that diverged.
#[derive(Clone, Default)]
pub(crate) struct Census {
    counts: [usize; Regime::VARIANTS.len() + 1],
}

impl Census {
    pub fn of(outcomes: impl IntoIterator<Item = Option<Regime>>) -> Self {
        let mut census = Self::default();
        outcomes.into_iter().for_each(|outcome| census.add(outcome));
        census
    }

    fn slot(outcome: Option<Regime>) -> usize {
        outcome.map_or(Regime::VARIANTS.len(), |regime| regime as usize)
    }

    /// Every possible outcome.
    pub fn outcomes() -> impl DoubleEndedIterator<Item = Option<Regime>> {
        Regime::VARIANTS.iter().copied().map(Some).chain([None])
    }

    pub fn add(&mut self, outcome: Option<Regime>) {
        self.counts[Self::slot(outcome)] += 1;
    }

    pub fn count(&self, outcome: Option<Regime>) -> usize {
        self.counts[Self::slot(outcome)]
    }

    pub fn runs(&self) -> usize {
        self.counts.iter().sum()
    }

    pub fn share(&self, outcome: Option<Regime>) -> f64 {
        self.count(outcome) as f64 / self.runs() as f64
    }

    /// Of outcomes that are equally common, the one that [`Regime`] lists first.
    pub fn commonest(&self) -> Option<Regime> {
        Self::outcomes().rev().max_by_key(|&outcome| self.count(outcome)).flatten()
    }

    /// In bits.
    pub fn entropy(&self) -> f64 {
        let shares =
            Self::outcomes().map(|outcome| self.share(outcome)).filter(|&share| share > 0.0);
        shares.map(|share| share * share.recip().log2()).sum()
    }
}

pub(crate) fn outcome_name(outcome: Option<Regime>) -> &'static str {
    outcome.map_or("diverged", Into::into)
}

/// One row of the summary.
#[derive(Serialize)]
pub(super) struct Summary {
    #[serde(flatten)]
    columns: Map<String, Value>,
}

impl Summary {
    pub fn without_entropy(mut self) -> Self {
        self.columns["entropy"] = Value::Null;
        self
    }

    /// `first` is one of the runs that `census` has counted.
    pub fn new(first: &Row, census: &Census) -> Self {
        let commonest = census.commonest();
        let named = [
            ("F", first.feed.into()),
            ("k", first.kill.into()),
            ("Du", first.du.into()),
            ("Dv", first.dv.into()),
            ("dt", first.dt.into()),
            ("path_stop", first.path_stop.into()),
            ("runs", census.runs().into()),
            ("regime", commonest.map(<&str>::from).into()),
            ("share", census.share(commonest).into()),
            ("entropy", census.entropy().into()),
        ];
        let shares = Census::outcomes().map(|outcome| {
            (format!("share_{}", outcome_name(outcome)), census.share(outcome).into())
        });
        Self {
            columns: named
                .into_iter()
                .map(|(name, value)| (name.to_owned(), value))
                .chain(shares)
                .collect(),
        }
    }
}
