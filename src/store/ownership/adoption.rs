//! Adds existing result files to the ledger of a directory that has no record of them.
//!
//! Formats 1 and 2 had no record, and a copy of a run may have lost its hidden folder. A file is
//! then adopted as feedkill's only if its path fits the layout of a run and its content shows that
//! feedkill wrote it. A figure's content cannot show that, so figures are never adopted.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files::names_in;
use super::ledger::Ledger;
use super::record::Proof;
use crate::error::{Result, WithPath};
use crate::store::arrays::shard::ShardFile;
use crate::store::arrays::zarr::{METADATA, file_span};
use crate::store::tables::table::SPEC_KEY;
use crate::store::{Checkpoint, JOURNAL, MANIFEST, Manifest, Run, TABLES, UNFINISHED};

/// The names that the coordinates of an array may have.
const COORDINATES: [&str; 6] = ["cell", "point", "time", "z", "y", "x"];

impl Ledger {
    /// Records the digest of `path`, if the file is not yet on record and `is_ours` accepts it.
    pub(crate) fn adopt(
        &self,
        path: &Path,
        is_ours: impl Fn(File) -> io::Result<bool>,
    ) -> Result<()> {
        if self.proof(path).is_some() || !File::open(path).and_then(is_ours).unwrap_or(false) {
            return Ok(());
        }
        self.note(path, File::open(path).and_then(|file| Proof::of_whole(&file)).ok())
    }

    /// Adopts a manifest that has just the bytes which feedkill would write for its content.
    pub(crate) fn adopt_manifest(&self, path: &Path, text: &str) -> Result<()> {
        self.adopt(path, |file| Ok(io::read_to_string(file)? == text))
    }

    /// Adopts a table whose Parquet footer holds `spec` and names Polars as the writer. A table
    /// that another program has saved again has lost the spec, or names that program.
    pub(crate) fn adopt_table(&self, path: &Path, spec: &Value) -> Result<()> {
        let spec = spec.to_string();
        self.adopt(path, |mut file| {
            let mut tail = Vec::new();
            let start = file.metadata()?.len().saturating_sub(spec.len() as u64 + (1 << 16));
            file.seek(SeekFrom::Start(start))?;
            file.read_to_end(&mut tail)?;
            let tail = String::from_utf8_lossy(&tail);
            let after_spec = tail.rsplit_once(&spec).map_or("", |(_, after)| after);
            Ok(tail.contains(SPEC_KEY) && after_spec.contains("Polars") && tail.ends_with("PAR1"))
        })
    }

    /// Adopts the metadata and the coordinates of a Zarr group, and the chunks of its `arrays`.
    /// `span` returns the shard shape of an array, or `None` if the array is not sharded.
    pub(crate) fn adopt_group(
        &self,
        root: &Path,
        arrays: &[String],
        span: impl Fn(&str) -> Option<Vec<usize>>,
    ) -> Result<()> {
        self.adopt(&root.join(METADATA), has_no_attributes)?;
        for array in arrays.iter().map(String::as_str).chain(COORDINATES) {
            let folder = root.join(array);
            self.adopt(&folder.join(METADATA), has_no_attributes)?;
            let paths = chunk_files(&folder).filter(|path| self.proof(path).is_none());
            for path in paths {
                match arrays.iter().any(|it| it == array).then(|| span(array)).flatten() {
                    // A shard that is not intact is adopted too, so that it can be salvaged.
                    Some(span) => {
                        let size = fs::metadata(&path).map_or(0, |found| found.len());
                        let shard = ShardFile::unlabelled(&span, &self.name(&path), size);
                        self.note(&path, Some(Proof::Shard(shard)))?;
                    }
                    None => self.adopt(&path, is_zstd)?,
                }
            }
        }
        Ok(())
    }
}

impl Run {
    /// Adopts the files of this run that are not yet on record. The directory must be locked.
    pub(crate) fn adopt(&self) -> Result<()> {
        let (ledger, unfinished) = (&self.ledger, self.dir.join(UNFINISHED));
        // The tables hold the spec as it was stored, before any upgrade.
        let path = self.dir.join(MANIFEST);
        let stored: Manifest =
            serde_json::from_slice(&ledger.read_checked(&path)?).reading_input(&path)?;
        ledger.adopt_manifest(&path, &stored.text())?;
        for name in TABLES {
            ledger.adopt_table(&self.dir.join(name), &stored.spec)?;
        }
        for group in self.groups() {
            let root = self.dir.join(&group.name);
            let span = |_: &str| {
                let known = group
                    .arrays
                    .iter()
                    .find_map(|it| file_span(ledger, &root, it, group.mesh).ok());
                known.filter(|_| self.is_sharded())
            };
            ledger.adopt_group(&root, &group.arrays, span)?;
        }
        ledger.adopt(&unfinished.join(JOURNAL), |file| {
            let is_row = |line: Vec<u8>| line.is_empty() || self.schema.read_line(&line).is_ok();
            Ok(BufReader::new(file).split(b'\n').all(|line| line.is_ok_and(is_row)))
        })?;
        let is_checkpoint = |name: &String| {
            let (cell, pass) = name.split_once('.').unwrap_or_default();
            let pass = pass.trim_end_matches(|letter: char| letter.is_ascii_digit());
            cell.parse::<usize>().is_ok()
                && ["sweep", "verify", "lyapunov", "retries"].contains(&pass)
        };
        names_in(&unfinished).filter(is_checkpoint).try_for_each(|name| {
            let path = unfinished.join(name);
            ledger.adopt(&path, |_| Ok(Checkpoint::<Value>::parse(&fs::read(&path)?).is_some()))
        })
    }
}

/// The files in `folder` that are named as chunks are, such as `c.3.0.0`.
fn chunk_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_chunk = |name: &String| {
        name.strip_prefix("c.").is_some_and(|it| it.split('.').all(|it| it.parse::<u64>().is_ok()))
    };
    names_in(folder).filter(is_chunk).map(|name| folder.join(name))
}

/// Returns whether this is Zarr metadata to which no user has added attributes. The attribute
/// `_zarrs` is allowed, because format 1 wrote it.
fn has_no_attributes(file: File) -> io::Result<bool> {
    let metadata: Value = serde_json::from_reader(BufReader::new(file))?;
    let mut names = metadata["attributes"].as_object().into_iter().flat_map(|it| it.keys());
    Ok(metadata["zarr_format"] == 3 && names.all(|name| name == "_zarrs"))
}

fn is_zstd(file: File) -> io::Result<bool> {
    zstd::stream::copy_decode(file, io::sink()).map(|()| true)
}
