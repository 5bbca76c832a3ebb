//! The run directory.
//!
//! While a sweep runs, each finished cell's fields are stored and then its row is appended to a
//! journal, so a row always has its fields. The table is written from the journal when the sweep
//! ends or is interrupted. A run's rows are the table's, overlaid by the journal's.

mod checkpoint;
mod fields;
mod files;
mod row;
mod table;
mod writer;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Result, WithPath, bad_input};
use crate::spec::Spec;
pub(crate) use checkpoint::{Checkpoint, Position};
pub(crate) use fields::FieldReader;
pub(crate) use files::write_whole;
pub(crate) use row::{Linear, Row, Status};
pub(crate) use writer::RunWriter;

const FORMAT_VERSION: u32 = 1;
const MANIFEST: &str = "run.json";
pub(crate) const TABLE: &str = "cells.parquet";
pub(crate) const FIELDS: &str = "fields.zarr";
pub(crate) const FIGURES: &str = "figures";
/// Holds the journal, checkpoints and files being written. A finished run has none.
const UNFINISHED: &str = "unfinished";
const JOURNAL: &str = "rows.jsonl";

/// `run.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    format_version: u32,
    /// The release that began the run.
    version: String,
    pub complete: bool,
    #[serde(flatten)]
    pub hardware: Hardware,
    /// What worked on the run before it was resumed on something else.
    earlier_hardware: Vec<Hardware>,
    pub timings: Timings,
    /// A digest of each stored field that the spec names as a start.
    start_digests: Vec<String>,
    spec: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hardware {
    /// `cpu` or `gpu`.
    pub backend: String,
    /// The name of the GPU or the processor.
    pub adapter: String,
    /// The GPU kernel or the instruction set.
    pub kernel: String,
}

/// Totals over every time that the sweep was started, but for those that were killed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Timings {
    pub wall_seconds: f64,
    /// Spent measuring and labelling, summed over threads.
    pub measure_seconds: f64,
    /// Mesh points times time steps.
    pub updates: f64,
}

/// A run directory opened for reading, finished or not.
pub(crate) struct Run {
    pub dir: PathBuf,
    pub manifest: Manifest,
    pub spec: Spec,
}

impl Run {
    pub fn open(dir: &Path) -> Result<Self> {
        let path = dir.join(MANIFEST);
        if !path.exists() {
            return Err(bad_input!("{} holds no {MANIFEST}; name a directory that a sweep wrote", dir.display()));
        }
        let json: Value = serde_json::from_slice(&std::fs::read(&path).reading_input(&path)?).reading_input(&path)?;
        if let Some(version) = json["format_version"].as_u64().filter(|&version| version > FORMAT_VERSION.into()) {
            return Err(bad_input!(
                "{} has format version {version}, and this release reads up to {FORMAT_VERSION}; upgrade feedkill",
                dir.display()
            ));
        }
        let manifest: Manifest = serde_json::from_value(json).reading_input(&path)?;
        let spec = Spec::from_json(&manifest.spec).reading_input(&path)?;
        Ok(Self { dir: dir.to_owned(), manifest, spec })
    }

    /// The finished cells, in order.
    pub fn rows(&self) -> Result<Vec<Row>> {
        let (table, journal) = (self.dir.join(TABLE), self.dir.join(UNFINISHED).join(JOURNAL));
        // Opened first: a sweep that ends meanwhile writes its table before it removes its journal.
        let entries = match File::open(&journal) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            other => Some(BufReader::new(other.reading(&journal)?)),
        };
        let stored: Vec<Row> = if self.manifest.complete || table.exists() { table::read(&table)? } else { Vec::new() };
        let Some(entries) = entries else { return Ok(stored) };
        let mut rows: BTreeMap<_, _> = stored.into_iter().map(|row| (row.cell, row)).collect();
        for line in entries.split(b'\n') {
            // A line cut short by a kill is passed over, and its cell runs again.
            if let Ok(row) = serde_json::from_slice::<Row>(&line.reading(&journal)?) {
                rows.insert(row.cell, row);
            }
        }
        Ok(rows.into_values().collect())
    }

    pub fn fields(&self) -> Result<FieldReader> {
        FieldReader::open(&self.dir.join(FIELDS), self.spec.grid.mesh)
    }
}
