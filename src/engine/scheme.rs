//! What every cell in an engine shares: a model on a mesh, and the form of its time step. No value
//! is ever clamped.

use std::sync::Arc;

use super::coefficients::{gray_scott_form, is_incremental};
use crate::domain::{Boundary, Grid, Integrator, Precision, Stencil};
use crate::expression::{Formulas, Graph, Inputs, Instruction, Instructions, Operator, Symbol};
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
    /// times 2 dx. Under ETDRK4 they are the reaction alone.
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
        let rates: Vec<_> =
            self.model.rates.iter().map(|&rate| graph.substituted(rate, on_the_mesh)).collect();
        Instructions::new(graph, &rates, merged)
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
        self.grid.stencil == Stencil::Nine && rates.list.iter().any(is_slope)
    }
}
