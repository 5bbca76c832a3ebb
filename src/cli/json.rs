//! JSON objects that hold the user's names beside feedkill's own keys.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::error::{Result, bad_input};

/// The object `own`, with the user's `named` values before its entries. A clash of keys is refused.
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
