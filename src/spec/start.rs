//! The sources of a cell's initial condition.

use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::limits::MAX_SIDE;
use super::npy::{Archive, Array};
use super::picture::{Picture, is_picture};
use super::reading::items;
use crate::domain::{Field, Landscape, Mesh};
use crate::error::{Result, bad_input};
use crate::model::Model;
use crate::profile::NamedStart;
use crate::profiles;

/// Unless a mesh is given, a picture is shrunk to this many points a side.
const PICTURE_SIDE: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Start {
    /// The uniform base state with random noise.
    Noise,
    /// The same, and then large disturbances if that leaves the field uniform.
    Search,
    /// The expressions of the model's `init`.
    Init,
    /// A start that the model's profile defines.
    Named(&'static NamedStart),
    Landscape(Landscape),
    /// The absolute path of a `.npy` or a `.npz` file.
    File(PathBuf),
    /// The absolute path of a PNG or a JPEG file, whose bright parts disturb the base state.
    Picture(PathBuf),
    /// The absolute path of an earlier run, and the cell whose final field to begin from.
    Cell(PathBuf, usize),
}

/// Splits a list of starts. The name of an existing file is kept whole, even if it has a comma.
pub(super) fn names(value: &Value) -> Vec<String> {
    match value.as_str() {
        Some(name) if Path::new(name).is_file() => vec![name.to_owned()],
        _ => items(value),
    }
}

pub(super) fn is_path(name: &str) -> bool {
    is_file(name) || is_picture(Path::new(name)) || run_and_cell(name).is_some()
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
            None if name.eq_ignore_ascii_case("noise") => Ok(Self::Noise),
            None if name.eq_ignore_ascii_case("search") => Ok(Self::Search),
            None if name.eq_ignore_ascii_case("init") => Ok(Self::Init),
            None if is_file(name) => absolute(name).map(Self::File),
            None if is_picture(Path::new(name)) => absolute(name).map(Self::Picture),
            None if let Some(landscape) = Landscape::parse(name) => landscape.map(Self::Landscape),
            None if let Some(format) =
                Path::new(name).extension().filter(|end| !end.is_empty()) =>
            {
                Err(format!(
                    "{name}: .{} files are not read; save numpy.stack([u, v]) as a .npy file, or a picture as PNG or JPEG",
                    format.display()
                ))
            }
            None => profiles::find(name, |it| it.starts, |it| it.name).map(Self::Named).map_err(|why| {
                format!("{why}, search, noise, init, fourier, gaussians, a .npy, .npz, .png or .jpg file, or DIR:CELL of an earlier run")
            }),
        }
    }

    /// The mesh that this start dictates, if it is a file.
    pub fn mesh(&self, species: &[String]) -> Result<Option<Mesh>> {
        match self {
            Self::File(path) => open(path, species).map(|(_, mesh)| Some(mesh)),
            Self::Picture(path) => {
                let Mesh { nx, ny, .. } = Picture::open(path)?.mesh();
                let longest = nx.max(ny);
                let [nx, ny] =
                    [nx, ny].map(|len| (len * longest.min(PICTURE_SIDE)).div_ceil(longest));
                Ok(Some(Mesh::plane(nx, ny)))
            }
            _ => Ok(None),
        }
    }

    pub fn named(&self) -> Option<&'static NamedStart> {
        if let Self::Named(start) = self { Some(start) } else { None }
    }

    /// Whether a cell first runs from the base state with noise.
    pub fn is_noise(&self) -> bool {
        matches!(self, Self::Noise | Self::Search)
    }

    pub fn is_stored(&self) -> bool {
        matches!(self, Self::File(_) | Self::Picture(_) | Self::Cell(..))
    }

    /// Returns the noise amplitude that this start has unless the user sets another.
    pub fn default_noise(&self) -> f64 {
        match self {
            Self::Noise | Self::Search => 0.01,
            Self::Named(start) => start.noise,
            Self::Init | Self::Landscape(_) | Self::File(_) | Self::Picture(_) | Self::Cell(..) => {
                0.0
            }
        }
    }
}

/// Selects the arrays of an archive that form the field: one named after each species, or else the
/// archive's only array.
fn members<'a>(names: &'a [String], species: &[String]) -> Option<Vec<&'a String>> {
    let named = |species: &String| {
        let exact = names.iter().find(|name| *name == species);
        // A run stores the species x, y and z as x_, y_ and z_.
        let exact = exact.or(names.iter().find(|name| name.strip_suffix('_') == Some(species)));
        exact.or(names.iter().find(|name| name.eq_ignore_ascii_case(species)))
    };
    let only = (names.len() == 1).then(|| vec![&names[0]]);
    species.iter().map(named).collect::<Option<_>>().or(only)
}

