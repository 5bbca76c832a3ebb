//! Advancing cells in time. An engine holds cells in numbered slots and carries out orders on
//! them; what to order, and when, is decided in `sweep`.

mod adaptive;
#[cfg(test)]
mod adaptive_tests;
mod coefficients;
mod confined;
pub(crate) mod cpu;
#[cfg(test)]
pub(crate) mod equation_tests;
pub(crate) mod gpu;
#[cfg(test)]
mod operator_tests;
#[cfg(test)]
mod order_tests;
pub(crate) mod reference;
mod scheme;
#[cfg(test)]
mod solid_tests;
#[cfg(test)]
pub(crate) mod tests;
#[cfg(test)]
mod wall_tests;

use serde::{Deserialize, Serialize};

use crate::discretise::Step;
use crate::domain::{Field, Probe, Tally};
use crate::error::Result;
use crate::model::Parameters;
pub(crate) use adaptive::{StepNorms, controlled};
pub(crate) use scheme::Scheme;

pub(crate) trait Engine: Send {
    /// How many cells it holds at once.
    fn slots(&self) -> usize;

    /// Puts a cell into a slot, in place of what was there. `tally` continues the time statistics
    /// of a cell that was interrupted.
    fn load(
        &mut self,
        slot: usize,
        parameters: &Parameters,
        field: &Field,
        tally: Option<&Tally>,
    ) -> Result<()>;

    /// Says how the cell that was just loaded chooses its steps. Fixed steps leave no choice.
    fn set_pace(&mut self, _slot: usize, _pace: Pace) {}

    /// Carries out the orders, which name different slots, and answers each in turn.
    fn run(&mut self, orders: &[Order]) -> Result<Vec<Reply>>;
}

/// An engine that also takes single Runge-Kutta steps, from which [`controlled`] makes an adaptive
/// one. Its own orders take steps of forward Euler.
pub(crate) trait StageEngine: Engine {
    /// Takes one step of each of these cells, and returns the norms of each one's species.
    fn attempt(&mut self, attempts: &[Attempt]) -> Result<Vec<Vec<StepNorms>>>;

    /// Has later orders see each of these slots at a fraction of its last step.
    fn show(&mut self, fractions: &[(usize, f64)]) -> Result<()>;

    /// Adds these samples to the tallies. What later orders see is then undefined, until the next
    /// [`Self::show`].
    fn sample(&mut self, samples: &[Samples]) -> Result<()>;
}

/// Consecutive samples of one cell, at these `fractions` of its last step.
pub(crate) struct Samples {
    pub slot: usize,
    pub first: u32,
    pub fractions: Vec<f64>,
}

pub(crate) struct Attempt {
    pub slot: usize,
    /// Whether the step begins where the last one began, and not where it ended.
    pub is_retry: bool,
    pub step: Step,
}

/// What an adaptive cell needs besides its field to go on with the same steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clock {
    /// The ticks from the last landing to the latest observation.
    tick: u64,
    /// The time from the last landing to the field.
    elapsed: f64,
    /// For each family of methods, the longest step that is expected to be accurate.
    accurate: [f64; 2],
    /// After a rejection, the longest step that may be tried. It rises with each accepted step.
    ceiling: Option<f64>,
    /// The steps that have been accepted.
    pub steps: u64,
    /// The rate at which the leading edge of a front grows, which no norm of the whole field shows.
    #[serde(default)]
    edge_rate: f64,
}

impl Clock {
    /// The clock of a cell that begins with a front into an unstable state, whose fastest mode has
    /// this `growth` rate. The edge of such a pulled front grows twice as fast, and sets its speed.
    pub fn invading(growth: f64) -> Self {
        Self { edge_rate: 2.0 * growth, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Pace {
    /// Goes on from a checkpoint.
    Resume(Clock),
    /// Takes no step over `longest`, and remembers the steps.
    Record { longest: f64 },
    /// Takes the very steps that the cell before it in this slot recorded.
    Repeat,
}

/// One cell's work for one round: `legs` times `steps` time steps, then what it asks to see.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Order {
    pub slot: usize,
    pub legs: u32,
    pub steps: u32,
    /// If set, the measured species enters the cell's [`Tally`] after every leg, as samples numbered from this.
    pub first_sample: Option<u32>,
    pub probe: bool,
    pub fetch_field: bool,
    pub fetch_tally: bool,
    /// How many steps after the order's end an adaptive step must end too.
    pub steps_to_landing: u64,
    /// Whether the field is fetched to be resumed from. An adaptive cell then gives the field at the
    /// last end of a step, and does not interpolate.
    pub is_checkpoint: bool,
}

impl Order {
    /// Plain stepping, with nothing observed.
    pub fn advance(slot: usize, steps: u32) -> Self {
        Self { slot, legs: 1, steps, ..Self::default() }
    }

    pub fn total_steps(&self) -> u64 {
        u64::from(self.legs) * u64::from(self.steps)
    }
}

/// What an [`Order`] asked to see.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reply {
    pub probe: Option<Probe>,
    pub field: Option<Field>,
    pub tally: Option<Tally>,
    /// An adaptive cell also gives its clock, and the evaluations of its right side for this order.
    pub clock: Option<Clock>,
    pub evaluations: u64,
}

impl Reply {
    /// The work that `order` took, in evaluations of the right side or in fixed steps.
    pub fn work(&self, order: &Order) -> u64 {
        if self.clock.is_some() { self.evaluations } else { order.total_steps() }
    }
}

/// Steps one field in slot 0 and returns the result.
pub(crate) fn advance_alone(
    engine: &mut dyn Engine,
    parameters: &Parameters,
    field: &Field,
    steps: u32,
) -> Result<Field> {
    engine.load(0, parameters, field, None)?;
    let order = Order { fetch_field: true, ..Order::advance(0, steps) };
    let field = engine.run(&[order])?.pop().and_then(|reply| reply.field);
    Ok(field.expect("an engine answers what it is asked"))
}
