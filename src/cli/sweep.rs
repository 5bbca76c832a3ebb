//! `feedkill sweep`

use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;

use super::flags::{ModelFlags, RefineFlags, SimulationFlags, request};
use super::running::{Ancestry, RunFlags};
use crate::spec::Request;
use crate::store::{Hardware, Run};
use crate::sweep::resolve;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A JSON spec, or an earlier run's run.json; flags override it
    #[arg(value_name = "SPEC.json")]
    spec: Option<PathBuf>,
    /// The run directory to write, resume or extend
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    /// With --shard: take a share of the next round of the run in DIR, for `merge --round`
    #[arg(long, value_name = "DIR")]
    round_of: Option<PathBuf>,
    #[command(flatten)]
    sweep: SweepFlags,
    #[command(flatten)]
    run: RunFlags,
}

#[derive(clap::Args, Serialize)]
struct SweepFlags {
    /// Gray-Scott's F: a value, a list 0.02,0.03, or an inclusive range 0.01:0.07:0.002
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    feed: Option<String>,
    /// Gray-Scott's k: a value, list or range
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    kill: Option<String>,
    /// In place of a grid: a CSV or a JSON list whose columns are parameters, dt and notes
    #[arg(long, value_name = "FILE", conflicts_with_all = ["feed", "kill"])]
    points: Option<String>,
    /// In place of a grid: N Sobol points over every parameter that is given as LOW:HIGH or log:LOW:HIGH
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    sample: Option<String>,
    /// The parameters that --refine halves, or the one that --path walks [default: the first two that are swept]
    #[arg(long, value_name = "NAMES")]
    plane: Option<String>,
    /// A named (F, k), with a start and a time that suit it; `feedkill run --help` lists them
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// Walk the points forth and back, each stop starting from the last one's field
    #[arg(long)]
    path: bool,
    /// Run only this share of the cells, with I from 0; join the shares with `feedkill merge`
    #[arg(long, value_name = "I/N")]
    shard: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    refine: RefineFlags,
    #[command(flatten)]
    #[serde(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    #[serde(flatten)]
    simulation: SimulationFlags,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let written = args.spec.as_deref().map(Request::from_file).transpose()?.unwrap_or_default();
    let mut asked = written.overridden_by(request(&args.sweep)?);
    let dir = super::running::or_unused(args.out.as_deref());
    if args.run.extend
        && let Some(run) = Run::found_in(&dir)?.filter(|run| !asked.stands_beside(&run.spec))
    {
        asked = Request::from_json(&run.spec.to_json())?.stored().overridden_by(asked);
    }
    let hardware = args.spec.as_deref().and_then(Hardware::recorded_in);
    let ancestry = Ancestry { round_of: args.round_of.as_deref(), hardware };
    let outcome = args.run.carry_out(&resolve(&asked)?, &dir, ancestry, out)?;
    outcome.map_or(Ok(()), |outcome| outcome.report(out))
}
