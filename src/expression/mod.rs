//! Expressions are parsed into one graph, which can be differentiated, evaluated in float64, and
//! compiled to instructions for the engines. The graph holds indices in place of names, so no text
//! of the user's can reach generated code.

mod composite;
mod derivative;
mod formulas;
mod graph;
mod instructions;
mod lanes;
mod linear;
mod mistake;
mod operators;
mod parser;
#[cfg(test)]
mod tests;
mod tokens;
mod web;
mod wgsl;

pub(crate) use composite::Composite;
pub(crate) use formulas::{Formulas, Inputs};
pub(crate) use graph::{
    Binary, Cut, Distribution, Flux, Function, Graph, Id, Node, Operator, Symbol, Uses,
};
pub(crate) use instructions::{Instruction, Instructions};
pub(crate) use lanes::{LANES, LaneEvaluator, Lanes};
pub(crate) use linear::{LinearForm, Powers};
pub(crate) use mistake::Mistake;
pub(crate) use parser::{Item, NO_OPERAND, parse};
pub(crate) use tokens::{is_name, plain_name};
