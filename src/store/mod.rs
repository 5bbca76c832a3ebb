//! The run directory.
//!
//! While a sweep runs, each finished cell's fields are stored and then its row is appended to a
//! journal, so a row always has its fields. The table is written from the journal now and then, and
//! at the end, when the journal is removed. Every file is written through a [`Ledger`], which records
//! its digest, and is checked against that before it is parsed, replaced or removed.

mod adoption;
mod branch;
mod branch_tables;
mod checkpoint;
mod checksums;
mod chunks;
mod column;
mod copies;
mod fields;
mod figures;
mod files;
mod journal;
mod labelling;
mod ledger;
mod lock;
mod matching;
mod record;
mod replacing;
mod row;
mod schema;
mod series;
mod shard;
mod soundness;
mod space_time;
mod summary;
mod table;
mod traces;
mod upgrade;
mod vti;
mod writer;
mod zarr;

use std::fs::File;
use std::io::ErrorKind;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::domain::{Field, Mesh};
use crate::error::{Result, WithPath, bad_input};
use crate::profile::{Profile, PublishedPoint};
use crate::spec::{Numbering, Spec};
pub(crate) use branch::BranchWriter;
pub(crate) use checkpoint::Checkpoint;
pub(crate) use column::{Column, Kind};
pub(crate) use fields::FieldReader;
use fields::Group;
pub(crate) use figures::write_figure;
pub(crate) use journal::{Entry, Journal};
pub(crate) use labelling::peaks;
use ledger::Ledger;
pub(crate) use row::{Attempts, Direction, Linear, Row, Status};
pub(crate) use schema::{Schema, feature_name};
pub(crate) use series::{Observable, Sample, Source};
pub(crate) use soundness::{Inspector, damaged_cells};
pub(crate) use space_time::{SpaceTimes, space_time_of};
pub(crate) use table::is_parsing_a_table;
pub(crate) use traces::{Trace, Traces};
pub(crate) use upgrade::read_request;
pub(crate) use vti::vti;
pub(crate) use writer::RunWriter;

const FORMAT_VERSION: u32 = 3;
const MANIFEST: &str = "run.json";
const TABLE: &str = "cells.parquet";
pub(crate) const FIELDS: &str = "fields.zarr";
const MESHES: &str = "meshes";
pub(crate) const SERIES: &str = "series.parquet";
const SPACE_TIME: &str = "space_time.zarr";
const SUMMARY: &str = "summary.parquet";
pub(crate) const TRAJECTORIES: &str = "trajectories.zarr";
pub(crate) const FIGURES: &str = "figures";
pub(crate) const EXPLORER: &str = "explorer.html";
const TABLES: [&str; 3] = [TABLE, SUMMARY, SERIES];
/// Holds the journal and the checkpoints, of which a finished run has none.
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

impl Manifest {
    fn text(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }
}

/// Refuses the manifest at `path` if it is of a later format than `known`, whose files this release
/// might take for damaged.
fn refuse_later_format(path: &Path, known: u32) -> Result<()> {
    let json: Option<Value> =
        std::fs::read(path).ok().and_then(|it| serde_json::from_slice(&it).ok());
    match json.and_then(|json| json["format_version"].as_u64()) {
        Some(version) if version > known.into() => Err(bad_input!(
            "{} has format version {version}, and this release reads up to {known}; upgrade feedkill",
            path.display()
        )),
        _ => Ok(()),
    }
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
    ledger: Arc<Ledger>,
}

impl Run {
    pub fn open(dir: &Path) -> Result<Self> {
        let (path, ledger) = (dir.join(MANIFEST), Ledger::of_results(dir));
        if !ledger.holds(&path) && dir.join(branch::MANIFEST).exists() {
            return Err(bad_input!(
                "{} is a continuation, and no run; give it to --curves, or for other figures of its own, run its command again with the figure flags",
                dir.display()
            ));
        }
        if !ledger.holds(&path) {
            return Err(bad_input!(
                "{} holds no {MANIFEST}; name a directory that a sweep wrote",
                dir.display()
            ));
        }
        refuse_later_format(&path, FORMAT_VERSION)?;
        let mut manifest: Manifest =
            serde_json::from_slice(&ledger.read_checked(&path)?).reading_input(&path)?;
        upgrade::upgrade_spec(&mut manifest.spec);
        let spec = Spec::from_json(&manifest.spec).reading_input(&path)?;
        Self::new(ledger.into(), manifest, spec)
    }

