//! Hexagonal and stripe order. Both are local, so a domain of many grains scores like one grain.

use rustfft::num_complex::Complex64;

use super::Space;

/// Order is averaged over at most this many blobs.
const SAMPLED_BLOBS: usize = 256;
/// The side of the tiles in which stripes are compared, in wavelengths.
const TILE: f64 = 2.0;

/// The mean |psi_6| of blobs with these centres and their six nearest neighbours.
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
    let sampled = centres.iter().step_by(centres.len().div_ceil(SAMPLED_BLOBS));
    Some(sampled.clone().map(psi).sum::<f64>() / sampled.len() as f64)
}

/// How nearly the gradients within a tile lie along one line: 1 for parallel stripes.
pub(super) fn stripe(space: &Space, gradient: &[[f32; 3]], wavelength: f64) -> f64 {
    let tiles = |len: usize| ((len as f64 / (TILE * wavelength)).round() as usize).max(1);
    let (across, up) = (tiles(space.mesh.nx), tiles(space.mesh.ny));
    let (mut sums, mut total) = (vec![Complex64::ZERO; across * up], 0.0);
    for ((x, y), &[east, north, _]) in space.points().zip(gradient) {
        let slope = Complex64::new(east.into(), north.into());
        sums[y * up / space.mesh.ny * across + x * across / space.mesh.nx] += slope * slope;
        total += slope.norm_sqr();
    }
    sums.iter().map(|sum| sum.norm()).sum::<f64>() / total
}
