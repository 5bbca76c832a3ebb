//! The words under a figure, and in its title.

use std::collections::BTreeSet;

use super::Drawing;
use super::axis::{MapAxis, number};
use super::maps::layout::Layout;
use crate::domain::{Integrator, Numerics, Precision};
use crate::profiles::title_of;
use crate::spec::reading::text;
use crate::spec::values::Values;
use crate::store::Row;

impl Drawing<'_> {
    pub(super) fn outcome_word(&self) -> &'static str {
        if self.run.schema.blank.has_letters { "regime" } else { "pattern" }
    }

    pub(super) fn model_name(&self) -> &str {
        title_of(&self.run.spec.model)
    }

    /// Where a cell lies in the plane, or its first two parameters if there is none.
    pub(super) fn whereabouts(&self, row: &Row) -> String {
        let spec = &self.run.spec;
        let axes =
            spec.plane.iter().copied().chain(spec.free_axes().filter(|_| spec.plane.is_empty()));
        let stated: Vec<_> =
            axes.take(2).map(|axis| MapAxis::Value(axis).stated(row, spec)).collect();
        stated.join(", ")
    }

    /// Every parameter that places a cell in its sweep, each with its value to three digits.
    pub(super) fn placing(&self, row: &Row) -> Vec<String> {
        let spec = &self.run.spec;
        let stated = |axis: usize| {
            let value = row.parameters.values[axis];
            format!(
                "{} = {}",
                spec.axes[axis].name,
                number(format!("{value:.2e}").parse().unwrap_or(value))
            )
        };
        spec.placing_axes().map(stated).collect()
    }

    /// Describes the numerical method and the fixed parameters in a sentence, because a label means
    /// nothing without them.
    pub(super) fn method(&self) -> String {
        self.method_of(self.rows)
    }

    /// Like [`Self::method`], but describes only these `rows`.
    pub(super) fn method_of(&self, rows: &[Row]) -> String {
        let (spec, first) = (&self.run.spec, &rows[0]);
        let is_fixed =
            |axis: &MapAxis| rows.iter().all(|row| axis.of(row, spec) == axis.of(first, spec));
        // The title of a single run says where in the plane it is.
        let is_in_title = |axis: &MapAxis| rows.len() == 1 && axis.is_in_plane(spec);
        let is_unused = |axis: &MapAxis| {
            *axis == MapAxis::Value(spec.dt_axis())
                && rows.iter().all(|row| row.parameters.tolerance.is_some())
        };
        let is_stated = |axis: &MapAxis| {
            !is_unused(axis)
                && !["length", "time"]
                    .iter()
                    .any(|key| spec.swept_axis(key).map(MapAxis::Value) == Some(*axis))
                && matches!(axis, MapAxis::Value(_) | MapAxis::Start)
                && is_fixed(axis)
                && !is_in_title(axis)
        };
        let numbers =
            MapAxis::all(spec).into_iter().filter(is_stated).map(|axis| axis.stated(first, spec));
        let derived = spec.axes.iter().zip(&spec.model.parameters).filter(|(_, it)| !it.is_free);
        let formulas = derived.filter_map(|(axis, _)| {
            let formula = match &axis.given {
                Some(Values::Formula(formula)) => formula.clone(),
                Some(_) => return None,
                None => text(spec.model.file.parameters.get(&axis.name)?),
            };
            Some(format!("{} = {formula}", axis.name))
        });
        let fixed: String = numbers
            .chain(formulas)
            .map(|one| format!(", {}", one.replacen(" = ", "\u{a0}=\u{a0}", 1)))
            .collect();
        let state = if self.run.manifest.complete { "" } else { " The sweep is unfinished." };
        let all = || rows.iter().map(|row| row.numerics);
        let span = |values: Vec<f64>| {
            let [least, most] =
                [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
            if least == most {
                number(least)
            } else {
                let [least, most] =
                    [least, most].map(|end| format!("{end:.2e}").parse().unwrap_or(end));
                format!("{} to {}", number(least), number(most))
            }
        };
        let either = |names: BTreeSet<String>| Vec::from_iter(names).join(" or ");
        let mesh = either(all().map(|it| it.grid.mesh.to_string().replace('x', "×")).collect());
        let scheme = |it: Numerics| match it.integrator {
            Integrator::Euler => format!("{}-point stencil", it.grid.stencil),
            Integrator::Adaptive => format!("adaptive steps of tolerance {}", spec.tolerance()),
            Integrator::Etdrk4 => "spectral ETDRK4".into(),
        };
        let precision = match all().filter(|it| it.precision == Precision::Double).count() {
            0 => "",
            count if count == rows.len() => " in float64",
            _ => ", partly in float64",
        };
        format!(
            "Mesh {mesh}, length {}, {}, {}{precision}{fixed}, time {}.{state}",
            span(all().map(|it| it.grid.length).collect()),
            spec.domain_words(),
            either(all().map(scheme).collect()),
            span(all().map(|it| it.time).collect()),
        )
    }

    /// Returns the caption's sentences on how runs are combined at a place. `what` names the
    /// statistic that is shown, such as "the mean".
    pub(super) fn pooling(&self, layout: &Layout, what: &str) -> String {
        let hidden: Vec<_> = layout.hidden.iter().map(|axis| axis.name(&self.run.spec)).collect();
        let pooled = match layout.pooled() {
            1 => String::new(),
            runs if !hidden.is_empty() => {
                format!(
                    " Each place shows {what} of the points nearest to it, which are {runs} at most."
                )
            }
            runs => format!(" Each place shows {what} of its {runs} runs."),
        };
        let pooled = match layout.has_territories() {
            true => pooled + " Each point stands for the ground that is nearest to it.",
            false => pooled,
        };
        if hidden.is_empty() {
            pooled
        } else {
            format!("{pooled} The points also differ in {}.", hidden.join(", "))
        }
    }
}
