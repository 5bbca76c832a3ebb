//! Where a cell's first field comes from.

use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Request;
use super::npy::{Archive, Array};
use super::request::{choice, items};
use crate::error::{Result, bad_input};
use crate::model::{Field, Mesh, Pattern};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Start {
    Pattern(Pattern),
    /// The absolute path of a `.npy` or a `.npz` file.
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
    name.to_lowercase().ends_with(".npy") || is_archive(Path::new(name))
}

fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|format| format.eq_ignore_ascii_case("npz"))
}

impl Start {
    pub(super) fn parse(name: &str) -> std::result::Result<Self, String> {
        let absolute = |path| std::path::absolute(path).map_err(|error| format!("{name}: {error}"));
        match run_and_cell(name) {
            Some((dir, cell)) => Ok(Self::Cell(absolute(dir)?.components().collect(), cell)),
            None if is_file(name) => absolute(name).map(Self::File),
            None if let Some(format) =
                Path::new(name).extension().filter(|end| !end.is_empty()) =>
            {
                Err(format!(
                    "{name}: .{} files are not read; save numpy.stack([u, v]) as a .npy file",
                    format.display()
                ))
            }
            None => choice(name).map(Self::Pattern).map_err(|why| {
                format!("{why}, a .npy or .npz file, or DIR:CELL of an earlier run")
            }),
        }
    }

    /// The mesh that this start dictates, if it is a stored field.
    pub(super) fn mesh(&self) -> Result<Option<Mesh>> {
        match self {
            Self::Pattern(_) => Ok(None),
            Self::File(path) => open(path).map(|(_, mesh)| Some(mesh)),
            Self::Cell(dir, _) => {
                Ok(Some(Request::from_file(&dir.join("run.json"))?.resolve()?.grid.mesh))
            }
        }
    }

    pub fn pattern(&self) -> Option<Pattern> {
        if let Self::Pattern(pattern) = self { Some(*pattern) } else { None }
    }

    pub(super) fn run_and_cell(&self) -> Option<(&Path, usize)> {
        if let Self::Cell(dir, cell) = self { Some((dir, *cell)) } else { None }
    }
}

/// The arrays of an archive that make the field: u and v, or its only one.
fn members(names: &[String]) -> Option<Vec<&String>> {
    let named = |species: &str| names.iter().find(|name| name.eq_ignore_ascii_case(species));
    match (named("u"), named("v"), names) {
        (Some(u), Some(v), _) => Some(vec![u, v]),
        (_, _, [only]) => Some(vec![only]),
        _ => None,
    }
}

/// Names the arrays beside the field, if this is an archive that has any.
pub(super) fn unread_arrays(path: &Path) -> Option<String> {
    let mut names = Archive::open(path).ok()?.names();
    let read: Vec<_> = members(&names)?.into_iter().cloned().collect();
    names.retain(|name| !read.contains(name));
    (!names.is_empty()).then(|| names.join(", "))
}

/// The arrays whose values are all of u and then all of v.
fn open(path: &Path) -> Result<(Vec<Array>, Mesh)> {
    let arrays = if is_archive(path) {
        let mut archive = Archive::open(path)?;
        let names = archive.names();
        let members = members(&names).ok_or_else(|| {
            bad_input!(
                "{} holds the arrays {names:?}; name the fields, as in numpy.savez(file, u=u, v=v)",
                path.display()
            )
        })?;
        members.into_iter().map(|name| archive.array(name)).collect::<Result<_>>()?
    } else {
        vec![Array::open(path)?]
    };
    let shapes: Vec<_> = arrays.iter().map(|array| &array.shape[..]).collect();
    let mesh = match shapes[..] {
        [&[2, ny, nx]] => Some(Mesh { nx, ny }),
        [&[ny, nx], v] if v == [ny, nx] => Some(Mesh { nx, ny }),
        [&[nx], v] if v == [nx] => Some(Mesh { nx, ny: 1 }),
        _ => None,
    };
    match (mesh.filter(|mesh| mesh.points() > 0), &shapes[..]) {
        (Some(mesh), _) => Ok((arrays, mesh)),
        (None, [u, v]) => Err(bad_input!(
            "{} has u of shape {u:?} and v of shape {v:?}, but both must be (ny, nx)",
            path.display()
        )),
        (None, _) => Err(bad_input!(
            "{} has shape {:?}, but a start has shape (2, ny, nx); save numpy.stack([u, v])",
            path.display(),
            shapes[0]
        )),
    }
}

/// Reads the field of a [`Start::File`].
pub(crate) fn read_field(path: &Path) -> Result<Field> {
    let (arrays, mesh) = open(path)?;
    let values = arrays.into_iter().map(Array::read).collect::<Result<Vec<_>>>()?;
    Ok(Field::from_values(mesh, values.concat()))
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
