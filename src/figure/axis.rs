//! The axes along which a sweep can vary.

use std::path::{Path, PathBuf};

use super::canvas::scale::Scale;
use crate::error::{Result, advice, bad_input};
use crate::profile::{MAP_AXES, NamedParameter, Profile};
use crate::spec::{Spec, Start};
use crate::store::{Direction, Row};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum MapAxis {
    /// A parameter, or dt, by its number among the spec's axes.
    Value(usize),
    Start,
    Replicate,
    Direction,
}

/// The horizontal and the vertical axis of a profile's map.
pub(super) const MAP_PLANE: [MapAxis; 2] =
    [MapAxis::Value(MAP_AXES[1]), MapAxis::Value(MAP_AXES[0])];

/// Returns the scales of [`MAP_PLANE`]. `ranges` are in the order of the model's parameters.
pub(super) fn map_scales(profile: &Profile, ranges: [[f64; 2]; 2]) -> [Scale; 2] {
    [MAP_AXES[1], MAP_AXES[0]].map(|axis| Scale::new(profile.parameters[axis].label, ranges[axis]))
}

impl MapAxis {
    pub fn named(name: &str, spec: &Spec) -> Result<Self> {
        let (name, all) = (name.trim(), Self::all(spec));
        let is_flag = |axis: &&Self| {
            axis.short_form(spec).is_some_and(|own| own.flag.eq_ignore_ascii_case(name))
        };
        let exact = all.iter().find(|axis| axis.name(spec) == name);
        let loose =
            all.iter().find(|axis| axis.name(spec).eq_ignore_ascii_case(name) || is_flag(axis));
        exact.or(loose).copied().ok_or_else(|| {
            let known: Vec<_> = all.iter().map(|axis| axis.name(spec)).collect();
            bad_input!("\"{name}\" is not an axis; {}", advice(name, &known))
        })
    }

    /// Returns every axis along which cells can vary independently. The first two are the default
    /// horizontal and vertical axes.
    pub fn all(spec: &Spec) -> Vec<Self> {
        let mut values: Vec<_> = spec.free_axes().collect();
        match spec.profile {
            Some(_) => values.sort_by_key(|&axis| Self::Value(axis) != MAP_PLANE[0]),
            None => values.sort_by_key(|axis| !spec.plane.contains(axis)),
        }
        if !spec.values_of(spec.dt_axis()).is_empty() {
            values.push(spec.dt_axis());
        }
        values
            .into_iter()
            .map(Self::Value)
            .chain([Self::Start, Self::Replicate, Self::Direction])
            .collect()
    }

    fn short_form(self, spec: &Spec) -> Option<&NamedParameter> {
        if let Self::Value(axis) = self { spec.named_parameters().get(axis) } else { None }
    }

    pub fn name(self, spec: &Spec) -> &str {
        match self {
            Self::Value(axis) => &spec.axes[axis].name,
            Self::Start => "start",
            Self::Replicate => "replicate",
            Self::Direction => "direction",
        }
    }

    pub fn label(self, spec: &Spec) -> &str {
        match self.short_form(spec) {
            Some(named) => named.label,
            None if self == Self::Value(spec.dt_axis()) => "time step dt",
            None => self.name(spec),
        }
    }

    /// Returns whether the axis is categorical, so that its numeric values are only indices.
    pub fn is_nominal(self) -> bool {
        !matches!(self, Self::Value(_))
    }

    pub fn is_log(self, spec: &Spec) -> bool {
        matches!(self, Self::Value(axis) if spec.axes[axis].is_log())
    }

    pub fn is_in_plane(self, spec: &Spec) -> bool {
        matches!(self, Self::Value(axis) if spec.plane.contains(&axis))
    }

    pub fn of(self, row: &Row, spec: &Spec) -> f64 {
        match self {
            // An adaptive cell keeps its place at the dt of its protocol.
            Self::Value(axis) if axis == spec.dt_axis() && row.parameters.tolerance.is_some() => {
                spec.axes[axis].values.first().copied().unwrap_or(row.parameters.dt)
            }
            Self::Value(axis) => {
                row.parameters.values.get(axis).copied().unwrap_or(row.parameters.dt)
            }
            Self::Start => spec.start_of(row.cell) as f64,
            Self::Replicate => row.replicate as f64,
            Self::Direction => f64::from(row.direction == Some(Direction::Back)),
        }
    }

    /// Returns the sorted values of this axis in the spec. If the plane has a grid, an axis of the
    /// plane has only the grid's values.
    pub fn values(self, spec: &Spec) -> Vec<f64> {
        let count = |count: usize| (0..count).map(|index| index as f64).collect();
        let mut values = match self {
            Self::Value(axis) if self.is_in_plane(spec) && spec.has_grid() => {
                spec.axes[axis].values.clone()
            }
            Self::Value(axis) => spec.values_of(axis),
            Self::Start => count(spec.starts.len()),
            Self::Replicate => spec.replicates.clone().map(|replicate| replicate as f64).collect(),
            Self::Direction => count(1 + usize::from(spec.is_path())),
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

    /// Formats this axis and its value in `row` as `name = value`.
    pub fn stated(self, row: &Row, spec: &Spec) -> String {
        format!("{} = {}", self.name(spec), self.text(self.of(row, spec), spec))
    }
}

/// Returns a start's name, with just enough of its path to distinguish it from the other starts.
fn short_name(start: &Start, starts: &[Start]) -> String {
    let name = PathBuf::from(start.to_string());
    let others: Vec<_> =
        starts.iter().filter(|other| *other != start).map(|other| other.to_string()).collect();
    let parts: Vec<_> = name.iter().collect();
    let mut endings = (0..parts.len()).rev().map(|first| PathBuf::from_iter(&parts[first..]));
    let own = endings.find(|ending| others.iter().all(|other| !Path::new(other).ends_with(ending)));
    own.as_ref().unwrap_or(&name).display().to_string()
}

/// Formats a number with at most six significant digits.
pub(super) fn number(value: f64) -> String {
    let value: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if value != 0.0 && value.abs() < 1e-3 { format!("{value:e}") } else { value.to_string() }
}
