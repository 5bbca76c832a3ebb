//! The lock that keeps two writers out of one directory.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::error::{Error, Result, WithPath};

/// The directories that this process has locked. An `fcntl` lock keeps out only other processes.
static LOCKED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// A lock on a directory. It is released when it is dropped, or when the process ends in any way.
pub(crate) struct Lock {
    dir: PathBuf,
    file: Option<File>,
}

impl Lock {
    pub fn on(dir: &Path) -> Result<Self> {
        let busy = || Error::Locked(dir.to_owned());
        std::fs::create_dir_all(dir).writing(dir)?;
        let canonical = dir.canonicalize().writing(dir)?;
        if !LOCKED.lock().insert(canonical.clone()) {
            return Err(busy());
        }
        let (mut lock, path) = (Self { dir: canonical, file: None }, dir.join(".lock"));
        let file = File::options().append(true).create(true).open(&path).writing(&path)?;
        match try_lock(lock.file.insert(file)) {
            // POSIX allows either of these two errors for a lock that is held.
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::PermissionDenied) =>
            {
                return Err(busy());
            }
            // Some cluster file systems are mounted without locks, and must still be usable.
            Err(error) => log::warn!(
                "cannot lock {}: {error}; see that no other feedkill writes there",
                dir.display()
            ),
            Ok(()) => {}
        }
        Ok(lock)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing any descriptor of the file releases the lock, so the file must be closed before
        // another thread can open it.
        self.file = None;
        LOCKED.lock().remove(&self.dir);
    }
}

/// Locks with `fcntl`, because on GPFS that holds across the cluster, and `flock` on one node only.
#[cfg(unix)]
fn try_lock(file: &File) -> io::Result<()> {
    Ok(rustix::fs::fcntl_lock(file, rustix::fs::FlockOperation::NonBlockingLockExclusive)?)
}

#[cfg(not(unix))]
fn try_lock(file: &File) -> io::Result<()> {
    Ok(file.try_lock()?)
}

#[test]
fn one_process_cannot_lock_a_directory_twice() {
    let folder = tempfile::tempdir().unwrap();
    let first = Lock::on(folder.path()).unwrap();
    let refusal = Lock::on(&folder.path().join(".")).err().unwrap().to_string();
    assert!(refusal.contains("another feedkill"), "{refusal}");
    drop(first);
    assert!(Lock::on(folder.path()).is_ok());
}
