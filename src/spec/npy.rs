//! Reading the user's NumPy arrays.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use npyz::{DType, NpyFile, NpyHeader, Order, TypeChar};
use zip::ZipArchive;

use crate::error::{Result, WithPath, bad_input};
use crate::memory::check_memory;

/// The bytes needed per value: one float64, and two more copies while arrays are transposed and
/// joined.
pub(crate) const MEMORY_PER_VALUE: f64 = 24.0;

/// A `.npz` file.
pub(super) struct Archive {
    path: PathBuf,
    zip: ZipArchive<BufReader<File>>,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let file = BufReader::new(File::open(path).reading_input(path)?);
        let zip = ZipArchive::new(file).map_err(|error| {
            bad_input!(
                "{} is not a NumPy archive ({error}); write it with numpy.savez",
                path.display()
            )
        })?;
        Ok(Self { path: path.to_owned(), zip })
    }

    /// Returns the names of the arrays in the archive.
    pub fn names(&self) -> Vec<String> {
        let files = self.zip.file_names().flatten();
        files.filter_map(|name| name.strip_suffix(".npy").map(String::from)).collect()
    }

    pub fn array(&mut self, name: &str) -> Result<Array> {
        let (path, name) = (self.path.join(name), format!("{name}.npy"));
        let member = self.zip.by_name(&name).reading_input(&path)?;
        let source = ArrayLocation::Member(self.path.clone(), name);
        Array::new(&path, member.size(), member, source)
    }
}

/// Where the bytes of an array are read from, once its header has been accepted.
enum ArrayLocation {
    File,
    /// An archive, and the name of a file in it.
    Member(PathBuf, String),
}

/// An array of float32 or float64 whose header has been read.
pub(crate) struct Array {
    path: PathBuf,
    source: ArrayLocation,
    header: NpyHeader,
    pub is_double: bool,
    pub shape: Vec<usize>,
}

impl Array {
    /// Opens a `.npy` file.
    pub fn open(path: &Path) -> Result<Self> {
        let source = File::open(path).reading_input(path)?;
        let bytes = source.metadata().reading_input(path)?.len();
        Self::new(path, bytes, source, ArrayLocation::File)
    }

    fn new(path: &Path, bytes: u64, reader: impl Read, source: ArrayLocation) -> Result<Self> {
        let name = path.display();
        let header = NpyHeader::from_reader(reader).map_err(|error| {
            bad_input!("{name} is not a NumPy array ({error}); write it with numpy.save")
        })?;
        let size = match header.dtype() {
            DType::Plain(kind)
                if kind.type_char() == TypeChar::Float && [4, 8].contains(&kind.size_field()) =>
            {
                kind.size_field()
            }
            other => {
                return Err(bad_input!(
                    "{name} holds {}; convert it with .astype(\"float32\")",
                    other.descr()
                ));
            }
        };
        let needed = header.shape().iter().try_fold(size, |product, &len| product.checked_mul(len));
        if needed.is_none_or(|needed| needed > bytes) {
            return Err(bad_input!(
                "{name} is cut short of its shape {:?}; save or copy it again",
                header.shape()
            ));
        }
        let shape = header.shape().iter().map(|&len| len as usize).collect();
        Ok(Self { path: path.to_owned(), source, header, is_double: size == 8, shape })
    }

    /// The values in the order in which `reader` has them.
    fn values(&self, reader: impl Read) -> io::Result<Vec<f64>> {
        let file = NpyFile::new(BufReader::new(reader))?;
        if self.is_double {
            return file.into_vec();
        }
        file.data::<f32>().map_err(io::Error::other)?.map(|value| Ok(value?.into())).collect()
    }

    /// The values in C order, all finite.
    pub fn read(self) -> Result<Vec<f64>> {
        let values = self.read_with_gaps()?;
        match values.iter().filter(|&&value| !(value as f32).is_finite()).count() {
            0 => Ok(values),
            count => Err(bad_input!(
                "{} holds {count} values that are NaN or infinite in float32; give finite fields",
                self.path.display()
            )),
        }
    }

    /// Like [`Self::read`], but the values need not be finite.
    pub fn read_with_gaps(&self) -> Result<Vec<f64>> {
        self.read_transposed(&Vec::from_iter(0..self.shape.len()))
    }

    /// Like [`Self::read_with_gaps`], but first permutes the axes as `numpy.transpose(array, axes)` does.
    pub fn read_transposed(&self, axes: &[usize]) -> Result<Vec<f64>> {
        let bytes = MEMORY_PER_VALUE * self.shape.iter().product::<usize>() as f64;
        let what = format!("reading {}, of shape {:?},", self.path.display(), self.shape);
        check_memory(bytes, &what, "save a smaller array")?;
        let (order, strides) = (self.header.order(), self.header.strides());
        let mut values = match &self.source {
            ArrayLocation::File => File::open(&self.path).and_then(|file| self.values(file)),
            ArrayLocation::Member(path, name) => {
                self.values(Archive::open(path)?.zip.by_name(name).reading_input(&self.path)?)
            }
        }
        .reading_input(&self.path)?;
        if order == Order::Fortran || !axes.is_sorted() {
            let stored_at = |mut index: usize| {
                axes.iter().rev().fold(0, |offset, &axis| {
                    let along = index % self.shape[axis];
                    index /= self.shape[axis];
                    offset + along * strides[axis] as usize
                })
            };
            values = (0..values.len()).map(|index| values[stored_at(index)]).collect();
        }
        Ok(values)
    }
}
