//! What every cell in an engine shares: a model on a mesh, and the form of its time step. No value
//! is ever clamped.

use std::sync::Arc;

use super::coefficients::{gray_scott_form, is_incremental};
use crate::discretise::{Outside, Passes};
use crate::domain::{Boundary, Differences, Grid, Integrator, Precision, Stencil};
use crate::expression::{
    Binary, Cut, Formulas, Function, Graph, Id, Inputs, Instruction, Instructions, Operator, Symbol,
};
use crate::model::{Geometry, ModeSymbols, Model, Parameters};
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
            && !self.grid.boundary.any(Boundary::Dirichlet)
            && !self.takes_stages()
            && self.integrator == Integrator::Euler
    }

    /// Whether every engine takes that kernel, which adds a tiny constant to each species.
    pub fn adds_denormal_guard(&self) -> bool {
        self.uses_gray_scott_kernel() && self.precision == Precision::Single
    }

    pub fn is_adaptive(&self) -> bool {
        self.integrator == Integrator::Adaptive
    }

    /// Whether it is stepped by the stages of `discretise/methods.rs`.
    pub fn takes_stages(&self) -> bool {
        match self.integrator {
            Integrator::Euler => !self.model.has_euler_kernels(self.grid.boundary),
            _ => self.is_adaptive(),
        }
    }

    pub fn differences(&self) -> Differences {
        Differences::of(self.integrator, &self.model)
    }

    pub fn reach(&self) -> usize {
        self.differences().reach()
    }

    pub(super) fn passes(&self) -> Passes {
        Passes::new(&self.model, &self.grid, Outside::Zero)
    }

    pub fn species(&self) -> usize {
        self.model.species.len()
    }

    pub(super) fn grid_of(&self, parameters: &Parameters) -> Grid {
        Grid { length: parameters.length.unwrap_or(self.grid.length), ..self.grid }
    }

    /// The inputs of a cell's expressions, at its centre.
    pub(super) fn inputs<'a>(&self, parameters: &'a Parameters) -> Inputs<'a> {
        let inputs = self.grid_of(parameters).inputs(&parameters.values);
        Inputs { time_step: parameters.dt, wall_values: &parameters.walls, ..inputs }
    }

    pub(super) fn geometry(&self, parameters: &Parameters) -> Option<Arc<Geometry>> {
        self.model.geometry(&self.grid_of(parameters), &parameters.values)
    }

    /// Returns the function that gives, at a point of a cell, each symbol that is constant in time.
    pub(super) fn symbols<'a>(
        &self,
        parameters: &'a Parameters,
    ) -> impl Fn(usize, Symbol) -> f64 + use<'a> {
        let (grid, inputs, geometry) =
            (self.grid_of(parameters), self.inputs(parameters), self.geometry(parameters));
        move |point, symbol| match (symbol, &geometry) {
            (Symbol::Position(axis), _) => grid.position(point)[axis],
            (Symbol::Cut(Cut::Edge(axis, by)), _) => f64::from(
                grid.mesh.place(point)[axis]
                    == if by < 0 { 0 } else { grid.mesh.sides()[axis] - 1 },
            ),
            (Symbol::Cut(cut), Some(geometry)) => geometry.rim.cut(point, cut),
            _ => inputs.value(symbol),
        }
    }

    /// What schemes that step at about one speed have in common.
    pub fn kind(&self) -> String {
        let kind = format!("{}, {}, float{}", self.grid.kind(), self.integrator, self.precision);
        if self.uses_gray_scott_kernel() {
            return kind;
        }
        let digest = blake3::hash(format!("{:?}", self.rates(&[]).list).as_bytes()).to_hex();
        format!("{kind}, equations {}", &digest[..16])
    }

    pub(super) fn is_incremental(&self, dt: f64) -> bool {
        !self.adds_denormal_guard() || is_incremental(dt)
    }

    /// How fast each species changes. The instructions take a second derivative times dx^2, a first
    /// derivative times 2 dx, and a flux times 2 dx^2. With fourth-order differences the first two
    /// factors are 3/4 dx^2 and 3/2 dx. For stages, the instructions also give
    /// [`Self::fastest_rates`] and the auxiliary fields.
    pub(super) fn rates(&self, merged: &[bool]) -> Instructions {
        let Passes { mut graph, rates: mut outputs, auxiliaries, .. } = self.passes();
        if self.takes_stages() {
            outputs.extend(self.fastest_rates(&mut graph));
        }
        outputs.extend(auxiliaries.iter().map(|it| it.definition));
        let order_factor = if self.reach() == 2 { 4.0 / 3.0 } else { 1.0 };
        let scaled = |graph: &mut Graph, symbol| {
            let dx = graph.symbol(Symbol::Spacing);
            let (weight, divisor) = match symbol {
                Symbol::Operator(Operator::Derivative(_), _) => (0.5 * order_factor, dx),
                Symbol::Operator(..) => (order_factor, graph.product(dx, dx)),
                Symbol::Flux(..) => (0.5, graph.product(dx, dx)),
                _ => return self.measured_in_spacings(graph, symbol),
            };
            let [weight, difference] = [graph.number(weight), graph.symbol(symbol)];
            let factor = graph.quotient(weight, divisor);
            Some(graph.product(factor, difference))
        };
        outputs.iter_mut().for_each(|output| *output = graph.substituted(*output, scaled));
        let mut instructions = Instructions::new(graph, &outputs, merged);
        instructions.auxiliaries =
            instructions.outputs.split_off(outputs.len() - auxiliaries.len());
        instructions.fastest_rates = instructions.outputs.split_off(self.species());
        instructions
    }

    /// A side of the domain, or z in a plane, as a multiple of dx. These are then constants of the cell.
    pub(super) fn measured_in_spacings(&self, graph: &mut Graph, symbol: Symbol) -> Option<Id> {
        let points = self.grid.mesh.sides();
        let count = match symbol {
            Symbol::Side(axis) => points[axis] as f64,
            Symbol::Position(2) if points[2] == 1 => 0.5,
            _ => return None,
        };
        let [count, dx] = [graph.number(count), graph.symbol(Symbol::Spacing)];
        Some(graph.product(count, dx))
    }

    /// Whether the Laplacian is the 9-point one, which takes the diagonal neighbours.
    pub(super) fn has_diagonals(&self) -> bool {
        self.grid.stencil == Stencil::Nine && !self.takes_stages()
    }

    /// Estimates the spectral radius at a point, species by species, as
    /// `m_ii + sum over j != i of sqrt(m_ij m_ji)`. Here m_ij bounds the derivative of rate i by
    /// species j for any mode of the mesh, and m_ii leaves out growth. For two species that is an
    /// upper bound, and unlike Gershgorin's it does not depend on their units.
    fn fastest_rates(&self, graph: &mut Graph) -> Vec<Id> {
        let (sides, [first, second]) =
            (self.grid.mesh.sides(), self.differences().greatest_symbols());
        let is_open = sides.map(|len| f64::from(len > 1));
        let greatest = ModeSymbols {
            laplacian: second * is_open.iter().sum::<f64>(),
            first: is_open.map(|it| it * first),
            second: is_open.map(|it| it * second),
        };
        let forms: Vec<_> = self.model.rates.iter().map(|&rate| graph.linearised(rate)).collect();
        let entry = |graph: &mut Graph, row: usize, column: usize| {
            let (zero, dx) = (graph.number(0.0), graph.symbol(Symbol::Spacing));
            let terms = forms[row].iter().filter(|((_, species), _)| *species == column);
            terms.fold(zero, |sum, (&(powers, _), &factor)| {
                let term = if powers.order() == 0 && row == column {
                    let decay = graph.negative(factor);
                    graph.binary(Binary::Max, decay, zero)
                } else {
                    let symbol = graph.number(greatest.of(powers).abs());
                    let rate = (0..powers.order()).fold(symbol, |rate, _| graph.quotient(rate, dx));
                    let size = graph.unary(Function::Abs, factor);
                    graph.product(size, rate)
                };
                graph.sum(sum, term)
            })
        };
        let of_species = |row: usize| {
            let own = entry(graph, row, row);
            let sum =
                (0..self.species()).filter(|&column| column != row).fold(own, |sum, column| {
                    let (there, back) = (entry(graph, row, column), entry(graph, column, row));
                    let product = graph.product(there, back);
                    let coupling = graph.unary(Function::Sqrt, product);
                    graph.sum(sum, coupling)
                });
            let rate = self.model.grown(graph, sum);
            let Some(_) = self.model.shape else { return rate };
            let inside = graph.symbol(Symbol::Cut(Cut::Inside));
            graph.binary(Binary::Masked, inside, rate)
        };
        (0..self.species()).map(of_species).collect()
    }

    /// A cell's numbers for `rates`: their constants, twice each field's value at the walls, dt and dx.
    pub(super) fn constants(&self, rates: &Instructions, parameters: &Parameters) -> Vec<f64> {
        let own = rates.constants.at(&self.inputs(parameters));
        let walls = self
            .wall_values(parameters, !rates.auxiliaries.is_empty())
            .into_iter()
            .map(|wall| 2.0 * wall);
        own.into_iter().chain(walls).chain([parameters.dt, self.grid_of(parameters).dx()]).collect()
    }

    /// The value at the walls of each species, and of each auxiliary field if those are wanted.
    pub(super) fn wall_values(&self, parameters: &Parameters, with_auxiliaries: bool) -> Vec<f64> {
        let species = &parameters.walls[..self.species()];
        let auxiliaries = with_auxiliaries.then(|| {
            let Passes { graph, auxiliaries, .. } = self.passes();
            let formulas = graph.formulas(&Vec::from_iter(auxiliaries.iter().map(|it| it.at_wall)));
            formulas.at(&Inputs { species, ..self.inputs(parameters) })
        });
        [species, &auxiliaries.unwrap_or_default()].concat()
    }

    pub(super) fn constant_count(&self, rates: &Instructions) -> usize {
        rates.constants.len() + self.species() + rates.auxiliaries.len() + 2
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
