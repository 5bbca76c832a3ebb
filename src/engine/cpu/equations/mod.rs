//! A step of forward Euler, or a Runge-Kutta stage, on the CPU for any equations. The equations are
//! compiled into programs, each of which steps one segment of a row.

mod layout;
mod lines;
mod plan;
mod segment;

use std::io;

use super::autotuner::Blocking;
use super::bands::{Line, RowKernel};
use super::stretches::Stretches;
use super::tape::{ConstantTable, Memory, Profiles, Program, VectorFormat, Wavefront, each_update};
use super::vector::{Block, Zeros, blocks};
use crate::discretise::{Passes, Stage};
use crate::domain::{Field, Precision, Stencil};
use crate::engine::Scheme;
use crate::expression::Instructions;
use crate::model::Parameters;
pub(super) use layout::Layout;
use plan::{RowSegment, SegmentPlan};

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

pub(super) struct CompiledEquations {
    scheme: Scheme,
    rates: Instructions,
    passes: Passes,
    reach: usize,
    stretches: Stretches,
    channels: usize,
    /// The number of rows of a slice that one program steps. Short rows are grouped, because a call
    /// costs as much as stepping a few vectors.
    rows_at_once: usize,
    /// The segments of a row, for each overlap and each pass.
    variants: Vec<Vec<Vec<RowSegment>>>,
    /// The words of scratch that any program needs.
    scratch: usize,
    /// For the walls across y and across z.
    beyond_wall: [Program; 2],
    /// For the adaptive scheme, the program that finds the fastest rates, and the places it takes.
    rate_search: Option<(Program, usize)>,
    table: ConstantTable,
    /// The table with the constants of the cell.
    filled: Vec<Block>,
    profiles: Profiles,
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
        let (rates, passes, reach) = (scheme.rates(merged), scheme.passes(), scheme.reach());
        let stretches = Stretches::padded(scheme.grid.mesh, format.lanes());
        let channels = scheme.species() * (1 + usize::from(scheme.is_adaptive()))
            + passes.auxiliaries.len()
            + passes.draws;
        let plans: Vec<_> = (0..passes.count())
            .map(|pass| SegmentPlan::new(scheme, (&rates, &passes), &stretches, channels, pass))
            .collect();
        let mut table = ConstantTable::new(format, scheme.constant_count(&rates));

