//! Giving a run directory to another sweep: a larger one, or any in its place.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::files::lock;
use super::{EXPLORER, FIGURES, MANIFEST, Manifest, RESULTS, Row, Run, UNFINISHED};
use crate::error::{Result, WithPath};
use crate::spec::Spec;

/// The names of the figures. Those that end in `_` are followed by a column or a number.
const DRAWN: [&str; 22] = [
    "phase_diagram",
    "atlas",
    "gallery",
    "pearson_comparison",
    "spot_curves",
    "entropy",
    "probability",
    "probability_",
    "hysteresis",
    "hysteresis_",
    "heatmap_",
    "series",
    "match",
    "final",
    "spatial_map",
    "spectrum",
    "time_series",
    "space_time",
    "movie",
    "branch",
    "curves",
    "balloon",
];
const DRAWN_AS: [&str; 5] = ["png", "svg", "pdf", "gif", "vti"];

/// The files among the figures of `dir` that have a name which feedkill gives.
pub(crate) fn drawn_figures(dir: &Path) -> Vec<PathBuf> {
    let is_drawn = |name: &str| {
        let (stem, format) = name.rsplit_once('.').unwrap_or_default();
        let of_cell = stem.strip_prefix("cell_").and_then(|rest| rest.split_once('_'));
        let stem = of_cell.map_or(stem, |(_, stem)| stem);
        let is_named = |name: &&str| stem == *name || name.ends_with('_') && stem.starts_with(name);
        DRAWN_AS.contains(&format) && DRAWN.iter().any(is_named)
    };
    let entries = fs::read_dir(dir.join(FIGURES)).into_iter().flatten().flatten();
    let drawn = entries.filter(|entry| is_drawn(&entry.file_name().to_string_lossy()));
    let mut paths: Vec<_> = drawn.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Their folder goes too, unless the user has put something there.
pub(super) fn remove_figures(dir: &Path) -> Result<()> {
    drawn_figures(dir).iter().try_for_each(|path| remove(path))?;
    drop(fs::remove_dir(dir.join(FIGURES)));
    Ok(())
}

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
        remove_figures(&self.dir)?;
        let mut own = [EXPLORER, UNFINISHED].into_iter().chain(RESULTS).chain([MANIFEST]);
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
        // A spec that could not be read back would lock the user out of the run.
        Spec::from_json(&manifest.spec)?;
        let grown = Self::new(&self.dir, manifest, spec.clone())?;
        remove(&self.dir.join(UNFINISHED))?;
        grown
            .begin_journal(self.each_whole_row()?.filter_map(|row| row.map(&carry).transpose()))?;
        grown.write_manifest()
    }
}
