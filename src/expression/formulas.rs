//! Evaluating expressions in float64.

use std::collections::HashMap;

use super::{Graph, Id, Node, Symbol};

/// The values of the symbols, at one point of one cell.
#[derive(Clone, Copy, Default)]
pub(crate) struct Inputs<'a> {
    pub parameters: &'a [f64],
    pub species: &'a [f64],
    pub position: [f64; 3],
    pub sides: [f64; 3],
    pub time: f64,
    pub spacing: f64,
    pub time_step: f64,
    pub wall_values: &'a [f64],
}

impl<'a> Inputs<'a> {
    pub fn of(parameters: &'a [f64]) -> Self {
        Self { parameters, ..Self::default() }
    }

    /// The value of a symbol. It is NaN for a random number, and for whatever needs a mesh.
    pub fn value(&self, symbol: Symbol) -> f64 {
        match symbol {
            Symbol::Species(index) => self.species[index],
            Symbol::Parameter(index) => self.parameters[index],
            Symbol::Position(axis) => self.position[axis],
            Symbol::Side(axis) => self.sides[axis],
            Symbol::Spacing => self.spacing,
            Symbol::Time => self.time,
            Symbol::TimeStep => self.time_step,
            Symbol::WallValue(species) => self.wall_values[species],
            _ => f64::NAN,
        }
    }
}

/// A list of expressions with the nodes that they need, which can be evaluated without the graph.
#[derive(Clone, Debug, Default)]
pub(crate) struct Formulas {
    pub(super) nodes: Vec<Node>,
    pub(super) outputs: Vec<usize>,
}

impl Graph {
    pub fn formulas(&self, outputs: &[Id]) -> Formulas {
        let ids = self.reachable(outputs, |_| false);
        let places: HashMap<Id, Id> = ids.iter().copied().zip((0..).map(Id)).collect();
        let moved = |&id: &Id| self.node(id).renumbered(|operand| places[&operand]);
        Formulas {
            nodes: ids.iter().map(moved).collect(),
            outputs: outputs.iter().map(|output| places[output].0).collect(),
        }
    }
}

impl Formulas {
    pub fn len(&self) -> usize {
        self.outputs.len()
    }

    pub fn at(&self, inputs: &Inputs) -> Vec<f64> {
        self.with(|symbol| inputs.value(symbol))
    }

    /// Evaluates the expressions. It calls `value_of` once for each symbol, always in the same
    /// order.
    pub fn with(&self, value_of: impl FnMut(Symbol) -> f64) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.nodes.len());
        self.evaluate(&mut values, value_of);
        self.outputs.iter().map(|&output| values[output]).collect()
    }

    /// The first expression, where `values` is memory that successive calls may share.
    pub fn first(&self, values: &mut Vec<f64>, value_of: impl FnMut(Symbol) -> f64) -> f64 {
        self.evaluate(values, value_of);
        values[self.outputs[0]]
    }

    /// The mean of the first expression over `points`, where `value_at(point, symbol)` gives
    /// the value of each symbol.
    pub fn mean(&self, points: &[usize], value_at: impl Fn(usize, Symbol) -> f64) -> f64 {
        let mut values = Vec::new();
        let at = |&point: &usize| self.first(&mut values, |symbol| value_at(point, symbol));
        points.iter().map(at).sum::<f64>() / points.len() as f64
    }

    /// Fills `values` with the value of each node.
    fn evaluate(&self, values: &mut Vec<f64>, mut value_of: impl FnMut(Symbol) -> f64) {
        values.clear();
        for node in &self.nodes {
            values.push(match *node {
                Node::Number(bits) => f64::from_bits(bits),
                Node::Symbol(symbol) => value_of(symbol),
                Node::Operator(..) | Node::Flux(..) => f64::NAN,
                Node::Unary(function, operand) => function.of(values[operand.0]),
                Node::Binary(operation, left, right) => {
                    operation.of(values[left.0], values[right.0])
                }
            });
        }
    }

    /// A copy in which the position and the sides of the domain are replaced by their values in
    /// `inputs`.
    pub fn placed(&self, inputs: &Inputs) -> Self {
        let placed = |&node: &Node| match node {
            Node::Symbol(symbol @ (Symbol::Position(_) | Symbol::Side(_))) => {
                Node::Number(inputs.value(symbol).to_bits())
            }
            other => other,
        };
        Self { nodes: self.nodes.iter().map(placed).collect(), outputs: self.outputs.clone() }
    }

    /// The numbers of the parameters that the expressions hold.
    pub fn parameters(&self) -> impl Iterator<Item = usize> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Symbol(Symbol::Parameter(index)) => Some(*index),
            _ => None,
        })
    }

    /// The number of the expression that is this `symbol` alone.
    pub fn position(&self, symbol: Symbol) -> Option<usize> {
        self.outputs.iter().position(|&output| self.nodes[output] == Node::Symbol(symbol))
    }

    pub fn is_random(&self) -> bool {
        self.holds(|symbol| matches!(symbol, Symbol::Random(..)))
    }

    pub fn holds(&self, is_wanted: impl Fn(Symbol) -> bool) -> bool {
        self.nodes.iter().any(|node| matches!(node, Node::Symbol(symbol) if is_wanted(*symbol)))
    }
}
