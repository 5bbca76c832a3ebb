//! Storing figures and the explorer's page, under the same rule of ownership as results.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ownership::files::clear_temporaries;
use super::ownership::ledger::{Ledger, PRIVATE};
use super::{CONTINUATION, FIGURES, MANIFEST, Run, SCREEN};
use crate::error::Result;

/// The most bytes of a user's text in the name of a file, of which most systems allow 255.
const NAME_BYTES: usize = 200;

/// Figures are drawn side by side, and stored one at a time.
static STORING: Mutex<()> = Mutex::new(());

/// Stores a figure in `folder`, and returns its path. `name` may hold any text of the user's.
pub(crate) fn write_figure(folder: &Path, name: &str, bytes: &[u8]) -> Result<PathBuf> {
    let _turn = STORING.lock();
    // The figures of a run, a continuation or a screen are recorded in its directory, so that they are
    // removed with it.
    let is_owner =
        |dir: &&Path| [MANIFEST, CONTINUATION, SCREEN].iter().any(|it| dir.join(it).exists());
    let owner = folder.parent().filter(|_| folder.ends_with(FIGURES)).filter(is_owner);
    let path = folder.join(file_name(name));
    Ledger::of_figures(owner.unwrap_or(folder)).write_bytes(&path, bytes)?;
    Ok(path)
}

/// Returns `name` if it is a valid file name on every system. Otherwise it is shortened, its unsafe
/// characters are replaced, and a digest is appended to keep it distinct.
fn file_name(name: &str) -> String {
    let (stem, ending) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let is_unsafe = |letter: char| letter.is_control() || r#"/\:*?"<>|"#.contains(letter);
    let safe = stem[..stem.floor_char_boundary(NAME_BYTES)].replace(is_unsafe, "_");
    match safe == stem {
        true => name.into(),
        false => format!("{safe}-{}{ending}", &blake3::hash(stem.as_bytes()).to_hex()[..6]),
    }
}

impl Run {
    /// The figures that feedkill has drawn of this run, and that nobody has changed since.
    pub fn figures(&self) -> Vec<PathBuf> {
        let (ledger, folder) = (Ledger::of_figures(&self.dir), self.dir.join(FIGURES));
        let is_drawn = |path: &PathBuf| path.starts_with(&folder) && ledger.owns(path);
        ledger.paths().into_iter().filter(is_drawn).collect()
    }

    /// Removes what a process that was killed while drawing has left.
    pub fn clear_unfinished_figures(&self) {
        clear_temporaries(&self.dir.join(FIGURES));
    }

    /// Stores a note on how the run is drawn. The note is removed together with the figures.
    pub fn remember(&self, name: &str, note: &impl Serialize) -> Result<()> {
        let text = serde_json::json!(note).to_string();
        Ledger::of_figures(&self.dir).write_bytes(&self.note(name), text.as_bytes())
    }

    /// The note of this name, unless it is absent or damaged.
    pub fn recall<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let path = Some(self.note(name)).filter(|path| Ledger::of_figures(&self.dir).owns(path))?;
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    fn note(&self, name: &str) -> PathBuf {
        self.dir.join(PRIVATE).join(format!("{name}.json"))
    }
}

#[test]
fn a_name_is_kept_if_it_is_safe_and_otherwise_stays_distinct() {
    assert_eq!(file_name("heatmap_mass (g).png"), "heatmap_mass (g).png");
    let long = format!("{}.png", "é".repeat(300));
    let names =
        ["a/b.png", "a:b.png", "a_b.png", "x/../../y.png", "a\nb.png", &long].map(file_name);
    for (index, name) in names.iter().enumerate() {
        assert!(name.ends_with(".png") && name.len() < 255 && !name.contains(['/', ':', '\n']));
        assert!(!names[..index].contains(name));
    }
}
