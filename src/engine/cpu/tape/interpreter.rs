//! Interprets a tape on platforms where no machine code is generated. The vectors are wide, so that
//! the cost of dispatching an operation is small beside the loop over its lanes.

use super::operations::{Address, Base, Memory, Operation, Primitive, Tape};
use crate::domain::Precision;

pub(super) const WORDS: usize = 64;
type Words = [u32; WORDS];

pub(crate) struct Interpreter {
    /// Each operation with the scratch slot of its result. Its operands are scratch slots too.
    operations: Vec<(Operation, usize)>,
    precision: Precision,
    pub scratch: usize,
}

impl Interpreter {
    pub fn new(tape: &Tape, precision: Precision, reserved: usize) -> Self {
        let uses = tape.uses();
        let mut slots = vec![0; uses.len()];
        let mut free = Vec::new();
        let mut interpreter = Self { operations: Vec::new(), precision, scratch: reserved };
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

    pub fn run(&self, Memory { written, rows, profiles, table, scratch }: Memory) {
        let (slots, _) = scratch.as_chunks_mut::<WORDS>();
        let vector = |values: &[u32], (_, index): Address| values.as_chunks::<WORDS>().0[index];
        for &(operation, slot) in &self.operations {
            slots[slot] = match operation {
                Operation::Load(place @ (base, index)) => match base {
                    Base::Scratch => slots[index],
                    Base::Profiles => vector(&table[profiles.offsets[index]..], (base, 0)),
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
                    written.as_chunks_mut::<WORDS>().0[index] = slots[value];
                    continue;
                }
                Operation::Binary(Primitive::ShiftSigned, a, b) => {
                    let count = slots[b][0] % u32::BITS;
                    slots[a].map(|word| (word.cast_signed() >> count).cast_unsigned())
                }
                Operation::Binary(Primitive::Permute, a, b) => {
                    slots[a].map(|word| slots[b][word as usize % WORDS])
                }
                _ if self.precision == Precision::Single => in_float32(operation, slots),
                _ => in_float64(operation, slots),
            };
        }
    }
}

/// Declares the function that carries out an operation on lanes of one type.
macro_rules! arithmetic {
    ($name:ident, $real:ty, $bits:ty) => {
        #[inline(always)]
        fn $name(operation: Operation, slots: &[Words]) -> Words {
            type Lanes = [$real; size_of::<Words>() / size_of::<$real>()];
            #[inline(always)]
            fn floats([a, b]: [Lanes; 2], operation: impl Fn($real, $real) -> $real) -> Lanes {
                std::array::from_fn(|lane| operation(a[lane], b[lane]))
            }
            #[inline(always)]
            fn bits(both: [Lanes; 2], operation: impl Fn($bits, $bits) -> $bits) -> Lanes {
                floats(both, |a, b| <$real>::from_bits(operation(a.to_bits(), b.to_bits())))
            }
            let lanes = |slot: usize| bytemuck::cast::<Words, Lanes>(slots[slot]);
            let result: Lanes = match operation {
                Operation::Sqrt(value) => lanes(value).map(<$real>::sqrt),
                Operation::Fused { factors: [a, b], term, is_negated } => {
                    let sign = if is_negated { -1.0 } else { 1.0 };
                    let [a, b, term] = [lanes(a), lanes(b), lanes(term)];
                    // Except on Arm, a fused multiply-add would be emulated here, and be many times
                    // slower.
                    std::array::from_fn(|lane| match cfg!(target_arch = "aarch64") {
                        true => (sign * a[lane]).mul_add(b[lane], term[lane]),
                        false => sign * a[lane] * b[lane] + term[lane],
                    })
                }
                Operation::Binary(primitive, a, b) => {
                    let both = [lanes(a), lanes(b)];
                    // A shift is by the same count in every lane.
                    let count = slots[b][0] % <$bits>::BITS;
                    match primitive {
                        Primitive::Add => floats(both, |a, b| a + b),
                        Primitive::Subtract => floats(both, |a, b| a - b),
                        Primitive::Multiply => floats(both, |a, b| a * b),
                        Primitive::Divide => floats(both, |a, b| a / b),
                        Primitive::Min => floats(both, |a, b| if a < b { a } else { b }),
                        Primitive::Max => floats(both, |a, b| if a > b { a } else { b }),
                        Primitive::And => bits(both, |a, b| a & b),
                        Primitive::AndNot => bits(both, |a, b| !a & b),
                        Primitive::Or => bits(both, |a, b| a | b),
                        Primitive::Xor => bits(both, |a, b| a ^ b),
                        Primitive::ShiftLeft => bits(both, |a, _| a << count),
                        Primitive::ShiftRight => bits(both, |a, _| a >> count),
                        Primitive::ShiftSigned | Primitive::Permute => {
                            unreachable!("these take words")
                        }
                    }
                }
                Operation::Load(_) | Operation::Store(..) => unreachable!("these only move words"),
            };
            bytemuck::cast(result)
        }
    };
}

arithmetic!(in_float32, f32, u32);
arithmetic!(in_float64, f64, u64);
