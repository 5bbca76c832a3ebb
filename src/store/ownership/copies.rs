//! A spare copy of each manifest and table, which is read if the original is edited or damaged.
//!
//! Without it, these files could only be rebuilt by running every cell again.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::files::{Content, sync, temporary};
use super::ledger::{Ledger, PRIVATE};
use super::record::Proof;
use crate::error::{Result, WithPath, bad_input};

/// The files of which the user has been warned, since one command may open a file many times.
static WARNED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

impl Ledger {
    pub(crate) fn copy_of(&self, path: &Path) -> PathBuf {
        self.root.join(PRIVATE).join(self.name(path) + ".copy")
    }

    /// Writes a file and its spare copy. The copy is on the disk and on record before the file
    /// changes, so that one of the two outlasts a loss of power.
    pub(crate) fn write_with_copy(&self, path: &Path, content: impl Content) -> Result<()> {
        let new = temporary(&self.root, content).writing(path)?;
        let copy = temporary(&self.root, |file| io::copy(&mut File::open(&new)?, file).map(drop));
        let copy = copy.writing(path)?;
        sync(&copy).and_then(|()| sync(&new)).writing(path)?;
        self.install(copy, &self.copy_of(path), None)?;
        self.sync_record()?;
        self.install(new, path, None)
    }

    /// Opens a file to be parsed, or else its spare copy, once its digest has been checked. A file
    /// that is not on record, such as a table that was copied alone, is opened as it is.
    pub(crate) fn open_checked(&self, path: &Path) -> Result<File> {
        let copy = self.copy_of(path);
        if self.proof(path).is_none() {
            return File::open(path).reading_input(path);
        }
        if let Some(file) = recognised(path, || self.proof(path)) {
            return Ok(file);
        }
        // A running sweep may have replaced it. The file is opened before the record is read anew.
        let latest = |path: &Path| Self::of_results(&self.root).proof(path);
        if let Some(file) = recognised(path, || latest(path)) {
            return Ok(file);
        }
        let fault = match fs::symlink_metadata(path) {
            Ok(_) => "has been edited or damaged since feedkill wrote it",
            Err(_) => "is missing",
        };
        let Some(file) = recognised(&copy, || latest(&copy)) else {
            let is_table = path.extension().is_some_and(|ending| ending == "parquet");
            let cure = if is_table { "again" } else { "with another --out" };
            return Err(bad_input!(
                "{} {fault}, and its spare copy is lost too; restore it, or run the command that made it {cure}",
                path.display()
            ));
        };
        if WARNED.lock().insert(path.to_owned()) {
            log::warn!("{} {fault}, so feedkill reads its own copy instead", path.display());
        }
        Ok(file)
    }

    pub(crate) fn read_checked(&self, path: &Path) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open_checked(path)?.read_to_end(&mut bytes).reading_input(path)?;
        Ok(bytes)
    }

    /// Whether the directory holds the results that the manifest at `path` describes. After
    /// `rm -r DIR/*` it does not, although the hidden copies are still there.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        let is_visible =
            |path: &PathBuf| !path.starts_with(self.root.join(PRIVATE)) && path.exists();
        path.exists() || self.proof(path).is_some() && self.paths().iter().any(is_visible)
    }
}

/// Opens the file at `path`, positioned at its start, if it matches the proof.
fn recognised(path: &Path, proof: impl FnOnce() -> Option<Proof>) -> Option<File> {
    let mut file = File::open(path).ok()?;
    (proof()?.holds_for(&mut file) && file.rewind().is_ok()).then_some(file)
}
