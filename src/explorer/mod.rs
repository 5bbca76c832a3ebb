//! `explorer.html`: one page that holds a run's table, thumbnails of its fields and a live view.

mod assets;
mod thumbnails;

use std::io::{self, Write};
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};
use strum::VariantArray;

use crate::classify::Outcome;
use crate::domain::{Boundary, narrowed};
use crate::error::{Result, WithPath, bad_input};
use crate::figure::{ColourMap, hex, is_pearsons, outcome_colour};
use crate::gray_scott::{self, DV, PRESETS, Protocol, U_RANGE, figure_3};
use crate::spec::{Spec, Start, read_field};
use crate::store::{Column, Kind, Row, Run, write_whole};

pub(crate) const FILE: &str = "explorer.html";
/// Columns that the page needs to the last digit. The rest are rounded to five.
const EXACT: [&str; 6] = ["F", "k", "Du", "Dv", "dt", "t_end"];
/// Stored starts are embedded while they have at most this many points in all.
const START_POINTS: usize = 1 << 18;

/// The protocol of a sweep that the page's live view can repeat.
fn protocol(spec: &Spec) -> Result<Protocol> {
    let is_plain = gray_scott::is_plain(&spec.model)
        && spec.grid.boundary != Boundary::Dirichlet
        && spec.free_axes().count() == spec.dt_axis()
        && spec.dt_axis() == gray_scott::PARAMETERS.len();
    let is_drawable = |start: &Start| !matches!(start, Start::Noise | Start::Init);
    let fits = (is_plain || spec.is_spatial_map())
        && spec.starts.iter().all(is_drawable)
        && !spec.values_of(spec.dt_axis()).is_empty();
    spec.protocol.filter(|_| fits).ok_or_else(|| {
        bad_input!(
            "the explorer runs only Gray-Scott, with its own four parameters and starts, a given dt and no fixed walls; draw this run with `feedkill plot`"
        )
    })
}

pub(crate) fn write(run: &Run, title: Option<&str>) -> Result<PathBuf> {
    let protocol = protocol(&run.spec)?;
    let (rows, path) = (run.rows()?, run.dir.join(FILE));
    if rows.is_empty() {
        return Err(bad_input!(
            "no cell of {} has finished yet; let its sweep run on",
            run.dir.display()
        ));
    }
    let title = title.unwrap_or(if is_pearsons(&run.spec, &rows) {
        "Pearson's map of the Gray-Scott model"
    } else {
        "A Gray-Scott sweep"
    });
    let mut data = describe(run, protocol, &rows, title);
    data["cells"] =
        packed(&columns(&rows, &run.schema.columns).writing(&path)?).writing(&path)?.into();
    data["thumbnails"] = thumbnails::of(run, &rows)?;
    data["stored_starts"] = stored_starts(run);

    let escaped = title.replace('&', "&amp;").replace('<', "&lt;");
    // Inside a script element, nothing but "<" can end the text.
    let (data, script) = (data.to_string().replace('<', "\\u003c"), assets::SCRIPTS.join("\n"));
    let mut parts = assets::PAGE.split("{{");
    let mut page = parts.next().unwrap_or_default().to_owned();
    for (name, rest) in parts.filter_map(|part| part.split_once("}}")) {
        let fillings = [
            ("title", &escaped[..]),
            ("style", assets::STYLE),
            ("data", &data),
            ("script", &script),
        ];
        page.extend(
            fillings
                .into_iter()
                .filter(|filling| filling.0 == name)
                .map(|filling| filling.1)
                .chain([rest]),
        );
    }
    write_whole(&path, &run.dir, |file| file.write_all(page.as_bytes()))?;
    Ok(path)
}

