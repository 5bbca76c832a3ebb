//! Finding the fastest kernel, and its number of bands, for batches of every size.
//!
//! A large batch is fastest with deep kernels and tall bands, which waste least on halos. A small
//! batch leaves most of a large card idle unless its cells are split into many bands. So batches of
//! 1, 4, 16 cells and so on are timed until the device is saturated. The best configuration for one
//! batch size is a [`Rung`], and the list of them is a [`Ladder`].

use serde::{Deserialize, Serialize};

use crate::error::Result;

/// The time budget for all the measurements.
pub(super) const TUNING_SECONDS: f64 = 2.0;
const BATCHES: [usize; 5] = [1, 4, 16, 64, 256];
/// A smaller gain than this may be noise.
const MIN_GAIN: f64 = 1.03;
/// A device counts as saturated when a larger batch is faster by less than this factor.
const MIN_BATCH_GAIN: f64 = 1.1;
/// The point updates per second assumed for a device that has not been timed. Even a software
/// adapter is about this fast.
const UNTIMED_RATE: f64 = 1e8;

/// The best way found to step a batch of one size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rung {
    /// The mesh points of all the cells in the batch.
    pub points: usize,
    pub kernel: String,
    pub bands: u32,
    /// The measured rate, in point updates per second.
    pub rate: f64,
}

/// The best configurations, from the smallest batch to the largest. All their kernels give bitwise
/// identical results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ladder {
    pub(super) lowest: Rung,
    pub(super) higher: Vec<Rung>,
}

impl Ladder {
    /// A ladder with the same configuration for every batch size, for verification and timing.
    pub(super) fn untimed(kernel: &str, bands: u32) -> Self {
        let lowest = Rung { points: 0, kernel: kernel.into(), bands, rate: UNTIMED_RATE };
        Self { lowest, higher: Vec::new() }
    }

    pub fn rungs(&self) -> impl DoubleEndedIterator<Item = &Rung> {
        std::iter::once(&self.lowest).chain(&self.higher)
    }

    /// The rung nearest to a batch of `points` points, with its bands scaled to keep the same
    /// number of workgroups.
    pub fn at(&self, points: usize) -> Rung {
        let rung =
            self.higher.iter().rfind(|rung| rung.points <= 2 * points).unwrap_or(&self.lowest);
        let (bands, rate) = match rung.points {
            0 => (rung.bands, rung.rate),
            timed => {
                let share = points as f64 / timed as f64;
                ((f64::from(rung.bands) / share) as u32, rung.rate * share.min(1.0))
            }
        };
        Rung { points, kernel: rung.kernel.clone(), bands, rate }
    }

    /// The smallest batch that saturates the device.
    pub fn filling(&self) -> &Rung {
        let best = self.rungs().map(|rung| rung.rate).fold(0.0, f64::max);
        self.rungs().find(|rung| rung.rate * MIN_BATCH_GAIN >= best).unwrap_or(&self.lowest)
    }

    /// The names of its kernels, in alphabetical order.
    pub fn kernels(&self) -> Vec<String> {
        let names = self.rungs().map(|rung| rung.kernel.clone());
        names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}

/// A kernel that has passed verification.
pub(super) struct Candidate {
    pub name: String,
    /// The minimum and maximum number of bands into which it can split a cell.
    pub bands: [u32; 2],
    /// Whether its results are bitwise identical to those of the plain kernel.
    pub has_plain_bits: bool,
}

pub(super) trait Stopwatch {
    /// Measures the point updates per second, for about `seconds`. Returns `None` if the cells do
    /// not fit in memory.
    fn rate(&mut self, kernel: &str, bands: u32, cells: usize, seconds: f64)
    -> Result<Option<f64>>;

    /// The seconds spent so far.
    fn spent(&self) -> f64;
}

/// Times the candidates, in their order, on cells of `points` points. `None` if not one cell fits.
pub(super) fn search(
    candidates: &[Candidate],
    points: usize,
    stopwatch: &mut dyn Stopwatch,
) -> Result<Option<Ladder>> {
    // A candidate takes about three measurements on each batch.
    let seconds = 0.8 * TUNING_SECONDS / (3 * BATCHES.len() * candidates.len().max(2)) as f64;
    let mut table: Vec<Vec<Rung>> = Vec::new();
    for cells in BATCHES {
        let mut row = Vec::new();
        for (index, candidate) in candidates.iter().enumerate() {
            let guess = table.last().map_or(1, |below| below[index].bands / 4);
            let is_first = table.is_empty() && row.is_empty();
            if !is_first && stopwatch.spent() >= TUNING_SECONDS {
                break;
            }
            let Some((bands, rate)) = best_band_count(candidate, guess, cells, seconds, stopwatch)?
            else {
                break;
            };
            row.push(Rung { points: cells * points, kernel: candidate.name.clone(), bands, rate });
        }
        let is_whole = row.len() == candidates.len();
        let gained = match (table.last().and_then(fastest), fastest(&row)) {
            (Some(below), Some(now)) => now.rate > MIN_BATCH_GAIN * below.rate,
            _ => true,
        };
        if is_whole || table.is_empty() {
            table.push(row);
        }
        if !is_whole || !gained {
            break;
        }
    }
    Ok(ladder(candidates, &table))
}

/// Doubles the number of bands from `guess` while the rate improves, or else halves it. Returns the
/// best number and its rate.
fn best_band_count(
    candidate: &Candidate,
    guess: u32,
    cells: usize,
    seconds: f64,
    stopwatch: &mut dyn Stopwatch,
) -> Result<Option<(u32, f64)>> {
    let [least, most] = candidate.bands;
    let start = guess.clamp(least, most);
    let Some(rate) = stopwatch.rate(&candidate.name, start, cells, seconds)? else {
        return Ok(None);
    };
    let mut best = (start, rate);
    for factor in [2.0, 0.5] {
        while stopwatch.spent() < TUNING_SECONDS {
            let bands = ((f64::from(best.0) * factor) as u32).clamp(least, most);
            if bands == best.0 {
                break;
            }
            match stopwatch.rate(&candidate.name, bands, cells, seconds)? {
                Some(rate) if rate > MIN_GAIN * best.1 => best = (bands, rate),
                _ => break,
            }
        }
        if best.0 != start {
            break;
        }
    }
    Ok(Some(best))
}

fn fastest<'a>(rungs: impl IntoIterator<Item = &'a Rung>) -> Option<&'a Rung> {
    rungs.into_iter().max_by(|a, b| a.rate.total_cmp(&b.rate))
}

/// Picks the fastest kernel for each batch size, among those whose results are bitwise identical to
/// the winner's at the largest size.
fn ladder(candidates: &[Candidate], table: &[Vec<Rung>]) -> Option<Ladder> {
    let leader = &fastest(table.last()?)?.kernel;
    let is_plain = |name: &str| candidates.iter().any(|one| one.name == name && one.has_plain_bits);
    let is_compatible =
        |rung: &&Rung| rung.kernel == *leader || (is_plain(leader) && is_plain(&rung.kernel));
    let mut rungs =
        table.iter().filter_map(|row| fastest(row.iter().filter(is_compatible))).cloned();
    Some(Ladder { lowest: rungs.next()?, higher: rungs.collect() })
}
