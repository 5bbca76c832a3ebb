//! Splits the evaluation of the rates into passes over the mesh.
//!
//! A pass reads fields within the reach of one stencil, and writes fields. The operand of a nested
//! operator, and the coefficient and the potential of a flux, become *auxiliary fields* that earlier
//! passes write. The last pass gives the rates. Fields are numbered with the species first.

use std::collections::HashMap;
use std::f64::consts::TAU;

use super::walls;
use crate::domain::{Boundary, Grid};
use crate::expression::{Binary, Distribution, Function, Graph, Id, Node, Operator, Symbol, Uses};
use crate::model::Model;

#[derive(Clone, Debug)]
pub(crate) struct Passes {
    /// In its expressions, every operator acts on a field, and noise is made of uniform random numbers.
    pub graph: Graph,
    pub rates: Vec<Id>,
    pub auxiliaries: Vec<Auxiliary>,
    /// For each field and axis, whether a ghost point beyond a wall has the value `2 w - mirror image`,
    /// where w is the field's value at the wall. Otherwise it has the value of its mirror image.
    pub is_odd: Vec<[bool; 3]>,
    /// How many uniform random numbers each point draws in one step.
    pub draws: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Auxiliary {
    pub definition: Id,
    /// The number of the pass that writes it.
    pub pass: usize,
    /// Its value w, in terms of the species' values at the wall.
    pub at_wall: Id,
}

/// What the fields hold at the points outside a shape.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outside {
    /// A rim with fixed values can then use the differences of a box, which are faster.
    Zero,
    AnyNumber,
}

impl Passes {
    pub fn new(model: &Model, grid: &Grid, outside: Outside) -> Self {
        // General walls are written into the rates, which then need only mirror images.
        let kinds = grid.boundary.0.map(|kind| Some(kind).filter(|_| !model.walls.are_general));
        let kinds = [0, 1, 2].map(|axis| kinds[axis].filter(|_| grid.mesh.sides()[axis] > 1));
        let is_fixed = kinds.map(|kind| kind == Some(Boundary::Dirichlet));
        let mut passes = Self {
            graph: Graph::default(),
            rates: Vec::new(),
            auxiliaries: Vec::new(),
            is_odd: vec![is_fixed; model.species.len()],
            draws: 0,
        };
        let mut graph = model.graph.clone();
        let rates = model.rates.iter().map(|&rate| on_mesh(&mut graph, rate, grid));
        let rates: Vec<_> = rates.collect();
        let (mut noises, mut fields) = (Vec::new(), HashMap::new());
        for rate in rates {
            let lowered = graph.rebuilt(rate, |graph, id, node| {
                let mut field = |graph: &mut Graph, old: Id, new: Id| match graph.node(old) {
                    Node::Symbol(Symbol::Species(species)) => species,
                    _ => *fields.entry(old).or_insert_with(|| passes.add(graph, kinds, old, new)),
                };
                let symbol = match (graph.node(id), node) {
                    (Node::Operator(operator, old), Node::Operator(_, new)) => {
                        Symbol::Operator(operator, field(graph, old, new))
                    }
                    (Node::Flux(flux, a, b), Node::Flux(_, c, d)) => {
                        Symbol::Flux(flux, [field(graph, a, c), field(graph, b, d)])
                    }
                    _ => return None,
                };
                Some(graph.symbol(symbol))
            });
            passes.rates.push(lowered);
        }
        passes.graph = graph;
        if model.walls.are_general {
            walls::write_into(&mut passes, model, grid, outside);
        }
        let Self { graph, rates, auxiliaries, .. } = &mut passes;
        for id in rates.iter_mut().chain(auxiliaries.iter_mut().map(|it| &mut it.definition)) {
            *id = with_uniform_numbers(graph, *id, grid, &mut noises);
            *id = model.grown(graph, *id);
        }
        for (species, rate) in rates.iter_mut().enumerate() {
            let dilution = model.dilution(graph, species, grid.mesh.dimensions());
            *rate = graph.sum(*rate, dilution);
        }
        Self { draws: 2 * noises.len(), ..passes }
    }

    /// Adds the auxiliary field for the expression `old`, which is `new` in terms of earlier fields.
    /// `kinds` has the boundary that the ghost values along each axis must provide, if any.
    fn add(&mut self, graph: &mut Graph, kinds: [Option<Boundary>; 3], old: Id, new: Id) -> usize {
        let species = self.is_odd.len() - self.auxiliaries.len();
        let read =
            graph.reachable(&[new], |_| false).into_iter().flat_map(|id| match graph.node(id) {
                Node::Symbol(Symbol::Operator(_, field)) => vec![field],
                Node::Symbol(Symbol::Flux(_, fields)) => fields.into(),
                _ => Vec::new(),
            });
        let earlier =
            read.filter_map(|field| Some(self.auxiliaries[field.checked_sub(species)?].pass));
        let pass = earlier.max().map_or(0, |pass| pass + 1);
        let is_odd = [0, 1, 2].map(|axis| match kinds[axis] {
            None | Some(Boundary::Periodic) => false,
            Some(Boundary::Neumann) => changes_sign(graph, old, axis) == Some(true),
            Some(Boundary::Dirichlet) => has_wall_value(graph, old, axis),
        });
        let at_wall = match (0..3).any(|it| kinds[it] == Some(Boundary::Dirichlet) && is_odd[it]) {
            true => graph.when_uniform(old),
            false => graph.number(0.0),
        };
        self.auxiliaries.push(Auxiliary { definition: new, pass, at_wall });
        self.is_odd.push(is_odd);
        self.is_odd.len() - 1
    }

