//! A sweep as the user wrote it: settings from a JSON file, with flags laid over them.

use std::path::Path;

use serde_json::{Map, Value};

use super::reading::Setting;
use super::setting::{Assignments, ModelSource, given};
use super::settings::{Request, SETTINGS, SHORT_FORMS, invalid};
use super::text::{SPEC_FORM, read_text};
use super::values::Values;
use super::{Spec, start};
use crate::domain::{Integrator, Stencil};
use crate::error::{Result, advice, bad_input};
use crate::model::ModelFile;
use crate::profile::{MAP_AXES, NamedParameter, Profile};
use crate::profiles::{self, PROFILES, profile_of};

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

impl Request {
    /// `json` is what the file at `path` holds. Paths in it are relative to that file's folder.
    pub fn from_file(path: &Path, json: Value) -> Result<Self> {
        let mut request =
            Self::from_json(&json).map_err(|error| bad_input!("{}: {error}", path.display()))?;
        request.anchor_paths(path.parent().unwrap_or(path));
        Ok(request)
    }

    pub fn from_json(json: &Value) -> Result<Self> {
        let entries = json.as_object().ok_or_else(|| bad_input!("{SPEC_FORM}"))?;
        Self::from_entries(entries.clone())
    }

    pub fn from_entries(entries: impl IntoIterator<Item = (String, Value)>) -> Result<Self> {
        let mut request = Self::default();
        let mut seen = Vec::new();
        let mut short_forms = Vec::new();
        for (written, value) in entries {
            let key = normalised(&written)?;
            if seen.contains(&key) {
                return Err(bad_input!("the key \"{key}\" is given twice; remove one"));
            }
            match named_parameters().find(|parameter| parameter.flag == key) {
                _ if value.is_null() => {}
                Some(&NamedParameter { name, flag, .. }) => short_forms.push((name, flag, value)),
                None => request.read_or_sweep(&key, &value)?,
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

    /// As JSON. The `named` parameters have their short forms as keys, unless they are formulas.
    pub(super) fn to_json(&self, named: &[NamedParameter]) -> Value {
        let mut request = self.clone();
        let mut json = Map::new();
        for &NamedParameter { name, flag, .. } in named {
            let set = request.parameters();
            let is_formula = matches!(set.get(name), Some(Values::Formula(_)));
            let values = if is_formula { None } else { set.remove(name) };
            json.insert(flag.into(), values.map_or(Value::Null, |values| values.write()));
        }
        request.set.take_if(|set| set.0.is_empty());
        json.extend(request.write().into_iter().chain(request.swept_entries()));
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
        self.shape.iter_mut().filter(|it| it.is_picture_file()).for_each(|it| anchor(&mut it.0));
        self.start.iter_mut().flatten().filter(|start| start::is_path(start)).for_each(anchor);
    }

    pub fn parameters(&mut self) -> &mut Assignments {
        self.set.get_or_insert_default()
    }

    pub fn sets(&self, parameter: &str) -> bool {
        self.set.as_ref().is_some_and(|set| set.get(parameter).is_some())
    }

    /// Returns whether this request defines a sweep by itself, rather than only modifying `other`.
    pub fn stands_beside(&self, other: &Spec) -> bool {
        let has_places =
            |profile| self.points.is_some() || map_names(profile).iter().all(|it| self.sets(it));
        self.model.is_some()
            || self.equation.is_some()
            || self.preset.is_some()
            || other.profile.is_some_and(has_places)
    }

    /// Returns this request, with every unset setting taken from `below`.
    pub fn or(mut self, mut below: Self) -> Self {
        for (name, values) in below.set.take().unwrap_or_default().0 {
            self.parameters().suggest(&name, values);
        }
        self.adopt_swept(&mut below);
        // A condition for every side replaces those below it for single sides.
        if let (Some(own), Some(lower)) = (&self.wall, &mut below.wall) {
            lower.retain(|key, _| {
                key.split_once('@').is_none_or(|it| !own.contains_key(it.0.trim()))
            });
        }
        for (own, lower) in [
            (&mut self.init, below.init.take()),
            (&mut self.wall, below.wall.take()),
            (&mut self.total, below.total.take()),
        ] {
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
        // A profile's map can have both a grid and a list of points, so flags that give either must
        // remove the other.
        let file = flags.clone().or(self.clone()).model_file();
        if let Some(names) = file.ok().as_ref().and_then(profile_of).map(map_names) {
            if flags.points.is_some() || flags.preset.is_some() {
                names.iter().for_each(|name| drop(self.parameters().remove(name)));
            }
            self.points
                .take_if(|_| flags.preset.is_some() || names.iter().any(|it| flags.sets(it)));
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
        self.drop_walls_under(&flags);
        // A stored spec has the finest mesh of its own growth as its size.
        if flags.size.is_some() || flags.growth.is_some() || flags.time.is_some() {
            self.size = self.first_size.take().and_then(given).or(self.size);
        }
        self.stencil.take_if(|stencil| *stencil == Stencil::Seven);
        let fixes_steps = flags.dt.is_some() || flags.protocol.is_some();
        self.scheme
            .take_if(|it| fixes_steps && it.given().is_none_or(|it| it == Integrator::Adaptive));
        self.tolerance.take_if(|_| flags.dt.is_some() || flags.scheme.is_some());
        self.save_every.take_if(|every| every.given().is_none() && flags.time.is_some());
        self.replicate.take_if(|_| flags.replicates.is_some());
        self.early_stop.take_if(|_| flags.save_every.is_some() || flags.track.is_some());
        flags.or(self)
    }

    /// Returns the model file that the request names or contains.
    pub fn model_file(&self) -> Result<ModelFile> {
        let file = match (&self.model, &self.equation) {
            (_, Some(equations)) => {
                Ok(ModelFile { equations: equations.clone(), ..Default::default() })
            }
            (Some(ModelSource::Inline(file)), _) => Ok(*file.clone()),
            (Some(ModelSource::Named(name)), _) if ModelSource::is_path(name) => {
                let text = read_text(Path::new(name))?;
                // No TOML document begins with a brace.
                let file = match text.trim_start().starts_with('{') {
                    true => super::json::parse(&text)
                        .and_then(serde_json::from_value)
                        .map_err(|error| error.to_string()),
                    false => ModelFile::parse(&text),
                };
                file.map_err(|why| bad_input!("{name}: {why}"))
            }
            (Some(ModelSource::Named(name)), _) => ModelFile::built_in(name),
            (None, None) => ModelFile::built_in(PROFILES[0].name),
        };
        profiles::settled(file?)
    }
}

/// The names of the two parameters that span a profile's map.
pub(super) fn map_names(profile: &Profile) -> [&'static str; 2] {
    MAP_AXES.map(|axis| profile.parameters[axis].name)
}

fn named_parameters() -> impl Iterator<Item = &'static NamedParameter> {
    PROFILES.iter().flat_map(|profile| profile.parameters)
}

/// Returns the canonical spelling of a key. The name of a profile's parameter becomes the name of
/// its flag, so that `F` becomes `feed`.
fn normalised(written: &str) -> Result<String> {
    let normal = written.trim().to_lowercase().replace('-', "_");
    let named = named_parameters().find(|parameter| parameter.name.eq_ignore_ascii_case(&normal));
    let key = named.map_or(&normal[..], |parameter| parameter.flag);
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
    Ok(key.to_owned())
}

fn all_keys() -> impl Iterator<Item = &'static str> {
    SHORT_FORMS.iter().chain(SETTINGS).map(|setting| setting.key)
}

/// Whether a spec has a key of this name.
pub(super) fn is_key(name: &str) -> bool {
    all_keys().any(|key| key.eq_ignore_ascii_case(name))
}
