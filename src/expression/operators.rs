//! Applies differential operators to expressions, in the form that is best to discretise.

use super::graph::{Flux, Function, Graph, Id, Node, Operator, Symbol, Uses};

impl Graph {
    /// `operator` applied to `operand`. An operand that holds no field is differentiated exactly,
    /// and a linear combination of species term by term.
    pub fn operator(&mut self, operator: Operator, operand: Id) -> Id {
        if !self.uses(operand).any(Uses::FIELD | Uses::NOISE | Uses::RANDOM) {
            return self.differentiated(operator, operand);
        }
        if let Node::Symbol(Symbol::Species(species)) = self.node(operand) {
            return self.symbol(Symbol::Operator(operator, species));
        }
        let terms = self.collect_terms(operand);
        let is_plain = |&(term, _): &(Id, Id)| {
            matches!(self.node(term), Node::Number(_) | Node::Symbol(Symbol::Species(_)))
        };
        if terms.iter().all(is_plain) {
            return terms.into_iter().fold(self.number(0.0), |sum, (term, factor)| {
                let applied = self.operator(operator, term);
                let part = self.product(factor, applied);
                self.sum(sum, part)
            });
        }
        match operator {
            Operator::Derivative(axis) if let Some(found) = self.as_flux(axis, operand) => found,
            _ => self.insert(Node::Operator(operator, operand)),
        }
    }

    /// `div(coefficient grad(potential))`, or its part along one axis.
    pub fn flux(&mut self, flux: Flux, coefficient: Id, potential: Id) -> Id {
        if self.uses(coefficient).is_uniform() || self.uses(potential).is_uniform() {
            let curvature = self.operator(flux.second_derivative(), potential);
            return self.product(coefficient, curvature);
        }
        self.insert(Node::Flux(flux, coefficient, potential))
    }

    /// Writes `d/dx (c de/dx + rest)` as a flux and the derivative of the rest, if `operand` has
    /// that form. Two central differences in a row would leave a checkerboard undamped.
    fn as_flux(&mut self, axis: usize, operand: Id) -> Option<Id> {
        let slope = Operator::Derivative(axis);
        for id in self.reachable(&[operand], |id| self.is_operator(id)) {
            let potential = match self.node(id) {
                Node::Operator(operator, inner) if operator == slope => inner,
                Node::Symbol(Symbol::Operator(operator, species)) if operator == slope => {
                    self.symbol(Symbol::Species(species))
                }
                _ => continue,
            };
            if let Some([coefficient, rest]) = self.split_linear(operand, id) {
                let along = Flux { axis: Some(axis), is_limited: false };
                let (flux, rest) =
                    (self.flux(along, coefficient, potential), self.operator(slope, rest));
                return Some(self.sum(flux, rest));
            }
        }
        None
    }

    /// Returns `[c, rest]` if `expression` is `c part + rest`, and `part` stands nowhere else in it.
    fn split_linear(&mut self, expression: Id, part: Id) -> Option<[Id; 2]> {
        let factor = self.derivative_by(expression, part);
        let holds_part = |id: Id| self.reachable(&[id], |_| false).contains(&part);
        let mut hiding = self.reachable(&[expression], |_| false).into_iter().filter(|&id| {
            id != part
                && (self.is_operator(id) || matches!(self.node(id), Node::Unary(Function::Step, _)))
        });
        if holds_part(factor) || hiding.any(holds_part) {
            return None;
        }
        let rest = self.rebuilt(expression, |graph, id, _| (id == part).then(|| graph.number(0.0)));
        Some([factor, rest])
    }

    /// Marks the fluxes in the `rate` of a species that vanish with that species, so that they never
    /// drain a point where it is absent. Each takes in its factor, whose sign gives its direction.
    pub fn with_limited_fluxes(&mut self, mut rate: Id, species: usize) -> Id {
        for id in self.reachable(&[rate], |id| self.is_operator(id)) {
            let Node::Flux(flux, coefficient, potential) = self.node(id) else { continue };
            let when_absent = self.rebuilt(coefficient, |graph, _, node| {
                (node == Node::Symbol(Symbol::Species(species))).then(|| graph.number(0.0))
            });
            if self.value(when_absent) == Some(0.0)
                && let Some([factor, rest]) = self.split_linear(rate, id)
                && self.uses(factor).is_uniform()
            {
                let coefficient = self.product(factor, coefficient);
                let limited = self.flux(Flux { is_limited: true, ..flux }, coefficient, potential);
                rate = self.sum(rest, limited);
            }
        }
        rate
    }

    fn differentiated(&mut self, operator: Operator, operand: Id) -> Id {
        let mut along = |axis: usize, times: usize| {
            (0..times).fold(operand, |id, _| self.derivative(id, Symbol::Position(axis)))
        };
        match operator {
            Operator::Derivative(axis) => along(axis, 1),
            Operator::Second(axis) => along(axis, 2),
            Operator::Laplacian | Operator::Neighbours => {
                let [x, y, z] = [0, 1, 2].map(|axis| along(axis, 2));
                let in_plane = self.sum(x, y);
                self.sum(in_plane, z)
            }
        }
    }
}
