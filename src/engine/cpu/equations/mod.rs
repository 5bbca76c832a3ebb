//! The CPU's time step for any equations. It is written as a tape of vector operations, which on
//! x86 becomes machine code when the engine is made. No compiler is needed.

mod interpreter;
#[cfg(target_arch = "x86_64")]
mod registers;
mod segment;
mod tape;
mod writer;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::io;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::bands::{Kernel, Line};
use super::race::Shape;
use super::stretches::Stretches;
use crate::domain::{Field, Stencil};
use crate::engine::Scheme;
use crate::expression::{Inputs, Instructions};
use crate::model::Parameters;
use interpreter::Interpreter;
use segment::Plan;
use tape::{Memory, Tape};
use writer::Table;

/// A segment is unrolled to about this many operations. With their loads, the cache of decoded ones
/// holds them.
const SEGMENT_OPERATIONS: usize = 1200;

/// How many places of a row may be in the works at once. The best depends on the registers.
const OVERLAPS: [usize; 4] = [1, 2, 3, 5];

/// A species' own linear term is merged into its Laplacian if it is at least this share of it. The
/// merged weight, which is near 4, then keeps the term's factor to 1e-5.
const LEAST_MERGED: f64 = 1.0 / 80.0;

/// A cache line, which no vector then straddles.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Block([f32; 16]);

fn blocks(floats: usize) -> Vec<Block> {
    vec![Block::zeroed(); floats.div_ceil(16)]
}

enum Program {
    #[cfg(target_arch = "x86_64")]
    Native(x86::MachineCode),
    Interpreted(Interpreter),
}

impl Program {
    fn new(tape: &Tape, lanes: usize, reserved: usize) -> io::Result<Self> {
        #[cfg(target_arch = "x86_64")]
        if lanes != interpreter::LANES {
            return x86::MachineCode::new(tape, lanes, reserved).map(Self::Native);
        }
        match lanes {
            interpreter::LANES => Ok(Self::Interpreted(Interpreter::new(tape, reserved))),
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    fn scratch(&self) -> usize {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Native(code) => code.scratch,
            Self::Interpreted(interpreter) => interpreter.scratch,
        }
    }

    #[inline(always)]
    fn run(&self, memory: Memory) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Native(code) => code.run(memory),
            Self::Interpreted(interpreter) => interpreter.run(memory),
        }
    }
}

/// The float of a row at which a stretch of it starts, and the program that steps it.
type Segment = (usize, Arc<Program>);

pub(super) struct Equations {
    scheme: Scheme,
    rates: Instructions,
    stretches: Stretches,
    channels: usize,
    /// The segments of a row, for each overlap.
    variants: Vec<Vec<Segment>>,
    /// The floats of scratch that any program needs.
    scratch: usize,
    beyond_wall: Program,
    table: Vec<Block>,
    parameters: Parameters,
    /// The species for which this code merges two terms, and the code for cells that differ in that.
    merged: Vec<bool>,
    spares: Vec<Self>,
}

impl Equations {
    /// With machine code for vectors of so many `lanes` if that can be had, and else interpreted.
    pub fn new(scheme: &Scheme, lanes: usize) -> Self {
        let merged = vec![false; scheme.species()];
        Self::with_lanes(scheme, lanes, &merged).unwrap_or_else(|error| {
            if error.kind() != io::ErrorKind::Unsupported {
                log::warn!("cannot make machine code ({error}), so the equations step more slowly");
            }
            Self::with_lanes(scheme, interpreter::LANES, &merged)
                .expect("any tape can be interpreted")
        })
    }

