//! How much of the domain a pattern has reached.

use std::collections::VecDeque;

use super::Space;
use super::phases::Phases;

/// Fewer objects than this have no typical spacing.
const MIN_OBJECTS: usize = 4;
/// The spacing is estimated from at most this many objects.
const MAX_SAMPLED_OBJECTS: usize = 256;
/// In a lattice, even one with defects, no point is further from the minority phase than this many
/// lattice spacings.
const MAX_DISTANCE_IN_SPACINGS: f64 = 0.8;

/// The fraction of the domain that is further from the minority phase than any point of a lattice
/// would be.
pub(super) fn vacancy(space: &Space, phases: &Phases, wavelength: f64) -> f64 {
    let is_blue = phases.is_mostly_red();
    let objects = phases.components.iter().filter(|part| part.blue == is_blue);
    let centres: Vec<_> = objects.clone().map(|part| part.centre).collect();
    // The spectral wavelength of a single object depends on the size of the domain, so it is capped
    // at three times the object's thickness.
    let thickness = objects.map(|part| part.thickness(space)).fold(0.0, f64::max);
    let reach = MAX_DISTANCE_IN_SPACINGS
        * spacing(space, &centres).unwrap_or(0.0).max(wavelength.min(3.0 * thickness));
    let is_object = |point: usize| {
        phases.components.get(phases.owners[point] as usize).is_some_and(|it| it.blue == is_blue)
    };
    let squares = squared_distances(space, is_object);
    let squares = space.select(&squares);
    squares.iter().filter(|&&square| square as f64 > reach * reach).count() as f64
        / squares.len() as f64
}

/// The median distance from a centre to its nearest neighbour.
fn spacing(space: &Space, centres: &[[f64; 2]]) -> Option<f64> {
    if centres.len() < MIN_OBJECTS {
        return None;
    }
    let nearest = |&centre: &[f64; 2]| {
        let squares = centres.iter().map(|&other| space.offset(centre, other).norm_sqr());
        squares.filter(|&square| square > 0.0).fold(f64::MAX, f64::min).sqrt()
    };
    let sampled = centres.iter().step_by(centres.len().div_ceil(MAX_SAMPLED_OBJECTS));
    let mut distances: Vec<_> = sampled.map(nearest).collect();
    distances.sort_by(f64::total_cmp);
    Some(distances[distances.len() / 2])
}

/// The squared Euclidean distance, in mesh spacings, from each point to the nearest point that
/// `is_object`. A breadth-first search propagates each point's offset from that nearest point to
/// its neighbours.
fn squared_distances(space: &Space, is_object: impl Fn(usize) -> bool) -> Vec<isize> {
    let (nx, points) = (space.mesh.nx, 0..space.mesh.points());
    let mut squares: Vec<_> =
        points.clone().map(|point| if is_object(point) { 0 } else { isize::MAX }).collect();
    let mut waiting: VecDeque<_> =
        points.filter(|&point| is_object(point)).map(|point| (point, [0, 0])).collect();
    while let Some((point, [east, north])) = waiting.pop_front() {
        let (x, y) = (point % nx, point / nx);
        for step in [(1, 0), (-1, 0), (0, 1), (0, -1)] {
            let offset = [east + step.0, north + step.1];
            let square = offset[0] * offset[0] + offset[1] * offset[1];
            if let Some(next) = space.beside(x, y, step)
                && square < squares[next]
            {
                squares[next] = square;
                waiting.push_back((next, offset));
            }
        }
    }
    squares
}
