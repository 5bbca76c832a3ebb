//! What is printed about a run.

use std::io::{self, Write};
use std::path::PathBuf;

use strum::VariantArray;

use crate::classify::Caveat;
use crate::store::{Census, FIELDS, Row, Run, SUMMARY, Status, TABLE, TRAJECTORIES, outcome_name};

/// The most cells that are named one by one.
const LISTED: usize = 20;

/// The count of each regime, and whatever needs the user's attention.
pub(super) fn cells(run: &Run, out: &mut dyn Write) -> anyhow::Result<()> {
    let (mut census, mut stopped, mut artefacts, mut named, mut last) =
        (Census::default(), 0, 0, Vec::new(), None);
    let mut compared = 0;
    let mut caveats = [const { (0, None) }; Caveat::VARIANTS.len()];
    for row in run.each_row()? {
        let row = row?;
        census.add(row.label.regime);
        stopped += usize::from(row.status == Status::StoppedEarly);
        compared += usize::from(row.verified.is_some());
        artefacts += usize::from(row.verified == Some(false));
        if row.verified == Some(false) && named.len() < LISTED {
            named.push(format!(
                "  {}: {}, but {} when refined",
                place(&row),
                outcome_name(row.label.regime),
                outcome_name(row.regime_refined)
            ));
        }
        if let Some(caveat) = row.label.caveat {
            let (count, example) = &mut caveats[caveat as usize];
            *count += 1;
            example.get_or_insert_with(|| row.clone());
        }
        last = Some(row);
    }
    let (cells, manifest) = (census.runs(), &run.manifest);
    match last {
        Some(row) if cells == 1 => describe(&row, out)?,
        _ => {
            let found = Census::outcomes().filter(|&outcome| census.count(outcome) > 0);
            let counts: Vec<_> = found
                .map(|outcome| format!("{} {}", outcome_name(outcome), census.count(outcome)))
                .collect();
            writeln!(
                out,
                "{cells} cells ({stopped} stopped early) in {:.1} s on {}",
                manifest.timings.wall_seconds, manifest.hardware.adapter
            )?;
            writeln!(out, "regimes: {}", counts.join(", "))?;
            for (count, example) in caveats {
                example.iter().try_for_each(|example| doubts(count, example, out))?;
            }
        }
    }
    if census.count(None) > 0 {
        say!(
            "warning: {} of {cells} cells diverged; lower --dt, or begin from smaller values",
            census.count(None)
        );
    }
    if run.spec.refine > 0 && run.spec.shard.is_none() {
        let dense = run.spec.dense_cells();
        writeln!(
            out,
            "refine: {:.0}% of the {dense} cells of the dense grid were run",
            100.0 * cells as f64 / dense as f64
        )?;
    }
    if run.spec.verify {
        writeln!(
            out,
            "verify: {artefacts} of {compared} labels change at half dx and quarter dt, and are artefacts of the mesh or the time step"
        )?;
        if compared < cells {
            let lacking = cells - compared;
            writeln!(
                out,
                "  {lacking} cells are not verified, since one of their two runs has no label"
            )?;
        }
        named.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        if artefacts > named.len() {
            writeln!(
                out,
                "  and {} more, whose `verified` is false in the table",
                artefacts - named.len()
            )?;
        }
    }
    Ok(())
}

/// Says that `count` cells have the caveat of `example`, whose reason names the cure.
fn doubts(count: usize, example: &Row, out: &mut dyn Write) -> io::Result<()> {
    let (Some(caveat), Some(reason)) = (example.label.caveat, &example.label.reason) else {
        return Ok(());
    };
    let cells = if count == 1 { "cell has" } else { "cells have" };
    writeln!(out, "caveat {caveat}: {count} {cells} {}", caveat.words())?;
    let doubt = reason.rsplit("; but ").next().unwrap_or(reason);
    writeln!(out, "  such as {}: {doubt}", place(example))
}

fn place(row: &Row) -> String {
    format!("cell {} (F = {}, k = {})", row.cell, row.feed, row.kill)
}

fn describe(row: &Row, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{} at t = {}: {}", place(row), row.t_end, row.label)?;
    match row.lyapunov.zip(row.lyapunov_error) {
        Some((value, error)) => {
            writeln!(out, "largest Lyapunov exponent: {value:.3e} +- {error:.1e}")
        }
        None => Ok(()),
    }
}

/// Where everything is. `others` are the files that were written beside the run's own.
pub(super) fn files(run: &Run, others: &[PathBuf], out: &mut dyn Write) -> io::Result<()> {
    let own = [TABLE, SUMMARY, FIELDS, TRAJECTORIES].map(|name| run.dir.join(name));
    writeln!(out, "files:")?;
    own.iter()
        .filter(|path| path.exists())
        .chain(others)
        .try_for_each(|path| writeln!(out, "  {}", path.display()))
}
