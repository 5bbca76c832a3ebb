//! What is printed about the bifurcations along one parameter, or in the plane of two.

use std::io::Write;

use serde_json::{Value, json};

use super::point::{beside, precise};
use crate::error::Result;
use crate::spec::Spec;
use crate::spec::values::Span;
use crate::stability::{Bifurcation, Curve, Threshold, curves, thresholds};

type Range = (usize, Span);

/// The parameters at each place of the unit square.
fn chart<'a>(values: &'a [f64], ranges: &'a [Range]) -> impl Fn([f64; 2]) -> Vec<f64> + Sync + 'a {
    move |shares| {
        let mut values = values.to_vec();
        ranges.iter().zip(shares).for_each(|(&(axis, span), share)| values[axis] = span.at(share));
        values
    }
}

/// `own`, with the free parameters that are not ranged over.
fn with_fixed(spec: &Spec, values: &[f64], ranges: &[Range], own: Value) -> Result<Value> {
    let fixed = spec.free_axes().filter(|&axis| ranges.iter().all(|range| range.0 != axis));
    let (names, values): (Vec<_>, Vec<_>) =
        fixed.map(|axis| (&spec.axes[axis].name, values[axis])).unzip();
    beside(names.into_iter(), &values, own)
}

pub(super) fn along(
    spec: &Spec,
    values: &[f64],
    range: Range,
    as_json: bool,
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    let (name, span) = (&spec.axes[range.0].name, range.1);
    let found = thresholds(&spec.model, &chart(values, &[range]));
    if as_json {
        let entry = |&Threshold { kind, place, q, frequency }: &Threshold| {
            let own = json!({"kind": kind, "wavenumber": q, "frequency": frequency});
            beside([name].into_iter(), &[span.at(place[0])], own)
        };
        let own = json!({"bifurcations": found.iter().map(entry).collect::<Result<Value>>()?});
        return Ok(writeln!(out, "{:#}", with_fixed(spec, values, &[range], own)?)?);
    }
    for &Threshold { kind, place, q, frequency } in &found {
        write!(out, "{kind:6} at {name} = {}", precise(span.at(place[0])))?;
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
    ranges: [Range; 2],
    as_json: bool,
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    let names = ranges.map(|(axis, _)| &spec.axes[axis].name);
    let found = curves(&spec.model, &chart(values, &ranges));
    let place = |shares: &[f64; 2]| [0, 1].map(|side| ranges[side].1.at(shares[side]));
    if as_json {
        let entry = |curve: &Curve| json!({"kind": curve.kind, "points": Value::from_iter(curve.places.iter().map(place))});
        let own = json!({"plane": names, "curves": Value::from_iter(found.iter().map(entry))});
        return Ok(writeln!(out, "{:#}", with_fixed(spec, values, &ranges, own)?)?);
    }
    for Curve { kind, places } in &found {
        let [from, to] =
            [places[0], places[places.len() - 1]].map(|end| place(&end).map(|value| value as f32));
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
