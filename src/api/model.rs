//! Models, read from TOML text or chosen from the built-in ones.

use super::{Error, Result};
use crate::error::bad_input;
use crate::model::{self, Changes, ModelFile};

/// A system of reaction-diffusion equations.
///
/// ```
/// let model = feedkill::Model::parse(
///     r#"
///     [equations]
///     u = "D*lap(u) + r*u*(1 - u)"
///
///     [parameters]
///     D = 1
///     r = 0.5
///     "#,
/// )?;
/// assert_eq!(model.species(), ["u"]);
/// assert_eq!(model.parameters(), ["D", "r"]);
///
/// let mistake = feedkill::Model::parse("equations.u = 'lap(w)'").unwrap_err();
/// assert!(mistake.to_string().contains("\"w\" is unknown"));
/// # Ok::<(), feedkill::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Model(pub(super) model::Model);

impl Model {
    /// Reads the text of a model's TOML file, in which every parameter has a value.
    pub fn parse(text: &str) -> Result<Self> {
        let file = ModelFile::parse(text.trim_start_matches('\u{feff}'));
        Self::of(file.map_err(|why| Error(bad_input!("{why}")))?)
    }

    /// Returns one of the models that `feedkill models` lists, such as `brusselator`.
    pub fn built_in(name: &str) -> Result<Self> {
        Self::of(ModelFile::built_in(name).map_err(Error)?)
    }

    fn of(file: ModelFile) -> Result<Self> {
        model::Model::new(file, &Changes::default()).map(Self).map_err(Error)
    }

    /// Returns the names of the species, in the order of their equations.
    pub fn species(&self) -> Vec<&str> {
        self.0.species.iter().map(String::as_str).collect()
    }

    /// Returns the names of the parameters, in the order of the model's file.
    pub fn parameters(&self) -> Vec<&str> {
        self.0.parameters.iter().map(|parameter| &parameter.name[..]).collect()
    }
}
