//! Gray-Scott's own time step, with its constants folded. Where there are registers enough, each
//! pass along x updates a block of rows together, which shares their loads.
//!
//! Every sum is symmetric in x and in y. A mirrored or repeated point therefore gets the very bits
//! of its original, and results do not depend on how rows and steps are grouped.

mod pair;
#[cfg(test)]
mod tests;

use pulp::Simd;

use super::bands::{Kernel, Line};
use super::race::Shape;
use super::stretches::Stretches;
use super::vector::{Real, Vector, once};
use crate::domain::{Field, Grid, Stencil};
use crate::engine::coefficients::{Coefficients, is_incremental};
use crate::model::Parameters;
use pair::Pair;

pub(super) struct GrayScott<S: Simd, T: Real> {
    simd: S,
    coefficients: Coefficients,
    grid: Grid,
    stretches: Stretches,
    ends: Ends<S, T>,
}

/// Which lanes need more than their neighbour's end point when stretches meet.
#[derive(Clone, Copy)]
struct Ends<S: Simd, T: Real> {
    short: Option<T::Mask<S>>,
    /// The lanes at the west and east walls.
    walls: Option<[T::Mask<S>; 2]>,
}

impl<S: Simd, T: Real> GrayScott<S, T> {
    const ROOMY: bool = S::REGISTER_COUNT >= 32;

    pub fn new(simd: S, grid: &Grid) -> Self {
        let stretches = Stretches::continued(grid, Vector::<S, T>::LANES);
        let mask = |lanes| T::mask(simd, lanes);
        let ends = Ends {
            short: (stretches.short_lanes > 0).then(|| mask(0..stretches.short_lanes)),
            walls: grid
                .boundary
                .has_walls()
                .then(|| [mask(0..1), mask(stretches.lanes - 1..stretches.lanes)]),
        };
        Self { simd, coefficients: Coefficients::default(), grid: *grid, stretches, ends }
    }

    fn sweep_in_form<const INCREMENTAL: bool>(&self, rows: &mut [Line<Pair<S, T>>], shape: Shape) {
        let Shape { block, depth } = shape;
        match (self.grid.stencil, block) {
            (Stencil::Five, 4) if Self::ROOMY => {
                self.wavefront::<4, false, INCREMENTAL>(rows, depth)
            }
            (Stencil::Five, 2) if Self::ROOMY => {
                self.wavefront::<2, false, INCREMENTAL>(rows, depth)
            }
            (Stencil::Five, _) => self.wavefront::<1, false, INCREMENTAL>(rows, depth),
            (Stencil::Nine, 2) if Self::ROOMY => {
                self.wavefront::<2, true, INCREMENTAL>(rows, depth)
            }
            (Stencil::Nine, _) => self.wavefront::<1, true, INCREMENTAL>(rows, depth),
        }
    }

    fn wavefront<const BLOCK: usize, const NINE: bool, const INCREMENTAL: bool>(
        &self,
        rows: &mut [Line<Pair<S, T>>],
        steps: usize,
    ) {
        self.simd.vectorize(once(
            #[inline(always)]
            || {
                let step = Step::<S, T, NINE, INCREMENTAL>::new(self);
                let outputs = rows.len() - 2;
                for front in (0..outputs).step_by(BLOCK) {
                    let end = (front + BLOCK).min(outputs);
                    for lag in (0..end.min(2 * steps)).step_by(2) {
                        if BLOCK == 1 || (lag <= front && end == front + BLOCK) {
                            step.block::<BLOCK>(&mut rows[front - lag..]);
                        } else {
                            for row in front.saturating_sub(lag)..end - lag {
                                step.block::<1>(&mut rows[row..]);
                            }
                        }
                    }
                }
            },
        ));
    }
}

impl<S: Simd, T: Real> Kernel for GrayScott<S, T> {
    type Element = Pair<S, T>;

    /// Those that fit in the registers. With 16 of them, even two rows would spill.
    fn blocks(&self) -> &'static [usize] {
        match self.grid.stencil {
            _ if !Self::ROOMY => &[1],
            Stencil::Five => &[1, 2, 4],
            Stencil::Nine => &[1, 2],
        }
    }

    fn blank(&self) -> Line<Pair<S, T>> {
        vec![Pair::splat(self.simd, [0.0; 2]); self.stretches.vectors].into()
    }

    fn load(&mut self, parameters: &Parameters) {
        self.coefficients = Coefficients::new(&self.grid, parameters, T::PRECISION);
    }

    fn pack(&self, field: &Field, y: usize, row: &mut [Pair<S, T>]) {
        let [u, v] = [0, 1].map(|species| &field.species(species)[y * field.mesh.nx..]);
        for (vector, pair) in row.iter_mut().enumerate() {
            for lane in 0..Vector::<S, T>::LANES {
                let x = self.stretches.x_at(vector, lane);
                pair.u.lanes_mut()[lane] = T::of(u[x]);
                pair.v.lanes_mut()[lane] = T::of(v[x]);
            }
        }
    }

    fn unpack(&self, row: &[Pair<S, T>], species: usize, values: &mut [f64]) {
        match species {
            0 => self.stretches.unpack(values, |vector, lane| row[vector].u.lanes()[lane].into()),
            _ => self.stretches.unpack(values, |vector, lane| row[vector].v.lanes()[lane].into()),
        }
    }

    fn sweep(&self, rows: &mut [Line<Pair<S, T>>], shape: Shape, _top: isize) {
        match is_incremental(self.coefficients.dt) {
            false => self.sweep_in_form::<false>(rows, shape),
            true => self.sweep_in_form::<true>(rows, shape),
        }
    }
}

