//! The memory layout of a band's lines, and the code that runs the compiled programs over them.
//!
//! A *line* is a row in two dimensions and a slice in three. A slice has ghost rows on each side
//! along y. A *place* is one position in a row, and holds one SIMD vector per channel.

use super::{CompiledEquations, Layout, RowSegment};
use crate::discretise::Stage;
use crate::domain::{Field, Precision, noise_key, uniform_number, vectorised};
use crate::engine::cpu::bands::Line;
use crate::engine::cpu::stretches::Stretches;
use crate::engine::cpu::tape::{Entries, Memory, Profiles};
use crate::engine::cpu::vector::{Block, Real, Zeros};
use crate::model::MAX_SPECIES;

/// How far along the outer axis each row of [`Memory`] is from the one that is stepped.
const OFFSETS: [isize; 5] = [-1, 0, 1, -2, 2];
const MIDDLE: usize = 1;

impl CompiledEquations {
    pub(super) fn place_words(&self) -> usize {
        self.channels * self.table.format.words
    }

    fn row_words(&self) -> usize {
        self.stretches.vectors * self.place_words()
    }

    /// The number of ghost rows on each side of a line.
    fn border(&self) -> usize {
        usize::from(self.scheme.grid.mesh.is_solid()) * self.reach
    }

    pub(super) fn line_words(&self) -> usize {
        (self.stretches.rows + 2 * self.border()) * self.row_words()
    }

    pub fn layout(&self) -> Layout {
        let Stretches { lanes, vectors, rows, .. } = self.stretches;
        let (species, channels) = (self.scheme.species(), self.channels);
        Layout {
            species,
            channels,
            lanes,
            places: rows * vectors,
            ghost_places: self.border() * vectors,
        }
    }

    /// Runs `work` in the processor state that the programs need.
    #[inline(always)]
    pub fn running(&self, work: impl FnOnce()) {
        self.table.format.running(work);
    }

    /// The fastest rate of each species in every second one of `lines`, which begin at index `first`, at this `time`.
    pub(in crate::engine::cpu) fn fastest_rates<T: Real>(
        &self,
        lines: &[Line<Block>],
        first: usize,
        time: f64,
    ) -> [f64; MAX_SPECIES] {
        let (program, places) = self.rate_search.as_ref().expect("the scheme is adaptive");
        let found = self.scheme.species() * self.table.format.words;
        let mut memory = Zeros::new(found + self.scratch);
        let (written, scratch) = memory.words().split_at_mut(found);
        self.put_coefficients(&Stage { keep: 0.0, gain: 0.0, time }, scratch);
        let (table, layout) = (bytemuck::cast_slice(&self.filled), self.layout());
        for (index, line) in (first..).zip(lines).step_by(2) {
            let interior = &bytemuck::cast_slice::<_, T>(line)[layout.interior(1)];
            let interior: &[u32] = bytemuck::cast_slice(interior);
            for (number, part) in interior.chunks(places * self.place_words()).enumerate() {
                let rows = [None, Some(part), None, None, None];
                let profiles = self.profiles_from(index, number * places);
                program.run(Memory { written, rows, profiles, table, scratch });
            }
        }
        let mut vectors = bytemuck::cast_slice::<_, T>(written).chunks(layout.lanes);
        let greatest = |lanes: &[T]| lanes.iter().map(|&it| it.into()).fold(0.0, f64::max);
        std::array::from_fn(|_| vectors.next().map_or(0.0, greatest))
    }

    /// Fills the random channels of the line with this `index`, for the step that is this `stage`.
    pub(super) fn draw_noise(&self, line: &mut [Block], index: usize, stage: &Stage) {
        let step = || (stage.time / self.parameters.dt).round() as u64;
        match self.scheme.precision {
            _ if self.passes.draws == 0 => {}
            Precision::Single => {
                self.draw_as::<f32>(line, index, noise_key(self.parameters.seed, step()))
            }
            Precision::Double => {
                self.draw_as::<f64>(line, index, noise_key(self.parameters.seed, step()))
            }
        }
    }

