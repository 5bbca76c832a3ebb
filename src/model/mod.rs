//! A model: species, parameters, and for each species s the equation `ds/dt = rate`. A rate is any
//! expression of the species, their spatial derivatives, the place, the time and white noise. Its
//! *reaction* is what remains of it in a uniform field, and its *transport* is the rest.

mod build;
mod conservation;
mod definitions;
mod file;
mod forcing;
pub(crate) mod polynomial;
#[cfg(test)]
pub(crate) mod tests;
mod totals;
mod transport;
mod value;

use nalgebra::DMatrix;

use crate::error::advice;
use crate::expression::{
    Binary, Flux, Formulas, Function, Graph, Id, Inputs, Node, Operator, Powers, Symbol, Uses,
};
pub(crate) use conservation::{are_independent, in_echelon_form};
pub(crate) use definitions::Role;
pub(crate) use file::{BUILT_IN, Changes, ModelFile, NO_PROFILE, Table};
pub(crate) use totals::{Means, Total, Totals};
pub(crate) use transport::{ModeSymbols, Transport};

pub(crate) const MAX_SPECIES: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub file: ModelFile,
    changes: Changes,
    pub species: Vec<String>,
    pub parameters: Vec<Parameter>,
    /// Only free parameters are symbols in it. The others stand as their expressions.
    pub graph: Graph,
    /// The whole right side of each equation.
    pub rates: Vec<Id>,
    /// For each species, its start and its value at the walls, where those are given.
    pub starts: Vec<Option<Formulas>>,
    pub walls: Vec<Option<Formulas>>,
    /// For each species, its value at the walls if that depends on time.
    pub driven_walls: Vec<Option<Id>>,
    /// The reactions, and then their Jacobian row by row.
    pub reactions: Formulas,
    /// The matrices of a [`Transport`] row by row, and the product of operators that each multiplies.
    pub transport: Formulas,
    pub powers: Vec<Powers>,
    transport_uses: Uses,
    /// Every parameter, in terms of the free ones.
    pub derivations: Formulas,
    constants: Formulas,
    pub totals: Totals,
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub name: String,
    /// A free parameter can be swept. The others follow from the free ones, or vary in space.
    pub is_free: bool,
    pub default: Option<f64>,
    /// Whether an equation, a start or a wall depends on it.
    pub is_used: bool,
}

/// Everything that may differ between two cells stepped side by side.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Parameters {
    /// Of each of the model's parameters. One that varies in space has its value at the centre.
    pub values: Vec<f64>,
    /// The time step. Under the adaptive scheme it is only the unit in which time is counted.
    pub dt: f64,
    /// The error that an adaptive step may have, as a fraction of its change.
    pub tolerance: Option<f64>,
    /// That of its domain, unless it is the engine's.
    pub length: Option<f64>,
    /// Each species' value at Dirichlet walls, at t = 0.
    pub walls: [f64; MAX_SPECIES],
    /// If the equations hold time or noise, the number of steps before the field that is loaded.
    pub first_step: u64,
    /// The seed of the equations' noise.
    pub seed: u64,
}

impl Parameters {
    pub fn new(values: Vec<f64>, dt: f64) -> Self {
        Self { values, dt, ..Self::default() }
    }
}

impl Model {
    /// What to call it in a title.
    pub fn name(&self) -> &str {
        self.file.name.as_deref().unwrap_or("typed")
    }

    /// The name of each species' Zarr array. Those named x, y or z get a trailing _, since the coordinates
    /// have those names.
    pub fn array_names(&self) -> Vec<String> {
        let suffix = |name: &str| if ["x", "y", "z"].contains(&name) { "_" } else { "" };
        self.species.iter().map(|name| format!("{name}{}", suffix(name))).collect()
    }

    /// The number of the species that a user has named.
    pub fn species_named(&self, name: &str) -> Result<usize, String> {
        let known: Vec<_> = self.species.iter().map(String::as_str).collect();
        let found = known.iter().position(|known| *known == name);
        found.ok_or_else(|| format!("\"{name}\" is no species; {}", advice(name, &known)))
    }

