//! What a part of an expression stands for while it is read: a scalar, or a sum of gradients.

use crate::expression::{Binary, Flux, Function, Graph, Id, Item, Operator, Uses};

/// The highest order of derivative in an equation.
pub(super) const MAX_ORDER: u32 = 6;
pub(super) const STRAY_VECTOR: &str = "a gradient is a vector, which can only be scaled, added to another, or stand inside div(...) or dot(..., ...); for one component, write d_dx(...)";

#[derive(Clone)]
pub(super) enum Value {
    Scalar(Id),
    /// The sum of `coefficient grad(potential)` over these pairs.
    Vector(Vec<[Id; 2]>),
}

impl Value {
    pub fn parts(&self) -> Vec<Id> {
        match self {
            Self::Scalar(id) => vec![*id],
            Self::Vector(terms) => terms.concat(),
        }
    }
}

/// Carries out any item but a name, and takes its operands from the end of `results`.
pub(super) fn apply(
    graph: &mut Graph,
    item: Item,
    results: &mut Vec<Value>,
) -> Result<Value, String> {
    use Value::{Scalar, Vector};
    let operands = results.split_off(results.len() - item.arity());
    if is_nonlinear_in_noise(graph, &item, &operands) {
        return Err(
            "white noise has no function, power or product with other noise; write g(u)*noise()"
                .into(),
        );
    }
    let scalar = match (item, &operands[..]) {
        (Item::Number(value), _) => graph.number(value),
        (Item::Unary(function), &[Scalar(a)]) => graph.unary(function, a),
        (Item::Composite(function), &[Scalar(a)]) => graph.composite(function, a),
        (Item::Binary(operation), &[Scalar(a), Scalar(b)]) => graph.binary(operation, a, b),
        (Item::Operator(operator), &[Scalar(a)]) => graph.operator(operator, a),
        (Item::Gradient, &[Scalar(a)]) => return Ok(Vector(vec![[graph.number(1.0), a]])),
        (Item::Unary(Function::Negate), [Vector(terms)]) => return Ok(Vector(negated(graph, terms))),
        (Item::Binary(Binary::Add), [Vector(a), Vector(b)]) => return Ok(Vector(added(graph, a, b))),
        (Item::Binary(Binary::Subtract), [Vector(a), Vector(b)]) => {
            let opposite = negated(graph, b);
            return Ok(Vector(added(graph, a, &opposite)));
        }
        (Item::Binary(operation @ (Binary::Multiply | Binary::Divide)), [Vector(terms), Scalar(by)])
        | (Item::Binary(operation @ Binary::Multiply), [Scalar(by), Vector(terms)]) => {
            let scaled = terms.iter().map(|&[factor, of]| [graph.binary(operation, factor, *by), of]);
            return Ok(Vector(scaled.collect()));
        }
        (Item::Divergence, [Vector(terms)]) => sum_over(graph, terms, |graph, &[factor, of]| {
            graph.flux(Flux { axis: None, is_limited: false }, factor, of)
        }),
        (Item::Dot, [Vector(a), Vector(b)]) => sum_over(graph, 0..3, |graph, axis| {
            let [a, b] = [a, b].map(|terms| component(graph, terms, axis));
            graph.product(a, b)
        }),
        (Item::Divergence, _) => return Err("div takes a flux, as in div(D*grad(u) - u*grad(v)); for one component, write d_dx(...)".into()),
        (Item::Dot, _) => return Err("dot takes two gradients, as in dot(grad(u), grad(v))".into()),
        (Item::Binary(Binary::Multiply), [Vector(_), Vector(_)]) | (Item::Binary(Binary::Power), [Vector(_), _]) => {
            return Err("for a product of gradients, write dot(grad(u), grad(v))".into());
        }
        _ => return Err(STRAY_VECTOR.into()),
    };
    Ok(Scalar(scalar))
}

fn is_nonlinear_in_noise(graph: &Graph, item: &Item, operands: &[Value]) -> bool {
    let is_noisy = |value: &Value| value.parts().iter().any(|&id| graph.uses(id).any(Uses::NOISE));
    let noisy: Vec<_> = operands.iter().map(is_noisy).collect();
    match item {
        Item::Binary(Binary::Multiply) | Item::Dot => noisy == [true, true],
        Item::Binary(Binary::Divide) => noisy[1],
        Item::Binary(Binary::Add | Binary::Subtract) | Item::Unary(Function::Negate) => false,
        Item::Binary(_) | Item::Unary(_) | Item::Composite(_) => noisy.contains(&true),
        _ => false,
    }
}

fn negated(graph: &mut Graph, terms: &[[Id; 2]]) -> Vec<[Id; 2]> {
    terms.iter().map(|&[factor, of]| [graph.negative(factor), of]).collect()
}

/// Terms with the same potential are merged, so that a chain of definitions cannot double them.
fn added(graph: &mut Graph, first: &[[Id; 2]], second: &[[Id; 2]]) -> Vec<[Id; 2]> {
    let mut terms = first.to_vec();
    for &[factor, of] in second {
        match terms.iter_mut().find(|term| term[1] == of) {
            Some(term) => term[0] = graph.sum(term[0], factor),
            None => terms.push([factor, of]),
        }
    }
    terms
}

fn component(graph: &mut Graph, terms: &[[Id; 2]], axis: usize) -> Id {
    sum_over(graph, terms, |graph, &[factor, of]| {
        let slope = graph.operator(Operator::Derivative(axis), of);
        graph.product(factor, slope)
    })
}

fn sum_over<T>(
    graph: &mut Graph,
    items: impl IntoIterator<Item = T>,
    term: impl Fn(&mut Graph, T) -> Id,
) -> Id {
    items.into_iter().fold(graph.number(0.0), |sum, item| {
        let term = term(graph, item);
        graph.sum(sum, term)
    })
}
