//! Generates JavaScript and GLSL from expressions, for the explorer. No identifier in the output
//! comes from the user's text.

use super::{Binary, Distribution, Flux, Formulas, Function, Graph, Id, Node, Operator, Symbol};

/// The right-hand side of the assignment for a node that has operands. `prefix` is put before the
/// name of a function.
fn operation(node: Node, prefix: &str) -> String {
    match node {
        Node::Unary(Function::Negate, Id(a)) => format!("-t{a}"),
        Node::Unary(Function::Step, Id(a)) => format!("t{a} >= 0.0 ? 1.0 : 0.0"),
        Node::Unary(function, Id(a)) => format!("{prefix}{}(t{a})", <&str>::from(function)),
        Node::Binary(operation, Id(a), Id(b)) => match operation {
            Binary::Add => format!("t{a} + t{b}"),
            Binary::Subtract => format!("t{a} - t{b}"),
            Binary::Multiply => format!("t{a} * t{b}"),
            Binary::Divide => format!("t{a} / t{b}"),
            Binary::Masked => format!("t{a} > 0.0 ? t{b} : 0.0"),
            Binary::Power => format!("{prefix}pow(t{a}, t{b})"),
            Binary::Min => format!("{prefix}min(t{a}, t{b})"),
            Binary::Max => format!("{prefix}max(t{a}, t{b})"),
        },
        _ => unreachable!("each language has its own leaves"),
    }
}

impl Formulas {
    /// The source of a function that takes the `Inputs` of `explorer/generated.d.ts` and returns an
    /// array of the outputs.
    pub fn javascript(&self) -> String {
        let right_side = |node| match node {
            Node::Number(bits) => format!("{:e}", f64::from_bits(bits)).replace("inf", "Infinity"),
            Node::Symbol(Symbol::Species(index)) => format!("inputs.species[{index}]"),
            Node::Symbol(Symbol::Parameter(index)) => format!("inputs.parameters[{index}]"),
            Node::Symbol(Symbol::Position(axis)) => format!("inputs.position[{axis}]"),
            Node::Symbol(Symbol::Side(axis)) => format!("inputs.sides[{axis}]"),
            Node::Symbol(Symbol::Random(Distribution::Uniform, _)) => "inputs.uniform()".into(),
            Node::Symbol(Symbol::Random(Distribution::Normal, _)) => "inputs.normal()".into(),
            Node::Symbol(Symbol::WallValue(index)) => format!("inputs.walls[{index}]"),
            Node::Symbol(Symbol::Spacing) => "inputs.spacing".into(),
            Node::Symbol(Symbol::TimeStep) => "inputs.timeStep".into(),
            Node::Symbol(Symbol::Time) => "(inputs.time ?? 0)".into(),
            Node::Symbol(_) | Node::Operator(..) | Node::Flux(..) => "NaN".into(),
            _ => operation(node, "Math."),
        };
        let mut text = "(inputs) => {\n".to_owned();
        for (number, &node) in self.nodes.iter().enumerate() {
            text += &format!("  const t{number} = {};\n", right_side(node));
        }
        let outputs: Vec<_> = self.outputs.iter().map(|output| format!("t{output}")).collect();
        text + &format!("  return [{}];\n}}", outputs.join(", "))
    }
}

impl Graph {
    /// The GLSL statements that compute `outputs`, and the name of each. They call the macros of
    /// `shaders/step.frag.glsl`. What is constant is appended to `constants`, to be precomputed in float64.
    pub fn glsl(&self, outputs: &[Id], constants: &mut Vec<Id>) -> (String, Vec<String>) {
        let is_constant = |id| self.uses(id).is_constant();
        let mut statement = |id: Id| {
            let right_side = match self.node(id) {
                _ if is_constant(id) => {
                    constants.extend((!constants.contains(&id)).then_some(id));
                    let index = constants.iter().position(|&known| known == id).unwrap_or(0);
                    format!("constants[{}][{}]", index / 4, index % 4)
                }
                Node::Symbol(symbol) => glsl_input(symbol),
                node => operation(node, "real_"),
            };
            format!("    float t{} = {right_side};\n", id.0)
        };
        let statements =
            self.reachable(outputs, is_constant).into_iter().map(&mut statement).collect();
        (statements, outputs.iter().map(|id| format!("t{}", id.0)).collect())
    }
}

fn glsl_input(symbol: Symbol) -> String {
    match symbol {
        Symbol::Species(index) => format!("VALUE({index})"),
        Symbol::Operator(Operator::Derivative(axis), field) => format!("SLOPE({field}, {axis})"),
        Symbol::Operator(Operator::Second(axis), field) => format!("SECOND({field}, {axis})"),
        Symbol::Operator(_, field) => format!("LAPLACIAN({field})"),
        Symbol::Flux(Flux { axis: None, is_limited }, [c, e]) => {
            format!("FLUX({c}, {e}, {is_limited})")
        }
        Symbol::Flux(Flux { axis: Some(axis), is_limited }, [c, e]) => {
            format!("FLUX_ALONG({c}, {e}, {is_limited}, {axis})")
        }
        Symbol::Random(_, draw) => format!("UNIFORM_NUMBER({draw})"),
        Symbol::Position(axis) => format!("position[{axis}]"),
        Symbol::Side(axis) => format!("sides[{axis}]"),
        Symbol::Time => "time".into(),
        Symbol::Beside { field, axis, by } => format!("BESIDE({field}, {axis}, {by})"),
        // These are macros such as INSIDE, AREA(0) and FACE(1, -1).
        Symbol::Cut(cut) => format!("{cut:?}").to_uppercase(),
        _ => unreachable!("all else is constant, or made of these"),
    }
}
