//! How long a sweep will take, and the notice that a long one gives before it begins.

use std::collections::btree_map::{BTreeMap, Entry};
use std::time::Duration;

use indicatif::HumanDuration;

use super::estimate::{SAMPLED, updates};
use crate::domain::Numerics;
use crate::error::Result;
use crate::spec::{Cell, Spec};
use crate::sweep::hardware::speed::GLANCE;
use crate::sweep::{Estimate, RunningSweep};

/// A sweep that may take at least this long prints a forecast before it begins.
const LONG: Duration = Duration::from_secs(600);
/// No engine needs `LONG` for this many point updates, so a smaller sweep is not timed.
const FEW_UPDATES: f64 = 5e10;
/// An engine is timed with this many cells at most.
pub(crate) const TIMED_CELLS: usize = 256;

/// The time that a sweep takes if no cell stops early, from a sample of its cells.
pub(crate) struct Forecast {
    pub seconds: f64,
    /// The cell of the sample that takes longest.
    slowest: Cell,
}

impl Forecast {
    /// `rate_of` returns the point updates per second of the engine for the given numerics. It is
    /// called once for each kind of engine.
    pub fn new(
        spec: &Spec,
        cells: usize,
        mut rate_of: impl FnMut(&Numerics) -> Result<f64>,
    ) -> Result<Self> {
        let (mut rates, mut timed) = (BTreeMap::new(), Vec::new());
        for cell in spec.some_cells(SAMPLED) {
            let rate = match rates.entry(cell.numerics.engine()) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(rate_of(&cell.numerics)?),
            };
            timed.push((updates(spec, &cell) / rate, cell));
        }
        let mean = timed.iter().map(|(seconds, _)| seconds).sum::<f64>() / timed.len() as f64;
        let (_, slowest) =
            timed.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("a sweep has cells");
        Ok(Self { seconds: mean * cells as f64, slowest })
    }

    /// The time, in words, of this `share` of the sweep.
    pub fn time(&self, share: f64) -> HumanDuration {
        HumanDuration(Duration::from_secs_f64((share * self.seconds).min(1e15)))
    }
}

impl RunningSweep<'_> {
    /// Logs the forecast time and its cause if the remaining cells may take long. `done` cells have
    /// already finished.
    pub(crate) fn announce_if_long(&self, done: usize) -> Result<()> {
        let (spec, estimate) = (self.spec, Estimate::new(self.spec, 1, 0));
        let cells = estimate.cells.saturating_sub(done);
        if cells == 0 || estimate.updates < FEW_UPDATES {
            return Ok(());
        }
        let side_by_side = if spec.is_path() { spec.cells_per_point() } else { cells };
        let forecast = Forecast::new(spec, cells, |numerics| {
            let (backend, alike) = (self.backend(numerics)?, spec.alike(numerics));
            match backend.gpu_count() {
                0 => backend.usual_rate(side_by_side, &alike),
                _ => backend.stepping_rate(side_by_side.min(TIMED_CELLS), &alike, GLANCE),
            }
        })?;
        if forecast.seconds >= LONG.as_secs_f64() {
            let Cell { id, numerics, parameters, .. } = &forecast.slowest;
            let steps = match parameters.tolerance {
                Some(_) => "stages of adaptive steps".into(),
                None => format!("steps of dt = {:.3e}", parameters.dt),
            };
            log::info!(
                "note: this will take about {}{}. It has {cells} cell{} to run, and cell {id} takes {:.1e} {steps} to reach t = {} on {} points{}. To shorten it, give fewer cells, a smaller --size or a shorter --time",
                forecast.time(1.0),
                if spec.early_stop { ", or less as cells stop early" } else { "" },
                if cells == 1 { "" } else { "s" },
                spec.expected_work(&forecast.slowest),
                numerics.time,
                numerics.grid.mesh,
                if spec.verify {
                    ", and then four times as many on a finer mesh for --verify"
                } else {
                    ""
                },
            );
        }
        Ok(())
    }
}
