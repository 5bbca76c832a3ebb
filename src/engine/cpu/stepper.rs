//! What the CPU engine asks of each time-stepping scheme.

use crate::domain::Field;
use crate::model::Parameters;

/// One cell, in whatever form its scheme steps it.
pub(super) trait Stepper: Send {
    fn write(&mut self, parameters: &Parameters, field: &Field);

    /// Writes one species at one `z` into `values`, in row-major order.
    fn read(&self, species: usize, z: usize, values: &mut [f64]);

    fn advance(&mut self, steps: usize);
}
