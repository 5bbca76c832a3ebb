//! The continuation problem: a model, a geometry, a domain, and one or two continuation parameters.
//!
//! Each continuation parameter has a [`Range`], and is represented by its *share* of that range,
//! which is 0 at the low end and 1 at the high end.

use std::f64::consts::TAU;
use std::sync::Arc;

use nalgebra::{DVector, Vector2};
use strum::{Display, EnumString, VariantNames};

use super::terms::Terms;
use crate::domain::Boundary;
use crate::expression::Inputs;
use crate::model::Model;
use crate::spec::values::Span;
use crate::stability::{Scales, states_near};

/// The stages in which the uniform state at a Dirichlet wall is followed from the start of a branch.
const WALL_STAGES: u32 = 12;

/// The discriminant is the dimension d in the radial Laplacian `u'' + (d - 1) u' / r`.
#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Geometry {
    Line = 1,
    Disc = 2,
    Ball = 3,
}

/// The kind of domain and its boundary conditions. The mesh runs outwards from the centre of the
/// pattern, except on a line between walls, where it runs from wall to wall.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DomainKind {
    /// An unbounded domain, truncated at a radius where the pattern has decayed to a uniform state.
    Open,
    /// A periodic line with this many identical, symmetric peaks. The mesh covers half of one peak.
    Row(usize),
    Walls(Boundary),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Quantity {
    Parameter(usize),
    /// The length of a line, or the diameter of a disc or a ball.
    Length,
    /// The wavenumber of a periodic row, `2 pi peaks / length`.
    Wavenumber,
}

#[derive(Clone, Debug)]
pub(crate) struct Range {
    pub name: String,
    pub quantity: Quantity,
    pub span: Span,
}

#[derive(Clone)]
pub(crate) struct Problem {
    pub model: Arc<Model>,
    pub terms: Arc<Terms>,
    /// The values in `parameters` and `length` apply to every quantity that no range varies.
    pub parameters: Vec<f64>,
    pub length: f64,
    pub geometry: Geometry,
    pub domain: DomainKind,
    /// The first range is that of the branch. Events are continued in the second, if there is one.
    pub ranges: Vec<Range>,
    /// The species whose peaks make the pattern.
    pub watched: usize,
    /// The model's scales at the starting parameters. A [`StateVector`] holds each species divided
    /// by its entry in `scales.spans`. Such values are said to be in *scaled units*.
    pub scales: Scales,
}

/// A vector of the extended state space, which joins the profile and the continuation parameters.
/// It is either a point of that space or a direction in it.
#[derive(Clone, Debug)]
pub(crate) struct StateVector {
    /// The profile in scaled units: every species at the first mesh point, then at the second, and
    /// so on.
    pub(super) values: DVector<f64>,
    /// Each continuation parameter, as a share of its range.
    pub(super) shares: Vector2<f64>,
    /// The radius at which an unbounded domain is truncated.
    pub(super) radius: f64,
}

impl StateVector {
    pub(super) fn plus(&self, factor: f64, other: &Self) -> Self {
        Self {
            values: &self.values + &other.values * factor,
            shares: self.shares + other.shares * factor,
            radius: self.radius,
        }
    }

    pub(super) fn times(&self, factor: f64) -> Self {
        Self { values: &self.values * factor, shares: self.shares * factor, radius: self.radius }
    }

    pub(super) fn dot(&self, other: &Self) -> f64 {
        self.values.dot(&other.values) + self.shares.dot(&other.shares)
    }
}

/// The physical parameters, the mesh and the boundary values that belong to a [`StateVector`].
pub(super) struct Discretisation {
    pub parameters: Vec<f64>,
    pub length: f64,
    pub points: usize,
    pub dx: f64,
    /// The Dirichlet value of each species, in scaled units. It is empty for other boundaries.
    pub walls: Vec<f64>,
    /// The same in the model's units, which general walls take in its place.
    wall_values: Vec<f64>,
}

impl Discretisation {
    pub fn position(&self, index: usize) -> f64 {
        (index as f64 + 0.5) * self.dx
    }

    pub fn inputs(&self, index: usize) -> Inputs<'_> {
        let (position, sides) = ([self.position(index), 0.0, 0.0], [self.length; 3]);
        Inputs {
            position,
            sides,
            spacing: self.dx,
            wall_values: &self.wall_values,
            ..Inputs::of(&self.parameters)
        }
    }
}

impl Problem {
    pub fn species(&self) -> usize {
        self.model.species.len()
    }

    /// A short name for the pattern, such as "pulse" or "periodic row".
    pub fn subject(&self) -> String {
        match (self.geometry, self.domain) {
            (Geometry::Line, DomainKind::Open) => "pulse".into(),
            (Geometry::Disc, DomainKind::Open) => "spot".into(),
            (Geometry::Ball, DomainKind::Open) => "sphere".into(),
            (_, DomainKind::Row(1)) => "periodic row".into(),
            (_, DomainKind::Row(peaks)) => format!("row of {peaks} peaks"),
            _ if self.has_general_walls() => "line between walls".into(),
            (geometry, DomainKind::Walls(boundary)) => format!("{geometry} with {boundary} walls"),
        }
    }

