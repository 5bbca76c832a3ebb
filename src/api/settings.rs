//! The settings that define a simulation or a sweep.

use std::fmt::Display;
use std::path::Path;

use serde_json::{Value, json};

use super::{Error, Model, Result};
use crate::spec::setting::ModelSource;
use crate::spec::{Request, Spec};
use crate::sweep::resolve;

/// A model, its parameters and its numerical settings, for a [`Simulation`](crate::Simulation) or a
/// [`Sweep`](crate::Sweep). A setting that is not given is chosen as on the command line.
///
/// ```
/// use feedkill::{ErrorKind, Model, Settings};
///
/// let settings = Settings::new(&Model::built_in("brusselator")?)
///     .set("b", "7:9:0.5")?
///     .with("size", "64x32")?
///     .with("verify", true)?;
///
/// let mistake = settings.with("boundary", "open").unwrap_err();
/// assert_eq!(mistake.kind(), ErrorKind::Input);
/// # Ok::<(), feedkill::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Settings(Request);

impl Settings {
    /// Creates settings for `model`, with the parameter values of its file.
    pub fn new(model: &Model) -> Self {
        let model = Some(ModelSource::Inline(Box::new(model.0.file.clone())));
        Self(Request { model, ..Request::default() })
    }

    /// Reads a JSON spec, or a run's `run.json`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        crate::store::read_request(path.as_ref()).map(Self).map_err(Error)
    }

    /// Sets a parameter, in the syntax of `--set`: a number, a list, a range or an expression.
    pub fn set(self, parameter: &str, values: impl Display) -> Result<Self> {
        self.overridden("set", json!({parameter: values.to_string()}))
    }

    /// Sets any key of a JSON spec. The value has the syntax of the corresponding flag.
    pub fn with(self, key: &str, value: impl Display) -> Result<Self> {
        self.overridden(key, value.to_string().into())
    }

    fn overridden(self, key: &str, value: Value) -> Result<Self> {
        let change = Request::from_entries([(key.to_owned(), value)]).map_err(Error)?;
        Ok(Self(self.0.overridden_by(change)))
    }

    pub(super) fn spec(&self) -> Result<Spec> {
        resolve(&self.0).map_err(Error)
    }
}
