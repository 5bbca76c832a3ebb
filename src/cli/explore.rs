//! `feedkill explore`

use std::io::Write;
use std::path::PathBuf;

use super::plot::CurveFlags;
use crate::explorer::{self, Additions};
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
    let additions = Additions { title: args.title.clone(), traces: args.curves.read(&run)? };
    let page = explorer::write(&run, &additions)?;
    Ok(writeln!(out, "{}", page.display())?)
}
