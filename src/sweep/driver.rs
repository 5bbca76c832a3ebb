//! Keeping one engine full: a slot whose cell has ended takes the next that waits.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::progress::Progress;
use super::task::{Delivery, Task};
use crate::engine::{Engine, Order, Tally};
use crate::error::Result;
use crate::model::Mesh;

/// The most bytes that one round reads back. Cells that end together take turns.
const FETCH_BYTES: usize = 64 << 20;

/// What the drivers of a sweep share.
pub(super) struct Work<'a> {
    pub mesh: Mesh,
    /// Hands out the next waiting cell.
    pub next: &'a (dyn Fn() -> Result<Option<Task>> + Sync),
    pub checkpoint_every: Duration,
    /// Once set, every cell in a slot is checkpointed and no other begins.
    pub stop: &'a AtomicBool,
    pub progress: &'a Progress,
}

impl Work<'_> {
    /// Runs cells on `engine` until none is left, and passes what they produce to `deliver`.
    pub fn drive(&self, engine: &mut dyn Engine, deliver: &dyn Fn(Delivery) -> Result<()>) -> Result<()> {
        let mut slots: Vec<Option<Task>> = (0..engine.slots()).map(|_| None).collect();
        loop {
            let stopping = self.stop.load(Ordering::Relaxed);
            let patience = if stopping { Duration::ZERO } else { self.checkpoint_every };
            let (mut orders, mut fetched) = (Vec::new(), 0);
            for (slot, task) in slots.iter_mut().enumerate() {
                if task.is_none() && !stopping {
                    *task = (self.next)()?;
                }
                let Some(task) = task else { continue };
                let order = task.order(engine, slot, patience)?;
                if !order.fetch_field || fetched < FETCH_BYTES {
                    fetched += self.fetch_bytes(&order);
                    orders.push(order);
                }
            }
            if orders.is_empty() {
                return Ok(());
            }
            for (order, reply) in orders.iter().zip(engine.run(&orders)?) {
                let task = slots[order.slot].as_mut().expect("orders come from tasks");
                let delivery = task.absorb(order, reply)?;
                let finished = matches!(delivery, Some(Delivery::Finished(_)));
                self.progress.note(task, order.total_steps(), finished);
                if finished || stopping {
                    slots[order.slot] = None;
                }
                delivery.map(deliver).transpose()?;
            }
        }
    }

    fn fetch_bytes(&self, order: &Order) -> usize {
        let field = usize::from(order.fetch_field) * 2 * self.mesh.points();
        size_of::<f32>() * (field + usize::from(order.fetch_tally) * Tally::len(self.mesh))
    }
}