/// One form of the time step, with its constants in registers.
struct Step<S: Simd, T: Real, const NINE: bool, const INCREMENTAL: bool> {
    spread: Pair<S, T>,
    keep: Pair<S, T>,
    source: Pair<S, T>,
    dt: Vector<S, T>,
    four: Vector<S, T>,
    ends: Ends<S, T>,
}

/// The rows that a block reads: it writes all but the last two.
struct Window<'a, S: Simd, T: Real, const BLOCK: usize> {
    written: [&'a mut [Pair<S, T>]; BLOCK],
    below: [&'a [Pair<S, T>]; 2],
}

impl<S: Simd, T: Real, const BLOCK: usize> Window<'_, S, T, BLOCK> {
    /// With a constant `len`, nothing within the part needs a bounds check.
    #[inline(always)]
    fn part(&mut self, start: usize, len: usize) -> Window<'_, S, T, BLOCK> {
        Window {
            written: self.written.each_mut().map(|row| &mut row[start..][..len]),
            below: self.below.map(|row| &row[start..][..len]),
        }
    }

    #[inline(always)]
    fn get(&self, row: usize, vector: usize) -> Pair<S, T> {
        if row < BLOCK { self.written[row][vector] } else { self.below[row - BLOCK][vector] }
    }
}

impl<S: Simd, T: Real, const NINE: bool, const INCREMENTAL: bool> Step<S, T, NINE, INCREMENTAL> {
    #[inline(always)]
    fn new(kernel: &GrayScott<S, T>) -> Self {
        let (simd, folded) = (kernel.simd, &kernel.coefficients);
        Self {
            spread: Pair::splat(simd, folded.spread),
            keep: Pair::splat(simd, folded.keep),
            source: Pair::splat(simd, folded.source),
            dt: Vector::splat(simd, T::of(folded.dt)),
            four: Vector::splat(simd, T::of(4.0)),
            ends: kernel.ends,
        }
    }

    /// Steps rows 1 to `BLOCK` and writes them over rows 0 to `BLOCK - 1`.
    #[inline(always)]
    fn block<const BLOCK: usize>(&self, rows: &mut [Line<Pair<S, T>>]) {
        let vectors = rows[0].len();
        let (written, below) = rows.split_first_chunk_mut::<BLOCK>().expect("rows for a block");
        let mut window = Window {
            written: written.each_mut().map(|row| &mut row[..vectors]),
            below: [&below[0][..vectors], &below[1][..vectors]],
        };
        let mut here = self.sides(&window, 0);
        let [mut west, beyond] = self.beyond_ends(&window, vectors, here);
        // Runs of a constant length are unrolled, which lets the sides rotate by renaming.
        let (mut start, run) = (0, if BLOCK == 1 { 8 } else { 4 });
        while vectors - start > run {
            [west, here] = self.slide(&mut window.part(start, run + 1), run, [west, here]);
            start += run;
        }
        // The first arm is the second with a constant length, for the usual meshes.
        [west, here] = match vectors - start {
            left if left == run => self.slide(&mut window.part(start, run), run - 1, [west, here]),
            left => self.slide(&mut window.part(start, left), left - 1, [west, here]),
        };
        self.update(&mut window, vectors - 1, [west, here, beyond]);
    }

    /// Updates the first `count` vectors of each row. Takes the sides of the vector before them and
    /// of their first, and returns the same for the vectors that follow.
    #[inline(always)]
    fn slide<const BLOCK: usize>(
        &self,
        window: &mut Window<S, T, BLOCK>,
        count: usize,
        [mut west, mut here]: [[Pair<S, T>; BLOCK]; 2],
    ) -> [[Pair<S, T>; BLOCK]; 2] {
        for vector in 0..count {
            let east = self.sides(window, vector + 1);
            self.update(window, vector, [west, here, east]);
            (west, here) = (here, east);
            if NINE && !GrayScott::<S, T>::ROOMY {
                // Stops the compiler from mixing one vector's work with the next's, which spills.
                std::hint::black_box(());
            }
        }
        [west, here]
    }

    /// What one vector of each row adds to the sums of its east and west neighbours.
    #[inline(always)]
    fn sides<const BLOCK: usize>(
        &self,
        window: &Window<S, T, BLOCK>,
        vector: usize,
    ) -> [Pair<S, T>; BLOCK] {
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
        window: &Window<S, T, BLOCK>,
        vectors: usize,
        first: [Pair<S, T>; BLOCK],
    ) -> [[Pair<S, T>; BLOCK]; 2] {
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
        [west, east]
    }

    #[inline(always)]
    fn update<const BLOCK: usize>(
        &self,
        window: &mut Window<S, T, BLOCK>,
        vector: usize,
        [west, here, east]: [[Pair<S, T>; BLOCK]; 3],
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
    fn react(&self, Pair { u, v }: Pair<S, T>, sum: Pair<S, T>) -> Pair<S, T> {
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
