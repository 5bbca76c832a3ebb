//! Popular points of the plane. The names are folklore, and sources disagree on them.

use crate::profile::Preset;

const fn preset(
    name: &'static str,
    feed: f64,
    kill: f64,
    start: &'static str,
    seed: u64,
    time: f64,
) -> Preset {
    Preset { name, place: [feed, kill], start, seed, time }
}

pub(super) const PRESETS: [Preset; 16] = [
    preset("coral", 0.0545, 0.062, "square", 0, 30_000.0),
    preset("coral-labyrinth", 0.037, 0.060, "square", 0, 20_000.0),
    preset("coral-worms", 0.058, 0.065, "rectangles", 0, 60_000.0),
    preset("mitosis", 0.0367, 0.0649, "square", 0, 40_000.0),
    preset("mitosis-cells", 0.028, 0.062, "square", 0, 20_000.0),
    // Here a single square, or drops, die out on some meshes.
    preset("spots", 0.035, 0.065, "scatter", 0, 40_000.0),
    preset("waves", 0.014, 0.045, "rectangles", 1, 10_000.0),
    preset("u-skate", 0.062, 0.06093, "rectangles", 0, 40_000.0),
    preset("stripes", 0.040, 0.060, "square", 0, 20_000.0),
    preset("rolls", 0.040, 0.060, "square", 0, 20_000.0),
    preset("maze", 0.029, 0.057, "square", 0, 20_000.0),
    preset("labyrinth", 0.063, 0.0609, "rectangles", 0, 40_000.0),
    preset("solitons", 0.030, 0.062, "square", 0, 20_000.0),
    preset("soliton-stripes", 0.030, 0.057, "square", 0, 20_000.0),
    preset("soliton-worms", 0.054, 0.063, "drops", 0, 30_000.0),
    preset("worms", 0.078, 0.061, "rectangles", 0, 60_000.0),
];