        let one_place: usize =
            plans.iter().map(|plan| plan.segment(&mut table, 1, 1, [false; 2]).work()).sum();
        let most_places = (SEGMENT_OPERATIONS / one_place).max(1);
        // A segment reads up to two places of the next, so each has at least that many.
        let count = stretches.vectors.div_ceil(most_places).min(stretches.vectors / reach).max(1);
        let mut groups = (1..=most_places / stretches.vectors).rev();
        let rows_at_once = groups.find(|&rows| stretches.rows.is_multiple_of(rows)).unwrap_or(1);
        let overlaps = match format.is_interpreted() {
            true => &OVERLAPS[..1],
            // A single row is not tuned, since a call costs as much as its few vectors.
            false if scheme.grid.mesh.outer_len() == 1 => &OVERLAPS[2..3],
            false => &OVERLAPS,
        };
        let mut variants = vec![Vec::new(); overlaps.len()];
        for plan in &plans {
            let rows = plan.programs(&mut table, [rows_at_once, count], overlaps)?;
            variants.iter_mut().zip(rows).for_each(|(passes, row)| passes.push(row));
        }
        let plan = &plans[0];
        let [across_y, across_z] = [1, 2].map(|axis| {
            Program::new(&plan.beyond_wall(&mut table, axis), format, plan::COEFFICIENTS)
        });
        let beyond_wall = [across_y?, across_z?];
        let places = stretches.rows * stretches.vectors;
        let searched = (1..=most_places).rev().find(|&len| places.is_multiple_of(len)).unwrap_or(1);
        let search =
            scheme.is_adaptive().then(|| plan.fastest_rates(&mut table, searched)).transpose()?;
        let programs = variants.iter().flatten().flatten().map(|(_, program)| &**program);
        let programs = programs.chain(&search).chain(&beyond_wall).map(Program::scratch);
        let scratch = format.words * programs.fold(0, usize::max);
        Ok(Self {
            scheme: scheme.clone(),
            rates,
            passes,
            reach,
            stretches,
            channels,
            rows_at_once,
            variants,
            scratch,
            beyond_wall,
            rate_search: search.map(|program| (program, searched)),
            table,
            filled: Vec::new(),
            profiles: Profiles::default(),
            parameters: Parameters::default(),
            merged: merged.into(),
            cached: Vec::new(),
        })
    }

    /// The segments of each pass, with this many places interleaved.
    fn variant(&self, overlap: usize) -> &[Vec<RowSegment>] {
        &self.variants[OVERLAPS.partition_point(|&it| it < overlap)]
    }

    /// The program that steps a whole row of a plane, if nothing else is needed away from the walls.
    fn only_program(&self, overlap: usize) -> Option<&Program> {
        let is_simple = !self.scheme.grid.mesh.is_solid() && self.passes.draws == 0;
        match self.variant(overlap) {
            [segments] if is_simple && segments.len() == 1 => Some(&segments[0].1),
            _ => None,
        }
    }

    fn put_coefficients(&self, stage: &Stage, scratch: &mut [u32]) {
        let format = self.table.format;
        let vectors = scratch.chunks_mut(format.words);
        vectors
            .zip([stage.keep, stage.gain, stage.time])
            .for_each(|(vector, it)| format.splat(it, vector));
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
        self.reach
    }

    fn takes_stages(&self) -> bool {
        self.scheme.takes_stages()
    }

    fn passes(&self) -> usize {
        self.variants[0].len()
    }

    fn sweep_alone(&self, rows: &mut [Line<Block>], count: usize, stages: &[Stage]) -> bool {
        let [own, spare, ..] = rows else { return false };
        let (table, mut memory) = (bytemuck::cast_slice(&self.filled), Zeros::new(self.scratch));
        let (scratch, passes) = (memory.words(), self.variants[0].len());
        self.running(|| {
            for (step, segments) in (0..count).zip(self.variants[0].iter().cycle()) {
                if let Some(stage) = stages.get(step / passes).filter(|_| step % passes == 0) {
                    self.put_coefficients(stage, scratch);
                    self.draw_noise(own, 0, stage);
                }
                let (middle, written): (&[u32], &mut [u32]) =
                    (bytemuck::cast_slice(own), bytemuck::cast_slice_mut(spare));
                for &(place, ref program) in segments {
                    let (start, profiles) =
                        (place * self.place_words(), self.profiles_from(0, place));
                    let rows = [None, Some(&middle[start..]), None, None, None];
                    program.run(Memory {
                        written: &mut written[start..],
                        rows,
                        profiles,
                        table,
                        scratch,
                    });
                }
                std::mem::swap(own, spare);
            }
        });
        true
    }

    fn sweep_ring(
        &self,
        rows: &mut [Line<Block>],
        Blocking { block, depth }: Blocking,
        stages: &[Stage],
        done: usize,
    ) -> bool {
        let (reach, len) = (self.reach, self.scheme.grid.mesh.outer_len());
        let Some(program) = self.only_program(block).filter(|_| len >= 2 * reach) else {
            return false;
        };
        let (mut memory, mut is_done) = (Zeros::new(self.scratch * depth), false);
        let (table, scratch, scratch_words) =
            (bytemuck::cast_slice(&self.filled), memory.words(), self.scratch);
        for (stage, scratch) in stages.iter().skip(done).zip(scratch.chunks_mut(scratch_words)) {
            self.put_coefficients(stage, scratch);
        }
        self.running(|| {
            is_done = program.run_wavefront(Wavefront {
                rows,
                fronts: None,
                profiles: &self.profiles,
                top: 0,
                mesh_rows: len,
                depth,
                reach,
                table,
                scratch,
                scratch_words,
            });
        });
        if is_done {
            rows.rotate_left(2 * reach * depth);
            rows[..len].rotate_right(3 * reach * depth % len);
        }
        is_done
    }

    fn blank(&self) -> Line<Block> {
        blocks(self.line_words()).into()
    }

    fn load(&mut self, parameters: &Parameters) {
        if !self.takes_stages() {
            self.select_variant(parameters);
        }
        self.filled = self.table.filled(&self.scheme.constants(&self.rates, parameters));
        self.parameters = parameters.clone();
        self.load_profiles();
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

    fn sweep(
        &self,
        rows: &mut [Line<Block>],
        blocking: Blocking,
        top: isize,
        stages: &[Stage],
        done: usize,
    ) {
        let passes = self.variant(blocking.block);
        let (grid, reach) = (&self.scheme.grid, self.reach);
        let is_fixed = self.passes.has_odd_field(grid.mesh.outer_axis());
        let stage_of = |step: usize| stages.get((done + step) / passes.len());
        // Each step of the wavefront has a scratch of its own, which holds its coefficients.
        let scratch_words = self.scratch * blocking.depth;
        let mut memory =
            Zeros::new(scratch_words + if is_fixed { 2 * reach * self.line_words() } else { 0 });
        let (scratch, images) = memory.words().split_at_mut(scratch_words);
        for (step, scratch) in scratch.chunks_mut(self.scratch).enumerate() {
            stage_of(step).into_iter().for_each(|stage| self.put_coefficients(stage, scratch));
        }
        let (depth, count) = (blocking.depth, rows.len() - 2 * reach);
        let clear =
            [(reach * (depth - 1)) as isize, grid.mesh.outer_len() as isize - 2 * reach as isize];
        let [from, to] = match grid.outer_boundary().has_walls() {
            true => clear.map(|front| (front - top).clamp(0, count as isize) as usize),
            false => [0, count],
        };
        let (table, to) = (bytemuck::cast_slice(&self.filled), to.max(from));
        self.running(|| {
            for (fronts, is_clear) in [(0..from, false), (from..to, true), (to..count, false)] {
                if let Some(program) = self.only_program(blocking.block).filter(|_| is_clear) {
                    let (fronts, scratch_words) = (Some(fronts.clone()), self.scratch);
                    if program.run_wavefront(Wavefront {
                        rows,
                        fronts,
                        profiles: &self.profiles,
                        top,
                        mesh_rows: grid.mesh.outer_len(),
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
                    let pass = if passes.len() > 1 { (done + step) % passes.len() } else { 0 };
                    if self.passes.draws > 0
                        && pass == 0
                        && let Some(stage) = stage_of(step)
                    {
                        let index = grid.outer_boundary().fold(index, grid.mesh.outer_len());
                        self.draw_noise(&mut rows[first + reach], index, stage);
                    }
                    self.step_line(&mut rows[first..], index, &passes[pass], images, scratch);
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
            boundary: Boundary::Periodic.into(),
        };
        let scheme = Scheme::new(built_in("brusselator").into(), grid, 0);
        let words = if cfg!(target_arch = "aarch64") { 4 } else { 8 };
        assert!(!CompiledEquations::new(&scheme, words).table.format.is_interpreted());
    }
}
