//! `feedkill sweep`

use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;

use super::flags::{ModelFlags, RunFlags, request};
use crate::spec::Request;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A JSON spec, or an earlier run's run.json; flags override it
    #[arg(value_name = "SPEC.json")]
    spec: Option<PathBuf>,
    /// The run directory to write, or to resume
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    sweep: SweepFlags,
    #[command(flatten)]
    run: RunFlags,
}

#[derive(clap::Args, Serialize)]
struct SweepFlags {
    /// F: a value, a list 0.02,0.03, or an inclusive range 0.01:0.07:0.002
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    feed: Option<String>,
    /// k: a value, list or range
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    kill: Option<String>,
    /// A CSV with columns F and k, instead of a grid
    #[arg(long, value_name = "FILE", conflicts_with_all = ["feed", "kill"])]
    points: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    model: ModelFlags,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let mut asked = args.spec.as_deref().map(Request::from_file).transpose()?.unwrap_or_default();
    asked.override_with(request(&args.sweep)?);
    let run = args.run.sweep(&asked.resolve()?, &args.out)?;
    writeln!(out, "{:?}", run.manifest.timings)?;
    Ok(())
}
