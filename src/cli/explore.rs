//! `feedkill explore`

use std::io::Write;
use std::path::PathBuf;

use super::plot::CurveFlags;
use crate::explorer;
use crate::store::Run;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A run directory
    dir: PathBuf,
    /// The page's heading
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    #[command(flatten)]
    curves: CurveFlags,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let run = Run::open(&args.dir)?;
    let page = explorer::write(&run, args.title.as_deref(), &args.curves.read(&run)?)?;
    Ok(writeln!(out, "{}", page.display())?)
}
