//! Proving that a kernel computes the right field on the device at hand.

use std::sync::Arc;

use rayon::prelude::*;

use super::kernels::{Kernel, PLAIN};
use super::programs::Programs;
use super::shader::Shader;
use super::stepper::GpuEngine;
use super::tuning::Ladder;
use crate::domain::{Field, Precision, Random};
use crate::engine::cpu::InstructionSet;
use crate::engine::reference::Reference;
use crate::engine::{Scheme, advance_alone};
use crate::error::{Error, Result};
use crate::model::Parameters;
use crate::stability::Scales;

/// A tile that could go deeper is tried for about this many steps.
const TILE_STEPS: u32 = 20;

/// Where a reaction jumps, rounding decides the side for a few points. This share of them may be off.
const AT_A_JUMP: f64 = 0.02;

/// How far a kernel may stray from the float64 reference.
fn tolerance(scheme: &Scheme) -> f64 {
    if scheme.precision == Precision::Single { 1e-4 } else { 1e-10 }
}

/// A noisy field, and what becomes of it.
struct Case {
    parameters: Parameters,
    start: Field,
    reference: Reference,
    /// The size of each species, by which errors are measured.
    levels: Vec<f64>,
}

impl Case {
    /// The first of `cells` that stays tame, with as much noise as it bears. If none does, they
    /// will all be seen to diverge.
    fn first_tame(scheme: &Scheme, cells: &[Parameters], steps: u32) -> Option<Self> {
        let mut trials =
            [0.5, 0.02].into_iter().flat_map(|noise| cells.iter().map(move |cell| (noise, cell)));
        trials.find_map(|(noise, cell)| {
            let inputs = scheme.inputs(cell);
            let Scales { levels, spans, .. } = Scales::new(&scheme.model, &inputs, scheme.measured);
            // A species that has an offset takes less noise than its value would allow.
            let least = spans
                .iter()
                .zip(&levels)
                .map(|(span, level)| span / level.abs())
                .fold(1.0, f64::min);
            let walls = std::array::from_fn(|species| {
                levels.get(species).map_or(0.0, |level| (1.0 - 0.1 * least) * level)
            });
            let case = Self::new(
                scheme,
                Parameters { walls, ..cell.clone() },
                &levels,
                noise * least,
                steps,
            );
            let has_grown =
                case.reference.errors(&case.start, &levels).iter().any(|&change| change > 20.0);
            (!has_grown && case.suits_precision(scheme, steps)).then_some(case)
        })
    }

    /// Whether the CPU matches the reference. If it does not, as when a term overflows in float32, a
    /// wrong field would be no fault of the GPU's.
    fn suits_precision(&self, scheme: &Scheme, steps: u32) -> bool {
        let mut cpu = InstructionSet::best().stages(scheme, 1);
        let field = advance_alone(&mut cpu, &self.parameters, &self.start, steps);
        field.is_ok_and(|field| self.error(scheme, &field) <= tolerance(scheme))
    }

    /// How far `field` is from the reference.
    fn error(&self, scheme: &Scheme, field: &Field) -> f64 {
        let spared = if scheme.model.has_steps() { AT_A_JUMP } else { 0.0 };
        let mut errors = self.reference.errors(field, &self.levels);
        let rank = errors.len() - 1 - (spared * errors.len() as f64) as usize;
        *errors.select_nth_unstable_by(rank, f64::total_cmp).1
    }

    fn new(
        scheme: &Scheme,
        parameters: Parameters,
        levels: &[f64],
        noise: f64,
        steps: u32,
    ) -> Self {
        let mut start = Field::uniform(scheme.grid.mesh, levels);
        Random::new(0, 0).add_noise(&mut start, noise);
        scheme
            .geometry(&parameters)
            .iter()
            .for_each(|it| it.rim.region.blank(&mut start.values, 0.0));
        let reference = Reference::after(scheme, &parameters, &start, steps);
        Self { parameters, start, reference, levels: levels.to_vec() }
    }
}

/// A case for each form of the time step.
pub(super) struct Trial {
    programs: Arc<Programs>,
    engine: GpuEngine,
    steps: u32,
    cases: Vec<Case>,
    /// What the plain kernel makes of each case.
    plain: Vec<Field>,
}

