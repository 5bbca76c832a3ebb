//! A model as it is written: the tables of a TOML file, or the same inline in a spec.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::definitions::{BUILT_IN_NAMES, as_derivative};
use super::{Outline, wall_expression};
use crate::domain::{Boundaries, Mesh};
use crate::error::{Result, advice, bad_input};
use crate::expression::{Item, is_name, parse, plain_name};

/// The built-in models, by name.
pub(crate) const BUILT_IN: [(&str, &str); 19] = [
    ("gray-scott", include_str!("../../data/models/gray-scott.toml")),
    ("barkley", include_str!("../../data/models/barkley.toml")),
    ("brusselator", include_str!("../../data/models/brusselator.toml")),
    ("cahn-hilliard", include_str!("../../data/models/cahn-hilliard.toml")),
    ("fisher", include_str!("../../data/models/fisher.toml")),
    ("fitzhugh-nagumo", include_str!("../../data/models/fitzhugh-nagumo.toml")),
    ("gierer-meinhardt", include_str!("../../data/models/gierer-meinhardt.toml")),
    ("ginzburg-landau", include_str!("../../data/models/ginzburg-landau.toml")),
    ("keller-segel", include_str!("../../data/models/keller-segel.toml")),
    ("klausmeier", include_str!("../../data/models/klausmeier.toml")),
    ("kuramoto-sivashinsky", include_str!("../../data/models/kuramoto-sivashinsky.toml")),
    ("may-leonard", include_str!("../../data/models/may-leonard.toml")),
    ("min-proteins", include_str!("../../data/models/min-proteins.toml")),
    ("nagumo", include_str!("../../data/models/nagumo.toml")),
    ("phase-field-crystal", include_str!("../../data/models/phase-field-crystal.toml")),
    ("rietkerk", include_str!("../../data/models/rietkerk.toml")),
    ("schnakenberg", include_str!("../../data/models/schnakenberg.toml")),
    ("swift-hohenberg", include_str!("../../data/models/swift-hohenberg.toml")),
    ("wave-pinning", include_str!("../../data/models/wave-pinning.toml")),
];

/// The value of `profile` in a file that has none, whatever its name.
pub(crate) const NO_PROFILE: &str = "none";

/// Names, in order, each with a number or the text of an expression.
pub(crate) type Table = Map<String, Value>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "the tables of a model")]
pub(crate) struct ModelFile {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub equations: Table,
    #[serde(default, skip_serializing_if = "Table::is_empty")]
    pub parameters: Table,
    #[serde(default, rename = "let", skip_serializing_if = "Table::is_empty")]
    pub shared: Table,
    #[serde(default, skip_serializing_if = "Table::is_empty")]
    pub init: Table,
    /// Entries of `--wall`.
    #[serde(default, skip_serializing_if = "Table::is_empty")]
    pub walls: Table,
    /// Keys of a spec.
    #[serde(default, skip_serializing_if = "Table::is_empty")]
    pub defaults: Table,
}

