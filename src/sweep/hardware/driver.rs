//! Keeps one engine busy: when a slot's cell ends, the slot takes the next waiting cell.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::domain::{Mesh, Tally};
use crate::engine::{Engine, Order};
use crate::error::Result;
use crate::sweep::cell::task::{Task, Yield};
use crate::sweep::progress::Progress;

/// The most bytes that one round reads back from the engine. Further cells wait for a later round.
const FETCH_BYTES: usize = 64 << 20;

/// A cell's number, paired with its task or with the task's output.
pub(crate) type Numbered<T> = (usize, T);

/// What the drivers of a sweep share.
pub(crate) struct Work<'a> {
    pub mesh: Mesh,
    pub species: usize,
    /// Hands out the next waiting cell.
    pub next: &'a (dyn Fn() -> Result<Option<Numbered<Box<dyn Task>>>> + Sync),
    pub store: &'a (dyn Fn(Numbered<Yield>) -> Result<()> + Sync),
    pub checkpoint_every: Duration,
    /// Once set, every cell in a slot is checkpointed and no other begins.
    pub stop: &'a AtomicBool,
    pub progress: &'a Progress<'a>,
}

struct Running {
    cell: usize,
    task: Box<dyn Task>,
    saved: Instant,
    /// The fraction of the task that has been reported to the progress bar.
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
        let mut slots: Vec<Option<Running>> = (0..engine.slots()).map(|_| None).collect();
        loop {
            let stopping = self.stop.load(Ordering::Relaxed);
            let orders = self.orders(engine, &mut slots, stopping)?;
            if orders.is_empty() {
                return Ok(());
            }
            let mut frames = Vec::new();
            for (order, reply) in orders.iter().zip(engine.run(&orders)?) {
                let running = slots[order.slot].as_mut().expect("orders come from tasks");
                let work = reply.work(order);
                let (cell, yielded) = (running.cell, running.task.absorb(order, reply)?);
                let finished = yielded.as_ref().is_some_and(Yield::is_result);
                let reached = if finished { 1.0 } else { running.task.progress() };
                self.progress.note(
                    reached - std::mem::replace(&mut running.reported, reached),
                    work,
                    finished,
                );
                match yielded {
                    None => {}
                    Some(frame @ Yield::Frame(..)) => frames.push((cell, frame)),
                    Some(other) => {
                        running.saved = Instant::now();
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
        slots: &mut [Option<Running>],
        stopping: bool,
    ) -> Result<Vec<Order>> {
        // On a GPU many slots become empty at once, and computing initial conditions takes time, so
        // it is done in parallel. To bound the memory, only `room` slots are filled per round.
        let room = (FETCH_BYTES / (size_of::<f64>() * self.species * self.mesh.points())).max(1);
        let empty: Vec<_> =
            slots.iter_mut().filter(|running| running.is_none() && !stopping).take(room).collect();
        empty.into_par_iter().try_for_each(|running| {
            *running = (self.next)()?.map(|(cell, task)| Running {
                cell,
                task,
                saved: Instant::now(),
                reported: 0.0,
            });
            Result::Ok(())
        })?;
        let (mut orders, mut fetched) = (Vec::new(), 0);
        for (slot, running) in slots.iter_mut().enumerate() {
            let Some(Running { task, saved, .. }) = running else { continue };
            let order =
                task.order(engine, slot, stopping || saved.elapsed() >= self.checkpoint_every)?;
            if !order.fetch_field || fetched < FETCH_BYTES {
                let field = usize::from(order.fetch_field) * self.species * self.mesh.points();
                fetched += size_of::<f64>() * field
                    + size_of::<f32>() * usize::from(order.fetch_tally) * Tally::len(self.mesh);
                orders.push(order);
            }
        }
        Ok(orders)
    }
}
