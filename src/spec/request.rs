//! A sweep as the user wrote it: settings from a JSON file, with flags laid over them.

use std::fmt::Display;
use std::path::Path;

use serde_json::{Map, Value};

use super::setting::{
    Assignments, ModelSource, NonNegative, OrAuto, Positive, Setting, Tracked, given,
};
use super::values::Values;
use super::{Shard, Spec, json, read_text, start};
use crate::domain::{Boundary, Integrator, Mesh, Precision, Stencil};
use crate::error::{Error, Result, advice, bad_input};
use crate::gray_scott::{self, Preset, Protocol};
use crate::model::{ModelFile, Table};

/// Declares each setting once: its key in a spec, which is also its flag, and its type.
macro_rules! settings {
    ($($key:ident: $kind:ty,)*) => {
        #[derive(Clone, Debug, Default)]
        pub(crate) struct Request {
            $(pub $key: Option<$kind>,)*
            /// Whether this is the spec of a run, which takes nothing from an earlier one.
            pub is_stored: bool,
        }

        const KEYS: &[&str] = &[$(stringify!($key)),*];

        impl Request {
            fn read(&mut self, key: &str, value: &Value) -> Result<()> {
                $(if key == stringify!($key) {
                    self.$key = Some(Setting::read(value).map_err(|why| invalid(key, why))?);
                })*
                Ok(())
            }

            fn write(&self) -> Map<String, Value> {
                let values = [$(self.$key.as_ref().map_or(Value::Null, Setting::write)),*];
                KEYS.iter().map(|&key| key.to_owned()).zip(values).collect()
            }

            fn or_each(self, below: Self) -> Self {
                Self { $($key: self.$key.or(below.$key),)* is_stored: self.is_stored }
            }
        }
    };
}

settings! {
    model: ModelSource,
    equation: Table,
    set: Assignments,
    protocol: Protocol,
    preset: Preset,
    points: Value,
    sample: u32,
    plane: Vec<String>,
    size: OrAuto<Mesh>,
    length: OrAuto<Positive>,
    stencil: Stencil,
    boundary: Boundary,
    wall: Table,
    scheme: OrAuto<Integrator>,
    precision: OrAuto<Precision>,
    dt: Values,
    time: OrAuto<NonNegative>,
    start: Vec<String>,
    init: Table,
    scale_start: bool,
    noise: NonNegative,
    seed: u64,
    distinct_starts: bool,
    replicates: u32,
    replicate: u32,
    watch: String,
    early_stop: bool,
    lyapunov: bool,
    refine: u32,
    verify: bool,
    path: bool,
    spatial_map: bool,
    save_every: OrAuto<Positive>,
    burn_in: NonNegative,
    track: Tracked,
    track_every: Positive,
    shard: Shard,
}

/// Flags that say how to run a sweep, not what it is.
const FLAGS_ONLY: &[&str] = &[
    "out",
    "backend",
    "gpu",
    "kernel",
    "threads",
    "checkpoint_every",
    "dry_run",
    "no_figures",
    "extend",
    "overwrite",
];
/// The keys that a written spec has only where they have a value.
const RARE_KEYS: &[&str] = &[
    "equation",
    "set",
    "preset",
    "sample",
    "plane",
    "wall",
    "init",
    "scale_start",
    "watch",
    "distinct_starts",
    "burn_in",
    "track",
    "track_every",
];

impl Request {
    /// Reads a spec, or the spec inside a `run.json`. Paths in it are relative to its folder.
    pub fn from_file(path: &Path) -> Result<Self> {
        let in_file = |problem: &dyn Display| bad_input!("{}: {problem}", path.display());
        let advice =
            r#"a spec is one JSON object, such as {"feed": "0.02:0.06:0.01", "kill": 0.06}"#;
        let json = json::parse(&read_text(path)?)
            .map_err(|error| in_file(&format!("{error}; {advice}")))?;
        let is_stored = json.get("format_version").is_some();
        let spec = json.get("spec").filter(|_| is_stored).unwrap_or(&json);
        let entries = spec.as_object().ok_or_else(|| in_file(&advice))?.clone();
        let mut request = Self::from_entries(entries).map_err(|error| in_file(&error))?;
        request.anchor_paths(path.parent().unwrap_or(path));
        Ok(if is_stored { request.stored() } else { request })
    }

