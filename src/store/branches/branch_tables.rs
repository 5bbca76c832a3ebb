//! The columns of a continuation's tables. `docs/continuation.md` defines them.

use serde_json::Value;

use crate::continuation::{Balloon, BranchSetup, Continuation, Event, Solution};
use crate::store::tables::column::Kind;
use crate::store::tables::column::Kind::{Real, Signed, Text, Truth};

/// A name, a kind, and the values.
type FilledColumn = (String, Kind, Vec<Value>);

/// The columns of `curves.parquet`, which has both parameters.
const BESIDE_BOTH: &str = "curve kind mode description bounds_stability frequency";
/// The columns of the other tables, which have only the parameter that the branch follows.
const BESIDE_FIRST: &str = "point norm eig_re eig_im unstable stable stable_stripe unsure event extent nx error transverse_wavenumber";
const LEVELS: [&str; 4] = ["min", "max", "mean", "centre"];

/// Returns a parameter or a species of `question` that has the name of a built-in column beside it.
pub(crate) fn clashing_name(setup: &BranchSetup) -> Option<&String> {
    let (species, first) = (&setup.spec.model.species, &setup.ranges[0].name);
    let is_among = |name: &String, names: &str| names.split(' ').any(|it| it == name);
    let is_level = first.rsplit_once('_').is_some_and(|(owner, level)| {
        LEVELS.contains(&level) && species.iter().any(|it| it == owner)
    });
    let mut parameters = setup.ranges.iter().map(|range| &range.name);
    (is_level || is_among(first, BESIDE_FIRST))
        .then_some(first)
        .or_else(|| parameters.find(|name| is_among(name, BESIDE_BOTH)))
        .or_else(|| species.iter().find(|name| *name == "point"))
}

fn column<T, V: Into<Value>>(
    name: impl Into<String>,
    kind: Kind,
    rows: &[T],
    get: impl Fn(&T) -> V,
) -> FilledColumn {
    (name.into(), kind, rows.iter().map(|row| get(row).into()).collect())
}

pub(crate) fn branch(Continuation { problem, branch, .. }: &Continuation) -> Vec<FilledColumn> {
    let rows = &branch.solutions;
    let mut columns = vec![
        ("point".into(), Signed, (0..rows.len()).map(Value::from).collect()),
        column(&problem.ranges[0].name, Real, rows, |row| problem.value(&row.point, 0)),
        column("norm", Real, rows, |row| problem.norm(&row.point)),
    ];
    for (species, name) in problem.model.species.iter().enumerate() {
        let levels: Vec<_> = rows.iter().map(|row| problem.levels(&row.point, species)).collect();
        for (index, level) in LEVELS.into_iter().enumerate() {
            columns.push(column(format!("{name}_{level}"), Real, &levels, |levels| levels[index]));
        }
    }
    let event = |row: &Solution| {
        row.event
            .as_ref()
            .map(|event| event.kind.to_string())
            .or(row.is_start.then(|| "start".into()))
    };
    columns.extend([
        column("eig_re", Real, rows, |row| row.leading.re),
        column("eig_im", Real, rows, |row| row.leading.im.abs()),
        column("unstable", Signed, rows, |row| row.unstable),
        column("stable", Truth, rows, Solution::is_stable),
        column("stable_stripe", Truth, rows, |row| row.is_stable_stripe),
        column("unsure", Truth, rows, Solution::is_unsure),
        column("event", Text, rows, event),
        column("extent", Real, rows, |row| problem.extent(&row.point)),
        column("nx", Signed, rows, |row| problem.points(&row.point)),
    ]);
    columns
}

/// Returns the columns that identify an event or its curve.
fn naming<T>(rows: &[T], event: impl Fn(&T) -> &Event) -> [FilledColumn; 4] {
    [
        column("kind", Text, rows, |row| event(row).kind.to_string()),
        column("mode", Signed, rows, |row| event(row).mode_number()),
        column("description", Text, rows, |row| event(row).words()),
        column("bounds_stability", Truth, rows, |row| event(row).bounds_stability),
    ]
}

pub(crate) fn events(Continuation { problem, branch, .. }: &Continuation) -> Vec<FilledColumn> {
    let rows: &Vec<_> = &branch.events().collect();
    let mut columns = vec![
        column("point", Signed, rows, |row| row.0),
        column(&problem.ranges[0].name, Real, rows, |row| problem.value(row.1.point(), 0)),
        column("error", Real, rows, |row| row.1.error),
        column("frequency", Real, rows, |row| Some(row.1.frequency).filter(|&it| it > 0.0)),
        column("transverse_wavenumber", Real, rows, |row| row.1.wavenumber),
    ];
    columns.splice(1..1, naming(rows, |row| row.1));
    columns
}

pub(crate) fn curves(Continuation { problem, curves, .. }: &Continuation) -> Vec<FilledColumn> {
    let numbered = curves.iter().enumerate();
    let rows: &Vec<_> = &numbered
        .flat_map(|(number, curve)| {
            curve.points.iter().map(move |&(at, frequency)| (number, &curve.event, at, frequency))
        })
        .collect();
    let mut columns = vec![column("curve", Signed, rows, |row| row.0)];
    columns.extend(naming(rows, |row| row.1));
    columns.extend(
        [0, 1].map(|side| column(&problem.ranges[side].name, Real, rows, |row| row.2[side])),
    );
    columns.push(column("frequency", Real, rows, |row| Some(row.3).filter(|&it| it > 0.0)));
    columns
}

pub(crate) fn balloon(Balloon { range, stretches, .. }: &Balloon) -> Vec<FilledColumn> {
    vec![
        column("wavenumber", Real, stretches, |row| row.wavenumber),
        column(format!("{}_low", range.name), Real, stretches, |row| row.ends[0]),
        column(format!("{}_high", range.name), Real, stretches, |row| row.ends[1]),
    ]
}
