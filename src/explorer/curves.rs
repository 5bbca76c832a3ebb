//! The bifurcation curves over a run's plane, for a model that has no closed forms, and those that
//! a continuation has traced.

use serde_json::{Value, json};

use crate::figure::{hex, trace_colours};
use crate::spec::Spec;
use crate::spec::values::Span;
use crate::store::{Row, Traces};

/// Each takes a moment to trace, so a run with more slices than this goes without.
const MOST_SLICES: usize = 12;
/// The least share of the plane's extent by which they reach beyond its cells.
const MARGIN: f64 = 0.04;

/// The `Curve`s of `run.js` for uniform states, at each set of values that the other parameters take.
pub(super) fn slices(spec: &Spec, rows: &[Row]) -> Vec<Value> {
    let [across, up] = spec.plane[..] else { return Vec::new() };
    let others: Vec<_> = spec.free_axes().filter(|axis| !spec.plane.contains(axis)).collect();
    let mut cells: Vec<&Vec<f64>> = Vec::new();
    for values in rows.iter().map(|row| &row.parameters.values) {
        if !cells.iter().any(|known| others.iter().all(|&axis| known[axis] == values[axis])) {
            cells.push(values);
        }
        if cells.len() > MOST_SLICES || !spec.model.is_homogeneous() {
            return Vec::new();
        }
    }
    let ranges = [across, up].map(|axis| (axis, extent(spec, rows, axis)));
    let name = |axis: usize| &spec.axes[axis].name;
    let (plane, mut lines) = ([across, up].map(name), Vec::new());
    for cell in cells {
        let fixed: Vec<_> = others.iter().map(|&axis| (name(axis), cell[axis])).collect();
        for it in spec.curves_over(cell, ranges) {
            lines.push(
                json!({"kind": it.kind, "plane": plane, "fixed": fixed, "points": it.places}),
            );
        }
    }
    lines
}

/// A range that holds the map's tiles along an axis of the plane. Those of a grid reach half a step
/// beyond its ends, and each of n scattered ones is less than sqrt(2 / n) of the map wide.
fn extent(spec: &Spec, rows: &[Row], axis: usize) -> Span {
    let values = spec.values_of(axis);
    let [first, last] =
        [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
    let is_log = spec.axes[axis].is_log();
    let (low, high) = if first < last {
        let cells = Span { ends: [first, last], is_log };
        let mut nodes: Vec<f64> =
            spec.axes[axis].values.iter().map(|&value| cells.share(value)).collect();
        nodes.sort_by(f64::total_cmp);
        let steps: Vec<f64> = nodes.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let scattered = (2.0 / spec.points().len() as f64).sqrt();
        let reach = |step: Option<&f64>| (step.copied().unwrap_or(scattered) / 2.0).max(MARGIN);
        (cells.at(-reach(steps.first())), cells.at(1.0 + reach(steps.last())))
    } else {
        // The tiles at a single value are about a tenth of it wide, or 1 wide at zero.
        let reach = if first == 0.0 { 0.5 } else { first.abs() / 10.0 };
        (first - reach, last + reach)
    };
    // Below zero, the curves of a positive rate or of a diffusivity would mean nothing.
    let mut lowest = rows[0].parameters.values.clone();
    lowest[axis] = low;
    let stops_short = low <= 0.0 && (first > 0.0 || spec.admit_well_posed(&lowest).is_err());
    let low = if stops_short { first.min(first / 100.0) } else { low };
    Span { ends: [low, high], is_log }
}

/// The `Curve`s of `run.js` for patterns.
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
