//! What is continued: a model, a geometry, a domain, and one or two quantities that vary.

use std::f64::consts::TAU;
use std::sync::Arc;

use nalgebra::{DVector, Vector2};
use strum::{Display, EnumString, VariantNames};

use crate::domain::Boundary;
use crate::expression::Inputs;
use crate::model::Model;
use crate::spec::values::Span;
use crate::stability::{Scales, states_near};

#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Geometry {
    Line = 1,
    Disc = 2,
    Ball = 3,
}

/// What lies around the pattern. The mesh runs outwards from its centre, unless it is on a line
/// between walls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Domain {
    /// A uniform state without end, which is cut off where the pattern has faded.
    Open,
    /// A ring of so many equal and symmetric peaks, for which half of one stands.
    Row(usize),
    Walls(Boundary),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Quantity {
    Parameter(usize),
    /// Of a line, or the diameter of a disc or a ball.
    Length,
    /// Of a row.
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
    /// These two hold wherever no range overrides them.
    pub parameters: Vec<f64>,
    pub length: f64,
    pub geometry: Geometry,
    pub domain: Domain,
    /// That of the branch, and then that in which its events are traced.
    pub ranges: Vec<Range>,
    /// The species whose peaks make the pattern.
    pub watched: usize,
    /// At the start. Their spans are the units of a [`Point`].
    pub scales: Scales,
}

/// A profile at some values of the ranges, or a direction in which those change together.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    /// Every species at the first mesh point, then at the second, and so on.
    pub(super) values: DVector<f64>,
    /// How far along each range it lies.
    pub(super) shares: Vector2<f64>,
    /// Where an open domain is cut off.
    pub(super) radius: f64,
}

impl Point {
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

/// The numbers that a point's shares stand for.
pub(super) struct Setting {
    pub parameters: Vec<f64>,
    pub length: f64,
    pub points: usize,
    pub dx: f64,
    /// In the units of a point. There are none unless the walls are fixed.
    pub walls: Vec<f64>,
}

impl Setting {
    pub fn position(&self, index: usize) -> f64 {
        (index as f64 + 0.5) * self.dx
    }

    pub fn inputs(&self, index: usize) -> Inputs<'_> {
        let (position, sides) = ([self.position(index), 0.0, 0.0], [self.length; 3]);
        Inputs { position, sides, spacing: self.dx, ..Inputs::of(&self.parameters) }
    }
}

impl Problem {
    pub fn species(&self) -> usize {
        self.model.species.len()
    }

    /// What the branch is of, in a few words.
    pub fn subject(&self) -> String {
        match (self.geometry, self.domain) {
            (Geometry::Line, Domain::Open) => "pulse".into(),
            (Geometry::Disc, Domain::Open) => "spot".into(),
            (Geometry::Ball, Domain::Open) => "sphere".into(),
            (_, Domain::Row(1)) => "periodic row".into(),
            (_, Domain::Row(peaks)) => format!("row of {peaks} peaks"),
            (geometry, Domain::Walls(boundary)) => format!("{geometry} with {boundary} walls"),
        }
    }

    /// The free parameters, and the length if there is one, that the first `ranges` leave as they
    /// are at `point`.
    pub fn fixed(&self, point: &Point, ranges: usize) -> Vec<(String, f64)> {
        let (values, length) = self.at(point.shares);
        let varying: Vec<_> = self.ranges.iter().take(ranges).map(|range| range.quantity).collect();
        let parameters = self.model.parameters.iter().zip(values).enumerate();
        let free = parameters.filter(|(index, (it, _))| {
            it.is_free && !varying.contains(&Quantity::Parameter(*index))
        });
        let has_length = self.domain != Domain::Open
            && varying.iter().all(|it| matches!(it, Quantity::Parameter(_)));
        let named = free.map(|(_, (parameter, value))| (parameter.name.clone(), value));
        let rounded =
            |(name, value): (String, f64)| (name, format!("{value:.11e}").parse().unwrap_or(value));
        named.chain(has_length.then(|| ("length".into(), length))).map(rounded).collect()
    }

    /// The pace of the reaction, against which growth rates are small or large.
    pub(super) fn rate(&self) -> f64 {
        0.5 / self.scales.time
    }

    /// Whether the mesh runs from one wall to the other.
    pub fn is_between_walls(&self) -> bool {
        self.geometry == Geometry::Line && matches!(self.domain, Domain::Walls(_))
    }

    pub(super) fn has_fixed_walls(&self) -> bool {
        self.domain == Domain::Walls(Boundary::Dirichlet)
    }

    pub fn peaks(&self) -> usize {
        if let Domain::Row(peaks) = self.domain { peaks } else { 1 }
    }

    /// The value of one of the ranges, without the rounding of its share.
    pub fn value(&self, point: &Point, range: usize) -> f64 {
        self.ranges[range].span.round_at(point.shares[range])
    }

    /// The parameters and the length.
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

    /// From one end of the mesh to the other.
    pub fn extent(&self, point: &Point) -> f64 {
        match self.domain {
            Domain::Open => point.radius,
            _ if self.is_between_walls() => self.at(point.shares).1,
            _ => self.at(point.shares).1 / (2 * self.peaks()) as f64,
        }
    }

    pub fn points(&self, point: &Point) -> usize {
        point.values.len() / self.species()
    }

    pub(super) fn setting(&self, point: &Point) -> Setting {
        let ((parameters, length), points) = (self.at(point.shares), self.points(point));
        let dx = self.extent(point) / points as f64;
        let mut setting = Setting { parameters, length, points, dx, walls: Vec::new() };
        if self.has_fixed_walls() {
            setting.walls = self.walls(&setting);
        }
        setting
    }

    /// Those that are given, and otherwise the base state, which moves with the parameters.
    fn walls(&self, setting: &Setting) -> Vec<f64> {
        let inputs = setting.inputs(setting.points / 2);
        let model = &self.model.frozen_at(&inputs);
        let moved = states_near(model, &setting.parameters, self.scales.base.iter());
        let wall = |species: usize| match &model.walls[species] {
            Some(formula) => formula.at(&inputs)[0],
            None => moved.first().map_or(f64::NAN, |state| state.values[species]),
        };
        (0..self.species()).map(|species| wall(species) / self.scales.spans[species]).collect()
    }

    /// The point whose species are `value(share of the extent, species)`, in the model's own units.
    pub(super) fn sampled(
        &self,
        shares: Vector2<f64>,
        (points, radius): (usize, f64),
        value: impl Fn(f64, usize) -> f64,
    ) -> Point {
        let count = self.species();
        let entry = |entry: usize, _| {
            let (index, species) = (entry / count, entry % count);
            value((index as f64 + 0.5) / points as f64, species) / self.scales.spans[species]
        };
        Point { values: DVector::from_fn(points * count, entry), shares, radius }
    }
}
