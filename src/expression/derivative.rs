//! Symbolic differentiation.

use std::collections::HashMap;

use super::{Binary, Function, Graph, Id, Node, Symbol};

impl Graph {
    /// The partial derivative of `expression` with respect to `by`. The derivative of `step` is
    /// taken to be zero.
    pub fn derivative(&mut self, expression: Id, by: Symbol) -> Id {
        let by = self.symbol(by);
        self.derivative_by(expression, by)
    }

    /// The same with respect to a symbol or to the result of an operator. Each such result counts as
    /// independent of its operands.
    pub(super) fn derivative_by(&mut self, expression: Id, by: Id) -> Id {
        let mut derivatives = HashMap::new();
        for id in self.reachable(&[expression], |id| self.is_operator(id)) {
            let derivative = match self.node(id) {
                Node::Number(_) | Node::Symbol(_) | Node::Operator(..) | Node::Flux(..) => {
                    self.number(f64::from(id == by))
                }
                Node::Unary(function, operand) => {
                    let outer = self.function_derivative(function, operand, id);
                    self.product(outer, derivatives[&operand])
                }
                Node::Binary(operation, left, right) => {
                    let [by_left, by_right] = self.partial_derivatives(operation, left, right, id);
                    let through_left = self.product(by_left, derivatives[&left]);
                    let through_right = self.product(by_right, derivatives[&right]);
                    self.sum(through_left, through_right)
                }
            };
            derivatives.insert(id, derivative);
        }
        derivatives[&expression]
    }

    pub(super) fn function_derivative(
        &mut self,
        function: Function,
        operand: Id,
        result: Id,
    ) -> Id {
        let one = self.number(1.0);
        match function {
            Function::Negate => self.number(-1.0),
            Function::Step => self.number(0.0),
            Function::Exp => result,
            Function::Log => self.quotient(one, operand),
            Function::Sqrt => {
                let half = self.number(0.5);
                self.quotient(half, result)
            }
            Function::Abs => {
                let opposite = self.negative(operand);
                let [above, below] = [operand, opposite].map(|id| self.unary(Function::Step, id));
                self.difference(above, below)
            }
            Function::Tanh => {
                let square = self.product(result, result);
                self.difference(one, square)
            }
            Function::Cosh => {
                let tanh = self.unary(Function::Tanh, operand);
                self.product(tanh, result)
            }
            Function::Sin => self.unary(Function::Cos, operand),
            Function::Cos => {
                let sine = self.unary(Function::Sin, operand);
                self.negative(sine)
            }
        }
    }

    /// The partial derivatives of `result` with respect to its left and its right operand.
    pub(super) fn partial_derivatives(
        &mut self,
        operation: Binary,
        left: Id,
        right: Id,
        result: Id,
    ) -> [Id; 2] {
        let one = self.number(1.0);
        match operation {
            Binary::Add => [one, one],
            Binary::Subtract => [one, self.number(-1.0)],
            Binary::Multiply => [right, left],
            Binary::Divide => {
                let ratio = self.quotient(result, right);
                [self.quotient(one, right), self.negative(ratio)]
            }
            Binary::Power => {
                let lower = self.difference(right, one);
                let lower_power = self.binary(Binary::Power, left, lower);
                let logarithm = self.unary(Function::Log, left);
                [self.product(right, lower_power), self.product(result, logarithm)]
            }
            Binary::Masked => [self.number(0.0), self.binary(Binary::Masked, left, one)],
            Binary::Min | Binary::Max => {
                let lead = match operation {
                    Binary::Max => self.difference(left, right),
                    _ => self.difference(right, left),
                };
                let takes_left = self.unary(Function::Step, lead);
                [takes_left, self.difference(one, takes_left)]
            }
        }
    }
}
