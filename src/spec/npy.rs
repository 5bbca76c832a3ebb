//! Reading the user's NumPy arrays.

use std::fs::File;
use std::io::{BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use npyz::{DType, NpyFile, Order, TypeChar};
use zip::ZipArchive;

use super::limits::MAX_SIDE;
use crate::error::{Result, WithPath, bad_input};

/// Of an array in an archive: four species in float64 on the largest mesh, and a header.
const MAX_MEMBER_BYTES: u64 = 32 * (MAX_SIDE as u64).pow(2) + 4096;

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

    /// The names of its arrays.
    pub fn names(&self) -> Vec<String> {
        let files = self.zip.file_names().flatten();
        files.filter_map(|name| name.strip_suffix(".npy").map(String::from)).collect()
    }

    pub fn array(&mut self, name: &str) -> Result<Array> {
        let path = self.path.join(name);
        let member = self.zip.by_name(&format!("{name}.npy")).reading_input(&path)?;
        let mut bytes = Vec::new();
        member.take(MAX_MEMBER_BYTES).read_to_end(&mut bytes).reading_input(&path)?;
        Array::new(&path, bytes.len() as u64, Box::new(Cursor::new(bytes)))
    }
}

/// An array of float32 or float64 whose header has been read.
pub(crate) struct Array {
    path: PathBuf,
    file: NpyFile<Box<dyn Read>>,
    pub is_double: bool,
    pub shape: Vec<usize>,
}

impl Array {
    /// Opens a `.npy` file.
    pub fn open(path: &Path) -> Result<Self> {
        let source = File::open(path).reading_input(path)?;
        let bytes = source.metadata().reading_input(path)?.len();
        Self::new(path, bytes, Box::new(BufReader::new(source)))
    }

    fn new(path: &Path, bytes: u64, source: Box<dyn Read>) -> Result<Self> {
        let name = path.display();
        let file = NpyFile::new(source).map_err(|error| {
            bad_input!("{name} is not a NumPy array ({error}); write it with numpy.save")
        })?;
        let size = match file.dtype() {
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
        let needed = file.shape().iter().try_fold(size, |product, &len| product.checked_mul(len));
        if needed.is_none_or(|needed| needed > bytes) {
            return Err(bad_input!(
                "{name} is cut short of its shape {:?}; save or copy it again",
                file.shape()
            ));
        }
        let shape = file.shape().iter().map(|&len| len as usize).collect();
        Ok(Self { path: path.to_owned(), file, is_double: size == 8, shape })
    }

    /// The values in C order, all finite.
    pub fn read(self) -> Result<Vec<f64>> {
        let axes: Vec<_> = (0..self.shape.len()).collect();
        self.read_transposed(&axes)
    }

    /// The same, of the array that has these `axes` of this one, as `numpy.transpose` takes them.
    pub fn read_transposed(self, axes: &[usize]) -> Result<Vec<f64>> {
        let (order, strides) = (self.file.order(), self.file.strides().to_vec());
        let mut values: Vec<f64> = if self.is_double {
            self.file.into_vec()
        } else {
            self.file
                .data::<f32>()
                .reading_input(&self.path)?
                .map(|value| Ok(value?.into()))
                .collect()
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
        match values.iter().filter(|&&value| !(value as f32).is_finite()).count() {
            0 => Ok(values),
            count => Err(bad_input!(
                "{} holds {count} values that are NaN or infinite in float32; give finite fields",
                self.path.display()
            )),
        }
    }
}
