//! The axes along which a sweep can vary.

use strum::{Display, EnumString, VariantArray, VariantNames};

use crate::error::{Result, bad_input};
use crate::spec::{Spec, Start, advice};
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
        let or_listed =
            |grid: &[f64], listed: Vec<f64>| if grid.is_empty() { listed } else { grid.to_vec() };
        let count = |count: usize| (0..count).map(|index| index as f64).collect();
        let mut values = match self {
            Self::Kill => {
                or_listed(&spec.kill, spec.listed.iter().map(|rates| rates.kill).collect())
            }
            Self::Feed => {
                or_listed(&spec.feed, spec.listed.iter().map(|rates| rates.feed).collect())
            }
            Self::Du => spec.du.clone(),
            Self::Dv => spec.dv.clone(),
            Self::Dt => spec.dt.clone(),
            Self::Start => count(spec.starts.len()),
            Self::Replicate => spec.replicates.clone().map(|replicate| replicate as f64).collect(),
            Self::Direction => count(1 + usize::from(spec.path)),
        };
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }

    pub fn text(self, value: f64, spec: &Spec) -> String {
        let last = |path: &std::path::Path| {
            path.file_name().unwrap_or_default().to_string_lossy().into_owned()
        };
        match self {
            Self::Start => match &spec.starts[value as usize] {
                Start::Pattern(pattern) => pattern.to_string(),
                Start::File(path) => last(path),
                Start::Cell(dir, cell) => format!("{}:{cell}", last(dir)),
            },
            Self::Direction => ["forth", "back"][value as usize].into(),
            _ => number(value),
        }
    }
}

pub(super) fn number(value: f64) -> String {
    if value != 0.0 && value.abs() < 1e-3 { format!("{value:e}") } else { value.to_string() }
}
