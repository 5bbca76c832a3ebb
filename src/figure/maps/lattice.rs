//! A refined map as one even grid, so that an atlas has tiles of one size.

use super::layout::{Layout, extent, scale};
use super::place::Place;
use crate::error::Result;
use crate::figure::Drawing;
use crate::spec::values::Span;

impl<'a> Drawing<'a> {
    /// Resamples `layout` on a uniform grid, whose spacing is halved as often as refinement halved
    /// it, but which has at most `most` nodes along each axis. Each node shows the finest cell that
    /// covers it.
    pub(crate) fn on_lattice(
        &self,
        mut layout: Layout<'a>,
        most: [usize; 2],
    ) -> Result<Layout<'a>> {
        let (spec, axes) = (&self.run.spec, layout.axes);
        let Some(finest @ 1..) = layout.places().map(|place| place.level).max() else {
            return Ok(layout);
        };
        let grid_at = |side: usize, level: u32| {
            let parts = if axes[side].is_in_plane(spec) { 1 << level } else { 1 };
            divided(&layout.grids[side], parts, axes[side].is_log(spec))
        };
        let fits = |&level: &u32| (0..2).all(|side| grid_at(side, level).len() <= most[side]);
        let level = (1..=finest).rev().find(fits).unwrap_or(0);
        let grids = [0, 1].map(|side| grid_at(side, level));
        let scales = [0, 1].map(|side| {
            scale(
                axes[side],
                &grids[side],
                self.rows.iter().map(|row| axes[side].of(row, spec)),
                spec,
            )
        });
        let scales = self.view.limited(scales)?;
        for panel in &mut layout.panels {
            if let Some(place) = panel.places.first() {
                panel.curves = self.curves(axes, &scales, place.rows[0]);
            }
            let mut owners = vec![None; grids[0].len() * grids[1].len()];
            for place in panel.places.iter().filter(|place| place.level <= level) {
                let Some([from, to]) = place.corners else { continue };
                let [across, up] = [0, 1].map(|side| {
                    let slack = 1e-6 * (to[side] - from[side]);
                    let before = |end: f64| grids[side].partition_point(|&node| node < end);
                    before(from[side] - slack)..before(to[side] + slack)
                });
                up.for_each(|y| owners[y * grids[0].len()..][across.clone()].fill(Some(place)));
            }
            let node = |(index, owner): (usize, Option<&Place<'a>>)| {
                let at = [grids[0][index % grids[0].len()], grids[1][index / grids[0].len()]];
                let [across, up] =
                    [0, 1].map(|side| extent(axes[side], &grids[side], at[side], 0, spec));
                let corners =
                    Some([0, 1].map(|end| across.zip(up).map_or(at, |(x, y)| [x[end], y[end]])));
                Some(Place {
                    at,
                    corners,
                    territory: Vec::new(),
                    level: 0,
                    rows: owner?.rows.clone(),
                })
            };
            let nodes: Vec<_> = owners.into_iter().enumerate().filter_map(node).collect();
            panel.places.retain(|place| place.corners.is_none());
            panel.places.splice(..0, nodes);
        }
        Ok(Layout { grids, scales, ..layout })
    }
}

/// Returns `grid` with each interval divided into `parts` parts.
fn divided(grid: &[f64], parts: u32, is_log: bool) -> Vec<f64> {
    let gap = |&ends: &[f64; 2]| {
        (0..parts)
            .map(move |part| Span { ends, is_log }.round_at(f64::from(part) / f64::from(parts)))
    };
    grid.array_windows().flat_map(gap).chain(grid.last().copied()).collect()
}
