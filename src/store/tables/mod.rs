//! The rows of a run, and the Parquet tables that hold them.

pub(super) mod column;
pub(super) mod labelling;
pub(super) mod observable;
mod relabelling;
pub(super) mod row;
pub(super) mod row_columns;
pub(super) mod schema;
mod series;
mod summary;
pub(super) mod table;
