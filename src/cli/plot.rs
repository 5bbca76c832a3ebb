//! `feedkill plot`

use std::io::Write;
use std::path::PathBuf;

use super::flags::one_of;
use crate::error::{Error, Result};
use crate::figure::{self, ColourMap, Format, Legend, Naming, Style, View};
use crate::store::{Run, Traces};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A run directory, finished or not
    dir: PathBuf,
    /// The axis that runs across: a parameter, dt, start, replicate or direction
    #[arg(long, short, value_name = "AXIS")]
    x: Option<String>,
    /// The axis that runs up. Every other swept axis gets a panel per value
    #[arg(long, short, value_name = "AXIS")]
    y: Option<String>,
    /// Draw only the cells with this value on an axis, such as dt=0.5
    #[arg(long = "where", value_name = "AXIS=VALUE")]
    only: Vec<String>,
    /// Draw maps of these columns instead, of numbers or of text; on a path, hysteresis plots too
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    column: Vec<String>,
    /// The ends of a heat map's colour bar [default: the least and greatest value, without outliers]
    #[arg(long, value_name = "LOW:HIGH", value_parser = ends, requires = "column", allow_hyphen_values = true)]
    range: Option<[f64; 2]>,
    /// The ends of the axis that runs across
    #[arg(long, value_name = "LOW:HIGH", value_parser = ends, allow_hyphen_values = true)]
    xlim: Option<[f64; 2]>,
    /// The ends of the axis that runs up
    #[arg(long, value_name = "LOW:HIGH", value_parser = ends, allow_hyphen_values = true)]
    ylim: Option<[f64; 2]>,
    /// Head each panel with the value of this expression of the parameters, such as Du/Dv
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    panel_title: Option<String>,
    /// Draw only these figures, such as phase_diagram,atlas
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    figure: Vec<String>,
    /// Draw this one cell's field, spectrum and trajectory instead; in 3D, also write it as a .vti for ParaView
    #[arg(long, value_name = "N")]
    cell: Option<usize>,
    #[command(flatten)]
    curves: CurveFlags,
    /// Where the figures go [default: DIR/figures]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    style: StyleFlags,
}

#[derive(clap::Args)]
pub(super) struct CurveFlags {
    /// Draw the curves that `feedkill continue --trace` wrote here over the map; may be repeated
    #[arg(long, value_name = "DIR")]
    curves: Vec<PathBuf>,
}

