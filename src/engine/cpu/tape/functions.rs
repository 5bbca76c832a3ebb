//! The elementary functions, written as tape operations by range reduction and a truncated series,
//! to the full precision of float32 or float64.

use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, SQRT_2};

use super::operations::Primitive::{self, *};
use super::operations::{Operation, Value};
use super::writer::Writer;
use crate::domain::Precision;
use crate::expression::Function;

/// The properties of a floating-point type that the functions need.
struct Float {
    /// The number of bits in the mantissa, and in the whole number.
    mantissa: u64,
    width: u64,
    bias: f64,
    least_normal: f64,
    greatest: f64,
    /// The arguments at which exp underflows to zero and overflows to infinity.
    exp_bounds: [f64; 2],
    /// ln 2 and pi as sums of parts, for Cody-Waite range reduction. The leading parts have few
    /// enough bits that their products with an integer are exact.
    ln_2: [f64; 2],
    pi: [f64; 3],
    /// The number of terms in each series.
    exp_terms: u32,
    log_terms: u32,
    sine_terms: u32,
}

const SINGLE: Float = Float {
    mantissa: 23,
    width: 32,
    bias: 127.0,
    least_normal: f32::MIN_POSITIVE as f64,
    greatest: f32::MAX as f64,
    exp_bounds: [-88.0, 88.8],
    ln_2: [0.693_359_375, -2.121_944_4e-4],
    pi: [3.140_625, 9.675_025_939_941_406e-4, 1.509_958e-7],
    exp_terms: 7,
    log_terms: 5,
    sine_terms: 6,
};

const DOUBLE: Float = Float {
    mantissa: 52,
    width: 64,
    bias: 1023.0,
    least_normal: f64::MIN_POSITIVE,
    greatest: f64::MAX,
    exp_bounds: [-709.0, 709.8],
    ln_2: [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10],
    pi: [3.140_625, 0.0009676535846665502, 5.126688303189038e-12],
    exp_terms: 13,
    log_terms: 11,
    sine_terms: 11,
};

impl Float {
    fn sign(&self) -> u64 {
        1 << (self.width - 1)
    }

    /// The smallest number whose unit in the last place is 1.
    fn whole(&self) -> f64 {
        (1_u64 << self.mantissa) as f64
    }

    /// Adding this constant rounds a number to an integer, which ends up in the lowest bits of the
    /// sum.
    fn rounding_constant(&self) -> f64 {
        1.5 * self.whole()
    }
}

fn factorial(n: u32) -> f64 {
    (1..=n).map(f64::from).product()
}

