//! A model: species, parameters, and for each species s the equation `ds/dt = rate`. A rate is any
//! expression of the species, their spatial derivatives, the place, the time and white noise. Its
//! *reaction* is what remains of it in a uniform field, and its *transport* is the rest.

mod build;
mod conservation;
mod definitions;
mod file;
mod forcing;
mod growth;
mod line;
pub(crate) mod polynomial;
mod shape;
#[cfg(test)]
pub(crate) mod tests;
mod totals;
mod transport;
mod value;
mod walls;

use nalgebra::DMatrix;

use crate::domain::Boundaries;
use crate::error::advice;
use crate::expression::{
    Binary, Formulas, Function, Graph, Id, Inputs, LinearForm, Node, Operator, Powers, Symbol, Uses,
};
pub(crate) use conservation::{are_independent, in_echelon_form};
pub(crate) use definitions::Role;
pub(crate) use file::{BUILT_IN, Changes, ModelFile, NO_PROFILE, Table};
pub(crate) use shape::{Geometry, Outline, Shape};
pub(crate) use totals::{Means, Total, Totals};
use transport::USUAL_TERMS;
pub(crate) use transport::{ModeSymbols, Transport};
pub(crate) use walls::{BACKGROUND, Condition, Walls, split_wall_key, wall_expression};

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
    /// The rates, linearised about a uniform state.
    pub linear: Vec<LinearForm>,
    /// For each species, its start if that is given.
    pub starts: Vec<Option<Formulas>>,
    pub walls: Walls,
    pub shape: Option<Shape>,
    /// The factor by which every length has grown. The rates are those of a domain that does not grow.
    pub growth: Option<Id>,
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
    /// For each species, a size far beyond any that is expected. It is empty if none is known.
    pub far_sizes: Vec<f64>,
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

    /// The rates, the conditions at the walls, and the growth.
    fn expressions(&self) -> impl Iterator<Item = Id> + '_ {
        self.rates.iter().copied().chain(self.walls.expressions()).chain(self.growth)
    }

    fn uses(&self, what: Uses) -> bool {
        self.expressions().any(|id| self.graph.uses(id).any(what))
    }

    fn rates_use(&self, what: Uses) -> bool {
        self.rates.iter().any(|&id| self.graph.uses(id).any(what))
    }

    pub fn varies_in_space(&self) -> bool {
        self.rates_use(Uses::SPACE)
    }

    pub fn has_walls_that_vary(&self) -> bool {
        self.walls.expressions().any(|id| self.graph.uses(id).any(Uses::SPACE))
    }

    /// Whether the rates themselves hold the time, whatever the walls and the growth do.
    pub fn is_forced(&self) -> bool {
        self.rates_use(Uses::TIME)
    }

    fn powers_in_use(&self) -> impl Iterator<Item = Powers> + '_ {
        self.linear.iter().flat_map(LinearForm::keys).map(|&(powers, _)| powers)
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
        !self.rates_use(Uses::SPACE | Uses::TIME)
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
        let leading: Vec<_> = self
            .linear
            .iter()
            .flatten()
            .filter(|((powers, _), _)| powers.order() == self.order())
            .collect();
        self.order().is_multiple_of(2)
            && !leading.is_empty()
            && leading.iter().all(|(_, it)| self.graph.uses(**it).is_constant())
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

    /// Whether forward Euler has kernels of its own for this model, which alone have the 9-point stencil.
    /// They take reaction-diffusion equations whose species fit one texel, in a box with one kind of boundary.
    pub fn has_euler_kernels(&self, boundary: Boundaries) -> bool {
        self.is_reaction_diffusion()
            && self.species.len() <= 4
            && !self.walls.are_general
            && !boundary.is_mixed()
    }

    /// Whether a density may be drained to zero by a flux or by nonlinear diffusion, when only second-order
    /// differences keep it from becoming negative. General walls are written for those differences too.
    pub fn needs_compact_differences(&self) -> bool {
        self.walls.are_general
            || self.graph.reachable(&self.rates, |_| false).into_iter().any(|id| {
                match self.graph.node(id) {
                    Node::Flux(..) => true,
                    Node::Operator(Operator::Laplacian | Operator::Second(_), _) => {
                        self.order() == 2
                    }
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

    /// Whether the linearised equations are the same about every uniform state.
    pub fn is_linear(&self) -> bool {
        let mut factors = self.linear.iter().flat_map(LinearForm::values);
        factors.all(|&it| !self.graph.uses(it).any(Uses::SPECIES))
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
        let [diffusion, advection @ ..]: [_; USUAL_TERMS] =
            std::array::from_fn(|_| matrices.next().unwrap_or_default());
        Transport {
            diffusion,
            advection,
            others: self.powers[USUAL_TERMS..].iter().copied().zip(matrices).collect(),
        }
    }
}
