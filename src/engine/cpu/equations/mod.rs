//! A step of forward Euler, or a Runge-Kutta stage, on the CPU for any equations. The equations are
//! compiled into programs, each of which steps one segment of a row.

mod layout;
mod lines;
mod segment;

use std::io;
use std::sync::Arc;

use super::autotuner::Blocking;
use super::bands::{Line, RowKernel};
use super::stretches::Stretches;
use super::tape::{ConstantTable, Memory, Program, VectorFormat, Wavefront, each_update};
use super::vector::{Block, Zeros, blocks};
use crate::discretise::Stage;
use crate::domain::{Field, Precision, Stencil};
use crate::engine::Scheme;
use crate::expression::Instructions;
use crate::model::Parameters;
pub(super) use layout::Layout;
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
    /// Where in the scratch the coefficients of a stage lie, in vectors.
    coefficients_at: usize,
    beyond_wall: Program,
    /// Under the adaptive scheme, the program that finds the fastest rates, and the places it takes.
    rate_search: Option<(Program, usize)>,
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
        let channels =
            scheme.species() * (1 + usize::from(scheme.is_adaptive())) + rates.profiles.len();
        let plan = SegmentPlan { scheme, rates: &rates, stretches: &stretches, channels };
        let mut table = ConstantTable::new(format, scheme.constant_count(&rates));

        let one_place = plan.segment(&mut table, 1, 1, [false; 2]).work();
        let most_places = (SEGMENT_OPERATIONS / one_place).max(1);
        // A segment reads up to two places of the next, so each has at least that many.
        let count = stretches
            .vectors
            .div_ceil(most_places)
            .min(stretches.vectors / scheme.integrator.reach())
            .max(1);
        let mut groups = (1..=most_places / stretches.vectors).rev();
        let rows_at_once = groups.find(|&rows| stretches.rows.is_multiple_of(rows)).unwrap_or(1);
        let coefficients_at = plan.carried();
        let overlaps = match format.is_interpreted() {
            true => &OVERLAPS[..1],
            // A single row is not tuned, since a call costs as much as its few vectors.
            false if scheme.grid.mesh.outer_len() == 1 => &OVERLAPS[2..3],
            false => &OVERLAPS,
        };
        let mut variants: Vec<Vec<RowSegment>> = vec![Vec::new(); overlaps.len()];
        let mut before = None;
        let [short, longer] = [stretches.vectors / count, stretches.vectors % count];
        for index in 0..count {
            let (first, len) =
                (index * short + index.min(longer), short + usize::from(index < longer));
            let ends = [index == 0, index + 1 == count];
            // The segments between the first and the last share their code if they are equally long.
            let is_new = before.replace((ends, len)) != Some((ends, len));
            let tape = is_new.then(|| plan.segment(&mut table, rows_at_once, len, ends));
            for (segments, &overlap) in variants.iter_mut().zip(overlaps) {
                let program = match &tape {
                    Some(tape) => Program::new(
                        &tape.interleaved(channels, overlap),
                        format,
                        coefficients_at + 2,
                    )?
                    .into(),
                    None => segments[segments.len() - 1].1.clone(),
                };
                segments.push((first * channels * format.words, program));
            }
        }
        let beyond_wall = Program::new(&plan.beyond_wall(&mut table), format, 0)?;
        let places = stretches.rows * stretches.vectors;
        let searched = (1..=most_places).rev().find(|&len| places.is_multiple_of(len)).unwrap_or(1);
        let search = scheme.is_adaptive().then(|| plan.fastest_rates(&mut table, searched));
        let search = search.map(|tape| Program::new(&tape, format, 0)).transpose()?;
        let programs = variants.iter().flatten().map(|(_, program)| &**program).chain(&search);
        let programs = programs.map(Program::scratch);
        let scratch = format.words * programs.fold(beyond_wall.scratch(), usize::max);
        Ok(Self {
            scheme: scheme.clone(),
            rates,
            stretches,
            channels,
            rows_at_once,
            variants,
            scratch,
            coefficients_at,
            beyond_wall,
            rate_search: search.map(|program| (program, searched)),
            table,
            filled: Vec::new(),
            parameters: Parameters::default(),
            merged: merged.into(),
            cached: Vec::new(),
        })
    }

    fn put_coefficients(&self, stage: &Stage, scratch: &mut [u32]) {
        let format = self.table.format;
        let vectors = scratch[self.coefficients_at * format.words..].chunks_mut(format.words);
        vectors.zip([stage.keep, stage.gain]).for_each(|(vector, it)| format.splat(it, vector));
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

    fn reach(&self) -> usize {
        self.scheme.integrator.reach()
    }

    fn sweep_alone(&self, rows: &mut [Line<Block>], count: usize, stages: &[Stage]) -> bool {
        let [own, spare, ..] = rows else { return false };
        let (table, mut memory) = (bytemuck::cast_slice(&self.filled), Zeros::new(self.scratch));
        let scratch = memory.words();
        self.running(|| {
            for step in 0..count {
                stages
                    .get(step)
                    .into_iter()
                    .for_each(|stage| self.put_coefficients(stage, scratch));
                let (middle, written): (&[u32], &mut [u32]) =
                    (bytemuck::cast_slice(own), bytemuck::cast_slice_mut(spare));
                for (start, program) in &self.variants[0] {
                    let rows = [None, Some(&middle[*start..]), None, None, None];
                    program.run(Memory { written: &mut written[*start..], rows, table, scratch });
                }
                std::mem::swap(own, spare);
            }
        });
        true
    }

    fn blank(&self) -> Line<Block> {
        blocks(self.line_words()).into()
    }

    fn load(&mut self, parameters: &Parameters) {
        if !self.scheme.is_adaptive() {
            self.select_variant(parameters);
        }
        self.filled = self.table.filled(&self.scheme.constants(&self.rates, parameters));
        self.parameters = parameters.clone();
    }

    fn pack(&self, field: &Field, index: usize, line: &mut [Block]) {
        match self.scheme.precision {
            Precision::Single => self.pack_as::<f32>(field, index, bytemuck::cast_slice_mut(line)),
            Precision::Double => self.pack_as::<f64>(field, index, bytemuck::cast_slice_mut(line)),
        }
        self.running(|| self.complete(line));
    }

    fn unpack(&self, line: &[Block], species: usize, values: &mut [f64]) {
        match self.scheme.precision {
            Precision::Single => self.unpack_as::<f32>(bytemuck::cast_slice(line), species, values),
            Precision::Double => self.unpack_as::<f64>(bytemuck::cast_slice(line), species, values),
        }
    }

    fn sweep(&self, rows: &mut [Line<Block>], blocking: Blocking, top: isize, stages: &[Stage]) {
        let segments =
            &self.variants[OVERLAPS.partition_point(|&overlap| overlap < blocking.block)];
        let (grid, reach) = (&self.scheme.grid, self.reach());
        let is_fixed = grid.is_fixed_along(grid.mesh.outer_axis());
        // Each step of the wavefront has a scratch of its own, which holds its coefficients.
        let scratch_words = self.scratch * blocking.depth;
        let mut memory =
            Zeros::new(scratch_words + if is_fixed { 2 * reach * self.line_words() } else { 0 });
        let (scratch, images) = memory.words().split_at_mut(scratch_words);
        for (scratch, stage) in
            scratch.chunks_mut(self.scratch).zip(&stages[..stages.len().min(blocking.depth)])
        {
            self.put_coefficients(stage, scratch);
        }
        // Away from the walls of a plane, a row of one segment needs nothing but its program.
        let (depth, count) = (blocking.depth, rows.len() - 2 * reach);
        let clear =
            [(reach * (depth - 1)) as isize, grid.mesh.outer_len() as isize - 2 * reach as isize];
        let [from, to] = match grid.boundary.has_walls() {
            true => clear.map(|front| (front - top).clamp(0, count as isize) as usize),
            false => [0, count],
        };
        let (table, to) = (bytemuck::cast_slice(&self.filled), to.max(from));
        self.running(|| {
            for (fronts, is_clear) in [(0..from, false), (from..to, true), (to..count, false)] {
                if let ([(_, program)], true) = (&segments[..], is_clear && !grid.mesh.is_solid()) {
                    let (fronts, scratch_words) = (fronts.clone(), self.scratch);
                    if program.run_wavefront(Wavefront {
                        rows,
                        fronts,
                        depth,
                        reach,
                        table,
                        scratch,
                        scratch_words,
                    }) {
                        continue;
                    }
                }
                each_update(fronts, depth, reach, |first, step| {
                    let index = top + (first + reach * (step + 1)) as isize;
                    let scratch = &mut scratch[step * self.scratch..];
                    self.step_line(&mut rows[first..], index, segments, images, scratch);
                });
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Boundary, Grid, Mesh, Stencil};
    use crate::model::tests::built_in;

    #[test]
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
    fn the_vectors_of_avx2_and_of_neon_get_machine_code() {
        #[cfg(target_arch = "x86_64")]
        if !(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")) {
            return;
        }
        let grid = Grid {
            mesh: Mesh::square(64),
            length: 64.0,
            stencil: Stencil::Five,
            boundary: Boundary::Periodic,
        };
        let scheme = Scheme::new(built_in("brusselator").into(), grid, 0);
        let words = if cfg!(target_arch = "aarch64") { 4 } else { 8 };
        assert!(!CompiledEquations::new(&scheme, words).table.format.is_interpreted());
    }
}
