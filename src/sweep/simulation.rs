//! The task of simulating a cell: stepping, checking, sampling and saving frames.

use super::schedule::Schedule;
use super::stopping::Rests;
use super::task::{Checkpoint, Finished, Position, Task, Yield, has_trace, refuse_blank};
use crate::domain::{Field, Precision, Probe, Tally};
use crate::engine::{Engine, Order, Reply};
use crate::error::Result;
use crate::measure::{History, range};
use crate::model::Parameters;
use crate::spec::{Cell, Spec};
use crate::store::Status;

pub(super) struct Simulation {
    parameters: Parameters,
    precision: Precision,
    rests: Rests,
    early_stop: bool,
    has_trace: bool,
    measured: usize,
    frames: usize,
    schedule: Schedule,
    position: Position,
    /// What to put in the slot before the next order.
    pending: Option<(Field, Option<Tally>)>,
    /// The frame that the cell has reached and not yet saved.
    frame: Option<usize>,
    /// Why stepping ended, and the mean |du/dt| over the last check, once it has ended.
    ending: Option<(Status, Option<f64>)>,
}

impl Simulation {
    /// With `saves`, it yields the frames that the spec asks for.
    pub fn new(spec: &Spec, cell: &Cell, start: Field, saves: bool) -> Self {
        let Cell { numerics, parameters, .. } = cell;
        let save_every = spec.frame_interval(numerics.time).filter(|_| saves);
        let schedule = Schedule::new(
            numerics.time,
            parameters.dt,
            numerics.interval,
            numerics.grid.mesh,
            save_every,
        );
        Self {
            rests: Rests::new(spec, cell),
            parameters: cell.for_engine(),
            precision: numerics.precision,
            has_trace: has_trace(spec, cell),
            measured: spec.measured(),
            frames: spec.frames(),
            early_stop: spec.early_stop,
            schedule,
            position: Position {
                extremes: Some(range(&start.narrow(spec.measured()))),
                ..Position::default()
            },
            pending: Some((start, None)),
            frame: schedule.frame_at(0),
            ending: (schedule.end == 0).then_some((Status::Complete, None)),
        }
    }

    /// The number of words in a checkpoint.
    pub fn checkpoint_len(spec: &Spec, cell: &Cell) -> usize {
        let mesh = cell.numerics.grid.mesh;
        spec.model.species.len() * mesh.points() * cell.numerics.precision.words()
            + Tally::len(mesh)
    }

    pub fn resume(
        spec: &Spec,
        cell: &Cell,
        Checkpoint { position, values }: Checkpoint,
        saves: bool,
    ) -> Self {
        let mesh = cell.numerics.grid.mesh;
        let (field, tally) = values.split_at(values.len() - Tally::len(mesh));
        let tally = Tally::from_values(mesh, bytemuck::pod_collect_to_vec(tally));
        let new = Self::new(
            spec,
            cell,
            Field { mesh, values: cell.numerics.precision.decode(field) },
            saves,
        );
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
            let [low, high] = probe.ranges[self.measured].map(f64::from);
            let [least, most] = self.position.extremes.unwrap_or([low, high]);
            self.position.extremes = Some([least.min(low), most.max(high)]);
        }
        if !self.schedule.is_check(self.position.step) {
            return;
        }
        let distance = self.rests.nearest(&probe.ranges).map(|(_, distance)| distance);
        let before = std::mem::replace(&mut self.position.distance, distance);
        let status = if !probe.finite {
            Status::Diverged
        } else if self.position.step == self.schedule.end {
            Status::Complete
        } else if self.early_stop && self.rests.has_arrived(probe, before) {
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
            refuse_blank(self.has_trace && probe.finite && probe.ranges[0] == [0.0; 2])?;
            self.check(&probe);
        }
        let Some(field) = reply.field else {
            self.frame =
                self.schedule.frame_at(self.position.step).filter(|&frame| frame < self.frames);
            return Ok(None);
        };
        refuse_blank(
            self.has_trace && self.position.step > 0 && field.species(0).iter().all(|&u| u == 0.0),
        )?;
        if let Some(frame) = self.frame.take() {
            return Ok(Some(Yield::Frame(frame, field)));
        }
        let Some((status, activity)) = self.ending else {
            let mut values = self.precision.encode(&field.values);
            values.extend(reply.tally.iter().flat_map(Tally::values).map(|value| value.to_bits()));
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
        let status = if field.is_finite() { status } else { Status::Diverged };
        let t_end = self.position.step as f64 * self.parameters.dt;
        Ok(Some(Yield::Finished(Finished {
            status,
            t_end,
            field,
            history,
            travel: self.position.travel,
            excursion: self.position.extremes.map_or(0.0, |[least, most]| most - least),
        })))
    }

    fn progress(&self) -> f64 {
        self.position.step as f64 / self.schedule.end.max(1) as f64
    }
}
