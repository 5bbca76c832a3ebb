//! `feedkill classify`

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::report;
use crate::classify::label;
use crate::error::{Result, bad_input};
use crate::measure::{Features, History, Instrument};
use crate::model::{Boundary, Mesh};
use crate::spec::{axis, npy};
use crate::store::{Census, Run, columns_of, outcome_name};
use crate::sweep::check_memory;

/// The model keeps u between 0 and 1. Frames far outside this are of something else.
const PLAUSIBLE_U: std::ops::RangeInclusive<f32> = -0.5..=1.5;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A run directory, or a .npy file of u as (time, y, x) or (y, x)
    #[arg(value_name = "DIR|FRAMES.npy")]
    source: PathBuf,
    /// The time between frames; needed for more than one
    #[arg(long, value_name = "T", value_parser = axis::positive, allow_hyphen_values = true)]
    frame_dt: Option<f64>,
    /// The domain's length along x [default: lengths are in mesh spacings]
    #[arg(long, value_name = "L", value_parser = axis::positive, allow_hyphen_values = true)]
    length: Option<f64>,
    /// The frames' boundary: periodic or neumann [default: periodic]
    #[arg(long, value_name = "KIND", value_parser = |name: &str| name.parse::<Boundary>().map_err(|_| "choose periodic or neumann"))]
    boundary: Option<Boundary>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    if args.source.is_dir() {
        return relabel(args, out);
    }
    let features = measure(args)?;
    let label = label(&features);
    if !args.json {
        return Ok(writeln!(out, "{label}")?);
    }
    Ok(writeln!(
        out,
        "{:#}",
        Value::from_iter(columns_of(&label).into_iter().chain(columns_of(&features)))
    )?)
}

fn measure(args: &Args) -> Result<Features> {
    let (array, name) = (npy::Array::open(&args.source)?, args.source.display());
    let (count, mesh) = match array.shape[..] {
        [ny, nx] if nx * ny > 0 => (1, Mesh { nx, ny }),
        [count, ny, nx] if count * nx * ny > 0 => (count, Mesh { nx, ny }),
        _ => {
            return Err(bad_input!(
                "{name} has shape {:?}; save u alone, as (time, y, x) or (y, x)",
                array.shape
            ));
        }
    };
    if count > 1 && args.frame_dt.is_none() {
        return Err(bad_input!(
            "{name} holds {count} frames; give the time between them with --frame-dt"
        ));
    }
    check_memory(
        (8 * count + 200) as f64 * mesh.points() as f64,
        "reading these frames",
        "save only the last 5,000 time units",
    )?;
    let frames = array.read()?;
    if let Some(value) = frames.iter().find(|value| !PLAUSIBLE_U.contains(value)) {
        return Err(bad_input!(
            "{name} holds {value}, but u lies between 0 and 1; save u itself, unscaled"
        ));
    }
    let dx = args.length.map_or(1.0, |length| length / mesh.nx as f64);
    let history = History::of_frames(&frames, mesh, args.frame_dt.unwrap_or(1.0));
    let instrument = Instrument::new(mesh, dx, args.boundary.unwrap_or(Boundary::Periodic));
    Ok(instrument.measure(&frames[(count - 1) * mesh.points()..], &history))
}

fn relabel(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let run = open_complete(&args.source)?;
    if args.frame_dt.or(args.length).is_some() || args.boundary.is_some() {
        return Err(bad_input!("--frame-dt, --length and --boundary describe a .npy file; a run directory knows its own").into());
    }
    let (mut changed, mut census) = (0, Census::default());
    run.rewrite_rows(|row| {
        let new = if run.spec.spatial_map { row.label.clone() } else { label(&row.features) };
        changed += usize::from(new.regime != row.label.regime);
        row.verified = row.verified.map(|_| new.regime == row.regime_refined);
        census.add(new.regime);
        row.label = new;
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
