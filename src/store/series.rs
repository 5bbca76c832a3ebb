//! `series.parquet`: what `--track` records of each cell against time.

use polars::prelude::{DataFrame, PolarsResult};

use super::column::{Column, Kind};
use super::schema::frame_columns;
use super::{Row, Run, SERIES, table};
use crate::error::{Error, Result, WithPath, bad_input, nearest};
use crate::expression::{Formulas, is_name};
use crate::model::Role;
use crate::spec::Spec;

const CELL: &str = "cell";
const TIME: &str = "t";

/// A time, and the value of each observable then.
pub(crate) type Sample = (f64, Vec<Option<f64>>);

#[derive(Clone)]
pub(crate) struct Observable {
    pub name: String,
    pub source: Source,
}

#[derive(Clone)]
pub(crate) enum Source {
    /// A column of the table that a species' values alone give, such as their greatest.
    Level(Column<Row>),
    /// One that needs the shapes of the measured species.
    Shape(Column<Row>),
    /// The mean of an expression.
    Mean(Formulas),
}

impl Observable {
    /// Those that `spec` tracks.
    pub(super) fn all(spec: &Spec) -> Result<Vec<Self>> {
        let mut all: Vec<Self> = Vec::new();
        for item in &spec.track {
            let (name, text) = item.split_once('=').unwrap_or((item, item));
            let name = name.trim().to_owned();
            if ["", CELL, TIME].contains(&&name[..]) || all.iter().any(|other| other.name == name) {
                return Err(bad_input!(
                    "--track: the column \"{name}\" is taken; name this one, as in other={text}"
                ));
            }
            all.push(Self { name, source: Source::read(spec, text.trim())? });
        }
        Ok(all)
    }
}

impl Source {
    fn read(spec: &Spec, text: &str) -> Result<Self> {
        let [levels, shapes] = frame_columns(spec);
        let named = |columns: &[Column<Row>]| columns.iter().find(|it| it.name == text).cloned();
        if let Some(feature) = named(&levels).map(Self::Level).or(named(&shapes).map(Self::Shape)) {
            return Ok(feature);
        }
        let unknown = |error: Error| {
            if !is_name(text) {
                return error;
            }
            let known: Vec<_> = levels.iter().chain(&shapes).map(|it| &it.name[..]).collect();
            let guess = nearest(text, &known).map(|near| format!("did you mean \"{near}\"? "));
            bad_input!(
                "--track: \"{text}\" is no feature of a single frame, and no name of the model; {}Give an expression such as {}^2, or one of: {}",
                guess.unwrap_or_default(),
                spec.model.species[0],
                known.join(", ")
            )
        };
        spec.model.formula(Role::Series, "--track", text).map(Self::Mean).map_err(unknown)
    }
}

impl Run {
    pub(super) fn write_series(&self, rows: impl Iterator<Item = Result<Row>>) -> Result<()> {
        type Line = (usize, Sample);
        let mut columns = vec![
            Column::derived(CELL, Kind::Signed, |(cell, _): &Line| (*cell).into()),
            Column::derived(TIME, Kind::Real, |(_, (time, _)): &Line| (*time).into()),
        ];
        for (index, Observable { name, .. }) in self.schema.observables.iter().enumerate() {
            let value = move |(_, (_, values)): &Line| values.get(index).copied().flatten().into();
            columns.push(Column::derived(name, Kind::Real, value));
        }
        let lines = rows.flat_map(|row| match row {
            Ok(Row { cell, series, .. }) => series.into_iter().map(|it| Ok((cell, it))).collect(),
            Err(error) => vec![Err(error)],
        });
        table::write(&self.ledger, &self.dir.join(SERIES), &columns, lines, &self.manifest.spec)
    }

    /// As [`Self::each_row`], and each has its series.
    pub fn each_whole_row(&self) -> Result<Box<dyn Iterator<Item = Result<Row>>>> {
        let rows = self.each_row()?;
        if self.spec.track.is_empty() || self.journal()?.is_some() {
            return Ok(rows);
        }
        let (path, schema) = (self.dir.join(SERIES), self.schema.clone());
        let lines = table::read_with(&self.ledger, &path.clone(), move |group| {
            lines_of(&group, &schema.observables).reading(&path)
        });
        let mut lines = lines?.peekable();
        Ok(Box::new(rows.map(move |row| {
            let mut row = row?;
            let is_later = |line: &Result<_>| matches!(line, Ok((cell, _)) if *cell > row.cell);
            while let Some((cell, sample)) = lines.next_if(|line| !is_later(line)).transpose()? {
                row.series.extend((cell == row.cell).then_some(sample));
            }
            Ok(row)
        })))
    }
}

fn lines_of(group: &DataFrame, observables: &[Observable]) -> PolarsResult<Vec<(usize, Sample)>> {
    let (cells, times) = (group.column(CELL)?.i64()?, group.column(TIME)?.f64()?);
    let columns = observables.iter().map(|observable| group.column(&observable.name)?.f64());
    let columns = columns.collect::<PolarsResult<Vec<_>>>()?;
    let line = |line: usize| {
        let values = columns.iter().map(|column| column.get(line)).collect();
        Some((cells.get(line)? as usize, (times.get(line)?, values)))
    };
    Ok((0..group.height()).filter_map(line).collect())
}