    fn draw_as<T: Real>(&self, line: &mut [Block], index: usize, key: [u32; 2]) {
        let (layout, draws, nx) = (self.layout(), self.passes.draws, self.scheme.grid.mesh.nx);
        let (lanes, first) = (layout.lanes, self.channels - draws);
        let rows = bytemuck::cast_slice_mut::<_, T>(line)[layout.interior(1)]
            .chunks_exact_mut(self.stretches.vectors * self.channels * lanes);
        vectorised(
            #[inline(always)]
            || {
                for (row, values) in rows.enumerate() {
                    let start = (index * self.stretches.rows + row) * nx;
                    for (place, xs) in values
                        .chunks_exact_mut(self.channels * lanes)
                        .zip(self.stretches.each_vector())
                    {
                        for draw in 0..draws {
                            for (value, x) in
                                place[(first + draw) * lanes..][..lanes].iter_mut().zip(xs)
                            {
                                *value = T::of(
                                    uniform_number(key, (start + x) as u32, draw as u32).into(),
                                );
                            }
                        }
                    }
                }
            },
        );
    }

    /// Fills the ghost rows of a slice whose own rows have been written.
    pub(in crate::engine::cpu) fn complete(&self, line: &mut [Block]) {
        if self.border() > 0 {
            self.fill_borders(bytemuck::cast_slice_mut(line), Zeros::new(self.scratch).words());
        }
    }

    pub(super) fn pack_as<T: Real>(&self, field: &Field, index: usize, line: &mut [T]) {
        let (stretches, lanes) = (&self.stretches, self.stretches.lanes);
        let places = line.chunks_mut(self.channels * lanes).skip(self.border() * stretches.vectors);
        for (place, vectors) in places.take(stretches.rows * stretches.vectors).enumerate() {
            let row = index * stretches.rows + place / stretches.vectors;
            for lane in 0..lanes {
                let point = row * field.mesh.nx + stretches.x_at(place % stretches.vectors, lane);
                for (channel, values) in field.each_species().enumerate() {
                    vectors[channel * lanes + lane] = T::of(values[point]);
                }
            }
        }
    }

    /// Evaluates the cell's profiles, and adds them to its table. Each place has one vector of each.
    pub(super) fn load_profiles(&mut self) {
        let (formulas, mesh) = (&self.rates.profiles, self.scheme.grid.mesh);
        if formulas.len() == 0 {
            return;
        }
        let (symbols, precision) = (self.scheme.symbols(&self.parameters), self.scheme.precision);
        let rows = (0..mesh.points()).step_by(mesh.nx);
        let places = rows.flat_map(|first| self.stretches.each_vector().map(move |xs| (first, xs)));
        let vectors = places.flat_map(|(first, xs)| {
            let lanes =
                Vec::from_iter(xs.iter().map(|x| formulas.with(|it| symbols(first + x, it))));
            (0..formulas.len())
                .map(move |it| precision.encode(&Vec::from_iter(lanes.iter().map(|lane| lane[it]))))
        });
        self.profiles = Profiles::new(&mut self.filled, mesh.outer_len(), vectors);
    }

