//! `summary.parquet`: how an ensemble's runs at each parameter point divide among the outcomes.

use serde_json::Value;

use super::column::{Column, Kind};
use super::{Row, Schema};
use crate::classify::{Counts, Outcome};
use crate::spec::Spec;

/// One row of the summary.
#[derive(Clone)]
pub(super) struct Summary {
    /// One of the runs that are counted.
    pub first: Row,
    pub counts: Counts,
}

/// The column in which a cell's outcome stands.
pub(super) fn outcome_column(spec: &Spec) -> &'static str {
    if spec.is_gray_scott() { "regime" } else { "outcome" }
}

/// The columns that the table of cells does not have.
pub(super) fn own_names(spec: &Spec) -> Vec<String> {
    let names = shares(spec).into_iter().map(|column| column.name);
    names.filter(|name| name != outcome_column(spec)).collect()
}

pub(super) fn columns(spec: &Spec, schema: &Schema) -> Vec<Column<Summary>> {
    let of_first = |column: &Column<Row>| {
        let own = column.clone();
        Column::derived(&column.name, column.kind, move |summary: &Summary| own.get(&summary.first))
    };
    let point = spec.axes.iter().map(|axis| &axis.name[..]).chain(["path_stop"]);
    let point = point.filter_map(|name| schema.column(name)).map(of_first);
    let notes = schema.columns[schema.columns.len() - schema.notes..].iter().map(of_first);
    point.chain(shares(spec)).chain(notes).collect()
}

fn shares(spec: &Spec) -> Vec<Column<Summary>> {
    let is_one_run = spec.has_identical_runs();
    let mut columns = vec![
        Column::derived("runs", Kind::Signed, |it: &Summary| it.counts.runs().into()),
        Column::derived(outcome_column(spec), Kind::Text, |it: &Summary| {
            match it.counts.commonest() {
                Outcome::Diverged => Value::Null,
                outcome => outcome.name().into(),
            }
        }),
        Column::derived("share", Kind::Real, |it: &Summary| {
            it.counts.share(it.counts.commonest()).into()
        }),
        Column::derived("entropy", Kind::Real, move |it: &Summary| {
            (!is_one_run).then(|| it.counts.entropy()).into()
        }),
    ];
    for outcome in Outcome::all(spec.is_gray_scott()) {
        let share = move |it: &Summary| it.counts.share(outcome).into();
        columns.push(Column::derived(format!("share_{}", outcome.name()), Kind::Real, share));
    }
    columns
}
