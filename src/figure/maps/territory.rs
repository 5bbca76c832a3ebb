//! Divides a map among scattered points. Each point's territory is its Voronoi cell, computed on a
//! raster and limited in radius.

use super::place::Place;
use crate::figure::canvas::scale::Scale;

/// The number of raster squares along each side of the map.
const SIDE: usize = 480;
/// The greatest radius of a territory, in units of `1 / sqrt(n)` of the map's side for n points.
const REACH: f64 = 1.3;

/// For each of `side` by `side` squares, from the bottom left, the nearest place within reach.
pub(crate) fn owners(places: &[Place], scales: &[Scale; 2], side: usize) -> Vec<Option<usize>> {
    let reach = (REACH * side as f64 / (places.len() as f64).sqrt()).max(1.0);
    let mut nearest = vec![(reach * reach, None); side * side];
    for (index, place) in places.iter().enumerate() {
        let centre = [0, 1].map(|axis| scales[axis].share(place.at[axis]) * side as f64 - 0.5);
        let [across, up] =
            centre.map(|at| (at - reach) as usize..side.min((at + reach) as usize + 1));
        for (x, y) in up.flat_map(|y| across.clone().map(move |x| (x, y))) {
            let square = (x as f64 - centre[0]).powi(2) + (y as f64 - centre[1]).powi(2);
            if square < nearest[y * side + x].0 {
                nearest[y * side + x] = (square, Some(index));
            }
        }
    }
    nearest.into_iter().map(|(_, owner)| owner).collect()
}

/// Gives each place its territory, as horizontal strips.
pub(crate) fn share_out(places: &mut [Place], scales: &[Scale; 2]) {
    let corner = |x: usize, y: usize| {
        [scales[0].at(x as f64 / SIDE as f64), scales[1].at(y as f64 / SIDE as f64)]
    };
    for (y, row) in owners(places, scales, SIDE).chunks(SIDE).enumerate() {
        let mut x = 0;
        for strip in row.chunk_by(PartialEq::eq) {
            if let Some(owner) = strip[0] {
                places[owner].territory.push([corner(x, y), corner(x + strip.len(), y + 1)]);
            }
            x += strip.len();
        }
    }
}