    pub fn count(&self) -> usize {
        self.auxiliaries.iter().map(|it| it.pass + 2).max().unwrap_or(1)
    }

    /// Whether the ghost values of some field are odd along this axis.
    pub fn has_odd_field(&self, axis: usize) -> bool {
        self.is_odd.iter().any(|it| it[axis])
    }

    /// The fields that a pass writes, each with its number among the auxiliary ones.
    pub fn written_by(&self, pass: usize) -> impl Iterator<Item = usize> {
        (0..self.auxiliaries.len()).filter(move |&it| self.auxiliaries[it].pass == pass)
    }
}

/// Removes the derivatives along each axis that has a single point.
pub(super) fn on_mesh(graph: &mut Graph, rate: Id, grid: &Grid) -> Id {
    graph.rebuilt(rate, |graph, _, node| {
        let operator = match node {
            Node::Symbol(Symbol::Operator(operator, _)) | Node::Operator(operator, _) => operator,
            Node::Flux(flux, ..) => flux.second_derivative(),
            _ => return None,
        };
        let (Operator::Derivative(axis) | Operator::Second(axis)) = operator else { return None };
        (grid.mesh.sides()[axis] == 1).then(|| graph.number(0.0))
    })
}

/// Writes each noise in terms of uniform random numbers. `noises` lists those that have been met.
fn with_uniform_numbers(
    graph: &mut Graph,
    expression: Id,
    grid: &Grid,
    noises: &mut Vec<usize>,
) -> Id {
    graph.rebuilt(expression, |graph, _, node| {
        let Node::Symbol(Symbol::Noise(which)) = node else { return None };
        noises.extend((!noises.contains(&which)).then_some(which));
        let number = noises.iter().position(|&known| known == which)?;
        Some(white_noise(graph, number, grid.mesh.dimensions()))
    })
}

/// `randn / sqrt(dt dx^dimensions)`, by the Box-Muller transform of two uniform numbers.
fn white_noise(graph: &mut Graph, number: usize, dimensions: usize) -> Id {
    let [first, second] =
        [0, 1].map(|it| graph.symbol(Symbol::Random(Distribution::Uniform, 2 * number + it)));
    let [dt, dx] = [Symbol::TimeStep, Symbol::Spacing].map(|it| graph.symbol(it));
    let [minus_two, turn] = [-2.0, TAU].map(|it| graph.number(it));
    let volume = (0..dimensions).fold(dt, |volume, _| graph.product(volume, dx));
    let (factor, logarithm) =
        (graph.quotient(minus_two, volume), graph.unary(Function::Log, first));
    let (square, angle) = (graph.product(factor, logarithm), graph.product(turn, second));
    // A logarithm that is rounded may be positive for an argument just below 1.
    let size = graph.unary(Function::Abs, square);
    let (radius, cosine) = (graph.unary(Function::Sqrt, size), graph.unary(Function::Cos, angle));
    graph.product(radius, cosine)
}

/// Whether `expression` changes sign in the mirror image of the species along `axis`, as `u d_dx(u)`
/// does. It is `None` if the expression is neither odd nor even. Noise counts as odd, so that a random
/// flux vanishes at a wall.
pub(crate) fn changes_sign(graph: &Graph, expression: Id, axis: usize) -> Option<bool> {
    let mut is_odd = HashMap::new();
    let across = Operator::Derivative(axis);
    for id in graph.reachable(&[expression], |_| false) {
        let own = match graph.node(id) {
            Node::Symbol(Symbol::Operator(operator, _)) => operator == across,
            Node::Symbol(symbol) => matches!(symbol, Symbol::Noise(_)),
            Node::Number(_) | Node::Unary(Function::Abs | Function::Cos | Function::Cosh, _) => {
                false
            }
            Node::Operator(operator, operand) => is_odd[&operand] != (operator == across),
            Node::Unary(Function::Negate | Function::Sin | Function::Tanh, operand) => {
                is_odd[&operand]
            }
            Node::Binary(Binary::Multiply | Binary::Divide, a, b) | Node::Flux(_, a, b) => {
                is_odd[&a] != is_odd[&b]
            }
            Node::Binary(Binary::Add | Binary::Subtract, a, b) if is_odd[&a] == is_odd[&b] => {
                is_odd[&a]
            }
            Node::Unary(_, a) if !is_odd[&a] => false,
            Node::Binary(_, a, b) if !is_odd[&a] && !is_odd[&b] => false,
            _ => return None,
        };
        is_odd.insert(id, own);
    }
    Some(is_odd[&expression])
}

/// Whether Dirichlet walls across `axis` fix the value of `expression`. They fix the species, and make
/// their even derivatives 0, but leave a slope across the wall free.
fn has_wall_value(graph: &Graph, expression: Id, axis: usize) -> bool {
    let is_slope = |id: Id| match graph.node(id) {
        Node::Symbol(Symbol::Operator(operator, _)) | Node::Operator(operator, _) => {
            operator == Operator::Derivative(axis)
        }
        _ => false,
    };
    !graph.uses(expression).any(Uses::SPACE | Uses::TIME | Uses::NOISE)
        && !graph.reachable(&[expression], |_| false).into_iter().any(is_slope)
}
