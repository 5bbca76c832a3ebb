//! What every cell in an engine shares: a model on a grid, and the form of its time step.
//!
//! Time advances by forward Euler, as in Pearson (1993), whose map depends on that scheme's bias.
//! No value is ever clamped.

use std::sync::Arc;

use super::coefficients::is_incremental;
use crate::domain::{Boundary, Grid, Stencil};
use crate::expression::{Graph, Inputs, Instruction, Instructions, Operator, Symbol};
use crate::gray_scott;
use crate::model::{Model, Parameters};
use crate::spec::Spec;

#[derive(Clone, Debug)]
pub(crate) struct Scheme {
    pub model: Arc<Model>,
    pub grid: Grid,
    /// The species that is tallied.
    pub measured: usize,
    /// Whether Gray-Scott's own step serves. Any other comes from the equations.
    pub is_folded: bool,
}

impl Scheme {
    pub fn new(model: Arc<Model>, grid: Grid, measured: usize) -> Self {
        let is_folded = gray_scott::is_plain(&model) && grid.boundary != Boundary::Dirichlet;
        Self { model, grid, measured, is_folded }
    }

    pub fn of(spec: &Spec) -> Self {
        Self::new(spec.model.clone(), spec.grid, spec.measured())
    }

    pub fn species(&self) -> usize {
        self.model.species.len()
    }

    /// What schemes that step at about one speed have in common.
    pub fn kind(&self) -> String {
        if self.is_folded {
            return self.grid.kind();
        }
        let digest = blake3::hash(self.rates(false, &[]).wgsl().as_bytes()).to_hex();
        format!("{}, equations {}", self.grid.kind(), &digest[..16])
    }

    pub(super) fn is_incremental(&self, dt: f64) -> bool {
        !self.is_folded || is_incremental(dt)
    }

    /// How fast each species changes. The instructions take a Laplacian times dx^2, and a derivative
    /// times 2 dx.
    pub(super) fn rates(&self, stores_profiles: bool, merged: &[bool]) -> Instructions {
        let (mesh, dx) = (self.grid.mesh, self.grid.dx());
        let on_the_mesh = |graph: &mut Graph, symbol| {
            let factor = match symbol {
                Symbol::Side(axis) => return Some(graph.number(self.grid.sides()[axis])),
                Symbol::Position(2) => return Some(graph.number(self.grid.centre()[2])),
                Symbol::Operator(Operator::Laplacian, _) => dx.powi(-2),
                Symbol::Operator(Operator::Derivative(axis), _) => {
                    match [mesh.nx, mesh.ny, 1][axis] {
                        1 => 0.0,
                        _ => 0.5 / dx,
                    }
                }
                _ => return None,
            };
            let [factor, difference] = [graph.number(factor), graph.symbol(symbol)];
            Some(graph.product(factor, difference))
        };
        let mut graph = self.model.graph.clone();
        let rates: Vec<_> =
            self.model.rates.iter().map(|&rate| graph.substituted(rate, on_the_mesh)).collect();
        Instructions::new(graph, &rates, stores_profiles, merged)
    }

    /// A cell's numbers for `rates`: their constants, twice each wall's value, dt and dx.
    pub(super) fn constants(&self, rates: &Instructions, parameters: &Parameters) -> Vec<f32> {
        let own = rates.constants.at(&Inputs::of(&parameters.values));
        let walls = parameters.walls[..self.species()].iter().map(|wall| 2.0 * wall);
        let all = own.into_iter().chain(walls).chain([parameters.dt, self.grid.dx()]);
        all.map(|value| value as f32).collect()
    }

    pub(super) fn constant_count(&self, rates: &Instructions) -> usize {
        rates.constants.len() + self.species() + 2
    }

    /// Whether a point needs its neighbours' own values beside their sides, which differ from them
    /// only in the 9-point stencil.
    pub(super) fn trades_centres(&self, rates: &Instructions) -> bool {
        let is_slope = |instruction: &Instruction| {
            matches!(instruction, Instruction::Input(Symbol::Operator(Operator::Derivative(0), _)))
        };
        self.grid.stencil == Stencil::Nine && rates.list.iter().any(is_slope)
    }
}
