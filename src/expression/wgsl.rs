//! Generates the statements of a shader's function from instructions. No identifier in the output
//! comes from the user's text.

use super::{Binary, Function, Instruction, Instructions, Symbol};

impl Instructions {
    /// The statements that give instruction n the name `t{n}`, for all that `outputs` need. `input`
    /// spells a field or an operator, and `constant` the constant with some index.
    pub fn wgsl(
        &self,
        outputs: &[usize],
        input: impl Fn(Symbol) -> String,
        constant: fn(usize) -> String,
    ) -> String {
        let statement = |(number, instruction): (usize, Instruction)| {
            let right_side = match instruction {
                Instruction::Input(symbol) => input(symbol),
                Instruction::Constant(index) => constant(index),
                other => right_side(other),
            };
            format!("    let t{number} = {right_side};\n")
        };
        self.needed_by(outputs).map(statement).collect()
    }
}

fn right_side(instruction: Instruction) -> String {
    match instruction {
        Instruction::Input(_) | Instruction::Constant(_) => unreachable!("each shader has its own"),
        Instruction::Profile(index) => format!("profiles[first_profile + {index}u]"),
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
            Binary::Masked => format!("select(Real(0.0), t{b}, t{a} > 0.0)"),
            Binary::Power => unreachable!("a power has an instruction of its own"),
        },
        Instruction::MulAdd(a, b, c) => format!("fma(t{a}, t{b}, t{c})"),
        Instruction::NegatedMulAdd(a, b, c) => format!("fma(-t{a}, t{b}, t{c})"),
        Instruction::Power { base, exponent, sign } => {
            format!("power(t{base}, t{exponent}, t{sign})")
        }
    }
}