    fn new(ledger: Arc<Ledger>, manifest: Manifest, spec: Spec) -> Result<Self> {
        let dir = ledger.root.clone();
        let spec = Spec { numbering: manifest.numbering.clone().into(), ..spec };
        if !spec.fits_numbering() {
            return Err(bad_input!(
                "the numbering in {} is not that of its spec",
                dir.join(MANIFEST).display()
            ));
        }
        let schema = Arc::new(Schema::of_stored(
            &spec,
            upgrade::refined_by_regimes(&spec, manifest.format_version),
        )?);
        Ok(Self { dir, manifest, schema, spec, ledger })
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
            other => Journal::new(&path, other.reading(&path)?, self).map(Some),
        }
    }

    /// The finished cells, in order, read as they are asked for.
    pub fn each_row(&self) -> Result<Box<dyn Iterator<Item = Result<Row>>>> {
        let table = self.dir.join(TABLE);
        Ok(match self.journal()? {
            Some(journal) => Box::new(journal.into_rows()),
            None if self.manifest.complete || self.ledger.holds(&table) => {
                Box::new(table::read(&self.ledger, &table, &self.schema)?)
            }
            None => Box::new(std::iter::empty()),
        })
    }

    pub fn rows(&self) -> Result<Vec<Row>> {
        let rows = self.each_row()?.collect::<Result<Vec<_>>>()?;
        self.lack_of_rows(rows.len()).inspect(|lack| log::warn!("{lack}"));
        Ok(rows)
    }

    /// Whether the run has this table or group, which it should have. If not, the user is warned.
    pub fn has(&self, name: &str) -> bool {
        let path = self.dir.join(name);
        let is_there = path.exists() || self.ledger.copy_of(&path).exists();
        if !is_there {
            log::warn!("{} is missing, so whatever shows it is left out", path.display());
        }
        is_there
    }

    /// The model's profile, if `rows` hold every point of its published map.
    pub fn published_map(&self, rows: &[Row]) -> Option<&'static Profile> {
        let has = |point: &PublishedPoint| {
            rows.iter().any(|row| row.parameters.values.starts_with(&point.place))
        };
        self.spec.profile.filter(|profile| (profile.published)().iter().all(has))
    }

    /// The tables and the arrays that the run has.
    pub fn results(&self) -> Vec<PathBuf> {
        let arrays = self.groups().into_iter().map(|group| group.name);
        let names = self.tables().into_iter().map(String::from).chain(arrays);
        let top = |name: String| self.dir.join(name.split('/').next().unwrap_or_default());
        let mut paths: Vec<_> = names.map(top).filter(|path| path.exists()).collect();
        paths.dedup();
        paths
    }

    /// The names of the tables that the run should have.
    fn tables(&self) -> Vec<&'static str> {
        let has_summary = self.spec.ensemble_size() > 1 && self.spec.shard.is_none();
        let wanted = TABLES.into_iter().zip([true, has_summary, !self.spec.track.is_empty()]);
        wanted.filter_map(|(name, is_wanted)| is_wanted.then_some(name)).collect()
    }

    /// The Zarr groups that the run should have.
    fn groups(&self) -> Vec<Group> {
        let spec = &self.spec;
        let mut groups = vec![Group::of_species(spec, FIELDS, spec.grid.mesh)];
        groups.extend(self.other_meshes().map(|mesh| Group::on_mesh(spec, mesh)));
        groups.extend(space_time::group(spec));
        groups.extend(
            (spec.frames() > 0).then(|| Group::of_species(spec, TRAJECTORIES, spec.grid.mesh)),
        );
        groups
    }

    /// The meshes that have a group of their own.
    fn other_meshes(&self) -> impl Iterator<Item = Mesh> + use<> {
        let mesh = |name: &str| {
            let sides = name.strip_suffix(".zarr")?.split('x').map(|side| side.parse().ok());
            let sides: Vec<NonZero<u16>> = sides.collect::<Option<_>>()?;
            let mesh =
                Mesh::from([0, 1, 2].map(|axis| sides.get(axis).map_or(1, |it| it.get().into())));
            (format!("{mesh}.zarr") == name).then_some(mesh)
        };
        let (folder, species) = (self.dir.join(MESHES), self.spec.model.species.clone());
        let names = files::names_in(&folder);
        let has_arrays =
            move |name: &String| species.iter().any(|it| folder.join(name).join(it).exists());
        names.filter(has_arrays).filter_map(move |name| mesh(&name))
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
