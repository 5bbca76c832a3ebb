//! Where a cell's first field comes from.

use std::fmt;
use std::path::{Path, PathBuf};

use super::npy::Array;
use super::request::choice;
use crate::error::{Result, bad_input};
use crate::model::{Field, Mesh, Pattern};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Start {
    Pattern(Pattern),
    /// The absolute path of an array of shape (2, ny, nx), u first.
    File(PathBuf),
}

pub(super) fn is_file(name: &str) -> bool {
    name.to_lowercase().ends_with(".npy")
}

impl Start {
    pub(super) fn parse(name: &str) -> std::result::Result<Self, String> {
        if is_file(name) {
            return std::path::absolute(name).map(Self::File).map_err(|error| format!("{name}: {error}"));
        }
        choice(name).map(Self::Pattern).map_err(|why| format!("{why}, or a .npy file"))
    }

    /// The mesh that this start dictates, if it is a stored field.
    pub(super) fn mesh(&self) -> Result<Option<Mesh>> {
        match self {
            Self::Pattern(_) => Ok(None),
            Self::File(path) => open(path).map(|(_, mesh)| Some(mesh)),
        }
    }
}

fn open(path: &Path) -> Result<(Array, Mesh)> {
    let array = Array::open(path)?;
    match array.shape[..] {
        [2, ny, nx] if nx > 0 && ny > 0 => Ok((array, Mesh { nx, ny })),
        _ => Err(bad_input!(
            "{} has shape {:?}, but a start has shape (2, ny, nx); save numpy.stack([u, v])",
            path.display(),
            array.shape
        )),
    }
}

/// Reads the field of a [`Start::File`].
pub(crate) fn read_field(path: &Path) -> Result<Field> {
    let (array, mesh) = open(path)?;
    let mut u = array.read()?;
    let v = u.split_off(mesh.points());
    Ok(Field { mesh, u, v })
}

impl fmt::Display for Start {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pattern(pattern) => pattern.fmt(formatter),
            Self::File(path) => path.display().fmt(formatter),
        }
    }
}
