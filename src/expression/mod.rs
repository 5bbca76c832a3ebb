//! Expressions: read from text into one graph, which is differentiated, evaluated in float64, and
//! laid out as instructions for the engines. Names end at the graph's door, so no user's text can
//! become code.

mod derivative;
mod formulas;
mod graph;
mod instructions;
mod parser;
#[cfg(test)]
mod tests;
mod tokens;
mod web;
mod wgsl;

pub(crate) use formulas::{Formulas, Inputs};
pub(crate) use graph::{Binary, Distribution, Function, Graph, Id, Node, Operator, Symbol, Uses};
pub(crate) use instructions::{Instruction, Instructions};
pub(crate) use parser::{Item, Mistake, parse};
pub(crate) use tokens::{is_name, plain_name};
