//! Writing files so that no reader ever sees one half written, and no two writers meet.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter};
use std::path::Path;

use crate::error::{Result, WithPath, bad_input};

/// Has `write` fill a temporary file in `scratch`, then gives it the name `path`.
pub(crate) fn write_whole(
    path: &Path,
    scratch: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<()> {
    let attempt = || -> io::Result<()> {
        let temporary = tempfile::Builder::new().make_in(scratch, |path| File::create_new(path))?;
        let (file, temporary) = temporary.into_parts();
        let mut writer = BufWriter::new(file);
        write(&mut writer)?;
        drop(writer.into_inner()?);
        path.parent().map(fs::create_dir_all).transpose()?;
        Ok(temporary.persist(path)?)
    };
    attempt().writing(path)
}

/// Removes what a kill in the middle of [`write_whole`] has left in `scratch`.
pub(crate) fn clear_temporaries(scratch: &Path) {
    for entry in fs::read_dir(scratch).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let letters = name.strip_prefix(".tmp").unwrap_or_default();
        if letters.len() == 6 && letters.bytes().all(|letter| letter.is_ascii_alphanumeric()) {
            drop(fs::remove_file(entry.path()));
        }
    }
}

/// Keeps other processes from writing to `dir`, for as long as the file stays open.
pub(super) fn lock(dir: &Path) -> Result<File> {
    let path = dir.join(".lock");
    let file = File::create(&path).writing(&path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(bad_input!(
            "another feedkill is writing to {}; wait for it, or choose another --out",
            dir.display()
        )),
        // Some cluster file systems are mounted without locks, and must still be usable.
        Err(TryLockError::Error(error)) => {
            log::warn!(
                "cannot lock {}: {error}; see that no other feedkill writes there",
                dir.display()
            );
            Ok(file)
        }
        Ok(()) => Ok(file),
    }
}
