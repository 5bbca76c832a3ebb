//! Writing a tape: loads, stores, constants and arithmetic.

use std::collections::HashMap;

use super::format::VectorFormat;
use super::operations::Primitive::{self, *};
use super::operations::{Address, Base, Operation, Tape, Value};
use crate::domain::Precision;
use crate::engine::cpu::vector::{Block, blocks};
use crate::expression::{Binary, Instruction};

/// The constant vectors that tapes share. A cell's own constants come first, and are followed by
/// those that are the same for every cell.
pub(crate) struct ConstantTable {
    pub format: VectorFormat,
    constants: usize,
    fixed: Vec<Vec<u32>>,
}

impl ConstantTable {
    pub fn new(format: VectorFormat, constants: usize) -> Self {
        Self { format, constants, fixed: Vec::new() }
    }

    /// Returns the table's contents for a cell with these constants.
    pub(in crate::engine::cpu) fn filled(&self, constants: &[f64]) -> Vec<Block> {
        let spread =
            |&constant: &f64| self.format.precision.encode(&vec![constant; self.format.lanes()]);
        let words: Vec<u32> =
            constants.iter().flat_map(spread).chain(self.fixed.concat()).collect();
        let mut table = blocks(words.len());
        bytemuck::cast_slice_mut(&mut table)[..words.len()].copy_from_slice(&words);
        table
    }
}

pub(crate) struct Writer<'a> {
    table: &'a mut ConstantTable,
    pub tape: Tape,
    /// The value of each operation so far, so that none is written twice.
    known: HashMap<Operation, Value>,
}

impl<'a> Writer<'a> {
    pub fn new(table: &'a mut ConstantTable) -> Self {
        Self { table, tape: Tape::default(), known: HashMap::new() }
    }

    pub fn format(&self) -> VectorFormat {
        self.table.format
    }

    pub(super) fn push(&mut self, operation: Operation) -> Value {
        *self.known.entry(operation).or_insert_with(|| {
            self.tape.operations.push(operation);
            self.tape.operations.len() - 1
        })
    }

    pub fn load(&mut self, place: Address) -> Value {
        self.push(Operation::Load(place))
    }

    pub fn store(&mut self, place: Address, value: Value) {
        self.tape.operations.push(Operation::Store(place, value));
    }

    /// A vector of these words.
    pub(super) fn words(&mut self, words: Vec<u32>) -> Value {
        let fixed = &mut self.table.fixed;
        let index = fixed.iter().position(|known| *known == words).unwrap_or(fixed.len());
        if index == fixed.len() {
            fixed.push(words);
        }
        self.load((Base::Table, self.table.constants + index))
    }

    /// A vector that has the number `inside` in the lanes that are `chosen`, and 0 in the others.
    pub fn where_chosen(&mut self, chosen: impl Fn(usize) -> bool, inside: f64) -> Value {
        let lanes: Vec<_> = (0..self.format().lanes())
            .map(|lane| if chosen(lane) { inside } else { 0.0 })
            .collect();
        self.words(self.format().precision.encode(&lanes))
    }

    /// `value` in the lanes that are `chosen`, and 0 in the others.
    pub fn masked(&mut self, value: Value, chosen: impl Fn(usize) -> bool) -> Value {
        let VectorFormat { words, precision } = self.format();
        let bits = |word: usize| if chosen(word / precision.words()) { u32::MAX } else { 0 };
        let mask = self.words((0..words).map(bits).collect());
        self.apply(And, value, mask)
    }

    /// Each lane takes the lane of `value` that `source` names for it.
    pub fn permuted(&mut self, value: Value, source: impl Fn(usize) -> usize) -> Value {
        let width = self.format().precision.words();
        let index = |word: usize| (source(word / width) * width + word % width) as u32;
        let indices = self.indices(index);
        self.apply(Permute, indices, value)
    }

    /// The operand with which `Permute` gives each word of its result from the word `source` names.
    /// NEON, whose vectors have four words, permutes bytes.
    pub(super) fn indices(&mut self, source: impl Fn(usize) -> u32) -> Value {
        let words = self.format().words;
        let index =
            |word| if words == 4 { 0x0404_0404 * source(word) + 0x0302_0100 } else { source(word) };
        self.words((0..words).map(index).collect())
    }

    /// Applies `primitive` to `left` and a vector that has these bits in each lane.
    pub(super) fn with_bits(&mut self, primitive: Primitive, left: Value, bits: u64) -> Value {
        let lane = match self.format().precision {
            Precision::Single => vec![bits as u32],
            Precision::Double => vec![bits as u32, (bits >> 32) as u32],
        };
        let right = self.words(lane.repeat(self.format().lanes()));
        self.apply(primitive, left, right)
    }

    pub fn number(&mut self, value: f64) -> Value {
        self.where_chosen(|_| true, value)
    }

    pub fn apply(&mut self, primitive: Primitive, left: Value, right: Value) -> Value {
        self.push(Operation::Binary(primitive, left, right))
    }

    pub(super) fn with_number(&mut self, primitive: Primitive, left: Value, number: f64) -> Value {
        let right = self.number(number);
        self.apply(primitive, left, right)
    }

    pub fn fused(&mut self, factors: [Value; 2], term: Value, is_negated: bool) -> Value {
        self.push(Operation::Fused { factors, term, is_negated })
    }

    /// `term + factor * value`
    pub fn add_multiple(&mut self, term: Value, factor: f64, value: Value) -> Value {
        let factor = self.number(factor);
        self.fused([value, factor], term, false)
    }

    /// Any instruction but an input or a profile, given the `values` of those before it.
    pub fn instruction(&mut self, instruction: Instruction, values: &[Value]) -> Value {
        match instruction {
            Instruction::Input(_) | Instruction::Profile(_) => {
                unreachable!("the caller loads these")
            }
            Instruction::Constant(index) => self.load((Base::Table, index)),
            Instruction::Unary(function, a) => self.function(function, values[a]),
            Instruction::Binary(Binary::Masked, mask, value) => {
                let is_positive = self.is_positive(values[mask]);
                self.apply(And, is_positive, values[value])
            }
            Instruction::Binary(operation, a, b) => {
                let primitive = match operation {
                    Binary::Add => Add,
                    Binary::Subtract => Subtract,
                    Binary::Multiply => Multiply,
                    Binary::Divide => Divide,
                    Binary::Min => Min,
                    Binary::Max => Max,
                    Binary::Power | Binary::Masked => unreachable!("these are written otherwise"),
                };
                let result = self.apply(primitive, values[a], values[b]);
                if !matches!(primitive, Min | Max) {
                    return result;
                }
                // If either operand is NaN, one of the two orders returns it, and the bitwise or is
                // then NaN too.
                let reversed = self.apply(primitive, values[b], values[a]);
                self.apply(Or, result, reversed)
            }
            Instruction::MulAdd(a, b, c) => self.fused([values[a], values[b]], values[c], false),
            Instruction::NegatedMulAdd(a, b, c) => {
                self.fused([values[a], values[b]], values[c], true)
            }
            Instruction::Power { base, exponent, sign } => {
                self.power(values[base], values[exponent], values[sign])
            }
        }
    }
}
