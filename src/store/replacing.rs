//! Removes a run, or extends it, so that its directory can hold another sweep.

use std::path::Path;

use super::matching::SIGNS_OF_A_RUN;
use super::ownership::ledger::Ledger;
use super::ownership::lock::Lock;
use super::{MANIFEST, Manifest, Row, Run, UNFINISHED};
use crate::error::Result;
use crate::spec::Spec;

impl Run {
    /// Locks the directory, and puts all of the run's files on record so that they can be replaced.
    pub(super) fn take_over(&self) -> Result<Lock> {
        let lock = Lock::on(&self.dir)?;
        self.ledger.reload();
        self.adopt()?;
        Ok(lock)
    }

    /// Whether this run's removal or growth would remove or replace the file at `path`.
    pub fn would_replace(&self, path: &Path) -> bool {
        let own = [self.ledger.paths(), Ledger::of_figures(&self.dir).paths()].concat();
        let is_own = |path| own.iter().any(|own| own.canonicalize().is_ok_and(|own| own == path));
        path.canonicalize().is_ok_and(is_own)
    }

    /// Removes the files that this run has written, and nothing else. The manifest goes last, so
    /// that an interrupted removal still leaves a recognisable run.
    pub fn remove(self) -> Result<()> {
        let (_lock, ledger, manifest) = (self.take_over()?, &self.ledger, self.dir.join(MANIFEST));
        Ledger::of_figures(&self.dir).remove_where(|_| true)?;
        ledger.remove_where(|path| path != manifest && path != ledger.copy_of(&manifest))?;
        SIGNS_OF_A_RUN.iter().try_for_each(|name| ledger.vacate(&self.dir.join(name)))?;
        ledger.vacate(&manifest)?;
        ledger.remove_where(|_| true)
    }

    /// Removes the journal and the checkpoints.
    pub(super) fn remove_unfinished(&self) -> Result<()> {
        self.ledger.remove_where(|path| path.starts_with(self.dir.join(UNFINISHED)))
    }

    /// Turns this complete run into an unfinished run of `spec`, with the rows that `carry`
    /// returns. The change takes effect atomically, when `run.json` is replaced.
    pub fn grow(
        &self,
        spec: &Spec,
        start_digests: Vec<String>,
        carry: impl Fn(Row) -> Option<Row>,
    ) -> Result<()> {
        let _lock = self.take_over()?;
        let manifest = Manifest {
            complete: false,
            start_digests,
            spec: spec.to_json(),
            numbering: (*spec.numbering).clone(),
            ..self.manifest.clone()
        };
        // A spec that could not be read back would lock the user out of the run.
        Spec::from_json(&manifest.spec)?;
        let grown = Self::new(self.ledger.clone(), manifest, spec.clone())?;
        self.remove_unfinished()?;
        grown
            .begin_journal(self.each_whole_row()?.filter_map(|row| row.map(&carry).transpose()))?;
        grown.write_manifest()?;
        // If the journal is ever lost, the tables stand in for it, so they must not be the old run's.
        grown.write_tables_of(|| grown.each_whole_row())
    }
}
