//! Advancing cells in time. An engine holds cells in numbered slots and carries out orders on
//! them; what to order, and when, is decided in `sweep`.

mod coefficients;
pub(crate) mod cpu;
#[cfg(test)]
pub(crate) mod equation_tests;
pub(crate) mod gpu;
#[cfg(test)]
mod order_tests;
pub(crate) mod reference;
mod scheme;
#[cfg(test)]
mod solid_tests;
#[cfg(test)]
pub(crate) mod tests;

use crate::domain::{Field, Probe, Tally};
use crate::error::Result;
use crate::model::Parameters;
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

    /// Carries out the orders, which name different slots, and answers each in turn.
    fn run(&mut self, orders: &[Order]) -> Result<Vec<Reply>>;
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
