//! A model: species, parameters, and for each species s the equation
//!
//! ```text
//! ds/dt = reaction(species) + sum over species r of (D[s][r] lap(r) + A[axis][s][r] dr/daxis)
//! ```

mod build;
mod conservation;
mod definitions;
mod file;
pub(crate) mod polynomial;
#[cfg(test)]
pub(crate) mod tests;
mod totals;

use nalgebra::DMatrix;

use crate::error::advice;
use crate::expression::{Formulas, Function, Graph, Id, Inputs, Node, Operator, Symbol, Uses};
pub(crate) use conservation::{are_independent, in_echelon_form};
pub(crate) use definitions::Role;
pub(crate) use file::{BUILT_IN, Changes, ModelFile, NO_PROFILE, Table};
pub(crate) use totals::{Means, Total, Totals};

/// What one texel holds.
pub(crate) const MAX_SPECIES: usize = 4;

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
    /// The reactions, and then their Jacobian row by row.
    pub reactions: Formulas,
    /// D, and then A along each axis, row by row.
    pub transport: Formulas,
    transport_varies: bool,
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
    /// Each species' value at Dirichlet walls.
    pub walls: [f64; MAX_SPECIES],
}

impl Parameters {
    pub fn new(values: Vec<f64>, dt: f64) -> Self {
        Self { values, dt, ..Self::default() }
    }
}

/// The factors of the operators.
#[derive(Clone, Debug)]
pub(crate) struct Transport {
    pub diffusion: DMatrix<f64>,
    /// Along x, y and z.
    pub advection: [DMatrix<f64>; 3],
}

impl Transport {
    /// Whether no species is moved by the gradient of another.
    pub fn is_diagonal(&self) -> bool {
        let mut matrices = self.advection.iter().chain([&self.diffusion]);
        matrices.all(|it| *it == DMatrix::from_diagonal(&it.diagonal()))
    }

    pub fn advects_along(&self, axis: usize) -> bool {
        self.advection[axis].iter().any(|&speed| speed != 0.0)
    }
}

impl Model {
    /// What to call it in a title.
    pub fn name(&self) -> &str {
        self.file.name.as_deref().unwrap_or("typed")
    }

    /// The number of the species that a user has named.
    pub fn species_named(&self, name: &str) -> Result<usize, String> {
        let known: Vec<_> = self.species.iter().map(String::as_str).collect();
        let found = known.iter().position(|known| *known == name);
        found.ok_or_else(|| format!("\"{name}\" is no species; {}", advice(name, &known)))
    }

    pub fn varies_in_space(&self) -> bool {
        self.rates.iter().any(|&rate| self.graph.uses(rate).any(Uses::SPACE))
    }

    pub fn transport_varies(&self) -> bool {
        self.transport_varies
    }

    /// Whether a reaction jumps somewhere.
    pub fn has_steps(&self) -> bool {
        let nodes = self.graph.reachable(&self.rates, |_| false).into_iter();
        nodes
            .map(|id| self.graph.node(id))
            .any(|node| matches!(node, Node::Unary(Function::Step, _)))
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
        let reduced = |graph: &mut Graph, symbol: Symbol| match symbol {
            Symbol::Position(_) | Symbol::Side(_) => Some(graph.number(inputs.value(symbol))),
            Symbol::Operator(Operator::Derivative(0), _) if advects => None,
            Symbol::Operator(Operator::Derivative(_), _) => Some(graph.number(0.0)),
            Symbol::Operator(Operator::Laplacian, species) => {
                let slope = Symbol::Operator(Operator::Derivative(0), species);
                let symbols =
                    [symbol, slope, Symbol::Parameter(self.parameters.len()), Symbol::Position(0)];
                let [second, slope, curvature, radius] = symbols.map(|it| graph.symbol(it));
                let factor = graph.quotient(curvature, radius);
                let term = graph.product(factor, slope);
                Some(graph.sum(second, term))
            }
            _ => None,
        };
        let mut line = Self { transport_varies: false, ..self.frozen_at(inputs) };
        let haste = line.graph.symbol(Symbol::Parameter(self.parameters.len() + 1));
        for (species, rate) in line.rates.iter_mut().enumerate() {
            *rate = line.graph.substituted(*rate, reduced);
            if species != unhurried {
                *rate = line.graph.product(haste, *rate);
            }
        }
        line
    }

    /// Whether the Jacobian of the reaction is the same at every state.
    pub fn is_linear(&self) -> bool {
        let mut graph = self.graph.clone();
        self.rates.iter().all(|&rate| {
            (0..self.species.len()).all(|species| {
                let slope = graph.derivative(rate, Symbol::Species(species));
                !graph.uses(slope).any(Uses::SPECIES)
            })
        })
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
    /// with each species absent in turn, and the others as in `inputs`.
    pub fn crosses_zero(&self, inputs: &Inputs) -> bool {
        (0..self.species.len()).any(|absent| {
            let mut species = inputs.species.to_vec();
            species[absent] = 0.0;
            self.react(&Inputs { species: &species, ..*inputs })[absent] < 0.0
        })
    }

    pub fn jacobian(&self, inputs: &Inputs) -> DMatrix<f64> {
        let count = self.species.len();
        DMatrix::from_row_slice(count, count, &self.react(inputs)[count..])
    }

    pub fn transport(&self, inputs: &Inputs) -> Transport {
        let count = self.species.len();
        let factors = self.transport.at(inputs);
        let [diffusion, advection @ ..] = [0, 1, 2, 3].map(|matrix| {
            DMatrix::from_row_slice(
                count,
                count,
                &factors[matrix * count * count..][..count * count],
            )
        });
        Transport { diffusion, advection }
    }
}
