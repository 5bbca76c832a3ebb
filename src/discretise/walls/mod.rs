//! Writes general conditions at the walls, and the shape of the domain, into the rates.
//!
//! An engine gives second differences whose ghost points are mirror images, so that nothing diffuses
//! through a wall. Each condition then adds a term in the cells next to its wall. With f a field, W its
//! value at the wall, and R = W - f its *rise*,
//!
//! ```text
//! lap(f) gains K R / dx^2,    df/dx gains T R / dx
//! ```
//!
//! At a side of the box K = 2 and T = -1 or 1. At the rim of a shape they come from `domain/rim.rs`, as do
//! the weights of the differences between cells.
//!
//! If a species has a flux J at a wall, the outermost operators of its equation pass nothing there, and
//! its rate gains J A / dx for a wall of area A. So its total changes by exactly what J lets in.

mod fluxes;
mod values;

use std::collections::HashMap;

use super::{Outside, Passes};
use crate::domain::{Boundaries, Grid, Side};
use crate::expression::{Binary, Cut, Flux, Graph, Id, Node, Operator, Symbol, Uses};
use crate::model::{Condition, Model};

/// Rewrites the rates and the auxiliary fields of `passes`, whose fields all have mirror images as ghosts.
pub(super) fn write_into(passes: &mut Passes, model: &Model, grid: &Grid, outside: Outside) {
    let axes = Vec::from_iter((0..3).filter(|&axis| grid.mesh.sides()[axis] > 1));
    let mut writer = WallWriter {
        model,
        sides: grid
            .walls()
            .filter(|_| !model.is_round())
            .chain(model.shape.as_ref().map(|_| Side::Rim))
            .collect(),
        axes,
        boundary: grid.boundary,
        outside,
        rates: passes.rates.clone(),
        definitions: passes.auxiliaries.iter().map(|it| it.definition).collect(),
        graph: &mut passes.graph,
        rises: HashMap::new(),
    };
    for auxiliary in &mut passes.auxiliaries {
        let definition = writer.rewritten(auxiliary.definition, None);
        auxiliary.definition = writer.inside(definition);
    }
    for (species, rate) in passes.rates.iter_mut().enumerate() {
        let (own, influx) = (writer.rewritten(*rate, Some(species)), writer.influx(species));
        let sum = writer.graph.sum(own, influx);
        *rate = writer.inside(sum);
    }
}

struct WallWriter<'a> {
    model: &'a Model,
    graph: &'a mut Graph,
    sides: Vec<Side>,
    /// The axes that have more than one point.
    axes: Vec<usize>,
    boundary: Boundaries,
    outside: Outside,
    /// The rates and the auxiliary fields as they were.
    rates: Vec<Id>,
    definitions: Vec<Id>,
    rises: HashMap<(usize, Side), Id>,
}

