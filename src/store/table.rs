//! Parquet tables. A row's serialised fields become its columns.

use std::fs::File;
use std::io;
use std::path::Path;

use polars::prelude::{AnyValue, Column, DataFrame, KeyValueMetadata, ParquetReader, ParquetWriter, SerReader};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::files::write_whole;
use crate::error::{Result, WithPath};

/// The key of the spec in a table's metadata.
const SPEC_KEY: &str = "feedkill.spec";

/// A column being filled. Its type follows from its name, since all of its values may be null.
enum Values {
    Signed(Vec<Option<i64>>),
    Unsigned(Vec<Option<u64>>),
    Text(Vec<Option<String>>),
    Real(Vec<Option<f64>>),
}

impl Values {
    fn named(name: &str) -> Self {
        match name {
            "cell" | "replicate" => Self::Signed(Vec::new()),
            "seed" => Self::Unsigned(Vec::new()),
            "start" | "status" | "regime" | "runner_up" | "reason" | "family" | "dynamics" | "linear_region" => {
                Self::Text(Vec::new())
            }
            _ => Self::Real(Vec::new()),
        }
    }

    fn push(&mut self, value: &Value) {
        match self {
            Self::Signed(values) => values.push(value.as_i64()),
            Self::Unsigned(values) => values.push(value.as_u64()),
            Self::Text(values) => values.push(value.as_str().map(str::to_owned)),
            Self::Real(values) => values.push(value.as_f64()),
        }
    }

    fn into_column(self, name: &str) -> Column {
        match self {
            Self::Signed(values) => Column::new(name.into(), values),
            Self::Unsigned(values) => Column::new(name.into(), values),
            Self::Text(values) => Column::new(name.into(), values),
            Self::Real(values) => Column::new(name.into(), values),
        }
    }
}

pub(super) fn write<T: Serialize>(path: &Path, scratch: &Path, rows: &[T], spec: &Value) -> Result<()> {
    let mut columns: Vec<(String, Values)> = Vec::new();
    for row in rows {
        let row = serde_json::to_value(row).writing(path)?;
        for (index, (name, value)) in row.as_object().into_iter().flatten().enumerate() {
            if index == columns.len() {
                columns.push((name.clone(), Values::named(name)));
            }
            columns[index].1.push(value);
        }
    }
    let columns = columns.into_iter().map(|(name, values)| values.into_column(&name)).collect();
    let mut frame = DataFrame::new(rows.len(), columns).writing(path)?;
    let metadata = KeyValueMetadata::from_static(vec![(SPEC_KEY.into(), spec.to_string())]);
    write_whole(path, scratch, |file| {
        let writer = ParquetWriter::new(&mut *file).with_key_value_metadata(Some(metadata));
        writer.finish(&mut frame).map_err(io::Error::other)?;
        io::Write::flush(file)?;
        file.get_ref().sync_all()
    })
}

pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let mut frame = ParquetReader::new(File::open(path).reading(path)?).finish().reading(path)?;
    frame.rechunk_mut();
    let mut columns: Vec<_> =
        frame.columns().iter().map(|column| (column.name().as_str(), column.as_materialized_series().iter())).collect();
    let mut next_row = || {
        let entries = columns.iter_mut().map(|(name, values)| {
            let value = match values.next() {
                Some(AnyValue::Int64(value)) => value.into(),
                Some(AnyValue::UInt64(value)) => value.into(),
                Some(AnyValue::Float64(value)) => value.into(),
                Some(AnyValue::String(value)) => value.into(),
                _ => Value::Null,
            };
            ((*name).to_owned(), value)
        });
        serde_json::from_value(Value::Object(entries.collect::<Map<_, _>>())).reading(path)
    };
    (0..frame.height()).map(|_| next_row()).collect()
}
