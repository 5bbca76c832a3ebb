//! Generates JavaScript and GLSL from expressions, for the explorer. No identifier in the output
//! comes from the user's text.

use super::{Binary, Distribution, Formulas, Function, Graph, Id, Node, Operator, Symbol};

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
    /// The source of the function `rates` for `shaders/step.frag.glsl`, and the formulas of its
    /// constants, which are precomputed in float64.
    pub fn glsl(&self, rates: &[Id]) -> (String, Formulas) {
        let is_constant = |id| self.uses(id).is_constant();
        let (mut body, mut constants) = (String::new(), Vec::new());
        for id in self.reachable(rates, is_constant) {
            let right_side = match self.node(id) {
                _ if is_constant(id) => {
                    let index = constants.len();
                    constants.push(id);
                    format!("constants[{}][{}]", index / 4, index % 4)
                }
                Node::Symbol(Symbol::Species(index)) => format!("here[{index}]"),
                Node::Symbol(Symbol::Operator(Operator::Laplacian, index)) => {
                    format!("laplacian[{index}]")
                }
                Node::Symbol(Symbol::Operator(Operator::Derivative(axis), index)) => {
                    format!("slopes[{axis}][{index}]")
                }
                Node::Symbol(Symbol::Position(axis)) => format!("position[{axis}]"),
                Node::Symbol(Symbol::Side(axis)) => format!("sides[{axis}]"),
                node => operation(node, "real_"),
            };
            body += &format!("    float t{} = {right_side};\n", id.0);
        }
        let output =
            |species: usize| rates.get(species).map_or("0.0".into(), |id| format!("t{}", id.0));
        let source = format!(
            "uniform vec4 constants[{}];\n\n\
             vec4 rates(vec4 here, vec4 laplacian, mat3x4 slopes, vec3 position) {{\n{body}    return vec4({});\n}}\n",
            constants.len().div_ceil(4).max(1),
            [0, 1, 2, 3].map(output).join(", ")
        );
        (source, self.formulas(&constants))
    }
}
