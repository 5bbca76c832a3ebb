//! What was wrong with a cell's earlier attempts.

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::domain::Numerics;
use crate::spec::Spec;

/// The greatest number of attempts at one cell.
const MOST_ATTEMPTS: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Flaw {
    Diverged,
    CoarseMesh,
    /// The final field evolves differently when the time step is halved.
    LongStep,
    Unsettled,
}

impl Flaw {
    /// Describes the cells that have this flaw, and what the user can do about it. Returns `None`
    /// if a cell's outcome already shows the flaw.
    pub fn advice(self) -> Option<&'static str> {
        match self {
            Self::CoarseMesh => {
                Some("are finer than their mesh; give a larger --size or a smaller --length")
            }
            Self::LongStep => Some("go on otherwise with half of their step; give a smaller --dt"),
            Self::Diverged | Self::Unsettled => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Retries {
    /// The number of attempts that were discarded.
    pub attempts: u32,
    /// Each entry applies the remedy for its flaw once, such as halving the time step.
    pub flaws: Vec<Flaw>,
}

impl Retries {
    pub fn count(&self, flaw: Flaw) -> i32 {
        self.flaws.iter().filter(|&&other| other == flaw).count() as i32
    }

    /// Returns a copy in which the remedy for `flaw` is applied one time fewer.
    pub(super) fn without_retry(&self, flaw: Flaw) -> Self {
        let mut flaws = self.flaws.clone();
        if let Some(first) = flaws.iter().position(|&other| other == flaw) {
            flaws.remove(first);
        }
        Self { flaws, ..*self }
    }

    /// Returns the retries for the next attempt, after an attempt with `numerics` had `flaws`.
    /// Returns `None` if no remedy or no attempt is left.
    pub fn after(&self, spec: &Spec, numerics: &Numerics, flaws: &[Flaw]) -> Option<Self> {
        let mut next = Self { attempts: self.attempts + 1, flaws: self.flaws.clone() };
        for &flaw in flaws {
            let (is_curable, most_doses) = match flaw {
                Flaw::Diverged | Flaw::LongStep => (spec.has_automatic_dt(), 3),
                Flaw::CoarseMesh if spec.automatic.size => {
                    (numerics.grid.mesh.nx < SIDES[SIDES.len() - 1], 4)
                }
                Flaw::CoarseMesh => (spec.automatic.length, 2),
                Flaw::Unsettled => (spec.automatic.time, 2),
            };
            if is_curable && next.count(flaw) < most_doses {
                next.flaws.push(flaw);
            }
        }
        (next.flaws.len() > self.flaws.len() && next.attempts < MOST_ATTEMPTS).then_some(next)
    }
}

/// The numbers of points per side of an automatic mesh, all of which suit the FFT. `fields.zarr`
/// uses the first.
pub(crate) const SIDES: [usize; 5] = [128, 192, 256, 384, 512];
