//! The forward Euler step on the CPU for any equations. The equations are compiled into programs,
//! each of which steps one segment of a row.

mod lines;
mod segment;

use std::io;
use std::sync::Arc;

use super::autotuner::Blocking;
use super::bands::{Line, RowKernel};
use super::stretches::Stretches;
use super::tape::{ConstantTable, Program, VectorFormat};
use super::vector::{Block, blocks};
use crate::domain::{Field, Precision, Stencil};
use crate::engine::Scheme;
use crate::expression::Instructions;
use crate::model::Parameters;
use segment::SegmentPlan;

/// A segment is unrolled to about this many operations, so that they and their loads fit in the
/// processor's micro-op cache.
const SEGMENT_OPERATIONS: usize = 1200;

/// The numbers of places in a row whose operations may be interleaved. The best depends on how many
/// registers there are.
const OVERLAPS: [usize; 4] = [1, 2, 3, 5];

/// A species' linear reaction term is merged into the centre weight of its Laplacian if their ratio
/// is at least this. The merged weight is near 4, so it keeps the term's coefficient to a relative
/// accuracy of 1e-5.
const MIN_MERGED_RATIO: f64 = 1.0 / 80.0;

/// The offset of a segment within its row, in words, and the program that steps it.
type RowSegment = (usize, Arc<Program>);

pub(super) struct CompiledEquations {
    scheme: Scheme,
    rates: Instructions,
    stretches: Stretches,
    channels: usize,
    /// The number of rows of a slice that one program steps. Short rows are grouped, because a call
    /// costs as much as stepping a few vectors.
    rows_at_once: usize,
    /// The segments of a row, for each overlap.
    variants: Vec<Vec<RowSegment>>,
    /// The words of scratch that any program needs.
    scratch: usize,
    beyond_wall: Program,
    table: ConstantTable,
    /// The table with the constants of the cell.
    filled: Vec<Block>,
    parameters: Parameters,
    /// For each species, whether this code merges its linear term into its Laplacian.
    merged: Vec<bool>,
    /// Code that was compiled for other values of `merged`, kept for later cells.
    cached: Vec<Self>,
}

impl CompiledEquations {
    /// Compiles the step for vectors of `words` 32-bit words.
    pub fn new(scheme: &Scheme, words: usize) -> Self {
        let merged = vec![false; scheme.species()];
        let format = VectorFormat { words, precision: scheme.precision };
        format.or_interpreted(|format| Self::in_format(scheme, format, &merged))
    }

    fn in_format(scheme: &Scheme, format: VectorFormat, merged: &[bool]) -> io::Result<Self> {
        let rates = scheme.rates(merged);
        let stretches = Stretches::padded(scheme.grid.mesh, format.lanes());
        let channels = scheme.species() + rates.profiles.len();
        let plan =
            SegmentPlan { grid: &scheme.grid, rates: &rates, stretches: &stretches, channels };
        let mut table = ConstantTable::new(format, scheme.constant_count(&rates));

        let one_place = plan.segment(&mut table, 1, 1, [false; 2]).work();
        let most_places = (SEGMENT_OPERATIONS / one_place).max(1);
        let count = stretches.vectors.div_ceil(most_places);
        let mut groups = (1..=most_places / stretches.vectors).rev();
        let rows_at_once = groups.find(|&rows| stretches.rows.is_multiple_of(rows)).unwrap_or(1);
        let len = stretches.vectors.div_ceil(count);
        let overlaps = if format.is_interpreted() { &OVERLAPS[..1] } else { &OVERLAPS };
        let mut variants: Vec<Vec<RowSegment>> = vec![Vec::new(); overlaps.len()];
        let mut before = None;
        for first in (0..stretches.vectors).step_by(len) {
            let left = stretches.vectors - first;
            let ends = [first == 0, left <= len];
            // All the segments between the first and the last share their code.
            let is_new = before.replace(ends) != Some(ends);
            let tape = is_new.then(|| plan.segment(&mut table, rows_at_once, len.min(left), ends));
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
            rows_at_once,
            variants,
            scratch,
            beyond_wall,
            table,
            filled: Vec::new(),
            parameters: Parameters::default(),
            merged: merged.into(),
            cached: Vec::new(),
        })
    }

    /// Switches to the code that merges the right linear terms for these parameters.
    fn select_variant(&mut self, parameters: &Parameters) {
        let ratios = self.rates.ratios.at(&self.scheme.inputs(parameters));
        let may_merge = |ratio: &f64| {
            self.scheme.grid.stencil == Stencil::Five
                && (MIN_MERGED_RATIO..1e6).contains(&ratio.abs())
        };
        let merged: Vec<_> = ratios.iter().map(may_merge).collect();
        if merged == self.merged {
            return;
        }
        let mut cached = std::mem::take(&mut self.cached);
        let selected = match cached.iter().position(|other| other.merged == merged) {
            Some(index) => cached.swap_remove(index),
            None => Self::in_format(&self.scheme, self.table.format, &merged)
                .expect("such code was made before"),
        };
        cached.push(std::mem::replace(self, selected));
        self.cached = cached;
    }
}

impl RowKernel for CompiledEquations {
    type Element = Block;

    fn blocks(&self) -> &'static [usize] {
        &OVERLAPS[..self.variants.len()]
    }

    fn blank(&self) -> Line<Block> {
        blocks(self.line_words()).into()
    }

    fn load(&mut self, parameters: &Parameters) {
        self.select_variant(parameters);
        self.filled = self.table.filled(&self.scheme.constants(&self.rates, parameters));
        self.parameters = parameters.clone();
    }

    fn pack(&self, field: &Field, index: usize, line: &mut [Block]) {
        match self.scheme.precision {
            Precision::Single => self.pack_as::<f32>(field, index, bytemuck::cast_slice_mut(line)),
            Precision::Double => self.pack_as::<f64>(field, index, bytemuck::cast_slice_mut(line)),
        }
        if field.mesh.is_solid() {
            let mut scratch = blocks(self.scratch);
            let [slice, scratch] = [line, &mut scratch].map(bytemuck::cast_slice_mut);
            self.table.format.running(|| self.fill_borders(slice, scratch));
        }
    }

    fn unpack(&self, line: &[Block], species: usize, values: &mut [f64]) {
        match self.scheme.precision {
            Precision::Single => self.unpack_as::<f32>(bytemuck::cast_slice(line), species, values),
            Precision::Double => self.unpack_as::<f64>(bytemuck::cast_slice(line), species, values),
        }
    }

    fn sweep(&self, rows: &mut [Line<Block>], blocking: Blocking, top: isize) {
        let segments =
            &self.variants[OVERLAPS.partition_point(|&overlap| overlap < blocking.block)];
        let mut scratch = blocks(self.scratch);
        let grid = &self.scheme.grid;
        let is_fixed = grid.is_fixed_along(grid.mesh.outer_axis());
        let mut image = blocks(if is_fixed { self.line_words() } else { 0 });
        let [scratch, image] =
            [&mut scratch, &mut image].map(|blocks| bytemuck::cast_slice_mut(blocks));
        self.table.format.running(|| {
            for front in 0..rows.len() - 2 {
                for step in 0..blocking.depth.min(front / 2 + 1) {
                    let first = front - 2 * step;
                    self.step_line(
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
