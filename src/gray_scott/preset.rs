//! Popular points of the plane. The names are folklore, and sources disagree on them.

use super::Arrangement::{self, Drops, Rectangles, Scatter, Square};
use crate::error::advice;

/// A point, with a start, a seed and a time that show its pattern under any protocol.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Preset {
    pub name: &'static str,
    pub feed: f64,
    pub kill: f64,
    pub start: Arrangement,
    pub seed: u64,
    pub time: f64,
}

const fn preset(
    name: &'static str,
    feed: f64,
    kill: f64,
    start: Arrangement,
    seed: u64,
    time: f64,
) -> Preset {
    Preset { name, feed, kill, start, seed, time }
}

pub(crate) const PRESETS: [Preset; 16] = [
    preset("coral", 0.0545, 0.062, Square, 0, 30_000.0),
    preset("coral-labyrinth", 0.037, 0.060, Square, 0, 20_000.0),
    preset("coral-worms", 0.058, 0.065, Rectangles, 0, 60_000.0),
    preset("mitosis", 0.0367, 0.0649, Square, 0, 40_000.0),
    preset("mitosis-cells", 0.028, 0.062, Square, 0, 20_000.0),
    // Here a single square, or drops, die out on some meshes.
    preset("spots", 0.035, 0.065, Scatter, 0, 40_000.0),
    preset("waves", 0.014, 0.045, Rectangles, 1, 10_000.0),
    preset("u-skate", 0.062, 0.06093, Rectangles, 0, 40_000.0),
    preset("stripes", 0.040, 0.060, Square, 0, 20_000.0),
    preset("rolls", 0.040, 0.060, Square, 0, 20_000.0),
    preset("maze", 0.029, 0.057, Square, 0, 20_000.0),
    preset("labyrinth", 0.063, 0.0609, Rectangles, 0, 40_000.0),
    preset("solitons", 0.030, 0.062, Square, 0, 20_000.0),
    preset("soliton-stripes", 0.030, 0.057, Square, 0, 20_000.0),
    preset("soliton-worms", 0.054, 0.063, Drops, 0, 30_000.0),
    preset("worms", 0.078, 0.061, Rectangles, 0, 60_000.0),
];

pub(crate) fn named(name: &str) -> Result<Preset, String> {
    let found = PRESETS.into_iter().find(|preset| preset.name.eq_ignore_ascii_case(name));
    found.ok_or_else(|| {
        format!("\"{name}\" is unknown; {}", advice(name, &PRESETS.map(|preset| preset.name)))
    })
}
