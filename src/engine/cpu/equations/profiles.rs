//! The profiles of a cell, which are the subexpressions that vary in space but not in time, such as the
//! areas of the faces in a shape. They lie apart from the fields, so that a step need not copy them.
//! At each place, a line has one vector for each profile.

use std::sync::Arc;

use super::CompiledEquations;
use crate::engine::cpu::bands::Line;
use crate::engine::cpu::vector::{Block, Real, blocks};

impl CompiledEquations {
    /// The profiles of every line. A line that equals the one before it, or its mirror image in the
    /// mesh, shares that line's memory, so that more of the cell stays in the cache.
    pub(super) fn profile_lines<T: Real>(&self) -> Vec<Arc<Line<Block>>> {
        let len = if self.rates.profiles.len() > 0 { self.scheme.grid.mesh.outer_len() } else { 0 };
        let mut lines: Vec<Arc<Line<Block>>> = Vec::new();
        for index in 0..len {
            let line = self.profile_line::<T>(index);
            let is_equal = |other: &&Arc<Line<Block>>| {
                bytemuck::cast_slice::<_, u32>(other) == bytemuck::cast_slice::<_, u32>(&line)
            };
            let twin = lines.last().into_iter().chain(lines.get(len - 1 - index)).find(is_equal);
            lines.push(twin.cloned().unwrap_or_else(|| line.into()));
        }
        lines
    }

    fn profile_line<T: Real>(&self, index: usize) -> Line<Block> {
        let (stretches, profiles) = (&self.stretches, &self.rates.profiles);
        let (symbols, lanes) = (self.scheme.symbols(&self.parameters), stretches.lanes);
        let mut line =
            blocks(stretches.rows * stretches.vectors * profiles.len() * self.table.format.words);
        let mut places =
            bytemuck::cast_slice_mut::<_, T>(&mut line).chunks_mut(profiles.len() * lanes);
        for row in index * stretches.rows..(index + 1) * stretches.rows {
            for (xs, vectors) in stretches.each_vector().zip(&mut places) {
                for (lane, x) in xs.iter().enumerate() {
                    let point = row * self.scheme.grid.mesh.nx + x;
                    for (number, value) in
                        profiles.with(|it| symbols(point, it)).into_iter().enumerate()
                    {
                        vectors[number * lanes + lane] = T::of(value);
                    }
                }
            }
        }
        line.into()
    }

    /// The profiles of the line with this `index`, from a `place` on.
    #[inline(always)]
    pub(super) fn profiles_from(&self, index: usize, place: usize) -> &[u32] {
        let start = place * self.rates.profiles.len() * self.table.format.words;
        self.profiles.get(index).map_or(&[], |line| &bytemuck::cast_slice(line)[start..])
    }
}
