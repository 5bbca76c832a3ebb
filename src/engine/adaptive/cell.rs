//! The steps of one cell under the adaptive scheme.

use std::collections::VecDeque;
use std::sync::Arc;

use super::control::{StepNorms, allowed_ratio, longest_angle, next_length};
use crate::discretise::{Family, Method, StabilityLimits, Step};
use crate::domain::Precision;
use crate::engine::{Attempt, Clock, Pace, Scheme};
use crate::model::{Model, Parameters};

/// The factors by which the spectral radius is raised: the part from transport, so that the shortest
/// waves are damped, and the part from the reaction, which changes within a step.
const MARGINS: [f64; 2] = [1.02, 1.1];
/// The first step after a field is loaded is this over the spectral radius.
const FIRST_STEP: f64 = 0.25;
/// On a steady pattern, the step is often limited by a damped oscillation, which is invisible until a
/// step has become unstable. So after a rejection, steps stay below this fraction of the rejected
/// one, and that ceiling rises by the second factor at each step.
const CEILING: [f64; 2] = [0.75, 1.05];
/// A step that resolves the spectral radius is accepted if it has at most this many ticks times the
/// tolerance. There, the tolerance counts as at least the second number of rounding units.
const SHORTEST: [f64; 2] = [100.0, 1e4];
/// A cell has stalled if this many attempts in a row are shorter than `CRAWL` ticks.
const MOST_CRAWLING: u32 = 20_000;
const CRAWL: f64 = 1e-4;
/// Stiffness dominates the cost once the longest stable step is this many times shorter than accuracy
/// needs.
const STIFF: f64 = 10.0;

/// If the equations depend on time, no step has more ticks than this. A field at rest would otherwise
/// step over a short pulse of forcing.
const FORCED_TICKS: u64 = 100;

/// A step that has been chosen.
#[derive(Clone, Copy)]
struct Choice {
    family: Family,
    method: Method,
    h: f64,
    /// Whether it ends on the landing.
    lands: bool,
}

pub(super) struct AdaptiveCell {
    pub parameters: Parameters,
    precision: Precision,
    /// The ticks from t = 0 to the last landing, if the equations depend on time.
    landed: Option<u64>,
    /// The limits at t = 0, and the model if its domain grows.
    first_limits: StabilityLimits,
    growing: Option<Arc<Model>>,
    limits: StabilityLimits,
    /// The clock at the end of the last accepted step, and at its beginning.
    clock: Clock,
    earlier: Clock,
    /// The spectral radius at the end of that step. It is `None` until the field has been measured.
    rate: Option<f64>,
    /// The attempt that is under way, or else the last one if that was rejected.
    pending: Option<Choice>,
    crawling: u32,
    pub has_failed: bool,
    /// The evaluations of the right side since this was last reset.
    pub evaluations: u64,
    pace: Pace,
    recorded: VecDeque<Choice>,
}

impl AdaptiveCell {
    /// `before` is the cell that was in the slot, whose steps this one may have to repeat.
    pub fn new(scheme: &Scheme, parameters: &Parameters, before: Option<Self>) -> Self {
        let same = before.filter(|before| before.parameters == *parameters);
        let limits = same.as_ref().map(|same| same.first_limits).unwrap_or_else(|| {
            StabilityLimits::new(
                &scheme.model,
                &parameters.values,
                &scheme.grid_of(parameters),
                scheme.precision,
            )
        });
        Self {
            parameters: parameters.clone(),
            precision: scheme.precision,
            landed: scheme.model.depends_on_time().then_some(parameters.first_step),
            first_limits: limits,
            growing: scheme.model.growth.map(|_| scheme.model.clone()),
            limits,
            clock: Clock::default(),
            earlier: Clock::default(),
            rate: None,
            pending: None,
            crawling: 0,
            has_failed: false,
            evaluations: 0,
            pace: Pace::Resume(Clock::default()),
            recorded: same.map(|same| same.recorded).unwrap_or_default(),
        }
    }

    pub fn set_pace(&mut self, pace: Pace) {
        match pace {
            Pace::Resume(clock) => {
                (self.clock, self.earlier) = (clock, clock);
                self.landed =
                    self.landed.map(|_| self.parameters.first_step.saturating_sub(clock.tick));
            }
            Pace::Record { .. } => self.recorded.clear(),
            Pace::Repeat => {}
        }
        self.pace = pace;
    }

    /// The tick up to which the cell has been observed, counted from its last landing.
    pub fn tick(&self) -> u64 {
        self.clock.tick
    }

    fn tolerance(&self) -> f64 {
        self.parameters.tolerance.expect("an adaptive cell has a tolerance")
    }

    fn time_of(&self, tick: u64) -> f64 {
        tick as f64 * self.parameters.dt
    }

    /// The time at the end of the last accepted step.
    fn time(&self) -> f64 {
        self.time_of(self.landed.unwrap_or(0)) + self.clock.elapsed
    }

    /// Moves the observer on by `ticks`, if the steps so far reach that far.
    pub fn observe_after(&mut self, ticks: u32) -> bool {
        let tick = self.clock.tick + u64::from(ticks);
        let is_reached =
            self.has_failed || self.rate.is_some() && self.time_of(tick) <= self.clock.elapsed;
        if is_reached {
            self.clock.tick = tick;
        }
        is_reached
    }

    /// How far through the last step the observer is, from 0 to 1.
    pub fn fraction(&self) -> f64 {
        let ahead = self.clock.elapsed - self.time_of(self.clock.tick);
        if ahead > 0.0 { 1.0 - ahead / (self.clock.elapsed - self.earlier.elapsed) } else { 1.0 }
    }

