//! Points that differ in more parameters than a map can show are pooled in squares, and each square shows the share of every outcome.

use std::f64::consts::TAU;

use super::place::Place;
use crate::classify::Counts;
use crate::figure::canvas::palette::outcome_colour;
use crate::figure::canvas::plot::Plot;
use crate::spec::values::Span;

/// A square holds about this many points, and an axis has at most this many squares.
const POINTS_PER_SQUARE: usize = 6;
const MOST_SQUARES: usize = 16;
/// The number of straight pieces in the arc of a pie chart's sector.
const ARC_STEPS: u32 = 48;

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

/// Draws in each square a pie chart of its outcomes, whose area is in proportion to its number of points.
pub(super) fn draw_shares(plot: &Plot, places: &[Place]) {
    let most = places.iter().map(|it| it.rows.len()).max().unwrap_or(1) as f64;
    let squares =
        Vec::from_iter(places.iter().filter_map(|place| Some((place, plot.rect_of(place)?))));
    let room = squares.iter().flat_map(|it| it.1.size()).fold(f64::INFINITY, f64::min);
    for (place, square) in squares {
        let (counts, [x, y]) =
            (Counts::of(place.rows.iter().map(|row| row.drawn_outcome())), square.centre());
        let (radius, mut passed) = (0.46 * room * (place.rows.len() as f64 / most).sqrt(), 0.0);
        plot.page.mark([x, y], || {
            for outcome in counts.outcomes() {
                let share = counts.share(outcome);
                let angles = (0..=ARC_STEPS)
                    .map(|it| TAU * (passed + share * f64::from(it) / f64::from(ARC_STEPS)));
                let arc = angles.map(|angle| [x + radius * angle.sin(), y - radius * angle.cos()]);
                plot.page.polygon(arc.chain([[x, y]]), outcome_colour(outcome));
                passed += share;
            }
        });
    }
}
