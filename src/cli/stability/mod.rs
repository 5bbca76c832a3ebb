//! `feedkill stability`

mod point;
mod ranges;

use std::io::Write;
use std::path::PathBuf;

use super::flags::SettingFlags;
use super::plot::StyleFlags;
use crate::error::bad_input;
use crate::figure;
use crate::model::Parameters;
use crate::profile::MAP_AXES;
use crate::spec::settings::{STATES, THEORY};

#[derive(clap::Args)]
#[command(
    after_help = "Give one parameter as LOW:HIGH for the bifurcations along it, or two for the curves in their plane."
)]
pub(super) struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Draw the point's dispersion curves, or a plane's linear regions, into this directory
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    point: SettingFlags<{ THEORY | STATES }>,
    #[command(flatten)]
    style: StyleFlags,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let spec = &args.point.request()?.draft(None)?;
    let cell = Parameters::new(spec.first_parameters()?, 0.0);
    let (style, ranges) = (args.style.style()?, spec.parameter_ranges());
    let lacking = spec.free_axes().filter(|&axis| cell.values[axis].is_nan()).count();
    let mut figures = Vec::new();
    match (&ranges[..], &args.out) {
        ([], Some(dir))
            if lacking == 2
                && !args.json
                && let Some(profile) = spec.profile =>
        {
            figures = figure::draw_map_regions(dir, profile, &cell.values, &style)?;
        }
        _ if lacking > 0 => {
            return Err(bad_input!("give a point with --feed and --kill, a --model, or --out DIR alone for the map of linear regions").into());
        }
        ([], dir) => {
            let analysis = spec.analysis(&cell.values)?;
            if let Some(dir) = dir {
                if let Some(profile) = spec.profile {
                    figures = figure::draw_map_regions(dir, profile, &cell.values, &style)?;
                }
                figures.extend(figure::draw_dispersion(
                    dir,
                    spec,
                    &cell.values,
                    &analysis,
                    &style,
                )?);
            }
            match args.json {
                true => writeln!(out, "{:#}", point::to_json(spec, &cell, &analysis)?)?,
                false => point::report(spec, &cell, &analysis, out)?,
            }
        }
        (&[line], None) => ranges::along(spec, &cell.values, line, args.json, out)?,
        (&[across, up], dir) => {
            if let Some(dir) = dir {
                let plane = if spec.profile.is_some() && up.0 == MAP_AXES[1] {
                    [up, across]
                } else {
                    [across, up]
                };
                figures = figure::draw_regions(dir, spec, &cell.values, plane, &style)?;
            }
            ranges::over(spec, &cell.values, [across, up], args.json, out)?;
        }
        _ => {
            return Err(bad_input!(
                "give ranges to at most two parameters, and with --out to two or none"
            )
            .into());
        }
    }
    Ok(figures
        .iter()
        .filter(|_| !args.json)
        .try_for_each(|path| writeln!(out, "{}", path.display()))?)
}
