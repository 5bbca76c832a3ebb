//! Smooth borders between the regions of a phase diagram.
//!
//! Each point of the map takes the outcome with the greatest weight, where the cells around it are weighted by the
//! quadratic B-spline of the grid. At its own centre a cell has 9/16 of the weight, so no cell loses its outcome, and a
//! border never leaves the gap between two cells that differ.

use rayon::prelude::*;

use super::place::Place;
use crate::figure::canvas::palette::{BLANK, Colour, outcome_colour};
use crate::figure::canvas::plot::Plot;
use crate::figure::canvas::raster::Raster;
use crate::figure::canvas::scale::Scale;

/// For each of `pixels` along a scale, the three nearest nodes of the `grid` with their weights. It is `None` beyond the grid's cells.
fn weights(scale: &Scale, grid: &[f64], pixels: usize) -> Vec<Option<[(usize, f64); 3]>> {
    let nodes = Vec::from_iter(grid.iter().map(|&it| scale.share(it)));
    let at = |pixel: usize| {
        let share = (pixel as f64 + 0.5) / pixels as f64;
        let upper = nodes.partition_point(|&it| it < share).clamp(1, nodes.len() - 1);
        let index =
            (upper - 1) as f64 + (share - nodes[upper - 1]) / (nodes[upper] - nodes[upper - 1]);
        let (nearest, last) = (index.round(), (nodes.len() - 1) as f64);
        let offset = index - nearest;
        let spline = [
            (-1.0, (0.5 - offset).powi(2) / 2.0),
            (0.0, 0.75 - offset * offset),
            (1.0, (0.5 + offset).powi(2) / 2.0),
        ];
        (-0.51..last + 0.51)
            .contains(&index)
            .then(|| spline.map(|(by, weight)| ((nearest + by).clamp(0.0, last) as usize, weight)))
    };
    (0..pixels).map(at).collect()
}

/// Paints the `places` that are nodes of the `grids`, each of which has at least two.
pub(super) fn paint(plot: &Plot, grids: &[Vec<f64>; 2], places: &[Place]) {
    let mut colours = vec![BLANK; grids[0].len() * grids[1].len()];
    for place in places.iter().filter(|it| it.corners.is_some()) {
        let [x, y] = [0, 1].map(|side| grids[side].partition_point(|&node| node < place.at[side]));
        colours[y * grids[0].len() + x] = outcome_colour(place.drawn_outcome());
    }
    let size = plot.page.pixels(plot.rect);
    let [columns, rows] =
        [0, 1].map(|side| weights(&plot.scales[side], &grids[side], size.sides()[side]));
    let pixel = |point: usize| {
        let (across, up) = columns[point % size.nx].zip(rows[size.ny - 1 - point / size.nx])?;
        let near: [(Colour, f64); 9] = std::array::from_fn(|it| {
            (
                colours[up[it / 3].0 * grids[0].len() + across[it % 3].0],
                up[it / 3].1 * across[it % 3].1,
            )
        });
        let total =
            |colour: Colour| near.iter().filter(|it| it.0 == colour).map(|it| it.1).sum::<f64>();
        if total(near[4].0) > 0.5 {
            Some(near[4].0)
        } else {
            near.iter().map(|it| it.0).max_by(|&a, &b| total(a).total_cmp(&total(b)))
        }
    };
    let pixels =
        (0..size.points()).into_par_iter().map(|point| pixel(point).unwrap_or(BLANK)).collect();
    plot.page.image(plot.rect, &Raster { size, pixels });
}