    /// The profiles of the line with this `index`, from a `place` on.
    #[inline(always)]
    pub(super) fn profiles_from(&self, index: usize, place: usize) -> Entries<'_> {
        self.profiles.of_line(index, place * self.rates.profiles.len())
    }

    /// How many numbers of a species lie outside the cell's shape. A short row holds some points twice.
    pub fn numbers_outside(&self) -> usize {
        let Some(geometry) = self.scheme.geometry(&self.parameters) else { return 0 };
        let rows = geometry.rim.region.inside.chunks(self.scheme.grid.mesh.nx);
        rows.map(|row| self.stretches.each_vector().flatten().filter(|&&x| !row[x]).count()).sum()
    }

    pub(super) fn unpack_as<T: Real>(&self, line: &[T], species: usize, values: &mut [f64]) {
        let lanes = self.stretches.lanes;
        let rows = line.chunks(self.stretches.vectors * self.channels * lanes).skip(self.border());
        for (row, values) in rows.zip(values.chunks_mut(self.scheme.grid.mesh.nx)) {
            let (row, stride) = (&row[species * lanes..], self.channels * lanes);
            self.stretches.unpack(values, |place, lane| row[place * stride + lane].into());
        }
    }

    /// Steps the middle one of three or five lines, and writes the result over the first. `index` is the
    /// middle line's position on the outer axis, which may lie outside the domain.
    #[inline(always)]
    pub(super) fn step_line(
        &self,
        lines: &mut [Line<Block>],
        index: isize,
        segments: &[RowSegment],
        images: &mut [u32],
        scratch: &mut [u32],
    ) {
        let (first, others) = lines.split_first_mut().expect("a step has several lines");
        let written: &mut [u32] = bytemuck::cast_slice_mut(first);
        let line = |index: usize| Some(bytemuck::cast_slice::<_, u32>(&others[index - 1]));
        let (grid, reach) = (&self.scheme.grid, self.reach as isize);
        let rows = match reach {
            1 => [None, line(1), line(2), None, None],
            _ => [line(1), line(2), line(3), None, line(4)],
        };
        let (table, is_solid) = (bytemuck::cast_slice(&self.filled), grid.mesh.is_solid());
        let is_interior = !grid.outer_boundary().has_walls()
            || (reach..grid.mesh.outer_len() as isize - reach).contains(&index);
        let rows = if is_interior {
            rows
        } else {
            self.beside_wall(rows, written, index, images, scratch)
        };
        let border = self.border() * self.row_words();
        let own = match self.rates.profiles.len() {
            0 => 0,
            _ => grid.outer_boundary().fold(index, grid.mesh.outer_len()),
        };
        for row in (0..self.stretches.rows).step_by(self.rows_at_once) {
            for (place, program) in segments {
                let place = row * self.stretches.vectors + place;
                let (start, profiles) =
                    (place * self.place_words(), self.profiles_from(own, place));
                let middle = rows[MIDDLE].map(|line| &line[start..]);
                let mut rows = rows.map(|line| line.map(|line| &line[start + border..]));
                rows[MIDDLE] = middle;
                let written = &mut written[start + border..];
                program.run(Memory { written, rows, profiles, table, scratch });
            }
        }
        if is_solid {
            self.fill_borders(written, scratch);
        }
    }

    fn fill_borders(&self, slice: &mut [u32], scratch: &mut [u32]) {
        let (grid, words, border) = (&self.scheme.grid, self.row_words(), self.border());
        let ny = grid.mesh.ny;
        let (before, rest) = slice.split_at_mut(border * words);
        let (own, after) = rest.split_at_mut(ny * words);
        let before = before.chunks_mut(words).zip(-(border as isize)..);
        for (ghost, y) in before.chain(after.chunks_mut(words).take(border).zip(ny as isize..)) {
            let source = &own[grid.boundary[1].fold(y, ny) * words..][..words];
            if self.passes.has_odd_field(1) && grid.boundary[1].is_mirrored(y, ny) {
                self.reflect(1, source, ghost, scratch);
            } else {
                ghost.copy_from_slice(source);
            }
        }
    }

    /// Writes the ghost values beyond a wall across `axis`, which for an odd field are
    /// `2 * wall value - source`.
    fn reflect(&self, axis: usize, source: &[u32], image: &mut [u32], scratch: &mut [u32]) {
        let table = bytemuck::cast_slice(&self.filled);
        for start in (0..source.len()).step_by(self.place_words()) {
            let rows = [None, Some(&source[start..]), None, None, None];
            self.beyond_wall[axis - 1].run(Memory {
                written: &mut image[start..],
                rows,
                profiles: Entries::default(),
                table,
                scratch,
            });
        }
    }

    /// Rearranges the `rows` of a step next to a wall, or in the mirror image beyond one. A row that
    /// lies across a wall at which some field is odd is replaced by its ghost values, which are put in `images`.
    fn beside_wall<'a>(
        &self,
        mut rows: [Option<&'a [u32]>; 5],
        written: &[u32],
        index: isize,
        images: &'a mut [u32],
        scratch: &mut [u32],
    ) -> [Option<&'a [u32]>; 5] {
        let (grid, words) = (&self.scheme.grid, self.line_words());
        let len = grid.mesh.outer_len();
        if grid.outer_boundary().is_mirrored(index, len) {
            rows.swap(0, 2);
            rows.swap(3, 4);
        }
        let own = grid.outer_boundary().fold(index, len) as isize;
        let read = rows.iter_mut().zip(OFFSETS).take(2 * self.reach + 1);
        let across = read.filter(|(_, by)| grid.outer_boundary().is_mirrored(own + by, len));
        // There are no `images` unless some field is odd.
        for ((row, _), image) in across.zip(images.chunks_exact_mut(words)) {
            self.reflect(grid.mesh.outer_axis(), &row.unwrap_or(written)[..words], image, scratch);
            *row = Some(image);
        }
        rows
    }
}
