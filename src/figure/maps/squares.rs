//! Points that differ in more parameters than a map can show are pooled in squares, of which each shows the share of every outcome.

use super::place::Place;
use crate::classify::Counts;
use crate::figure::canvas::page::{Pen, Rect};
use crate::figure::canvas::palette::{WHITE, outcome_colour};
use crate::figure::canvas::plot::Plot;
use crate::spec::values::Span;

/// A square holds about this many points, and an axis has at most this many squares.
const POINTS_PER_SQUARE: usize = 6;
const MOST_SQUARES: usize = 16;

/// The centres of the squares along an axis on which `points` points have these distinct `values`, in rising order.
pub(super) fn centres(values: Vec<f64>, points: usize, is_log: bool) -> Vec<f64> {
    let count = (points / POINTS_PER_SQUARE).isqrt().clamp(2, MOST_SQUARES);
    // The values of a coarse grid keep their own places.
    if values.len() <= count.max(MOST_SQUARES.min(points / 4)) {
        return values;
    }
    let span = Span { ends: [values[0], values[values.len() - 1]], is_log };
    (0..count).map(|index| span.at((index as f64 + 0.5) / count as f64)).collect()
}

/// The one of the `centres` in whose square `value` lies.
pub(super) fn nearest(centres: &[f64], value: f64, is_log: bool) -> f64 {
    let is_passed = |&&ends: &&[f64; 2]| Span { ends, is_log }.at(0.5) < value;
    centres[centres.array_windows().take_while(is_passed).count()]
}

/// Divides each square into bars, whose widths are the shares of its outcomes.
pub(super) fn draw_shares(plot: &Plot, places: &[Place]) {
    for (place, square) in places.iter().filter_map(|place| Some((place, plot.rect_of(place)?))) {
        let (counts, mut left) =
            (Counts::of(place.rows.iter().map(|row| row.drawn_outcome())), square.left);
        for outcome in counts.outcomes() {
            let right = left + counts.share(outcome) * square.size()[0];
            plot.page.fill(Rect { left, right, ..square }, outcome_colour(outcome));
            left = right;
        }
        plot.page.outline(square, Pen::solid(WHITE, 1.5));
    }
}
