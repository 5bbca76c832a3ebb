//! The largest requests that are accepted. Each is far above real use.

use std::ops::RangeInclusive;

pub(crate) const MAX_SIDE: usize = 16_384;
pub(crate) const MAX_CELLS: usize = 10_000_000;
/// The number of sets of parameters in a screen.
pub(super) const MAX_SETS: u64 = 1_000_000_000;
/// The number of time steps of one cell.
pub(crate) const MAX_STEPS: f64 = 1e12;
/// The tolerances of the adaptive scheme.
pub(super) const TOLERANCES: RangeInclusive<f64> = 1e-10..=0.1;
/// The number of saved frames of one cell.
pub(super) const MAX_FRAMES: usize = 1_000_000;
pub(super) const MAX_REFINE: u32 = 10;
/// The size in bytes of a spec or a points file.
pub(super) const MAX_TEXT_BYTES: u64 = 1 << 30;
/// The number of pixels in a picture.
pub(super) const MAX_PIXELS: u64 = 64_000_000;
/// The allowed magnitudes of a nonzero model parameter. They cover any physical constant in SI
/// units.
pub(super) const PARAMETER_MAGNITUDES: RangeInclusive<f64> = 1e-100..=1e100;
/// The allowed magnitudes of a nonzero time, length or other setting.
pub(super) const MIN_MAGNITUDE: f64 = 1e-20;
pub(super) const MAX_MAGNITUDE: f64 = 1e15;
/// The number of points that the Sobol generator can supply.
pub(super) const MAX_SAMPLES: u32 = 1 << 16;
/// The distinct numbers, names and operations in a model's equations, with `[let]` written out.
pub(super) const MAX_TERMS: usize = 5_000;
pub(super) const MAX_TRACKED_NAMES: usize = 256;
/// The number of times at which one cell is tracked.
pub(crate) const MAX_TRACKED: usize = 20_000;
