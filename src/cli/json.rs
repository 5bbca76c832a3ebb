//! JSON objects whose keys mix the names of a model's parameters or species with feedkill's own.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::error::{Result, bad_input};

/// Returns an object with the `named` values followed by the entries of `own`. It is an error if a
/// key occurs in both.
pub(super) fn beside(
    named: impl IntoIterator<Item = (impl ToString, impl Serialize)>,
    own: Value,
) -> Result<Value> {
    let mut entries: Map<_, _> =
        named.into_iter().map(|(name, value)| (name.to_string(), json!(value))).collect();
    for (key, value) in own.as_object().into_iter().flatten() {
        if entries.insert(key.clone(), value.clone()).is_some() {
            return Err(bad_input!(
                "the JSON has a key {key} of its own; rename that parameter or species"
            ));
        }
    }
    Ok(Value::Object(entries))
}
