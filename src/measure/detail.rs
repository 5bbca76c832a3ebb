//! How finely a field varies, against its mesh.
//!
//! Diffusion keeps u smooth even where v has shrunk to single points. But the curvature of u
//! balances the reaction, so it is as sharp as v is.

use std::f64::consts::TAU;

use crate::domain::Mesh;

/// The root-mean-square wavenumber of the curvature of `u`, as a wavelength in mesh spacings. It
/// leaves the border out, so that a wrong idea of the boundary cannot pass for fine detail.
pub(super) fn points(mesh: Mesh, u: &[f32]) -> f64 {
    // A line or a plane has no neighbours across it.
    let (sides, strides) = (mesh.sides(), [1, mesh.nx, mesh.nx * mesh.ny]);
    let strides = [0, 1, 2].map(|axis| if sides[axis] > 3 { strides[axis] } else { 0 });
    let curvature = |point: usize| {
        let around = strides.iter().flat_map(|stride| [point - stride, point + stride]);
        around.map(|other| f64::from(u[other] - u[point])).sum::<f64>()
    };
    let (mut squares, mut slopes) = (0.0, 0.0);
    let inner = mesh.resized(|len| if len > 3 { len - 3 } else { len });
    for place in inner.places() {
        let point = mesh.point(place) + strides.iter().sum::<usize>();
        let here = curvature(point);
        squares += here * here;
        for stride in strides.into_iter().filter(|&stride| stride > 0) {
            slopes += (curvature(point + stride) - here).powi(2);
        }
    }
    TAU * (squares / slopes).sqrt()
}
