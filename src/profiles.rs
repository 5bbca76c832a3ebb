//! The profiles that are built in, and how a model comes by one.

use serde_json::Value;

use crate::domain::Random;
use crate::error::{Result, advice, bad_input};
use crate::expression::Inputs;
use crate::model::{Changes, Model, ModelFile, NO_PROFILE, Table};
use crate::profile::Profile;

/// The first is that of the model which is run when none is named.
pub(crate) static PROFILES: [&Profile; 1] = [&crate::gray_scott::PROFILE];

/// The item of this name among those that `list` gives of every profile.
pub(crate) fn find<T>(
    name: &str,
    list: impl Fn(&'static Profile) -> &'static [T],
    name_of: impl Fn(&T) -> &'static str,
) -> std::result::Result<&'static T, String> {
    let all: Vec<_> = PROFILES.iter().flat_map(|profile| list(profile)).collect();
    let found = all.iter().find(|item| name_of(item).eq_ignore_ascii_case(name));
    found.copied().ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|item| name_of(item)).collect();
        format!("\"{name}\" is unknown; {}", advice(name, &names))
    })
}

fn named(name: &str) -> Option<&'static Profile> {
    PROFILES.iter().copied().find(|profile| profile.name == name)
}

/// The profile of a file that has been through [`settled`].
pub(crate) fn profile_of(file: &ModelFile) -> Option<&'static Profile> {
    named(file.profile.as_deref()?)
}

/// The model's name in the title of a figure.
pub(crate) fn title_of(model: &Model) -> &str {
    profile_of(&model.file).map_or(model.name(), |profile| profile.title)
}

/// A file keeps the profile that it names, or that has its name, so long as its equations are the
/// profile's, however they are written. Its species and its parameters then take the profile's order.
pub(crate) fn settled(mut file: ModelFile) -> Result<ModelFile> {
    let Some(profile) = file.profile.as_deref().or(file.name.as_deref()).and_then(named) else {
        return match file.profile.as_deref() {
            None | Some(NO_PROFILE) => Ok(file),
            Some(other) => {
                let names: Vec<_> = PROFILES.iter().map(|it| it.name).chain([NO_PROFILE]).collect();
                Err(bad_input!("the profile \"{other}\" is unknown; {}", advice(other, &names)))
            }
        };
    };
    let own = ModelFile::built_in(profile.name)?;
    let ordered = ModelFile {
        equations: in_order(&file.equations, file.species(), &own.species()),
        parameters: in_order(
            &file.parameters,
            file.parameters.keys().cloned(),
            &Vec::from_iter(own.parameters.keys().cloned()),
        ),
        profile: Some(profile.name.into()),
        ..file.clone()
    };
    let has_its_names = ordered.species() == own.species()
        && ordered.parameters.keys().take(own.parameters.len()).eq(own.parameters.keys());
    if has_its_names && (ordered.equations == own.equations || has_equal_rates(&ordered, &own)) {
        return Ok(ordered);
    }
    file.profile = Some(NO_PROFILE.into());
    Ok(file)
}

/// `table`, whose entries have these `names`, with those of `first` before the others.
fn in_order(table: &Table, names: impl IntoIterator<Item = String>, first: &[String]) -> Table {
    let rank = |name: String| first.iter().position(|it| *it == name).unwrap_or(first.len());
    let mut entries: Vec<(usize, (String, Value))> =
        names.into_iter().map(rank).zip(table.clone()).collect();
    entries.sort_by_key(|(rank, _)| *rank);
    entries.into_iter().map(|(_, entry)| entry).collect()
}

/// Whether the rates are the same polynomials, with coefficients that agree at random parameters.
fn has_equal_rates(file: &ModelFile, own: &ModelFile) -> bool {
    let free = own.parameters.keys().map(|name| (name.clone(), None));
    let changes = Changes { parameters: free.collect(), ..Changes::default() };
    let terms = |file: &ModelFile| {
        let model = Model::new(ModelFile { init: Table::new(), ..file.clone() }, &changes).ok()?;
        let ((graph, rates), mut random) = (model.polynomials()?, Random::new(0, 0));
        let values: Vec<_> = model.parameters.iter().map(|_| random.between(0.1, 1.0)).collect();
        let terms = rates.into_iter().enumerate().flat_map(|(species, rate)| {
            rate.into_iter().map(move |(monomial, id)| ((species, monomial), id))
        });
        let (keys, ids): (Vec<_>, Vec<_>) = terms.unzip();
        Some((keys, graph.formulas(&ids).at(&Inputs::of(&values))))
    };
    terms(file).zip(terms(own)).is_some_and(|((keys, ours), (own_keys, theirs))| {
        keys == own_keys && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 1e-14 * b.abs())
    })
}
