//! `feedkill classify`

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::frames::FrameFlags;
use super::report;
use crate::classify::{Domain, label};
use crate::error::{Result, bad_input};
use crate::measure::{History, Instrument};
use crate::store::{Census, Run, columns_of, outcome_name};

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
        Value::from_iter(columns_of(&label).into_iter().chain(columns_of(&features)))
    )?)
}

fn relabel(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let run = open_complete(&args.source)?;
    if args.frames != FrameFlags::default() {
        return Err(bad_input!("--frame-dt, --length, --boundary, --species and --axes describe a .npy file; a run directory knows its own").into());
    }
    let (grid, fields) = (&run.spec.grid, run.fields().ok());
    let instrument = Instrument::on(grid);
    let (mut changed, mut census) = (0, Census::default());
    run.rewrite_rows(|row| {
        // The first release did not measure the detail. A table may have come without its fields.
        let shape = &mut row.features.shape;
        if shape.edge_width.is_some()
            && shape.detail_points.is_none()
            && let Some(Ok(field)) = fields.as_ref().map(|fields| fields.field(&[row.cell]))
            && field.u.iter().all(|u| u.is_finite())
        {
            shape.detail_points = instrument.measure(&field.u, &History::None).shape.detail_points;
        }
        let new = if run.spec.spatial_map {
            row.label.clone()
        } else {
            label(&row.features, Domain::of(grid)).given_v(row.v_max)
        };
        changed += usize::from(new.regime != row.label.regime);
        census.add(new.regime);
        row.label = new;
        row.compare_with_refined();
    })?;
    if args.json {
        let found = Census::outcomes().filter(|&outcome| census.count(outcome) > 0);
        let regimes =
            Value::from_iter(found.map(|outcome| (outcome_name(outcome), census.count(outcome))));
        return Ok(writeln!(
            out,
            "{:#}",
            json!({"cells": census.runs(), "changed": changed, "regimes": regimes})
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
