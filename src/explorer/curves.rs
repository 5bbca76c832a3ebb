//! The bifurcation curves over a run's plane, for a model that has no closed forms, and those that
//! a continuation has traced.

use serde_json::{Value, json};

use crate::figure::{hex, trace_colours};
use crate::spec::Spec;
use crate::spec::values::Span;
use crate::stability::curves;
use crate::store::{Row, Traces};

/// Each takes a moment to trace, so a run with more slices than this goes without.
const MOST_SLICES: usize = 12;
/// The share of the plane's extent by which they reach beyond its cells.
const MARGIN: f64 = 0.04;

/// The `Slice`s of `run.js`: one for each set of values that the other parameters take.
pub(super) fn slices(spec: &Spec, rows: &[Row]) -> Vec<Value> {
    let [across, up] = spec.plane[..] else { return Vec::new() };
    let others: Vec<_> = spec.free_axes().filter(|axis| !spec.plane.contains(axis)).collect();
    let mut cells: Vec<&Vec<f64>> = Vec::new();
    for values in rows.iter().map(|row| &row.parameters.values) {
        if !cells.iter().any(|known| others.iter().all(|&axis| known[axis] == values[axis])) {
            cells.push(values);
        }
        if cells.len() > MOST_SLICES || spec.model.varies_in_space() {
            return Vec::new();
        }
    }
    let spans = [across, up].map(|axis| {
        let values = rows.iter().map(|row| row.parameters.values[axis]);
        let ends = [f64::min, f64::max].map(|pick| values.clone().fold(f64::NAN, pick));
        Span { ends, is_log: spec.axes[axis].is_log() }
    });
    let place = |shares: [f64; 2]| {
        [0, 1].map(|side| spans[side].at((1.0 + 2.0 * MARGIN) * shares[side] - MARGIN))
    };
    let slice = |cell: &Vec<f64>| {
        let chart = |shares: [f64; 2]| {
            let mut values = cell.clone();
            [values[across], values[up]] = place(shares);
            values
        };
        let lines = curves(&spec.model, &chart).into_iter().map(|curve| {
            json!({"name": curve.kind, "points": curve.places.into_iter().map(place).collect::<Vec<_>>()})
        });
        json!({"values": cell, "lines": lines.collect::<Value>()})
    };
    cells.into_iter().map(slice).collect()
}

/// The `Trace`s of `run.js`.
pub(super) fn traced(spec: &Spec, traces: &[Traces]) -> Vec<Value> {
    let all = || traces.iter().flat_map(|own| own.lines.iter().map(move |line| (own, line)));
    let name = |axis: usize| &spec.axes[axis].name;
    let coloured = all().zip(trace_colours(all().map(|(_, line)| line)));
    let described = coloured.map(|((own, line), colour)| {
        let fixed: Vec<_> = own.fixed.iter().map(|&(axis, value)| (name(axis), value)).collect();
        json!({
            "label": line.name,
            "kind": line.kind.to_string(),
            "colour": hex(colour),
            "plane": own.plane.map(name),
            "fixed": fixed,
            "points": line.points,
        })
    });
    described.collect()
}
