//! What is printed about a run.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::store::{Census, FIELDS, Row, Run, SUMMARY, Status, TABLE, TRAJECTORIES, outcome_name};

/// The most cells that are named one by one.
const LISTED: usize = 20;

/// The count of each regime, and whatever needs the user's attention.
pub(super) fn cells(run: &Run, out: &mut dyn Write) -> anyhow::Result<()> {
    let (mut census, mut stopped, mut artefacts, mut named, mut last) =
        (Census::default(), 0, 0, Vec::new(), None);
    for row in run.each_row()? {
        let row = row?;
        census.add(row.label.regime);
        stopped += usize::from(row.status == Status::StoppedEarly);
        artefacts += usize::from(row.verified == Some(false));
        if row.verified == Some(false) && named.len() < LISTED {
            named.push(format!(
                "  {}: {}, but {} when refined",
                place(&row),
                outcome_name(row.label.regime),
                outcome_name(row.regime_refined)
            ));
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
        }
    }
    if census.count(None) > 0 {
        eprintln!(
            "warning: {} of {cells} cells diverged; lower --dt, or begin from smaller values",
            census.count(None)
        );
    }
    if run.spec.refine > 0 && run.spec.shard.is_none() {
        let side = |axis: &[f64]| ((axis.len() - 1) << run.spec.refine) + 1;
        let dense = side(&run.spec.feed) * side(&run.spec.kill) * run.spec.cells_per_point();
        writeln!(
            out,
            "refine: {:.0}% of the {dense} cells of the dense grid were run",
            100.0 * cells as f64 / dense as f64
        )?;
    }
    if run.spec.verify {
        writeln!(
            out,
            "verify: {artefacts} of {cells} labels change at half dx and quarter dt, and are artefacts of the mesh or the time step"
        )?;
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
