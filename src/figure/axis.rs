//! The axes along which a sweep can vary.

use std::path::{Path, PathBuf};

use strum::{Display, EnumString, VariantArray, VariantNames};

use crate::error::{Result, bad_input};
use crate::spec::{Parameter, Spec, Start, advice};
use crate::store::{Direction, Row};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray, VariantNames)]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
pub(super) enum Axis {
    #[strum(to_string = "k", serialize = "kill")]
    Kill,
    #[strum(to_string = "F", serialize = "feed")]
    Feed,
    #[strum(to_string = "Du")]
    Du,
    #[strum(to_string = "Dv")]
    Dv,
    Dt,
    Start,
    Replicate,
    Direction,
}

impl Axis {
    pub fn named(name: &str) -> Result<Self> {
        name.trim().parse().map_err(|_| {
            bad_input!(
                "\"{name}\" is not an axis; {}",
                advice(name, <Self as VariantNames>::VARIANTS)
            )
        })
    }

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        <Self as VariantArray>::VARIANTS.iter().copied()
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Kill => "kill rate k",
            Self::Feed => "feed rate F",
            Self::Du => "diffusion Du",
            Self::Dv => "diffusion Dv",
            Self::Dt => "time step dt",
            Self::Start => "start",
            Self::Replicate => "replicate",
            Self::Direction => "direction",
        }
    }

    /// Whether its values are names, for which numbers only stand.
    pub fn is_nominal(self) -> bool {
        matches!(self, Self::Start | Self::Replicate | Self::Direction)
    }

    pub fn of(self, row: &Row, spec: &Spec) -> f64 {
        match self {
            Self::Kill => row.kill,
            Self::Feed => row.feed,
            Self::Du => row.du,
            Self::Dv => row.dv,
            Self::Dt => row.dt,
            Self::Start => (row.cell / spec.replicate_count() % spec.starts.len()) as f64,
            Self::Replicate => row.replicate as f64,
            Self::Direction => f64::from(row.direction == Some(Direction::Back)),
        }
    }

    /// The values that the spec gives it, sorted. F and k have those of their grid, if there is one.
    pub fn values(self, spec: &Spec) -> Vec<f64> {
        let or_listed = |grid: &[f64], parameter| {
            if grid.is_empty() { spec.values_of(parameter) } else { grid.to_vec() }
        };
        let count = |count: usize| (0..count).map(|index| index as f64).collect();
        let mut values = match self {
            Self::Kill => or_listed(&spec.kill, Parameter::Kill),
            Self::Feed => or_listed(&spec.feed, Parameter::Feed),
            Self::Du => spec.values_of(Parameter::Du),
            Self::Dv => spec.values_of(Parameter::Dv),
            Self::Dt => spec.values_of(Parameter::Dt),
            Self::Start => count(spec.starts.len()),
            Self::Replicate => spec.replicates.clone().map(|replicate| replicate as f64).collect(),
            Self::Direction => count(1 + usize::from(spec.path)),
        };
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }

    pub fn text(self, value: f64, spec: &Spec) -> String {
        match self {
            Self::Start => short_name(&spec.starts[value as usize], &spec.starts),
            Self::Direction => ["forth", "back"][value as usize].into(),
            _ => number(value),
        }
    }
}

/// A start's name, with as much of its path as tells it from the others.
fn short_name(start: &Start, starts: &[Start]) -> String {
    let name = PathBuf::from(start.to_string());
    let others: Vec<_> =
        starts.iter().filter(|other| *other != start).map(|other| other.to_string()).collect();
    let parts: Vec<_> = name.iter().collect();
    let mut endings = (0..parts.len()).rev().map(|first| PathBuf::from_iter(&parts[first..]));
    let own = endings.find(|ending| others.iter().all(|other| !Path::new(other).ends_with(ending)));
    own.as_ref().unwrap_or(&name).display().to_string()
}

pub(super) fn number(value: f64) -> String {
    if value != 0.0 && value.abs() < 1e-3 { format!("{value:e}") } else { value.to_string() }
}
