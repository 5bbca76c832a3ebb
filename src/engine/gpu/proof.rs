//! Proving that a kernel computes the right field on the device at hand.

use std::sync::Arc;

use rayon::prelude::*;

use super::kernels::{Kernel, PLAIN};
use super::programs::Programs;
use super::shader::Shader;
use super::stepper::GpuEngine;
use super::tuning::Ladder;
use crate::engine::advance_alone;
use crate::engine::reference::Reference;
use crate::error::{Error, Result};
use crate::model::{Diffusion, Field, Parameters, Rates, StartRandom};

/// How far a kernel may stray from the float64 reference.
const TOLERANCE: f64 = 1e-4;
/// A tile that could go deeper is tried for about this many steps.
const TILE_STEPS: u32 = 20;

/// A noisy field, and what becomes of it in each form of the time step.
pub(super) struct Trial {
    programs: Arc<Programs>,
    engine: GpuEngine,
    start: Field,
    steps: u32,
    cases: Vec<(Parameters, Reference)>,
    /// What the plain kernel makes of each case.
    plain: Vec<Field>,
}

impl Trial {
    /// A trial that takes any of `kernels` through a whole pass and part of another. `forms` says
    /// whether each form of the step is incremental. Fails if even the plain kernel is wrong.
    pub fn new(programs: &Arc<Programs>, forms: &[bool], kernels: &[Kernel]) -> Result<Self> {
        let (grid, plain) = (&programs.grid, programs.kernel(PLAIN)?);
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
            Kernel::Stream(_) => kernel.depth(),
        };
        let steps = 3 + kernels.iter().map(depth).fold(depth(&plain), u32::max);
        let mut start = Field::uniform(grid.mesh, 0.5, 0.25);
        StartRandom::new(0, 0).add_noise(&mut start, 0.5);
        let case = |&incremental: &bool| {
            // The user's own values might diverge. These are tame, and keep the form of the step.
            let spread = grid.dx().powi(2) / 5.0;
            let parameters = Parameters {
                rates: Rates { feed: 0.04, kill: 0.06 },
                diffusion: Diffusion { du: spread, dv: spread / 2.0 },
                dt: if incremental { 0.5 } else { 1.0 },
            };
            (parameters, Reference::new(grid, &start).advance(&parameters, steps))
        };
        let cases = forms.iter().map(case).collect();
        let mut trial =
            Self { programs: programs.clone(), engine, start, steps, cases, plain: Vec::new() };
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
        let [least, most] = kernel.bands(self.start.mesh);
        let fields = self.fields(name, least).map_err(reason)?;
        if most > least && fields != self.fields(name, 2 * least + 1).map_err(reason)? {
            return Err("its bits depend on how a cell is cut into bands".into());
        }
        Ok(fields == self.plain)
    }

    fn fields(&mut self, kernel: &str, bands: u32) -> Result<Vec<Field>> {
        self.engine.ladder = Ladder::untimed(kernel, bands);
        let steps = self.steps;
        let field = |(parameters, reference): &(Parameters, Reference)| {
            let field = advance_alone(&mut self.engine, parameters, &self.start, steps)?;
            match reference.distance(&field) {
                ..=TOLERANCE => Ok(field),
                error => Err(Error::Gpu(format!(
                    "it computes a wrong field (off by {error:.1e} after {steps} steps)"
                ))),
            }
        };
        self.cases.iter().map(field).collect()
    }
}

/// An error on one line, without the prefix that says where it arose.
pub(super) fn reason(error: Error) -> String {
    let text = if let Error::Gpu(cause) = error { cause } else { error.to_string() };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
