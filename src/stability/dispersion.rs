//! The dispersion relation: the growth rate of a perturbation exp(i q x) of a uniform state. It is
//! the largest real part among the eigenvalues of `L(q) = J - q^2 D + i q A + ...`, where J is the
//! Jacobian of the reaction, D the diffusion matrix and A the advection matrix. Each further product
//! of operators adds its matrix times its symbol.

use nalgebra::{Complex, DMatrix};

use super::eigenvalues::{eigenvalues, with_conjugates};
use super::linearisation::{NEUTRAL, State};
use crate::expression::Powers;
use crate::model::ModeSymbols;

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
    /// The eigenvalue with the largest real part at wavenumber `q`. The wave vector is tried along each
    /// axis that some term singles out, and along one other if there is a Laplacian.
    fn leading(&self, q: f64) -> Complex<f64> {
        let transport = &self.transport;
        let is_directed = [0, 1, 2].map(|axis| transport.is_directed_along(axis));
        let is_isotropic =
            transport.others.is_empty() || transport.terms().any(|(it, _)| it.laplacians > 0);
        let other = (0..3)
            .find(|&axis| !is_directed[axis])
            .filter(|_| is_isotropic || is_directed == [false; 3]);
        let along = |axis: usize| {
            let mode = ModeSymbols::exact([0, 1, 2].map(|it| if it == axis { q } else { 0.0 }));
            let [real, imaginary] = transport.matrix(&self.jacobian, &mode);
            with_conjugates(&real, &imaginary)[0]
        };
        let each = other.into_iter().chain((0..3).filter(|&axis| is_directed[axis])).map(along);
        each.reduce(|best, next| if next.re > best.re { next } else { best }).unwrap_or_default()
    }

    /// Whether the growth rate rises without bound as the waves get shorter, as under backward
    /// diffusion. The initial-value problem is then ill-posed in Hadamard's sense.
    pub fn is_ill_posed(&self) -> bool {
        let rate = Some(self.fastest_rate()).filter(|it| it.is_normal()).unwrap_or(1.0);
        let balancing = |(powers, matrix): (Powers, &DMatrix<f64>)| {
            let entries = matrix.iter().filter(|entry| entry.is_normal());
            let least = entries.fold(f64::INFINITY, |least, entry| entry.abs().min(least));
            (rate / least).powf(f64::from(powers.order()).recip())
        };
        let highest = self.transport.terms().map(balancing).fold(0.0, f64::max);
        let [near, far] =
            [3.0, 30.0].map(|factor| self.leading(factor * highest * SEARCH_MARGIN.sqrt()));
        far.re > 2.0 * near.re.max(rate) && far.re > 1e-7 * far.im.abs()
    }

    pub fn growth(&self, q: f64) -> f64 {
        self.leading(q).re
    }

    pub fn peak_at(&self, q: f64) -> Peak {
        let leading = self.leading(q);
        Peak { q: Some(q), growth: leading.re, frequency: leading.im.abs() }
    }

    /// The fastest-growing mode over all q >= 0.
    pub fn peak(&self) -> Peak {
        let mut uniform = self.peak_at(0.0);
        if self.conserved > 0 && uniform.growth.abs() < NEUTRAL * self.fastest_rate() {
            uniform.growth = 0.0;
        }
        self.dispersion_peak().filter(|peak| peak.growth > uniform.growth).unwrap_or(uniform)
    }

    /// The highest local maximum at q > 0, even if the uniform mode grows faster.
    pub fn dispersion_peak(&self) -> Option<Peak> {
        let [lowest, highest] = self.characteristic_wavenumbers()?;
        let decades = (highest / lowest * SEARCH_MARGIN * SEARCH_MARGIN).log10().min(30.0);
        let qs: Vec<_> = (0..=(decades * SAMPLES_PER_DECADE) as u32)
            .map(|index| lowest / SEARCH_MARGIN * 10f64.powf(f64::from(index) / SAMPLES_PER_DECADE))
            .collect();
        let growths: Vec<_> = qs.iter().map(|&q| self.growth(q)).collect();
        let rounding = 1e3 * NEUTRAL * self.fastest_rate();
        let rises_to = |index: usize| growths[index] > growths[index - 1] + rounding;
        let last = qs.len() - 1;
        // A rise that has only become too slight for `rises_to` has not ended in a peak.
        let ends =
            (1..=last).filter(|&index| rises_to(index) && (index == last || !rises_to(index + 1)));
        let (maxima, endless): (Vec<_>, Vec<_>) =
            ends.partition(|&index| !growths[index..].is_sorted());
        let maxima = maxima.into_iter();
        let maxima = maxima.map(|index| self.golden_section([qs[index - 1], qs[index + 1]]));
        // Growth nears its limit as 1 / q^2, so Richardson extrapolation gives that limit.
        let unbounded = endless.first().map(|_| {
            let far = self.peak_at(qs[last] * SEARCH_MARGIN);
            let growth = far.growth + (far.growth - growths[last]) / (SEARCH_MARGIN.powi(2) - 1.0);
            Peak { q: None, growth, ..far }
        });
        maxima.chain(unbounded).max_by(|a, b| a.growth.total_cmp(&b.growth))
    }

    /// Locates the maximum within a bracket by golden-section search (Kiefer, Proc. Amer. Math.
    /// Soc. 4, 502, 1953).
    fn golden_section(&self, [mut far, mut near]: [f64; 2]) -> Peak {
        const GOLDEN: f64 = 0.381_966_011_250_105;
        let mut best = near + GOLDEN * (far - near);
        let mut growth = self.growth(best);
        while (far - near).abs() > 1e-8 * best {
            let trial = best + GOLDEN * (far - best);
            let trial_growth = self.growth(trial);
            if trial_growth > growth {
                near = best;
                best = trial;
                growth = trial_growth;
            } else {
                far = near;
                near = trial;
            }
        }
        self.peak_at(self.polished(best))
    }

    /// A search that compares values locates a maximum `q` to only half of float64's digits. One
    /// Newton step on the derivative, by fourth-order central differences, gives most of the rest.
    fn polished(&self, q: f64) -> f64 {
        let h = 3e-4 * q;
        let [a, b, c, d, e] = [-2.0, -1.0, 0.0, 1.0, 2.0].map(|it| self.growth(q + it * h));
        let step = h * (a - 8.0 * b + 8.0 * d - e) / (12.0 * (b - 2.0 * c + d));
        // A long step means that the curve is flat or has a kink here.
        if step.abs() < 1e-5 * q { q - step } else { q }
    }

    /// The smallest and the largest wavenumber at which a transport term balances the fastest
    /// reaction rate r. That is sqrt(r / D) for a diffusivity D, r / a for an advection speed a, and
    /// (r / m)^(1/n) for the coefficient m of a term of order n.
    fn characteristic_wavenumbers(&self) -> Option<[f64; 2]> {
        let (rate, transport) = (self.fastest_rate(), &self.transport);
        let mut diffusivities: Vec<_> =
            eigenvalues(&transport.diffusion).iter().map(|it| it.re.hypot(it.im)).collect();
        // The matrix of a wave equation in first-order form has no eigenvalue but 0.
        if diffusivities.iter().all(|&it| it == 0.0) {
            diffusivities = vec![transport.diffusion.amax()];
        }
        let diffusive = diffusivities.iter().map(|diffusivity| (rate / diffusivity).sqrt());
        let others =
            transport.terms().filter(|(powers, _)| powers.laplacians != 1 || powers.order() != 2);
        let others: Vec<_> = others
            .map(|(powers, it)| (rate / it.amax()).powf(f64::from(powers.order()).recip()))
            .collect();
        let all = diffusive.chain(others).filter(|q| q.is_normal());
        Some([all.clone().reduce(f64::min)?, all.reduce(f64::max)?])
    }

    /// Evenly spaced wavenumbers for plotting, from 0 to beyond the peak or to where diffusion
    /// dominates.
    pub fn wavenumbers(&self) -> Vec<f64> {
        let past_peak = self.dispersion_peak().and_then(|peak| peak.q).map(|q| 2.5 * q);
        let top = past_peak.or(self.characteristic_wavenumbers().map(|[_, highest]| 1.2 * highest));
        (0..=200).map(|index| top.unwrap_or(1.0) * f64::from(index) / 200.0).collect()
    }
}
