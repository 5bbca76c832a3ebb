//! Upgrades specs and rows of formats 1 and 2 to the current format, so that no other code has to
//! know of them. `adoption.rs` does the same for their files, which have no record.

use std::path::Path;

use serde_json::{Value, json};

use super::Row;
use crate::continuation::BranchSetup;
use crate::error::Result;
use crate::model::NO_PROFILE;
use crate::profiles::PROFILES;
use crate::spec::{Request, Spec, read_json};

/// Gives a stored spec the keys that its release did not write, with the values that it ran with.
pub(super) fn upgrade_spec(spec: &mut Value) {
    let Some(keys) = spec.as_object_mut().filter(|keys| !keys.contains_key("fixed_start_size"))
    else {
        return;
    };
    let was_scaled = keys.shift_remove("scale_start") == Some(true.into());
    keys.insert("fixed_start_size".into(), (!was_scaled).into());
    for (key, usual) in [("scheme", json!("euler")), ("precision", json!(32))] {
        keys.entry(key).or_insert(usual);
    }
    // A model had a profile only if its equations were written as the built-in model's are.
    let has_profiles_name = PROFILES.iter().any(|profile| spec["model"]["name"] == profile.name);
    if has_profiles_name && spec["protocol"].is_null() {
        spec["model"]["profile"] = NO_PROFILE.into();
    }
}

/// Reads a spec, or the spec inside a `run.json` of any format.
pub(crate) fn read_request(path: &Path) -> Result<Request> {
    let mut json = read_json(path)?;
    let is_manifest = json.get("format_version").is_some() && json["spec"].is_object();
    if is_manifest {
        json = json["spec"].take();
        upgrade_spec(&mut json);
    }
    Ok(Request { is_stored: is_manifest, ..Request::from_file(path, json)? })
}

/// Returns whether a run uses regimes as its outcomes even in 1D. Format 1 refined 1D sweeps by
/// regime, and the numbering of their cells depends on that.
pub(super) fn refined_by_regimes(spec: &Spec, format_version: u32) -> bool {
    format_version == 1 && spec.refinements() > 0
}

/// Fills in what a stored row lacks, because its table had no such column.
pub(super) fn upgrade_row(row: &mut Row, spec: &Spec) {
    if row.numerics.interval.is_nan() {
        row.numerics.interval = spec.sample_interval(&row.parameters.values);
    }
    if row.pattern.name.is_none() && row.features.u_mean.is_some() {
        row.name_pattern(spec);
    }
}

/// Returns two lists of digests of starts in a form in which they can be compared. Formats 1 and 2
/// stored only the part before the colon, which covers the values as rounded to float32.
pub(crate) fn comparable_digests(lists: [&[String]; 2]) -> [Vec<String>; 2] {
    let are_whole = lists.iter().copied().flatten().all(|digest| digest.contains(':'));
    let shared_part = |digest: &String| match digest.split_once(':') {
        Some((rounded, _)) if !are_whole => rounded.to_owned(),
        _ => digest.clone(),
    };
    lists.map(|list| list.iter().map(shared_part).collect())
}

/// The digest by which a continuation of format 2 recorded what was asked of it.
pub(super) fn earlier_digest(setup: &BranchSetup) -> String {
    let BranchSetup { spec, parameters, geometry, length, boundary, peaks, ranges, origin } = setup;
    let rates = spec.model.graph.formulas(&spec.model.rates);
    let model = (rates, &spec.model.species, &spec.settings.wall, spec.watched);
    let all = (model, parameters, geometry, length, boundary, peaks, ranges, origin);
    blake3::hash(format!("{all:?}").as_bytes()).to_string()
}
