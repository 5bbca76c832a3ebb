//! One cell's way from its start to its end, as a series of orders to an engine.

use std::time::{Duration, Instant};

use super::schedule::Schedule;
use super::stopping;
use crate::engine::{Engine, Order, Probe, Reply, Tally};
use crate::error::{Error, Result};
use crate::measure::History;
use crate::model::{Field, Grid};
use crate::spec::{Cell, Spec};
use crate::store::{Checkpoint, Position, Status};

pub(super) struct Task {
    pub cell: Cell,
    grid: Grid,
    early_stop: bool,
    pub schedule: Schedule,
    pub position: Position,
    /// What to put in the slot before the next order.
    pending: Option<(Field, Option<Tally>)>,
    /// Why stepping ended, and the mean |du/dt| over the last check, once it has ended.
    ending: Option<(Status, Option<f64>)>,
    saved: Instant,
    /// The share of this cell that the progress bar has counted.
    pub reported: f64,
}

/// A cell that has ended.
pub(super) struct Finished {
    pub cell: Cell,
    pub status: Status,
    pub t_end: f64,
    pub field: Field,
    pub history: History,
}

/// What a task hands over to be stored.
pub(super) enum Delivery {
    Checkpoint(usize, Checkpoint),
    Finished(Finished),
}

impl Task {
    pub fn new(spec: &Spec, cell: Cell, start: Field) -> Self {
        let schedule = Schedule::new(spec.time, cell.parameters.dt, spec.grid.mesh);
        Self {
            cell,
            grid: spec.grid,
            early_stop: spec.early_stop,
            schedule,
            position: Position::default(),
            pending: Some((start, None)),
            ending: (schedule.end == 0).then_some((Status::Complete, None)),
            saved: Instant::now(),
            reported: 0.0,
        }
    }

    pub fn resume(spec: &Spec, cell: Cell, Checkpoint { position, field, tally }: Checkpoint) -> Self {
        let mut task = Self::new(spec, cell, field);
        task.position = position;
        task.pending = task.pending.map(|(field, _)| (field, Some(tally)));
        task
    }

    /// Loads the cell if it is new, and gives its next order. That is a checkpoint if none has been
    /// taken for `patience`.
    pub fn order(&mut self, engine: &mut dyn Engine, slot: usize, patience: Duration) -> Result<Order> {
        if let Some((field, tally)) = self.pending.take() {
            engine.load(slot, &self.cell.parameters, &field, tally.as_ref())?;
        }
        let fetch = |fetch_tally| Order { slot, fetch_field: true, fetch_tally, ..Order::default() };
        Ok(match self.ending {
            Some((status, _)) => fetch(status == Status::Complete && self.schedule.samples > 0),
            None if self.saved.elapsed() >= patience => fetch(true),
            None => self.schedule.order(slot, self.position.step),
        })
    }

    pub fn absorb(&mut self, order: &Order, reply: Reply) -> Result<Option<Delivery>> {
        self.position.step += order.total_steps();
        if let Some(probe) = reply.probe {
            self.refuse_blank(probe.finite && probe.u_range == [0.0; 2])?;
            self.check(&probe);
        }
        let Some(field) = reply.field else { return Ok(None) };
        self.refuse_blank(field.u.iter().all(|&u| u == 0.0))?;
        let (position, dt) = (self.position, self.cell.parameters.dt);
        let Some((status, activity)) = self.ending else {
            self.saved = Instant::now();
            let checkpoint = reply.tally.map(|tally| Checkpoint { position, field, tally });
            return Ok(checkpoint.map(|checkpoint| Delivery::Checkpoint(self.cell.id, checkpoint)));
        };
        let history = match (reply.tally, activity) {
            (Some(tally), _) => History::Sampled {
                tally,
                samples: self.schedule.samples as usize,
                interval: self.schedule.sample_every as f64 * dt,
            },
            (None, Some(activity)) => History::Checked { activity, span: self.last_check_span() },
            (None, None) => History::None,
        };
        let t_end = position.step as f64 * dt;
        Ok(Some(Delivery::Finished(Finished { cell: self.cell, status, t_end, field, history })))
    }

    /// A step always adds a trace of u, so no stepped field is zero throughout.
    fn refuse_blank(&self, blank: bool) -> Result<()> {
        if blank && self.position.step > 0 {
            return Err(Error::Gpu("the device returned zeros without reporting an error".into()));
        }
        Ok(())
    }

    fn check(&mut self, probe: &Probe) {
        let parameters = &self.cell.parameters;
        let distance = stopping::blue_distance(probe, parameters);
        let before = std::mem::replace(&mut self.position.blue_distance, distance);
        let arrived = || stopping::is_red(probe, parameters) || stopping::is_blue(distance, before, &self.grid, parameters);
        let status = if !probe.finite {
            Status::Diverged
        } else if self.position.step == self.schedule.end {
            Status::Complete
        } else if self.early_stop && arrived() {
            Status::StoppedEarly
        } else {
            return;
        };
        self.ending = Some((status, Some(probe.change / self.last_check_span())));
    }

    fn last_check_span(&self) -> f64 {
        self.schedule.steps_since_check(self.position.step) as f64 * self.cell.parameters.dt
    }
}