impl Trial {
    /// A trial that takes any of `kernels` through a whole pass and part of another. `cells` are
    /// like those that will run. Fails if even the plain kernel is wrong.
    pub fn new(programs: &Arc<Programs>, cells: &[Parameters], kernels: &[Kernel]) -> Result<Self> {
        let (scheme, plain) = (&programs.model.scheme, programs.kernel(PLAIN)?);
        let forms = &forms(scheme, cells);
        let engine = GpuEngine::new(programs, Ladder::untimed(PLAIN, 1), 1)?;
        // Compiling is the slow part, so it is done side by side. What fails here fails again later.
        kernels.par_iter().chain([&plain]).for_each(|&kernel| {
            for &incremental in forms {
                drop(
                    programs
                        .gpu
                        .guarded(|| programs.pipeline(Shader::Step { kernel, incremental })),
                );
            }
        });
        let depth = |kernel: &Kernel| match kernel {
            Kernel::Tile(_) => kernel.depth().min(TILE_STEPS),
            Kernel::Stream(_) | Kernel::March(_) | Kernel::Stage => kernel.depth(),
        };
        let steps = 3 + kernels.iter().map(depth).fold(depth(&plain), u32::max);
        let case = |&form: &bool| {
            let alike = cells.iter().filter(|cell| scheme.is_incremental(cell.dt) == form);
            Case::first_tame(scheme, &Vec::from_iter(alike.cloned()), steps)
        };
        let cases = forms.iter().filter_map(case).collect();
        let mut trial =
            Self { programs: programs.clone(), engine, steps, cases, plain: Vec::new() };
        trial.plain = trial.fields(PLAIN, 1).map_err(|error| {
            let (adapter, reason) = (programs.gpu.adapter.name(), reason(error));
            Error::Gpu(format!(
                "{adapter} is unfit: {reason}; update its driver or use --backend cpu"
            ))
        })?;
        Ok(trial)
    }

    /// Whether the kernel gives the very bits of the plain one, or why it must not be used.
    pub fn judge(&mut self, name: &str) -> std::result::Result<bool, String> {
        let kernel = self.programs.kernel(name).map_err(reason)?;
        let [least, most] = kernel.bands(self.programs.grid.mesh);
        let fields = self.fields(name, least).map_err(reason)?;
        if most > least && fields != self.fields(name, 2 * least + 1).map_err(reason)? {
            return Err("its bits depend on how a cell is cut into bands".into());
        }
        Ok(fields == self.plain)
    }

    /// A noisy field to time kernels on, with its parameters: those of a case, or else `fallback`.
    pub fn into_timed_cell(self, fallback: &Parameters) -> (Parameters, Field) {
        let scheme = &self.programs.model.scheme;
        let any = || Case::new(scheme, fallback.clone(), &vec![1.0; scheme.species()], 0.5, 0);
        let Case { parameters, start, .. } = self.cases.into_iter().next().unwrap_or_else(any);
        (parameters, start)
    }

    fn fields(&mut self, kernel: &str, bands: u32) -> Result<Vec<Field>> {
        self.engine.ladder = Ladder::untimed(kernel, bands);
        let (steps, scheme) = (self.steps, &self.programs.model.scheme);
        let field = |case: &Case| {
            let field = advance_alone(&mut self.engine, &case.parameters, &case.start, steps)?;
            match case.error(scheme, &field) {
                error if error <= tolerance(scheme) => Ok(field),
                error => Err(Error::Gpu(format!(
                    "it computes a wrong field (off by {error:.1e} after {steps} steps)"
                ))),
            }
        };
        self.cases.iter().map(field).collect()
    }
}

/// Whether each form of the step that `cells` take is incremental.
pub(super) fn forms(scheme: &Scheme, cells: &[Parameters]) -> Vec<bool> {
    let is_taken = |&form: &bool| cells.iter().any(|cell| scheme.is_incremental(cell.dt) == form);
    [false, true].into_iter().filter(is_taken).collect()
}

/// An error on one line, without the prefix that says where it arose.
pub(super) fn reason(error: Error) -> String {
    let text = if let Error::Gpu(cause) = error { cause } else { error.to_string() };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