    /// This request as the spec of a run, which leaves out what the first release did not have.
    pub fn stored(self) -> Self {
        Self {
            scale_start: self.scale_start.or(Some(false)),
            scheme: self.scheme.or(given(Integrator::Euler)),
            precision: self.precision.or(given(Precision::Single)),
            is_stored: true,
            ..self
        }
    }

    pub fn from_json(json: &Value) -> Result<Self> {
        let entries = json.as_object().ok_or_else(|| bad_input!("a spec must be a JSON object"))?;
        Self::from_entries(entries.clone())
    }

    pub fn from_entries(entries: impl IntoIterator<Item = (String, Value)>) -> Result<Self> {
        let mut request = Self::default();
        let mut seen = Vec::new();
        let mut short_forms = Vec::new();
        for (written, value) in entries {
            let (key, value) = normalised(&written, value)?;
            if seen.contains(&key) {
                return Err(bad_input!("the key \"{key}\" is given twice; remove one"));
            }
            match gray_scott::PARAMETERS.iter().find(|parameter| parameter.1 == key) {
                _ if value.is_null() => {}
                Some(&(name, flag, _)) => short_forms.push((name, flag, value)),
                None => request.read(&key, &value)?,
            }
            seen.push(key);
        }
        for (name, flag, value) in short_forms {
            if request.parameters().get(name).is_some() {
                return Err(bad_input!("--{flag} and --set both give {name}; remove one"));
            }
            let values = Values::read_numbers(&value).map_err(|why| invalid(flag, why))?;
            request.parameters().suggest(name, values);
        }
        if request.model.is_some() && request.equation.is_some() {
            return Err(bad_input!("--model and --equation each give a whole model; remove one"));
        }
        Ok(request)
    }

    /// As JSON. With `short_forms`, Gray-Scott's parameters have their own keys where they can.
    pub(super) fn to_json(&self, short_forms: bool) -> Value {
        let mut request = self.clone();
        let mut json = Map::new();
        for (name, flag, _) in gray_scott::PARAMETERS.into_iter().filter(|_| short_forms) {
            let set = request.parameters();
            let is_formula = matches!(set.get(name), Some(Values::Formula(_)));
            let values = if is_formula { None } else { set.remove(name) };
            json.insert(flag.into(), values.map_or(Value::Null, |values| values.write()));
        }
        request.set.take_if(|set| set.0.is_empty());
        json.extend(request.write());
        json.retain(|key, value| !value.is_null() || !RARE_KEYS.contains(&&key[..]));
        Value::Object(json)
    }

    fn anchor_paths(&mut self, folder: &Path) {
        let anchor = |text: &mut String| *text = folder.join(&*text).to_string_lossy().into_owned();
        if let Some(Value::String(path)) = &mut self.points {
            anchor(path);
        }
        if let Some(ModelSource::Named(name)) = &mut self.model
            && ModelSource::is_path(name)
        {
            anchor(name);
        }
        self.start.iter_mut().flatten().filter(|start| start::is_path(start)).for_each(anchor);
    }

    pub fn parameters(&mut self) -> &mut Assignments {
        self.set.get_or_insert_default()
    }

    pub fn sets(&self, parameter: &str) -> bool {
        self.set.as_ref().is_some_and(|set| set.get(parameter).is_some())
    }

    /// Whether it makes a sweep by itself, and is not just a change to the sweep `other`.
    pub fn stands_beside(&self, other: &Spec) -> bool {
        let has_rates = self.points.is_some() || self.sets("F") && self.sets("k");
        self.model.is_some()
            || self.equation.is_some()
            || self.preset.is_some()
            || has_rates && other.is_gray_scott()
    }

