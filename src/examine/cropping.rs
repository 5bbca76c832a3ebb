//! Finding the field in a picture of a whole plot, or of a dish on a white or a black ground.

use std::ops::Range;

use crate::domain::Mesh;

/// A pixel is paper if every channel is within this of white, or of black, and a picture is on paper if this share of its border is.
const TOLERANCE: f32 = 0.07;
const CLEAR_BORDER: f64 = 0.97;
/// The field covers at least this share of the picture, and this share of all that is drawn in it.
const LEAST_SHARES: [f64; 2] = [0.1, 0.35];
/// This share of each side is trimmed off, with three more pixels, so that the frame and its ticks are left out.
const TRIM: f64 = 0.015;

/// The columns and the rows of the largest rectangle that the paper around a picture does not reach into. Returns `None`
/// if the picture is not on paper, or if that rectangle is only one spot of a pattern on a plain ground.
pub(super) fn field_on_paper(colours: &[[f32; 3]], mesh: Mesh) -> Option<[Range<usize>; 2]> {
    let Mesh { nx, ny, .. } = mesh;
    let paper = colours[0][0].round();
    let is_blank = |point: &usize| colours[*point].iter().all(|&it| (it - paper).abs() < TOLERANCE);
    let border = Vec::from_iter(
        (0..nx)
            .flat_map(|x| [x, (ny - 1) * nx + x])
            .chain((0..ny).flat_map(|y| [y * nx, y * nx + nx - 1])),
    );
    let mut waiting = Vec::from_iter(border.iter().copied().filter(is_blank));
    if (waiting.len() as f64) < CLEAR_BORDER * border.len() as f64 {
        return None;
    }
    let mut is_paper = vec![false; mesh.points()];
    while let Some(point) = waiting.pop() {
        if !std::mem::replace(&mut is_paper[point], true) {
            let (x, y) = (point % nx, point / nx);
            let beside = [
                (x > 0, point.wrapping_sub(1)),
                (x + 1 < nx, point + 1),
                (y > 0, point.wrapping_sub(nx)),
                (y + 1 < ny, point + nx),
            ];
            waiting.extend(beside.into_iter().filter(|it| it.0).map(|it| it.1).filter(is_blank));
        }
    }
    let sides = largest_rectangle(&is_paper, nx);
    let (area, drawn) =
        (sides[0].len() * sides[1].len(), is_paper.iter().filter(|&&it| !it).count());
    let is_large = [mesh.points(), drawn]
        .into_iter()
        .zip(LEAST_SHARES)
        .all(|(whole, share)| area as f64 >= share * whole as f64);
    let trimmed = sides.map(|side| {
        let margin = 3 + (TRIM * side.len() as f64) as usize;
        side.start + margin..side.end.saturating_sub(margin)
    });
    (is_large && trimmed.iter().all(|side| side.len() > 8)).then_some(trimmed)
}

/// The largest rectangle of points that are not `blocked`. For each row in turn, it is the largest under the histogram of the free
/// points that stand on that row.
fn largest_rectangle(blocked: &[bool], nx: usize) -> [Range<usize>; 2] {
    let (mut heights, mut best) = (vec![0; nx + 1], [0..0, 0..0]);
    for (y, row) in blocked.chunks(nx).enumerate() {
        heights
            .iter_mut()
            .zip(row)
            .for_each(|(height, &it)| *height = if it { 0 } else { *height + 1 });
        // Each entry has a height, and the column from which every height has been at least that.
        let mut rising: Vec<(usize, usize)> = Vec::new();
        for (x, &height) in heights.iter().enumerate() {
            let mut first = x;
            while let Some((own, from)) = rising.pop_if(|it| it.0 >= height) {
                if own * (x - from) > best[0].len() * best[1].len() {
                    best = [from..x, y + 1 - own..y + 1];
                }
                first = from;
            }
            rising.push((height, first));
        }
    }
    best
}
