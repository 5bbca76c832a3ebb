//! Whether a directory holds the sweep that is asked for.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::{CONTINUATION, Ledger, MANIFEST, Run, SCREEN, TABLE, comparable_digests};
use crate::error::{Result, bad_input};
use crate::spec::{Spec, Start};

/// If these files exist without a manifest, they may be all that is left of a run, so no new run
/// may begin in their directory.
pub(super) const SIGNS_OF_A_RUN: [&str; 2] = [TABLE, "fields.zarr/zarr.json"];

impl Run {
    /// Returns the run in `dir` if it is of the sweep `spec`, or `None` if the directory is free
    /// for a new run. A run of another sweep is an error.
    pub fn matching(dir: &Path, spec: &Spec, start_digests: &[String]) -> Result<Option<Self>> {
        let Some(run) = Self::found_in(dir)? else { return Ok(None) };
        match run.differences(spec, start_digests) {
            Some(keys) => Err(bad_input!(
                "{} holds a different sweep (it differs in {keys}); choose another --out, grow it with --extend, or replace it with --overwrite",
                dir.display()
            )),
            None => Ok(Some(run)),
        }
    }

    /// Returns the run in `dir`, whatever its sweep, or `None` if the directory is free for a new
    /// run.
    pub fn found_in(dir: &Path) -> Result<Option<Self>> {
        let advice = "choose another --out, or remove it";
        if dir.is_file() {
            return Err(bad_input!("{} is a file, not a directory; {advice}", dir.display()));
        }
        let ledger = Ledger::of_results(dir);
        for (manifest, kind) in [(CONTINUATION, "continuation"), (SCREEN, "screen")] {
            if ledger.holds(&dir.join(manifest)) && !dir.join(MANIFEST).exists() {
                return Err(bad_input!("{} holds a {kind}; {advice}", dir.display()));
            }
        }
        if !ledger.holds(&dir.join(MANIFEST)) {
            let ours = SIGNS_OF_A_RUN.into_iter().find(|name| dir.join(name).exists());
            return ours.map_or(Ok(None), |name| {
                Err(bad_input!("{} holds {name} but no {MANIFEST}; {advice}", dir.display()))
            });
        }
        Self::open(dir).map(Some)
    }

    /// Returns the keys in which this run's spec differs from `spec`.
    pub fn differing_keys(&self, spec: &Spec) -> BTreeSet<String> {
        let (theirs, ours) = (self.spec.to_json(), spec.to_json());
        let keys =
            [&theirs, &ours].into_iter().filter_map(Value::as_object).flat_map(|keys| keys.keys());
        keys.filter(|&key| theirs[key] != ours[key]).cloned().collect()
    }

    /// Lists the ways in which this run differs from the sweep `spec`, if there are any.
    pub fn differences(&self, spec: &Spec, start_digests: &[String]) -> Option<String> {
        let mut differences = self.differing_keys(spec);
        // A stored start is known by its content, so that its folder may move.
        let unless_stored = |start: &Start| Some(start.clone()).filter(|_| !start.is_stored());
        let patterns = |spec: &Spec| spec.starts.iter().map(unless_stored).collect::<Vec<_>>();
        let [stored, given] = comparable_digests([&self.manifest.start_digests, start_digests]);
        if stored == given && patterns(&self.spec) == patterns(spec) {
            differences.remove("start");
        } else if differences.is_empty() {
            differences.insert("the content of its start".into());
        }
        (!differences.is_empty()).then(|| Vec::from_iter(differences).join(", "))
    }
}
