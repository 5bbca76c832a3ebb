//! Reading the user's text files.

use std::path::Path;

use serde_json::Value;

use super::{json, limits};
use crate::error::{Result, WithPath, bad_input};
use crate::memory::check_memory;

pub(super) const SPEC_FORM: &str =
    r#"a spec is one JSON object, such as {"feed": "0.02:0.06:0.01", "kill": 0.06}"#;

/// Reads the JSON of a spec.
pub(crate) fn read_json(path: &Path) -> Result<Value> {
    json::parse(&read_text(path)?)
        .map_err(|error| bad_input!("{}: {error}; {SPEC_FORM}", path.display()))
}

pub(super) fn read_text(path: &Path) -> Result<String> {
    /// The bytes of memory that each byte of a list of points takes once it has been parsed.
    const GROWTH: f64 = 100.0;
    let len = std::fs::metadata(path).reading_input(path)?.len();
    if len > limits::MAX_TEXT_BYTES {
        return Err(bad_input!("{} is over the limit of 1 GiB; split the sweep", path.display()));
    }
    check_memory(GROWTH * len as f64, &format!("reading {}", path.display()), "split the sweep")?;
    let bytes = std::fs::read(path).reading_input(path)?;
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(&bytes);
    if has_errors {
        log::warn!(
            "{} is not UTF-8, so some letters are read as \u{fffd}; save it as UTF-8",
            path.display()
        );
    }
    Ok(text.into_owned())
}
