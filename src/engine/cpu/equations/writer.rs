//! Writing a tape: arithmetic, and the functions that are made of it.

use std::collections::HashMap;
use std::f32::consts::{FRAC_1_PI, LN_2, LOG2_E, SQRT_2};

use super::tape::Primitive::{self, *};
use super::tape::{Base, Operation, Place, Tape, Value};
use crate::expression::{Binary, Function};

/// A float that is added to this keeps only its whole part, in the lowest bits.
const ROUNDER: f32 = 12_582_912.0;
const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0xff << 23;
/// Each in parts, of which the first have few enough bits to be multiplied exactly.
const LN_2_PARTS: [f32; 2] = [0.693_359_4, -2.121_944_4e-4];
const PI_PARTS: [f32; 3] = [3.140_625, 9.675_026e-4, 1.509_958e-7];

/// The vectors that tapes share: first a cell's constants, and then fixed ones.
pub(super) struct Table {
    pub lanes: usize,
    pub constants: usize,
    pub fixed: Vec<Vec<u32>>,
}

pub(super) struct Writer<'a> {
    pub table: &'a mut Table,
    pub tape: Tape,
    loaded: HashMap<Place, Value>,
}

impl<'a> Writer<'a> {
    pub fn new(table: &'a mut Table) -> Self {
        Self { table, tape: Tape::default(), loaded: HashMap::new() }
    }

    fn push(&mut self, operation: Operation) -> Value {
        self.tape.operations.push(operation);
        self.tape.operations.len() - 1
    }

    pub fn load(&mut self, place: Place) -> Value {
        let value = self.loaded.get(&place).copied();
        let value = value.unwrap_or_else(|| self.push(Operation::Load(place)));
        self.loaded.insert(place, value);
        value
    }

    pub fn store(&mut self, place: Place, value: Value) {
        self.push(Operation::Store(place, value));
    }

    /// A vector with these bits in its lanes.
    pub fn lanes(&mut self, bits: Vec<u32>) -> Value {
        let fixed = &mut self.table.fixed;
        let index = fixed.iter().position(|known| *known == bits).unwrap_or(fixed.len());
        if index == fixed.len() {
            fixed.push(bits);
        }
        self.load((Base::Table, self.table.constants + index))
    }

    fn bits(&mut self, bits: u32) -> Value {
        self.lanes(vec![bits; self.table.lanes])
    }

    pub fn number(&mut self, value: f32) -> Value {
        self.bits(value.to_bits())
    }

    pub fn apply(&mut self, primitive: Primitive, left: Value, right: Value) -> Value {
        self.push(Operation::Binary(primitive, left, right))
    }

    fn with_bits(&mut self, primitive: Primitive, left: Value, bits: u32) -> Value {
        let right = self.bits(bits);
        self.apply(primitive, left, right)
    }

    fn with_number(&mut self, primitive: Primitive, left: Value, number: f32) -> Value {
        self.with_bits(primitive, left, number.to_bits())
    }

    /// `Min` or `Max` of an argument and a bound. A NaN stays one.
    fn bounded(&mut self, primitive: Primitive, argument: Value, bound: f32) -> Value {
        let bound = self.number(bound);
        self.apply(primitive, bound, argument)
    }

    pub fn fused(&mut self, factors: [Value; 2], term: Value, is_negated: bool) -> Value {
        self.push(Operation::Fused { factors, term, is_negated })
    }

    /// `term + factor * value`
    pub fn add_multiple(&mut self, term: Value, factor: f32, value: Value) -> Value {
        let factor = self.number(factor);
        self.fused([value, factor], term, false)
    }

    pub fn binary(&mut self, operation: Binary, left: Value, right: Value) -> Value {
        let primitive = match operation {
            Binary::Add => Add,
            Binary::Subtract => Subtract,
            Binary::Multiply => Multiply,
            Binary::Divide => Divide,
            Binary::Min => Min,
            Binary::Max => Max,
            Binary::Power => unreachable!("a power has an instruction of its own"),
        };
        self.apply(primitive, left, right)
    }

    pub fn function(&mut self, function: Function, x: Value) -> Value {
        match function {
            Function::Negate => self.with_bits(Xor, x, SIGN),
            Function::Abs => self.with_bits(And, x, !SIGN),
            Function::Sqrt => self.push(Operation::Sqrt(x)),
            Function::Step => {
                let (is_negative, one) = (self.is_negative(x), self.number(1.0));
                self.apply(AndNot, is_negative, one)
            }
            Function::Exp => {
                let [scale, excess] = self.exponential(x);
                let near_one = self.with_number(Add, excess, 1.0);
                self.apply(Multiply, near_one, scale)
            }
            Function::Log => self.logarithm(x),
            Function::Tanh => {
                // From exp(2x) - 1, which keeps its digits near zero.
                let twice = self.apply(Add, x, x);
                let twice = self.bounded(Min, twice, 40.0);
                let [scale, excess] = self.exponential(twice);
                let offset = self.with_number(Subtract, scale, 1.0);
                let rise = self.fused([scale, excess], offset, false);
                let divisor = self.with_number(Add, rise, 2.0);
                self.apply(Divide, rise, divisor)
            }
            Function::Cosh => {
                let size = self.function(Function::Abs, x);
                let (rising, half) = (self.function(Function::Exp, size), self.number(0.5));
                let falling = self.apply(Divide, half, rising);
                self.fused([rising, half], falling, false)
            }
            Function::Sin => self.sine(x, 0.0),
            Function::Cos => self.sine(x, 0.5),
        }
    }

