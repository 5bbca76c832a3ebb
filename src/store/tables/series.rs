//! `series.parquet`: what `--track` records of each cell against time.

use polars::prelude::{DataFrame, PolarsResult};

use super::column::{Column, Kind};
use super::observable::{CELL, Observable, TIME};
use super::table;
use crate::error::{Result, WithPath};
use crate::store::{Row, Run, SERIES, Sample};

impl Run {
    pub(crate) fn write_series(&self, rows: impl Iterator<Item = Result<Row>>) -> Result<()> {
        type CellSample = (usize, Sample);
        let mut columns = vec![
            Column::derived(CELL, Kind::Signed, |(cell, _): &CellSample| (*cell).into()),
            Column::derived(TIME, Kind::Real, |(_, (time, _)): &CellSample| (*time).into()),
        ];
        for (index, Observable { name, .. }) in self.schema.observables.iter().enumerate() {
            let value =
                move |(_, (_, values)): &CellSample| values.get(index).copied().flatten().into();
            columns.push(Column::derived(name, Kind::Real, value));
        }
        let lines = rows.flat_map(|row| match row {
            Ok(Row { cell, series, .. }) => series.into_iter().map(|it| Ok((cell, it))).collect(),
            Err(error) => vec![Err(error)],
        });
        table::write(&self.ledger, &self.dir.join(SERIES), &columns, lines, &self.manifest.spec)
    }

    /// Like [`Self::each_row`], but each row includes its time series.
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
