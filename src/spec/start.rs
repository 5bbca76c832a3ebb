//! Where a cell's first field comes from.

use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::npy::Array;
use super::request::{choice, items};
use super::{Request, Spec};
use crate::error::{Result, bad_input};
use crate::model::{Field, Mesh, Pattern};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Start {
    Pattern(Pattern),
    /// The absolute path of an array of shape (2, ny, nx), u first.
    File(PathBuf),
    /// The absolute path of an earlier run, and the cell whose final field to begin from.
    Cell(PathBuf, usize),
}

/// The starts in a list. A file's name may itself hold a comma.
pub(super) fn names(value: &Value) -> Vec<String> {
    match value.as_str() {
        Some(name) if Path::new(name).is_file() => vec![name.to_owned()],
        _ => items(value),
    }
}

pub(super) fn is_path(name: &str) -> bool {
    is_file(name) || run_and_cell(name).is_some()
}

fn run_and_cell(name: &str) -> Option<(&str, usize)> {
    name.rsplit_once(':').and_then(|(dir, cell)| Some((dir, cell.parse().ok()?)))
}

fn is_file(name: &str) -> bool {
    name.to_lowercase().ends_with(".npy")
}

impl Start {
    pub(super) fn parse(name: &str) -> std::result::Result<Self, String> {
        let absolute = |path| std::path::absolute(path).map_err(|error| format!("{name}: {error}"));
        match run_and_cell(name) {
            Some((dir, cell)) => Ok(Self::Cell(absolute(dir)?.components().collect(), cell)),
            None if is_file(name) => absolute(name).map(Self::File),
            None => choice(name)
                .map(Self::Pattern)
                .map_err(|why| format!("{why}, a .npy file, or DIR:CELL of an earlier run")),
        }
    }

    /// The mesh that this start dictates, if it is a stored field.
    pub(super) fn mesh(&self) -> Result<Option<Mesh>> {
        match self {
            Self::Pattern(_) => Ok(None),
            Self::File(path) => open(path).map(|(_, mesh)| Some(mesh)),
            Self::Cell(..) => Ok(self.earlier_spec()?.map(|spec| spec.grid.mesh)),
        }
    }

    /// The spec of the run that this start comes from, if it does.
    pub(super) fn earlier_spec(&self) -> Result<Option<Spec>> {
        let Self::Cell(dir, _) = self else { return Ok(None) };
        Request::from_file(&dir.join("run.json"))?.resolve().map(Some)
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
    Ok(Field::from_values(mesh, array.read()?))
}

impl fmt::Display for Start {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pattern(pattern) => pattern.fmt(formatter),
            Self::File(path) => path.display().fmt(formatter),
            Self::Cell(dir, cell) => write!(formatter, "{}:{cell}", dir.display()),
        }
    }
}
