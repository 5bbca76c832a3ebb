//! The printed report on the bifurcations along one parameter, or in the plane of two.

use std::io::Write;

use serde_json::{Value, json};

use super::point::precise;
use crate::cli::json::beside;
use crate::error::Result;
use crate::spec::{ParameterRange, Spec};
use crate::stability::{Bifurcation, Curve, Threshold};

/// Adds to the JSON object `own` the values of the free parameters that are held fixed.
fn with_fixed(spec: &Spec, values: &[f64], ranges: &[ParameterRange], own: Value) -> Result<Value> {
    let fixed = spec.free_axes().filter(|&axis| ranges.iter().all(|range| range.0 != axis));
    beside(fixed.map(|axis| (&spec.axes[axis].name, values[axis])), own)
}

pub(super) fn along(
    spec: &Spec,
    values: &[f64],
    range: ParameterRange,
    as_json: bool,
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    let (name, found) = (&spec.axes[range.0].name, spec.bifurcations_along(values, range));
    if as_json {
        let entry = |&(value, Threshold { kind, q, frequency, .. }): &(f64, Threshold)| {
            let own = json!({"kind": kind, "wavenumber": q, "frequency": frequency});
            beside([(name, value)], own)
        };
        let own = json!({"bifurcations": found.iter().map(entry).collect::<Result<Value>>()?});
        return Ok(writeln!(out, "{:#}", with_fixed(spec, values, &[range], own)?)?);
    }
    for &(value, Threshold { kind, q, frequency, .. }) in &found {
        write!(out, "{kind:6} at {name} = {}", precise(value))?;
        if let Some(q) = q.filter(|&q| q > 0.0) {
            write!(out, ", q = {}", q as f32)?;
        }
        if matches!(kind, Bifurcation::Hopf | Bifurcation::Wave) {
            write!(out, ", frequency {}", frequency as f32)?;
        }
        writeln!(out)?;
    }
    if found.is_empty() {
        writeln!(
            out,
            "no fold, Hopf, Turing or wave bifurcation was found in this range of {name}"
        )?;
    }
    Ok(())
}

pub(super) fn over(
    spec: &Spec,
    values: &[f64],
    ranges: [ParameterRange; 2],
    as_json: bool,
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    let names = ranges.map(|(axis, _)| &spec.axes[axis].name);
    let found = spec.curves_over(values, ranges);
    if as_json {
        let entry = |curve: &Curve| json!({"kind": curve.kind, "points": curve.places});
        let own = json!({"plane": names, "curves": Value::from_iter(found.iter().map(entry))});
        return Ok(writeln!(out, "{:#}", with_fixed(spec, values, &ranges, own)?)?);
    }
    for Curve { kind, places } in &found {
        let [from, to] =
            [places[0], places[places.len() - 1]].map(|end| end.map(|value| value as f32));
        writeln!(
            out,
            "{kind:6} curve from ({}, {}) = ({}, {}) to ({}, {})",
            names[0], names[1], from[0], from[1], to[0], to[1]
        )?;
    }
    if found.is_empty() {
        writeln!(out, "no fold, Hopf, Turing or wave curve was found in this plane")?;
    }
    Ok(())
}
