//! `feedkill pearson`

use std::io::Write;
use std::path::PathBuf;

use serde_json::Value;

use super::flags::{ModelFlags, RefineFlags, request, resolve};
use super::report;
use super::running::{Ancestry, RunFlags};
use crate::store::outcome_name;
use crate::{explorer, pearson};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Run only the 63 points of Figure 3
    #[arg(long)]
    quick: bool,
    /// The run directory to write, or to resume
    #[arg(long, value_name = "DIR", default_value = "out/pearson")]
    out: PathBuf,
    #[command(flatten)]
    refine: RefineFlags,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    run: RunFlags,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let mut asked = request(&args.model)?;
    asked.override_with(request(&args.refine)?);
    asked.set(
        "points",
        Value::from_iter(
            pearson::figure_3().iter().map(|point| [point.rates.feed, point.rates.kill]),
        ),
    );
    if !args.quick {
        asked.set("feed", "0.0025:0.08:0.0025");
        asked.set("kill", "0.03:0.07:0.001");
    }
    let Some(mut outcome) =
        args.run.carry_out(&resolve(&asked)?, &args.out, Ancestry::default(), out)?
    else {
        return Ok(());
    };
    if !args.run.no_figures && !args.out.join(explorer::FILE).exists() {
        explorer::write(&outcome.run, None)?;
    }
    outcome.figures.extend(Some(args.out.join(explorer::FILE)).filter(|page| page.exists()));
    report::cells(&outcome.run, out)?;

    let rows = outcome.run.rows()?;
    let found = pearson::matches(&rows);
    for (point, row) in found.iter().filter(|(point, row)| row.label.regime != Some(point.label)) {
        let verdict = if point.accepts(row.label.regime) {
            "accepted: the point is disputed"
        } else {
            "a miss"
        };
        let ours = outcome_name(row.label.regime);
        writeln!(
            out,
            "  F = {}, k = {}: {ours}, where Pearson has {} ({verdict})",
            row.feed, row.kill, point.label
        )?;
    }
    let accepted = found.iter().filter(|(point, row)| point.accepts(row.label.regime)).count();
    let same = found.iter().filter(|(point, row)| row.label.regime == Some(point.label)).count();
    writeln!(
        out,
        "Figure 3: {accepted}/{0} accepted, {same}/{0} with Pearson's own label",
        found.len()
    )?;
    Ok(report::files(&outcome.run, &outcome.figures, out)?)
}
