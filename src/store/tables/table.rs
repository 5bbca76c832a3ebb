//! Parquet tables, written and read a group of rows at a time.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use polars::prelude::{
    DataFrame, KeyValueMetadata, ParquetCompression, ParquetReader, ParquetWriter, SerReader,
};
use serde_json::Value;

use super::column::{Column, Kind};
use super::summary;
use super::summary::Summary;
use crate::error::{Result, WithPath};
use crate::parquet::{parsed, to_json};
use crate::store::{Ledger, Row, Run, SERIES, SUMMARY, Schema, TABLE};

/// The key of the spec in a table's metadata.
pub(crate) const SPEC_KEY: &str = "feedkill.spec";
const GROUP_ROWS: usize = 8192;

impl Run {
    /// Writes every table of the run. Each call of `rows` must return all rows, with their series.
    pub(crate) fn write_tables_of<R: Iterator<Item = Result<Row>>>(
        &self,
        rows: impl Fn() -> Result<R>,
    ) -> Result<()> {
        if self.tables().contains(&SERIES) {
            self.write_series(rows()?)?;
        }
        self.write_cells(rows()?)
    }

    /// Writes the table of `rows`, and for an ensemble its summary.
    pub(crate) fn write_cells(&self, rows: impl Iterator<Item = Result<Row>>) -> Result<()> {
        let path = self.dir.join(TABLE);
        let rows = rows.map(|row| Ok(Row { series: Vec::new(), ..row? }));
        write(&self.ledger, &path, &self.schema.columns, rows, &self.manifest.spec)?;
        let size = self.spec.ensemble_size();
        if !self.tables().contains(&SUMMARY) {
            return Ok(());
        }
        // A summary is emitted once all cells of its ensemble have been read. In an extended run,
        // those cells need not be consecutive.
        let (mut rows, mut open) = (read(&self.ledger, &path, &self.schema)?, BTreeMap::new());
        let summaries = std::iter::from_fn(|| {
            for row in rows.by_ref() {
                let Ok(row) = row else { return row.err().map(Err) };
                let ensemble = self.spec.numbering.index_of(row.cell) / size;
                let summary = open.entry(ensemble).or_insert_with(|| Summary::begun_by(&row));
                if summary.add(&row) == size {
                    return open.remove(&ensemble).map(Ok);
                }
            }
            open.pop_first().map(|(_, summary)| Ok(summary))
        });
        let columns = summary::columns(&self.spec, &self.schema.columns, self.schema.notes);
        write(&self.ledger, &self.dir.join(SUMMARY), &columns, summaries, &self.manifest.spec)
    }
}

/// Writes a small table from the names, kinds and values of its columns.
pub(crate) fn write_columns(
    ledger: &Ledger,
    path: &Path,
    columns: Vec<(String, Kind, Vec<Value>)>,
    spec: &Value,
) -> Result<()> {
    let rows = 0..columns[0].2.len();
    let column = |(name, kind, values): (String, Kind, Vec<Value>)| {
        Column::derived(name, kind, move |&row: &usize| values[row].clone())
    };
    write(ledger, path, &columns.into_iter().map(column).collect::<Vec<_>>(), rows.map(Ok), spec)
}

fn filled(name: &str, kind: Kind, values: &[Value]) -> polars::prelude::Column {
    use polars::prelude::Column;
    let values = values.iter();
    match kind {
        Kind::Signed => Column::new(name.into(), Vec::from_iter(values.map(Value::as_i64))),
        Kind::Unsigned => Column::new(name.into(), Vec::from_iter(values.map(Value::as_u64))),
        Kind::Truth => Column::new(name.into(), Vec::from_iter(values.map(Value::as_bool))),
        Kind::Text => Column::new(name.into(), Vec::from_iter(values.map(Value::as_str))),
        Kind::Real => Column::new(name.into(), Vec::from_iter(values.map(Value::as_f64))),
    }
}

