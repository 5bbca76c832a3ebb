//! Tracks which files of a directory feedkill wrote. Every command writes and removes files through
//! a [`Ledger`].
//!
//! A file is replaced or removed only if it is on record and still unchanged. Any other file that
//! is in the way is moved into a folder named `kept`, with a warning.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard};
use rayon::prelude::*;
use tempfile::TempPath;

use super::files::{Content, clear_temporaries, set_aside, sync, temporary};
use super::record::{Proof, Record};
use crate::error::{Result, WithPath};

/// The folder that holds the records, and whatever else users have no need to see.
pub(crate) const PRIVATE: &str = ".feedkill";

/// How a path compares with the record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Unrecorded,
    Intact,
    Changed,
    Missing,
}

pub(crate) struct Ledger {
    pub root: PathBuf,
    /// Whether this is a ledger of figures. They may lie on another disk than the root, so their
    /// temporary files are made in their own folder.
    holds_figures: bool,
    record: Mutex<Record>,
    /// The files that have been written since the last commit. This mutex is also held while any
    /// file is replaced or removed.
    unsynced: Mutex<BTreeSet<PathBuf>>,
}

impl Ledger {
    /// Opens the ledger of the tables and arrays in `dir`. Only the holder of the directory's lock
    /// may write through it.
    pub fn of_results(dir: &Path) -> Self {
        Self::new(dir, "results.jsonl", false)
    }

    /// Opens the ledger of the figures under `dir`. It is separate from the ledger of results,
    /// because figures can be drawn while a sweep runs.
    pub fn of_figures(dir: &Path) -> Self {
        Self::new(dir, "figures.jsonl", true)
    }

    fn new(dir: &Path, name: &str, holds_figures: bool) -> Self {
        let record = Record::read(dir.join(PRIVATE).join(name)).into();
        Self { root: dir.to_owned(), holds_figures, record, unsynced: Mutex::default() }
    }

    /// Takes in what other processes have recorded meanwhile.
    pub fn reload(&self) {
        let mut record = self.record();
        *record = Record::read(record.path.clone());
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock()
    }

