//! The width and the precision of the vectors that a tape works on.

use std::io;

use super::interpreter;
use crate::domain::Precision;

#[derive(Clone, Copy)]
pub(crate) struct VectorFormat {
    /// The width of a vector, in 32-bit words.
    pub words: usize,
    pub precision: Precision,
}

impl VectorFormat {
    pub fn lanes(self) -> usize {
        self.words / self.precision.words()
    }

    /// Puts `value` into every lane of a `vector`.
    pub fn splat(self, value: f64, vector: &mut [u32]) {
        match self.precision {
            Precision::Single => bytemuck::cast_slice_mut(vector).fill(value as f32),
            Precision::Double => bytemuck::cast_slice_mut(vector).fill(value),
        }
    }

    pub fn is_interpreted(self) -> bool {
        self.words == interpreter::WORDS
    }

    /// Calls `make` with this format. If machine code cannot be generated, calls it again with the
    /// interpreter's format.
    pub fn or_interpreted<T>(self, make: impl Fn(Self) -> io::Result<T>) -> T {
        make(self).unwrap_or_else(|error| {
            if error.kind() != io::ErrorKind::Unsupported {
                log::warn!("cannot make machine code ({error}), so the equations step more slowly");
            }
            make(Self { words: interpreter::WORDS, ..self }).expect("any tape can be interpreted")
        })
    }
}
