//! What the driver knows of the work on one cell.

use serde::{Deserialize, Serialize};

use super::abundance::Abundance;
use crate::domain::Field;
use crate::engine::{Clock, Engine, Order, Reply, Scheme};
use crate::error::{Error, Result};
use crate::measure::History;
use crate::spec::{Cell, Spec};
use crate::store::{self, Sample, Status};

/// The work on one cell, as a series of orders to an engine.
pub(crate) trait Task: Send {
    /// Loads the slot if necessary, and returns the next order. The driver may discard the order
    /// and ask again. If `checkpoint` is set, the reply to the order yields a checkpoint or the
    /// result.
    fn order(&mut self, engine: &mut dyn Engine, slot: usize, checkpoint: bool) -> Result<Order>;

    fn absorb(&mut self, order: &Order, reply: Reply) -> Result<Option<Yield>>;

    /// Returns the fraction of its steps that the task has taken.
    fn progress(&self) -> f64;
}

/// What a task hands over to be stored.
pub(crate) enum Yield {
    Frame(usize, Field),
    Checkpoint(Checkpoint),
    Finished(Finished),
    Exponent(Option<Exponent>),
}

impl Yield {
    pub fn is_result(&self) -> bool {
        matches!(self, Self::Finished(_) | Self::Exponent(_))
    }
}

/// A cell that has ended.
pub(crate) struct Finished {
    pub status: Status,
    pub t_end: f64,
    pub field: Field,
    pub history: History,
    /// The tracked values, including those of the final field.
    pub series: Vec<Sample>,
    pub position: Position,
}

#[derive(Clone, Copy)]
pub(crate) struct Exponent {
    pub value: f64,
    pub error: f64,
}

pub(crate) type Checkpoint = store::Checkpoint<Position>;

/// How far a cell has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Position {
    pub step: u64,
    /// The distance from the nearest uniform state at the latest check.
    #[serde(rename = "blue_distance")]
    pub distance: Option<f64>,
    /// The sum of the measured species' mean |change| from probe to probe. The first release kept none.
    #[serde(default)]
    pub travel: f64,
    /// The least and the greatest value of the measured species that any probe has seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extremes: Option<[f64; 2]>,
    /// The logarithm of the growth of the twins' separation in each leg so far.
    pub stretches: Vec<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub series: Vec<Sample>,
    /// The dt in which `step` is counted. Formats 1 and 2 did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dt: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<Clock>,
    /// The step at which a steady pattern is to end, if that is before the final time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub early_end: Option<u64>,
    /// The range of each species at the latest check, if a steady pattern may end early.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ranges: Vec<[f32; 2]>,
    /// There is one for each species.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub abundances: Vec<Abundance>,
}

pub(crate) fn adds_denormal_guard(spec: &Spec, cell: &Cell) -> bool {
    let (_, integrator, precision) = cell.numerics.engine();
    Scheme { integrator, precision, ..Scheme::of(spec) }.adds_denormal_guard()
}

/// Reports a GPU failure if u is zero everywhere. A hand-written kernel always adds a tiny amount
/// to u to avoid denormal numbers, so it cannot produce such a field.
pub(crate) fn refuse_zero_field(is_blank: bool) -> Result<()> {
    if is_blank {
        return Err(Error::Gpu("the device returned zeros without reporting an error".into()));
    }
    Ok(())
}
