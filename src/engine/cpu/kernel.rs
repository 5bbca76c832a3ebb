//! The SIMD time step, in place and several steps at a time.
//!
//! A step writes each new row over the old row above it, so n rows become n - 2 and the working
//! set is one copy of the cell. Successive steps follow one another down the rows as a wavefront,
//! two rows apart, and so find their input in the L1 cache. Each pass along x updates a block of
//! rows together, which shares their loads.
//!
//! Every sum is symmetric in x and in y. A mirrored or repeated point therefore gets the very bits
//! of its original, and results do not depend on how rows and steps are grouped.

use std::ops::Range;

use pulp::Simd;

use super::row::{Layout, Pair, Row};
use super::vector::{Vector, once};
use crate::engine::coefficients::Coefficients;
use crate::model::{Boundary, Grid, Stencil};

pub(super) struct Kernel<S: Simd> {
    simd: S,
    coefficients: Coefficients,
    stencil: Stencil,
    has_long_rows: bool,
    ends: Ends<S>,
}

/// Which lanes need more than their neighbour's end point when stretches meet.
#[derive(Clone, Copy)]
struct Ends<S: Simd> {
    short: Option<S::m32s>,
    /// The lanes at the west and east walls.
    walls: Option<[S::m32s; 2]>,
}

impl<S: Simd> Kernel<S> {
    pub fn new(simd: S, grid: &Grid, layout: &Layout, coefficients: Coefficients) -> Self {
        let mask = |lanes: Range<usize>| {
            simd.mask_between_m32s(lanes.start as u32, lanes.end as u32).mask()
        };
        let ends = Ends {
            short: (layout.short_lanes > 0).then(|| mask(0..layout.short_lanes)),
            walls: (grid.boundary == Boundary::Neumann)
                .then(|| [mask(0..1), mask(layout.lanes - 1..layout.lanes)]),
        };
        Self { simd, coefficients, stencil: grid.stencil, has_long_rows: layout.is_long(), ends }
    }

    /// Takes `steps` steps in one wavefront. The result is the first `rows.len() - 2 steps` rows.
    pub fn sweep(&self, rows: &mut [Row<S>], steps: usize) {
        // Four rows of the 5-point stencil, or two of the 9-point one, need 32 registers.
        let roomy = S::REGISTER_COUNT >= 32;
        let tall = roomy && self.has_long_rows;
        match (self.stencil, self.coefficients.incremental == 1) {
            (Stencil::Five, false) if tall => self.wavefront::<4, false, false>(rows, steps),
            (Stencil::Five, true) if tall => self.wavefront::<4, false, true>(rows, steps),
            (Stencil::Five, false) => self.wavefront::<2, false, false>(rows, steps),
            (Stencil::Five, true) => self.wavefront::<2, false, true>(rows, steps),
            (Stencil::Nine, false) if roomy => self.wavefront::<2, true, false>(rows, steps),
            (Stencil::Nine, true) if roomy => self.wavefront::<2, true, true>(rows, steps),
            (Stencil::Nine, false) => self.wavefront::<1, true, false>(rows, steps),
            (Stencil::Nine, true) => self.wavefront::<1, true, true>(rows, steps),
        }
    }

    fn wavefront<const BLOCK: usize, const NINE: bool, const INCREMENTAL: bool>(
        &self,
        rows: &mut [Row<S>],
        steps: usize,
    ) {
        self.simd.vectorize(once(
            #[inline(always)]
            || {
                let step = Step::<S, NINE, INCREMENTAL>::new(self);
                let outputs = rows.len() - 2;
                for front in (0..outputs).step_by(BLOCK) {
                    for lag in (0..steps).map(|stage| 2 * stage) {
                        let first = front.saturating_sub(lag);
                        let end = (front + BLOCK).min(outputs).saturating_sub(lag);
                        if end - first == BLOCK {
                            step.block::<BLOCK>(&mut rows[first..]);
                        } else {
                            for row in first..end {
                                step.block::<1>(&mut rows[row..]);
                            }
                        }
                    }
                }
            },
        ));
    }
}

/// One form of the time step, with its constants in registers.
struct Step<S: Simd, const NINE: bool, const INCREMENTAL: bool> {
    spread: Pair<S>,
    keep: Pair<S>,
    source: Pair<S>,
    dt: Vector<S>,
    four: Vector<S>,
    ends: Ends<S>,
}

/// The rows that a block reads: it writes all but the last two.
struct Window<'a, S: Simd, const BLOCK: usize> {
    written: [&'a mut [Pair<S>]; BLOCK],
    below: [&'a [Pair<S>]; 2],
}

impl<S: Simd, const BLOCK: usize> Window<'_, S, BLOCK> {
    #[inline(always)]
    fn get(&self, row: usize, vector: usize) -> Pair<S> {
        if row < BLOCK { self.written[row][vector] } else { self.below[row - BLOCK][vector] }
    }
}

impl<S: Simd, const NINE: bool, const INCREMENTAL: bool> Step<S, NINE, INCREMENTAL> {
    #[inline(always)]
    fn new(kernel: &Kernel<S>) -> Self {
        let (simd, folded) = (kernel.simd, &kernel.coefficients);
        Self {
            spread: Pair::splat(simd, folded.u_spread, folded.v_spread),
            keep: Pair::splat(simd, folded.u_keep, folded.v_keep),
            source: Pair::splat(simd, folded.u_source, folded.v_source),
            dt: Vector::splat(simd, folded.dt),
            four: Vector::splat(simd, 4.0),
            ends: kernel.ends,
        }
    }