impl Writer<'_> {
    fn float(&self) -> &'static Float {
        match self.format().precision {
            Precision::Single => &SINGLE,
            Precision::Double => &DOUBLE,
        }
    }

    /// Applies `Min` or `Max` to an argument and a bound. A NaN argument gives NaN.
    fn bounded(&mut self, primitive: Primitive, argument: Value, bound: f64) -> Value {
        let bound = self.number(bound);
        self.apply(primitive, bound, argument)
    }

    pub(super) fn function(&mut self, function: Function, x: Value) -> Value {
        match function {
            Function::Negate => self.with_bits(Xor, x, self.float().sign()),
            Function::Abs => self.with_bits(And, x, !self.float().sign()),
            Function::Sqrt => self.push(Operation::Sqrt(x)),
            Function::Step => {
                // The step of a NaN is 0, whatever its sign.
                let x = self.with_number(Max, x, -1.0);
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
                // tanh(x) = expm1(2x) / (expm1(2x) + 2), which avoids cancellation near zero.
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

    pub(super) fn power(&mut self, base: Value, exponent: Value, sign: Value) -> Value {
        let size = self.function(Function::Abs, base);
        let logarithm = self.logarithm(size);
        // The logarithms of 0 and of infinity are clamped, so that either to the power 0 gives 1.
        let logarithm = self.bounded(Max, logarithm, -1e30);
        let logarithm = self.bounded(Min, logarithm, 1e30);
        let scaled = self.apply(Multiply, logarithm, exponent);
        let power = self.function(Function::Exp, scaled);
        let is_negative = self.is_negative(base);
        let signed = self.apply(Multiply, power, sign);
        let below = self.apply(And, is_negative, signed);
        let above = self.apply(AndNot, is_negative, power);
        self.apply(Or, below, above)
    }

    /// All bits set where `x` is below zero.
    pub(super) fn is_negative(&mut self, x: Value) -> Value {
        let without_minus_zero = self.with_number(Add, x, 0.0);
        self.sign_bits(without_minus_zero)
    }

    /// All bits set where `x` is above zero.
    pub(super) fn is_positive(&mut self, x: Value) -> Value {
        let zero = self.number(0.0);
        let opposite = self.apply(Subtract, zero, x);
        self.sign_bits(opposite)
    }

    /// The sign bit of each lane, copied into all its bits.
    fn sign_bits(&mut self, x: Value) -> Value {
        let counts = self.words(vec![31; self.format().words]);
        let signs = self.apply(ShiftSigned, x, counts);
        if self.format().precision == Precision::Single {
            return signs;
        }
        let upper_words = self.indices(|word| word as u32 | 1);
        self.apply(Permute, upper_words, signs)
    }

    /// The sum of `coefficient(n) x^n` for every n below `terms`.
    fn polynomial(&mut self, x: Value, terms: u32, coefficient: impl Fn(u32) -> f64) -> Value {
        let highest = self.number(coefficient(terms - 1));
        (0..terms - 1).rev().fold(highest, |sum, n| {
            let term = self.number(coefficient(n));
            self.fused([sum, x], term, false)
        })
    }

    /// Returns `x - count * sum(parts)`, subtracting one part at a time.
    fn reduced(&mut self, x: Value, count: Value, parts: &[f64]) -> Value {
        parts.iter().fold(x, |rest, &part| self.add_multiple(rest, -part, count))
    }

    /// Returns `[scale, excess]` such that `exp(x) = scale * (1 + excess)` and `scale` is a power
    /// of two. At the two `exp_bounds`, `scale` is zero and infinity.
    fn exponential(&mut self, x: Value) -> [Value; 2] {
        let float = self.float();
        let x = self.bounded(Max, x, float.exp_bounds[0]);
        let x = self.bounded(Min, x, float.exp_bounds[1]);
        let rounding_constant = self.number(float.rounding_constant() + float.bias);
        let rounded = self.add_multiple(rounding_constant, LOG2_E, x);
        let doublings = self.apply(Subtract, rounded, rounding_constant);
        let rest = self.reduced(x, doublings, &float.ln_2);
        let series = self.polynomial(rest, float.exp_terms, |n| factorial(n + 1).recip());
        [self.with_bits(ShiftLeft, rounded, float.mantissa), self.apply(Multiply, series, rest)]
    }

    /// Computes `ln(x) = n ln 2 + 2 atanh((x - 2^n) / (x + 2^n))`, where 2^n is the nearest power
    /// of two.
    fn logarithm(&mut self, x: Value) -> Value {
        let float = self.float();
        // The series is taken of x/4, so that nothing below overflows.
        let quarter = self.with_number(Multiply, x, 0.25);
        let finite = self.bounded(Min, quarter, 0.25 * float.greatest);
        let positive = self.bounded(Max, finite, float.least_normal);
        let raised = self.with_number(Multiply, positive, SQRT_2);
        let nearest = self.with_bits(And, raised, float.sign() - (1 << float.mantissa));
        let biased = self.with_bits(ShiftRight, nearest, float.mantissa);
        let biased = self.with_number(Or, biased, float.whole());
        let doublings = self.with_number(Subtract, biased, float.whole() + float.bias - 2.0);
        let [gap, sum] = [Subtract, Add].map(|primitive| self.apply(primitive, positive, nearest));
        let ratio = self.apply(Divide, gap, sum);
        let square = self.apply(Multiply, ratio, ratio);
        let series = self.polynomial(square, float.log_terms, |n| 2.0 / f64::from(2 * n + 1));
        let rest = self.apply(Multiply, series, ratio);
        // This is infinite at zero, NaN below it, and otherwise too small to count.
        let (root, least) = (self.function(Function::Sqrt, x), self.number(float.least_normal));
        let fall = self.apply(Divide, least, root);
        // This is infinite at infinity, and otherwise zero.
        let rise = self.apply(Subtract, quarter, finite);
        let outside = self.apply(Subtract, rise, fall);
        let rest = self.apply(Add, rest, outside);
        self.add_multiple(rest, LN_2, doublings)
    }

    /// sin(x + pi `shift`)
    fn sine(&mut self, x: Value, shift: f64) -> Value {
        let float = self.float();
        let shifted = self.number(shift);
        let half_turns = self.add_multiple(shifted, FRAC_1_PI, x);
        let rounded = self.with_number(Add, half_turns, float.rounding_constant());
        let whole = self.with_number(Subtract, rounded, float.rounding_constant());
        let whole = self.apply(Subtract, whole, shifted);
        let rest = self.reduced(x, whole, &float.pi);
        let square = self.apply(Multiply, rest, rest);
        let coefficient = |n: u32| (-1_f64).powi(n as i32) / factorial(2 * n + 1);
        let series = self.polynomial(square, float.sine_terms, coefficient);
        let sine = self.apply(Multiply, series, rest);
        let is_odd = self.with_bits(ShiftLeft, rounded, float.width - 1);
        self.apply(Xor, sine, is_odd)
    }
}
