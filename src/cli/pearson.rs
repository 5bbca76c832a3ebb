//! `feedkill pearson`

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;

use super::flags::SettingFlags;
use super::plot::or_warn;
use super::running::{Ancestry, RunFlags};
use super::{report, spot_curves};
use crate::explorer::{self, Additions};
use crate::profiles::PROFILES;
use crate::spec::Request;
use crate::spec::settings::PEARSON;
use crate::store::EXPLORER;
use crate::sweep::resolve;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Run only the 63 points of Figure 3
    #[arg(long)]
    quick: bool,
    /// The run directory to write, or to resume
    #[arg(long, value_name = "DIR", default_value = "out/pearson")]
    out: PathBuf,
    #[command(flatten)]
    settings: SettingFlags<PEARSON>,
    #[command(flatten)]
    run: RunFlags,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let profile = PROFILES[0];
    let points: Vec<_> = (profile.published)().iter().map(|point| point.place).collect();
    let plane = match args.quick {
        true => json!({"points": points}),
        false => json!({"points": points, "feed": "0.0025:0.08:0.0025", "kill": "0.03:0.07:0.001"}),
    };
    // Naming the protocol fixes Pearson's numerical settings, even in the cells where they cause a
    // numerical artefact.
    let published =
        Request { protocol: Some(&profile.protocols[0]), ..Request::from_json(&plane)? };
    let asked = args.settings.request()?.or(published);
    let Some(mut outcome) =
        args.run.carry_out(&resolve(&asked)?, &args.out, Ancestry::default(), out)?
    else {
        return Ok(());
    };
    let last_page = Additions::of_last_page(&outcome.run);
    let has_page = last_page.is_some() && args.out.join(EXPLORER).exists();
    let lacks_page = !args.run.no_figures && !has_page;
    if lacks_page || !outcome.figures.is_empty() {
        let (traces, style) = (spot_curves::trace(&outcome.run), args.run.style.style()?);
        outcome.figures.extend(or_warn(spot_curves::draw(&outcome.run, &traces, &style))?);
        let additions = last_page.unwrap_or(Additions { title: None, traces });
        or_warn(explorer::write(&outcome.run, &additions).map(|page| vec![page]))?;
    }
    outcome.figures.extend(Some(args.out.join(EXPLORER)).filter(|page| page.exists()));
    report::cells(&outcome.run, out)?;

    let rows = outcome.run.rows()?;
    let found: Vec<_> = rows
        .iter()
        .filter_map(|row| Some((profile.published_at(&row.parameters.values)?, row)))
        .collect();
    for (point, row) in found.iter().filter(|(point, row)| row.regime.name != Some(point.label)) {
        let verdict =
            if point.accepts(row.outcome()) { "accepted: the point is disputed" } else { "a miss" };
        let ours = row.outcome().name();
        writeln!(
            out,
            "  F = {}, k = {}: {ours}, where Pearson has {} ({verdict})",
            point.place[0], point.place[1], point.label
        )?;
    }
    let accepted = found.iter().filter(|(point, row)| point.accepts(row.outcome())).count();
    let same = found.iter().filter(|(point, row)| row.regime.name == Some(point.label)).count();
    writeln!(
        out,
        "Figure 3: {accepted}/{0} accepted, {same}/{0} with Pearson's own label",
        found.len()
    )?;
    outcome.list_files(out)
}
