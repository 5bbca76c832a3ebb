//! The operations of a tape, in static single assignment form.

use std::collections::HashMap;
use std::ops::Range;

use super::profiles::{Entries, Profiles};

/// A value is identified by the index of the operation that produces it.
pub(crate) type Value = usize;

/// The memory regions that a tape can read. It writes only to `Written` and `Scratch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    /// The new row, which may share its memory with the lowest or the uppermost row.
    Written,
    Lower,
    Middle,
    Upper,
    /// The rows that are two away, which only the fourth-order differences read.
    FarLower,
    FarUpper,
    /// The middle row's entries, each of which leads to a vector in the table. `profiles.rs` explains them.
    Profiles,
    Table,
    Scratch,
}

/// The number of vectors or words that a tape accesses in each [`Base`].
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
pub(super) type Extents = [usize; 9];

/// The address of a vector: a region, and an offset within it in vectors.
pub(crate) type Address = (Base, usize);

/// Each primitive is one x86 instruction, and has its semantics. In particular, `Min` and `Max`
/// return the second operand if either is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Primitive {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    And,
    /// `!first & second`
    AndNot,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    /// An arithmetic right shift of each 32-bit word.
    ShiftSigned,
    /// Word i of the result is `second[first[i]]`, with the indices that `Writer::indices` makes.
    Permute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    Load(Address),
    Store(Address, Value),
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
    /// The approximate latency in cycles.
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
    /// The rows in the order of [`Base`]. `None` stands for the one that is written over.
    pub rows: [Option<&'a [u32]>; 5],
    pub profiles: Entries<'a>,
    pub table: &'a [u32],
    pub scratch: &'a mut [u32],
}

/// Consecutive steps that follow one another down a list of rows. At the *front* f, step s reads the
/// `2 reach + 1` rows from `f - 2 reach s` on, and writes over the first of them. The middle one is then
/// row `top + f + reach (1 - s)` of the mesh.
pub(crate) struct Wavefront<'a, Row> {
    pub rows: &'a mut [Row],
    /// `None` stands for all the fronts of a ring, as [`each_update_of_ring`] defines them.
    pub fronts: Option<Range<usize>>,
    pub depth: usize,
    pub reach: usize,
    pub profiles: &'a Profiles,
    /// The row of the mesh that is the first of `rows`, and the number of rows in the mesh.
    pub top: isize,
    pub mesh_rows: usize,
    pub table: &'a [u32],
    /// The scratch memory of each step in turn, and its length for one.
    pub scratch: &'a mut [u32],
    pub scratch_words: usize,
}

/// Calls `visit` with the first row and the step of each update at these `fronts`, in order.
#[inline(always)]
pub(crate) fn each_update(
    fronts: Range<usize>,
    depth: usize,
    reach: usize,
    mut visit: impl FnMut(usize, usize),
) {
    for front in fronts {
        let (mut first, mut step) = (Some(front), 0);
        while let Some(row) = first.filter(|_| step < depth) {
            visit(row, step);
            (first, step) = (row.checked_sub(2 * reach), step + 1);
        }
    }
}

/// Calls `visit` for each update of `len` rows that close into a ring, with the front, the step, the rows that it
/// reads, and the row that it writes. No row is computed twice, as those of a halo would be.
///
/// With w = 2 reach, step s reads the rows from w s on. It writes over the first row of each stencil,
/// except that its first w results go after the last row, since the ring still needs those inputs.
/// So each step moves the ring w places along the list, and turns it by 3 reach rows.
#[inline(always)]
pub(crate) fn each_update_of_ring(
    len: usize,
    depth: usize,
    reach: usize,
    mut visit: impl FnMut([usize; 2], [usize; 5], usize),
) {
    let width = 2 * reach;
    for front in 0..len + 2 * width * (depth - 1) {
        // At most fronts, no step is near either end of the ring.
        if (2 * width * depth..len - width).contains(&front) {
            for step in 0..depth {
                let first = front - width * step;
                visit([front, step], stencil_rows(|by| first + by, reach), first);
            }
            continue;
        }
        for step in 0..depth {
            let (first, start) = (front.wrapping_sub(2 * width * step), width * step);
            if first < len {
                let row = |by| start + if first + by < len { first + by } else { first + by - len };
                visit(
                    [front, step],
                    stencil_rows(row, reach),
                    start + if first < width { len + first } else { first },
                );
            }
        }
    }
}

/// The far lower, lower, middle, upper and far upper row of a stencil, of which `row(0)` is the first.
#[inline(always)]
pub(crate) fn stencil_rows(row: impl Fn(usize) -> usize, reach: usize) -> [usize; 5] {
    [row(0), row(reach - 1), row(reach), row(reach + 1), row(2 * reach)]
}

/// A load may be put off, or repeated, up to the last use of its value. So nothing may be stored to
/// a place while a value that was loaded from there is still to be used.
#[derive(Clone, Default)]
pub(crate) struct Tape {
    pub operations: Vec<Operation>,
}

impl Tape {
    /// For each value, the indices of the operations that use it, in decreasing order. Dead
    /// operations, whose results reach no store, are left out.
    pub fn uses(&self) -> Vec<Vec<usize>> {
        let mut uses = vec![Vec::new(); self.operations.len()];
        for (index, operation) in self.operations.iter().enumerate().rev() {
            if matches!(operation, Operation::Store(..)) || !uses[index].is_empty() {
                operation.operands().into_iter().for_each(|operand| uses[operand].push(index));
            }
        }
        uses
    }

    /// The number of live operations, not counting loads.
    pub fn work(&self) -> usize {
        let counts = |(operation, uses): &(&Operation, Vec<usize>)| match operation {
            Operation::Load(_) => false,
            Operation::Store(..) => true,
            _ => !uses.is_empty(),
        };
        self.operations.iter().zip(self.uses()).filter(counts).count()
    }

    /// Reorders the tape so that about `overlap` places of the row are in progress at once
    /// (software pipelining). The dependency chain of one place is often longer than the
    /// processor's out-of-order window.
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

        // Each operation is scheduled as late as possible: before its users, and before any store
        // that overwrites what it reads.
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
                    Operation::Load((
                        Base::Lower | Base::Upper | Base::FarLower | Base::FarUpper,
                        vector,
                    )) => (Base::Written, vector),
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

    /// The number of vectors that the tape accesses in each [`Base`], counted from its start.
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
    pub(super) fn extents(&self) -> Extents {
        let mut extents = Extents::default();
        for operation in &self.operations {
            if let Operation::Load((base, vector)) | Operation::Store((base, vector), _) =
                *operation
            {
                extents[base as usize] = extents[base as usize].max(vector + 1);
            }
        }
        extents
    }
}
