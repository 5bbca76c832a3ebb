//! How a setting is read from JSON and written to it. A flag's text counts as a JSON string.

use serde_json::Value;

/// The error says what is wrong with a value, and the caller adds the name of the setting.
pub(crate) type Read<T> = Result<T, String>;

pub(crate) trait Setting: Sized {
    fn read(value: &Value) -> Read<Self>;
    fn write(&self) -> Value;
}

/// A scalar as it would be typed after a flag.
pub(crate) fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or(f64::NAN).to_string(),
        other => other.to_string(),
    }
}

/// The items of a JSON array, or of a text with commas.
pub(super) fn items(value: &Value) -> Vec<String> {
    match value {
        Value::Array(values) => values.iter().map(text).collect(),
        other => text(other).split(',').map(|item| item.trim().to_owned()).collect(),
    }
}
