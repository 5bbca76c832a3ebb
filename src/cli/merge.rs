//! `feedkill merge`

use std::io::Write;
use std::path::PathBuf;

use super::report;
use crate::figure::{self, Style, View};
use crate::sweep;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The run directories of all the shards
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    /// The run directory to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The shards were run with --round-of: add them to --out, which may need more rounds
    #[arg(long)]
    round: bool,
    /// Write the table and the fields only
    #[arg(long)]
    no_figures: bool,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let run = sweep::merge(&args.shards, &args.out, args.round)?;
    if !run.manifest.complete {
        return Ok(writeln!(out, "{} needs another round", args.out.display())?);
    }
    let figures = if args.no_figures {
        Vec::new()
    } else {
        super::plot::or_warn(figure::draw_run(&run, &Style::default(), &View::default()))?
    };
    report::cells(&run, out)?;
    Ok(report::files(&run, &figures, out)?)
}