impl ModelFile {
    /// The file of a built-in model.
    pub fn text_of(name: &str) -> Result<&'static str> {
        let plain = name.trim().to_lowercase().replace('_', "-");
        let found = BUILT_IN.iter().find(|(known, _)| *known == plain);
        found.map(|(_, text)| *text).ok_or_else(|| {
            let names = BUILT_IN.map(|(name, _)| name);
            bad_input!("there is no model \"{name}\"; {}, or a .toml file", advice(&plain, &names))
        })
    }

    pub fn built_in(name: &str) -> Result<Self> {
        Ok(Self::parse(Self::text_of(name)?).expect("the built-in models are well formed"))
    }

    pub fn parse(text: &str) -> std::result::Result<Self, String> {
        let lines: Vec<_> = text.lines().map(with_quoted_key).collect();
        toml::from_str(&lines.join("\n")).map_err(|error| error.to_string().trim_end().to_owned())
    }

    /// The species, whose equations may have their left side written out, as du/dt or u_t.
    pub fn species(&self) -> Vec<String> {
        let mentions = self.mentions();
        let is_mentioned = |name: &str| {
            mentions.iter().any(|it| it == name || as_derivative(it).is_some_and(|it| it.0 == name))
        };
        let species = |left: &String| {
            // `u_t` is a species of its own if the expressions hold it, or if u has another meaning.
            if let Some(name) = plain_name(left).strip_suffix("_t")
                && is_mentioned(name)
                && !is_mentioned(&plain_name(left))
                && [&self.equations, &self.parameters, &self.shared]
                    .iter()
                    .all(|it| !it.contains_key(name))
            {
                return name.to_owned();
            }
            let within = |(before, after)| left.trim().strip_prefix(before)?.strip_suffix(after);
            plain_name([("d", "/dt"), ("∂", "/∂t")].into_iter().find_map(within).unwrap_or(left))
        };
        self.equations.keys().map(species).collect()
    }

    /// The equations, each under the bare name of its species.
    pub fn rates(&self) -> Table {
        self.species().into_iter().zip(self.equations.values().cloned()).collect()
    }

    /// Whether both have the same equations: as they are written, or those of one profile.
    pub fn has_equations_of(&self, other: &Self) -> bool {
        let has_profile = self.profile.as_ref().is_some_and(|name| name != NO_PROFILE);
        self.rates() == other.rates() || has_profile && self.profile == other.profile
    }

    /// Every name in any of its expressions.
    pub fn mentions(&self) -> Vec<String> {
        let tables = [&self.equations, &self.parameters, &self.shared, &self.init, &self.walls];
        let own = tables.into_iter().flat_map(Table::values).filter_map(Value::as_str);
        let defaults = ["total", "wall", "shape", "growth"].map(|key| self.names_in_default(key));
        own.flat_map(names_in).chain(defaults.concat()).collect()
    }

    /// The names in the expression, or in the table of expressions, that is the default for this key.
    pub fn names_in_default(&self, key: &str) -> Vec<String> {
        let values = match self.defaults.get(key) {
            Some(Value::Object(table)) => table.values().collect(),
            one => Vec::from_iter(one),
        };
        values.into_iter().filter_map(Value::as_str).flat_map(names_in).collect()
    }

    /// Its parameters, and then the names that it or `others` use and that nothing defines.
    pub fn parameter_names<'a>(&self, others: impl Iterator<Item = &'a str>) -> Vec<String> {
        let mut names: Vec<_> = self.parameters.keys().map(|name| plain_name(name)).collect();
        let shared = self.shared.keys().map(|name| plain_name(name));
        let defined: Vec<_> =
            shared.chain(self.species()).chain(BUILT_IN_NAMES.map(String::from)).collect();
        for name in self.mentions().into_iter().chain(others.flat_map(names_in)) {
            if !names.contains(&name) && !defined.contains(&name) {
                names.push(name);
            }
        }
        names
    }
}

fn names_in(text: &str) -> impl Iterator<Item = String> {
    let items = parse(wall_expression(text)).unwrap_or_default().into_iter();
    items.filter_map(|(item, _)| if let Item::Name(name) = item { Some(name) } else { None })
}

/// TOML wants quotes around a key such as α or u@left, which nobody would think of.
fn with_quoted_key(line: &str) -> String {
    let needs_quotes = |key: &str| {
        let names = key.split(['@', '(', ')']).map(str::trim).filter(|it| !it.is_empty());
        names.clone().all(is_name) && (!key.is_ascii() || names.count() > 1)
    };
    match line.split_once('=') {
        Some((key, value)) if needs_quotes(key.trim()) => {
            format!("\"{}\" ={value}", key.trim())
        }
        _ => line.to_owned(),
    }
}

/// What a sweep lays over a model's file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Changes {
    /// Parameters, perhaps new ones, each with an expression, or with none if it is given values.
    pub parameters: Vec<(String, Option<String>)>,
    pub init: Table,
    pub walls: Table,
    pub boundary: Boundaries,
    /// A mesh that has the domain's axes. Without one, it has all three.
    pub mesh: Option<Mesh>,
    pub shape: Option<Outline<String>>,
    pub growth: Option<String>,
    /// Sums of species, each with its mean.
    pub totals: Table,
}
