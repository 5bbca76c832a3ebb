//! Putting a letter on each region of a map, where it has most room.

use std::iter::repeat;

use super::place::Place;
use crate::classify::Outcome;
use crate::figure::canvas::page::PagePoint;
use crate::figure::canvas::palette::{ink_on, outcome_colour};
use crate::figure::canvas::plot::Plot;

/// The side of the squares in which regions are traced, in points.
const STEP: f64 = 1.5;
/// The largest region of each outcome is lettered however narrow it is. Any other region needs an
/// inscribed radius of this many times the font size.
const LEAST_ROOM: f64 = 0.6;
const MOST_LETTERS: usize = 80;

/// Writes a letter on each region that `places` form. Letters avoid the `discs` always, and the
/// `obstacles` where possible.
pub(crate) fn draw(
    plot: &Plot,
    places: &[Place],
    discs: &[PagePoint],
    mut obstacles: Vec<PagePoint>,
) {
    obstacles.extend(discs);
    let [nx, ny] = plot.rect.size().map(|side| (side / STEP).ceil() as usize + 2);
    let mut ground: Vec<Option<Outcome>> = vec![None; nx * ny];
    let grounds = places
        .iter()
        .flat_map(|place| repeat(Some(place.drawn_outcome())).zip(plot.ground_of(place)));
    for (outcome, rect) in grounds {
        let span = |from: f64, to: f64, len: usize| {
            ((from / STEP).round() as usize + 1).min(len - 1)
                ..((to / STEP).round() as usize + 1).min(len - 1)
        };
        for y in span(rect.top - plot.rect.top, rect.bottom - plot.rect.top, ny) {
            ground[y * nx..][span(rect.left - plot.rect.left, rect.right - plot.rect.left, nx)]
                .fill(outcome);
        }
    }
    let (room, size) = (room(&ground, nx), (plot.rect.size()[0] / 30.0).clamp(6.5, 11.0));
    let position = |index: usize| {
        [
            plot.rect.left + ((index % nx) as f64 - 0.5) * STEP,
            plot.rect.top + ((index / nx) as f64 - 0.5) * STEP,
        ]
    };
    let mut lettered = Vec::new();
    for (outcome, region) in regions(ground, nx) {
        let widest = region.iter().map(|&index| room[index]).fold(0.0, f64::max);
        if lettered.contains(&outcome)
            && (widest < LEAST_ROOM * size || lettered.len() >= MOST_LETTERS)
        {
            continue;
        }
        let merit = |index: usize| {
            let [x, y] = position(index);
            room[index].min(0.6 * size)
                + 0.8 * clearance([x, y], &obstacles, size)
                + 0.02 * room[index]
        };
        let candidates = region
            .iter()
            .filter(|&&index| room[index] >= 0.4 * widest)
            .map(|&index| (merit(index), index));
        let Some((_, best)) = candidates.max_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
        let (colour, [x, y]) = (outcome_colour(outcome), position(best));
        // If even the best position is next to a disc, the disc's own letter has to do.
        if clearance([x, y], discs, size) < 0.7 * size {
            continue;
        }
        plot.page.rimmed_text([x, y - 0.08 * size], outcome.letter(), size, ink_on(colour), colour);
        obstacles.push([x, y]);
        lettered.push(outcome);
    }
}

/// The distance from `point` to the nearest of `others`, or `most` if that is less.
pub(crate) fn clearance([x, y]: PagePoint, others: &[PagePoint], most: f64) -> f64 {
    let squares = others.iter().map(|other| (other[0] - x).powi(2) + (other[1] - y).powi(2));
    squares.fold(most * most, f64::min).sqrt()
}

/// Returns the chamfer distance, in points, from each square to the nearest square of another
/// outcome. The squares on the border must be empty.
fn room(ground: &[Option<Outcome>], nx: usize) -> Vec<f64> {
    let mut room: Vec<_> =
        ground.iter().map(|kind| if kind.is_some() { f64::MAX } else { 0.0 }).collect();
    let filled = (0..ground.len()).filter(|&index| ground[index].is_some());
    for (index, sign) in
        filled.clone().map(|index| (index, -1)).chain(filled.rev().map(|index| (index, 1)))
    {
        for (offset, length) in [(1, 1.0), (nx, 1.0), (nx - 1, 1.4), (nx + 1, 1.4)] {
            let other = index.wrapping_add_signed(sign * offset as isize);
            let through = if ground[other] == ground[index] {
                room[other] + length * STEP
            } else {
                length * STEP / 2.0
            };
            room[index] = room[index].min(through);
        }
    }
    room
}

/// The connected regions, largest first.
fn regions(mut ground: Vec<Option<Outcome>>, nx: usize) -> Vec<(Outcome, Vec<usize>)> {
    let mut regions = Vec::new();
    for first in 0..ground.len() {
        let Some(outcome) = ground[first].take() else { continue };
        let (mut region, mut next) = (vec![first], 0);
        while let Some(&index) = region.get(next) {
            let around = [1, nx - 1, nx, nx + 1]
                .into_iter()
                .flat_map(|offset| [index - offset, index + offset]);
            region.extend(
                around.filter(|&other| ground[other].take_if(|kind| *kind == outcome).is_some()),
            );
            next += 1;
        }
        regions.push((outcome, region));
    }
    regions.sort_by_key(|region| std::cmp::Reverse(region.1.len()));
    regions
}
