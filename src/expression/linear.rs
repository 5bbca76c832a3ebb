//! Linearises expressions about a uniform state.

use std::collections::{BTreeMap, HashMap};

use super::graph::{Graph, Id, Node, Operator, Symbol};

/// A product of operators with constant coefficients, `lap^a (d/dx)^b (d/dy)^c (d/dz)^d`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Powers {
    pub laplacians: u32,
    pub along: [u32; 3],
}

impl Powers {
    pub fn of(operator: Operator) -> Self {
        Self::default().times(operator)
    }

    pub fn times(mut self, operator: Operator) -> Self {
        match operator {
            Operator::Derivative(axis) => self.along[axis] += 1,
            Operator::Second(axis) => self.along[axis] += 2,
            Operator::Laplacian | Operator::Neighbours => self.laplacians += 1,
        }
        self
    }

    pub fn order(self) -> u32 {
        2 * self.laplacians + self.along.iter().sum::<u32>()
    }
}

/// The coefficient with which each product of operators acts on the perturbation of each species.
pub(crate) type LinearForm = BTreeMap<(Powers, usize), Id>;

impl Graph {
    /// The value of `expression` where every species is uniform, with any noise at its mean of 0.
    pub fn when_uniform(&mut self, expression: Id) -> Id {
        self.rebuilt(expression, |graph, id, node| {
            let vanishes = graph.is_operator(id) || matches!(node, Node::Symbol(Symbol::Noise(_)));
            vanishes.then(|| graph.number(0.0))
        })
    }

    /// The first variation of `expression` about a uniform state, whose values the coefficients
    /// hold as species. A coefficient that varies in space is frozen, as if its gradient were 0.
    pub fn linearised(&mut self, expression: Id) -> LinearForm {
        let (zero, one) = (self.number(0.0), self.number(1.0));
        let mut known: HashMap<Id, (Id, LinearForm)> = HashMap::new();
        for id in self.reachable(&[expression], |_| false) {
            let uniform = |operand: Id| known[&operand].0;
            // Each part is an operand, its factor, and the operator that acts on it.
            let (value, parts) = match self.node(id) {
                Node::Number(_) | Node::Symbol(_) => {
                    let own = match self.node(id) {
                        Node::Symbol(Symbol::Species(it)) => Some((Powers::default(), it)),
                        Node::Symbol(Symbol::Operator(operator, it)) => {
                            Some((Powers::of(operator), it))
                        }
                        _ => None,
                    };
                    known.insert(
                        id,
                        (self.when_uniform(id), own.map(|key| (key, one)).into_iter().collect()),
                    );
                    continue;
                }
                Node::Unary(function, operand) => {
                    let value = self.unary(function, uniform(operand));
                    (
                        value,
                        vec![(
                            operand,
                            self.function_derivative(function, uniform(operand), value),
                            None,
                        )],
                    )
                }
                Node::Binary(operation, left, right) => {
                    let value = self.binary(operation, uniform(left), uniform(right));
                    let slopes =
                        self.partial_derivatives(operation, uniform(left), uniform(right), value);
                    (value, vec![(left, slopes[0], None), (right, slopes[1], None)])
                }
                Node::Operator(operator, operand) => (zero, vec![(operand, one, Some(operator))]),
                Node::Flux(flux, coefficient, potential) => {
                    (zero, vec![(potential, uniform(coefficient), Some(flux.second_derivative()))])
                }
            };
            let mut form = LinearForm::new();
            for (operand, factor, operator) in parts.into_iter().filter(|part| part.1 != zero) {
                for (&(powers, species), &coefficient) in &known[&operand].1 {
                    let term = self.product(factor, coefficient);
                    let key = (operator.map_or(powers, |it| powers.times(it)), species);
                    let sum = form.entry(key).or_insert(zero);
                    *sum = self.sum(*sum, term);
                }
            }
            form.retain(|_, coefficient| *coefficient != zero);
            known.insert(id, (value, form));
        }
        known.remove(&expression).map(|(_, form)| form).unwrap_or_default()
    }
}
