//! `feedkill match`

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::plot::{StyleFlags, or_warn};
use crate::cli::json::beside;
use crate::error::{Result, bad_input};
use crate::examine::Frames;
use crate::figure::{self, Query, View};
use crate::lookalikes::{self, MAX_SIMILAR_DISTANCE, Match, Sought};
use crate::model::Model;
use crate::spec::picture::Picture;
use crate::store::Run;

/// What `match` and `fit` are told of their picture.
#[derive(clap::Args)]
pub(super) struct PictureFlags {
    /// A PNG, JPEG or TIFF file, or a .npy file of one species
    picture: PathBuf,
    /// The species that the picture shows [default: the one that fits best, with the watched one favoured]
    #[arg(long, value_name = "NAME")]
    species: Option<String>,
    /// Take the dark parts of the picture to be the high values [default: only if that fits far better]
    #[arg(long)]
    invert: bool,
}

impl PictureFlags {
    pub fn name(&self) -> String {
        self.picture.display().to_string()
    }

    pub fn read(&self) -> Result<(Sought, Option<Picture>)> {
        let frames = Frames::read(&self.picture, None, false)?;
        Ok((frames.sought(&self.name(), self.invert)?, frames.picture))
    }

    pub fn species(&self, model: &Model) -> Result<Option<usize>> {
        let species = self.species.as_ref().map(|name| model.species_named(name));
        species.transpose().map_err(|why| bad_input!("--species: {why}"))
    }
}

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    picture: PictureFlags,
    /// A run directory, finished or not
    dir: PathBuf,
    /// How many cells are listed
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Draw nothing
    #[arg(long)]
    no_figures: bool,
    /// Where the figure goes [default: DIR/figures]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    style: StyleFlags,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let (style, name) = (args.style.style()?, args.picture.name());
    let ((sought, picture), run) = (args.picture.read()?, Run::open(&args.dir)?);
    let (only, rows) = (args.picture.species(&run.spec.model)?, run.rows()?);
    let matches = lookalikes::ranked(&run, &rows, &sought, only)?;
    if matches[0].is_inverted && !args.picture.invert {
        log::info!(
            "the dark parts of {name} are taken for the high values, since that fits far better"
        );
    }
    if matches[0].distance > MAX_SIMILAR_DISTANCE {
        log::warn!(
            "no cell looks much like {name}; crop it to the pattern alone, or sweep other values"
        );
    }
    let mut figures = Vec::new();
    if !args.no_figures {
        let query = Query { field: &sought.field, picture: picture.as_ref(), matches: &matches };
        let view = View { dir: args.out.clone(), ..View::default() };
        figures = or_warn(figure::draw_matches(&run, &rows, &style, &view, &query))?;
    }

    let (listed, fitting) =
        (&matches[..args.top.min(matches.len())], lookalikes::fitting(&matches));
    if args.json {
        let json = json!({
            "matches": listed.iter().map(|found| to_json(&run, found, matches[0].distance)).collect::<Result<Value>>()?,
            "fitting": fitting.iter().map(|found| found.row.cell).collect::<Value>(),
            "inverted": matches[0].is_inverted,
            "figures": figures.iter().map(|path| path.display().to_string()).collect::<Value>(),
        });
        return Ok(writeln!(out, "{json:#}")?);
    }
    writeln!(
        out,
        "{} of {} patterned cells fit about as well as the best",
        fitting.len(),
        matches.len()
    )?;
    for Match { row, species, distance, .. } in listed {
        let (cell, species) =
            (run.spec.describe_cell(row.cell, &row.parameters), &run.spec.model.species[*species]);
        writeln!(
            out,
            "  {cell}: {}, at distance {distance:.2} as {species}",
            row.outcome().name()
        )?;
    }
    Ok(figures.iter().try_for_each(|path| writeln!(out, "{}", path.display()))?)
}

/// Describes a match as JSON. The cell's number, parameters and labels are keyed by column name.
fn to_json(run: &Run, found: &Match, best: f64) -> Result<Value> {
    let Match { row, species, distance, .. } = found;
    let parameters = run.spec.model.parameters.iter().map(|parameter| &parameter.name[..]);
    let names = ["cell"].into_iter().chain(parameters).chain(["start", "pattern", "regime"]);
    let own = names.filter_map(|name| Some((name, run.schema.column(name)?.get(row))));
    let species = &run.spec.model.species[*species];
    beside(own, json!({"species": species, "distance": distance, "fits": found.fits(best)}))
}