    pub fn power(&mut self, base: Value, exponent: Value, sign: Value) -> Value {
        let size = self.function(Function::Abs, base);
        let logarithm = self.logarithm(size);
        // So that 0 to the power of 0 is 1.
        let logarithm = self.bounded(Max, logarithm, -1e30);
        let scaled = self.apply(Multiply, logarithm, exponent);
        let power = self.function(Function::Exp, scaled);
        let is_negative = self.is_negative(base);
        let signed = self.apply(Multiply, power, sign);
        let below = self.apply(And, is_negative, signed);
        let above = self.apply(AndNot, is_negative, power);
        self.apply(Or, below, above)
    }

    /// All bits set where `x` is below zero.
    fn is_negative(&mut self, x: Value) -> Value {
        let without_minus_zero = self.with_number(Add, x, 0.0);
        self.with_bits(ShiftSigned, without_minus_zero, 31)
    }

    /// The coefficients come from the highest power down.
    fn polynomial(&mut self, x: Value, coefficients: &[f32]) -> Value {
        let highest = self.number(coefficients[0]);
        coefficients[1..].iter().fold(highest, |sum, &coefficient| {
            let term = self.number(coefficient);
            self.fused([sum, x], term, false)
        })
    }

    /// `x` less `count` times the sum of `parts`.
    fn reduced(&mut self, x: Value, count: Value, parts: &[f32]) -> Value {
        parts.iter().fold(x, |rest, &part| self.add_multiple(rest, -part, count))
    }

    /// `[scale, excess]`, where exp(x) is `scale (1 + excess)` and `scale` is a power of two. At the
    /// two bounds that is zero and infinity.
    fn exponential(&mut self, x: Value) -> [Value; 2] {
        const BIASED: f32 = ROUNDER + 127.0;
        let x = self.bounded(Max, x, -88.0);
        let x = self.bounded(Min, x, 88.8);
        let rounder = self.number(BIASED);
        let rounded = self.add_multiple(rounder, LOG2_E, x);
        let doublings = self.apply(Subtract, rounded, rounder);
        let rest = self.reduced(x, doublings, &LN_2_PARTS);
        let series =
            self.polynomial(rest, &[5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0].map(f32::recip));
        [self.with_bits(ShiftLeft, rounded, 23), self.apply(Multiply, series, rest)]
    }

    /// By the series of atanh, about the nearest power of two.
    fn logarithm(&mut self, x: Value) -> Value {
        const WHOLE: f32 = 8_388_608.0;
        let positive = self.bounded(Max, x, f32::MIN_POSITIVE);
        let raised = self.with_number(Multiply, positive, SQRT_2);
        let nearest = self.with_bits(And, raised, EXPONENT);
        let biased = self.with_bits(ShiftRight, nearest, 23);
        let biased = self.with_number(Or, biased, WHOLE);
        let doublings = self.with_number(Subtract, biased, WHOLE + 127.0);
        let [gap, sum] = [Subtract, Add].map(|primitive| self.apply(primitive, positive, nearest));
        let ratio = self.apply(Divide, gap, sum);
        let square = self.apply(Multiply, ratio, ratio);
        let series = self.polynomial(square, &[9.0, 7.0, 5.0, 3.0, 1.0].map(|odd| 2.0 / odd));
        let rest = self.apply(Multiply, series, ratio);
        // This is infinite at zero, NaN below it, and otherwise too small to count.
        let (root, least) = (self.function(Function::Sqrt, x), self.number(f32::MIN_POSITIVE));
        let fall = self.apply(Divide, least, root);
        let rest = self.apply(Subtract, rest, fall);
        self.add_multiple(rest, LN_2, doublings)
    }

    /// sin(x + pi `shift`)
    fn sine(&mut self, x: Value, shift: f32) -> Value {
        let shifted = self.number(shift);
        let half_turns = self.add_multiple(shifted, FRAC_1_PI, x);
        let rounded = self.with_number(Add, half_turns, ROUNDER);
        let whole = self.with_number(Subtract, rounded, ROUNDER);
        let whole = self.apply(Subtract, whole, shifted);
        let rest = self.reduced(x, whole, &PI_PARTS);
        let square = self.apply(Multiply, rest, rest);
        let factorials = [-39_916_800.0, 362_880.0, -5040.0, 120.0, -6.0, 1.0];
        let series = self.polynomial(square, &factorials.map(f32::recip));
        let sine = self.apply(Multiply, series, rest);
        let is_odd = self.with_bits(ShiftLeft, rounded, 31);
        self.apply(Xor, sine, is_odd)
    }
}
