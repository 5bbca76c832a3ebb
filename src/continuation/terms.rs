//! The right sides of the equations on a line, as functions of the fields and of their derivatives.

use crate::discretise::{Outside, Passes};
use crate::domain::{Boundary, Grid, Mesh};
use crate::expression::{Formulas, Graph, Id, Node, Symbol, Uses};
use crate::model::Model;

/// The auxiliary fields in order, and then the rates.
pub(crate) struct Terms {
    pub(super) auxiliaries: Vec<Function>,
    pub(super) rates: Function,
}

pub(super) struct Function {
    /// The species, operators and fluxes that it holds.
    pub arguments: Vec<Symbol>,
    /// Each output, followed by its partial derivative with respect to each argument.
    pub formulas: Formulas,
    /// How many stencils in a row it takes to reach it from the species.
    pub depth: usize,
}

impl Terms {
    pub fn new(model: &Model) -> Self {
        let line =
            Grid { mesh: Mesh::plane(2, 1), boundary: Boundary::Neumann.into(), ..Grid::default() };
        let passes = Passes::new(model, &line, Outside::AnyNumber);
        let (depth, Passes { mut graph, rates, auxiliaries, .. }) = (passes.count(), passes);
        Self {
            auxiliaries: auxiliaries
                .iter()
                .map(|it| Function::new(&mut graph, &[it.definition], it.pass + 1))
                .collect(),
            rates: Function::new(&mut graph, &rates, depth),
        }
    }
}

impl Function {
    fn new(graph: &mut Graph, outputs: &[Id], depth: usize) -> Self {
        let fields = graph
            .reachable(outputs, |_| false)
            .into_iter()
            .filter(|&id| graph.uses(id).any(Uses::FIELD));
        let arguments: Vec<_> = fields
            .filter_map(
                |id| if let Node::Symbol(symbol) = graph.node(id) { Some(symbol) } else { None },
            )
            .collect();
        let mut all = Vec::new();
        for &output in outputs {
            all.push(output);
            all.extend(arguments.iter().map(|&argument| graph.derivative(output, argument)));
        }
        Self { arguments, formulas: graph.formulas(&all), depth }
    }
}
