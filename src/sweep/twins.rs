//! The largest Lyapunov exponent, from twin runs (Benettin's method).
//!
//! A cell's final field and a slightly disturbed copy take turns in one slot. After each leg the
//! copy is pulled back to its first distance, and the exponent is the mean rate of stretching.

use super::driver::{Task, Yield};
use super::schedule::longest_order;
use super::simulation::refuse_blank;
use crate::engine::{Engine, Order, Reply};
use crate::error::Result;
use crate::model::{Field, Grid, Mesh, Parameters, StartRandom};
use crate::stability::steady_states;
use crate::store::{Checkpoint, Position};

/// The root-mean-square distance of the twins: far above rounding, and far below any pattern.
const DISTANCE: f64 = 1e-4;
const LEG_TIME: f64 = 200.0;
/// The legs in which the disturbance turns to its fastest direction. They are not counted.
const WARM_UP_LEGS: usize = 50;
/// The counted legs form blocks, long enough to be independent, whose scatter gives the error.
const BLOCKS: usize = 10;
const BLOCK_LEGS: usize = 20;
const LEGS: usize = WARM_UP_LEGS + BLOCKS * BLOCK_LEGS;
/// The simulated time that an estimate costs, both twins together.
pub(super) const TWIN_TIME: f64 = 2.0 * LEG_TIME * LEGS as f64;
/// A field within this of a uniform steady state has that state's exponent.
const ARRIVED: f64 = 1e-3;

#[derive(Clone, Copy)]
pub(super) struct Exponent {
    pub value: f64,
    pub error: f64,
}

/// The exact exponent of a field that rests on a uniform state, where twins would merge to the bit.
pub(super) fn exact_exponent(
    grid: &Grid,
    parameters: &Parameters,
    field: &Field,
) -> Option<Exponent> {
    let near = |values: &[f32], level: f64| {
        values.iter().all(|&value| (f64::from(value) - level).abs() < ARRIVED)
    };
    let mut states = steady_states(parameters.rates).into_iter();
    let state = states.rfind(|state| near(&field.u, state.u) && near(&field.v, state.v))?;
    Some(Exponent { value: state.growth_on(grid, parameters), error: 0.0 })
}

pub(super) struct Twins {
    grid: Grid,
    parameters: Parameters,
    leg_steps: u64,
    /// The twins at the start of this leg.
    pair: [Field; 2],
    /// The first twin at the end of this leg, once it is there.
    ahead: Option<Field>,
    /// The steps that the twin in the slot has taken, or `None` if none is loaded.
    stepped: Option<u64>,
    stretches: Vec<f64>,
}

impl Twins {
    pub fn new(grid: &Grid, parameters: Parameters, field: Field) -> Self {
        let mut random = StartRandom::new(0, u64::MAX);
        let disturbed =
            field.values().map(|value| value + random.between(-1.0, 1.0) as f32).collect();
        let mut twin = Field::from_values(field.mesh, disturbed);
        pull_back(&field, &mut twin);
        Self::at(grid, parameters, [field, twin], Vec::new())
    }

    fn at(grid: &Grid, parameters: Parameters, pair: [Field; 2], stretches: Vec<f64>) -> Self {
        let leg_steps = ((LEG_TIME / parameters.dt).round() as u64).max(1);
        Self { grid: *grid, parameters, leg_steps, pair, ahead: None, stepped: None, stretches }
    }

    /// The number of values in a checkpoint.
    pub fn checkpoint_len(mesh: Mesh) -> usize {
        4 * mesh.points()
    }

    pub fn resume(
        grid: &Grid,
        parameters: Parameters,
        Checkpoint { position, mut values }: Checkpoint,
    ) -> Self {
        let twin = values.split_off(2 * grid.mesh.points());
        Self::at(
            grid,
            parameters,
            [values, twin].map(|values| Field::from_values(grid.mesh, values)),
            position.stretches,
        )
    }

    fn exponent(&self) -> Exponent {
        let block_time = (BLOCK_LEGS as u64 * self.leg_steps) as f64 * self.parameters.dt;
        let rates = self.stretches[WARM_UP_LEGS..]
            .chunks(BLOCK_LEGS)
            .map(|block| block.iter().sum::<f64>() / block_time);
        let value = rates.clone().sum::<f64>() / BLOCKS as f64;
        let variance = rates.map(|rate| (rate - value).powi(2)).sum::<f64>() / (BLOCKS - 1) as f64;
        Exponent { value, error: (variance / BLOCKS as f64).sqrt() }
    }
}

/// Puts `twin` back at [`DISTANCE`] from `field`, and returns how many times as far it was.
fn pull_back(field: &Field, twin: &mut Field) -> f64 {
    let squares: f64 =
        field.values().zip(twin.values()).map(|(own, other)| f64::from(other - own).powi(2)).sum();
    let stretch = (squares / (2 * field.mesh.points()) as f64).sqrt() / DISTANCE;
    for (own, other) in field.values().zip(twin.u.iter_mut().chain(&mut twin.v)) {
        *other = own + (*other - own) / stretch as f32;
    }
    stretch
}

impl Task for Twins {
    fn order(&mut self, engine: &mut dyn Engine, slot: usize, checkpoint: bool) -> Result<Order> {
        if checkpoint {
            return Ok(Order { slot, ..Order::default() });
        }
        if self.stepped.is_none() {
            engine.load(
                slot,
                &self.parameters,
                &self.pair[usize::from(self.ahead.is_some())],
                None,
            )?;
        }
        let left = self.leg_steps - *self.stepped.get_or_insert(0);
        let steps = left.min(longest_order(self.pair[0].mesh));
        Ok(Order { fetch_field: steps == left, ..Order::advance(slot, steps as u32) })
    }

    fn absorb(&mut self, order: &Order, reply: Reply) -> Result<Option<Yield>> {
        if order.total_steps() == 0 {
            let position = Position { stretches: self.stretches.clone(), ..Position::default() };
            let values = self.pair.iter().flat_map(Field::values).collect();
            return Ok(Some(Yield::Checkpoint(Checkpoint { position, values })));
        }
        self.stepped =
            self.stepped.map(|steps| steps + order.total_steps()).filter(|_| !order.fetch_field);
        let Some(mut twin) = reply.field else { return Ok(None) };
        refuse_blank(twin.u.iter().all(|&u| u == 0.0))?;
        let Some(field) = self.ahead.take() else {
            self.ahead = Some(twin);
            return Ok(None);
        };
        // A field that dies on the way would leave the twins only rounding to differ by.
        let exact = exact_exponent(&self.grid, &self.parameters, &field);
        if exact.is_some_and(|exponent| exponent.value < 0.0) {
            return Ok(Some(Yield::Exponent(exact)));
        }
        let stretch = pull_back(&field, &mut twin).ln();
        if !stretch.is_finite() {
            return Ok(Some(Yield::Exponent(None)));
        }
        self.pair = [field, twin];
        self.stretches.push(stretch);
        Ok((self.stretches.len() >= LEGS).then(|| Yield::Exponent(Some(self.exponent()))))
    }

    fn progress(&self) -> f64 {
        self.stretches.len() as f64 / LEGS as f64
    }
}
