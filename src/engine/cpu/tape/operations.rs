//! A straight run of vector operations, which is either made into machine code or interpreted.

use std::collections::HashMap;

/// The number of the operation that gives a value.
pub(crate) type Value = usize;

/// What a tape can read. It writes only the first and the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    /// The new row, which may be the very memory of the lower or the upper one.
    Written,
    Lower,
    Middle,
    Upper,
    Table,
    Scratch,
}

/// A vector, counted from its base.
pub(crate) type Place = (Base, usize);

/// Each is one instruction of x86, and keeps its rules: `Min` and `Max` give the second operand if
/// either is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Primitive {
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
    /// Each word to the right, repeating its sign.
    ShiftSigned,
    /// The words of the second that the first names.
    Permute,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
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
    /// About the cycles until its result is ready.
    fn latency(self) -> i64 {
        match self {
            Self::Load(_) | Self::Store(..) => 1,
            Self::Sqrt(_) | Self::Binary(Primitive::Divide, ..) => 16,
            Self::Binary(..) | Self::Fused { .. } => 4,
        }
    }

    /// The same operation on other values.
    pub fn renumbered(self, new: impl Fn(Value) -> Value) -> Self {
        match self {
            Self::Load(_) => self,
            Self::Store(place, value) => Self::Store(place, new(value)),
            Self::Sqrt(value) => Self::Sqrt(new(value)),
            Self::Binary(primitive, left, right) => Self::Binary(primitive, new(left), new(right)),
            Self::Fused { factors, term, is_negated } => {
                Self::Fused { factors: factors.map(&new), term: new(term), is_negated }
            }
        }
    }

    pub fn operands(self) -> Vec<Value> {
        match self {
            Self::Load(_) => vec![],
            Self::Store(_, value) | Self::Sqrt(value) => vec![value],
            Self::Binary(_, left, right) => vec![left, right],
            Self::Fused { factors: [left, right], term, .. } => vec![left, right, term],
        }
    }
}

/// What a tape works on, in words.
pub(crate) struct Memory<'a> {
    pub written: &'a mut [u32],
    /// The lower, middle and upper row. `None` stands for the one that is written over.
    pub rows: [Option<&'a [u32]>; 3],
    pub table: &'a [u32],
    pub scratch: &'a mut [u32],
}

/// A load may be put off, or repeated, up to the last use of its value. So nothing may be stored to
/// a place while a value that was loaded from there is still to be used.
#[derive(Clone, Default)]
pub(crate) struct Tape {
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

    /// The operations that will be carried out, apart from loads.
    pub fn work(&self) -> usize {
        let counts = |(operation, uses): &(&Operation, Vec<usize>)| match operation {
            Operation::Load(_) => false,
            Operation::Store(..) => true,
            _ => !uses.is_empty(),
        };
        self.operations.iter().zip(self.uses()).filter(counts).count()
    }

    /// The same work, with that of about `overlap` places of the row interleaved. One place's chain
    /// of operations is often longer than a processor can look ahead.
    pub fn interleaved(&self, channels: usize, overlap: usize) -> Self {
        if overlap == 1 {
            return self.clone();
        }
        let mut finishes: Vec<i64> = Vec::new();
        for operation in &self.operations {
            let start = operation.operands().into_iter().map(|operand| finishes[operand]).max();
            finishes.push(start.unwrap_or(0) + operation.latency());
        }
        let interval = finishes.iter().max().map_or(1, |longest| longest / overlap as i64 + 1);

        // Each operation runs as late as it can: before its users, and before a store over what it reads.
        let mut deadlines = vec![i64::MAX; self.operations.len()];
        let mut due = 0;
        for (deadline, operation) in deadlines.iter_mut().zip(&self.operations) {
            if let Operation::Store((base, vector), _) = *operation {
                due =
                    if base == Base::Written { (vector / channels) as i64 * interval } else { due };
                *deadline = due;
            }
        }
        let mut overwritten = HashMap::new();
        for (index, &operation) in self.operations.iter().enumerate().rev() {
            for operand in operation.operands() {
                let place = match self.operations[operand] {
                    Operation::Load((Base::Lower | Base::Upper, vector)) => (Base::Written, vector),
                    Operation::Load(place) => place,
                    _ => continue,
                };
                deadlines[index] =
                    deadlines[index].min(*overwritten.get(&place).unwrap_or(&i64::MAX));
            }
            if let Operation::Store(place, _) = operation {
                overwritten.insert(place, deadlines[index]);
            }
            for operand in operation.operands() {
                let needed = deadlines[index] - self.operations[operand].latency();
                deadlines[operand] = deadlines[operand].min(needed);
            }
        }
        let mut order: Vec<_> = (0..self.operations.len()).collect();
        order.sort_by_key(|&index| deadlines[index]);
        let mut numbers = vec![0; order.len()];
        order.iter().enumerate().for_each(|(new, &old)| numbers[old] = new);
        let moved = |&old: &usize| self.operations[old].renumbered(|value| numbers[value]);
        Self { operations: order.iter().map(moved).collect() }
    }

    /// How many vectors of each base it touches.
    #[cfg(target_arch = "x86_64")]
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
