//! Uniform growth, in which every length of the domain is multiplied by s(t).
//!
//! The equations are solved in the coordinates of t = 0. A derivative of order n is then divided by s^n,
//! and in d dimensions each species is diluted at the rate d s' / s (Crampin, Gaffney and Maini, Bull.
//! Math. Biol. 61, 1093, 1999).

use super::Model;
use crate::expression::{Binary, Graph, Id, Inputs, Operator, Symbol};

/// A run's growth is examined at this many times after its start.
const SAMPLES: u32 = 1024;
/// Growth is singular where ln s changes by `SMOOTH` more than its rate explains, within the share `SHORTEST` of the run.
const SMOOTH: f64 = 1e-4;
const SHORTEST: f64 = 1e-11;

impl Model {
    /// The factor s as a function of the time. It is 1 if the domain does not grow.
    pub fn size<'a>(&self, parameters: &'a [f64]) -> impl Fn(f64) -> f64 + use<'a> {
        let formula = self.growth.map(|id| self.graph.formulas(&[id]));
        move |time| {
            formula.as_ref().map_or(1.0, |it| it.at(&Inputs { time, ..Inputs::of(parameters) })[0])
        }
    }

    /// Equally spaced times from 0 to `duration`, each with its s. There are none without growth.
    pub fn sizes(&self, parameters: &[f64], duration: f64) -> Vec<[f64; 2]> {
        let (size, samples) = (self.size(parameters), self.growth.iter().flat_map(|_| 0..=SAMPLES));
        samples
            .map(|it| duration * f64::from(it) / f64::from(SAMPLES))
            .map(|time| [time, size(time)])
            .collect()
    }

    /// The first time up to `duration` at which s jumps, touches 0 or changes infinitely fast. An interval is halved
    /// for as long as the change of ln s over it differs from the trapezoidal rule for s' / s.
    pub fn singular_growth(&self, parameters: &[f64], duration: f64) -> Option<f64> {
        let (size, mut graph) = (self.growth?, self.graph.clone());
        let speed = graph.derivative(size, Symbol::Time);
        let formulas = graph.formulas(&[size, speed]);
        let at = |time: f64| {
            let values = formulas.at(&Inputs { time, ..Inputs::of(parameters) });
            [time, values[0].ln(), values[1] / values[0]]
        };
        let samples = Vec::from_iter(self.sizes(parameters, duration).iter().map(|it| at(it[0])));
        let mut open = Vec::from_iter(samples.array_windows().rev().copied());
        while let Some([from, to]) = open.pop() {
            let span = to[0] - from[0];
            let mismatch = to[1] - from[1] - span * from[2].midpoint(to[2]);
            if mismatch.abs() < SMOOTH {
                continue;
            }
            if !mismatch.is_finite() || span < SHORTEST * duration {
                return Some(from[0]);
            }
            let middle = at(from[0] + span / 2.0);
            open.extend([[middle, to], [from, middle]]);
        }
        None
    }

    /// Rewrites an expression in which every operator acts on a field, for the coordinates of t = 0.
    pub fn grown(&self, graph: &mut Graph, expression: Id) -> Id {
        let Some(size) = self.growth else { return expression };
        graph.substituted(expression, |graph, symbol| {
            let power = match symbol {
                Symbol::Position(_) | Symbol::Side(_) | Symbol::Spacing => 1.0,
                Symbol::Operator(Operator::Derivative(_), _) => -1.0,
                Symbol::Operator(..) | Symbol::Flux(..) => -2.0,
                _ => return None,
            };
            let (power, own) = (graph.number(power), graph.symbol(symbol));
            let factor = graph.binary(Binary::Power, size, power);
            Some(graph.product(factor, own))
        })
    }

    /// The term `-d (s' / s) u` of a species in this many `dimensions`.
    pub fn dilution(&self, graph: &mut Graph, species: usize, dimensions: usize) -> Id {
        let Some(size) = self.growth else { return graph.number(0.0) };
        let (speed, count) =
            (graph.derivative(size, Symbol::Time), graph.number(-(dimensions as f64)));
        let (rate, own) = (graph.quotient(speed, size), graph.symbol(Symbol::Species(species)));
        let factor = graph.product(count, rate);
        graph.product(factor, own)
    }
}
