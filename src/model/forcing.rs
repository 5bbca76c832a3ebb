//! The time scale of what the equations, the walls and the growth hold explicitly of `t`. A longer step could alias a
//! periodic forcing, or pass over a pulse, and no error estimate would see it.

use super::Model;
use crate::expression::{Binary, Function, Graph, Id, Inputs, Node, Symbol, Uses};

/// The run is sampled at this many times.
const SAMPLES: u32 = 256;
/// The least number of time scales between two switches.
const SCALES_PER_PULSE: f64 = 4.0;
/// Switches that are closer than this fraction of the run count as one.
const SIMULTANEOUS: f64 = 1e-9;

impl Model {
    /// The least of these over a run of this `duration`, where a depends on time and on no species:
    /// `1 / (2 |a'|)` for sin(a) and cos(a), the same for exp(a), cosh(a) and a divisor exp(a) with `sqrt|a''|` at
    /// the extrema of a or else the least |a'|, and a quarter of the time between any two switches, such as those of step(a).
    pub fn forcing_time(&self, inputs: &Inputs, duration: f64) -> f64 {
        let mut graph = self.graph.clone();
        let roots = Vec::from_iter(self.expressions());
        let mut times =
            Vec::from_iter((0..=SAMPLES).map(|it| duration * f64::from(it) / f64::from(SAMPLES)));
        let (mut rate, mut switches) = (0.0_f64, vec![0.0]);
        for id in self.graph.reachable(&roots, |_| false) {
            let (function, argument) = match graph.node(id) {
                Node::Unary(function, argument) => (function, argument),
                Node::Binary(Binary::Min | Binary::Max, a, b) => {
                    (Function::Abs, graph.difference(a, b))
                }
                Node::Binary(Binary::Divide, _, divisor) => {
                    (Function::Exp, graph.unary(Function::Log, divisor))
                }
                _ => continue,
            };
            if !graph.uses(argument).any(Uses::TIME)
                || graph.uses(argument).any(Uses::FIELD | Uses::NOISE)
            {
                continue;
            }
            let slope = graph.derivative(argument, Symbol::Time);
            let sizes = |graph: &Graph, id: Id, times: &[f64]| {
                let value = function_of_time(graph, id, inputs);
                Vec::from_iter(
                    times.iter().map(|&time| value(time).abs()).filter(|it| it.is_finite()),
                )
            };
            match function {
                Function::Sin | Function::Cos => {
                    rate = sizes(&graph, slope, &times).into_iter().fold(rate, f64::max)
                }
                Function::Exp | Function::Cosh => {
                    let bend = graph.derivative(slope, Symbol::Time);
                    let extrema = zeros(function_of_time(&graph, slope, inputs), &times);
                    let least = sizes(&graph, slope, &times).into_iter().reduce(f64::min);
                    let least = least.filter(|_| extrema.is_empty());
                    rate = sizes(&graph, bend, &extrema)
                        .into_iter()
                        .map(f64::sqrt)
                        .chain(least)
                        .fold(rate, f64::max);
                }
                Function::Step | Function::Abs | Function::Tanh => {
                    // An outer switch may lie close to an inner one, as in step(0.1 - abs(t - 50)).
                    let found = zeros(function_of_time(&graph, argument, inputs), &times);
                    times.extend(&found);
                    times.sort_by(f64::total_cmp);
                    switches.extend(found);
                }
                Function::Negate | Function::Log | Function::Sqrt => {}
            }
        }
        switches.sort_by(f64::total_cmp);
        let gaps = switches.array_windows().map(|[before, after]| after - before);
        gaps.filter(|&gap| gap > SIMULTANEOUS * duration)
            .fold(0.5 / rate, |least, gap| least.min(gap / SCALES_PER_PULSE))
    }
}

fn function_of_time<'a>(
    graph: &Graph,
    id: Id,
    inputs: &'a Inputs,
) -> impl Fn(f64) -> f64 + use<'a> {
    let formula = graph.formulas(&[id]);
    move |time| formula.at(&Inputs { time, ..*inputs })[0]
}

/// The times at which `value` changes its sign, by bisection between consecutive `times`.
fn zeros(value: impl Fn(f64) -> f64, times: &[f64]) -> Vec<f64> {
    let is_negative = |time: f64| value(time) < 0.0;
    let halved = |[low, high]: [f64; 2], _| {
        let middle = low.midpoint(high);
        if is_negative(middle) == is_negative(low) { [middle, high] } else { [low, middle] }
    };
    let brackets =
        times.array_windows().filter(|&&[low, high]| is_negative(low) != is_negative(high));
    brackets.map(|&bracket| (0..48).fold(bracket, halved)[1]).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::tests::typed;

    #[test]
    fn each_kind_of_forcing_has_its_time_scale() {
        for (forcing, expected) in [
            ("cos(5*t)", 0.1),
            ("sin(t^2/1000)", 0.25),
            ("exp(-2*((t - 501)/0.4)^2)", 0.1),
            ("1/cosh(4*(t - 77))", 0.125),
            ("1/(1 + 50*(t - 333)^2)", 0.05),
            ("step(t - 50)*step(50.2 - t)", 0.05),
            ("step(0.2 - abs(t - 501))", 0.05),
            ("max(0, 1 - abs(t - 501))", 0.25),
            ("0.001*t + tanh(u*t)", f64::INFINITY),
        ] {
            let model = typed(json!({"equations": {"u": format!("lap(u) + {forcing}")}})).unwrap();
            let found = model.forcing_time(&Inputs::default(), 1000.0);
            assert!(
                found == expected || (found / expected - 1.0).abs() < 1e-6,
                "{forcing}: {found}"
            );
        }
    }
}
