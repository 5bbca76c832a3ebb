//! Screening: the linear stability of a great many sets of parameters.

mod hurwitz;
mod newton;
mod polynomial;
mod screener;
mod summary;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::error::{Error, Result, bad_input};
use crate::spec::{Request, Sets, Shard};
use crate::store::{ScreenWriter, Screened};
use crate::sweep::{Observer, Progress};
use screener::Screener;
pub(crate) use summary::{Bins, Importance, Share, Summary};

/// A block, which one thread screens, has from the first to the second number of sets. There are at least
/// `BLOCKS` if that allows.
const BLOCK_SIZES: [u64; 2] = [8, 2048];
const BLOCKS: u64 = 1024;
/// The work is saved this often, and whenever this many hits are in memory.
const SAVE_EVERY: Duration = Duration::from_secs(10);
const MOST_UNSAVED: usize = 1 << 16;

/// The blocks of a screen or of its shard, in order.
fn blocks(sets: &Sets) -> impl Iterator<Item = Range<u64>> + Clone + use<> {
    let (count, size) = (sets.count, (sets.count / BLOCKS).clamp(BLOCK_SIZES[0], BLOCK_SIZES[1]));
    let shard = sets.shard.unwrap_or(Shard { index: 0, count: 1 });
    let own = (shard.index as u64..count.div_ceil(size)).step_by(shard.count);
    own.map(move |block| block * size..count.min((block + 1) * size))
}

/// Screens what is left of the `sets` in `dir`. Setting `stop` ends it early, with its work saved.
pub(crate) fn run(
    sets: Sets,
    dir: &Path,
    overwrite: bool,
    observer: &dyn Observer,
    stop: &AtomicBool,
) -> Result<Screened> {
    let (mut writer, mut saved) = (ScreenWriter::open(dir, &sets, overwrite)?, Instant::now());
    if writer.manifest.complete {
        log::info!("{} already holds this screen", dir.display());
        return writer.finish(sets);
    }
    let (done, mut passed) = (writer.manifest.sets, 0);
    if done > 0 {
        log::info!("resuming: {done} sets are done");
    }
    let mut left = blocks(&sets).skip_while(move |block| {
        passed += block.end - block.start;
        passed <= done
    });
    let progress = Progress::new(
        "screen",
        left.clone().map(|it| (it.end - it.start) as usize).sum(),
        observer,
    );
    let (screener, mut hits) = (Screener::new(&sets), Vec::new());
    // The rounds grow until each takes a noticeable time, so that the threads seldom wait for one another.
    let mut round_size = rayon::current_num_threads();
    loop {
        let (round, begun) = (Vec::from_iter(left.by_ref().take(round_size)), Instant::now());
        let screen = |block: &Range<u64>| {
            let tally = screener.screen(block.clone());
            progress.note_finished((block.end - block.start) as usize);
            tally
        };
        for tally in round.par_iter().with_max_len(1).map(screen).collect::<Vec<_>>() {
            writer.manifest.add(tally.counts());
            hits.extend(tally.hits);
        }
        round_size *= 1 + usize::from(begun.elapsed() < Duration::from_millis(100));
        let (is_over, must_stop) = (round.is_empty(), stop.load(Ordering::Relaxed));
        if is_over || must_stop || saved.elapsed() > SAVE_EVERY || hits.len() > MOST_UNSAVED {
            writer.manifest.wall_seconds +=
                std::mem::replace(&mut saved, Instant::now()).elapsed().as_secs_f64();
            writer.save(&hits)?;
            hits.clear();
        }
        if is_over || must_stop {
            observer.end();
            return if is_over {
                writer.finish(sets)
            } else {
                Err(Error::Unfinished(Box::new(Error::Interrupted)))
            };
        }
    }
}

/// Joins the finished shards of a screen into `dir`, which then equals the screen made in one piece.
pub(crate) fn merge(dirs: &[PathBuf], dir: &Path) -> Result<Screened> {
    let shards = dirs.iter().map(|it| Screened::open(it)).collect::<Result<Vec<_>>>()?;
    let first = &shards[0];
    let count = first.sets.shard.map_or(0, |it| it.count);
    let is_fellow = |it: &&Screened| {
        it.sets.json == first.sets.json && it.sets.shard.is_some_and(|it| it.count == count)
    };
    if let Some(other) = shards.iter().find(|it| !is_fellow(it)) {
        return Err(bad_input!(
            "{} is no shard of the screen in {}; name only its shards",
            other.dir.display(),
            first.dir.display()
        ));
    }
    let copies = |index: usize| {
        shards.iter().filter(|it| it.sets.shard == Some(Shard { index, count })).count()
    };
    if let Some(index) = (0..count).find(|&index| copies(index) != 1) {
        let fault = if copies(index) == 0 { "is missing" } else { "is given twice" };
        return Err(bad_input!("the shard {index}/{count} {fault}; name each shard once"));
    }
    let sets = Sets::new(&Request::from_json(&first.sets.json)?)?;
    let mut writer = ScreenWriter::open(dir, &sets, false)?;
    if writer.manifest.complete {
        return writer.finish(sets);
    }
    // Until the counts are added, a merge that is killed leaves hits but no sets, and so is begun again.
    writer.restart(&sets)?;
    let mut streams = Vec::from_iter(shards.iter().map(|it| it.hits().peekable()));
    let mut in_order = std::iter::from_fn(|| {
        // An error has the least key, and so is passed on at once.
        let heads =
            streams.iter_mut().filter_map(|it| Some((it.peek()?.as_ref().ok().copied(), it)));
        heads.min_by_key(|it| it.0)?.1.next()
    });
    while let hits @ [_, ..] =
        &in_order.by_ref().take(MOST_UNSAVED).collect::<Result<Vec<_>>>()?[..]
    {
        writer.save(hits)?;
    }
    for shard in &shards {
        writer.manifest.add(shard.manifest.counts.clone());
        writer.manifest.wall_seconds += shard.manifest.wall_seconds;
    }
    writer.finish(sets)
}
