//! The result of classifying a field: a name, a confidence and a reason.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{Outcome, Pattern, Regime};

/// The confidence of a label that has a caveat is capped at this.
const MAX_DOUBTFUL_CONFIDENCE: f64 = 0.8;
/// It is capped at this if there is a sign of another label. In the audit, such labels are wrong
/// about as often as they are right.
const MAX_CONTESTED_CONFIDENCE: f64 = 0.5;

/// A set of names: Pearson's regimes, or the patterns of any model.
pub(crate) trait Name: Copy + PartialEq + VariantArray + Into<Outcome> {
    const UNCLASSIFIED: Self;
    const RESOLUTION: Resolution;

    /// Whether a narrow domain can force this name on a field.
    fn needs_room(self) -> bool;
}

/// The mesh and the domain that it takes to tell a set of names apart. Finer distinctions need more.
pub(crate) struct Resolution {
    /// With less `detail_points` than this, a label is doubted.
    pub detail: f64,
    /// Whether a label is withdrawn if the pattern's fronts catch on the mesh.
    pub is_lost_when_pinned: bool,
    /// Each mesh spacing of detail short of Pearson's adds this to the exponent of the confidence.
    pub border_blur: f64,
    /// With fewer `domain_edges` than this, a label is doubted.
    pub domain: f64,
    /// A pattern of fewer objects than this is too small a sample.
    pub objects: f64,
}

impl Name for Regime {
    const UNCLASSIFIED: Self = Self::Unclassified;
    /// With less detail, the mesh moves the borders between regimes by a step of Pearson's map. A
    /// narrower domain, of eight spots, can tip a mixture or a network into a pure lattice.
    const RESOLUTION: Resolution = Resolution {
        detail: 7.0,
        is_lost_when_pinned: true,
        border_blur: 2.5,
        domain: 33.0,
        objects: 3.0,
    };

    /// Phase turbulence has no edges, so `domain_edges` does not measure the size of its domain.
    fn needs_room(self) -> bool {
        self != Self::Beta
    }
}

impl Name for Pattern {
    const UNCLASSIFIED: Self = Self::Unclassified;
    /// These classes are broader, and five wavelengths are enough.
    const RESOLUTION: Resolution = Resolution {
        detail: 4.8,
        is_lost_when_pinned: false,
        border_blur: 0.0,
        domain: 20.0,
        objects: 0.0,
    };

    fn needs_room(self) -> bool {
        self.is_lattice()
    }
}

/// How a field behaves in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Dynamics {
    Steady,
    Oscillating,
    Moving,
    Chaotic,
    /// Its domains merge or absorb one another, so that it has ever less interface.
    Coarsening,
    Unsettled,
}

/// Every field is `None` for a cell that diverged.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Label<N> {
    pub name: Option<N>,
    pub runner_up: Option<N>,
    pub confidence: Option<f64>,
    pub dynamics: Option<Dynamics>,
    pub reason: Option<String>,
    pub caveat: Option<Caveat>,
}

impl<N> Default for Label<N> {
    fn default() -> Self {
        Self {
            name: None,
            runner_up: None,
            confidence: None,
            dynamics: None,
            reason: None,
            caveat: None,
        }
    }
}

impl<N: Name> Label<N> {
    pub(super) fn new(name: N, confidence: f64, reason: String) -> Self {
        Self {
            name: Some(name),
            confidence: Some(confidence),
            reason: Some(reason),
            ..Self::default()
        }
    }

    pub fn unclassified(reason: impl Into<String>) -> Self {
        Self::new(N::UNCLASSIFIED, 0.0, reason.into())
    }

    pub fn with_dynamics(self, dynamics: Dynamics) -> Self {
        Self { dynamics: Some(dynamics), ..self }
    }

    /// Converts the names to [`Outcome`], which covers both sets of names.
    pub fn of_outcomes(&self) -> Label<Outcome> {
        let Self { name, runner_up, confidence, dynamics, reason, caveat } = self.clone();
        let [name, runner_up] = [name, runner_up].map(|name| name.map(Into::into));
        Label { name, runner_up, confidence, dynamics, reason, caveat }
    }

    /// Replaces the name with "unclassified", and keeps it as the runner-up.
    pub fn abstain(self, reason: String) -> Self {
        let name = Some(N::UNCLASSIFIED);
        let runner_up = if self.name == name { self.runner_up } else { self.name };
        Self { name, runner_up, confidence: Some(0.0), reason: Some(reason), ..self }
    }

    /// Keeps the name, caps the confidence, and appends `doubt` to the reason.
    pub fn with_doubt(self, doubt: &str) -> Self {
        Self {
            confidence: self.confidence.map(|confidence| confidence.min(MAX_DOUBTFUL_CONFIDENCE)),
            reason: self.reason.map(|reason| format!("{reason}; but {doubt}")),
            ..self
        }
    }

    /// Doubts a label against which something has been observed.
    pub fn contested(self, doubt: &str) -> Self {
        let confidence = self.confidence.map(|it| it.min(MAX_CONTESTED_CONFIDENCE));
        Self { confidence, ..self.with_doubt(doubt) }
    }

    pub fn withdrawn(self, caveat: Caveat, reason: String) -> Self {
        Self { caveat: Some(caveat), ..self.abstain(reason) }
    }

    pub fn doubted(self, caveat: Caveat, doubt: &str) -> Self {
        Self { caveat: Some(caveat), ..self.with_doubt(doubt) }
    }
}

impl Display for Label<Outcome> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [name, _, words] = self.name.unwrap_or(Outcome::Diverged).facts();
        formatter.write_str(name)?;
        if words != name {
            write!(formatter, " ({words})")?;
        }
        self.dynamics.iter().try_for_each(|dynamics| write!(formatter, ", {dynamics}"))?;
        self.confidence.iter().try_for_each(|it| write!(formatter, ", confidence {it:.2}"))?;
        self.runner_up
            .iter()
            .try_for_each(|other| write!(formatter, ", runner-up {}", other.name()))?;
        self.reason.iter().try_for_each(|reason| write!(formatter, "\nreason: {reason}"))
    }
}

/// Why the numerics may have made a label.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, Serialize, Deserialize, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Caveat {
    UnreachableValue,
    Checkerboard,
    CoarseMesh,
    SmallDomain,
    FewObjects,
    DiedOut,
}

impl Caveat {
    /// What its cells have in common.
    pub fn words(self) -> &'static str {
        match self {
            Self::UnreachableValue => "values that the equations cannot reach",
            Self::Checkerboard => "a checkerboard of single points",
            Self::CoarseMesh => "too coarse a mesh",
            Self::SmallDomain => "too small a domain",
            Self::FewObjects => "only one or two objects",
            Self::DiedOut => "a pattern that lived for a while and died",
        }
    }
}
