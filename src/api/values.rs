//! Fields, and rows of named values.

use serde_json::Value;

use crate::domain;

/// The values of every species on a mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub(super) species: Vec<String>,
    pub(super) values: domain::Field,
}

impl Field {
    /// The points along x, y and z.
    pub fn mesh(&self) -> [usize; 3] {
        self.values.mesh.sides()
    }

    /// One species, with x varying fastest. `None` if the model has none of that name.
    pub fn species(&self, name: &str) -> Option<&[f64]> {
        Some(self.values.species(self.index_of(name)?))
    }

    /// The same, to be changed and [loaded](crate::Simulation::load).
    pub fn species_mut(&mut self, name: &str) -> Option<&mut [f64]> {
        let index = self.index_of(name)?;
        Some(self.values.species_mut(index))
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        self.species.iter().position(|known| known == name)
    }
}

/// Labels and features, under the names of the columns of `cells.parquet`.
///
/// A value is `None` if it is null, if it is of another type, or if there is no such name.
#[derive(Clone, Debug, PartialEq)]
pub struct Record(pub(super) Value);

impl Record {
    /// Every name, in the table's order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.as_object().into_iter().flat_map(|entries| entries.keys()).map(String::as_str)
    }

    /// Such as `wavelength`, or a parameter.
    pub fn number(&self, name: &str) -> Option<f64> {
        self.0[name].as_f64()
    }

    /// Such as `pattern` or `regime`.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0[name].as_str()
    }

    /// Such as `verified`.
    pub fn truth(&self, name: &str) -> Option<bool> {
        self.0[name].as_bool()
    }
}
