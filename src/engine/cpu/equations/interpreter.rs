//! Running a tape where no machine code is made for it. Its vectors are wide enough for the loop
//! over their lanes to outweigh the choosing of the next operation.

use super::tape::{Base, Memory, Operation, Place, Primitive, Tape};

pub(super) const LANES: usize = 64;
type Vector = [f32; LANES];

pub(super) struct Interpreter {
    /// Operands and results are slots of the scratch.
    operations: Vec<(Operation, usize)>,
    pub scratch: usize,
}

impl Interpreter {
    /// The first `reserved` vectors of scratch are the tape's own.
    pub fn new(tape: &Tape, reserved: usize) -> Self {
        let uses = tape.uses();
        let mut slots = vec![0; uses.len()];
        let mut free = Vec::new();
        let mut interpreter = Self { operations: Vec::new(), scratch: reserved };
        for (index, &operation) in tape.operations.iter().enumerate() {
            let is_store = matches!(operation, Operation::Store(..));
            if uses[index].is_empty() && !is_store {
                continue;
            }
            for operand in operation.operands() {
                if uses[operand][0] == index && !free.contains(&slots[operand]) {
                    free.push(slots[operand]);
                }
            }
            if !is_store {
                slots[index] = free.pop().unwrap_or(interpreter.scratch);
                interpreter.scratch = interpreter.scratch.max(slots[index] + 1);
            }
            interpreter.operations.push((operation.renumbered(|value| slots[value]), slots[index]));
        }
        interpreter
    }

    pub fn run(&self, Memory { written, rows, table, scratch }: Memory) {
        let (slots, _) = scratch.as_chunks_mut::<LANES>();
        let vector = |values: &[f32], (_, index): Place| values.as_chunks::<LANES>().0[index];
        for &(operation, slot) in &self.operations {
            slots[slot] = match operation {
                Operation::Load(place @ (base, index)) => match base {
                    Base::Scratch => slots[index],
                    Base::Table => vector(table, place),
                    row => {
                        vector(rows[row as usize - Base::Lower as usize].unwrap_or(written), place)
                    }
                },
                Operation::Store((Base::Scratch, index), value) => {
                    slots[index] = slots[value];
                    continue;
                }
                Operation::Store((_, index), value) => {
                    written.as_chunks_mut::<LANES>().0[index] = slots[value];
                    continue;
                }
                Operation::Sqrt(value) => slots[value].map(f32::sqrt),
                Operation::Binary(primitive, a, b) => binary(primitive, &slots[a], &slots[b]),
                Operation::Fused { factors: [a, b], term, is_negated } => {
                    let sign = if is_negated { -1.0 } else { 1.0 };
                    let [a, b, term] = [&slots[a], &slots[b], &slots[term]];
                    std::array::from_fn(|lane| mul_add(sign * a[lane], b[lane], term[lane]))
                }
            };
        }
    }
}

/// Elsewhere than on Arm a fused multiply-add would be emulated, which is many times slower.
#[inline(always)]
fn mul_add(a: f32, b: f32, term: f32) -> f32 {
    if cfg!(target_arch = "aarch64") { a.mul_add(b, term) } else { a * b + term }
}

#[inline(always)]
fn binary(primitive: Primitive, a: &Vector, b: &Vector) -> Vector {
    #[inline(always)]
    fn floats(a: &Vector, b: &Vector, operation: impl Fn(f32, f32) -> f32) -> Vector {
        std::array::from_fn(|lane| operation(a[lane], b[lane]))
    }
    #[inline(always)]
    fn bits(a: &Vector, b: &Vector, operation: impl Fn(u32, u32) -> u32) -> Vector {
        floats(a, b, |a, b| f32::from_bits(operation(a.to_bits(), b.to_bits())))
    }
    // A shift is by the same count in every lane.
    let count = b[0].to_bits() % u32::BITS;
    match primitive {
        Primitive::Add => floats(a, b, |a, b| a + b),
        Primitive::Subtract => floats(a, b, |a, b| a - b),
        Primitive::Multiply => floats(a, b, |a, b| a * b),
        Primitive::Divide => floats(a, b, |a, b| a / b),
        Primitive::Min => floats(a, b, |a, b| if a < b { a } else { b }),
        Primitive::Max => floats(a, b, |a, b| if a > b { a } else { b }),
        Primitive::And => bits(a, b, |a, b| a & b),
        Primitive::AndNot => bits(a, b, |a, b| !a & b),
        Primitive::Or => bits(a, b, |a, b| a | b),
        Primitive::Xor => bits(a, b, |a, b| a ^ b),
        Primitive::ShiftLeft => bits(a, b, |a, _| a << count),
        Primitive::ShiftRight => bits(a, b, |a, _| a >> count),
        Primitive::ShiftSigned => bits(a, b, |a, _| (a.cast_signed() >> count).cast_unsigned()),
        Primitive::Permute => a.map(|lane| b[lane.to_bits() as usize % LANES]),
    }
}
