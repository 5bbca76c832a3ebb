//! One axis of a sweep.

use super::values::Values;

/// The values of one parameter, or of dt.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub name: String,
    /// This is empty if the parameter is derived or automatic, or if every point has its own value.
    pub values: Vec<f64>,
    /// The setting as the request gave it.
    pub given: Option<Values>,
}

impl Axis {
    pub fn is_log(&self) -> bool {
        self.given.as_ref().is_some_and(Values::is_log)
    }
}
