//! Reading the user's NumPy arrays.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use npyz::{DType, NpyFile, Order, TypeChar};

use crate::error::{Result, WithPath, bad_input};

/// A `.npy` file of float32 or float64 whose header has been read.
pub(crate) struct Array {
    path: PathBuf,
    file: NpyFile<BufReader<File>>,
    is_double: bool,
    pub shape: Vec<usize>,
}

impl Array {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display();
        let source = File::open(path).reading_input(path)?;
        let bytes = source.metadata().reading_input(path)?.len();
        let file = NpyFile::new(BufReader::new(source)).map_err(|error| {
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
    pub fn read(self) -> Result<Vec<f32>> {
        let (order, strides) = (self.file.order(), self.file.strides().to_vec());
        let mut values: Vec<f32> = if self.is_double {
            self.file
                .data::<f64>()
                .reading_input(&self.path)?
                .map(|value| Ok(value? as f32))
                .collect()
        } else {
            self.file.into_vec()
        }
        .reading_input(&self.path)?;
        if order == Order::Fortran {
            let stored_at = |mut index: usize| {
                self.shape.iter().zip(&strides).rev().fold(0, |offset, (&len, &stride)| {
                    let along = index % len;
                    index /= len;
                    offset + along * stride as usize
                })
            };
            values = (0..values.len()).map(|index| values[stored_at(index)]).collect();
        }
        match values.iter().filter(|value| !value.is_finite()).count() {
            0 => Ok(values),
            count => Err(bad_input!(
                "{} holds {count} values that are NaN or infinite in float32; give finite fields",
                self.path.display()
            )),
        }
    }
}
