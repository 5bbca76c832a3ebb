//! `feedkill stability`

mod point;
mod ranges;

use std::io::Write;
use std::path::PathBuf;

use super::flags::SettingFlags;
use super::plot::StyleFlags;
use crate::error::{Result, bad_input};
use crate::figure;
use crate::model::Parameters;
use crate::profile::MAP_AXES;
use crate::spec::settings::THEORY;
use crate::spec::values::{Span, Values};
use crate::spec::{Axis, Spec};
use crate::stability::Analysis;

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
    point: SettingFlags<THEORY>,
    #[command(flatten)]
    style: StyleFlags,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let spec = &args.point.request()?.draft(None)?;
    spec.check_signs()?;
    if spec.model.varies_in_space() {
        return Err(bad_input!("the model varies in space, so it has no uniform states; give each parameter one value with --set").into());
    }
    let style = args.style.style()?;
    let ranges = ranges(spec);
    let first = |axis: &Axis| axis.values.first().copied().or_else(|| axis.given.as_ref()?.least());
    let values: Vec<_> =
        spec.axes[..spec.dt_axis()].iter().map(|axis| first(axis).unwrap_or(f64::NAN)).collect();
    let cell = Parameters::new(spec.model.derive(&spec.inputs(&values)), 0.0);
    let lacking = spec.free_axes().filter(|&axis| values[axis].is_nan()).count();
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
            let analysis = analyse(spec, &cell)?;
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

/// The parameters that have more than one value, each with its two ends.
fn ranges(spec: &Spec) -> Vec<(usize, Span)> {
    let span = |axis: usize| match &spec.axes[axis].given {
        Some(Values::Span(span)) => Some((axis, *span)),
        _ if spec.axes[axis].values.len() < 2 => None,
        _ => {
            let values = spec.axes[axis].values.iter().copied();
            let ends = [values.clone().reduce(f64::min)?, values.reduce(f64::max)?];
            Some((axis, Span { ends, is_log: spec.axes[axis].is_log() }))
        }
    };
    spec.free_axes().filter_map(span).collect()
}

fn analyse(spec: &Spec, cell: &Parameters) -> Result<Analysis> {
    spec.admit_diffusion(&cell.values)?;
    Ok(match spec.profile {
        Some(profile) => profile.theory.analysis(&cell.values),
        None => Analysis::new(&spec.model, &cell.values, spec.watched),
    })
}
