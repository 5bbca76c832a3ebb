//! Writing files so that no reader ever sees one half written.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::Path;

use crate::error::{Result, WithPath};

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
