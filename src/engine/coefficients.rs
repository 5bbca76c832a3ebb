//! Gray-Scott's time step with its constants folded, as both engines compute it.

use bytemuck::{Pod, Zeroable};

use crate::domain::{Grid, Stencil};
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
/// The 5-point `sum` is the four edge neighbours. The 9-point one has the separable weights
/// `[1 4 1] x [1 4 1]`, and `keep` makes up for its centre weight.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Coefficients {
    pub u_spread: f32,
    pub v_spread: f32,
    pub u_keep: f32,
    pub v_keep: f32,
    pub u_source: f32,
    pub v_source: f32,
    pub dt: f32,
    /// 1 if the step has the incremental form.
    pub incremental: u32,
}

pub(super) fn is_incremental(dt: f64) -> bool {
    dt != 1.0
}

impl Coefficients {
    pub fn new(grid: &Grid, parameters: &Parameters) -> Self {
        let (rates, diffusion) = (Rates::of(parameters), Diffusion::of(parameters));
        let dt = parameters.dt;
        let (divisor, weight_sum) = match grid.stencil {
            Stencil::Five => (1.0, 4.0),
            Stencil::Nine => (6.0, 36.0),
        };
        let incremental = is_incremental(dt);
        let own = if incremental { 0.0 } else { 1.0 };
        let fold = |diffusivity: f64, loss: f64| {
            let spread = diffusivity * dt / (divisor * grid.dx().powi(2));
            // `keep` is made from the rounded `spread`, so a flat field feels no diffusion.
            let spread = spread as f32;
            (spread, (own - weight_sum * f64::from(spread) - loss * dt) as f32)
        };
        let (u_spread, u_keep) = fold(diffusion.du, rates.feed);
        let (v_spread, v_keep) = fold(diffusion.dv, rates.removal());
        Self {
            u_spread,
            v_spread,
            u_keep,
            v_keep,
            u_source: (rates.feed * dt + TRACE) as f32,
            v_source: TRACE as f32,
            dt: dt as f32,
            incremental: incremental.into(),
        }
    }
}
