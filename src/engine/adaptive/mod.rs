//! Adaptive time stepping, written once for the CPU and the GPU.
//!
//! A cell's `dt` is here only a *tick*, the unit in which orders count time. The cell takes steps of
//! its own length, and what an order asks to see is interpolated within them. Steps must end only on
//! *landings*, which the orders name. So a cell's steps depend on nothing but its field, its
//! parameters and its landings.

mod cell;
mod control;

use super::confined::confined;
use super::{Engine, Order, Pace, Reply, Samples, Scheme, StageEngine};
use crate::domain::{Field, Tally};
use crate::error::Result;
use crate::model::Parameters;
use cell::AdaptiveCell;
pub(crate) use control::StepNorms;

struct Adaptive<E> {
    stages: E,
    scheme: Scheme,
    cells: Vec<Option<AdaptiveCell>>,
}

/// Returns the engine that steps `scheme`: `stages` under error control if the scheme is adaptive,
/// and confined to the model's shape if it has one.
pub(crate) fn controlled(stages: impl StageEngine + 'static, scheme: &Scheme) -> Box<dyn Engine> {
    if !scheme.is_adaptive() {
        return confined(Box::new(stages), scheme);
    }
    let cells = (0..stages.slots()).map(|_| None).collect();
    confined(Box::new(Adaptive { stages, scheme: scheme.clone(), cells }), scheme)
}

/// An order, and how far it has come.
struct Errand<'a> {
    order: &'a Order,
    legs_done: u32,
    /// The tick on which a step must end.
    landing: u64,
}

impl<E: StageEngine> Adaptive<E> {
    fn cell(&mut self, slot: usize) -> &mut AdaptiveCell {
        self.cells[slot].as_mut().expect("a cell is loaded before it is stepped")
    }

    /// Ends the legs that the steps so far reach, and takes their samples.
    fn end_legs(&mut self, errands: &mut [Errand]) -> Result<()> {
        let mut samples = Vec::new();
        for Errand { order, legs_done, .. } in errands {
            let (slot, cell) = (order.slot, self.cell(order.slot));
            let (first, mut fractions) = (order.first_sample.map(|it| it + *legs_done), Vec::new());
            while *legs_done < order.legs && cell.observe_after(order.steps) {
                fractions.push(cell.fraction());
                *legs_done += 1;
            }
            let first = first.filter(|_| !fractions.is_empty());
            samples.extend(first.map(|first| Samples { slot, first, fractions }));
        }
        self.stages.sample(&samples)
    }

    /// Attempts one step of each cell whose order is not done. Returns whether there was any.
    fn step(&mut self, errands: &[Errand]) -> Result<bool> {
        let open = || errands.iter().filter(|it| it.legs_done < it.order.legs);
        let attempt = |it: &Errand| self.cell(it.order.slot).attempt(it.order.slot, it.landing);
        let attempts: Vec<_> = open().map(attempt).collect();
        if attempts.is_empty() {
            return Ok(false);
        }
        let norms = self.stages.attempt(&attempts)?;
        for ((errand, attempt), norms) in open().zip(&attempts).zip(norms) {
            let cell = self.cell(attempt.slot);
            cell.judge(&attempt.step, &norms, errand.landing);
            if cell.has_failed {
                let parameters = cell.parameters.clone();
                let levels = vec![f64::NAN; self.scheme.species()];
                let lost = Field::uniform(self.scheme.grid.mesh, &levels);
                self.stages.load(attempt.slot, &parameters, &lost, None)?;
            }
        }
        Ok(true)
    }
}

impl<E: StageEngine> Engine for Adaptive<E> {
    fn slots(&self) -> usize {
        self.cells.len()
    }

    fn load(
        &mut self,
        slot: usize,
        parameters: &Parameters,
        field: &Field,
        tally: Option<&Tally>,
    ) -> Result<()> {
        let before = self.cells[slot].take();
        self.cells[slot] = Some(AdaptiveCell::new(&self.scheme, parameters, before));
        self.stages.load(slot, parameters, field, tally)
    }

    fn set_pace(&mut self, slot: usize, pace: Pace) {
        self.cell(slot).set_pace(pace);
    }

    fn run(&mut self, orders: &[Order]) -> Result<Vec<Reply>> {
        let errand = |order: &'_ Order| {
            self.cell(order.slot).tick() + order.total_steps() + order.steps_to_landing
        };
        let landings: Vec<_> = orders.iter().map(errand).collect();
        let errand = |(order, landing)| Errand { order, legs_done: 0, landing };
        let mut errands: Vec<_> = orders.iter().zip(landings).map(errand).collect();
        self.end_legs(&mut errands)?;
        while self.step(&errands)? {
            self.end_legs(&mut errands)?;
        }

        let (mut shown, mut looks, mut accounts) = (Vec::new(), Vec::new(), Vec::new());
        for order in orders {
            let cell = self.cell(order.slot);
            if order.total_steps() > 0 && order.steps_to_landing == 0 {
                cell.land();
            }
            let (at_checkpoint, clock) = cell.checkpoint();
            shown.push((
                order.slot,
                if order.is_checkpoint { at_checkpoint } else { cell.fraction() },
            ));
            looks.push(Order { legs: 0, steps: 0, first_sample: None, ..*order });
            accounts.push((clock, std::mem::take(&mut cell.evaluations)));
        }
        self.stages.show(&shown)?;
        let replies = self.stages.run(&looks)?.into_iter().zip(accounts);
        let complete =
            |(reply, (clock, evaluations))| Reply { clock: Some(clock), evaluations, ..reply };
        Ok(replies.map(complete).collect())
    }
}
