//! The flags for a sweep's settings, which are generated from the declarations in `spec`.

use std::str::FromStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::Value;
use strum::VariantNames;

use crate::error::Result;
use crate::spec::Request;
use crate::spec::settings::{Commands, Declaration, Flag, SETTINGS, SHORT_FORMS};

/// The two flags of each pair set the same thing, and so cannot be given together.
const CONFLICTS: [[&str; 2]; 3] =
    [["points", "feed"], ["points", "kill"], ["spatial_map", "preset"]];

/// The settings that were given to one `COMMAND`. Their values stay text here, so that flags and
/// spec files are checked by the same code.
pub(super) struct SettingFlags<const COMMAND: Commands>(Vec<(String, Value)>);

impl<const COMMAND: Commands> SettingFlags<COMMAND> {
    fn declared() -> impl Iterator<Item = &'static Declaration> {
        SHORT_FORMS.iter().chain(SETTINGS).filter(|setting| setting.commands & COMMAND != 0)
    }

    pub fn request(&self) -> Result<Request> {
        Request::from_entries(self.0.clone())
    }

    pub fn has_any(&self, keys: &[&str]) -> bool {
        self.0.iter().any(|(key, _)| keys.contains(&&key[..]))
    }
}

impl<const COMMAND: Commands> clap::Args for SettingFlags<COMMAND> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::declared().map(|&Declaration { key, help, heading, flag, .. }| {
            let prefix = if matches!(flag, Flag::Negated) { "no-" } else { "" };
            let is_declared = |other: &&str| Self::declared().any(|setting| setting.key == *other);
            let conflicts = CONFLICTS.iter().filter(|pair| pair[0] == key).map(|pair| pair[1]);
            let arg = Arg::new(key)
                .long(prefix.to_owned() + &key.replace('_', "-"))
                .help(help.trim())
                .help_heading(heading)
                .conflicts_with_all(conflicts.filter(is_declared));
            match flag {
                Flag::One(name) => arg.value_name(name).allow_hyphen_values(true),
                Flag::Many(name) => {
                    arg.value_name(name).allow_hyphen_values(true).action(ArgAction::Append)
                }
                Flag::Switch | Flag::Negated => arg.action(ArgAction::SetTrue),
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const COMMAND: Commands> clap::FromArgMatches for SettingFlags<COMMAND> {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        let given = |&Declaration { key, flag, .. }: &Declaration| {
            let value = match flag {
                Flag::One(_) => matches.get_one::<String>(key)?.clone().into(),
                Flag::Many(_) => matches.get_many::<String>(key)?.cloned().collect(),
                Flag::Switch => matches.get_flag(key).then_some(true)?.into(),
                Flag::Negated => matches.get_flag(key).then_some(false)?.into(),
            };
            Some((key.to_owned(), value))
        };
        Ok(Self(Self::declared().filter_map(given).collect()))
    }

    fn update_from_arg_matches(
        &mut self,
        matches: &ArgMatches,
    ) -> std::result::Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

/// Returns a parser that accepts the name of any variant of the enum `T`.
pub(super) fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = strum::ParseError> + VariantNames + Clone + Send + Sync + 'static,
{
    let named =
        |&name: &&'static str| PossibleValue::new(name).aliases((name == "grey").then_some("gray"));
    PossibleValuesParser::new(T::VARIANTS.iter().map(named)).try_map(|name| name.parse::<T>())
}