/// Lists the arrays of an archive that are not part of the field, if there are any.
pub(super) fn unread_arrays(path: &Path, species: &[String]) -> Option<String> {
    let mut names = Archive::open(path).ok()?.names();
    let read: Vec<_> = members(&names, species)?.into_iter().cloned().collect();
    names.retain(|name| !read.contains(name));
    (!names.is_empty()).then(|| names.join(", "))
}

/// Opens the arrays of a start and returns them with their mesh. Their values, concatenated, hold
/// one species after another.
fn open(path: &Path, species: &[String]) -> Result<(Vec<Array>, Mesh)> {
    let name = path.display();
    let arrays = if is_archive(path) {
        let mut archive = Archive::open(path)?;
        let names = archive.names();
        let members = members(&names, species).ok_or_else(|| {
            let keywords: Vec<_> = species.iter().map(|one| format!("{one}={one}")).collect();
            bad_input!(
                "{name} holds the arrays {names:?}; name the fields, as in numpy.savez(file, {})",
                keywords.join(", ")
            )
        })?;
        members.into_iter().map(|name| archive.array(name)).collect::<Result<_>>()?
    } else {
        vec![Array::open(path)?]
    };
    let shapes: Vec<_> = arrays.iter().map(|array| &array.shape[..]).collect();
    let is_one_each =
        shapes.len() == species.len() && shapes.iter().all(|shape| *shape == shapes[0]);
    let mesh = match shapes[..] {
        [&[count, ny, nx]] if count == species.len() => Some(Mesh::plane(nx, ny)),
        [&[count, nz, ny, nx]] if count == species.len() => Some(Mesh { nx, ny, nz }),
        [&[nz, ny, nx], ..] if is_one_each => Some(Mesh { nx, ny, nz }),
        [&[ny, nx], ..] if is_one_each => Some(Mesh::plane(nx, ny)),
        [&[nx], ..] if is_one_each => Some(Mesh::plane(nx, 1)),
        _ => None,
    };
    let is_sound = |mesh: &Mesh| mesh.points() > 0 && (!mesh.is_solid() || mesh.dimensions() == 3);
    match (mesh.filter(is_sound), &shapes[..]) {
        (Some(mesh), _) if mesh.longest() > MAX_SIDE => {
            Err(bad_input!("{name} is {mesh}, which is over the limit of {MAX_SIDE} points a side"))
        }
        (Some(mesh), _) => Ok((arrays, mesh)),
        (None, [only]) => Err(bad_input!(
            "{name} has shape {only:?}, but a start has shape ({0}, ny, nx) or ({0}, nz, ny, nx); save numpy.stack([{1}])",
            species.len(),
            species.join(", ")
        )),
        (None, _) => {
            let each =
                species.iter().zip(shapes).map(|(one, shape)| format!("{one} of shape {shape:?}"));
            Err(bad_input!(
                "{name} has {}, but all must be (ny, nx), or all (nz, ny, nx)",
                each.collect::<Vec<_>>().join(" and ")
            ))
        }
    }
}

/// Reads the field of a [`Start::File`]. For a model with a shape, it may be NaN outside.
pub(crate) fn read_field(path: &Path, model: &Model) -> Result<Field> {
    let (arrays, mesh) = open(path, &model.species)?;
    let read =
        |array: Array| if model.shape.is_some() { array.read_with_gaps() } else { array.read() };
    let values = arrays.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    let field = Field { mesh, values: values.concat() }.extended();
    match field.is_finite() {
        true => Ok(field),
        false => Err(bad_input!(
            "{} is NaN or infinite inside its shape; give finite fields",
            path.display()
        )),
    }
}

impl fmt::Display for Start {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Noise => formatter.write_str("noise"),
            Self::Search => formatter.write_str("search"),
            Self::Init => formatter.write_str("init"),
            Self::Named(start) => formatter.write_str(start.name),
            Self::Landscape(landscape) => landscape.fmt(formatter),
            Self::File(path) | Self::Picture(path) => path.display().fmt(formatter),
            Self::Cell(dir, cell) => write!(formatter, "{}:{cell}", dir.display()),
        }
    }
}
