//! `feedkill sweep`

use std::io::Write;
use std::path::PathBuf;

use super::flags::SettingFlags;
use super::running::{Ancestry, RunFlags};
use crate::spec::Request;
use crate::spec::settings::SWEEP;
use crate::store::{Hardware, Run, read_request};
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
    settings: SettingFlags<SWEEP>,
    #[command(flatten)]
    run: RunFlags,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let written = args.spec.as_deref().map(read_request).transpose()?.unwrap_or_default();
    let mut asked = written.overridden_by(args.settings.request()?);
    let dir = super::running::or_unused(args.out.as_deref());
    if args.run.extend
        && let Some(run) = Run::found_in(&dir)?.filter(|run| !asked.stands_beside(&run.spec))
    {
        asked = Request::from_json(&run.spec.to_json())?.overridden_by(asked);
    }
    let hardware = args.spec.as_deref().and_then(Hardware::recorded_in);
    let ancestry = Ancestry { round_of: args.round_of.as_deref(), hardware };
    let outcome = args.run.carry_out(&resolve(&asked)?, &dir, ancestry, out)?;
    outcome.map_or(Ok(()), |outcome| outcome.report(out))
}