pub(crate) fn write<T: 'static>(
    ledger: &Ledger,
    path: &Path,
    columns: &[Column<T>],
    mut rows: impl Iterator<Item = Result<T>>,
    spec: &Value,
) -> Result<()> {
    let mut next_group = || {
        let group =
            rows.by_ref().take(GROUP_ROWS).collect::<Result<Vec<_>>>().map_err(io::Error::other)?;
        let fill = |column: &Column<T>| {
            let values: Vec<_> = group.iter().map(|row| column.get(row)).collect();
            filled(&column.name, column.kind, &values)
        };
        DataFrame::new(group.len(), columns.iter().map(fill).collect()).map_err(io::Error::other)
    };
    let metadata = KeyValueMetadata::from_static(vec![(SPEC_KEY.into(), spec.to_string())]);
    ledger.write_with_copy(path, |file| {
        let mut group = next_group()?;
        let mut sink = Sink { file, failure: None };
        // With zstd, setting up a context for each column would take a tenth of a short run.
        let writer = ParquetWriter::new(&mut sink)
            .with_compression(ParquetCompression::Snappy)
            .with_key_value_metadata(Some(metadata));
        let mut writer = writer.batched(group.schema()).map_err(io::Error::other)?;
        while group.height() > 0 {
            writer.write_batch(group.rechunk_mut()).map_err(io::Error::other)?;
            group = next_group()?;
        }
        writer.finish().map_err(io::Error::other)?;
        drop(writer);
        sink.failure.map_or(Ok(()), Err)
    })
}

/// A writer that keeps the first I/O error instead of returning it, because Polars would report a
/// full disk as an error in the format.
struct Sink<W> {
    file: W,
    failure: Option<io::Error>,
}

impl<W: io::Write> io::Write for Sink<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.failure = self.failure.take().or_else(|| self.file.write_all(bytes).err());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn read(
    ledger: &Ledger,
    path: &Path,
    schema: &Arc<Schema>,
) -> Result<impl Iterator<Item = Result<Row>> + use<>> {
    let (name, schema) = (path.to_owned(), schema.clone());
    read_with(ledger, path, move |group| rows_of(group, &schema).reading(&name))
}

/// Returns the rows of a table, calling `decode` on one group of rows at a time.
pub(crate) fn read_with<T, F: Fn(DataFrame) -> Result<Vec<T>>>(
    ledger: &Ledger,
    path: &Path,
    decode: F,
) -> Result<impl Iterator<Item = Result<T>> + use<T, F>> {
    let (file, path) = (ledger.open_checked(path)?, path.to_owned());
    let len = parsed(&path, || ParquetReader::new(file.try_clone()?).num_rows())?;
    let group = move |first| {
        let slice = Some((first, GROUP_ROWS));
        decode(parsed(&path, || ParquetReader::new(file.try_clone()?).with_slice(slice).finish())?)
    };
    let groups = (0..len).step_by(GROUP_ROWS).map(group);
    Ok(groups.flat_map(|rows: Result<Vec<T>>| {
        rows.map_or_else(|error| vec![Err(error)], |rows| rows.into_iter().map(Ok).collect())
    }))
}

pub(crate) fn read_whole(ledger: &Ledger, path: &Path) -> Result<DataFrame> {
    let file = ledger.open_checked(path)?;
    parsed(path, || ParquetReader::new(file).finish())
}

fn rows_of(mut frame: DataFrame, schema: &Schema) -> serde_json::Result<Vec<Row>> {
    frame.rechunk_mut();
    let values_of = |column: &Column<Row>| {
        let stored =
            frame.column(&column.name).ok().filter(|stored| stored.null_count() < stored.len())?;
        Some(stored.as_materialized_series().iter())
    };
    let mut columns: Vec<_> = schema.columns.iter().map(values_of).collect();
    let mut next = |index: usize, _: &str| {
        columns[index].as_mut().and_then(Iterator::next).map_or(Value::Null, to_json)
    };
    (0..frame.height()).map(|_| schema.read(&mut next)).collect()
}
