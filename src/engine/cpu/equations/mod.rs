//! The CPU's forward Euler step for any equations, as programs that each step part of a row.

mod segment;

use std::io;
use std::sync::Arc;

use super::bands::{Kernel, Line};
use super::race::Shape;
use super::stretches::Stretches;
use super::tape::{Format, Memory, Program, Table};
use super::vector::{Block, Real, blocks};
use crate::domain::{Field, Precision, Stencil};
use crate::engine::Scheme;
use crate::expression::Instructions;
use crate::model::Parameters;
use segment::Plan;

/// A segment is unrolled to about this many operations. With their loads, the cache of decoded ones
/// holds them.
const SEGMENT_OPERATIONS: usize = 1200;

/// How many places of a row may be in the works at once. The best depends on the registers.
const OVERLAPS: [usize; 4] = [1, 2, 3, 5];

/// A species' own linear term is merged into its Laplacian if it is at least this share of it. The
/// merged weight, which is near 4, then keeps the term's factor to 1e-5.
const LEAST_MERGED: f64 = 1.0 / 80.0;

/// The word of a row at which a stretch of it starts, and the program that steps it.
type Segment = (usize, Arc<Program>);

pub(super) struct Equations {
    scheme: Scheme,
    rates: Instructions,
    stretches: Stretches,
    channels: usize,
    /// The segments of a row, for each overlap.
    variants: Vec<Vec<Segment>>,
    /// The words of scratch that any program needs.
    scratch: usize,
    beyond_wall: Program,
    table: Table,
    /// The table with the constants of the cell.
    filled: Vec<Block>,
    parameters: Parameters,
    /// The species for which this code merges two terms, and the code for cells that differ in that.
    merged: Vec<bool>,
    spares: Vec<Self>,
}

impl Equations {
    /// For vectors of so many 32-bit `words`.
    pub fn new(scheme: &Scheme, words: usize) -> Self {
        let merged = vec![false; scheme.species()];
        let format = Format { words, precision: scheme.precision };
        format.or_interpreted(|format| Self::in_format(scheme, format, &merged))
    }

    fn in_format(scheme: &Scheme, format: Format, merged: &[bool]) -> io::Result<Self> {
        let rates = scheme.rates(true, merged);
        let stretches = Stretches::padded(scheme.grid.mesh.nx, format.lanes());
        let channels = scheme.species() + rates.profiles.len();
        let plan = Plan { grid: &scheme.grid, rates: &rates, stretches: &stretches, channels };
        let mut table = Table::new(format, scheme.constant_count(&rates));

        let one_place = plan.segment(&mut table, 1, [false; 2]).work();
        let count = stretches.vectors.div_ceil((SEGMENT_OPERATIONS / one_place).max(1));
        let len = stretches.vectors.div_ceil(count);
        let overlaps = if format.is_interpreted() { &OVERLAPS[..1] } else { &OVERLAPS };
        let mut variants: Vec<Vec<Segment>> = vec![Vec::new(); overlaps.len()];
        let mut before = None;
        for first in (0..stretches.vectors).step_by(len) {
            let left = stretches.vectors - first;
            let ends = [first == 0, left <= len];
            // All the segments between the first and the last share their code.
            let is_new = before.replace(ends) != Some(ends);
            let tape = is_new.then(|| plan.segment(&mut table, len.min(left), ends));
            for (segments, &overlap) in variants.iter_mut().zip(overlaps) {
                let program = match &tape {
                    Some(tape) => {
                        Program::new(&tape.interleaved(channels, overlap), format, plan.carried())?
                            .into()
                    }
                    None => segments[segments.len() - 1].1.clone(),
                };
                segments.push((first * channels * format.words, program));
            }
        }
        let beyond_wall = Program::new(&plan.beyond_wall(&mut table), format, 0)?;
        let programs = variants.iter().flatten().map(|(_, program)| program.scratch());
        let scratch = format.words * programs.fold(beyond_wall.scratch(), usize::max);
        Ok(Self {
            scheme: scheme.clone(),
            rates,
            stretches,
            channels,
            variants,
            scratch,
            beyond_wall,
            table,
            filled: Vec::new(),
            parameters: Parameters::default(),
            merged: merged.into(),
            spares: Vec::new(),
        })
    }

    /// Changes to the code that suits this cell.
    fn suit(&mut self, parameters: &Parameters) {
        let ratios = self.rates.ratios.at(&self.scheme.inputs(parameters));
        let may_merge = |ratio: &f64| {
            self.scheme.grid.stencil == Stencil::Five && (LEAST_MERGED..1e6).contains(&ratio.abs())
        };
        let merged: Vec<_> = ratios.iter().map(may_merge).collect();
        if merged == self.merged {
            return;
        }
        let mut spares = std::mem::take(&mut self.spares);
        let suited = match spares.iter().position(|spare| spare.merged == merged) {
            Some(index) => spares.swap_remove(index),
            None => Self::in_format(&self.scheme, self.table.format, &merged)
                .expect("such code was made before"),
        };
        spares.push(std::mem::replace(self, suited));
        self.spares = spares;
    }

    fn row_words(&self) -> usize {
        self.stretches.vectors * self.channels * self.table.format.words
    }

