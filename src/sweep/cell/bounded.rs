//! What the size and the shape of a cell's domain mean for its measurements and for its linear theory.

use std::f64::consts::TAU;

use crate::measure::Analyser;
use crate::spec::{Cell, Spec};

/// A given domain is small if it is under this many of the pattern's lengths across, or under the second
/// number if it is a line whose length is swept.
const SMALL: [f64; 2] = [5.0, 200.0];
/// Modes are listed up to this multiple of the pattern's wavenumber.
const HIGHEST: f64 = 4.0;

/// Which perturbations of a uniform state a cell's domain allows.
pub(crate) enum Modes {
    /// The domain is so large that any wavenumber nearly fits.
    All,
    Only(Vec<f64>),
    /// The domain is small, and its walls give the species no eigenfunctions in common.
    Unknown,
}

impl Cell {
    /// The analyser of this cell's field at some `time`, at the size that its domain then has.
    pub fn analyser(&self, spec: &Spec, time: f64) -> Analyser {
        let size = spec.model.size(&self.parameters.values)(time);
        Analyser::on(&self.numerics.grid.stretched(size)).within(self.region(spec))
    }

    /// The modes of its domain at some `time`.
    pub fn modes(&self, spec: &Spec, time: f64) -> Modes {
        let (grid, values) = (&self.numerics.grid, &self.parameters.values);
        let size = spec.model.size(values)(time);
        let is_swept_line = spec.has_many_lengths() && grid.mesh.dimensions() == 1;
        let width = size * grid.mesh.longest() as f64 * grid.dx();
        let is_small = width < SMALL[usize::from(is_swept_line)] * self.scales.length;
        if spec.automatic.length || !is_small || grid.mesh.dimensions() == 0 {
            return Modes::All;
        }
        match spec.model.wavenumbers_on(grid, values, size * HIGHEST * TAU / self.scales.length) {
            Some(found) => Modes::Only(found.into_iter().map(|q| q / size).collect()),
            None => Modes::Unknown,
        }
    }
}
