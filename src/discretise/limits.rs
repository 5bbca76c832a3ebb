//! The longest steps at which each family of methods is stable for one cell.

use std::cell::LazyCell;

use nalgebra::Complex;

use super::methods::{Family, Method};
use crate::domain::{Differences, Grid, Integrator, Precision};
use crate::model::{Model, Transport};
use crate::stability::{Scales, State, transport_spectrum, transports};

/// The most stages of a Legendre step, in float32 and in float64. Rounding errors grow as the number
/// of stages to the power 3/2.
const MOST_STAGES: [u32; 2] = [250, 1000];
/// A step counts as stable if it amplifies no mode by more than this factor.
const NEUTRAL: f64 = 1.001;
/// The ratio between successive steps at which stability is tested.
const SCAN_RATIO: f64 = 1.1;
/// Where the coefficients vary in space, those of about this many places are examined.
const PLACES: usize = 16;
/// The work that a step needs besides its stages, in stages.
const OVERHEAD: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct StabilityLimits {
    /// The spectral radius of diffusion and advection on the mesh.
    pub transport_rate: f64,
    /// For each family, the longest step that the complex eigenvalues of those terms allow.
    complex: [f64; 2],
    most_stages: u32,
    /// The factor by which the walls raise the spectral radius.
    pub wall_stiffness: f64,
}

impl StabilityLimits {
    pub fn new(model: &Model, parameters: &[f64], grid: &Grid, precision: Precision) -> Self {
        let inputs = grid.inputs(parameters);
        let typical = LazyCell::new(|| Scales::new(model, &inputs, 0).typical);
        let levels = if model.transport_depends_on_field() { &typical.values[..] } else { &[] };
        let (transports, differences) = (
            transports(model, grid, parameters, levels),
            Differences::of(Integrator::Adaptive, model),
        );
        let speed = |it: &&Transport| it.advection.iter().map(|speeds| speeds.amax()).sum::<f64>();
        let fastest = transports.iter().max_by(|a, b| speed(a).total_cmp(&speed(b)));
        let examined = transports.iter().step_by(transports.len().div_ceil(PLACES) | 1);
        let spectrum = |transport| transport_spectrum(grid, transport, None, differences);
        let mut rates: Vec<_> = examined.chain(fastest).flat_map(spectrum).collect();
        let middle = &transports[transports.len() / 2];
        if !middle.is_diagonal() {
            rates.extend(coupled_waves(grid, middle, &typical, differences));
        }
        let wall_stiffness = model.wall_stiffness(grid, parameters);
        rates.iter_mut().for_each(|rate| *rate *= wall_stiffness);
        let transport_rate = rates.iter().map(|it| it.re.hypot(it.im)).fold(0.0, f64::max);
        rates.retain(|rate| rate.im > 1e-9 * transport_rate);
        // A mode that the equations themselves amplify need only not grow any faster.
        rates.iter_mut().for_each(|rate| rate.re = rate.re.min(0.0));
        let most_stages = MOST_STAGES[precision.words() - 1];
        let mut limits =
            Self { transport_rate, complex: [f64::INFINITY; 2], most_stages, wall_stiffness };
        if !rates.is_empty() && transport_rate.is_normal() {
            limits.complex = Family::BOTH.map(|family| limits.scan(family, &rates));
        }
        limits
    }

    /// The limits once every length has grown by the factor `size`, for equations of this `order`. The
    /// engine's own estimate of the spectral radius covers the terms that have shrunk less.
    pub fn grown(self, size: f64, order: u32) -> Self {
        let factor = size.powi(order as i32);
        let complex = self.complex.map(|step| step * factor.min(size));
        Self { transport_rate: self.transport_rate / factor, complex, ..self }
    }

    /// Lengthens the step until some eigenvalue among `rates` leaves the region of stability.
    fn scan(&self, family: Family, rates: &[Complex<f64>]) -> f64 {
        let is_stable = |h: f64| {
            let method = family.method(h * self.transport_rate);
            rates.iter().all(|rate| method.amplification(rate * h).norm_sqr() <= NEUTRAL * NEUTRAL)
        };
        let (mut h, longest) =
            (0.1 / self.transport_rate, self.longest(family, self.transport_rate));
        while h < longest && is_stable(h * SCAN_RATIO) {
            h *= SCAN_RATIO;
        }
        h
    }

    /// The longest stable step, if the spectral radius of the whole right side is `rate`.
    pub fn longest(&self, family: Family, rate: f64) -> f64 {
        self.longest_real(family, rate).min(self.complex[family as usize])
    }

    /// The same if all eigenvalues were real.
    pub fn longest_real(&self, family: Family, rate: f64) -> f64 {
        let method = match family {
            Family::Stabilised => Method::Legendre(self.most_stages),
            Family::Classical => Method::CarpenterKennedy,
        };
        method.real_limit() / rate
    }

    /// The work per unit time, in stages, of steps of length `h`.
    pub fn cost(family: Family, h: f64, rate: f64) -> f64 {
        (f64::from(family.method(h * rate).stage_count()) + OVERHEAD) / h
    }
}

/// The fast oscillations that cross-transport makes only together with the reaction, as in
/// `u_t = v, v_t = lap(u)`. They are found from the Jacobian at typical values of the species.
fn coupled_waves(
    grid: &Grid,
    transport: &Transport,
    typical: &State,
    differences: Differences,
) -> Vec<Complex<f64>> {
    let rates = transport_spectrum(grid, transport, Some(&typical.jacobian), differences);
    let slow = 4.0 * typical.fastest_rate();
    let fast = rates.into_iter().filter(|rate| rate.im.abs() > slow);
    fast.map(|rate| Complex::new(rate.re.min(0.0), rate.im)).collect()
}
