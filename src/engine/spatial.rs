//! The stepper of the spatial map, in which F rises with y and k with x, between closed walls.
//!
//! The other engines owe their speed to constants that hold for a whole cell. This one is a plain
//! loop for the compiler to vectorise, with rows spread over threads.

use pulp::Arch;
use rayon::prelude::*;

use super::coefficients::TRACE;
use super::cpu::once;
use super::{Engine, Order, Reply, Tally};
use crate::error::Result;
use crate::model::{Field, Grid, Parameters, Rates, Stencil};

/// The rows that a thread takes at a time.
const BAND: usize = 32;

pub(crate) struct SpatialEngine {
    feeds: Vec<f32>,
    kills: Vec<f32>,
    grid: Grid,
    /// Each species' D / dx^2, and dt.
    spread: [f32; 2],
    dt: f32,
    field: Field,
    next: Field,
    tally: Tally,
}

impl SpatialEngine {
    /// `ends` are the rates at the bottom left corner and at the top right one.
    pub fn new(grid: &Grid, [low, high]: [Rates; 2]) -> Self {
        let ramp = |low: f64, high: f64, len: usize| {
            (0..len)
                .map(|index| (low + (high - low) * (index as f64 + 0.5) / len as f64) as f32)
                .collect()
        };
        let field = Field::uniform(grid.mesh, 1.0, 0.0);
        Self {
            feeds: ramp(low.feed, high.feed, grid.mesh.ny),
            kills: ramp(low.kill, high.kill, grid.mesh.nx),
            grid: *grid,
            spread: [0.0; 2],
            dt: 0.0,
            tally: Tally::new(grid.mesh, &field.u),
            next: field.clone(),
            field,
        }
    }

    fn step(&mut self) {
        let (points, arch) = (BAND * self.grid.mesh.nx, Arch::new());
        let [mut us, mut vs] = [&mut self.next.u, &mut self.next.v].map(std::mem::take);
        us.par_chunks_mut(points).zip(vs.par_chunks_mut(points)).enumerate().for_each(
            |(band, (us, vs))| {
                arch.dispatch(once(
                    #[inline(always)]
                    || self.step_rows(band * BAND, us, vs),
                ))
            },
        );
        (self.next.u, self.next.v) = (us, vs);
        std::mem::swap(&mut self.field, &mut self.next);
    }

    /// Fills `us` and `vs` with the next step's rows, from row `first` on.
    #[inline(always)]
    fn step_rows(&self, first: usize, us: &mut [f32], vs: &mut [f32]) {
        let Self { ref grid, ref field, spread, dt, .. } = *self;
        let nx = grid.mesh.nx;
        for (y, (new_u, new_v)) in (first..).zip(us.chunks_mut(nx).zip(vs.chunks_mut(nx))) {
            laplacian(grid, &field.u, y, new_u);
            laplacian(grid, &field.v, y, new_v);
            let (feed, old) = (self.feeds[y], field.u[y * nx..].iter().zip(&field.v[y * nx..]));
            for (((new_u, new_v), (&u, &v)), &kill) in
                new_u.iter_mut().zip(new_v).zip(old).zip(&self.kills)
            {
                let reaction = u * v * v;
                *new_u = u + dt * (spread[0] * *new_u - reaction + feed * (1.0 - u));
                *new_v =
                    v + dt * (spread[1] * *new_v + reaction - (feed + kill) * v) + TRACE as f32;
            }
        }
    }
}

/// Row `y` of dx^2 times the Laplacian.
#[inline(always)]
fn laplacian(grid: &Grid, values: &[f32], y: usize, result: &mut [f32]) {
    let (nx, ny) = (grid.mesh.nx, grid.mesh.ny);
    let row = |y: usize| &values[y * nx..][..nx];
    let rows = [row(y.saturating_sub(1)), row(y), row((y + 1).min(ny - 1))];
    weigh(grid.stencil, rows, &mut result[1..nx - 1]);
    for columns in [[0, 0, 1], [nx - 2, nx - 1, nx - 1]] {
        let [below, here, above] = rows.map(|row| columns.map(|x| row[x]));
        weigh(grid.stencil, [&below, &here, &above], &mut result[columns[1]..][..1]);
    }
}

/// The stencil along the middle of three rows, which are two points longer than `sums`.
#[inline(always)]
fn weigh(stencil: Stencil, [below, here, above]: [&[f32]; 3], sums: &mut [f32]) {
    let len = sums.len();
    let (below, here, above) = (&below[..len + 2], &here[..len + 2], &above[..len + 2]);
    for (x, sum) in sums.iter_mut().enumerate() {
        let edges = here[x] + here[x + 2] + below[x + 1] + above[x + 1] - 4.0 * here[x + 1];
        let corners = below[x] + below[x + 2] + above[x] + above[x + 2] - 4.0 * here[x + 1];
        *sum = if stencil == Stencil::Five {
            edges
        } else {
            edges * (4.0 / 6.0) + corners * (1.0 / 6.0)
        };
    }
}

impl Engine for SpatialEngine {
    fn slots(&self) -> usize {
        1
    }

    fn load(
        &mut self,
        _: usize,
        parameters: &Parameters,
        field: &Field,
        tally: Option<&Tally>,
    ) -> Result<()> {
        let diffusion = [parameters.diffusion.du, parameters.diffusion.dv];
        self.spread = diffusion.map(|diffusion| (diffusion / self.grid.dx().powi(2)) as f32);
        self.dt = parameters.dt as f32;
        self.field.clone_from(field);
        self.tally = tally.cloned().unwrap_or_else(|| Tally::new(field.mesh, &field.u));
        Ok(())
    }

    fn run(&mut self, orders: &[Order]) -> Result<Vec<Reply>> {
        let carry_out = |order: &Order| {
            for leg in 0..order.legs {
                (0..order.steps).for_each(|_| self.step());
                if let Some(first) = order.first_sample {
                    self.tally.add((first + leg) as usize, &self.field.u);
                }
            }
            Reply::on_host(order, &self.field, &mut self.tally)
        };
        Ok(orders.iter().map(carry_out).collect())
    }
}