    /// The latest end of a step that the observer has passed, as a fraction of the last step, and
    /// the clock with which a cell that is loaded from there repeats this one's steps.
    pub fn checkpoint(&self) -> (f64, Clock) {
        match self.clock.elapsed > self.time_of(self.clock.tick) {
            true => (0.0, Clock { tick: self.clock.tick, ..self.earlier }),
            false => (1.0, self.clock),
        }
    }

    /// Counts time from here on. The observer must be at the end of the last step.
    pub fn land(&mut self) {
        self.landed = self.landed.map(|ticks| ticks + self.clock.tick);
        (self.clock.tick, self.clock.elapsed) = (0, 0.0);
    }

    /// Chooses the next attempt on the way to the tick `landing`.
    pub fn attempt(&mut self, slot: usize, landing: u64) -> Attempt {
        let is_retry = self.pending.is_some();
        let Some(rate) = self.rate else {
            // A step without stages leaves the field as it is, and measures it.
            return Attempt {
                slot,
                is_retry,
                step: Step { end_time: self.time(), ..Step::euler(0, 0, 0.0) },
            };
        };
        let repeated = matches!(self.pace, Pace::Repeat).then(|| self.recorded.pop_front());
        let choice = repeated.flatten().unwrap_or_else(|| self.cheapest(rate, landing));
        self.pending = Some(choice);
        Attempt { slot, is_retry, step: choice.method.step(self.time(), choice.h) }
    }

    /// Each family divides the time that is left into equal steps that are accurate and stable.
    fn cheapest(&self, rate: f64, landing: u64) -> Choice {
        let left = self.time_of(landing) - self.clock.elapsed;
        let cap = if let Pace::Record { longest } = self.pace { longest } else { left };
        let cap = cap.min(self.clock.ceiling.unwrap_or(cap));
        let cap = if self.landed.is_some() { cap.min(self.time_of(FORCED_TICKS)) } else { cap };
        let [stabilised, classical] = Family::BOTH.map(|family| {
            let accurate = self.clock.accurate[family as usize];
            let accurate = if accurate > 0.0 { accurate } else { FIRST_STEP / rate };
            let accurate =
                accurate.min(longest_angle(family, self.tolerance()) / self.clock.edge_rate);
            let count = (left / accurate.min(self.limits.longest(family, rate)).min(cap)).ceil();
            let h = left / count.max(1.0);
            Choice { family, method: family.method(h * rate), h, lands: count <= 1.0 }
        });
        let cost = |it: Choice| StabilityLimits::cost(it.family, it.h, rate);
        if cost(stabilised) < cost(classical) { stabilised } else { classical }
    }

    /// Accepts or rejects the attempt of `step` that gave `norms`.
    pub fn judge(&mut self, step: &Step, norms: &[StepNorms], landing: u64) {
        if let Some(model) = &self.growing {
            let size = model.size(&self.parameters.values)(step.end_time);
            self.limits = self.first_limits.grown(size, model.order());
        }
        let StabilityLimits { transport_rate: transport, wall_stiffness, .. } = self.limits;
        let rate = norms.iter().map(|it| wall_stiffness * it.rate).fold(transport, f64::max);
        let rate = MARGINS[0] * transport + MARGINS[1] * (rate - transport);
        let Some(choice) = self.pending else { return self.rate = Some(rate) };
        self.evaluations += step.stages.len() as u64;
        let tolerance = self.tolerance();
        let ratios =
            Family::BOTH.map(|it| allowed_ratio(it, tolerance, step, norms, self.precision));
        // Across a jump in the rates, Q is as large as D however short the step is.
        let share = tolerance.max(SHORTEST[1] * self.precision.epsilon());
        let shortest = (SHORTEST[0] * share * self.parameters.dt).min(FIRST_STEP / rate);
        let ratios = ratios.map(|it| if it > 0.0 { it.max(shortest / choice.h) } else { it });
        let runs_away = self.runs_away(norms, rate, ratios[choice.family as usize] * choice.h);
        if ratios[choice.family as usize] >= 1.0 || matches!(self.pace, Pace::Repeat) {
            (self.earlier, self.rate, self.pending) = (self.clock, Some(rate), None);
            self.clock.steps += 1;
            self.clock.ceiling =
                self.clock.ceiling.map(|it| CEILING[1] * it).filter(|&it| it < 10.0 * choice.h);
            self.clock.elapsed =
                if choice.lands { self.time_of(landing) } else { self.clock.elapsed + choice.h };
            self.recorded.extend(matches!(self.pace, Pace::Record { .. }).then_some(choice));
        } else {
            self.clock.ceiling = Some(CEILING[0] * choice.h);
        }
        self.clock.accurate = ratios.map(|ratio| next_length(choice.h, ratio));
        self.crawling = if choice.h < CRAWL * self.parameters.dt { self.crawling + 1 } else { 0 };
        // The steps shrink without end as a solution blows up in finite time.
        let is_lost = choice.h < f64::EPSILON * self.time_of(landing) || choice.h.is_nan();
        self.has_failed = is_lost || runs_away || self.crawling > MOST_CRAWLING;
    }

    /// Whether a species grows without bound and makes the equations ever stiffer, as u does where
    /// it follows a growing threshold. The work would grow exponentially long before a value overflowed.
    /// `rate` is the new spectral radius, and `accurate` the step that the tolerance would allow.
    fn runs_away(&self, norms: &[StepNorms], rate: f64, accurate: f64) -> bool {
        let stable = self.limits.longest_real(Family::Stabilised, rate);
        norms.iter().zip(&self.parameters.far_sizes).any(|(it, &far)| it.size > far)
            && self.rate.is_some_and(|before| rate > before)
            && accurate > STIFF * stable
    }
}
