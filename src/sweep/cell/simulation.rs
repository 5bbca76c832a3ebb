//! The task of simulating a cell: stepping, checking, sampling, tracking and saving frames.

use super::abundance::Abundance;
use super::schedule::Schedule;
use super::stopping::{UniformStates, ranges_of};
use super::task::{
    Checkpoint, Finished, Position, Task, Yield, adds_denormal_guard, refuse_zero_field,
};
use super::tracking::Tracker;
use crate::domain::{Field, Grid, Precision, Probe, Tally};
use crate::engine::{Clock, Engine, Order, Pace, Reply};
use crate::error::Result;
use crate::measure::{History, range};
use crate::model::{Parameters, Total};
use crate::spec::{Cell, Spec};
use crate::store::{Row, Run, Status};

/// A pattern is steady if, at its rate since the last check, it would change by less than this share
/// of its range in all the time that is left, or if its change is this many units in the last place.
const STEADY_SHARE: f64 = 1e-3;
const STEADY_ROUNDING: f64 = 2.0;
/// The extremes of a species may change this many times as much as the mean over all points.
const EXTREMES: f64 = 10.0;
/// The least range of a pattern that stops early, as a share of the species' span.
const PATTERN_SHARE: f64 = 0.05;

/// A point lies ahead of a front if it is within this fraction of each span of the invaded state.
const INVADED: f64 = 1e-5;
/// A species may be running away once it is this many times its typical level and its initial size.
const FAR: f64 = 100.0;

pub(crate) struct Simulation {
    parameters: Parameters,
    precision: Precision,
    uniform_states: UniformStates,
    is_autonomous: bool,
    early_stop: bool,
    /// Whether a steady pattern may end before the final time too.
    stops_when_steady: bool,
    adds_denormal_guard: bool,
    measured: usize,
    frames: usize,
    schedule: Schedule,
    /// The step at the final time, whether or not the schedule has been shortened.
    final_step: u64,
    position: Position,
    /// What to put in the slot before the next order.
    pending: Option<(Field, Option<Tally>)>,
    tracker: Option<Tracker>,
    /// The frame that the cell has reached and not yet saved.
    frame: Option<usize>,
    /// Whether the cell has reached a tracking time whose values have not been recorded yet.
    is_track_due: bool,
    /// Why stepping ended, and the mean |du/dt| over the last check, once it has ended.
    ending: Option<(Status, Option<f64>)>,
}

