//! `feedkill match`

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::plot::{StyleFlags, or_warn};
use crate::cli::json::beside;
use crate::domain::Field;
use crate::error::{Result, bad_input};
use crate::examine::Frames;
use crate::figure::{self, Query, View};
use crate::lookalikes::{self, MAX_SIMILAR_DISTANCE, Match};
use crate::store::Run;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A PNG or JPEG file, or a .npy file of one species. Crop away its frame and labels
    picture: PathBuf,
    /// A run directory, finished or not
    dir: PathBuf,
    /// The species that the picture shows [default: the one that fits best, with the watched one favoured]
    #[arg(long, value_name = "NAME")]
    species: Option<String>,
    /// Take the dark parts of the picture to be the high values
    #[arg(long)]
    invert: bool,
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
    let (style, name) = (args.style.style()?, args.picture.display());
    let mut frames = Frames::read(&args.picture, None, false)?;
    let run = Run::open(&args.dir)?;
    if args.invert {
        frames.invert();
    }
    let descriptor = frames.descriptor(&name.to_string())?;
    let only = args.species.as_ref().map(|name| run.spec.model.species_named(name)).transpose();
    let (only, rows) = (only.map_err(|why| bad_input!("--species: {why}"))?, run.rows()?);
    let matches = lookalikes::ranked(&run, &rows, &descriptor, only)?;
    if matches[0].distance > MAX_SIMILAR_DISTANCE {
        log::warn!(
            "no cell looks much like {name}; crop it to the pattern alone, try --invert, or sweep other values"
        );
    }
    let mut figures = Vec::new();
    if !args.no_figures {
        let field = Field { mesh: frames.mesh, values: frames.last().to_vec() };
        let query = Query { field, picture: frames.picture.as_ref(), matches: &matches };
        let view = View { dir: args.out.clone(), ..View::default() };
        figures = or_warn(figure::draw_matches(&run, &rows, &style, &view, &query))?;
    }

    let (listed, fitting) =
        (&matches[..args.top.min(matches.len())], lookalikes::fitting(&matches));
    if args.json {
        let json = json!({
            "matches": listed.iter().map(|found| to_json(&run, found, matches[0].distance)).collect::<Result<Value>>()?,
            "fitting": fitting.iter().map(|found| found.row.cell).collect::<Value>(),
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
    for Match { row, species, distance } in listed {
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
    let Match { row, species, distance } = found;
    let parameters = run.spec.model.parameters.iter().map(|parameter| &parameter.name[..]);
    let names = ["cell"].into_iter().chain(parameters).chain(["start", "pattern", "regime"]);
    let own = names.filter_map(|name| Some((name, run.schema.column(name)?.get(row))));
    let species = &run.spec.model.species[*species];
    beside(own, json!({"species": species, "distance": distance, "fits": found.fits(best)}))
}
