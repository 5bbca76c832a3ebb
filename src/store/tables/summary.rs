//! `summary.parquet`: how an ensemble's runs at each parameter point divide among the outcomes.

use strum::VariantArray;

use super::column::{Column, Kind};
use crate::classify::{Counts, Outcome, Pattern, Regime};
use crate::spec::Spec;
use crate::store::Row;

/// One row of the summary.
#[derive(Clone)]
pub(crate) struct Summary {
    /// The first run of the ensemble, which supplies the parameter values.
    pub first: Row,
    outcomes: Counts,
    regimes: Counts,
    patterns: Counts,
}

impl Summary {
    /// Begins the summary of the ensemble of `first`, without counting that run yet.
    pub fn begun_by(first: &Row) -> Self {
        let [outcomes, regimes, patterns] = [(); 3].map(|()| Counts::default());
        Self { first: first.clone(), outcomes, regimes, patterns }
    }

    /// Counts a run, and returns the number of runs counted so far.
    pub fn add(&mut self, row: &Row) -> usize {
        self.outcomes.add(row.outcome());
        self.regimes.add(row.regime.name.map_or(Outcome::Diverged, Outcome::from));
        self.patterns.add(row.pattern.name.map_or(Outcome::Diverged, Outcome::from));
        self.outcomes.runs()
    }
}

/// Returns the names of the summary's columns that the table of cells does not have.
pub(crate) fn own_names(spec: &Spec) -> Vec<String> {
    let names = shares(spec).into_iter().map(|column| column.name);
    names.filter(|name| name != "regime" && name != "pattern").collect()
}

/// Returns the summary's columns. `of_cells` are the columns of the table of cells, of which the
/// last `notes` came with the listed points.
pub(crate) fn columns(spec: &Spec, of_cells: &[Column<Row>], notes: usize) -> Vec<Column<Summary>> {
    let of_first = |column: &Column<Row>| {
        let own = column.clone();
        Column::derived(&column.name, column.kind, move |summary: &Summary| own.get(&summary.first))
    };
    let point = spec.axes.iter().map(|axis| &axis.name[..]).chain(["path_stop"]);
    let point =
        point.filter_map(|name| of_cells.iter().find(|column| column.name == name)).map(of_first);
    let notes = of_cells[of_cells.len() - notes..].iter().map(of_first);
    point.chain(shares(spec)).chain(notes).collect()
}

fn shares(spec: &Spec) -> Vec<Column<Summary>> {
    let commonest = |name: &str, counts: fn(&Summary) -> &Counts| {
        Column::derived(name, Kind::Text, move |it: &Summary| {
            let outcome = counts(it).commonest();
            (outcome != Outcome::Diverged).then(|| outcome.name()).into()
        })
    };
    let share = |outcome: Outcome, counts: fn(&Summary) -> &Counts| {
        let share = move |it: &Summary| counts(it).share(outcome).into();
        Column::derived(format!("share_{}", outcome.name()), Kind::Real, share)
    };
    let is_one_run = spec.has_identical_runs();
    let mut columns =
        vec![Column::derived("runs", Kind::Signed, |it: &Summary| it.outcomes.runs().into())];
    columns.extend(spec.profile.is_some().then(|| commonest("regime", |it| &it.regimes)));
    columns.extend([
        commonest("pattern", |it| &it.patterns),
        Column::derived("share", Kind::Real, |it: &Summary| {
            it.outcomes.share(it.outcomes.commonest()).into()
        }),
        Column::derived("entropy", Kind::Real, move |it: &Summary| {
            (!is_one_run).then(|| it.outcomes.entropy()).into()
        }),
    ]);
    let has_patterns = spec.profile.is_none() || spec.grid.mesh.dimensions() % 2 == 1;
    if spec.profile.is_some() {
        let regimes =
            Regime::VARIANTS.iter().filter(|&&it| !has_patterns || it != Regime::Unclassified);
        columns.extend(regimes.map(|&regime| share(regime.into(), |it| &it.regimes)));
    }
    if has_patterns {
        let patterns =
            Pattern::VARIANTS.iter().filter(|it| spec.grid.mesh.is_solid() || !it.needs_a_solid());
        columns.extend(patterns.map(|&it| share(it.into(), |it| &it.patterns)));
    }
    columns.push(share(Outcome::Diverged, |it| &it.outcomes));
    columns
}
