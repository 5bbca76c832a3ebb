//! Hexagonal and stripe order parameters. Both are local, so a pattern of many grains scores like a
//! single grain.

use rustfft::num_complex::Complex64;

use super::Space;

/// Order is averaged over at most this many blobs.
const MAX_SAMPLED_BLOBS: usize = 256;
/// The side of the tiles in which stripes are compared, in wavelengths.
const TILE_IN_WAVELENGTHS: f64 = 2.0;

/// The mean over the centres of the bond-orientational order `|psi_6| = |sum exp(6 i theta)| / 6`,
/// where theta is the direction to each of the six nearest neighbours.
pub(super) fn hexagonal(space: &Space, centres: &[[f64; 2]]) -> Option<f64> {
    if centres.len() < 7 {
        return None;
    }
    let psi = |&centre: &[f64; 2]| {
        let mut bonds: Vec<_> = centres.iter().map(|&other| space.offset(centre, other)).collect();
        bonds.select_nth_unstable_by(6, |a, b| a.norm_sqr().total_cmp(&b.norm_sqr()));
        let neighbours = bonds[..7].iter().filter(|bond| bond.norm_sqr() > 0.0);
        neighbours.map(|bond| Complex64::cis(6.0 * bond.arg())).sum::<Complex64>().norm() / 6.0
    };
    let sampled = centres.iter().step_by(centres.len().div_ceil(MAX_SAMPLED_BLOBS));
    Some(sampled.clone().map(psi).sum::<f64>() / sampled.len() as f64)
}

/// The nematic order of the gradient, which is 1 for parallel stripes. With `g = u_x + i u_y`, it
/// is the sum over tiles of `|sum g^2|`, divided by the sum of `|g|^2` over the domain.
pub(super) fn stripe(space: &Space, gradient: &[[f32; 3]], wavelength: f64) -> f64 {
    let tiles =
        |len: usize| ((len as f64 / (TILE_IN_WAVELENGTHS * wavelength)).round() as usize).max(1);
    let (across, up) = (tiles(space.mesh.nx), tiles(space.mesh.ny));
    let (mut sums, mut total) = (vec![Complex64::ZERO; across * up], 0.0);
    let columns = Vec::from_iter((0..space.mesh.nx).map(|x| x * across / space.mesh.nx));
    for (y, row) in gradient.chunks(space.mesh.nx).enumerate() {
        let sums = &mut sums[y * up / space.mesh.ny * across..];
        for (&column, &[east, north, _]) in columns.iter().zip(row) {
            let slope = Complex64::new(east.into(), north.into());
            sums[column] += slope * slope;
            total += slope.norm_sqr();
        }
    }
    sums.iter().map(|sum| sum.norm()).sum::<f64>() / total
}
