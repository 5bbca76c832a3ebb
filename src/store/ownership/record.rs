//! The file that lists what feedkill has written, with the means to recognise each file.
//!
//! It is a log of JSON lines, each with a checksum, in which a later line for a path replaces an
//! earlier one. A line is appended before its file appears, so a kill leaves no file unlisted.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::checksums::{passes_checksum, sha256, with_checksum};
use super::files::{append, is_shared, sync, temporary};
use crate::store::arrays::shard::ShardFile;

/// The log is rewritten once it has more than `2 * files + SPARE_LINES` lines.
const SPARE_LINES: usize = 256;

/// How a file is recognised as the one that feedkill wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Proof {
    /// The file has one of these digests. There are two while a new version replaces the old.
    Whole { sha256: Vec<String> },
    /// The file grows in place, and each of its chunks has a checksum.
    Shard(ShardFile),
    /// The file grows in place, and each of its lines has a checksum.
    Journal,
}

impl Proof {
    pub fn of_whole(file: &File) -> io::Result<Self> {
        Ok(Self::Whole { sha256: vec![sha256(file)?] })
    }

    /// Returns whether `file` matches this proof. A file that cannot be read does not.
    pub fn holds_for(&self, file: &mut File) -> bool {
        match self {
            Self::Whole { sha256: known } => sha256(file).is_ok_and(|found| known.contains(&found)),
            Self::Shard(shard) => shard.is_intact(file).unwrap_or(false),
            Self::Journal => BufReader::new(file)
                .split(b'\n')
                .all(|line| line.is_ok_and(|line| line.is_empty() || passes_checksum(&line))),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct LogLine {
    /// The path relative to the directory, with `/` between its parts.
    path: String,
    /// This is `None` once the file has been removed.
    #[serde(flatten)]
    proof: Option<Proof>,
}

impl LogLine {
    /// Parses a line. Returns `None` if it fails its checksum or names a file outside the
    /// directory.
    fn read(bytes: &[u8]) -> Option<Self> {
        let line: Self = serde_json::from_slice(passes_checksum(bytes).then_some(bytes)?).ok()?;
        let is_inside =
            Path::new(&line.path).components().all(|it| matches!(it, Component::Normal(_)));
        is_inside.then_some(line)
    }

    fn text(path: &str, proof: Option<&Proof>) -> String {
        let line = Self { path: path.into(), proof: proof.cloned() };
        with_checksum(&serde_json::json!(line).to_string()) + "\n"
    }
}

pub(crate) struct Record {
    pub path: PathBuf,
    pub files: BTreeMap<String, Proof>,
    /// Whether the log is unreadable or has a damaged line. Its intact lines still count.
    pub is_damaged: bool,
    lines: usize,
    /// Whether the log is known to have no other links, so that it may be appended to in place.
    is_private: bool,
}

impl Record {
    /// A record that does not exist is empty.
    pub fn read(path: PathBuf) -> Self {
        let bytes = fs::read(&path);
        let is_damaged = bytes.as_ref().is_err_and(|error| error.kind() != ErrorKind::NotFound);
        let mut record =
            Self { path, files: BTreeMap::new(), is_damaged, lines: 0, is_private: false };
        for bytes in bytes.unwrap_or_default().split_inclusive(|&byte| byte == b'\n') {
            match bytes.strip_suffix(b"\n").and_then(LogLine::read) {
                Some(LogLine { path, proof }) => record.remember(path, proof),
                None => record.is_damaged = true,
            }
            record.lines += 1;
        }
        record
    }

    /// Changes a file's entry in memory only. The change reaches the log when that is next
    /// rewritten.
    pub fn remember(&mut self, name: String, proof: Option<Proof>) {
        match proof {
            Some(proof) => self.files.insert(name, proof),
            None => self.files.remove(&name),
        };
    }

    /// Changes a file's entry, and appends the change to the log.
    pub fn log(&mut self, name: String, proof: Option<Proof>) -> io::Result<()> {
        let is_bloated = self.lines > 2 * self.files.len() + SPARE_LINES;
        if is_bloated || !self.is_private && is_shared(&self.path) {
            self.rewrite()?;
        }
        if !self.is_private {
            self.path.parent().map(fs::create_dir_all).transpose()?;
        }
        let mut file = File::options().append(true).create(true).open(&self.path)?;
        append(&mut file, LogLine::text(&name, proof.as_ref()).as_bytes())?;
        (self.lines, self.is_private) = (self.lines + 1, true);
        self.remember(name, proof);
        Ok(())
    }

    /// Replaces the log by one with a line for each file, and returns once that is on the disk.
    pub fn rewrite(&mut self) -> io::Result<()> {
        let folder = self.path.parent().expect("a record lies in a folder");
        let text: String =
            self.files.iter().map(|(name, proof)| LogLine::text(name, Some(proof))).collect();
        let new = temporary(folder, |file| file.write_all(text.as_bytes()))?;
        sync(&new)?;
        new.persist(&self.path)?;
        (self.lines, self.is_private, self.is_damaged) = (self.files.len(), true, false);
        Ok(())
    }
}
