//! The CPU engine: explicit SIMD, chosen at run time.
//!
//! An engine holds one cell, which stays in its core's cache for thousands of steps. A sweep runs
//! one engine per thread, or shares the threads out when there are fewer cells than threads.

mod autotuner;
mod bands;
mod equations;
mod gray_scott;
mod spectral;
mod staged;
mod stepper;
mod stretches;
mod tape;
mod vector;

use pulp::Simd;

use super::{Attempt, Engine, Order, Reply, Samples, Scheme, StageEngine, StepNorms, controlled};
use crate::domain::{Field, Integrator, Mesh, Precision, Tally};
use crate::error::{Result, bad_input};
use crate::model::Parameters;
use bands::Bands;
use equations::CompiledEquations;
use gray_scott::HandWritten;
use spectral::Spectral;
use staged::Staged;
use stepper::Stepper;
use vector::Real;

/// Up to `SAMPLES_AT_ONCE` samples of one step are added to about this many points at a time, unless the
/// mesh has so many that threads share the tally.
const SAMPLED_POINTS: usize = 1024;
const SAMPLES_AT_ONCE: usize = 8;
const MOST_SERIAL_POINTS: usize = 1 << 16;

/// An instruction set that this processor has.
#[derive(Clone, Copy)]
pub(crate) struct InstructionSet {
    pub name: &'static str,
    engines: &'static dyn EngineSource,
}

/// A proof that an instruction set is present, with its type hidden.
trait EngineSource: Sync {
    fn engine(&self, scheme: &Scheme, threads: usize) -> CpuEngine;
}

impl<S: Simd> EngineSource for S {
    fn engine(&self, scheme: &Scheme, threads: usize) -> CpuEngine {
        let stepper = match scheme.precision {
            Precision::Single => stepper::<S, f32>(*self, scheme, threads),
            Precision::Double => stepper::<S, f64>(*self, scheme, threads),
        };
        CpuEngine::new(stepper, scheme)
    }
}

fn stepper<S: Simd, T: Real>(simd: S, scheme: &Scheme, threads: usize) -> Box<dyn Stepper> {
    let grid = &scheme.grid;
    match scheme.integrator {
        Integrator::Adaptive => Box::new(Staged::<S, T>::new(simd, scheme, threads)),
        Integrator::Etdrk4 => Box::new(Spectral::<S, T>::new(simd, scheme)),
        Integrator::Euler
            if let Some(form) =
                scheme.form.as_ref().filter(|_| scheme.uses_gray_scott_kernel()) =>
        {
            Box::new(Bands::new(HandWritten::<S, T>::new(simd, grid, form), grid, threads))
        }
        Integrator::Euler => {
            Box::new(Bands::new(CompiledEquations::new(scheme, S::F32_LANES), grid, threads))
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
        controlled(self.stages(scheme, threads), scheme)
    }

    /// The same without error control, so that it takes fixed steps under any scheme.
    pub fn stages(self, scheme: &Scheme, threads: usize) -> CpuEngine {
        self.engines.engine(scheme, threads)
    }
}

pub(crate) struct CpuEngine {
    cell: Reader,
    species: usize,
    measured: usize,
    tally: Tally,
}

/// A stepper, and what it takes to read its cell without a second copy of it.
struct Reader {
    stepper: Box<dyn Stepper>,
    mesh: Mesh,
    slice: Vec<f64>,
    /// The rows that `narrow` gives, and those of the tally, are this many interleaved stretches.
    stretches: usize,
}

impl Reader {
    /// One species in float32.
    fn narrow(&mut self, species: usize) -> Vec<f32> {
        if self.stretches > 1 {
            let mut values = vec![0.0; self.mesh.points()];
            self.stepper.read_as_stored(species, 0..self.mesh.outer_len(), &mut values);
            return values;
        }
        let mut values = Vec::with_capacity(self.mesh.points());
        for z in 0..self.mesh.nz {
            self.stepper.read(species, z, &mut self.slice);
            values.extend(self.slice.iter().map(|&value| value as f32));
        }
        values
    }

    /// The same, but only at the points that are tallied.
    fn on_lattice(&mut self, species: usize) -> Vec<f32> {
        let lattice = Tally::lattice(self.mesh);
        if lattice == self.mesh {
            return self.narrow(species);
        }
        let mut values = Vec::with_capacity(lattice.points());
        for z in 0..lattice.nz {
            self.stepper.read(species, 2 * z, &mut self.slice);
            for row in self.slice.chunks(self.mesh.nx).step_by(2) {
                values.extend(row.as_chunks().0.iter().map(|&[value, _]| value as f32));
            }
        }
        values
    }

    /// Adds a whole species to the `tally`, as the sample with this `number`.
    fn add_sample(&mut self, tally: &mut Tally, number: usize, species: usize) {
        let values = self.on_lattice(species);
        tally.add_interleaved(number, 0..values.len(), &values, self.stretches);
    }

    fn field(&self, species: usize) -> Field {
        let mut field = Field::uniform(self.mesh, &vec![0.0; species]);
        for (index, slice) in field.values.chunks_mut(self.slice.len()).enumerate() {
            self.stepper.read(index / self.mesh.nz, index % self.mesh.nz, slice);
        }
        field
    }
}

impl CpuEngine {
    fn new(stepper: Box<dyn Stepper>, scheme: &Scheme) -> Self {
        let mesh = scheme.grid.mesh;
        let stretches =
            stepper.whole_stretches().filter(|_| Tally::lattice(mesh) == mesh).unwrap_or(1);
        Self {
            cell: Reader { stepper, mesh, slice: vec![0.0; mesh.nx * mesh.ny], stretches },
            species: scheme.species(),
            measured: scheme.measured,
            tally: Tally::from_values(mesh, vec![0.0; Tally::len(mesh)]),
        }
    }

    fn carry_out(&mut self, order: &Order) -> Reply {
        let Self { ref mut cell, ref mut tally, species, measured } = *self;
        for leg in 0..order.legs {
            cell.stepper.advance(order.steps as usize);
            if let Some(first) = order.first_sample {
                cell.add_sample(tally, (first + leg) as usize, measured);
            }
        }
        let each_species = (0..species).map(|index| cell.narrow(index));
        Reply {
            probe: order.probe.then(|| tally.probe(each_species, measured)),
            field: order.fetch_field.then(|| cell.field(species)),
            tally: order
                .fetch_tally
                .then(|| tally.clone().interleaved(cell.mesh.nx / cell.stretches)),
            ..Reply::default()
        }
    }
}

impl Engine for CpuEngine {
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
        self.cell.stepper.write(parameters, field);
        match tally {
            Some(tally) => self.tally = tally.clone().interleaved(self.cell.stretches),
            None => self.tally.restart(&self.cell.on_lattice(self.measured)),
        }
        Ok(())
    }

    fn run(&mut self, orders: &[Order]) -> Result<Vec<Reply>> {
        Ok(orders.iter().map(|order| self.carry_out(order)).collect())
    }
}

