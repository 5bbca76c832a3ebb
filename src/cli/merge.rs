//! `feedkill merge`

use std::io::Write;
use std::path::PathBuf;

use super::report;
use crate::figure::{self, Style, View};
use crate::store::Screened;
use crate::{screen, sweep};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The directories of all the shards
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    /// The directory to write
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
    if Screened::is_in(&args.shards[0]) {
        let (screened, style) = (screen::merge(&args.shards, &args.out)?, Style::default());
        return super::screen::report(&screened, (!args.no_figures).then_some(&style), false, out);
    }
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