    /// This request, with whatever it leaves open taken from `below`.
    pub fn or(mut self, mut below: Self) -> Self {
        for (name, values) in below.set.take().unwrap_or_default().0 {
            self.parameters().suggest(&name, values);
        }
        for (own, lower) in
            [(&mut self.init, below.init.take()), (&mut self.wall, below.wall.take())]
        {
            for (species, value) in lower.into_iter().flatten() {
                own.get_or_insert_default().entry(species).or_insert(value);
            }
        }
        self.or_each(below)
    }

    /// Lays `flags` over this request, and drops from it what they contradict.
    pub fn overridden_by(mut self, flags: Self) -> Self {
        if flags.model.is_some() || flags.equation.is_some() {
            self.model = None;
            self.equation = None;
        }
        // Gray-Scott can have a grid and a list at once, so there one must push the other out.
        let is_gray_scott = flags
            .clone()
            .or(self.clone())
            .model_file()
            .is_ok_and(|file| gray_scott::describes(&file));
        if is_gray_scott && (flags.points.is_some() || flags.preset.is_some()) {
            self.parameters().remove("F");
            self.parameters().remove("k");
        }
        if is_gray_scott && (flags.sets("F") || flags.sets("k") || flags.preset.is_some()) {
            self.points = None;
        }
        if flags.preset.is_some() {
            self.seed = None;
        }
        if flags.preset.is_some() || flags.init.is_some() {
            self.start = None;
        }
        self.init.take_if(|_| {
            flags.start.as_ref().is_some_and(|starts| !starts.iter().any(|start| start == "init"))
        });
        self.wall
            .take_if(|_| flags.boundary.is_some_and(|boundary| boundary != Boundary::Dirichlet));
        self.stencil.take_if(|stencil| *stencil == Stencil::Seven);
        self.scheme.take_if(|scheme| *scheme == OrAuto::Auto);
        self.save_every.take_if(|every| every.given().is_none() && flags.time.is_some());
        self.replicate.take_if(|_| flags.replicates.is_some());
        self.early_stop.take_if(|_| flags.save_every.is_some() || flags.track.is_some());
        flags.or(self)
    }

    /// The tables of the model that is asked for.
    pub fn model_file(&self) -> Result<ModelFile> {
        match (&self.model, &self.equation) {
            (_, Some(equations)) => {
                Ok(ModelFile { equations: equations.clone(), ..Default::default() })
            }
            (Some(ModelSource::Inline(file)), _) => Ok(*file.clone()),
            (Some(ModelSource::Named(name)), _) if ModelSource::is_path(name) => {
                ModelFile::parse(&read_text(Path::new(name))?)
                    .map_err(|why| bad_input!("{name}: {why}"))
            }
            (Some(ModelSource::Named(name)), _) => ModelFile::built_in(name),
            (None, None) => Ok(gray_scott::file()),
        }
    }
}

/// A key as this file spells it, with its value.
fn normalised(written: &str, value: Value) -> Result<(String, Value)> {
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
    if !is_key(key) {
        let known: Vec<_> = all_keys().collect();
        return Err(bad_input!("unknown key \"{written}\"; {}", advice(key, &known)));
    }
    Ok((key.to_owned(), value))
}

fn all_keys() -> impl Iterator<Item = &'static str> {
    gray_scott::PARAMETERS.map(|parameter| parameter.1).into_iter().chain(KEYS.iter().copied())
}

/// Whether a spec has a key of this name.
pub(super) fn is_key(name: &str) -> bool {
    all_keys().any(|key| key.eq_ignore_ascii_case(name))
}

pub(super) fn invalid(key: &str, problem: impl Display) -> Error {
    bad_input!("--{}: {problem}", key.replace('_', "-"))
}