    fn with_lanes(scheme: &Scheme, lanes: usize, merged: &[bool]) -> io::Result<Self> {
        let rates = scheme.rates(true, merged);
        let stretches = Stretches::padded(scheme.grid.mesh.nx, lanes);
        let channels = scheme.species() + rates.profiles.len();
        let plan = Plan { grid: &scheme.grid, rates: &rates, stretches: &stretches, channels };
        let constants = scheme.constant_count(&rates);
        let mut table = Table { lanes, constants, fixed: Vec::new() };

        let one_place = plan.segment(&mut table, 1, [false; 2]).work();
        let count = stretches.vectors.div_ceil((SEGMENT_OPERATIONS / one_place).max(1));
        let len = stretches.vectors.div_ceil(count);
        let overlaps = if lanes == interpreter::LANES { &OVERLAPS[..1] } else { &OVERLAPS };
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
                        Program::new(&tape.interleaved(channels, overlap), lanes, plan.carried())?
                            .into()
                    }
                    None => segments[segments.len() - 1].1.clone(),
                };
                segments.push((first * channels * lanes, program));
            }
        }
        let beyond_wall = Program::new(&plan.beyond_wall(&mut table), lanes, 0)?;
        let programs = variants.iter().flatten().map(|(_, program)| program.scratch());
        let scratch = lanes * programs.fold(beyond_wall.scratch(), usize::max);

        let fixed = table.fixed.concat();
        let mut table = blocks(constants * lanes + fixed.len());
        bytemuck::cast_slice_mut(&mut table)[constants * lanes..][..fixed.len()]
            .copy_from_slice(&fixed);
        Ok(Self {
            scheme: scheme.clone(),
            rates,
            stretches,
            channels,
            variants,
            scratch,
            beyond_wall,
            table,
            parameters: Parameters::default(),
            merged: merged.into(),
            spares: Vec::new(),
        })
    }

    /// Changes to the code that suits this cell.
    fn suit(&mut self, parameters: &Parameters) {
        let ratios = self.rates.ratios.at(&Inputs::of(&parameters.values));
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
            None => Self::with_lanes(&self.scheme, self.stretches.lanes, &merged)
                .expect("such code was made before"),
        };
        spares.push(std::mem::replace(self, suited));
        self.spares = spares;
    }

    fn row_floats(&self) -> usize {
        self.stretches.vectors * self.channels * self.stretches.lanes
    }

    /// Steps the middle one of three rows, which lies at `y` before folding, and writes over the first.
    #[inline(always)]
    fn step_row(
        &self,
        rows: &mut [Line<Block>],
        y: isize,
        segments: &[Segment],
        image: &mut [f32],
        scratch: &mut [f32],
    ) {
        let [first, middle, last, ..] = rows else { unreachable!("a step has three rows") };
        let written: &mut [f32] = bytemuck::cast_slice_mut(first);
        let [middle, last] = [middle, last].map(|row| bytemuck::cast_slice(row));
        let table = bytemuck::cast_slice(&self.table);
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
        [middle, last]: [&'a [f32]; 2],
        y: isize,
        image: &'a mut [f32],
        scratch: &mut [f32],
    ) -> [Option<&'a [f32]>; 3] {
        let grid = &self.scheme.grid;
        let ny = grid.mesh.ny;
        let mut rows = [None, Some(middle), Some(last)];
        if grid.boundary.is_mirrored(y, ny) {
            rows.reverse();
        }
        let wall = [0, ny - 1].iter().position(|&edge| edge == grid.boundary.fold(y, ny));
        if let Some(wall) = wall.filter(|_| grid.is_fixed_along(1)) {
            let table = bytemuck::cast_slice(&self.table);
            for start in (0..self.row_floats()).step_by(self.channels * self.stretches.lanes) {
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
        blocks(self.row_floats()).into()
    }

    fn load(&mut self, parameters: &Parameters) {
        self.suit(parameters);
        let constants = self.scheme.constants(&self.rates, parameters);
        let table: &mut [f32] = bytemuck::cast_slice_mut(&mut self.table);
        for (vector, constant) in table.chunks_mut(self.stretches.lanes).zip(constants) {
            vector.fill(constant);
        }
        self.parameters = parameters.clone();
    }

    fn pack(&self, field: &Field, y: usize, row: &mut [Block]) {
        let (lanes, nx) = (self.stretches.lanes, field.mesh.nx);
        let row: &mut [f32] = bytemuck::cast_slice_mut(row);
        let inputs = Inputs::of(&self.parameters.values);
        for (place, vectors) in
            row.chunks_mut(self.channels * lanes).take(self.stretches.vectors).enumerate()
        {
            for lane in 0..lanes {
                let point = y * nx + self.stretches.x_at(place, lane);
                let profiles = match self.rates.profiles.len() {
                    0 => Vec::new(),
                    _ => self
                        .rates
                        .profiles
                        .at(&Inputs { position: self.scheme.grid.position(point), ..inputs }),
                };
                let species = field.each_species().map(|values| values[point]);
                for (channel, value) in
                    species.chain(profiles.into_iter().map(|value| value as f32)).enumerate()
                {
                    vectors[channel * lanes + lane] = value;
                }
            }
        }
    }

    fn unpack(&self, row: &[Block], species: usize, values: &mut [f32]) {
        let row: &[f32] = bytemuck::cast_slice(row);
        let lanes = self.stretches.lanes;
        self.stretches
            .unpack(values, |place, lane| row[(place * self.channels + species) * lanes + lane]);
    }

    fn sweep(&self, rows: &mut [Line<Block>], shape: Shape, top: isize) {
        let segments = &self.variants[OVERLAPS.partition_point(|&overlap| overlap < shape.block)];
        let mut scratch = blocks(self.scratch);
        let mut image =
            blocks(if self.scheme.grid.is_fixed_along(1) { self.row_floats() } else { 0 });
        let [scratch, image] =
            [&mut scratch, &mut image].map(|blocks| bytemuck::cast_slice_mut(blocks));
        let mut wavefront = || {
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
        };
        match self.beyond_wall {
            #[cfg(target_arch = "x86_64")]
            Program::Native(_) => x86::with_vector_state(wavefront),
            Program::Interpreted(_) => wavefront(),
        }
    }
}
