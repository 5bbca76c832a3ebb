//! Reduces a model to a line or a radius, on which the search tries its disturbances.

use super::{Model, Walls};
use crate::expression::{Binary, Flux, Graph, Inputs, Node, Operator, Symbol, Uses};

impl Model {
    /// The equations at the position of `inputs`, for a field that depends on x alone. `lap(u)` becomes
    /// `u'' + c u' / x`, where c is a further parameter, so that x can be a radius. Advection along x
    /// is kept only if it `advects`. After c, each species has a parameter that multiplies its rate.
    pub fn on_a_line(&self, inputs: &Inputs, advects: bool) -> Self {
        let has_drift = self.powers_in_use().any(|powers| powers.along[0] % 2 == 1);
        let radial = [Symbol::Parameter(self.parameters.len()), Symbol::Position(0)];
        let reduced = |graph: &mut Graph, _, node: Node| {
            let (operator, factor, operand) = match node {
                Node::Symbol(symbol @ (Symbol::Position(_) | Symbol::Side(_))) => {
                    return Some(graph.number(inputs.value(symbol)));
                }
                Node::Symbol(Symbol::Operator(operator, species)) => {
                    (operator, None, graph.symbol(Symbol::Species(species)))
                }
                Node::Operator(operator, operand) => (operator, None, operand),
                Node::Flux(flux, factor, potential) => {
                    (flux.second_derivative(), Some((flux, factor)), potential)
                }
                _ => return None,
            };
            match operator {
                Operator::Derivative(0) if advects => None,
                // A product of two slopes along x, as in the square of a gradient, has no direction.
                Operator::Derivative(0) if !has_drift => None,
                Operator::Derivative(_) | Operator::Second(1..) => Some(graph.number(0.0)),
                Operator::Second(_) | Operator::Neighbours => None,
                // Nested Laplacians are consistent at the axis only as `(x^c u')' / x^c`.
                Operator::Laplacian if self.order() > 2 => {
                    let [curvature, radius] = radial.map(|it| graph.symbol(it));
                    let area = graph.binary(Binary::Power, radius, curvature);
                    let plain = (Flux { axis: None, is_limited: false }, graph.number(1.0));
                    let (flux, factor) = factor.unwrap_or(plain);
                    let coefficient = graph.product(area, factor);
                    let net = graph.flux(flux, coefficient, operand);
                    Some(graph.quotient(net, area))
                }
                Operator::Laplacian => {
                    let (flat, factor) = match factor {
                        Some((flux, factor)) => (graph.flux(flux, factor, operand), factor),
                        None => (graph.operator(operator, operand), graph.number(1.0)),
                    };
                    let slope = graph.operator(Operator::Derivative(0), operand);
                    let [curvature, radius] = radial.map(|it| graph.symbol(it));
                    let (ratio, flow) =
                        (graph.quotient(curvature, radius), graph.product(factor, slope));
                    let term = graph.product(ratio, flow);
                    Some(graph.sum(flat, term))
                }
            }
        };
        let mut line = Self {
            transport_uses: self.transport_uses.without(Uses::SPACE),
            walls: Walls::default(),
            shape: None,
            growth: None,
            ..self.frozen_at(inputs)
        };
        for (species, rate) in line.rates.iter_mut().enumerate() {
            let haste = line.graph.symbol(Symbol::Parameter(self.parameters.len() + 1 + species));
            *rate = line.graph.rebuilt(*rate, reduced);
            *rate = line.graph.product(haste, *rate);
        }
        line
    }
}
