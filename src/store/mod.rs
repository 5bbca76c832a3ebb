//! The run directory.
//!
//! While a sweep runs, each finished cell's fields are stored and then its row is appended to a
//! journal, so a row always has its fields. The table is written from the journal now and then, and
//! at the end, when the journal is removed. Every file is written through a [`Ledger`], which records
//! its digest, and is checked against that before it is parsed, replaced or removed.

mod arrays;
mod branches;
mod checkpoint;
mod contents;
mod figures;
mod journal;
mod manifest;
mod matching;
mod names;
mod ownership;
mod replacing;
mod run;
mod screen;
mod soundness;
mod tables;
mod upgrade;
mod writer;

pub(crate) use arrays::fields::FieldReader;
pub(crate) use arrays::space_time::{SpaceTimes, space_time_bytes, space_time_of};
pub(crate) use arrays::vti::vti;
pub(crate) use branches::branch::BranchWriter;
pub(crate) use branches::traces::{Trace, Traces};
pub(crate) use checkpoint::Checkpoint;
pub(crate) use figures::write_figure;
pub(crate) use journal::{Entry, Journal};
use manifest::{FORMAT_VERSION, refuse_later_format};
pub(crate) use manifest::{Hardware, Manifest, Timings};
use names::{
    CONTINUATION, JOURNAL, MANIFEST, MESHES, SCREEN, SPACE_TIME, SUMMARY, TABLE, TABLES, UNFINISHED,
};
pub(crate) use names::{EXPLORER, FIELDS, FIGURES, SERIES, TRAJECTORIES};
use ownership::ledger::Ledger;
pub(crate) use run::Run;
pub(crate) use screen::{Hit, ScreenWriter, Screened};
pub(crate) use soundness::{Inspector, damaged_cells};
pub(crate) use tables::column::{Column, Kind};
pub(crate) use tables::labelling::peaks;
pub(crate) use tables::observable::{Observable, Source};
pub(crate) use tables::row::{Attempts, Direction, Discovery, LinearTheory, Row, Sample, Status};
pub(crate) use tables::row_columns::feature_name;
pub(crate) use tables::schema::Schema;
pub(crate) use upgrade::{comparable_digests, read_request};
pub(crate) use writer::RunWriter;
