//! The memory layout of a band's lines, and the code that runs the compiled programs over them.
//!
//! A *line* is a row in two dimensions and a slice in three. A slice has one ghost row on each side
//! along y. A *place* is one position in a row, and holds one SIMD vector per channel.

use super::{CompiledEquations, RowSegment};
use crate::domain::Field;
use crate::engine::cpu::bands::Line;
use crate::engine::cpu::tape::Memory;
use crate::engine::cpu::vector::{Block, Real};

impl CompiledEquations {
    fn place_words(&self) -> usize {
        self.channels * self.table.format.words
    }

    fn row_words(&self) -> usize {
        self.stretches.vectors * self.place_words()
    }

    /// The number of ghost rows on each side of a line.
    fn border(&self) -> usize {
        usize::from(self.scheme.grid.mesh.is_solid())
    }

    pub(super) fn line_words(&self) -> usize {
        (self.stretches.rows + 2 * self.border()) * self.row_words()
    }

    pub(super) fn pack_as<T: Real>(&self, field: &Field, index: usize, line: &mut [T]) {
        let (stretches, lanes) = (&self.stretches, self.stretches.lanes);
        let places = line.chunks_mut(self.channels * lanes).skip(self.border() * stretches.vectors);
        for (place, vectors) in places.take(stretches.rows * stretches.vectors).enumerate() {
            let row = index * stretches.rows + place / stretches.vectors;
            for lane in 0..lanes {
                let point = row * field.mesh.nx + stretches.x_at(place % stretches.vectors, lane);
                let species = field.each_species().map(|values| values[point]);
                let profiles = self.scheme.profiles(&self.rates, &self.parameters, point);
                for (channel, value) in species.chain(profiles).enumerate() {
                    vectors[channel * lanes + lane] = T::of(value);
                }
            }
        }
    }

    pub(super) fn unpack_as<T: Real>(&self, line: &[T], species: usize, values: &mut [f64]) {
        let lanes = self.stretches.lanes;
        let rows = line.chunks(self.stretches.vectors * self.channels * lanes).skip(self.border());
        for (row, values) in rows.zip(values.chunks_mut(self.scheme.grid.mesh.nx)) {
            let at = |place: usize, lane: usize| {
                row[(place * self.channels + species) * lanes + lane].into()
            };
            self.stretches.unpack(values, at);
        }
    }

    /// Steps the middle one of three lines, and writes the result over the first. `index` is the
    /// middle line's position on the outer axis, which may lie outside the domain.
    #[inline(always)]
    pub(super) fn step_line(
        &self,
        lines: &mut [Line<Block>],
        index: isize,
        segments: &[RowSegment],
        image: &mut [u32],
        scratch: &mut [u32],
    ) {
        let [first, middle, last, ..] = lines else { unreachable!("a step has three lines") };
        let written: &mut [u32] = bytemuck::cast_slice_mut(first);
        let [middle, last] = [middle, last].map(|line| bytemuck::cast_slice(line));
        let table = bytemuck::cast_slice(&self.filled);
        let rows = [None, Some(middle), Some(last)];
        let (grid, is_solid) = (&self.scheme.grid, self.scheme.grid.mesh.is_solid());
        let is_interior =
            !grid.boundary.has_walls() || (1..grid.mesh.outer_len() as isize - 1).contains(&index);
        // This fast path for the usual case keeps the overhead between program calls low.
        if let ([(_, program)], true) = (segments, is_interior && !is_solid) {
            return program.run(Memory { written, rows, table, scratch });
        }
        let [lower, _, upper] = if is_interior {
            rows
        } else {
            self.beside_wall([middle, last], index, image, scratch)
        };
        let (row_words, border) = (self.row_words(), self.border() * self.row_words());
        for row in (0..self.stretches.rows).step_by(self.rows_at_once) {
            for (start, program) in segments {
                let start = row * row_words + start;
                let [lower, upper] =
                    [lower, upper].map(|line| line.map(|line| &line[start + border..]));
                let rows = [lower, Some(&middle[start..]), upper];
                program.run(Memory {
                    written: &mut written[start + border..],
                    rows,
                    table,
                    scratch,
                });
            }
        }
        if is_solid {
            self.fill_borders(written, scratch);
        }
    }

    pub(super) fn fill_borders(&self, slice: &mut [u32], scratch: &mut [u32]) {
        let (grid, words) = (&self.scheme.grid, self.row_words());
        let ny = grid.mesh.ny;
        let (before, rest) = slice.split_at_mut(words);
        let (own, after) = rest.split_at_mut(ny * words);
        for (border, y) in [(before, -1), (&mut after[..words], ny as isize)] {
            let source = &own[grid.boundary.fold(y, ny) * words..][..words];
            if grid.is_fixed_along(1) {
                self.reflect(source, border, scratch);
            } else {
                border.copy_from_slice(source);
            }
        }
    }

    /// Writes the ghost values across a Dirichlet wall, which are `2 * wall value - source`.
    fn reflect(&self, source: &[u32], image: &mut [u32], scratch: &mut [u32]) {
        let table = bytemuck::cast_slice(&self.filled);
        for start in (0..source.len()).step_by(self.place_words()) {
            let rows = [None, Some(&source[start..]), None];
            self.beyond_wall.run(Memory { written: &mut image[start..], rows, table, scratch });
        }
    }

    /// Selects the lower, middle and upper line for a step next to a wall, or in the mirror image
    /// beyond one.
    fn beside_wall<'a>(
        &self,
        [middle, last]: [&'a [u32]; 2],
        index: isize,
        image: &'a mut [u32],
        scratch: &mut [u32],
    ) -> [Option<&'a [u32]>; 3] {
        let grid = &self.scheme.grid;
        let len = grid.mesh.outer_len();
        let mut lines = [None, Some(middle), Some(last)];
        if grid.boundary.is_mirrored(index, len) {
            lines.reverse();
        }
        let wall = [0, len - 1].iter().position(|&edge| edge == grid.boundary.fold(index, len));
        if let Some(wall) = wall.filter(|_| grid.is_fixed_along(grid.mesh.outer_axis())) {
            self.reflect(&middle[..self.line_words()], image, scratch);
            lines[2 * wall] = Some(image);
        }
        lines
    }
}
