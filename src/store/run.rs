//! Opening a run directory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ownership::ledger::Ledger;
use super::{
    CONTINUATION, FORMAT_VERSION, MANIFEST, Manifest, SCREEN, Schema, refuse_later_format, upgrade,
};
use crate::error::{Result, WithPath, bad_input};
use crate::spec::Spec;

/// A run directory opened for reading, finished or not.
pub(crate) struct Run {
    pub dir: PathBuf,
    pub manifest: Manifest,
    pub spec: Spec,
    pub schema: Arc<Schema>,
    pub(super) ledger: Arc<Ledger>,
}

impl Run {
    pub fn open(dir: &Path) -> Result<Self> {
        let (path, ledger) = (dir.join(MANIFEST), Ledger::of_results(dir));
        if !ledger.holds(&path) && dir.join(CONTINUATION).exists() {
            return Err(bad_input!(
                "{} is a continuation, and no run; give it to --curves, or for other figures of its own, run its command again with the figure flags",
                dir.display()
            ));
        }
        if !ledger.holds(&path) && dir.join(SCREEN).exists() {
            return Err(bad_input!(
                "{0} is a screen, and no run; simulate its hits with `feedkill sweep --points {0}/hits.parquet`, or for other figures of its own, run its command again with the figure flags",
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

    pub(super) fn new(ledger: Arc<Ledger>, manifest: Manifest, spec: Spec) -> Result<Self> {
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

    /// Returns whether fields are stored in shards. A run of format 1 keeps one file for each
    /// chunk.
    pub(super) fn is_sharded(&self) -> bool {
        self.manifest.format_version > 1
    }
}