    /// The names and values, at `point`, of the free parameters that the first `ranges` ranges do
    /// not vary. The length is included if the domain is bounded and they do not vary it.
    pub fn fixed(&self, point: &StateVector, ranges: usize) -> Vec<(String, f64)> {
        let (values, length) = self.at(point.shares);
        let varying: Vec<_> = self.ranges.iter().take(ranges).map(|range| range.quantity).collect();
        let parameters = self.model.parameters.iter().zip(values).enumerate();
        let free = parameters.filter(|(index, (it, _))| {
            it.is_free && !varying.contains(&Quantity::Parameter(*index))
        });
        let has_length = self.domain != DomainKind::Open
            && varying.iter().all(|it| matches!(it, Quantity::Parameter(_)));
        let named = free.map(|(_, (parameter, value))| (parameter.name.clone(), value));
        let rounded =
            |(name, value): (String, f64)| (name, format!("{value:.11e}").parse().unwrap_or(value));
        named.chain(has_length.then(|| ("length".into(), length))).map(rounded).collect()
    }

    /// A typical rate of the reaction. Tolerances on eigenvalues are relative to it.
    pub(super) fn rate_scale(&self) -> f64 {
        0.5 / self.scales.time
    }

    /// Whether the mesh runs from one wall to the other.
    pub fn is_between_walls(&self) -> bool {
        self.geometry == Geometry::Line && matches!(self.domain, DomainKind::Walls(_))
    }

    /// Whether the ghost values are odd reflections about one fixed value for each species.
    pub(super) fn has_fixed_walls(&self) -> bool {
        self.domain == DomainKind::Walls(Boundary::Dirichlet) && !self.has_general_walls()
    }

    /// Whether the conditions are written into the rates, as `discretise/walls/` does for a simulation.
    pub(super) fn has_general_walls(&self) -> bool {
        self.model.walls.are_general
    }

    /// Whether the walls hold a species at a value, or let it through.
    pub(super) fn has_open_walls(&self) -> bool {
        self.has_fixed_walls() || self.has_general_walls() && self.model.has_open_walls()
    }

    pub fn peaks(&self) -> usize {
        if let DomainKind::Row(peaks) = self.domain { peaks } else { 1 }
    }

    /// The value of a continuation parameter, rounded to 12 digits to hide the rounding error of
    /// its share.
    pub fn value(&self, point: &StateVector, range: usize) -> f64 {
        self.ranges[range].span.round_at(point.shares[range])
    }

    /// The model's parameters and the length of the domain at these shares of the ranges.
    pub(super) fn at(&self, shares: Vector2<f64>) -> (Vec<f64>, f64) {
        let (mut parameters, mut length) = (self.parameters.clone(), self.length);
        for (range, &share) in self.ranges.iter().zip(&shares) {
            let value = range.span.at(share);
            match range.quantity {
                Quantity::Parameter(index) => parameters[index] = value,
                Quantity::Length => length = value,
                Quantity::Wavenumber => length = TAU * self.peaks() as f64 / value,
            }
        }
        (parameters, length)
    }

    /// The distance from one end of the mesh to the other.
    pub fn extent(&self, point: &StateVector) -> f64 {
        match self.domain {
            DomainKind::Open => point.radius,
            _ if self.is_between_walls() => self.at(point.shares).1,
            _ => self.at(point.shares).1 / (2 * self.peaks()) as f64,
        }
    }

    pub fn points(&self, point: &StateVector) -> usize {
        point.values.len() / self.species()
    }

    pub(super) fn discretisation(&self, point: &StateVector) -> Discretisation {
        let ((parameters, length), points) = (self.at(point.shares), self.points(point));
        let dx = self.extent(point) / points as f64;
        let mut discretisation = Discretisation {
            parameters,
            length,
            points,
            dx,
            walls: Vec::new(),
            wall_values: Vec::new(),
        };
        if self.domain == DomainKind::Walls(Boundary::Dirichlet) {
            discretisation.wall_values = self.walls(&discretisation);
        }
        if self.has_fixed_walls() {
            let each = discretisation.wall_values.iter().zip(&self.scales.spans);
            discretisation.walls = each.map(|(value, span)| value / span).collect();
        }
        discretisation
    }

    /// The Dirichlet values in the model's units. A species for which the model gives none takes its
    /// value in the base uniform state at the current parameters.
    fn walls(&self, discretisation: &Discretisation) -> Vec<f64> {
        let inputs = discretisation.inputs(discretisation.points / 2);
        let model = &self.model.frozen_at(&inputs);
        // From afar, Newton's method could reach another state, so the parameters move there in stages.
        let stages = if model.walls.values.iter().all(Option::is_some) { 0 } else { WALL_STAGES };
        let moved = (1..=stages).fold(Vec::from_iter(self.scales.base.clone()), |states, stage| {
            let between = |(&from, &to): (&f64, &f64)| match stage == stages || from == to {
                true => to,
                false => Span { ends: [from, to], is_log: from * to > 0.0 }
                    .at(f64::from(stage) / f64::from(stages)),
            };
            let parameters =
                Vec::from_iter(self.parameters.iter().zip(&discretisation.parameters).map(between));
            states_near(model, &parameters, &[&states])
        });
        let wall = |species: usize| match &model.walls.values[species] {
            Some(formula) => formula.at(&inputs)[0],
            None => moved.first().map_or(f64::NAN, |state| state.values[species]),
        };
        (0..self.species()).map(wall).collect()
    }

    /// Samples `value(x / extent, species)`, which is in the model's units, on a mesh of `points`
    /// points.
    pub(super) fn sampled(
        &self,
        shares: Vector2<f64>,
        (points, radius): (usize, f64),
        value: impl Fn(f64, usize) -> f64,
    ) -> StateVector {
        let count = self.species();
        let entry = |entry: usize, _| {
            let (index, species) = (entry / count, entry % count);
            value((index as f64 + 0.5) / points as f64, species) / self.scales.spans[species]
        };
        StateVector { values: DVector::from_fn(points * count, entry), shares, radius }
    }
}
