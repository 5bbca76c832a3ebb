//! The wavelength, amplitude and mean by which a run is compared with the same run on a finer mesh.

use super::{ConvergenceMetrics, FLAT_RANGE, Features};

impl ConvergenceMetrics {
    pub fn of(features: &Features) -> Self {
        Self {
            wavelength: features.shape.wavelength,
            amplitude: features.u_max.zip(features.u_min).map(|(max, min)| max - min),
            mean: features.u_mean,
        }
    }

    /// The relative change `(fine - coarse) / coarse` of each metric. A metric that is only
    /// rounding error in the `coarse` run gives `None`: the amplitude of a flat field, or the mean
    /// of a species that has died out.
    pub fn change_from(&self, coarse: &Features) -> Self {
        let before = Self::of(coarse);
        let is_flat = coarse.shape.mesh_noise.is_none();
        let remnant = FLAT_RANGE * coarse.motion.travel.unwrap_or(0.0);
        // The mean of a pattern that oscillates about zero is tiny, so its change is measured
        // against `max(|mean|, std)`.
        let size = before.mean.zip(coarse.u_std).map(|(mean, std)| mean.abs().max(std));
        let size = size.filter(|&size| !is_flat || size > remnant);
        let amplitude = before.amplitude.filter(|_| !is_flat);
        Self {
            wavelength: change(before.wavelength, self.wavelength, before.wavelength),
            amplitude: change(before.amplitude, self.amplitude, amplitude),
            mean: change(before.mean, self.mean, size),
        }
    }
}

fn change(before: Option<f64>, after: Option<f64>, unit: Option<f64>) -> Option<f64> {
    Some((after? - before?) / unit?)
}
