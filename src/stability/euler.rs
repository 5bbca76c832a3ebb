//! Stability on a mesh and under forward Euler, which turns an eigenvalue s into ln|1 + s dt| / dt.
//! Near a Hopf curve even its sign differs from the equation's.

use std::f64::consts::PI;

use nalgebra::{Complex, DMatrix};

use super::State;
use super::eigenvalues::{eigenvalues, with_conjugates};
use crate::domain::{Grid, Integrator};
use crate::model::Transport;

/// Modes are first looked at in steps of about this share of their number.
const COARSE_STEP: usize = 24;

/// Whether short waves grow without bound, or never die: diffusion that runs backwards, or that
/// only turns one species into another.
pub(crate) fn is_ill_posed(diffusion: &DMatrix<f64>) -> bool {
    let rounding = 1e-12 * diffusion.diagonal().amax();
    let is_undamped = |value: &Complex<f64>| value.re <= rounding && value.im.abs() > rounding;
    eigenvalues(diffusion).iter().any(|value| value.re < -rounding || is_undamped(value))
}

/// The time step from which transport alone is unstable. Central differences of advection are
/// stable only by the diffusion beside them, and are left out where there is none.
pub(crate) fn dt_limit(grid: &Grid, transport: &Transport) -> f64 {
    let still = DMatrix::zeros(transport.diffusion.nrows(), transport.diffusion.ncols());
    let shares: &[f64] = match transport.advects_along(0) || transport.advects_along(1) {
        true => &[1.0, 0.5, 0.25, 0.1, 0.01],
        false => &[1.0],
    };
    let spans = [grid.mesh.nx, grid.mesh.ny].map(|len| if len > 1 { PI } else { 0.0 });
    let mut limit = f64::INFINITY;
    for share in shares {
        for [x, y] in [[1.0, 1.0], [1.0, -1.0], [1.0, 0.0], [0.0, 1.0]] {
            let angles = [share * x * spans[0], share * y * spans[1]];
            for rate in mode_rates(&still, grid, transport, Integrator::Euler, angles) {
                if -rate.re > 1e-9 * rate.im.abs() {
                    limit = limit.min(-2.0 * rate.re / (rate.re * rate.re + rate.im * rate.im));
                }
            }
        }
    }
    limit
}

/// The eigenvalues of the mode that turns by `angles` from point to point.
fn mode_rates(
    jacobian: &DMatrix<f64>,
    grid: &Grid,
    transport: &Transport,
    integrator: Integrator,
    angles: [f64; 2],
) -> Vec<Complex<f64>> {
    let (slopes, q_squared) = match integrator {
        Integrator::Euler => (angles.map(f64::sin), grid.q_squared(angles)),
        Integrator::Etdrk4 => (angles, (angles[0].hypot(angles[1]) / grid.dx()).powi(2)),
    };
    let [along_x, along_y] =
        [0, 1].map(|axis| &transport.advection[axis] * (slopes[axis] / grid.dx()));
    let diffused = jacobian - &transport.diffusion * q_squared;
    with_conjugates(&diffused, &(along_x + along_y))
}

impl State {
    /// How fast the fastest mode of the grid grows. With advection, those along the axes and the
    /// diagonals stand for all.
    pub fn growth_on(
        &self,
        grid: &Grid,
        transport: &Transport,
        integrator: Integrator,
        dt: f64,
    ) -> f64 {
        let growth = |angles: &[f64; 2]| {
            let rates =
                mode_rates(&self.jacobian, grid, transport, integrator, *angles).into_iter();
            let stepped = rates.map(|rate| match integrator {
                Integrator::Euler => (1.0 + rate.re * dt).hypot(rate.im * dt).ln() / dt,
                Integrator::Etdrk4 => rate.re,
            });
            stepped.max_by(f64::total_cmp).unwrap_or(f64::NAN)
        };
        let [xs, ys] = grid.mode_angles();
        if !transport.advects_along(0) && !transport.advects_along(1) {
            let mut modes: Vec<_> =
                ys.iter().flat_map(|&y| xs.iter().map(move |&x| [x, y])).collect();
            modes.sort_by_cached_key(|&angles| match integrator {
                Integrator::Euler => grid.q_squared(angles).abs().to_bits(),
                Integrator::Etdrk4 => angles[0].hypot(angles[1]).to_bits(),
            });
            return highest(&modes, growth);
        }
        let lines: [Vec<_>; 4] = [
            xs.iter().map(|&x| [x, ys[0]]).collect(),
            ys.iter().map(|&y| [xs[0], y]).collect(),
            xs.iter().zip(&ys).map(|(&x, &y)| [x, y]).collect(),
            xs.iter().zip(&ys).map(|(&x, &y)| [x, -y]).collect(),
        ];
        lines.iter().map(|modes| highest(modes, growth)).fold(f64::MIN, f64::max)
    }
}

/// The greatest `height` of any mode, which changes smoothly along the list.
fn highest(modes: &[[f64; 2]], height: impl Fn(&[f64; 2]) -> f64) -> f64 {
    let last = modes.len() - 1;
    let next = |&index: &usize| (index < last).then(|| last.min(index + 1 + index / COARSE_STEP));
    let coarse: Vec<_> = std::iter::successors(Some(0), next).collect();
    let heights: Vec<_> = coarse.iter().map(|&index| height(&modes[index])).collect();
    let mut best = heights[0];
    for place in 1..coarse.len() {
        let after = (place + 1).min(coarse.len() - 1);
        if heights[place] > heights[place - 1] && heights[place] >= heights[after] {
            let first = coarse[place.saturating_sub(2)];
            best = modes[first..=coarse[after]].iter().map(&height).fold(best, f64::max);
        }
    }
    best
}
