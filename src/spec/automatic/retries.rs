//! What was wrong with a cell's earlier attempts.

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::domain::Numerics;
use crate::spec::Spec;

/// No cell runs more often than this.
const MOST_ATTEMPTS: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Flaw {
    Diverged,
    CoarseMesh,
    /// The final field goes on otherwise with half of the time step.
    LongStep,
    Unsettled,
}

impl Flaw {
    /// What is so of its cells, and what a user can do about it, unless their outcome tells.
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
    /// The attempts that were given up.
    pub attempts: u32,
    /// Each stands for one dose of its cure.
    pub flaws: Vec<Flaw>,
}

impl Retries {
    pub fn count(&self, flaw: Flaw) -> i32 {
        self.flaws.iter().filter(|&&other| other == flaw).count() as i32
    }

    /// These, with one dose less of the cure for `flaw`.
    pub(super) fn without_retry(&self, flaw: Flaw) -> Self {
        let mut flaws = self.flaws.clone();
        if let Some(first) = flaws.iter().position(|&other| other == flaw) {
            flaws.remove(first);
        }
        Self { flaws, ..*self }
    }

    /// These, after an attempt on `numerics` that had `flaws`. `None` if nothing more can be done.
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

/// The sides of the meshes, which all suit the FFT. The first is that of `fields.zarr`.
pub(crate) const SIDES: [usize; 5] = [128, 192, 256, 384, 512];
