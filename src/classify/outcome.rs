//! What became of a cell, in any model, and how the outcomes of several runs divide.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{Appearance, Regime};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Outcome {
    Regime(Regime),
    /// In a model that has no letters.
    Appearance(Appearance),
    #[serde(skip)]
    Diverged,
}

impl Outcome {
    /// Every one that a run can have.
    pub fn all(has_letters: bool) -> Vec<Self> {
        let mut all: Vec<_> = match has_letters {
            true => Regime::VARIANTS.iter().copied().map(Self::Regime).collect(),
            false => Appearance::VARIANTS.iter().copied().map(Self::Appearance).collect(),
        };
        all.push(Self::Diverged);
        all
    }

    /// Whether it says what the cell does in the end.
    pub fn is_verdict(self) -> bool {
        !matches!(
            self,
            Self::Diverged
                | Self::Regime(Regime::Unclassified)
                | Self::Appearance(Appearance::Unsettled)
        )
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Regime(regime) => regime.into(),
            Self::Appearance(appearance) => appearance.into(),
            Self::Diverged => "diverged",
        }
    }

    pub fn letter(self) -> &'static str {
        match self {
            Self::Regime(regime) => regime.letter(),
            Self::Appearance(appearance) => appearance.letter(),
            Self::Diverged => "×",
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Regime(regime) => regime.words(),
            Self::Appearance(appearance) => appearance.words(),
            Self::Diverged => "diverged",
        }
    }
}

/// How many runs had each outcome.
#[derive(Clone, Default)]
pub(crate) struct Counts(BTreeMap<Outcome, usize>);

impl Counts {
    pub fn of(outcomes: impl IntoIterator<Item = Outcome>) -> Self {
        let mut counts = Self::default();
        outcomes.into_iter().for_each(|outcome| counts.add(outcome));
        counts
    }

    pub fn add(&mut self, outcome: Outcome) {
        *self.0.entry(outcome).or_default() += 1;
    }

    /// Those that occur, in order.
    pub fn outcomes(&self) -> impl DoubleEndedIterator<Item = Outcome> {
        self.0.keys().copied()
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.0.get(&outcome).copied().unwrap_or(0)
    }

    pub fn runs(&self) -> usize {
        self.0.values().sum()
    }

    pub fn share(&self, outcome: Outcome) -> f64 {
        self.count(outcome) as f64 / self.runs() as f64
    }

    /// Of outcomes that are equally common, the first.
    pub fn commonest(&self) -> Outcome {
        self.outcomes()
            .rev()
            .max_by_key(|&outcome| self.count(outcome))
            .unwrap_or(Outcome::Diverged)
    }

    /// In bits.
    pub fn entropy(&self) -> f64 {
        let shares = self.outcomes().map(|outcome| self.share(outcome));
        shares.map(|share| share * share.recip().log2()).sum()
    }
}
