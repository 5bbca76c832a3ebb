//! A list of points as it was written, before its cells are read as numbers.

use serde_json::Value;

use super::Request;
use crate::expression::plain_name;
use crate::model::ModelFile;
use crate::profile::{MAP_AXES, NamedParameter};
use crate::profiles::profile_of;

/// The names that a column can set.
pub(super) struct Headings {
    pub names: Vec<String>,
    /// The parameters that the request sets itself. A column with such a name sets nothing, and is
    /// only copied into the table.
    pub overridden: Vec<String>,
    /// The parameters that the model's profile names.
    pub named: &'static [NamedParameter],
}

impl Headings {
    pub fn new(file: &ModelFile, request: &Request) -> Self {
        let named = profile_of(file).map_or(&[][..], |profile| profile.parameters);
        let set = request.set.iter().flat_map(|set| &set.0);
        let mut overridden: Vec<_> = set.clone().map(|entry| entry.0.clone()).collect();
        // The parameters of a profile's map form a grid in addition to the list, and do not
        // override its columns.
        overridden.retain(|name| named.iter().take(MAP_AXES.len()).all(|it| it.name != name));
        overridden.extend(request.dt.as_ref().map(|_| "dt".into()));
        let formulas = set.filter_map(|entry| entry.1.formula());
        let others =
            request.init.iter().chain(&request.wall).flatten().filter_map(|entry| entry.1.as_str());
        let others = others.chain(request.shape.iter().chain(&request.growth).map(|it| &it.0[..]));
        let totals = request
            .total
            .iter()
            .flatten()
            .flat_map(|(sum, value)| value.as_str().into_iter().chain([&sum[..]]));
        let mut names = file.parameter_names(formulas.chain(others).chain(totals));
        names.push("dt".into());
        Self { names, overridden, named }
    }

    /// Returns the parameter that a heading names, ignoring any unit after it. A profile's
    /// parameter may be written in any case, or as the name of its flag.
    pub fn named(&self, heading: &str) -> Option<&str> {
        let name = plain_name(heading.split(['(', '[']).next()?.trim_matches(['#', ' ']));
        let loose = name.to_lowercase().trim_end_matches("rate").replace([' ', '_', '-'], "");
        let spellings = self.named.iter().flat_map(|it| [(it.name, it.name), (it.flag, it.name)]);
        let mut spellings = spellings.chain((!self.named.is_empty()).then_some(("dt", "dt")));
        let alias = spellings.find(|(it, _)| it.eq_ignore_ascii_case(&loose)).map(|(_, name)| name);
        let find =
            |wanted: &str| self.names.iter().find(|known| *known == wanted).map(String::as_str);
        find(&name).or_else(|| find(alias?))
    }
}

/// Points as they were written, before their columns have a meaning.
pub(super) struct WrittenPoints {
    pub header: Vec<String>,
    pub header_place: String,
    pub records: Vec<PointRecord>,
    /// The delimiter of a CSV, whose values are all read as text. A JSON list has none.
    pub delimiter: Option<u8>,
}

pub(super) struct PointRecord {
    /// The record's position in its source, such as "line 3", for messages.
    pub place: String,
    pub values: Vec<Value>,
}
