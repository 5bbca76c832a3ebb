//! Linear stability of the discretised equations. Forward Euler turns an eigenvalue s into the
//! growth rate ln|1 + s dt| / dt, which near a Hopf bifurcation can differ from Re s even in sign.

use std::f64::consts::PI;

use nalgebra::{Complex, DMatrix};

use super::eigenvalues::with_conjugates;
use super::linearisation::State;
use crate::domain::{Differences, Grid, Integrator, Mesh};
use crate::expression::Inputs;
use crate::model::{Model, Transport};

/// The coarse scan of the modes steps from index i to `i + 1 + i / COARSE_STEP`.
const COARSE_STEP: usize = 24;
/// The numbers of points per side, in 2D and in 3D, at which transport coefficients that vary in
/// space are sampled.
const PROBES: [usize; 2] = [33, 11];
/// The directions of the axes and the diagonals. The first four lie in the x-y plane.
const DIRECTIONS: [[f64; 3]; 13] = [
    [1.0, 1.0, 0.0],
    [1.0, -1.0, 0.0],
    [1.0, 0.0, 0.0],
    [0.0, 1.0, 0.0],
    [0.0, 0.0, 1.0],
    [1.0, 0.0, 1.0],
    [1.0, 0.0, -1.0],
    [0.0, 1.0, 1.0],
    [0.0, 1.0, -1.0],
    [1.0, 1.0, 1.0],
    [1.0, 1.0, -1.0],
    [1.0, -1.0, 1.0],
    [1.0, -1.0, -1.0],
];

fn directions(mesh: Mesh) -> &'static [[f64; 3]] {
    if mesh.is_solid() { &DIRECTIONS } else { &DIRECTIONS[..4] }
}

fn is_directed(mesh: Mesh, transport: &Transport) -> bool {
    (0..=mesh.outer_axis()).any(|axis| transport.is_directed_along(axis))
}

/// The largest time step at which forward Euler is stable for the transport terms alone: the
/// minimum of -2 Re s / |s|^2 over their eigenvalues s. Centred advection without diffusion is
/// unstable at every step, so undamped modes are ignored.
pub(crate) fn dt_limit(grid: &Grid, transport: &Transport) -> f64 {
    let rates = transport_spectrum(grid, transport, None, Differences::Second).into_iter();
    let damped = rates.filter(|rate| -rate.re > 1e-9 * rate.im.abs());
    damped.map(|rate| -2.0 * rate.re / rate.norm_sqr()).fold(f64::INFINITY, f64::min)
}

/// Eigenvalues of the transport terms, and of a reaction if its `jacobian` is given, that outline
/// their whole spectrum on the grid.
pub(crate) fn transport_spectrum(
    grid: &Grid,
    transport: &Transport,
    jacobian: Option<&DMatrix<f64>>,
    differences: Differences,
) -> Vec<Complex<f64>> {
    let no_reaction = DMatrix::zeros(transport.diffusion.nrows(), transport.diffusion.ncols());
    let is_diffusion = !is_directed(grid.mesh, transport) && transport.others.is_empty();
    let shares: &[f64] = match is_diffusion && jacobian.is_none() {
        true => &[1.0],
        false => &[1.0, 0.85, 0.7, 0.58, 0.5, 0.45, 0.33, 0.25, 0.17, 0.1, 0.06, 0.03, 0.01],
    };
    let spans = grid.mesh.sides().map(|len| if len > 1 { PI } else { 0.0 });
    let mut rates = Vec::new();
    for share in shares {
        for direction in directions(grid.mesh) {
            let angles = [0, 1, 2].map(|axis| share * direction[axis] * spans[axis]);
            rates.extend(mode_rates(
                jacobian.unwrap_or(&no_reaction),
                grid,
                transport,
                differences,
                angles,
            ));
        }
    }
    rates
}

/// Returns the transport about a uniform field of these `species`, at sample points if it varies in space.
pub(crate) fn transports(
    model: &Model,
    grid: &Grid,
    parameters: &[f64],
    species: &[f64],
) -> Vec<Transport> {
    let (inputs, mesh) = (Inputs { species, ..grid.inputs(parameters) }, grid.mesh);
    if !model.transport_varies() {
        return vec![model.transport(&inputs)];
    }
    let probes = mesh.resized(|len| len.min(PROBES[usize::from(mesh.is_solid())]));
    let (sides, counts) = (mesh.sides(), probes.sides());
    let at = |probe: [usize; 3]| {
        let index = |axis: usize| probe[axis] * (sides[axis] - 1) / (counts[axis] - 1).max(1);
        let position = grid.position(mesh.point([0, 1, 2].map(index)));
        model.transport(&Inputs { position, ..inputs })
    };
    probes.places().map(at).collect()
}

/// The eigenvalues of the spatially discretised equations for one Fourier mode. `angles` is its
/// wave vector times dx.
fn mode_rates(
    jacobian: &DMatrix<f64>,
    grid: &Grid,
    transport: &Transport,
    differences: Differences,
    angles: [f64; 3],
) -> Vec<Complex<f64>> {
    let [real, imaginary] = transport.matrix(jacobian, &differences.symbols(grid, angles));
    with_conjugates(&real, &imaginary)
}

impl State {
    /// The largest growth rate of any mode of the grid under this integrator. If a term has a direction, only
    /// the modes along the axes and the diagonals are examined.
    pub fn growth_on(
        &self,
        grid: &Grid,
        integrator: Integrator,
        differences: Differences,
        dt: f64,
    ) -> f64 {
        let transport = &self.transport;
        let growth = |angles: &[f64; 3]| {
            let rates =
                mode_rates(&self.jacobian, grid, transport, differences, *angles).into_iter();
            let stepped = rates.map(|rate| match integrator {
                Integrator::Euler => (1.0 + rate.re * dt).hypot(rate.im * dt).ln() / dt,
                Integrator::Etdrk4 | Integrator::Adaptive => rate.re,
            });
            stepped.max_by(f64::total_cmp).unwrap_or(f64::NAN)
        };
        let angles = grid.mode_angles();
        if !is_directed(grid.mesh, transport) {
            // On a cube, permuting a mode's indices does not change its growth rate.
            let is_cube = grid.mesh.is_solid() && angles.iter().all(|own| *own == angles[0]);
            let numbers = Mesh::from(angles.each_ref().map(Vec::len)).places();
            let mut modes: Vec<_> = numbers
                .filter(|mode| !is_cube || mode.is_sorted())
                .map(|mode| [0, 1, 2].map(|axis| angles[axis][mode[axis]]))
                .collect();
            modes.sort_by_cached_key(|&angles| {
                differences.symbols(grid, angles).laplacian.abs().to_bits()
            });
            return max_over_modes(&modes, growth);
        }
        let along = |direction: &[f64; 3]| {
            let mode = |number: usize| {
                let angle = |axis: usize| match direction[axis] {
                    0.0 => Some(angles[axis][0]),
                    sign => Some(sign * angles[axis].get(number)?),
                };
                Some([angle(0)?, angle(1)?, angle(2)?])
            };
            max_over_modes(&(0..).map_while(mode).collect::<Vec<_>>(), growth)
        };
        directions(grid.mesh).iter().map(along).fold(f64::MIN, f64::max)
    }
}

/// The maximum of `height` over the modes, assuming that it varies smoothly along the list. A
/// coarse scan finds the local maxima, and every mode near them is then evaluated.
fn max_over_modes(modes: &[[f64; 3]], height: impl Fn(&[f64; 3]) -> f64) -> f64 {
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