impl WallWriter<'_> {
    fn condition(&self, species: usize, side: Side) -> Condition {
        self.model.walls.condition(species, side)
    }

    fn cut(&mut self, cut: Cut) -> Id {
        self.graph.symbol(Symbol::Cut(cut))
    }

    /// It is 1 next to a side of the box, unless the rim of a shape comes first.
    fn edge(&mut self, axis: usize, by: isize) -> Id {
        let edge = self.cut(Cut::Edge(axis, by));
        let open =
            if self.model.shape.is_some() { self.cut(Cut::Open(axis, by)) } else { return edge };
        self.graph.product(edge, open)
    }

    fn field(&mut self, field: usize) -> Id {
        self.graph.symbol(Symbol::Species(field))
    }

    fn times(&mut self, number: f64, id: Id) -> Id {
        let number = self.graph.number(number);
        self.graph.product(number, id)
    }

    fn sum_over<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut term: impl FnMut(&mut Self, T) -> Id,
    ) -> Id {
        items.into_iter().fold(self.graph.number(0.0), |sum, item| {
            let term = term(self, item);
            self.graph.sum(sum, term)
        })
    }

    /// `id / dx^power`
    fn per_spacing(&mut self, id: Id, power: i32) -> Id {
        let (dx, power) = (self.graph.symbol(Symbol::Spacing), self.graph.number((-power).into()));
        let factor = self.graph.binary(Binary::Power, dx, power);
        self.graph.product(factor, id)
    }

    /// `weight * id`, which is 0 where `mask` is, even if `id` is not a number there.
    fn masked(&mut self, mask: Id, weight: Id, id: Id) -> Id {
        // A linear expression in the fields is finite everywhere, so the weight alone can be masked.
        let terms = self.graph.collect_terms(id);
        let is_finite =
            |it: &(Id, Id)| matches!(self.graph.node(it.0), Node::Number(_) | Node::Symbol(_));
        if terms.iter().all(is_finite) {
            let weight = if weight == mask {
                weight
            } else {
                self.graph.binary(Binary::Masked, mask, weight)
            };
            return self.graph.product(weight, id);
        }
        let masked = self.graph.binary(Binary::Masked, mask, id);
        self.graph.product(weight, masked)
    }

    fn inside(&mut self, id: Id) -> Id {
        let inside = if self.model.shape.is_some() { self.cut(Cut::Inside) } else { return id };
        self.graph.binary(Binary::Masked, inside, id)
    }

    /// Replaces the symbols of `expression` for which `instead` gives a node.
    fn replaced(
        &mut self,
        expression: Id,
        mut instead: impl FnMut(&mut Self, Symbol) -> Option<Id>,
    ) -> Id {
        let mut new = HashMap::new();
        for id in self.graph.reachable(&[expression], |_| false) {
            if let Node::Symbol(symbol) = self.graph.node(id) {
                new.extend(instead(self, symbol).map(|it| (symbol, it)));
            }
        }
        self.graph.substituted(expression, |_, symbol| new.get(&symbol).copied())
    }

    /// `expression` with the walls' terms. If it is the rate of a species, that is its `owner`.
    fn rewritten(&mut self, expression: Id, owner: Option<usize>) -> Id {
        self.replaced(expression, |writer, symbol| writer.operator(symbol, owner))
    }

    fn operator(&mut self, symbol: Symbol, owner: Option<usize>) -> Option<Id> {
        Some(match symbol {
            Symbol::Operator(Operator::Derivative(axis), field) => self.slope(axis, field, owner),
            Symbol::Operator(operator, field) => {
                let axis = if let Operator::Second(axis) = operator { Some(axis) } else { None };
                self.divergence(symbol, (Flux { axis, is_limited: false }, None), field, owner)
            }
            Symbol::Flux(flux, [factor, field]) => {
                self.divergence(symbol, (flux, Some(factor)), field, owner)
            }
            _ => return None,
        })
    }

    /// Whether the rate of `owner` takes no diffusive flux through this side from its operands.
    fn is_sealed(&self, owner: Option<usize>, side: Side) -> bool {
        owner.is_some_and(|species| {
            let (Condition { value, flux, slope, .. }, walls) =
                (self.condition(species, side), &self.model.walls);
            let follows_slope = slope.is_some() && walls.orders[species] <= 2;
            flux.is_some() || value.is_none() && !follows_slope && walls.diffuses[species]
        })
    }

    /// The factor a of a term `a df/dx` in the rate of a species, if that term is the divergence of a flux.
    fn advection(&mut self, species: usize, axis: usize, field: usize) -> Option<Id> {
        let factor = self
            .graph
            .derivative(self.rates[species], Symbol::Operator(Operator::Derivative(axis), field));
        let along = self.graph.derivative(factor, Symbol::Position(axis));
        let is_conservative =
            !self.graph.uses(factor).any(Uses::FIELD) && self.graph.value(along) == Some(0.0);
        is_conservative.then_some(factor)
    }

    /// Whether the value of a field at this side follows from a fixed value of some species.
    fn holds_fixed_value(&self, field: usize, side: Side) -> bool {
        let Some(auxiliary) = field.checked_sub(self.rates.len()) else {
            return self.condition(field, side).value.is_some();
        };
        self.graph.reachable(&[self.definitions[auxiliary]], |_| false).into_iter().any(|id| {
            match self.graph.node(id) {
                Node::Symbol(
                    Symbol::Species(it) | Symbol::Operator(_, it) | Symbol::Flux(_, [_, it]),
                ) => self.holds_fixed_value(it, side),
                _ => false,
            }
        })
    }

    /// Whether the differences of a field take its value at this side, and not its slope.
    fn is_fixed(&self, field: usize, side: Side) -> bool {
        let has_slope = field < self.rates.len() && self.condition(field, side).slope.is_some();
        self.holds_fixed_value(field, side) && !has_slope
    }
}
