//! What the CPU engine asks of each time-stepping scheme.

use std::ops::Range;

use crate::discretise::Step;
use crate::domain::Field;
use crate::engine::StepNorms;
use crate::model::Parameters;

/// One cell, in whatever form its scheme steps it.
pub(super) trait Stepper: Send {
    fn write(&mut self, parameters: &Parameters, field: &Field);

    /// Writes one species at one `z` into `values`, in row-major order.
    fn read(&self, species: usize, z: usize, values: &mut [f64]);

    /// The number of stretches in a row, if they fill it exactly and [`Self::read_as_stored`] works.
    fn whole_stretches(&self) -> Option<usize> {
        None
    }

    /// Writes some `lines` of one species into `values`, with each row in the order of `stretches.rs`.
    /// A long adaptive step has several samples, and putting each in the order of x would take a fifth
    /// as long as the step.
    fn read_as_stored(&self, _species: usize, _lines: Range<usize>, _values: &mut [f32]) {
        unreachable!("this stepper has no whole stretches")
    }

    fn advance(&mut self, steps: usize);

    /// As [`StageEngine::attempt`](crate::engine::StageEngine::attempt).
    fn attempt(&mut self, _step: &Step, _is_retry: bool) -> Vec<StepNorms> {
        unreachable!("only the adaptive scheme is asked for single steps")
    }

    /// Has `read` give the field at this fraction of the last step.
    fn show(&mut self, _fraction: f64) {}
}
