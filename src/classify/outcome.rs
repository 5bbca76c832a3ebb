//! The outcome of a cell in any model, and counts of outcomes over several runs.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::{Pattern, Regime};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    Regime(Regime),
    /// This is used where Pearson's regimes do not apply.
    Pattern(Pattern),
    /// A uniform field that oscillates. Maps distinguish it from a uniform steady state.
    Oscillation,
    Diverged,
}

impl From<Regime> for Outcome {
    fn from(regime: Regime) -> Self {
        Self::Regime(regime)
    }
}

impl From<Pattern> for Outcome {
    fn from(pattern: Pattern) -> Self {
        Self::Pattern(pattern)
    }
}

impl Outcome {
    pub fn all() -> impl Iterator<Item = Self> {
        let regimes = Regime::VARIANTS.iter().copied().map(Self::Regime);
        let patterns = Pattern::VARIANTS.iter().copied().map(Self::Pattern);
        regimes.chain(patterns).chain([Self::Oscillation, Self::Diverged])
    }

    /// Whether the cell neither diverged nor was left unclassified.
    pub fn is_classified(self) -> bool {
        !matches!(
            self,
            Self::Diverged
                | Self::Regime(Regime::Unclassified)
                | Self::Pattern(Pattern::Unclassified)
        )
    }

    /// Returns the outcome's name in tables, its letter on maps, and a short description.
    pub(super) fn facts(self) -> [&'static str; 3] {
        match self {
            Self::Regime(regime) => [regime.into(), regime.letter(), regime.words()],
            Self::Pattern(pattern) => [pattern.into(), pattern.letter(), pattern.into()],
            Self::Oscillation => ["oscillating", "O", "uniform, oscillating"],
            Self::Diverged => ["diverged", "×", "diverged"],
        }
    }

    pub fn name(self) -> &'static str {
        self.facts()[0]
    }

    pub fn letter(self) -> &'static str {
        self.facts()[1]
    }

    pub fn words(self) -> &'static str {
        self.facts()[2]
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

    /// The outcomes that occur at least once, in sorted order.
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

    /// The most frequent outcome. A tie goes to the first in sorted order.
    pub fn commonest(&self) -> Outcome {
        self.outcomes()
            .rev()
            .max_by_key(|&outcome| self.count(outcome))
            .unwrap_or(Outcome::Diverged)
    }

    /// The Shannon entropy of the outcomes, in bits.
    pub fn entropy(&self) -> f64 {
        let shares = self.outcomes().map(|outcome| self.share(outcome));
        shares.map(|share| share * share.recip().log2()).sum()
    }
}
