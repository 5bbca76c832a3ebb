//! The largest Lyapunov exponent, from twin runs (Benettin's method).
//!
//! A cell's final field and a slightly perturbed copy take turns in one slot. After each leg of
//! time T, their separation d is rescaled to its initial value d0. The exponent is the mean of
//! `ln(d / d0) / T` over the legs.

use super::schedule::longest_order;
use super::stopping::{UniformStates, ranges_of};
use super::task::{
    Checkpoint, Exponent, Position, Task, Yield, adds_denormal_guard, refuse_zero_field,
};
use crate::domain::{Field, Precision, Random};
use crate::engine::{Engine, Order, Pace, Reply};
use crate::error::Result;
use crate::model::Parameters;
use crate::spec::{Cell, Spec};

/// The RMS separation d0 of the twins, relative to each species' span. It is far above the rounding
/// error, and far below the amplitude of any pattern.
const DISTANCE: f64 = 1e-4;
/// With more steps than this per sampling interval, float32 would round away the twins' difference
/// within a step. The separation then grows in proportion to the steps, up to tenfold.
const MANY_STEPS: f64 = 20.0;
/// The duration of a leg, in sampling intervals.
const LEG_TIME: f64 = 10.0;
/// The longest adaptive step, in sampling intervals. Error control sees only the field, whose steps
/// could otherwise be too long for the perturbation.
const LONGEST_STEP: f64 = 0.5;
/// The number of initial legs in which the perturbation aligns with the fastest-growing direction.
/// They are not counted.
const WARM_UP_LEGS: usize = 50;
/// The counted legs form blocks that are long enough to be independent. The reported error is the
/// standard error of the block means.
const BLOCKS: usize = 10;
const BLOCK_LEGS: usize = 20;
const LEGS: usize = WARM_UP_LEGS + BLOCKS * BLOCK_LEGS;
/// The sampling intervals that an estimate costs, both twins together.
pub(crate) const TWIN_TIME: f64 = 2.0 * LEG_TIME * LEGS as f64;
/// A field within this relative distance of a uniform steady state gets that state's exponent.
const ARRIVED: f64 = 1e-3;

/// Returns the linear growth rate if the field is at a uniform steady state, where twins could
/// become identical in floating point.
pub(crate) fn exact_exponent(uniform_states: &UniformStates, field: &Field) -> Option<Exponent> {
    let ranges = ranges_of(field);
    let (state, _) = uniform_states
        .nearest(&ranges)
        .filter(|&(_, distance)| distance < ARRIVED && field.is_finite())?;
    Some(Exponent { value: uniform_states.growth(state), error: 0.0 })
}

pub(crate) struct Twins {
    parameters: Parameters,
    precision: Precision,
    uniform_states: UniformStates,
    adds_denormal_guard: bool,
    /// If the equations hold time or noise, the step at which the twins begin.
    first_step: Option<u64>,
    distance: f64,
    leg_steps: u64,
    /// The twins at the start of this leg.
    pair: [Field; 2],
    /// The first twin at the end of this leg, once that has been computed.
    ahead: Option<Field>,
    /// The steps that the twin in the slot has taken, or `None` if none is loaded.
    stepped: Option<u64>,
    stretches: Vec<f64>,
}

impl Twins {
    pub fn new(spec: &Spec, cell: &Cell, field: Field) -> Self {
        let mut twins = Self::at(spec, cell, [field.clone(), field.clone()], Vec::new());
        let mut random = Random::new(0, u64::MAX);
        let mut twin = field.clone();
        for (values, level) in twin.each_species_mut().zip(&twins.uniform_states.levels) {
            values.iter_mut().for_each(|value| *value += level * random.between(-1.0, 1.0));
        }
        twins.pull_back(&field, &mut twin);
        twins.pair[1] = twin;
        twins
    }

