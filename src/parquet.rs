//! Reading a Parquet table that may be damaged.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use polars::prelude::{AnyValue, PolarsResult};
use serde_json::Value;

use crate::error::{Result, WithPath, bad_input};

/// The number of calls of [`parsed`] that are under way.
static PARSING: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn is_parsing_a_table() -> bool {
    PARSING.load(Ordering::SeqCst) > 0
}

/// Runs `parse` and turns a panic into an error. Polars may panic on a damaged table, and a table
/// that is not on record has not been checked against a digest.
pub(crate) fn parsed<T>(path: &Path, parse: impl FnOnce() -> PolarsResult<T>) -> Result<T> {
    PARSING.fetch_add(1, Ordering::SeqCst);
    let outcome = catch_unwind(AssertUnwindSafe(parse));
    PARSING.fetch_sub(1, Ordering::SeqCst);
    outcome.map_err(|_| bad_input!("{} is damaged", path.display()))?.reading_input(path)
}

/// An entry of a table. A float32 is the shortest decimal that reads back as it.
pub(crate) fn to_json(value: AnyValue) -> Value {
    match value {
        AnyValue::Null => Value::Null,
        AnyValue::UInt64(value) => value.into(),
        AnyValue::Boolean(value) => value.into(),
        AnyValue::Float64(value) => value.into(),
        AnyValue::Float32(value) => value.to_string().parse::<f64>().ok().into(),
        value if value.is_integer() => value.extract::<i64>().into(),
        other => other.str_value().into(),
    }
}
