//! Timings of this machine, kept in the user's cache folder. A lost entry is simply measured again.

use std::path::PathBuf;
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const FOLDER_VARIABLE: &str = "FEEDKILL_CACHE_DIR";

pub(crate) fn folder() -> PathBuf {
    let named = std::env::var_os(FOLDER_VARIABLE).filter(|name| !name.is_empty());
    let usual = || dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("feedkill");
    named.map_or_else(usual, PathBuf::from)
}

/// The cache file of one measurement, named by a hash of its conditions.
pub(crate) struct CacheFile {
    /// Everything that the measurement depends on.
    conditions: Value,
    path: PathBuf,
}

impl CacheFile {
    pub fn new(mut conditions: Value) -> Self {
        conditions["version"] = env!("CARGO_PKG_VERSION").into();
        let digest = blake3::hash(conditions.to_string().as_bytes()).to_hex();
        Self { conditions, path: folder().join(format!("{}.json", &digest[..16])) }
    }

    /// The measurement, unless it is absent or damaged.
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        let mut stored: Value = serde_json::from_slice(&fs::read(&self.path).ok()?).ok()?;
        serde_json::from_value(stored.get_mut("found")?.take()).ok()
    }

    pub fn remove(&self) {
        drop(fs::remove_file(&self.path));
    }

    /// Stores `found` and returns `None`. If another process has stored a measurement in the
    /// meantime, it keeps and returns that one instead.
    pub fn write_unless_present<T: Serialize + DeserializeOwned>(&self, found: &T) -> Option<T> {
        let write = || -> io::Result<()> {
            fs::create_dir_all(folder())?;
            let file = tempfile::NamedTempFile::new_in(folder())?;
            serde_json::to_writer_pretty(
                &file,
                &json!({"conditions": self.conditions, "found": found}),
            )?;
            Ok(file.persist(&self.path).map(drop)?)
        };
        let theirs = self.read();
        if theirs.is_none()
            && let Err(error) = write()
        {
            log::warn!(
                "cannot write {}: {error}; set {FOLDER_VARIABLE} to a writable folder, or \
                 every run will measure the hardware again",
                folder().display()
            );
        }
        theirs
    }
}