    /// Steps rows 1 to `BLOCK` and writes them over rows 0 to `BLOCK - 1`.
    #[inline(always)]
    fn block<const BLOCK: usize>(&self, rows: &mut [Row<S>]) {
        let vectors = rows[0].len();
        let (written, below) = rows.split_first_chunk_mut::<BLOCK>().expect("rows for a block");
        let mut window = Window {
            written: written.each_mut().map(|row| &mut row[..vectors]),
            below: [&below[0][..vectors], &below[1][..vectors]],
        };
        let mut here = self.sides(&window, 0);
        let (mut west, beyond) = self.beyond_ends(&window, vectors, here);
        let mut vector = 0;
        // Three vectors an iteration let the sides rotate by renaming instead of by copying.
        while vector < vectors.saturating_sub(3) {
            let east = self.slide(&mut window, vector, west, here);
            west = self.slide(&mut window, vector + 1, here, east);
            here = self.slide(&mut window, vector + 2, east, west);
            vector += 3;
        }
        for vector in vector..vectors - 1 {
            (west, here) = (here, self.slide(&mut window, vector, west, here));
        }
        self.update(&mut window, vectors - 1, [west, here, beyond]);
    }

    /// Updates one vector of each row, and returns the sides of the next.
    #[inline(always)]
    fn slide<const BLOCK: usize>(
        &self,
        window: &mut Window<S, BLOCK>,
        vector: usize,
        west: [Pair<S>; BLOCK],
        here: [Pair<S>; BLOCK],
    ) -> [Pair<S>; BLOCK] {
        let east = self.sides(window, vector + 1);
        self.update(window, vector, [west, here, east]);
        east
    }

    /// What one vector of each row adds to the sums of its east and west neighbours.
    #[inline(always)]
    fn sides<const BLOCK: usize>(
        &self,
        window: &Window<S, BLOCK>,
        vector: usize,
    ) -> [Pair<S>; BLOCK] {
        let mut sides = [self.keep; BLOCK];
        for (row, side) in sides.iter_mut().enumerate() {
            *side = window.get(row + 1, vector);
            if NINE {
                let vertical = window.get(row, vector).add(window.get(row + 2, vector));
                *side = side.scale_add(self.four, vertical);
            }
        }
        sides
    }

    /// The sides that lie west of the first vector and east of the last, in neighbouring lanes.
    #[inline(always)]
    fn beyond_ends<const BLOCK: usize>(
        &self,
        window: &Window<S, BLOCK>,
        vectors: usize,
        first: [Pair<S>; BLOCK],
    ) -> ([Pair<S>; BLOCK], [Pair<S>; BLOCK]) {
        let last = self.sides(window, vectors - 1);
        let (mut west, mut east) = (last, first);
        for row in 0..BLOCK {
            east[row] = first[row].next_lane();
        }
        if let Some(short) = self.ends.short {
            let (second, next_to_last) = (self.sides(window, 1), self.sides(window, vectors - 2));
            for row in 0..BLOCK {
                west[row] = west[row].replace(short, next_to_last[row]);
                east[row] = east[row].replace(short, second[row].next_lane());
            }
        }
        for side in &mut west {
            *side = side.previous_lane();
        }
        if let Some([west_wall, east_wall]) = self.ends.walls {
            for row in 0..BLOCK {
                west[row] = west[row].replace(west_wall, first[row]);
                east[row] = east[row].replace(east_wall, last[row]);
            }
        }
        (west, east)
    }

    #[inline(always)]
    fn update<const BLOCK: usize>(
        &self,
        window: &mut Window<S, BLOCK>,
        vector: usize,
        [west, here, east]: [[Pair<S>; BLOCK]; 3],
    ) {
        for row in 0..BLOCK {
            let horizontal = west[row].add(east[row]);
            window.written[row][vector] = if NINE {
                self.react(window.get(row + 1, vector), here[row].scale_add(self.four, horizontal))
            } else {
                let above = if row > 0 { here[row - 1] } else { window.get(0, vector) };
                let below =
                    if row + 1 < BLOCK { here[row + 1] } else { window.get(row + 2, vector) };
                self.react(here[row], horizontal.add(above.add(below)))
            };
        }
    }

    /// The reaction terms, and the step as [`Coefficients`] writes it.
    #[inline(always)]
    fn react(&self, Pair { u, v }: Pair<S>, sum: Pair<S>) -> Pair<S> {
        let timed_v = if INCREMENTAL { v * self.dt } else { v };
        let u_rate = timed_v.negated_mul_add(v, self.keep.u);
        let v_rate = timed_v.mul_add(u, self.keep.v);
        let result = Pair {
            u: u_rate.mul_add(u, sum.u.mul_add(self.spread.u, self.source.u)),
            v: v_rate.mul_add(v, sum.v.mul_add(self.spread.v, self.source.v)),
        };
        if INCREMENTAL { result.add(Pair { u, v }) } else { result }
    }
}
