//! Giving a run directory to another sweep: a larger one, or any in its place.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use super::files::lock;
use super::{EXPLORER, FIGURES, MANIFEST, Manifest, RESULTS, Row, Run, UNFINISHED};
use crate::error::{Result, WithPath};
use crate::spec::Spec;

/// Removes a file or a whole folder, if it is there. A link is not followed.
pub(super) fn remove(path: &Path) -> Result<()> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match removed {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.writing(path),
    }
}

impl Run {
    /// Removes what this run has written, and nothing else. Until the end it is still a run.
    pub fn remove(self) -> Result<()> {
        let _lock = lock(&self.dir)?;
        let mut own = [FIGURES, EXPLORER, UNFINISHED].into_iter().chain(RESULTS).chain([MANIFEST]);
        own.try_for_each(|name| remove(&self.dir.join(name)))
    }

    /// Makes this complete run an unfinished one of `spec`, with the rows that `carry` lets through.
    /// It changes at one stroke, when `run.json` does.
    pub fn grow(
        &self,
        spec: &Spec,
        start_digests: Vec<String>,
        carry: impl Fn(Row) -> Option<Row>,
    ) -> Result<()> {
        let _lock = lock(&self.dir)?;
        let manifest = Manifest {
            complete: false,
            start_digests,
            spec: spec.to_json(),
            numbering: (*spec.numbering).clone(),
            ..self.manifest.clone()
        };
        let grown = Self::new(&self.dir, manifest, spec.clone())?;
        remove(&self.dir.join(UNFINISHED))?;
        grown
            .begin_journal(self.each_whole_row()?.filter_map(|row| row.map(&carry).transpose()))?;
        grown.write_manifest()
    }
}