impl StageEngine for CpuEngine {
    fn attempt(&mut self, attempts: &[Attempt]) -> Result<Vec<Vec<StepNorms>>> {
        Ok(attempts.iter().map(|it| self.cell.stepper.attempt(&it.step, it.is_retry)).collect())
    }

    fn show(&mut self, fractions: &[(usize, f64)]) -> Result<()> {
        fractions.iter().for_each(|&(_, fraction)| self.cell.stepper.show(fraction));
        Ok(())
    }

    fn sample(&mut self, samples: &[Samples]) -> Result<()> {
        let Self { ref mut cell, ref mut tally, measured, .. } = *self;
        for Samples { first, fractions, .. } in samples {
            let first = *first as usize;
            if cell.stretches == 1 || cell.mesh.points() > MOST_SERIAL_POINTS {
                for (sample, &fraction) in (first..).zip(fractions) {
                    cell.stepper.show(fraction);
                    cell.add_sample(tally, sample, measured);
                }
                continue;
            }
            // A few lines take several samples at once, while they are in the L1 cache.
            let count = cell.mesh.outer_len();
            let len = cell.mesh.points() / count;
            let (group, mut values) = (SAMPLED_POINTS.div_ceil(len), Vec::new());
            for line in (0..count).step_by(group) {
                let lines = line..count.min(line + group);
                let points = lines.start * len..lines.end * len;
                let numbers = (first..).step_by(SAMPLES_AT_ONCE);
                for (sample, fractions) in numbers.zip(fractions.chunks(SAMPLES_AT_ONCE)) {
                    values.resize(fractions.len() * points.len(), 0.0);
                    for (&fraction, values) in fractions.iter().zip(values.chunks_mut(points.len()))
                    {
                        cell.stepper.show(fraction);
                        cell.stepper.read_as_stored(measured, lines.clone(), values);
                    }
                    tally.add_interleaved(sample, points.clone(), &values, cell.stretches);
                }
            }
        }
        Ok(())
    }
}
