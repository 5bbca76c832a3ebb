//! The task of simulating a cell: stepping, checking, sampling and saving frames.

use super::driver::{Task, Yield};
use super::schedule::Schedule;
use super::stopping;
use crate::engine::{Engine, Order, Probe, Reply, Tally};
use crate::error::{Error, Result};
use crate::measure::History;
use crate::model::{Field, Grid, Mesh, Parameters};
use crate::spec::Spec;
use crate::store::{Checkpoint, Position, Status};

pub(super) struct Simulation {
    parameters: Parameters,
    grid: Grid,
    early_stop: bool,
    schedule: Schedule,
    position: Position,
    /// What to put in the slot before the next order.
    pending: Option<(Field, Option<Tally>)>,
    /// The frame that the cell has reached and not yet saved.
    frame: Option<usize>,
    /// Why stepping ended, and the mean |du/dt| over the last check, once it has ended.
    ending: Option<(Status, Option<f64>)>,
}

/// A cell that has ended.
pub(super) struct Finished {
    pub status: Status,
    pub t_end: f64,
    pub field: Field,
    pub history: History,
    /// The mean distance that u has travelled since the start, as the probes saw it.
    pub travel: f64,
}

impl Simulation {
    pub fn new(spec: &Spec, parameters: Parameters, start: Field) -> Self {
        let schedule = Schedule::new(spec.time, parameters.dt, spec.grid.mesh, spec.save_every);
        Self {
            parameters,
            grid: spec.grid,
            early_stop: spec.early_stop,
            schedule,
            position: Position::default(),
            pending: Some((start, None)),
            frame: schedule.frame_at(0),
            ending: (schedule.end == 0).then_some((Status::Complete, None)),
        }
    }

    /// The number of values in a checkpoint.
    pub fn checkpoint_len(mesh: Mesh) -> usize {
        2 * mesh.points() + Tally::len(mesh)
    }

    pub fn resume(
        spec: &Spec,
        parameters: Parameters,
        Checkpoint { position, mut values }: Checkpoint,
    ) -> Self {
        let mesh = spec.grid.mesh;
        let tally = Tally::from_values(mesh, values.split_off(2 * mesh.points()));
        let new = Self::new(spec, parameters, Field::from_values(mesh, values));
        Self {
            position,
            frame: None,
            pending: new.pending.map(|(field, _)| (field, Some(tally))),
            ..new
        }
    }

    fn check(&mut self, probe: &Probe) {
        if probe.finite {
            self.position.travel += probe.change;
        }
        if !self.schedule.is_check(self.position.step) {
            return;
        }
        let parameters = &self.parameters;
        let distance = stopping::blue_distance(probe, parameters);
        let before = std::mem::replace(&mut self.position.blue_distance, distance);
        let arrived = || {
            stopping::is_red(probe, parameters)
                || stopping::is_blue(distance, before, &self.grid, parameters)
        };
        let status = if !probe.finite {
            Status::Diverged
        } else if self.position.step == self.schedule.end {
            Status::Complete
        } else if self.early_stop && arrived() {
            Status::StoppedEarly
        } else {
            return;
        };
        // Before the first check, the early probes have each taken a part of the change.
        let is_first = self.schedule.steps_since_check(self.position.step) == self.position.step;
        let change = if is_first { self.position.travel } else { probe.change };
        self.ending = Some((status, Some(change / self.last_check_span())));
    }

    fn last_check_span(&self) -> f64 {
        self.schedule.steps_since_check(self.position.step) as f64 * self.parameters.dt
    }
}

/// A step always adds a trace of u, so no stepped field is zero throughout.
pub(super) fn refuse_blank(blank: bool) -> Result<()> {
    if blank {
        Err(Error::Gpu("the device returned zeros without reporting an error".into()))
    } else {
        Ok(())
    }
}

impl Task for Simulation {
    fn order(&mut self, engine: &mut dyn Engine, slot: usize, checkpoint: bool) -> Result<Order> {
        if let Some((field, tally)) = self.pending.take() {
            engine.load(slot, &self.parameters, &field, tally.as_ref())?;
        }
        let fetch =
            |fetch_tally| Order { slot, fetch_field: true, fetch_tally, ..Order::default() };
        Ok(match self.ending {
            _ if self.frame.is_some() => fetch(false),
            Some((status, _)) => fetch(status == Status::Complete && self.schedule.samples > 0),
            None if checkpoint => fetch(true),
            None => self.schedule.order(slot, self.position.step),
        })
    }

    fn absorb(&mut self, order: &Order, reply: Reply) -> Result<Option<Yield>> {
        self.position.step += order.total_steps();
        if let Some(probe) = reply.probe {
            refuse_blank(probe.finite && probe.u_range == [0.0; 2])?;
            self.check(&probe);
        }
        let Some(field) = reply.field else {
            self.frame = self.schedule.frame_at(self.position.step);
            return Ok(None);
        };
        refuse_blank(self.position.step > 0 && field.u.iter().all(|&u| u == 0.0))?;
        if let Some(frame) = self.frame.take() {
            return Ok(Some(Yield::Frame(frame, field)));
        }
        let Some((status, activity)) = self.ending else {
            let values =
                [&field.u[..], &field.v, reply.tally.as_ref().map_or(&[][..], Tally::values)]
                    .concat();
            return Ok(Some(Yield::Checkpoint(Checkpoint {
                position: self.position.clone(),
                values,
            })));
        };
        let history = match (reply.tally, activity) {
            (Some(tally), _) => History::Sampled {
                tally,
                samples: self.schedule.samples as usize,
                interval: self.schedule.sample_every as f64 * self.parameters.dt,
            },
            (None, Some(activity)) => History::Checked { activity, span: self.last_check_span() },
            (None, None) => History::None,
        };
        let t_end = self.position.step as f64 * self.parameters.dt;
        Ok(Some(Yield::Finished(Finished {
            status,
            t_end,
            field,
            history,
            travel: self.position.travel,
        })))
    }

    fn progress(&self) -> f64 {
        self.position.step as f64 / self.schedule.end.max(1) as f64
    }
}
