//! Evaluating the same expressions at many points side by side, in loops that the compiler vectorises.

use std::array::from_fn;

use super::formulas::Formulas;
use super::graph::{Binary, Function, Node, Symbol};
use crate::domain::{once, vectorised};

/// The number of points that are evaluated together.
pub(crate) const LANES: usize = 32;

/// One number at each of the points.
pub(crate) type Lanes = [f64; LANES];

/// The formulas, with room for the value of each of their nodes.
pub(crate) struct LaneEvaluator<'a> {
    formulas: &'a Formulas,
    values: Vec<Lanes>,
}

impl<'a> LaneEvaluator<'a> {
    pub fn new(formulas: &'a Formulas) -> Self {
        let constant = |node: &Node| match *node {
            Node::Number(bits) => [f64::from_bits(bits); LANES],
            _ => [f64::NAN; LANES],
        };
        Self { formulas, values: formulas.nodes.iter().map(constant).collect() }
    }

    /// Evaluates the formulas for up to [`LANES`] `points`. `inputs` gives a point's parameters and species.
    pub fn evaluate<'p, P>(&mut self, points: &'p [P], inputs: impl Fn(&'p P) -> [&'p [f64]; 2]) {
        for (lanes, node) in self.values.iter_mut().zip(&self.formulas.nodes) {
            let (kind, index) = match *node {
                Node::Symbol(Symbol::Parameter(index)) => (0, index),
                Node::Symbol(Symbol::Species(index)) => (1, index),
                _ => continue,
            };
            lanes.iter_mut().zip(points).for_each(|(lane, it)| *lane = inputs(it)[kind][index]);
        }
        let (nodes, values) = (&self.formulas.nodes, &mut self.values);
        vectorised(once(
            #[inline(always)]
            || {
                for (index, node) in nodes.iter().enumerate() {
                    let (known, [own, ..]) = values.split_at_mut(index) else { break };
                    compute(*node, known, own);
                }
            },
        ));
    }

    pub fn output(&self, index: usize) -> &Lanes {
        &self.values[self.formulas.outputs[index]]
    }
}

/// Sets `own` to the value of an operation. Each cheap operation has an arm, and so a loop, of its own.
#[inline(always)]
fn compute(node: Node, known: &[Lanes], own: &mut Lanes) {
    match node {
        Node::Unary(function, operand) => {
            let a = &known[operand.0];
            match function {
                Function::Negate => *own = from_fn(|at| -a[at]),
                Function::Abs => *own = from_fn(|at| a[at].abs()),
                Function::Step => *own = from_fn(|at| f64::from(a[at] >= 0.0)),
                _ => *own = a.map(|value| function.of(value)),
            }
        }
        Node::Binary(operation, left, right) => {
            let (a, b) = (&known[left.0], &known[right.0]);
            match operation {
                Binary::Add => *own = from_fn(|at| a[at] + b[at]),
                Binary::Subtract => *own = from_fn(|at| a[at] - b[at]),
                Binary::Multiply => *own = from_fn(|at| a[at] * b[at]),
                Binary::Divide => *own = from_fn(|at| a[at] / b[at]),
                _ => *own = from_fn(|at| operation.of(a[at], b[at])),
            }
        }
        _ => {}
    }
}
