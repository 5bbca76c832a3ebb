//! Follows the greatest size of each species from probe to probe, to tell when one has died out, is
//! growing from a trace, or has come back from below the range of the numbers.

use serde::{Deserialize, Serialize};

/// A species is absent if it is below this fraction of its span, and not rising.
const EXTINCT: f64 = 1e-9;
/// Below this fraction of its span, a species is a trace that no feature of the pattern shows.
const TRACE: f64 = 0.01;
/// A trace is growing if it has risen by this factor at each of this many probes.
const GROWING: (f32, u32) = (1.002, 4);
/// A species has come back if it is this many times its lowest size.
const COMEBACK: f32 = 1e3;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Abundance {
    /// The greatest |u| anywhere at the latest probe.
    size: f32,
    /// The lowest size to which it has fallen, and the lowest from which it has come back.
    lowest: Option<f32>,
    revived_from: Option<f32>,
    /// The number of successive probes at which it has risen.
    rises: u32,
}

impl Abundance {
    pub fn new([low, high]: [f32; 2]) -> Self {
        Self { size: low.abs().max(high.abs()), ..Self::default() }
    }

    pub fn observe(&mut self, range: [f32; 2]) {
        let size = Self::new(range).size;
        if size < self.size {
            self.lowest = Some(self.lowest.map_or(size, |lowest| lowest.min(size)));
        }
        self.revived_from =
            self.lowest.filter(|lowest| size > COMEBACK * lowest).or(self.revived_from);
        self.rises = if size > GROWING.0 * self.size { self.rises + 1 } else { 0 };
        self.size = size;
    }

    pub fn is_absent(&self, span: f64) -> bool {
        f64::from(self.size) < EXTINCT * span && self.rises == 0
    }

    pub fn has_died_out(&self, span: f64) -> bool {
        self.is_absent(span) && self.lowest == Some(self.size)
    }

    pub fn is_growing_trace(&self, span: f64) -> bool {
        f64::from(self.size) < TRACE * span && self.rises >= GROWING.1
    }

    pub fn has_fallen_below(&self, size: f64) -> bool {
        self.lowest.is_some_and(|lowest| f64::from(lowest) < size)
    }

    pub fn has_revived_from_below(&self, size: f64) -> bool {
        self.revived_from.is_some_and(|lowest| f64::from(lowest) < size)
    }
}
