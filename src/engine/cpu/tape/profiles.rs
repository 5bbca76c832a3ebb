//! The profiles of a cell, which are the subexpressions that vary in space but not in time.
//!
//! Most vectors of a profile are alike. The areas of the faces in a shape, for example, differ from 0
//! and 1 only at its rim. So each distinct vector is stored once, after the constants in the cell's
//! table, and an *entry* gives its offset there. The profiles of a disc then fit in the L2 cache.

use std::collections::HashMap;

use crate::engine::cpu::vector::{Block, blocks};

/// At most this many distinct vectors are remembered at a time, in the search for equal ones.
const REMEMBERED: usize = 1 << 16;

/// The entries of each line of the mesh in turn, in words.
#[derive(Default)]
pub(crate) struct Profiles {
    entries: Vec<usize>,
    line_len: usize,
    table_len: usize,
}

/// The entries of a line from some place on. Their vectors lie within the first `table_len` words of the table.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entries<'a> {
    pub(super) offsets: &'a [usize],
    pub(super) table_len: usize,
}

impl Profiles {
    /// Appends the distinct ones of `vectors` to `table`. They belong to this many `lines`.
    pub(in crate::engine::cpu) fn new(
        table: &mut Vec<Block>,
        lines: usize,
        vectors: impl Iterator<Item = Vec<u32>>,
    ) -> Self {
        let start = bytemuck::cast_slice::<_, u32>(table).len();
        let (mut distinct, mut offsets) = (Vec::new(), HashMap::new());
        let entries = Vec::from_iter(vectors.map(|vector| {
            if offsets.len() == REMEMBERED {
                offsets.clear();
            }
            *offsets.entry(vector).or_insert_with_key(|vector| {
                distinct.extend_from_slice(vector);
                start + distinct.len() - vector.len()
            })
        }));
        table.extend(blocks(distinct.len()));
        bytemuck::cast_slice_mut(table)[start..][..distinct.len()].copy_from_slice(&distinct);
        Self { line_len: entries.len() / lines, entries, table_len: start + distinct.len() }
    }

    /// The entries of one line, without the first `skipped`.
    #[inline(always)]
    pub fn of_line(&self, line: usize, skipped: usize) -> Entries<'_> {
        let offsets = &self.entries[line * self.line_len..][skipped..self.line_len];
        Entries { offsets, table_len: self.table_len }
    }
}