    fn uses(&self, what: Uses) -> bool {
        let mut expressions = self.rates.iter().chain(self.driven_walls.iter().flatten());
        expressions.any(|&id| self.graph.uses(id).any(what))
    }

    pub fn has_driven_walls(&self) -> bool {
        self.driven_walls.iter().any(Option::is_some)
    }

    pub fn varies_in_space(&self) -> bool {
        self.uses(Uses::SPACE)
    }

    pub fn depends_on_time(&self) -> bool {
        self.uses(Uses::TIME)
    }

    pub fn is_noisy(&self) -> bool {
        self.uses(Uses::NOISE)
    }

    /// Whether the rates depend on neither time nor noise.
    pub fn is_autonomous(&self) -> bool {
        !self.uses(Uses::TIME | Uses::NOISE)
    }

    /// Whether the rates without their noise are the same at all places and times, as linear theory needs.
    pub fn is_homogeneous(&self) -> bool {
        !self.uses(Uses::SPACE | Uses::TIME)
    }

    pub fn transport_varies(&self) -> bool {
        self.transport_uses.any(Uses::SPACE)
    }

    pub fn transport_depends_on_field(&self) -> bool {
        self.transport_uses.any(Uses::SPECIES)
    }

    /// The highest order of spatial derivative.
    pub fn order(&self) -> u32 {
        self.rates.iter().map(|&rate| self.graph.order(rate)).max().unwrap_or(0)
    }

    /// Whether the derivatives of the highest order are even, and their coefficients hold no species.
    pub fn has_constant_leading_term(&self) -> bool {
        let mut graph = self.graph.clone();
        let forms: Vec<_> = self.rates.iter().map(|&rate| graph.linearised(rate)).collect();
        let leading: Vec<_> = forms
            .iter()
            .flatten()
            .filter(|((powers, _), _)| powers.order() == self.order())
            .collect();
        self.order().is_multiple_of(2)
            && !leading.is_empty()
            && leading.iter().all(|(_, it)| graph.uses(**it).is_constant())
    }

    /// Whether every rate is `reaction + D lap + A grad`, where D and A hold no species, and the
    /// equations are autonomous.
    pub fn is_reaction_diffusion(&self) -> bool {
        let graph = &self.graph;
        let is_plain = |id: Id| match graph.node(id) {
            _ if !graph.uses(id).any(Uses::OPERATOR) => true,
            Node::Symbol(Symbol::Operator(operator, _)) => !matches!(operator, Operator::Second(_)),
            Node::Unary(function, _) => function == Function::Negate,
            Node::Binary(Binary::Add | Binary::Subtract, ..) => true,
            Node::Binary(Binary::Multiply, left, _) if !graph.uses(left).any(Uses::FIELD) => true,
            Node::Binary(Binary::Multiply | Binary::Divide, _, right) => {
                !graph.uses(right).any(Uses::FIELD)
            }
            _ => false,
        };
        self.is_autonomous() && graph.reachable(&self.rates, |_| false).into_iter().all(is_plain)
    }

    /// Whether a density may be drained to zero by a flux or by nonlinear diffusion. Only second-order
    /// differences then keep it from becoming negative.
    pub fn needs_compact_differences(&self) -> bool {
        self.graph.reachable(&self.rates, |_| false).into_iter().any(|id| {
            match self.graph.node(id) {
                Node::Flux(..) => true,
                Node::Operator(Operator::Laplacian | Operator::Second(_), _) => self.order() == 2,
                _ => false,
            }
        })
    }

    /// Whether a reaction jumps somewhere.
    pub fn has_steps(&self) -> bool {
        let nodes = self.graph.reachable(&self.rates, |_| false).into_iter();
        nodes
            .map(|id| self.graph.node(id))
            .any(|node| matches!(node, Node::Unary(Function::Step, _)))
    }

    pub fn without_noise(&self) -> Self {
        let mut quiet = self.clone();
        for rate in &mut quiet.rates {
            *rate = quiet.graph.substituted(*rate, |graph, symbol| {
                matches!(symbol, Symbol::Noise(_)).then(|| graph.number(0.0))
            });
        }
        quiet
    }

