//! What the page knows of each cell: its row, and what the live view needs beside that.

use std::io::{self, Write};

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::domain::Field;
use crate::error::Result;
use crate::expression::Inputs;
use crate::spec::{Nucleus, Retries};
use crate::store::{Column, FieldReader, Kind, Row, Run};
use crate::sweep::Searcher;

/// The columns after `t_end` are measurements, which are rounded to five digits.
const LAST_EXACT: &str = "t_end";

/// The table as JSON: an array for each column that has any value.
pub(super) fn columns(rows: &[Row], columns: &[Column<Row>]) -> io::Result<Vec<u8>> {
    let exact = columns.iter().position(|column| column.name == LAST_EXACT).unwrap_or_default();
    let mut entries = Vec::new();
    for (place, column) in columns.iter().enumerate() {
        let is_rounded = column.kind == Kind::Real && place > exact;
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

/// Each row's outcome, the scale of its named starts, the legs of its growth, and its `Scales` of
/// `run.js`. A profile's `Scales` are the same in every cell, unless a start needs them.
pub(super) fn extras(run: &Run, rows: &[Row], with_scales: bool) -> Result<Value> {
    let outcomes: Value = rows.iter().map(|row| row.drawn_outcome().name()).collect();
    let start_scale = |row: &Row| {
        run.spec.start_scale(row.parameters.values[run.spec.profile?.sizing_diffusivity])
    };
    let start_scales: Vec<Option<f64>> = rows.iter().map(start_scale).collect();
    let fields = run.fields()?;
    let scaled = rows.par_iter().filter(|_| with_scales);
    let searcher = Searcher::new(&run.spec);
    let of_row = |row: &Row| scales(run, &fields, row, searcher.start_of(row)?);
    let scales = scaled.map(of_row).collect::<Result<Vec<_>>>()?;
    let (points, growing) = (run.spec.points(), run.spec.model.growth.map_or(0, |_| rows.len()));
    let legs_of =
        |row: &Row| run.spec.cell_after(&points, row.cell, Retries::default()).retries.legs;
    let legs: Vec<_> = rows[..growing].par_iter().map(legs_of).collect();
    Ok(json!({"outcomes": outcomes, "start_scales": start_scales, "legs": legs, "scales": scales}))
}

fn scales(run: &Run, fields: &FieldReader, row: &Row, nucleus: Option<Nucleus>) -> Result<Value> {
    let (spec, values) = (&run.spec, &row.parameters.values);
    let mut scales = spec.scales(values);
    nucleus.iter().filter(|_| spec.protocol.is_none()).for_each(|it| it.rescale(&mut scales));
    let typical = Inputs { species: &scales.levels, ..spec.inputs(values) };
    let brush = match row
        .features
        .shape
        .edge_width
        .map(|_| fields.field(&[row.cell]).map(Field::extended))
        .transpose()?
    {
        // The brush paints what the cell's own pattern has at its peak, and erases to its ground.
        Some(field) if field.is_finite() => {
            let watched = field.species(spec.watched);
            let mut points: Vec<_> = (0..watched.len()).collect();
            points.sort_unstable_by(|&a, &b| watched[a].total_cmp(&watched[b]));
            [points[0], points[points.len() - 1]]
                .map(|point| field.each_species().map(|values| values[point]).collect())
        }
        _ => scales.background_and_perturbation(spec.watched),
    };
    Ok(json!({
        "background": scales.background(),
        "levels": scales.levels,
        "spans": scales.spans,
        "states": scales.states.iter().map(|state| json!(state.values)).collect::<Value>(),
        "length": scales.length,
        "signed": spec.model.crosses_zero(&typical),
        "ground": brush[0],
        "ink": brush[1],
        "totals": Value::from_iter(spec.model.totals(&spec.inputs(values)).iter().map(|it| json!({"weights": it.weights, "value": it.value}))),
        "nucleus": nucleus.map(rounded),
    }))
}

/// Rounds a profile to the digits that float32 would keep, which halves its text.
fn rounded(mut nucleus: Nucleus) -> Nucleus {
    let rises = nucleus.structure.iter_mut().flat_map(|it| it.profile.iter_mut().flatten());
    rises.for_each(|rise| *rise = format!("{rise:.6e}").parse().unwrap_or(*rise));
    nucleus
}
