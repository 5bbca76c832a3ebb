//! Gray-Scott's time step with its constants folded, as both engines compute it.

use crate::domain::{Grid, Precision, Stencil};
use crate::gray_scott::{Diffusion, Rates};
use crate::model::Parameters;

/// Added to each species at every step. A dying v then levels off near 1e-17 instead of decaying
/// into denormal numbers, which are slow on many processors. It rides on a fused multiply-add, so
/// it costs nothing, and its square is still a normal number.
const TRACE: f64 = 1e-18;

/// With `sum` the stencil's weighted sum of a species' neighbourhood, a step of dt = 1 is
///
/// ```text
/// u' = u_spread sum_u + (u_keep - v v) u + u_source
/// v' = v_spread sum_v + (v_keep + u v) v + v_source
/// ```
///
/// For any other dt the cubic terms carry the factor dt, and the right-hand sides are increments to
/// u and v. Folding the 1 into `keep` would round away the digits of F dt as dt shrinks.
///
/// The 5- and 7-point `sum` is that of the nearest neighbours. The 9-point one has the separable
/// weights `[1 4 1] x [1 4 1]`, and `keep` makes up for its centre weight.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Coefficients {
    /// Each of these three is for u and for v.
    pub spread: [f64; 2],
    pub keep: [f64; 2],
    pub source: [f64; 2],
    pub dt: f64,
}

pub(super) fn is_incremental(dt: f64) -> bool {
    dt != 1.0
}

impl Coefficients {
    pub fn new(grid: &Grid, parameters: &Parameters, precision: Precision) -> Self {
        let (rates, diffusion) = (Rates::of(parameters), Diffusion::of(parameters));
        let dt = parameters.dt;
        let (divisor, weight_sum) = match grid.stencil {
            Stencil::Five => (1.0, 4.0),
            Stencil::Seven => (1.0, 6.0),
            Stencil::Nine => (6.0, 36.0),
        };
        let own = if is_incremental(dt) { 0.0 } else { 1.0 };
        let fold = |diffusivity: f64, loss: f64| {
            let spread = diffusivity * dt / (divisor * grid.dx().powi(2));
            // `keep` is made from the rounded `spread`, so a flat field feels no diffusion.
            let spread = precision.round(spread);
            (spread, own - weight_sum * spread - loss * dt)
        };
        let (u_spread, u_keep) = fold(diffusion.du, rates.feed);
        let (v_spread, v_keep) = fold(diffusion.dv, rates.removal());
        let source = [rates.feed * dt + TRACE, TRACE];
        Self { spread: [u_spread, v_spread], keep: [u_keep, v_keep], source, dt }
    }

    /// In the order of `shaders/gray_scott.wgsl`.
    pub fn numbers(&self) -> Vec<f64> {
        [self.spread, self.keep, self.source, [self.dt, 0.0]].concat()
    }
}
