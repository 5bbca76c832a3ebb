//! What can go wrong.

use crate::error::Error as Inner;

/// Its text names the cause and the cure, and a setting by its flag.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(super) Inner);

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// What was asked for cannot be done as it stands.
    Input,
    /// The stop flag was set. The same sweep goes on from there.
    Interrupted,
    /// A file or a device failed.
    Failure,
}

impl Error {
    /// Whose fault it is.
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
