//! The functions that are written in terms of others, so that no engine needs to know them.

use strum::EnumString;

use super::graph::{Binary, Function, Graph, Id};

/// Beyond this, atan equals pi / 2 in float64, and the square of its argument still fits float32.
const LARGE: f64 = 1e17;
/// The terms of atan's series that reach float64 accuracy for arguments up to tan(pi / 16).
const ATAN_TERMS: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Composite {
    Sinh,
    Tan,
    #[strum(serialize = "atan", serialize = "arctan")]
    Atan,
    Sign,
}

impl Graph {
    pub fn composite(&mut self, function: Composite, x: Id) -> Id {
        let (operation, [left, right]) = match function {
            Composite::Sinh => {
                (Binary::Multiply, [Function::Tanh, Function::Cosh].map(|it| self.unary(it, x)))
            }
            Composite::Tan => {
                (Binary::Divide, [Function::Sin, Function::Cos].map(|it| self.unary(it, x)))
            }
            Composite::Sign => {
                (Binary::Subtract, [x, self.negative(x)].map(|it| self.unary(Function::Step, it)))
            }
            Composite::Atan => return self.arctangent(x),
        };
        self.binary(operation, left, right)
    }

    /// Applies `atan(x) = 2 atan(x / (1 + sqrt(1 + x^2)))` three times, and then Taylor's series.
    fn arctangent(&mut self, x: Id) -> Id {
        let [zero, one, low, high] = [0.0, 1.0, -LARGE, LARGE].map(|it| self.number(it));
        let above = self.binary(Binary::Max, x, low);
        let small = (0..3).fold(self.binary(Binary::Min, above, high), |x, _| {
            let square = self.product(x, x);
            let sum = self.sum(one, square);
            let root = self.unary(Function::Sqrt, sum);
            let divisor = self.sum(one, root);
            self.quotient(x, divisor)
        });
        let square = self.product(small, small);
        let series = (0..ATAN_TERMS).rev().fold(zero, |sum, n| {
            let (term, rest) = (self.number(8.0 / f64::from(2 * n + 1)), self.product(square, sum));
            self.difference(term, rest)
        });
        self.product(small, series)
    }
}
