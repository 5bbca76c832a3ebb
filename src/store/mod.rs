//! The run directory.
//!
//! While a sweep runs, each finished cell's fields are stored and then its row is appended to a
//! journal, so a row always has its fields. The table is written from the journal now and then, and
//! at the end, when the journal is removed.

mod branch;
mod branch_tables;
mod checkpoint;
mod chunks;
mod column;
mod fields;
mod files;
mod journal;
mod labelling;
mod matching;
mod replacing;
mod row;
mod schema;
mod series;
mod soundness;
mod space_time;
mod summary;
mod table;
mod traces;
mod vti;
mod writer;
mod zarr;

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::domain::{Field, Mesh};
use crate::error::{Result, WithPath, bad_input};
use crate::spec::{Numbering, Spec};
pub(crate) use branch::BranchWriter;
pub(crate) use checkpoint::Checkpoint;
pub(crate) use column::{Column, Kind};
pub(crate) use fields::FieldReader;
use fields::Group;
pub(crate) use files::{clear_temporaries, write_whole};
pub(crate) use journal::{Entry, Journal};
pub(crate) use labelling::peaks;
pub(crate) use replacing::drawn_figures;
pub(crate) use row::{Attempts, Direction, Linear, Row, Status};
pub(crate) use schema::{Schema, plain_feature};
pub(crate) use series::{Observable, Sample, Source};
pub(crate) use soundness::{Inspector, damaged_cells};
pub(crate) use space_time::{SpaceTimes, space_time_of};
pub(crate) use traces::{Trace, Traces};
pub(crate) use vti::vti;
pub(crate) use writer::RunWriter;

const FORMAT_VERSION: u32 = 2;
const MANIFEST: &str = "run.json";
pub(crate) const TABLE: &str = "cells.parquet";
pub(crate) const FIELDS: &str = "fields.zarr";
pub(crate) const MESHES: &str = "meshes";
pub(crate) const SERIES: &str = "series.parquet";
pub(crate) const SPACE_TIME: &str = "space_time.zarr";
pub(crate) const SUMMARY: &str = "summary.parquet";
pub(crate) const TRAJECTORIES: &str = "trajectories.zarr";
pub(crate) const FIGURES: &str = "figures";
pub(crate) const EXPLORER: &str = "explorer.html";
/// What a run may have of tables and arrays.
pub(crate) const RESULTS: [&str; 7] =
    [TABLE, SUMMARY, SERIES, FIELDS, MESHES, SPACE_TIME, TRAJECTORIES];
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
    /// Whatever else worked on the run: before it was resumed, or on other shards.
    other_hardware: Vec<Hardware>,
    pub timings: Timings,
    /// A digest of each stored field that the spec names as a start.
    pub start_digests: Vec<String>,
    spec: Value,
    #[serde(default, skip_serializing_if = "Numbering::is_plain")]
    numbering: Numbering,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hardware {
    /// `cpu` or `gpu`.
    pub backend: String,
    /// The name of the GPU or the processor.
    pub adapter: String,
    /// The GPU kernels or the instruction set.
    pub kernel: String,
}

impl Hardware {
    /// Joins the names, and the kernels, of several GPUs.
    pub const JOINT: &str = " + ";

    /// What the `run.json` at `path` records, if that is one.
    pub fn recorded_in(path: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    /// The kernels that ran on the GPU or processor of this name, if it took part.
    pub fn kernels_on(&self, name: &str) -> Option<Vec<String>> {
        let mut parts = self.adapter.split(Self::JOINT).zip(self.kernel.split(Self::JOINT));
        let (_, kernels) = parts.find(|(adapter, _)| *adapter == name)?;
        Some(kernels.split(',').map(String::from).collect())
    }
}

impl std::fmt::Display for Hardware {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} ({}, {})", self.adapter, self.backend, self.kernel)
    }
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

impl std::ops::AddAssign for Timings {
    fn add_assign(&mut self, other: Self) {
        self.wall_seconds += other.wall_seconds;
        self.measure_seconds += other.measure_seconds;
        self.updates += other.updates;
    }
}

/// A run directory opened for reading, finished or not.
pub(crate) struct Run {
    pub dir: PathBuf,
    pub manifest: Manifest,
    pub spec: Spec,
    pub schema: Arc<Schema>,
}

