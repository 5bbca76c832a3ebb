//! `feedkill explore`

use std::io::Write;
use std::path::PathBuf;

use crate::explorer;
use crate::store::Run;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A run directory
    dir: PathBuf,
    /// The page's heading
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let page = explorer::write(&Run::open(&args.dir)?, args.title.as_deref())?;
    Ok(writeln!(out, "{}", page.display())?)
}
