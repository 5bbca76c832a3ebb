//! The CPU engine: explicit SIMD, chosen at run time.
//!
//! An engine holds one cell, which stays in its core's cache for thousands of steps. A sweep runs
//! one engine per thread, or shares the threads out when there are fewer cells than threads.

mod bands;
mod equations;
mod gray_scott;
mod race;
mod stretches;

use pulp::Simd;

use super::{Engine, Order, Reply, Scheme};
use crate::domain::{Field, Tally};
use crate::error::{Result, bad_input};
use crate::model::Parameters;
use bands::{Bands, Kernel};
use equations::Equations;
use gray_scott::GrayScott;

/// An instruction set that this processor has.
#[derive(Clone, Copy)]
pub(crate) struct InstructionSet {
    pub name: &'static str,
    engines: &'static dyn EngineSource,
}

/// A proof that an instruction set is present, with its type hidden.
trait EngineSource: Sync {
    fn engine(&self, scheme: &Scheme, threads: usize) -> Box<dyn Engine>;
}

impl<S: Simd> EngineSource for S {
    fn engine(&self, scheme: &Scheme, threads: usize) -> Box<dyn Engine> {
        match scheme.is_folded {
            true => Box::new(CpuEngine::new(GrayScott::new(*self, &scheme.grid), scheme, threads)),
            false => {
                Box::new(CpuEngine::new(Equations::new(scheme, S::F32_LANES), scheme, threads))
            }
        }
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
    pub fn engine(self, scheme: &Scheme, threads: usize) -> Box<dyn Engine> {
        self.engines.engine(scheme, threads)
    }
}

struct CpuEngine<K: Kernel> {
    bands: Bands<K>,
    measured: usize,
    /// The cell in row-major order, refreshed whenever it is observed.
    field: Field,
    tally: Tally,
}

impl<K: Kernel> CpuEngine<K> {
    fn new(kernel: K, scheme: &Scheme, threads: usize) -> Self {
        let field = Field::uniform(scheme.grid.mesh, &vec![0.0; scheme.species()]);
        Self {
            bands: Bands::new(kernel, &scheme.grid, threads),
            measured: scheme.measured,
            tally: Tally::new(field.mesh, field.species(0)),
            field,
        }
    }

    fn carry_out(&mut self, order: &Order) -> Reply {
        let Self { bands, field, tally, measured } = self;
        for leg in 0..order.legs {
            bands.advance(order.steps as usize);
            if let Some(first) = order.first_sample {
                bands.read(*measured, field.species_mut(*measured));
                tally.add((first + leg) as usize, field.species(*measured));
            }
        }
        if order.probe || order.fetch_field {
            field
                .each_species_mut()
                .enumerate()
                .for_each(|(species, values)| bands.read(species, values));
        }
        Reply {
            probe: order.probe.then(|| tally.probe(field, *measured)),
            field: order.fetch_field.then(|| field.clone()),
            tally: order.fetch_tally.then(|| tally.clone()),
        }
    }
}

impl<K: Kernel> Engine for CpuEngine<K> {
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
        self.bands.write(parameters, field);
        self.tally =
            tally.cloned().unwrap_or_else(|| Tally::new(field.mesh, field.species(self.measured)));
        Ok(())
    }

    fn run(&mut self, orders: &[Order]) -> Result<Vec<Reply>> {
        Ok(orders.iter().map(|order| self.carry_out(order)).collect())
    }
}
