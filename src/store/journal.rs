//! The rows of an unfinished run: one line of JSON each, in the order in which they were finished.
//! A later line for a cell replaces an earlier one. A line that fails its checksum is passed over,
//! and its cell runs again.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ownership::checksums::{has_checksum, passes_checksum, with_checksum};
use super::ownership::files::append;
use super::{Row, Run, Schema};
use crate::classify::Outcome;
use crate::error::{Result, WithPath};
use crate::spec::limits::MAX_CELLS;

/// What a sweep needs to know of a finished cell, without its whole row.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    offset: u64,
    pub outcome: Outcome,
    pub is_verified: bool,
    pub has_lyapunov: bool,
    /// Whether the sweep's final time has been extended beyond the time at which this cell ended.
    is_short: bool,
}

pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    schema: Arc<Schema>,
    entries: Vec<Option<Entry>>,
}

impl Journal {
    /// Indexes `file`, which has been opened from `path`.
    pub(super) fn new(path: &Path, file: File, run: &Run) -> Result<Self> {
        let (schema, mut damaged) = (&run.schema, 0);
        // Before format 3, lines had no checksums.
        let may_lack = |line: &[u8]| run.manifest.format_version < 3 && !has_checksum(line);
        let reader = BufReader::new(file.try_clone().reading(path)?);
        let (mut journal, mut offset) =
            (Self { path: path.to_owned(), file, schema: schema.clone(), entries: Vec::new() }, 0);
        for line in reader.split(b'\n') {
            let line = line.reading(path)?;
            let row = (passes_checksum(&line) || may_lack(&line)).then(|| schema.read_line(&line));
            match row.and_then(|row| row.ok()).filter(|row| row.cell < MAX_CELLS) {
                Some(row) => journal.index(&row, offset),
                None => damaged += usize::from(!line.is_empty()),
            }
            offset += line.len() as u64 + 1;
        }
        if damaged > 0 {
            log::warn!("{} has damaged lines, and their cells count as unfinished", path.display());
        }
        Ok(journal)
    }

    /// Formats a row as a line of the journal. The line break comes first, to end any partial line
    /// that a crash has left.
    pub(super) fn line(schema: &Schema, row: &Row) -> String {
        format!("\n{}", with_checksum(&schema.to_line(row)))
    }

    fn index(&mut self, row: &Row, offset: u64) {
        self.entries.resize(self.entries.len().max(row.cell + 1), None);
        let is_verified = row.refined_metrics.mean.is_some() || row.regime_refined.is_some();
        let has_lyapunov = row.lyapunov.is_some();
        let is_short = self.schema.time.is_some_and(|time| row.ends_before(time));
        self.entries[row.cell] =
            Some(Entry { offset, outcome: row.outcome(), is_verified, has_lyapunov, is_short });
    }

    pub(super) fn append(&mut self, row: &Row) -> Result<()> {
        let line = Self::line(&self.schema, row);
        let end = append(&mut self.file, line.as_bytes()).writing(&self.path)?;
        self.index(row, end + 1);
        Ok(())
    }

    /// Counts a cell as unfinished, until a new row of it is appended.
    pub fn forget(&mut self, cell: usize) {
        self.entries[cell] = None;
    }

    pub fn entry(&self, cell: usize) -> Option<Entry> {
        self.entries.get(cell).copied().flatten()
    }

    /// Returns the cell's entry, unless the cell must run on to a later final time.
    pub fn finished(&self, cell: usize) -> Option<Entry> {
        self.entry(cell).filter(|entry| !entry.is_short)
    }

    /// The cells that have a row, in order.
    pub fn cells(&self) -> impl Iterator<Item = (usize, Entry)> + '_ {
        self.entries.iter().enumerate().filter_map(|(cell, entry)| Some((cell, (*entry)?)))
    }

    pub fn row(&self, entry: Entry) -> Result<Row> {
        let (mut reader, mut line) = (BufReader::with_capacity(4096, &self.file), Vec::new());
        reader
            .seek(SeekFrom::Start(entry.offset))
            .and_then(|_| reader.read_until(b'\n', &mut line))
            .reading(&self.path)?;
        self.schema.read_line(&line).reading(&self.path)
    }

    pub(super) fn into_rows(self) -> impl Iterator<Item = Result<Row>> {
        (0..self.entries.len()).filter_map(move |cell| Some(self.row(self.entry(cell)?)))
    }
}
