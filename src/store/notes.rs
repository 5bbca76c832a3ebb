//! The other columns of a list of points, which the tables carry beside their own.

use serde::Serialize;
use serde_json::{Map, Value};

use super::summary::Summary;
use super::{Census, Row, columns_of};
use crate::spec::{Point, Spec, free_name};

pub(crate) struct Notes<'a> {
    spec: &'a Spec,
    points: Vec<Point>,
    /// Each note's name in the spec and in the tables.
    names: Vec<(&'a str, String)>,
}

/// A row of a table, with its point's notes after it.
#[derive(Serialize)]
pub(crate) struct Noted<T> {
    #[serde(flatten)]
    row: T,
    #[serde(flatten)]
    notes: Map<String, Value>,
}

impl<'a> Notes<'a> {
    pub fn of(spec: &'a Spec) -> Self {
        let mut taken = columns_of(&Row::default());
        taken.extend(columns_of(&Summary::new(&Row::default(), &Census::default())));
        let mut names = Vec::new();
        for name in spec.note_names() {
            let is_anothers = |new: &str| new != name && spec.note_names().any(|old| old == new);
            let column = free_name(name, |new| taken.contains_key(new) || is_anothers(new));
            taken.insert(column.clone(), Value::Null);
            names.push((name, column));
        }
        let points = if names.is_empty() { Vec::new() } else { spec.points() };
        Self { spec, points, names }
    }

    pub fn beside<T>(&self, cell: usize, row: T) -> Noted<T> {
        let listed = self.points.get(cell / self.spec.cells_per_point()).and_then(|at| at.listed);
        self.with(row, |name| self.spec.listed[listed?].notes.get(name))
    }

    /// `row` with a value of each note, which shows the type of its column.
    pub fn template<T>(&self, row: T) -> Noted<T> {
        let values = |name| self.spec.listed.iter().filter_map(move |point| point.notes.get(name));
        self.with(row, |name| values(name).find(|value| !value.is_null()))
    }

    fn with<T>(&self, row: T, value: impl Fn(&'a str) -> Option<&'a Value>) -> Noted<T> {
        let entry = |(name, column): &(&'a str, String)| {
            (column.clone(), value(name).cloned().unwrap_or_default())
        };
        Noted { row, notes: self.names.iter().map(entry).collect() }
    }
}