/// Everything but the cells and the fields.
fn describe(run: &Run, protocol: Protocol, rows: &[Row], title: &str) -> Value {
    let regimes = Outcome::all().map(|outcome| {
        json!({
            "name": outcome.name(),
            "letter": outcome.letter(),
            "words": outcome.words(),
            "colour": hex(outcome_colour(outcome)),
        })
    });
    let presets = PRESETS.map(|preset| {
        json!({
            "name": preset.name,
            "feed": preset.feed,
            "kill": preset.kill,
            "start": preset.start.to_string(),
            "seed": preset.seed.to_string(),
        })
    });
    let maps = ColourMap::VARIANTS
        .iter()
        .map(|map| (map.to_string(), BASE64_STANDARD.encode(map.table().as_flattened()).into()));
    let marks = figure_3::points().iter().map(
        |point| json!({"feed": point.rates.feed, "kill": point.rates.kill, "regime": point.label}),
    );
    // Only a path's commands name the run, and they must find it from any folder.
    let dir = run.spec.is_path().then(|| std::path::absolute(&run.dir).ok()).flatten();
    json!({
        "title": title,
        "dir": dir.map(|dir| dir.display().to_string()),
        "complete": run.manifest.complete,
        "spec": run.spec.to_json(),
        "seed": run.spec.seed.to_string(),
        "cells_per_point": run.spec.cells_per_point(),
        "square_side": protocol.settings().square_side,
        "start_scales": start_scales(run, protocol, rows),
        "regimes": regimes.collect::<Value>(),
        "presets": presets,
        "colour_maps": maps.collect::<Map<_, _>>(),
        "u_range": U_RANGE,
        "pearson_points": if is_pearsons(&run.spec, rows) { marks.collect() } else { json!([]) },
        "shaders": assets::SHADERS.iter().map(|&(name, source)| (name.to_owned(), source.into())).collect::<Map<_, _>>(),
    })
}

/// Each Dv whose built-in starts are scaled, with its scale.
fn start_scales(run: &Run, protocol: Protocol, rows: &[Row]) -> Vec<[f64; 2]> {
    let mut dvs: Vec<_> =
        rows.iter().map(|row| row.parameters.values[DV]).filter(|_| run.spec.scale_start).collect();
    dvs.sort_by(f64::total_cmp);
    dvs.dedup();
    dvs.into_iter().filter_map(|dv| Some([dv, protocol.start_scale(dv)?])).collect()
}

/// The table as JSON: an array for each column that has any value.
fn columns(rows: &[Row], columns: &[Column<Row>]) -> io::Result<Vec<u8>> {
    let mut entries = Vec::new();
    for column in columns {
        let is_rounded = column.kind == Kind::Real && !EXACT.contains(&&column.name[..]);
        let values: Vec<_> = rows.iter().map(|row| column.get(row)).collect();
        if values.iter().all(Value::is_null) {
            continue;
        }
        let mut text = format!("{}:", json!(column.name)).into_bytes();
        for (index, value) in values.iter().enumerate() {
            text.push(if index == 0 { b'[' } else { b',' });
            match value.as_f64().filter(|_| is_rounded) {
                Some(number) => write!(text, "{number:.4e}")?,
                None => serde_json::to_writer(&mut text, value)?,
            }
        }
        text.push(b']');
        entries.push(text);
    }
    Ok([&b"{"[..], &entries.join(&b','), b"}"].concat())
}

/// Gzip, then base 64.
fn packed(bytes: &[u8]) -> io::Result<String> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(3));
    encoder.write_all(bytes)?;
    Ok(BASE64_STANDARD.encode(encoder.finish()?))
}

/// The starts that are fields, by name, as float32. One that has since been moved is left out.
fn stored_starts(run: &Run) -> Value {
    let fields = run.spec.starts.iter().filter_map(|start| {
        let field = match start {
            Start::Noise | Start::Init | Start::Arrangement(_) | Start::Picture(_) => return None,
            Start::File(path) => read_field(path, &run.spec.model.species),
            Start::Cell(dir, cell) => {
                Run::open(dir).and_then(|earlier| earlier.fields()?.field(&[*cell]))
            }
        };
        let values = narrowed(&field.ok().filter(|field| field.mesh == run.spec.grid.mesh)?.values);
        Some((start.to_string(), BASE64_STANDARD.encode(bytemuck::cast_slice(&values)).into()))
    });
    Value::Object(fields.take(START_POINTS / run.spec.grid.mesh.points()).collect())
}
