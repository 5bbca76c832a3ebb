//! Traces the boundaries between the phases by marching squares, and counts the tips of stripes.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use super::Space;
use super::phases::Phases;

/// An outline belongs to a tip where its radius of curvature is below this many stripe widths.
/// A tip's radius is half a width, and that of the outside of a hairpin bend one and a half.
const TIP_RADIUS_IN_WIDTHS: f64 = 1.15;
/// An outline turns through pi at a tip and through pi / 2 at a corner. This multiple of pi
/// separates the two.
const TIP_TURN: f64 = 0.65;

/// A square's corners, anticlockwise.
const CORNERS: [(isize, isize); 4] = [(0, 0), (1, 0), (1, 1), (0, 1)];

/// A piece of outline across one square of the mesh, with the blue phase on its left.
struct Segment {
    /// The number of the mesh edge at which it ends. Edges `2 p` and `2 p + 1` leave point p along
    /// x and y.
    to: usize,
    length: f64,
    heading: f64,
    /// The components on its blue and its red side.
    sides: [u32; 2],
}

/// Fills in the perimeter of every component and the tips of the blue ones.
pub(super) fn trace(space: &Space, u: &[f32], phases: &mut Phases) {
    let mut segments = segments(space, u, phases);
    for segment in segments.values() {
        segment
            .sides
            .iter()
            .for_each(|&side| phases.components[side as usize].perimeter += segment.length);
    }
    let blue = phases.components.iter().filter(|component| component.blue);
    let width = 2.0 * blue.clone().map(|part| part.area).sum::<f64>()
        / blue.map(|part| part.perimeter).sum::<f64>();

    let mut ends: Vec<_> = segments.values().map(|segment| segment.to).collect();
    ends.sort_unstable();
    // Outlines that begin at a wall are followed first. The rest are loops.
    let mut at_walls: Vec<_> =
        segments.keys().copied().filter(|from| ends.binary_search(from).is_err()).collect();
    while let Some(start) = at_walls.pop().or_else(|| segments.keys().next().copied()) {
        let (mut outline, mut link) = (Vec::new(), start);
        while let Some(segment) = segments.remove(&link) {
            link = segment.to;
            outline.push(segment);
        }
        phases.components[outline[0].sides[0] as usize].tips +=
            tips(&outline, link == start, width);
    }
}

/// Every segment, keyed by the mesh edge at which it begins.
fn segments(space: &Space, u: &[f32], phases: &Phases) -> BTreeMap<usize, Segment> {
    let mut segments = Vec::new();
    for (x, y) in space.points() {
        let corner = |index: usize| space.beside(x, y, CORNERS[index]);
        let (Some(a), Some(b), Some(c), Some(d)) = (corner(0), corner(1), corner(2), corner(3))
        else {
            continue;
        };
        let (points, links) = ([a, b, c, d], [2 * a, 2 * b + 1, 2 * d, 2 * a + 1]);
        let blue = |corner: usize| u[points[corner % 4]] < phases.threshold;
        if (1..4).all(|corner| blue(corner) == blue(0)) {
            continue;
        }
        let crossing = |side: usize| {
            let (from, to) = (side, (side + 1) % 4);
            let share =
                f64::from((phases.threshold - u[points[from]]) / (u[points[to]] - u[points[from]]));
            let between = |from: isize, to: isize| from as f64 + share * (to - from) as f64;
            [between(CORNERS[from].0, CORNERS[to].0), between(CORNERS[from].1, CORNERS[to].1)]
        };
        for entry in (0..4).filter(|&side| blue(side) && !blue(side + 1)) {
            let exit = (entry + 1..).find(|&side| blue(side + 1)).unwrap_or(entry) % 4;
            let ([x0, y0], [x1, y1]) = (crossing(entry), crossing(exit));
            let sides = [entry, (entry + 1) % 4].map(|corner| phases.owners[points[corner]]);
            let (length, heading) =
                (((x1 - x0).powi(2) + (y1 - y0).powi(2)).sqrt(), (y1 - y0).atan2(x1 - x0));
            segments.push((links[entry], Segment { to: links[exit], length, heading, sides }));
        }
    }
    segments.into_iter().collect()
}

/// Counts the stretches of an outline that turn sharply to the left through about half a circle.
fn tips(outline: &[Segment], closed: bool, width: f64) -> usize {
    // The direction of a very short segment is meaningless.
    let outline: Vec<_> = outline.iter().filter(|segment| segment.length > 1e-3).collect();
    // Curvature is averaged over pieces of half a stripe width, which smooths the steps of the
    // mesh.
    let mut pieces = vec![(0.0, 0.0)];
    for (index, segment) in outline.iter().enumerate().skip(usize::from(!closed)) {
        let before = outline[(index + outline.len() - 1) % outline.len()];
        let turn = (segment.heading - before.heading + PI).rem_euclid(TAU) - PI;
        let length = segment.length.midpoint(before.length);
        match pieces.last_mut() {
            Some(piece) if piece.0 < width / 2.0 => *piece = (piece.0 + length, piece.1 + turn),
            _ => pieces.push((length, turn)),
        }
    }
    let sharp = |&(length, turn): &(f64, f64)| turn * TIP_RADIUS_IN_WIDTHS * width > length;
    if closed {
        let straight = pieces.iter().position(|piece| !sharp(piece));
        pieces.rotate_left(straight.unwrap_or(0));
    }
    let turns = pieces
        .split(|piece| !sharp(piece))
        .map(|stretch| stretch.iter().map(|piece| piece.1).sum::<f64>());
    turns.map(|turn| (turn / PI + 1.0 - TIP_TURN) as usize).sum()
}
