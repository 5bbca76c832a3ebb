//! Finding the fastest kernel, and its number of bands, for batches of every size.
//!
//! A full batch wants deep kernels and tall bands, which waste the least on halos. A few cells leave
//! most of a large card idle unless they are cut finely. So batches of 1, 4, 16 cells and so on are
//! timed, until the device is full. The winners are the rungs of a ladder.

use serde::{Deserialize, Serialize};

use crate::error::Result;

/// The time that all of the timing may take.
pub(super) const TUNING_SECONDS: f64 = 2.0;
const BATCHES: [usize; 5] = [1, 4, 16, 64, 256];
/// A smaller gain than this may be noise.
const GAIN: f64 = 1.03;
/// A device is full when a larger batch gains less than this.
const FULL: f64 = 1.1;
/// The updates a second assumed of an untimed device. Even software is about as fast.
const CAUTIOUS_RATE: f64 = 1e8;

/// The best way found to step a batch of one size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rung {
    /// The mesh points of all the cells in the batch.
    pub points: usize,
    pub kernel: String,
    pub bands: u32,
    /// Updates a second.
    pub rate: f64,
}

/// Rungs from the smallest batch to the largest. All of their kernels give the same bits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ladder {
    pub(super) lowest: Rung,
    pub(super) higher: Vec<Rung>,
}

impl Ladder {
    /// One way for every batch, for trials.
    pub(super) fn untimed(kernel: &str, bands: u32) -> Self {
        let lowest = Rung { points: 0, kernel: kernel.into(), bands, rate: CAUTIOUS_RATE };
        Self { lowest, higher: Vec::new() }
    }

    pub fn rungs(&self) -> impl DoubleEndedIterator<Item = &Rung> {
        std::iter::once(&self.lowest).chain(&self.higher)
    }

    /// The nearest rung, with its bands scaled to give this batch as many workgroups.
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

    /// The smallest batch that fills the device.
    pub fn filling(&self) -> &Rung {
        let best = self.rungs().map(|rung| rung.rate).fold(0.0, f64::max);
        self.rungs().find(|rung| rung.rate * FULL >= best).unwrap_or(&self.lowest)
    }

    /// The names of its kernels, in alphabetical order.
    pub fn kernels(&self) -> Vec<String> {
        let names = self.rungs().map(|rung| rung.kernel.clone());
        names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}

/// A kernel that has been proven.
pub(super) struct Candidate {
    pub name: String,
    /// The least and the most bands into which it can cut a cell.
    pub bands: [u32; 2],
    pub has_plain_bits: bool,
}

pub(super) trait Stopwatch {
    /// The updates a second, measured in about `seconds`; `None` if the cells do not fit.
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
            let Some((bands, rate)) = climb(candidate, guess, cells, seconds, stopwatch)? else {
                break;
            };
            row.push(Rung { points: cells * points, kernel: candidate.name.clone(), bands, rate });
        }
        let is_whole = row.len() == candidates.len();
        let gained = match (table.last().and_then(fastest), fastest(&row)) {
            (Some(below), Some(now)) => now.rate > FULL * below.rate,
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

/// Doubles the bands from `guess` while that pays, or else halves them, and returns the best.
fn climb(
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
                Some(rate) if rate > GAIN * best.1 => best = (bands, rate),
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

/// The winner of each row, among the kernels that give the bits of the last row's winner.
fn ladder(candidates: &[Candidate], table: &[Vec<Rung>]) -> Option<Ladder> {
    let leader = &fastest(table.last()?)?.kernel;
    let is_plain = |name: &str| candidates.iter().any(|one| one.name == name && one.has_plain_bits);
    let may_join =
        |rung: &&Rung| rung.kernel == *leader || (is_plain(leader) && is_plain(&rung.kernel));
    let mut rungs = table.iter().filter_map(|row| fastest(row.iter().filter(may_join))).cloned();
    Some(Ladder { lowest: rungs.next()?, higher: rungs.collect() })
}
