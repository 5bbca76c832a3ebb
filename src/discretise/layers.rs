//! Splits the rates into what a pseudo-spectral method does at the points, and what it does to modes.
//!
//! A *source* is a nonlinear expression on which operators act. It is evaluated at the points and
//! transformed. A *derivative* is a linear combination of operators on the species and the sources. It
//! is formed from their modes, and transformed back because some nonlinear expression holds it. Each
//! *layer* makes one such round trip. Cahn-Hilliard and Kuramoto-Sivashinsky need one layer.

use super::passes::on_mesh;
use crate::domain::Grid;
use crate::expression::{Binary, Distribution, Graph, Id, Node, Operator, Powers, Symbol, Uses};
use crate::model::Model;

/// The sum of `coefficient * operators(channel)`, where the channels are the species and then the sources.
pub(crate) type Combination = Vec<(Id, Powers, usize)>;

pub(crate) struct Layers {
    /// In its expressions, derivative k stands as the species after the last, plus k.
    pub graph: Graph,
    species: usize,
    /// Each of these has the number of the first layer that can have it.
    pub sources: Vec<(Id, usize)>,
    pub derivatives: Vec<(Combination, usize)>,
    /// A rate is the sum of an expression at the points and a combination.
    pub rates: Vec<(Id, Combination)>,
    /// For each `Symbol::Random`, the white noise that it stands for, and the first species that it drives.
    pub noises: Vec<(usize, usize)>,
}

impl Layers {
    pub fn new(model: &Model, grid: &Grid) -> Self {
        let (sources, derivatives, rates) = Default::default();
        let mut layers = Self {
            graph: model.graph.clone(),
            species: model.species.len(),
            sources,
            derivatives,
            rates,
            noises: Vec::new(),
        };
        for (species, &rate) in model.rates.iter().enumerate() {
            let graph = &mut layers.graph;
            let rate = on_mesh(graph, rate, grid);
            let rate = without_fluxes(graph, rate);
            let rate = graph.rebuilt(rate, |graph, _, node| {
                let Node::Symbol(Symbol::Noise(which)) = node else { return None };
                let known = layers.noises.iter().position(|it| it.0 == which);
                layers.noises.extend(known.is_none().then_some((which, species)));
                let number = known.unwrap_or(layers.noises.len() - 1);
                Some(graph.symbol(Symbol::Random(Distribution::Normal, number)))
            });
            let parts = layers.split(rate, false);
            layers.rates.push(parts);
        }
        layers
    }

    pub fn count(&self) -> usize {
        let last =
            self.sources.iter().map(|it| it.1).chain(self.derivatives.iter().map(|it| it.1)).max();
        last.unwrap_or(0) + 1
    }

    /// Returns the part of `expression` that is evaluated at the points, and the combination that is the
    /// rest. If it `is_operand`, a linear term in a species belongs to the combination.
    fn split(&mut self, expression: Id, is_operand: bool) -> (Id, Combination) {
        let (mut rest, mut combination) = (self.graph.number(0.0), Combination::new());
        for (term, factor) in self.graph.collect_terms(expression) {
            let own = match self.graph.node(term) {
                Node::Symbol(Symbol::Species(species)) if is_operand => {
                    vec![(self.graph.number(1.0), Powers::default(), species)]
                }
                _ if self.graph.is_operator(term) => self.combination(term),
                _ => {
                    let term = self.at_points(term);
                    let part = self.graph.product(factor, term);
                    rest = self.graph.sum(rest, part);
                    continue;
                }
            };
            combination.extend(
                own.into_iter().map(|(own, powers, channel)| {
                    (self.graph.product(factor, own), powers, channel)
                }),
            );
        }
        (rest, combination)
    }

