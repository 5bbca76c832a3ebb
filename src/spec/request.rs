//! A sweep as the user wrote it: keys and values from a JSON file, with flags laid over them.

use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::{Map, Value};
use strum::VariantNames;

use super::{read_text, start};
use crate::error::{Error, Result, bad_input};

/// The keys of a spec. Each is also a flag.
const KEYS: &[&str] = &[
    "protocol",
    "feed",
    "kill",
    "points",
    "size",
    "length",
    "stencil",
    "boundary",
    "du",
    "dv",
    "dt",
    "time",
    "start",
    "scale_start",
    "noise",
    "seed",
    "replicates",
    "replicate",
    "early_stop",
    "preset",
    "lyapunov",
    "refine",
    "verify",
    "path",
    "spatial_map",
    "save_every",
    "shard",
];
/// Flags that say how to run a sweep, not what it is.
const FLAGS_ONLY: &[&str] =
    &["out", "backend", "gpu", "kernel", "threads", "checkpoint_every", "dry_run", "no_figures"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    values: Map<String, Value>,
}

impl Request {
    /// Reads a spec, or the spec inside a `run.json`. Paths in it are relative to its folder.
    pub fn from_file(path: &Path) -> Result<Self> {
        let in_file = |problem: &dyn Display| bad_input!("{}: {problem}", path.display());
        let Entries(mut entries) = serde_json::from_str(&read_text(path)?).map_err(|error| {
            in_file(&format_args!(
                "{error}; a spec is one JSON object, such as {{\"feed\": \"0.02:0.06:0.01\", \"kill\": 0.06}}"
            ))
        })?;
        let is_stored = entries.iter().any(|(key, _)| key == "format_version");
        if is_stored
            && let Some((_, Value::Object(spec))) = entries.iter().find(|(key, _)| key == "spec")
        {
            entries = spec.clone().into_iter().collect();
        }
        let mut request = Self::from_entries(entries).map_err(|error| in_file(&error))?;
        request.anchor_paths(path.parent().unwrap_or(path));
        Ok(if is_stored { request.stored() } else { request })
    }

    /// This request as the spec of a run, which names `scale_start` only if it was used.
    pub(super) fn stored(mut self) -> Self {
        self.suggest(serde_json::json!({"scale_start": false}));
        self
    }

    pub fn from_entries(entries: impl IntoIterator<Item = (String, Value)>) -> Result<Self> {
        let mut values = Map::new();
        for (written, value) in entries {
            let normal = written.trim().to_lowercase().replace('-', "_");
            let (key, value) = match (normal.as_str(), value) {
                ("f", value) => ("feed", value),
                ("k", value) => ("kill", value),
                ("no_early_stop", Value::Bool(off)) => ("early_stop", Value::Bool(!off)),
                other => other,
            };
            if FLAGS_ONLY.contains(&key) {
                return Err(bad_input!(
                    "\"{written}\" is not part of a spec; give it as the flag --{}",
                    key.replace('_', "-")
                ));
            }
            if !KEYS.contains(&key) {
                return Err(bad_input!("unknown key \"{written}\"; {}", advice(key, KEYS)));
            }
            if values.insert(key.to_owned(), value).is_some() {
                return Err(bad_input!("the key \"{key}\" is given twice; remove one"));
            }
        }
        Ok(Self { values })
    }

    fn anchor_paths(&mut self, folder: &Path) {
        let anchor = |text: &mut String| *text = folder.join(&*text).to_string_lossy().into_owned();
        if let Some(Value::String(path)) = self.values.get_mut("points") {
            anchor(path);
        }
        if let Some(value) = self.values.get_mut("start").filter(|value| !value.is_null()) {
            let mut starts = start::names(value);
            starts.iter_mut().filter(|start| start::is_path(start)).for_each(anchor);
            *value = starts.into();
        }
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.values.insert(key.to_owned(), value.into());
    }

    /// Sets those keys of the object `defaults` that have no value yet.
    pub fn suggest(&mut self, defaults: Value) {
        for (key, value) in defaults.as_object().into_iter().flatten() {
            if self.get(key).is_none() {
                self.set(key, value.clone());
            }
        }
    }

    /// Lays `flags` over this request. A grid replaces a list of points, and a list a grid.
    pub fn override_with(&mut self, flags: Self) {
        let displacements: [(_, &[_]); 6] = [
            ("points", &["feed", "kill"]),
            ("feed", &["points"]),
            ("kill", &["points"]),
            ("replicates", &["replicate"]),
            ("preset", &["feed", "kill", "points", "start", "seed"]),
            ("save_every", &["early_stop"]),
        ];
        for (_, displaced) in
            displacements.into_iter().filter(|(given, _)| flags.get(given).is_some())
        {
            self.values.retain(|key, _| !displaced.contains(&key.as_str()));
        }
        self.values.extend(flags.values);
    }

    pub(super) fn get(&self, key: &str) -> Option<&Value> {
        self.values.get(key).filter(|value| !value.is_null())
    }

    /// Converts the value of `key`, if it has one. A failure is reported under the key's name.
    pub(super) fn convert<T>(
        &self,
        key: &str,
        convert: impl FnOnce(&Value) -> std::result::Result<T, String>,
    ) -> Result<Option<T>> {
        self.get(key).map(convert).transpose().map_err(|problem| invalid(key, problem))
    }

    /// One value of a plain type; `expected` describes that type to the user.
    pub(super) fn parse<T: FromStr>(&self, key: &str, expected: &str) -> Result<Option<T>> {
        self.convert(key, |value| {
            let text = text(value);
            text.parse().map_err(|_| format!("\"{text}\" is not {expected}"))
        })
    }

    /// One of a fixed set of names.
    pub(super) fn choose<T: FromStr + VariantNames>(&self, key: &str) -> Result<Option<T>> {
        self.convert(key, |value| choice(&text(value)))
    }
}

/// Whether a spec has a key of this name.
pub(super) fn is_key(name: &str) -> bool {
    KEYS.contains(&&name.to_lowercase()[..])
}

pub(super) fn invalid(key: &str, problem: impl Display) -> Error {
    bad_input!("--{}: {problem}", key.replace('_', "-"))
}

pub(super) fn choice<T: FromStr + VariantNames>(name: &str) -> std::result::Result<T, String> {
    name.parse().map_err(|_| format!("\"{name}\" is unknown; {}", advice(name, T::VARIANTS)))
}

/// Suggests the nearest of the `known` names, and lists them.
pub(crate) fn advice(name: &str, known: &[&str]) -> String {
    let distance = |candidate: &str| strsim::damerau_levenshtein(name, candidate);
    let nearest = known.iter().min_by_key(|candidate| distance(candidate));
    let near = nearest.filter(|candidate| 2 * distance(candidate) <= name.len());
    let prefix =
        known.iter().find(|candidate| candidate.len() > 2 && name.starts_with(**candidate));
    let guess =
        near.or(prefix).map(|guess| format!("did you mean \"{guess}\"? ")).unwrap_or_default();
    format!("{guess}Choose from: {}", known.join(", "))
}

/// A scalar as it would be typed after a flag.
pub(super) fn text(value: &Value) -> String {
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

/// A JSON object's entries in order. A map would silently drop all but the last of a repeated key.
struct Entries(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
