//! `feedkill screen`

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::flags::SettingFlags;
use super::messages::{Display, ProgressPrinter};
use super::plot::StyleFlags;
use super::signals::Watch;
use crate::error::Error;
use crate::figure::{self, Style};
use crate::screen::{self, Importance, Share, Summary};
use crate::spec::Sets;
use crate::spec::settings::{SCREEN, STATES};
use crate::store::Screened;

#[derive(clap::Args)]
#[command(
    after_help = "Give any number of parameters as grids, such as --set a=0.1:2:0.1 or --set a=log:0.1:10:20, or as ranges LOW:HIGH or log:LOW:HIGH with --sample N."
)]
pub(super) struct Args {
    /// The directory to write or resume
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Replace another screen in --out
    #[arg(long)]
    overwrite: bool,
    /// Write the table only
    #[arg(long)]
    no_figures: bool,
    /// The most CPU threads to use [default: one per core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
    /// How progress is shown on stderr
    #[arg(long, value_enum, default_value_t)]
    progress: Display,
    #[command(flatten)]
    settings: SettingFlags<{ SCREEN | STATES }>,
    #[command(flatten)]
    style: StyleFlags,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let _ = rayon::ThreadPoolBuilder::new()
        .num_threads(args.threads.map_or(0, usize::from))
        .build_global();
    let (sets, style) = (Sets::new(&args.settings.request()?)?, args.style.style()?);
    let stop = Arc::default();
    let signals = Watch::start(&stop)?;
    let screened =
        screen::run(sets, &args.out, args.overwrite, &ProgressPrinter::new(args.progress), &stop)?;
    signals.end();
    report(&screened, (!args.no_figures).then_some(&style), args.json, out)
}

/// Prints what a screen has found, and with a `style` draws it. A shard has no ranking and no figures.
pub(super) fn report(
    screened: &Screened,
    style: Option<&Style>,
    as_json: bool,
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    let summary = screened.sets.shard.is_none().then(|| Summary::of(screened)).transpose()?;
    let drawn = summary
        .as_ref()
        .zip(style)
        .map(|(summary, style)| figure::draw_screen(screened, summary, style));
    let figures = match drawn.transpose() {
        Err(Error::Cramped(why)) => {
            log::warn!("a figure is left out: {why}");
            Vec::new()
        }
        other => other?.unwrap_or_default(),
    };
    let (manifest, ranking) =
        (&screened.manifest, summary.map(|it| it.ranking).unwrap_or_default());
    if as_json {
        let shares =
            manifest.counts.iter().map(|(region, &count)| (region, json!(screened.share(count))));
        let json = json!({
            "sets": manifest.sets,
            "hits": manifest.hits,
            "counts": manifest.counts,
            "hit_share": screened.share(manifest.hits),
            "shares": Value::from_iter(shares),
            "ranking": ranking,
            "figures": Value::from_iter(figures.iter().map(|path| path.display().to_string())),
        });
        return Ok(writeln!(out, "{json:#}")?);
    }
    let stated = |count: u64| {
        let Share { share, low, high } = screened.share(count);
        let [share, low, high] = [share, low, high].map(|it| rounded(100.0 * it));
        match screened.sets.sample {
            Some(_) => format!("{share}% (95% interval {low} to {high})"),
            None => format!("{share}%"),
        }
    };
    writeln!(out, "{} sets in {:.1} s", manifest.sets, manifest.wall_seconds)?;
    writeln!(
        out,
        "{} hits, or {}, have a stable uniform state that some wavenumber destabilises",
        manifest.hits,
        stated(manifest.hits)
    )?;
    writeln!(out, "linear regions:")?;
    for (region, &count) in &manifest.counts {
        writeln!(out, "  {region:12} {count:>10}  {}", stated(count))?;
    }
    if !ranking.is_empty() {
        writeln!(out, "parameters, by how much they matter from 0 to 1:")?;
    }
    for &Importance { ref name, importance, low, high, .. } in &ranking {
        writeln!(
            out,
            "  {name:12} {importance:.2}  with hits from {} to {}",
            rounded(low),
            rounded(high)
        )?;
    }
    if manifest.hits == 0 {
        writeln!(
            out,
            "Patterns may still grow from a large disturbance. Linear theory cannot tell: try `feedkill sweep --sample`."
        )?;
    }
    writeln!(out, "files:")?;
    Ok([screened.table()]
        .iter()
        .chain(&figures)
        .try_for_each(|path| writeln!(out, "  {}", path.display()))?)
}

/// Formats a number with four significant digits.
pub(super) fn rounded(value: f64) -> String {
    let value: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}
