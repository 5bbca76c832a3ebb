//! Generates the body of a function of `shaders/equations.wgsl` from instructions. No identifier in
//! the output comes from the user's text.

use super::{Binary, Function, Instruction, Instructions, Operator, Symbol};

impl Instructions {
    /// Statements that end by returning the outputs as a `Point`.
    pub fn wgsl(&self) -> String {
        self.wgsl_of(&self.outputs, "")
    }

    /// The same for other `outputs`, each of which is passed through the `function` of that name.
    pub fn wgsl_of(&self, outputs: &[usize], function: &str) -> String {
        let is_scalar = self.outputs.len() == 1;
        let mut text = String::new();
        for (number, &instruction) in self.list.iter().enumerate() {
            text += &format!("    let t{number} = {};\n", right_side(instruction, is_scalar));
        }
        let outputs: Vec<_> =
            outputs.iter().map(|output| format!("{function}(t{output})")).collect();
        text + &format!("    return Point({});", outputs.join(", "))
    }
}

fn right_side(instruction: Instruction, is_scalar: bool) -> String {
    let part = |point: &str, species: usize| match is_scalar {
        true => point.to_owned(),
        false => format!("{point}[{species}]"),
    };
    match instruction {
        Instruction::Input(Symbol::Species(species)) => part("centre", species),
        Instruction::Input(Symbol::Operator(operator, species)) => match operator {
            Operator::Laplacian => part("curvature", species),
            Operator::Derivative(axis) => part(["rise_x", "rise_y", "rise_z"][axis], species),
            Operator::Neighbours => unreachable!("a shader merges no terms"),
        },
        Instruction::Input(_) => unreachable!("the host works out all that is not a field"),
        Instruction::Profile(index) => format!("profiles[first_profile + {index}u]"),
        Instruction::Constant(index) => format!("cell.constants[{index}]"),
        Instruction::Unary(Function::Step, a) => format!("Real(t{a} >= 0.0)"),
        Instruction::Unary(function @ (Function::Negate | Function::Sqrt | Function::Abs), a) => {
            format!("{}(t{a})", <&str>::from(function))
        }
        Instruction::Unary(function, a) => format!("real_{}(t{a})", <&str>::from(function)),
        Instruction::Binary(operation, a, b) => match operation {
            Binary::Add => format!("t{a} + t{b}"),
            Binary::Subtract => format!("t{a} - t{b}"),
            Binary::Multiply => format!("t{a} * t{b}"),
            Binary::Divide => format!("t{a} / t{b}"),
            Binary::Min => format!("real_min(t{a}, t{b})"),
            Binary::Max => format!("real_max(t{a}, t{b})"),
            Binary::Power => unreachable!("a power has an instruction of its own"),
        },
        Instruction::MulAdd(a, b, c) => format!("fma(t{a}, t{b}, t{c})"),
        Instruction::NegatedMulAdd(a, b, c) => format!("fma(-t{a}, t{b}, t{c})"),
        Instruction::Power { base, exponent, sign } => {
            format!("power(t{base}, t{exponent}, t{sign})")
        }
    }
}
