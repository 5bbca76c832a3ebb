//! Operations on files that leave nothing half written and destroy nothing.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// The beginning and the end of the name of a temporary file.
const TEMPORARY: [&str; 2] = [".feedkill-", ".partial"];
/// The folder into which a foreign or edited file is moved instead of being overwritten.
const KEPT: &str = "kept";

/// A function that writes the content of a new file.
pub(crate) trait Content: FnOnce(&mut BufWriter<File>) -> io::Result<()> {}
impl<F: FnOnce(&mut BufWriter<File>) -> io::Result<()>> Content for F {}

/// A new file in `folder`, which is deleted unless it is given its final name.
pub(crate) fn temporary(folder: &Path, content: impl Content) -> io::Result<TempPath> {
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY[0]).suffix(TEMPORARY[1]);
    let (file, path) = builder.make_in(folder, |path| File::create_new(path))?.into_parts();
    let mut writer = BufWriter::new(file);
    content(&mut writer)?;
    writer.flush()?;
    Ok(path)
}

/// Removes the temporary files that a killed process has left in `folder`.
pub(crate) fn clear_temporaries(folder: &Path) {
    for name in names_in(folder) {
        if name.starts_with(TEMPORARY[0]) && name.ends_with(TEMPORARY[1]) {
            drop(fs::remove_file(folder.join(name)));
        }
    }
}

/// Lists the names of the entries of `folder`. A folder that cannot be read counts as empty.
pub(crate) fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}

/// Returns once the file is on the disk. A network file system may report a failed write only now.
pub(crate) fn sync(path: &Path) -> io::Result<()> {
    // Windows syncs only a file that is open for writing.
    File::options().read(true).write(cfg!(windows)).open(path)?.sync_all()
}

/// Appends all of `bytes` or, on a full disk, none of them. Returns the offset at which they begin.
pub(crate) fn append(file: &mut File, bytes: &[u8]) -> io::Result<u64> {
    let end = file.seek(SeekFrom::End(0))?;
    file.write_all(bytes).inspect_err(|_| drop(file.set_len(end)))?;
    Ok(end)
}

/// Whether a change to this file in place would show under another name too, as it would after
/// `cp -al` or through a symbolic link. A file that is read-only counts as shared.
pub(crate) fn is_shared(path: &Path) -> bool {
    #[cfg(unix)]
    let has_links = |found: &fs::Metadata| std::os::unix::fs::MetadataExt::nlink(found) > 1;
    // Elsewhere the standard library does not count a file's links.
    #[cfg(not(unix))]
    let has_links = |_: &fs::Metadata| true;
    let found = fs::symlink_metadata(path);
    found.is_ok_and(|it| it.is_symlink() || has_links(&it) || it.permissions().readonly())
}

/// Moves `path`, which lies under `folder`, to the same place under `folder/kept`. If that name is
/// taken, a number is added to it. Returns the new path.
pub(crate) fn set_aside(folder: &Path, path: &Path) -> io::Result<PathBuf> {
    let plain = folder.join(KEPT).join(path.strip_prefix(folder).map_err(io::Error::other)?);
    let numbered = |number: usize| {
        let name = plain.file_name().unwrap_or_default().to_string_lossy();
        let (stem, ending) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        plain.with_file_name(format!("{stem}-{number}{ending}"))
    };
    let mut names = std::iter::once(plain.clone()).chain((2..).map(numbered));
    let free = names.find(|name| fs::symlink_metadata(name).is_err()).expect("numbers never end");
    free.parent().map(fs::create_dir_all).transpose()?;
    fs::rename(path, &free)?;
    Ok(free)
}
