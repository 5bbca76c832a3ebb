//! Timing engines at plain stepping.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde_json::json;

use super::backend::{Backend, processor_name};
use crate::cache::CacheFile;
use crate::domain::{Field, Random};
use crate::engine::{Engine, Order};
use crate::error::Result;
use crate::spec::Spec;

/// Timed orders have a multiple of this many steps, as those of a sweep do.
const STEP_UNIT: u32 = 40;
/// How long an engine is timed when only a rough rate is needed.
pub(crate) const GLANCE: Duration = Duration::from_millis(100);

/// Measures an engine's point updates per second with every slot full. The result is the median of
/// five rounds, which together take about `budget`.
pub(crate) fn stepping_rate(engine: &mut dyn Engine, spec: &Spec, budget: Duration) -> Result<f64> {
    let cell = spec.some_cells(1).remove(0);
    let (mesh, parameters) = (spec.grid.mesh, &cell.for_engine());
    let (levels, noise) = match spec.profile {
        Some(profile) => (profile.picture_levels[1].to_vec(), 0.5),
        None => (cell.scales.levels, 0.05),
    };
    let mut field = Field::uniform(mesh, &levels);
    Random::new(0, 0).add_noise(&mut field, noise);
    let slots = engine.slots();
    (0..slots).try_for_each(|slot| engine.load(slot, parameters, &field, None))?;
    // Returns the seconds that the steps take, and the point updates per second.
    let mut time = |steps| {
        let (orders, started): (Vec<_>, _) =
            ((0..slots).map(|slot| Order::advance(slot, steps)).collect(), Instant::now());
        let work: u64 =
            engine.run(&orders)?.iter().zip(&orders).map(|(it, order)| it.work(order)).sum();
        let seconds = started.elapsed().as_secs_f64();
        Result::Ok((seconds, work.max(1) as f64 * mesh.points() as f64 / seconds))
    };
    // The first round also compiles shaders and uploads the fields.
    time(STEP_UNIT)?;
    let mut steps = STEP_UNIT;
    while steps < 1 << 24 && time(steps)?.0 < budget.as_secs_f64() / 10.0 {
        steps *= 2;
    }
    let mut rates = (0..5).map(|_| Ok(time(steps)?.1)).collect::<Result<Vec<_>>>()?;
    rates.sort_by(f64::total_cmp);
    Ok(rates[2])
}

impl Backend {
    /// The CPU's rate on `cells` cells like those of `spec`. It is measured once and then kept, so
    /// that a busy moment does not change what `auto` takes from one run to the next.
    pub fn usual_rate(&self, cells: usize, spec: &Spec) -> Result<f64> {
        let threads = self.pool.current_num_threads();
        let entry = CacheFile::new(json!({
            "processor": processor_name(),
            "instruction_set": self.instruction_set.name,
            "threads": threads,
            "cells": cells.min(threads),
            "mesh": self.scheme.kind(),
        }));
        if let Some(rate) = entry.read() {
            return Ok(rate);
        }
        let rate = self.stepping_rate(cells, spec, GLANCE)?;
        Ok(entry.write_unless_present(&rate).unwrap_or(rate))
    }

    /// Measures the total point updates per second of all the engines that `cells` cells would keep
    /// busy, running concurrently.
    pub fn stepping_rate(&self, cells: usize, spec: &Spec, budget: Duration) -> Result<f64> {
        let engines = self.engines(cells)?.into_par_iter();
        self.pool
            .install(|| engines.map(|mut engine| stepping_rate(&mut *engine, spec, budget)).sum())
    }
}
