//! What the driver knows of the work on one cell.

use serde::{Deserialize, Serialize};

use crate::domain::Field;
use crate::engine::{Engine, Order, Reply, Scheme};
use crate::error::{Error, Result};
use crate::measure::History;
use crate::spec::{Cell, Spec};
use crate::store::{self, Sample, Status};

/// One cell's way from its start to its end, as a series of orders to an engine.
pub(super) trait Task: Send {
    /// Loads the slot if need be, and gives the next order. The order may go unused, and be asked
    /// for again. If `checkpoint` is set, its reply yields a checkpoint or the result.
    fn order(&mut self, engine: &mut dyn Engine, slot: usize, checkpoint: bool) -> Result<Order>;

    fn absorb(&mut self, order: &Order, reply: Reply) -> Result<Option<Yield>>;

    /// The share of its steps that it has taken.
    fn progress(&self) -> f64;
}

/// What a task hands over to be stored.
pub(super) enum Yield {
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
pub(super) struct Finished {
    pub status: Status,
    pub t_end: f64,
    pub field: Field,
    pub history: History,
    /// The mean distance that the measured species has travelled since the start, as the probes saw it.
    pub travel: f64,
    /// The least and the greatest value of it that they saw.
    pub extremes: [f64; 2],
    pub series: Vec<Sample>,
}

#[derive(Clone, Copy)]
pub(super) struct Exponent {
    pub value: f64,
    pub error: f64,
}

pub(super) type Checkpoint = store::Checkpoint<Position>;

/// How far a cell has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Position {
    pub step: u64,
    /// Its distance from the nearest state that it may stop on, at the latest check.
    #[serde(rename = "blue_distance")]
    pub distance: Option<f64>,
    /// The sum of the mean |change| from probe to probe. The first release kept none.
    #[serde(default)]
    pub travel: f64,
    /// The least and the greatest value of the measured species that any probe has seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extremes: Option<[f64; 2]>,
    /// The logarithm of each stretching of a twin run so far.
    pub stretches: Vec<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub series: Vec<Sample>,
}

pub(super) fn adds_denormal_guard(spec: &Spec, cell: &Cell) -> bool {
    let (_, integrator, precision) = cell.numerics.engine();
    Scheme { integrator, precision, ..Scheme::of(spec) }.adds_denormal_guard()
}

/// The hand-written kernel always adds a trace of u, so no field that it has stepped is zero throughout.
pub(super) fn refuse_zero_field(is_blank: bool) -> Result<()> {
    if is_blank {
        return Err(Error::Gpu("the device returned zeros without reporting an error".into()));
    }
    Ok(())
}
