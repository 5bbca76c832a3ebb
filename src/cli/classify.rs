//! `feedkill classify`

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::flags::entries;
use super::frames::FrameFlags;
use super::report;
use crate::classify::Counts;
use crate::domain::narrowed;
use crate::error::{Result, bad_input};
use crate::measure::{Analyser, History};
use crate::store::Run;
use crate::sweep::label;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A run directory, or a .npy file of frames
    #[arg(value_name = "DIR|FRAMES.npy")]
    source: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    frames: FrameFlags,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    if args.source.is_dir() {
        return relabel(args, out);
    }
    let (features, label) = args.frames.examine(&args.source)?;
    if !args.json {
        return Ok(writeln!(out, "{label}")?);
    }
    Ok(writeln!(
        out,
        "{:#}",
        Value::from_iter(entries(&label).into_iter().chain(entries(&features)))
    )?)
}

fn relabel(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let run = open_complete(&args.source)?;
    if args.frames != FrameFlags::default() {
        return Err(bad_input!("--frame-dt, --length, --boundary, --species and --axes describe a .npy file; a run directory knows its own").into());
    }
    let (grid, fields) = (&run.spec.grid, run.fields().ok());
    let analyser = Analyser::on(grid);
    let (mut changed, mut counts) = (0, Counts::default());
    run.rewrite_rows(|row| {
        // The first release did not measure the detail. A table may have come without its fields.
        let shape = &mut row.features.shape;
        if shape.edge_width.is_some()
            && shape.detail_points.is_none()
            && let Some(Ok(u)) =
                fields.as_ref().map(|fields| fields.species(0, &[row.cell]).map(|u| narrowed(&u)))
            && run.spec.is_gray_scott()
            && u.iter().all(|u| u.is_finite())
        {
            shape.detail_points = analyser.measure(&u, &History::None).shape.detail_points;
        }
        let new = label(&run.spec, &row.numerics.grid, &row.features, row.levels[1].max);
        changed += usize::from(new.outcome() != row.outcome());
        counts.add(new.outcome());
        row.label = new;
        row.compare_with_refined();
    })?;
    if args.json {
        let found = counts.outcomes();
        let regimes =
            Value::from_iter(found.map(|outcome| (outcome.name(), counts.count(outcome))));
        return Ok(writeln!(
            out,
            "{:#}",
            json!({"cells": counts.runs(), "changed": changed, "regimes": regimes})
        )?);
    }
    report::cells(&run, out)?;
    let advice = if changed > 0 { "; draw the figures again with `feedkill plot`" } else { "" };
    Ok(writeln!(out, "{changed} labels changed{advice}")?)
}

fn open_complete(dir: &Path) -> Result<Run> {
    let run = Run::open(dir)?;
    if run.manifest.complete {
        Ok(run)
    } else {
        Err(bad_input!("the sweep in {} is unfinished; run its command again first", dir.display()))
    }
}
