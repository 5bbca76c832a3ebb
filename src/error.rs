//! The library's one error type.

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The request itself is at fault. The text names the cause and the fix.
    #[error("{0}")]
    Input(String),
    /// Bad input too, but only for one figure: its page is too small.
    #[error("{0}")]
    Cramped(String),
    /// The directory has another writer. The same request may succeed later.
    #[error("another feedkill is writing to {}; wait for it, or choose another --out", .0.display())]
    Locked(PathBuf),
    #[error("cannot {action} {}: {cause}", path.display())]
    File { action: &'static str, path: PathBuf, cause: String },
    #[error("GPU: {0}")]
    Gpu(String),
    #[error("{0}")]
    Failure(String),
    #[error("interrupted")]
    Interrupted,
    /// A sweep that had begun could not go on.
    #[error("{0}. Finished work is kept: run the same command to resume")]
    Unfinished(Box<Error>),
}

impl Error {
    /// Returns what stopped a sweep that had begun, or else this error itself.
    pub fn cause(&self) -> &Self {
        if let Self::Unfinished(cause) = self { cause } else { self }
    }
}

/// Builds an [`Error::Input`] from format arguments.
macro_rules! bad_input {
    ($($message:tt)*) => {
        $crate::error::Error::Input(format!($($message)*))
    };
}
pub(crate) use bad_input;

/// Attaches the file that an operation was working on to its error.
pub(crate) trait WithPath<T> {
    fn reading(self, path: &Path) -> Result<T>;
    fn writing(self, path: &Path) -> Result<T>;
    /// For a file that the user named, where a failure counts as bad input.
    fn reading_input(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> WithPath<T> for std::result::Result<T, E> {
    fn reading(self, path: &Path) -> Result<T> {
        self.map_err(|cause| file_error("read", path, &cause))
    }

    fn writing(self, path: &Path) -> Result<T> {
        self.map_err(|cause| file_error("write", path, &cause))
    }

    fn reading_input(self, path: &Path) -> Result<T> {
        self.reading(path).map_err(|error| bad_input!("{error}"))
    }
}

fn file_error(action: &'static str, path: &Path, cause: &dyn Display) -> Error {
    Error::File { action, path: path.to_owned(), cause: cause.to_string() }
}

/// The one of the `known` names that `name` may be a slip for.
pub(crate) fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let distance = |candidate: &str| {
        let unlike = strsim::damerau_levenshtein(&name.to_lowercase(), &candidate.to_lowercase());
        (unlike, strsim::damerau_levenshtein(name, candidate), name.len().abs_diff(candidate.len()))
    };
    let nearest = known.iter().min_by_key(|candidate| distance(candidate));
    let near = nearest.filter(|candidate| 2 * distance(candidate).0 <= name.len());
    let prefix =
        known.iter().find(|candidate| candidate.len() > 2 && name.starts_with(**candidate));
    near.or(prefix).copied()
}

/// Suggests the nearest of the `known` names, and lists them.
pub(crate) fn advice(name: &str, known: &[&str]) -> String {
    let guess = nearest(name, known).map(|guess| format!("did you mean \"{guess}\"? "));
    format!("{}Choose from: {}", guess.unwrap_or_default(), known.join(", "))
}
