//! What every cell in an engine shares: a model on a mesh, and the form of its time step. No value
//! is ever clamped.

use std::sync::Arc;

use super::coefficients::{gray_scott_form, is_incremental};
use crate::domain::{Boundary, Grid, Integrator, Precision, Stencil};
use crate::expression::{
    Binary, Formulas, Function, Graph, Id, Inputs, Instruction, Instructions, Operator, Symbol,
};
use crate::model::{Model, Parameters};
use crate::spec::Spec;

#[derive(Clone, Debug)]
pub(crate) struct Scheme {
    pub model: Arc<Model>,
    /// A cell may bring a length of its own.
    pub grid: Grid,
    /// The species that is tallied.
    pub measured: usize,
    pub integrator: Integrator,
    pub precision: Precision,
    /// The coefficients of the model's equations, if they have the form of Gray-Scott's.
    pub form: Option<Arc<Formulas>>,
}

impl Scheme {
    /// Forward Euler in float32.
    pub fn new(model: Arc<Model>, grid: Grid, measured: usize) -> Self {
        let form = gray_scott_form(&model).map(Arc::new);
        Self {
            model,
            grid,
            measured,
            integrator: Integrator::Euler,
            precision: Precision::Single,
            form,
        }
    }

    /// That of a sweep whose cells can share an engine.
    pub fn of(spec: &Spec) -> Self {
        Self {
            integrator: spec.integrator,
            precision: spec.precision,
            ..Self::new(spec.model.clone(), spec.grid, spec.measured())
        }
    }

    /// Whether the hand-written kernel serves. Any other step is generated from the equations.
    pub fn uses_gray_scott_kernel(&self) -> bool {
        self.form.is_some()
            && self.grid.boundary != Boundary::Dirichlet
            && self.integrator == Integrator::Euler
    }

    /// Whether every engine takes that kernel, which adds a tiny constant to each species.
    pub fn adds_denormal_guard(&self) -> bool {
        self.uses_gray_scott_kernel() && self.precision == Precision::Single
    }

    pub fn is_adaptive(&self) -> bool {
        self.integrator == Integrator::Adaptive
    }

    pub fn species(&self) -> usize {
        self.model.species.len()
    }

    pub(super) fn grid_of(&self, parameters: &Parameters) -> Grid {
        Grid { length: parameters.length.unwrap_or(self.grid.length), ..self.grid }
    }