    fn combination(&mut self, applied: Id) -> Combination {
        let one = self.graph.number(1.0);
        let (operator, operand) = match self.graph.node(applied) {
            Node::Symbol(Symbol::Operator(operator, species)) => {
                return vec![(one, Powers::of(operator), species)];
            }
            Node::Operator(operator, operand) => (operator, operand),
            _ => unreachable!("fluxes have been rewritten"),
        };
        let (rest, mut combination) = self.split(operand, true);
        if !self.graph.uses(rest).is_uniform() {
            let index = self.sources.iter().position(|it| it.0 == rest).unwrap_or_else(|| {
                let held =
                    self.graph.reachable(&[rest], |_| false).into_iter().filter_map(
                        |id| match self.graph.node(id) {
                            Node::Symbol(Symbol::Species(index)) => {
                                Some(self.derivatives[index.checked_sub(self.species)?].1)
                            }
                            _ => None,
                        },
                    );
                self.sources.push((rest, held.max().unwrap_or(0)));
                self.sources.len() - 1
            });
            combination.push((one, Powers::default(), self.species + index));
        }
        combination
            .into_iter()
            .map(|(factor, powers, channel)| (factor, powers.times(operator), channel))
            .collect()
    }

    /// `expression`, with each of its outermost operators replaced by a derivative.
    fn at_points(&mut self, expression: Id) -> Id {
        let mut outermost = self.graph.reachable(&[expression], |id| self.graph.is_operator(id));
        outermost.retain(|&id| self.graph.is_operator(id));
        let numbers: Vec<_> = outermost.iter().map(|&id| self.derivative(id)).collect();
        self.graph.rebuilt(expression, |graph, id, _| {
            let place = outermost.iter().position(|&it| it == id)?;
            Some(graph.symbol(Symbol::Species(self.species + numbers[place])))
        })
    }

    fn derivative(&mut self, applied: Id) -> usize {
        let combination = self.combination(applied);
        self.derivatives.iter().position(|it| it.0 == combination).unwrap_or_else(|| {
            let after = combination
                .iter()
                .filter_map(|it| Some(self.sources[it.2.checked_sub(self.species)?].1 + 1));
            let layer = after.max().unwrap_or(0);
            self.derivatives.push((combination, layer));
            self.derivatives.len() - 1
        })
    }
}

/// Uses `div(c grad(e)) = (lap(c e) + c lap(e) - e lap(c)) / 2`. That needs no odd derivative, so it
/// serves between walls too, and its sum over the mesh is 0 because the Laplacian is symmetric.
fn without_fluxes(graph: &mut Graph, rate: Id) -> Id {
    graph.rebuilt(rate, |graph, _, node| {
        let Node::Flux(flux, c, e) = node else { return None };
        let both = graph.product(c, e);
        let [of_both, of_e, of_c] =
            [both, e, c].map(|it| graph.operator(flux.second_derivative(), it));
        let (gain, loss, half) =
            (graph.product(c, of_e), graph.product(e, of_c), graph.number(0.5));
        let net = graph.difference(gain, loss);
        let sum = graph.sum(of_both, net);
        Some(graph.product(half, sum))
    })
}

/// Names what rules out a pseudo-spectral method on this grid, besides the linearised transport.
pub(crate) fn spectral_obstacle(model: &Model, grid: &Grid) -> Option<&'static str> {
    let mut graph = model.graph.clone();
    let rates: Vec<_> = model.rates.iter().map(|&rate| on_mesh(&mut graph, rate, grid)).collect();
    let uses = |id: Id, what: Uses| graph.uses(id).any(what);
    graph.reachable(&rates, |_| false).into_iter().find_map(|id| match graph.node(id) {
        Node::Binary(Binary::Multiply | Binary::Divide, a, b) | Node::Flux(_, a, b)
            if uses(a, Uses::NOISE) && uses(b, Uses::FIELD)
                || uses(b, Uses::NOISE) && uses(a, Uses::FIELD) =>
        {
            Some("noise whose strength depends on a species")
        }
        _ if !grid.boundary.has_walls() || model.is_reaction_diffusion() => None,
        Node::Symbol(Symbol::Operator(Operator::Derivative(_), _))
        | Node::Operator(Operator::Derivative(_), _) => Some("first derivatives between walls"),
        Node::Flux(..) if uses(id, Uses::SPACE) => {
            Some("a flux that varies in space between walls")
        }
        _ => None,
    })
}
