//! `feedkill continue`

mod flags;
mod report;

use std::io::Write;
use std::path::PathBuf;

use super::plot::StyleFlags;
use crate::continuation::Continuation;
use crate::figure;
use crate::store::BranchWriter;
use flags::BranchFlags;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The directory to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace another continuation in --out
    #[arg(long)]
    overwrite: bool,
    /// Write the tables only
    #[arg(long)]
    no_figures: bool,
    #[command(flatten)]
    setup: BranchFlags,
    #[command(flatten)]
    style: StyleFlags,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let style = args.style.style()?;
    let setup = args.setup.request()?.setup()?;
    let writer = BranchWriter::new(&args.out, &setup, args.overwrite)?;
    let mut found = Continuation::of_branch(&setup)?;
    // The branch is saved before the slower two-parameter continuation, so that an interrupt does
    // not lose it.
    let mut files = writer.write(&found)?;
    if setup.ranges.len() > 1 {
        found.trace(|_| true);
        files = writer.write(&found)?;
    }
    if !args.no_figures {
        files.extend(figure::draw_continuation(&args.out, &found, &style)?);
    }
    report::write(&found, out)?;
    writeln!(out, "files:")?;
    Ok(files.iter().try_for_each(|path| writeln!(out, "  {}", path.display()))?)
}