    fn pack_as<T: Real>(&self, field: &Field, y: usize, row: &mut [T]) {
        let lanes = self.stretches.lanes;
        let places = row.chunks_mut(self.channels * lanes).take(self.stretches.vectors);
        for (place, vectors) in places.enumerate() {
            for lane in 0..lanes {
                let point = y * field.mesh.nx + self.stretches.x_at(place, lane);
                let species = field.each_species().map(|values| values[point]);
                let profiles = self.scheme.profiles(&self.rates, &self.parameters, point);
                for (channel, value) in species.chain(profiles).enumerate() {
                    vectors[channel * lanes + lane] = T::of(value);
                }
            }
        }
    }

    fn unpack_as<T: Real>(&self, row: &[T], species: usize, values: &mut [f64]) {
        let lanes = self.stretches.lanes;
        let at = |place: usize, lane: usize| {
            row[(place * self.channels + species) * lanes + lane].into()
        };
        self.stretches.unpack(values, at);
    }

    /// Steps the middle one of three rows, which lies at `y` before folding, and writes over the first.
    #[inline(always)]
    fn step_row(
        &self,
        rows: &mut [Line<Block>],
        y: isize,
        segments: &[Segment],
        image: &mut [u32],
        scratch: &mut [u32],
    ) {
        let [first, middle, last, ..] = rows else { unreachable!("a step has three rows") };
        let written: &mut [u32] = bytemuck::cast_slice_mut(first);
        let [middle, last] = [middle, last].map(|row| bytemuck::cast_slice(row));
        let table = bytemuck::cast_slice(&self.filled);
        let rows = [None, Some(middle), Some(last)];
        let grid = &self.scheme.grid;
        let is_plain = !grid.boundary.has_walls() || (1..grid.mesh.ny as isize - 1).contains(&y);
        // Knowing the usual case, the compiler can leave little between two calls.
        if let ([(_, program)], true) = (segments, is_plain) {
            return program.run(Memory { written, rows, table, scratch });
        }
        let rows =
            if is_plain { rows } else { self.beside_wall([middle, last], y, image, scratch) };
        for (start, program) in segments {
            let rows = rows.map(|row| row.map(|row| &row[*start..]));
            program.run(Memory { written: &mut written[*start..], rows, table, scratch });
        }
    }

    /// The lower, middle and upper row of a step at a wall, or in the mirror image beyond one.
    fn beside_wall<'a>(
        &self,
        [middle, last]: [&'a [u32]; 2],
        y: isize,
        image: &'a mut [u32],
        scratch: &mut [u32],
    ) -> [Option<&'a [u32]>; 3] {
        let grid = &self.scheme.grid;
        let ny = grid.mesh.ny;
        let mut rows = [None, Some(middle), Some(last)];
        if grid.boundary.is_mirrored(y, ny) {
            rows.reverse();
        }
        let wall = [0, ny - 1].iter().position(|&edge| edge == grid.boundary.fold(y, ny));
        if let Some(wall) = wall.filter(|_| grid.is_fixed_along(1)) {
            let table = bytemuck::cast_slice(&self.filled);
            for start in (0..self.row_words()).step_by(self.channels * self.table.format.words) {
                let rows = [None, Some(&middle[start..]), None];
                self.beyond_wall.run(Memory { written: &mut image[start..], rows, table, scratch });
            }
            rows[2 * wall] = Some(image);
        }
        rows
    }
}

impl Kernel for Equations {
    type Element = Block;

    fn blocks(&self) -> &'static [usize] {
        &OVERLAPS[..self.variants.len()]
    }

    fn blank(&self) -> Line<Block> {
        blocks(self.row_words()).into()
    }

    fn load(&mut self, parameters: &Parameters) {
        self.suit(parameters);
        self.filled = self.table.filled(&self.scheme.constants(&self.rates, parameters));
        self.parameters = parameters.clone();
    }

    fn pack(&self, field: &Field, y: usize, row: &mut [Block]) {
        match self.scheme.precision {
            Precision::Single => self.pack_as::<f32>(field, y, bytemuck::cast_slice_mut(row)),
            Precision::Double => self.pack_as::<f64>(field, y, bytemuck::cast_slice_mut(row)),
        }
    }

    fn unpack(&self, row: &[Block], species: usize, values: &mut [f64]) {
        match self.scheme.precision {
            Precision::Single => self.unpack_as::<f32>(bytemuck::cast_slice(row), species, values),
            Precision::Double => self.unpack_as::<f64>(bytemuck::cast_slice(row), species, values),
        }
    }

    fn sweep(&self, rows: &mut [Line<Block>], shape: Shape, top: isize) {
        let segments = &self.variants[OVERLAPS.partition_point(|&overlap| overlap < shape.block)];
        let mut scratch = blocks(self.scratch);
        let mut image =
            blocks(if self.scheme.grid.is_fixed_along(1) { self.row_words() } else { 0 });
        let [scratch, image] =
            [&mut scratch, &mut image].map(|blocks| bytemuck::cast_slice_mut(blocks));
        self.table.format.running(|| {
            for front in 0..rows.len() - 2 {
                for step in 0..shape.depth.min(front / 2 + 1) {
                    let first = front - 2 * step;
                    self.step_row(
                        &mut rows[first..],
                        top + (first + step + 1) as isize,
                        segments,
                        image,
                        scratch,
                    );
                }
            }
        });
    }
}
