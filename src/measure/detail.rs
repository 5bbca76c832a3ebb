//! The finest length scale of a field, in mesh spacings.
//!
//! Diffusion keeps a fast-diffusing species u smooth even where another species has shrunk to
//! single mesh points. But `lap(u)` balances the reaction term, so it is as sharp as the sharpest
//! species.

use std::f64::consts::TAU;

use super::Space;

/// Returns `2 pi rms(lap u) / rms(grad lap u)`, which is a wavelength in mesh spacings. Points at
/// the border are left out, so that a wrongly assumed boundary condition cannot look like fine
/// detail.
pub(super) fn points(space: &Space, u: &[f32]) -> f64 {
    let (mesh, is_deep) = (space.mesh, space.deeper_than(2));
    // An axis of three points or fewer gets a stride of 0, and so adds nothing.
    let (sides, strides) = (mesh.sides(), [1, mesh.nx, mesh.nx * mesh.ny]);
    let strides = [0, 1, 2].map(|axis| if sides[axis] > 3 { strides[axis] } else { 0 });
    let laplacian = |point: usize| {
        let rise = |other: usize| f64::from(u[other] - u[point]);
        strides.iter().fold(0.0, |sum, stride| sum + rise(point - stride) + rise(point + stride))
    };
    let (mut squares, mut slopes) = (0.0, 0.0);
    let inner = mesh.resized(|len| if len > 3 { len - 3 } else { len });
    for place in inner.places() {
        let point = mesh.point(place) + strides.iter().sum::<usize>();
        if !is_deep(point) {
            continue;
        }
        let here = laplacian(point);
        squares += here * here;
        for stride in strides.into_iter().filter(|&stride| stride > 0) {
            slopes += (laplacian(point + stride) - here).powi(2);
        }
    }
    TAU * (squares / slopes).sqrt()
}