impl Simulation {
    /// With a `run` to record for, it yields the frames and the series that the spec asks for.
    pub fn new(spec: &Spec, cell: &Cell, start: Field, run: Option<&Run>) -> Self {
        let Cell { numerics, parameters, .. } = cell;
        let plain =
            Schedule::new(numerics.time, parameters.dt, numerics.interval, numerics.grid.mesh);
        let schedule = if run.is_some() { plain.recording(spec, cell) } else { plain };
        let tracked = run.filter(|_| !spec.track.is_empty());
        let uniform_states = UniformStates::new(spec, cell);
        let invasion = parameters.tolerance.map(|_| uniform_states.invasion_rate(&start, INVADED));
        let ranges = ranges_of(&start);
        let far_size = |(&[low, high], level): (&[f32; 2], &f64)| {
            FAR * level.abs().max(low.abs().max(high.abs()).into())
        };
        let far_sizes = ranges.iter().zip(&cell.scales.levels).map(far_size).collect();
        Self {
            uniform_states,
            parameters: Parameters { far_sizes, ..cell.for_engine() },
            precision: numerics.precision,
            adds_denormal_guard: adds_denormal_guard(spec, cell),
            measured: spec.measured(),
            frames: spec.frames(),
            is_autonomous: spec.model.is_autonomous(),
            early_stop: spec.early_stop,
            // An automatic time ends soon after a pattern has settled in any case.
            stops_when_steady: spec.early_stop
                && !spec.automatic.time
                && spec.model.is_autonomous()
                && parameters.tolerance.is_some(),
            schedule,
            final_step: schedule.end,
            position: Position {
                dt: Some(parameters.dt),
                clock: invasion.map(Clock::invading),
                extremes: Some(range(&start.narrow(spec.measured()))),
                abundances: ranges.into_iter().map(Abundance::new).collect(),
                ..Position::default()
            },
            pending: Some((start, None)),
            tracker: tracked.map(|run| Tracker::new(spec, &run.schema, cell)),
            frame: schedule.frame_at(0),
            is_track_due: schedule.tracks_at(0),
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
        run: Option<&Run>,
    ) -> Self {
        let mesh = cell.numerics.grid.mesh;
        let (field, tally) = values.split_at(values.len() - Tally::len(mesh));
        let tally = Tally::from_values(mesh, bytemuck::pod_collect_to_vec(tally));
        let field = Field { mesh, values: cell.numerics.precision.decode(field) };
        Self::new(spec, cell, field, run).at(position, tally)
    }

    /// Continues from the `row` and the final `field` of an earlier, shorter run of the same cell.
    /// Returns `None` if that run ended after the new sampling window begins, if the cell might
    /// have stopped early by then, or if it was tracked at other times.
    pub fn carry_on(run: &Run, cell: &Cell, row: Row, field: Field) -> Option<Self> {
        let (spec, step, motion) = (&run.spec, row.steps(), &row.features.motion);
        let measured = field.narrow(spec.measured());
        let mut tally = Tally::new(field.mesh, &measured);
        let species = (0..spec.model.species.len()).map(|species| field.narrow(species));
        let probe = tally.probe(species, spec.measured());
        let new = Self::new(spec, cell, field, Some(run));
        let may_stop =
            new.early_stop && new.uniform_states.has_arrived(&probe, Some(f64::INFINITY));
        if may_stop || step > new.schedule.first_sample() {
            return None;
        }
        if step == new.schedule.first_sample() {
            tally.add(0, &measured);
        }
        let extremes = motion.excursion_low.zip(motion.excursion);
        let mut position = Position {
            step,
            distance: new.uniform_states.nearest(&probe.ranges).map(|(_, distance)| distance),
            travel: motion.travel.unwrap_or_default(),
            extremes: extremes.map(|(least, excursion)| [least, least + excursion]),
            series: row.series,
            ..Position::default()
        };
        position.series.pop_if(|_| !new.schedule.tracks_at(step));
        let tracked =
            position.series.iter().map(|(time, _)| (time / cell.parameters.dt).round() as u64);
        tracked.eq(new.schedule.tracked_steps(step)).then(|| new.at(position, tally))
    }

    /// Begins a later leg of a cell from the `field` and the `position` at which the last one ended.
    pub fn go_on(run: &Run, cell: &Cell, field: Field, mut position: Position) -> Self {
        let field = refined(&run.spec, cell, &field);
        let tally = Tally::new(field.mesh, &field.narrow(run.spec.measured()));
        let time = position.step as f64 * position.dt.unwrap_or_default();
        position.step = (time / cell.parameters.dt).round() as u64;
        Self::new(&run.spec, cell, field, Some(run)).at(position, tally)
    }

    /// Treats the initial field as the field at `position`, whose frame and tracked values have
    /// already been recorded.
    fn at(self, position: Position, tally: Tally) -> Self {
        let pending = self.pending.map(|(field, _)| (field, Some(tally)));
        let schedule = self.schedule.ending_at(position.early_end);
        let known = Some(position.abundances).filter(|it| !it.is_empty());
        let abundances = known.unwrap_or(self.position.abundances.clone());
        let position = Position { dt: self.position.dt, abundances, ..position };
        Self { position, schedule, pending, frame: None, is_track_due: false, ..self }
    }

    fn time(&self) -> f64 {
        self.position.step as f64 * self.parameters.dt
    }

    fn track(&mut self, field: &Field) {
        let (time, extremes) = (self.time(), self.position.extremes.unwrap_or_default());
        let sample = self.tracker.as_ref().map(|tracker| tracker.sample(time, field, extremes));
        self.position.series.extend(sample);
    }

    fn check(&mut self, probe: &Probe) {
        if probe.finite {
            self.position.travel += probe.change;
            self.position
                .abundances
                .iter_mut()
                .zip(&probe.ranges)
                .for_each(|(it, &range)| it.observe(range));
            let [low, high] = probe.ranges[self.measured].map(f64::from);
            let [least, most] = self.position.extremes.unwrap_or([low, high]);
            self.position.extremes = Some([least.min(low), most.max(high)]);
        }
        let distance = self.uniform_states.nearest(&probe.ranges).map(|(_, distance)| distance);
        if !self.schedule.is_check(self.position.step) {
            // With the distance at an early probe, an adaptive cell can stop at its first check.
            self.position.distance = self.parameters.tolerance.and(distance);
            return;
        }
        let before = std::mem::replace(&mut self.position.distance, distance);
        if self.stops_when_steady && probe.finite && self.position.step < self.final_step {
            self.end_early_while_steady(probe);
        }
        let status = if !probe.finite {
            Status::Diverged
        } else if self.position.step == self.schedule.end {
            if self.position.early_end.is_some() { Status::StoppedEarly } else { Status::Complete }
        } else if self.early_stop
            && (self.uniform_states.has_arrived(probe, before)
                || self.uniform_states.is_empty_domain(&self.position.abundances))
        {
            self.position.early_end = None;
            Status::StoppedEarly
        } else {
            return;
        };
        // At the first check, the change since the start is the sum over the early probes and this
        // one.
        let is_first = self.schedule.steps_since_check(self.position.step) == self.position.step;
        let change = if is_first { self.position.travel } else { probe.change };
        self.ending = Some((status, Some(change / self.last_check_span())));
    }

    /// Has the sampling window begin now if no species would change visibly by the final time, and
    /// calls that off if one has begun to.
    fn end_early_while_steady(&mut self, probe: &Probe) {
        let (step, whole) = (self.position.step, self.schedule.ending_at(Some(self.final_step)));
        let before = std::mem::replace(&mut self.position.ranges, probe.ranges.clone());
        let share = STEADY_SHARE / whole.checks_left(step);
        let allowed = |[low, high]: [f64; 2], scale: f64| {
            (share * scale)
                .max(STEADY_ROUNDING * self.precision.epsilon() * low.abs().max(high.abs()))
        };
        // A species that is still very small may be growing, so its growth is compared with its own size.
        let is_at_rest = |((now, before), span): ((&[f32; 2], &[f32; 2]), &f64)| {
            let (now @ [low, high], before) = (now.map(f64::from), before.map(f64::from));
            let (outward, size) =
                ((before[0] - low).max(high - before[1]), low.abs().max(high.abs()));
            let shift = (before[0] - low).abs().max((high - before[1]).abs());
            outward <= EXTREMES * allowed(now, size)
                && shift <= EXTREMES * allowed(now, size.max(*span))
        };
        let spans = &self.uniform_states.levels;
        let range @ [low, high] = probe.ranges[self.measured].map(f64::from);
        // A field that is nearly flat may be about to leave an unstable state.
        let is_steady = high - low > PATTERN_SHARE * spans[self.measured]
            && probe.change < allowed(range, high - low)
            && !before.is_empty()
            && probe.ranges.iter().zip(&before).zip(spans).all(is_at_rest);
        let early_end = self.position.early_end.or(whole.end_after_window(step));
        self.position.early_end = early_end.filter(|_| is_steady);
        self.schedule = whole.ending_at(self.position.early_end);
    }

    fn last_check_span(&self) -> f64 {
        self.schedule.steps_since_check(self.position.step) as f64 * self.parameters.dt
    }
}

/// Interpolates `field` onto the mesh of `cell`. Another mesh cuts a shape differently, so there each
/// species is scaled to keep its mean.
fn refined(spec: &Spec, cell: &Cell, field: &Field) -> Field {
    let (grid, values) = (cell.numerics.grid, &cell.parameters.values);
    let mut fine = field.resampled(grid.mesh);
    if let Some(region) = cell.region(spec).filter(|_| field.mesh != grid.mesh) {
        let means = field
            .within(spec.model.region(&Grid { mesh: field.mesh, ..grid }, values).as_deref())
            .means();
        for (species, &value) in means.iter().enumerate() {
            let is_own = Vec::from_iter((0..means.len()).map(|it| it == species));
            let total = Total { weights: is_own.iter().map(|&it| it.into()).collect(), value };
            fine.fit_totals(&[total], &is_own, |point| region.inside[point].into());
        }
    }
    fine
}

impl Task for Simulation {
    fn order(&mut self, engine: &mut dyn Engine, slot: usize, checkpoint: bool) -> Result<Order> {
        if let Some((field, tally)) = self.pending.take() {
            self.parameters.first_step = if self.is_autonomous { 0 } else { self.position.step };
            engine.load(slot, &self.parameters, &field, tally.as_ref())?;
            engine.set_pace(slot, Pace::Resume(self.position.clock.unwrap_or_default()));
        }
        let fetch =
            |fetch_tally| Order { slot, fetch_field: true, fetch_tally, ..Order::default() };
        Ok(match self.ending {
            _ if self.frame.is_some() || self.is_track_due => fetch(false),
            Some((status, _)) => {
                let was_sampled = status == Status::Complete || self.position.early_end.is_some();
                fetch(was_sampled && status != Status::Diverged && self.schedule.samples > 0)
            }
            None if checkpoint => Order { is_checkpoint: true, ..fetch(true) },
            None => self.schedule.order(slot, self.position.step),
        })
    }

