//! Keeping one engine full: a slot whose cell has ended takes the next that waits.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::progress::Progress;
use super::simulation::Finished;
use super::twins::Exponent;
use crate::engine::{Engine, Order, Reply, Tally};
use crate::error::Result;
use crate::model::{Field, Mesh};
use crate::store::Checkpoint;

/// The most bytes that one round reads back. Cells that end together take turns.
const FETCH_BYTES: usize = 64 << 20;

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

/// A cell's number, and its task or what that has yielded.
pub(super) type Numbered<T> = (usize, T);

/// What the drivers of a sweep share.
pub(super) struct Work<'a> {
    pub mesh: Mesh,
    /// Hands out the next waiting cell.
    pub next: &'a (dyn Fn() -> Result<Option<Numbered<Box<dyn Task>>>> + Sync),
    pub store: &'a (dyn Fn(Numbered<Yield>) -> Result<()> + Sync),
    pub checkpoint_every: Duration,
    /// Once set, every cell in a slot is checkpointed and no other begins.
    pub stop: &'a AtomicBool,
    pub progress: &'a Progress,
}

struct Tenant {
    cell: usize,
    task: Box<dyn Task>,
    saved: Instant,
    /// The share of the task that the progress bar has counted.
    reported: f64,
}

impl Work<'_> {
    /// Runs cells on `engine` until none is left. What they yield goes to `deliver`, which may
    /// store it later. Frames are stored at once, so that no checkpoint is ever ahead of them.
    pub fn drive(
        &self,
        engine: &mut dyn Engine,
        deliver: &dyn Fn(Numbered<Yield>) -> Result<()>,
    ) -> Result<()> {
        let mut slots: Vec<Option<Tenant>> = (0..engine.slots()).map(|_| None).collect();
        loop {
            let stopping = self.stop.load(Ordering::Relaxed);
            let orders = self.orders(engine, &mut slots, stopping)?;
            if orders.is_empty() {
                return Ok(());
            }
            let mut frames = Vec::new();
            for (order, reply) in orders.iter().zip(engine.run(&orders)?) {
                let tenant = slots[order.slot].as_mut().expect("orders come from tasks");
                let (cell, yielded) = (tenant.cell, tenant.task.absorb(order, reply)?);
                let finished = yielded.as_ref().is_some_and(Yield::is_result);
                let reached = if finished { 1.0 } else { tenant.task.progress() };
                self.progress.note(
                    reached - std::mem::replace(&mut tenant.reported, reached),
                    order.total_steps(),
                    finished,
                );
                match yielded {
                    None => {}
                    Some(frame @ Yield::Frame(..)) => frames.push((cell, frame)),
                    Some(other) => {
                        tenant.saved = Instant::now();
                        slots[order.slot].take_if(|_| finished || stopping);
                        deliver((cell, other))?;
                    }
                }
            }
            frames.into_par_iter().try_for_each(self.store)?;
        }
    }

    /// Fills the empty slots, and gathers one round's orders.
    fn orders(
        &self,
        engine: &mut dyn Engine,
        slots: &mut [Option<Tenant>],
        stopping: bool,
    ) -> Result<Vec<Order>> {
        // On a GPU many slots fall empty together, and drawing their starts takes time. Those that
        // would take too much memory on the way wait for the next round.
        let room = (FETCH_BYTES / size_of::<[f32; 2]>() / self.mesh.points()).max(1);
        let empty: Vec<_> =
            slots.iter_mut().filter(|tenant| tenant.is_none() && !stopping).take(room).collect();
        empty.into_par_iter().try_for_each(|tenant| {
            *tenant = (self.next)()?.map(|(cell, task)| Tenant {
                cell,
                task,
                saved: Instant::now(),
                reported: 0.0,
            });
            Result::Ok(())
        })?;
        let (mut orders, mut fetched) = (Vec::new(), 0);
        for (slot, tenant) in slots.iter_mut().enumerate() {
            let Some(Tenant { task, saved, .. }) = tenant else { continue };
            let order =
                task.order(engine, slot, stopping || saved.elapsed() >= self.checkpoint_every)?;
            if !order.fetch_field || fetched < FETCH_BYTES {
                let field = usize::from(order.fetch_field) * 2 * self.mesh.points();
                fetched += size_of::<f32>()
                    * (field + usize::from(order.fetch_tally) * Tally::len(self.mesh));
                orders.push(order);
            }
        }
        Ok(orders)
    }
}
