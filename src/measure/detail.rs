//! How finely a field varies, against its mesh.
//!
//! Diffusion keeps u smooth even where v has shrunk to single points. But the curvature of u
//! balances the reaction, so it is as sharp as v is.

use std::f64::consts::TAU;

use crate::domain::Mesh;

/// The root-mean-square wavenumber of the curvature of `u`, as a wavelength in mesh spacings. It
/// leaves the border out, so that a wrong idea of the boundary cannot pass for fine detail.
pub(super) fn points(mesh: Mesh, u: &[f32]) -> f64 {
    // A line has no neighbours across it.
    let [east, north] =
        [(mesh.nx, 1), (mesh.ny, mesh.nx)].map(|(len, stride)| if len > 3 { stride } else { 0 });
    let inner = |len: usize| if len > 3 { 1..len - 2 } else { 0..len };
    let curvature = |point: usize| {
        let around = [point - east, point + east, point - north, point + north];
        around.iter().map(|&other| f64::from(u[other] - u[point])).sum::<f64>()
    };
    let (mut squares, mut slopes) = (0.0, 0.0);
    for y in inner(mesh.ny) {
        for point in inner(mesh.nx).map(|x| y * mesh.nx + x) {
            let here = curvature(point);
            squares += here * here;
            slopes += (curvature(point + east) - here).powi(2);
            slopes += (curvature(point + north) - here).powi(2);
        }
    }
    TAU * (squares / slopes).sqrt()
}
