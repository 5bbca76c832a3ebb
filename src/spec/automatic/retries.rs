//! What was wrong with a cell's earlier attempts, and how it goes on.
//!
//! An *attempt* begins at t = 0. If its final time is automatic, it may have several *legs*, each of
//! which goes on from the field of the one before, for longer or on a finer mesh.

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::domain::{Integrator, Numerics};
use crate::spec::{Nucleus, Spec, Structure};

/// The greatest number of attempts at one cell.
const MOST_ATTEMPTS: u32 = 5;
/// A cell that has not settled doubles its time this often at most.
const MOST_DOUBLINGS: i32 = 6;
/// On a finer mesh, a pattern relaxes and is then observed for this many sampling intervals in all.
const RELAXATION: f64 = 500.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Flaw {
    Diverged,
    CoarseMesh,
    /// The final field evolves differently when the time step is halved.
    LongStep,
    Unsettled,
    /// Rounding errors have grown where the start lay at an unstable state.
    Rounding,
    /// The values need more digits or a wider range than float32 has.
    SinglePrecision,
    /// A species fell out of the range of the numbers, and came back.
    Underflow,
    /// The cell diverged under every scheme and step, so its equations themselves do.
    BlowUp,
    /// A disturbance survived on a line or a radius, and died out in the domain.
    DiedOut,
    /// The cell is uniform, but a large disturbance diverged and so has no known fate.
    SearchDiverged,
    /// A concentration lies far below zero, as when a coarse mesh has carried it across a pole.
    Negative,
}

