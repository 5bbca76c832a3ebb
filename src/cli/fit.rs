//! `feedkill fit`

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::flags::SettingFlags;
use super::matching::PictureFlags;
use super::messages::{Display, ProgressPrinter};
use super::plot::{StyleFlags, or_warn};
use super::running::HardwareFlags;
use super::screen::rounded;
use super::signals::Watch;
use crate::figure::{self, Query};
use crate::fit::{BY_CHANCE, Estimate, Fit, Question};
use crate::spec::settings::FIT;
use crate::spec::values;
use crate::store::write_figure;
use crate::sweep::{CHECKPOINT_EVERY, Existing, Options};

#[derive(clap::Args)]
#[command(
    after_help = "Give each parameter to fit as a range, such as --set K=0.01:0.3 --set D=log:5:200."
)]
pub(super) struct Args {
    #[command(flatten)]
    picture: PictureFlags,
    /// The run directory to write or resume
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The width of the pattern in the picture, in the model's units of length. The wavelength then counts too
    #[arg(long, value_name = "LENGTH", value_parser = values::positive, allow_hyphen_values = true)]
    picture_width: Option<f64>,
    /// The number of cells to simulate [default: 60 for each parameter]
    #[arg(long, value_name = "CELLS")]
    budget: Option<usize>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Replace the run in --out
    #[arg(long)]
    overwrite: bool,
    /// Draw nothing
    #[arg(long)]
    no_figures: bool,
    /// How progress is shown on stderr
    #[arg(long, value_enum, default_value_t)]
    progress: Display,
    #[command(flatten)]
    settings: SettingFlags<FIT>,
    #[command(flatten)]
    hardware: HardwareFlags,
    #[command(flatten)]
    style: StyleFlags,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let hardware = args.hardware.preference();
    let _ = rayon::ThreadPoolBuilder::new().num_threads(hardware.threads()).build_global();
    let (style, (sought, picture)) = (args.style.style()?, args.picture.read()?);
    let mut question =
        Question::new(args.settings.request()?, sought, args.budget, args.picture_width)?;
    question.species = args.picture.species(&question.first_round()?.model)?;
    let stop = Arc::default();
    let signals = Watch::start(&stop)?;
    let options = Options {
        existing: if args.overwrite { Existing::Overwrite } else { Existing::Resume },
        hardware,
        checkpoint_every: CHECKPOINT_EVERY,
        observer: &ProgressPrinter::new(args.progress),
        round_of: None,
        stop: &stop,
    };
    let fit = question.fit(&args.out, &options)?;
    signals.end();
    if !fit.resembles {
        log::warn!(
            "in these ranges the model makes nothing like {}, so no parameter is constrained; crop the picture to its pattern, {}or try other ranges or another model",
            args.picture.name(),
            if args.picture_width.is_some() {
                "check --picture-width, since the wavelengths must agree too, "
            } else {
                ""
            }
        );
    } else if let Some(best) = fit.matches().first().filter(|it| it.distance > BY_CHANCE) {
        log::warn!(
            "the best field differs from the picture {:.1} times as much as chance explains, so the intervals say only where the model comes nearest to it",
            best.distance
        );
    }
    let query =
        Query { field: &question.sought.field, picture: picture.as_ref(), matches: &fit.matches() };
    let figures =
        if args.no_figures { Vec::new() } else { or_warn(figure::draw_fit(&fit, &query, &style))? };
    let mut json = to_json(&fit);
    let stored = write_figure(&args.out, "fit.json", format!("{json:#}\n").as_bytes())?;
    if args.json {
        json["figures"] = figures.iter().map(|path| path.display().to_string()).collect();
        return Ok(writeln!(out, "{json:#}")?);
    }
    writeln!(
        out,
        "{} cells were simulated, and {} have a pattern",
        fit.rows.len(),
        query.matches.len()
    )?;
    if let Some(best) = query.matches.first() {
        let (spec, shade) = (&fit.run.spec, if fit.is_inverted { "dark" } else { "bright" });
        let species = &spec.model.species[fit.species];
        writeln!(out, "the picture is read as {species}, {shade} where that is high")?;
        writeln!(
            out,
            "the best is cell {}: {}, at distance {:.2}",
            best.row.cell,
            best.row.outcome().name(),
            best.distance
        )?;
    }
    for Estimate { name, best, interval, is_constrained, .. } in
        fit.estimates.iter().filter(|_| fit.resembles)
    {
        let ([low, high], best) = (interval.map(rounded), best.map(rounded).unwrap_or_default());
        let remark = if *is_constrained { "" } else { "; the picture does not constrain it" };
        writeln!(out, "  {name} = {best}, with the 90% interval {low} to {high}{remark}")?;
    }
    Ok(super::report::files(&fit.run, &[vec![stored], figures].concat(), out)?)
}

fn to_json(fit: &Fit) -> Value {
    let parameters = fit.estimates.iter().map(
        |Estimate { name, best, interval: [low, high], is_constrained, .. }| {
            (name, json!({"best": best, "low": low, "high": high, "constrained": is_constrained}))
        },
    );
    let best = fit.matches().into_iter().next();
    json!({
        "parameters": Value::from_iter(parameters),
        "resembles": fit.resembles,
        "cells": fit.rows.len(),
        "best_cell": best.as_ref().map(|it| it.row.cell),
        "distance": best.map(|it| it.distance),
        "species": fit.run.spec.model.species[fit.species],
        "inverted": fit.is_inverted,
    })
}
