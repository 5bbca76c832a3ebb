//! `feedkill classify`

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::flags::one_of;
use super::report;
use crate::domain::Boundary;
use crate::error::bad_input;
use crate::examine::{Examination, Frames, Species};
use crate::spec::values;
use crate::store::Run;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A run directory, a .npy file of frames, or a PNG, JPEG or TIFF picture
    #[arg(value_name = "DIR|FRAMES.npy|PICTURE")]
    source: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    frames: FrameFlags,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "For an array or a picture")]
struct FrameFlags {
    /// The time between frames; needed for more than one
    #[arg(long, value_name = "T", value_parser = values::positive, allow_hyphen_values = true)]
    frame_dt: Option<f64>,
    /// The domain's length along x [default: lengths are in mesh spacings]
    #[arg(long, value_name = "L", value_parser = values::positive, allow_hyphen_values = true)]
    length: Option<f64>,
    /// An array's boundary: periodic, neumann or dirichlet [default: periodic]
    #[arg(long, value_name = "KIND", value_parser = |name: &str| name.parse::<Boundary>().map_err(|_| "choose periodic, neumann or dirichlet"))]
    boundary: Option<Boundary>,
    /// Which species of Pearson's equations the frames hold. The spots of u are its minima
    #[arg(long, value_parser = one_of::<Species>(), ignore_case = true)]
    species: Option<Species>,
    /// Take the spots to be the minima, or the dark parts of a picture
    #[arg(long, conflicts_with = "species")]
    invert: bool,
    /// The order of the array's axes, such as yxt, tx for a line or zyx for a solid [default: tzyx, tyx, yx or x]
    #[arg(long, value_name = "ORDER")]
    axes: Option<String>,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    if args.source.is_dir() {
        return relabel(args, out);
    }
    let FrameFlags { frame_dt, length, boundary, species, invert, ref axes } = args.frames;
    let frames = Frames::read(&args.source, axes.as_deref(), frame_dt.is_some())?;
    let examination = Examination { frame_dt, length, boundary, species, invert };
    let finding = examination.of(frames, &args.source.display().to_string())?;
    match args.json {
        true => Ok(writeln!(out, "{:#}", finding.to_json())?),
        false => Ok(writeln!(out, "{finding}")?),
    }
}

fn relabel(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let run = Run::open(&args.source)?;
    if args.frames != FrameFlags::default() {
        return Err(bad_input!("--frame-dt, --length, --boundary, --species, --invert and --axes describe a .npy file or a picture; a run directory knows its own").into());
    }
    let (counts, changed) = run.relabel()?;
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
