//! The three numbers by which a run is held against the same run on a finer mesh.

use super::{FLAT_RANGE, Features, Gauge};

impl Gauge {
    pub fn of(features: &Features) -> Self {
        Self {
            wavelength: features.shape.wavelength,
            amplitude: features.u_max.zip(features.u_min).map(|(max, min)| max - min),
            mean: features.u_mean,
        }
    }

    /// How far each number is from that of the `coarse` run, as a share of the latter. What is only
    /// rounding there has no change: the amplitude of a flat field, or the mean of one that has died.
    pub fn change_from(&self, coarse: &Features) -> Self {
        let before = Self::of(coarse);
        let is_flat = coarse.shape.mesh_noise.is_none();
        let remnant = FLAT_RANGE * coarse.motion.travel.unwrap_or(0.0);
        // A pattern that swings about zero has a mean of no size, so its spread stands in.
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
