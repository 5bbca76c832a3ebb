//! The dispersion relation: the growth rate of a perturbation exp(i q x) of a uniform state. It is
//! the largest real part among the eigenvalues of `J - q^2 D + i q A`, where J is the Jacobian of
//! the reaction, D the diffusion matrix and A the advection matrix.

use nalgebra::Complex;

use super::eigenvalues::{eigenvalues, with_conjugates};
use super::linearisation::{NEUTRAL, State};
use crate::model::Transport;

const SAMPLES_PER_DECADE: f64 = 12.0;
/// The search for a peak extends by this factor beyond the characteristic wavenumbers, on both
/// sides.
const SEARCH_MARGIN: f64 = 100.0;

/// A maximum of the dispersion relation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Peak {
    /// `None` when growth keeps rising with q, as it can for a species that does not diffuse.
    pub q: Option<f64>,
    pub growth: f64,
    pub frequency: f64,
}

impl State {
    /// The eigenvalue with the largest real part at wavenumber `q`. With advection, the wave vector
    /// is tried along each axis.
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

    /// The fastest-growing mode over all q >= 0.
    pub fn peak(&self, transport: &Transport) -> Peak {
        let mut uniform = self.peak_at(transport, 0.0);
        if self.conserved > 0 && uniform.growth.abs() < NEUTRAL * self.fastest_rate() {
            uniform.growth = 0.0;
        }
        self.dispersion_peak(transport)
            .filter(|peak| peak.growth > uniform.growth)
            .unwrap_or(uniform)
    }

    /// The highest local maximum at q > 0, even if the uniform mode grows faster.
    pub fn dispersion_peak(&self, transport: &Transport) -> Option<Peak> {
        let [lowest, highest] = self.characteristic_wavenumbers(transport)?;
        let decades = (highest / lowest * SEARCH_MARGIN * SEARCH_MARGIN).log10().min(30.0);
        let qs: Vec<_> = (0..=(decades * SAMPLES_PER_DECADE) as u32)
            .map(|index| lowest / SEARCH_MARGIN * 10f64.powf(f64::from(index) / SAMPLES_PER_DECADE))
            .collect();
        let growths: Vec<_> = qs.iter().map(|&q| self.growth(transport, q)).collect();
        let rounding = 1e3 * NEUTRAL * self.fastest_rate();
        let rises_to = |index: usize| growths[index] > growths[index - 1] + rounding;
        let last = qs.len() - 1;
        // A rise that has only become too slight for `rises_to` has not ended in a peak.
        let ends =
            (1..=last).filter(|&index| rises_to(index) && (index == last || !rises_to(index + 1)));
        let (maxima, endless): (Vec<_>, Vec<_>) =
            ends.partition(|&index| !growths[index..].is_sorted());
        let maxima = maxima.into_iter();
        let maxima =
            maxima.map(|index| self.golden_section(transport, [qs[index - 1], qs[index + 1]]));
        // Growth nears its limit as 1 / q^2, so Richardson extrapolation gives that limit.
        let unbounded = endless.first().map(|_| {
            let far = self.peak_at(transport, qs[last] * SEARCH_MARGIN);
            let growth = far.growth + (far.growth - growths[last]) / (SEARCH_MARGIN.powi(2) - 1.0);
            Peak { q: None, growth, ..far }
        });
        maxima.chain(unbounded).max_by(|a, b| a.growth.total_cmp(&b.growth))
    }

    /// Locates the maximum within a bracket by golden-section search (Kiefer, Proc. Amer. Math.
    /// Soc. 4, 502, 1953).
    fn golden_section(&self, transport: &Transport, [mut far, mut near]: [f64; 2]) -> Peak {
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
        self.peak_at(transport, self.polished(transport, best))
    }

    /// A search that compares values locates a maximum `q` to only half of float64's digits. One
    /// Newton step on the derivative, by fourth-order central differences, gives most of the rest.
    fn polished(&self, transport: &Transport, q: f64) -> f64 {
        let h = 3e-4 * q;
        let [a, b, c, d, e] =
            [-2.0, -1.0, 0.0, 1.0, 2.0].map(|it| self.growth(transport, q + it * h));
        let step = h * (a - 8.0 * b + 8.0 * d - e) / (12.0 * (b - 2.0 * c + d));
        // A long step means that the curve is flat or has a kink here.
        if step.abs() < 1e-5 * q { q - step } else { q }
    }

    /// The smallest and the largest wavenumber at which a transport term balances the fastest
    /// reaction rate r. That is sqrt(r / D) for a diffusivity D, and r / a for an advection speed
    /// a.
    fn characteristic_wavenumbers(&self, transport: &Transport) -> Option<[f64; 2]> {
        let rate = self.fastest_rate();
        let diffusivities = eigenvalues(&transport.diffusion).into_iter();
        let diffusive = diffusivities.map(|value| (rate / value.re.hypot(value.im)).sqrt());
        let advective = transport.advection.iter().map(|speeds| rate / speeds.amax());
        let all = diffusive.chain(advective).filter(|q| q.is_normal());
        Some([all.clone().reduce(f64::min)?, all.reduce(f64::max)?])
    }

    /// Evenly spaced wavenumbers for plotting, from 0 to beyond the peak or to where diffusion
    /// dominates.
    pub fn wavenumbers(&self, transport: &Transport) -> Vec<f64> {
        let past_peak = self.dispersion_peak(transport).and_then(|peak| peak.q).map(|q| 2.5 * q);
        let top = past_peak
            .or(self.characteristic_wavenumbers(transport).map(|[_, highest]| 1.2 * highest));
        (0..=200).map(|index| top.unwrap_or(1.0) * f64::from(index) / 200.0).collect()
    }
}
