//! `explorer.html`: one page that holds a run's table, thumbnails of its fields and a live view.

mod assets;
mod cells;
mod curves;
mod description;
mod program;
mod thumbnails;

use std::io::{self, Write};
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::error::{Result, WithPath, bad_input};
use crate::profiles::title_of;
use crate::spec::Start;
use crate::store::{EXPLORER, Run, Traces, write_figure};
use program::LiveModel;

/// The name under which a run remembers the [`Additions`] of its page.
const NOTE: &str = "explorer";

/// What the user has asked to see on the page, besides the run.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Additions {
    pub title: Option<String>,
    pub traces: Vec<Traces>,
}

impl Additions {
    /// Those of the page that feedkill last wrote for this run, if it wrote one.
    pub fn of_last_page(run: &Run) -> Option<Self> {
        run.recall(NOTE)
    }
}

pub(crate) fn write(run: &Run, additions: &Additions) -> Result<PathBuf> {
    let Additions { title, traces } = additions;
    let (spec, rows, path) = (&run.spec, run.rows()?, run.dir.join(EXPLORER));
    if rows.is_empty() {
        return Err(bad_input!(
            "no cell of {} has finished yet; let its sweep run on",
            run.dir.display()
        ));
    }
    let title = match title {
        Some(title) => title.to_owned(),
        None if let Some(it) = run.published_map(&rows) => {
            format!("{}'s map of the {} model", it.author, it.title)
        }
        None => format!("A sweep of the {} model", title_of(&spec.model)),
    };
    let program = LiveModel::of(spec)?;
    let needs_scales = program.spatial_ends.is_none()
        || spec.starts.iter().any(|start| start.is_noise() || *start == Start::Init);
    let extras = cells::extras(run, &rows, needs_scales)?;
    let mut data = description::of(run, &rows, &program);
    data["cells"] = cells::columns(&rows, &run.schema.columns)
        .and_then(|it| packed(&it))
        .writing(&path)?
        .into();
    data["extras"] = packed(extras.to_string().as_bytes()).writing(&path)?.into();
    data["traces"] = curves::traced(spec, traces).into();
    data["thumbnails"] = thumbnails::of(run, &rows)?;

    let fillings = [
        ("title", title.replace('&', "&amp;").replace('<', "&lt;")),
        ("style", assets::STYLE.into()),
        // Inside a script element, nothing but "<" can end the text.
        ("data", data.to_string().replace('<', "\\u003c")),
        ("script", program.javascript() + "\n" + &assets::SCRIPTS.join("\n")),
    ];
    let mut parts = assets::PAGE.split("{{");
    let mut page = parts.next().unwrap_or_default().to_owned();
    for (name, rest) in parts.filter_map(|part| part.split_once("}}")) {
        page.extend(
            fillings.iter().filter(|filling| filling.0 == name).map(|filling| &filling.1[..]),
        );
        page += rest;
    }
    run.remember(NOTE, additions)?;
    write_figure(&run.dir, EXPLORER, page.as_bytes())
}

/// Gzip, then base 64.
fn packed(bytes: &[u8]) -> io::Result<String> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(3));
    encoder.write_all(bytes)?;
    Ok(BASE64_STANDARD.encode(encoder.finish()?))
}
