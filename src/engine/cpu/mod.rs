//! The CPU engine: explicit SIMD, chosen at run time.
//!
//! An engine holds one cell, which stays in its core's cache for thousands of steps. A sweep runs
//! one engine per thread, or shares the threads out when there are fewer cells than threads.

mod bands;
mod kernel;
mod race;
mod row;
#[cfg(test)]
mod tests;
mod vector;

use pulp::Simd;

use super::coefficients::Coefficients;
use super::{Engine, Order, Reply, Tally};
use crate::error::{Result, bad_input};
use crate::model::{Field, Grid, Parameters};
use bands::Bands;
use kernel::Kernel;
pub(super) use vector::once;

/// An instruction set that this processor has.
#[derive(Clone, Copy)]
pub(crate) struct InstructionSet {
    pub name: &'static str,
    engines: &'static dyn EngineSource,
}

/// A proof that an instruction set is present, with its type hidden.
trait EngineSource: Sync {
    fn engine(&self, grid: &Grid, threads: usize) -> Box<dyn Engine>;
}

impl<S: Simd> EngineSource for S {
    fn engine(&self, grid: &Grid, threads: usize) -> Box<dyn Engine> {
        Box::new(CpuEngine::new(*self, grid, threads))
    }
}

impl InstructionSet {
    /// The only one that rounds differently from the rest, since it has no fused multiply-add.
    pub const PORTABLE: &str = "portable";
    const NAMES: [&str; 4] = ["AVX-512", "AVX2", "NEON", Self::PORTABLE];

    /// All of them, widest first.
    pub fn available() -> Vec<Self> {
        let candidates = [
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(|simd| Self { name: "AVX-512", engines: simd.to_ref() }),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(|simd| Self { name: "AVX2", engines: simd.to_ref() }),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new()
                .map(|simd| Self { name: "NEON", engines: simd.to_ref() }),
            Some(Self { name: Self::PORTABLE, engines: &pulp::Scalar128b }),
        ];
        candidates.into_iter().flatten().collect()
    }

    pub fn best() -> Self {
        Self::available()[0]
    }

    /// The one of this name; `None` if that is no instruction set's, an error if it is absent here.
    pub fn named(name: &str) -> Result<Option<Self>> {
        let is_named = |other: &str| other.eq_ignore_ascii_case(name);
        match Self::available().into_iter().find(|set| is_named(set.name)) {
            None if Self::NAMES.into_iter().any(is_named) => Err(bad_input!(
                "--kernel: this processor has no {name}; `feedkill devices` lists what it has"
            )),
            found => Ok(found),
        }
    }

    /// An engine that spreads its one cell over up to `threads` of the current rayon pool.
    pub fn engine(self, grid: &Grid, threads: usize) -> Box<dyn Engine> {
        self.engines.engine(grid, threads)
    }
}

struct CpuEngine<S: Simd> {
    simd: S,
    grid: Grid,
    bands: Bands<S>,
    coefficients: Coefficients,
    /// The cell in row-major order, refreshed whenever it is observed.
    field: Field,
    tally: Tally,
}

impl<S: Simd> CpuEngine<S> {
    fn new(simd: S, grid: &Grid, threads: usize) -> Self {
        let field = Field::uniform(grid.mesh, 1.0, 0.0);
        Self {
            simd,
            grid: *grid,
            bands: Bands::new(simd, grid, threads),
            coefficients: Coefficients::default(),
            tally: Tally::new(grid.mesh, &field.u),
            field,
        }
    }

    fn carry_out(&mut self, order: &Order) -> Reply {
        let kernel = Kernel::new(self.simd, &self.grid, &self.bands.layout, self.coefficients);
        for leg in 0..order.legs {
            self.bands.advance(&kernel, order.steps as usize);
            if let Some(first) = order.first_sample {
                self.bands.read(|pair| &pair.u, &mut self.field.u);
                self.tally.add((first + leg) as usize, &self.field.u);
            }
        }
        if order.probe || order.fetch_field {
            self.bands.read(|pair| &pair.u, &mut self.field.u);
            self.bands.read(|pair| &pair.v, &mut self.field.v);
        }
        Reply::on_host(order, &self.field, &mut self.tally)
    }
}

impl<S: Simd> Engine for CpuEngine<S> {
    fn slots(&self) -> usize {
        1
    }

    fn load(
        &mut self,
        _slot: usize,
        parameters: &Parameters,
        field: &Field,
        tally: Option<&Tally>,
    ) -> Result<()> {
        self.coefficients = Coefficients::new(&self.grid, parameters);
        self.bands.write(field);
        self.tally = tally.cloned().unwrap_or_else(|| Tally::new(field.mesh, &field.u));
        Ok(())
    }

    fn run(&mut self, orders: &[Order]) -> Result<Vec<Reply>> {
        Ok(orders.iter().map(|order| self.carry_out(order)).collect())
    }
}
