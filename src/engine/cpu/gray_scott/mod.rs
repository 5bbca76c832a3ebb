//! Gray-Scott's own time step, with its constants folded. Where there are registers enough, each
//! pass along x updates a block of rows together, which shares their loads.
//!
//! Every sum is symmetric along each axis. A mirrored or repeated point therefore gets the very bits
//! of its original, and results do not depend on how rows and steps are grouped.

mod pair;
mod step;
#[cfg(test)]
mod tests;

use pulp::Simd;

use super::autotuner::Blocking;
use super::bands::{Line, RowKernel};
use super::stretches::Stretches;
use super::vector::{Real, Vector};
use crate::discretise::Stage;
use crate::domain::{Field, Grid, Stencil, once};
use crate::engine::coefficients::{Coefficients, is_incremental};
use crate::expression::Formulas;
use crate::model::Parameters;
use pair::Pair;
use step::{Ends, GrayScottStep, has_many_registers};

pub(super) struct HandWritten<S: Simd, T: Real> {
    simd: S,
    form: Formulas,
    coefficients: Coefficients,
    grid: Grid,
    stretches: Stretches,
    ends: Ends<S, T>,
}

impl<S: Simd, T: Real> HandWritten<S, T> {
    pub fn new(simd: S, grid: &Grid, form: &Formulas) -> Self {
        let stretches = Stretches::continued(grid, Vector::<S, T>::LANES);
        let mask = |lanes| T::mask(simd, lanes);
        let ends = Ends {
            short: (stretches.short_lanes > 0).then(|| mask(0..stretches.short_lanes)),
            walls: grid
                .boundary
                .has_walls()
                .then(|| [mask(0..1), mask(stretches.lanes - 1..stretches.lanes)]),
        };
        Self {
            simd,
            form: form.clone(),
            coefficients: Coefficients::default(),
            grid: *grid,
            stretches,
            ends,
        }
    }

    fn sweep_in_form<const INCREMENTAL: bool>(
        &self,
        rows: &mut [Line<Pair<S, T>>],
        shape: Blocking,
    ) {
        let Blocking { block, depth } = shape;
        match (self.grid.stencil, block) {
            (Stencil::Five, 4) if has_many_registers::<S>() => {
                self.wavefront::<4, 5, INCREMENTAL>(rows, depth)
            }
            (Stencil::Five, 2) if has_many_registers::<S>() => {
                self.wavefront::<2, 5, INCREMENTAL>(rows, depth)
            }
            (Stencil::Five, _) => self.wavefront::<1, 5, INCREMENTAL>(rows, depth),
            (Stencil::Seven, _) => self.wavefront::<1, 7, INCREMENTAL>(rows, depth),
            (Stencil::Nine, 2) if has_many_registers::<S>() => {
                self.wavefront::<2, 9, INCREMENTAL>(rows, depth)
            }
            (Stencil::Nine, _) => self.wavefront::<1, 9, INCREMENTAL>(rows, depth),
        }
    }

    fn wavefront<const BLOCK: usize, const POINTS: u8, const INCREMENTAL: bool>(
        &self,
        rows: &mut [Line<Pair<S, T>>],
        steps: usize,
    ) {
        self.simd.vectorize(once(
            #[inline(always)]
            || {
                let step = GrayScottStep::<S, T, POINTS, INCREMENTAL>::new(
                    self.simd,
                    &self.coefficients,
                    self.ends,
                );
                let outputs = rows.len() - 2;
                for front in (0..outputs).step_by(BLOCK) {
                    let end = (front + BLOCK).min(outputs);
                    for lag in (0..end.min(2 * steps)).step_by(2) {
                        if POINTS == 7 {
                            step.slice(
                                &mut rows[front - lag..],
                                &self.grid,
                                self.stretches.vectors,
                            );
                        } else if BLOCK == 1 || (lag <= front && end == front + BLOCK) {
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

impl<S: Simd, T: Real> RowKernel for HandWritten<S, T> {
    type Element = Pair<S, T>;

    /// Those that fit in the registers. With 16 of them, even two rows would spill.
    fn blocks(&self) -> &'static [usize] {
        match self.grid.stencil {
            _ if !has_many_registers::<S>() => &[1],
            Stencil::Five => &[1, 2, 4],
            Stencil::Seven => &[1],
            Stencil::Nine => &[1, 2],
        }
    }

    fn blank(&self) -> Line<Pair<S, T>> {
        vec![Pair::splat(self.simd, [0.0; 2]); self.stretches.vectors * self.stretches.rows].into()
    }

    fn load(&mut self, parameters: &Parameters) {
        let grid = Grid { length: parameters.length.unwrap_or(self.grid.length), ..self.grid };
        self.coefficients = Coefficients::new(&self.form, &grid, parameters, T::PRECISION);
    }

    fn pack(&self, field: &Field, index: usize, line: &mut [Pair<S, T>]) {
        let (u, v) = (field.species(0), field.species(1));
        for (y, row) in line.chunks_mut(self.stretches.vectors).enumerate() {
            let first = (index * self.stretches.rows + y) * field.mesh.nx;
            for (vector, pair) in row.iter_mut().enumerate() {
                for lane in 0..Vector::<S, T>::LANES {
                    let point = first + self.stretches.x_at(vector, lane);
                    pair.u.lanes_mut()[lane] = T::of(u[point]);
                    pair.v.lanes_mut()[lane] = T::of(v[point]);
                }
            }
        }
    }

    fn unpack(&self, line: &[Pair<S, T>], species: usize, values: &mut [f64]) {
        let stretches = &self.stretches;
        for (row, values) in
            line.chunks(stretches.vectors).zip(values.chunks_mut(self.grid.mesh.nx))
        {
            match species {
                0 => stretches.unpack(values, |vector, lane| row[vector].u.lanes()[lane].into()),
                _ => stretches.unpack(values, |vector, lane| row[vector].v.lanes()[lane].into()),
            }
        }
    }

    fn sweep(
        &self,
        rows: &mut [Line<Pair<S, T>>],
        shape: Blocking,
        _top: isize,
        _: &[Stage],
        _done: usize,
    ) {
        match is_incremental(self.coefficients.dt) {
            false => self.sweep_in_form::<false>(rows, shape),
            true => self.sweep_in_form::<true>(rows, shape),
        }
    }
}
