//! One pass along x, which steps a block of rows.

use pulp::Simd;

use super::pair::Pair;
use crate::domain::Grid;
use crate::engine::coefficients::Coefficients;
use crate::engine::cpu::bands::Line;
use crate::engine::cpu::vector::{Real, Vector};

/// One form of the time step, for a stencil of so many `POINTS`, with its constants in registers.
pub(super) struct GrayScottStep<S: Simd, T: Real, const POINTS: u8, const INCREMENTAL: bool> {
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
    /// In a solid, whose block is one row, the two beside that row in its own slice.
    across: [&'a [Pair<S, T>]; 2],
}

impl<S: Simd, T: Real, const BLOCK: usize> Window<'_, S, T, BLOCK> {
    /// With a constant `len`, nothing within the part needs a bounds check.
    #[inline(always)]
    fn part(&mut self, start: usize, len: usize) -> Window<'_, S, T, BLOCK> {
        Window {
            written: self.written.each_mut().map(|row| &mut row[start..][..len]),
            below: self.below.map(|row| &row[start..][..len]),
            across: self.across.map(|row| &row[start..][..len]),
        }
    }

    #[inline(always)]
    fn get(&self, row: usize, vector: usize) -> Pair<S, T> {
        if row < BLOCK { self.written[row][vector] } else { self.below[row - BLOCK][vector] }
    }
}

impl<S: Simd, T: Real, const POINTS: u8, const INCREMENTAL: bool>
    GrayScottStep<S, T, POINTS, INCREMENTAL>
{
    #[inline(always)]
    pub fn new(simd: S, folded: &Coefficients, ends: Ends<S, T>) -> Self {
        Self {
            spread: Pair::splat(simd, folded.spread),
            keep: Pair::splat(simd, folded.keep),
            source: Pair::splat(simd, folded.source),
            dt: Vector::splat(simd, T::of(folded.dt)),
            four: Vector::splat(simd, T::of(4.0)),
            ends,
        }
    }

    /// Steps rows 1 to `BLOCK` and writes them over rows 0 to `BLOCK - 1`.
    #[inline(always)]
    pub fn block<const BLOCK: usize>(&self, rows: &mut [Line<Pair<S, T>>]) {
        let vectors = rows[0].len();
        let (written, below) = rows.split_first_chunk_mut::<BLOCK>().expect("rows for a block");
        let below = [&below[0][..vectors], &below[1][..vectors]];
        let written = written.each_mut().map(|row| &mut row[..vectors]);
        self.pass(Window { written, below, across: below }, vectors);
    }

    /// Steps the second of a solid's `slices`, row by row, and writes it over the first.
    #[inline(always)]
    pub fn slice(&self, slices: &mut [Line<Pair<S, T>>], grid: &Grid, vectors: usize) {
        // A solid's rows are short, so a length that is known saves much.
        match vectors {
            4 => self.rows_of_slice(slices, grid, 4),
            8 => self.rows_of_slice(slices, grid, 8),
            other => self.rows_of_slice(slices, grid, other),
        }
    }

    #[inline(always)]
    fn rows_of_slice(&self, slices: &mut [Line<Pair<S, T>>], grid: &Grid, vectors: usize) {
        let [written, middle, last, ..] = slices else { unreachable!("a step has three slices") };
        let ny = grid.mesh.ny;
        let [before_first, after_last] = [-1, ny as isize].map(|y| grid.boundary[1].fold(y, ny));
        let mut following = middle.chunks_exact(vectors);
        let row = |y: usize| &middle[y * vectors..][..vectors];
        let (mut south, mut here, beyond) = (row(before_first), row(0), row(after_last));
        following.next();
        for (written, last) in written.chunks_exact_mut(vectors).zip(last.chunks_exact(vectors)) {
            let north = following.next().unwrap_or(beyond);
            let across = [&south[..vectors], &north[..vectors]];
            self.pass(
                Window { written: [written], below: [&here[..vectors], last], across },
                vectors,
            );
            (south, here) = (here, north);
        }
    }

    /// Goes once along x.
    #[inline(always)]
    fn pass<const BLOCK: usize>(&self, mut window: Window<S, T, BLOCK>, vectors: usize) {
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
            if POINTS == 9 && !has_many_registers::<S>() {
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
            if POINTS == 9 {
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
            window.written[row][vector] = if POINTS == 9 {
                self.react(window.get(row + 1, vector), here[row].scale_add(self.four, horizontal))
            } else {
                let above = if row > 0 { here[row - 1] } else { window.get(0, vector) };
                let below =
                    if row + 1 < BLOCK { here[row + 1] } else { window.get(row + 2, vector) };
                let mut sum = horizontal.add(above.add(below));
                if POINTS == 7 {
                    sum = sum.add(window.across[0][vector].add(window.across[1][vector]));
                }
                self.react(here[row], sum)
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

/// Which lanes need more than their neighbour's end point when stretches meet.
#[derive(Clone, Copy)]
pub(super) struct Ends<S: Simd, T: Real> {
    pub short: Option<T::Mask<S>>,
    /// The lanes at the west and east walls.
    pub walls: Option<[T::Mask<S>; 2]>,
}

pub(super) const fn has_many_registers<S: Simd>() -> bool {
    S::REGISTER_COUNT >= 32
}
