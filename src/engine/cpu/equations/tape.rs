//! A straight run of vector operations, which is either made into machine code or interpreted.

/// The number of the operation that gives a value.
pub(super) type Value = usize;

/// What a tape can read. It writes only the first and the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Base {
    /// The new row, which may be the very memory of the lower or the upper one.
    Written,
    Lower,
    Middle,
    Upper,
    Table,
    Scratch,
}

/// A vector, counted from its base.
pub(super) type Place = (Base, usize);

/// Each is one instruction of x86, and keeps its rules: `Min` and `Max` give the second operand if
/// either is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Primitive {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    And,
    /// The bits of the second that are not in the first.
    AndNot,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    /// To the right, repeating the sign.
    ShiftSigned,
    /// The lanes of the second that the first names.
    Permute,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Operation {
    Load(Place),
    Store(Place, Value),
    Sqrt(Value),
    Binary(Primitive, Value, Value),
    /// `term` plus or minus the product of `factors`.
    Fused {
        factors: [Value; 2],
        term: Value,
        is_negated: bool,
    },
}

impl Operation {
    pub fn operands(self) -> Vec<Value> {
        match self {
            Self::Load(_) => vec![],
            Self::Store(_, value) | Self::Sqrt(value) => vec![value],
            Self::Binary(_, left, right) => vec![left, right],
            Self::Fused { factors: [left, right], term, .. } => vec![left, right, term],
        }
    }
}

/// What a tape works on, in floats.
pub(super) struct Memory<'a> {
    pub written: &'a mut [f32],
    /// The lower, middle and upper row. `None` stands for the one that is written over.
    pub rows: [Option<&'a [f32]>; 3],
    pub table: &'a [f32],
    pub scratch: &'a mut [f32],
}

/// A load may be put off, or repeated, up to the last use of its value. So nothing may be stored to
/// a place while a value that was loaded from there is still to be used.
#[derive(Default)]
pub(super) struct Tape {
    pub operations: Vec<Operation>,
}

impl Tape {
    /// For each value, the operations that use it, last first. Those that lead to no store count
    /// for nothing.
    pub fn uses(&self) -> Vec<Vec<usize>> {
        let mut uses = vec![Vec::new(); self.operations.len()];
        for (index, operation) in self.operations.iter().enumerate().rev() {
            if matches!(operation, Operation::Store(..)) || !uses[index].is_empty() {
                operation.operands().into_iter().for_each(|operand| uses[operand].push(index));
            }
        }
        uses
    }

    /// How many vectors of each base it touches.
    pub fn reach(&self) -> [usize; 6] {
        let mut reach = [0; 6];
        for operation in &self.operations {
            if let Operation::Load((base, vector)) | Operation::Store((base, vector), _) =
                *operation
            {
                reach[base as usize] = reach[base as usize].max(vector + 1);
            }
        }
        reach
    }
}
