//! Parquet tables, written and read a group of rows at a time. A row's serialised fields become
//! its columns.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use polars::prelude::{
    AnyValue, Column, DataFrame, KeyValueMetadata, ParquetReader, ParquetWriter, SerReader,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::files::write_whole;
use crate::error::{Result, WithPath};

/// The key of the spec in a table's metadata.
const SPEC_KEY: &str = "feedkill.spec";
const GROUP_ROWS: usize = 8192;

/// A column being filled. Its type follows from its name, since all of its values may be null.
enum Values {
    Signed(Vec<Option<i64>>),
    Unsigned(Vec<Option<u64>>),
    Truth(Vec<Option<bool>>),
    Text(Vec<Option<String>>),
    Real(Vec<Option<f64>>),
}

/// Whether the column of this name holds numbers.
pub(crate) fn is_numeric(name: &str) -> bool {
    !matches!(Values::named(name), Values::Text(_) | Values::Truth(_))
}

impl Values {
    /// A column that is not one of ours has the type of its `example`.
    fn like(name: &str, example: &Value) -> Self {
        match (Self::named(name), example) {
            (Self::Real(_), Value::String(_)) => Self::Text(Vec::new()),
            (Self::Real(_), Value::Bool(_)) => Self::Truth(Vec::new()),
            (Self::Real(_), number) if number.is_i64() => Self::Signed(Vec::new()),
            (named, _) => named,
        }
    }

    fn named(name: &str) -> Self {
        match name {
            "cell" | "replicate" | "refine_level" | "path_stop" | "runs" => {
                Self::Signed(Vec::new())
            }
            "seed" => Self::Unsigned(Vec::new()),
            "verified" => Self::Truth(Vec::new()),
            "start" | "status" | "regime" | "runner_up" | "reason" | "family" | "dynamics"
            | "caveat" | "linear_region" | "regime_refined" | "direction" => Self::Text(Vec::new()),
            _ => Self::Real(Vec::new()),
        }
    }

    fn push(&mut self, value: &Value) {
        match self {
            Self::Signed(values) => values.push(value.as_i64()),
            Self::Unsigned(values) => values.push(value.as_u64()),
            Self::Truth(values) => values.push(value.as_bool()),
            Self::Text(values) => values.push(value.as_str().map(str::to_owned)),
            Self::Real(values) => values.push(value.as_f64()),
        }
    }

    fn into_column(self, name: &str) -> Column {
        match self {
            Self::Signed(values) => Column::new(name.into(), values),
            Self::Unsigned(values) => Column::new(name.into(), values),
            Self::Truth(values) => Column::new(name.into(), values),
            Self::Text(values) => Column::new(name.into(), values),
            Self::Real(values) => Column::new(name.into(), values),
        }
    }
}

/// A row's columns, in order.
pub(crate) fn columns_of(row: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(row) {
        Ok(Value::Object(columns)) => columns,
        _ => unreachable!("a row is a struct of plain values"),
    }
}

/// Writes `rows`, which have the columns of `template`.
pub(super) fn write<T: Serialize>(
    path: &Path,
    scratch: &Path,
    template: &T,
    mut rows: impl Iterator<Item = Result<T>>,
    spec: &Value,
) -> Result<()> {
    let template = columns_of(template);
    let mut next_group = || {
        let mut columns: Vec<_> =
            template.iter().map(|(name, example)| Values::like(name, example)).collect();
        for row in rows.by_ref().take(GROUP_ROWS) {
            let row = columns_of(&row.map_err(io::Error::other)?);
            columns.iter_mut().zip(row.values()).for_each(|(column, value)| column.push(value));
        }
        let columns: Vec<_> = columns
            .into_iter()
            .zip(template.keys())
            .map(|(values, name)| values.into_column(name))
            .collect();
        DataFrame::new(columns[0].len(), columns).map_err(io::Error::other)
    };
    let metadata = KeyValueMetadata::from_static(vec![(SPEC_KEY.into(), spec.to_string())]);
    write_whole(path, scratch, |file| {
        let mut group = next_group()?;
        let writer = ParquetWriter::new(&mut *file).with_key_value_metadata(Some(metadata));
        let mut writer = writer.batched(group.schema()).map_err(io::Error::other)?;
        while group.height() > 0 {
            writer.write_batch(group.rechunk_mut()).map_err(io::Error::other)?;
            group = next_group()?;
        }
        writer.finish().map_err(io::Error::other)?;
        drop(writer);
        file.flush()?;
        file.get_ref().sync_all()
    })
}

pub(super) fn read<T: DeserializeOwned>(
    path: &Path,
) -> Result<impl Iterator<Item = Result<T>> + use<T>> {
    let (file, path) = (File::open(path).reading(path)?, path.to_owned());
    let len = ParquetReader::new(file.try_clone().reading(&path)?).num_rows().reading(&path)?;
    let group = move |first| {
        let reader = ParquetReader::new(file.try_clone().reading(&path)?)
            .with_slice(Some((first, GROUP_ROWS)));
        rows_of(reader.finish().reading(&path)?).reading(&path)
    };
    let groups = (0..len).step_by(GROUP_ROWS).map(group);
    Ok(groups.flat_map(|rows: Result<Vec<T>>| {
        rows.map_or_else(|error| vec![Err(error)], |rows| rows.into_iter().map(Ok).collect())
    }))
}

fn rows_of<T: DeserializeOwned>(mut frame: DataFrame) -> serde_json::Result<Vec<T>> {
    frame.rechunk_mut();
    let filled = frame.columns().iter().filter(|column| column.null_count() < column.len());
    let mut columns: Vec<_> = filled
        .map(|column| (column.name().as_str(), column.as_materialized_series().iter()))
        .collect();
    let mut next_row = || {
        let entries = columns.iter_mut().map(|(name, values)| {
            let value = match values.next() {
                Some(AnyValue::Int64(value)) => value.into(),
                Some(AnyValue::UInt64(value)) => value.into(),
                Some(AnyValue::Boolean(value)) => value.into(),
                Some(AnyValue::Float64(value)) => value.into(),
                Some(AnyValue::String(value)) => value.into(),
                _ => Value::Null,
            };
            (*name, value)
        });
        T::deserialize(serde::de::value::MapDeserializer::new(entries))
    };
    (0..frame.height()).map(|_| next_row()).collect()
}
