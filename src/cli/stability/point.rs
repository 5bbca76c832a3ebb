//! The printed report on the uniform steady states at one point of parameter space.

use std::f64::consts::TAU;
use std::io::{self, Write};

use serde_json::{Value, json};

use crate::cli::json::beside;
use crate::error::Result;
use crate::model::Parameters;
use crate::profile::NamedThreshold;
use crate::spec::Spec;
use crate::stability::{Analysis, NamedState, Stability};

fn thresholds(spec: &Spec, cell: &Parameters) -> Vec<NamedThreshold> {
    spec.profile.map_or(Vec::new(), |profile| profile.theory.thresholds(&cell.values))
}

pub(super) fn to_json(spec: &Spec, cell: &Parameters, analysis: &Analysis) -> Result<Value> {
    let Analysis { states, region, wavenumbers, .. } = analysis;
    let state = |NamedState { name, state, stability, peak }: &NamedState| {
        let eigenvalues = state.eigenvalues().into_iter().map(|value| [value.re, value.im]);
        let rows = state.jacobian.row_iter().map(|row| Value::from_iter(row.iter().copied()));
        let own = json!({
            "name": name,
            "stability": stability.to_string(),
            "eigenvalues": Value::from_iter(eigenvalues),
            "jacobian": Value::from_iter(rows),
            "q_max": peak.q,
            "growth_max": peak.growth,
            "growth": Value::from_iter(wavenumbers.iter().map(|&q| state.growth(q))),
        });
        beside(spec.model.species.iter().zip(&state.values), own)
    };
    let thresholds =
        Value::from_iter(thresholds(spec, cell).into_iter().map(|it| (it.key, it.value)));
    let own = json!({
        "region": region,
        "thresholds": thresholds,
        "states": states.iter().map(state).collect::<Result<Value>>()?,
        "wavenumbers": wavenumbers,
    });
    beside(spec.axes[..spec.dt_axis()].iter().map(|axis| &axis.name).zip(&cell.values), own)
}

/// Formats with nine decimals, or with seven significant digits if the value is very small or
/// large.
pub(super) fn precise(value: f64) -> String {
    if value == 0.0 || (1e-4..1e6).contains(&value.abs()) {
        format!("{value:.9}")
    } else {
        format!("{value:.6e}")
    }
}

pub(super) fn report(
    spec: &Spec,
    cell: &Parameters,
    analysis: &Analysis,
    out: &mut dyn Write,
) -> io::Result<()> {
    let stated = spec
        .axes
        .iter()
        .zip(&cell.values)
        .map(|(axis, value)| format!("{} = {value:?}", axis.name));
    writeln!(out, "{}", stated.collect::<Vec<_>>().join(", "))?;
    writeln!(out, "{}: {}\n", analysis.region, analysis.verdict)?;
    let headings: String = spec.model.species.iter().map(|name| format!("{name:13}")).collect();
    writeln!(out, "state   {headings}eigenvalues")?;
    for NamedState { name, state, stability, .. } in &analysis.states {
        let values: String =
            state.values.iter().map(|&value| format!("{:12} ", precise(value))).collect();
        let eigenvalues = state.eigenvalues().into_iter().filter(|value| value.im >= 0.0);
        let eigenvalues = eigenvalues.map(|value| match value.im {
            0.0 => precise(value.re),
            _ => format!("{} +- {}i", precise(value.re), precise(value.im)),
        });
        writeln!(
            out,
            "{name:7} {values}{} ({stability})",
            eigenvalues.collect::<Vec<_>>().join(", ")
        )?;
    }
    writeln!(out)?;
    let base = analysis.base.map(|base| &analysis.states[base]);
    if let Some(NamedState { name, peak, .. }) = base {
        let mode = match peak.q {
            Some(0.0) => "q = 0, the uniform mode".into(),
            Some(q) => format!("q = {}, a wavelength of {}", q as f32, (TAU / q) as f32),
            None => "ever larger q".into(),
        };
        writeln!(out, "On the {name} state, growth peaks at {:+} for {mode}.", peak.growth as f32)?;
    }
    for NamedThreshold { curve, value, .. } in thresholds(spec, cell) {
        if let (Some(curve), Some(value), [first, second, ..]) =
            (curve, value, spec.named_parameters())
        {
            writeln!(
                out,
                "At this {}, the {curve} curve lies at {} = {value:.9}.",
                first.name, second.name
            )?;
        }
    }
    if base.is_none_or(|base| {
        !matches!(base.stability, Stability::Turing | Stability::TuringHopf | Stability::Wave)
    }) {
        writeln!(
            out,
            "Patterns may still grow here from a large disturbance. Linear theory cannot tell: try `feedkill run`."
        )?;
    }
    Ok(())
}
