//! The dispersion relation: how fast a mode of each wavenumber grows on a uniform state.

use nalgebra::Complex;

use super::eigenvalues::{eigenvalues, with_conjugates};
use super::{NEUTRAL, State};
use crate::model::Transport;

const SAMPLES_PER_DECADE: f64 = 12.0;
/// The search for a peak reaches this factor beyond the wavenumbers of the model's own scales.
const REACH: f64 = 100.0;

/// The top of a dispersion relation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Peak {
    /// `None` when growth keeps rising with q, as it can for a species that does not diffuse.
    pub q: Option<f64>,
    pub growth: f64,
    pub frequency: f64,
}

impl State {
    /// The leading eigenvalue of a mode. With advection, it is that of the best of the axes.
    fn leading(&self, transport: &Transport, q: f64) -> Complex<f64> {
        let diffused = &self.jacobian - &transport.diffusion * (q * q);
        let mut leading = eigenvalues(&diffused)[0];
        for axis in (0..3).filter(|&axis| transport.advects_along(axis)) {
            let along = with_conjugates(&diffused, &(&transport.advection[axis] * q))[0];
            if along.re > leading.re {
                leading = along;
            }
        }
        leading
    }

    pub fn growth(&self, transport: &Transport, q: f64) -> f64 {
        self.leading(transport, q).re
    }

    pub fn peak_at(&self, transport: &Transport, q: f64) -> Peak {
        let leading = self.leading(transport, q);
        Peak { q: Some(q), growth: leading.re, frequency: leading.im.abs() }
    }

    pub fn peak(&self, transport: &Transport) -> Peak {
        let uniform = self.peak_at(transport, 0.0);
        self.hump(transport).filter(|hump| hump.growth > uniform.growth).unwrap_or(uniform)
    }

    /// The highest maximum at any q above zero, even if the uniform mode outgrows it.
    pub fn hump(&self, transport: &Transport) -> Option<Peak> {
        let [lowest, highest] = self.own_wavenumbers(transport)?;
        let decades = (highest / lowest * REACH * REACH).log10().min(30.0);
        let qs: Vec<_> = (0..=(decades * SAMPLES_PER_DECADE) as u32)
            .map(|index| lowest / REACH * 10f64.powf(f64::from(index) / SAMPLES_PER_DECADE))
            .collect();
        let growths: Vec<_> = qs.iter().map(|&q| self.growth(transport, q)).collect();
        let rounding = 1e3 * NEUTRAL * self.fastest_rate();
        let rises_to = |index: usize| growths[index] > growths[index - 1] + rounding;
        let last = qs.len() - 1;
        let tops = (1..last).filter(|&index| rises_to(index) && !rises_to(index + 1));
        let tops = tops.map(|index| self.climb(transport, [qs[index - 1], qs[index + 1]]));
        let endless =
            rises_to(last).then(|| Peak { q: None, ..self.peak_at(transport, qs[last] * REACH) });
        tops.chain(endless).max_by(|a, b| a.growth.total_cmp(&b.growth))
    }

    /// Golden-section search.
    fn climb(&self, transport: &Transport, [mut far, mut near]: [f64; 2]) -> Peak {
        const GOLDEN: f64 = 0.381_966_011_250_105;
        let mut best = near + GOLDEN * (far - near);
        let mut growth = self.growth(transport, best);
        while (far - near).abs() > 1e-8 * best {
            let trial = best + GOLDEN * (far - best);
            let trial_growth = self.growth(transport, trial);
            if trial_growth > growth {
                near = best;
                best = trial;
                growth = trial_growth;
            } else {
                far = near;
                near = trial;
            }
        }
        self.peak_at(transport, best)
    }

    /// The least and the greatest wavenumber at which some transport is as fast as the reaction.
    fn own_wavenumbers(&self, transport: &Transport) -> Option<[f64; 2]> {
        let rate = self.fastest_rate();
        let diffusivities = eigenvalues(&transport.diffusion).into_iter();
        let diffusive = diffusivities.map(|value| (rate / value.re.hypot(value.im)).sqrt());
        let advective = transport.advection.iter().map(|speeds| rate / speeds.amax());
        let all = diffusive.chain(advective).filter(|q| q.is_normal());
        Some([all.clone().reduce(f64::min)?, all.reduce(f64::max)?])
    }

    /// Evenly spaced wavenumbers, from 0 to where diffusion has overcome the reaction.
    pub fn wavenumbers(&self, transport: &Transport) -> Vec<f64> {
        let past_hump = self.hump(transport).and_then(|hump| hump.q).map(|q| 2.5 * q);
        let top = past_hump.or(self.own_wavenumbers(transport).map(|[_, highest]| 1.2 * highest));
        (0..=200).map(|index| top.unwrap_or(1.0) * f64::from(index) / 200.0).collect()
    }
}