    /// Returns the record, ready for writing. A damaged or edited record is first moved to `kept`
    /// and rewritten.
    fn sound_record(&self) -> io::Result<MutexGuard<'_, Record>> {
        let mut record = self.record();
        if record.is_damaged {
            let kept = set_aside(&self.root, &record.path)?;
            log::warn!("{} was damaged, and is now {}", record.path.display(), kept.display());
            record.rewrite()?;
        }
        Ok(record)
    }

    /// Returns `path` relative to the root, with `/` between its parts, as the record stores it.
    pub fn name(&self, path: &Path) -> String {
        let inside = path.strip_prefix(&self.root).expect("a ledger's files lie under its root");
        inside.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    /// Every path on record, in order.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.record().files.keys().map(|name| self.root.join(name)).collect()
    }

    pub fn proof(&self, path: &Path) -> Option<Proof> {
        self.record().files.get(&self.name(path)).cloned()
    }

    /// Records how `path` is recognised from now on or, with `None`, that it is not feedkill's.
    pub fn note(&self, path: &Path, proof: Option<Proof>) -> Result<()> {
        self.sound_record().and_then(|mut record| record.log(self.name(path), proof)).writing(path)
    }

    pub fn standing(&self, path: &Path) -> Standing {
        match self.proof(path) {
            None => Standing::Unrecorded,
            Some(_) if fs::symlink_metadata(path).is_err() => Standing::Missing,
            Some(proof) if File::open(path).is_ok_and(|mut file| proof.holds_for(&mut file)) => {
                Standing::Intact
            }
            Some(_) => Standing::Changed,
        }
    }

    /// Whether feedkill wrote this file, and nobody has changed it.
    pub fn owns(&self, path: &Path) -> bool {
        self.standing(path) == Standing::Intact
    }

    /// The files on record that are missing or changed. This reads them all.
    pub fn faults(&self) -> Vec<(PathBuf, Standing)> {
        let all = self.paths().into_par_iter().map(|path| (self.standing(&path), path));
        all.filter(|(it, _)| *it != Standing::Intact).map(|(it, path)| (path, it)).collect()
    }

    pub fn has_damaged_record(&self) -> bool {
        self.record().is_damaged
    }

    /// Returns the folder that holds the temporary file and the `kept` folder for `path`.
    fn base<'a>(&'a self, path: &'a Path) -> &'a Path {
        path.parent().filter(|_| self.holds_figures).unwrap_or(&self.root)
    }

    /// Writes a file, which appears whole or not at all.
    pub fn write(&self, path: &Path, content: impl Content) -> Result<()> {
        let new = temporary(self.base(path), content).writing(path)?;
        self.install(new, path, None)
    }

    pub fn write_bytes(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.write(path, |file| file.write_all(bytes))
    }

    /// Writes the beginning of a file that will grow in place, and is recognised by `proof`.
    pub fn begin(&self, path: &Path, proof: Proof, content: impl Content) -> Result<()> {
        let new = temporary(self.base(path), content).writing(path)?;
        self.install(new, path, Some(proof))
    }

    /// Renames the temporary file `new` to `path` and records it. Without a `proof`, it is
    /// recognised by its digest.
    pub fn install(&self, new: TempPath, path: &Path, proof: Option<Proof>) -> Result<()> {
        let digest_of = |path: &Path| Proof::of_whole(&File::open(path)?);
        let proof = proof.map_or_else(|| digest_of(&new), Ok).writing(path)?;
        let mut unsynced = self.unsynced.lock();
        // Until the new version is in place, the old one must be recognised too.
        let mut either = proof.clone();
        match (self.owns(path), &mut either, digest_of(path).ok()) {
            (true, Proof::Whole { sha256 }, Some(Proof::Whole { sha256: old })) => {
                sha256.extend(old)
            }
            (true, ..) => {}
            (false, _, Some(present)) if present == proof => {}
            (false, ..) => self.keep(path)?,
        }
        self.note(path, Some(either))?;
        path.parent().map(fs::create_dir_all).transpose().writing(path)?;
        new.persist(path).writing(path)?;
        self.record().remember(self.name(path), Some(proof));
        unsynced.insert(path.to_owned());
        Ok(())
    }

    /// Moves whatever is at `path` out of the way.
    fn keep(&self, path: &Path) -> Result<()> {
        if fs::symlink_metadata(path).is_err() {
            return Ok(());
        }
        let why = match self.proof(path) {
            Some(_) => "has been edited or damaged since feedkill wrote it",
            None => "is not on feedkill's record of its own files",
        };
        let kept = set_aside(self.base(path), path).writing(path)?;
        log::warn!("{} {why}, so that version is now {}", path.display(), kept.display());
        Ok(())
    }

    /// Frees the name `path`: a file of feedkill's is removed, and any other is moved away.
    pub fn vacate(&self, path: &Path) -> Result<()> {
        let mut unsynced = self.unsynced.lock();
        let standing = self.standing(path);
        match standing {
            Standing::Intact => fs::remove_file(path).writing(path)?,
            _ => self.keep(path)?,
        }
        unsynced.remove(path);
        if standing == Standing::Unrecorded { Ok(()) } else { self.note(path, None) }
    }

    /// Removes the files on record that `is_chosen` accepts, and the folders that this empties. A
    /// figure that has been edited stays where it is.
    pub fn remove_where(&self, is_chosen: impl Fn(&Path) -> bool) -> Result<()> {
        for path in self.paths().into_iter().filter(|path| is_chosen(path)) {
            match self.holds_figures && !self.owns(&path) {
                true => self.note(&path, None)?,
                false => self.vacate(&path)?,
            }
            let folders = path.ancestors().skip(1).take_while(|folder| *folder != self.root);
            folders.take_while(|folder| fs::remove_dir(folder).is_ok()).for_each(drop);
        }
        Ok(())
    }

    /// Removes the temporary files of a writer of results that was killed.
    pub fn clear_temporaries(&self) {
        clear_temporaries(&self.root);
        clear_temporaries(&self.root.join(PRIVATE));
    }

    /// Returns once the record is on the disk.
    pub fn sync_record(&self) -> Result<()> {
        let record = self.record();
        sync(&record.path).writing(&record.path)
    }

    /// Returns once every file that has been written is on the disk, and then the record is.
    pub fn commit(&self) -> Result<()> {
        let mut unsynced = self.unsynced.lock();
        std::mem::take(&mut *unsynced).par_iter().try_for_each(|path| sync(path).writing(path))?;
        self.sound_record().and_then(|mut record| record.rewrite()).writing(&self.root)
    }
}
