//! A model's rates as polynomials in its species and their derivatives, which tells whether two
//! ways of writing an equation are the same.

use std::collections::{BTreeMap, HashMap};

use super::Model;
use crate::expression::{Binary, Function, Graph, Id, Node, Symbol, Uses};

/// A rate with more terms than this is not expanded.
const MOST_TERMS: usize = 32;

/// The factors of a term, each as often as its power, in sorted order.
pub(crate) type Monomial = Vec<Symbol>;

/// The coefficient of each monomial, which is an expression of the parameters.
pub(crate) type Polynomial = BTreeMap<Monomial, Id>;

pub(crate) fn monomial(factors: impl IntoIterator<Item = Symbol>) -> Monomial {
    let mut factors = Vec::from_iter(factors);
    factors.sort();
    factors
}

impl Model {
    /// The polynomial of each rate, with the graph that holds their coefficients. It is `None` if a
    /// rate is no polynomial, or depends on the place, the time or noise.
    pub fn polynomials(&self) -> Option<(Graph, Vec<Polynomial>)> {
        let (mut graph, mut expanded) = (self.graph.clone(), HashMap::new());
        for id in self.graph.reachable(&self.rates, |id| self.graph.uses(id).is_constant()) {
            let polynomial = expand(&mut graph, id, &expanded)?;
            expanded.insert(id, polynomial);
        }
        Some((graph, self.rates.iter().map(|rate| expanded[rate].clone()).collect()))
    }
}

/// The polynomial of one node, given those of its operands.
fn expand(graph: &mut Graph, id: Id, known: &HashMap<Id, Polynomial>) -> Option<Polynomial> {
    let terms_of = |id: Id| known[&id].clone().into_iter();
    let terms: Vec<_> = match graph.node(id) {
        _ if graph.uses(id).is_constant() => vec![(Vec::new(), id)],
        _ if graph.uses(id).any(Uses::SPACE | Uses::TIME | Uses::NOISE) => return None,
        Node::Symbol(field) => vec![(vec![field], graph.number(1.0))],
        Node::Unary(Function::Negate, a) => {
            terms_of(a).map(|(m, c)| (m, graph.negative(c))).collect()
        }
        Node::Binary(Binary::Add, a, b) => terms_of(a).chain(terms_of(b)).collect(),
        Node::Binary(Binary::Subtract, a, b) => {
            terms_of(a).chain(terms_of(b).map(|(m, c)| (m, graph.negative(c)))).collect()
        }
        Node::Binary(Binary::Divide, a, b) if graph.uses(b).is_constant() => {
            terms_of(a).map(|(m, c)| (m, graph.quotient(c, b))).collect()
        }
        Node::Binary(Binary::Multiply, a, b) => {
            let pairs = terms_of(a).flat_map(|a| terms_of(b).map(move |b| (a.clone(), b)));
            let product = |((m, c), (n, d)): ((Monomial, Id), (Monomial, Id))| {
                (monomial(m.into_iter().chain(n)), graph.product(c, d))
            };
            pairs.map(product).collect()
        }
        _ => return None,
    };
    let mut polynomial = Polynomial::new();
    for (monomial, coefficient) in terms {
        let sum = polynomial.get(&monomial).map_or(coefficient, |&it| graph.sum(it, coefficient));
        polynomial.insert(monomial, sum);
    }
    polynomial.retain(|_, coefficient| graph.value(*coefficient) != Some(0.0));
    (polynomial.len() <= MOST_TERMS).then_some(polynomial)
}