    fn at(spec: &Spec, cell: &Cell, pair: [Field; 2], stretches: Vec<f64>) -> Self {
        let (precision, adds_denormal_guard) =
            (cell.numerics.precision, adds_denormal_guard(spec, cell));
        let steps = cell.numerics.interval / cell.parameters.dt;
        let is_precise = adds_denormal_guard || precision == Precision::Double;
        Self {
            uniform_states: UniformStates::new(spec, cell),
            adds_denormal_guard,
            first_step: (!spec.model.is_autonomous()).then(|| cell.steps() as u64),
            distance: DISTANCE
                * if is_precise { 1.0 } else { (steps / MANY_STEPS).clamp(1.0, 10.0) },
            leg_steps: ((LEG_TIME * steps).round() as u64).max(1),
            parameters: cell.for_engine(),
            precision,
            pair,
            ahead: None,
            stepped: None,
            stretches,
        }
    }

    /// The number of words in a checkpoint.
    pub fn checkpoint_len(spec: &Spec, cell: &Cell) -> usize {
        2 * spec.model.species.len()
            * cell.numerics.grid.mesh.points()
            * cell.numerics.precision.words()
    }

    pub fn resume(spec: &Spec, cell: &Cell, Checkpoint { position, values }: Checkpoint) -> Self {
        let (mesh, _, precision) = cell.numerics.engine();
        let halves: [_; 2] = values.split_at(values.len() / 2).into();
        let pair = halves.map(|words| Field { mesh, values: precision.decode(words) });
        Self::at(spec, cell, pair, position.stretches)
    }

    /// Rescales the separation of `twin` from `field` to its initial value d0, and returns d / d0.
    fn pull_back(&self, field: &Field, twin: &mut Field) -> f64 {
        let levels = self
            .uniform_states
            .levels
            .iter()
            .flat_map(|level| std::iter::repeat_n(level, field.mesh.points()));
        let gaps = field.values.iter().zip(&twin.values).zip(levels);
        let squares: f64 = gaps.map(|((own, other), level)| ((other - own) / level).powi(2)).sum();
        let stretch = (squares / field.values.len() as f64).sqrt() / self.distance;
        for (own, other) in field.values.iter().zip(&mut twin.values) {
            *other = self.precision.round(own + (*other - own) / stretch);
        }
        stretch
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

impl Task for Twins {
    fn order(&mut self, engine: &mut dyn Engine, slot: usize, checkpoint: bool) -> Result<Order> {
        if checkpoint {
            return Ok(Order { slot, ..Order::default() });
        }
        if self.stepped.is_none() {
            let taken = self.stretches.len() as u64 * self.leg_steps;
            self.parameters.first_step = self.first_step.map_or(0, |first| first + taken);
            engine.load(
                slot,
                &self.parameters,
                &self.pair[usize::from(self.ahead.is_some())],
                None,
            )?;
            // Steps of its own would part the second twin from the first by their errors.
            let longest = LONGEST_STEP * self.leg_steps as f64 * self.parameters.dt / LEG_TIME;
            engine.set_pace(
                slot,
                if self.ahead.is_some() { Pace::Repeat } else { Pace::Record { longest } },
            );
        }
        let left = self.leg_steps - *self.stepped.get_or_insert(0);
        let steps = left.min(longest_order(self.pair[0].mesh));
        Ok(Order { fetch_field: steps == left, ..Order::advance(slot, steps as u32) })
    }

    fn absorb(&mut self, order: &Order, reply: Reply) -> Result<Option<Yield>> {
        if order.total_steps() == 0 {
            let position = Position { stretches: self.stretches.clone(), ..Position::default() };
            let values =
                self.pair.iter().flat_map(|field| self.precision.encode(&field.values)).collect();
            return Ok(Some(Yield::Checkpoint(Checkpoint { position, values })));
        }
        self.stepped =
            self.stepped.map(|steps| steps + order.total_steps()).filter(|_| !order.fetch_field);
        let Some(mut twin) = reply.field else { return Ok(None) };
        refuse_zero_field(self.adds_denormal_guard && twin.species(0).iter().all(|&u| u == 0.0))?;
        let Some(field) = self.ahead.take() else {
            self.ahead = Some(twin);
            return Ok(None);
        };
        // If the field has decayed to a stable uniform state, the twins differ only by rounding.
        let exact = exact_exponent(&self.uniform_states, &field);
        if exact.is_some_and(|exponent| exponent.value < 0.0) {
            return Ok(Some(Yield::Exponent(exact)));
        }
        let stretch = self.pull_back(&field, &mut twin).ln();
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
