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
    /// Returns the number of mesh points along x, y and z.
    pub fn mesh(&self) -> [usize; 3] {
        self.values.mesh.sides()
    }

    /// Returns the values of one species, with x varying fastest, or `None` if the model has no
    /// species of that name.
    pub fn species(&self, name: &str) -> Option<&[f64]> {
        Some(self.values.species(self.index_of(name)?))
    }

    /// Returns the values of one species for editing. To continue a simulation from the edited
    /// field, pass it to [`Simulation::load`](crate::Simulation::load).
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
/// Each accessor returns `None` if the value is null or of another type, or if the name is unknown.
#[derive(Clone, Debug, PartialEq)]
pub struct Record(pub(super) Value);

impl Record {
    /// Returns all column names, in the table's order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.as_object().into_iter().flat_map(|entries| entries.keys()).map(String::as_str)
    }

    /// Returns a numeric value, such as `wavelength` or a parameter.
    pub fn number(&self, name: &str) -> Option<f64> {
        self.0[name].as_f64()
    }

    /// Returns a text value, such as `pattern` or `regime`.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0[name].as_str()
    }

    /// Returns a Boolean value, such as `verified`.
    pub fn truth(&self, name: &str) -> Option<bool> {
        self.0[name].as_bool()
    }
}
