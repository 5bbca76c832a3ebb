//! Joining shards into the run that one process would have written.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::plan::rounds::Rounds;
use crate::error::{Result, bad_input};
use crate::spec::Spec;
use crate::store::{Row, Run, RunWriter, SpaceTimes, Timings};

/// The number of rows that are copied in parallel.
const BATCH: usize = 256;

/// Merges every shard of a sweep into `out`. With `one_round`, they are the shards of one round of
/// the run in `out`, which stays unfinished if there is another.
pub(crate) fn merge(dirs: &[PathBuf], out: &Path, one_round: bool) -> Result<Run> {
    let shards = dirs.iter().map(|dir| Run::open(dir)).collect::<Result<Vec<_>>>()?;
    let spec = check(&shards)?;
    let first = &shards[0].manifest;
    let is_sound = |run: &Run| {
        let damage = (!one_round).then(|| run.damage()).flatten();
        damage.inspect(|damage| log::warn!("{damage}; mending {}", out.display())).is_none()
    };
    let found = Run::matching(out, &spec, &first.start_digests)?;
    if let Some(run) = found.filter(|run| run.manifest.complete && is_sound(run)) {
        log::info!("{} already holds this sweep", out.display());
        return Ok(run);
    }
    let mut writer =
        RunWriter::open(out, &spec, first.start_digests.clone(), first.hardware.clone())?;
    let mut rounds = Rounds::new(&spec);
    rounds.first_unfinished(|cell| writer.journal().finished(cell))?;
    writer.reserve(rounds.cells())?;
    let mut timings = Timings::default();
    for shard in &shards {
        copy(shard, &writer, rounds.cells())?;
        writer.run.credit(shard.manifest.hardware.clone());
        timings += shard.manifest.timings;
    }
    let complete =
        Rounds::new(&spec).first_unfinished(|cell| writer.journal().finished(cell))?.is_none();
    let run = writer.close(complete, timings)?;
    if !complete && !one_round {
        return Err(bad_input!(
            "these shards leave cells of the sweep undone; if they are those of one round, add --round"
        ));
    }
    Ok(run)
}

/// Checks that `shards` are all the shards of one sweep, each complete and given once, and returns
/// the spec of that sweep.
fn check(shards: &[Run]) -> Result<Spec> {
    let name = |run: &Run| run.dir.display().to_string();
    // The reference is the sweep that is commonest among the first nine directories.
    let is_like = |run: &Run, other: &Run| {
        let count = |run: &Run| run.spec.shard.map(|shard| shard.count);
        let keys = run.differences(
            &Spec { shard: run.spec.shard, ..other.spec.clone() },
            &other.manifest.start_digests,
        );
        keys.or_else(|| (count(run) != count(other)).then(|| "the number of shards".into()))
    };
    let sample = || shards.iter().take(9);
    let typical = sample()
        .rev()
        .max_by_key(|run| sample().filter(|other| is_like(run, other).is_none()).count());
    let typical = typical.ok_or_else(|| bad_input!("name the directories of the shards"))?;
    let (mut problems, mut found) = (Vec::new(), std::collections::BTreeMap::new());
    for run in shards {
        match (run.spec.shard, is_like(run, typical)) {
            (None, _) => {
                problems.push(format!("{} is foreign: it was not run with --shard", name(run)))
            }
            (_, Some(keys)) => problems.push(format!(
                "{} is foreign: it differs from {} in {keys}",
                name(run),
                name(typical)
            )),
            (Some(shard), None) => {
                if let Some(other) = found.insert(shard.index, run) {
                    problems.push(format!(
                        "{} is a duplicate: {} is shard {shard} too",
                        name(run),
                        name(other)
                    ));
                } else if !run.manifest.complete {
                    problems.push(format!(
                        "{} (shard {shard}) is unfinished: run its command again",
                        name(run)
                    ));
                } else if let Some(damage) = run.damage() {
                    problems.push(format!(
                        "in {} (shard {shard}), {damage}: run its command again",
                        name(run)
                    ));
                }
            }
        }
    }
    let count = typical.spec.shard.map_or(0, |shard| shard.count);
    let missing: Vec<_> = (0..count)
        .filter(|index| !found.contains_key(index))
        .take(20)
        .map(|index| format!("{index}/{count}"))
        .collect();
    if !missing.is_empty() {
        let more = if count - found.len() > missing.len() { " and more" } else { "" };
        problems.push(format!("missing: shard {}{more}", missing.join(", ")));
    }
    if problems.is_empty() {
        return Ok(Spec { shard: None, ..typical.spec.clone() });
    }
    Err(bad_input!("cannot merge:\n  {}", problems.join("\n  ")))
}

fn copy(shard: &Run, writer: &RunWriter, cells: usize) -> Result<()> {
    let (fields, frames) = (shard.fields()?, shard.spec.frames());
    let trajectories = (frames > 0).then(|| shard.trajectories()).transpose()?;
    let space_times = SpaceTimes::open(shard);
    let copy_cell = |row: &Row| {
        let field = match row.numerics.grid.mesh == shard.spec.grid.mesh {
            true => fields.field(&[row.cell])?,
            false if shard.spec.model.shape.is_some() => shard.field_of(row)?.extended(),
            false => shard.field_of(row)?,
        };
        if row.cell >= cells {
            return Err(bad_input!(
                "cell {} of {} belongs to another round",
                row.cell,
                shard.dir.display()
            ));
        }
        for (frame, trajectories) in (0..frames).zip(trajectories.iter().cycle()) {
            writer.put_frame(row.origin(), frame, &trajectories.field(&[row.cell, frame])?)?;
        }
        if let Some(field) = space_times.as_ref().map_or(Ok(None), |all| all.of(row))? {
            writer.put_space_time(row.cell, &field)?;
        }
        writer.put_field(row.origin(), &field)?;
        writer.put_row(row)
    };
    let mut rows = shard.each_whole_row()?.peekable();
    while rows.peek().is_some() {
        rows.by_ref()
            .take(BATCH)
            .collect::<Result<Vec<_>>>()?
            .par_iter()
            .try_for_each(copy_cell)?;
    }
    Ok(())
}