impl Run {
    pub fn open(dir: &Path) -> Result<Self> {
        let path = dir.join(MANIFEST);
        if !path.exists() && dir.join(branch::MANIFEST).exists() {
            return Err(bad_input!(
                "{} is a continuation, and no run; give it to --curves, or for other figures of its own, run its command again with the figure flags",
                dir.display()
            ));
        }
        if !path.exists() {
            return Err(bad_input!(
                "{} holds no {MANIFEST}; name a directory that a sweep wrote",
                dir.display()
            ));
        }
        let json: Value = serde_json::from_slice(&std::fs::read(&path).reading_input(&path)?)
            .reading_input(&path)?;
        if let Some(version) =
            json["format_version"].as_u64().filter(|&version| version > FORMAT_VERSION.into())
        {
            return Err(bad_input!(
                "{} has format version {version}, and this release reads up to {FORMAT_VERSION}; upgrade feedkill",
                dir.display()
            ));
        }
        let manifest: Manifest = serde_json::from_value(json).reading_input(&path)?;
        let spec = Spec::from_json(&manifest.spec).reading_input(&path)?;
        Self::new(dir, manifest, spec)
    }

    fn new(dir: &Path, manifest: Manifest, spec: Spec) -> Result<Self> {
        let spec = Spec { numbering: manifest.numbering.clone().into(), ..spec };
        if !spec.fits_numbering() {
            return Err(bad_input!(
                "the numbering in {} is not that of its spec",
                dir.join(MANIFEST).display()
            ));
        }
        let schema = Arc::new(Schema::in_format(&spec, manifest.format_version)?);
        Ok(Self { dir: dir.to_owned(), manifest, schema, spec })
    }

    /// A run of format 1 stays one, with a file for each field.
    fn is_sharded(&self) -> bool {
        self.manifest.format_version > 1
    }

    /// The journal, unless the run has none.
    pub fn journal(&self) -> Result<Option<Journal>> {
        let path = self.dir.join(UNFINISHED).join(JOURNAL);
        match File::open(&path) {
            _ if self.manifest.complete => Ok(None),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            other => Journal::new(&path, other.reading(&path)?, &self.schema).map(Some),
        }
    }

    /// The finished cells, in order, read as they are asked for.
    pub fn each_row(&self) -> Result<Box<dyn Iterator<Item = Result<Row>>>> {
        let table = self.dir.join(TABLE);
        Ok(match self.journal()? {
            Some(journal) => Box::new(journal.into_rows()),
            None if self.manifest.complete || table.exists() => {
                Box::new(table::read(&table, &self.schema)?)
            }
            None => Box::new(std::iter::empty()),
        })
    }

    pub fn rows(&self) -> Result<Vec<Row>> {
        self.each_row()?.collect()
    }

    /// The row of a cell that the user has named.
    pub fn row(&self, cell: usize) -> Result<Row> {
        let found = self.each_row()?.find(|row| row.as_ref().map_or(true, |row| row.cell == cell));
        found.unwrap_or_else(|| {
            Err(bad_input!(
                "{} has no finished cell {cell}; choose one from the `cell` column of its table",
                self.dir.display()
            ))
        })
    }

    pub fn fields(&self) -> Result<FieldReader> {
        FieldReader::open(self, &Group::of_species(&self.spec, FIELDS, self.spec.grid.mesh))
    }

    /// The final fields of the cells that ran on this mesh, as they were.
    pub fn fields_on(&self, mesh: Mesh) -> Result<FieldReader> {
        match mesh == self.spec.grid.mesh {
            true => self.fields(),
            false => FieldReader::open(self, &Group::on_mesh(&self.spec, mesh)),
        }
    }

    /// A finished cell's final field, on its own mesh.
    pub fn field_of(&self, row: &Row) -> Result<Field> {
        self.fields_on(row.numerics.grid.mesh)?.field(&[row.cell])
    }

    pub fn trajectories(&self) -> Result<FieldReader> {
        FieldReader::open(self, &Group::of_species(&self.spec, TRAJECTORIES, self.spec.grid.mesh))
    }
}
