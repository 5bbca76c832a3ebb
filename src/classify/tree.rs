//! Soft decision trees.
//!
//! A question about a value x is answered "above" with the probability `1 / (1 + exp(-(x -
//! threshold) / softness))`. A leaf's weight is the product of the probabilities along its path,
//! and a name's weight is the sum over its leaves.

use super::label::{Label, Name};
use crate::measure::Features;

pub(super) struct Split {
    pub feature: &'static str,
    pub read: fn(&Features) -> Option<f64>,
    pub threshold: f64,
    /// The width of the logistic curve. One width past the threshold the probability is 73%, and
    /// three widths past it 95%.
    pub softness: f64,
    /// The phrases that a reason uses for a value above the threshold, and for one below it.
    pub answers: [&'static str; 2],
}

/// Builds a [`Split`] from `value > threshold, softness, phrase if above, phrase if below`. The
/// value is a feature or a function of the features, and its name is printed in the reason.
macro_rules! question {
    ($part:ident.$feature:ident > $($rest:tt)*) => {
        question!(stringify!($feature), |features| features.$part.$feature, $($rest)*)
    };
    ($read:ident > $($rest:tt)*) => {
        question!(stringify!($read), $read, $($rest)*)
    };
    ($name:expr, $read:expr, $threshold:literal, $softness:literal, $above:literal, $below:literal) => {
        Split {
            feature: $name,
            read: $read,
            threshold: $threshold,
            softness: $softness,
            answers: [$above, $below],
        }
    };
}
pub(super) use question;

impl Split {
    /// A feature that could not be measured counts as 0. For example, a field with no period has no
    /// periodicity.
    fn value(&self, features: &Features) -> f64 {
        (self.read)(features).unwrap_or(0.0)
    }

    /// Whether the value is above the threshold.
    pub fn holds(&self, features: &Features) -> bool {
        self.value(features) > self.threshold
    }
}

/// A node is either a question with its subtrees for "above" and "below", or a leaf.
pub(super) enum Tree<N: 'static> {
    Ask(&'static Split, &'static Self, &'static Self),
    Is(N),
}

/// A leaf, with the path that leads to it from the root.
pub(super) struct Leaf<N> {
    pub name: N,
    pub weight: f64,
    /// Each question on the way, and whether the answer was "above".
    answers: Vec<(&'static Split, bool)>,
}

impl<N: Name> Tree<N> {
    pub fn leaves(&self, features: &Features) -> Vec<Leaf<N>> {
        let mut leaves = Vec::new();
        let mut waiting = vec![(self, 1.0, Vec::new())];
        while let Some((node, weight, answers)) = waiting.pop() {
            match *node {
                Self::Is(name) => leaves.push(Leaf { name, weight, answers }),
                Self::Ask(question, above, below) => {
                    let excess =
                        (question.value(features) - question.threshold) / question.softness;
                    for (next, sign) in [(above, 1.0), (below, -1.0)] {
                        let answers = [&answers[..], &[(question, sign > 0.0)]].concat();
                        // Without the floor, weights would underflow to 0. With it, unlikely leaves
                        // are ranked by how many answers contradict them.
                        let share = (1.0 + (-sign * excess).exp()).recip().max(1e-9);
                        waiting.push((next, weight * share, answers));
                    }
                }
            }
        }
        leaves
    }

    /// Returns the name with the greatest weight, the runner-up, and the reason for the first.
    pub fn label(&self, features: &Features) -> Label<N> {
        let leaves = self.leaves(features);
        let leaves_of = |name: N| leaves.iter().filter(move |leaf| leaf.name == name);
        let weight = |name| leaves_of(name).map(|leaf| leaf.weight).sum::<f64>();
        let mut ranked: Vec<_> = N::VARIANTS.iter().map(|&name| (name, weight(name))).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (name, confidence) = ranked[0];
        let likeliest = leaves_of(name).max_by(|a, b| a.weight.total_cmp(&b.weight));
        let reason = likeliest.map(|leaf| leaf.reason(features)).unwrap_or_default();
        Label { runner_up: Some(ranked[1].0), ..Label::new(name, confidence.min(1.0), reason) }
    }
}

impl<N> Leaf<N> {
    /// Describes the last three answers on the path, each with its measured value.
    fn reason(&self, features: &Features) -> String {
        let phrase = |&(question, above): &(&Split, bool)| {
            let meaning = question.answers[usize::from(!above)];
            format!("{meaning} ({} {})", question.feature, super::brief(question.value(features)))
        };
        let deciding = &self.answers[self.answers.len().saturating_sub(3)..];
        deciding.iter().map(phrase).collect::<Vec<_>>().join("; ")
    }
}
