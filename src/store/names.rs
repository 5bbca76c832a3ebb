//! The names of the files and folders in a run directory.

pub(super) const MANIFEST: &str = "run.json";
pub(super) const TABLE: &str = "cells.parquet";
pub(crate) const FIELDS: &str = "fields.zarr";
pub(super) const MESHES: &str = "meshes";
pub(crate) const SERIES: &str = "series.parquet";
pub(super) const SPACE_TIME: &str = "space_time.zarr";
pub(super) const SUMMARY: &str = "summary.parquet";
pub(crate) const TRAJECTORIES: &str = "trajectories.zarr";
pub(crate) const FIGURES: &str = "figures";
pub(crate) const EXPLORER: &str = "explorer.html";
pub(super) const TABLES: [&str; 3] = [TABLE, SUMMARY, SERIES];
/// Holds the journal and the checkpoints, of which a finished run has none.
pub(super) const UNFINISHED: &str = "unfinished";
pub(super) const JOURNAL: &str = "rows.jsonl";
/// The manifest of a continuation, which has a directory of its own.
pub(super) const CONTINUATION: &str = "continuation.json";
/// The manifest of a screen, which has one too.
pub(super) const SCREEN: &str = "screen.json";
