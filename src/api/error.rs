//! The library's error type.

use crate::error::Error as Inner;

/// An error from the library. Its message gives the cause and the remedy, and refers to a setting
/// by its command-line flag.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(super) Inner);

/// The category of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is invalid, or another process has locked the run directory.
    Input,
    /// The stop flag was set. Running the same sweep again resumes it.
    Interrupted,
    /// A file or a device failed.
    Failure,
}

impl Error {
    /// Returns the category of this error.
    pub fn kind(&self) -> ErrorKind {
        match self.0.cause() {
            Inner::Input(_) | Inner::Locked(_) => ErrorKind::Input,
            Inner::Interrupted => ErrorKind::Interrupted,
            _ => ErrorKind::Failure,
        }
    }
}

/// Returns an error of the kind [`ErrorKind::Input`].
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::api::Error($crate::error::bad_input!($($message)*)))
    };
}
pub(super) use refuse;