    fn absorb(&mut self, order: &Order, reply: Reply) -> Result<Option<Yield>> {
        self.position.step += order.total_steps();
        self.position.clock = reply.clock;
        if let Some(probe) = reply.probe {
            refuse_zero_field(
                self.adds_denormal_guard && probe.finite && probe.ranges[0] == [0.0; 2],
            )?;
            self.check(&probe);
        }
        let Some(field) = reply.field else {
            self.frame =
                self.schedule.frame_at(self.position.step).filter(|&frame| frame < self.frames);
            self.is_track_due = self.schedule.tracks_at(self.position.step);
            return Ok(None);
        };
        refuse_zero_field(
            self.adds_denormal_guard
                && self.position.step > 0
                && field.species(0).iter().all(|&u| u == 0.0),
        )?;
        let was_track_due = std::mem::take(&mut self.is_track_due);
        if was_track_due {
            self.track(&field);
        }
        if was_track_due || self.frame.is_some() {
            return Ok(self.frame.take().map(|frame| Yield::Frame(frame, field)));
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
        let position = self.position.clone();
        if !self.schedule.tracks_at(self.position.step) {
            self.track(&field);
        }
        Ok(Some(Yield::Finished(Finished {
            status,
            t_end: self.time(),
            field,
            history,
            series: std::mem::take(&mut self.position.series),
            position,
        })))
    }

    fn progress(&self) -> f64 {
        self.position.step as f64 / self.schedule.end.max(1) as f64
    }
}
