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
mod contents;
mod copies;
mod fields;
mod figures;
mod files;
mod group;
mod journal;
mod labelling;
mod ledger;
mod lock;
mod manifest;
mod matching;
mod names;
mod observable;
mod record;
mod relabelling;
mod replacing;
mod row;
mod row_columns;
mod run;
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

pub(crate) use branch::BranchWriter;
pub(crate) use checkpoint::Checkpoint;
pub(crate) use column::{Column, Kind};
pub(crate) use fields::FieldReader;
pub(crate) use figures::write_figure;
pub(crate) use journal::{Entry, Journal};
pub(crate) use labelling::peaks;
use ledger::Ledger;
use manifest::{FORMAT_VERSION, refuse_later_format};
pub(crate) use manifest::{Hardware, Manifest, Timings};
use names::{
    CONTINUATION, JOURNAL, MANIFEST, MESHES, SPACE_TIME, SUMMARY, TABLE, TABLES, UNFINISHED,
};
pub(crate) use names::{EXPLORER, FIELDS, FIGURES, SERIES, TRAJECTORIES};
pub(crate) use observable::{Observable, Source};
pub(crate) use row::{Attempts, Direction, LinearTheory, Row, Sample, Status};
pub(crate) use row_columns::feature_name;
pub(crate) use run::Run;
pub(crate) use schema::Schema;
pub(crate) use soundness::{Inspector, damaged_cells};
pub(crate) use space_time::{SpaceTimes, space_time_bytes, space_time_of};
pub(crate) use table::is_parsing_a_table;
pub(crate) use traces::{Trace, Traces};
pub(crate) use upgrade::{comparable_digests, read_request};
pub(crate) use vti::vti;
pub(crate) use writer::RunWriter;