    /// The inputs of a cell's expressions, at its centre.
    pub(super) fn inputs<'a>(&self, parameters: &'a Parameters) -> Inputs<'a> {
        self.grid_of(parameters).inputs(&parameters.values)
    }

    /// What schemes that step at about one speed have in common.
    pub fn kind(&self) -> String {
        let kind = format!("{}, {}, float{}", self.grid.kind(), self.integrator, self.precision);
        if self.uses_gray_scott_kernel() {
            return kind;
        }
        let digest = blake3::hash(self.rates(&[]).wgsl().as_bytes()).to_hex();
        format!("{kind}, equations {}", &digest[..16])
    }

    pub(super) fn is_incremental(&self, dt: f64) -> bool {
        !self.adds_denormal_guard() || is_incremental(dt)
    }

    /// How fast each species changes. The instructions take a Laplacian times dx^2, and a derivative
    /// times 2 dx. Under the adaptive scheme those factors are 3/4 dx^2 and 3/2 dx, and the
    /// instructions also give [`Self::fastest_rates`]. Under ETDRK4 they are the reaction alone.
    pub(super) fn rates(&self, merged: &[bool]) -> Instructions {
        let points = self.grid.mesh.sides();
        let on_the_mesh = |graph: &mut Graph, symbol| {
            let dx = graph.symbol(Symbol::Spacing);
            let (number, by) = match symbol {
                Symbol::Side(axis) => (points[axis] as f64, dx),
                Symbol::Position(2) if points[2] == 1 => (0.5, dx),
                Symbol::Operator(..) if self.integrator == Integrator::Etdrk4 => (0.0, dx),
                Symbol::Operator(Operator::Derivative(axis), _) if points[axis] == 1 => (0.0, dx),
                Symbol::Operator(operator, _) => {
                    let (weight, divisor) = match operator {
                        Operator::Laplacian => (1.0, graph.product(dx, dx)),
                        _ => (0.5, dx),
                    };
                    let weight = if self.is_adaptive() { weight * 4.0 / 3.0 } else { weight };
                    let [weight, difference] = [graph.number(weight), graph.symbol(symbol)];
                    let factor = graph.quotient(weight, divisor);
                    return Some(graph.product(factor, difference));
                }
                _ => return None,
            };
            let number = graph.number(number);
            Some(graph.product(number, by))
        };
        let mut graph = self.model.graph.clone();
        let mut outputs = self.model.rates.clone();
        if self.is_adaptive() {
            outputs.extend(self.fastest_rates(&mut graph));
        }
        outputs.iter_mut().for_each(|output| *output = graph.substituted(*output, on_the_mesh));
        let mut instructions = Instructions::new(graph, &outputs, merged);
        instructions.fastest_rates = instructions.outputs.split_off(self.species());
        instructions
    }

    /// Whether the Laplacian is the 9-point one, which takes the diagonal neighbours.
    pub(super) fn has_diagonals(&self) -> bool {
        self.grid.stencil == Stencil::Nine && !self.is_adaptive()
    }

    /// Estimates the spectral radius at a point, species by species, as
    /// `m_ii + sum over j != i of sqrt(m_ij m_ji)`. Here m_ij bounds the derivative of rate i by
    /// species j for any mode of the mesh, and m_ii leaves out growth. For two species that is an
    /// upper bound, and unlike Gershgorin's it does not depend on their units.
    fn fastest_rates(&self, graph: &mut Graph) -> Vec<Id> {
        // The largest values of the symbols of the fourth-order differences, times dx^2 and dx.
        const SECOND: f64 = 16.0 / 3.0;
        const FIRST: f64 = 1.373;
        let (mesh, dx) = (self.grid.mesh, graph.symbol(Symbol::Spacing));
        let axes = (0..3).filter(|&axis| mesh.sides()[axis] > 1);
        let mut operators: Vec<_> = axes.map(|it| (Operator::Derivative(it), FIRST, dx)).collect();
        operators.push((
            Operator::Laplacian,
            SECOND * operators.len() as f64,
            graph.product(dx, dx),
        ));
        let entry = |graph: &mut Graph, row: usize, column: usize| {
            let slope = graph.derivative(self.model.rates[row], Symbol::Species(column));
            let (decay, zero) = (graph.negative(slope), graph.number(0.0));
            let opposite = if row == column { zero } else { slope };
            let local = graph.binary(Binary::Max, decay, opposite);
            operators.iter().fold(local, |sum, &(operator, symbol, scale)| {
                let by = Symbol::Operator(operator, column);
                let (factor, symbol) =
                    (graph.derivative(self.model.rates[row], by), graph.number(symbol));
                let (size, rate) =
                    (graph.unary(Function::Abs, factor), graph.quotient(symbol, scale));
                let term = graph.product(size, rate);
                graph.sum(sum, term)
            })
        };
        let of_species = |row: usize| {
            let own = entry(graph, row, row);
            (0..self.species()).filter(|&column| column != row).fold(own, |sum, column| {
                let (there, back) = (entry(graph, row, column), entry(graph, column, row));
                let product = graph.product(there, back);
                let coupling = graph.unary(Function::Sqrt, product);
                graph.sum(sum, coupling)
            })
        };
        (0..self.species()).map(of_species).collect()
    }

    /// A cell's numbers for `rates`: their constants, twice each wall's value, dt and dx.
    pub(super) fn constants(&self, rates: &Instructions, parameters: &Parameters) -> Vec<f64> {
        let own = rates.constants.at(&self.inputs(parameters));
        let walls = parameters.walls[..self.species()].iter().map(|wall| 2.0 * wall);
        own.into_iter().chain(walls).chain([parameters.dt, self.grid_of(parameters).dx()]).collect()
    }

    /// The values at one point of whatever in `rates` varies in space.
    pub(super) fn profiles(
        &self,
        rates: &Instructions,
        parameters: &Parameters,
        point: usize,
    ) -> Vec<f64> {
        if rates.profiles.len() == 0 {
            return Vec::new();
        }
        let position = self.grid_of(parameters).position(point);
        rates.profiles.at(&Inputs { position, ..self.inputs(parameters) })
    }

    pub(super) fn constant_count(&self, rates: &Instructions) -> usize {
        rates.constants.len() + self.species() + 2
    }

    /// Whether a point needs its neighbours' own values beside their sides, which differ from them
    /// only in the 9-point stencil.
    pub(super) fn needs_x_neighbours(&self, rates: &Instructions) -> bool {
        let is_slope = |instruction: &Instruction| {
            matches!(instruction, Instruction::Input(Symbol::Operator(Operator::Derivative(0), _)))
        };
        self.has_diagonals() && rates.list.iter().any(is_slope)
    }
}
