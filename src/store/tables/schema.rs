//! The columns of a run's table: each one's name, its type, and its place in a [`Row`].

use serde_json::Value;

use super::column::Column;
use super::row_columns::{
    attempts, frame_columns, identity, label, linear, motion, notes, studies,
};
use super::summary;
use crate::error::{Result, bad_input};
use crate::spec::Spec;
use crate::store::upgrade::upgrade_row;
use crate::store::{Observable, Row};

/// The key of a line of the journal that holds a series. No column can have this name.
const SERIES_KEY: &str = "(series)";

pub(crate) struct Schema {
    pub columns: Vec<Column<Row>>,
    /// How many of the columns, at the end, are the notes of a list of points.
    pub(crate) notes: usize,
    /// The default row, into which the columns are read.
    pub blank: Row,
    pub observables: Vec<Observable>,
    /// The final time of every cell, or `None` if the cells differ in it.
    pub(crate) time: Option<f64>,
    /// A name that two columns would both have had.
    clash: Option<String>,
    spec: Spec,
}

impl Schema {
    /// Fails if a parameter or a species would take the name of another column.
    pub fn of(spec: &Spec) -> Result<Self> {
        let schema = Self::of_stored(spec, false)?;
        match &schema.clash {
            Some(name) => Err(bad_input!(
                "two columns of the table would be named {name}; rename that parameter or species"
            )),
            None => Ok(schema),
        }
    }

    /// Builds the schema of a stored run. A parameter or a species may have a name that a later
    /// release gave to a column. The later of the two columns then gets `_` appended.
    pub(crate) fn of_stored(spec: &Spec, has_letters_on_a_line: bool) -> Result<Self> {
        let mut columns = [
            identity(spec),
            attempts(),
            label(spec),
            linear(spec),
            frame_columns(spec).concat(),
            motion(spec),
            studies(spec),
        ]
        .concat();
        let (mut taken, mut clash) = (summary::own_names(spec), None);
        for column in &mut columns {
            while taken.contains(&column.name) {
                clash.get_or_insert(column.name.clone());
                column.name.push('_');
            }
            taken.push(column.name.clone());
        }
        let notes = notes(spec, taken);
        let count = notes.len();
        columns.extend(notes);
        let is_plane = matches!(spec.grid.mesh.dimensions(), 0 | 2) || has_letters_on_a_line;
        let blank = Row::blank(spec, spec.profile.is_some() && is_plane);
        let time = (!spec.automatic.time && spec.swept_axis("time").is_none()).then_some(spec.time);
        let observables = Observable::all(spec)?;
        Ok(Self { columns, notes: count, blank, observables, time, clash, spec: spec.clone() })
    }

    pub fn column(&self, name: &str) -> Option<&Column<Row>> {
        self.columns.iter().find(|column| column.name == name)
    }

    /// Builds a row from the values of its columns. `value_of` returns null for an absent column.
    pub(crate) fn read(
        &self,
        mut value_of: impl FnMut(usize, &str) -> Value,
    ) -> serde_json::Result<Row> {
        let mut row = self.blank.clone();
        for (index, column) in self.columns.iter().enumerate() {
            column.set(&mut row, value_of(index, &column.name))?;
        }
        upgrade_row(&mut row, &self.spec);
        Ok(row)
    }

    /// Formats a row as JSON for the journal. The notes of listed points are left out, because the
    /// spec holds them.
    pub(crate) fn to_line(&self, row: &Row) -> String {
        let own = &self.columns[..self.columns.len() - self.notes];
        let entries = own.iter().map(|column| (&column.name[..], column.get(row)));
        let series = (!row.series.is_empty()).then(|| (SERIES_KEY, serde_json::json!(row.series)));
        Value::from_iter(entries.chain(series)).to_string()
    }

    pub(crate) fn read_line(&self, line: &[u8]) -> serde_json::Result<Row> {
        let mut entries: serde_json::Map<_, _> = serde_json::from_slice(line)?;
        let mut take = |name: &str| entries.get_mut(name).map(Value::take).unwrap_or_default();
        let series: Option<_> = serde_json::from_value(take(SERIES_KEY))?;
        Ok(Row { series: series.unwrap_or_default(), ..self.read(|_, name| take(name))? })
    }
}
