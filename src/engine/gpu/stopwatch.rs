//! Timing kernels on the device.

use std::sync::Arc;
use std::time::Instant;

use super::programs::Programs;
use super::stepper::GpuEngine;
use super::tuning::{Ladder, Stopwatch};
use crate::domain::Field;
use crate::engine::{Engine, Order};
use crate::error::Result;
use crate::model::Parameters;

/// An idle card takes about this long to raise its clock.
const WARM_UP_SECONDS: f64 = 0.1;
/// A timed round has a multiple of this many steps, and at most as many as a round of a sweep.
const STEP_UNIT: u32 = 40;
const MOST_STEPS: u32 = 1000;

/// Times kernels on a noisy field. On a field of zeros a card draws less power and may raise its
/// clock, which would bias the timing.
pub(super) struct DeviceStopwatch {
    programs: Arc<Programs>,
    cell: (Parameters, Field),
    engine: Option<GpuEngine>,
    /// The latest rate, which sets the number of steps in the next measurement.
    rate: f64,
    started: Instant,
}

impl DeviceStopwatch {
    pub fn start(programs: &Arc<Programs>, cell: (Parameters, Field)) -> Self {
        let (programs, started) = (programs.clone(), Instant::now());
        Self { programs, cell, engine: None, rate: 0.0, started }
    }

    /// Runs rounds for about `seconds`, and returns the highest rate in point updates per second.
    fn best_rate(&mut self, engine: &mut GpuEngine, seconds: f64) -> Result<f64> {
        let points = (engine.slots() * self.programs.grid.mesh.points()) as f64;
        let (mut best, started) = (0.0, Instant::now());
        while best == 0.0 || started.elapsed().as_secs_f64() < seconds * 0.75 {
            let steps = (self.rate * seconds / 2.0 / points) as u32 / STEP_UNIT * STEP_UNIT;
            let steps = steps.clamp(STEP_UNIT, MOST_STEPS);
            let orders: Vec<_> =
                (0..engine.slots()).map(|slot| Order::advance(slot, steps)).collect();
            let round = Instant::now();
            engine.run(&orders)?;
            self.rate = points * f64::from(steps) / round.elapsed().as_secs_f64();
            best = self.rate.max(best);
        }
        Ok(best)
    }
}

impl Stopwatch for DeviceStopwatch {
    fn rate(
        &mut self,
        kernel: &str,
        bands: u32,
        cells: usize,
        seconds: f64,
    ) -> Result<Option<f64>> {
        let ladder = Ladder::untimed(kernel, bands);
        let mut engine = match self.engine.take().filter(|engine| engine.slots() == cells) {
            Some(engine) => engine,
            None => {
                let mut engine = GpuEngine::new(&self.programs, ladder.clone(), cells)?;
                if engine.slots() < cells {
                    return Ok(None);
                }
                engine.fill(&self.cell.0, &self.cell.1)?;
                // The first round also clears the new memory.
                self.best_rate(&mut engine, WARM_UP_SECONDS - self.spent())?;
                engine
            }
        };
        engine.ladder = ladder;
        let rate = self.best_rate(&mut engine, seconds)?;
        self.engine = Some(engine);
        Ok(Some(rate))
    }

    fn spent(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }
}