    /// The model that has everywhere the reactions which this one has at the position of `inputs`.
    pub fn frozen_at(&self, inputs: &Inputs) -> Self {
        Self {
            reactions: self.reactions.placed(inputs),
            transport: self.transport.placed(inputs),
            ..self.clone()
        }
    }

    /// The equations at the position of `inputs`, for a field that depends on x alone. `lap(u)` becomes
    /// `u'' + c u' / x`, where c is a further parameter, so that x can be a radius. Advection along x
    /// is kept only if it `advects`. A last parameter multiplies the rate of every species but `unhurried`.
    pub fn on_a_line(&self, inputs: &Inputs, advects: bool, unhurried: usize) -> Self {
        let has_drift = self.rates.iter().any(|&rate| {
            self.graph.clone().linearised(rate).keys().any(|(powers, _)| powers.along[0] % 2 == 1)
        });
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
            ..self.frozen_at(inputs)
        };
        let haste = line.graph.symbol(Symbol::Parameter(self.parameters.len() + 1));
        for (species, rate) in line.rates.iter_mut().enumerate() {
            *rate = line.graph.rebuilt(*rate, reduced);
            if species != unhurried {
                *rate = line.graph.product(haste, *rate);
            }
        }
        line
    }

    /// Whether the linearised equations are the same about every uniform state.
    pub fn is_linear(&self) -> bool {
        let mut graph = self.graph.clone();
        let forms: Vec<_> = self.rates.iter().map(|&rate| graph.linearised(rate)).collect();
        forms.iter().flat_map(|form| form.values()).all(|&it| !graph.uses(it).any(Uses::SPECIES))
    }

    /// The value of every parameter, given the free ones. A derived value is rounded to 14 digits,
    /// so that 3 times 1e-5 is found in a table as 3e-5.
    pub fn derive(&self, inputs: &Inputs) -> Vec<f64> {
        let rounded = |(value, parameter): (f64, &Parameter)| match parameter.is_free {
            true => value,
            false => format!("{value:.13e}").parse().unwrap_or(value),
        };
        self.derivations.at(inputs).into_iter().zip(&self.parameters).map(rounded).collect()
    }

    /// The reaction of each species, followed by the rows of the Jacobian.
    pub fn react(&self, inputs: &Inputs) -> Vec<f64> {
        self.reactions.at(inputs)
    }

    /// The numbers, made of parameters alone, by which the equations act on the fields.
    pub fn constants(&self, inputs: &Inputs) -> Vec<f64> {
        self.constants.at(inputs)
    }

    /// Whether the reaction drives a species below zero, as it would no concentration. It is tried
    /// with each species absent in turn, and the others as in `inputs`. Equations of higher than second
    /// order have no maximum principle, and so count as doing that.
    pub fn crosses_zero(&self, inputs: &Inputs) -> bool {
        self.order() > 2
            || (0..self.species.len()).any(|absent| {
                let mut species = inputs.species.to_vec();
                species[absent] = 0.0;
                self.react(&Inputs { species: &species, ..*inputs })[absent] < 0.0
            })
    }

    pub fn jacobian(&self, inputs: &Inputs) -> DMatrix<f64> {
        let count = self.species.len();
        DMatrix::from_row_slice(count, count, &self.react(inputs)[count..])
    }

    /// The transport about the uniform state in `inputs`, which may be left out unless
    /// [`Self::transport_depends_on_field`].
    pub fn transport(&self, inputs: &Inputs) -> Transport {
        let (count, factors) = (self.species.len(), self.transport.at(inputs));
        let mut matrices =
            factors.chunks(count * count).map(|it| DMatrix::from_row_slice(count, count, it));
        let [diffusion, advection @ ..]: [_; 4] =
            std::array::from_fn(|_| matrices.next().unwrap_or_default());
        Transport {
            diffusion,
            advection,
            others: self.powers[4..].iter().copied().zip(matrices).collect(),
        }
    }
}