impl Flaw {
    /// Describes the cells that have this flaw, and what the user can do about it. Returns `None`
    /// if a cell's outcome already shows the flaw.
    pub fn advice(self) -> Option<&'static str> {
        match self {
            Self::CoarseMesh => Some(
                "have, or could have, a pattern finer than their mesh; give a larger --size or a smaller --length",
            ),
            Self::LongStep => {
                Some("depend on their time step; give a smaller --dt, or --scheme adaptive")
            }
            Self::Rounding => {
                Some("grew from the rounding errors of etdrk4; use --scheme adaptive")
            }
            Self::SinglePrecision => {
                Some("have values that float32 cannot follow; give --precision 64")
            }
            Self::Underflow => Some(
                "had a species come back from a size at which underflow decides; give a shorter --time, or leave out --no-early-stop and --precision",
            ),
            Self::BlowUp => Some(
                "diverge under every scheme and step, so the equations themselves blow up or divide by zero before `t_end`",
            ),
            Self::DiedOut => Some(
                "are uniform, though a disturbance survived a trial in one dimension before it died in the full run; try a larger --size with a larger --length, and --boundary periodic if there are walls",
            ),
            Self::SearchDiverged => Some(
                "are uniform, but a large disturbance blew up or was too sharp to follow; try an --init with --scheme euler",
            ),
            Self::Negative => Some(
                "have a concentration far below zero, which the equations cannot cause; give a larger --size or a smaller --length",
            ),
            Self::Diverged | Self::Unsettled => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Retries {
    /// What the search has replaced the cell's noise with, if anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nucleus: Option<Nucleus>,
    /// The number of attempts from this start that were discarded.
    pub attempts: u32,
    /// Each entry applies the remedy for its flaw once, such as halving the time step.
    pub flaws: Vec<Flaw>,
    /// The legs of this attempt, if it has more than one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub legs: Vec<Leg>,
    /// The number of the leg that is being run, and of the legs that have been run in all attempts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    progress: Option<[usize; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Leg {
    /// The time at which it ends: in sampling intervals if the time is automatic, and otherwise as a share of it.
    #[serde(rename = "intervals")]
    pub end: f64,
    /// How many times its mesh has been refined.
    pub refinements: i32,
}

impl From<Option<Nucleus>> for Retries {
    fn from(nucleus: Option<Nucleus>) -> Self {
        Self { nucleus, ..Self::default() }
    }
}

impl Retries {
    /// The structure that the search has replaced the cell's start with, if it has.
    pub fn structure(&self) -> Option<&Structure> {
        self.nucleus.as_ref()?.structure.as_ref()
    }

    pub fn has_structure(&self) -> bool {
        self.structure().is_some()
    }

    /// Whether only forward Euler's stencil keeps the concentrations positive.
    pub(super) fn needs_euler(&self) -> bool {
        self.count(Flaw::Negative) > 0 || self.structure().is_some_and(|it| it.needs_euler)
    }

    pub fn count(&self, flaw: Flaw) -> i32 {
        self.flaws.iter().filter(|&&other| other == flaw).count() as i32
    }

    /// Returns a copy in which the remedy for `flaw` is applied one time fewer.
    pub(super) fn without_retry(&self, flaw: Flaw) -> Self {
        let mut flaws = self.flaws.clone();
        if let Some(first) = flaws.iter().position(|&other| other == flaw) {
            flaws.remove(first);
        }
        Self { flaws, ..self.clone() }
    }

    pub(super) fn without_any(&self, flaw: Flaw) -> Self {
        Self {
            flaws: self.flaws.iter().copied().filter(|&it| it != flaw).collect(),
            ..self.clone()
        }
    }

    /// The number of the leg that is being run.
    pub fn leg(&self) -> usize {
        self.progress.unwrap_or_default()[0]
    }

    /// A number that differs for every leg of every attempt.
    pub fn serial(&self) -> usize {
        self.progress.map_or(self.attempts as usize, |[_, serial]| serial)
    }

    /// The first attempt from another start.
    pub fn restarted(&self, nucleus: Nucleus) -> Self {
        Self::from(Some(nucleus)).at_leg(0, self)
    }

    fn at_leg(self, leg: usize, before: &Self) -> Self {
        Self { progress: Some([leg, before.serial() + 1]), ..self }
    }

    pub(super) fn leg_end(&self) -> Option<f64> {
        self.legs.get(self.leg()).map(|leg| leg.end)
    }

    pub(super) fn refinements(&self) -> i32 {
        self.legs.get(self.leg()).map_or(self.count(Flaw::CoarseMesh), |leg| leg.refinements)
    }

    /// Returns the retries for the next leg, if this one is not the last that is planned.
    pub fn next_leg(&self) -> Option<Self> {
        (self.leg() + 1 < self.legs.len()).then(|| self.clone().at_leg(self.leg() + 1, self))
    }

    /// Returns how a cell goes on after a leg with `numerics` has ended with `flaws`, and with a label
    /// that needs `least_intervals` to be believed. Returns `None` if it needs nothing more, or no remedy is left.
    pub fn after(
        &self,
        spec: &Spec,
        numerics: &Numerics,
        flaws: &[Flaw],
        least_intervals: f64,
    ) -> Option<Self> {
        let mut next = self.clone();
        let may_change_scheme =
            spec.automatic.scheme && numerics.integrator != Integrator::Adaptive;
        // In a shorter domain, a wave would run into its own tail.
        let may_shorten = spec.automatic.length && !self.structure().is_some_and(|it| it.is_wave);
        let is_finest = numerics.grid.mesh.nx >= LARGEST_SIDE;
        // Forward Euler keeps a concentration positive, and is tried once a finer mesh has failed to.
        let has_tried_mesh = self.count(Flaw::CoarseMesh) > 0
            || if spec.automatic.size { is_finest } else { !may_shorten };
        let may_try_euler = spec.automatic.scheme && numerics.integrator != Integrator::Euler;
        for &flaw in flaws {
            let (is_curable, most_times) = match flaw {
                Flaw::Diverged | Flaw::LongStep if spec.protocol.is_some() && may_change_scheme => {
                    (true, 1)
                }
                Flaw::Diverged if numerics.integrator == Integrator::Adaptive => {
                    (spec.automatic.scheme && spec.protocol.is_none(), 3)
                }
                Flaw::Diverged | Flaw::LongStep => (spec.has_automatic_dt(), 3),
                Flaw::Negative => (has_tried_mesh && may_try_euler, 1),
                Flaw::Rounding => (may_change_scheme, 1),
                Flaw::SinglePrecision => (spec.automatic.precision, 1),
                Flaw::CoarseMesh if spec.automatic.size => (!is_finest, 4),
                Flaw::CoarseMesh => (may_shorten, 2),
                Flaw::Unsettled => (spec.automatic.time, MOST_DOUBLINGS),
                _ => (false, 0),
            };
            if is_curable && next.count(flaw) < most_times {
                next.flaws.push(flaw);
            }
        }
        let cured = &next.flaws[self.flaws.len()..];
        let refined = cured.iter().filter(|&&flaw| flaw == Flaw::CoarseMesh).count();
        // A field that is far too rough for its mesh is no sound start for a finer one.
        let is_sound = spec.automatic.time
            && refined <= usize::from(spec.automatic.size)
            && cured.iter().all(|flaw| matches!(flaw, Flaw::CoarseMesh | Flaw::Unsettled));
        if !is_sound {
            let again = Self {
                attempts: self.attempts + 1,
                legs: Vec::new(),
                ..next.without_any(Flaw::Unsettled)
            };
            return (!cured.is_empty() && again.attempts < MOST_ATTEMPTS)
                .then(|| again.at_leg(0, self));
        }
        let intervals = (numerics.time / numerics.interval).round();
        let more = match refined {
            _ if cured.contains(&Flaw::Unsettled) || intervals < least_intervals => intervals,
            0 => return None,
            _ => RELAXATION,
        };
        if next.legs.is_empty() {
            next.legs.push(Leg { end: intervals, refinements: self.refinements() });
        }
        next.legs.push(Leg { end: intervals + more, refinements: next.count(Flaw::CoarseMesh) });
        // Frames and tracked values are spaced by the final time, so to record them the earlier legs
        // are run again. They take the same steps, and so the field does not depend on recording.
        let is_recorded = spec.frames() > 0 || !spec.track.is_empty();
        let leg = if is_recorded { 0 } else { next.legs.len() - 1 };
        Some(next.at_leg(leg, self))
    }
}

/// The numbers of points per side of an automatic mesh, all of which suit the FFT. `fields.zarr`
/// uses the first.
pub(crate) const SIDES: [usize; 5] = [128, 192, 256, 384, 512];
pub(crate) const LARGEST_SIDE: usize = SIDES[SIDES.len() - 1];