impl CurveFlags {
    pub fn read(&self, run: &Run) -> Result<Vec<Traces>> {
        self.curves.iter().map(|dir| Traces::open(dir, &run.spec)).collect()
    }
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Figures")]
pub(super) struct StyleFlags {
    /// One or more formats [default: png]
    #[arg(long, value_parser = one_of::<Format>(), value_delimiter = ',', ignore_case = true)]
    format: Vec<Format>,
    /// In inches, or with a unit: 7.2, 183mm, 8.6cm [default: to suit each figure]
    #[arg(long, value_name = "LENGTH", value_parser = inches, allow_hyphen_values = true)]
    width: Option<f64>,
    /// In inches, or with a unit [default: to suit the width]
    #[arg(long, value_name = "LENGTH", value_parser = inches, allow_hyphen_values = true)]
    height: Option<f64>,
    /// The resolution of PNG files, and of the fields inside SVG and PDF [default: 300]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(30..=2400))]
    dpi: Option<u16>,
    /// A title in place of each figure's own; "" for none
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    /// The label of the axis that runs across
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    xlabel: Option<String>,
    /// The label of the axis that runs up
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    ylabel: Option<String>,
    /// What a parameter, a species or a column is called, such as 'D=diffusivity'; may be repeated [default: its name, with alpha as α]
    #[arg(long, value_name = "NAME=TEXT", value_parser = label)]
    label: Vec<(String, String)>,
    /// Draw the borders between the regions of a phase diagram as curves between its cells
    #[arg(long)]
    smooth: bool,
    /// The colours of fields and heat maps [default: red-blue for Pearson's u, otherwise viridis]
    #[arg(long, value_parser = one_of::<ColourMap>(), value_name = "NAME", alias = "colourmap")]
    colormap: Option<ColourMap>,
    /// How fields are drawn [default: flat]
    #[arg(long, value_enum)]
    style: Option<Surface>,
    /// The size of the axes' labels, in points; all else keeps in proportion [default: 8]
    #[arg(long, value_name = "PT", value_parser = points, allow_hyphen_values = true)]
    font_size: Option<f64>,
    /// The form of the legend [default: auto, which is compact in one column]
    #[arg(long, value_parser = one_of::<Legend>(), ignore_case = true)]
    legend: Option<Legend>,
    /// Leave out the legend. A colour bar stays
    #[arg(long, conflicts_with = "legend")]
    no_legend: bool,
    /// Leave out the caption
    #[arg(long)]
    no_caption: bool,
    /// Leave out the letters on a map
    #[arg(long)]
    no_letters: bool,
    /// Leave out the curves of linear theory
    #[arg(long)]
    no_curves: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Surface {
    /// The colour of the watched species
    Flat,
    /// That colour on a landscape whose height is the activator
    Relief,
}

fn inches(text: &str) -> std::result::Result<f64, String> {
    let units = [("mm", 25.4), ("cm", 2.54), ("in", 1.0), ("", 1.0)];
    let inches = units.iter().find_map(|(unit, per_inch)| {
        Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? / per_inch)
    });
    inches
        .filter(|inches| (2.0..=100.0).contains(inches))
        .ok_or("give 2 to 100 inches, as 7.2, 183mm or 8.6cm; --dpi sets the pixels".into())
}

fn label(text: &str) -> std::result::Result<(String, String), String> {
    let (name, text) = text.split_once('=').ok_or("write NAME=TEXT, such as D=diffusivity")?;
    Ok((name.trim().into(), text.into()))
}

fn points(text: &str) -> std::result::Result<f64, String> {
    let points = text.trim_end_matches("pt").trim().parse().ok();
    points.filter(|points| (4.0..=48.0).contains(points)).ok_or("give 4 to 48 points".into())
}

fn ends(text: &str) -> std::result::Result<[f64; 2], String> {
    let number = |text: &str| text.trim().parse().ok().filter(|value: &f64| value.abs() < 1e100);
    let ends = text.split_once(':').and_then(|(low, high)| Some([number(low)?, number(high)?]));
    ends.filter(|[low, high]| high - low > 1e-100)
        .ok_or("give two numbers, the lower first, as 0:0.002".into())
}

impl StyleFlags {
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    pub fn style(&self) -> Result<Style> {
        let defaults = Style::default();
        let style = Style {
            formats: if self.format.is_empty() { defaults.formats } else { self.format.clone() },
            width: self.width,
            height: self.height,
            dpi: self.dpi.map_or(defaults.dpi, f64::from),
            title: self.title.clone(),
            colours: self.colormap,
            has_relief: self.style == Some(Surface::Relief),
            font_size: self.font_size.unwrap_or(defaults.font_size),
            legend: if self.no_legend {
                Legend::None
            } else {
                self.legend.unwrap_or(defaults.legend)
            },
            has_caption: !self.no_caption,
            has_letters: !self.no_letters,
            has_curves: !self.no_curves,
            is_smooth: self.smooth,
            naming: Naming {
                axes: [self.xlabel.clone(), self.ylabel.clone()],
                labels: self.label.clone(),
            },
        };
        style.check(style.width.unwrap_or(2.0), style.height.unwrap_or(2.0)).map(|()| style)
    }
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let Args { x, y, only, column, range, cell, out: dir, .. } = args;
    let run = Run::open(&args.dir)?;
    let view = View {
        x: x.clone(),
        y: y.clone(),
        only: only.clone(),
        columns: column.clone(),
        range: *range,
        limits: [args.xlim, args.ylim],
        panel_title: args.panel_title.clone(),
        cell: *cell,
        figures: args.figure.clone(),
        dir: dir.clone(),
        traces: args.curves.read(&run)?,
    };
    let figures = figure::draw_run(&run, &args.style.style()?, &view)?;
    Ok(figures.iter().try_for_each(|path| writeln!(out, "{}", path.display()))?)
}

/// Turns an input or layout error in the figures into a warning, because a sweep has succeeded even
/// if its default figures cannot be drawn.
pub(super) fn or_warn(figures: Result<Vec<PathBuf>>) -> Result<Vec<PathBuf>> {
    match figures {
        Err(Error::Input(problem) | Error::Cramped(problem)) => {
            log::warn!("use `feedkill plot` to draw this run: {problem}");
            Ok(Vec::new())
        }
        other => other,
    }
}
